"""Matrix and kernel products in floats, each with a proven bound on its rounding error.

`rounding` has the model of error. Below, D is the number of products in a dot product of rows.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from refsvm._runtime.blocks import slices
from refsvm._trusted.arithmetic.arrays import Floats, Matrix, Number
from refsvm._trusted.arithmetic.bounds import UNIT_ROUNDOFF, Bounds, FloatBounds, OutOfReachError
from refsvm._trusted.arithmetic.mode import require_standard_mode
from refsvm._trusted.arithmetic.pairs import Short
from refsvm._trusted.arithmetic.rounding import (
    EXP_ROUNDINGS,
    LEAST_SQUARE,
    TINY,
    around,
    block_roundings,
    block_size,
    centred,
    centred_roundings,
    parameter,
    power_roundings,
    weight_of,
)
from refsvm._trusted.arithmetic.sparse import dense, is_dense, row_length, row_squares
from refsvm._trusted.arithmetic.tiles import (
    Differences,
    Exponential,
    Power,
    TiledKernel,
    Tiling,
    in_strips,
    row_blocks,
)


def close_dot(left: Floats, right: Floats) -> Bounds:
    """A dot product with almost no rounding.

    Heads have 26 bits and tails 27, so only the product of two tails rounds, or an underflow.
    """
    a, b = Short.of(left), Short.of(right)
    least = a.tail * b.tail
    products = np.concatenate([a.head * b.head, a.head * b.tail, a.tail * b.head, least])
    rounding = around(np.asarray(abs(least).sum() * UNIT_ROUNDOFF), np.zeros(()))
    return FloatBounds.of(products[products != 0]).sum() + rounding


def _line_sums(values: Floats) -> Floats:
    return values.sum(axis=-1, keepdims=True)


class FloatTier:
    """The fast tier. `origin`, where it is given, is subtracted from every row.

    The public methods count the roundings. The private ones compute, and return what `around`
    takes: an error and a value. Coefficients may have many lines, and each gets its own product.
    """

    enclose = FloatBounds.of
    u = UNIT_ROUNDOFF
    far = 2.0**-46
    """RBF exponents that could be further off than this are taken from differences."""
    tiling = Tiling()

    def __init__(self) -> None:
        require_standard_mode()
        self.tiling = self.tiling  # so that it is pickled, and a worker sums as was counted here

    def rows_times(self, X: Matrix, origin: Floats | None, w: Bounds) -> Bounds:
        """(X - origin) @ w. Dense rows are summed in tiles, and the origin is one more rounding."""
        tiling, length = self.tiling, row_length(X, origin)
        roundings = tiling.sum_roundings(length) if is_dense(X) or origin is not None else length
        task = partial(self._block_times, origin, *self._split(w, centred_roundings(roundings)))
        rows = tiling.block_rows(X, origin)
        return around(*in_strips(task, X, rows, 1 + tiling.strip // (1 + rows * length)))

    def times_rows(self, coef: Bounds, X: Matrix, origin: Floats | None) -> Bounds:
        """coef @ (X - origin), summed in blocks so that k grows as the root of the row count.

        A large column whose sum cancels would blur f, so up to 256 such are summed again.
        """
        size = block_size(X.shape[0])
        middle, weight = self._split(coef, block_roundings(size))
        error, *value = self._times_blocks(middle, weight, X, origin, size)
        sums = around(error, *value)
        blurring = np.flatnonzero(
            (error > abs(value[0]) / 2**14) & (error**2 > weight.sum() / 2**22)
        )
        if len(blurring) and coef.lo.ndim == 1 and np.array_equal(coef.lo, coef.hi):
            chosen, total = blurring[np.argsort(-error[blurring])[:256]], coef.sum()
            columns = X[:, chosen]
            for place, column in enumerate(chosen):
                close = close_dot(coef.lo, dense(columns[:, [place]]).ravel())
                close = close if origin is None else close - total * origin[column]
                sums.lo[column] = max(sums.lo[column], close.lo)
                sums.hi[column] = min(sums.hi[column], close.hi)
        return sums

    def squared_lengths(self, X: Matrix, origin: Floats | None) -> Bounds:
        """k = D + 2, since the origin's rounding enters each square twice."""
        length = row_length(X, origin)
        blocks = row_blocks(X, self.tiling.block_rows(X, origin))
        value = np.hstack([self._squares(block, origin) for block in blocks])
        return around(value[0] * ((length + 2) * self.u), *value).maximum(0)

    def polynomial_times(
        self, Z: Matrix, centres: Matrix, coef: Bounds, degree: int, coef0: Number, gamma: Number
    ) -> Bounds:
        """K(Z, centres) @ coef. Cauchy-Schwarz bounds each entry by sqrt(K(z, z) K(c, c))."""
        tiling = self.tiling
        origin = np.zeros(Z.shape[1]) if tiling.is_full(Z) and tiling.is_full(centres) else None
        kernel = self._power(origin, gamma, coef0, degree)

        def length(X: Matrix) -> Bounds:
            square = self.squared_lengths(X, None) * gamma + max(coef0, -coef0) + LEAST_SQUARE
            return square.sqrt() ** degree

        roundings = power_roundings(degree, row_length(Z)) + tiling.sum_roundings(centres.shape[0])
        middle, weight = self._split(coef, roundings)
        error = length(Z) * (length(centres) * weight).line_sums() + abs(coef).line_sums() * TINY
        return around(error.hi, *tiling.times(kernel, Z, centres, middle[None]))

    def rbf_times(self, Z: Matrix, centres: Matrix, coef: Bounds, gamma: Number) -> Bounds:
        """K(Z, centres) @ coef, with distances from dot products about the centres' mean.

        Let a = gamma |z|^2 and b = gamma |c|^2. The exponent's cross terms add up to at most a + b
        in magnitude, and have D + 7 roundings: 2 in the centring, 2 in gamma, 1 in 2 gamma z and
        D + 2 in the dot product. a and b have 2 D + 6: D + 2 in the squared length, 3 in scaling
        it and D + 1 in the dot product. So the exponent is off by t <= (3 D + 13) u (a + b), and
        the entry by a share exp(t) - 1 of itself, which is within 0.1% of t for t <= 2^-10.
        """
        tiling, origin = self.tiling, None
        if tiling.is_full(Z) and tiling.is_full(centres):
            origin = centred(centres, None).mean(axis=0)
        left, right = (self.squared_lengths(X, origin).hi * parameter(gamma) for X in (Z, centres))
        length = max(row_length(Z, origin), row_length(centres, origin))
        per_length, farthest = (3 * length + 13) * self.u, max(left.max(initial=0), right.max())
        is_far = farthest > 64 and farthest * per_length > self.far * (1 if length < 64 else 4096)
        if origin is not None and is_far:
            return FloatTier()._rbf_by_differences(Z, centres, coef, gamma)
        if not farthest * per_length <= 2.0**-11:
            raise OutOfReachError("the sparse rows are too long for float64 distances")
        middle, weight = self._split(coef, tiling.sum_roundings(centres.shape[0]))
        size = abs(coef).hi
        weight = weight + size * (EXP_ROUNDINGS * self.u + right * per_length)
        kernel, vectors = self._exponential(origin, gamma), np.stack([weight, size, middle])
        error, total, *value = tiling.times(kernel, Z, centres, vectors)
        return around(error + total * (left * per_length) + _line_sums(size) * TINY, *value)

    def _rbf_by_differences(self, Z: Matrix, C: Matrix, coef: Bounds, gamma: Number) -> Bounds:
        """The slow way, for any spread. An error of k u in t moves exp(-t) by less than k u.

        Here k = D + 5: 2 in the differences, D in their sum of squares, and 3 in scaling it.
        """
        vectors = np.stack(self._split(coef, self.tiling.sum_roundings(C.shape[0]) + EXP_ROUNDINGS))
        value, error = self.tiling.times(Differences(parameter(gamma)), Z, C, vectors)
        return around(error + _line_sums(abs(coef).hi) * ((Z.shape[1] + 5) * self.u), value)

    def _split(self, vector: Bounds, roundings: int) -> tuple[Floats, Floats]:
        """A middle for the vector, and weights: |A| @ weights bounds A @ middle's error."""
        middle = vector.middle
        radius = np.maximum(vector.hi - middle, middle - vector.lo)
        return middle, weight_of(radius, abs(middle), roundings, self.u)

    def _block_times(self, origin: Floats | None, w: Floats, weight: Floats, X: Matrix) -> Floats:
        rows = centred(X, origin)
        if not is_dense(rows):
            return np.stack([(abs(rows) @ weight.T).T, (rows @ w.T).T])
        error, parts = weight @ abs(rows).T, slices(rows.shape[1], self.tiling.columns)
        tiles = (w[..., part] @ rows[:, part].T for part in parts)
        return np.stack([error, sum(tiles, np.zeros_like(error))])

    def _times_blocks(
        self, coef: Floats, weight: Floats, X: Matrix, origin: Floats | None, size: int
    ) -> Sequence[Floats]:
        error, value = np.zeros((2, *coef.shape[:-1], X.shape[1]))
        for part in slices(X.shape[0], size):
            rows = centred(X[part], origin)
            value += coef[..., part] @ rows
            error += weight[..., part] @ abs(rows)
        return error, value

    def _squares(self, X: Matrix, origin: Floats | None) -> Floats:
        return row_squares(centred(X, origin))[None]

    def _exponential(self, origin: Floats | None, gamma: Number) -> TiledKernel:
        return Exponential(origin, parameter(gamma))

    def _power(
        self, origin: Floats | None, gamma: Number, coef0: Number, degree: int
    ) -> TiledKernel:
        return Power(origin, parameter(gamma), parameter(coef0), degree)
