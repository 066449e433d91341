"""Bounds on f* that hold for every C between two solved ones, under the penalty |w|^2 / 2.

Let C be the blend (1 - t) C1 + t C2, and blend the two witnesses with the same t. With w the
primal point, v the dual one and L the loss at C = 1, the mean u of the blended w and v has

    |u - w*|^2  <=  max(gap1, gap2) + t (1 - t) bend,
    bend = (C2 - C1) (L1 - L2) - |w1 - w2|^2 / 2 - |v1 - v2|^2 / 2.

It holds for every convex loss. `proofs/s9_choosing_c.py` proves it.
"""

from dataclasses import replace

import numpy as np

from refsvm._trusted.arithmetic.arrays import Flags
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.optimum import enclose_optimum
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations import Problem, SoftMargin
from refsvm._trusted.formulations.penalties import HALF_SQUARED_NORM
from refsvm._trusted.kernels import Gram


def can_blend(problem: Problem, gram: Gram) -> bool:
    """A kernel that had to be shifted has no gap identity of its own."""
    is_plain = isinstance(problem, SoftMargin) and problem._penalty == HALF_SQUARED_NORM
    return is_plain and not gram.delta


class Knot:
    """What a witness proves at one C, where only some rows are trained on.

    `whole` is the problem at C = 1. The other rows stay in it, with no cost and no multiplier, so
    that they add nothing to either objective, and one kernel product gives f on all rows.
    """

    def __init__(
        self, whole: EnclosedProblem, is_trained: Flags, C: float, witness: Witness
    ) -> None:
        self.reach, self.C = whole.reach, whole.enclose(C)
        self.fold = whole.changed(whole.cost.where(is_trained, 0), whole.target)
        self.witness = replace(witness, alpha=np.where(is_trained, witness.alpha, 0))
        problem = whole.changed((whole.cost * C).where(is_trained, 0), whole.target)
        found = enclose_optimum(problem, self.witness)
        primal, dual = found.primal, found.dual
        self.coef = found.alpha.scattered(found.support, len(is_trained)).signed(whole.terms.sign)
        self.dual_values, self.has_own_w = dual.values, primal is not dual
        self.weights = primal if primal.w.centres is None else None
        # The proof needs only an upper bound on L, but the same one in the gap and in the bend.
        self.loss = ((found.primal_value - primal.norm_squared / 2) / C).upper
        self.gap = (primal.norm_squared / 2 + self.loss * C - found.dual_value).upper
        mean = (primal.values + dual.values) / 2 if self.has_own_w else dual.values
        values = mean.widened(self.reach * self.gap.sqrt().upper)
        b = self.fold.best_intercepts(values)
        self.optimal_f = values + b
        # A free b makes up for any constant. This one keeps f nearly the same from knot to knot.
        self.f = mean + b.middle


def between(first: Knot, second: Knot) -> Bounds:
    """Holds f* at each live row, for every C from one knot to the other and every optimal b.

    Which b are best for a given w does not depend on C, which scales every cost alike.
    """
    square = first.gap.maximum(second.gap) + _bend(first, second).maximum(0) / 4
    blends = type(square)(first.f.minimum(second.f).lo, first.f.maximum(second.f).hi)
    values = blends.widened(first.reach * square.sqrt().upper)
    return values + first.fold.best_intercepts(values)


def _bend(first: Knot, second: Knot) -> Bounds:
    dual_step = ((first.coef - second.coef) * (first.dual_values - second.dual_values)).sum()
    primal_step = dual_step
    if first.has_own_w or second.has_own_w:
        primal_step = dual_step.of(0)
        if first.weights is not None and second.weights is not None:
            w, b = first.weights.w.coef - second.weights.w.coef, first.weights.b - second.weights.b
            primal_step = (w**2).sum() + first.fold.terms.intercept.product(b, b)
    return (second.C - first.C) * (first.loss - second.loss) - (primal_step + dual_step) / 2
