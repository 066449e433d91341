"""Dense or sparse rows of `pairs`: their sums, and their dot products with other such rows.

D is the number of entries in a row. The errors are stated for D <= 2^20.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Matrix
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.pairs import Pair, Short, on_grid
from refsvm._trusted.arithmetic.rounding import centred
from refsvm._trusted.arithmetic.sparse import dense, row_length, transposed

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
