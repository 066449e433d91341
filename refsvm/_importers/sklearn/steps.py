"""The rows that a pipeline's transformer handed to the next step while it was being fitted."""

import warnings
from typing import Any

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.sklearn.kinds import OutOfScopeError
from refsvm._importers.sklearn.support import NEAR


def transformed(step: Any, values: Any, name: str) -> Any:
    try:
        return step.transform(_copy(values))
    except (ValueError, TypeError, KeyError, IndexError) as error:
        raise InputError(f"{type(step).__name__} cannot transform {name}: {error}") from None


def passed_on(step: Any, X: Any, y: Any, transform: Any) -> Any:
    """What the step's `fit_transform` gave, or None if that was its `transform` of X.

    The two differ in NMF, randomised PCA and target encoding, among others. Fresh copies are
    fitted to find out, and never the step itself. Raises OutOfScopeError if no copy repeats it.
    """
    from sklearn.base import clone

    try:
        with warnings.catch_warnings(action="ignore"):
            copy = clone(step)
            first, later = copy.fit_transform(_copy(X), y), copy.transform(_copy(X))
            is_same_fit, is_faithful = (
                _is_near(later, transform, NEAR),
                _is_near(first, later, NEAR),
            )
            may_repeat = _is_near(later, transform, 1e-12) and not _is_near(first, later, 1e-12)
            if may_repeat and _repeats(clone(step), X, y, first):
                return first
    except Exception:
        # It needs arguments that only the user's own call had, so nothing speaks against it.
        return None
    name = type(step).__name__
    if not is_faithful:
        raise unknown_rows(
            f"{name} transforms X differently while it is being fitted, and a fresh copy does "
            "not repeat that (an integer random_state may help)"
        )
    if getattr(step, "copy", True) is False and not is_same_fit:
        raise unknown_rows(f"{name} has copy=False, and seems to have overwritten X")
    return None


def unknown_rows(reason: str) -> OutOfScopeError:
    advice = "Give check_fitted the SVM alone, with the rows that it was fitted on."
    return OutOfScopeError(f"{reason}. {advice}", "training_rows")


def _repeats(copy: Any, X: Any, y: Any, first: Any) -> bool:
    """A generator given as a parameter has moved on since the user's fit."""
    generators = (np.random.RandomState, np.random.Generator)
    if any(isinstance(value, generators) for value in copy.get_params().values()):
        return False
    return _is_near(first, copy.fit_transform(_copy(X), y), 1e-12)


def _copy(values: Any) -> Any:
    """A transformer with copy=False would write into the user's data."""
    return values.copy() if hasattr(values, "copy") else values


def _is_near(a: Any, b: Any, share: float) -> bool:
    a, b = (each if hasattr(each, "tocsr") else np.asarray(each, dtype=float) for each in (a, b))
    if a.shape != b.shape:
        return False
    difference, size = abs(a - b), abs(a)
    if isinstance(a, np.ndarray):
        difference, size = np.nan_to_num(difference), np.nan_to_num(size)
    return bool(difference.max() <= share * size.max())
