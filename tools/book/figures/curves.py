"""Graphs of functions of one variable."""

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import load_breast_cancer

from refsvm import equations as eq
from refsvm._api.solve import solve
from refsvm._study.plots import BLUE, GREEN, GREY, ORANGE, RED, add_legend, draw_solution
from refsvm._study.scene import Scene
from refsvm._trusted.formulations import Regression, SoftMargin
from tools.book.methods import errors_by_folds


def intercept(figure: Figure) -> None:
    axes, X, y = figure.subplots(), np.array([[0], [1]]), np.array([-1, 1])
    solution = solve(SoftMargin(X, y, C=1))
    b = np.linspace(-2.5, 1.5, 81)
    slacks = np.array([eq.hinge_loss(y * eq.discriminant(solution.w, each, X)) for each in b])
    values = [eq.soft_objective(solution.w, xi, 1) for xi in slacks]
    ends = solution.intercept.lower, solution.intercept.upper
    axes.axvspan(*ends, color=GREEN, alpha=0.15, linewidth=0, label="every optimal b")
    axes.plot(b, values, color="black", label="objective (24)")
    axes.plot(b, slacks[:, 0], color=BLUE, linestyle="--", label="slack of the negative point")
    axes.plot(b, slacks[:, 1], color=ORANGE, linestyle="-.", label="slack of the positive point")
    axes.set(xlabel="intercept b", ylabel="value at the best w, which is 1")
    axes.set_title("x = 0 is negative, x = 1 is positive, and C = 1")
    add_legend(figure, 2)


def losses(figure: Figure) -> None:
    left, right = figure.subplots(1, 2, sharey=True)
    t = np.linspace(-2.5, 3, 221)
    left.plot(t, eq.hinge_loss(t), color=BLUE, linewidth=2, label="hinge")
    left.plot(t, eq.logistic_loss(t), color=RED, linestyle="--", label="logistic")
    left.step([-2.5, 0, 3], [1, 1, 0], color=GREY, linestyle=":", label="1 for an error")
    left.set(xlabel="margin u = y f(x)", ylabel="loss", title="classification")
    t = np.linspace(-3, 3, 241)
    tube = eq.epsilon_insensitive_loss(t, 0.5)
    right.plot(t, tube, color=GREEN, linewidth=2, label="ε-insensitive, with ε = 1/2")
    right.set(xlabel="error y − f(x)", title="regression")
    left.legend()
    right.legend()


def regression(figure: Figure) -> None:
    problem = Regression([[0], [1], [2], [3], [4]], [1, 2, 5, 3, 5], C=1, epsilon=0.5)
    draw_solution(figure.subplots(), Scene(problem), solve(problem, method="exact").model)
    add_legend(figure)


def cross_validation(figure: Figure) -> None:
    axes, (X, y) = figure.subplots(), load_breast_cancer(return_X_y=True)
    costs = 10.0 ** np.arange(-3, 4)
    trained, hidden = 100 * np.transpose([errors_by_folds(X, y, C) for C in costs])
    axes.semilogx(costs, hidden, color=RED, marker="o", label="hidden points")
    axes.semilogx(costs, trained, color=BLUE, marker="s", linestyle="--", label="training points")
    axes.axvline(costs[hidden.argmin()], color=GREY, linestyle=":", label="the C to keep")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set(xlabel="C", ylabel="misclassified, in percent", ylim=(0, None))
    add_legend(figure)
