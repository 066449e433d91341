"""Solve one problem for many values of C and many folds, each from the answer to a near one."""

import copy
from dataclasses import replace
from fractions import Fraction

import numpy as np

from refsvm._runtime import memory
from refsvm._solvers.active_set import by_either, finish
from refsvm._solvers.batch import by_smo
from refsvm._solvers.pair_steps import compiled, expect
from refsvm._solvers.program import (
    FeatureProgram,
    GramProgram,
    Iterate,
    Program,
    is_quadratic,
    suits_features,
)
from refsvm._trusted.arithmetic.arrays import Flags, Floats
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram

OUT_OF_PLAY = -1e30
"""A held-out row is given this target, which it is so far beyond that its alpha stays 0."""

MOST_BYTES = 2**31


def shared_program(terms: Terms, gram: Gram) -> Program | None:
    """The program at C = 1 on all rows, if it is quadratic and its matrix fits in memory."""
    if not is_quadratic(terms):
        return None
    if suits_features(terms):
        return FeatureProgram(terms)
    size = 32 * len(terms) ** 2
    return GramProgram(terms, gram) if size <= memory.affordable(MOST_BYTES, 0.5) else None


def continued(shared: Program, is_trained: Flags, C: float, alpha: Floats | None) -> Witness | None:
    """The optimum at this C on these rows, if it is easy to reach from `alpha`."""
    if alpha is not None:
        alpha = (
            np.where(alpha > shared.upper * C * (1 - 1e-9), shared.upper * C, alpha) * is_trained
        )
    is_plain = shared.is_boxed and len(shared.price)
    if isinstance(shared, GramProgram) and is_plain and expect(5 * len(shared)) and compiled():
        # A held-out row has no cost, so its box holds it at 0.
        terms = replace(
            shared.terms, rates=(Fraction(1), Fraction(1)), weight=shared.cost * C * is_trained
        )
        start = None if alpha is None else _balanced(alpha, shared.sign)
        alpha, is_done = by_smo(terms, shared.K, True, start)
        if is_done:
            return Witness(alpha)
    return None if alpha is None else _by_active_set(shared, is_trained, C, alpha)


def _balanced(alpha: Floats, sign: Floats) -> Floats:
    """The free multipliers make up for an imbalance if they can, so that the others stay put."""
    excess = alpha @ sign
    if abs(excess) <= 1e-12 * alpha.sum():
        return alpha
    is_heavy = sign * excess > 0
    is_free = is_heavy & (alpha < alpha[is_heavy].max())
    pays = is_free if alpha[is_free].sum() >= abs(excess) else is_heavy
    return alpha * (1 - pays * abs(excess) / alpha[pays].sum())


def _by_active_set(shared: Program, is_trained: Flags, C: float, alpha: Floats) -> Witness | None:
    program = copy.copy(shared)
    program.size, program.unit = shared.size, shared.unit
    program.cost, program.upper, program.ridge = shared.cost * C, shared.upper * C, shared.ridge / C
    program.target = np.where(is_trained, shared.target, OUT_OF_PLAY)
    start = Iterate(alpha, np.zeros(len(program.price)), np.zeros(program.width))
    start = Iterate(alpha, start.b, program.w_residual(start))
    # Any term's place beside the margin is read from b, so b must be about right from the start.
    level = (program.target - program.margins(start) - program.ridge * alpha) * program.sign
    is_free = program.sides(start) == 0
    b = np.median(level[is_free if is_free.any() else is_trained])
    start, count = Iterate(alpha, start.b + b, start.w), int(is_trained.sum())
    point, is_done = finish(program, start, by_either, 20 + count // 50, count, rounds=8)
    return program.witness(point) if is_done else None
