"""The routes for kernels other than the linear one."""

from collections.abc import Generator, Iterator
from dataclasses import replace

import numpy as np

from refsvm._runtime import memory
from refsvm._solvers import tuning
from refsvm._solvers.active_set import (
    Method,
    by_active_set,
    by_either,
    by_interior,
    by_size,
    finish,
    whole,
)
from refsvm._solvers.batch import by_smo
from refsvm._solvers.kernel_matrix import KernelProgram, has_blocks, low_rank_features, monomials
from refsvm._solvers.linear_route import by_features, relative_gap
from refsvm._solvers.program import FeatureProgram, GramProgram, Iterate, is_quadratic
from refsvm._solvers.route import Route
from refsvm._solvers.smo import descend, feasible, with_offsets
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.terms import Terms


class GramRoute(Route):
    """SMO on the whole Gram matrix, and failing that interior points."""

    @staticmethod
    def accepts(terms: Terms) -> bool:
        return is_quadratic(terms)

    def witnesses(self) -> Iterator[Witness]:
        self.program = program = GramProgram(self.terms, self.gram)
        if len(program) <= tuning.current.few_terms:
            yield from map(program.witness, _by_whole_smo(program, self.started(program)))
        yield from map(program.witness, whole(program))


ROUGH, CLOSE, FINE = 0.2, 1e-3, (1e-6, 1e-9, 1e-12)
"""SMO's tolerances: for a quick finish, for a sure one, and where there can be none."""

EASY_PART = 4000
"""So many free terms are factored at once. More are only if SMO turns out to be slow."""

HARD_PART = 2000
"""The terms that the interior point method is given at a time, where SMO has got nowhere."""

MOST_FEATURES = 1200

HOPELESS = 1e9
"""From this product of C and K_ii, float64's kernel values cannot place the margins."""


def _by_whole_smo(program: GramProgram, start: Iterate | None) -> Iterator[Iterate]:
    """What SMO leaves unfinished still tells which terms are worth giving to interior points."""
    alpha, is_done = by_smo(program.terms, program.K, False, start.alpha if start else None)
    point = replace(program.origin(), alpha=alpha)
    spare = 25 + program.free_count(point) // 2
    if not is_done and len(program) > 4 * spare:
        point = with_offsets(program, point)
        point, is_done = finish(program, point, by_interior, spare, 5 * spare, rounds=3)
    if is_done:
        yield point


class KernelRoute(GramRoute):
    """SMO on rows of the kernel that are computed on demand, then a finish on the free terms."""

    @staticmethod
    def accepts(terms: Terms) -> bool:
        is_large = len(terms) > tuning.current.few_terms
        return is_large and is_quadratic(terms) and has_blocks(terms.kernel)

    def witnesses(self) -> Iterator[Witness]:
        self.program = program = KernelProgram(self.terms, self.gram)
        yield from map(program.witness, _by_rows(program, self.started(program)))
        if _fits_whole(len(program)):
            yield from super().witnesses()


