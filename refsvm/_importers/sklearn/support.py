"""The training row of each of an estimator's support vectors, and whether `support_` names it."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.matching import REORDERED
from refsvm._importers.rounding import RowIndex
from refsvm._importers.sklearn.training import NEAR, Estimator, Training, count_of, rows_of
from refsvm._io.report import Finding
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Indices
from refsvm._trusted.arithmetic.sparse import dense

_CODE = "support_index"
_UNUSABLE = "support_ repeats a row, or names one that X does not have"
_OTHER_ORDER = f"{REORDERED}. If X has the order that it had in fit, then support_ is wrong"
_FOREIGN = "The support vectors are not among the rows that refsvm made of X"
_BY_POSITION = (
    "support_ names rows of other classes than it had in fit, as if X were in another order. "
    "A precomputed kernel's rows are known only by position"
)


class FlawError(InputError):
    """The fitted attributes are too flawed to give a function."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.finding = Finding(code, message)


class Support(NamedTuple):
    """Under a precomputed kernel, the centres are the numbers of its columns."""

    centres: FloatMatrix | Indices = np.arange(0)
    rows: Indices | None = None
    defects: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    doubt: str = ""
    """Why X may not be what the estimator was fitted on."""


def support_of(estimator: Estimator, data: Training | None) -> Support:
    """Without training data, the centres are taken as they are stored."""
    is_table = callable(estimator.kernel) or estimator.kernel == "precomputed"
    if data is not None:
        search = _Search(estimator, data)
        return search.in_table() if is_table else search.among_rows()
    if is_table:
        return Support(np.asarray(estimator.support_, dtype=np.intp))
    return Support(validation.matrix(estimator.support_vectors_))


