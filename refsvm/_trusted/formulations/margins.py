"""The lecture's problems: the hard and soft margins, (8)-(9) and (24)-(26), and the hinge form."""

from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any

from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.formulations.losses import HARD, HINGE, LOGISTIC, SQUARED_HINGE
from refsvm._trusted.formulations.problem import BaseProblem, Single
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Kernel
from refsvm.equations import cost_of_lambda


class HardMargin(Single):
    """Equations (8)-(9): min |w|^2 / 2 subject to y f(x) >= 1. The larger label is positive."""

    _tag = "hard_margin"

    def __init__(self, X: Any, y: Any, *, kernel: Kernel | None = None) -> None:
        self._read(locals())

    @cached_property
    def _terms(self) -> Terms:
        return self._margins(1, HARD)

    def __str__(self) -> str:
        return f"min 1/2 |w|^2 subject to y f(x) >= 1  ({self.kernel}, free intercept)"


LOSSES = {"hinge": HINGE, "squared_hinge": SQUARED_HINGE, "logistic": LOGISTIC}


class Weighted(BaseProblem):
    """Soft-margin classification, with any number of classes."""

    _losses = LOSSES

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        C: Any = 1,
        kernel: Kernel | None = None,
        sample_weight: Any = None,
        class_weight: Mapping[Any, Any] | str | None = None,
        loss: str = "hinge",
        intercept: str = "free",
        intercept_scaling: Any = 1,
        penalty: str = "l2",
        l1_ratio: Any = None,
    ) -> None:
        self._read(locals())

    def __str__(self) -> str:
        return self._formula(LOSSES[self.loss].formula.format("hinge"))


class SoftMargin(Weighted, Single):
    """Equations (24)-(26): min |w|^2 / 2 + C * sum of weight * hinge. The larger label is positive.

    `loss` is "hinge", "squared_hinge" or "logistic". With the linear kernel, `penalty="l1"` puts
    |w|_1 in place of |w|^2 / 2, and "elasticnet" mixes the two, with `l1_ratio` of the first.
    `intercept` is "free", "none" or "penalized", which makes b / intercept_scaling one more weight.
    A row's weight is its `sample_weight` times its class's entry in `class_weight`, which is a
    mapping from label, or "balanced" for equal totals in each class.
    """

    _tag = "soft_margin"

    @cached_property
    def _terms(self) -> Terms:
        loss = LOSSES[self.loss]
        return self._margins(self.C, loss, penalty=self._penalty, intercept=self._intercept)


class Hinge(Single):
    """Equation (34): min sum of hinge + lam |w|^2. Its w and b are those of C = 1 / (2 lam)."""

    _tag = "hinge"

    def __init__(self, X: Any, y: Any, *, lam: Any, kernel: Kernel | None = None) -> None:
        self._read(locals())

    @cached_property
    def _terms(self) -> Terms:
        cost = cost_of_lambda(Fraction(self.lam))
        return self._margins(cost, HINGE, objective_scale=1 / cost)

    def __str__(self) -> str:
        return f"min sum hinge + {nearest(self.lam):g} * |w|^2  ({self.kernel}, free intercept)"
