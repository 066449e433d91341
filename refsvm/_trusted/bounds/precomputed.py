"""Bounds under a precomputed kernel K, where only K + delta I is proven positive semi-definite."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from refsvm._trusted.arithmetic.arrays import Floats, Numbers
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.enclosure import Enclosure
from refsvm._trusted.kernels.space import Vector


@dataclass(frozen=True, eq=False)
class ShiftedEnclosure(Enclosure):
    """Its points are in the space of K + delta I, and its bounds are for K."""

    shift: Bounds
    """At least what delta adds to f* at each live row."""

    @cached_property
    def values(self) -> Bounds:
        return self._near(self.primal.values, self.problem.terms.points).widened(self.shift)

    def narrowest(self) -> tuple[Bounds, Bounds]:
        lower = self.dual_value.maximum(self.objective.lower)
        return lower, lower

    def _at_most_zero(self, upper: Bounds) -> Bounds:
        """f = 0 bounds the optimum only where K itself is positive semi-definite."""
        return upper


def most_alpha(problem: EnclosedProblem, optimum: Bounds) -> Bounds:
    """At least each alpha that is optimal for K, from an upper bound P for K + delta I.

    Where every target is 1, an optimal alpha sums to at most twice its dual. Were that sum above
    4 P, alpha scaled down to 4 P would have a dual of at least 2 P, and of at most P + 8 delta P^2.
    """
    terms, delta, optimum = problem.terms, problem.gram.delta, optimum.upper
    is_plain = not terms.two_sided and not terms.intercept.has_price
    total = 4 * optimum if is_plain and (8 * optimum * delta).hi < 1 else None
    return terms.loss.most_alpha(problem.cost, optimum, delta, total).upper


def decision_from_rows(enclosure: Enclosure, rows: Numbers) -> Bounds:
    """Holds f* at new points, which come as their kernel rows and without K(x, x).

    Write a point's row, less that of the anchor, as K z + e, for any z. With c the coefficients of
    w, and c* those of an optimum, the error (c* - c) . (K z + e) is at most
    r sqrt(z' K z) + max|e| (|c|_1 + |c*|_1).
    """
    problem, w = enclosure.problem, enclosure.primal.w
    terms, space = problem.terms, problem.space
    live = terms.live
    anchor_row = problem.anchor_values if terms.offsets else problem.enclose(np.zeros(len(live)))
    constant = terms.intercept.constant
    gram = approximate(problem.gram.table[np.ix_(live, live)]) + nearest(constant)
    inverse = _rough_inverse(gram + problem.gram.delta * np.eye(len(live)))
    size = abs(w.coef).sum() + most_alpha(problem, enclosure.primal_value).sum()

    doubts = []
    for row in rows[:, live]:
        wanted = problem.enclose(row) + constant - anchor_row
        z = problem.enclose(np.nan_to_num(inverse @ approximate(wanted.middle), posinf=0, neginf=0))
        reached = space.values(Vector(z, live), live) + z.sum() * constant
        in_range = enclosure.radius * (z * reached).sum().sqrt()
        doubts.append((in_range + abs(wanted - reached).max() * size).hi[()])
    values = (
        space.tier.rows_times(rows[:, np.asarray(w.centres, np.intp)], None, w.coef)
        + enclosure.primal.b
    )
    return values.widened(problem.enclose(np.array(doubts))) + enclosure.offset


def _rough_inverse(gram: Floats) -> Floats:
    """About the inverse. It only chooses z, so any matrix would be sound."""
    try:
        return np.linalg.pinv(np.nan_to_num(gram), rcond=1e-13, hermitian=True)
    except np.linalg.LinAlgError:
        return np.zeros_like(gram)
