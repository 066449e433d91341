"""The binary and regression problems, as users state them."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np

from refsvm._errors import InputError
from refsvm._trusted import validation
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.rationals import Array, Number, nearest
from refsvm._trusted.formulations.classes import class_weights, require_two, signs
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Kernel, Precomputed, checked_kernel
from refsvm.equations.losses import cost_of_lambda

INTERCEPTS = ("free", "none", "penalized")
LOSSES = ("hinge", "squared_hinge")
REGRESSION_LOSSES = ("epsilon_insensitive", "squared_epsilon_insensitive")


@dataclass(frozen=True, init=False, repr=False, eq=False)
class BaseProblem:
    """What every problem has. `str` gives its formula."""

    X: Array
    y: Array
    kernel: Kernel

    def __repr__(self) -> str:
        rows, columns = self.X.shape
        return f"<{type(self).__name__} on {rows} x {columns}: {self}>"

    def _set(self, **fields: Any) -> None:
        vars(self).update(fields)

    def _with(self, **changes: Any) -> Self:
        """A copy that shares the other fields. The changes are not validated."""
        copy = object.__new__(type(self))
        copy._set(**self.__getstate__() | changes)
        return copy

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def _read_rows(self, X: Any, kernel: Any) -> int:
        kernel = checked_kernel(kernel)
        if np.shape(X) == (0,) if isinstance(X, np.ndarray) else isinstance(X, list) and not X:
            raise InputError("X has no rows.")
        X = validation.matrix(X)
        if 0 in X.shape:
            raise InputError(f"X has no {'columns' if X.shape[0] else 'rows'}.")
        if isinstance(kernel, Precomputed) and X.shape[0] != X.shape[1]:
            raise InputError(f"A precomputed kernel needs a square X, but its shape is {X.shape}.")
        self._set(X=validation.table(X) if isinstance(kernel, Precomputed) else X, kernel=kernel)
        return int(X.shape[0])


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Penalised(BaseProblem):
    """A problem that pays C for its losses."""

    C: Number
    sample_weight: Array | None
    loss: str
    intercept: str
    intercept_scaling: Number

    def _read_costs(self, C: Any, sample_weight: Any, intercept: Any, scaling: Any) -> None:
        if isinstance(C, float) and np.isposinf(C):
            raise InputError("C is inf; it must be a finite number. For no slack, use HardMargin.")
        if sample_weight is not None:
            sample_weight = validation.vector(sample_weight, "sample_weight", self.X.shape[0])
            for row in np.flatnonzero(sample_weight < 0)[:1]:
                validation.positive(sample_weight[row], f"sample_weight[{row}]", or_zero=True)
            if not np.any(sample_weight > 0):
                raise InputError("Every sample_weight is zero, so no row is left to fit.")
        self._set(
            C=validation.positive(C, "C"),
            sample_weight=sample_weight,
            intercept=validation.choice(intercept, "intercept", INTERCEPTS),
            intercept_scaling=validation.positive(scaling, "intercept_scaling"),
        )

    def _live(self) -> Array:
        if self.sample_weight is None:
            return np.arange(self.X.shape[0])
        return np.flatnonzero(self.sample_weight > 0)

    def _general(self, live: Array, point: Array, rates: Any, **rest: Any) -> Terms:
        return Terms(
            self.X,
            self.kernel,
            live,
            point,
            rates=exact.fractions(exact.objects(rates)),
            weight=None if self.sample_weight is None else self.sample_weight[live[point]],
            power=2 if self.loss.startswith("squared") else 1,
            intercept=self.intercept,
            intercept_scaling=self.intercept_scaling,
            **rest,
        )

    def _formula(self, loss: str, weighted: bool) -> str:
        scaling = nearest(self.intercept_scaling)
        penalty, intercept = {
            "free": ("", "free intercept"),
            "none": ("", "no intercept"),
            "penalized": (f" + 1/2 (b/{scaling:g})^2", "penalised intercept"),
        }[self.intercept]
        loss = "weight * " * weighted + loss + "^2" * self.loss.startswith("squared")
        return (
            f"min 1/2 |w|^2{penalty} + {nearest(self.C):g} * sum {loss}  "
            f"({self.kernel}, {intercept})"
        )


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Weighted(Penalised):
    """Soft-margin classification, with any number of classes. Classes of no weight are dropped."""

    classes: Array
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
            classes=validation.frozen(classes[present]),
            class_weight=weights,
            loss=validation.choice(loss, "loss", LOSSES),
        )
        self._require_classes(had=len(classes))

    def _require_classes(self, had: int) -> None:
        require_two(self.classes, had, or_more=True)

    def _class_cost(self, label: Any) -> Fraction:
        return Fraction(self.C) * Fraction(self.class_weight[label] if self.class_weight else 1)

    def __str__(self) -> str:
        return self._formula("hinge", self.sample_weight is not None or bool(self.class_weight))


class SoftMargin(Weighted):
    """Equations (24)-(26): min |w|^2 / 2 + C * sum of weight * hinge. The larger label is positive.

    `loss` is "hinge" or "squared_hinge". `intercept` is "free", "none" or "penalized", which adds
    (b / intercept_scaling)^2 / 2. A row's weight is its `sample_weight` times its class's entry in
    `class_weight`, which is a mapping from label, or "balanced" for equal totals in each class.
    """

    def _require_classes(self, had: int) -> None:
        require_two(self.classes, had)

    @cached_property
    def _terms(self) -> Terms:
        live = self._live()
        live = live[(self.y[live] == self.classes[0]) | (self.y[live] == self.classes[1])]
        sign = signs(self.y[live], self.classes)
        rates = [self._class_cost(label) for label in self.classes.tolist()]
        return self._general(live, np.arange(len(live)), rates, sign=sign, y=sign)


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Unweighted(BaseProblem):
    """Two classes, as the lecture has them."""

    classes: Array

    def __init__(self, X: Any, y: Any, *, kernel: Kernel | None = None) -> None:
        y, classes, _ = validation.labels(y, self._read_rows(X, kernel))
        require_two(classes, len(classes))
        self._set(y=y, classes=classes)

    def _general(self, **rest: Any) -> Terms:
        rows, sign = np.arange(len(self.y)), signs(self.y, self.classes)
        return Terms(self.X, self.kernel, rows, rows, sign, sign, **rest)


class HardMargin(Unweighted):
    """Equations (8)-(9): min |w|^2 / 2 subject to y f(x) >= 1. The larger label is positive."""

    @cached_property
    def _terms(self) -> Terms:
        return self._general()

    def __str__(self) -> str:
        return f"min 1/2 |w|^2 subject to y f(x) >= 1  ({self.kernel}, free intercept)"


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Hinge(Unweighted):
    """Equation (34): min sum of hinge + lam |w|^2. Its w and b are those of C = 1 / (2 lam)."""

    lam: Number

    def __init__(self, X: Any, y: Any, *, lam: Any, kernel: Kernel | None = None) -> None:
        super().__init__(X, y, kernel=kernel)
        self._set(lam=validation.positive(lam, "lam"))

    @cached_property
    def _terms(self) -> Terms:
        cost = cost_of_lambda(Fraction(self.lam))
        return self._general(rates=exact.objects([cost, cost]), objective_scale=1 / cost)

    def __str__(self) -> str:
        return f"min sum hinge + {nearest(self.lam):g} * |w|^2  ({self.kernel}, free intercept)"


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Regression(Penalised):
    """min |w|^2 / 2 + C * sum of weight * max(|y - f(x)| - epsilon, 0).

    `loss` is "epsilon_insensitive" or "squared_epsilon_insensitive". The rest is as in SoftMargin.
    """

    epsilon: Number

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
    ) -> None:
        self._set(
            y=validation.vector(y, "y", self._read_rows(X, kernel)),
            epsilon=validation.positive(epsilon, "epsilon", or_zero=True),
            loss=validation.choice(loss, "loss", REGRESSION_LOSSES),
        )
        self._read_costs(C, sample_weight, intercept, intercept_scaling)

    @cached_property
    def _terms(self) -> Terms:
        live = self._live()
        point, sign = np.tile(np.arange(len(live)), 2), np.repeat([1.0, -1.0], len(live))
        return self._general(
            live, point, [self.C, self.C], sign=sign, y=self.y[live[point]], epsilon=self.epsilon
        )

    def __str__(self) -> str:
        loss = f"max(|y - f(x)| - {nearest(self.epsilon):g}, 0)"
        return self._formula(loss, self.sample_weight is not None)


Single: TypeAlias = HardMargin | SoftMargin | Hinge | Regression
"""A problem with one decision function."""
