"""The routes for quadratic programs whose w is left as a sum of the rows.

SMO crawls when the kernel's matrix is close to singular and C is large. Just then a few hundred
features have nearly the same dot products, and the linear kernel's methods, which do not mind C,
take over.
"""

from collections.abc import Generator, Iterator
from functools import partial

import numpy as np

from refsvm._runtime import memory
from refsvm._solvers import tuning
from refsvm._solvers.active_set import by_cross_over, by_interior, finish, whole
from refsvm._solvers.features import program_on, term_rows
from refsvm._solvers.kernel_matrix import float_gram, has_blocks, low_rank_features, monomials
from refsvm._solvers.kernel_program import KernelProgram
from refsvm._solvers.linear_route import by_features
from refsvm._solvers.multipliers import relative_gap
from refsvm._solvers.pair_steps import expect
from refsvm._solvers.program import GramProgram, Iterate, Program, gram_program, is_quadratic
from refsvm._solvers.route import Route
from refsvm._solvers.smo import by_smo, descend, feasible, with_offsets
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.terms import Terms

ROUGH, CLOSE, FINE = 0.2, 1e-3, (1e-6, 1e-9, 1e-12)
"""SMO's tolerances: for a quick finish, for a sure one, and where there can be none."""

SMALL_PART = 600
"""Interior points take a few hundredths of a second at most on so many terms."""

HARD_PART = 2000
"""Interior points are given so many terms at a time, where SMO has got nowhere."""

EASY_PART = 4000
"""So many free terms are factored at once. More are only if SMO turns out to be slow."""

MOST_FEATURES = 1200

HOPELESS = 1e9
"""From this product of C and K_ii, float64's kernel values cannot place the margins."""


class GramRoute(Route):
    """SMO on the whole Gram matrix, and failing that interior points."""

    @staticmethod
    def accepts(terms: Terms) -> bool:
        return is_quadratic(terms)

    def witnesses(self) -> Iterator[Witness]:
        self.program = program = gram_program(self.terms, float_gram(self.terms, self.gram))
        if len(program) <= tuning.current.few_terms:
            yield from map(self.witness, _by_whole_smo(program, self._first_alpha(program)))
        yield from map(self.witness, whole(program))

    def _first_alpha(self, program: Program) -> Floats:
        if self.start is None:
            return feasible(program)
        return approximate(self.rounded(self.start).alpha)


