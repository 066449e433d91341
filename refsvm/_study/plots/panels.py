"""One model on one pair of axes, in the view that suits its problem.

Each view draws the model, and returns the place at which each row of the scene belongs.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from refsvm._study.plots.canvas import GREY, RED, Style, class_style
from refsvm._study.plots.scene import AnyModel, Scene, drawable, short
from refsvm._trusted.arithmetic.arrays import Floats, Indices
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.formulations import NuRegression, Regression, Scored
from refsvm._trusted.model import Model, MulticlassModel

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Places: TypeAlias = tuple[Floats | Indices, Floats | Indices]

BOUNDARY: Style = {"color": "black", "linewidth": 1.5, "label": "boundary, f = 0"}
MARGIN: Style = {"color": GREY, "linewidth": 1, "linestyle": "--", "label": "margin, f = ±1"}
TUBE: Style = MARGIN | {"label": "tube, ±ε"}
SUPPORT: Style = {"edgecolors": "black", "linewidths": 0.8, "label": "support vector"}
OFFENDING: Style = {"edgecolors": RED, "linewidths": 1.2, "marker": "s"}
MOST_CLASSES_NAMED = 12
GRID = 140


def draw_model(axes: Axes, scene: Scene, model: AnyModel) -> Places:
    """The model and the training rows."""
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


def _relabelled(style: Style, label: str) -> Style:
    return style | {"label": label}


def _area(scene: Scene) -> float:
    return float(np.clip(2400 / len(scene.rows), 6, 34))


def _plane(axes: Axes, scene: Scene) -> tuple[Floats, Floats, Floats]:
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
    for levels, style in (([0], BOUNDARY), (_edges(scene), MARGIN)):
        if seen := [level for level in levels if f.min() < level < f.max()]:
            (line,) = axes.plot([], [], **style)
            look: Style = {"linewidths": line.get_linewidth(), "linestyles": line.get_linestyle()}
            axes.contour(across, up, f, seen, colors=line.get_color(), **look)
    return scene.points[:, 0], scene.points[:, 1]


def _regions(axes: Axes, scene: Scene, model: MulticlassModel) -> Places:
    from matplotlib.colors import to_rgba_array

    across, up, grid = _plane(axes, scene)
    winner = np.searchsorted(model.classes, model.predict(grid)).reshape(GRID, GRID)
    colours = [class_style(place)["color"] for place in range(len(model.classes))]
    extent = (*across[[0, -1]], *up[[0, -1]])
    image = to_rgba_array(colours, alpha=0.18)[winner]
    axes.imshow(image, extent=extent, origin="lower", aspect=axes.get_aspect())
    return scene.points[:, 0], scene.points[:, 1]


def _line(axes: Axes, scene: Scene, ylabel: str) -> Floats:
    x = scene.span(0, 3 * GRID)
    axes.set(xlabel=scene.feature(0), ylabel=ylabel, xlim=x[[0, -1]])
    return x


def _curve(axes: Axes, scene: Scene, model: Model) -> Places:
    x = _line(axes, scene, "f(x)")
    axes.plot(x, drawable(model.decision_function(x[:, None])), color=GREY, label="f")
    axes.axhline(0, **BOUNDARY)
    for level in _edges(scene):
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
    axes.plot(x, f, **_relabelled(BOUNDARY, "f"))
    for edge in _tube(scene, model):
        axes.plot(x, f + edge, **TUBE)
    return scene.points[:, 0], drawable(approximate(scene.y))


def _residuals(axes: Axes, scene: Scene, model: Model) -> Places:
    axes.set(xlabel="target y", ylabel="error y − f(x)")
    for edge in _tube(scene, model):
        axes.axhline(edge, **TUBE)
    y = drawable(approximate(scene.y))
    return y, y - drawable(model.decision_function(scene.X))


def _edges(scene: Scene) -> list[int]:
    """The values of f on the margin. In one class, that is the boundary itself."""
    has_margin = scene.problem._has_y and scene.terms.loss.margin
    return [-1, 1] if has_margin else []


def _tube(scene: Scene, model: Model) -> Floats:
    """Where epsilon is learnt, it is the one that is best for the model."""
    problem = scene.problem
    if isinstance(problem, NuRegression):
        errors = abs(approximate(problem.y) - model.decision_function(problem.X))
        weight = None if problem.sample_weight is None else approximate(problem.sample_weight)
        epsilon = np.quantile(
            errors, 1 - nearest(problem.nu), weights=weight, method="inverted_cdf"
        )
    else:
        assert isinstance(problem, Regression)
        epsilon = nearest(problem.epsilon)
    return drawable(epsilon * np.array([-1, 1]))


def _margins(axes: Axes, scene: Scene, model: AnyModel) -> Places:
    is_many = isinstance(model, MulticlassModel)
    ylabel = "least margin y f(x) over the parts" if is_many else "margin y f(x)"
    if isinstance(scene.problem, Scored):
        ylabel = "lead of the row's own score over the best other"
    ylabel = ylabel if scene.problem._has_y else "f(x)"
    axes.set(xlabel="row, counted from 0", ylabel=ylabel)
    axes.locator_params(axis="x", integer=True)
    below = "wrong" if scene.problem._has_y else "outliers"
    axes.axhline(0, **_relabelled(BOUNDARY, f"boundary: rows below it are {below}"))
    for level in _edges(scene)[1:]:
        axes.axhline(level, **_relabelled(MARGIN, "margin, y f = 1"))
    return scene.rows, scene.margins(model)
