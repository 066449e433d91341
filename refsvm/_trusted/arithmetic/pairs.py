"""Arrays of numbers that are each a head plus a tail, both float64: some 20 more bits than floats.

Heads are cut so short that their products and sums are exact. Only the tails round, and those are
small. Each number has a magnitude M, which is the one that the float tier's bound uses: its own
size for data, and the sum or product of the magnitudes for a sum or product. Unless a function
says otherwise, |head| <= M and |tail| <= 2^-22 M, so that a rounding costs at most 2^-75 M.

`Rows` has sums and dot products of dense or sparse rows of such numbers. There D is the number of
entries in a row, and the errors are stated for D <= 2^20.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from flint import arb, fmpq

from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Matrix
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.rounding import centred
from refsvm._trusted.arithmetic.sparse import dense, row_length, transposed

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
        """The heads are added exactly, and the tail has 2 roundings."""
        heads = Pair.of_sum(self.head, other.head)
        return Pair(heads.head, heads.tail + self.tail + other.tail)

    def lines(self) -> Floats:
        """Head and tail, with the head as the nearest float."""
        whole = Pair.of_sum(self.head, self.tail)
        return np.stack([whole.head, whole.tail])

    def short(self) -> Short:
        """Cuts the head to 26 bits, with 2 roundings."""
        head = _first_bits(self.head + self.tail)
        return Short(head, (self.head - head) + self.tail)


class Short(Pair):
    """A pair whose head has 26 bits, and whose tail is at most 2^-24 M."""

    @staticmethod
    def of(values: Floats) -> Short:
        """Splits floats, with no rounding."""
        head = _first_bits(values)
        return Short(head, values - head)

    @staticmethod
    def near(numbers: list[fmpq]) -> Short:
        """Splits rationals, with 1 rounding."""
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
    """The exponential of an x < 1. Once it is made short, its relative error is below 13 * 2^-66.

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


LONGEST_ROW = 2**20

SMALLEST = 2.0**-900
"""A subnormal has no head. Entries of at least this size, and their differences, are not one."""


class Factor(NamedTuple):
    """Rows whose heads have a dot product that floats hold exactly."""

    head: FloatMatrix
    tail: FloatMatrix
    whole: FloatMatrix

    def transposed(self) -> Factor:
        return Factor(*map(transposed, self))


def dots(left: Factor, right: Factor) -> Pair:
    """left @ right, for a `right` that is transposed. M is the product of the two lengths.

    A factor's tail is no longer than 2^-26 (sqrt(D) + 4) of its row. So this tail is below
    2^-14.9 M, and each of its D + 2 roundings costs less than 2^-66 M / 3.
    """
    tail = dense(left.head @ right.tail) + dense(left.tail @ right.whole)
    return Pair(dense(left.head @ right.head), tail)


@dataclass(frozen=True, eq=False)
class Rows:
    floats: FloatMatrix
    """The rows, rounded."""
    entries: Short
    """In the shape of `floats`, or of its `data` if it is sparse."""

    @staticmethod
    def of(X: Matrix, origin: Floats | None) -> Rows:
        """X - origin, with 2 roundings."""
        rows = centred(X, None)
        if row_length(rows, origin) > LONGEST_ROW:
            raise OutOfReachError("the rows are too long for extended floats")
        entries = rows if isinstance(rows, np.ndarray) else rows.data
        for values in (entries, np.zeros(0) if origin is None else origin):
            if np.any((abs(values) < SMALLEST) & (values != 0)):
                raise OutOfReachError("an entry is too small for extended floats")
        if origin is None:
            return Rows(rows, Short.of(entries))
        differences = Pair.of_sum(dense(rows), -origin)
        return Rows(differences.head, differences.short())

    def times(self, vector: Floats) -> Pair:
        beside = vector if isinstance(self.floats, np.ndarray) else vector[self.floats.indices]
        return self._sums(self.entries * Short.of(beside))

    def squares(self) -> Pair:
        return self._sums(self.entries * self.entries)

    def factor(self, scale: Short) -> Factor:
        """The rows times `scale`, with heads on a grid of more than 3/4 2^-26 of the row's length.

        By Cauchy-Schwarz, every partial sum of a dot product of two such heads is then a whole
        number, below 2^53, times the product of their grids. 2^-1000 stands for lost squares.
        """
        scaled = self.entries * scale
        whole = scaled.head + scaled.tail
        length = np.sqrt(self._totals(whole * whole) + 2.0**-1000)
        head = on_grid(whole, self._along_rows(length * 2.0**27))
        return Factor(*map(self._matrix, (head, (scaled.head - head) + scaled.tail, whole)))

    def _sums(self, terms: Pair) -> Pair:
        """The heads go on a grid where they add up exactly. What is left has D + 1 roundings.

        Each head moves by at most 5 * 2^-53 of the sum's magnitude, so the rest is still a tail.
        """
        head = on_grid(terms.head, self._along_rows(4 * self._totals(abs(terms.head))))
        return Pair(self._totals(head), self._totals(terms.head - head + terms.tail))

    def _totals(self, values: Floats) -> Floats:
        return self._matrix(values) @ np.ones(self.floats.shape[1])

    def _along_rows(self, values: Floats) -> Floats:
        if isinstance(self.floats, np.ndarray):
            return values[:, None]
        return np.repeat(values, np.diff(self.floats.indptr))

    def _matrix(self, values: Floats) -> FloatMatrix:
        X = self.floats
        if isinstance(X, np.ndarray):
            return values
        return type(X)((values, X.indices, X.indptr), shape=X.shape)
