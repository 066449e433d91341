"""A kernel that is given by its values."""

from dataclasses import dataclass

import numpy as np

from refsvm._trusted.arithmetic.arrays import Indices, Matrix
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.ladder import Tier
from refsvm._trusted.kernels.kernel import Gram, Kernel
from refsvm._trusted.kernels.mercer import proven_gram


@dataclass(frozen=True)
class Precomputed(Kernel):
    """X is the Gram matrix itself. A new point is its kernel values with the training rows."""

    _tag = "precomputed"
    _is_table = True

    def __str__(self) -> str:
        return "precomputed kernel"

    def _admit(self, X: Matrix, delta: float | None = None) -> Gram:
        return proven_gram(X, delta)

    def _points(self, X: Matrix, rows: Indices) -> Matrix:
        return rows

    def _times(
        self, tier: Tier, gram: Gram, points: Matrix, centres: Matrix, coef: Bounds
    ) -> Bounds:
        values = tier.rows_times(gram.table[np.ix_(_rows(points), _rows(centres))], None, coef)
        if not gram.delta:
            return values
        is_same = (points[:, None] == centres).astype(np.float64)
        return values + tier.rows_times(is_same, None, coef) * gram.delta

    def _diagonal(self, tier: Tier, gram: Gram, points: Matrix) -> Bounds:
        return tier.enclose(gram.table.diagonal()[_rows(points)]) + gram.delta


def _rows(points: Matrix) -> Indices:
    return np.asarray(points, np.intp)
