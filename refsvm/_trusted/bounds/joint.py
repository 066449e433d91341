"""From any witness to proven bounds for Crammer-Singer. A list has an entry for each class.

Row i of class y falls short against a rival k by z_ik = 1 + f_k(x_i) - f_y(x_i), and z_iy = 0. It
pays cost_i * max_k z_ik. That is at least sum_k alpha_ik z_ik for any alpha_ik >= 0 whose sum over
the rivals is at most cost_i. With that in its place, the objective is least at

    w_k = sum_i c_ik x_i,  where c_ik = -alpha_ik for a rival, and c_iy = the sum of those alphas.

There it is the sum of the rivals' alphas, less sum_k |w_k|^2 / 2: a lower bound on the optimum. The
objective is 1-strongly convex in all the weights together, so one radius holds for every class.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from refsvm._trusted.arithmetic.arrays import Flags, Numbers
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.ladder import Tier
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.optimum import Enclosure, point_of_alpha, point_of_w
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations import CrammerSinger
from refsvm._trusted.formulations.penalties import Point
from refsvm._trusted.kernels import Gram
from refsvm.equations.multiclass import rival_shortfall


class JointProblem:
    """The problem, read into one tier of arithmetic."""

    def __init__(self, problem: CrammerSinger, tier: Tier) -> None:
        self.rows = EnclosedProblem(problem._rows, tier, Gram())
        self.is_own: Flags = problem._own == np.arange(len(problem.classes))[:, None]

    def shortfalls(self, scores: Sequence[Bounds], margin: Bounds | int = 1) -> list[Bounds]:
        own = picked(scores, self.is_own)
        return [
            rival_shortfall(own, score, margin).where(~is_own, 0)
            for score, is_own in zip(scores, self.is_own, strict=True)
        ]

    def penalty(self, points: Sequence[Point]) -> Bounds:
        """Half of |W|^2, which is its own conjugate."""
        return total([self.rows.terms.penalty.value(point) for point in points])

    def objective(self, points: Sequence[Point], margin: Bounds | int = 1) -> Bounds:
        slack = largest(self.shortfalls([point.values for point in points], margin))
        return self.penalty(points) + self.rows.terms.loss.total(-slack, self.rows.cost)

    def feasible(self, proposed: Sequence[Numbers]) -> tuple[list[Bounds], Bounds]:
        """The rivals' alphas, each cut to what those before it leave of the cost; and the rest."""
        alphas, left = [], self.rows.cost
        for wanted, is_own in zip(proposed, self.is_own, strict=True):
            alpha = self.rows.enclose(wanted).where(~is_own, 0).maximum(0).minimum(left)
            alphas.append(alpha)
            left = (left - alpha).maximum(0)
        return alphas, left

    def summed(self, alphas: Sequence[Bounds]) -> list[Point]:
        """The weights that the rivals' alphas sum to. A row's own entry must be 0."""
        spent, points = total(alphas), []
        for alpha, is_own in zip(alphas, self.is_own, strict=True):
            coef = spent.where(is_own, -alpha)
            support = np.flatnonzero((coef.lo != 0) | (coef.hi != 0))
            points.append(point_of_alpha(self.rows, support, coef[support]))
        return points

    def point(self, witness: Witness) -> Point:
        return point_of_w(self.rows, witness)


class ScoreEnclosure(Enclosure):
    """The whole problem's objective and radius, with the points of one class."""

    def narrowest(self) -> tuple[Bounds, Bounds]:
        return self.dual_value.maximum(0), self.primal_value


def enclose_scores(problem: JointProblem, witnesses: Sequence[Witness]) -> list[ScoreEnclosure]:
    """Sound for all witnesses, however bad. That of class k has each row's alpha against k."""
    alphas, _ = problem.feasible([witness.alpha for witness in witnesses])
    duals = problem.summed(alphas)
    lower = total(alphas).sum() - problem.penalty(duals)
    primals = [
        dual if witness.w is None else problem.point(witness)
        for witness, dual in zip(witnesses, duals, strict=True)
    ]
    upper = problem.objective(primals)
    pairs = zip(primals, duals, strict=True)
    return [ScoreEnclosure(problem.rows, lower, upper, *pair) for pair in pairs]


def total(values: Sequence[Bounds]) -> Bounds:
    return reduce(Bounds.__add__, values)


def largest(values: Sequence[Bounds]) -> Bounds:
    return reduce(Bounds.maximum, values)


def picked(values: Sequence[Bounds], is_chosen: Flags) -> Bounds:
    """For each row, the value of the one class that is chosen for it."""
    found = values[0]
    for value, is_this in zip(values, is_chosen, strict=True):
        found = value.where(is_this, found)
    return found
