"""The route for other kernels: SMO, and then a finish on the free terms."""

from collections.abc import Iterator

import numpy as np

from refsvm._numeric.bounds import OutOfReachError
from refsvm._numeric.rationals import Array
from refsvm._runtime import memory
from refsvm._solvers.feature_program import FeatureProgram
from refsvm._solvers.finish import Method, by_active_set, by_either, by_interior, finish
from refsvm._solvers.kernel_program import KernelProgram
from refsvm._solvers.linear_route import by_features
from refsvm._solvers.low_rank import low_rank_features, monomials
from refsvm._solvers.program import Iterate
from refsvm._solvers.smo import descend

ROUGH, CLOSE, FINE = 0.1, 1e-3, (1e-6, 1e-9, 1e-12)
"""SMO's tolerances: for a quick finish, for a sure one, and where there can be none."""

EASY_PART, LARGEST_PART = 4000, 12_000
"""Free terms: so many are factored at once, and so many if SMO turns out to be slow."""

HARD_PART = 2000
"""The terms that the interior point method is given at a time, where SMO has got nowhere."""

MOST_FEATURES = 1200

HOPELESS = 1e9
"""From this product of C and K_ii, float64's kernel values cannot place the margins."""


def by_rows(program: KernelProgram) -> Iterator[Iterate]:
    """No iterate at all, if SMO crawls and the program is small enough for interior points."""
    count, room = len(program), room_for_part()
    if program.matrix.roughness * min(program.cost.max(), 1e3) > HOPELESS * program.unit:
        features = monomials(program.matrix, _room_for_features(program))
        if features is not None:
            point = _on_features(program, features)
            yield point
            point, is_done = _finished(program, point, by_active_set, rounds=2)
            if is_done:
                yield point
            raise OutOfReachError("the kernel is too large for floats: scale the features")
    budget = min(40 * count, count**3 // 20_000)
    point, left = descend(program, program.origin(), ROUGH * program.unit, budget)
    if left > 0 and program.free_count(point) <= min(room, EASY_PART):
        finished, is_done = _finished(program, point, by_active_set, rounds=3)
        if is_done:
            yield from _with_second_look(program, finished)
            return
    point, left = descend(program, point, CLOSE * program.unit, left)
    method: Method = by_either
    if left <= 0 and count > HARD_PART // 2 and (better := _by_low_rank(program)):
        point = better
    elif left <= 0 and count <= HARD_PART:
        return
    elif program.free_count(point) > min(room, EASY_PART):
        for tolerance in FINE:
            free = program.free_count(point)
            can_finish = free <= min(room, LARGEST_PART)
            if left <= 0 and can_finish:
                break
            if program.blur > tolerance * program.unit:
                program.sharpen(point)
            budget = 10 * free if can_finish else 100 * count
            point, left = descend(program, point, tolerance * program.unit, budget)
            if tolerance < FINE[0] and (left > 0 or not can_finish):
                yield point
        if not can_finish:
            return
    elif left <= 0:
        method = by_interior
    yield from _with_second_look(program, _finished(program, point, method, 30 + count // 200)[0])


def room_for_part() -> int:
    """How many terms' matrix, and its factor, fit in half of the memory that is left."""
    return int(np.sqrt(memory.affordable(16 * LARGEST_PART**2, 0.5) / 16))


def _finished(
    program: KernelProgram, point: Iterate, method: Method, rounds: int
) -> tuple[Iterate, bool]:
    free = program.free_count(point)
    spare = 50 + min(free // 4, 300) if method is by_active_set else HARD_PART // 4
    return finish(program, point, method, spare, max(free + 2 * spare, HARD_PART), rounds)


def _with_second_look(program: KernelProgram, point: Iterate) -> Iterator[Iterate]:
    """Blurred slopes may have hidden a term that is on the wrong side by a hair."""
    yield point
    program.sharpen(point)
    yield _finished(program, point, by_either, rounds=10)[0]


def _by_low_rank(program: KernelProgram) -> Iterate | None:
    most = min(_room_for_features(program), len(program.matrix) // 3)
    features = low_rank_features(program.matrix, most)
    if features is None:
        return None
    point = _on_features(program, features)
    if program.terms.is_hard and not program.slopes(point).min() > -0.5:
        raise OutOfReachError("the classes do not seem to be separable")
    return point


def _on_features(program: KernelProgram, features: Array) -> Iterate:
    found = next(by_features(FeatureProgram(program.terms, (features, slice(None)))))
    return Iterate(found.alpha, found.b, np.zeros(0))


def _room_for_features(program: KernelProgram) -> int:
    each = 24 * len(program.matrix)
    return memory.affordable(each * MOST_FEATURES, 0.25) // each
