"""One step of proximal Newton: min slope . step + step' H step / 2 + sum of l1 |v + step|.

Proximal gradient steps find which weights are 0 and the signs of the others. With those fixed the
problem is a linear system. Both need only products with H, so that the work grows as the data does.
Where H is too ill-conditioned for that, interior points take over.
"""

from dataclasses import dataclass

import numpy as np

from refsvm._runtime import job
from refsvm._solvers.curvature import WIDEST, Curvature, Rows
from refsvm._solvers.interior_point import HingeSum
from refsvm._trusted.arithmetic.arrays import Floats

MOST_ROUNDS = 100

GRADIENT_STEPS = 12
"""So many are taken between two solves of the linear system."""


def lasso_step(
    v: Floats, slope: Floats, curvature: Curvature, l1: Floats, size: float
) -> tuple[Floats, Floats]:
    """The step, and the same with the weights that it takes all but to 0 taken there.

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
            break
        # Interior points take about as long as a dozen factorisations.
        if done >= 3 and len(v) <= WIDEST and curvature.work > 2 * len(v) ** 3:
            if lasso.left() > 10 * enough:
                return _by_interior_points(v, slope, curvature, l1, size)
            break
    step = lasso.x - v
    return step, step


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
        """Newton's step on the weights that are not 0. One that would cross 0 stops there."""
        face = np.flatnonzero((self.x != 0) | (self.l1 == 0))
        if not len(face):
            return False
        accuracy = max(np.sqrt(enough / max(self.left(), enough)) / 2, 0.03)
        step = self.curvature.solved_on(face, -self._subgradient(), accuracy)
        for share in 0.3 ** np.arange(4):
            x = self.x + share * step
            x[x * self.x * self.l1 < 0] = 0
            bent, _, loss = self._trial(x)
            if loss < 0:
                self.x, self.slope = x, self.slope + bent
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


def _by_interior_points(
    v: Floats, slope: Floats, curvature: Curvature, l1: Floats, size: float
) -> tuple[Floats, Floats]:
    columns, none = np.flatnonzero(l1), np.zeros(0)
    no_rows = Rows(np.zeros((0, len(v)))), none, none, none
    hinges = HingeSum(curvature, slope - l1, *no_rows, columns, -v[columns], 2 * l1[columns])
    step, zeros = np.zeros_like(v), columns[:0]
    for point, earlier in hinges.points(size):
        step, zeros = point.free, hinges.at_corner(point, earlier)
        gain = float(step @ curvature.times(step))
        if point.gap <= max(1e-18 * size, 1e-3 * gain * min(1, gain / size)):
            break
    tidy = step.copy()
    tidy[zeros] = -v[zeros]
    # Where the pattern is not clear yet, zeros would undo the step.
    change = tidy - step
    is_clear = change @ curvature.times(change) <= 1e-3 * step @ curvature.times(step)
    return step, tidy if is_clear or abs(slope @ change) < 1e-12 * size else step
