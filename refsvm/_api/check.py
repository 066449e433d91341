"""The public `check`."""

import time
from collections.abc import Mapping
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias, TypeVar

from refsvm._api.comparison import compared
from refsvm._diagnosis.search import diagnose
from refsvm._errors import InputError, UndecidedError
from refsvm._importers.loaded import PipelineModel, export_of
from refsvm._importers.matching import REORDERED, on_rows
from refsvm._io.model_json import widened_model
from refsvm._io.report import Report, combined, part_name, undecided
from refsvm._runtime import job
from refsvm._runtime.blocks import on_parts
from refsvm._search.certifying import Certifier
from refsvm._search.given import in_column_order, paired
from refsvm._search.judge import Judge
from refsvm._search.together import passed_together
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Number
from refsvm._trusted.arithmetic.mode import ModeError, require_readable
from refsvm._trusted.arithmetic.rationals import round_down
from refsvm._trusted.formulations import Problem, Scored, Solvable
from refsvm._trusted.formulations.problem import require_problem
from refsvm._trusted.kernels import Gram
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.judge import RULES
from refsvm._trusted.verdict import Verdict

DEFAULT_TOL = 2e-3

Key = TypeVar("Key")
Pair: TypeAlias = tuple[Solvable, Model]


def check(
    problem: Problem,
    model: Model | MulticlassModel,
    *,
    tol: Number = DEFAULT_TOL,
    rule: str = "auto",
    compare: bool | None = None,
    executor: Executor | None = None,
) -> Report:
    """Prove that a model solves a problem to within `tol`, or that it does not.

    Under `rule="kkt"`, a pass proves that f is within `tol` of the exact optimum of the problem
    with each margin moved by at most 2 `tol`. Under "gap", that the objective is near the optimum
    and f within sqrt(`tol`) of an optimum's. "auto" is "kkt" for a model with a coefficient for
    each training row, and passes any other model that meets either rule.

    `compare` solves the problem and adds how far the model is from the optimum, and a diagnosis:
    by default only after a `fail`, which then has a `severity`. It never changes the verdict. An
    `executor` is given the parts of a multiclass problem, or else blocks of rows.

    Examples:
        >>> import refsvm
        >>> problem = refsvm.SoftMargin([[0], [1], [3]], [-1, 1, 1], C=10)
        >>> print(refsvm.check(problem, refsvm.Model.linear([2], -1)).verdict)
        pass
        >>> print(refsvm.check(problem, refsvm.Model.linear([4], -2)))  # its band is too narrow
        FAIL (serious)  the model does not solve ...
    """
    require_problem(problem)
    checker = Checker(checked_tol(tol), validation.choice(rule, "rule", RULES), compare)
    if isinstance(model, PipelineModel):
        raise InputError(
            "This model is behind a scaler or other steps. State the problem on "
            "model.transform(X), and check model.model."
        )
    if export_of(model).has_any_width and problem.X.shape[1] > model._functions[0].n_features:
        model = widened_model(model, problem.X.shape[1])
    with job.running(executor):
        problem, model, notes = _in_one_order(problem, model, checker.tol)
        report = checker.report(problem, model)
    return replace(report, notes=(*notes, *report.notes))


