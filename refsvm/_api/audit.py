"""Judge what an importer handed over, whichever library it came from."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from refsvm._api.check import Checker, left_uncompared, unsettled
from refsvm._diagnosis.records import causes_of_members, with_records
from refsvm._errors import InputError, UndecidedError
from refsvm._importers.imported import Imported, Outputs
from refsvm._io.report import Finding, Report, combined, undecided
from refsvm._runtime.job import TimeIsUpError
from refsvm._search.tolerances import after_pass
from refsvm._trusted.rules.outputs import wrong_label, wrong_value, wrong_weight
from refsvm._trusted.rules.probabilities import wrong_probability
from refsvm._trusted.validation import shown
from refsvm._trusted.verdict import Verdict

NOT_CONVERGED = Finding(
    "not_converged", "the estimator stopped at its max_iter, and reported that itself"
)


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
        if imported.obstacle is not None:
            return self._without_rule(Verdict.UNDECIDED, imported, imported.obstacle)
        if imported.members:
            report = _together(problem, self._on_members(imported.members))
        elif imported.model is not None:
            report = self._on_function(imported)
        else:
            report = self._without_rule(Verdict.FAIL, imported)
        faults = list(imported.defects)
        if report.verdict == Verdict.FAIL and imported.stopped_at_limit:
            faults.insert(0, NOT_CONVERGED)
        try:
            if imported.outputs is not None:
                report, contradicted = self._with_outputs(report, imported.outputs)
                faults += contradicted
        except (UndecidedError, TimeIsUpError) as error:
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

    def _on_members(self, members: Mapping[object, Imported]) -> dict[object, Report]:
        reports = {key: self.noted(member) for key, member in members.items()}
        for key in left_uncompared(reports, self.compare):
            again = replace(self, compare=True).noted(members[key])
            reports[key] = again if again._impact else reports[key]
        return reports

    def _with_outputs(self, report: Report, outputs: Outputs) -> tuple[Report, list[Finding]]:
        """The contradictions at `tol`. The tolerance that a pass reached must suit them too.

        Outputs that agree at the lower tolerance agree at `tol`, so they are usually tested once.
        """

        def agree(tol: float) -> bool:
            with suppress(UndecidedError):
                return not any(contradictions(outputs, tol))
            return False

        if report and report.achieved is not None:
            report = replace(report, achieved=after_pass(agree, self.tol, report.achieved))
            if report.achieved != self.tol:
                return report, []
        return report, list(contradictions(outputs, self.tol))

    def _require_no_rival(self, imported: Imported) -> None:
        """A model must not fail for an assumption that its file left refsvm to make."""
        for flags, rival in imported.rivals.items():
            if replace(self, compare=False).report(rival()):
                raise InputError(
                    "The file does not say which problem was solved. The model does not solve the "
                    f"one that was assumed, but it does solve the one with {flags}. State the "
                    "problem that it was trained for."
                )

    def _without_rule(self, verdict: Verdict, imported: Imported, *findings: Finding) -> Report:
        problem = str(imported.problem)
        return Report(verdict=verdict, problem=problem, tol=self.tol, findings=findings)

    def _on_function(self, imported: Imported) -> Report:
        problem, model = imported.problem, imported.model
        assert not isinstance(problem, str) and model is not None
        # A fail that is in doubt needs no cause.
        measure = self.measure and not imported.doubt
        compare = bool(self.compare) if imported.doubt else self.compare
        checker = Checker(self.tol, self.rule, compare, measure, imported.stopped_at_limit)
        report = checker.report(problem, model)
        report = replace(report, _tighter=imported.tighter)
        if report.verdict == Verdict.FAIL and compare is not False and measure:
            report = with_records(imported, report)
        return report if imported.rows is None else report._renumbered(imported.rows)


def _led_by(faults: list[Finding], report: Report) -> Report:
    """The report on the function, failed for what is wrong beside it."""
    note = "the coefficients pass; the estimator fails for contradicting them"
    if faults != [NOT_CONVERGED]:
        # No tolerance mends such a fault.
        impact = report._impact and replace(report._impact, is_contradicted=True)
        report = replace(report, achieved=None, _impact=impact)
    return replace(
        report,
        verdict=Verdict.FAIL,
        findings=(*faults, *report.findings),
        notes=(*report.notes, note) if report else report.notes,
        _is_inconsistent=faults[0].code != "infeasible_nu"
        and (report.verdict != Verdict.FAIL or report._is_inconsistent or not report.findings),
    )


def contradictions(outputs: Outputs, tol: float) -> Iterator[Finding]:
    """Where the library's own outputs are proven not to be the model's."""
    model, X, allowed = outputs.model, outputs.X, tol * outputs.unit
    if outputs.weights is not None and (wrong := wrong_weight(model, outputs.weights, tol)):
        off = float(outputs.weights[wrong.row, wrong.column] - wrong.due)
        message = f"coef_[{wrong.row}, {wrong.column}] is {abs(off):.6g} away from sum alpha y x"
        yield Finding("coef", message, equation=11, value=off)
    values, method = outputs.values, outputs.method
    if values is not None and (
        wrong := wrong_value(model, X, values, allowed, scoring=outputs.scoring)
    ):
        row, given = int(outputs.rows[wrong.row]), np.ravel(values[wrong.row])[wrong.column]
        column = f" in column {wrong.column}" if values.ndim == 2 else ""
        text = f"gets {given:.8g}{column} from {method}, but the coefficients give {wrong.due:.8g}"
        yield Finding(method, text, row=row)
    if outputs.probabilities is not None and outputs.platt is not None:
        # The slope multiplies whatever error f is allowed.
        eased = tol + allowed * float(abs(outputs.platt.coefficients[:, 0]).max())
        p = outputs.probabilities.astype(float)
        if (worst := wrong_probability(model, X, p, outputs.platt, eased)) is not None:
            text = "gets probabilities from predict_proba that probA_ and probB_ do not give"
            yield Finding("predict_proba", text, row=int(outputs.rows[worst]))
    if outputs.labels is not None and model.classes is not None:
        classes, names = model.classes.tolist(), outputs.labels.tolist()
        chosen = np.array([classes.index(name) if name in classes else -1 for name in names])
        if wrong := wrong_label(model, X, chosen, allowed, scoring=outputs.voting):
            row, given, due = int(outputs.rows[wrong.row]), names[wrong.row], classes[wrong.column]
            text = f"gets {shown(given)} from predict, but the coefficients give {shown(due)}"
            yield Finding("predict", text, row=row)


def _together(formula: object, parts: Mapping[Any, Report]) -> Report:
    """One report on parts that were checked apart."""
    report = combined(formula, parts)
    failing = [part for part in parts.values() if part.verdict == Verdict.FAIL]
    return replace(
        report,
        diagnosis=causes_of_members(report),
        _is_inconsistent=bool(failing) and all(part._is_inconsistent for part in failing),
    )
