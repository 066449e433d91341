"""The soft margin, (24)-(26), with weights, and with other losses and intercepts."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from refsvm._trusted import validation
from refsvm._trusted.formulations.classes import Classified
from refsvm._trusted.formulations.losses import HINGE, SQUARED_HINGE
from refsvm._trusted.formulations.problem import Penalised, Single
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Kernel

LOSSES = {"hinge": HINGE, "squared_hinge": SQUARED_HINGE}


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Weighted(Penalised, Classified):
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
    ) -> None:
        self._read_classes(y, self._read_rows(X, kernel), sample_weight, class_weight)
        self._read_costs(C, intercept, intercept_scaling)
        self._set(loss=validation.choice(loss, "loss", LOSSES))

    def __str__(self) -> str:
        return self._formula(LOSSES[self.loss].formula.format("hinge"), self._is_weighted)


class SoftMargin(Weighted, Single):
    """Equations (24)-(26): min |w|^2 / 2 + C * sum of weight * hinge. The larger label is positive.

    `loss` is "hinge" or "squared_hinge". `intercept` is "free", "none" or "penalized", which adds
    (b / intercept_scaling)^2 / 2. A row's weight is its `sample_weight` times its class's entry in
    `class_weight`, which is a mapping from label, or "balanced" for equal totals in each class.
    """

    _tag = "soft_margin"

    @cached_property
    def _terms(self) -> Terms:
        return self._margins(self.C, loss=LOSSES[self.loss], intercept=self._intercept)
