"""What a term pays for its surplus, and what follows for its multiplier alpha.

At an optimum, alpha is the rate at which the term's payment falls as its surplus grows: a slope.
"""

from abc import ABC, abstractmethod
from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar, NamedTuple

import numpy as np

from refsvm._trusted.arithmetic.arrays import Flags, Floats, Indices
from refsvm._trusted.arithmetic.bounds import Bounds, End, OutOfReachError
from refsvm._trusted.arithmetic.logarithms import decay
from refsvm._trusted.arithmetic.rationals import approximate, nearest, rising
from refsvm._trusted.formulations.ranges import Ranges
from refsvm.equations._arithmetic import Result, softplus
from refsvm.equations.general import (
    general_dual,
    general_primal,
    logistic_dual,
    logistic_primal,
    squared_loss_dual,
    term_surplus,
)

NO_W = Fraction(0)
"""Passed as |w|^2, so that an equation returns the loss alone."""

FINEST = 2.0**-36
"""No surplus is pinned more closely, in units of f, since what is made of pins is in floats."""


class Equations(NamedTuple):
    """The lecture's numbers for a problem with this loss, if the lecture has it."""

    primal: int | None = 24
    dual: int | None = 27
    balance: int | None = 29


class Pins(NamedTuple):
    """Combinations of f's values that every optimum has within a `width` of a given f's."""

    terms: Indices
    """For each pin, the term or group at whose row f is read."""
    pattern: Floats
    """A column for each pin: the factor on each of f's values there."""
    width: Bounds


class Loss(ABC):
    """A loss. `total`, `dual`, `cap` and `ridge` run in any arithmetic, as the equations do."""

    formula: ClassVar[str] = "{}"
    """Its name, given that of the slack."""
    equations: ClassVar[Equations] = Equations()
    is_constraint: ClassVar[bool] = False
    """Whether a negative surplus is forbidden, and not paid for."""
    is_smooth: ClassVar[bool] = False
    """Whether it has one slope at every surplus, so that f alone settles alpha."""
    is_strictly_convex: ClassVar[bool] = False
    """Whether it is so at every surplus, which makes one b the best for each w."""
    margin: ClassVar[int] = 1
    """The target of y f(x) in classification."""
    arity: ClassVar[int] = 1
    """How many values of f a surplus reads: one, or the scores of two classes."""

    @property
    def has_cap(self) -> bool:
        return self.cap(1) is not None

    def surplus(self, f: Bounds, sign: Bounds, target: Bounds) -> Bounds:
        return term_surplus(f, sign, target)

    def visible(self, f: Bounds) -> Bounds:
        """f, less any part of it that can change no surplus."""
        return f

    def confidence(self, f: Bounds) -> Bounds:
        """For each row, how far f is from giving another label."""
        return abs(f)

    @abstractmethod
    def total(self, surplus: Result, cost: Result) -> Result:
        """The terms' part of the primal objective."""

    def dual(self, alpha: Result, target: Result, cost: Result) -> Result:
        """The terms' part of the dual objective: sum of alpha * target, less the conjugates."""
        return general_dual(NO_W, alpha, target)

    def cap(self, cost: Result) -> Result | None:
        """The dual's domain: alpha is from 0 to this, if there is such a limit."""
        return None

    def feasible(self, proposed: Bounds, cost: Bounds) -> Bounds:
        """Multipliers in the dual's domain that are near the proposed ones."""
        alpha, cap = proposed.maximum(0), self.cap(cost)
        return alpha if cap is None else alpha.minimum(cap)

    def ridge(self, cost: Result) -> Result:
        """The conjugate's second derivative, which a solver adds to its matrix's diagonal."""
        return cost * 0

    def surplus_for(self, alpha: Floats, cost: Floats) -> Floats:
        """Roughly the surplus at which an alpha inside its range is a slope. No proof uses it."""
        return -alpha * self.ridge(cost)

    def slopes(self, surplus: Bounds, cost: Bounds) -> tuple[Bounds, Bounds]:
        """The least and the greatest slope at a surplus. Both fall as the surplus grows."""
        least = cost.where(surplus.hi < 0, 0).lo, cost.where(surplus.lo < 0, 0).hi
        most = cost.where(surplus.hi <= 0, 0).lo, cost.where(surplus.lo <= 0, 0).hi
        return type(cost)(*least), type(cost)(*most)

    def ranges(self, surplus: Bounds, ease: Bounds, cost: Bounds, move: Bounds) -> Ranges:
        """The slopes at any surplus within `ease` of this one, for any cost within `move`."""
        # A move is never negative, which rounding outward must not leave in doubt.
        least = self.slopes(surplus + ease, (cost - move).minimum(cost))[0]
        return Ranges(least, self.slopes(surplus - ease, (cost + move).maximum(cost))[1])

    def steepest(self, surplus: Bounds, cost: Bounds) -> Bounds:
        """For each cost, the greater of it and of the slope at the surplus."""
        return cost

    def pins(self, alpha: Bounds, surplus: Bounds, cost: Bounds, gap: Bounds, unit: float) -> Pins:
        """Pins f* near f, given a feasible alpha whose dual value is within `gap` of the optimum.

        A term's part of the gap is convex in its surplus s, with slope alpha - the loss's own. If
        that is positive at s0, the part exceeds the gap beyond s0 + gap / slope. So too downward.
        """
        used = np.flatnonzero(alpha.lo > 0)
        surplus, alpha, cost = surplus[used], alpha[used], cost[used]
        # Any trial step is sound. A kink needs only to be passed, and a smooth bend needs room.
        trial = (gap / alpha * unit).sqrt() if self.is_smooth else abs(surplus) * 2
        trial = (trial + FINEST * unit).upper
        above = alpha - self.slopes(surplus + trial, cost)[0]
        slope = above.minimum(self.slopes(surplus - trial, cost)[1] - alpha)
        kept = np.flatnonzero(approximate(slope.lo) > 2.0**-200)
        return Pins(used[kept], np.ones((1, len(kept))), (trial[kept] + gap / slope[kept]).upper)

    def least_offset(self, level: Bounds, up: Flags, cost: Bounds, price: Bounds) -> End:
        """A lower bound on each b that minimises price * b + the loss at sign * (b - level).

        `level` holds plain numbers, and `up` marks the terms of sign +1. Where those b have no
        lower end (see `Terms.endless`), it is for the ones from the least level up.
        """
        raise NotImplementedError

    def most_alpha(
        self, cost: Bounds, optimum: Bounds, delta: float, total: Bounds | None
    ) -> Bounds:
        """At least each optimal alpha, given upper bounds on the optimum and on the alphas' total.

        `optimum` is that of the kernel K + delta I, and alpha is optimal for K.
        """
        return cost if total is None else cost.minimum(total)

    def shifted(
        self, cost: Bounds, target: Bounds, most: Bounds, delta: float
    ) -> tuple[Bounds, Bounds]:
        """A cost and a target whose dual is higher by delta alpha^2 / 2, for alpha up to `most`."""
        return most, target + most * delta / 2


