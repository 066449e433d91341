"""The one general form of a binary or regression problem, which checker and solvers both read."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from refsvm._trusted.arithmetic.rationals import Array, Number, approximate
from refsvm._trusted.kernels import Kernel, Precomputed


@dataclass(frozen=True, eq=False)
class Terms:
    """min |w|^2 / 2 + sum of cost * max(target - sign * f(x), 0) ** power, over w and b.

    Classification has one term for each row of positive weight. Regression has two: first all the
    upward ones, then all the downward ones. `refsvm.equations.general` has the formulas.
    """

    X: Array
    kernel: Kernel
    live: Array
    """The rows of X that have weight, in rising order."""
    point: Array
    """For each term, its place in `live`."""
    sign: Array
    y: Array
    """For each term, the value that f aims at: its sign, or the regression target."""
    epsilon: Number = 0.0
    rates: Array | None = None
    """C for each side: for terms of sign -1, then +1. None under the hard margin."""
    weight: Array | None = None
    power: int = 1
    intercept: str = "free"
    intercept_scaling: Number = 1.0
    objective_scale: Fraction = Fraction(1)
    """The problem's own objective, divided by the one above."""

    def __len__(self) -> int:
        return len(self.sign)

    @property
    def is_hard(self) -> bool:
        return self.rates is None

    @property
    def is_boxed(self) -> bool:
        """Whether the dual has the constraint alpha <= cost."""
        return not self.is_hard and self.power == 1

    @property
    def is_free(self) -> bool:
        """Whether b is free, so that the dual has the constraint sum(alpha * sign) = 0."""
        return self.intercept == "free"

    @property
    def is_regression(self) -> bool:
        return len(self.sign) > len(self.live)

    @property
    def constant(self) -> Fraction:
        """What a penalised intercept adds to every kernel value."""
        return Fraction(self.intercept_scaling) ** 2 * (self.intercept == "penalized")

    @property
    def rows(self) -> Array:
        """For each term, its row of X."""
        return self.live[self.point]

    @cached_property
    def points(self) -> Array:
        """The live rows. Under a precomputed kernel a point is its row number."""
        if isinstance(self.kernel, Precomputed):
            return self.live
        return self.X if len(self.live) == self.X.shape[0] else self.X[self.live]

    @cached_property
    def unit(self) -> float:
        """The size of f that a tolerance is relative to: 1, or for regression the spread of y.

        A few wild targets must not loosen the test of all the others. So the spread counts for at
        most ten times the shortest range that holds half of the distinct targets.
        """
        if not self.is_regression:
            return 1.0
        y = approximate(self.y)
        distinct = np.unique(y)
        half = len(distinct) // 2
        bulk = float((distinct[-half - 1 :] / 2 - distinct[: half + 1] / 2).min()) * 2
        size = float(np.abs(y).max()) or 1.0
        spread = float(np.std(y / size)) * size if y.min() < y.max() else min(size, 1.0)
        cap = 10 * bulk if half else spread
        return max(min(spread, cap), min(1.0, 50 * spread)) or 1.0

    def target(self, read: Callable[[Array], Any]) -> Any:
        """Each term's target, in the arithmetic that `read` turns exact numbers into."""
        if not self.is_regression:
            return read(np.ones(len(self)))
        return read(self.y) * read(self.sign) - read(np.asarray(self.epsilon))

    def cost(self, read: Callable[[Array], Any]) -> Any:
        """Each term's cost, likewise. The hard margin has none."""
        cost = read(self.rates)[(self.sign > 0).astype(np.intp)]
        return cost if self.weight is None else cost * read(self.weight)

    def row_coefficients(self, alpha: Array) -> Array:
        """sum(alpha * sign) over the terms of each live row."""
        signed = np.where(self.sign > 0, alpha, -alpha)
        return signed.reshape(-1, len(self.live)).sum(axis=0)
