"""The public `check_fitted`, and the judging of any model that an importer hands over."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from refsvm._api.check import DEFAULT_TOL, RULES, Checker, checked_tol, left_uncompared, unsettled
from refsvm._api.solve import checked_seconds
from refsvm._diagnosis.records import causes_of_members, with_records
from refsvm._errors import InputError, UndecidedError
from refsvm._importers.loaded import Imported
from refsvm._importers.sklearn.fitted import import_fitted
from refsvm._importers.sklearn.training import Fit
from refsvm._io.report import Finding, Report, combined, undecided
from refsvm._runtime import job
from refsvm._search.tolerances import after_pass
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Number
from refsvm._trusted.verdict import Verdict

NOT_CONVERGED = Finding(
    "not_converged", "the estimator stopped at its max_iter, and reported that itself"
)


def check_fitted(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    tol: Number = DEFAULT_TOL,
    rule: str = "auto",
    compare: bool | None = None,
    time_limit: Number | None = None,
    executor: Executor | None = None,
) -> Report:
    """Prove that a fitted scikit-learn SVM solves the problem it documents, or that it does not.

    `X`, `y` and `sample_weight` are what its `fit` was given; a one-class SVM needs no `y`. It may
    be inside a pipeline, a search or another wrapper. Its `decision_function`, `predict`, `coef_`
    and `support_` are also held against its coefficients. What is not settled after `time_limit`
    seconds is `undecided`. The other arguments are those of `check`.

    Examples:
        >>> import refsvm
        >>> from sklearn.svm import SVC
        >>> X, y = [[0], [1], [3]], ["no", "yes", "yes"]
        >>> svc = SVC(kernel="linear", C=10).fit(X, y)
        >>> assert refsvm.check_fitted(svc, X, y)  # only a pass is true
        >>> print(refsvm.check_fitted(svc.set_params(C=0.1), X, y).verdict)  # not fitted again
        fail
    """
    validation.choice(rule, "rule", RULES)
    auditor = Auditor(checked_tol(tol), rule, compare)
    fit = Fit(estimator, X, y, sample_weight)
    with job.running(executor), job.limited(checked_seconds(time_limit)):
        if time_limit is None:
            return _audited(fit, auditor)
        # The verdict comes first. The extras get the time that is left, and cannot lose it.
        bare = _audited(fit, replace(auditor, compare=False, measure=False))
        if not (compare or bare.verdict == Verdict.FAIL):
            return bare
        full = _audited(fit, auditor)
        is_whole = all(finding.code != "time_limit" for finding in full.findings)
        return full if is_whole and full.verdict == bare.verdict else bare


def _audited(fit: Fit, auditor: Auditor) -> Report:
    try:
        report = auditor.noted(import_fitted(fit, auditor.tol, replay=False))
        if any(finding.code == "training_rows" for finding in report.findings):
            # Before the SVM is blamed: did its transformers hand it the rows that were judged?
            report = auditor.noted(import_fitted(fit, auditor.tol, replay=True))
    except job.TimeIsUpError as error:
        return unsettled(fit.subject, error, auditor.tol)
    return report


@dataclass(frozen=True)
class Auditor:
    """Judges an `Imported`. The arguments are those of `Checker`."""

    tol: float
    rule: str
    compare: bool | None
    measure: bool = True

    def report(self, imported: Imported) -> Report:
        """The report on the function, and on all that came with it. It leaves out the notes."""
        problem = imported.problem
        if (obstacle := imported.obstacle) is not None:
            return undecided(problem, obstacle.code, obstacle.text, tol=self.tol)
        if imported.members:
            report = self._on_members(imported)
        elif imported.model is not None:
            report = self._on_function(imported)
        else:
            report = Report(verdict=Verdict.FAIL, problem=str(problem), tol=self.tol)
        faults = list(imported.defects)
        if report.verdict == Verdict.FAIL and imported.export.stopped_at_limit:
            faults.insert(0, NOT_CONVERGED)
        try:
            if imported.contradictions is not None:
                report, contradicted = self._with_outputs(report, imported.contradictions)
                faults += contradicted
        except (UndecidedError, job.TimeIsUpError) as error:
            if report and not faults:
                return unsettled(problem, error, self.tol)
        if faults:
            report = _led_by(faults, report)
        if report.verdict == Verdict.FAIL:
            self._require_no_rival(imported)
        if report.verdict == Verdict.FAIL and imported.doubt:
            return undecided(problem, "training_rows", imported.doubt, tol=self.tol)
        return report

    def noted(self, imported: Imported) -> Report:
        """The `report`, with the importer's notes in front of its own."""
        report = self.report(imported)
        return replace(report, notes=(*imported.notes, *report.notes))

    def _on_members(self, imported: Imported) -> Report:
        reports = {key: self.noted(member) for key, member in imported.members.items()}
        for key in left_uncompared(reports, self.compare):
            again = replace(self, compare=True).noted(imported.members[key])
            reports[key] = again if again._impact else reports[key]
        report = combined(imported.problem, reports)
        failing = [part for part in reports.values() if part.verdict == Verdict.FAIL]
        is_inconsistent = bool(failing) and all(part._is_inconsistent for part in failing)
        return replace(
            report, diagnosis=causes_of_members(report), _is_inconsistent=is_inconsistent
        )

    def _with_outputs(
        self, report: Report, contradictions: Callable[[float], Iterable[Finding]]
    ) -> tuple[Report, list[Finding]]:
        """The contradictions at `tol`. The tolerance that a pass reached must suit them too.

        Outputs that agree at the lower tolerance agree at `tol`, so they are usually tested once.
        """

        def agree(tol: float) -> bool:
            with suppress(UndecidedError):
                return not any(contradictions(tol))
            return False

        if report and report.achieved is not None:
            report = replace(report, achieved=after_pass(agree, self.tol, report.achieved))
            if report.achieved != self.tol:
                return report, []
        return report, list(contradictions(self.tol))

    def _require_no_rival(self, imported: Imported) -> None:
        """A model must not fail for an assumption that its file left refsvm to make."""
        for flags, rival in imported.rivals.items():
            if replace(self, compare=False, measure=False).report(rival()):
                raise InputError(
                    "The file does not say which problem was solved. The model does not solve the "
                    f"one that was assumed, but it does solve the one with {flags}. State the "
                    "problem that it was trained for."
                )

    def _on_function(self, imported: Imported) -> Report:
        problem, model = imported.problem, imported.model
        assert not isinstance(problem, str) and model is not None
        # A fail that is in doubt needs no cause.
        measure = self.measure and not imported.doubt
        compare = bool(self.compare) if imported.doubt else self.compare
        checker = Checker(self.tol, self.rule, compare, measure, imported.export.stopped_at_limit)
        report = checker.report(problem, model)
        report = replace(report, _tighter=imported.export.tighter)
        if report.verdict == Verdict.FAIL and compare is not False and measure:
            report = with_records(imported, report)
        return report if imported.rows is None else report._renumbered(imported.rows)


def _led_by(faults: list[Finding], report: Report) -> Report:
    """The report on the function, failed for what is wrong beside it."""
    note = "the coefficients pass; the estimator fails for contradicting them"
    is_wrong = report.verdict == Verdict.FAIL and report.findings and not report._is_inconsistent
    if faults != [NOT_CONVERGED]:
        # No tolerance mends such a fault.
        impact = report._impact and replace(report._impact, is_contradicted=True)
        report = replace(report, achieved=None, _impact=impact)
    return replace(
        report,
        verdict=Verdict.FAIL,
        findings=(*faults, *report.findings),
        notes=(*report.notes, note) if report else report.notes,
        _is_inconsistent=not is_wrong and faults[0].code != "infeasible_nu",
    )
