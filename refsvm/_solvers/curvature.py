"""The linear map from a model's weights to its loss's arguments, and the loss's Hessian."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from refsvm._solvers.linear_systems import Solver, conjugate_gradients, factored, weighted_squares
from refsvm._solvers.points import submatrix
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices

WIDEST = 5000
"""With more weights the Hessian is never formed, and conjugate gradients replace Cholesky."""


@dataclass(frozen=True)
class Rows:
    """One value for each row of X, from one weight for each column.

    The loss's second derivative at each row is its `bend`.
    """

    X: FloatMatrix
    classes: int = 1

    def on(self, columns: Indices) -> Self:
        return replace(self, X=self.X[:, columns])

    def times(self, v: Floats) -> Floats:
        return self.X @ v

    def sums(self, coef: Floats) -> Floats:
        """The transpose of `times`."""
        return self._transposed @ coef

    def bent(self, bend: Floats, rise: Floats) -> Floats:
        """How much the loss's slopes grow when the values rise."""
        return bend * rise

    def middle(self, least: Floats, most: Floats) -> Floats:
        """Multipliers that are well inside a box."""
        return least / 2 + most / 2

    def repair(self, bend: Floats, alpha: Floats) -> Floats | float:
        """The change that makes each row's multipliers meet their equality, if they have one."""
        return 0.0

    def centred(self, step: Floats) -> Floats:
        """A step in the weights, less any part that the loss cannot see."""
        return step

    def squares(self, bend: Floats) -> Floats:
        """The Hessian of the loss."""
        used = np.flatnonzero(bend)
        if len(used) > 0.7 * len(bend):
            return weighted_squares(self.X, np.sqrt(bend))
        return weighted_squares(self.X[used], np.sqrt(bend[used]))

    def diagonal(self, bend: Floats) -> Floats:
        if isinstance(self.X, np.ndarray):
            return np.einsum("i,ij,ij->j", bend, self.X, self.X)
        return self._transposed.power(2) @ bend

    @cached_property
    def _transposed(self) -> FloatMatrix:
        return self.X.T


class Curvature:
    """The Hessian of the loss, plus diag(ridge)."""

    def __init__(self, rows: Rows, bend: Floats, ridge: Floats) -> None:
        self.rows, self.bend, self.ridge = rows, bend, ridge
        size, entries = len(ridge), rows.X.size * rows.classes
        most = 1000 if isinstance(rows.X, np.ndarray) else min(1000, 200 + np.sqrt(entries))
        self.is_cheap = size <= most
        """Whether to form and factor it costs less than conjugate gradients usually do."""

    def times(self, step: Floats) -> Floats:
        if "_squares" in vars(self):
            return self._squares @ step + self.ridge * step
        return self.rows.sums(self.rows.bent(self.bend, self.rows.times(step))) + self.ridge * step

    @cached_property
    def diagonal(self) -> Floats:
        own = self._squares.diagonal() if self.is_cheap else self.rows.diagonal(self.bend)
        return own + self.ridge

    def solver(self, more: Floats | float = 0.0, accuracy: float = 1e-6) -> Solver:
        """With `more` on the diagonal. A weight on which nothing bends is left where it is."""
        diagonal = self.diagonal + more
        diagonal = np.where(diagonal > 0, diagonal, 1.0)
        # Conjugate gradients need few steps under a ridge of 1, and many under the L1 penalty.
        if self.is_cheap or (self.ridge[0] < 1 and len(diagonal) <= WIDEST):
            matrix = self._squares.copy()
            np.fill_diagonal(matrix, diagonal)
            return factored(matrix)
        return lambda right: conjugate_gradients(
            lambda step: self.times(step) + more * step, right, diagonal, accuracy, 2000
        )[0]

    def solved_on(self, face: Indices, right: Floats, accuracy: float) -> Floats:
        """Newton's step when only the weights of `face` move."""
        step, diagonal = np.zeros(len(right)), self.diagonal[face]
        if self.is_cheap:
            matrix = submatrix(self._squares, face, face)
            np.fill_diagonal(matrix, diagonal * (1 + 1e-13))
            step[face] = factored(matrix)(right[face])
            return step

        def times(move: Floats) -> Floats:
            step[face] = move
            return self.times(step)[face]

        step[face] = conjugate_gradients(times, right[face], diagonal, accuracy, 200)[0]
        return step

    @cached_property
    def _squares(self) -> Floats:
        return self.rows.squares(self.bend)