def _by_whole_smo(program: GramProgram, alpha: Floats) -> Iterator[Iterate]:
    """What SMO leaves unfinished still tells which terms interior points need to see."""
    alpha, is_done = by_smo(program, alpha)
    point = Iterate(alpha, 0 * program.price)
    if not is_done and len(program) > 4 * (spare := 25 + program.free_count(point) // 2):
        point = with_offsets(program, alpha)
        point, is_done = finish(program, point, by_interior, spare, 5 * spare, rounds=3)
    if is_done:
        yield point


class KernelRoute(GramRoute):
    """SMO on rows of the kernel that are computed on demand, then a finish on the free terms."""

    program: KernelProgram

    @staticmethod
    def accepts(terms: Terms) -> bool:
        is_large = len(terms) > tuning.current.few_terms
        return is_large and is_quadratic(terms) and has_blocks(terms.kernel)

    def witnesses(self) -> Iterator[Witness]:
        self.program = KernelProgram(self.terms, self.gram)
        self._is_compiled = expect(len(self.terms))
        yield from map(self.witness, self._points())
        if _fits_whole(len(self.terms)):
            yield from super().witnesses()

    def _points(self) -> Iterator[Iterate]:
        """There is none at all, if SMO crawls and the program is small enough for `whole`."""
        program, count, unit = self.program, len(self.program), self.program.unit
        if program.matrix.roughness * min(program.cost.max(), 1e3) > HOPELESS * unit:
            features = monomials(program.matrix, self._room_for_features())
            if features is not None:
                yield from self._with_quick_finish(self._on_features(features))
                raise OutOfReachError("the kernel is too large for floats: scale the features")

        easy = min(_room_for_part(), EASY_PART)
        budget = min(40 * count, max(count**3 // 20_000, 3 * count))
        point, left = descend(program, self._first_alpha(program), ROUGH * unit, budget)
        is_near = left > 0
        if is_near and (free := program.free_count(point)) <= easy:
            if free > 1000:
                # A second round of the finish would cost more than this does.
                point = descend(program, point.alpha, ROUGH / 8 * unit, 6 * free)[0]
            finished, is_done = self._finished(point, rounds=3 if free > 500 else 8, is_sure=False)
            if is_done:
                yield from self._with_second_look(finished)
                return
            # The free terms are near singular, and SMO will get ever slower.
            left = min(left, budget - left)

        point, left = descend(program, point.alpha, CLOSE * unit, left)
        if left > 0 and program.free_count(point) > easy:
            point = yield from self._by_smo_alone(point)
            if program.free_count(point) > _room_for_part():
                return
        elif is_near and (sure := self._finished(point, rounds=8))[1]:
            # That takes a few factorisations of a part, and the low-rank factor dozens of passes.
            yield from self._with_second_look(sure[0])
            return
        elif (better := self._by_low_rank()) is not None:
            yield from self._with_quick_finish(point := better)
        elif left <= 0 and count <= HARD_PART and _fits_whole(count):
            return
        point, is_done = self._finished(point, rounds=30 + count // 200)
        yield from self._with_second_look(point) if is_done else [point]

    def _finished(self, point: Iterate, rounds: int, is_sure: bool = True) -> tuple[Iterate, bool]:
        """A sure finish takes larger parts, and gives any of them to interior points if need be."""
        free = self.program.free_count(point)
        spare = HARD_PART // 6 if is_sure else 50 + min(free // 4, 300)
        most = min(max(free + 2 * spare, HARD_PART), _room_for_part())
        return finish(self.program, point, partial(self._solved, is_sure), spare, most, rounds)

    def _solved(self, is_sure: bool, part: Program, start: Iterate) -> Iterate | None:
        """The methods for a part, from the quickest to the surest."""
        assert isinstance(part, GramProgram)
        if self._is_compiled:
            alpha, is_done = by_smo(part, start.alpha, is_compiled=True, rounds=1)
            start = with_offsets(part, alpha)
            if is_done:
                return start
        found = by_cross_over(part, start, 4 if len(part) <= SMALL_PART else 12)
        if found is None and (is_sure or len(part) <= SMALL_PART):
            return by_interior(part, start)
        return found

    def _with_second_look(self, point: Iterate) -> Iterator[Iterate]:
        """Slopes from float32 may have hidden a term that is on the wrong side by a hair."""
        yield point
        self.program.sharpen(point)
        yield self._finished(point, rounds=10)[0]

    def _with_quick_finish(self, point: Iterate) -> Iterator[Iterate]:
        """An answer on features: finished on the kernel itself if that is easy, and as it is."""
        if self.program.free_count(point) <= HARD_PART:
            finished, is_done = self._finished(point, rounds=2, is_sure=False)
            if is_done:
                yield finished
        yield point

    def _by_smo_alone(self, point: Iterate) -> Generator[Iterate, None, Iterate]:
        """With many free terms, SMO goes on unless it is slow and they can be factored."""
        program = self.program
        for tolerance in FINE:
            free = program.free_count(point)
            can_finish = free <= _room_for_part()
            if program.margin_error > tolerance * program.unit:
                program.sharpen(point)
            budget = 10 * free if can_finish else 100 * len(program)
            point, left = descend(program, point.alpha, tolerance * program.unit, budget)
            if left <= 0 and can_finish:
                break
            if tolerance < FINE[0]:
                yield point
        return point

    def _by_low_rank(self) -> Iterate | None:
        matrix = self.program.matrix
        features = low_rank_features(matrix, min(self._room_for_features(), len(matrix) // 3))
        if features is None:
            return None
        point = self._on_features(features)
        if self.program.is_hard and not self.program.slopes(point).min() > -0.5:
            raise OutOfReachError("the classes do not seem to be separable")
        return point

    def _on_features(self, features: Floats) -> Iterate:
        """A vertex, which the kernel can finish, or else an alpha that is accurate as it stands."""
        linear, ranked = program_on(self.terms, term_rows(self.terms, features)), []
        for point in by_features(linear):
            if linear.free_count(point) > len(point.v):
                point = Iterate(point.alpha, point.v + linear.ridge * linear.residual(point))
            gap = relative_gap(linear, point, linear.margins(point))
            ranked.append((gap if gap < 1e-6 else np.inf, point))
            if gap < 1e-10:
                break
        alpha, v = min(ranked, key=lambda entry: entry[0])[1]
        return Iterate(alpha, v[linear.ridge == 0])

    def _room_for_features(self) -> int:
        each = 32 * len(self.program)
        return memory.affordable(each * MOST_FEATURES, 0.25) // each


def _fits_whole(count: int) -> bool:
    return count**3 / 3 <= tuning.current.dearest_step and count <= _room_for_part() / 2


def _room_for_part() -> int:
    """How many terms' matrix, and its factor, fit in half of the memory that is left."""
    return int(np.sqrt(memory.affordable(16 * tuning.current.largest_part**2, 0.5) / 16))
