"""Mehrotra's predictor-corrector interior point method, and two kinds of problem for it.

Every problem has multipliers that must stay within bounds. The method keeps each bound's `room` and
its `price` positive, and drives their products to 0. A problem supplies only Newton's step.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from refsvm._runtime import job
from refsvm._solvers.curvature import Curvature, Rows
from refsvm._solvers.program import Iterate, Program
from refsvm._trusted.arithmetic.arrays import Flags, Floats, Indices

MOST_STEPS = 200

MILESTONES = (1e-7, 1e-11, 1e-15)
"""The relative gaps at which an iterate is handed out, to be finished on its active set."""

DIRECTIONS = np.array([[1.0], [-1.0]])
"""As a multiplier rises, its room above 0 grows, and its room below the top shrinks."""


@dataclass(frozen=True)
class Point:
    free: Floats
    """The variables that have no bounds, such as w and b."""
    room: Floats
    """The distance from each bound. In a box, the first line is the multipliers themselves."""
    price: Floats
    infeasibility: float = 1.0
    """The share that is left of the start's error in the linear equations."""

    @cached_property
    def gap(self) -> float:
        return float(np.vdot(self.room, self.price))

    def closing(self, earlier: "Point") -> Flags:
        """The bounds that the optimum will lie on: their room falls as fast as the gap does."""
        return self.room / earlier.room < np.sqrt(self.gap / earlier.gap)


Step: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]
"""From `aim`, the steps in `free` and `room`, if each price becomes aim - price / room * step."""


def central_path(point: Point, linearised: Callable[[Point], Step]) -> Iterator[Point]:
    """The points that follow a start, until the method breaks down or the caller has had enough."""
    largest = 1e40 * point.room.max()
    for _ in range(MOST_STEPS):
        job.checkpoint()
        try:
            point, length = _following(point, linearised(point))
        except np.linalg.LinAlgError:
            return
        is_sane = 0 < point.gap < np.inf and np.isfinite(point.free).all()
        if not (is_sane and length > 1e-12 and point.room.max() < largest):
            return
        yield point


def _following(point: Point, step: Step) -> tuple[Point, float]:
    """The predictor aims at a gap of 0. How far it gets tells the corrector what gap to aim at."""
    room, price = point.room, point.price
    ratio = price / room

    def towards(aim: Floats, caution: float) -> tuple[float, Floats, Floats, Floats]:
        free_step, room_step = step(aim)
        price_step = aim - price - ratio * room_step
        steepest = -min((room_step / room).min(), (price_step / price).min())
        return 1 / max(steepest / caution, 1), free_step, room_step, price_step

    length, _, room_step, price_step = towards(np.zeros(room.shape), 1)
    reachable = np.vdot(room + length * room_step, price + length * price_step)
    centre = max(reachable / point.gap, 0) ** 3 * point.gap / room.size
    length, free_step, room_step, price_step = towards(
        (centre - room_step * price_step) / room, 0.995
    )
    following = Point(
        point.free + length * free_step,
        room + length * room_step,
        price + length * price_step,
        point.infeasibility * (1 - length),
    )
    return following, length


def interior_points(program: Program) -> Iterator[tuple[Iterate, Indices]]:
    """Ever better iterates, with a guess at where alpha ends: -1 at 0, 1 at the top, else 0."""
    point, milestones, offsets = _start(program), list(MILESTONES), len(program.price)
    directions = DIRECTIONS[: len(point.room)]

    def iterate(point: Point) -> Iterate:
        return Iterate(point.room[0], point.free[:offsets], point.free[offsets:])

    def linearised(point: Point) -> Step:
        now = program.latest = iterate(point)
        newton = program.newton(slice(None), program.ridge + (point.price / point.room).sum(axis=0))
        slopes, residuals = program.slopes(now), (program.imbalance(now), program.w_residual(now))

        def step(aim: Floats) -> tuple[Floats, Floats]:
            alpha, b, w = newton(directions[:, 0] @ aim - slopes, *residuals)
            return np.concatenate((b, w)), directions * alpha

        return step

    for point in central_path(point, linearised):  # noqa: B020
        gap = point.gap / (program.worth(iterate(point)) + np.finfo(float).tiny)
        job.report(f"solving by interior points: the gap is about {min(gap, 1):.0e}")
        if point.infeasibility < 1e-4 and gap < milestones[0]:
            yield iterate(point), _sides(program, point)
            milestones = [milestone for milestone in milestones if milestone <= gap]
            if not milestones:
                return
    yield iterate(point), _sides(program, point)


def _start(program: Program) -> Point:
    size = program.size
    if program.is_boxed:
        room = np.stack([program.upper / 2] * 2)
    else:
        room = np.minimum(program.cost, 1 / (program.diagonal.mean() or 1.0))[None] * size
    return Point(np.zeros(len(program.price) + program.width), room, np.full(room.shape, size))


