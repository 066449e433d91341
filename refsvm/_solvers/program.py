"""A problem in floats, as every method sees it. The weights v hold w and then the intercepts.

    min over v of  l1 . |v| + ridge . v^2 / 2 + price . v + the losses of the terms

A term's loss is the greatest alpha * (target - margin) - softness * alpha^2 / 2 for an alpha from
`least` to `most`. With no softness that is the hinge, and with no `most` it is the squared hinge or
the hard margin. The logistic loss has an entropy in place of the square. An offset, such as a free
b, is a weight with no ridge, and so an equality that the multipliers must meet.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from refsvm._solvers.curvature import Curvature, Newton, bordered
from refsvm._solvers.linear_algebra import submatrix
from refsvm._solvers.rows import Rows
from refsvm._trusted.arithmetic.arrays import Floats, Indices
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.formulations.groups import GroupLoss
from refsvm._trusted.formulations.losses import HARD, HINGE, SQUARED_HINGE
from refsvm._trusted.formulations.penalties import HALF_SQUARED_NORM
from refsvm._trusted.formulations.terms import Terms


def is_quadratic(terms: Terms) -> bool:
    """Whether each term stands alone, and the dual is a quadratic program in their multipliers."""
    return terms.penalty == HALF_SQUARED_NORM and terms.loss in (HINGE, SQUARED_HINGE, HARD)


class Iterate(NamedTuple):
    alpha: Floats
    v: Floats
    """The weights are kept apart from alpha, whose sums can cancel badly."""


@dataclass(eq=False)
class Program:
    """The last axis of the terms' arrays runs over the rows."""

    rows: Rows
    target: Floats
    least: Floats
    most: Floats
    softness: Floats
    cost: Floats
    """It is infinite under the hard margin."""
    diagonal: Floats
    """About each row's kernel value with itself."""
    ridge: Floats
    l1: Floats
    price: Floats
    size: float = 1.0
    """The scale of the slopes' rounding."""
    unit: float = 1.0
    """The scale of the slopes' differences."""
    latest: Iterate | None = None
    """Where the method at work has got to, for when it is interrupted."""

    margin_error = 0.0
    """About how far `margins` may be off, beyond float64's rounding."""

    @classmethod
    def of(cls, terms: Terms, rows: Rows, diagonal: Floats) -> Self:
        """The last columns of `rows` must be those of the offsets."""
        target, cost = terms.target(approximate), terms.cost(approximate)
        least, most, softness = np.zeros(len(cost)), terms.loss.cap(cost), terms.loss.ridge(cost)
        if isinstance(terms.loss, GroupLoss):
            # A row's equality keeps each multiplier within one cost of its least, so below `most`.
            least = -cost * terms.loss.is_own
            most = least + np.minimum(2 * cost, np.finfo(float).max)
        elif most is None:
            most = np.full(len(cost), np.inf)
        if terms.loss.is_constraint:
            cost = most

        paid, ratio = rows.X.shape[1] - len(terms.offsets), float(terms.penalty.l1_ratio)
        ridge, l1, price = np.zeros((3, rows.classes, rows.X.shape[1]))
        ridge[:, :paid], l1[:, :paid] = 1 - ratio, ratio
        if terms.intercept.has_price:
            price[:, paid:] = [nearest(offset.price) for offset in terms.offsets]

        size = float(abs(target).max())
        if not size and price.any():
            # With no targets, the scale is what one full multiplier does to f.
            size = min(cost.mean(), abs(price).max()) * diagonal.mean()
        spread = float(target[: len(terms.live)].std()) if terms.two_sided else 0.0
        of_terms = target, least, most, softness, cost, diagonal
        of_weights = ridge.ravel(), l1.ravel(), price.ravel()
        return cls(rows, *of_terms, *of_weights, size or 1.0, spread or size or 1.0)

    def __len__(self) -> int:
        return len(self.cost)

    @property
    def is_boxed(self) -> bool:
        return bool(self.most.flat[0] < np.inf)

    @property
    def is_hard(self) -> bool:
        return bool(self.cost[0] == np.inf)

    def origin(self) -> Iterate:
        return Iterate(np.zeros(self.target.shape), np.zeros(len(self.ridge)))

    def margins(self, point: Iterate) -> Floats:
        return self.rows.times(point.v)

    def slopes(self, point: Iterate) -> Floats:
        """At the optimum each is 0 inside the box, positive at `least` and negative at `most`."""
        slopes = self.margins(point) + self.shortfall(point.alpha) - self.target
        return self.rows.relative(point.alpha - self.least, slopes)

    def residual(self, point: Iterate) -> Floats:
        """What the multipliers sum to, less what the weights ask of them, apart from `l1`."""
        return self.rows.running_sums(point.alpha) - self.ridge * point.v - self.price

    def newton(self, bend: Floats, more_ridge: Floats | float = 0.0) -> Newton:
        """Newton's system, for multipliers that bend so much."""
        return Curvature(self.rows, bend, self.ridge + more_ridge).newton()

    def shortfall(self, alpha: Floats) -> Floats:
        """How far a margin is below its target, if its multiplier is inside the box."""
        return self.softness * alpha

    def softness_at(self, alpha: Floats) -> Floats:
        """The derivative of `shortfall`."""
        return self.softness

    def alpha_at(self, margins: Floats) -> Floats:
        """The reverse of `shortfall`, for a loss with no corner."""
        return self.unclipped(margins).clip(self.least, self.most)

    def unclipped(self, margins: Floats) -> Floats:
        """The same before it is clipped, which also tells how far each is outside the box."""
        return self.rows.levelled((self.target - margins) / self.softness, self.least)

    def bend(self, alpha: Floats) -> Floats:
        """Minus the derivative of `alpha_at`."""
        return ((self.least < alpha) & (alpha < self.most)) / self.softness

    def worth(self, point: Iterate) -> float:
        """About the size of the objective."""
        return float(np.vdot(abs(self.target), abs(point.alpha)) + abs(self.price @ point.v))

    def sides(self, point: Iterate) -> Indices:
        """-1 where alpha is at its least, 1 where it is at its most, and 0 where it is free."""
        return (point.alpha >= self.most).astype(np.intp) - (point.alpha <= self.least)

    def snapped(self, alpha: Floats, sides: Indices) -> Floats:
        """Each multiplier is put on the bound that its side names, if any."""
        alpha = np.where(sides == 0, alpha, np.where(sides < 0, self.least, self.most))
        return self.rows.repaired(1.0 * (sides == 0), alpha)

    def free_count(self, point: Iterate) -> int:
        return self.rows.ties(self.sides(point) == 0)

    def on_rows(self, chosen: Indices) -> "Program":
        """The program as if there were no other rows."""
        target, least, most = (each[..., chosen] for each in (self.target, self.least, self.most))
        of_rows = self.softness[chosen], self.cost[chosen], self.diagonal[chosen]
        rows, of_weights = self.rows.on_rows(chosen), (self.ridge, self.l1, self.price)
        return Program(rows, target, least, most, *of_rows, *of_weights, self.size, self.unit)

    def part(self, chosen: Indices, point: Iterate) -> "Program":
        """The program on the chosen rows, with every other multiplier held where it is."""
        part = self.on_rows(chosen)
        part.price = self.price - self.rows.running_sums(without(chosen, point.alpha))
        return part

    def sharpen(self, point: Iterate) -> None:
        """Remove the `margin_error`."""


