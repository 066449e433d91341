"""The two floating-point formats that products are computed in, and how their errors are counted.

A sum of products that passes through k roundings, in any order and with or without fused
multiply-adds, is off by at most k u / (1 - k u) times the sum of the products' magnitudes
(Higham, Accuracy and Stability of Numerical Algorithms, section 3.1). Each product counts its k.
`around` then adds 1%, which covers the denominator and the rounding of the bound itself, and
`TINY`, which covers underflow.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from refsvm._trusted.arithmetic.arrays import (
    FloatMatrix,
    Floats,
    Matrix,
    Number,
)
from refsvm._trusted.arithmetic.bounds import UNIT_ROUNDOFF, Bounds, FloatBounds, OutOfReachError
from refsvm._trusted.arithmetic.rationals import nearest, rational
from refsvm._trusted.arithmetic.sparse import dense

TINY = 2.0**-900
SAFE_RANGE = 2.0**200

EXP_ROUNDINGS = 16
"""The relative error assumed of numpy's exp, in units of u: at least 8 units in the last place."""


@dataclass(frozen=True)
class Format:
    dtype: Any
    u: float
    """At least the relative error of one rounding."""

    def require_standard(self) -> None:
        """The mode belongs to the thread, so every worker asks for itself."""
        bits, one = np.finfo(self.dtype).nmant, self.dtype(1)
        if self.u < UNIT_ROUNDOFF:
            # The bounds themselves are in float64, which on x86 has a mode of its own.
            DOUBLE.require_standard()
            if bits not in (63, 112):
                raise OutOfReachError("this platform has no extended floats")
        last, least = 2.0**-bits, np.float64(2.0**-1022)
        rounds_to_nearest = one + last / 4 == one and one - last / 8 == one and one + last > one
        if not (rounds_to_nearest and least / 4 * 4 == least):
            raise OutOfReachError("the processor is not in its standard floating-point mode")

    def parameter(self, number: Number) -> Any:
        """The number, at most two roundings away, and far from overflow and underflow."""
        head = nearest(number)
        if number != 0 and not 1 / SAFE_RANGE <= abs(head) <= SAFE_RANGE:
            raise OutOfReachError("a kernel parameter is too large or too small for float64")
        return self.dtype(head) + nearest(rational(number) - rational(head))

    def rows(self, X: Matrix, origin: Floats | None) -> FloatMatrix:
        """X - origin, which is one rounding away and dense; without an origin, X itself."""
        if X.dtype != np.float64:
            raise OutOfReachError("the data holds numbers that are not floats")
        X = X.astype(self.dtype, copy=False)
        return X if origin is None else dense(X) - origin

    def split(self, vector: Bounds, roundings: int) -> tuple[Floats, Floats]:
        """A middle for the vector, and weights: |A| @ weights bounds A @ middle's error."""
        middle = vector.middle
        radius = np.maximum(vector.hi - middle, middle - vector.lo)
        return middle.astype(self.dtype), radius + abs(middle) * (roundings * self.u) + TINY


DOUBLE = Format(np.float64, UNIT_ROUNDOFF)
EXTENDED = Format(np.longdouble, 2.0**-64)
"""x86's 80 bits, or IEEE's 128. It has no BLAS, and is about twenty times slower."""


def around(value: Floats, error: Floats) -> Bounds:
    """Float64 bounds. An extended value is rounded first, and what that moves it by is added."""
    rounded = value.astype(np.float64, copy=False)
    radius = (error + abs(value - rounded)).astype(np.float64, copy=False) * 1.01 + TINY
    return FloatBounds.outward(rounded - radius, rounded + radius)
