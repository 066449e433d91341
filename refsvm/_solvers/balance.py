"""Last touches to a float witness: exact balance, and margins that clear their rounding."""

from dataclasses import replace

import numpy as np

from refsvm._trusted.arithmetic.rationals import Array, approximate
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.terms import Terms


def balanced(terms: Terms, witness: Witness) -> Witness:
    """Round a witness so that sum(alpha * sign) is exactly 0.

    An imbalance of one rounding error, times a large offset in the data, would move w. So
    every alpha goes on one grid of 53 bits, on which sums are exact, and the free terms of the
    heavier side give up the difference.
    """
    upper = terms.cost(approximate) if terms.loss.has_cap else np.inf
    alpha = np.nan_to_num(witness.alpha).clip(0, upper)
    exponent = max(int(np.frexp(alpha.max())[1]) - 53, -1074)
    steps = np.floor(np.ldexp(alpha, -exponent)).astype(np.int64)
    excess = (
        sum((steps * terms.sign.astype(np.int64)).tolist()) if terms.intercept.is_balanced else 0
    )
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


def is_far_from_cost(terms: Terms, witness: Witness) -> bool:
    """Whether a soft margin is in effect a hard one, with C far above every alpha."""
    if terms.two_sided or not terms.loss.has_cap:
        return False
    return not np.any(2 * witness.alpha > terms.cost(approximate))


def stretched(terms: Terms, witness: Witness, share: float) -> Witness:
    """A huge C multiplies the rounding of margins that are exactly 1, so clear them a bit."""
    factor = 1 + share
    w = None if witness.w is None else witness.w * factor
    return balanced(
        terms, replace(witness, alpha=witness.alpha * factor, w=w, b=witness.b * factor)
    )


def free_count(terms: Terms, alpha: Array) -> int:
    upper = terms.cost(approximate) * (1 - 1e-12) if terms.loss.has_cap else np.inf
    return int(np.count_nonzero((alpha > 0) & (approximate(alpha) < upper)))
