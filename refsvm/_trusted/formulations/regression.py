"""Regression with the epsilon-insensitive loss."""

from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.formulations.losses import HINGE, SQUARED_HINGE
from refsvm._trusted.formulations.problem import Single
from refsvm._trusted.formulations.terms import Terms, Tube
from refsvm._trusted.kernels import Kernel

REGRESSION_LOSSES = {"epsilon_insensitive": HINGE, "squared_epsilon_insensitive": SQUARED_HINGE}


class Regression(Single):
    """min |w|^2 / 2 + C * sum of weight * max(|y - f(x)| - epsilon, 0).

    `loss` is "epsilon_insensitive" or "squared_epsilon_insensitive". The rest is as in SoftMargin.
    """

    _tag = "regression"
    _losses = REGRESSION_LOSSES
    _has_targets = True

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        C: Any = 1,
        epsilon: Any = 0.1,
        kernel: Kernel | None = None,
        sample_weight: Any = None,
        loss: str = "epsilon_insensitive",
        intercept: str = "free",
        intercept_scaling: Any = 1,
        penalty: str = "l2",
        l1_ratio: Any = None,
    ) -> None:
        self._read(locals())

    @cached_property
    def _terms(self) -> Terms:
        parts = {"loss": REGRESSION_LOSSES[self.loss], "penalty": self._penalty}
        return tube(self, intercept=self._intercept, epsilon=self.epsilon, **parts)

    def __str__(self) -> str:
        slack = f"max(|y - f(x)| - {nearest(self.epsilon):g}, 0)"
        return self._formula(REGRESSION_LOSSES[self.loss].formula.format(slack))


def tube(problem: Single, **parts: Any) -> Terms:
    """Two terms for each row, one for each side of the tube."""
    live = problem._live()
    return Tube(
        problem.X,
        problem.kernel,
        live,
        sign=np.repeat([1.0, -1.0], len(live)),
        y=np.tile(problem.y[live], 2),
        rates=(Fraction(problem.C),) * 2,
        weight=problem._weights(np.tile(live, 2)),
        size=typical_deviation(approximate(problem.y[live])),
        **parts,
    )


def typical_deviation(y: Floats) -> float:
    """The lower median distance from y's lower median, among the targets that differ from that.

    Targets that differ only by rounding are equal. Where all are, it is their size, up to 1.
    """
    middle = np.sort(y)[(len(y) - 1) // 2]
    with np.errstate(over="ignore"):
        distances = np.sort(abs(y - middle).clip(max=np.finfo(float).max))
    distances = distances[distances > abs(middle) * 2.0**-50]
    if not len(distances):
        return float(min(abs(middle), 1) or 1)
    is_lone = len(distances) == 1  # One wild target must not loosen the others.
    return float(min(distances[0], 1) if is_lone else distances[(len(distances) - 1) // 2])
