"""Small problems by SMO on their whole matrix, one alone or many on the same rows.

At this size the time goes to calls and not to arithmetic, so this code makes few of them.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from refsvm._runtime import job, memory
from refsvm._solvers.kernel_matrix import KernelMatrix
from refsvm._solvers.linear_systems import factored
from refsvm._solvers.pair_steps import expect, pair_steps
from refsvm._solvers.points import submatrix
from refsvm._solvers.program import Program, is_quadratic
from refsvm._solvers.rounding import balanced
from refsvm._solvers.smo import feasible
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram

MOST_ROWS = 5000
"""The matrix of so many rows takes 200 MB. With more, each part computes its own."""

LONGEST, LONGEST_LINEAR = 2500, 600
"""A part with more terms is left to its route, which never needs most of its matrix."""

MOST_ROUNDS = 10


def first_witnesses(parts: Sequence[Terms], gram: Gram) -> list[Witness | None]:
    """For parts with one X, kernel and kind of intercept. None is for one that SMO finds hard."""
    first, witnesses = parts[0], list[Witness | None]([None] * len(parts))
    is_narrow = first.kernel._has_weights and first.X.shape[1] < LONGEST_LINEAR
    longest = LONGEST_LINEAR if is_narrow else LONGEST
    short = [place for place, part in enumerate(parts) if len(part) <= longest]
    if not short or not is_quadratic(first) or first.two_sided or first.kernel._is_table:
        return witnesses
    matrix_of = _matrices([parts[place] for place in short], gram)
    is_compiled, lead = expect(sum(len(parts[place]) for place in short)), 0
    for done, place in enumerate(short):
        job.checkpoint()
        job.report("solving the parts together", done / len(short))
        alpha, is_done = by_smo(parts[place], matrix_of(parts[place]), is_compiled)
        if is_done:
            witnesses[place] = balanced(parts[place], Witness(alpha))
        # Where most parts fail, the attempts only waste time.
        lead += 1 if is_done else -1
        if lead < -3:
            break
    return witnesses


def _matrices(parts: Sequence[Terms], gram: Gram) -> Callable[[Terms], Floats]:
    """A part's matrix is cut from one for all rows, if that is quicker than to compute it."""
    first, lengths = parts[0], np.array([len(part) for part in parts])
    # Rows that are in the same parts become neighbours, so that cutting reads little memory.
    kinds = np.zeros(first.X.shape[0])
    for number, part in enumerate(parts):
        kinds[part.live] += 2 + np.sin(number)
    live = np.argsort(kinds, kind="stable")[np.count_nonzero(kinds == 0) :]
    place = np.zeros(len(kinds), np.intp)
    place[live] = np.arange(len(live))
    matrix, size = KernelMatrix(replace(first, live=live), gram), 8 * len(live) ** 2
    is_saving = lengths @ lengths * (matrix.entry_cost - 6) > len(live) ** 2 * matrix.entry_cost / 2
    is_saving |= lengths.min() == len(live)
    if is_saving and len(live) <= MOST_ROWS and memory.affordable(size, 0.25) == size:
        whole = matrix.square()
        if lengths.min() == len(live):
            return lambda part: whole
        return lambda part: submatrix(whole, place[part.live], place[part.live])
    return lambda part: matrix.block(place[part.live], place[part.live])


def by_smo(
    terms: Terms, K: Floats, is_compiled: bool, start: Floats | None = None
) -> tuple[Floats, bool]:
    """Rounds of SMO and then of Newton's step on the free terms. Gives alpha, and if it is optimal.

    `smo` explains coef, pull and the stand-in. K is for the terms, and `start` must be feasible.
    """
    count, sign, cost = len(terms), terms.sign, terms.cost(approximate)
    upper, pull = terms.loss.cap(cost), sign * terms.target(approximate)
    far = sign * (np.inf if upper is None else upper)
    box, size = np.array([np.minimum(far, 0), np.maximum(far, 0)]), abs(pull).max()
    scale, unit, edges, order = K.diagonal().max(), terms.size, [0, count], np.arange(count)
    if terms.loss.is_smooth:
        K = K + np.diag(terms.loss.ridge(cost))
    if terms.intercept.has_price:
        program = Program(terms)
        program.diagonal = K.diagonal()
        size, unit = program.size, program.unit
        start = feasible(program, -program.target).alpha if start is None else start
    coef = np.zeros(count) if start is None else sign * start
    pull = pull if start is None else pull - K @ coef
    if not terms.offsets:
        K, coef, pull = np.pad(K, (0, 1)), np.append(coef, 0), np.append(pull, 0)
        box, edges = np.hstack([box, [[-np.inf], [np.inf]]]), [0, count + 1]
    elif terms.intercept.has_margin:
        # Each sign has its own offset, and the terms of one offset must be neighbours.
        order, edges = np.argsort(sign, kind="stable"), [0, int(np.sum(sign < 0)), count]
        K, coef, pull, box = (
            submatrix(K, order, order),
            coef[order],
            pull[order],
            box.take(order, 1),
        )
    tolerance, budget = (1e-3, 40 * count) if is_compiled else (0.05, count + 20)
    groups, alpha, is_done = [slice(*ends) for ends in pairwise(edges)], np.empty(count), False
    for _ in range(MOST_ROUNDS):
        budget -= pair_steps(K, coef, pull, box, np.array(edges), tolerance * unit, budget, count)
        try:
            _newton_step(K, coef, pull, box, scale, edges[1])
        except np.linalg.LinAlgError:
            break
        rising = np.where(coef < box[1], pull, -np.inf)
        falling = np.where(coef > box[0], pull, np.inf)
        is_done = all(rising[each].max() - falling[each].min() <= 1e-11 * size for each in groups)
        if is_done or budget <= 0:
            break
        tolerance /= 3
    alpha[order] = abs(coef[:count])
    return alpha, is_done


def _newton_step(
    K: Floats, coef: Floats, pull: Floats, box: Floats, scale: float, second: int
) -> None:
    """Level the pulls of each group's free terms, in place, or go as far as the box allows.

    If there are two groups, the later one starts at the term `second`.
    """
    free = np.flatnonzero((box[0] < coef) & (coef < box[1]))
    if len(free) < 2:
        return
    rows, pulls, before = K[free], pull[free], coef[free]
    # A move sums to 0, so adding a constant to K changes nothing but to make it regular.
    matrix = rows[:, free] + scale
    matrix.flat[:: len(free) + 1] += 1e-13 * scale
    is_first = free < second
    lines = [is_first, ~is_first] if free[0] < second <= free[-1] else [np.ones(len(free))]
    right = np.array([np.where(is_first, pulls - pulls[0], pulls - pulls[-1]), *lines])
    solved = factored(matrix)(right.T)
    sums = right[1:] @ solved
    move = solved[:, 0] - solved[:, 1:] @ np.linalg.solve(sums[:, 1:], sums[:, 0])
    ends = np.where(move > 0, box[1, free], box[0, free])
    shares = abs(np.divide(ends - before, move, out=np.full(len(move), np.inf), where=move != 0))
    first = shares.argmin()
    after = before + min(shares[first], 1) * move
    if shares[first] < 1:
        after[first] = ends[first]
    coef[free] = after
    pull -= (after - before) @ rows
