"""The rows to mark in a picture of a model that was judged."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from refsvm._io.report import Report, Verdict
from refsvm._study.plots.scene import AnyModel, parts_of
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.arithmetic.rationals import Array, approximate
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.formulations import Regression, Single
from refsvm._trusted.formulations.multiclass import Problem
from refsvm._trusted.kernels.mercer import admit
from refsvm._trusted.model import Model
from refsvm._trusted.rules.candidate import evaluate
from refsvm._trusted.rules.gap import constraint_conditions
from refsvm._trusted.rules.kkt import kkt_conditions


def offending_rows(
    problem: Problem, model: AnyModel, best: AnyModel | None, report: Report
) -> tuple[Array, str]:
    """The rows that speak against a failed model, and what is wrong with them."""
    if report.verdict != Verdict.FAIL:
        return np.zeros(0, dtype=np.intp), ""
    parts = parts_of(problem, model)
    reports = list(report.parts.values()) or [report] * len(parts)
    rows = [finding.row for finding in report.findings if finding.row is not None]
    for (part, function), verdict in zip(parts, reports, strict=True):
        if verdict.tol and any(finding.row is not None for finding in verdict.findings):
            rows += _breaking(part, function, verdict.rule, verdict.tol)
    if rows or best is None:
        return np.unique(np.array(rows, dtype=np.intp)), "breaks a condition of optimality"
    for (part, function), (_, optimum) in zip(parts, parts_of(problem, best), strict=True):
        rows += _placed_otherwise(part, function, optimum, report.tol or 0)
    edge = "tube" if isinstance(problem, Regression) else "margin or boundary"
    return np.unique(np.array(rows, dtype=np.intp)), f"on the other side of the optimum's {edge}"


def _breaking(problem: Single, model: Model, rule: str | None, tol: float) -> Iterator[int]:
    """A report names only the worst row for each condition; these are all that float64 proves."""
    with suppress(OutOfReachError):
        setting = EnclosedProblem(problem._terms, FloatTier(), admit(problem.X, problem.kernel))
        judged = evaluate(setting, model)
        conditions = kkt_conditions(judged, tol) if rule == "kkt" else constraint_conditions(judged)
        for condition in conditions:
            if condition.rows is not None:
                yield from condition.rows[condition.residual.lo > tol]


def _placed_otherwise(problem: Single, model: Model, optimum: Model, tol: float) -> Iterator[int]:
    """Rows that are clearly short of a line for one function, and not for the other."""
    terms = problem._terms
    target = terms.target(approximate)
    theirs, ours = (terms.sign * f.decision_function(terms.X)[terms.rows] for f in (model, optimum))
    for line in [target] if terms.is_regression else [target, 0]:
        near = np.abs(theirs - ours) <= tol * terms.unit
        edge = line - tol * terms.unit
        yield from terms.rows[((theirs < edge) != (ours < edge)) & ~near]
