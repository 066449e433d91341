"""Newton's method on the primal, for a loss with no corner. With an L1 part it is proximal."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from refsvm._runtime import job
from refsvm._solvers.curvature import Curvature
from refsvm._solvers.lasso import lasso_step
from refsvm._solvers.program import Iterate, Program
from refsvm._trusted.arithmetic.arrays import Floats

MOST_STEPS = 1000


class Answer(NamedTuple):
    point: Iterate
    doubt: float
    """About the share by which its objective is too high. It is 0 where a proof is worth trying."""


def searched(
    program: Program, point: Iterate, margins: Floats, step: Floats, rise: Floats
) -> tuple[Iterate, Floats]:
    """The point along a step at which the objective is about level, and its margins.

    `rise` is what the whole step adds to the margins. The L1 penalty is replaced by its chord,
    which is above it as far as the step goes. The root is found by the Illinois method.
    """
    v, growth = point.v, np.vdot(program.ridge * step, step)
    along = np.vdot(program.ridge * v + program.price, step)
    along += np.vdot(program.l1, abs(v + step) - abs(v))
    fall, length = np.vdot(point.alpha, rise) - along, 1.0
    (short, below), (long, above) = (0.0, -fall), (np.inf, np.inf)
    for tries in range(60):
        moved = margins + length * rise
        alpha = program.alpha_at(moved)
        slope = along + length * growth - np.vdot(alpha, rise)
        is_at_end = slope < 0 and length == 1 and program.l1.any()
        if is_at_end or tries == 59 or not abs(slope) > 0.1 * fall > 0:
            break
        if slope < 0:
            short, below, above = length, slope, above / 2
        else:
            long, above, below = length, slope, below / 2 if long < np.inf else below
        length = 4 * length if long == np.inf else short + (long - short) * below / (below - above)
    return Iterate(alpha, v + length * step), moved


def newton_steps(program: Program, v: Floats) -> Iterator[tuple[Answer, bool]]:
    """Each step minimises the penalty plus a quadratic model of the losses.

    An answer is the optimum of that model, since its alpha sums to a slope of the penalty, as a
    proof under L1 needs. It comes with whether the model was too ill-conditioned to be solved.
    """
    rows, endings, accuracy, curvature = program.rows, 0, 0.03, None
    margins = rows.times(v)
    point = Iterate(program.alpha_at(margins), v)
    for _ in range(MOST_STEPS):
        job.checkpoint()
        v, worth, bend = point.v, program.worth(point) + 1e-300, program.bend(point.alpha)
        residual = program.residual(point)
        curvature = Curvature(rows, bend, program.ridge, earlier=curvature)
        if program.l1.any():
            step, is_stuck = lasso_step(v, -residual, curvature, program.l1, worth)
        else:
            step, is_stuck = curvature.downhill(residual, accuracy), False
        rise = rows.times(step)
        gain = float(residual @ step - program.l1 @ (abs(v + step) - abs(v))) / worth
        if not np.isfinite(gain):
            return
        job.report(f"solving by Newton's method: a step gains about {gain:.0e}")
        modelled = Iterate(point.alpha - rows.bent(bend, rise), v + step)
        yield Answer(modelled, gain if gain > 1e-9 else 0), is_stuck
        endings += gain <= 1e-15
        if endings == 3:
            return
        point, margins = searched(program, point, margins, step, rise)
        accuracy = min(max(abs(gain) ** 0.5, 1e-6), 0.03)
