"""A problem on explicit features, and its two methods: one for the hinge, one for smooth losses."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from refsvm._runtime import job
from refsvm._solvers.curvature import Curvature
from refsvm._solvers.kinks import Kinks
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices
from refsvm._trusted.formulations.logistic import LOGISTIC
from refsvm._trusted.formulations.losses import SQUARED_HINGE, Loss

MOST_STEPS = 1000


def _squared_hinge(surplus: Floats) -> tuple[Floats, Floats, Floats]:
    slack = (-surplus).clip(0)
    return slack**2, 2 * slack, np.where(surplus <= 0, 2.0, 0.0)


def _logistic(surplus: Floats) -> tuple[Floats, Floats, Floats]:
    decay = np.exp(-abs(surplus))
    likelier = 1 / (1 + decay)
    slope = np.where(surplus > 0, decay * likelier, likelier)
    # Far on the wrong side the loss is straight, and a step along it would have no end.
    return (-surplus).clip(0) + np.log1p(decay), slope, decay * likelier**2 + slope * 1e-12


SMOOTH: dict[Loss, Callable[[Floats], tuple[Floats, Floats, Floats]]] = {
    SQUARED_HINGE: _squared_hinge,
    LOGISTIC: _logistic,
}
"""At a cost of 1: the loss, the rate at which it falls, and its second derivative."""


class Answer(NamedTuple):
    v: Floats
    alpha: Floats
    doubt: float = 0.0
    """About the share by which its objective is too high; 0 where it is worth a proof."""


@dataclass(frozen=True)
class Form:
    """min sum of l1 |v| + ridge v^2 / 2, + sum of cost * loss(rows v - target).

    v holds w and b. A row carries its term's sign, and a free b has no l1 and no ridge.
    """

    rows: FloatMatrix
    target: Floats
    cost: Floats
    loss: Loss
    l1: Floats
    ridge: Floats

    def on(self, columns: Indices) -> "Form":
        rows = self.rows[:, columns]
        return replace(self, rows=rows, l1=self.l1[columns], ridge=self.ridge[columns])

    def answers(self, start: Floats) -> Iterator[Answer]:
        """Ever better ones. `start` is a v that may be near."""
        if self.loss is not LOGISTIC and self.target.max() <= 0:
            return iter([Answer(np.zeros_like(start), np.zeros_like(self.cost))])
        return self._by_newton(start) if self.loss in SMOOTH else self._by_interior_points()

    def _penalty(self, v: Floats) -> float:
        return float(self.l1 @ abs(v) + self.ridge @ v**2 / 2)

    def _by_interior_points(self) -> Iterator[Answer]:
        """r |v| is -r v, plus a kink of room 2 r."""
        count, columns = len(self.cost), np.flatnonzero(self.l1)
        target = np.r_[self.target, np.zeros(len(columns))]
        room = np.r_[self.cost, 2 * self.l1[columns]]
        kinks = Kinks(self.ridge, -self.l1, self.rows, columns, target, room)
        for point, earlier in kinks.points(float(self.cost @ abs(self.target))):
            v, alpha = point.v, point.multipliers[:count]
            value = self._penalty(v) + self.cost @ (self.target - self.rows @ v).clip(0)
            job.report(f"solving by interior points: the gap is about {point.gap / value:.0e}")
            if point.gap > 1e-11 * value:
                yield Answer(v, alpha, point.gap / value)
                continue
            (is_empty, is_full), sparse = point.ends(earlier), v.copy()
            sparse[columns[~(is_empty | is_full)[count:]]] = 0
            yield Answer(
                sparse, np.select([is_empty, is_full], [0, room], point.multipliers)[:count]
            )
            if point.gap < 1e-14 * value:
                yield Answer(v, alpha)
            if point.gap < 1e-20 * value:
                return

    def _by_newton(self, v: Floats) -> Iterator[Answer]:
        """Proximal Newton: each step minimises the penalty plus a quadratic model of the losses.

        The model's own multipliers sum to a slope of the penalty, as the dual of L1 needs them to.
        """
        curve, endings = SMOOTH[self.loss], 0
        for _ in range(MOST_STEPS):
            job.checkpoint()
            surplus = self.rows @ v - self.target
            paid, alpha, bend = (self.cost * each for each in curve(surplus))
            value, slope = self._penalty(v) + paid.sum(), self.ridge * v - alpha @ self.rows
            exact, step = self._step(v, slope, Curvature(self.rows, bend, self.ridge), value)
            rise = self.rows @ exact
            gain = -slope @ exact - self.l1 @ (abs(v + exact) - abs(v))
            if not np.isfinite(gain):
                return
            job.report(f"solving by Newton's method: a step gains about {gain / (value or 1):.0e}")
            yield Answer(v + step, alpha - bend * rise, gain / value if gain > 1e-9 * value else 0)
            endings += gain <= 1e-15 * value
            if endings == 3:
                return
            after = self._penalty(v + exact) + self.cost @ curve(surplus + rise)[0]
            is_enough = after <= value * (1 + 1e-14) - gain / 4
            v = v + (step if is_enough else exact * self._best_share(v, exact, surplus, rise))

    def _step(
        self, v: Floats, slope: Floats, bent: Curvature, size: float
    ) -> tuple[Floats, Floats]:
        """As it was found, and with the weights that it takes all but to 0 taken there."""
        columns = np.flatnonzero(self.l1)
        if not len(columns):
            return (step := bent.solver()(-slope)), step
        room = 2 * self.l1[columns]
        kinks = Kinks(bent, slope - self.l1, np.zeros((0, len(v))), columns, v[columns], room)
        exact, is_zero = np.zeros_like(v), np.zeros(len(columns), bool)
        for point, earlier in kinks.points(size):
            exact, is_zero = point.v, ~np.logical_or(*point.ends(earlier))
            gain = float(exact @ bent.times(exact))
            if point.gap <= max(1e-18 * size, 1e-3 * gain * min(1, gain / size)):
                break
        step = exact.copy()
        step[columns[is_zero]] = -v[columns[is_zero]]
        # Where the pattern is not clear yet, zeros would undo the step.
        is_clear = (step - exact) @ bent.times(step - exact) <= 1e-3 * exact @ bent.times(exact)
        return exact, step if is_clear or abs(slope @ (step - exact)) < 1e-12 * size else exact

    def _best_share(self, v: Floats, step: Floats, surplus: Floats, rise: Floats) -> float:
        """Of a step that goes too far. Bisection on the objective's slope."""
        low, high = 0.0, 1.0
        while high - low > 1e-9 * high > 1e-40:
            share = (low + high) / 2
            moved, rate = v + share * step, SMOOTH[self.loss](surplus + share * rise)[1]
            slope = (self.ridge * moved + self.l1 * np.sign(moved)) @ step - self.cost * rate @ rise
            low, high = (share, high) if slope < 0 else (low, share)
        return high
