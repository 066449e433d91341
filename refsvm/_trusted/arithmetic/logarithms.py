"""Bounds on exp and log, and on the functions of the logistic losses that are made of them."""

from fractions import Fraction

import numpy as np
from flint import arb, fmpq

from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.bounds import UNIT_ROUNDOFF, Bounds, FloatBounds
from refsvm._trusted.arithmetic.rounding import EXP_ROUNDINGS, around
from refsvm.equations._arithmetic import entropy, information, log_sum_exp, softplus

BITS = 256
"""Arb's precision, for rational ends."""

FAINT_POWER, FAINT = -700, Fraction(1, 2**1000)
"""exp(FAINT_POWER) < FAINT. Anything smaller is only said to be from 0 to FAINT."""


def decay(t: Bounds) -> Bounds:
    """exp(-t), for a t that is known not to be negative."""
    power = -t.maximum(0)
    value = _rising("exp", power.maximum(FAINT_POWER))
    return type(t)(value.where(power.lo > FAINT_POWER, 0).maximum(0).lo, value.hi)


@softplus.register
def _(t: Bounds) -> Bounds:
    """log(1 + exp(t)) = max(t, 0) + log(1 + exp(-|t|)), in which nothing overflows or cancels."""
    return t.maximum(0) + _rising("log1p", decay(abs(t))).maximum(0)


@log_sum_exp.register
def _(t: Bounds) -> Bounds:
    """It rises with every entry. At either end, a column's largest is taken out of the sum."""

    def at(point: Bounds) -> Bounds:
        is_top = np.arange(len(point.lo))[:, None] == point.lo.argmax(axis=0)
        top = point.picked(is_top)
        return top + _rising("log1p", decay(top - point).where(~is_top, 0).column_sums().maximum(0))

    return type(t)(at(t.lower).lo, at(t.upper).hi)


@information.register
def _(p: Bounds) -> Bounds:
    """For a p that is known to be from 0 to 1.

    For p below FAINT, -p log(p) exceeds -p log(FAINT) by p log(FAINT / p), which is below FAINT.
    """
    value = -p * _rising("log", p.maximum(FAINT))
    return type(p)(value.lo, (value + FAINT).hi)


@entropy.register
def _(share: Bounds) -> Bounds:
    """For a share that is known to be from 0 to 1. The entropy of 1 - p is that of p."""
    p = share.minimum(1 - share).maximum(0)
    return information(p) - (1 - p) * _rising("log1p", -p)


def shortened(t: Bounds) -> Bounds:
    """Rational ends, rounded outward to BITS. A chain of exact quotients grows without limit."""
    return t if isinstance(t, FloatBounds) else _rising("__pos__", t)


def _rising(name: str, t: Bounds) -> Bounds:
    """A rising function that numpy and Arb both have, from its values at the two ends."""
    lo, hi = (_at(name, end) for end in (t.lower, t.upper))
    return type(t)(lo.lo, hi.hi)


def _at(name: str, t: Bounds) -> Bounds:
    if isinstance(t, FloatBounds):
        value = getattr(np, name)(t.lo)
        return around(abs(value) * (EXP_ROUNDINGS * UNIT_ROUNDOFF), value)

    def ends(number: fmpq) -> tuple[fmpq, fmpq]:
        ball = getattr(arb(number), name)()
        return exact.midpoint(ball.lower()), exact.midpoint(ball.upper())

    with exact.precision(BITS):
        return type(t)(*np.frompyfunc(ends, 1, 2)(t.lo))
