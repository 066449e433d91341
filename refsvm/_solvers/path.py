"""Solve one problem for many values of C and many folds, each from the answer to a near one."""

from dataclasses import replace

import numpy as np

from refsvm._runtime import memory
from refsvm._solvers.active_set import by_either, finish
from refsvm._solvers.features import Features, suits_features
from refsvm._solvers.kernel_matrix import float_gram
from refsvm._solvers.pair_steps import compiled, expect
from refsvm._solvers.program import GramProgram, Iterate, Program, gram_program, is_quadratic
from refsvm._solvers.smo import by_smo
from refsvm._trusted.arithmetic.arrays import Flags, Floats
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram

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
        costs = {"cost": shared.cost * C, "most": shared.most * C, "softness": shared.softness / C}
        program = replace(shared, target=np.where(is_trained, shared.target, OUT_OF_PLAY), **costs)
        if alpha is not None:
            alpha = np.where(alpha > program.most * (1 - 1e-9), program.most, alpha) * is_trained
        if isinstance(program, GramProgram) and expect(5 * len(program)) and compiled():
            start = alpha if alpha is None or not len(program.price) else _balanced(program, alpha)
            alpha, is_done = by_smo(program, start, is_compiled=True)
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
    if abs(excess) <= 1e-12 * alpha.sum():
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