@dataclass(frozen=True)
class HingeLoss(Loss):
    """cost * max(-surplus, 0)"""

    def total(self, surplus: Result, cost: Result) -> Result:
        return general_primal(NO_W, surplus, cost, 1)

    def cap(self, cost: Result) -> Result:
        return cost

    def least_offset(self, level: Bounds, up: Flags, cost: Bounds, price: Bounds) -> End:
        """Just above a level, the slope is price + the cost up to it - that of the upward terms.

        While that is proven negative, the sum falls all the way to the next level.
        """
        order, pull = rising(level.lo), cost.where(up, 0).sum() - price
        is_falling = cost.taken(order).running_sum().hi[..., :-1] < pull.lo
        return level.taken(order).taken(is_falling.sum(axis=-1).reshape(pull.lo.shape)).lo[()]


@dataclass(frozen=True)
class SquaredHingeLoss(Loss):
    """cost * max(-surplus, 0)^2"""

    formula = "{}^2"
    is_smooth = True

    def total(self, surplus: Result, cost: Result) -> Result:
        return general_primal(NO_W, surplus, cost, 2)

    def dual(self, alpha: Result, target: Result, cost: Result) -> Result:
        return squared_loss_dual(NO_W, alpha, target, cost)

    def ridge(self, cost: Result) -> Result:
        return 1 / (2 * cost)

    def slopes(self, surplus: Bounds, cost: Bounds) -> tuple[Bounds, Bounds]:
        slope = (2 * cost * (-surplus).maximum(0)).where(surplus.lo < 0, 0).maximum(0)
        return slope, slope

    def steepest(self, surplus: Bounds, cost: Bounds) -> Bounds:
        return self.slopes(surplus, cost)[1].maximum(cost)

    def least_offset(self, level: Bounds, up: Flags, cost: Bounds, price: Bounds) -> End:
        """The slope rises with b, linearly between levels: find a level where it is below 0."""
        order = rising(level.lo)

        def slope_above(place: int) -> tuple[Bounds, Bounds]:
            b = level[order[place]]
            paying = (level.lo > b.lo) == up
            return (cost[paying] * (b - level[paying])).sum() + price / 2, cost[paying].sum()

        # Bisection only ever moves past a place that it has tested.
        last = len(order) - 1
        place = bisect_left(range(1, last), True, key=lambda k: not slope_above(k)[0].hi < 0)
        slope, growth = slope_above(place)
        start, end = level[order[place]], level[order[place + 1]]
        if not slope.hi < 0:
            # Below the least level, every upward term pays and no other does.
            return (start - slope.upper / cost[up].sum()).lo[()]
        if growth.hi == 0:
            return end.lo[()]
        return (start - slope.upper / growth.upper).minimum(end).lo[()]

    def most_alpha(
        self, cost: Bounds, optimum: Bounds, delta: float, total: Bounds | None
    ) -> Bounds:
        """The optimum under K is at least sum alpha^2 (1 / (4 C) - delta / 2).

        It is also at most `optimum` + delta / 2 * sum alpha^2.
        """
        return (4 * cost * optimum / _positive(1 - 4 * cost * delta)).sqrt()

    def shifted(
        self, cost: Bounds, target: Bounds, most: Bounds, delta: float
    ) -> tuple[Bounds, Bounds]:
        return cost / _positive(1 - 2 * cost * delta), target


