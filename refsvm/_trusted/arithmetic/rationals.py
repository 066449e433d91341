"""Exact rationals, and the ways between them and floats."""

import math
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq, fmpq_mat

from refsvm._trusted.arithmetic import mode
from refsvm._trusted.arithmetic.arrays import (
    Exact,
    FloatMatrix,
    Indices,
    Matrix,
    Numbers,
    Rationals,
)

ZERO: Any = fmpq(0)

_PRECISION_LOCK = threading.RLock()


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Arb's precision is one variable for the whole process, so threads take turns with it."""
    with _PRECISION_LOCK, ctx.workprec(bits):
        yield


def rational(value: Exact) -> fmpq:
    """The number that a float, an integer or a fraction is."""
    if isinstance(value, fmpq):
        return value
    if isinstance(value, np.integer):
        return fmpq(int(value))
    numerator, denominator = value.as_integer_ratio()
    if not numerator:
        mode.require_readable(value)
    return fmpq(numerator, denominator)


def rationals(values: object) -> Rationals:
    """An object array of flint rationals, of the same shape."""
    mode.require_readable(values)
    array = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
    return objects([rational(value) for value in array.ravel().tolist()]).reshape(array.shape)


def objects(values: Sequence[object]) -> Rationals:
    return np.fromiter(values, dtype=object, count=len(values))


def fraction(value: Exact) -> Fraction:
    exact = rational(value)
    return Fraction(int(exact.p), int(exact.q))


def fractions(values: Numbers) -> Rationals:
    return objects([fraction(value) for value in values.ravel().tolist()]).reshape(values.shape)


def nearest(value: Exact) -> float:
    """The nearest float; beyond the range of floats, the largest one of that sign.

    In another mode of the processor it may be the next float, and 0 in place of a subnormal.
    """
    if type(value) is float and mode.LEAST_NORMAL <= abs(value) < math.inf:
        return value
    exact = rational(value)
    try:
        near = int(exact.p) / int(exact.q)
    except OverflowError:
        return sys.float_info.max if exact > 0 else -sys.float_info.max
    return 0.0 if abs(near) < mode.LEAST_NORMAL and mode.flushes() else near


def approximate(values: Matrix) -> FloatMatrix:
    """The nearest float64 array. Float arrays, sparse ones too, come back as they are."""
    if values.dtype != object:
        return values
    return np.array([nearest(value) for value in values.ravel()]).reshape(values.shape)


def rising(values: Numbers) -> Indices:
    """The order that sorts them. Rationals compare slowly, so floats make a first order."""
    order = np.argsort(approximate(values))
    return order[np.argsort(values[order], kind="stable")] if values.dtype == object else order


def round_down(value: Exact) -> float:
    value = rational(value)
    near = nearest(value)
    if rational(near) <= value:
        return near
    if 0 <= near <= mode.LEAST_NORMAL and mode.flushes():
        return near - mode.LEAST_NORMAL
    return math.nextafter(near, -math.inf)


def round_up(value: Exact) -> float:
    return 0.0 - round_down(-rational(value))


def square_root_ends(value: fmpq) -> tuple[fmpq, fmpq]:
    """Rationals on either side of the root, about 2^-100 apart in relative terms."""
    p, q = int(value.p), int(value.q)
    shift = max(0, 100 - (p.bit_length() - q.bit_length()) // 2)
    root = math.isqrt((p << 2 * shift) // q)
    is_exact = root * root * q == p << 2 * shift
    return fmpq(root, 1 << shift), fmpq(root + (not is_exact), 1 << shift)


def midpoint(ball: arb) -> fmpq:
    mantissa, exponent = ball.mid().man_exp()
    return fmpq(mantissa) * fmpq(2) ** int(exponent)


def matrix(values: Rationals) -> fmpq_mat:
    """A flint matrix from an object array of flint rationals; a vector becomes a column."""
    columns = values.shape[1] if values.ndim == 2 else 1
    return fmpq_mat(len(values), columns, values.ravel().tolist())


def matmul(left: Rationals, right: Rationals) -> Rationals:
    """`left @ right` for a matrix and a matrix or vector of flint rationals."""
    entries = (matrix(left) * matrix(right)).entries()
    return objects(entries).reshape(len(left), *right.shape[1:])
