"""Arrays of numbers that are each a head plus a tail, both float64: some 20 more bits than floats.

Heads are cut so short that their products and sums are exact. Only the tails round, and those are
small. Each number has a magnitude M, which is the one that the float tier's bound uses: its own
size for data, and the sum or product of the magnitudes for a sum or product. Unless a function
says otherwise, |head| <= M and |tail| <= 2^-22 M, so that a rounding costs at most 2^-75 M.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np
from flint import arb, fmpq

from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Floats

FIRST_26_BITS = np.int64(-(2**27))

EXP_BITS = 12
LEAST_EXPONENT = -640.0
"""exp of less is far below `TINY`, and is taken at this exponent."""


@dataclass(frozen=True, eq=False)
class Pair:
    head: Floats
    tail: Floats

    @staticmethod
    def of_sum(a: Floats, b: Floats) -> Pair:
        """Exactly a + b: the rounded sum, and what it lost (Knuth's two-sum)."""
        head = a + b
        from_b = head - a
        return Pair(head, (a - (head - from_b)) + (b - from_b))

    def __add__(self, other: Pair) -> Pair:
        """2 roundings."""
        heads = Pair.of_sum(self.head, other.head)
        return Pair(heads.head, heads.tail + self.tail + other.tail)

    def lines(self) -> Floats:
        """Head and tail, with the head as the nearest float."""
        whole = Pair.of_sum(self.head, self.tail)
        return np.stack([whole.head, whole.tail])

    def short(self) -> Short:
        """2 roundings."""
        head = _first_bits(self.head + self.tail)
        return Short(head, (self.head - head) + self.tail)


class Short(Pair):
    """A pair whose head has 26 bits, and whose tail is at most 2^-24 M."""

    @staticmethod
    def of(values: Floats) -> Short:
        """Exact."""
        head = _first_bits(values)
        return Short(head, values - head)

    @staticmethod
    def near(numbers: list[fmpq]) -> Short:
        """1 rounding."""
        values = exact.objects(numbers)
        head = _first_bits(exact.approximate(values))
        return Short(head, exact.approximate(values - exact.rationals(head)))

    def scaled(self, power_of_two: int) -> Short:
        return Short(self.head * power_of_two, self.tail * power_of_two)

    def __mul__(self, other: Short) -> Pair:
        """The heads' product is exact, and the tail has 3 roundings."""
        tail = self.head * other.tail
        tail += self.tail * (other.head + other.tail)
        return Pair(self.head * other.head, tail)


def _first_bits(values: Floats) -> Floats:
    return (values.view(np.int64) & FIRST_26_BITS).view(np.float64)


def on_grid(values: Floats, shift: Floats) -> Floats:
    """Each value, moved by at most 2^-53 (shift + |value|) to a multiple of a power of two.

    For |value| <= shift / 4, that power is the spacing of the floats at 3/4 shift, which is more
    than 3/4 2^-53 shift. The move is the error of one addition, and so is a float.
    """
    moved = values + shift
    moved -= shift
    return moved


def exp(x: Pair) -> Pair:
    """For x < 1, with a relative error below 13 * 2^-66, once it is made short.

    With step = log(2) / 4096, x = n step + r and |r| < 2^-13.5. Then exp(x) is a power of two,
    times an entry of a table, times 1 + (exp(r) - 1). Every number that is rounded on the way is
    below 2^-12, so each rounding costs at most 2^-66. r has 5 (one in the step), the series 2, the
    table and the series' remainder 1, the last product and sum 3, and `short` 2.
    """
    step, table = _exp_constants()
    x = Pair.of_sum(x.head, x.tail)
    head = np.maximum(x.head, LEAST_EXPONENT)
    n = np.rint(head / (step.head + step.tail))
    # n has 22 bits, so its product with the step's head is exact.
    r = (head - n * step.head) + (x.tail - n * step.tail)
    growth = r + r * r * (1 / 2 + r * (1 / 6 + r * (1 / 24)))
    steps = n.astype(np.int32)
    place, power = (steps & (2**EXP_BITS - 1)).astype(np.intp), np.ldexp(1.0, steps >> EXP_BITS)
    head, tail = table.head[place], table.tail[place]
    return Pair(head * power, (tail + (head + tail) * growth) * power)


@cache
def _exp_constants() -> tuple[Short, Short]:
    """The step, and exp of its first multiples."""
    with exact.precision(128):
        step = arb(2).log() / 2**EXP_BITS
        table = [exact.midpoint((step * n).exp()) for n in range(2**EXP_BITS)]
        return Short.near([exact.midpoint(step)]), Short.near(table)
