"""A linear score for each class, and one problem for all of them."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from types import MappingProxyType
from typing import Any, ClassVar, cast

import numpy as np

from refsvm._errors import InputError
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Flags
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.formulations.groups import ClassOffsets, GroupLoss, LargestShortfall, Softmax
from refsvm._trusted.formulations.intercepts import Intercept
from refsvm._trusted.formulations.multiclass import Multiclass
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Kernel


class Scored(Multiclass):
    """A problem whose model has a part for each class, though it is solved in one piece."""

    _name: ClassVar[str]

    @cached_property
    def parts(self) -> Mapping[Any, Any]:
        """The keys of a model's parts, each with this problem."""
        return MappingProxyType(dict.fromkeys(self.classes.tolist(), self))

    @cached_property
    def _terms(self) -> Terms:
        raise NotImplementedError

    @property
    def _solvables(self) -> Mapping[Any, Any]:
        return {None: self}

    @property
    def _is_own(self) -> Flags:
        """For each class and live row, whether that is the row's label."""
        return cast(GroupLoss, self._terms.loss).is_own

    def _read(self, given: Mapping[str, Any]) -> None:
        super()._read(given)
        if not self.kernel._has_weights:
            raise InputError(f"{self._name} takes the linear kernel, and not the {self.kernel}.")

    def _groups(self, kind: type[GroupLoss]) -> Terms:
        """A group of terms for each row of positive weight."""
        weight = self._row_weights()
        live = np.arange(self.X.shape[0]) if weight is None else np.flatnonzero(weight > 0)
        is_own = np.searchsorted(self.classes, self.y[live]) == np.c_[: len(self.classes)]
        return Terms(
            self.X,
            self.kernel,
            live,
            sign=-np.ones(len(live)),
            y=np.where(is_own, 0.0, -kind.margin),
            loss=kind(is_own),
            penalty=self._penalty,
            intercept=self._intercept,
            rates=(Fraction(self.C),) * 2,
            weight=None if weight is None else weight[live],
        )

    def __str__(self) -> str:
        terms = self._terms
        return (
            f"min sum over {len(self.classes)} classes of "
            f"({terms.penalty.formula(terms.intercept.formula)}) + {nearest(terms.rates[0]):g} * "
            f"sum {'weight * ' * self._is_weighted}{terms.loss.formula}  "
            f"({self._name}, {terms.intercept})"
        )


class CrammerSinger(Scored):
    """min sum of |w_k|^2 / 2 + C * sum of weight * hinge(lead), with a score f_k for each class.

    A row's lead is its own class's score, less the best of the others. The class with the largest
    score is predicted; in a tie, the smallest label. The kernel is linear, and `intercept` is
    "none" or "penalized". The weights are SoftMargin's, but a class whose `class_weight` is 0
    keeps its score, as in LIBLINEAR.
    """

    _tag, _name = "crammer_singer", "Crammer-Singer"
    _first_version = 2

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
        validation.choice(intercept, "For Crammer-Singer, intercept", ("none", "penalized"))
        self._read(locals())
        self._set(classes=np.unique(self.y[self._live()]))

    @cached_property
    def _terms(self) -> Terms:
        return self._groups(LargestShortfall)


class Multinomial(Scored):
    """min sum of |w_k|^2 / 2 - C * sum of weight * log p(y | x), where p is the softmax of f(x).

    The class with the largest score f_k is predicted; in a tie, the smallest label. The kernel is
    linear. The weights, `penalty` and `intercept` are SoftMargin's. Adding one number to all of a
    row's scores changes no p, so whatever is proven about scores is about them less their mean.
    """

    _tag, _name = "multinomial", "Multinomial"
    _first_version = 3
    _is_rational = False

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        C: Any = 1,
        kernel: Kernel | None = None,
        sample_weight: Any = None,
        class_weight: Mapping[Any, Any] | str | None = None,
        intercept: str = "free",
        intercept_scaling: Any = 1,
        penalty: str = "l2",
        l1_ratio: Any = None,
    ) -> None:
        self._read(locals())

    @cached_property
    def _terms(self) -> Terms:
        terms = self._groups(Softmax)
        if not terms.offsets:
            return terms
        offsets = (ClassOffsets(is_own=cast(Softmax, terms.loss).is_own),)
        return replace(terms, intercept=Intercept("free intercepts", offsets))
