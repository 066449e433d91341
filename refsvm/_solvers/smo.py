"""Sequential minimal optimisation, on one working set of terms after another.

It works in coef = sign * alpha. A term's pull is how fast the objective falls as its coef rises.
The terms of one offset are a group, which keeps its sum of coef. At the optimum, no term that can
rise pulls harder than one of its group that can fall. With no offset there is one group, in which
a stand-in of pull 0 and no bounds lets a term move alone.
"""

import math

import numpy as np

from refsvm._runtime import job
from refsvm._solvers import tuning
from refsvm._solvers.kernel_matrix import KernelProgram
from refsvm._solvers.pair_steps import pair_steps
from refsvm._solvers.points import submatrix
from refsvm._solvers.program import GramProgram, Iterate, Program
from refsvm._trusted.arithmetic.arrays import Flags, Floats, Indices

INNER = 0.1
"""A working set is left once its pulls agree to this share of the whole program's spread."""

SHRINK = 3
"""Terms that are safe at their bounds are set aside once that shrinks the program this much."""


def feasible(program: Program, slopes: Floats) -> Iterate:
    """A start that pays each offset's price with the terms of least slope."""
    point = program.origin()
    if not program.price.any():
        return point
    order = np.argsort(slopes, kind="stable")
    for line, price in zip(program.covers, program.price, strict=True):
        able = order[(line * program.sign * price > 0)[order]]
        room = program.upper[able].clip(max=abs(price))
        point.alpha[able] = (abs(price) - (room.cumsum() - room)).clip(0, room)
    return point