class _Search:
    """LIBSVM counts without the rows of weight 0, so `support_` has two readings."""

    def __init__(self, estimator: Estimator, data: Training) -> None:
        self.estimator, self.data = estimator, data
        self.stated = stated = np.asarray(estimator.support_, dtype=np.intp)
        every = np.arange(data.X.shape[0])
        self.is_usable = np.isin(stated, every).all() and len(np.unique(stated)) == len(stated)
        bases = [x for x in (every, data.live) if self.is_usable and stated.max(initial=0) < len(x)]
        self.readings = [rows[stated] for rows in bases if self._could_be(rows[stated])]

    def among_rows(self) -> Support:
        X, stated = self.data.X, self.stated
        if not len(stated):
            return Support(X[stated], stated)
        vectors = self._vectors()
        if not self.is_usable:
            return Support(vectors, defects=(Finding(_CODE, _UNUSABLE),))
        # A row that is only near its vector is the centre, and the outputs must agree with that.
        near = NEAR * float(np.max(dense(X.max(axis=0)) - dense(X.min(axis=0))))
        for allowed in (0.0, near):
            for rows in self.readings:
                if not _apart(X[rows], vectors, allowed).size:
                    return self._meaning(rows, Support(X[rows], rows))
        if (nearest := _nearest_rows(X, vectors, near)) is not None:
            if np.array_equal(nearest, stated):
                return Support(X[nearest])
            if self._is_in_order():
                return Support(X[nearest], notes=(_OTHER_ORDER,))
        place, *others = _apart(X[stated], vectors, 0.0)
        message = (
            f"is not support_vectors_[{place}], though support_[{place}] says so "
            f"({1 + len(others):,} of {len(stated):,} differ). Either X is not the data that was "
            "fitted, or these attributes are wrong"
        )
        doubt = _FOREIGN if self.data.fit.is_derived else ""
        return Support(vectors, None, (Finding(_CODE, message, row=int(stated[place])),), (), doubt)

    def in_table(self) -> Support:
        """Predictions read the columns that support_ names, so that function is the one judged."""
        estimator, stated = self.estimator, self.stated
        if not self.is_usable:
            raise FlawError(_CODE, _UNUSABLE)
        # An estimator with a kernel function keeps its rows, which show whether X is reordered.
        kept = getattr(estimator, "_BaseLibSVM__Xfit", None)
        if callable(estimator.kernel) and kept is not None:
            equals = _equal_rows(self.data.fit.X, rows_of(kept, stated))
            if all(equals) and not all(x in rows for x, rows in zip(stated, equals, strict=True)):
                return Support(np.array([rows[0] for rows in equals]), notes=(_OTHER_ORDER,))
        if self.readings:
            return self._meaning(self.readings[0], Support(stated, stated))
        return Support(stated, stated, doubt=_BY_POSITION if self._is_in_order() else "")

    def _vectors(self) -> FloatMatrix:
        """The support vectors, dense or sparse as X is."""
        from scipy.sparse import csr_array

        X = self.data.X
        stored_alike = dense if isinstance(X, np.ndarray) else csr_array
        with suppress(ValueError):
            vectors = validation.matrix(stored_alike(self.estimator.support_vectors_))
            if vectors.shape == (len(self.stated), X.shape[1]):
                return vectors
        message = "support_vectors_ is not one row of finite numbers for each entry of support_"
        raise FlawError("attributes", message)

    def _could_be(self, rows: Indices) -> bool:
        """Whether the rows have weight, and the classes that n_support_ gives them."""
        data, have_weight = self.data, bool(np.isin(rows, self.data.live).all())
        if data.y is None or data.classes is None:
            return have_weight
        classes = np.repeat(data.classes, self.estimator.n_support_)
        return have_weight and np.array_equal(data.y[rows], classes)

    def _is_in_order(self) -> bool:
        """LIBSVM lists each class's vectors by rising row, whatever order the rows were in."""
        sizes = [0] if self.data.classes is None else self.estimator.n_support_
        blocks = np.split(self.stated, np.cumsum(sizes)[:-1])
        return all(np.all(np.diff(block) > 0) for block in blocks)

    def _meaning(self, rows: Indices, support: Support) -> Support:
        """The support, with a word on `support_` if the rows that LIBSVM meant are others."""
        if np.array_equal(rows, self.stated):
            return support
        if self.data.fit.is_drawn:
            return support._replace(notes=("support_ counts among the rows that were drawn",))
        place = int(np.argmax(self.stated != rows))
        row, stated = int(self.data.fit.numbers(rows[place])), self.stated[place]
        message = (
            f"is support vector {place}, but support_[{place}] is {stated}: "
            "support_ skips the rows of weight 0. Drop those rows before fitting"
        )
        return support._replace(defects=(Finding(_CODE, message, row=row, value=float(stated)),))


def _equal_rows(X: Any, points: Any) -> list[list[int]]:
    """The rows of X for each point. Those of a kernel function may be of any type."""
    if hasattr(X, "tocsr"):
        return RowIndex(X).rows_of(points)

    def printed(table: Any) -> list[str]:
        table = table.to_numpy() if hasattr(table, "to_numpy") else table
        rows = (table[row] for row in range(count_of(table)))
        return [repr(row.tolist() if isinstance(row, np.ndarray) else row) for row in rows]

    rows = defaultdict(list)
    for row, text in enumerate(printed(X)):
        rows[text].append(row)
    return [rows[text] for text in printed(points)]


def _nearest_rows(X: FloatMatrix, vectors: FloatMatrix, allowed: float) -> Indices | None:
    """A row for each vector, if each is one to within `allowed`."""
    from sklearn.metrics import pairwise_distances_argmin

    rows = np.array([equals[0] if equals else -1 for equals in RowIndex(X).rows_of(vectors)])
    missing = np.flatnonzero(rows < 0)
    # One vector is tried first, since other data is far more common than a near miss.
    for places in (missing[:1], missing[1:]):
        if places.size:
            rows[places] = pairwise_distances_argmin(vectors[places], X, metric="manhattan")
            if _apart(X[rows[places]], vectors[places], allowed).size:
                return None
    return rows


def _apart(rows: FloatMatrix, vectors: FloatMatrix, allowed: float) -> Indices:
    return np.flatnonzero((abs(rows - vectors) > allowed).sum(axis=1))
