"""The rows to mark in a picture of a model that was judged."""

from collections.abc import Iterator

import numpy as np

from refsvm._io.report import Report
from refsvm._study.plots.scene import AnyModel, leads, parts_of
from refsvm._trusted.arithmetic.arrays import Indices
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.formulations import CrammerSinger, Problem, Single
from refsvm._trusted.model import Model
from refsvm._trusted.verdict import Verdict


def offending_rows(
    problem: Problem, model: AnyModel, best: AnyModel | None, report: Report
) -> tuple[Indices, str]:
    """The rows that speak against a failed model, and what is wrong with them."""
    if report.verdict != Verdict.FAIL:
        return np.zeros(0, dtype=np.intp), ""
    parts = parts_of(problem, model)
    rows = [row for finding in report.findings for row in finding.rows]
    if rows or best is None:
        return np.unique(np.array(rows, dtype=np.intp)), "breaks a condition of optimality"
    if isinstance(problem, CrammerSinger):
        live, tol = problem._rows.live, report.tol or 0
        theirs, ours = (leads(problem, each, live)[:, None] for each in (model, best))
        crosses = (theirs < np.array([0, 1]) - tol) != (ours < np.array([0, 1]) - tol)
        is_off = (crosses & (abs(theirs - ours) > tol)).any(axis=1)
        return live[is_off], "on the other side of the optimum's margin or boundary"
    for (part, function), (_, optimum) in zip(parts, parts_of(problem, best), strict=True):
        rows += _placed_otherwise(part, function, optimum, report.tol or 0)
    edge = "tube" if problem._has_targets else "margin or boundary"
    return np.unique(np.array(rows, dtype=np.intp)), f"on the other side of the optimum's {edge}"


def _placed_otherwise(problem: Single, model: Model, optimum: Model, tol: float) -> Iterator[int]:
    """Rows that are clearly short of a line for one function, and not for the other."""
    terms = problem._terms
    target = terms.target(approximate)
    theirs, ours = (terms.sign * f.decision_function(terms.X)[terms.rows] for f in (model, optimum))
    for line in [target] if terms.two_sided else [target, 0]:
        near = np.abs(theirs - ours) <= tol * terms.unit
        edge = line - tol * terms.unit
        yield from terms.rows[((theirs < edge) != (ours < edge)) & ~near]
