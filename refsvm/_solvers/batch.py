"""The small parts of a multiclass problem, solved by SMO from one matrix of kernel values."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from refsvm._runtime import job, memory
from refsvm._solvers.kernel_matrix import KernelMatrix
from refsvm._solvers.linear_algebra import submatrix
from refsvm._solvers.pair_steps import expect
from refsvm._solvers.program import gram_program, is_quadratic
from refsvm._solvers.rounding import balanced
from refsvm._solvers.smo import by_smo
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram

MOST_ROWS = 5000
"""The matrix of so many rows takes 200 MB. With more, each part computes its own."""

LONGEST, LONGEST_LINEAR = 2500, 600
"""A part with more terms is left to its route, which never needs most of its matrix."""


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
        program = gram_program(parts[place], matrix_of(parts[place]))
        alpha, is_done = by_smo(program, is_compiled=is_compiled)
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
