"""The linear kernel's program, which works on the rows themselves and keeps w."""

from functools import cached_property

import numpy as np

from refsvm._runtime.blocks import on_threads, slices
from refsvm._solvers.programs import linear_systems
from refsvm._solvers.programs.points import (
    column_excess,
    column_sizes,
    float_points,
    scaled_columns,
)
from refsvm._solvers.programs.program import Iterate, Newton, Program, without
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices, Matrix
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.arithmetic.sparse import dense, is_wide, narrowed, row_squares, with_columns
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.terms import Terms


def suits_features(terms: Terms) -> bool:
    """Whether the kernel is linear, and the Gram matrix is not the smaller way to hold the rows."""
    if not terms.kernel._has_weights:
        return False
    points, count = terms.points, len(terms.live)
    if isinstance(points, np.ndarray):
        return bool(points.shape[1] <= count or _has_outsized(points))
    return count > 1000 or len(np.unique(points.indices)) <= count or _has_outsized(points)


def _has_outsized(points: Matrix) -> bool:
    """A Gram matrix would lose the other columns' digits."""
    return points.dtype != object and bool(
        column_excess(column_sizes(narrowed(points)[0])).max() > 1
    )


class FeatureProgram(Program):
    """Term k has row k of `points`, modulo their number. A penalised b is one more column."""

    held_w: Floats | float = 0.0
    """What the terms that a part leaves out add to w."""

    _last: tuple[Floats, Floats] | None = None
    """The coefficients that were last summed, and their sum. Often only a few have changed."""

    def __init__(
        self, terms: Terms, rows: tuple[FloatMatrix, Indices | slice] | None = None
    ) -> None:
        super().__init__(terms)
        self.points, self.columns = rows or float_points(terms)
        if terms.intercept.constant:
            self.points = with_columns(self.points, nearest(terms.intercept.scaling))
        self.width = self.points.shape[1]
        self.sizes = column_sizes(self.points)
        self.excess = column_excess(self.sizes)
        # An outsized column acts as one more offset, so it is left out of the rows' scale.
        usual = (
            scaled_columns(self.points, 1 / self.excess) if self.excess.max() > 1 else self.points
        )
        self.diagonal = self.for_terms(row_squares(usual))

    @property
    def signed(self) -> Floats:
        """Each term's row times its sign, as a dense copy."""
        return dense(self.rows(slice(None))) * self.sign[:, None]

    @cached_property
    def is_full(self) -> bool:
        """Whether hardly an entry is 0, so that no column rests on a few rows."""
        if not isinstance(self.points, np.ndarray):
            return False
        sample = self.points[:: 1 + len(self.points) // 32]
        return bool(np.count_nonzero(sample, axis=0).min() > len(sample) / 2)

    def rows(self, chosen: Indices | slice) -> FloatMatrix:
        count = self.points.shape[0]
        if isinstance(chosen, slice):
            if count == len(self):
                return self.points
            chosen = np.arange(len(self))
        return self.points[chosen % count]

    def margins(self, point: Iterate) -> Floats:
        X = self.points
        if not isinstance(X, np.ndarray) or X.size < 2**22:
            return self.sign * self.for_terms(X @ point.w)
        parts = on_threads(lambda rows: X[rows] @ point.w, slices(len(X), len(X) // 8 + 1))
        return self.sign * self.for_terms(np.concatenate(parts))

    def w_residual(self, point: Iterate) -> Floats:
        return self._summed(point.alpha) - point.w

    def newton(self, chosen: Indices | slice, damping: Floats) -> Newton:
        method = linear_systems.direct if isinstance(chosen, slice) else linear_systems.cheapest
        return method(self.system(chosen, damping), self.sign[chosen])

    def system(self, chosen: Indices | slice, damping: Floats) -> linear_systems.System:
        return linear_systems.System(
            self.rows(chosen), damping, self.covers[:, chosen], self.excess
        )

    def part(self, chosen: Indices, point: Iterate) -> "FeatureProgram":
        part = self._blank_part(FeatureProgram, chosen, point)
        part.points, part.excess = self.rows(chosen), self.excess
        part.held_w = self._summed(without(chosen, point.alpha))
        return part

    def sample(self, chosen: Indices) -> "FeatureProgram":
        """The chosen terms, at costs that make up for the others."""
        part, factor = (
            self._blank_part(FeatureProgram, chosen, self.origin()),
            len(self) / len(chosen),
        )
        part.points, part.excess = self.rows(chosen), self.excess
        part.cost, part.upper, part.ridge = (
            part.cost * factor,
            part.upper * factor,
            part.ridge / factor,
        )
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
        if self.points.size < 2**18:
            return coef @ self.points + self.held_w
        before, total = self._last or (np.zeros(len(coef)), np.zeros(self.width))
        changed = np.flatnonzero(coef != before)
        if len(changed) > len(coef) / 6 or abs(before).max() > 4 * abs(coef).max():
            total = coef @ self.points
        else:
            total = total + (coef[changed] - before[changed]) @ self.points[changed]
        self._last = coef, total
        return total + self.held_w
