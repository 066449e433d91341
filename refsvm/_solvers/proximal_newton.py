"""The primal on explicit features, under any penalty: by Newton's method, or by interior points."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import NamedTuple, TypeAlias

import numpy as np

from refsvm._runtime import job
from refsvm._solvers.curvature import WIDEST, Curvature, Rows
from refsvm._solvers.interior_point import HingeSum
from refsvm._solvers.lasso import lasso_step
from refsvm._trusted.arithmetic.arrays import Floats, Indices
from refsvm._trusted.formulations.losses import HINGE, LOGISTIC, SQUARED_HINGE, Loss

MOST_STEPS = 1000

FEW_COLUMNS = 200
"""Of more, an L1 part leaves most at 0. Then the work starts with a few, and takes in others."""

Curve: TypeAlias = Callable[[Floats, Floats], tuple[float, Floats, Floats]]
"""From surpluses and costs: the sum of the losses, the rates at which they fall, and their bend."""


def _squared_hinge(surplus: Floats, cost: Floats) -> tuple[float, Floats, Floats]:
    slack = (-surplus).clip(0)
    return float(cost @ slack**2), 2 * cost * slack, 2 * cost * (surplus <= 0)


def _logistic(surplus: Floats, cost: Floats) -> tuple[float, Floats, Floats]:
    decay = np.exp(-abs(surplus))
    likelier = 1 / (1 + decay)
    slope = np.where(surplus > 0, decay * likelier, likelier)
    # Far on the wrong side the loss is straight, and a step along it would have no end.
    bend = decay * likelier**2 + slope * 1e-12
    return float(cost @ ((-surplus).clip(0) + np.log1p(decay))), cost * slope, cost * bend


class Answer(NamedTuple):
    v: Floats
    alpha: Floats
    doubt: float = 0.0
    """About the share by which its objective is too high; 0 where it is worth a proof."""


class NewtonStep(NamedTuple):
    answer: Answer
    """The optimum of the quadratic model. Its alpha sums to a slope of the penalty, as L1 needs."""
    gain: float
    """What the model's slope promised."""
    v: Floats
    """Where the step ended."""
    alpha: Floats


