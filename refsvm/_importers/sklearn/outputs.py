"""Collect what an estimator's own methods return on some of its training rows."""

import warnings
from typing import Any

import numpy as np

from refsvm._importers.imported import Outputs
from refsvm._importers.sklearn.attributes import platt_of
from refsvm._importers.sklearn.kinds import LIBSVM, is_a
from refsvm._importers.sklearn.training import Training, labels_of, rows_of
from refsvm._io.report import Finding
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Floats, Labels
from refsvm._trusted.arithmetic.sparse import dense
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.outputs import negated, plain, ranked_votes

PROBES = 256


def outputs_of(
    estimator: Any, data: Training, model: Model | MulticlassModel, unit: float
) -> tuple[Outputs, list[Finding]]:
    """The outputs that have their documented shape, and what went wrong with the others."""
    rows = np.unique(np.linspace(0, data.X.shape[0] - 1, PROBES).round().astype(np.intp))
    given = _as_predict_takes(estimator, rows_of(data.fit.X, rows))
    by_pairs, parts = model._by_pairs, model._functions
    scoring, columns = plain, len(parts)
    if by_pairs and estimator.decision_function_shape == "ovo":
        scoring = negated
    elif by_pairs:
        scoring, columns = ranked_votes, len(estimator.classes_)
    defects: list[Finding] = []

    def answer(method: str, *more: int, is_numeric: bool = True) -> Labels | None:
        """What the method returns, if that has a row for each probe and `more` other axes."""
        result = _call(estimator, method, given, (len(rows), *more), is_numeric)
        if isinstance(result, str):
            defects.append(Finding(method, f"{method} {result}"))
            return None
        return result

    method = "decision_function" if hasattr(estimator, "decision_function") else "predict"
    values = answer(method, *[columns] * (columns > 1))
    labels = None if model.classes is None else answer("predict", is_numeric=False)
    weights: Floats | None = None
    if is_a(estimator, *LIBSVM) and estimator.kernel == "linear" and len(estimator.support_):
        weights = np.atleast_2d(dense(estimator.coef_)) * (-1 if by_pairs else 1)
        if weights.shape != (shape := (len(parts), data.X.shape[1])):
            defects.append(Finding("coef", f"coef_ has shape {weights.shape}; it must be {shape}"))
            weights = None
    platt, probabilities = platt_of(estimator, len(parts)), None
    if platt is not None and _has_libsvm_probabilities(estimator):
        # It raises on read-only arrays, as a memory map gives. That says nothing of the SVM.
        found = _call(estimator, "predict_proba", given, (len(rows), len(estimator.classes_)), True)
        probabilities = None if isinstance(found, str) else found
    outputs = Outputs(
        model=model,
        X=data.X[rows],
        rows=data.fit.numbers(rows),
        unit=unit,
        method=method,
        values=values,
        scoring=scoring,
        labels=None if labels is None else labels_of(labels),
        voting=ranked_votes if by_pairs and estimator.break_ties else None,
        probabilities=probabilities,
        platt=platt,
        weights=weights,
    )
    return outputs, defects


def _has_libsvm_probabilities(estimator: Any) -> bool:
    """A subclass may calibrate in its own way, and owes nothing to probA_ and probB_."""
    owners = (base for base in type(estimator).__mro__ if "predict_proba" in vars(base))
    return next(owners, object).__module__.startswith("sklearn.")


def _as_predict_takes(estimator: Any, X: Any) -> Any:
    """`predict` refuses text that `fit` converts, and sparse rows after a dense fit."""
    vectors = getattr(estimator, "support_vectors_", None)
    if hasattr(X, "toarray"):
        return X.toarray() if isinstance(vectors, np.ndarray) and vectors.size else X
    if callable(getattr(estimator, "kernel", None)) or np.asarray(X).dtype.kind in "biuf":
        return X
    return X.astype(float) if hasattr(X, "astype") else np.array(X, dtype=float)


def _call(
    estimator: Any, method: str, given: Any, shape: tuple[int, ...], is_numeric: bool
) -> Labels | str:
    """What the method returns, or else words for why that cannot be compared."""
    try:
        with warnings.catch_warnings(action="ignore"):
            result = np.asarray(getattr(estimator, method)(given))
    except MemoryError:
        raise
    except Exception as error:
        return f"raises {type(error).__name__} on rows of X: {validation.shown(str(error))}"
    if result.shape != shape:
        return f"returns shape {result.shape}, not {shape}"
    is_usable = not is_numeric or result.dtype.kind in "iuf"
    return result if is_usable else f"returns {result.dtype}, not numbers"
