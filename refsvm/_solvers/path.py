"""Solve one problem for many values of C and many folds, each from the answer to a near one."""

import copy

import numpy as np

from refsvm._runtime import memory
from refsvm._solvers.active_set import by_either, finish
from refsvm._solvers.points import submatrix
from refsvm._solvers.program import (
    FeatureProgram,
    GramProgram,
    Iterate,
    Program,
    is_quadratic,
    suits_features,
)
from refsvm._trusted.arithmetic.arrays import Flags, Floats, Indices
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram

OUT_OF_PLAY = -1e30
"""A held-out row is given this target, which it is so far beyond that its alpha stays 0."""

MOST_BYTES = 2**31


class SharedGram(GramProgram):
    """Its margins are updated from one alpha to the next, since a round changes few of them."""

    _last: tuple[Floats, Floats] | None = None

    def margins(self, point: Iterate) -> Floats:
        coef = self.sign * point.alpha
        before, values = self._last or (0 * coef, 0 * coef)
        changed = np.flatnonzero(coef != before)
        is_few = len(changed) < len(coef) / 4
        values = values + (coef - before)[changed] @ self.K[changed] if is_few else self.K @ coef
        self._last = coef, values
        return self.sign * values

    def part(self, chosen: Indices, point: Iterate) -> GramProgram:
        part = self._blank_part(GramProgram, chosen, point)
        part.K = submatrix(self.K, chosen, chosen)
        own = part.margins(Iterate(point.alpha[chosen], point.b, point.w))
        part.target = part.target - self.margins(point)[chosen] + own
        return part


def shared_program(terms: Terms, gram: Gram) -> Program | None:
    """The program at C = 1 on all rows, if it is quadratic and its matrix fits in memory."""
    if not is_quadratic(terms):
        return None
    if suits_features(terms):
        return FeatureProgram(terms)
    size = 32 * len(terms) ** 2
    return SharedGram(terms, gram) if size <= memory.affordable(MOST_BYTES, 0.5) else None


def continued(shared: Program, is_trained: Flags, C: float, alpha: Floats) -> Witness | None:
    """The optimum at this C on these rows, if the active-set method gets there from `alpha`."""
    program = copy.copy(shared)
    program.size, program.unit = shared.size, shared.unit
    program.cost, program.upper, program.ridge = shared.cost * C, shared.upper * C, shared.ridge / C
    program.target = np.where(is_trained, shared.target, OUT_OF_PLAY)
    alpha = np.where(alpha > program.upper * (1 - 1e-9), program.upper, alpha) * is_trained
    start = Iterate(alpha, np.zeros(len(program.price)), np.zeros(program.width))
    start = Iterate(alpha, start.b, program.w_residual(start))
    # Any term's place beside the margin is read from b, so b must be about right from the start.
    level = (program.target - program.margins(start) - program.ridge * alpha) * program.sign
    is_free = program.sides(start) == 0
    b = np.median(level[is_free if is_free.any() else is_trained])
    start, count = Iterate(alpha, start.b + b, start.w), int(is_trained.sum())
    point, is_done = finish(program, start, by_either, 20 + count // 50, count, rounds=8)
    return program.witness(point) if is_done else None