@dataclass(frozen=True)
class HardLoss(Loss):
    """It pays nothing, and the caller must prove each surplus >= 0. A `cost` limits slopes."""

    equations = Equations(primal=8, dual=13, balance=12)
    is_constraint = True

    def total(self, surplus: Result, cost: Result) -> Result:
        return 0

    def least_offset(self, level: Bounds, up: Flags, cost: Bounds, price: Bounds) -> End:
        return level.lo[up].max()

    def most_alpha(
        self, cost: Bounds, optimum: Bounds, delta: float, total: Bounds | None
    ) -> Bounds:
        if total is None:
            raise OutOfReachError(TOO_SHIFTED)
        return cost * total


HINGE, SQUARED_HINGE, HARD = HingeLoss(), SquaredHingeLoss(), HardLoss()

TOO_SHIFTED = (
    "the answer rests on what had to be added to the precomputed kernel's diagonal. Lower C, "
    "centre the points, or give the kernel and the points"
)


def _positive(share: Bounds) -> Bounds:
    if not np.all(share.lo > 0):
        raise OutOfReachError(TOO_SHIFTED)
    return share


@dataclass(frozen=True)
class LogisticLoss(Loss):
    """cost * log(1 + exp(-surplus))"""

    formula = "log(1 + exp(-y f(x)))"
    margin = 0
    is_smooth = True
    is_strictly_convex = True

    def total(self, surplus: Result, cost: Result) -> Result:
        return logistic_primal(NO_W, surplus, cost)

    def dual(self, alpha: Result, target: Result, cost: Result) -> Result:
        return logistic_dual(NO_W, alpha, target, cost)

    def cap(self, cost: Result) -> Result:
        return cost

    def surplus_for(self, alpha: Floats, cost: Floats) -> Floats:
        return np.log((cost - alpha).clip(0) / alpha)

    def slopes(self, surplus: Bounds, cost: Bounds) -> tuple[Bounds, Bounds]:
        """cost / (1 + exp(surplus))"""
        slope = (cost * decay(softplus(surplus))).maximum(0)
        return slope, slope

    def least_offset(self, level: Bounds, up: Flags, cost: Bounds, price: Bounds) -> End:
        """The sum's slope rises with b. Go down from about its root until it is proven negative."""
        sign = np.where(up, 1.0, -1.0)
        root = level.of(_rough_root(approximate(level.lo), sign, approximate(cost.lo), price))
        for power in range(-48, 64, 4):
            b = (root - abs(root).maximum(1) * 2.0**power).lower
            pull = self.slopes((b - level).signed(sign), cost)[0].signed(sign).sum()
            if (price - pull).hi < 0:
                return b.lo[()]
        raise OutOfReachError("the optimal intercepts are not proven to have an end")

    def most_alpha(
        self, cost: Bounds, optimum: Bounds, delta: float, total: Bounds | None
    ) -> Bounds:
        """`total` is for targets of 1. And `shifted` must keep the cost, which shapes the loss."""
        return cost


LOGISTIC = LogisticLoss()


def _rough_root(level: Floats, sign: Floats, cost: Floats, price: Bounds) -> float:
    """Finds about the best b by bisection in floats. No proof rests on it."""
    low, high, paid = level.min() - 750, level.max() + 750, nearest(price.lo.item())
    signed_cost = sign * cost
    with np.errstate(all="ignore"):
        while high - low > 2.0**-52 and low < (b := low / 2 + high / 2) < high:
            is_falling = paid < (signed_cost / (1 + np.exp(sign * (b - level)))).sum()
            low, high = (b, high) if is_falling else (low, b)
    return float(low)
