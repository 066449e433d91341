"""The linear kernel's program, which works on the rows themselves and keeps w."""

import numpy as np

from refsvm._solvers.programs import linear_systems
from refsvm._solvers.programs.points import float_points
from refsvm._solvers.programs.program import Iterate, Newton, Program, without
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.arithmetic.sparse import dense, is_wide, row_squares, with_columns
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.terms import Terms


def suits_features(terms: Terms) -> bool:
    """Whether the kernel is linear, and the Gram matrix is not the smaller way to hold the rows."""
    if not terms.kernel._has_weights:
        return False
    points, count = terms.points, len(terms.live)
    if isinstance(points, np.ndarray):
        return bool(points.shape[1] <= count)
    return count > 1000 or len(np.unique(points.indices)) <= count


class FeatureProgram(Program):
    """Term k has row k of `points`, modulo their number. A penalised b is one more column."""

    held_w: Floats | float = 0.0
    """What the terms that a part leaves out add to w."""

    def __init__(
        self, terms: Terms, rows: tuple[FloatMatrix, Indices | slice] | None = None
    ) -> None:
        super().__init__(terms)
        self.points, self.columns = rows or float_points(terms)
        if terms.intercept.constant:
            self.points = with_columns(self.points, nearest(terms.intercept.scaling))
        self.width = self.points.shape[1]
        self.diagonal = self.for_terms(row_squares(self.points))

    @property
    def signed(self) -> Floats:
        """Each term's row times its sign, as a dense copy."""
        return dense(self.rows(slice(None))) * self.sign[:, None]

    def rows(self, chosen: Indices | slice) -> FloatMatrix:
        count = self.points.shape[0]
        if isinstance(chosen, slice):
            if count == len(self):
                return self.points
            chosen = np.arange(len(self))
        return self.points[chosen % count]

    def margins(self, point: Iterate) -> Floats:
        return self.sign * self.for_terms(self.points @ point.w)

    def w_residual(self, point: Iterate) -> Floats:
        return self._summed(point.alpha) - point.w

    def newton(self, chosen: Indices | slice, damping: Floats) -> Newton:
        method = linear_systems.direct if isinstance(chosen, slice) else linear_systems.cheapest
        return method(self.rows(chosen), self.sign[chosen], damping, self.covers[:, chosen])

    def part(self, chosen: Indices, point: Iterate) -> "FeatureProgram":
        part = self._blank_part(FeatureProgram, chosen, point)
        part.points, part.held_w = self.rows(chosen), self._summed(without(chosen, point.alpha))
        return part

    def witness(self, point: Iterate) -> Witness:
        if is_wide(self.terms.X):
            return Witness(point.alpha)
        w, kept = np.zeros(self.terms.X.shape[1]), self.width - bool(self.terms.intercept.constant)
        w[self.columns] = point.w[:kept]
        b = point.w[kept:].sum() * nearest(self.terms.intercept.scaling)
        return Witness(point.alpha, w, float(b))

    def _summed(self, alpha: Floats) -> Floats:
        coef = alpha * self.sign
        if len(coef) > self.points.shape[0]:
            coef = coef.reshape(2, -1).sum(axis=0)
        return coef @ self.points + self.held_w
