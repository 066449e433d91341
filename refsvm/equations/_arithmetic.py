"""What the equations ask of a number type, and the few operations that each does its own way.

A new type needs the operators of the protocols below, and registers itself for the functions.
"""

import math
from fractions import Fraction
from functools import reduce, singledispatch
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from flint import arb

Result: TypeAlias = Any
"""A value in the arithmetic of the operands. No type variable can say which that is, since operands
mix: a fraction times an interval is an interval, and the product of two vectors is a number."""


class Entries(Protocol):
    """A number or an array, with operators that act entry by entry."""

    def __add__(self, other: Result, /) -> Result: ...
    def __sub__(self, other: Result, /) -> Result: ...
    def __rsub__(self, other: Result, /) -> Result: ...
    def __mul__(self, other: Result, /) -> Result: ...
    def __rmul__(self, other: Result, /) -> Result: ...
    def __truediv__(self, other: Result, /) -> Result: ...
    def __pow__(self, exponent: int, /) -> Result: ...
    def __neg__(self) -> Result: ...
    def __abs__(self) -> Result: ...


Scalar: TypeAlias = Entries


class Vector(Entries, Protocol):
    """An array with one axis."""

    def __matmul__(self, other: Result, /) -> Result: ...
    def sum(self) -> Result: ...


class Matrix(Vector, Protocol):
    """An array with two axes."""

    def __getitem__(self, key: Result, /) -> Result: ...
    @property
    def T(self) -> Result: ...


@singledispatch
def positive_part(t: Entries) -> Result:
    """max(t, 0), written without a comparison, which an Arb ball cannot always answer."""
    return (t + abs(t)) / 2


@singledispatch
def whole_power(t: Entries, exponent: int) -> Result:
    """t ** exponent. Arb's own ** gives NaN for a ball centred on 0, so balls are multiplied."""
    if _holds_objects(t):
        return np.frompyfunc(whole_power, 2, 1)(t, exponent)
    if _is_ball(t) and t.mid() == 0 and exponent > 0:
        return math.prod([t] * exponent)
    return t**exponent


@singledispatch
def exp(t: Entries) -> Result:
    """e to the power t."""
    return _irrational("exp", t)


@singledispatch
def log(t: Entries) -> Result:
    """The natural logarithm."""
    return _irrational("log", t)


@singledispatch
def softplus(t: Entries) -> Result:
    """log(1 + exp(t)), which in floats must not overflow."""
    return np.logaddexp(0, t) if _is_float(t) else log(1 + exp(t))


@singledispatch
def entropy(p: Entries) -> Result:
    """-p log(p) - (1 - p) log(1 - p). At 0 and 1 it is 0, where floats take the limit."""
    return information(p) + information(1 - p)


@singledispatch
def information(p: Entries) -> Result:
    """-p log(p). At 0 it is 0, where floats take the limit."""
    return -p * log(p + (p == 0) if _is_float(p) else p)


@singledispatch
def log_sum_exp(t: Entries) -> Result:
    """log(sum of exp(t)) down each column, which in floats must not overflow."""
    return np.logaddexp.reduce(t, axis=0) if _is_float(t) else log(exp(t).sum(axis=0))


@singledispatch
def sqrt(t: Entries) -> Result:
    """The square root. That of a fraction is exact, and must be a fraction too."""
    if isinstance(t, Fraction) and t >= 0:
        root = Fraction(math.isqrt(t.numerator), math.isqrt(t.denominator))
        if root * root == t:
            return root
    return _irrational("sqrt", t)


@singledispatch
def sign(t: Entries) -> Result:
    """-1, 0 or 1. An Arb ball that holds 0 gives a ball that holds all three."""
    if _holds_objects(t):
        return np.frompyfunc(sign, 1, 1)(t)
    return t.sgn() if _is_ball(t) else np.sign(np.asarray(t))


@singledispatch
def smallest(values: Vector) -> Result:
    """The least entry of a vector. Arb balls give a ball that holds it, even where they overlap."""
    if _holds_objects(values) and _is_ball(values[0]):
        return reduce(lambda least, ball: least.min(ball), values)
    return np.min(np.asarray(values))


@singledispatch
def place_of_largest(values: Vector) -> Result:
    """Where a vector is largest: the first such place, if there is a tie."""
    entries = np.asarray(values)
    place = int(np.argmax(entries))
    if any(not value <= entries[place] for k, value in enumerate(entries) if k != place):
        raise ValueError(f"cannot tell which is largest of {values}: one is NaN, or balls overlap")
    return place


def _is_float(t: object) -> TypeGuard[float | NDArray[np.float64]]:
    return isinstance(t, float | np.ndarray) and not _holds_objects(t)


def _is_ball(t: object) -> TypeGuard["arb"]:
    return type(t).__name__ == "arb"


def _holds_objects(t: object) -> TypeGuard[NDArray[np.object_]]:
    return isinstance(t, np.ndarray) and t.dtype == object


def _irrational(name: str, t: Entries) -> Result:
    """Apply a function that leaves the rationals, without ever rounding an exact number."""
    if _holds_objects(t):
        return np.frompyfunc({"exp": exp, "log": log, "sqrt": sqrt}[name], 1, 1)(t)
    if isinstance(t, Fraction):
        raise TypeError(f"{name}({t}) is not computed in fractions. Pass floats or flint.arb balls")
    return getattr(t, name)() if hasattr(t, name) else getattr(np, name)(t)
