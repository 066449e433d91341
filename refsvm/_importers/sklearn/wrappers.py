"""Look inside pipelines, searches and multiclass wrappers for the SVMs, and the data they saw."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.sklearn.kinds import OutOfScopeError, is_a, require_fitted
from refsvm._importers.sklearn.steps import passed_on, transformed, unknown_rows
from refsvm._importers.sklearn.training import SAME_DATA, flat, rows_of, weights_of
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.rationals import Array
from refsvm._trusted.arithmetic.sparse import dense

FAMILIES = ("OneVsRestClassifier", "OneVsOneClassifier")
_INNER = {
    "BaseSearchCV": "best_estimator_",
    "BaseThresholdClassifier": "estimator_",
    "FrozenEstimator": "estimator",
    "RFE": "estimator_",
    "TransformedTargetRegressor": "regressor_",
}


@dataclass(frozen=True, eq=False)
class Fit:
    """An estimator with the arguments of its `fit`."""

    estimator: Any
    X: Any
    y: Any
    weight: Any
    rows: Array | None = None
    """The user's row numbers, where these rows are a selection."""
    replayed: str = ""
    """A transformer that had to be fitted again to get X."""


def unwrapped(fit: Fit, *, replay: bool = False) -> Fit:
    """The innermost estimator that is no pipeline, search or other plain wrapper.

    X goes through each step's `transform`, or with `replay` is what its `fit_transform` passed on.
    """
    while is_a(outer := fit.estimator, *_INNER, "Pipeline", "CalibratedClassifierCV"):
        require_fitted(outer)
        if is_a(outer, "Pipeline"):
            for _, step in outer.steps[:-1]:
                fit = fit if step in (None, "passthrough") else _through(step, fit, replay)
        elif is_a(outer, "RFE"):
            fit = _through(outer, fit, replay=False)
        elif is_a(outer, "TransformedTargetRegressor"):
            y = validation.vector(flat(fit.y), "y").reshape(-1, 1)
            fit = replace(fit, y=transformed(outer.transformer_, y, "y"))
        fit = replace(fit, estimator=_inner(outer))
    return fit


def _inner(outer: Any) -> Any:
    name = type(outer).__name__
    if is_a(outer, "Pipeline"):
        return outer.steps[-1][1]
    if getattr(outer, "refit", True) is False:
        raise InputError(f"This {name} kept no model fitted on all of X, since refit is False.")
    if not is_a(outer, "CalibratedClassifierCV"):
        return next(getattr(outer, place) for kind, place in _INNER.items() if is_a(outer, kind))
    if len(outer.calibrated_classifiers_) > 1 or outer.ensemble is True:
        raise OutOfScopeError(
            f"{name} fitted an SVM on each fold, and keeps no record of the rows. "
            "With ensemble=False it fits one on all of X, which can be judged.",
            "training_rows",
        )
    return outer.calibrated_classifiers_[0].estimator


def _through(step: Any, fit: Fit, replay: bool) -> Fit:
    name = type(step).__name__
    if hasattr(step, "fit_resample"):
        raise unknown_rows(f"{name} resamples the rows and keeps no record of them")
    X = transformed(step, fit.X, "X")
    if replay and (seen := passed_on(step, fit.X, fit.y, X)) is not None:
        return replace(fit, X=seen, replayed=name)
    return replace(fit, X=X)


def members(fit: Fit) -> dict[Any, Fit]:
    """The binary fits inside a OneVsRestClassifier or a OneVsOneClassifier."""
    outer = fit.estimator
    require_fitted(outer)
    classes, rows = np.asarray(outer.classes_).tolist(), _count(fit.X)
    if getattr(outer, "multilabel_", False):
        targets = dense(fit.y)
        if targets.shape != (rows, len(classes)):
            raise InputError(
                f"y has shape {targets.shape}, not {(rows, len(classes))}. {SAME_DATA}"
            )
    else:
        _, labels, group = validation.labels(flat(fit.y), rows)
        if labels.tolist() != classes:
            name = type(outer).__name__
            raise InputError(f"The labels in y are not the classes_ of the {name}. {SAME_DATA}")
        targets = (group[:, None] == np.arange(len(classes))).astype(int)
    if is_a(outer, "OneVsOneClassifier"):
        return _pairs(fit, classes, targets)
    first = len(classes) - len(outer.estimators_)
    return {
        classes[column]: replace(fit, estimator=member, y=targets[:, column])
        for column, member in enumerate(outer.estimators_, first)
    }


def _pairs(fit: Fit, classes: list[Any], targets: Array) -> dict[Any, Fit]:
    outer, weight, fits = fit.estimator, weights_of(fit.weight, len(targets)), {}
    pairs = combinations(range(len(classes)), 2)
    for (i, j), member in zip(pairs, outer.estimators_, strict=True):
        rows = np.flatnonzero(targets[:, i] | targets[:, j])
        X = rows_of(fit.X, rows)
        fits[classes[i], classes[j]] = replace(
            fit,
            estimator=member,
            X=X if outer.pairwise_indices_ is None else np.asarray(X)[:, rows],
            y=targets[rows, j],
            weight=None if weight is None else weight[rows],
            rows=rows if fit.rows is None else fit.rows[rows],
        )
    return fits


def _count(X: Any) -> int:
    try:
        return int(X.shape[0]) if hasattr(X, "shape") else len(X)
    except (TypeError, IndexError):
        raise InputError(f"X must have rows, and {validation.shown(X)} has none.") from None
