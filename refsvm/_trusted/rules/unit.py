"""What the rules read from a model besides f: its size, the tolerance's unit, a learnt margin.

docs/rules.md defines them. No library records a margin, so the one that is best for f is taken.
"""

import numpy as np

from refsvm._trusted.arithmetic.bounds import Bounds, End, OutOfReachError
from refsvm._trusted.arithmetic.rationals import rational
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.formulations.terms import LENIENCE

ZERO = 2.0**-200
"""An entry counts as 0 if it is at most this share of the largest."""

NOISE = 2.0**-17
"""A solver leaves about 2^-26 of the sum that f is made of, which is the default tol of this."""

LEAST_FLOOR, GREATEST_FLOOR = 2.0**-36, 2.0**-14
"""The default tol of the first is near the rounding of a margin. The second is for a large C."""


def typical(sizes: Bounds) -> Bounds:
    """The lower median of the entries that are not 0, or 0 if all are.

    Zeros are left out because a sparse w can give most rows an f of exactly 0.
    """
    least = sizes.max() * ZERO
    # Counted from the largest, the median's place rises with the number of entries that count.
    maybe, surely = (
        -1 - np.sum(is_counted, axis=-1).reshape(least.lo.shape) // 2
        for is_counted in (sizes.hi > least.lo, sizes.lo > least.hi)
    )
    ranked = type(sizes)(np.sort(sizes.lo), np.sort(sizes.hi))
    return type(sizes)(ranked.taken(maybe).lo, ranked.taken(surely).hi)


def size_of(problem: EnclosedProblem, f: Bounds, margin: Bounds) -> Bounds:
    """How large f typically is, or in regression how much the targets typically vary.

    In nu-SVC and one class it is the margin, unless most of that is a constant in f, as for data
    far from the origin. Then it is how large f is, or a change of the alphas could make it.
    """
    terms = problem.terms
    if terms.two_sided:
        return problem.enclose(terms.size)
    size = typical(terms.loss.confidence(f))
    if not terms.is_homogeneous:
        return size
    leverage = typical(problem.spread) * terms.intercept.total_price
    floor = abs(margin).maximum(size) * 2.0**-40
    size = abs(margin).minimum(size.maximum(leverage)).maximum(floor)
    return size if size.hi > 0 else size.of(1)


def unit_of(problem: EnclosedProblem, size: Bounds, lenience: int = LENIENCE) -> Bounds:
    """The unit of tol. Where the margins are 1 it is at most 1, with a floor for f* = 0."""
    unit = (size * lenience).minimum(1)
    if problem.terms.two_sided or problem.terms.is_homogeneous:
        return unit.maximum(size)
    if np.all(unit.lo >= problem.enclose(GREATEST_FLOOR).hi):
        return unit
    noise = problem.cost.sum() * typical(problem.spread) * NOISE
    return unit.maximum(noise.maximum(LEAST_FLOOR).minimum(GREATEST_FLOOR))


def best_margin(problem: EnclosedProblem, surplus: Bounds) -> Bounds:
    """The least m that minimises the loss at surplus - m, less price * m. It is rho, or -epsilon.

    The slope in m is the cost of the terms below m, less the price. So m is the surplus at which
    that cost reaches the price, which rises with every surplus. The costs are added exactly.
    """
    terms, price = problem.terms, rational(problem.terms.intercept.total_price)

    def quantile(values: End) -> End:
        order = np.argsort(values)
        return values[order[np.count_nonzero(np.cumsum(terms.exact_cost[order]) < price)]]

    return type(surplus)(quantile(surplus.lo), quantile(surplus.hi))


def best_scale(gain: Bounds, norm_squared: Bounds) -> Bounds:
    """The s > 0 that minimises s^2 |w|^2 / 2 - s * gain; 1 where there is none."""
    if gain.hi <= 0:
        return gain.of(1)
    if not gain.lo > 0:
        raise OutOfReachError("the model's best scale is not proven to be positive")
    return gain / norm_squared