def without(chosen: Indices, values: Floats) -> Floats:
    """A copy in which the chosen rows are 0."""
    rest = values.copy()
    rest[..., chosen] = 0
    return rest


class LogisticProgram(Program):
    """A multiplier is the row's cost times the chance of the wrong label."""

    def shortfall(self, alpha: Floats) -> Floats:
        return np.log(alpha / (self.cost - alpha))

    def softness_at(self, alpha: Floats) -> Floats:
        return 1 / self.bend(alpha)

    def alpha_at(self, margins: Floats) -> Floats:
        return self.cost / (1 + np.exp(margins - self.target))

    def bend(self, alpha: Floats) -> Floats:
        """It is kept above 0 far on the wrong side, or a step along the loss would have no end."""
        return alpha * (1 - alpha / self.cost + 1e-12)

    def worth(self, point: Iterate) -> float:
        return float(abs(point.alpha).sum() + self.l1 @ abs(point.v) + self.ridge @ point.v**2 / 2)


class SoftmaxProgram(LogisticProgram):
    """What a multiplier has above its least is the row's cost times the chance of that class."""

    def shortfall(self, alpha: Floats) -> Floats:
        return np.log(alpha - self.least)

    def alpha_at(self, margins: Floats) -> Floats:
        """A row's own entry is worked out from its rivals', which keeps their digits."""
        odds, is_own = np.exp(margins.min(axis=0) - margins), self.least < 0
        rivals = np.where(is_own, 0, odds * (self.cost / odds.sum(axis=0)))
        return rivals - is_own * rivals.sum(axis=0)

    def bend(self, alpha: Floats) -> Floats:
        return (alpha - self.least).clip(0) + 1e-12 * abs(alpha)


@dataclass(eq=False, kw_only=True)
class GramProgram(Program):
    """A kernel's program. Its w is left as a sum of the rows, so its weights are the offsets."""

    K: Floats

    def margins(self, point: Iterate) -> Floats:
        sign = self.rows.sign
        return sign * (self.K @ (sign * point.alpha) + self.rows.X @ point.v)

    def newton(self, bend: Floats, more_ridge: Floats | float = 0.0) -> Newton:
        used = bend.nonzero()[0]
        gram = self.K.copy() if len(used) == len(bend) else submatrix(self.K, used, used)
        inverse = self.rows.on_rows(used).by_ties(gram, bend[used])

        def solve(rise: Floats) -> Floats:
            change = np.zeros(len(rise))
            change[used] = inverse(rise[used])
            return change

        return bordered(solve, self.rows, self.ridge, len(self))

    def part(self, chosen: Indices, point: Iterate) -> "GramProgram":
        part = super().part(chosen, point)
        held = self.margins(Iterate(without(chosen, point.alpha), 0 * point.v))[chosen]
        part.target = part.target - held
        return GramProgram(**vars(part), K=submatrix(self.K, chosen, chosen))


def offsets_program(terms: Terms, diagonal: Floats) -> Program:
    """The program without its kernel, which has this diagonal."""
    covers = np.array([offset.covers(terms.sign) for offset in terms.offsets], np.float64)
    rows = Rows(covers.reshape(-1, len(terms)).T, terms.sign, np.ones(len(covers)))
    return Program.of(terms, rows, diagonal)


def gram_program(terms: Terms, K: Floats) -> GramProgram:
    """`K` has a row for each term."""
    return GramProgram(**vars(offsets_program(terms, K.diagonal())), K=K)
