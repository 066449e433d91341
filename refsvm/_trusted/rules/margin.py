"""What a nu form learns besides f, as the rules read it from a model. No library records it."""

import numpy as np

from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.arithmetic.rationals import rational
from refsvm._trusted.bounds.enclosed import EnclosedProblem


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
