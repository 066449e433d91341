"""Sequential minimal optimisation, on one working set of terms after another.

It works in coef = sign * alpha. A term's pull is how fast the objective falls as its coef rises.
At the optimum no term that can rise pulls harder than one that can fall. Where b is not free,
a stand-in of pull 0 and no bounds lets a term move alone.
"""

import math

import numpy as np

from refsvm._runtime import job
from refsvm._solvers.gram_program import GramProgram
from refsvm._solvers.kernel_program import KernelProgram
from refsvm._solvers.pair_steps import pair_steps
from refsvm._solvers.program import Iterate, Program
from refsvm._trusted.arithmetic.rationals import Array

WORKING_SET = 512

INNER = 0.1
"""A working set is left once its pulls agree to this share of the whole program's spread."""

SHRINK = 3
"""Terms that are safe at their bounds are set aside once that shrinks the program this much."""


def descend(
    program: KernelProgram, point: Iterate, tolerance: float, budget: int
) -> tuple[Iterate, int]:
    """Until the pulls agree to `tolerance`. Also returns what is left of the budget of steps."""
    box, chosen = _box(program), np.arange(0)
    alpha, first = point.alpha, None
    while True:
        point = program.latest = Iterate(alpha, 0.0, point.w)
        coef, pull = program.sign * alpha, -program.sign * program.slopes(point)
        rising, falling = (
            np.where(coef < box[1], pull, -np.inf),
            np.where(coef > box[0], pull, np.inf),
        )
        top, bottom = _ends(program, rising, falling)
        if not top - bottom > tolerance or budget <= 0:
            return Iterate(alpha, _intercept(program, top, bottom), point.w), budget
        first = first or top - bottom
        _report(program, first, top - bottom, tolerance)
        alpha, aim = alpha.copy(), max(tolerance / 2, (top - bottom) * INNER)
        near = np.flatnonzero((rising > bottom) | (falling < top))
        if WORKING_SET < len(near) <= len(program) / SHRINK:
            start = Iterate(alpha[near], 0.0, point.w)
            inner, budget = descend(
                program.shrunk(near, point), start, max(tolerance / 2, aim / 3), budget - 1
            )
            alpha[near] = inner.alpha
            continue
        chosen = _working_set(rising, falling, chosen)
        most = min(budget, 10 * len(chosen))
        alpha[chosen], steps = _moved(
            program, program.block(chosen), chosen, coef, pull, box, aim, most
        )
        budget -= max(steps, len(chosen) // 4)


def polished(part: GramProgram, point: Iterate, tolerance: float, most: int) -> Iterate:
    """The same on a program whose whole matrix is at hand."""
    coef, pull = part.sign * point.alpha, point.b - part.sign * part.slopes(point)
    K = part.K.copy() if part.ridge.any() else part.K
    alpha, _ = _moved(part, K, slice(None), coef, pull, _box(part), tolerance, most)
    return Iterate(alpha, point.b, point.w)


def _moved(
    program: Program,
    K: Array,
    chosen: Array | slice,
    coef: Array,
    pull: Array,
    box: Array,
    tolerance: float,
    most: int,
) -> tuple[Array, int]:
    """The chosen terms' alpha after steps among them alone, and the number of steps."""
    coef, pull, box = coef[chosen], pull[chosen], np.ascontiguousarray(box[:, chosen])
    count = len(coef)
    K[np.diag_indices(count)] += program.ridge[chosen]
    if not program.is_balanced:
        K, coef, pull = np.pad(K, (0, 1)), np.append(coef, 0), np.append(pull, 0)
        box = np.hstack([box, [[-np.inf], [np.inf]]])
    steps = pair_steps(K, coef, pull, box, tolerance, most, len(program.terms))
    return abs(coef[:count]), steps


def _box(program: Program) -> Array:
    is_up = program.sign > 0
    return np.stack([np.where(is_up, 0, -program.upper), np.where(is_up, program.upper, 0)])


def _ends(program: Program, rising: Array, falling: Array) -> tuple[float, float]:
    top, bottom = float(rising.max()), float(falling.min())
    return (top, bottom) if program.is_balanced else (max(top, 0.0), min(bottom, 0.0))


def _intercept(program: Program, top: float, bottom: float) -> float:
    return (top + bottom) / 2 if program.is_balanced and math.isfinite(top + bottom) else 0.0


def _working_set(rising: Array, falling: Array, before: Array) -> Array:
    """The worst offenders of either kind, after the newest free terms of the last set."""
    if len(rising) <= WORKING_SET:
        return np.arange(len(rising))
    kept = before[rising[before] == falling[before]][-WORKING_SET // 2 :]
    count = (WORKING_SET - len(kept)) // 2
    rising, falling = rising.copy(), falling.copy()
    rising[kept], falling[kept] = -np.inf, np.inf
    worst = np.union1d(
        np.argpartition(-rising, count)[:count], np.argpartition(falling, count)[:count]
    )
    return np.concatenate([kept, np.setdiff1d(worst, kept, assume_unique=True)])


def _report(program: KernelProgram, first: float, violation: float, tolerance: float) -> None:
    if len(program) == len(program.terms):
        share = max(0.0, math.log(first / violation) / math.log(first / tolerance))
        job.report(f"solving by SMO: margins are off by up to {violation / 2:.1g}", share)
    job.checkpoint(program.proof_seconds)
