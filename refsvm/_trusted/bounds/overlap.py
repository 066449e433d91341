"""The exact proof that no boundary separates two classes."""

import numpy as np

from refsvm._trusted.arithmetic.rationals import rationals
from refsvm._trusted.bounds.witness import Overlap
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram


def overlap_flaw(terms: Terms, gram: Gram, overlap: Overlap) -> str | None:
    """None if the weights v prove it, and otherwise why they do not.

    If v >= 0, v != 0, sum(v y) = 0 and sum(v y phi(x)) = 0, then sum(v y f(x)) = 0 for every f,
    whereas y f(x) >= 1 would make that sum positive.
    """
    support = np.flatnonzero(overlap.weights)
    weights = rationals(overlap.weights[support])
    if not len(support) or np.any(weights < 0):
        return "the weights are all zero, or one is negative"
    coef = weights * rationals(terms.sign[support])
    if coef.sum() != 0:
        return "the two classes do not have equal weight"
    if not terms.kernel._cancels(gram, terms.points[support], coef):
        return "the weighted means of the two classes are not the same point"
    return None
