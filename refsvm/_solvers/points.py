"""The training rows as the float64 solvers want them."""

from typing import NamedTuple

import numpy as np

from refsvm._solvers import tuning
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.arithmetic.sparse import is_dense, on_used_columns
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels.space import centre_of

OUTSIZED = 20
"""A column is outsized if it is this many times as large as a third of all columns."""


class FloatPoints(NamedTuple):
    rows: FloatMatrix
    columns: Indices | slice = slice(None)
    """Those of the problem that the rows keep."""
    origin: Floats | None = None
    """What has been taken off every row."""


def float_points(terms: Terms) -> FloatPoints:
    """The live rows, centred where that leaves the problem as it is."""
    points = approximate(terms.points)
    columns: Indices | slice = slice(None)
    if not is_dense(points):
        columns, (points,) = on_used_columns(points)
        columns = columns if len(columns) else np.arange(1)
        entries = points.shape[0] * points.shape[1]
        if (
            entries > tuning.current.few_entries
            and points.nnz < tuning.current.dense_enough * entries
        ):
            return FloatPoints(points, columns)
        points = points.toarray()
    may_move = terms.kernel._is_radial or (
        terms.intercept.is_balanced and terms.kernel._has_weights
    )
    origin = centre_of(points) if may_move else None
    return FloatPoints(points if origin is None else points - origin, columns, origin)


def column_sizes(points: FloatMatrix) -> Floats:
    """About the root mean square of each column's nonzero entries."""
    if isinstance(points, np.ndarray):
        sample = points[:: 1 + len(points) // 256]
        squares, counts = (sample * sample).sum(axis=0), np.count_nonzero(sample, axis=0)
    else:
        squares = np.bincount(points.indices, points.data**2, points.shape[1])
        counts = np.bincount(points.indices, minlength=points.shape[1])
    return np.sqrt(squares / counts.clip(1))


def column_excess(sizes: Floats) -> Floats:
    """For an outsized column, how many times larger it is than a usual one; for the others, 1."""
    used = np.sort(sizes[sizes > 0])
    excess = sizes / used[len(used) // 3] if len(used) else sizes
    return np.where((excess > OUTSIZED) & (sizes > 1), np.minimum(excess, sizes), 1.0)


def scaled_columns(points: FloatMatrix, factors: Floats) -> FloatMatrix:
    if isinstance(points, np.ndarray):
        return points * factors
    entries = points.data * factors[points.indices]
    return type(points)((entries, points.indices, points.indptr), points.shape)


def submatrix(matrix: Floats, rows: Indices, columns: Indices, out: Floats | None = None) -> Floats:
    """matrix[np.ix_(rows, columns)], several times faster."""
    if out is None and len(rows) * matrix.shape[1] < 2**15:
        return matrix.take(rows, axis=0).take(columns, axis=1)
    out = np.empty((len(rows), len(columns))) if out is None else out
    for row, result in zip(rows.tolist(), out, strict=True):
        matrix[row].take(columns, out=result, mode="clip")
    return out
