"""The training row of each support vector, and whether `support_` names it."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from refsvm._importers.matching import ALL_DIGITS, REORDERED, RowIndex
from refsvm._importers.sklearn.training import Training, count_of, rows_of
from refsvm._io.report import Finding
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Indices
from refsvm._trusted.arithmetic.sparse import dense

CODE = "support_index"
NEAR = 1e-4
"""A transformer's fit_transform and transform may differ by this share of the data's range.

The row is then the centre, and `decision_function` must still agree with the result.
"""

_UNUSABLE = Finding(CODE, "support_ repeats a row, or names one that X does not have")
_OTHER_ORDER = f"{REORDERED}. If X has the order that it had in fit, then support_ is wrong"
_FOREIGN = "The support vectors are not among the rows that refsvm made of X"
_BY_POSITION = (
    "support_ names rows of other classes than it had in fit, as if X were in another order. "
    "A precomputed kernel's rows are known only by position"
)


@dataclass(frozen=True, eq=False)
class Support:
    centres: FloatMatrix | Indices | None
    """None where the estimator has no function to read."""
    rows: Indices | None = None
    defects: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    doubt: str = ""
    """Why X may not be what the estimator was fitted on."""


def locate(estimator: Any, data: Training) -> Support:
    X, stated = data.X, np.asarray(estimator.support_, dtype=np.intp)
    distinct = len(np.unique(stated)) == len(stated) and stated.min(initial=0) >= 0
    readings = [
        rows[stated]
        for rows in (np.arange(X.shape[0]), data.live)
        if distinct and stated.max(initial=0) < len(rows)
    ]
    fitting = [rows for rows in readings if _could_be(estimator, rows, data)]
    if callable(estimator.kernel) or estimator.kernel == "precomputed":
        return _in_table(estimator, data, stated, fitting) if readings else _unread(_UNUSABLE)
    if not len(stated):
        return Support(X[stated], stated)
    vectors = _like(X, estimator.support_vectors_)
    if vectors is None or vectors.shape != (len(stated), X.shape[1]):
        message = "support_vectors_ is not one row of finite numbers for each entry of support_"
        return _unread(Finding("attributes", message))
    if not readings:
        return Support(vectors, defects=(_UNUSABLE,))
    near = NEAR * float(np.max(dense(X.max(axis=0)) - dense(X.min(axis=0))))
    for allowed in (0.0, near):
        for rows in fitting:
            if not _apart(X[rows], vectors, allowed).size:
                return _found(X[rows], rows, stated, data)
    nearest = _nearest_rows(X, vectors, near)
    if nearest is None or not (_is_in_order(estimator, data) or np.array_equal(nearest, stated)):
        defect = _foreign(X, stated, vectors)
        return Support(vectors, defects=(defect,), doubt=_FOREIGN * data.fit.is_derived)
    return Support(X[nearest], notes=() if np.array_equal(nearest, stated) else (_OTHER_ORDER,))


def _unread(defect: Finding) -> Support:
    return Support(None, defects=(defect,))


def _in_table(estimator: Any, data: Training, stated: Indices, fitting: list[Indices]) -> Support:
    """Predictions read the columns that support_ names, so that function is the one judged."""
    kept = getattr(estimator, "_BaseLibSVM__Xfit", None) if callable(estimator.kernel) else None
    if kept is not None:
        place = defaultdict(list)
        for row, key in enumerate(_keys(data.fit.X)):
            place[key].append(row)
        equals = [place[key] for key in _keys(rows_of(kept, stated))]
        if all(equals) and not all(row in rows for row, rows in zip(stated, equals, strict=True)):
            return Support(np.array([rows[0] for rows in equals]), notes=(_OTHER_ORDER,))
    if fitting:
        return _found(stated, fitting[0], stated, data, own=stated)
    return Support(stated, stated, doubt=_BY_POSITION * _is_in_order(estimator, data))


def _is_in_order(estimator: Any, data: Training) -> bool:
    """LIBSVM lists each class's vectors by rising row, whatever order the rows were in."""
    starts = np.zeros(0, int) if data.classes is None else np.cumsum(estimator.n_support_)[:-1]
    return all(np.all(np.diff(block) > 0) for block in np.split(estimator.support_, starts))


def _keys(points: Any) -> list[str]:
    """A callable kernel takes rows of any type, so they are told apart by how they print."""
    if hasattr(points, "tocsr"):
        return [key.hex() for key in RowIndex(points[:0], ALL_DIGITS).keys(points)]
    points = points.to_numpy() if hasattr(points, "to_numpy") else points
    rows = (points[row] for row in range(count_of(points)))
    return [repr(row.tolist() if isinstance(row, np.ndarray) else row) for row in rows]


def _could_be(estimator: Any, rows: Indices, data: Training) -> bool:
    """Whether the rows have weight, and the classes that n_support_ gives them."""
    if data.y is None or data.classes is None:
        return bool(np.isin(rows, data.live).all())
    classes = np.repeat(data.classes, estimator.n_support_)
    return bool(np.isin(rows, data.live).all()) and np.array_equal(data.y[rows], classes)


def _found(
    centres: FloatMatrix | Indices,
    rows: Indices,
    stated: Indices,
    data: Training,
    own: Indices | None = None,
) -> Support:
    """`rows` are those that LIBSVM meant, which it counts without the rows of weight 0."""
    own = rows if own is None else own
    if np.array_equal(rows, stated):
        return Support(centres, own)
    if data.fit.is_drawn:
        return Support(centres, own, notes=("support_ counts among the rows that were drawn",))
    place = int(np.argmax(stated != rows))
    row = int(data.fit.numbers(rows[place]))
    message = (
        f"is support vector {place}, but support_[{place}] is {stated[place]}: "
        "support_ skips the rows of weight 0. Drop those rows before fitting"
    )
    return Support(centres, own, (Finding(CODE, message, row=row, value=float(stated[place])),))


def _nearest_rows(X: FloatMatrix, vectors: FloatMatrix, allowed: float) -> Indices | None:
    """A row for each vector, if each is one to within `allowed`."""
    from sklearn.metrics import pairwise_distances_argmin

    index = RowIndex(X, ALL_DIGITS)
    rows = np.array([index.rows.get(key, [-1])[0] for key in index.keys(vectors)])
    missing = np.flatnonzero(rows < 0)
    # One vector is tried first, since other data is far more common than a near miss.
    for places in (missing[:1], missing[1:]):
        if places.size:
            rows[places] = pairwise_distances_argmin(vectors[places], X, metric="manhattan")
            if _apart(X[rows[places]], vectors[places], allowed).size:
                return None
    return rows


def _foreign(X: FloatMatrix, stated: Indices, vectors: FloatMatrix) -> Finding:
    wrong = _apart(X[stated], vectors, 0.0)
    place, row = wrong[0], int(stated[wrong[0]])
    message = (
        f"is not support_vectors_[{place}], though support_[{place}] says so "
        f"({len(wrong):,} of {len(stated):,} differ). Either X is not the data that was fitted, "
        "or these attributes are wrong"
    )
    return Finding(CODE, message, row=row)


def _like(X: FloatMatrix, vectors: Any) -> FloatMatrix | None:
    """The vectors, dense or sparse as X is. None if they are not a finite matrix."""
    from scipy.sparse import csr_array

    try:
        return validation.matrix((dense if isinstance(X, np.ndarray) else csr_array)(vectors))
    except ValueError:
        return None


def _apart(rows: FloatMatrix, vectors: FloatMatrix, allowed: float) -> Indices:
    return np.flatnonzero((abs(rows - vectors) > allowed).sum(axis=1))
