"""Straight boundaries in the plane."""

from fractions import Fraction

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from refsvm import equations as eq
from refsvm._api.solve import solve
from refsvm._search.solution import Solution
from refsvm._study.plots import (
    BOUNDARY,
    GREEN,
    RED,
    add_legend,
    class_style,
    draw_model,
    draw_rows,
    draw_solution,
)
from refsvm._study.scene import Scene
from refsvm._trusted.formulations import HardMargin, OneVsRest, SoftMargin
from tools.book.samples import running_data

_SUBSCRIPTS = "₁₂₃₄₅₆₇"


def distance(figure: Figure) -> None:
    axes, scene = figure.subplots(), Scene(HardMargin(*running_data("five points")))
    w, b, X = np.array([3.0, 4.0]), -22, scene.points
    draw_rows(axes, scene, (X[:, 0], X[:, 1]))
    axes.axline((0, -b / w[1]), (-b / w[0], 0), **BOUNDARY)
    foot = X[4] - eq.discriminant(w, b, X[4]) / (w @ w) * w
    axes.plot(*np.transpose([foot, X[4]]), color=RED, linestyle=":", marker=".", markevery=[0])
    length = eq.distance(w, b, X, scene.y)[4]
    axes.text(5.05, 4.2, f"y f(x) / ‖w‖\n= 20 / 5 = {length:g}", color=RED, va="top")
    _arrow(axes, (0, 5.5), w / 5, GREEN)
    axes.text(0.7, 6.3, "w / ‖w‖, of length 1", color=GREEN)
    _label(axes, X[4], "x = (6, 6)", (7, 4))
    _label(axes, foot, "z₀", (-14, -12))
    axes.set(xlim=(-1, 8), ylim=(-1, 7.2), aspect="equal", xlabel="feature 1", ylabel="feature 2")
    add_legend(figure)


def margin(figure: Figure) -> None:
    axes = figure.subplots()
    solution = solve(HardMargin(*running_data("five points")), method="exact")
    _solved(axes, solution)
    for i, (x, alpha) in enumerate(zip(solution.problem.X, solution.alpha, strict=True)):
        offset = {0: (-16, -34), 1: (-62, -10), 4: (-42, -4)}.get(i, (10, 2))
        _label(axes, x, f"x{_SUBSCRIPTS[i]}\nα = {alpha}", offset)
    w = np.array(solution.w, dtype=float)
    _arrow(axes, (5.2, 1.6), w / (w @ w), GREEN, "<->")
    axes.text(5.7, 2.5, f"1 / ‖w‖ = {eq.inverse_norm(solution.w)}", color=GREEN, ha="right")
    add_legend(figure, 3)


def slack(figure: Figure) -> None:
    axes, C = figure.subplots(), Fraction(1, 2)
    solution = solve(SoftMargin(*running_data("seven points"), C=C), method="exact")
    _solved(axes, solution)
    X, y, w = solution.problem.X, solution.problem.y, np.array(solution.w, dtype=float)
    f = eq.discriminant(solution.w, solution.intercept.exact_lower, X.astype(int))
    offsets = {0: (-28, -34), 1: (-64, -28), 2: (-42, -14), 4: (-42, -4)}
    offsets |= {5: (-40, -38), 6: (11, -24)}
    for i, (alpha, xi) in enumerate(zip(solution.alpha, eq.hinge_loss(y * f), strict=True)):
        case = "α = 0" if alpha == 0 else f"α = C, ξ = {xi}" if alpha == C else "0 < α < C"
        _label(axes, X[i], f"x{_SUBSCRIPTS[i]}\n{case}", offsets.get(i, (10, 2)))
        if xi:
            _arrow(axes, X[i], y[i] * float(xi) * w / (w @ w), RED)
    axes.plot([], [], color=RED, label="way to its own margin, ξ / ‖w‖")
    add_legend(figure, 3)


def cost(figure: Figure) -> None:
    k = np.arange(36)
    y = np.where(k % 2, 1, -1)
    turn = 2.4 * k  # Two sunflower spirals look scattered, and are the same on every machine.
    X = np.c_[np.cos(turn), np.sin(turn)] * np.sqrt(k + 1)[:, None] / 3.2 + np.outer(y, [1.1, 0.8])
    for axes, C in zip(figure.subplots(1, 3, sharey=True), (0.02, 0.3, 30), strict=True):
        solution = solve(SoftMargin(X, y, C=C))
        _solved(axes, solution)
        axes.set_title(f"C = {C}: {np.count_nonzero(solution.alpha)} support vectors")
        axes.label_outer()
    add_legend(figure, 5)


def one_vs_rest(figure: Figure) -> None:
    axes, X = figure.subplots(), [*running_data("five points")[0], [8, 0], [9, 2]]
    solution = solve(OneVsRest(X, list("aaabbcc"), C=10))
    draw_model(axes, Scene(solution.problem), solution.model)
    for place, (name, part) in enumerate(solution.parts.items()):
        w, colour = np.asarray(part.w), class_style(place)["color"]
        foot, dashes = -part.intercept.midpoint * w / (w @ w), ("--", "-.", ":")[place]
        line = {"color": colour, "linestyle": dashes, "label": f"{name} against the rest: f = 0"}
        axes.axline(foot, foot + np.array([-w[1], w[0]]), **line)
    axes.plot(5, 2, "kx", label="(5, 2): every f is negative")
    add_legend(figure, 3)


def _solved(axes: Axes, solution: Solution) -> None:
    draw_solution(axes, Scene(solution.problem), solution.model)


def _label(axes: Axes, point: ArrayLike, text: str, offset: tuple[float, float]) -> None:
    axes.annotate(text, point, offset, textcoords="offset points")


def _arrow(axes: Axes, start: ArrayLike, step: ArrayLike, colour: str, style: str = "->") -> None:
    look = {"arrowstyle": style, "color": colour, "linewidth": 1.5, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", np.add(start, step), start, arrowprops=look)
