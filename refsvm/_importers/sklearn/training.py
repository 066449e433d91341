"""The training data, both as the user gave it and as the estimator's solver saw it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.sklearn.kinds import CLASSIFIERS, is_a
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.rationals import Array, approximate
from refsvm._trusted.arithmetic.sparse import dense

SAME_DATA = "Pass the data that it was fitted on."


@dataclass(frozen=True, eq=False)
class Training:
    given: Any
    """What the estimator's own methods take."""
    X: Array
    """In float64. Under a callable kernel, the Gram matrix."""
    y: Array
    weight: Array | None


def training_of(estimator: Any, given: Any, y: Any, weight: Any) -> Training:
    """Raises InputError where these cannot be the data that the estimator was fitted on."""
    given = given.tocsr() if hasattr(given, "tocsr") else given
    kernel = getattr(estimator, "kernel", None)
    X = _in_float64(dense(kernel(given, given)) if callable(kernel) else given)
    _require_shape(estimator, given, X)
    y = flat(y)
    if is_a(estimator, *CLASSIFIERS):
        y = validation.labels(y, X.shape[0])[0]
    else:
        y = approximate(validation.vector(y, "y", X.shape[0]))
    return Training(given, X, y, weights_of(weight, X.shape[0]))


def weights_of(weight: Any, rows: int) -> Array | None:
    if weight is None:
        return None
    weight = np.full(rows, weight) if np.isscalar(weight) else weight
    return approximate(validation.vector(weight, "sample_weight", rows))


def flat(y: Any) -> Any:
    """scikit-learn takes a single column for a vector."""
    with suppress(ValueError):
        if np.ndim(y) == 2 and np.shape(y)[1] == 1:
            return np.asarray(y)[:, 0]
    return y


def rows_of(given: Any, rows: Array) -> Any:
    """Rows of an array, a list, a sparse matrix or a data frame, in the same type."""
    from sklearn.utils import _safe_indexing

    return _safe_indexing(given.tocsr() if hasattr(given, "tocsr") else given, rows)


def _in_float64(values: Any) -> Array:
    X = validation.matrix(values)
    return approximate(X) if X.dtype == object else X


def _require_shape(estimator: Any, given: Any, X: Array) -> None:
    name = type(estimator).__name__
    rows = getattr(estimator, "shape_fit_", X.shape)[0]
    columns = getattr(estimator, "n_features_in_", X.shape[1])
    if callable(getattr(estimator, "kernel", None)):
        columns = rows
    for what, has, had in (("rows", X.shape[0], rows), ("columns", X.shape[1], columns)):
        if has != had:
            raise InputError(f"X has {has} {what}, but the {name} was fitted on {had}. {SAME_DATA}")
    names = getattr(estimator, "feature_names_in_", ())
    for place, (has, had) in enumerate(zip(getattr(given, "columns", ()), names, strict=False)):
        if isinstance(has, str) and has != had:
            raise InputError(
                f"Column {place} of X is {validation.shown(has)}, but the {name} was fitted with "
                f"{validation.shown(had)} there. {SAME_DATA}"
            )
