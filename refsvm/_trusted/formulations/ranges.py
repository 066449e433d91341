"""Sets of multipliers: those that a loss allows near given surpluses, or those of its dual."""

from dataclasses import dataclass

import numpy as np

from refsvm._trusted.arithmetic.arrays import Flags
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.logarithms import shortened
from refsvm._trusted.arithmetic.rationals import approximate


@dataclass(frozen=True, eq=False)
class Ranges:
    """Each multiplier may be anything from its `least` to its `most`."""

    least: Bounds
    most: Bounds

    def near(self, proposed: Bounds) -> Bounds:
        """A member of the set that is near the proposed multipliers."""
        return proposed.maximum(self.least).minimum(self.most)

    def farthest(self, rise: Bounds) -> Bounds:
        """At least the sum of alpha * rise, for every member."""
        return (self.least * rise).maximum(self.most * rise).sum()


@dataclass(frozen=True, eq=False)
class SharedRanges(Ranges):
    """The multipliers of each row must also sum to 0. Its loss sees to it that some do."""

    is_own: Flags

    def near(self, proposed: Bounds) -> Bounds:
        """Moves each rival's multiplier by one share of its room, until the row's own fits."""
        is_rival = ~self.is_own
        rivals = super().near(proposed).where(is_rival, 0)
        spent = rivals.column_sums()
        too_much = spent + self.least.picked(self.is_own)
        too_little = -self.most.picked(self.is_own) - spent
        for wanted, end in ((too_much, self.least), (too_little, self.most)):
            if np.any(wanted.hi > 0):
                way = (end - rivals).where(is_rival, 0)
                share = share_of(wanted.maximum(0), abs(way).column_sums())
                rivals = rivals + way * shortened(share)
        return with_own(rivals, self.is_own)

    def farthest(self, rise: Bounds) -> Bounds:
        """A row's sum is 0, so any level may be taken off its rises, and every level is sound.

        The best is the rise at which the row runs out, when it fills the steepest classes first.
        """
        order, rows = np.argsort(-approximate(rise.hi), axis=0), np.arange(rise.hi.shape[1])
        least, most = approximate(self.least.lo), approximate(self.most.hi)
        is_short = (most - least)[order, rows].cumsum(axis=0) < -least.sum(axis=0)
        last = order[is_short[:-1].sum(axis=0), rows]
        return super().farthest(rise - rise.upper[last, rows])


def with_own(rivals: Bounds, is_own: Flags) -> Bounds:
    """Fills in each row's multiplier for its own class, which is minus the sum of its rivals'."""
    return rivals.where(~is_own, -rivals.column_sums())


def share_of(part: Bounds, whole: Bounds) -> Bounds:
    """min(part / whole, 1), for numbers of 0 or more. It is 0 where the part is."""

    def at(part: Bounds, whole: Bounds) -> Bounds:
        return part / whole.maximum(part).where(part.lo > 0, 1)

    return type(part)(at(part.lower, whole.upper).lo, at(part.upper, whole.lower).hi)
