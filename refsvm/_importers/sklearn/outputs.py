"""Hold what an estimator returns against what its coefficients say."""

import warnings
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._importers.sklearn.kinds import CLASSIFIERS, DUAL, is_a
from refsvm._importers.sklearn.training import Training, rows_of
from refsvm._io.report import Finding
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.arithmetic.rationals import Array, round_down, round_up
from refsvm._trusted.arithmetic.sparse import dense
from refsvm._trusted.model import Model

PROBES = 256
SHARP = 1e-2
"""f is enclosed to this share of the tolerance."""


class _NoAnswerError(Exception):
    """A method of the estimator raised, or returned something that cannot be compared."""


def contradictions(
    estimator: Any, data: Training, parts: Mapping[Any, Model], allowed: float, tol: float
) -> list[Finding]:
    """Where `decision_function`, `predict` or `coef_` is more than `allowed` from the parts' f.

    Raises UndecidedError where f cannot be enclosed closely enough to tell.
    """
    rows = np.unique(np.linspace(0, len(data.y) - 1, PROBES).round().astype(np.intp))
    ends = np.array([_enclosure(part, data.X[rows], allowed) for part in parts.values()])
    low, high = ends[:, 0].T - allowed, ends[:, 1].T + allowed
    given = rows_of(data.given, rows)
    vectors = getattr(estimator, "support_vectors_", None)
    if hasattr(given, "toarray") and isinstance(vectors, np.ndarray) and vectors.size:
        given = given.toarray()
    findings = list(_coef(estimator, parts, tol))
    is_classifier = is_a(estimator, *CLASSIFIERS)
    tests = {"decision_function": _decisions, "predict": _labels}
    for method, test in (tests if is_classifier else {"predict": _values}).items():
        try:
            for place, text in test(estimator, _call(estimator, method, given), low, high):
                row = int(rows[place])
                findings.append(Finding(method, f"{method} gives row {row} {text}", row=row))
        except _NoAnswerError as error:
            findings.append(Finding(method, f"{method} {error}"))
    return findings


def _enclosure(model: Model, X: Array, allowed: float) -> tuple[list[float], list[float]]:
    for tier in (FloatTier, ExactTier):
        try:
            with np.errstate(all="ignore"):
                f = model._enclose(X, tier())
        except OutOfReachError:
            continue
        if tier is ExactTier or np.all(f.hi - f.lo <= SHARP * allowed):
            return list(map(round_down, f.lo)), list(map(round_up, f.hi))
    raise UndecidedError("f cannot be enclosed closely enough to test the estimator's own values.")


def _call(estimator: Any, method: str, given: Any) -> Array:
    try:
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(getattr(estimator, method)(given))
    except MemoryError:
        raise
    except Exception as error:
        detail = validation.shown(str(error))
        raise _NoAnswerError(f"raises {type(error).__name__} on rows of X: {detail}") from None


def _values(_: Any, got: Array, low: Array, high: Array) -> Iterator[tuple[int, str]]:
    """The worst value outside its range, which is widened by the rounding of the result's type."""
    shape = low.shape[:1] if low.shape[1] == 1 else low.shape
    if got.shape != shape or got.dtype.kind not in "iuf":
        raise _NoAnswerError(f"returns {got.dtype} of shape {got.shape}, not numbers of {shape}")
    got = got.reshape(low.shape)
    with np.errstate(all="ignore"):
        excess = np.maximum(low - got, got - high) - np.spacing(abs(got))
    excess[~np.isfinite(got)] = np.inf
    worst = np.unravel_index(excess.argmax(), excess.shape)
    if excess[worst] > 0:
        column = f" in column {worst[1]}" if len(shape) == 2 else ""
        due = low[worst] / 2 + high[worst] / 2
        yield int(worst[0]), f"{got[worst]:.8g}{column}, but the coefficients give {due:.8g}"


def _decisions(estimator: Any, got: Array, low: Array, high: Array) -> Iterator[tuple[int, str]]:
    if _votes(estimator) and estimator.decision_function_shape == "ovo":
        low, high = -high, -low
    elif _votes(estimator):
        low, high = _scores(len(estimator.classes_), low, high, confident=True)
    return _values(estimator, got, low, high)


def _labels(estimator: Any, got: Array, low: Array, high: Array) -> Iterator[tuple[int, str]]:
    """A label is wrong only if it loses for every f in range, so any winner of a tie serves."""
    classes = np.asarray(estimator.classes_).tolist()
    if got.shape != (len(low),):
        raise _NoAnswerError(f"returns shape {got.shape} for {len(low)} rows")
    if _votes(estimator):
        low, high = _scores(len(classes), low, high, confident=estimator.break_ties)
    elif len(classes) == 2:
        low, high = np.pad(low, ((0, 0), (1, 0))), np.pad(high, ((0, 0), (1, 0)))
    for place, label in enumerate(got.tolist()):
        if label not in classes or high[place, classes.index(label)] < low[place].max():
            due = validation.shown(classes[low[place].argmax()])
            yield place, f"the label {validation.shown(label)}, but the coefficients give {due}"
            return


def _votes(estimator: Any) -> bool:
    return is_a(estimator, "SVC") and len(estimator.classes_) > 2


def _scores(classes: int, low: Array, high: Array, confident: bool) -> tuple[Array, Array]:
    """The least and the most votes for each class, with scikit-learn's share of confidence."""
    ends = []
    for own, other, wins in ((low, high, np.greater), (high, low, np.greater_equal)):
        votes, total = np.zeros((2, len(low), classes))
        for column, (smaller, larger) in enumerate(combinations(range(classes), 2)):
            for side, f in ((larger, own[:, column]), (smaller, -other[:, column])):
                votes[:, side] += wins(f, 0)
                total[:, side] += f
        ends.append(votes + confident * total / (3 * (abs(total) + 1)))
    return ends[0], ends[1]


def _coef(estimator: Any, parts: Mapping[Any, Model], tol: float) -> Iterator[Finding]:
    """`coef_` is w to `tol` of w's largest entry, and the rounding of the sum."""
    if not is_a(estimator, *DUAL) or estimator.kernel != "linear" or not len(estimator.support_):
        return
    got = np.atleast_2d(dense(estimator.coef_)) * (-1 if _votes(estimator) else 1)
    shape = (len(parts), next(iter(parts.values())).n_features)
    if got.shape != shape:
        yield Finding("coef", f"coef_ has shape {got.shape}; it must be {shape}")
        return
    for number, part in enumerate(parts.values()):
        w, mass = part.coef @ part.centres, abs(part.coef) @ abs(part.centres)
        rounding = 2 * (len(part.coef) + 1) * np.finfo(np.result_type(got, np.float32)).eps * mass
        is_close = abs(got[number] - w) <= tol * abs(w).max() + rounding
        for column in np.flatnonzero(~is_close)[:1]:
            off = got[number, column] - w[column]
            message = f"coef_[{number}, {column}] is {abs(off):.6g} away from sum alpha y x"
            yield Finding("coef", message, equation=11, value=float(off))
            return
