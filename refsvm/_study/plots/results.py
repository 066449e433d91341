"""The pictures behind `--plot`, of a solution or of a judged model."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from refsvm._api.solve import solve
from refsvm._errors import NotSeparableError, UndecidedError
from refsvm._io.report import Report
from refsvm._search.solution import MulticlassSolution, Solution
from refsvm._study.plots.canvas import add_legend, canvas
from refsvm._study.plots.panels import OFFENDING, SUPPORT, Places, draw_model, ring
from refsvm._study.plots.scene import AnyModel, Scene, leads, parts_of, thinned
from refsvm._trusted.arithmetic.arrays import Indices
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.formulations import CrammerSinger, Problem, Single
from refsvm._trusted.model import Model
from refsvm._trusted.verdict import Verdict

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def plot_solution(
    solution: Solution | MulticlassSolution,
    path: str | Path,
    feature_names: Sequence[str] | None = None,
) -> None:
    """Draw the boundary, or with more than two features the margins, in a PNG, SVG or PDF file."""
    with canvas(path, 7.5, 6) as figure, np.errstate(all="ignore"):
        scene = Scene(solution.problem, feature_names)
        draw_solution(figure.subplots(), scene, solution.model)
        _finish(figure, scene, str(solution.problem), columns=3)


def plot_check(
    problem: Problem,
    model: AnyModel,
    report: Report,
    path: str | Path,
    feature_names: Sequence[str] | None = None,
) -> None:
    """Draw a judged model beside the optimum, and mark the rows that speak against it."""
    with canvas(path, 11, 6) as figure, np.errstate(all="ignore"):
        best, title = _optimum(problem)
        rows, fault = offending_rows(problem, model, best, report)
        scene = Scene(problem, feature_names, keep=thinned(rows))
        left, right = figure.subplots(1, 2, sharex=True, sharey=True)
        left.set_title("the model")
        right.set_title(title)
        ring(left, scene, draw_model(left, scene, model), rows, label=fault, **OFFENDING)
        if best is None:
            right.set_axis_off()
        else:
            draw_model(right, scene, best)
        _finish(figure, scene, f"{report.verdict.upper()}: {problem}", columns=4)


def draw_solution(axes: Axes, scene: Scene, model: AnyModel) -> Places:
    """An optimal model, with its support vectors ringed, where w is a sum over a few rows."""
    loss, penalty = (getattr(scene.problem, name, None) for name in ("loss", "penalty"))
    if loss == "logistic" or penalty in ("l1", "elasticnet"):
        return draw_model(axes, scene, model)
    places = draw_model(axes, scene, model)
    if isinstance(scene.problem, CrammerSinger):
        live = scene.problem._terms.live
        support = live[leads(scene.problem, model, live) <= 1 + 1e-6]
    else:
        support = np.concatenate([part.rows for _, part in parts_of(scene.problem, model)])
    ring(axes, scene, places, support, **SUPPORT)
    return places


def _optimum(problem: Problem) -> tuple[AnyModel | None, str]:
    try:
        return solve(problem).model, "the optimum"
    except NotSeparableError:
        return None, "there is no optimum: the data is not separable"
    except UndecidedError as error:
        if error.solution is None:
            return None, "no optimum could be proven"
        return error.solution.model, "the nearest to the optimum that was found"


def _finish(figure: Figure, scene: Scene, title: str, columns: int) -> None:
    if len(scene.rows) < len(scene.problem.y):
        title += f"; {len(scene.rows):,} of {len(scene.problem.y):,} rows are drawn"
    figure.suptitle(textwrap.fill(title, int(11 * figure.get_figwidth())))
    add_legend(figure, columns)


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
        live, tol = problem._terms.live, report.tol or 0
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
