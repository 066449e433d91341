"""Bounds on f* at new points under a precomputed kernel, where K(x, x) is not known.

Write a point's kernel row, less that of the anchor, as K z + e, for any z. With c the coefficients
of w, and c* those of an optimum, the error (c* - c) . (K z + e) is at most
r sqrt(z' K z) + max|e| (|c|_1 + |c*|_1).
"""

import numpy as np

from refsvm._trusted.arithmetic.arrays import Floats, Numbers
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.bounds.optimum import Enclosure, most_alpha
from refsvm._trusted.kernels.space import Vector


def decision_from_rows(enclosure: Enclosure, rows: Numbers) -> Bounds:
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
    """It only chooses z, so any matrix is sound."""
    try:
        return np.linalg.pinv(np.nan_to_num(gram), rcond=1e-13, hermitian=True)
    except np.linalg.LinAlgError:
        return np.zeros_like(gram)