def _by_rows(program: KernelProgram, start: Iterate | None) -> Iterator[Iterate]:
    """No iterate at all, if SMO crawls and the program is small enough for interior points."""
    if program.matrix.roughness * min(program.cost.max(), 1e3) > HOPELESS * program.unit:
        features = monomials(program.matrix, _room_for_features(program))
        if features is not None:
            yield from _from_features(program, _on_features(program, features))
            raise OutOfReachError("the kernel is too large for floats: scale the features")
    count, easy = len(program), min(_room_for_part(), EASY_PART)
    budget = min(40 * count, max(count**3 // 20_000, 3 * count))
    start = start or feasible(program, -program.target)
    point, left = descend(program, start, ROUGH * program.unit, budget)
    is_near = left > 0
    if is_near and program.free_count(point) <= easy:
        if (free := program.free_count(point)) > 1000:
            # A second round of the finish would cost more than this does.
            point = descend(program, point, ROUGH / 8 * program.unit, 6 * free)[0]
        finished, is_done = _finished(program, point, by_size, rounds=3 if free > 500 else 8)
        if is_done:
            yield from _with_second_look(program, finished)
            return
        # The free terms are near singular, and SMO will get ever slower.
        left = min(left, budget - left)
    point, left = descend(program, point, CLOSE * program.unit, left)
    if left > 0 and program.free_count(point) > easy:
        point, is_needed = yield from _all_the_way(program, point)
        if not is_needed:
            return
    elif is_near and (sure := _finished(program, point, by_either, rounds=8))[1]:
        # That takes a few factorisations of a part, and the low-rank factor dozens of passes.
        yield from _with_second_look(program, sure[0])
        return
    elif (better := _by_low_rank(program)) is not None:
        yield from _from_features(program, point := better)
    elif left <= 0 and count <= HARD_PART and _fits_whole(count):
        return
    point, is_done = _finished(program, point, by_either, 30 + count // 200)
    yield from _with_second_look(program, point) if is_done else [point]


def _fits_whole(count: int) -> bool:
    return count**3 / 3 <= tuning.current.dearest_step and count <= _room_for_part() / 2


def _room_for_part() -> int:
    """How many terms' matrix, and its factor, fit in half of the memory that is left."""
    return int(np.sqrt(memory.affordable(16 * tuning.current.largest_part**2, 0.5) / 16))


def _finished(
    program: KernelProgram, point: Iterate, method: Method, rounds: int
) -> tuple[Iterate, bool]:
    free = program.free_count(point)
    spare = HARD_PART // 6 if method is by_either else 50 + min(free // 4, 300)
    most = min(max(free + 2 * spare, HARD_PART), _room_for_part())
    return finish(program, point, method, spare, most, rounds)


def _all_the_way(
    program: KernelProgram, point: Iterate
) -> Generator[Iterate, None, tuple[Iterate, bool]]:
    """SMO alone, for many free terms. Returns its last iterate, and whether to finish that."""
    for tolerance in FINE:
        free = program.free_count(point)
        can_finish = free <= _room_for_part()
        if program.margin_error > tolerance * program.unit:
            program.sharpen(point)
        budget = 10 * free if can_finish else 100 * len(program)
        point, left = descend(program, point, tolerance * program.unit, budget)
        if left <= 0 and can_finish:
            break
        if tolerance < FINE[0]:
            yield point
    return point, can_finish


def _from_features(program: KernelProgram, point: Iterate) -> Iterator[Iterate]:
    """An answer on features: finished on the kernel itself if that is easy, and as it is."""
    if program.free_count(point) <= HARD_PART:
        finished, is_done = _finished(program, point, by_active_set, rounds=2)
        if is_done:
            yield finished
    yield point


def _with_second_look(program: KernelProgram, point: Iterate) -> Iterator[Iterate]:
    """Slopes from float32 may have hidden a term that is on the wrong side by a hair."""
    yield point
    program.sharpen(point)
    yield _finished(program, point, by_either, rounds=10)[0]


def _by_low_rank(program: KernelProgram) -> Iterate | None:
    most = min(_room_for_features(program), len(program.matrix) // 3)
    features = low_rank_features(program.matrix, most)
    if features is None:
        return None
    point = _on_features(program, features)
    if program.terms.loss.is_constraint and not program.slopes(point).min() > -0.5:
        raise OutOfReachError("the classes do not seem to be separable")
    return point


def _on_features(program: KernelProgram, features: Floats) -> Iterate:
    """A vertex, which the kernel can finish, or else an alpha that is accurate as it stands."""
    linear, ranked = FeatureProgram(program.terms, features), []
    for point in by_features(linear):
        if linear.free_count(point) > linear.width + 1:
            point = Iterate(point.alpha, point.b, point.w + linear.w_residual(point))
        gap = relative_gap(linear, point, linear.slopes(point) - linear.ridge * point.alpha)
        ranked.append((gap if gap < 1e-6 else np.inf, point))
        if gap < 1e-10:
            break
    found = min(ranked, key=lambda entry: entry[0])[1]
    return Iterate(found.alpha, found.b, np.zeros(0))


def _room_for_features(program: KernelProgram) -> int:
    each = 24 * len(program.matrix)
    return memory.affordable(each * MOST_FEATURES, 0.25) // each
