"""The few operations that each number type does its own way. A new type registers itself here."""

import math
from fractions import Fraction
from functools import reduce, singledispatch
from typing import Any, TypeAlias

import numpy as np

Scalar: TypeAlias = Any
Vector: TypeAlias = Any
Matrix: TypeAlias = Any


@singledispatch
def positive_part(t: Any) -> Any:
    """max(t, 0), written without a comparison, which an Arb ball cannot always answer."""
    return (t + abs(t)) / 2


@singledispatch
def whole_power(t: Any, exponent: int) -> Any:
    """t ** exponent. Arb's own ** gives NaN for a ball centred on 0, so balls are multiplied."""
    if _holds_objects(t):
        return np.frompyfunc(whole_power, 2, 1)(t, exponent)
    if _is_ball(t) and t.mid() == 0 and exponent > 0:
        return math.prod([t] * exponent)
    return t**exponent


@singledispatch
def exp(t: Any) -> Any:
    """e to the power t."""
    return _irrational("exp", t)


@singledispatch
def log(t: Any) -> Any:
    """The natural logarithm."""
    return _irrational("log", t)


@singledispatch
def softplus(t: Any) -> Any:
    """log(1 + exp(t)), which in floats must not overflow."""
    is_float = isinstance(t, float | np.ndarray) and not _holds_objects(t)
    return np.logaddexp(0, t) if is_float else log(1 + exp(t))


@singledispatch
def entropy(p: Any) -> Any:
    """-p log(p) - (1 - p) log(1 - p). At 0 and 1 it is 0, where floats take the limit."""
    return information(p) + information(1 - p)


@singledispatch
def information(p: Any) -> Any:
    """-p log(p). At 0 it is 0, where floats take the limit."""
    is_float = isinstance(p, float | np.ndarray) and not _holds_objects(p)
    return -p * log(p + (p == 0) if is_float else p)


@singledispatch
def log_sum_exp(t: Any) -> Any:
    """log(sum of exp(t)) down each column, which in floats must not overflow."""
    is_float = isinstance(t, np.ndarray) and not _holds_objects(t)
    return np.logaddexp.reduce(t, axis=0) if is_float else log(exp(t).sum(axis=0))


@singledispatch
def sqrt(t: Any) -> Any:
    """The square root. That of a fraction is exact, and must be a fraction too."""
    if isinstance(t, Fraction) and t >= 0:
        root = Fraction(math.isqrt(t.numerator), math.isqrt(t.denominator))
        if root * root == t:
            return root
    return _irrational("sqrt", t)


@singledispatch
def sign(t: Any) -> Any:
    """-1, 0 or 1. An Arb ball that holds 0 gives a ball that holds all three."""
    if _holds_objects(t):
        return np.frompyfunc(sign, 1, 1)(t)
    return t.sgn() if _is_ball(t) else np.sign(t)


@singledispatch
def smallest(values: Any) -> Any:
    """The least entry of a vector. Arb balls give a ball that holds it, even where they overlap."""
    if _holds_objects(values) and _is_ball(values[0]):
        return reduce(lambda least, ball: least.min(ball), values)
    return np.min(values)


@singledispatch
def place_of_largest(values: Any) -> Any:
    """Where a vector is largest: the first such place, if there is a tie."""
    place = int(np.argmax(values))
    if any(not value <= values[place] for k, value in enumerate(values) if k != place):
        raise ValueError(f"cannot tell which is largest of {values}: one is NaN, or balls overlap")
    return place


def _is_ball(t: Any) -> bool:
    return type(t).__name__ == "arb"


def _holds_objects(t: Any) -> bool:
    return isinstance(t, np.ndarray) and t.dtype == object


def _irrational(name: str, t: Any) -> Any:
    """Apply a function that leaves the rationals, without ever rounding an exact number."""
    if _holds_objects(t):
        return np.frompyfunc({"exp": exp, "log": log, "sqrt": sqrt}[name], 1, 1)(t)
    if isinstance(t, Fraction):
        raise TypeError(f"{name}({t}) is not computed in fractions. Pass floats or flint.arb balls")
    return getattr(t, name)() if hasattr(t, name) else getattr(np, name)(t)
