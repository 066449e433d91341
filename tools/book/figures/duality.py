"""The primal and the dual, side by side."""

from fractions import Fraction

import numpy as np
from matplotlib.figure import Figure

from refsvm import HardMargin, solve
from refsvm import equations as eq
from refsvm._study.plots import BLUE, GREEN, GREY, ORANGE, RED, add_legend, draw_model
from refsvm._study.scene import Scene
from tools.book.methods import objectives, smo_step
from tools.book.samples import running_data


def duality(figure: Figure) -> None:
    left, right = figure.subplots(1, 2, sharey=True)
    X, y = map(np.array, running_data("five points"))
    solution = solve(HardMargin(X, y))
    w, b, alpha = np.asarray(solution.w), solution.intercept.midpoint, solution.alpha
    gram, factors = eq.linear_kernel(X, X), np.linspace(0, 2, 101)
    primal = np.array([eq.primal_objective(t * w) for t in factors])
    feasible = factors >= 1
    for axes in (left, right):
        axes.plot(factors[feasible], primal[feasible], "k", linewidth=2, label="primal P")
    left.plot(factors[~feasible], primal[~feasible], "k:", label="P where (9) is broken")
    dual = [eq.dual_objective(s * alpha, y, gram) for s in factors]
    right.plot(factors, dual, color=GREY, linewidth=2, label="dual D")
    for s, colour, marker in ((0.4, BLUE, "o"), (1, GREEN, "D"), (1.7, RED, "s")):
        values = [eq.lagrangian(t * w, t * b, s * alpha, X, y) for t in factors]
        lowest = [int(np.argmin(values))]
        look = {"color": colour, "marker": marker}
        left.plot(factors, values, markevery=lowest, label=f"L with s = {s}", **look)
        right.plot(s, eq.dual_objective(s * alpha, y, gram), **look)
    right.annotate("P = D = 1/8", (1, 1 / 8), (-70, 12), textcoords="offset points")
    left.set(xlabel="t, the factor on w and b", ylabel="value", ylim=(-0.01, 0.36))
    left.set_title("each L gives a floor under P")
    right.set(xlabel="t for P, and s for D", title="the highest floor touches P")
    add_legend(figure, 3)


def hulls(figure: Figure) -> None:
    axes, (X, y) = figure.subplots(), map(np.array, running_data("five points"))
    solution = solve(HardMargin(X, y))
    draw_model(axes, Scene(solution.problem), solution.model)
    ends = []
    for label, colour, name, offset in ((-1, BLUE, "q", (-2, 10)), (1, ORANGE, "p", (-4, 10))):
        points = X[y == label]
        axes.fill(*points.T, color=colour, alpha=0.4, linewidth=4, label=f"hull of class {label}")
        ends.append(np.average(points, axis=0, weights=solution.alpha[y == label]))
        axes.annotate(name, ends[-1], offset, textcoords="offset points")
    length = np.linalg.norm(ends[1] - ends[0])
    axes.plot(*np.transpose(ends), color=GREEN, marker=".", label=f"shortest way, d = {length:.0f}")
    add_legend(figure, 3)


def smo(figure: Figure) -> None:
    left, right = figure.subplots(1, 2)
    X, y = map(np.array, running_data("seven points"))
    C, gram, alpha = Fraction(1, 2), eq.linear_kernel(X, X), y * Fraction(0)
    history = []
    for _ in range(25):
        history.append(objectives(alpha, y, gram, C))
        alpha = smo_step(alpha, y, gram, C)
    primal, dual = np.array(history, dtype=float).T
    left.plot(primal, color=RED, marker="v", markersize=4, label="primal (24)")
    left.plot(dual, color=BLUE, marker="^", markersize=4, label="dual (27)")
    left.axhline(59 / 40, color=GREY, linestyle=":", label="optimum, 59/40")
    left.set(xlabel="steps taken", ylabel="objective")
    right.semilogy(primal - dual, color="black", marker=".")
    right.yaxis.set_major_formatter("{x:g}")
    right.set(xlabel="steps taken", ylabel="gap, on a logarithmic scale")
    add_legend(figure)
