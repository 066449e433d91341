"""The training rows as the float64 solvers want them."""

import numpy as np

from refsvm._trusted.arithmetic.rationals import Array, approximate
from refsvm._trusted.arithmetic.sparse import is_dense, on_used_columns
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels.space import centre_of

DENSE_ENOUGH = 1 / 8
"""At this share of nonzero entries BLAS beats sparse products, for at most five times the bytes."""

FEW_ENTRIES = 2**16


def float_points(terms: Terms) -> tuple[Array, Array | slice]:
    """The live rows, centred where that leaves the problem as it is, and the columns they keep."""
    points = approximate(terms.points)
    columns: Array | slice = slice(None)
    if not is_dense(points):
        columns, (points,) = on_used_columns(points)
        entries = points.shape[0] * points.shape[1]
        if entries > FEW_ENTRIES and points.nnz < DENSE_ENOUGH * entries:
            return points, columns
        points = points.toarray()
    may_move = terms.kernel._is_radial or (
        terms.intercept.is_balanced and terms.kernel._has_weights
    )
    origin = centre_of(points) if may_move else None
    return points if origin is None else points - origin, columns


def submatrix(matrix: Array, rows: Array, columns: Array, out: Array = None) -> Array:
    """matrix[np.ix_(rows, columns)], several times faster."""
    out = np.empty((len(rows), len(columns))) if out is None else out
    for row, result in zip(rows.tolist(), out, strict=True):
        matrix[row].take(columns, out=result, mode="clip")
    return out
