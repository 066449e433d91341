"""Find the training row of each support vector, and hold `support_` to it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from refsvm._importers.sklearn.kinds import is_a
from refsvm._io.report import Finding
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.rationals import Array, approximate
from refsvm._trusted.arithmetic.sparse import dense
from refsvm._trusted.kernels import Kernel, Precomputed

CODE = "support_index"
NEAR = 1e-4
"""A transformer's fit_transform and transform may differ by this share of the data's range.

The row is then the centre, and `decision_function` must still agree with the result.
"""


@dataclass(frozen=True, eq=False)
class Support:
    centres: Array | None
    """None where the estimator has no function to read."""
    rows: Array | None
    findings: tuple[Finding, ...] = ()


def locate(estimator: Any, kernel: Kernel, X: Array, y: Array, weight: Array | None) -> Support:
    stated = np.asarray(estimator.support_, dtype=np.intp)
    live = np.arange(X.shape[0]) if weight is None else np.flatnonzero(weight > 0)
    distinct = len(np.unique(stated)) == len(stated) and stated.min(initial=0) >= 0
    readings = [
        rows[stated]
        for rows in (np.arange(X.shape[0]), live)
        if distinct and stated.max(initial=0) < len(rows)
    ]
    unusable = Finding(CODE, "support_ repeats a row, or names one that X does not have")
    if isinstance(kernel, Precomputed):
        if not readings:
            return Support(None, None, (unusable,))
        # Predictions read the columns that support_ names, so that function is the one judged.
        fitting = [rows for rows in readings if _could_be(estimator, rows, y, live)]
        return Support(stated, stated, _shift(stated, fitting[0]) if fitting else ())
    if not len(stated):
        return Support(X[stated], stated)
    vectors = _like(X, estimator.support_vectors_)
    if vectors is None or vectors.shape != (len(stated), X.shape[1]):
        message = "support_vectors_ is not one row of finite numbers for each entry of support_"
        return Support(None, None, (Finding("attributes", message),))
    for allowed in (0.0, NEAR * _range(X)):
        fitting = [rows for rows in readings if not _apart(X[rows], vectors, allowed).size]
        fitting.sort(key=lambda rows: not _could_be(estimator, rows, y, live))
        if fitting:
            return Support(X[fitting[0]], fitting[0], _shift(stated, fitting[0]))
    return Support(vectors, None, (_foreign(X, stated, vectors) if readings else unusable,))


def _could_be(estimator: Any, rows: Array, y: Array, live: Array) -> bool:
    """Whether the rows have weight, and the classes that n_support_ gives them."""
    if not np.isin(rows, live).all():
        return False
    return not is_a(estimator, "SVC") or np.array_equal(
        y[rows], np.repeat(estimator.classes_, estimator.n_support_)
    )


def _shift(stated: Array, rows: Array) -> tuple[Finding, ...]:
    for place in np.flatnonzero(stated != rows)[:1]:
        message = (
            f"support_[{place}] is {stated[place]}, but that support vector is row {rows[place]}: "
            "support_ skips the rows of weight 0. Drop those rows before fitting"
        )
        return (Finding(CODE, message, row=int(rows[place]), value=float(stated[place])),)
    return ()


def _foreign(X: Array, stated: Array, vectors: Array) -> Finding:
    wrong = _apart(X[stated], vectors, 0.0)
    place, row = wrong[0], int(stated[wrong[0]])
    message = (
        f"support_[{place}] is {row}, but support_vectors_[{place}] is not row {row} of X "
        f"({len(wrong):,} of {len(stated):,} differ). Either X is not the data that was fitted, "
        "in the same order, or these attributes are wrong"
    )
    return Finding(CODE, message, row=row)


def _like(X: Array, vectors: Any) -> Array | None:
    """The vectors, dense or sparse as X is. None if they are not a finite matrix."""
    from scipy.sparse import csr_array

    try:
        return validation.matrix((dense if isinstance(X, np.ndarray) else csr_array)(vectors))
    except ValueError:
        return None


def _apart(rows: Array, vectors: Array, allowed: float) -> Array:
    rows = approximate(rows) if rows.dtype == object else rows
    return np.flatnonzero((abs(rows - vectors) > allowed).sum(axis=1))


def _range(X: Array) -> float:
    return float(np.max(dense(X.max(axis=0)) - dense(X.min(axis=0))))
