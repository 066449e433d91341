"""Losses of a group of terms: a row has one term for each class, and they share the row's cost.

An array has a line for each class and a column for each row. A row's surplus against a rival class
is its own score, less the rival's, less the target. Its multiplier against a rival is at least 0,
and those sum to at most its cost. The entry for its own class is minus that sum, and its surplus
there is 0. With a sign of -1, the weights of each class are then sum(alpha * sign * x), as ever.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from refsvm._trusted.arithmetic.arrays import Flags, Floats, Indices
from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.arithmetic.logarithms import decay, shortened
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.formulations.intercepts import Offset
from refsvm._trusted.formulations.losses import HINGE, NO_W, Equations, Loss, Pins
from refsvm._trusted.formulations.ranges import Ranges, SharedRanges, share_of, with_own
from refsvm.equations import (
    multinomial_dual,
    multinomial_loss,
    multinomial_primal,
    rival_shortfall,
)


@dataclass(frozen=True)
class GroupLoss(Loss):
    is_own: Flags = field(compare=False)

    arity = 2
    equations = Equations(None, None, None)

    def surplus(self, f: Bounds, sign: Bounds, target: Bounds) -> Bounds:
        return -rival_shortfall(f.picked(self.is_own), f, target).where(~self.is_own, 0)

    def cap(self, cost: Bounds) -> Bounds:
        return cost

    def feasible(self, proposed: Bounds, cost: Bounds) -> Bounds:
        """Each rival's multiplier is cut to what those before it leave of the cost."""
        rivals, left = [], cost
        for wanted in proposed.where(~self.is_own, 0).maximum(0).lines():
            rivals.append(wanted.minimum(left))
            left = (left - rivals[-1]).maximum(0)
        return with_own(cost.stacked(rivals), self.is_own)

    def _shortfall(self, surplus: Bounds) -> Bounds:
        """A row's own entry stays 0 when its surpluses are eased."""
        return (-surplus).where(~self.is_own, 0)


class LargestShortfall(GroupLoss):
    """Crammer and Singer's: cost * the largest of a row's shortfalls, of which its own is 0."""

    formula = "hinge of the lead"

    def confidence(self, f: Bounds) -> Bounds:
        """The best score, less the worst. The best two often tie at an optimum."""
        return (f.max(axis=0) - f.min(axis=0)).maximum(0)

    def total(self, surplus: Bounds, cost: Bounds) -> Bounds:
        return HINGE.total(-self._shortfall(surplus).max(axis=0), cost)

    def ranges(self, surplus: Bounds, ease: Bounds, cost: Bounds, move: Bounds) -> Ranges:
        """The cost is shared among the classes whose shortfall is within `ease` of the largest.

        They all tie once each rival's target has moved by at most `ease`: to the largest shortfall,
        or to 0 where the row's own class is among them.
        """
        spare = surplus.min(axis=0) + ease - surplus
        low, high = (cost - move).minimum(cost), (cost + move).maximum(cost)
        if_allowed, otherwise = high.where(~self.is_own, 0), (-low).where(self.is_own, 0)
        most = (if_allowed.where(end >= 0, otherwise) for end in (spare.lo, spare.hi))
        least = (-high).where(self.is_own, 0)
        return SharedRanges(least, type(cost)(next(most).lo, next(most).hi), self.is_own)


class Softmax(GroupLoss):
    """cost * log(sum of exp(shortfall)). Its targets are 0, so that a surplus is a lead."""

    formula = "log(sum over classes of exp(f_k(x) - f_y(x)))"
    margin = 0
    is_smooth = True
    is_strictly_convex = True

    def total(self, surplus: Bounds, cost: Bounds) -> Bounds:
        return multinomial_primal(NO_W, self._shortfall(surplus), cost)

    def dual(self, alpha: Bounds, target: Bounds, cost: Bounds) -> Bounds:
        return multinomial_dual(NO_W, self._shares(alpha, cost), cost)

    def confidence(self, f: Bounds) -> Bounds:
        """The best score, less the second best."""
        ranked = type(f)(np.sort(f.lo, axis=0), np.sort(f.hi, axis=0))
        return (ranked[-1] - ranked[-2]).maximum(0)

    def visible(self, f: Bounds) -> Bounds:
        """Adding one number to all of a row's scores changes nothing, so they are centred."""
        return f - f.column_sums() / len(self.is_own) if f.lo.ndim else f.of(0)

    def ranges(self, surplus: Bounds, ease: Bounds, cost: Bounds, move: Bounds) -> Ranges:
        """Each chance may move by a factor 1 + ease / 2, so that no lead moves by more than ease.

        A strictly convex loss has no ties, so its costs need not move.
        """
        due, factor = softmax(-surplus) * cost, 1 + ease / 2
        least, most = (due / factor).maximum(0), due * factor
        less_cost = (end.where(~self.is_own, end - cost) for end in (least, most))
        return SharedRanges(next(less_cost), next(less_cost), self.is_own)

    def pins(self, alpha: Bounds, surplus: Bounds, cost: Bounds, gap: Bounds, unit: float) -> Pins:
        """Leads of a row's likeliest class over the others that are not too unlikely.

        The row's part of the gap is its cost times the divergence of the optimum's chances p* from
        alpha's, which is at least the sum of the squared differences of their roots. If the roots
        of p* and p differ by at most d, then their logarithms do by at most 2 d / (sqrt(p) - d).
        """
        root = softmax(-surplus).sqrt()
        apart = (gap / cost).sqrt() + abs(self._shares(alpha, cost).sqrt() - root)
        is_pinned = (root - 2 * apart).lo > 0
        widths = 2 * apart / (root - apart).where(is_pinned, 1)
        top, classes = approximate(root.lo).argmax(axis=0), np.arange(len(is_pinned))[:, None]
        rival, row = np.nonzero(is_pinned & is_pinned[top, np.arange(len(top))] & (classes != top))
        pattern = 1.0 * (classes == top[row]) - (classes == rival)
        return Pins(row, pattern, (widths[top[row], row] + widths[rival, row]).upper)

    def _shares(self, alpha: Bounds, cost: Bounds) -> Bounds:
        """The chance of each class that feasible multipliers stand for."""
        share = alpha / cost
        return share.where(~self.is_own, share + 1).maximum(0).minimum(1)


