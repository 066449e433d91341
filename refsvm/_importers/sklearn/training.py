"""The training data, both as an estimator's `fit` was given it and as its solver saw it."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.labels import Label
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices, Labels
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.arithmetic.sparse import dense

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

Estimator: TypeAlias = "BaseEstimator"

SAME_DATA = "Pass the data that it was fitted on."
ADVICE = "Give check_fitted the SVM alone, with the rows that it was fitted on."
NEAR = 1e-4
"""A transformer's fit_transform and transform may differ by this share of the data's range."""


@dataclass(frozen=True, eq=False)
class Fit:
    """An estimator with the arguments of its `fit`, in whatever types it takes."""

    estimator: Estimator
    X: Any
    y: Any
    weight: Any
    rows: Indices | None = None
    """The user's row numbers, where these rows are a selection."""
    is_derived: bool = False
    """Whether X is what refsvm made of the user's, by following a wrapper."""
    is_drawn: bool = False
    """Whether the weights count how often a wrapper drew each row."""
    may_replay: bool = False
    """Whether copies of a pipeline's transformers may be fitted, to see what they pass on."""
    doubt: str = ""
    """Why these may not be the arguments that the estimator got."""
    notes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return type(self.estimator).__name__

    @property
    def subject(self) -> str:
        """What a report is about, where no formula can be given."""
        return f"the problem of this {self.name}"

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)

    def doubted(self, reason: str) -> Self:
        """The first reason for doubt is the one that is reported."""
        return self if self.doubt or not reason else replace(self, doubt=f"{reason}. {ADVICE}")

    def noting(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))

    def on(self, rows: Indices) -> Self:
        """The same fit, on some of the rows."""
        weight = weights_of(self.weight, count_of(self.X))
        return replace(
            self,
            X=rows_of(self.X, rows),
            y=None if self.y is None else rows_of(self.y, rows),
            weight=None if weight is None else weight[rows],
            rows=self.numbers(rows),
            is_derived=True,
        )

    def numbers(self, rows: Indices) -> Indices:
        """The user's number for each of these rows."""
        return rows if self.rows is None else self.rows[rows]


class Training:
    """What an SVM's solver was handed. Under a kernel function, X is the Gram matrix.

    Raises InputError where these cannot be the data that the estimator was fitted on.
    """

    y: Labels | None = None
    classes: Labels | None = None

    def __init__(self, fit: Fit, has_targets: bool) -> None:
        self.fit = fit = fit.but(X=fit.X.tocsr()) if hasattr(fit.X, "tocsr") else fit
        kernel = getattr(fit.estimator, "kernel", None)
        values = dense(kernel(fit.X, fit.X)) if callable(kernel) else fit.X
        # The problem makes a copy of its own.
        self.X: FloatMatrix = validation.matrix(_in_float64(values), copy=False)
        _require_shape(fit, self.X)
        count = self.X.shape[0]
        if has_targets and fit.y is None:
            raise InputError(f"y is needed for a {fit.name}. {SAME_DATA}")
        if hasattr(fit.estimator, "classes_"):
            self.y = validation.labels(labels_of(fit.y), count)[0]
            self.classes = labels_of(fit.estimator.classes_)
        elif has_targets:
            self.y = approximate(validation.vector(_in_float64(labels_of(fit.y)), "y", count))
        self.weight = weight = weights_of(fit.weight, count)
        self.has_negative_weights = weight is not None and weight.min() < 0 < weight.max()
        if weight is not None and self.has_negative_weights:
            self.weight = weight.clip(0)
            self.fit = fit.noting("rows of negative weight are dropped, as in fit")
        self.live = np.arange(count) if self.weight is None else np.flatnonzero(self.weight)


def require_fitted(estimator: Estimator) -> None:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(estimator)
    except NotFittedError:
        name = type(estimator).__name__
        raise InputError(f"This {name} is not fitted. Call its fit(X, y) first.") from None


def classes_of(estimator: Estimator) -> list[Label]:
    return labels_of(getattr(estimator, "classes_", ())).tolist()


def weights_of(weight: Any, rows: int) -> Floats | None:
    if weight is None:
        return None
    weight = np.full(rows, weight) if np.isscalar(weight) else weight
    return approximate(validation.vector(_in_float64(weight), "sample_weight", rows))


def labels_of(y: Any) -> Labels:
    """The labels as an array. A single column becomes a vector, and dates become text."""
    with suppress(ValueError):
        y = np.asarray(y)
        y = y.astype(str) if y.dtype.kind == "M" else y
        return y[:, 0] if y.shape[1:] == (1,) else y
    return y


def count_of(X: Any) -> int:
    try:
        return int(X.shape[0]) if hasattr(X, "shape") else len(X)
    except (TypeError, IndexError):
        raise InputError(f"X must have rows, and {validation.shown(X)} has none.") from None


def rows_of(given: Any, rows: Indices) -> Any:
    """Rows of an array, a list, a sparse matrix or a data frame, in the same type."""
    from sklearn.utils import _safe_indexing

    return _safe_indexing(given.tocsr() if hasattr(given, "tocsr") else given, rows)


def converted(values: Any, dtype: type | str | None = "numeric") -> Any:
    """An array or CSR matrix, as scikit-learn's own validation makes it."""
    from sklearn.utils import check_array

    with warnings.catch_warnings(action="ignore"):
        return check_array(values, "csr", dtype=dtype, ensure_all_finite=False, ensure_2d=False)


def _in_float64(values: Any) -> Any:
    """What cannot be converted is left for refsvm's validation, which names the place."""
    with suppress(ValueError, TypeError, OverflowError):
        return values if values is None else converted(values, np.float64)
    return values


def _require_shape(fit: Fit, X: FloatMatrix) -> None:
    estimator, name = fit.estimator, fit.name
    rows = getattr(estimator, "shape_fit_", X.shape)[0]
    columns = getattr(estimator, "n_features_in_", X.shape[1])
    if callable(getattr(estimator, "kernel", None)):
        columns = rows
    for what, has, had in (("rows", X.shape[0], rows), ("columns", X.shape[1], columns)):
        if has != had:
            raise InputError(f"X has {has} {what}, but the {name} was fitted on {had}. {SAME_DATA}")
    names = getattr(estimator, "feature_names_in_", ())
    for place, (has, had) in enumerate(zip(getattr(fit.X, "columns", ()), names, strict=False)):
        if isinstance(has, str) and has != had:
            raise InputError(
                f"Column {place} of X is {validation.shown(has)}, but the {name} was fitted with "
                f"{validation.shown(had)} there. {SAME_DATA}"
            )
