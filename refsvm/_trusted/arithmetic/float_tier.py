"""Matrix and kernel products in floats, each with a proven bound on its rounding error.

`rounding` has the model of error. Below, D is the number of products in a dot product of rows.
"""

import math
from functools import partial

import numpy as np

from refsvm._runtime.blocks import on_executor, slices
from refsvm._trusted.arithmetic.arrays import (
    Floats,
    Matrix,
    Number,
)
from refsvm._trusted.arithmetic.bounds import Bounds, FloatBounds, OutOfReachError
from refsvm._trusted.arithmetic.rounding import (
    DOUBLE,
    EXP_ROUNDINGS,
    EXTENDED,
    TINY,
    Format,
    around,
)
from refsvm._trusted.arithmetic.sparse import is_dense, row_squares
from refsvm._trusted.arithmetic.tiles import (
    TILE_COLUMNS,
    Differences,
    Exponential,
    Power,
    sum_roundings,
    tiled,
)

IN_CACHE, IN_STRIP = 2**16, 2**20
"""So many entries of X are handled at once, and so many are one piece of parallel work."""

FULL = 1 / 32
"""Sparse rows with this share of nonzero entries go through BLAS, a tile at a time."""


class FloatTier:
    """The fast tier. `origin`, where it is given, is subtracted from every row."""

    enclose = FloatBounds.of
    form = DOUBLE

    def __init__(self) -> None:
        self.form.require_standard()

    def rows_times(self, X: Matrix, origin: Floats | None, w: Bounds) -> Bounds:
        """(X - origin) @ w. Dense rows are summed in tiles, and the origin is one more rounding."""
        is_tiled = is_dense(X) or origin is not None
        roundings = sum_roundings(X.shape[1]) if is_tiled else _row_length(X)
        task = partial(_rows_times, self.form, origin, *self.form.split(w, roundings + 1))
        strips = [X[rows] for rows in _row_slices(X, origin, IN_STRIP)]
        return around(*np.hstack(on_executor(task, strips, "bounding f on every row")))

    def times_rows(self, coef: Bounds, X: Matrix, origin: Floats | None) -> Bounds:
        """coef @ (X - origin), summed in blocks so that k grows as the root of the row count."""
        size = math.isqrt(X.shape[0]) + 1
        middle, weight = self.form.split(coef, roundings=2 * size + 1)
        value, error = np.zeros((2, X.shape[1]), self.form.dtype)
        for rows in slices(X.shape[0], size):
            block = self.form.rows(X[rows], origin)
            value += middle[rows] @ block
            error += weight[rows] @ abs(block)
        return around(value, error)

    def squared_lengths(self, X: Matrix, origin: Floats | None) -> Bounds:
        """k = D + 2, since the origin's rounding enters each square twice."""
        blocks = (self.form.rows(X[rows], origin) for rows in _row_slices(X, origin, IN_CACHE))
        value = np.concatenate([row_squares(block) for block in blocks])
        return around(value, value * ((_row_length(X, origin) + 2) * self.form.u)).maximum(0)

    def polynomial_times(
        self, Z: Matrix, centres: Matrix, coef: Bounds, degree: int, coef0: Number, gamma: Number
    ) -> Bounds:
        """K(Z, centres) @ coef. Cauchy-Schwarz bounds each entry by sqrt(K(z, z) K(c, c)).

        The base has D + 4 roundings: 2 in gamma, 1 in gamma z, and D + 1 in the dot product. Each
        factor of the power adds one more.
        """
        form = self.form
        kernel = Power(form.parameter(gamma), form.parameter(coef0), degree)
        origin = np.zeros(Z.shape[1]) if _is_full(Z) and _is_full(centres) else None

        def length(X: Matrix) -> Bounds:
            return (self.squared_lengths(X, None) * gamma + abs(coef0) + 2.0**-700).sqrt() ** degree

        roundings = degree * (_row_length(Z) + 5) + sum_roundings(centres.shape[0])
        middle, weight = form.split(coef, roundings)
        error = length(Z) * (length(centres) * weight).sum() + abs(coef).sum() * TINY
        return around(tiled(kernel, form, Z, centres, origin, middle[None])[0], error.hi)

    def rbf_times(self, Z: Matrix, centres: Matrix, coef: Bounds, gamma: Number) -> Bounds:
        """K(Z, centres) @ coef, with distances from dot products about the centres' mean.

        Let a = gamma |z|^2 and b = gamma |c|^2. The exponent's cross terms add up to at most a + b
        in magnitude, and have D + 7 roundings: 2 in the centring, 2 in gamma, 1 in 2 gamma z and
        D + 2 in the dot product. a and b have 2 D + 6: D + 2 in the squared length, 3 in scaling
        it and D + 1 in the dot product. So the exponent is off by t <= (3 D + 13) u (a + b), and
        the entry by a share exp(t) - 1 of itself, which is within 0.1% of t for t <= 2^-10.
        """
        form, origin = self.form, None
        scale = form.parameter(gamma)
        if _is_full(Z) and _is_full(centres):
            origin = DOUBLE.rows(centres, None).mean(axis=0)
        left, right = (self.squared_lengths(X, origin).hi * scale for X in (Z, centres))
        length = max(_row_length(Z, origin), _row_length(centres, origin))
        per_length, farthest = (3 * length + 13) * form.u, max(left.max(initial=0), right.max())
        is_far = farthest > 64 and farthest * per_length > (2.0**-46 if length < 64 else 2.0**-34)
        if origin is not None and is_far:
            return _rbf_by_differences(Z, centres, coef, gamma)
        if not farthest * per_length <= 2.0**-11:
            raise OutOfReachError("the sparse rows are too long for float64 distances")
        middle, weight = form.split(coef, sum_roundings(centres.shape[0]))
        size = abs(coef).hi
        weight = weight + size * (EXP_ROUNDINGS * form.u + right * per_length)
        vectors = np.stack([middle, weight, size])
        value, error, total = tiled(Exponential(scale), form, Z, centres, origin, vectors)
        return around(value, error + total * (left * per_length) + size.sum() * TINY)


