"""The public `check`."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any

from refsvm._api.comparison import compared
from refsvm._diagnosis.diagnose import diagnose
from refsvm._errors import InputError, UndecidedError
from refsvm._io.report import Report, Verdict, part_name, undecided, worst_of
from refsvm._runtime import job
from refsvm._runtime.blocks import on_parts
from refsvm._search.judge import Judge
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.rationals import round_down
from refsvm._trusted.formulations import Single
from refsvm._trusted.formulations.multiclass import Multiclass, Problem, require_problem
from refsvm._trusted.interval import sum_of
from refsvm._trusted.kernels.mercer import Gram, admit
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.candidate import maps_to_rows

RULES = ("auto", "kkt", "gap")
DEFAULT_TOL = 2e-3


def check(
    problem: Problem,
    model: Model | MulticlassModel,
    *,
    tol: Any = DEFAULT_TOL,
    rule: str = "auto",
    compare: bool | None = None,
    executor: Executor | None = None,
) -> Report:
    """Prove that a model solves a problem to within `tol`, or that it does not.

    `rule` is "kkt", which needs a coefficient for each training row, or the weaker "gap"; "auto"
    takes the first where it can. `compare` solves the problem and adds how far the model is from
    the optimum, and a diagnosis: by default only after a `fail`. It never changes the verdict.
    An `executor` is given the parts of a multiclass problem, or else blocks of rows.
    """
    require_problem(problem)
    tol = checked_tol(tol)
    validation.choice(rule, "rule", RULES)
    pairs = _paired(problem, model)
    rules = {key: _rule_for(*pair, rule) for key, pair in pairs.items()}
    try:
        gram = admit(problem.X, problem.kernel)
    except UndecidedError as error:
        return undecided(problem, "not_mercer", str(error), tol=tol)
    cases = {key: (*pair, rules[key]) for key, pair in pairs.items()}
    with job.running(executor):
        reports = dict(on_parts(partial(_report, gram, tol, compare), cases, part_name))
        report = combined(problem, reports) if isinstance(problem, Multiclass) else reports[None]
        if report.verdict == Verdict.FAIL and compare is not False:
            with job.headed("looking for the cause: "):
                return replace(report, diagnosis=diagnose(problem, model, report))
    return report


def checked_tol(tol: Any) -> float:
    value = round_down(validation.positive(tol, "tol"))
    if not 0 < value < 1:
        raise InputError(f"tol must be between 0 and 1, not {value:g}.")
    return value


def combined(problem: Multiclass, parts: Mapping[Any, Report]) -> Report:
    """One report from those on the parts: it passes only if each does."""
    reports = list(parts.values())
    reached = [report.achieved for report in reports]
    objectives = [report.objective for report in reports if report.objective is not None]
    optima = [report.optimum for report in reports if report.optimum is not None]
    is_compared = len(objectives) == len(optima) == len(reports)
    return Report(
        verdict=worst_of([report.verdict for report in reports]),
        problem=str(problem),
        rule="kkt" if all(report.rule == "kkt" for report in reports) else "gap",
        tol=reports[0].tol,
        achieved=None if None in reached else max(filter(None, reached), default=0.0),
        findings=tuple(
            finding.within(part_name(key))
            for key, report in parts.items()
            for finding in report.findings
        ),
        objective=sum_of(objectives) if is_compared else None,
        optimum=sum_of(optima) if is_compared else None,
        notes=tuple(note for note in reports[0].notes if all(note in r.notes for r in reports)),
        parts=parts,
    )


def _report(
    gram: Gram, tol: float, compare: bool | None, case: tuple[Single, Model, str]
) -> Report:
    problem, model, rule = case
    judge = Judge(problem, gram, tol)
    report = judge.report(model, rule)
    if compare or (compare is None and report.verdict == Verdict.FAIL):
        return compared(report, model, judge.solution)
    return report


def _paired(problem: Problem, model: Any) -> dict[Any, tuple[Single, Model]]:
    if not isinstance(model, Model | MulticlassModel):
        raise InputError(
            f"Expected a refsvm.Model, not a {type(model).__name__}. Build one with "
            "Model.from_dual or Model.linear, or give a scikit-learn estimator to check_fitted."
        )
    if isinstance(model, Model) and not isinstance(problem, Multiclass):
        return {None: (problem, model)}
    if not (isinstance(model, MulticlassModel) and isinstance(problem, Multiclass)):
        raise InputError("A multiclass problem and a MulticlassModel only go with each other.")
    if list(model.parts) != list(problem.parts):
        raise InputError("The model's parts are not for the classes, or pairs, of this problem.")
    return {key: (part, model.parts[key]) for key, part in problem.parts.items()}


def _rule_for(problem: Single, model: Model, rule: str) -> str:
    if model.kernel != problem.kernel:
        raise InputError(f"The model has the {model.kernel}, and the problem the {problem.kernel}.")
    if model.n_features != problem.X.shape[1]:
        raise InputError(
            f"The model is for {model.n_features} columns, and X has {problem.X.shape[1]}."
        )
    has_rows = maps_to_rows(problem.X, model)
    if rule == "kkt" and not has_rows:
        raise InputError(
            'rule="kkt" needs a coefficient for each training row, and this model has only w, or '
            'centres that are not these rows. Use rule="gap".'
        )
    return rule if rule != "auto" else "kkt" if has_rows else "gap"
