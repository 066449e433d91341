"""The float64 routes to a witness, chosen by the problem's shape. docs/performance.md has a map."""

from collections.abc import Iterator

import numpy as np

from refsvm._core.kernels import Linear
from refsvm._core.terms import Terms
from refsvm._core.witness import Witness
from refsvm._numeric.bounds import OutOfReachError
from refsvm._numeric.rationals import Array
from refsvm._numeric.sparse import is_dense
from refsvm._runtime import job, memory
from refsvm._solvers.crossover import cross_over
from refsvm._solvers.feature_program import FeatureProgram
from refsvm._solvers.finish import finish, whole
from refsvm._solvers.gram_program import GramProgram, float_gram
from refsvm._solvers.kernel_program import KernelProgram
from refsvm._solvers.linear_systems import direct_cost
from refsvm._solvers.low_rank import low_rank_features
from refsvm._solvers.multipliers import multiplier_rounds
from refsvm._solvers.points import float_points
from refsvm._solvers.program import Iterate, Program
from refsvm._solvers.smo import descend

FEW_TERMS, FEW_LINEAR_TERMS = 300, 3000
"""Up to here the interior point method takes on the whole program at once."""

CHEAP_STEP, DEAREST_STEP = 2e8, 5e10
"""In operations: an interior point step that is not worth avoiding, and the dearest one tried."""

SMO_TOLERANCES = (1e-2, 1e-5, 1e-9, 1e-12)

EASY_PART, LARGEST_PART = 4000, 12_000
"""Free terms: so many are factored at once, and so many if SMO turns out to be slow."""

MOST_FEATURES = 1200

HARD_PART = 2000
"""The terms that the interior point method is given at a time, where SMO has got nowhere."""


class FloatRoute:
    """Candidates, the most promising first. The caller stops at one that is good enough."""

    def __init__(self, terms: Terms, table: Array, delta: float) -> None:
        self.terms, self.table, self.delta = terms, table, delta
        self.program: Program | None = None

    def __iter__(self) -> Iterator[Witness]:
        terms = self.terms
        self.program = features = feature_program(terms)
        if features is not None:
            yield from map(features.witness, _by_features(features))
            return
        if len(terms) > FEW_TERMS:
            self.program = rows = KernelProgram(terms, self.table, self.delta)
            yield from map(rows.witness, _by_rows(rows))
            if len(terms) ** 3 / 3 > DEAREST_STEP or len(terms) > _room_for_part() / 2:
                return
        self.program = gram = gram_program(terms, self.table, self.delta)
        yield from map(gram.witness, whole(gram))

    def latest(self) -> Witness | None:
        """Where the work had got to when it was stopped."""
        if self.program is None or self.program.latest is None:
            return None
        return self.program.witness(self.program.latest)


def feature_program(terms: Terms) -> FeatureProgram | None:
    """For the linear kernel, unless the Gram matrix is the smaller way to hold the rows."""
    if not isinstance(terms.kernel, Linear):
        return None
    rows = float_points(terms)
    count, width = rows[0].shape
    if width <= count or (not is_dense(rows[0]) and count > 1000):
        return FeatureProgram(terms, rows)
    return None


def gram_program(terms: Terms, table: Array, delta: float) -> GramProgram:
    return GramProgram(terms, np.nan_to_num(float_gram(terms, table, delta)))


def _by_features(program: FeatureProgram) -> Iterator[Iterate]:
    per_row = program.points.size / program.points.shape[0]

    def step_cost(count: int) -> float:
        return direct_cost(count, program.width, count * per_row)

    if len(program) > FEW_LINEAR_TERMS or step_cost(len(program)) > CHEAP_STEP:
        spare = max(200, 2 * program.width)
        settled, milestone, least = 1e-3, 1e-9, np.inf
        for point, gap in multiplier_rounds(program):
            job.report(f"solving by multipliers: the gap is about {gap:.0e}")
            free = program.free_count(point)
            is_few = free <= 4 * spare and gap < 1e-2
            if is_few and step_cost(free + spare) <= max(CHEAP_STEP, 30 * program.points.size):
                finished, is_done = finish(program, point, spare, 8 * spare, 3, is_close=False)
                if is_done:
                    yield finished
                    break
            elif free < program.width and gap < settled:
                finished, is_done = cross_over(program, point, program.sides(point), rounds=6)
                if is_done:
                    yield finished
                settled = gap / 100
            if gap < milestone:
                yield point
                milestone = gap / 30
            if gap < 1e-15 or (least < 1e-9 and gap > least):
                break
            least = min(least, gap)
        else:
            yield program.latest or program.origin()
        if step_cost(len(program)) > DEAREST_STEP:
            return
    yield from whole(program)


def _by_rows(program: KernelProgram) -> Iterator[Iterate]:
    """SMO, then a finish on the free terms. Where those are too many, SMO goes all the way."""
    point, count, room = program.origin(), len(program), _room_for_part()
    budget = min(40 * count, count**3 // 20_000)
    for tolerance in SMO_TOLERANCES:
        if program.blur > tolerance * program.unit:
            program.sharpen(point)
        point, left = descend(program, point, tolerance * program.unit, budget)
        free, is_slow = program.free_count(point), left <= 0
        if is_slow and tolerance == SMO_TOLERANCES[0]:
            if count <= HARD_PART // 2:
                return
            if (better := _by_low_rank(program)) is not None:
                if program.terms.is_hard and program.slopes(better).min() < -0.5:
                    raise OutOfReachError("the classes do not seem to be separable")
                point, free, is_slow = better, program.free_count(better), False
            elif count <= HARD_PART:
                return
        if free <= min(room, LARGEST_PART if is_slow else EASY_PART):
            break
        if tolerance <= 1e-9:
            yield point
        budget = 10 * free if free <= min(room, LARGEST_PART) else 100 * count
    else:
        return
    is_close = not is_slow or tolerance < SMO_TOLERANCES[0]
    spare = 50 + min(free // 4, 300) if is_close else HARD_PART // 4
    most = max(free + 2 * spare, HARD_PART)
    for _ in range(2):
        point, _ = finish(program, point, spare, most, 30 + count // 200, is_close)
        yield point
        program.sharpen(point)
        is_close = True


def _by_low_rank(program: KernelProgram) -> Iterate | None:
    rows = len(program.matrix)
    most = min(MOST_FEATURES, memory.affordable(24 * rows * MOST_FEATURES, 0.25) // (24 * rows))
    features = low_rank_features(program.matrix, min(most, rows // 3))
    if features is None:
        return None
    point = next(_by_features(FeatureProgram(program.terms, (features, slice(None)))))
    return Iterate(point.alpha, point.b, np.zeros(0))


def _room_for_part() -> int:
    """How many terms' matrix, and its factor, fit in half of the memory that is left."""
    return int(np.sqrt(memory.affordable(16 * LARGEST_PART**2, 0.5) / 16))
