"""The pictures behind `--plot`: of a solution, of a judged model, or of a search for C.

Each view draws one model on one pair of axes, and returns the place at which each row belongs.
"""

import io
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, groupby
from pathlib import Path
from typing import Any, TypeAlias

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from refsvm._api.tune import Tuning
from refsvm._io.report import Report
from refsvm._io.writing import write_atomically
from refsvm._search.solution import MulticlassSolution, Solution
from refsvm._study.scene import (
    AnyModel,
    Scene,
    drawable,
    offending_rows,
    optimum,
    short,
    support_rows,
    thinned,
)
from refsvm._trusted.arithmetic.arrays import Floats, Indices
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.formulations import Problem, Scored
from refsvm._trusted.model import Model, MulticlassModel

Style: TypeAlias = dict[str, Any]
"""Keyword arguments for Matplotlib."""

Places: TypeAlias = tuple[Floats | Indices, Floats | Indices]
"""Where each row of a scene is drawn, across and up."""

# The palette of Okabe and Ito, which stays distinct under colour blindness. Shapes differ too.
PALETTE = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"
BLUE, ORANGE, GREEN, PINK, SKY, RED = PALETTE
GREY = "#666666"
MARKERS = "o^sDvP*"

BOLD: Style = {"color": "black", "linewidth": 1.5}
DASHED: Style = {"color": GREY, "linewidth": 1, "linestyle": "--"}
BOUNDARY: Style = BOLD | {"label": "boundary, f = 0"}
MARGIN: Style = DASHED | {"label": "margin, f = ±1"}
TUBE: Style = DASHED | {"label": "tube, ±ε"}
SUPPORT: Style = {"edgecolors": "black", "linewidths": 0.8, "label": "support vector"}
OFFENDING: Style = {"edgecolors": RED, "linewidths": 1.2, "marker": "s"}
MOST_CLASSES_NAMED = 12
GRID = 140

_UNDATED = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "figure.titlesize": "medium",
    "legend.frameon": False,
    "savefig.dpi": 130,
    "svg.fonttype": "none",
    "svg.hashsalt": "refsvm",
    "text.parse_math": False,
}


@contextmanager
def canvas(path: str | Path, width: float, height: float) -> Iterator[Figure]:
    """A Matplotlib figure of that size in inches, which is saved when the block ends."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        image, kind = io.BytesIO(), Path(path).suffix.lower().removeprefix(".")
        figure.savefig(image, format=kind, metadata=_UNDATED[kind])
    write_atomically(path, image.getvalue())


def add_legend(figure: Figure, columns: int = 4) -> None:
    """One legend below all the panels, with each label once."""
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)


def class_style(place: int) -> Style:
    """The colour and the marker of a class."""
    return {"color": PALETTE[place % len(PALETTE)], "marker": MARKERS[place % len(MARKERS)]}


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
        best, title = optimum(problem)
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


def draw_solution(axes: Axes, scene: Scene, model: AnyModel) -> None:
    """An optimal model, with its support vectors ringed."""
    ring(axes, scene, draw_model(axes, scene, model), support_rows(scene, model), SUPPORT)


def _finish(figure: Figure, scene: Scene, title: str, columns: int) -> None:
    if len(scene.rows) < len(scene.problem.y):
        title += f"; {len(scene.rows):,} of {len(scene.problem.y):,} rows are drawn"
    figure.suptitle(textwrap.fill(title, int(11 * figure.get_figwidth())))
    add_legend(figure, columns)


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


def draw_model(axes: Axes, scene: Scene, model: AnyModel) -> Places:
    """The model and the training rows, in the view that suits the problem."""
    if isinstance(model, MulticlassModel):
        view = {1: _class_line, 2: _regions, None: _margins}[scene.dimensions]
        places = view(axes, scene, model)
    elif scene.problem._has_targets:
        places = (_fitted_curve if scene.dimensions == 1 else _residuals)(axes, scene, model)
    else:
        places = {1: _curve, 2: _boundary, None: _margins}[scene.dimensions](axes, scene, model)
    draw_rows(axes, scene, places)
    return places


def draw_rows(axes: Axes, scene: Scene, places: Places) -> None:
    across, up = places
    for place, (name, rows) in enumerate(scene.groups()):
        label = name if place < MOST_CLASSES_NAMED else None
        axes.scatter(
            across[rows], up[rows], _area(scene), label=label, zorder=3, **class_style(place)
        )


def ring(axes: Axes, scene: Scene, places: Places, rows: Indices, style: Style) -> None:
    """Outline these rows of the problem."""
    chosen = np.isin(scene.rows, rows)
    if chosen.any():
        across, up = places[0][chosen], places[1][chosen]
        axes.scatter(across, up, 4.5 * _area(scene), facecolors="none", zorder=4, **style)


def _area(scene: Scene) -> float:
    """The size of a row's marker, which shrinks as the rows grow in number."""
    return float(np.clip(2400 / len(scene.rows), 6, 34))