@dataclass(frozen=True)
class Checker:
    """`check`, with its arguments validated."""

    tol: float
    rule: str
    compare: bool | None
    measure: bool = True
    """If this is off, a fail gets no search for its cause, or for a tolerance that it meets."""
    has_stopped: bool = False
    """Whether the trainer says that it stopped early, which shortens the search for a cause."""

    def report(self, problem: Problem, model: Model | MulticlassModel) -> Report:
        report = self.judged(problem, model)
        if report.verdict == Verdict.FAIL and self.compare is not False and self.measure:
            with job.headed("looking for the cause: "), suppress(job.TimeIsUpError):
                job.checkpoint()
                causes = diagnose(problem, model, report, self.rule, self.has_stopped)
                return replace(report, diagnosis=causes)
        return report

    def judged(self, problem: Problem, model: Model | MulticlassModel) -> Report:
        """The report without a diagnosis."""
        try:
            require_readable(problem, model)
            pairs = paired(problem, model)
            part, _ = next(iter(pairs.values()))
            if isinstance(problem, Scored) and isinstance(model, MulticlassModel):
                pairs = {None: (problem, model._stacked)}
            gram = problem.kernel._admit_nearly(problem.X, part._terms.intercept.is_balanced)
        except UndecidedError as error:
            code = "precision" if isinstance(error, ModeError) else "not_mercer"
            return undecided(problem, code, str(error), tol=self.tol)
        reports = self._on_parts(gram, pairs)
        report = combined(problem, reports) if None not in reports else reports[None]
        if report.verdict != Verdict.UNDECIDED:
            parts = {key: (*pair, reports[key].verdict) for key, pair in pairs.items()}
            report = replace(report, _certify=Certifier(problem, gram, self.rule, self.tol, parts))
        return report

    def _on_parts(self, gram: Gram, pairs: Mapping[object, Pair]) -> dict[object, Report]:
        end = time.time() + job.seconds_left()
        reports: dict[object, Report] = {}
        if self.rule != "gap" and not self.compare:
            with suppress(job.TimeIsUpError):
                reports.update(passed_together(pairs, self.tol))
        on_part = partial(self._on_part, gram, end)
        others = {key: (*pair, None) for key, pair in pairs.items() if key not in reports}
        reports.update(on_parts(on_part, others, part_name))
        rest = {key: (*pairs[key], reports[key]) for key in left_uncompared(reports, self.compare)}
        reports.update((key, new) for key, new in on_parts(on_part, rest, part_name) if new._impact)
        return {key: reports[key] for key in pairs}

    def _on_part(self, gram: Gram, end: float, task: tuple[*Pair, Report | None]) -> Report:
        """Judges a part by the wall-clock time `end`, or only compares one that has its report.

        A verdict stands if the time runs out while comparing.
        """
        problem, model, report = task
        judge = Judge(problem, gram, self.tol)
        try:
            with job.limited(end - time.time()):
                job.checkpoint()
                if report is None:
                    report = judge.report(model, self.rule, measure=self.measure)
                    is_due = self.compare is None and report.verdict == Verdict.FAIL
                    if not (self.compare or is_due):
                        return report
                return compared(report, model, judge.solution)
        except job.TimeIsUpError as error:
            return unsettled(problem, error, self.tol) if report is None else report


def left_uncompared(parts: Mapping[Key, Report], compare: bool | None) -> list[Key]:
    """The parts beside one that failed, since the totals of a fail need their figures too."""
    is_due = compare is None and any(part._impact for part in parts.values())
    return [key for key, part in parts.items() if is_due and part.verdict != Verdict.FAIL]


def unsettled(problem: object, error: Exception, tol: float) -> Report:
    if isinstance(error, job.TimeIsUpError):
        return undecided(problem, "time_limit", "The time limit ran out.", tol=tol)
    return undecided(problem, "precision", str(error), tol=tol)


def checked_tol(tol: Number) -> float:
    value = round_down(validation.positive(tol, "tol"))
    if not 0 < value < 1:
        raise InputError(f"tol must be between 0 and 1, not {value:g}.")
    return value


def _in_one_order(
    problem: Problem, model: Model | MulticlassModel, tol: float
) -> tuple[Problem, Model | MulticlassModel, tuple[str, ...]]:
    """Lines up the model's rows and named columns with the problem's, with a note if need be."""
    functions = {key: function for key, (_, function) in paired(problem, model).items()}
    problem = in_column_order(problem, next(iter(functions.values())))
    # A loaded file names no rows. They are found as the command finds them, for the same verdict.
    lacks_rows = any(f.centres is not None and f.rows is None for f in functions.values())
    if lacks_rows or any(f.rows is not None for f in functions.values()):
        with suppress(UndecidedError):
            matched, notes = on_rows(problem, functions, tol, export_of(model).rounding)
            if lacks_rows or REORDERED in notes:
                return problem, matched, notes
    return problem, model, ()
