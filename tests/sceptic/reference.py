"""A second opinion in plain fractions. It shares no arithmetic with refsvm.

It reads a problem's public fields, and believes proposed coefficients only as far as its own
duality gap proves them. The RBF kernel is rounded at 120 digits, far below any width tested.
"""

from decimal import Context
from fractions import Fraction
from itertools import pairwise
from math import isqrt

import numpy as np

import refsvm

DIGITS = Context(prec=120)
fractions = np.frompyfunc(Fraction, 1, 1)


def exact(values):
    values = values.toarray() if hasattr(values, "toarray") else np.asarray(values)
    return fractions(values.astype(object))


def decay(t):
    return Fraction(DIGITS.exp(DIGITS.divide(-t.numerator, t.denominator))) if t < 800 else 0


def root_above(value):
    return Fraction(isqrt(int(value * 4**600)) + 1, 2**600) if value else 0


def kernel_matrix(kernel, Z, X):
    Z, X = exact(Z), exact(X)
    if isinstance(kernel, refsvm.RBF):
        distances = ((Z[:, None] - X) ** 2).sum(axis=2)
        return np.frompyfunc(decay, 1, 1)(distances * Fraction(kernel.gamma))
    if isinstance(kernel, refsvm.Polynomial):
        return (Z @ X.T * Fraction(kernel.gamma) + Fraction(kernel.coef0)) ** kernel.degree
    return Z @ X.T


class Reference:
    """`costs` has an entry for each row, and 0 for a row that takes no part."""

    def __init__(self, problem):
        self.problem, n = problem, len(problem.y)
        self.is_hard = isinstance(problem, refsvm.HardMargin)
        self.is_regression = isinstance(problem, refsvm.Regression)
        self.power = 2 if getattr(problem, "loss", "").startswith("squared") else 1
        self.intercept = getattr(problem, "intercept", "free")
        self.constant = Fraction(problem.intercept_scaling) ** 2 if self.is_penalised else 0
        self.scale = 2 * Fraction(problem.lam) if isinstance(problem, refsvm.Hinge) else 1
        self.costs = exact(np.ones(n)) * Fraction(getattr(problem, "C", 1)) / self.scale
        if getattr(problem, "sample_weight", None) is not None:
            self.costs *= exact(problem.sample_weight)
        if getattr(problem, "class_weight", None):
            self.costs *= exact([problem.class_weight[label] for label in problem.y])
        if self.is_regression:
            self.y, self.epsilon = exact(problem.y), Fraction(problem.epsilon)
        else:
            self.y, self.epsilon = exact(np.where(problem.y == problem.classes[1], 1, -1)), 0
            self.costs[~np.isin(problem.y, problem.classes)] = 0
        self.live = self.costs > 0
        self.K = self.rows(problem.X) + self.constant

    @property
    def is_penalised(self):
        return self.intercept == "penalized"

    def rows(self, Z):
        kernel = self.problem.kernel
        is_table = isinstance(kernel, refsvm.Precomputed)
        return exact(Z) if is_table else kernel_matrix(kernel, Z, self.problem.X)

    def loss(self, f):
        slack = abs(self.y - f) - self.epsilon if self.is_regression else 1 - self.y * f
        return (self.costs * np.maximum(slack, 0) ** self.power).sum()

    def best_b(self, g):
        """The least and the greatest minimiser, by trying every candidate."""
        if self.intercept != "free":
            return 0, 0
        error, y, costs = (self.y - g)[self.live], self.y[self.live], self.costs[self.live]
        if self.is_hard:
            return error[y > 0].max(), error[y < 0].min()
        tried = sorted({*(error - self.epsilon), *(error + self.epsilon)})
        for b in [(a + b) / 2 for a, b in pairwise(tried) if self.power == 2]:
            side = np.where(error > b, 1, -1)
            paying = abs(error - b) > self.epsilon if self.is_regression else y * side > 0
            if paying.any():
                aim = error - side.astype(object) * self.epsilon
                tried.append((costs * aim)[paying].sum() / costs[paying].sum())
        losses = {b: self.loss(g + b) for b in tried}
        least = min(losses.values())
        best = [b for b in tried if losses[b] == least]
        return min(best), max(best)

    def settle(self, model):
        """Make a model's coefficients feasible, and bound the optimum with them."""
        coef = exact(np.zeros(len(self.y)))
        coef[model.rows] = exact(model.coef)
        coef[~self.live] = 0
        if not self.is_regression:
            coef = self.y * np.maximum(coef * self.y, 0)
        if self.power == 1 and not self.is_hard:
            coef = np.minimum(np.maximum(coef, -self.costs), self.costs)
        if self.intercept == "free" and coef.sum():
            heavy = coef * coef.sum() > 0
            coef[heavy] *= 1 - coef.sum() / coef[heavy].sum()
        g = self.K @ coef
        lower = coef @ self.y - self.epsilon * abs(coef).sum() - coef @ g / 2
        if self.power == 2:
            lower -= (coef[self.live] ** 2 / self.costs[self.live]).sum() / 4
        if self.is_hard:
            stretch = 2 / (g[self.y > 0].min() - g[self.y < 0].max())
            assert stretch > 0
            coef, g = coef * stretch, g * stretch
        self.coef, self.b = coef, self.best_b(g)
        upper = coef @ g / 2 + (0 if self.is_hard else self.loss(g + self.b[0]))
        self.optimum = lower * self.scale, upper * self.scale
        self.radius = root_above(2 * abs(upper - lower))
        return self

    def decision(self, Z):
        """The least and the greatest optimal f at each point; for None, b."""
        rows = np.zeros((1, len(self.y)), dtype=object) if Z is None else self.rows(Z)
        g = (rows + self.constant) @ self.coef
        return g + self.b[0], g + self.b[1]