def softmax(scores: Bounds) -> Bounds:
    return decay(multinomial_loss(scores) - scores)


@dataclass(frozen=True, kw_only=True)
class ClassOffsets(Offset):
    """A free intercept for each class, under Softmax. Each line of alpha must sum to 0."""

    is_own: Flags = field(compare=False)

    def feasible(self, alpha: Bounds, sign: Floats, cost: Bounds) -> Bounds:
        """Each class settles with the first. Failing that, alpha = 0 is feasible."""
        domain = Ranges((-cost).where(self.is_own, 0), cost.where(~self.is_own, 0))
        settled = _settled(alpha, domain, ((k, 0) for k in range(1, len(self.is_own))))
        return settled or cost.of(np.zeros(self.is_own.shape))

    def balanced(self, alpha: Bounds, sign: Floats, ranges: Ranges) -> Bounds | None:
        """Two classes can settle only on rows where both are likely, so neighbours do."""
        room = approximate((ranges.most - ranges.least).hi)
        return _settled(alpha, ranges, _tree(room @ room.T))

    def chosen(self, loss: Loss, levels: Bounds, sign: Floats, cost: Bounds) -> Bounds:
        """The witness brings its own intercepts, which are in f already."""
        return cost.of(0)

    def best(
        self, loss: Loss, levels: Bounds, sign: Floats, cost: Bounds, more_price: Bounds | int = 0
    ) -> Bounds:
        """Holds the best further intercepts that sum to 0, for all scores within -`levels`.

        Rank those intercepts, and take the classes S above a jump of t + 2 e, where e bounds how
        far a score is from its middle. On each row the odds of S are then exp(t) times those at the
        middle, or more. So its chance P has risen by P (1 - P) (1 - exp(-t)) or more. At the best
        intercepts the lines of alpha sum to 0, so these rises add up to at most what they lack now.
        """
        middle = cost.of(levels.middle)
        chance = softmax(-middle)
        alpha = with_own((chance * cost).where(~self.is_own, 0), self.is_own)
        rough = approximate(chance.lo)
        # Some edge of a tree that spans the classes leaves S, and P (1 - P) is at least its part.
        links = [(chance[a] * chance[b] * cost).sum() for a, b in _tree(rough @ rough.T)]
        lack = share_of(abs(alpha.line_sums()).sum() / 2, weakest := cost.stacked(links).min())
        if not (weakest.lo > 0 and lack.hi < 1):
            raise OutOfReachError("the intercepts are too far from the best for these weights")
        jump = lack / (1 - lack) + 2 * abs(levels - middle).max()
        return cost.of(np.zeros((len(rough), 1))).widened(jump * (len(rough) - 1))


def _settled(alpha: Bounds, ranges: Ranges, pairs: Iterable[tuple[int, int]]) -> Bounds | None:
    """The first class of each pair hands its line's sum to the second. None if room may lack.

    Every row gives the same share of what it can. That keeps the row's own sum, and its ranges.
    """
    lines = alpha.lines()
    for first, second in pairs:
        excess = lines[first].sum()
        for wanted, giver, taker in ((excess, first, second), (-excess, second, first)):
            if wanted.hi > 0:
                room = lines[giver] - ranges.least[giver]
                room = room.minimum(ranges.most[taker] - lines[taker]).maximum(0)
                if not wanted.hi <= (whole := room.sum()).lo:
                    return None
                moved = room * shortened(share_of(wanted.maximum(0), whole))
                lines[giver], lines[taker] = lines[giver] - moved, lines[taker] + moved
    return alpha.stacked(lines)


def _tree(affinity: Floats) -> list[tuple[int, int]]:
    """Links the classes by Prim's method, as (child, parent), leaves first. Any tree is sound."""
    affinity, edges = np.nan_to_num(affinity), []
    inside: Indices = np.zeros(1, np.intp)
    while len(outside := np.setdiff1d(np.arange(len(affinity)), inside)):
        child, parent = divmod(int(affinity[np.ix_(outside, inside)].argmax()), len(inside))
        edges.append((int(outside[child]), int(inside[parent])))
        inside = np.append(inside, outside[child])
    return edges[::-1]
