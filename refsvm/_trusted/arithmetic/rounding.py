"""How the rounding errors of products are counted.

A sum of products that passes through k roundings, in any order and with or without fused
multiply-adds, is off by at most k u / (1 - k u) times the sum of the products' magnitudes
(Higham, Accuracy and Stability of Numerical Algorithms, section 3.1). Each product counts its k.
`around` then adds 1%, which covers the denominator and the rounding of the bound itself, and
`TINY`, which covers underflow.

proofs/coq/Rounding.v proves this for the float tier's dot products and polynomial kernel. It is
given the source of `radius_of`, `weight_of` and the counts below, so each must stay one expression.
"""

import math

import numpy as np

from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Matrix, Number
from refsvm._trusted.arithmetic.bounds import Bounds, FloatBounds, OutOfReachError
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.arithmetic.sparse import dense

TINY = 2.0**-900
SAFE_RANGE = 2.0**200

LEAST_SQUARE = 2.0**-700
"""Added to a squared length, so that the length also covers underflow in that row's products."""

EXP_ROUNDINGS = 16
"""The relative error of exp, in units of u. Of numpy's it is assumed; `pairs.exp` derives it."""


def parameter(number: Number) -> float:
    """The number, one rounding away, and far from overflow and underflow."""
    near = nearest(number)
    if number != 0 and not 1 / SAFE_RANGE <= abs(near) <= SAFE_RANGE:
        raise OutOfReachError("a kernel parameter is too large or too small for float64")
    return near


def centred(X: Matrix, origin: Floats | None) -> FloatMatrix:
    """X - origin, which is one rounding away and dense; without an origin, X itself."""
    if X.dtype != np.float64:
        raise OutOfReachError("the data holds numbers that are not floats")
    rows = X.astype(np.float64, copy=False)
    return rows if origin is None else dense(rows) - origin


def around(error: Floats, value: Floats, tail: Floats | float = 0.0) -> Bounds:
    """Bounds on a number that is within `error` of value + tail."""
    radius = radius_of(error)
    return FloatBounds.outward(value + (tail - radius), value + (tail + radius))


def radius_of(error: Floats) -> Floats:
    """A bound on an error, from its first-order estimate as floats compute that."""
    return error * 1.01 + TINY


def weight_of(radius: Floats, size: Floats, roundings: int, u: float) -> Floats:
    """What a coefficient adds to the error, for each unit of the entry that it multiplies."""
    return radius + size * (roundings * u) + TINY


def tile_roundings(length: int, columns: int) -> int:
    """A product, the sum within a tile, and the sum over the tiles."""
    return min(length, columns) + length // columns + 1


def centred_roundings(roundings: int) -> int:
    """Subtracting the origin from a row is one more rounding."""
    return roundings + 1


def block_size(count: int) -> int:
    """So many rows are summed at once, which leaves no more blocks than that."""
    return math.isqrt(count) + 1


def block_roundings(size: int) -> int:
    """The centring, the sum within a block, and the sum over the blocks."""
    return 2 * size + 1


def power_roundings(degree: int, length: int) -> int:
    """The base of a polynomial kernel has length + 4 roundings, and each factor adds one more.

    Of the base's, 2 are in gamma, 1 in gamma z, and length + 1 in the dot product.
    """
    return degree * (length + 5)
