"""Hold what an estimator's own methods return, on some training rows, against its coefficients."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from refsvm._importers.loaded import export_of
from refsvm._importers.sklearn.training import Estimator, Training, labels_of, rows_of
from refsvm._io.report import Finding
from refsvm._trusted.arithmetic.arrays import Floats, Labels
from refsvm._trusted.arithmetic.sparse import dense
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.outputs import (
    Platt,
    negated,
    plain,
    ranked_votes,
    wrong_label,
    wrong_probability,
    wrong_value,
    wrong_weight,
)
from refsvm._trusted.validation import shown

PROBES = 256


class Outputs:
    """An output is None where the estimator has none, or gave one that is among the `defects`.

    `unit` is the size of f that a tolerance is relative to.
    """

    def __init__(self, data: Training, model: Model | MulticlassModel, unit: float) -> None:
        self.estimator = estimator = data.fit.estimator
        rows = np.unique(np.linspace(0, data.X.shape[0] - 1, PROBES).round().astype(np.intp))
        self.model, self.unit, self.X, self.rows = model, unit, data.X[rows], data.fit.numbers(rows)
        self._given = _as_predict_takes(estimator, rows_of(data.fit.X, rows))
        self.defects: list[Finding] = []
        self.scoring, columns = plain, len(model._functions)
        if model._by_pairs and estimator.decision_function_shape == "ovo":
            self.scoring = negated
        elif model._by_pairs:
            self.scoring, columns = ranked_votes, len(estimator.classes_)
        self.method = "decision_function" if hasattr(estimator, "decision_function") else "predict"
        self.values = self._answer(self.method, columns)
        self.labels = None if model.classes is None else self._answer("predict", is_numeric=False)
        self.weights, self.probabilities = self._weights(), self._probabilities()

    def contradictions(self, tol: float) -> Iterator[Finding]:
        """Where the outputs are proven not to be the model's."""
        model, X, allowed, link = self.model, self.X, tol * self.unit, export_of(self.model).link
        if self.weights is not None and (wrong := wrong_weight(model, self.weights, tol)):
            off = float(self.weights[wrong.row, wrong.column] - wrong.due)
            text = f"coef_[{wrong.row}, {wrong.column}] is {abs(off):.6g} away from sum alpha y x"
            yield Finding("coef", text, equation=11, value=off)
        if self.values is not None and (
            wrong := wrong_value(model, X, self.values, allowed, scoring=self.scoring)
        ):
            given = f"{np.ravel(self.values[wrong.row])[wrong.column]:.8g}"
            given += f" in column {wrong.column}" if self.values.ndim == 2 else ""
            text = f"gets {given} from {self.method}, but the coefficients give {wrong.due:.8g}"
            yield Finding(self.method, text, row=int(self.rows[wrong.row]))
        if self.probabilities is not None and isinstance(link, Platt):
            # The slope multiplies whatever error f is allowed.
            eased = tol + allowed * float(abs(link.coefficients[:, 0]).max())
            if wrong := wrong_probability(model, X, self.probabilities, link, eased):
                text = "gets probabilities from predict_proba that probA_ and probB_ do not give"
                yield Finding("predict_proba", text, row=int(self.rows[wrong.row]))
        if self.labels is not None and model.classes is not None:
            classes, names = model.classes.tolist(), labels_of(self.labels).tolist()
            chosen = np.array([classes.index(name) if name in classes else -1 for name in names])
            scoring = ranked_votes if model._by_pairs and self.estimator.break_ties else None
            if wrong := wrong_label(model, X, chosen, allowed, scoring=scoring):
                given, due = shown(names[wrong.row]), shown(classes[wrong.column])
                text = f"gets {given} from predict, but the coefficients give {due}"
                yield Finding("predict", text, row=int(self.rows[wrong.row]))

    def _weights(self) -> Floats | None:
        """Under the linear kernel, LIBSVM's estimators also offer w, in a row for each part."""
        estimator, shape = self.estimator, (len(self.model._functions), self.X.shape[1])
        if getattr(estimator, "kernel", None) != "linear" or not len(estimator.support_):
            return None
        weights = np.atleast_2d(dense(estimator.coef_)) * (-1 if self.model._by_pairs else 1)
        if weights.shape == shape:
            return weights
        self.defects.append(Finding("coef", f"coef_ has shape {weights.shape}; it must be {shape}"))
        return None

    def _probabilities(self) -> Floats | None:
        """A subclass may calibrate in its own way, and owes nothing to probA_ and probB_."""
        owners = (base for base in type(self.estimator).__mro__ if "predict_proba" in vars(base))
        is_libsvms = next(owners, object).__module__.startswith("sklearn.")
        if not (is_libsvms and isinstance(export_of(self.model).link, Platt)):
            return None
        # It raises on read-only arrays, as a memory map gives. That says nothing of the SVM.
        found = self._call("predict_proba", len(self.estimator.classes_), is_numeric=True)
        return None if isinstance(found, str) else found.astype(float)

    def _answer(self, method: str, columns: int = 1, is_numeric: bool = True) -> Labels | None:
        if not isinstance(result := self._call(method, columns, is_numeric), str):
            return result
        self.defects.append(Finding(method, f"{method} {result}"))
        return None

    def _call(self, method: str, columns: int, is_numeric: bool) -> Labels | str:
        """What the method returns, or else words for why that cannot be compared."""
        try:
            with warnings.catch_warnings(action="ignore"):
                result = np.asarray(getattr(self.estimator, method)(self._given))
        except MemoryError:
            raise
        except Exception as error:
            return f"raises {type(error).__name__} on rows of X: {shown(str(error))}"
        shape = (len(self.rows), columns) if columns > 1 else (len(self.rows),)
        if result.shape != shape:
            return f"returns shape {result.shape}, not {shape}"
        is_usable = not is_numeric or result.dtype.kind in "iuf"
        return result if is_usable else f"returns {result.dtype}, not numbers"


def _as_predict_takes(estimator: Estimator, X: Any) -> Any:
    """`predict` refuses text that `fit` converts, and sparse rows after a dense fit."""
    vectors = getattr(estimator, "support_vectors_", None)
    if hasattr(X, "toarray"):
        return X.toarray() if isinstance(vectors, np.ndarray) and vectors.size else X
    if callable(getattr(estimator, "kernel", None)) or np.asarray(X).dtype.kind in "biuf":
        return X
    return X.astype(float) if hasattr(X, "astype") else np.array(X, dtype=float)
