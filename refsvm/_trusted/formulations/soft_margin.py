"""The soft margin, (24)-(26), with weights, and with other losses and intercepts."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from refsvm._trusted import validation
from refsvm._trusted.formulations.classes import Classified
from refsvm._trusted.formulations.logistic import LOGISTIC
from refsvm._trusted.formulations.losses import HINGE, SQUARED_HINGE
from refsvm._trusted.formulations.problem import Single, WithLoss
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Kernel

LOSSES = {"hinge": HINGE, "squared_hinge": SQUARED_HINGE, "logistic": LOGISTIC}


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Weighted(WithLoss, Classified):
    """Soft-margin classification, with any number of classes."""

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
        self._read_classes(y, self._read_rows(X, kernel), sample_weight, class_weight)
        self._read_costs(C, intercept, intercept_scaling)
        self._read_penalty(penalty, l1_ratio)
        self._set(loss=validation.choice(loss, "loss", LOSSES))

    def __str__(self) -> str:
        return self._formula(LOSSES[self.loss].formula.format("hinge"), self._is_weighted)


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
        return self._margins(self.C, loss=loss, penalty=self._penalty, intercept=self._intercept)
