"""From a rough answer to a quadratic program to an accurate one, by solving on its free terms.

For a large program that is done on a part: the free terms, those on the wrong side of the margin,
and those nearest to it. The rest stay at their bounds. If one of those then turns out wrong, it
joins the next part.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from refsvm._runtime import job
from refsvm._solvers import tuning
from refsvm._solvers.interior_point import CentralPath
from refsvm._solvers.program import Iterate, Program, without
from refsvm._trusted.arithmetic.arrays import Flags, Floats, Indices

Method: TypeAlias = Callable[[Program, Iterate], Iterate | None]
"""From a part and a start it gives the part's optimum, or None if it fails."""

MILESTONES = (1e-7, 1e-11, 1e-15)
"""The relative gaps at which interior points pause, to try a cross-over."""

REFINEMENTS = 6

PATIENCE = 6
"""So many parts may be solved without halving the worst slope."""

NOISE = 1e-11
"""A slope below this share of the targets' size is taken for 0."""


def cross_over(
    program: Program, start: Iterate, sides: Indices, rounds: int = 12
) -> tuple[Iterate, bool]:
    """From a near optimum and a guess at its `sides`, to one that is right to the last digits.

    Each further round moves the terms that contradict their side. The least wrong round is
    returned, with whether it is the optimum.
    """
    best, fewest, point = start, np.inf, start
    noise = 1e-12 * program.size
    for _ in range(rounds):
        job.checkpoint()
        is_free = sides == 0
        try:
            point = _solve_free(program, program.snapped(point.alpha, sides), point.v, is_free)
        except np.linalg.LinAlgError:
            break
        slopes = program.slopes(point)
        following = sides + (point.alpha > program.most) - (point.alpha < program.least)
        following[sides * slopes > noise] = 0
        wrong = int(np.count_nonzero(following != sides))
        if wrong < fewest and np.isfinite(slopes).all():
            best, fewest = point, wrong
        if not wrong or wrong > min(10 + 4 * fewest, 100 + program.rows.ties(is_free) / 4):
            break
        sides = following
    is_done = fewest == 0 and abs(slopes[is_free]).max(initial=0) <= 1e4 * noise
    best = Iterate(best.alpha.clip(program.least, program.most), best.v)
    return best, bool(is_done) and _is_feasible(program, best)


def _solve_free(program: Program, alpha: Floats, v: Floats, is_free: Flags) -> Iterate:
    """Damped Newton steps, which tend to the nearest solution where there are many."""
    largest = (program.diagonal * is_free).max() or 1.0
    newton = program.newton(is_free / (program.softness + 1e-12 * largest))
    point, previous = Iterate(alpha, v), np.inf
    for _ in range(REFINEMENTS):
        slopes = program.slopes(point)
        error = abs(slopes[is_free]).max(initial=0)
        if previous < np.inf and (error <= 1e-14 * program.size or previous / 2 < error < 1e-9):
            break
        move, change = newton(-slopes, program.residual(point))
        point, previous = Iterate(point.alpha + change, point.v + move), error
    return point


def _is_feasible(program: Program, point: Iterate) -> bool:
    """Whether the multipliers meet the offsets' equalities."""
    is_offset = program.ridge == 0
    allowed = 1e-9 * (abs(point.alpha).sum() + abs(program.price[is_offset]).sum())
    return bool(abs(program.residual(point)[is_offset]).sum() <= allowed < np.inf)


def _milestones(program: Program) -> Iterator[tuple[Iterate, Indices]]:
    """Some interior points with the guess at their sides, of which the last is the best."""
    path, aims = CentralPath(program), list(MILESTONES)
    for point in path:
        if (gap := path.relative_gap) < aims[0] and path.infeasibility < 1e-4:
            yield point, path.sides()
            if not (aims := [aim for aim in aims if aim <= gap]):
                return
    yield path.point, path.sides()


def whole(program: Program) -> Iterator[Iterate]:
    """The interior point method on every term, with a cross-over at each of its milestones."""
    for point, sides in _milestones(program):
        finished, is_done = cross_over(program, point, sides)
        yield finished
        if program.rows.classes > 1:
            # The model of groups is its weights, so alpha can afford to lie on its bounds.
            point = Iterate(program.snapped(point.alpha, sides), point.v)
        if not is_done and len(program) > tuning.current.few_terms:
            yield point
    yield point


def by_interior(part: Program, start: Iterate) -> Iterate | None:
    """It takes some twenty factorisations from any start, however singular the free terms are."""
    for inner, sides in _milestones(part):
        point, is_done = cross_over(part, inner, sides)
        if is_done:
            return point
    return inner if _is_feasible(part, inner) else None


def by_cross_over(part: Program, start: Iterate, rounds: int = 4) -> Iterate | None:
    """It is quick, from a start that has most terms on their final sides."""
    point, is_done = cross_over(part, start, part.sides(start), rounds)
    return point if is_done else None


def by_either(part: Program, start: Iterate) -> Iterate | None:
    return by_cross_over(part, start) or by_interior(part, start)


def finish(
    program: Program, point: Iterate, method: Method, spare: int, most: int, rounds: int
) -> tuple[Iterate, bool]:
    """The last iterate, and whether it is optimal as far as the program's slopes tell.

    A part has `spare` rows besides the doubtful ones, and at most `most` in all.
    """
    chosen, slopes, worst = np.arange(0), program.slopes(point), []
    for _ in range(rounds):
        job.report("finishing on the free support vectors")
        chosen = _nearest(program, point, slopes, chosen, spare, most)
        solved = method(program.part(chosen, point), Iterate(point.alpha[..., chosen], point.v))
        if solved is None:
            break
        alpha = point.alpha.copy()
        alpha[..., chosen] = solved.alpha
        point = program.latest = Iterate(alpha, solved.v)
        slopes = program.slopes(point)
        if 0 < _worst(program, point, slopes, chosen) < 10 * program.margin_error:
            program.sharpen(point)
            slopes = program.slopes(point)
        worst.append(_worst(program, point, slopes, chosen))
        if worst[-1] <= NOISE * program.size:
            return point, True
        if min(worst) > min(worst[:-PATIENCE], default=np.inf) / 2:
            break
        if all(later < earlier / 2 for earlier, later in pairwise(worst)):
            chosen = chosen[:0]  # While every round gains, small parts will do.
    return point, False


def _worst(program: Program, point: Iterate, slopes: Floats, chosen: Indices) -> float:
    """The largest slope that a term outside the part should not have."""
    sides = program.sides(point)
    return float(without(chosen, np.where(sides == 0, abs(slopes), sides * slopes)).max())


def _nearest(
    program: Program, point: Iterate, slopes: Floats, before: Indices, spare: int, most: int
) -> Indices:
    """The next part. It keeps the last one as far as there is room, so that rows do not cycle."""
    sides = program.sides(point)
    safety = program.rows.clearance(np.where(sides == 0, -np.inf, -sides * slopes))
    safety[before] = safety[before].clip(max=0)
    count = min(int(np.count_nonzero(safety <= 0)) + spare, most, len(program))
    return np.sort(np.argpartition(safety, count - 1)[:count])
