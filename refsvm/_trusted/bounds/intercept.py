"""The set of best free intercepts for a w that is known only within bounds.

Term k has surplus sign * (b - level_k), so its loss bends at b = level_k. Both ends of the set of
best b rise with every level. The least end is therefore bounded from the levels' lower bounds,
and the greatest end in the same way after a reflection.
"""

from bisect import bisect_left
from typing import Any

import numpy as np

from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.rationals import Array
from refsvm._trusted.bounds.enclosed import EnclosedProblem


def best_intercepts(setting: EnclosedProblem, g: Bounds) -> Bounds:
    """Holds every b that minimises the loss of g + b, for every g within the bounds."""
    terms = setting.terms
    level = setting.sign * setting.target - g[terms.point]
    up = terms.sign > 0
    if terms.is_hard:
        return type(g)(level.lo[up].max(), level.hi[~up].min())
    least = _least_for_hinge if terms.power == 1 else _least_for_squares
    return type(g)(least(level.lower, up, setting.cost), -least(-level.upper, ~up, setting.cost))


def _least_for_hinge(level: Bounds, up: Array, cost: Bounds) -> Any:
    """The slope just above a level is the cost of all terms up to it, less that of the upward ones.

    While that is proven negative, the loss falls all the way to the next level.
    """
    order = np.argsort(level.lo)
    falling = np.count_nonzero(cost[order].running_sum().hi < cost[up].sum().lo)
    return level.lo[order[falling]]


def _least_for_squares(level: Bounds, up: Array, cost: Bounds) -> Any:
    """The slope rises with b, linearly between levels: find a level where it is still below 0."""
    order = np.argsort(level.lo)

    def slope_above(place: int) -> tuple[Bounds, Bounds]:
        b = level[order[place]]
        paying = (level.lo > b.lo) == up
        return (cost[paying] * (b - level[paying])).sum(), cost[paying].sum()

    # Bisection only ever moves past a place that it has tested, and the least level needs no test.
    last = len(order) - 1
    place = bisect_left(range(1, last), True, key=lambda k: not slope_above(k)[0].hi < 0)
    slope, growth = slope_above(place)
    start, end = level[order[place]], level[order[place + 1]]
    if not slope.hi < 0:
        return start.lo[()]
    return (start - slope.upper / growth.upper).minimum(end).lo[()]
