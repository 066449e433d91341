"""Bounds on f* at new points under a precomputed kernel, where K(x, x) is not known.

Write a point's kernel row, less that of the anchor, as K z + e, for any z. With c the coefficients
of w, and c* those of an optimum, the error (c* - c) . (K z + e) is at most
r sqrt(z' K z) + max|e| (|c|_1 + |c*|_1).
"""

import numpy as np

from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.rationals import Array, approximate, nearest
from refsvm._trusted.bounds.optimum import Enclosure
from refsvm._trusted.kernels.space import Vector


def decision_from_rows(enclosure: Enclosure, rows: Array) -> Bounds:
    setting, w = enclosure.setting, enclosure.primal.w
    terms, space = setting.terms, setting.space
    live = terms.live
    anchor_row = setting.anchor_values if terms.is_free else setting.enclose(np.zeros(len(live)))
    constant = 0 if terms.is_free else terms.constant
    gram = approximate(space.table[np.ix_(live, live)]) + nearest(constant)
    inverse = _rough_inverse(gram + space.delta * np.eye(len(live)))
    size = abs(w.coef).sum() + _most_alpha(enclosure)

    doubts = []
    for row in rows[:, live]:
        wanted = setting.enclose(row) + constant - anchor_row
        z = setting.enclose(np.nan_to_num(inverse @ approximate(wanted.middle), posinf=0, neginf=0))
        reached = space.values(Vector(z, live), live) + z.sum() * constant
        in_range = enclosure.radius * (z * reached).sum().sqrt()
        doubts.append((in_range + abs(wanted - reached).max() * size).hi[()])
    values = space.tier.rows_times(rows[:, w.centres], None, w.coef) + enclosure.primal.b
    return values.widened(setting.enclose(np.array(doubts))) + enclosure.offset


def _rough_inverse(gram: Array) -> Array:
    """It only chooses z, so any matrix is sound."""
    try:
        return np.linalg.pinv(np.nan_to_num(gram), rcond=1e-13, hermitian=True)
    except np.linalg.LinAlgError:
        return np.zeros_like(gram)


def _most_alpha(enclosure: Enclosure) -> Bounds:
    """At least sum(alpha*): it is |w*|^2 under the hard margin, and 2 sum(C slack) for squares."""
    setting = enclosure.setting
    if setting.terms.is_hard:
        return 2 * enclosure.objective
    total = setting.cost.sum()
    return total if setting.terms.is_boxed else 2 * (total * enclosure.objective).sqrt()
