"""The public `check_fitted`."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import numpy as np

from refsvm._api.check import DEFAULT_TOL, RULES, check, checked_tol, combined
from refsvm._diagnosis.stopping import for_linear_solver
from refsvm._errors import UndecidedError
from refsvm._importers.sklearn.kinds import (
    DUAL,
    OutOfScopeError,
    is_a,
    require_svm,
    stopped_at_limit,
)
from refsvm._importers.sklearn.models import Coefficients, read
from refsvm._importers.sklearn.outputs import contradictions
from refsvm._importers.sklearn.problems import Task, Tasks, kernel_of, task_of
from refsvm._importers.sklearn.training import training_of
from refsvm._importers.sklearn.wrappers import FAMILIES, Fit, members, unwrapped
from refsvm._io.report import Finding, Report, Verdict, part_name, undecided
from refsvm._runtime import job
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.rationals import Array
from refsvm._trusted.formulations import Regression, Single
from refsvm._trusted.model import Model

NOT_CONVERGED = Finding(
    "not_converged", "the estimator stopped at its max_iter, and reported that itself"
)


def check_fitted(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    tol: Any = DEFAULT_TOL,
    rule: str = "auto",
    compare: bool | None = None,
    executor: Executor | None = None,
) -> Report:
    """Prove that a fitted scikit-learn SVM solves the problem it documents, or that it does not.

    `X`, `y` and `sample_weight` are what its `fit` was given. It may be the last step of a
    pipeline, or inside a search. Its `decision_function`, `predict`, `coef_` and `support_` are
    also held against its coefficients. The other arguments are those of `check`.
    """
    rule = validation.choice(rule, "rule", RULES)
    options = {"tol": checked_tol(tol), "rule": rule, "compare": compare}
    with job.running(executor):
        return _check_fit(Fit(estimator, X, y, sample_weight), options)


def _check_fit(given: Fit, options: Mapping[str, Any]) -> Report:
    try:
        report = _check_unwrapped(unwrapped(given), options)
        if report.verdict == Verdict.FAIL:
            # Before the SVM is blamed: did its transformers hand it the rows that were judged?
            fit = unwrapped(given, replay=True)
            if fit.replayed:
                report = _check_unwrapped(fit, options)
                note = f"the rows are those that a fresh copy of {fit.replayed} passes on in fit"
                report = replace(report, notes=(*report.notes, note))
    except OutOfScopeError as error:
        name = f"the problem of this {type(given.estimator).__name__}"
        return undecided(name, error.code, str(error), tol=options["tol"])
    return report


def _check_unwrapped(fit: Fit, options: Mapping[str, Any]) -> Report:
    if not is_a(fit.estimator, *FAMILIES):
        return _renumbered(_check_svm(fit, options), fit.rows)
    parts = {key: _check_fit(member, options) for key, member in members(fit).items()}
    key, first = next(iter(parts.items()))
    return _together(f"{len(parts)} problem(s), as for {part_name(key)}: {first.problem}", parts)


def _check_svm(fit: Fit, options: Mapping[str, Any]) -> Report:
    estimator, tol = fit.estimator, options["tol"]
    if hasattr(estimator, "_problem_and_model") and not isinstance(estimator, type):
        return check(*estimator._problem_and_model(fit.X, fit.y, fit.weight), **options)
    require_svm(estimator)
    data = training_of(estimator, fit.X, fit.y, fit.weight)
    kernel = kernel_of(estimator, data.X)
    task = task_of(estimator, data, kernel)
    problem = task.problem if isinstance(task, Task) else task
    reading = read(estimator, kernel, data.X, data.y, data.weight)
    if not reading.parts:
        return _failed(problem, reading.findings, tol)
    report, findings = _check_coefficients(task, reading, options), reading.findings
    if not is_a(estimator, *DUAL) and options["compare"] is not False:
        report = for_linear_solver(report)
    is_reported = report.verdict == Verdict.FAIL and stopped_at_limit(estimator)
    unit = problem._terms.unit if isinstance(problem, Regression) else 1.0
    try:
        findings += tuple(contradictions(estimator, data, reading.parts, tol * unit, tol))
    except UndecidedError as error:
        if report and not findings:
            return undecided(problem, "precision", str(error), tol=tol)
    return _failed_for((NOT_CONVERGED,) * is_reported + findings, report)


def _check_coefficients(
    task: Task | Tasks, reading: Coefficients, options: Mapping[str, Any]
) -> Report:
    if reading.findings:
        options = {**options, "rule": "gap" if options["rule"] == "gap" else "auto"}
    if isinstance(task, Task):
        report = _check_task(task, reading.model(task.problem), options)
    else:
        parts = {k: _check_task(part, reading.parts[k], options) for k, part in task.parts.items()}
        report = _together(task, parts)
    dropped = [part_name(key) for key in reading.parts if key not in (None, *report.parts)]
    notes = [f"not judged, for want of weight: {', '.join(dropped)}"] if dropped else []
    return replace(report, notes=(*report.notes, *notes))


def _check_task(task: Task, model: Any, options: Mapping[str, Any]) -> Report:
    problem, rows = task.problem, task.rows
    if rows is not None and model.rows is not None and isinstance(problem, Single):
        for row in np.setdiff1d(model.rows, rows)[:1].tolist():
            message = f"row {row} has a coefficient, but no weight in this problem"
            return _failed(problem, (Finding("weightless_row", message, row=row),), options["tol"])
        coef = np.zeros(len(rows))
        coef[np.searchsorted(rows, model.rows)] = model.coef
        model = Model.from_dual(problem, coef, model.b)
    return _renumbered(check(problem, model, **options), rows)


def _together(formula: Any, parts: Mapping[Any, Report]) -> Report:
    """One report on parts that were checked apart. A cause is kept if every failed part has it."""
    report = combined(formula, parts)
    failed = [part.diagnosis for part in parts.values() if part.verdict == Verdict.FAIL]
    shared = tuple(
        cause
        for cause in (failed[0] if failed else ())
        if all((cause.code, cause.tested) in [(d.code, d.tested) for d in each] for each in failed)
    )
    has_rule = any(part.rule for part in parts.values())
    return replace(report, diagnosis=shared, rule=report.rule if has_rule else None)


def _renumbered(report: Report, rows: Array | None) -> Report:
    """A report on a selection of rows, in the user's row numbers."""
    if rows is None:
        return report
    findings = tuple(
        finding
        if finding.row is None
        else replace(
            finding,
            row=int(rows[finding.row]),
            message=finding.message.replace(f"row {finding.row} ", f"row {rows[finding.row]} "),
        )
        for finding in report.findings
    )
    return replace(report, findings=findings)


def _failed_for(findings: tuple[Finding, ...], report: Report) -> Report:
    """The report on the coefficients, led by what else is wrong with the estimator."""
    if not findings:
        return report
    notes = ["the coefficients pass; the estimator fails for contradicting them"] * bool(report)
    return replace(
        report,
        verdict=Verdict.FAIL,
        findings=(*findings, *report.findings),
        notes=(*report.notes, *notes),
    )


def _failed(problem: Any, findings: tuple[Finding, ...], tol: float) -> Report:
    return Report(verdict=Verdict.FAIL, problem=str(problem), tol=tol, findings=findings)