class ExtendedTier(FloatTier):
    """For large problems whose coefficients cancel too far for float64, as at a large C."""

    form = EXTENDED


def _rbf_by_differences(Z: Matrix, centres: Matrix, coef: Bounds, gamma: Number) -> Bounds:
    """Slower, and accurate at any spread: an error of k u in t moves exp(-t) by less than k u.

    Here k = D + 5: 2 in the differences, D in their sum of squares, and 3 in scaling it.
    """
    middle, weight = DOUBLE.split(coef, sum_roundings(centres.shape[0]) + EXP_ROUNDINGS)
    kernel, vectors = Differences(DOUBLE.parameter(gamma)), np.stack([middle, weight])
    value, error = tiled(kernel, DOUBLE, Z, centres, np.zeros(Z.shape[1]), vectors)
    return around(value, error + abs(coef).hi.sum() * ((Z.shape[1] + 5) * DOUBLE.u))


def _rows_times(
    form: Format, origin: Floats | None, w: Floats, weight: Floats, X: Matrix
) -> Floats:
    form.require_standard()
    result = np.zeros((2, X.shape[0]), form.dtype)
    for rows in _row_slices(X, origin, IN_CACHE):
        block = form.rows(X[rows], origin)
        result[1, rows] = abs(block) @ weight
        if not is_dense(block):
            result[0, rows] = block @ w
            continue
        for columns in slices(len(w), TILE_COLUMNS):
            result[0, rows] += block[:, columns] @ w[columns]
    return result


def _row_slices(X: Matrix, origin: Floats | None, entries: int) -> list[slice]:
    """At least one, even of no rows."""
    size = max(16, entries // max(1, _row_length(X, origin)))
    return slices(X.shape[0], size) or [slice(0, 0)]


def _row_length(X: Matrix, origin: Floats | None = None) -> int:
    """The most products in one row's sum that can be other than zero."""
    if isinstance(X, np.ndarray) or origin is not None:
        return int(X.shape[1])
    return int(np.diff(X.indptr).max(initial=0))


def _is_full(X: Matrix) -> bool:
    return isinstance(X, np.ndarray) or X.nnz >= FULL * X.shape[0] * X.shape[1]
