"""How the rounding errors of products are counted.

A sum of products that passes through k roundings, in any order and with or without fused
multiply-adds, is off by at most k u / (1 - k u) times the sum of the products' magnitudes
(Higham, Accuracy and Stability of Numerical Algorithms, section 3.1). Each product counts its k.
`around` then adds 1%, which covers the denominator and the rounding of the bound itself, and
`TINY`, which covers underflow.
"""

import numpy as np

from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Matrix, Number
from refsvm._trusted.arithmetic.bounds import Bounds, FloatBounds, OutOfReachError
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.arithmetic.sparse import dense

TINY = 2.0**-900
SAFE_RANGE = 2.0**200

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
    radius = error * 1.01 + TINY
    return FloatBounds.outward(value + (tail - radius), value + (tail + radius))