def descend(
    program: KernelProgram, point: Iterate, tolerance: float, budget: int
) -> tuple[Iterate, int]:
    """Until the pulls agree to `tolerance`. Also returns what is left of the budget of steps."""
    box, groups, chosen = _box(program), _groups(program), np.arange(0)
    alpha, no_offsets, first = point.alpha, 0 * point.b, None
    while True:
        point = program.latest = Iterate(alpha, no_offsets, point.w)
        coef, (pull, rising, falling) = program.sign * alpha, _pulls(program, point, box)
        top, bottom = _ends(program, rising, falling, groups)
        spread = float((top - bottom).max())
        if not spread > tolerance or budget <= 0:
            return Iterate(alpha, _offsets(top, bottom)[: len(point.b)], point.w), budget
        first = first or spread
        _report(program, first, spread, tolerance)
        alpha, aim = alpha.copy(), max(tolerance / 2, spread * INNER)
        is_near = (rising > bottom[:, None]) | (falling < top[:, None])
        near = np.flatnonzero((is_near & groups).any(axis=0))
        if tuning.current.working_set < len(near) <= len(program) / SHRINK:
            start = Iterate(alpha[near], no_offsets, point.w)
            inner, budget = descend(
                program.shrunk(near, point), start, max(tolerance / 2, aim / 3), budget - 1
            )
            alpha[near] = inner.alpha
            continue
        size = tuning.current.working_set // len(groups)
        chosen = np.concatenate(
            [_working_set(rising, falling, group, chosen, size) for group in groups]
        )
        most = min(budget, 10 * len(chosen))
        alpha[chosen], steps = _moved(
            program, program.block(chosen), chosen, coef, pull, box, aim, most
        )
        budget -= max(steps, len(chosen) // 4)


def polished(
    part: GramProgram, point: Iterate, tolerance: float, most: int
) -> tuple[Iterate, bool]:
    """The same on a program whose whole matrix is at hand, and whether the pulls came to agree."""
    coef, pull = part.sign * point.alpha, -part.sign * part.slopes(point)
    order, alpha = _groups(part).nonzero()[1], point.alpha.copy()
    is_as_it_is = len(part.price) < 2 and not part.ridge.any()
    K = part.K if is_as_it_is else submatrix(part.K, order, order)
    pull += np.dot(point.b, part.covers)
    alpha[order], steps = _moved(part, K, order, coef, pull, _box(part), tolerance, most)
    return with_offsets(part, Iterate(alpha, point.b, point.w)), steps < most


def with_offsets(program: Program, point: Iterate) -> Iterate:
    """The same alpha, with the offsets that suit it."""
    pulls = _pulls(program, Iterate(point.alpha, 0 * point.b, point.w), _box(program))
    top, bottom = _ends(program, *pulls[1:], _groups(program))
    return Iterate(point.alpha, _offsets(top, bottom)[: len(point.b)], point.w)


def _moved(
    program: Program,
    K: Floats,
    chosen: Indices,
    coef: Floats,
    pull: Floats,
    box: Floats,
    tolerance: float,
    most: int,
) -> tuple[Floats, int]:
    """The alpha of terms that come group by group, after steps among them, and how many steps."""
    coef, pull, box = coef[chosen], pull[chosen], np.ascontiguousarray(box[:, chosen])
    count, ends = len(coef), program.covers[:, chosen].sum(axis=1).cumsum()
    K.flat[:: count + 1] += program.ridge[chosen]
    if not len(ends):
        K, coef, pull = np.pad(K, (0, 1)), np.append(coef, 0), np.append(pull, 0)
        box = np.hstack([box, [[-np.inf], [np.inf]]])
    edges = np.array(sorted({0, *ends, len(coef)}), np.intp)
    steps = pair_steps(K, coef, pull, box, edges, tolerance, most, len(program.terms))
    return abs(coef[:count]), steps


def _box(program: Program) -> Floats:
    is_up = program.sign > 0
    return np.array([np.where(is_up, 0, -program.upper), np.where(is_up, program.upper, 0)])


def _pulls(program: Program, point: Iterate, box: Floats) -> tuple[Floats, Floats, Floats]:
    """Those of all terms, of the terms that can rise, and of those that can fall."""
    coef, pull = program.sign * point.alpha, -program.sign * program.slopes(point)
    return pull, np.where(coef < box[1], pull, -np.inf), np.where(coef > box[0], pull, np.inf)


def _groups(program: Program) -> Flags:
    return program.covers > 0 if len(program.price) else np.ones((1, len(program)), bool)


def _ends(
    program: Program, rising: Floats, falling: Floats, groups: Flags
) -> tuple[Floats, Floats]:
    """For each group, the greatest pull that can rise and the least that can fall."""
    top = np.where(groups, rising, -np.inf).max(axis=1)
    bottom = np.where(groups, falling, np.inf).min(axis=1)
    return (top, bottom) if len(program.price) else (top.clip(min=0), bottom.clip(max=0))


def _offsets(top: Floats, bottom: Floats) -> Floats:
    """Midway between the ends, or at the one that there is."""
    top, bottom = np.where(np.isinf(top), bottom, top), np.where(np.isinf(bottom), top, bottom)
    return np.where(np.isfinite(middle := (top + bottom) / 2), middle, 0)


def _working_set(
    rising: Floats, falling: Floats, group: Flags, before: Indices, size: int
) -> Indices:
    """A group's worst offenders of either kind, after its newest free terms of the last set."""
    if np.count_nonzero(group) <= size:
        return np.flatnonzero(group)
    kept = before[group[before] & (rising[before] == falling[before])][-(size // 2) :]
    count, is_open = (size - len(kept)) // 2, group.copy()
    is_open[kept] = False
    rest = np.flatnonzero(is_open)
    up, down = rising[rest], falling[rest]
    # The very worst are often neighbours, which one step would mend together. So lots are drawn.
    luck = np.random.default_rng(before.sum()).random(len(rest)) ** 2
    luck[[up.argmax(), down.argmin()]] = 1
    middle = np.median(rising[kept]) if len(kept) else np.nan_to_num((up.max() + down.min()) / 2)
    offences = (np.minimum(each, each * luck) for each in (up - middle, middle - down))
    worst = np.union1d(*(np.argpartition(-each, count)[:count] for each in offences))
    return np.concatenate([kept, rest[worst]])


def _report(program: KernelProgram, first: float, violation: float, tolerance: float) -> None:
    if len(program) == len(program.terms):
        share = max(0.0, math.log(first / violation) / math.log(first / tolerance))
        job.report(f"solving by SMO: margins are off by up to {violation / 2:.1g}", share)
    job.checkpoint(program.proof_seconds)
