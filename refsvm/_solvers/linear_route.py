"""The linear kernel's route: interior points, after the method of multipliers if they are dear.

Each round of that method rounds off the loss's corner, over a band that narrows from round to
round, and minimises that smooth primal. Only the terms inside the band enter Newton's system (Li,
Sun and Toh's semismooth Newton method). The first rounds run on a sample of the rows, and the later
ones on the terms near the band, so that a round costs little more than one pass over the data.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from refsvm._runtime import job
from refsvm._solvers import tuning
from refsvm._solvers.active_set import by_either, by_interior, cross_over, finish, whole
from refsvm._solvers.batch import by_smo
from refsvm._solvers.linear_systems import direct_cost, downhill
from refsvm._solvers.program import FeatureProgram, Iterate, is_quadratic, suits_features
from refsvm._solvers.rounding import steered
from refsvm._solvers.route import Route
from refsvm._trusted.arithmetic.arrays import Floats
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
            alpha, is_done = by_smo(
                self.terms, rows @ rows.T, False, start.alpha if start else None
            )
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
    for point, gap, _ in _rounds(program):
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


MAX_ROUNDS, MAX_STEPS = 40, 60
NARROWING = 5.0
STIFFEST = 1e5
"""Rounding in the slopes reaches w multiplied by stiffness * K_ii, so that is capped."""

SAMPLE, ROWS_PER_COLUMN = 8, 4
"""A sample is one in so many terms. It needs at least so many for each column, and 400 in all."""


def _rounds(program: FeatureProgram) -> Iterator[tuple[Iterate, float, Floats]]:
    """Ever better iterates, each with an estimate of its relative gap, and the stiffness."""
    typical = float(program.diagonal.mean()) or 1.0
    stiffest = np.maximum(program.cost * (1e3 / program.unit), STIFFEST / typical)
    if program.terms.loss.is_constraint:
        stiffest = STIFFEST**2 / typical
    point, gap, stiffness = _start(program, typical)
    surplus = program.slopes(replace(point, alpha=0 * point.alpha))
    for _ in range(MAX_ROUNDS):
        smooth = _Smooth(program, point.alpha / stiffness, program.ridge + 1 / stiffness)
        point, surplus = smooth.minimised_in_parts(point, surplus, gap)
        if not np.isfinite(point.w).all():
            return
        program.latest, gap = point, relative_gap(program, point, surplus)
        yield point, gap, stiffness
        stiffness = np.minimum(stiffness * NARROWING, stiffest)


def _start(program: FeatureProgram, typical: float) -> tuple[Iterate, float, Floats]:
    """A sample's rough answer, with the band that it had come to. Otherwise 0, and a wide band."""
    cold = program.origin(), 1.0, np.minimum(program.cost / (2 * program.unit), 10 / typical)
    count = len(program) // SAMPLE
    if program.terms.loss.is_constraint or count < max(400, ROWS_PER_COLUMN * program.width):
        return cold
    chosen = np.sort(np.random.default_rng(0).choice(len(program), count, replace=False))
    sample = program.sample(chosen)
    for point, gap, stiffness in _rounds(sample):
        program.latest = replace(point, alpha=cold[0].alpha)
        # A narrower band would hold too few terms to outweigh the sample's noise.
        if gap < 1e-4 or (gap < 0.7 and sample.free_count(point) < 15 * program.width):
            band = float(np.max(sample.cost / stiffness))
            centre = program.cost / 2 * program.is_boxed
            return replace(point, alpha=centre), 1.0, program.cost / band
    return cold


