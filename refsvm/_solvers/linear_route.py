"""The linear kernel's route: interior points, after the method of multipliers if they are dear."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from refsvm._runtime import job
from refsvm._solvers import tuning
from refsvm._solvers.active_set import by_either, by_interior, cross_over, finish, whole
from refsvm._solvers.augmented_lagrangian import multiplier_rounds
from refsvm._solvers.batch import by_smo
from refsvm._solvers.linear_systems import direct_cost
from refsvm._solvers.program import FeatureProgram, Iterate, is_quadratic, suits_features
from refsvm._solvers.rounding import steered
from refsvm._solvers.route import Route
from refsvm._trusted.arithmetic.sparse import dense
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.terms import Terms

CHEAP_STEP = 2e8
"""Up to so many operations in a step, interior points take on the whole of a small program."""


class LinearRoute(Route):
    @staticmethod
    def accepts(terms: Terms) -> bool:
        return is_quadratic(terms) and suits_features(terms)

    def witnesses(self) -> Iterator[Witness]:
        self.program = program = FeatureProgram(self.terms)
        points = chain(self._quick_tries(program), by_features(program))
        yield from (steered(program, point) for point in points)

    def _quick_tries(self, program: FeatureProgram) -> Iterator[Iterate]:
        """SMO for a tiny problem, and for any other a finish from the guess."""
        start, spare = self.started(program), 100 + program.width // 2
        if len(program) <= tuning.current.tiny and program.excess.max() == 1:
            rows = dense(program.rows(slice(None)))
            alpha, is_done = by_smo(self.terms, rows @ rows.T, False, start and start.alpha)
            yield from [program.iterate(Witness(alpha))] * is_done
        elif start and _step_cost(program, program.free_count(start) + spare) < CHEAP_STEP:
            point, is_done = finish(program, start, by_either, spare, 8 * spare, rounds=3)
            yield from [point] * is_done


def by_features(program: FeatureProgram) -> Iterator[Iterate]:
    """At least one iterate, and better ones for as long as they are asked for."""
    cost = _step_cost(program, len(program))
    is_large = len(program) > tuning.current.few_linear_terms or cost > CHEAP_STEP
    if is_large:
        yield from _by_multipliers(program)
    if cost <= tuning.current.dearest_step or not is_large:
        yield from whole(program)


def _by_multipliers(program: FeatureProgram) -> Iterator[Iterate]:
    """After each round, try the finish that suits the free terms. Failing that, rounds converge."""
    spare = 100 + program.width // 2
    affordable = max(
        CHEAP_STEP,
        30 * program.points.size,
        _step_cost(program, 4 * program.width) * (program.width <= 1000),
    )
    settled, milestone, least, has_finished = 1e-3, 1e-9, np.inf, False
    for point, gap in multiplier_rounds(program):
        job.report(f"solving by multipliers: the gap is about {gap:.0e}")
        free, is_done = program.free_count(point), False
        if (
            free <= 400 + 1.5 * program.width
            and gap < 1e-2
            and _step_cost(program, free + spare) <= affordable
        ):
            finished, is_done = finish(program, point, by_interior, spare, 16 * spare, rounds=3)
        elif free < program.width and gap < settled:
            finished, is_done = cross_over(program, point, program.sides(point), rounds=6)
            settled = gap / 100
        if is_done:
            yield finished
            if has_finished:
                return
            has_finished = True
        if gap < milestone:
            yield point
            milestone = gap / 30
        if gap < 1e-15 or (least < 1e-9 and gap > least):
            return
        least = min(least, gap)
    yield program.latest or program.origin()


def _step_cost(program: FeatureProgram, count: int) -> float:
    entries = count * program.points.size / program.points.shape[0]
    return direct_cost(count, program.width, entries)
