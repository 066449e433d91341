"""The rows that a pipeline's transformer handed to the next step while it was being fitted.

They need not be its `transform` of X: they differ in NMF, randomised PCA and target encoding,
among others. Fresh copies are fitted to find out, and never the step itself.
"""

import inspect
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.conventions import OutOfScopeError
from refsvm._importers.sklearn.training import ADVICE, NEAR, Estimator, Fit
from refsvm._runtime import job

_LAST_PLACES = 1000
"""Results that differ by so many units in the last place of the largest are the same."""


def unknown_rows(reason: str) -> OutOfScopeError:
    return OutOfScopeError(f"{reason}. {ADVICE}", "training_rows")


def transformed(step: Estimator, values: Any, name: str) -> Any:
    try:
        return step.transform(_copy(values))
    except (ValueError, TypeError, KeyError, IndexError) as error:
        raise InputError(f"{type(step).__name__} cannot transform {name}: {error}") from None


def through(step: Estimator, fit: Fit) -> Fit:
    """The fit with the step's rows, which stay in doubt unless a replay shows them to be right."""
    name = type(step).__name__
    if hasattr(step, "fit_resample"):
        raise unknown_rows(f"{name} resamples the rows and keeps no record of them")
    after = fit.but(X=transformed(step, fit.X, "X"), is_derived=True)
    if not fit.may_replay:
        return after.doubted(f"{name} was not replayed")
    try:
        with warnings.catch_warnings(action="ignore"):
            return _replayed(step, fit, after)
    except (MemoryError, job.TimeIsUpError):
        raise
    except Exception as error:
        return after.doubted(
            f"{name} cannot be fitted again from X and y alone ({type(error).__name__}), so the "
            "rows that it passed on in fit are not known"
        )


def _replayed(step: Estimator, before: Fit, after: Fit) -> Fit:
    """The fit `after` the step, with its rows confirmed, replaced or doubted by a fresh copy."""
    name, given = type(step).__name__, _copy(before.X)
    first, later, fresh = _fitted_afresh(step, given, before.y)
    if (seen := _other_count(step, fresh, before.weight)) is not None:
        return after.doubted(
            f"{name} was fitted on {seen:,g} rows, and X has {np.shape(first)[0]:,}"
        )
    is_same_fit = _is_same(later, after.X)
    if any(_takes_fit_parameters(each) for each in _within(step)):
        return after.doubted(f"{name} takes fit parameters, which may change what it passes on")
    if not _is_untouched(given, before.X):
        # X is the original only if the step's fit shows it, as a scaler's does.
        overwritten = _fitted_afresh(step, _copy(given), before.y, then=before.X)[1]
        if not is_same_fit or _is_same(overwritten, after.X, NEAR):
            return after.doubted(f"{name} works in place (copy=False), and may have overwritten X")
    if _is_same(first, later):
        return after
    # A generator given as a parameter has moved on since the user's fit.
    may_repeat = is_same_fit and not any(map(_holds_generator, _within(step)))
    if may_repeat and _is_same(first, _fitted_afresh(step, _copy(before.X), before.y)[0]):
        note = f"the rows are those that a fresh copy of {name} passes on in fit"
        return after.but(X=first).noting(note)
    return after.doubted(
        f"{name} transforms X differently while it is being fitted, and a fresh copy does not "
        "repeat that (an integer random_state may help)"
    )


def _other_count(step: Estimator, fresh: Estimator, weight: Any) -> float | None:
    """How many rows the step records having seen, if a copy that was fitted on X records otherwise.

    A scaler that was given the weights records their sum instead.
    """
    total = None if weight is None else np.sum(weight)
    for seen, due in zip(_counts(step), _counts(fresh), strict=False):
        if seen != due and not (total is not None and np.isclose(seen, total)):
            return seen
    return None


def _counts(value: object) -> Iterator[float]:
    """The numbers of rows that a fitted step records, and those of the steps inside it."""
    if isinstance(value, list | tuple):
        for each in value:
            yield from _counts(each)
    elif hasattr(value, "get_params") and not isinstance(value, type):
        for name, each in vars(value).items():
            if name in ("n_samples_seen_", "n_samples_", "n_samples_fit_"):
                yield float(np.max(each))
            else:
                yield from _counts(each)


def _holds_generator(value: object) -> bool:
    """Whether it is a random generator, or has one as an attribute, as a splitter may."""
    generators = (np.random.RandomState, np.random.Generator)
    inner = () if hasattr(value, "get_params") else getattr(value, "__dict__", {}).values()
    return any(isinstance(each, generators) for each in (value, *inner))


def _fitted_afresh(step: Estimator, X: Any, y: Any, then: Any = None) -> tuple[Any, Any, Any]:
    """What a copy passes on in fit, its later transform of X (or of `then`), and the copy."""
    from sklearn.base import clone

    job.checkpoint()
    copy, again = clone(step), _copy(X if then is None else then)
    has_both = hasattr(copy, "fit_transform")
    first = copy.fit_transform(X, y) if has_both else copy.fit(X, y).transform(X)
    return first, copy.transform(again), copy


def _within(step: Estimator) -> list[object]:
    return [step, *step.get_params(deep=True).values()]


def _takes_fit_parameters(step: object) -> bool:
    """Only a foreign step counts. scikit-learn's hand theirs to `fit`, or refuse to go without."""
    method = inspect.unwrap(getattr(type(step), "fit_transform", len))
    is_foreign = inspect.isfunction(method) and not method.__module__.startswith("sklearn.")
    return is_foreign and len(inspect.signature(method).parameters) > len(("self", "X", "y"))


def _copy(values: Any) -> Any:
    """A transformer with copy=False would write into the user's data."""
    return values.copy() if hasattr(values, "copy") else values


def _is_untouched(copy: Any, X: Any) -> bool:
    if hasattr(X, "equals"):
        return bool(X.equals(copy))
    return getattr(X, "dtype", np.dtype(object)).kind not in "biuf" or _is_same(copy, X, 0.0)


def _is_same(a: Any, b: Any, share: float | None = None) -> bool:
    """Numbers may differ by a share of the largest, by default their rounding. Text may not."""
    a, b = (each if hasattr(each, "tocsr") else np.asarray(each) for each in (a, b))
    if a.shape != b.shape:
        return False
    if a.dtype.kind not in "biuf" or b.dtype.kind not in "biuf":
        return np.array_equal(a.astype(str), b.astype(str))
    if share is None:
        share = min(NEAR, _LAST_PLACES * float(np.finfo(np.result_type(a.dtype, np.float32)).eps))
    a, b = (
        np.nan_to_num(x * 1.0) if isinstance(x, np.ndarray) else x.tocsr() * 1.0 for x in (a, b)
    )
    return bool(abs(a - b).max() <= share * abs(a).max())
