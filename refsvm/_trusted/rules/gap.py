"""The `gap` rule, a bound on the forward error. docs/rules.md states it.

A model passes if its objective is near the optimum, and its f is within sqrt(tol) of one optimum's
on every training row. The witness of either verdict is an enclosure of the optimum.
"""

from collections.abc import Iterator
from functools import cached_property

from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.bounds.enclosure import Enclosure
from refsvm._trusted.rules.candidate import Candidate, Condition
from refsvm._trusted.rules.constraints import primal_constraints
from refsvm._trusted.rules.kkt import ROUNDING
from refsvm._trusted.rules.unit import unit_of


def near_optimum(objective: Bounds, optimum: Enclosure, tol: float, ease: Bounds) -> Condition:
    """The first condition, for an objective with each target eased by `ease`."""
    problem, best = optimum.problem, optimum.objective
    allowed, spread = best + abs(best) * 2 * tol, problem.spread.max()
    if spread.lo > 0:
        # An optimum of about 0 leaves no share to allow, so w may be as long as moves f by tol.
        length, ratio = ease / spread.sqrt(), problem.terms.penalty.l1_ratio
        allowed += length * ratio + length**2 * (1 - ratio) / 2
    elif spread.hi > 0:
        # Rounding hides how close the rows are, so that length may be any, and no fail is proven.
        allowed = type(allowed)(allowed.lo, allowed.maximum(objective).hi)
    return Condition("objective", objective, allowed)


class GapRule:
    """One model, against an enclosure in the same tier."""

    def __init__(self, candidate: Candidate, optimum: Enclosure) -> None:
        assert candidate.problem is optimum.problem
        self.candidate, self.optimum, self.problem = candidate, optimum, optimum.problem

    def conditions(self, tol: float) -> Iterator[Condition]:
        candidate, problem, unit = self.candidate, self.problem, self.candidate.unit
        yield from primal_constraints(candidate, tol)

        ease, spread = problem.enclose(tol) * unit, problem.spread.max()
        yield near_optimum(candidate.objective(ease), self.optimum, tol, ease)

        # Within a share s of |f| / (1 + s) is within that share of |f*|.
        share = problem.enclose(tol).sqrt()
        relative = share * abs(candidate.f).max() / (1 + share)
        relative += candidate.negligible(ease) * spread.sqrt()
        # One far row can make that large, so the size limits it, with no lenience.
        strict = unit_of(problem, candidate.size, lenience=1)
        yield Condition("far_from_optimum", self.distance, relative.minimum(share * strict))

    @cached_property
    def errors(self) -> Bounds:
        """f - f* at each live row, but for the optimum's offset."""
        return self.candidate.f - self.optimum.values

    @cached_property
    def distance(self) -> Bounds:
        """Holds the least, over all optima, of max |f - f*| on the live rows.

        The optimal b are an interval. A small price on b makes its least end the best b, and a
        small reward its greatest. So the optimum nearest to f has a b between those two.
        """
        problem, values = self.problem, self.optimum.values
        if problem.terms.loss.is_strictly_convex or not problem.terms.offsets:
            # There is one optimal b, and slopes far below the costs would let any price move it.
            return abs(self.errors - problem.best_intercepts(values)).max()
        tie = (problem.cost.sum() * ROUNDING).minimum(problem.cost.min() / 1024)
        if problem.terms.loss.is_smooth:
            # Its slopes are cost * f, and rounded weights break no ties.
            tie = tie * self.candidate.unit * 2.0**-20
        least, most = (problem.best_intercepts(values, price) for price in (tie, -tie))
        low, high = self.errors.min(), self.errors.max()
        nearest = (low + high) / 2
        nearest = nearest if -1 in problem.terms.endless else nearest.maximum(least)
        nearest = nearest if 1 in problem.terms.endless else nearest.minimum(most)
        return (high - nearest).maximum(nearest - low).maximum((high - low) / 2)
