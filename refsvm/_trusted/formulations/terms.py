"""The one general form of a problem, which checker and solvers both read."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import ClassVar, TypeAlias, TypeVar, cast

import numpy as np

from refsvm._trusted.arithmetic.arrays import (
    Flags,
    Floats,
    Indices,
    Matrix,
    Number,
    Numbers,
    Rationals,
)
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.rationals import ZERO, fraction, objects, rationals
from refsvm._trusted.formulations.intercepts import FREE, Intercept, Offset
from refsvm._trusted.formulations.losses import Loss
from refsvm._trusted.formulations.penalties import HALF_SQUARED_NORM, Penalty
from refsvm._trusted.kernels import Kernel

Read = TypeVar("Read", Floats, Rationals, Bounds)
Reader: TypeAlias = Callable[[Numbers], Read]
"""Brings exact numbers into some arithmetic: floats, rationals or bounds."""

Values = TypeVar("Values", bound=Numbers)

LENIENCE = 10
"""Solvers stop at an absolute error, so a tolerance stays absolute down to a size of 1 / LENIENCE.

There the default tolerance is 2% of the size, and it grows no further.
"""


@dataclass(frozen=True, eq=False)
class Terms:
    """min penalty(w) + sum of cost * loss(sign * f(x) - target), over w and the intercept.

    The loss's argument is the term's surplus. `refsvm.equations.general` has the formulas. Where
    each class has a score, the terms of a row are a group; `groups` has the arrays' layout.
    """

    X: Matrix
    kernel: Kernel
    live: Indices
    """The rows of X that have weight. In a user's problem they rise."""
    sign: Floats
    y: Numbers
    """For each term, the value that f aims at: its sign, the regression target, or 0."""
    loss: Loss
    penalty: Penalty = HALF_SQUARED_NORM
    intercept: Intercept = FREE
    rates: tuple[Fraction, Fraction] = (Fraction(1), Fraction(1))
    """C for the terms of sign -1, and for those of sign +1."""
    weight: Numbers | None = None
    """For each term, a factor on its C."""
    epsilon: Number = 0.0
    """How far f may fall short of y for nothing."""
    size: float = 1.0
    """How much the targets typically vary. Between two classes it is the margin, 1."""
    objective_scale: Fraction = Fraction(1)
    """The problem's own objective, divided by the one above."""

    two_sided: ClassVar[bool] = False
    """Whether it is a `Tube`."""

    def __len__(self) -> int:
        return self.sign.shape[-1]

    @property
    def unit(self) -> float:
        """The problem's own scale for errors in f. A verdict's unit also reads the model."""
        return max(self.size, min(1.0, LENIENCE * self.size))

    @property
    def offsets(self) -> tuple[Offset, ...]:
        """The unpenalised variables. Each is one equality in the dual."""
        return self.intercept.offsets

    @property
    def is_homogeneous(self) -> bool:
        """Whether every target is 0, as in nu-SVC and one-class. Then the optimum is at most 0."""
        return self.intercept.has_price and not self.two_sided

    @property
    def is_scale_free(self) -> bool:
        """Whether f is known only up to a factor, since libraries divide it by its margin."""
        return self.is_homogeneous and self.intercept.has_margin

    @cached_property
    def endless(self) -> set[int]:
        """The directions, 1 or -1, in which the optimal b go on for ever.

        That is so where an offset's price is all that its terms can pay, at the largest nu.
        """
        return {
            -1 if offset.price > 0 else 1
            for offset in self.offsets
            if offset.price and abs(offset.price) >= self.total_cost(offset.covers(self.sign))
        }

    @cached_property
    def point(self) -> Indices:
        """For each term, its place in `live`."""
        return np.arange(self.live.shape[-1])

    @property
    def rows(self) -> Indices:
        """For each term, its row of X."""
        return self.live[..., self.point]

    @cached_property
    def points(self) -> Matrix:
        """The live rows, as the kernel takes them."""
        is_whole = np.array_equal(self.live, np.arange(self.X.shape[0]))
        is_X = is_whole and not self.kernel._is_table
        return self.X if is_X else self.kernel._points(self.X, self.live)

    def at_terms(self, f: Bounds) -> Bounds:
        """From values at the live rows, the value at each term's row."""
        return f

    def target(self, read: Reader[Read]) -> Read:
        aim = read(self.signed(self.y))
        return aim - read(np.asarray(self.epsilon)) if self.epsilon else aim

    def cost(self, read: Reader[Read]) -> Read:
        if self.weight is not None and self.rates == (1, 1):
            return read(self.weight)  # A product would be rounded outward.
        cost = read(objects(list(self.rates)))[(self.sign > 0).astype(np.intp)]
        return cost if self.weight is None else cost * read(self.weight)

    @cached_property
    def exact_cost(self) -> Rationals:
        return self.cost(rationals)

    def total_cost(self, among: Flags | slice) -> Fraction:
        return fraction(self.exact_cost[among].sum(initial=ZERO))

    def signed(self, values: Values) -> Values:
        return cast(Values, np.where(self.sign > 0, values, -values))

    def row_coefficients(self, alpha: Values) -> Values:
        """sum(alpha * sign) over the terms of each live row."""
        return self.signed(alpha)

    def coefficient_bounds(self, alpha: Bounds) -> Bounds:
        """Holds those sums, given bounds on alpha."""
        return alpha.signed(self.sign)

    def multipliers(self, coef: Values) -> Values:
        """The alpha that a coefficient for each live row stands for."""
        return self.signed(coef)


class Tube(Terms):
    """In regression each live row has two terms: first come all upward ones, then all downward."""

    two_sided = True

    @cached_property
    def point(self) -> Indices:
        return np.tile(np.arange(len(self.live)), 2)

    def at_terms(self, f: Bounds) -> Bounds:
        return f[self.point]

    def row_coefficients(self, alpha: Values) -> Values:
        return self.signed(alpha).reshape(2, -1).sum(axis=0)

    def coefficient_bounds(self, alpha: Bounds) -> Bounds:
        """Where one of a row's terms is exactly 0, the other is taken without rounding."""
        up, down = alpha.signed(self.sign).reshape(2, -1).lines()
        return up.where(abs(down).hi == 0, down.where(abs(up).hi == 0, up + down))

    def multipliers(self, coef: Values) -> Values:
        """Of a row's two terms, the one of its coefficient's sign takes all of it."""
        alpha = self.signed(coef[self.point])
        return cast(Values, np.where(alpha > 0, alpha, 0 * alpha))
