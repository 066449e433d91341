"""Generators of small problems in exact fractions, which reach the degenerate cases on purpose."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from hypothesis import strategies as st

LAYOUTS = ("scattered", "duplicate", "contradiction", "collinear", "constant column", "one point")
COSTS = tuple(map(Fraction, ("3/2", "1/4", "1", "1/64", "5", "1000")))


@dataclass(frozen=True)
class Case:
    """Points and labels of both classes, and an arbitrary value for each variable of the lecture.

    `alpha`, `mu`, `xi` and `epsilon` are not negative, `C` and `t` are positive, `w` is not zero,
    and `alpha` is in the box (28) and meets (29). `v` is a second w, `z` a new point, and `values`
    any number for each row.
    """

    X: Any
    y: Any
    w: Any
    v: Any
    z: Any
    b: Fraction
    alpha: Any
    mu: Any
    xi: Any
    values: Any
    C: Fraction
    t: Fraction
    epsilon: Fraction

    @property
    def gram(self):
        return self.X @ self.X.T

    @property
    def margins(self):
        return np.array(
            [y * (dot(self.w, x) + self.b) for x, y in zip(self.X, self.y, strict=True)]
        )


def dot(left, right):
    return sum(a * b for a, b in zip(left, right, strict=True))


def floats(values):
    return np.asarray(values, dtype=float)[()]


@st.composite
def cases(draw, most_rows=6):
    n, width = draw(st.integers(2, most_rows)), draw(st.integers(1, 3))
    size = (n + 3) * width + 5 * n + 3
    noise = iter(draw(st.binary(min_size=size, max_size=size)))

    def halves(count, least=-6):
        steps = [(next(noise) + 1 - least) % (7 - least) + least for _ in range(count)]
        return np.array([Fraction(step, 2) for step in steps])

    y = np.array([Fraction(1 if next(noise) % 2 else -1) for _ in range(n)])
    y[-1] = -y[0]
    X = _laid_out(
        halves(n * width).reshape(n, width), y, draw(st.sampled_from(LAYOUTS[:1] * 4 + LAYOUTS))
    )
    w, v, z = halves(width), halves(width), halves(width)
    w[0] += not w.any()
    C = draw(st.sampled_from(COSTS))
    alpha = _balanced(halves(n, least=0) * C / 3, y)
    mu, xi, values = halves(n, least=0), halves(n, least=0), halves(n)
    (b,), (t,), (epsilon,) = halves(1), halves(1, least=1), halves(1, least=0) / 2
    return Case(X, y, w, v, z, b, alpha, mu, xi, values, C, t, epsilon)


@st.composite
def separated_cases(draw):
    """Cases in which w and b give every point a positive margin."""
    case = draw(cases())
    X = case.X.copy()
    for i, margin in enumerate(case.margins):
        if margin <= 0:
            X[i] += (
                case.y[i] * (case.xi[i] + Fraction(1, 2) - margin) * case.w / dot(case.w, case.w)
            )
    return replace(case, X=X)


def _laid_out(X, y, layout):
    if layout == "duplicate":
        X[1] = X[0 if y[1] == y[0] else -1]
    elif layout == "contradiction":
        X[-1] = X[0]
    elif layout == "collinear":
        X = X[:, :1] * X[0]
    elif layout == "constant column":
        X[:, 0] = X[0, 0]
    elif layout == "one point":
        X[:] = X[0]
    return X


def _balanced(alpha, y):
    totals = {label: alpha[y == label].sum() for label in (-1, 1)}
    shares = [min(totals.values()) / (totals[label] or 1) for label in y]
    return alpha * shares
