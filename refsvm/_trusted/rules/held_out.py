"""From bounds on f* at held-out rows to bounds on their errors.

Here f has a line for each of the problem's parts or scores, and an end may be infinite.
"""

import numpy as np

from refsvm._trusted.arithmetic.arrays import Floats, Indices, Numbers
from refsvm._trusted.arithmetic.bounds import FloatBounds
from refsvm._trusted.formulations import ByPairs, Problem
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.model import possible_labels


def errors_of(problem: Problem, rows: Indices, lo: Floats, hi: Floats) -> tuple[Numbers, Numbers]:
    """The least and the most error of each row: whether it is wrong, or else its squared error.

    Ties are broken as in `predict`.
    """
    if problem._has_targets:
        if not np.isfinite([lo, hi]).all():
            return np.zeros(len(rows)), np.full(len(rows), np.inf)
        squares = (FloatBounds(lo[0], hi[0]) - problem.y[rows]) ** 2
        return squares.lo.clip(0), squares.hi
    is_possible = possible_labels(lo.T, hi.T, isinstance(problem, ByPairs))
    is_own = problem.classes == problem.y[rows, None]
    return ~is_possible[is_own], (is_possible & ~is_own).any(axis=1)


def totals_of(least: Numbers, most: Numbers) -> tuple[float, float]:
    """Bounds on the sum of such errors. A count is an int."""
    if least.dtype == bool:
        return int(least.sum()), int(most.sum())
    upper = FloatBounds(most).sum().hi if np.isfinite(most).all() else np.inf
    return float(FloatBounds(least).sum().lo), float(upper)


def when_left_out(terms: Terms, rows: Indices, lo: Floats, hi: Floats) -> tuple[Floats, Floats]:
    """Bounds a part's f* at each row if that row alone is left out, given bounds with all rows.

    Leaving out a row changes no optimum if it is beyond the margin in all of them, or is not in
    this part. And it never lowers the row's own loss, so that a wrong row stays at least as wrong.
    """
    if terms.two_sided or terms.intercept.has_price or terms.loss.arity > 1:
        return np.full(len(rows), -np.inf), np.full(len(rows), np.inf)
    sign = np.zeros(terms.X.shape[0])
    sign[terms.live] = terms.sign
    is_up, is_down = sign[rows] > 0, sign[rows] < 0
    is_beyond = (is_up & (lo > 1)) | (is_down & (hi < -1))
    is_idle = ~(is_up | is_down) | (is_beyond & (not terms.loss.is_strictly_convex))
    return (
        np.where(is_idle | (is_down & (lo >= 0)), lo, -np.inf),
        np.where(is_idle | (is_up & (hi < 0)), hi, np.inf),
    )
