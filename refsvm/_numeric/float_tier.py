"""Matrix and kernel products in float64, each with a proven bound on its rounding error.

A sum of products that passes through k roundings, in any order and with or without fused
multiply-adds, is off by at most k u / (1 - k u) times the sum of the products' magnitudes
(Higham, Accuracy and Stability of Numerical Algorithms, section 3.1). Each function counts its k.
`_around` then adds 1%, which covers the denominator and the rounding of the bound itself, and
`TINY`, which covers underflow. docs/trust.md has the derivations.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from refsvm._numeric.bounds import UNIT_ROUNDOFF, Bounds, FloatBounds, OutOfReachError
from refsvm._numeric.rationals import Array, Number, nearest

EXP_ERROR = 2.0**-49
"""The relative error assumed of numpy's exp: at least 8 units in the last place."""

TINY = 2.0**-900
SAFE_RANGE = 2.0**200
TILE_ROWS, TILE_COLUMNS = 512, 128


class FloatTier:
    """The fast tier. `origin`, where it is given, is subtracted from every row."""

    enclose = FloatBounds.of

    def __init__(self) -> None:
        one, least = np.float64(1), np.float64(2.0**-1022)
        rounds_to_nearest = one + 2.0**-54 == one and one - 2.0**-55 == one
        if not (rounds_to_nearest and least / 4 * 4 == least):
            raise OutOfReachError("the processor is not in its standard floating-point mode")

    def rows_times(self, X: Array, origin: Array | None, w: Bounds) -> Bounds:
        """(X - origin) @ w."""
        middle, weight = _split(w, roundings=_row_length(X, origin) + 1)
        value, error = np.empty((2, X.shape[0]))
        for rows, block in _blocks(X, origin, _rows_in_cache(X)):
            value[rows], error[rows] = block @ middle, abs(block) @ weight
        return _around(value, error)

    def times_rows(self, coef: Bounds, X: Array, origin: Array | None) -> Bounds:
        """coef @ (X - origin), summed in blocks so that k grows as the root of the row count."""
        size = math.isqrt(X.shape[0]) + 1
        middle, weight = _split(coef, roundings=2 * size + 1)
        value, error = np.zeros((2, X.shape[1]))
        for rows, block in _blocks(X, origin, size):
            value += middle[rows] @ block
            error += weight[rows] @ abs(block)
        return _around(value, error)

    def squared_lengths(self, X: Array, origin: Array | None) -> Bounds:
        value = np.empty(X.shape[0])
        for rows, block in _blocks(X, origin, _rows_in_cache(X)):
            value[rows] = _squares(block)
        return _around(value, value * ((_row_length(X, origin) + 2) * UNIT_ROUNDOFF)).maximum(0)

    def polynomial_times(
        self, Z: Array, centres: Array, coef: Bounds, degree: int, coef0: Number, gamma: Number
    ) -> Bounds:
        """K(Z, centres) @ coef. Cauchy-Schwarz bounds each entry by sqrt(K(z, z) K(c, c))."""
        scale, shift = _in_range(gamma), _in_range(coef0)

        def tile(left: Array, right: Array) -> Array:
            base = _dots(left, right) * scale + shift
            entries = np.ones_like(base)
            for _ in range(degree):
                entries *= base
            return entries

        def length(X: Array) -> Bounds:
            return (self.squared_lengths(X, None) * gamma + abs(coef0) + 2.0**-700).sqrt() ** degree

        middle, weight = _split(coef, degree * (_row_length(Z) + 5) + _tile_roundings(centres))
        error = length(Z) * (length(centres) * weight).sum() + abs(coef).sum() * TINY
        return _around(_tiled(tile, Z, centres, middle), error.hi)

    def rbf_times(self, Z: Array, centres: Array, coef: Bounds, gamma: Number) -> Bounds:
        """K(Z, centres) @ coef, with distances from dot products about the centres' mean."""
        scale = _in_range(gamma)
        origin = _floats(centres).mean(axis=0) if _is_dense(Z) and _is_dense(centres) else None
        left, right = (self.squared_lengths(X, origin).hi * scale for X in (Z, centres))
        farthest = max(left.max(initial=0), right.max())
        if origin is not None and not farthest <= 64:
            return _rbf_by_differences(Z, centres, coef, scale)
        per_length = (3 * max(_row_length(Z), _row_length(centres)) + 12) * UNIT_ROUNDOFF
        if not farthest * per_length <= 2.0**-11:
            raise OutOfReachError("the sparse rows are too long for float64 distances")

        def tile(a: Array, b: Array) -> Array:
            exponent = _dots(a, b)
            exponent *= 2 * scale
            exponent -= (_squares(a) * scale)[:, None]
            exponent -= _squares(b) * scale
            return np.exp(exponent, out=exponent)

        middle, weight = _split(coef, _tile_roundings(centres))
        size = abs(coef).hi
        columns = np.stack([middle, weight + size * (EXP_ERROR + right * per_length), size], axis=1)
        value, error, total = _tiled(tile, Z, centres, columns, origin).T
        return _around(value, error + total * (left * per_length) + size.sum() * TINY)


