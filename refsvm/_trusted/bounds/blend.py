"""Bounds on f* that hold for every C between two solved ones, under the penalty |w|^2 / 2.

Let C be the blend (1 - t) C1 + t C2, and blend the two witnesses with the same t. With w the
primal point, v the dual one and L the loss at C = 1, the mean u of the blended w and v has

    |u - w*|^2  <=  max(gap1, gap2) + t (1 - t) bend,
    bend = (C2 - C1) (L1 - L2) - |w1 - w2|^2 / 2 - |v1 - v2|^2 / 2.

It holds for every convex loss. The squared hinge is curved, which takes more off the bend.
`proofs/s9_choosing_c.py` proves both.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from refsvm._trusted.arithmetic.arrays import Flags
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.arithmetic.ladder import Tier
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.optimum import enclose_optimum
from refsvm._trusted.bounds.parts import EnclosedParts, PartTerms, can_stack
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations import Problem, SoftMargin
from refsvm._trusted.formulations.losses import SQUARED_HINGE
from refsvm._trusted.formulations.penalties import HALF_SQUARED_NORM, Point
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram
from refsvm.equations import blend_bend, blend_radius_squared, objective_at_cost


def can_blend(problem: Problem, gram: Gram) -> bool:
    """A kernel that had to be shifted has no gap identity of its own."""
    is_plain = isinstance(problem, SoftMargin) and problem._penalty == HALF_SQUARED_NORM
    return is_plain and not gram.delta


class Knot(NamedTuple):
    """What a witness proves about one fold at one C."""

    optimal_f: Bounds
    """Holds f* at each live row, for every optimal b."""
    f: Bounds
    """That of u, plus a constant."""
    coef: Bounds
    dual_values: Bounds
    """v is the sum of coef * phi over the live rows, and has these values at them."""
    loss: Bounds
    """At least L. The gap is that of the same number."""
    gap: Bounds
    points: tuple[Point, Point] | None = None
    """w and v, under the linear kernel, where they may differ."""
    slack: Bounds | None = None
    """Under the squared hinge: at least each row's. `loss` is then that of these numbers."""


class Blends:
    """The folds of one problem, whose `terms` are at C = 1. `trained` has a line for each fold.

    A held-out row stays in the problem with no cost and no multiplier. So it adds nothing to either
    objective, and one kernel product gives f on all rows.
    """

    def __init__(self, terms: Terms, tier: Tier, gram: Gram) -> None:
        self.whole = EnclosedProblem(terms, tier, gram)
        is_plain = can_stack(terms) and not (terms.loss.is_smooth or terms.kernel._has_weights)
        self.takes_many = is_plain and type(tier) is FloatTier
        """Whether the folds are parts of one pass of the checker. If not, give one at a time."""
        self._parts = cache(lambda count: EnclosedParts(PartTerms.of([terms] * count)))

    def knots(self, trained: Flags, C: float, witnesses: Sequence[Witness]) -> list[Knot]:
        fold, alpha = self._fold(trained), np.where(trained, [w.alpha for w in witnesses], 0)
        witness = Witness(alpha) if self.takes_many else replace(witnesses[0], alpha=alpha[0])
        cost = (fold.cost * C).where(fold.cost.hi > 0, 0)
        found = enclose_optimum(fold.changed(cost, fold.target), witness)
        primal, dual = found.primal, found.dual
        coef = found.alpha.scattered(found.support, trained.shape[1]).signed(fold.terms.sign)
        gap = found.primal_value - found.dual_value
        mean = dual.values if primal is dual else (primal.values + dual.values) / 2
        values = mean.widened(gap.sqrt().upper * self.whole.reach)
        b = fold.best_intercepts(values)
        loss, slack = ((found.primal_value - primal.norm_squared / 2) / C).upper, None
        if fold.terms.loss == SQUARED_HINGE:
            slack = (-fold.surplus(primal.values + b.middle)).maximum(0).upper
            loss = (fold.cost * slack**2).sum()
        gap = (objective_at_cost(primal.norm_squared, C, loss) - found.dual_value).upper
        # A free b makes up for any constant. This one keeps f nearly the same from knot to knot.
        fields = values + b, mean + b.middle, coef, dual.values, loss, gap
        if self.takes_many:
            return [Knot(*line) for line in zip(*(each.lines() for each in fields), strict=True)]
        has_weights = fold.terms.kernel._has_weights
        return [Knot(*fields, (primal, dual) if has_weights else None, slack)]

    def between(
        self, trained: Flags, low: float, high: float, pairs: Sequence[tuple[Knot, Knot]]
    ) -> list[Bounds]:
        """Holds each fold's f* at the live rows, for every C from low to high and every optimal b.

        Which b are best for a given w does not depend on C, which scales every cost alike.
        """
        assert low <= high
        fold = self._fold(trained)
        first, second = (self._joined(fold, knots) for knots in zip(*pairs, strict=True))
        steps = ((first.coef - second.coef) * (first.dual_values - second.dual_values)).sum()
        if first.points and second.points:
            steps = (steps + _squared_step(fold, first.points[0], second.points[0])) / 2
        bend = blend_bend(fold.enclose(high) - low, first.loss - second.loss, steps)
        if first.slack is not None and second.slack is not None:
            shares = (first.coef / low - second.coef / high) ** 2 / (4 * self.whole.cost)
            bend -= (fold.cost * (first.slack - second.slack) ** 2 + shares).sum() * low
        radius = blend_radius_squared(first.gap.maximum(second.gap), bend).sqrt().upper
        blends = type(radius)(first.f.minimum(second.f).lo, first.f.maximum(second.f).hi)
        values = blends.widened(radius * self.whole.reach)
        f = values + fold.best_intercepts(values)
        return f.lines() if self.takes_many else [f]

    def _fold(self, trained: Flags) -> EnclosedProblem:
        problem = self._parts(len(trained)) if self.takes_many else self.whole
        cost = problem.cost.where(trained.reshape(problem.cost.lo.shape), 0)
        return problem.changed(cost, problem.target)

    def _joined(self, fold: EnclosedProblem, knots: Sequence[Knot]) -> Knot:
        """Stacks the folds' knots into one that has a line for each."""
        if not self.takes_many:
            return knots[0]
        fields = zip(*(knot[:-2] for knot in knots), strict=True)
        stacks = [fold.cost.stacked([line.reshape(-1) for line in each]) for each in fields]
        return Knot._make([*stacks, None, None])


def _squared_step(problem: EnclosedProblem, first: Point, second: Point) -> Bounds:
    w, b = problem.space.difference(first.w, second.w), first.b - second.b
    return problem.space.dot(w, w) + problem.terms.intercept.product(b, b)
