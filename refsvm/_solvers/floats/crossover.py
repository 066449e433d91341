"""From a near optimum to one that is right to the last digits, by solving on its free terms."""

import numpy as np

from refsvm._runtime import job
from refsvm._solvers.programs.program import Iterate, Program
from refsvm._trusted.arithmetic.arrays import Indices

REFINEMENTS = 6


def cross_over(
    program: Program, start: Iterate, sides: Indices, rounds: int = 12
) -> tuple[Iterate, bool]:
    """`sides` is -1 where alpha is taken to be 0, 1 at the top, and 0 where it is free.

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
