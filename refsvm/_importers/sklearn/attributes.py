"""An estimator's fitted attributes, as a function for each class or pair."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import comb
from typing import Any, NamedTuple

import numpy as np

from refsvm._importers.formats.expansions import ONE_CLASS, expansions_of
from refsvm._importers.loaded import Functions, by_class, by_pair
from refsvm._importers.matching import ALL_DIGITS, REORDERED, RowIndex
from refsvm._importers.sklearn.kinds import LIBSVM, is_a
from refsvm._importers.sklearn.training import Training, count_of, labels_of, rows_of
from refsvm._io.report import Finding
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices, Labels
from refsvm._trusted.arithmetic.sparse import dense
from refsvm._trusted.kernels import Kernel
from refsvm._trusted.model import Model
from refsvm._trusted.rules.probabilities import Platt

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
    """The centres are None where the estimator has no function to read."""
    rows: Indices | None = None
    defects: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    doubt: str = ""
    """Why X may not be what the estimator was fitted on."""


class Attributes(NamedTuple):
    functions: Functions
    """There are none if the attributes are too flawed to give a function."""
    support: Support
    """Its defects say what is wrong in any of the attributes."""


def attributes_of(estimator: Any, kernel: Kernel, data: Training | None) -> Attributes:
    """With training data, each support vector is looked for among its rows."""
    is_dual = is_a(estimator, *LIBSVM)
    classes = labels_of(estimator.classes_) if hasattr(estimator, "classes_") else None
    if data is not None:
        columns = data.X.shape[1]
    else:
        columns = estimator.shape_fit_[0] if kernel._is_table else estimator.n_features_in_
    labels = [] if classes is None else classes.tolist()
    count = 1 if len(labels) <= 2 else comb(len(labels), 2) if is_dual else len(labels)
    coef = np.array(dense(estimator.dual_coef_ if is_dual else estimator.coef_), float, ndmin=2)
    is_offset = is_a(estimator, "SGDOneClassSVM")
    b = np.array(dense(-estimator.offset_ if is_offset else estimator.intercept_), float).ravel()
    if not getattr(estimator, "fit_intercept", True) and len(b) == 1:
        b = np.repeat(b, len(coef))
    if flaws := tuple(_flaws(estimator, classes, coef, b, count, columns)):
        return Attributes({}, Support(None, defects=flaws))
    # A lone f is positive for the larger label. Several pairs keep LIBSVM's sign, for the smaller.
    if count == 1:
        labels = ONE_CLASS if is_a(estimator, "OneClassSVM", "SGDOneClassSVM") else labels[::-1]
    if not is_dual:
        functions = list(map(Model.linear, coef, b.tolist()))
        return Attributes((by_pair if count == 1 else by_class)(functions, labels), Support(None))
    support = _as_stored(estimator, kernel) if data is None else _located(estimator, data)
    if support.centres is None:
        return Attributes({}, support)
    sizes = estimator.n_support_ if count > 1 else [coef.shape[1]]
    functions = [
        replace(
            each.function(kernel, support.centres, columns),
            rows=None if support.rows is None else support.rows[each.rows[each.coef != 0]],
        )
        for each in expansions_of(coef.T, sizes, -b)
    ]
    return Attributes(by_pair(functions, labels), support)


def platt_of(estimator: Any, pairs: int) -> Platt | None:
    """scikit-learn's A and B are for the smaller label of each pair."""
    if getattr(estimator, "probability", False) is not True:
        return None
    with warnings.catch_warnings(action="ignore"):
        slope, offset = (np.ravel(getattr(estimator, name, ())) for name in ("probA_", "probB_"))
    if not len(slope) == len(offset) == pairs or not np.isfinite([slope, offset]).all():
        return None
    return Platt(np.c_[slope, -offset].astype(float))


def _flaws(
    estimator: Any, classes: Labels | None, coef: Floats, b: Floats, functions: int, columns: int
) -> Iterator[Finding]:
    """What leaves the attributes with no function to judge."""
    is_dual = is_a(estimator, *LIBSVM)
    name, count = "dual_coef_" if is_dual else "coef_", 2 if classes is None else len(classes)
    shape = (count - 1, len(estimator.support_)) if is_dual else (functions, columns)
    if classes is not None and not np.array_equal(classes, np.unique(classes)):
        yield Finding("classes", "classes_ is not in rising order, which the coefficients rely on")
    elif classes is not None and (len(b) != functions or len(coef) != shape[0]):
        message = (
            f"classes_ has {count} classes, which need {functions} decision function(s), but "
            f"{name} has {len(coef)} row(s) and intercept_ has {len(b)} value(s). This happens "
            "when all rows of a class have weight 0: drop those rows before fitting"
        )
        yield Finding("classes", message)
    elif coef.shape != shape or len(b) != functions:
        message = f"{name} has shape {coef.shape} and intercept_ {b.shape}"
        yield Finding("attributes", f"{message}; they must be {shape} and ({functions},)")
    elif is_dual and classes is not None:
        sizes = np.asarray(estimator.n_support_)
        if sizes.shape != (count,) or sizes.min() < 0 or sizes.sum() != shape[1]:
            message = f"n_support_ does not share {shape[1]} support vectors among {count} classes"
            yield Finding("attributes", message)
    if is_a(estimator, "OneClassSVM") and not np.array_equal(estimator.offset_, -b, equal_nan=True):
        yield Finding("attributes", "offset_ is not -intercept_, which score_samples relies on")
    if not (np.isfinite(coef).all() and np.isfinite(b).all()):
        yield Finding("not_finite", f"{name} or intercept_ holds NaN or infinity")


def _as_stored(estimator: Any, kernel: Kernel) -> Support:
    if kernel._is_table:
        return Support(np.asarray(estimator.support_, dtype=np.intp))
    return Support(validation.matrix(estimator.support_vectors_))


def _located(estimator: Any, data: Training) -> Support:
    """The training row of each support vector, and whether `support_` names it."""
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
