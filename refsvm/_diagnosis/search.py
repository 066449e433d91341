"""The search for what explains one failure. docs/checker.md says what counts as a cause.

An explanation is one or two changes to the problem or the model. Floats screen each, and the
checker judges the few that are left. All limits on the work are counts, so a diagnosis repeats.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice

import numpy as np

from refsvm._diagnosis.causes import CONVENTIONS, ROUNDS, SLIPS, Source
from refsvm._diagnosis.causes.export import row_orders
from refsvm._diagnosis.change import CLEARLY, Change, Lead
from refsvm._diagnosis.fit import OUT_OF_REACH, Fit, parts_of
from refsvm._diagnosis.guesses import Guess, guesses, has_one_settled_pair
from refsvm._diagnosis.screen import has_wrong_signs, misfit
from refsvm._io.report import Diagnosis, Report, part_name
from refsvm._runtime import job
from refsvm._search.findings import LOOSE
from refsvm._text import listed
from refsvm._trusted.formulations import Problem
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.verdict import Verdict

MOST_PROOFS = 4
"""The checker is asked about no more explanations of one round than this."""

MOST_PAIR_WORK, FEWEST_PAIRS, MOST_PAIRS = 2_000_000, 60, 600
"""The number of pairs to screen is the work divided by the size of X, kept within these limits."""

NEAR = 0.02
"""The screen lets through a misfit of up to this, if it is also a tenth of the failure's."""


def diagnose(
    problem: Problem, model: Model | MulticlassModel, report: Report, rule: str, has_stopped: bool
) -> tuple[Diagnosis, ...]:
    """What would explain a failed report. The simplest round that holds ends the search.

    So does the first round, if the trainer says that it `has_stopped` early or the model shows it.
    """
    with np.errstate(all="ignore"), suppress(*OUT_OF_REACH):
        search, leads = Search(problem, model, report, rule), []
        if has_stopped or has_one_settled_pair(search.worst):
            return search.proven(search.singles(ROUNDS[0])) or search.guessed()
        for sources in ROUNDS:
            leads += search.singles(sources)
            if sources is ROUNDS[-1] or any(lead.misfit <= search.exact for lead in leads):
                if causes := search.proven(leads):
                    return causes
                leads = []
        if causes := search.proven(search.pairs(CONVENTIONS)):
            return causes
        # Two slips take long to look for, and leave a model far off.
        is_far = search.reached > LOOSE and (search.worst.is_dual or search.worst.distance > 1 / 2)
        return search.proven(search.pairs(SLIPS) if is_far else []) or search.guessed()
    return ()


