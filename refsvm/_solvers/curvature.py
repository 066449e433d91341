"""The matrix diag(ridge) + rows' diag(weight) rows, and how to solve with it."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from refsvm._solvers.linear_systems import conjugate_gradients, factored, weighted_squares
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats

WIDEST, WIDEST_WITH_RIDGE = 5000, 1000
"""With more columns it is never formed, and conjugate gradients take the place of Cholesky.

They need few steps under a ridge of 1, and many under the L1 penalty.
"""


class Curvature:
    def __init__(self, rows: FloatMatrix, weight: Floats, ridge: Floats) -> None:
        self.rows, self.weight, self.ridge = rows, weight, ridge
        self.is_formed = rows.shape[1] <= (WIDEST_WITH_RIDGE if ridge[0] == 1 else WIDEST)

    def times(self, step: Floats) -> Floats:
        if self.is_formed and "_squares" in vars(self):
            return self._squares @ step + self.ridge * step
        return (self.weight * (self.rows @ step)) @ self.rows + self.ridge * step

    def solver(self, more: Floats | float = 0.0) -> Callable[[Floats], Floats]:
        """With `more` on the diagonal. A column on which nothing bends is left where it is."""
        diagonal = self._diagonal + self.ridge + more
        diagonal = np.where(diagonal > 0, diagonal, 1.0)
        if self.is_formed:
            matrix = self._squares.copy()
            np.fill_diagonal(matrix, diagonal)
            return factored(matrix)
        return lambda right: conjugate_gradients(
            lambda step: self.times(step) + more * step, right, diagonal, 1e-6, 2000
        )[0]

    @cached_property
    def _squares(self) -> Floats:
        return weighted_squares(self.rows, np.sqrt(self.weight))

    @cached_property
    def _diagonal(self) -> Floats:
        return self._squares.diagonal() if self.is_formed else self.weight @ self.rows**2