def _sides(program: Program, point: Point) -> Indices:
    """A bound is active where its price is larger than what is left of its room, in like units."""
    size = program.size
    free_alpha = np.minimum(program.upper, point.room[0].max())
    if program.is_boxed:
        inside = np.minimum(*point.room)
        free_alpha = np.minimum(free_alpha, max(2 * inside.max(), size / program.diagonal.mean()))
    active = point.price / size > point.room / free_alpha
    return active[1] * 1 - active[0] if len(active) == 2 else active[0] * -1


@dataclass(frozen=True)
class HingeSum:
    """min v' Q v / 2 + linear . v + the hinges of the rows + those of some weights.

    The rows pay the greatest alpha . (target - rows v) among the alphas from `least` to `most`.
    With a `least` of 0 that is the hinge loss. The weight v_j of one of `columns` pays
    cap * max(v_j - corner, 0), since r |v_j| is -r v_j + 2 r max(v_j, 0).
    """

    quadratic: Curvature | Floats
    """Q, or its diagonal. Only a diagonal goes with any rows."""
    linear: Floats
    rows: Rows
    target: Floats
    least: Floats
    most: Floats
    columns: Indices
    corner: Floats
    cap: Floats
    softness: Floats | float = 0.0
    """The rows pay softness * alpha^2 / 2 less."""

    def points(self, size: float) -> Iterator[tuple[Point, Point]]:
        """Ever closer to the optimum, from a gap of about `size`. Each comes with an earlier one.

        That has a gap some hundreds of times larger, for `rounded` and `at_corner`.
        """
        middle = self.rows.middle(self.least, self.most)
        below, above = middle - self.least, self.most - middle
        room = np.stack([self._joined(each, self.cap / 2) for each in (below, above)])
        target = self._joined(self.target, -self.corner)
        product = max(size, float(room[0] @ abs(target))) / max(len(target), 1)
        price = (-DIRECTIONS * target).clip(0) + product / room
        earlier = milestone = Point(np.zeros(len(self.linear)), room, price)
        for point in central_path(earlier, self._linearised) if len(target) else ():
            if point.gap < milestone.gap / 100:
                earlier, milestone = milestone, point
            yield point, earlier

    def alpha(self, point: Point) -> Floats:
        """Each is measured from its nearer bound, which keeps its digits under a huge cost."""
        below, above = map(self._of_rows, point.room)
        return np.where(below <= above, self.least + below, self.most - above)

    def rounded(self, point: Point, earlier: Point) -> Floats:
        """The same, with those that are on their way to a bound put there."""
        to_least, to_most = map(self._of_rows, point.closing(earlier))
        return np.select([to_least > 0, to_most > 0], [self.least, self.most], self.alpha(point))

    def at_corner(self, point: Point, earlier: Point) -> Indices:
        """The columns whose weights are on their way to their corners."""
        return self.columns[~point.closing(earlier)[:, self._count :].any(axis=0)]

    @cached_property
    def _is_open(self) -> Flags:
        """The alphas that have any room. The method knows nothing of the others."""
        return self.least < self.most

    @cached_property
    def _count(self) -> int:
        return int(np.count_nonzero(self._is_open))

    def _joined(self, of_rows: Floats, of_columns: Floats) -> Floats:
        return np.concatenate((of_rows[self._is_open], of_columns))

    def _of_rows(self, joined: Floats) -> Floats:
        values = np.zeros(self.least.shape)
        values[self._is_open] = joined[: self._count]
        return values

    def _linearised(self, point: Point) -> Step:
        rows, columns, count, v = self.rows, self.columns, self._count, point.free
        stiffness = (point.price / point.room).sum(axis=0)
        stiffness[:count] += self.softness
        ease = 1 / stiffness
        bend, more, alpha = self._of_rows(ease), np.zeros(len(v)), self.alpha(point)
        more[columns] = ease[count:]
        Q = self.quadratic
        curvature = Q if isinstance(Q, Curvature) else Curvature(rows, bend, Q)
        solve = curvature.solver(more)

        def without_rows(rise: Floats, pull: Floats) -> tuple[Floats, Floats]:
            return solve(pull), rise

        newton = curvature.newton(more) if count else without_rows
        short = self.target - rows.times(v) - self.softness * alpha
        beyond = v[columns] - self.corner

        def pull(v: Floats, alpha: Floats, of_columns: Floats) -> Floats:
            sums = rows.sums(alpha) - (Q.times(v) if isinstance(Q, Curvature) else Q * v)
            sums[columns] -= of_columns
            return sums

        residual = pull(v, alpha, point.room[0, count:]) - self.linear
        repair = rows.repair(bend, alpha)

        def step(aim: Floats) -> tuple[Floats, Floats]:
            move, change, net = np.zeros(len(v)), repair, aim[0] - aim[1]
            rise, of_columns = short + self._of_rows(net), ease[count:] * (beyond + net[count:])
            # The corrector solves again, to mend the rounding of the first time.
            for _ in range(4 if aim.any() else 1):
                extra, changed = newton(rise, residual + pull(move, change, of_columns))
                move, change, rise = move + extra, change + changed, 0 * rise
                of_columns = of_columns + ease[count:] * extra[columns]
            return move, DIRECTIONS * self._joined(change, of_columns)

        return step
