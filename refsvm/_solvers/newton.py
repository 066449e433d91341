"""Newton's method on the primal, for a loss with no corner.

With an L1 part it is proximal, and each step is a lasso problem. Gradient steps find which weights
are 0 and the signs of the others. With those fixed the problem is a linear system. Both need only
products with the Hessian, so that the work grows as the data does.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from refsvm._runtime import job
from refsvm._solvers.curvature import WIDEST, Curvature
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


MOST_ROUNDS = 100

GRADIENT_STEPS = 12
"""So many are taken between two solves of the linear system."""

SHARES = (1, 0.3, 0.1, 0.03)
"""These shares of a step on the signs are tried in turn."""

MOST_DROPS = 10
"""At most so many weights are taken to 0 one at a time, before gradient steps go on."""


def lasso_step(
    v: Floats, slope: Floats, curvature: Curvature, l1: Floats, size: float
) -> tuple[Floats, bool]:
    """Minimise slope . step + step' H step / 2 + l1 . |v + step|, where H is the curvature.

    It gives the step, and whether H is so ill-conditioned that interior points would be quicker.
    `size` is that of the objective. The nearer v is to the optimum, the more accurate is the step.
    """
    lasso = _Lasso(v, slope, curvature, l1)
    first = lasso.left()
    # However far v is, the slopes must be right to a few hundredths of l1, or the zeros are not.
    enough = min(
        first * min(1e-2, first / size), 1e-3 * float(np.median(l1**2 / lasso.scale)) * len(v)
    )
    enough = max(enough, 1e-24 * size)
    for done in range(1, MOST_ROUNDS):
        job.checkpoint()
        if lasso.descend(enough) or lasso.solve_on_signs(enough):
            return lasso.x - v, False
        # Once this has cost as much as several factorisations, interior points are the better way.
        if done >= 3 and curvature.work > 6 * curvature.cost:
            break
    return lasso.x - v, lasso.left() > 10 * enough and len(v) <= WIDEST


@dataclass
class _Lasso:
    x: Floats
    """v + step."""
    slope: Floats
    """That of the smooth part, at x."""
    curvature: Curvature
    l1: Floats

    def __post_init__(self) -> None:
        diagonal = self.curvature.diagonal
        self.scale = np.maximum(diagonal, 1e-12 * np.median(diagonal) or 1e-100)

    def left(self) -> float:
        """About how much there is still to gain."""
        subgradient = self._subgradient()
        return float(subgradient @ (subgradient / self.scale))

    def descend(self, enough: float) -> bool:
        """Gradient steps, of Barzilai and Borwein's length. Says whether they got far enough."""
        stiffness, value, values = 1.0, 0.0, [0.0]
        for _ in range(GRADIENT_STEPS):
            reach = 1 / (stiffness * self.scale)
            aim = self.x - reach * self.slope
            x = aim - aim.clip(-reach * self.l1, reach * self.l1)
            bent, bend, loss = self._trial(x)
            length = (x - self.x) @ (self.scale * (x - self.x))
            if not length > 0:
                return True
            # The objective may rise for a step or two, which is what makes such lengths fast.
            if value + loss < max(values[-5:]):
                self.x, self.slope, value = x, self.slope + bent, value + loss
                values.append(value)
                if self.left() <= enough:
                    return True
            stiffness = max(bend / length, 1e-3)
        return False

    def solve_on_signs(self, enough: float) -> bool:
        """Newton's step on the weights that are not 0. Says whether that got far enough.

        A weight that would cross 0 stops there. If that spoils the step, as where columns depend on
        each other, all stop when the first one does, and the step is found again without it.
        """
        for _ in range(MOST_DROPS):
            face = np.flatnonzero((self.x != 0) | (self.l1 == 0))
            accuracy = max(np.sqrt(enough / np.maximum(self.left(), enough)) / 2, 0.03)
            step = self.curvature.solved_on(face, -self._subgradient(), accuracy)
            crossing = np.where(step * self.x * self.l1 < 0, -self.x / step, np.inf)
            first = min(crossing.min(), 1)
            for share in [share for share in SHARES if share > first] + [first]:
                x = np.where(crossing <= share, 0, self.x + share * step)
                bent, _, loss = self._trial(x)
                if loss < 0:
                    self.x, self.slope = x, self.slope + bent
                    break
            if share > first or first == 1 or not loss < 0 or not self.curvature.is_formed:
                break
        return self.left() <= enough

    def _subgradient(self) -> Floats:
        """The shortest of the objective's slopes."""
        at_zero = self.slope.clip(-self.l1, self.l1)
        return self.slope - np.where(self.x == 0, at_zero, -self.l1 * np.sign(self.x))

    def _trial(self, x: Floats) -> tuple[Floats, float, float]:
        """For a move to x: the change in the slope, the curvature, and the objective's rise."""
        move = x - self.x
        bent = self.curvature.times(move)
        bend = float(move @ bent)
        return bent, bend, bend / 2 + (self.slope * move + self.l1 * (abs(x) - abs(self.x))).sum()
