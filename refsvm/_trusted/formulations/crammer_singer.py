"""Crammer and Singer's SVM: a score for each class, and one problem for all of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np

from refsvm._errors import InputError
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Indices, Number
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.formulations.intercepts import intercept_named
from refsvm._trusted.formulations.losses import HINGE
from refsvm._trusted.formulations.multiclass import Multiclass
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Kernel


@dataclass(frozen=True, init=False, repr=False, eq=False)
class CrammerSinger(Multiclass):
    """min sum of |w_k|^2 / 2 + C * sum of weight * hinge(lead), with a score f_k for each class.

    A row's lead is its own class's score, less the best of the others. The class with the largest
    score is predicted; in a tie, the smallest label. The kernel is linear, and `intercept` is
    "none" or "penalized". The weights are SoftMargin's, but a class whose `class_weight` is 0
    keeps its score, as in LIBLINEAR.
    """

    C: Number
    intercept: str
    intercept_scaling: Number

    _tag = "crammer_singer"
    _format_version = 2

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        C: Any = 1,
        kernel: Kernel | None = None,
        sample_weight: Any = None,
        class_weight: Mapping[Any, Any] | str | None = None,
        intercept: str = "none",
        intercept_scaling: Any = 1,
    ) -> None:
        self._read_classes(y, self._read_rows(X, kernel), sample_weight, class_weight)
        if not self.kernel._has_weights:
            raise InputError(f"Crammer-Singer takes the linear kernel, and not the {self.kernel}.")
        self._set(
            classes=np.unique(self.y[self._live()]),
            C=validation.positive(C, "C"),
            intercept=validation.choice(
                intercept, "For Crammer-Singer, intercept", ("none", "penalized")
            ),
            intercept_scaling=validation.positive(intercept_scaling, "intercept_scaling"),
        )

    @cached_property
    def parts(self) -> Mapping[Any, Any]:
        """The keys of a model's parts. A class has no problem of its own, so each has this one."""
        return MappingProxyType(dict.fromkeys(self.classes.tolist(), self))

    @cached_property
    def _rows(self) -> Terms:
        """A term for each row of positive weight. Its f is the row's lead."""
        weight, C = self._row_weights(), Fraction(self.C)
        live = np.arange(self.X.shape[0]) if weight is None else np.flatnonzero(weight > 0)
        return Terms(
            self.X,
            self.kernel,
            live,
            sign=np.ones(len(live)),
            y=np.ones(len(live)),
            loss=HINGE,
            intercept=intercept_named(self.intercept, self.intercept_scaling),
            rates=(C, C),
            weight=None if weight is None else weight[live],
        )

    @cached_property
    def _own(self) -> Indices:
        """For each of those rows, the place of its label in `classes`."""
        return np.searchsorted(self.classes, self.y[self._rows.live])

    def __str__(self) -> str:
        intercept = self._rows.intercept
        penalty = self._rows.penalty.formula(intercept.formula)
        return (
            f"min sum over {len(self.classes)} classes of ({penalty}) + "
            f"{nearest(self.C):g} * sum {'weight * ' * self._is_weighted}hinge of the lead  "
            f"(Crammer-Singer, {intercept})"
        )
