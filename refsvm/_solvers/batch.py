"""Many problems on the same rows: the parts of a multiclass problem, or the folds of a tuning."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from refsvm._runtime import job, memory
from refsvm._solvers.active_set import by_either, finish
from refsvm._solvers.features import Features, suits_features
from refsvm._solvers.kernel_matrix import KernelMatrix, float_gram
from refsvm._solvers.linear_algebra import submatrix
from refsvm._solvers.pair_steps import compiled, expect
from refsvm._solvers.program import GramProgram, Iterate, Program, gram_program, is_quadratic
from refsvm._solvers.rounding import balanced
from refsvm._solvers.smo import by_smo
from refsvm._trusted.arithmetic.arrays import Flags, Floats
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram

MOST_ROWS = 5000
"""The matrix of so many rows takes 200 MB. With more, each part computes its own."""

LONGEST, LONGEST_LINEAR = 2500, 600
"""A part with more terms is left to its route, which never needs most of its matrix."""


def first_witnesses(parts: Sequence[Terms], gram: Gram) -> list[Witness | None]:
    """Solve parts that share X, the kernel and the intercept. One that SMO finds hard gets None."""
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


OUT_OF_PLAY = -1e30
"""A held-out row is given this target, which it is so far beyond that its alpha stays 0."""

MOST_BYTES = 2**31


class Path:
    """It holds the program at C = 1 on all rows, if that is quadratic and fits in memory."""

    def __init__(self, terms: Terms, gram: Gram) -> None:
        self.features = Features(terms) if is_quadratic(terms) and suits_features(terms) else None
        self.program: Program | None = None
        if self.features is not None:
            self.program = self.features.program
        elif is_quadratic(terms) and 32 * len(terms) ** 2 <= memory.affordable(MOST_BYTES, 0.5):
            self.program = gram_program(terms, float_gram(terms, gram))

    def continued(self, is_trained: Flags, C: float, alpha: Floats | None) -> Witness | None:
        """The optimum at this C on these rows, if it is easy to reach from `alpha`."""
        if (shared := self.program) is None:
            return None
        program = replace(shared, cost=shared.cost * C, most=shared.most * C)
        program.softness = shared.softness / C
        program.target = np.where(is_trained, shared.target, OUT_OF_PLAY)
        if alpha is not None:
            alpha = np.where(alpha > program.most * (1 - 1e-9), program.most, alpha) * is_trained
        if isinstance(program, GramProgram) and expect(5 * len(program)) and compiled():
            alpha = None if alpha is None else _balanced(program, alpha)
            alpha, is_done = by_smo(program, alpha, is_compiled=True)
            if is_done:
                return Witness(alpha)
        if alpha is None:
            return None
        start, count = _with_weights(program, alpha, is_trained), int(is_trained.sum())
        point, is_done = finish(program, start, by_either, 20 + count // 50, count, rounds=8)
        if not is_done:
            return None
        return Witness(point.alpha) if self.features is None else self.features.witness(*point)


def _balanced(program: Program, alpha: Floats) -> Floats:
    """The free multipliers make up for an imbalance if they can, so that the others stay put."""
    excess = alpha @ program.rows.sign
    if not len(program.price) or abs(excess) <= 1e-12 * alpha.sum():
        return alpha
    is_heavy = program.rows.sign * excess > 0
    is_free = is_heavy & (alpha < program.most)
    pays = is_free if alpha[is_free].sum() >= abs(excess) else is_heavy
    return alpha * (1 - pays * abs(excess) / alpha[pays].sum())


def _with_weights(program: Program, alpha: Floats, is_trained: Flags) -> Iterate:
    """Each term's place beside the margin is read from b, so b must be about right at the start."""
    start = Iterate(alpha, program.rows.sums(alpha) * program.ridge)
    level, is_free = -program.slopes(start) * program.rows.sign, program.sides(start) == 0
    start.v[program.ridge == 0] = np.median(level[is_free if is_free.any() else is_trained])
    return start
