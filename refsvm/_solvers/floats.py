"""The float64 routes to a witness, chosen by the problem's shape."""

from collections.abc import Iterator

import numpy as np

from refsvm._core.kernels import Linear
from refsvm._core.terms import Terms
from refsvm._core.witness import Witness
from refsvm._numeric.rationals import Array
from refsvm._numeric.sparse import is_dense
from refsvm._runtime import job
from refsvm._solvers.feature_program import FeatureProgram
from refsvm._solvers.finish import finish, whole
from refsvm._solvers.gram_program import GramProgram, float_gram
from refsvm._solvers.linear_systems import direct_cost
from refsvm._solvers.multipliers import multiplier_rounds
from refsvm._solvers.points import float_points
from refsvm._solvers.program import Iterate, Program

FEW_TERMS = 300
"""Up to here the interior point method takes on the whole program at once."""

FEW_LINEAR_TERMS = 3000
CHEAP_STEP = 2e8
"""The operations of an interior point step that is not worth avoiding."""

DEAREST_STEP = 4e11
"""The operations of the dearest interior point step that is still tried, as a last resort."""


def float_witnesses(terms: Terms, table: Array, delta: float) -> Iterator[Witness]:
    """Candidates, the most promising first. The caller stops at one that is good enough."""
    program = program_for(terms, table, delta)
    route = _by_features(program) if isinstance(program, FeatureProgram) else whole(program)
    return map(program.witness, route)


def program_for(terms: Terms, table: Array, delta: float) -> Program:
    if isinstance(terms.kernel, Linear):
        rows = float_points(terms)
        count, width = rows[0].shape
        if width <= count or (not is_dense(rows[0]) and count > 1000):
            return FeatureProgram(terms, rows)
    return GramProgram(terms, np.nan_to_num(float_gram(terms, table, delta)))


def _by_features(program: FeatureProgram) -> Iterator[Iterate]:
    per_row = program.points.size / program.points.shape[0]

    def step_cost(count: int) -> float:
        return direct_cost(count, program.width, count * per_row)

    if len(program) > FEW_LINEAR_TERMS or step_cost(len(program)) > CHEAP_STEP:
        spare = max(200, 2 * program.width)
        milestone, least = 1e-9, np.inf
        for point, gap in multiplier_rounds(program):
            job.report(f"solving: the gap is about {gap:.0e}")
            free = int(np.count_nonzero(program.sides(point) == 0))
            is_few = free <= 4 * spare and gap < 1e-2
            if is_few and step_cost(free + spare) <= max(CHEAP_STEP, 30 * program.points.size):
                finished, is_done = finish(program, point, spare, 8 * spare, 3, is_close=False)
                if is_done:
                    yield finished
                    break
            if gap < milestone:
                yield point
                milestone = gap / 30
            if gap < 1e-15 or (least < 1e-9 and gap > least):
                break
            least = min(least, gap)
        if step_cost(len(program)) > DEAREST_STEP:
            yield program.latest or program.origin()
            return
    yield from whole(program)
