"""Under an L1 part: the allowed multipliers whose sums come nearest to their ranges.

What is left between the two is the direction that fails a model. Interior points end in the middle
of all multipliers that would do, so that a pass has room for the checker's rounding.
"""

from collections.abc import Iterator

import numpy as np

from refsvm._solvers.curvature import Rows
from refsvm._solvers.interior_point import HingeSum
from refsvm._solvers.primal_route import term_rows
from refsvm._solvers.proximal_newton import FEW_COLUMNS
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.rules.sparse_kkt import SparseKktRule


def nearest_sums(rule: SparseKktRule, most_work: float) -> Iterator[tuple[Floats, Floats]]:
    """Multipliers, each with a step in the weights, whenever either one looks like a witness.

    It starts with the weights that are not 0, and takes in others whose sums leave their ranges.
    """
    terms, origin = rule.problem.terms, rule.problem.space.origin
    points = approximate(terms.points)
    rows = term_rows(terms, points if origin is None else points - origin, terms.intercept.scaling)
    least, room = approximate(rule.least.hi), approximate((rule.most - rule.least).lo)
    # The column of a free b has a range of 0 alone.
    low, high = (
        np.r_[approximate(end), np.zeros(len(terms.offsets))] - least @ rows
        for end in (rule.low.hi, rule.high.lo)
    )
    moving = np.flatnonzero(room > 2.0**-60 * room.max())
    rows, room, count = rows[moving], room[moving], rule.low.lo.size
    is_kept = np.r_[approximate(abs(rule.weights).hi) > 1e-300, np.ones(len(terms.offsets), bool)]
    is_kept |= count <= FEW_COLUMNS
    used = room / 2
    for first in (True, *[False] * 30):
        sums = used @ rows
        beyond = np.where(is_kept, 0, np.maximum(low - sums, sums - high))
        wanted = np.argsort(-beyond)[: min(np.count_nonzero(beyond > 0), FEW_COLUMNS)]
        is_kept[wanted] = True
        kept = np.flatnonzero(is_kept)
        if not (first or len(wanted)) or not 0 < len(moving) * len(kept) ** 2 <= most_work:
            return
        for used, move in _into(rows[:, kept], room, low[kept], high[kept]):
            alpha, step = least.copy(), np.zeros(len(low))
            alpha[moving], step[kept] = least[moving] + used, move
            yield alpha, step[:count]


def _into(
    rows: FloatMatrix, room: Floats, low: Floats, high: Floats
) -> Iterator[tuple[Floats, Floats]]:
    """Least squares in the distances of `used @ rows` from the ranges, for 0 <= used <= room."""
    is_range = low < high
    scale = np.where(is_range, high - low, room @ abs(rows) * 1e-6)
    stray, ranges, zeros = np.where(is_range, 0, scale), np.flatnonzero(is_range), 0 * room
    hinges = HingeSum(
        scale**2, low, Rows(rows), zeros, zeros, room, ranges, 0 * scale[ranges], scale[ranges]
    )
    tried, tries = np.inf, 0
    for point, _ in hinges.points(1 + np.nansum(((room / 2 @ rows - low) / scale) ** 2)):
        used, v = hinges.alpha(point), point.free
        sums = used @ rows
        is_inside = np.all((low - stray < sums) & (sums < high + stray))
        is_apart = np.maximum(low * v, high * v).sum() + room @ (-(rows @ v)).clip(0) < 0
        if (is_inside or is_apart) and point.gap < tried / 100:
            tried, tries = point.gap, tries + 1
            yield used, -v
        if point.gap < 1e-16 or tries == 3:
            return