def _plane(axes: Axes, scene: Scene) -> tuple[Floats, Floats, Floats]:
    """Set the axes up for two features, and return a grid's two sides and all its points."""
    across, up = scene.span(0, GRID), scene.span(1, GRID)
    axes.set(xlabel=scene.feature(0), ylabel=scene.feature(1))
    axes.set(xlim=across[[0, -1]], ylim=up[[0, -1]])
    if 1 / 3 < np.ptp(across) / np.ptp(up) < 3:
        axes.set_aspect("equal")
    return across, up, np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)


def _boundary(axes: Axes, scene: Scene, model: Model) -> Places:
    across, up, grid = _plane(axes, scene)
    f = drawable(model.decision_function(grid)).reshape(GRID, GRID)
    reach = 2 * np.abs(f).max() + 1
    colours = [class_style(place)["color"] for place in (0, 1)]
    axes.contourf(across, up, f, [-reach, -5e-324, reach], colors=colours, alpha=0.1)
    for levels, style in (([0], BOUNDARY), (scene.edges, MARGIN)):
        if seen := [level for level in levels if f.min() < level < f.max()]:
            (line,) = axes.plot([], [], **style)
            look: Style = {"linewidths": line.get_linewidth(), "linestyles": line.get_linestyle()}
            axes.contour(across, up, f, seen, colors=line.get_color(), **look)
    return scene.points[:, 0], scene.points[:, 1]


def _regions(axes: Axes, scene: Scene, model: MulticlassModel) -> Places:
    across, up, grid = _plane(axes, scene)
    winner = np.searchsorted(model.classes, model.predict(grid)).reshape(GRID, GRID)
    colours = [class_style(place)["color"] for place in range(len(model.classes))]
    extent = (*across[[0, -1]], *up[[0, -1]])
    image = to_rgba_array(colours, alpha=0.18)[winner]
    axes.imshow(image, extent=extent, origin="lower", aspect=axes.get_aspect())
    return scene.points[:, 0], scene.points[:, 1]


def _line(axes: Axes, scene: Scene, ylabel: str) -> Floats:
    """Set the axes up for one feature, and return the values of it at which to draw."""
    x = scene.span(0, 3 * GRID)
    axes.set(xlabel=scene.feature(0), ylabel=ylabel, xlim=x[[0, -1]])
    return x


def _curve(axes: Axes, scene: Scene, model: Model) -> Places:
    x = _line(axes, scene, "f(x)")
    axes.plot(x, drawable(model.decision_function(x[:, None])), color=GREY, label="f")
    axes.axhline(0, **BOUNDARY)
    for level in scene.edges:
        axes.axhline(level, **MARGIN)
    return scene.points[:, 0], model.decision_function(scene.X)


def _class_line(axes: Axes, scene: Scene, model: MulticlassModel) -> Places:
    x = _line(axes, scene, "class")
    winner = np.searchsorted(model.classes, model.predict(x[:, None]))
    axes.step(x, winner, where="mid", color=GREY, label="predicted class")
    axes.set_yticks(range(len(model.classes)), [short(each) for each in model.classes.tolist()])
    return scene.points[:, 0], np.searchsorted(model.classes, scene.y)


def _fitted_curve(axes: Axes, scene: Scene, model: Model) -> Places:
    x = _line(axes, scene, "y")
    f = drawable(model.decision_function(x[:, None]))
    axes.plot(x, f, label="f", **BOLD)
    for edge in scene.tube(model):
        axes.plot(x, f + edge, **TUBE)
    return scene.points[:, 0], drawable(approximate(scene.y))


def _residuals(axes: Axes, scene: Scene, model: Model) -> Places:
    axes.set(xlabel="target y", ylabel="error y − f(x)")
    for edge in scene.tube(model):
        axes.axhline(edge, **TUBE)
    y = drawable(approximate(scene.y))
    return y, y - drawable(model.decision_function(scene.X))


def _margins(axes: Axes, scene: Scene, model: AnyModel) -> Places:
    ylabel = "margin y f(x)" if scene.problem._has_y else "f(x)"
    if isinstance(scene.problem, Scored):
        ylabel = "lead of the row's own score over the best other"
    elif isinstance(model, MulticlassModel):
        ylabel = "least margin y f(x) over the parts"
    axes.set(xlabel="row, counted from 0", ylabel=ylabel)
    axes.locator_params(axis="x", integer=True)
    below = "wrong" if scene.problem._has_y else "outliers"
    axes.axhline(0, label=f"boundary: rows below it are {below}", **BOLD)
    for level in scene.edges[1:]:
        axes.axhline(level, label="margin, y f = 1", **DASHED)
    return scene.rows, scene.margins(model)
