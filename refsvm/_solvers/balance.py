"""Round a float witness so that sum(alpha * sign) is exactly 0."""

from dataclasses import replace

import numpy as np

from refsvm._core.terms import Terms
from refsvm._core.witness import Witness
from refsvm._numeric.rationals import approximate


def balanced(terms: Terms, witness: Witness) -> Witness:
    """An imbalance of one rounding error, times a large offset in the data, would move w.

    So every alpha goes on one grid of 53 bits, on which sums are exact, and the free terms of the
    heavier side give up the difference.
    """
    upper = terms.cost(approximate) if terms.is_boxed else np.inf
    alpha = np.nan_to_num(witness.alpha).clip(0, upper)
    exponent = max(int(np.frexp(alpha.max())[1]) - 53, -1074)
    steps = np.floor(np.ldexp(alpha, -exponent)).astype(np.int64)
    excess = sum((steps * terms.sign.astype(np.int64)).tolist()) if terms.is_free else 0
    heavier = np.flatnonzero((terms.sign * np.sign(float(excess)) > 0) & (steps > 0))
    is_top = (alpha == upper)[heavier]
    owed = abs(excess)
    for term in heavier[np.lexsort((-steps[heavier], is_top))]:
        taken = min(owed, int(steps[term]))
        steps[term] -= taken
        owed -= taken
        if not owed:
            break
    return replace(witness, alpha=np.ldexp(steps.astype(np.float64), exponent))
