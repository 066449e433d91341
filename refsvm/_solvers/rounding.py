"""Last touches to a float witness: exact balance, and margins that clear their rounding."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
from flint import fmpz_mat
from numpy.typing import NDArray

from refsvm._solvers.features import Features
from refsvm._solvers.program import Iterate
from refsvm._solvers.rows import column_sizes
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.arithmetic.bounds import FloatBounds
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.sparse import dense
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.terms import Terms

LARGEST = np.finfo(float).max


def balanced(terms: Terms, witness: Witness) -> Witness:
    """Round a witness so that it meets each offset's equality exactly, as far as floats can.

    An imbalance of one rounding error, times a large offset in the data, would move w. So every
    alpha goes on one grid of 53 bits, on which sums are exact, and free terms make up the rest.
    """
    cap = terms.loss.cap(terms.cost(approximate))
    upper = np.full(len(terms), np.inf) if cap is None else cap
    # Unlike clip, fmin and fmax replace a NaN by the bound.
    alpha = np.fmin(np.fmax(approximate(witness.alpha), 0), np.minimum(upper, LARGEST))
    exponent = grid_of(terms, alpha)
    steps = np.ldexp(alpha, -exponent).astype(np.int64)
    tops = np.minimum(np.ldexp(upper, -exponent), 2**53).astype(np.int64)
    for offset, price in zip(terms.offsets, _prices(terms, exponent, tops), strict=True):
        sign = (terms.sign * offset.covers(terms.sign)).astype(np.int64)
        excess = sum((steps * sign)[steps > 0].tolist()) - price
        way = -sign if excess > 0 else sign
        room, owed = np.where(way < 0, steps, (tops - steps) * way if price else 0), abs(excess)
        # Free terms come first. A cost that no float equals is met only to within a few steps.
        rank = np.where((steps > 0) & (steps < tops - 8), room + 2**54, room)[room > 0]
        for term in np.flatnonzero(room)[np.argsort(-rank, kind="stable")]:
            if not owed:
                break
            taken = min(owed, int(room[term]))
            steps[term] += taken * way[term]
            owed -= taken
    return Witness(np.ldexp(steps.astype(np.float64), exponent), witness.w, witness.b, witness.bits)


def grid_of(terms: Terms, alpha: Floats) -> int:
    """The power of two of the last place. Where a price is to be paid, alpha may have to grow."""
    largest = alpha.max()
    if terms.intercept.has_price:
        price = nearest(max(abs(offset.price) for offset in terms.offsets))
        largest = max(largest, min(terms.cost(approximate).max(), price))
    return max(math.frexp(largest)[1] - 53, -1074)


def _prices(terms: Terms, exponent: int, tops: NDArray[np.int64]) -> list[int]:
    """The prices in steps of the grid, cut to what every offset can pay, so that they balance."""
    if not terms.intercept.has_price:
        return [0] * len(terms.offsets)
    prices = [round(offset.price / Fraction(2) ** exponent) for offset in terms.offsets]
    rooms = [sum(tops[each.covers(terms.sign)].tolist()) for each in terms.offsets if each.price]
    most = min(rooms, default=0)
    return [max(-most, min(price, most)) for price in prices]


def is_far_from_cost(terms: Terms, witness: Witness) -> bool:
    """Whether a soft margin is in effect a hard one, with C far above every alpha."""
    if terms.two_sided or terms.intercept.has_price or not terms.loss.has_cap:
        return False
    return not np.any(2 * witness.alpha > terms.cost(approximate))


def stretched(witness: Witness, share: float) -> Witness:
    """A huge C multiplies the rounding of margins that are exactly 1, so clear them a bit."""
    factor = 1 + share
    w = None if witness.w is None else witness.w * factor
    return replace(witness, alpha=witness.alpha * factor, w=w, b=witness.b * factor)


NOTICED = 1e-5
"""A column is attended to if float64's sum of it could move f by this share of the unit."""

MOST_TERMS = 64


def steered(features: Features, point: Iterate) -> Witness:
    """Round alpha so that it sums to the right w, though a column is as large as a Unix time.

    One rounding of one alpha moves f by about 1e-16 |x|^2, which for such a column is more than
    the margin. But whole numbers of last places, added to several free alphas, can nearly cancel.
    Finding them is a closest vector problem, which LLL solves well enough once the target is one
    more row. On data of ordinary size, the iterate is left as it is.
    """
    terms, program, witness = features.terms, features.program, features.witness(*point)
    if program.rows.classes > 1 or terms.X.dtype == object:
        return witness
    sizes = column_sizes(program.rows.X)[: len(features.columns)]
    coarse = np.flatnonzero(2.0**-53 * point.alpha.sum() * sizes**2 > NOTICED * program.unit)
    if not 0 < len(coarse) < MOST_TERMS:
        return witness
    # The checker would clip an alpha that may be above its cost, and so lose its last place.
    top = terms.cost(FloatBounds.of).lo if program.is_boxed else program.most
    alpha = approximate(balanced(terms, Witness(point.alpha.clip(0, top))).alpha)
    room = np.minimum(alpha, top - alpha)
    free = np.argsort(-room)[: min(12 + 4 * len(coarse), MOST_TERMS)]
    free = free[room[free] > 1e-6 * alpha.max()]
    columns, covers = features.columns[coarse], dense(program.rows.X[free])[:, program.ridge == 0]
    X, step = dense(terms.points[:, columns])[terms.point], 2.0 ** grid_of(terms, alpha)
    reached = FloatTier().times_rows(FloatBounds.of(alpha * terms.sign), X, None).middle
    lines = np.c_[X[free] * sizes[coarse], covers * 2.0**40 * sizes.max() ** 2]
    wanted = np.append((point.v[coarse] - reached) * sizes[coarse] / step, [0] * covers.shape[1])
    effect = np.delete(sizes, coarse).max(initial=sizes[coarse].min() * 1e-6) ** 2
    alpha[free] += step * _closest(lines * terms.sign[free, None] / effect, wanted / effect)
    return replace(witness, alpha=alpha)


def _closest(lines: Floats, wanted: Floats) -> Floats:
    """Whole numbers k, for which |k|^2 + |k @ lines - wanted|^2 is small."""
    count = len(lines)
    heavy = 1 + abs(wanted).max()
    basis = np.c_[np.diag(np.append(np.ones(count), heavy)), np.vstack([lines, -wanted])]
    if not np.isfinite(basis * 2**40).all():
        return np.zeros(count)
    for row in fmpz_mat([[int(x) for x in line] for line in basis * 2**40]).lll().tolist():
        if abs(times := int(row[count]) / int(heavy * 2**40)) == 1:
            return np.array([int(k) // 2**40 * times for k in row[:count]])
    return np.zeros(count)
