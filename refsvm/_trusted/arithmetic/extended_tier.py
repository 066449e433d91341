"""The float tier's products in pairs of floats, for coefficients that cancel too far for float64.

It keeps that tier's error bounds with u = 2^-66, of which a rounding in `pairs` is 1/512. A sum
of n <= 2^20 products has n + 6 such roundings, where the float tier counts at least 2 sqrt(n) or n
of a whole u. Each further tile or block adds 2, where it counts 1.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from refsvm._runtime.blocks import slices
from refsvm._trusted.arithmetic.arrays import Floats, Matrix, Number
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.arithmetic.pairs import Factor, Pair, Rows, Short, dots, exp
from refsvm._trusted.arithmetic.rationals import rational
from refsvm._trusted.arithmetic.rounding import parameter
from refsvm._trusted.arithmetic.sparse import transposed
from refsvm._trusted.arithmetic.tiles import Pieces, TiledKernel, Tiling

ONE = Short.of(np.ones(1))


class ExtendedTier(FloatTier):
    u = 2.0**-66
    far = 2.0**-48
    tiling = Tiling(rows=128, block=2**15)

    def _block_times(self, origin: Floats | None, w: Floats, weight: Floats, X: Matrix) -> Floats:
        rows = Rows.of(X, origin)
        return np.vstack([abs(rows.floats) @ weight, rows.times(w).lines()])

    def _times_blocks(
        self, coef: Floats, weight: Floats, X: Matrix, origin: Floats | None, size: int
    ) -> Sequence[Floats]:
        error, value = np.zeros(X.shape[1]), Pair(*np.zeros((2, X.shape[1])))
        for part in slices(X.shape[0], max(size, self.tiling.block_rows(X, origin))):
            columns = Rows.of(transposed(X[part]), None if origin is None else origin[:, None])
            value += columns.times(coef[part])
            error += abs(columns.floats) @ weight[part]
        return error, *value.lines()

    def _squares(self, X: Matrix, origin: Floats | None) -> Floats:
        return Rows.of(X, origin).squares().lines()

    def _exponential(self, origin: Floats | None, gamma: Number) -> TiledKernel:
        return Exponential(origin, _parameter(gamma))

    def _power(
        self, origin: Floats | None, gamma: Number, coef0: Number, degree: int
    ) -> TiledKernel:
        return Power(origin, _parameter(gamma), _parameter(coef0), degree)


def _parameter(number: Number) -> Short:
    parameter(number)  # for its test of the range
    return Short.near([rational(number)])


@dataclass(frozen=True, eq=False)
class Exponential:
    """exp(2 gamma z.c - a - b), where a = gamma |z|^2 and b = gamma |c|^2.

    2 gamma |z| |c| <= a + b, so `dots` and the two sums cost (D + 6) u (a + b) / 3. With the errors
    in a, b and the factors, that is well within the (3 D + 13) u (a + b) that is counted.
    """

    origin: Floats | None
    gamma: Short

    def of_centres(self, C: Matrix) -> tuple[Factor, Pair]:
        rows = Rows.of(C, self.origin)
        b = rows.squares().short() * self.gamma.scaled(-1)
        return rows.factor(ONE), Pair(b.head[:, None], b.tail[:, None])

    def times(self, Z: Matrix, pieces: Pieces[tuple[Factor, Pair]]) -> Floats:
        rows = Rows.of(Z, self.origin)
        a = rows.squares().short() * self.gamma.scaled(-1)
        right = rows.factor(self.gamma.scaled(2)).transposed()
        return _summed((exp(dots(C, right) + a + b).short(), v) for (C, b), v in pieces)


@dataclass(frozen=True, eq=False)
class Power:
    """(gamma z.c + coef0) ** degree.

    `dots`, the sum and the shortening cost (D + 6) u / 3 of the base's magnitude, where (D + 4) u
    is counted. Each factor of the power has 5 roundings, where a whole u is counted.
    """

    origin: Floats | None
    gamma: Short
    coef0: Short
    degree: int

    def of_centres(self, C: Matrix) -> Factor:
        return Rows.of(C, self.origin).factor(ONE)

    def times(self, Z: Matrix, pieces: Pieces[Factor]) -> Floats:
        right = Rows.of(Z, self.origin).factor(self.gamma).transposed()
        return _summed((self._raised(dots(C, right) + self.coef0), v) for C, v in pieces)

    def _raised(self, base: Pair) -> Short:
        entries = factor = base.short() if self.degree else Short.of(np.ones_like(base.head))
        for _ in range(self.degree - 1):
            entries = (entries * factor).short()
        return entries


def _summed(tiles: Iterable[tuple[Short, Floats]]) -> Floats:
    """Sums tiles times vectors. All vectors but the last give errors, for which heads suffice."""
    errors, value = np.zeros(1), Pair(np.zeros(1), np.zeros(1))
    for tile, vectors in tiles:
        errors = errors + vectors[:-1] @ tile.head
        value += Rows(tile.head.T, Short(tile.head.T, tile.tail.T)).times(vectors[-1])
    return np.vstack([errors, value.lines()])
