"""The ways to treat b, and what an unpenalised variable asks of the dual."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from refsvm._trusted.arithmetic.arrays import Flags, Floats, Number
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.formulations.losses import Loss
from refsvm._trusted.formulations.ranges import Ranges, share_of

INTERCEPTS = ("free", "none", "penalized")


@dataclass(frozen=True)
class Offset:
    """A free number that is added to f in some terms, and costs `price` times itself.

    In the dual it becomes the equality: sum(alpha * sign) over those terms = price.
    """

    signs: tuple[int, ...] = (-1, 1)
    """The signs of the terms that it is in."""
    price: Fraction = Fraction(0)

    def covers(self, sign: Floats) -> Flags:
        return np.where(sign > 0, 1 in self.signs, -1 in self.signs)

    def excess(self, alpha: Bounds, sign: Floats) -> Bounds:
        total = alpha.signed(sign).where(self.covers(sign), 0).sum()
        return total - self.price if self.price else total

    def feasible(self, alpha: Bounds, sign: Floats, cost: Bounds) -> Bounds:
        """Moves multipliers within the dual's domain until they meet the equality.

        Without a price, the heavier side is scaled down. With one, terms move to 0 or to the caps.
        """
        return self._repaired(alpha, sign, cost.of(0), cost if self.price else alpha)

    def balanced(self, alpha: Bounds, sign: Floats, ranges: Ranges) -> Bounds | None:
        """Moves multipliers within their ranges to meet the equality. None if room may lack."""
        least, most = ranges.least, ranges.most
        lowest = self.excess(least.where(sign > 0, most), sign)
        highest = self.excess(most.where(sign > 0, least), sign)
        has_room = np.all((lowest.hi <= 0) & (highest.lo >= 0))
        return self._repaired(alpha, sign, least, most) if has_room else None

    def best(
        self, loss: Loss, levels: Bounds, sign: Floats, cost: Bounds, more_price: Bounds | int = 0
    ) -> Bounds:
        """Holds every best value b, where the surpluses are sign * (b - level) for any such levels.

        Both ends of the set of best b rise with every level. So the least end is bounded from the
        levels' lower bounds, and the greatest end in the same way after a reflection. Where the set
        is endless, this is its part among the levels.
        """
        own, price = self.covers(sign), cost.of(self.price) + more_price
        if not own.all():
            levels, sign, cost = levels[own], sign[own], cost[own]
        least = loss.least_offset(levels.lower, sign > 0, cost, price)
        return type(cost)(least, -loss.least_offset(-levels.upper, sign < 0, cost, -price))

    def chosen(self, loss: Loss, levels: Bounds, sign: Floats, cost: Bounds) -> Bounds:
        """Holds the value at which a witness's objective is taken."""
        return self.best(loss, levels, sign, cost)

    def _repaired(self, alpha: Bounds, sign: Floats, least: Bounds, most: Bounds) -> Bounds:
        """Multipliers that meet the equality, if any from `least` to `most` do.

        Each goes the same share of its way to the end that helps.
        """
        excess, moved = self.excess(alpha, sign), alpha
        for direction in (1, -1):
            wanted = (excess if direction > 0 else -excess).maximum(0)
            if np.count_nonzero(wanted.hi > 0):
                end = least.where(sign * direction > 0, most)
                way = (end - alpha).where(self.covers(sign), 0)
                moved = moved + way * share_of(wanted, abs(way).sum())
        return moved


@dataclass(frozen=True)
class Intercept:
    """f = <w, phi> + b."""

    words: str
    offsets: tuple[Offset, ...] = ()
    scaling: Fraction = Fraction(0)
    """A penalised b is the weight of one more feature, which has this value in every row."""

    def __str__(self) -> str:
        return self.words

    @property
    def constant(self) -> Fraction:
        """What that feature adds to every kernel value. So b = constant * sum(alpha * sign)."""
        return self.scaling**2

    @property
    def is_absent(self) -> bool:
        return not (self.offsets or self.scaling)

    @property
    def has_price(self) -> bool:
        return any(offset.price for offset in self.offsets)

    @property
    def total_price(self) -> Fraction:
        """In a nu form, what the alphas sum to, and what each unit of margin earns."""
        return sum((abs(offset.price) for offset in self.offsets), Fraction(0))

    @property
    def has_margin(self) -> bool:
        """Whether there is an offset for each sign: b - m and b + m, for a learnt margin m."""
        return len(self.offsets) == 2

    @property
    def is_balanced(self) -> bool:
        """Whether sum(alpha * sign) = 0, so that the problem is the same about any origin."""
        return bool(self.offsets) and sum(offset.price for offset in self.offsets) == 0

    @property
    def formula(self) -> str:
        """The weight that a penalised b is."""
        return f"b/{nearest(self.scaling):g}" if self.scaling else ""

    def weights(self, w: Bounds, b: Bounds) -> Bounds:
        """All that the penalty is on: w, and then the weight that a penalised b is."""
        return w.joined((b / self.scaling).reshape(*w.lo.shape[:-1], 1)) if self.scaling else w

    def split(self, weights: Bounds) -> tuple[Bounds, Bounds]:
        """Takes such weights apart into w and a penalised b."""
        if not self.scaling:
            return weights, weights.of(0)
        last = weights[-1] if weights.lo.ndim == 1 else weights[:, -1:]
        return weights[..., :-1], last * self.scaling

    def product(self, b: Bounds, other: Bounds) -> Bounds | int:
        """What two intercepts add to the dot product of their two w."""
        return (b * other).sum() / self.constant if self.scaling else 0


FREE = Intercept("free intercept", (Offset(),))
ABSENT = Intercept("no intercept")


def intercept_named(name: str, scaling: Number) -> Intercept:
    penalised = Intercept("penalised intercept", scaling=Fraction(scaling))
    return {"free": FREE, "none": ABSENT, "penalized": penalised}[name]
