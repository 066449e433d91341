"""Sparse rows whose columns are mostly unused, as under a feature index of 10^8."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, overload

import numpy as np

from refsvm._trusted.arithmetic.arrays import (
    FloatMatrix,
    Floats,
    Indices,
    Matrix,
    Numbers,
)

if TYPE_CHECKING:
    from scipy.sparse import csr_array

NARROW = 4096
"""Up to so many columns are never worth dropping."""


def is_dense(X: object) -> bool:
    return isinstance(X, np.ndarray)


@overload
def dense(values: FloatMatrix) -> Floats: ...
@overload
def dense(values: object) -> Numbers: ...
def dense(values: Any) -> Numbers:
    """A sparse matrix filled in, and anything else as an array."""
    return np.asarray(values.toarray() if hasattr(values, "toarray") else values)


def has_repeated_indices(X: Any) -> bool:
    """Whether a CSR or CSC matrix lists an entry twice. Converting any other sums such entries."""
    if getattr(X, "format", None) not in ("csr", "csc") or X.has_canonical_format:
        return False
    summed = X.copy()
    summed.sum_duplicates()
    return bool(summed.nnz < X.nnz)


def is_wide(X: Matrix) -> bool:
    """Whether one dense row would be larger than the whole sparse matrix."""
    return not isinstance(X, np.ndarray) and X.shape[1] > max(NARROW, X.nnz)


def narrowed(*matrices: Matrix) -> list[Matrix]:
    """Drops the columns that are zero in all of the matrices, if the last one is wide.

    That changes no dot product and no distance, and so no kernel value.
    """
    if not is_wide(matrices[-1]) or any(X.dtype == object for X in matrices):
        return list(matrices)
    return on_used_columns(*matrices)[1]


def on_used_columns(*matrices: Matrix) -> tuple[Indices, list[csr_array]]:
    """The columns that any of the matrices uses, and each one's rows on those columns alone."""
    from scipy.sparse import csr_array

    rows = [csr_array(X) for X in matrices]
    used, places = np.unique(np.concatenate([X.indices for X in rows]), return_inverse=True)
    parts = np.split(places.astype(rows[0].indices.dtype), np.cumsum([X.nnz for X in rows])[:-1])
    return used, [
        csr_array((X.data, columns, X.indptr), shape=(X.shape[0], max(len(used), 1)))
        for X, columns in zip(rows, parts, strict=True)
    ]


def row_squares(X: FloatMatrix) -> Floats:
    """Each row's sum of squares, rounded."""
    return np.einsum("ij,ij->i", X, X) if isinstance(X, np.ndarray) else X.multiply(X).sum(axis=1)


def distinct_rows(X: Matrix) -> tuple[Indices, Indices]:
    """Rising row numbers, and for each row the place among them of a row that is equal to it.

    A weighted sum proposes which rows are equal, and they are then compared.
    """
    own = np.arange(X.shape[0])
    if X.dtype != np.float64 or X.ndim != 2 or is_wide(X):
        return own, own
    mix = np.sin(1.0 + np.arange(X.shape[1]))
    sums = np.einsum("ij,j->i", X, mix) if isinstance(X, np.ndarray) else X @ mix
    _, first, place = np.unique(sums, return_index=True, return_inverse=True)
    if len(first) == len(own):
        return own, own
    differences = (X[first[place]] != X).sum(axis=1)
    return np.unique(np.where(differences == 0, first[place], own), return_inverse=True)


def row_length(X: Matrix, origin: Floats | None = None) -> int:
    """The most entries in one row of X - origin that can be other than zero."""
    if isinstance(X, np.ndarray) or origin is not None:
        return int(X.shape[1])
    return int(np.diff(X.indptr).max(initial=0))


def transposed(X: FloatMatrix) -> FloatMatrix:
    return X.T if isinstance(X, np.ndarray) else X.T.tocsr()


def stacked_rows(matrices: list[Matrix]) -> Matrix:
    """The rows of all. They stay sparse if all are."""
    if any(map(is_dense, matrices)):
        return np.concatenate([dense(X) for X in matrices])
    from scipy.sparse import vstack

    return vstack(matrices, format="csr")


def with_columns(X: Matrix, *columns: Numbers | float) -> Matrix:
    """X with more columns at its end. Each is an array, or one number for all rows."""
    extra = np.empty((X.shape[0], len(columns)), X.dtype)
    for place, column in enumerate(columns):
        extra[:, place] = column
    if is_dense(X):
        return np.hstack([X, extra])
    from scipy.sparse import csr_array, hstack

    return hstack([X, csr_array(extra)], format="csr")
