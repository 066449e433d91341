"""Certified convergence curves for three small solvers of the linear soft margin.

    python examples/convergence.py convergence.png

One solve finds the optimum. After that, `Solution.excess` proves how far each iterate's objective
is above it, at the cost of one pass over the rows. To add a solver, write a generator that yields
w after each of its passes. The problem has no intercept, which keeps the solvers short.
"""

import sys
from itertools import count, islice

import numpy as np
from matplotlib.figure import Figure

import refsvm

C, PASSES = 0.1, 60


def subgradient_descent(X, y):
    w = np.zeros(X.shape[1])
    for step in count(1):
        is_short = y * (X @ w) < 1
        w = w - (w - C * y[is_short] @ X[is_short]) / step
        yield w


def stochastic_descent(X, y):
    """The same step, from one row at a time."""
    w, steps, random = np.zeros(X.shape[1]), count(1), np.random.default_rng(0)
    while True:
        for row in random.permutation(len(y)):
            pull = C * len(y) * y[row] * X[row] * (y[row] * X[row] @ w < 1)
            w = w - (w - pull) / next(steps)
        yield w


def dual_coordinate_ascent(X, y):
    """Each multiplier in turn moves to its best value in [0, C]."""
    w, alpha, random = np.zeros(X.shape[1]), np.zeros(len(y)), np.random.default_rng(0)
    while True:
        for row in random.permutation(len(y)):
            best = np.clip(alpha[row] + (1 - y[row] * X[row] @ w) / (X[row] @ X[row]), 0, C)
            w = w + (best - alpha[row]) * y[row] * X[row]
            alpha[row] = best
        yield w


def main(path):
    random = np.random.default_rng(0)
    y = random.choice([-1, 1], 200)
    X = random.normal(size=(200, 5)) + 0.5 * y[:, None]
    solution = refsvm.solve(refsvm.SoftMargin(X, y, C=C, intercept="none"))

    figure, passes = Figure(figsize=(6.5, 4), layout="constrained"), range(1, PASSES + 1)
    axes = figure.subplots()
    for solver in subgradient_descent, stochastic_descent, dual_coordinate_ascent:
        excess = [solution.excess(refsvm.Model.linear(w)) for w in islice(solver(X, y), PASSES)]
        lower, upper = [each.lower for each in excess], [each.upper for each in excess]
        name = solver.__name__.replace("_", " ")
        axes.plot(passes, upper, label=name)
        axes.fill_between(passes, lower, upper, alpha=0.3)
        print(f"{name}: within {upper[-1]:.0e} of the optimum after {PASSES} passes")
    axes.set(yscale="log", xlabel="passes over the rows", ylabel="objective less the optimum")
    axes.legend()
    figure.savefig(path)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "convergence.png")
