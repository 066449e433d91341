"""The right problem, not solved to the end."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from refsvm._diagnosis.rounding import suspected_rounding
from refsvm._diagnosis.suspect import Suspect, shortest
from refsvm._io.report import Diagnosis, Report
from refsvm._search.findings import LOOSE
from refsvm._trusted.verdict import Verdict

_UNFINISHED = {
    "inside_margin",
    "beyond_margin",
    "accumulated",
    "loose_stopping",
    "far_from_optimum",
    "not_the_optimum",
}
_GUESS = Diagnosis(
    "early_stop",
    "the solver stopped early. Scale the features, lower its tolerance or allow it more steps",
    tested=False,
)


def unfinished(part: Suspect, reports: Collection[Report], reached: float) -> Iterator[Diagnosis]:
    """What is left to suspect when no other problem suits the model."""
    if part.is_dual and not _is_only_rough(reports):
        return
    # Without alpha, the effect of rounding can only be estimated, and from below.
    if suspicion := suspected_rounding(part, min(reached, 1) / (10 if part.is_dual else 100)):
        yield suspicion
    yield from early_stop(reports, reached)
    # A solver of the dual starts at 0, and only climbs.
    has_climbed = part.is_dual and part.alpha @ part.target >= part.norm_squared / 2
    if has_climbed and reached > LOOSE and not suspicion:
        yield _GUESS


def early_stop(reports: Collection[Report], reached: float) -> Iterator[Diagnosis]:
    """For a model that is not far from passing."""
    if reached <= LOOSE:
        message = f"it passes at tol={rounded_up(reached):g}, as if the solver stopped early"
        yield Diagnosis("early_stop", message, tested=True) if _is_only_rough(reports) else _GUESS


def for_linear_solver(report: Report) -> Report:
    """LIBLINEAR and SGD store no kernel values to round, and both often stop on slow progress."""
    if report.verdict != Verdict.FAIL:
        return report
    causes = tuple(cause for cause in report.diagnosis if cause.code != "float32_kernel")
    return replace(report, diagnosis=causes or (_GUESS,))


def rounded_up(tol: float) -> float:
    return shortest(tol, tol * 1.1)


def _is_only_rough(reports: Collection[Report]) -> bool:
    """Whether a looser tolerance is all that the findings ask for."""
    return all(finding.code in _UNFINISHED for report in reports for finding in report.findings)
