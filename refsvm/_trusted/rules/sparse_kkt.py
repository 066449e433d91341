"""The `kkt` rule under a penalty with an L1 part. docs/rules.md states it.

At an optimum, the sum u_j of alpha * sign * x_j is a slope of the penalty at w_j. With r the L1
ratio, that is r sign(w_j) + (1 - r) w_j, and anything from -r to r where w_j is 0. Here each r may
move by a share tol, and each of the k weights that are not 0 by allowance / sqrt(k), so to 0 if it
is that small. (A model with centres counts as having no weight of 0.)
That gives each u_j a range, and a model passes if allowed multipliers sum into all.

Then some w' within `allowance` of w is an exact optimum of the problem in which each target has
moved by at most 2 tol, and each weight's L1 penalty by at most a share tol.
"""

import numpy as np

from refsvm._trusted.arithmetic.arrays import Flags
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.rules.candidate import Candidate, Condition
from refsvm._trusted.rules.kkt import Direction, KktRule


class SparseKktRule(KktRule):
    def __init__(self, candidate: Candidate, tol: float) -> None:
        super().__init__(candidate, tol)
        self.intercept = self.problem.terms.intercept
        self.weights = w = self.intercept.weights(candidate.w.coef, candidate.b)
        model, is_used = candidate.model, np.ones(w.lo.shape, bool)
        if model.centres is None:
            is_used = np.hstack([model.coef != 0, model.b != 0])[..., : w.lo.shape[-1]]
        count = self.problem.enclose(max(1, int(np.count_nonzero(is_used))))
        self.move = move = (self.allowance / count.sqrt()).where(is_used, 0)
        self.low = self._least_slope((w - move).where(is_used, 0), tol)
        self.high = -self._least_slope((-w - move).where(is_used, 0), tol)

    def sums(self, alpha: Bounds) -> Bounds:
        """u, for multipliers that meet the equalities."""
        problem, terms = self.problem, self.problem.terms
        coef = terms.coefficient_bounds(alpha)
        w = problem.space.combine(coef, terms.points)
        return self.intercept.weights(w.coef, coef.line_sums() * self.intercept.constant)

    def nearness(self, alpha: Bounds) -> Condition:
        sums = self.sums(alpha)
        beyond = (self.low - sums).maximum(sums - self.high).max()
        return Condition("not_the_optimum", beyond, self.problem.enclose(0))

    def separation(self, step: Direction) -> Condition:
        """It is broken if, for all allowed multipliers, <u, step> is less than the ranges ask."""
        rise, paid = self.rises(step, self.problem.space)
        change = self.intercept.weights(step.w.coef, step.b)
        asked = (self.low * change).minimum(self.high * change).sum() + paid
        farthest = self.ranges.farthest(rise)
        return Condition("not_the_optimum", asked - farthest, self.problem.enclose(0))

    def _least_slope(self, weight: Bounds, tol: float) -> Bounds:
        """The penalty's, at this weight or above."""
        ratio, share = self.problem.terms.penalty.l1_ratio, self.problem.enclose(tol)

        def of_l1(is_positive: Flags) -> Bounds:
            return (1 - share).where(is_positive, -1 - share) * ratio

        return type(weight)(of_l1(weight.lo > 0).lo, of_l1(weight.hi > 0).hi) + weight * (1 - ratio)