class Search:
    def __init__(
        self, problem: Problem, model: Model | MulticlassModel, report: Report, rule: str
    ) -> None:
        self.rule, self.tol = rule, report.tol or 0.0
        self.reports = dict(report.parts) or {None: report}
        self.parts = parts_of(problem, model, self.tol, rule)
        self.parts.sort(key=lambda part: -_reached(self.reports[part.key]))
        self.worst, self.reached = self.parts[0], _reached(report)
        self.is_slight = report.severity == "slight"
        self.exact = self.tol if self.worst.is_dual else self.tol / 1000
        """A misfit of up to this is as good as none."""
        self.error = min(self.reached if self.worst.is_dual else misfit(self.worst, 1), 1)
        """How large the failure is, on the scale of a misfit."""
        self.near_misses: list[Lead] = []
        """The leads that explain most of the failure, though the model does not pass under them."""

    def singles(self, sources: Iterable[Source], *, in_run: bool = False) -> list[Lead]:
        changes = (change for source in sources for change in _changes(source, self.worst))
        return self._screened((change,) for change in changes if in_run or not change.needs_run)

    def pairs(self, sources: Sequence[Source], titles: Collection[str] | None = None) -> list[Lead]:
        """Pairs of changes, up to the limit. If there are `titles`, only those changes are used."""

        def wanted(sources: Iterable[Source], fit: Fit) -> Iterator[Change]:
            for change in (change for source in sources for change in _changes(source, fit)):
                if not change.needs_run if titles is None else change.title in titles:
                    yield change

        def after(first: Change, later: Sequence[Source]) -> Iterator[tuple[Change, Change]]:
            with suppress(*OUT_OF_REACH):
                fit = first.apply(self.worst)
                if has_wrong_signs(fit):
                    # Only another row order can mend alphas of the wrong sign.
                    later = [source for source in later if source is row_orders]
                for second in wanted(later, fit):
                    if second.code != first.code and not (first.is_fitted and second.is_fitted):
                        yield first, second

        every = (
            pair
            for place, source in enumerate(sources[:-1], 1)
            for first in wanted([source], self.worst)
            if first.is_repair or not first.is_fitted
            for pair in after(first, sources[place:])
        )
        count = np.clip(MOST_PAIR_WORK // (self.worst.problem.X.size + 1), FEWEST_PAIRS, MOST_PAIRS)
        return self._screened(islice(every, int(count)))

    def proven(self, leads: Iterable[Lead], *, is_expected: bool = False) -> tuple[Diagnosis, ...]:
        """The leads that the checker confirms, if about as convincing as the best of them.

        An explanation that `is_expected`, from the other cases of a run, need only make it pass.
        """
        causes: list[Diagnosis] = []
        proofs, limit = 0, math.inf
        for lead in sorted(leads, key=lambda lead: lead.doubt):
            if proofs == MOST_PROOFS or lead.doubt > limit:
                break
            gain = 1 if is_expected else lead.gain_needed
            is_named = any(each.code == cause.code for each in lead.changes for cause in causes)
            if is_named or gain == math.inf or (causes and lead.is_fitted):
                continue
            proofs += 1
            with suppress(*OUT_OF_REACH):
                if self._holds(lead, gain):
                    causes += self._worded(lead, "" if is_expected else self._caveat(lead))
                    limit = min(limit, 1.5 * lead.doubt)
        return tuple(causes)

    @cached_property
    def guesses(self) -> list[Guess]:
        found: list[Guess] = []
        with suppress(*OUT_OF_REACH):
            found.extend(guesses(self.worst, self.reached, self.is_slight))
        return found

    def guessed(self) -> tuple[Diagnosis, ...]:
        """The explanation that came nearest. Unless that is convincing, the guesses come first."""
        guessed = tuple(each.diagnosis for each in self.guesses)
        near, reached = ((), 0) if self.worst.whole._has_repeats else self.near_miss()
        # An early stop often looks somewhat like the optimum for a smaller C or a penalised b.
        is_doubtful = reached > NEAR or all(lead.is_fitted for lead in self.near_misses)
        return (*guessed, *near) if is_doubtful or not near else near

    def near_miss(self) -> tuple[tuple[Diagnosis, ...], float]:
        """The best of the near misses as a guess, and the tolerance at which it passes."""
        with suppress(*OUT_OF_REACH):
            for lead in sorted(self.near_misses, key=lambda lead: lead.doubt)[:1]:
                reports = (part.report(self.tol, self.rule, measure=True) for part in lead.parts)
                if self.tol < (reached := max(map(_reached, reports))) <= LOOSE:
                    caveat = f"; even so, it passes only at tol={reached:g}"
                    return tuple(self._worded(lead, caveat)), reached
        return (), 0

    def _screened(self, explanations: Iterable[tuple[Change, ...]]) -> list[Lead]:
        """The explanations that leave every part clearly nearer to passing than the model is."""
        leads, most = [], max(self.tol, min(NEAR, self.error / 10))
        for changes in explanations:
            job.checkpoint()
            with suppress(*OUT_OF_REACH):
                parts, worst = [], self.exact
                for part in self._changed(changes):
                    parts.append(part)
                    worst = max(worst, misfit(part, most))
                    if worst > max(self.exact, self.error / CLEARLY):
                        break
                else:
                    leads.append(Lead(changes, parts, worst))
        return leads

    def _changed(self, changes: tuple[Change, ...]) -> Iterator[Fit]:
        for part in self.parts:
            has_passed = bool(self.reports[part.key])
            for change in changes:
                if not (change.is_repair and has_passed):
                    part = change.apply(part)
            yield from part.parts()

    def _holds(self, lead: Lead, gain: float) -> bool:
        """Whether the checker passes every part, and the explanation gains that much."""
        strict = min(self.tol, min(self.reached, 1) / gain)
        if self.rule != "gap" and all(part.report(strict, "kkt") for part in lead.parts):
            return True
        # A trainer that also stopped early is still far nearer to its own optimum than to ours.
        fit, times = lead.parts[0], max(gain, CLEARLY)
        if self.worst.is_dual or fit.is_dual:
            is_clear = times * lead.misfit <= min(self.reached, 1)
        else:
            is_clear = times * fit.distance <= min(self.worst.distance, 1)
        if (is_clear or gain == 1) and all(part.report(self.tol, self.rule) for part in lead.parts):
            return True
        if is_clear:
            self.near_misses.append(lead)
        return False

    def _caveat(self, lead: Lead) -> str:
        """Without a free support vector, a dual model may pass under many kernels or features."""
        fit = lead.parts[0]
        is_open = fit.is_dual and lead.is_vague and fit.f is not self.worst.f
        return "; but with no free support vector, other changes may fit too" * is_open

    def _worded(self, lead: Lead, caveat: str) -> Iterator[Diagnosis]:
        """Each change gets an entry, which names its partner. With a caveat, it is only a guess."""
        failed = [part_name(key) for key, report in self.reports.items() if not report]
        for change in lead.changes:
            is_partial = change.is_repair and len(failed) < len(self.reports)
            place = f"for {listed(failed, 3)}: " if is_partial else ""
            partner = "".join(f" (together with {x.code})" for x in lead.changes if x is not change)
            yield Diagnosis(change.code, place + change.message + partner + caveat, not caveat)


def _reached(report: Report) -> float:
    """The tolerance at which a failed model passes, or 0 for one that does not fail."""
    return (report.achieved or math.inf) if report.verdict == Verdict.FAIL else 0.0


def _changes(source: Source, fit: Fit) -> Iterator[Change]:
    """A source ends where its numbers leave the range of floats."""
    with suppress(*OUT_OF_REACH):
        yield from source(fit)