@dataclass(frozen=True)
class Form(ABC):
    """min sum of l1 |v| + ridge v^2 / 2, + sum of cost * loss(rows v - target).

    v holds w and b. A row carries its term's sign, and a free b has no l1 and no ridge.
    """

    rows: Rows
    target: Floats
    cost: Floats
    l1: Floats
    ridge: Floats

    @abstractmethod
    def answers_from(self, start: Floats) -> Iterator[Answer]:
        """Ever better ones. `start` is a v that may be near."""

    @abstractmethod
    def _alpha_at_zero(self) -> Floats: ...

    def answers(self, v: Floats) -> Iterator[Answer]:
        """Ever better ones, found on a working set of columns where an L1 part allows that.

        A column is taken in where its sum exceeds its L1 penalty, so that 0 is not best for it.
        """
        alpha, width = self._alpha_at_zero(), self.rows.X.shape[1]
        if not alpha.any():
            yield Answer(0 * v, alpha)
            return
        if width <= FEW_COLUMNS or not self.l1.any():
            yield from self.answers_from(v)
            return
        l1, entries = self.l1[:width], np.arange(len(v)).reshape(-1, width)

        def excesses(alpha: Floats) -> Floats:
            return abs(self.rows.sums(alpha)).reshape(-1, width).max(axis=0) - l1

        excess, columns = excesses(alpha), np.flatnonzero((l1 == 0) | v[entries].any(axis=0))
        for round_ in count():
            wanted = np.flatnonzero(excess > 0)
            wanted = wanted[np.argsort(-excess[wanted])][: max(FEW_COLUMNS // 2, len(columns))]
            columns = np.union1d(columns, wanted if len(columns) + len(wanted) else [0])
            columns = columns if 2 * len(columns) < width else np.arange(width)
            own = entries[:, columns].ravel()
            part = replace(
                self, rows=self.rows.on_columns(columns), l1=self.l1[own], ridge=self.ridge[own]
            )
            for answer in part.answers_from(v[own]):
                v, excess = np.zeros_like(v), excesses(answer.alpha)
                v[own] = answer.v
                is_slack, excess[columns] = excess[columns] < -0.2 * l1[columns], 0
                if answer.doubt < 1e-2 and excess.max() > 1e-11 + answer.doubt**0.5:
                    break
                yield answer._replace(v=v)
            else:
                return
            # Columns leave only in the early rounds, so that the later ones cannot go in a circle.
            is_small = abs(v[entries[:, columns]]).max(axis=0) <= 1e-3 * abs(v[self.l1 > 0]).max()
            if round_ < 20 and (is_spare := is_slack & is_small).mean() > 0.2:
                columns = columns[~is_spare]

    def better_than_zero(self, guess: Floats) -> Floats:
        """The guess, if the method can gain by starting from it. Otherwise 0."""
        return np.zeros(len(guess))

    def _penalty(self, v: Floats) -> float:
        return float(self.l1 @ abs(v) + self.ridge @ v**2 / 2)


@dataclass(frozen=True)
class HingeForm(Form):
    softness: Floats | float = 0.0
    """The dual pays softness * alpha^2 / 2, which rounds off the hinge's corner."""

    def _alpha_at_zero(self) -> Floats:
        return self.cost * (self.target > 0)

    def answers_from(self, start: Floats) -> Iterator[Answer]:
        columns: Indices = np.flatnonzero(self.l1)
        of_rows = self.rows, self.target, *self.rows.box(self.cost)
        of_columns = columns, np.zeros(len(columns)), 2 * self.l1[columns]
        hinges = HingeSum(self.ridge, -self.l1, *of_rows, *of_columns, self.softness)
        for point, earlier in hinges.points(float((self.cost * abs(self.target)).sum())):
            v, alpha = self.rows.centred(point.free), hinges.alpha(point)
            gap = point.gap / (self._penalty(v) + abs(np.vdot(alpha, self.target)))
            job.report(f"solving by interior points: the gap is about {gap:.0e}")
            if gap > 1e-11:
                yield Answer(v, alpha, gap)
                continue
            sparse = v.copy()
            sparse[hinges.at_corner(point, earlier)] = 0
            yield Answer(sparse, hinges.rounded(point, earlier))
            if gap < 1e-14:
                yield Answer(v, alpha)
            if gap < 1e-20:
                return


@dataclass(frozen=True)
class SmoothForm(Form):
    curve: Curve
    held: Floats | float = 0.0
    """What the multipliers of some rows that are left out sum to."""

    def _alpha_at_zero(self) -> Floats:
        return self.curve(-self.target, self.cost)[1]

    def better_than_zero(self, guess: Floats) -> Floats:
        paid = self._penalty(guess) + self.curve(self.rows.times(guess) - self.target, self.cost)[0]
        is_better = paid < self.curve(-self.target, self.cost)[0]
        if not is_better:
            return np.zeros(len(guess))
        return guess if self.l1.any() else self.rows.centred(guess)

    def answers_from(self, start: Floats) -> Iterator[Answer]:
        return (step.answer for step in self.steps(start))

    def steps(self, v: Floats) -> Iterator[NewtonStep]:
        """Proximal Newton: each step minimises the penalty plus a quadratic model of the losses."""
        rows, endings, accuracy, factor = self.rows, 0, 0.03, None
        surplus = rows.times(v) - self.target
        paid, alpha, bend = self.curve(surplus, self.cost)
        for _ in range(MOST_STEPS):
            job.checkpoint()
            value = self._penalty(v) + abs(paid) + float(np.finfo(float).tiny)
            slope = self.ridge * v - rows.sums(alpha) - self.held
            curvature = Curvature(rows, bend, self.ridge)
            if self.l1.any():
                step, tidy = lasso_step(v, slope, curvature, self.l1, value)
            else:
                step = tidy = rows.centred(curvature.solver(0, accuracy, factor)(-slope))
                factor = curvature.factor or factor
            rise = rows.times(step)
            gain = float(-slope @ step - self.l1 @ (abs(v + step) - abs(v)))
            if not np.isfinite(gain):
                return
            job.report(f"solving by Newton's method: a step gains about {gain / value:.0e}")
            doubt = gain / value if gain > 1e-9 * value else 0
            answer = Answer(v + tidy, alpha - rows.bent(bend, rise), doubt)
            after = self.curve(surplus + rise, self.cost)
            loss = after[0] - paid + self._penalty(v + step) - self._penalty(v)
            if loss - np.sum(self.held * step) > 1e-14 * value - gain / 4:
                share, after = self._best_share(v, step, surplus, rise, gain)
                v, surplus = v + share * step, surplus + share * rise
            elif tidy is step:
                v, surplus = v + step, surplus + rise
            else:
                v, surplus = v + tidy, rows.times(v + tidy) - self.target
                after = self.curve(surplus, self.cost)
            paid, alpha, bend = after
            yield NewtonStep(answer, gain, v, alpha)
            accuracy = float(np.clip(np.sqrt(abs(gain) / value), 1e-6, 0.03))
            endings += gain <= 1e-15 * value
            if endings == 3:
                return

    def _best_share(
        self, v: Floats, step: Floats, surplus: Floats, rise: Floats, gain: float
    ) -> tuple[float, tuple[float, Floats, Floats]]:
        """How much to take of a step that goes too far, by regula falsi, and the curve there."""
        low, high, share = (0.0, -gain), (1.0, np.inf), 1.0
        for _ in range(100):
            moved, there = v + share * step, self.curve(surplus + share * rise, self.cost)
            pull = self.ridge * moved + self.l1 * np.sign(moved) - self.held
            slope = float(pull @ step - np.vdot(there[1], rise))
            low, high = ((share, slope), high) if slope < 0 else (low, (share, slope))
            if abs(slope) <= gain / 20 or high[0] - low[0] < 1e-9 * high[0]:
                break
            share = low[0] + (high[0] - low[0]) * min(max(low[1] / (low[1] - high[1]), 0.1), 0.9)
        return share, there


@dataclass(frozen=True)
class SquaredHingeForm(SmoothForm):
    curve: Curve = _squared_hinge

    def answers_from(self, start: Floats) -> Iterator[Answer]:
        """At a large cost Newton's method finds the margin's rows a few at a time.

        Interior points do not mind the cost, so they take over if it crawls.
        """
        doubts = []
        for answer in super().answers_from(start):
            yield answer
            doubts.append(answer.doubt)
            if len(doubts) > 4 and min(doubts[-3:]) > doubts[-4] / 4 > 0 and len(start) <= WIDEST:
                break
        else:
            return
        # No row pays more than all of them do at v = 0, and that limits its alpha.
        cap = 4 * np.sqrt(self.cost * self.curve(-self.target, self.cost)[0])
        soft = HingeForm(self.rows, self.target, cap, self.l1, self.ridge, 1 / (2 * self.cost))
        for answer in soft.answers_from(start):
            yield answer
            if not answer.doubt:
                break
        yield from super().answers_from(answer.v)


FORMS: dict[Loss, Callable[[Rows, Floats, Floats, Floats, Floats], Form]] = {
    HINGE: HingeForm,
    SQUARED_HINGE: SquaredHingeForm,
    LOGISTIC: partial(SmoothForm, curve=_logistic),
}
