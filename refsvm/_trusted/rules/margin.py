"""What a nu form learns besides f, as the rules read it from a model. No library records it."""

import numpy as np

from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.arithmetic.rationals import rational
from refsvm._trusted.bounds.enclosed import EnclosedProblem

LENIENCE = 50
"""LIBSVM stops at an absolute error, so a unit of 1 is kept down to a margin of 1 / LENIENCE."""


def best_margin(problem: EnclosedProblem, surplus: Bounds) -> Bounds:
    """The least m that minimises the loss at surplus - m, less price * m. It is rho, or -epsilon.

    The slope in m is the cost of the terms below m, less the price. So m is the surplus at which
    that cost reaches the price, which rises with every surplus. The costs are added exactly.
    """
    terms, price = problem.terms, rational(problem.terms.intercept.total_price)

    def quantile(values: np.ndarray) -> object:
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


def unit_of(size: Bounds) -> Bounds:
    """What a tolerance is relative to where all targets are 0. docs/verdicts.md has the reasons."""
    return size.maximum((size * LENIENCE).minimum(1))


def size_of(problem: EnclosedProblem, rho: Bounds, g: Bounds) -> Bounds:
    """The size of such an f.

    It is rho, unless most of rho is a constant in g = <w, phi>, as for data far from the origin.
    Then it is how far g varies over the rows, or how far a change of the alphas could make it.
    """
    leverage = problem.spread.max() * problem.terms.intercept.total_price
    reach = (g.max() - g.min()).maximum(leverage)
    # The floor is for an f that is constant, or that has no margin at all.
    size = abs(rho).minimum(reach).maximum(abs(rho).maximum(abs(g).max()) * 2.0**-40)
    return size if size.hi > 0 else size.of(1)
