"""A kernel that is given by its values."""

from dataclasses import dataclass

import numpy as np

from refsvm._errors import InputError, UndecidedError
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Indices, Matrix, Rationals
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.ladder import Tier
from refsvm._trusted.kernels.kernel import Gram, Kernel
from refsvm._trusted.kernels.mercer import nearly_proven_gram, proven_gram


@dataclass(frozen=True)
class Precomputed(Kernel):
    """X is the Gram matrix itself. A new point is its kernel values with the training rows."""

    _tag = "precomputed"
    _is_table = True

    def __str__(self) -> str:
        return "precomputed kernel"

    def _training_rows(self, X: Matrix) -> Matrix:
        if X.shape[0] != X.shape[1]:
            raise InputError(f"A precomputed kernel needs a square X, but its shape is {X.shape}.")
        return validation.table(X)

    def _admit(self, X: Matrix, delta: float | None = None) -> Gram:
        return proven_gram(X, delta)

    def _admit_nearly(self, X: Matrix, is_balanced: bool) -> Gram:
        try:
            return proven_gram(X)
        except UndecidedError as error:
            gram = nearly_proven_gram(X, is_balanced)
            if gram is None:
                raise error from None
            return gram

    def _points(self, X: Matrix, rows: Indices) -> Matrix:
        return rows

    def _times(
        self, tier: Tier, gram: Gram, points: Matrix, centres: Matrix, coef: Bounds
    ) -> Bounds:
        rows, columns = _rows(points), _rows(centres)
        values = tier.rows_times(gram.given.table[np.ix_(rows, columns)], None, coef)
        if gram.tilt is not None:
            values += coef.sum() * gram.tilt.a[rows] + (coef * gram.tilt.a[columns]).sum()
        if gram.delta:
            is_same = (rows[:, None] == columns).astype(np.float64)
            values += tier.rows_times(is_same, None, coef) * gram.delta
        return values

    def _diagonal(self, tier: Tier, gram: Gram, points: Matrix) -> Bounds:
        values = tier.enclose(gram.given.table.diagonal()[_rows(points)]) + gram.delta
        return (
            values if gram.tilt is None else values + 2 * tier.enclose(gram.tilt.a[_rows(points)])
        )

    def _cancels(self, gram: Gram, points: Matrix, coef: Rationals) -> bool:
        """On every row, since a length of 0 does not show it of a K that is a little indefinite."""
        tier = ExactTier()
        values = self._times(tier, gram, np.arange(len(gram.table)), points, tier.enclose(coef))
        return bool(abs(values).max().hi == 0)


def _rows(points: Matrix) -> Indices:
    return np.asarray(points, np.intp)
