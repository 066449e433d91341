"""The exact proof that no boundary separates two classes."""

import numpy as np

from refsvm._trusted.arithmetic.exact_tier import ExactTier, read_rows
from refsvm._trusted.arithmetic.rationals import rationals
from refsvm._trusted.arithmetic.sparse import narrowed
from refsvm._trusted.bounds.witness import Overlap
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import RBF
from refsvm._trusted.kernels.mercer import Gram
from refsvm._trusted.kernels.space import Space


def overlap_flaw(terms: Terms, gram: Gram, overlap: Overlap) -> str | None:
    """None if the weights v prove it, and otherwise why they do not.

    If v >= 0, v != 0, sum(v y) = 0 and sum(v y phi(x)) = 0, then sum(v y f(x)) = 0 for every f,
    whereas y f(x) >= 1 would make that sum positive.
    """
    support = np.flatnonzero(overlap.weights)
    weights = rationals(overlap.weights[support])
    if not len(support) or np.any(weights < 0):
        return "the weights are all zero, or one is negative"
    coef, points = weights * rationals(terms.sign[support]), terms.points[support]
    (points,) = narrowed(points)
    if coef.sum() != 0:
        return "the two classes do not have equal weight"
    if isinstance(terms.kernel, RBF):
        # The images of distinct points are independent, so the sum must cancel point by point.
        totals: dict[tuple[object, ...], object] = {}
        for point, value in zip(map(tuple, read_rows(points)), coef, strict=True):
            totals[point] = value + totals.get(point, 0)
        cancels = all(total == 0 for total in totals.values())
    else:
        space = Space(terms.kernel, ExactTier(), None, gram.table, gram.delta)
        difference = space.combine(space.enclose(coef), points)
        cancels = bool(space.dot(difference, difference).hi == 0)
    return None if cancels else "the weighted means of the two classes are not the same point"
