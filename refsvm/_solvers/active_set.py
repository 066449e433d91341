"""From a rough answer to a large program to an accurate one, by solving a part of it exactly.

The part is the free terms, those on the wrong side of the margin, and those nearest to it. The
rest stay at their bounds. If one of those then turns out wrong, it joins the next part.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from refsvm._runtime import job
from refsvm._solvers import tuning
from refsvm._solvers.interior_point import interior_points
from refsvm._solvers.program import GramProgram, Iterate, Program, without
from refsvm._solvers.smo import polished
from refsvm._trusted.arithmetic.arrays import Floats, Indices

REFINEMENTS = 6


def cross_over(
    program: Program, start: Iterate, sides: Indices, rounds: int = 12
) -> tuple[Iterate, bool]:
    """From a near optimum to one that is right to the last digits, by solving on its free terms.

    `sides` is -1 where alpha is taken to be 0, 1 at the top, and 0 where it is free.

    Each further round moves the terms that contradict their side. The least wrong round is
    returned, with whether nothing was wrong in it.
    """
    best, least, point = start, np.inf, start
    noise = 1e-12 * program.size
    for _ in range(rounds):
        job.checkpoint()
        alpha = np.where(sides == 0, point.alpha, np.where(sides < 0, 0.0, program.upper))
        try:
            point = _solve_free(
                program, Iterate(alpha, point.b, point.w), np.flatnonzero(sides == 0)
            )
        except np.linalg.LinAlgError:
            break
        slopes = program.slopes(point)
        leaves = (sides != 0) & (sides * slopes > noise)
        following = np.where(point.alpha < 0, -1, np.where(point.alpha > program.upper, 1, sides))
        following[leaves] = 0
        wrong = int(np.count_nonzero(following != sides))
        if wrong < least and np.isfinite(slopes).all():
            best, least = point, wrong
        if not wrong or wrong > min(10 + 4 * least, 100 + np.count_nonzero(sides == 0) / 4):
            break
        sides = following
    is_done = least == 0 and abs(slopes[sides == 0]).max(initial=0) <= 1e4 * noise
    return Iterate(best.alpha.clip(0, program.upper), best.b, best.w), bool(is_done)


def _solve_free(program: Program, point: Iterate, free: Indices) -> Iterate:
    """Damped Newton steps, which tend to the nearest solution where there are many."""
    if not len(free):
        return Iterate(point.alpha, point.b, point.w + program.w_residual(point))
    damping = program.ridge[free] + 1e-12 * (program.diagonal[free].max() or 1.0)
    newton, previous = program.newton(free, damping), np.inf
    for _ in range(REFINEMENTS):
        residual = -program.slopes(point)[free]
        size = np.abs(residual).max()
        if size > previous / 2 and size < 1e-9:
            break
        move, b, w = newton(residual, program.imbalance(point), program.w_residual(point))
        alpha = point.alpha.copy()
        alpha[free] += move
        point, previous = Iterate(alpha, point.b + b, point.w + w), size
    return point


Method: TypeAlias = Callable[[Program, Iterate], Iterate | None]
"""From a part and a start to the part's optimum, or to None if the method fails."""

POLISH_FROM, POLISH = 1200, 1e-5
"""SMO first takes a part this large this far, so that one factorisation is often enough."""

SMALL_PART = 600
"""Interior points take a few hundredths of a second at most on so many terms."""

PATIENCE = 6
"""So many rounds may pass without halving the worst slope."""

NOISE = 1e-11
"""A slope below this share of the targets' size is taken for 0."""


def finish(
    program: Program, point: Iterate, method: Method, spare: int, most: int, rounds: int
) -> tuple[Iterate, bool]:
    """The last iterate, and whether it is optimal as far as the program's slopes tell.

    A part has `spare` terms besides the doubtful ones, and at most `most` in all.
    """
    chosen, slopes, worst = np.arange(0), program.slopes(point), []
    for _ in range(rounds):
        job.report("finishing on the free support vectors")
        chosen = _nearest(program.sides(point), slopes, chosen, spare, most)
        start = Iterate(point.alpha[chosen], point.b, point.w)
        solved = method(program.part(chosen, point), start)
        if solved is None:
            break
        alpha = point.alpha.copy()
        alpha[chosen] = solved.alpha
        point = program.latest = Iterate(alpha, solved.b, solved.w)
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


def by_active_set(part: Program, start: Iterate) -> Iterate | None:
    """Quick, from a start that has most terms on their final sides."""
    if isinstance(part, GramProgram) and len(part) >= POLISH_FROM:
        start = polished(part, start, POLISH * part.unit, 5 * len(part))[0]
    return _crossed(part, start)


def _crossed(part: Program, start: Iterate, rounds: int = 12) -> Iterate | None:
    point, is_done = cross_over(part, start, part.sides(start), rounds)
    return point if is_done and _is_feasible(part, point) else None


def by_pairs(part: Program, start: Iterate) -> Iterate | None:
    """SMO to a gap of about 1e-9, for as long as a factorisation would take. Then that is made."""
    if isinstance(part, GramProgram) and len(part) >= POLISH_FROM:
        tolerance = 1e-9 * part.worth(start) / part.cost.sum()
        most = part.free_count(start) ** 3 // (150 * len(part))
        if tolerance > 1e-11 * part.size and most > 5 * len(part):
            # It goes on only if its pace on the way to POLISH promises to get there.
            start, is_done = polished(part, start, POLISH * part.unit, most // 4)
            if is_done:
                start, is_done = polished(part, start, tolerance, most)
            return start if is_done else _crossed(part, start)
    return by_active_set(part, start)


def by_interior(part: Program, start: Iterate) -> Iterate | None:
    """Some twenty factorisations, from any start, however singular the free terms are."""
    for inner, sides in interior_points(part):
        point, is_done = cross_over(part, inner, sides)
        if is_done and _is_feasible(part, point):
            return point
    return inner if _is_feasible(part, inner) else None


def by_either(part: Program, start: Iterate) -> Iterate | None:
    quick = by_active_set(part, start) if len(part) > SMALL_PART else _crossed(part, start, 4)
    return quick or by_interior(part, start)


def by_size(part: Program, start: Iterate) -> Iterate | None:
    """The quick methods, and for a small part the sure one too."""
    return by_pairs(part, start) if len(part) > SMALL_PART else by_either(part, start)


def whole(program: Program) -> Iterator[Iterate]:
    """The interior point method on every term, finished at each of its milestones."""
    for point, sides in interior_points(program):
        finished, is_done = cross_over(program, point, sides)
        yield finished
        if not is_done and len(program) > tuning.current.few_terms:
            yield point
    yield point


def _worst(program: Program, point: Iterate, slopes: Floats, chosen: Indices) -> float:
    """The largest slope that a term outside the part should not have."""
    sides = program.sides(point)
    return float(without(chosen, np.where(sides == 0, abs(slopes), sides * slopes)).max())


def _nearest(sides: Indices, slopes: Floats, before: Indices, spare: int, most: int) -> Indices:
    """The last part is kept as far as there is room, so that terms do not come and go."""
    safety = np.where(sides == 0, -np.inf, -sides * slopes)
    safety[before] = safety[before].clip(max=0)
    count = min(int(np.count_nonzero(safety <= 0)) + spare, most, len(sides))
    return np.sort(np.argpartition(safety, count - 1)[:count])


def _is_feasible(part: Program, point: Iterate) -> bool:
    allowed = 1e-9 * (point.alpha.sum() + abs(part.price).sum())
    return bool(abs(part.imbalance(point)).sum() <= allowed < np.inf)
