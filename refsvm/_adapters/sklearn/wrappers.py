"""Look inside pipelines, searches and multiclass wrappers for the SVMs, and the data they saw."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from refsvm._adapters.sklearn.kinds import OutOfScopeError, is_a, require_fitted
from refsvm._adapters.sklearn.support import NEAR
from refsvm._adapters.sklearn.training import SAME_DATA, dense, flat, rows_of, weights_of
from refsvm._core import validation
from refsvm._errors import InputError
from refsvm._numeric.rationals import Array

FAMILIES = ("OneVsRestClassifier", "OneVsOneClassifier")


@dataclass(frozen=True, eq=False)
class Fit:
    """An estimator with the arguments of its `fit`."""

    estimator: Any
    X: Any
    y: Any
    weight: Any
    rows: Array | None = None
    """The user's row numbers, where these rows are a selection."""
    before: tuple[Fit, ...] = ()
    """The transformers that X came through."""


def unwrapped(fit: Fit) -> Fit:
    """The innermost estimator that is no pipeline, search or other plain wrapper."""
    outer = fit.estimator
    if is_a(outer, "FrozenEstimator"):
        return unwrapped(replace(fit, estimator=outer.estimator))
    if is_a(outer, "Pipeline"):
        require_fitted(outer)
        *transformers, last = (step for _, step in outer.steps)
        for step in transformers:
            fit = fit if step in (None, "passthrough") else _through(step, fit)
        return unwrapped(replace(fit, estimator=last))
    if is_a(outer, "BaseSearchCV"):
        require_fitted(outer)
        if not hasattr(outer, "best_estimator_"):
            raise InputError(f"This {type(outer).__name__} kept no model, since refit is False.")
        return unwrapped(replace(fit, estimator=outer.best_estimator_))
    if is_a(outer, "TransformedTargetRegressor"):
        require_fitted(outer)
        y = validation.vector(flat(fit.y), "y").reshape(-1, 1)
        y = _transformed(outer.transformer_, y, "y")
        return unwrapped(replace(fit, estimator=outer.regressor_, y=y))
    return fit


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


def unfaithful_step(fit: Fit) -> str | None:
    """A transformer whose `transform` does not give back what its `fit_transform` passed on.

    This is tried on a fresh copy. The estimator itself is never fitted again.
    """
    from sklearn.base import clone

    for step in fit.before:
        try:
            with warnings.catch_warnings(action="ignore"):
                copy = clone(step.estimator)
                passed_on = copy.fit_transform(step.X, step.y)
                if not _is_near(passed_on, copy.transform(step.X)):
                    return type(copy).__name__
        except Exception:
            # It needs arguments that only the user's own call had, so nothing speaks against it.
            continue
    return None


def _is_near(a: Any, b: Any) -> bool:
    a, b = (each if hasattr(each, "tocsr") else np.asarray(each, dtype=float) for each in (a, b))
    if a.shape != b.shape:
        return False
    difference, size = abs(a - b), abs(a)
    if isinstance(a, np.ndarray):
        difference, size = np.nan_to_num(difference), np.nan_to_num(size)
    return bool(difference.max() <= NEAR * size.max())


def _through(step: Any, fit: Fit) -> Fit:
    if hasattr(step, "fit_resample"):
        name = type(step).__name__
        raise OutOfScopeError(
            f"{name} resamples the rows and keeps no record of them. "
            "Give check_fitted the last step, with the rows that it was fitted on.",
            "training_rows",
        )
    before = (*fit.before, replace(fit, estimator=step))
    return replace(fit, X=_transformed(step, fit.X, "X"), before=before)


def _transformed(step: Any, values: Any, name: str) -> Any:
    try:
        return step.transform(values)
    except (ValueError, TypeError, KeyError, IndexError) as error:
        raise InputError(f"{type(step).__name__} cannot transform {name}: {error}") from None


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
