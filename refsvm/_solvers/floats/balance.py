"""Last touches to a float witness: exact balance, and margins that clear their rounding."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from refsvm._trusted.arithmetic.arrays import Floats, Numbers
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.terms import Terms


def balanced(terms: Terms, witness: Witness) -> Witness:
    """Round a witness so that it meets each offset's equality exactly, as far as floats can.

    An imbalance of one rounding error, times a large offset in the data, would move w. So every
    alpha goes on one grid of 53 bits, on which sums are exact, and free terms make up the rest.
    """
    cap = terms.loss.cap(terms.cost(approximate))
    upper = np.full(len(terms), np.inf) if cap is None else cap
    alpha = np.nan_to_num(approximate(witness.alpha)).clip(0, upper)
    exponent = grid_of(terms, alpha)
    steps, tops = (
        np.ldexp(values, -exponent).clip(max=2**53).astype(np.int64) for values in (alpha, upper)
    )
    for offset, price in zip(terms.offsets, _prices(terms, exponent, tops), strict=True):
        sign = terms.sign.astype(np.int64) * offset.covers(terms.sign)
        excess = sum((steps * sign)[steps > 0].tolist()) - price
        way = -sign if excess > 0 else sign
        room = np.where(way < 0, steps, (tops - steps) * way * bool(price))
        able, owed = np.flatnonzero(room), abs(excess)
        # A cost that no float equals is met only to within a few steps.
        is_bound = ((steps == 0) | (steps >= tops - 8))[able]
        for term in able[np.lexsort((-room[able], is_bound))]:
            if not owed:
                break
            taken = min(owed, int(room[term]))
            steps[term] += taken * way[term]
            owed -= taken
    return replace(witness, alpha=np.ldexp(steps.astype(np.float64), exponent))


def grid_of(terms: Terms, alpha: Floats) -> int:
    """The power of two of the last place. Where a price is to be paid, alpha may have to grow."""
    price = max((abs(offset.price) for offset in terms.offsets), default=0)
    growth = min(terms.cost(approximate).max(), nearest(price)) if price else 0.0
    return max(int(np.frexp(max(alpha.max(), growth))[1]) - 53, -1074)


def _prices(terms: Terms, exponent: int, tops: NDArray[np.int64]) -> list[int]:
    """In steps of the grid, and no more than every offset's terms can pay, so that they balance."""
    prices = [round(offset.price / Fraction(2) ** exponent) for offset in terms.offsets]
    rooms = [sum(tops[each.covers(terms.sign)].tolist()) for each in terms.offsets if each.price]
    most = min(rooms, default=0)
    return [max(-most, min(price, most)) for price in prices]


def is_far_from_cost(terms: Terms, witness: Witness) -> bool:
    """Whether a soft margin is in effect a hard one, with C far above every alpha."""
    if terms.two_sided or terms.intercept.has_price or not terms.loss.has_cap:
        return False
    return not np.any(2 * witness.alpha > terms.cost(approximate))


def stretched(terms: Terms, witness: Witness, share: float) -> Witness:
    """A huge C multiplies the rounding of margins that are exactly 1, so clear them a bit."""
    factor = 1 + share
    w = None if witness.w is None else witness.w * factor
    return balanced(
        terms, replace(witness, alpha=witness.alpha * factor, w=w, b=witness.b * factor)
    )


def free_count(terms: Terms, alpha: Numbers) -> int:
    upper = terms.cost(approximate) * (1 - 1e-12) if terms.loss.has_cap else np.inf
    return int(np.count_nonzero((alpha > 0) & (approximate(alpha) < upper)))