@dataclass(frozen=True)
class _Smooth:
    """One round's primal, in which alpha is (edge - surplus) / damping, clipped to its box."""

    program: FeatureProgram
    edge: Floats
    damping: Floats
    leash: float = np.inf
    """How far the margins may move before the terms that are left out would matter."""

    def minimised_in_parts(
        self, point: Iterate, surplus: Floats, gap: float
    ) -> tuple[Iterate, Floats]:
        """Terms far from the band are held at their bounds. If many then leave, fewer are held."""
        program, reach = self.program, 3
        while True:
            wanted = (self.edge - surplus) / self.damping
            point = replace(point, alpha=wanted.clip(0, program.upper))
            distance = np.maximum(-wanted, wanted - program.upper) * self.damping
            inside = int(np.count_nonzero(distance < 0))
            count = reach * (inside + program.width + 50)
            if 2 * count > len(program) or (gap == 1 and inside < 40 * program.width):
                return self._minimised(point, surplus, gap)
            farthest = np.partition(distance, count)[count]
            near = np.flatnonzero(distance <= farthest)
            part = _Smooth(program.part(near, point), self.edge[near], self.damping[near], farthest)
            found, _ = part._minimised(replace(point, alpha=point.alpha[near]), surplus[near], gap)
            step = np.append(found.w - point.w, found.b - point.b)
            moved, surplus = self._moved(point, surplus, step)
            strays = moved.alpha != point.alpha
            strays[near] = False
            point, reach = moved, 2 * reach
            if np.count_nonzero(strays) <= inside / 20 * (gap > 1e-7):
                return point, surplus

    def _minimised(self, point: Iterate, surplus: Floats, gap: float) -> tuple[Iterate, Floats]:
        program, first, start = self.program, None, surplus
        for done in range(MAX_STEPS):
            job.checkpoint()
            pull = np.append(program.w_residual(point), program.imbalance(point))
            # The objective is 1-strongly convex in w, so |pull|^2 / 2 bounds what is left to gain.
            scaled = pull / np.append(program.excess, np.ones(len(point.b)))
            left, squared = scaled @ scaled, point.w @ point.w
            first = left if first is None else first
            if not left > 1e-3 * first and left <= min(gap, 1e-2) * 1e-2 * squared:
                break
            band = np.flatnonzero((point.alpha > 0) & (point.alpha < program.upper))
            step = scaled / np.append(program.excess, np.ones(len(point.b)))
            if len(band):
                # At first, some of many full rows tell the curvature well enough.
                every = max(
                    1, len(band) // (6 * program.width + 1000) * (done < 4) * program.is_full
                )
                some = band[::every]
                step = downhill(program.system(some, self.damping[some] / every), pull)
            point, surplus = self._moved(point, surplus, step)
            program.latest = point
            # Where the band's terms fix w, Newton's own forecast is the better guide.
            is_forecast_good = len(band) > 2 * program.width and gap > 1e-7
            enough = 1e-2 * min(gap, 0.1) * program.worth(point) * is_forecast_good
            if not float(pull @ step) > max(enough, 1e-28 * float(squared)):
                break
            if self.leash < np.inf and abs(surplus - start).mean() > self.leash:
                break
        return point, surplus

    def _moved(self, point: Iterate, surplus: Floats, step: Floats) -> tuple[Iterate, Floats]:
        """To where the slope along a step is about 0. That is monotone and piecewise linear."""
        program = self.program
        w, b = step[: program.width], step[program.width :]
        rise = program.margins(Iterate(point.alpha, b, w)) + program.shifts(b)
        wanted, rate = (self.edge - surplus) / self.damping, rise / self.damping
        along, growth = (point.w - program.held_w) @ w + program.price @ b, w @ w
        fall, length = point.alpha @ rise - along, 1.0
        (short, below), (long, above) = (0.0, -fall), (np.inf, np.inf)
        for _ in range(60):
            alpha = (wanted - length * rate).clip(0, program.upper)
            slope = along + length * growth - alpha @ rise
            if not abs(slope) > 0.1 * fall > 0:
                break
            if slope < 0:
                short, below, above = length, slope, above / 2
            else:
                long, above, below = length, slope, below / 2 if long < np.inf else below
            share = below / (below - above)
            length = 4 * length if long == np.inf else short + (long - short) * share
        return Iterate(alpha, point.b + length * b, point.w + length * w), surplus + length * rise


def relative_gap(program: FeatureProgram, point: Iterate, surplus: Floats) -> float:
    half, slack = point.w @ point.w / 2, (-surplus).clip(0)
    dual = point.alpha @ (program.target - program.ridge * point.alpha / 2) - half
    if program.terms.loss.is_constraint:
        return float(max(slack.max(), abs(half - dual) / half))
    primal = half + program.terms.loss.total(surplus, program.cost) + program.price @ point.b
    return float(abs((primal - dual) / primal))
