"""The soft margin, (24)-(26), with weights, and with other losses and intercepts."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Labels, Number
from refsvm._trusted.formulations.classes import class_weights, require_two, signs
from refsvm._trusted.formulations.losses import HINGE, SQUARED_HINGE
from refsvm._trusted.formulations.problem import Penalised, Single
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Kernel

LOSSES = {"hinge": HINGE, "squared_hinge": SQUARED_HINGE}


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Weighted(Penalised):
    """Soft-margin classification, with any number of classes. Classes of no weight are dropped."""

    classes: Labels
    class_weight: Mapping[Any, Number] | None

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
        y, classes, group = validation.labels(y, self._read_rows(X, kernel))
        self._read_costs(C, sample_weight, intercept, intercept_scaling)
        weights = class_weights(class_weight, classes.tolist(), group, self.sample_weight)
        present = np.unique(group[self._live()])
        if weights is not None:
            present = present[[weights[label] > 0 for label in classes[present].tolist()]]
        self._set(
            y=y,
            classes=classes[present],
            class_weight=weights,
            loss=validation.choice(loss, "loss", LOSSES),
        )
        require_two(self.classes, had=len(classes), or_more=not isinstance(self, Single))

    def __str__(self) -> str:
        is_weighted = self.sample_weight is not None or bool(self.class_weight)
        return self._formula(LOSSES[self.loss].formula.format("hinge"), is_weighted)


class SoftMargin(Weighted, Single):
    """Equations (24)-(26): min |w|^2 / 2 + C * sum of weight * hinge. The larger label is positive.

    `loss` is "hinge" or "squared_hinge". `intercept` is "free", "none" or "penalized", which adds
    (b / intercept_scaling)^2 / 2. A row's weight is its `sample_weight` times its class's entry in
    `class_weight`, which is a mapping from label, or "balanced" for equal totals in each class.
    """

    _tag = "soft_margin"

    @cached_property
    def _terms(self) -> Terms:
        live = self._live()
        live = live[(self.y[live] == self.classes[0]) | (self.y[live] == self.classes[1])]
        sign = signs(self.y[live], self.classes)
        negative, positive = map(self._class_cost, self.classes.tolist())
        return Terms(
            self.X,
            self.kernel,
            live,
            sign,
            y=sign,
            loss=LOSSES[self.loss],
            intercept=self._intercept,
            rates=(negative, positive),
            weight=self._weights(live),
        )

    def _class_cost(self, label: Any) -> Fraction:
        return Fraction(self.C) * Fraction(self.class_weight[label] if self.class_weight else 1)
