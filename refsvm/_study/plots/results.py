"""The pictures behind `--plot`: of a solution, of a judged model, or of a search for C."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from itertools import cycle, groupby
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from refsvm._api.solve import solve
from refsvm._api.tune import Tuning
from refsvm._errors import NotSeparableError, UndecidedError
from refsvm._io.report import Report
from refsvm._search.solution import MulticlassSolution, Solution
from refsvm._study.plots.canvas import PALETTE, add_legend, canvas
from refsvm._study.plots.panels import OFFENDING, SUPPORT, Places, draw_model, ring
from refsvm._study.plots.scene import AnyModel, Scene, leads, parts_of, thinned
from refsvm._trusted.arithmetic.arrays import Floats, Indices
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.formulations import Problem, Scored
from refsvm._trusted.formulations.terms import Terms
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
        ring(left, scene, draw_model(left, scene, model), rows, OFFENDING | {"label": fault})
        if best is None:
            right.set_axis_off()
        else:
            draw_model(right, scene, best)
        _finish(figure, scene, f"{report.verdict.upper()}: {problem}", columns=4)


def draw_solution(axes: Axes, scene: Scene, model: AnyModel) -> Places:
    """An optimal model, with its support vectors ringed, where w is a sum over a few rows."""
    places, problem = draw_model(axes, scene, model), scene.problem
    if scene.terms.loss.is_strictly_convex or scene.terms.penalty.is_sparse:
        return places
    if isinstance(problem, Scored):
        live = scene.terms.live
        support = live[leads(problem, model, live) <= 1 + 1e-6]
    else:
        support = np.concatenate([part.rows for _, part in parts_of(problem, model)])
    ring(axes, scene, places, support, SUPPORT)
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
    rows = [row for finding in report.findings for row in finding.rows]
    if rows or best is None:
        return np.unique(np.array(rows, dtype=np.intp)), "breaks a condition of optimality"
    for (terms, theirs), (_, ours) in zip(
        _margins(problem, model), _margins(problem, best), strict=True
    ):
        near = (report.tol or 0) * terms.unit
        margin = terms.loss.margin if isinstance(problem, Scored) else terms.target(approximate)
        for line in [margin] if terms.two_sided else [margin, 0]:
            crosses = (theirs < line - near) != (ours < line - near)
            rows += terms.rows[crosses & (abs(theirs - ours) > near)].tolist()
    edge = "tube" if problem._has_targets else "margin or boundary"
    return np.unique(np.array(rows, dtype=np.intp)), f"on the other side of the optimum's {edge}"


def _margins(problem: Problem, model: AnyModel) -> list[tuple[Terms, Floats]]:
    """Each part's terms with sign * f(x) at each, or where classes have scores, each row's lead."""
    if isinstance(problem, Scored):
        return [(problem._terms, leads(problem, model, problem._terms.live))]
    parts = [(part._terms, f) for part, f in parts_of(problem, model)]
    return [(terms, terms.sign * f.decision_function(terms.X)[terms.rows]) for terms, f in parts]


def plot_tuning(tuning: Tuning, path: str | Path) -> None:
    """Draw the band that holds the errors at every C, or a grid's values, for each kernel."""
    name, by_kernel = tuning.parameter, groupby(tuning.bands, lambda band: band.kernel)
    with canvas(path, 7.5, 4.5) as figure:
        axes = figure.subplots()
        for colour, (kernel, bands) in zip(cycle(PALETTE), by_kernel):
            ends = [(end, band) for band in bands for end in (band.low, band.high)]
            at, least, most = zip(
                *((end, band.least, band.most) for end, band in ends), strict=True
            )
            if tuning.is_grid:
                axes.vlines(at, least, most, color=colour, alpha=0.25, linewidth=5)
            else:
                axes.fill_between(at, least, most, color=colour, alpha=0.25, linewidth=0)
            known = [(end, band.most) for end, band in ends if band.most <= band.least * 1.001]
            axes.plot(*zip(*known, strict=True), ".", color=colour, markersize=4, label=str(kernel))
        value = getattr(tuning, name)
        axes.plot(value, tuning.errors, "k*", markersize=11, label=f"chosen: {name} = {value:g}")
        axes.axhline(
            tuning.least_errors, color="k", linewidth=0.7, linestyle=":", label="none has fewer"
        )
        # The band is wide where C is soon proven to lose, and must not flatten the valley.
        top = max(1.3 * max(band.least for band in tuning.bands), 2 * tuning.errors + 1)
        top = min(top, 4 * tuning.errors + 5)
        axes.set_ylim(0, top if top < float("inf") else None)
        what = "squared error" if tuning.problem._has_targets else "errors"
        axes.set(xlabel=name, ylabel=f"{what} in {tuning.held_out:,} held-out rows")
        axes.set_xscale("log" if name == "C" else "linear")
        axes.xaxis.set_major_formatter("{x:g}")
        is_narrow = tuning.bands[-1].high < 10 * tuning.bands[0].low
        axes.xaxis.set_minor_formatter("{x:g}" if is_narrow else "")
        axes.set_title("The errors are proven to be at the dots, and within the shading")
        add_legend(figure, 3)
