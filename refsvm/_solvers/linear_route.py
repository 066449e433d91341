"""The linear kernel's quadratic programs, Crammer-Singer's included.

Interior points solve them, after the method of multipliers has been tried if their steps are dear.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from refsvm._runtime import job
from refsvm._solvers import tuning
from refsvm._solvers.active_set import by_either, by_interior, cross_over, finish, whole
from refsvm._solvers.curvature import factoring_costs
from refsvm._solvers.features import Features, suits_features
from refsvm._solvers.multipliers import rounds
from refsvm._solvers.program import Iterate, Program, gram_program, is_quadratic
from refsvm._solvers.rounding import steered
from refsvm._solvers.route import Route
from refsvm._solvers.smo import by_smo
from refsvm._trusted.arithmetic.sparse import dense
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.groups import LargestShortfall
from refsvm._trusted.formulations.terms import Terms


class LinearRoute(Route):
    features: Features

    @staticmethod
    def accepts(terms: Terms) -> bool:
        is_plain = is_quadratic(terms) and suits_features(terms)
        return is_plain or isinstance(terms.loss, LargestShortfall)

    def witnesses(self) -> Iterator[Witness]:
        self.features = Features(self.terms)
        self.program = program = self.features.program
        for alpha, v in chain(self._quick_try(program), by_features(program)):
            yield steered(self.features, Iterate(alpha, program.rows.centred(v)))

    def _quick_try(self, program: Program) -> Iterator[Iterate]:
        """SMO for a tiny problem, and for any other a finish from the guess, if that succeeds."""
        start, spare, rows = self._started(program), 100 + len(program.ridge) // 2, program.rows
        sizes = tuning.current
        if len(program) <= sizes.tiny and rows.classes == rows.excess.max() == 1:
            X, alpha = dense(rows.X)[:, program.ridge > 0], start.alpha if start else None
            alpha, is_done = by_smo(gram_program(self.terms, X @ X.T), alpha)
            if is_done:
                yield self.features.iterate(Witness(alpha))
        elif start and _step_cost(program, program.free_count(start) + spare) < sizes.cheap_step:
            point, is_done = finish(program, start, by_either, spare, 8 * spare, rounds=3)
            if is_done:
                yield point

    def _started(self, program: Program) -> Iterate | None:
        """The guess. If it has only weights, its multipliers are read from its margins."""
        if self.start is None:
            return None
        alpha, v = self.features.iterate(self.rounded(self.start))
        if not alpha.any():
            nearly = replace(program, softness=program.softness + 1e-12 * program.diagonal.mean())
            alpha = nearly.alpha_at(program.rows.times(v))
        return Iterate(alpha, v)


def by_features(program: Program) -> Iterator[Iterate]:
    """At least one iterate, and better ones for as long as they are asked for."""
    sizes, cost = tuning.current, _step_cost(program, len(program))
    # Outsized columns slow the method of multipliers down, but not interior points.
    cheap = sizes.cheap_step * (2 if program.rows.excess.max() > 1 else 0.2)
    is_large = len(program) > sizes.few_linear_terms or cost > cheap
    if is_large:
        yield from _by_multipliers(program)
    if not is_large or cost <= sizes.dearest_step:
        yield from whole(program)


def _by_multipliers(program: Program) -> Iterator[Iterate]:
    """After each round, try the finish that suits the free terms. Failing that, rounds converge.

    Interior points finish where a step on the free terms costs no more than a round does. Where it
    costs more, a cross-over is tried each time that the gap has fallen a hundredfold.
    """
    width = len(program.ridge)
    spare = 100 + width // 2
    affordable = max(
        tuning.current.cheap_step,
        30 * program.rows.X.size,
        _step_cost(program, 4 * width) * (width <= 1000 and program.rows.classes == 1),
    )
    settled, milestone, least, has_finished = 1e-3, 1e-9, np.inf, False
    for point, gap, _ in rounds(program):
        job.report(f"solving by multipliers: the gap is about {min(gap, 1):.0e}")
        free, is_done = program.free_count(point), False
        is_near = gap < 1e-2 and free <= 400 + 1.5 * width
        if is_near and _step_cost(program, free + spare) <= affordable:
            finished, is_done = finish(program, point, by_interior, spare, 16 * spare, rounds=3)
        elif free < width and gap < settled:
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


def _step_cost(program: Program, count: int) -> float:
    """Roughly the operations of one step of interior points on so many rows."""
    ties = count * max(program.rows.classes - 1, 1)
    return min(factoring_costs(program.rows, count, ties))