def _rbf_by_differences(Z: Array, centres: Array, coef: Bounds, scale: float) -> Bounds:
    """Slower, and accurate at any spread: an error of k u in t moves exp(-t) by less than k u."""
    from scipy.spatial.distance import cdist

    def tile(a: Array, b: Array) -> Array:
        return np.exp(cdist(a, b, "sqeuclidean") * -scale)

    middle, weight = _split(coef, _tile_roundings(centres))
    size = abs(coef).hi
    columns = np.stack([middle, weight + size * EXP_ERROR], axis=1)
    value, error = _tiled(tile, Z, centres, columns).T
    return _around(value, error + size.sum() * ((Z.shape[1] + 5) * UNIT_ROUNDOFF))


def _tiled(
    tile: Callable[[Array, Array], Array],
    Z: Array,
    centres: Array,
    columns: Array,
    origin: Array | None = None,
) -> Array:
    """K(Z, centres) @ columns, without ever holding more than one tile of K."""
    result = np.zeros((Z.shape[0], *columns.shape[1:]))
    right = list(_blocks(centres, origin, TILE_COLUMNS))
    for rows, left in _blocks(Z, origin, TILE_ROWS):
        for part, block in right:
            result[rows] += tile(left, block) @ columns[part]
    return result


def _tile_roundings(centres: Array) -> int:
    return min(centres.shape[0], TILE_COLUMNS) + centres.shape[0] // TILE_COLUMNS + 1


def _split(vector: Bounds, roundings: int) -> tuple[Array, Array]:
    """A middle for the vector, and weights such that |A| @ weights bounds A @ middle's error."""
    middle = vector.middle
    return middle, abs(vector - middle).hi + abs(middle) * (roundings * UNIT_ROUNDOFF) + TINY


def _around(value: Array, error: Array) -> Bounds:
    return FloatBounds.of(value).widened(FloatBounds.of(error * 1.01 + TINY))


def _blocks(X: Array, origin: Array | None, size: int) -> Iterator[tuple[slice, Array]]:
    _floats(X)
    for start in range(0, X.shape[0], size):
        rows = slice(start, start + size)
        if origin is None:
            yield rows, X[rows]
        else:
            yield rows, (X[rows] if _is_dense(X) else X[rows].toarray()) - origin


def _floats(X: Array) -> Array:
    if X.dtype != np.float64:
        raise OutOfReachError("the data holds numbers that are not floats")
    return X


def _in_range(parameter: Number) -> float:
    """The nearest float, one rounding away, and far enough from overflow and underflow."""
    if parameter != 0 and not 1 / SAFE_RANGE <= abs(nearest(parameter)) <= SAFE_RANGE:
        raise OutOfReachError("a kernel parameter is too large or too small for float64")
    return nearest(parameter)


def _is_dense(X: Any) -> bool:
    return isinstance(X, np.ndarray)


def _row_length(X: Array, origin: Array | None = None) -> int:
    """The most products in one row's sum that can be other than zero."""
    if _is_dense(X) or origin is not None:
        return int(X.shape[1])
    return int(np.diff(X.indptr).max(initial=0))


def _rows_in_cache(X: Array) -> int:
    return max(1, 2**16 // max(1, X.shape[1])) if _is_dense(X) else 2**12


def _squares(X: Array) -> Array:
    return np.einsum("ij,ij->i", X, X) if _is_dense(X) else X.multiply(X).sum(axis=1)


def _dots(left: Array, right: Array) -> Array:
    dots = left @ right.T
    return dots if _is_dense(dots) else dots.toarray()
