"""A kernel's feature space, in one tier of arithmetic: vectors, and bounds on their dot products.

Throughout, psi(x) = phi(x) - origin. The origin is zero, except that the linear kernel may move it
into the data, so that a large offset does not cancel away every digit.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from refsvm._trusted.arithmetic.arrays import Floats, Matrix
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.arithmetic.ladder import Tier
from refsvm._trusted.arithmetic.sparse import distinct_rows, is_wide, stacked_rows
from refsvm._trusted.kernels.kernel import Gram, Kernel

WORTH_SORTING = 2**18
"""From so many kernel values, equal points are looked for, and evaluated once."""


@dataclass(frozen=True, eq=False)
class Vector:
    """sum of coef * phi(centres), or, with no centres, the linear kernel's w itself.

    The linear kernel keeps its centres where they are sparse and w would be far larger than they.
    Where each class has a score, w has a line for each, and so have its values.
    """

    coef: Bounds
    centres: Matrix | None = None

    def scaled(self, factor: Bounds) -> Vector:
        return Vector(self.coef * factor, self.centres)


@dataclass(frozen=True, eq=False)
class Space:
    """Under a precomputed kernel, this is the space of K + delta I."""

    kernel: Kernel
    tier: Tier
    origin: Floats | None = None
    gram: Gram = field(default_factory=Gram)
    needs_weights: bool = False
    """Whether the linear kernel's vectors must be w itself, however wide."""

    def combine(self, coef: Bounds, centres: Matrix) -> Vector:
        """sum of coef * psi(centres)."""
        if self._is_by_lines(coef):
            return Vector(coef.stacked([self.combine_used(c, centres).coef for c in coef.lines()]))
        keeps_centres = is_wide(centres) and self.origin is None and not self.needs_weights
        if self.kernel._has_weights and not keeps_centres:
            return Vector(self.tier.times_rows(coef, centres, self.origin))
        return Vector(coef, centres)

    def combine_used(self, coef: Bounds, centres: Matrix) -> Vector:
        """Combines only the centres with a coefficient, unless copying them would cost more."""
        used = coef.used()
        if 3 * len(used) > centres.shape[0] > 1000:
            return self.combine(coef, centres)
        return self.combine(coef[..., used], centres[used])

    def expand(self, coef: Bounds, centres: Matrix) -> Vector:
        """sum of coef * phi(centres)."""
        vector = self.combine(coef, centres)
        return (
            vector if self.origin is None else Vector(vector.coef + coef.line_sums() * self.origin)
        )

    def values(self, vector: Vector, points: Matrix) -> Bounds:
        """<vector, psi(x)> for each point."""
        if self._is_by_lines(vector.coef):
            lines = (replace(vector, coef=line) for line in vector.coef.lines())
            return vector.coef.stacked([self.values(line, points) for line in lines])
        if vector.centres is None:
            return self.tier.rows_times(points, self.origin, vector.coef)
        if vector.centres.shape[0] == 0:
            return self.tier.enclose(np.zeros((*vector.coef.lo.shape[:-1], points.shape[0])))
        times = partial(self.kernel._times, self.tier, self.gram)
        if points.shape[0] * vector.centres.shape[0] > WORTH_SORTING:
            kept, place = distinct_rows(points)
            if len(kept) < len(place):
                return times(points[kept], vector.centres, vector.coef)[..., place]
        return times(points, vector.centres, vector.coef)

    def value_at_origin(self, vector: Vector) -> Bounds:
        """<vector, origin>, by which <vector, phi(x)> exceeds <vector, psi(x)>."""
        if self.origin is None:
            return self.tier.enclose(0)
        return (vector.coef * self.origin).line_sums()

    def squared_lengths(self, points: Matrix) -> Bounds:
        """|psi(x)|^2 for each point."""
        if self.origin is None:
            return self.kernel._diagonal(self.tier, self.gram, points)
        return self.tier.squared_lengths(points, self.origin)

    def dot(self, a: Vector, b: Vector) -> Bounds:
        if b.centres is None:
            a, b = b, a
        return (b.coef * (a.coef if b.centres is None else self.values(a, b.centres))).sum()

    def difference(self, a: Vector, b: Vector) -> Vector:
        if a.centres is None or b.centres is None:
            return Vector(self._weights(a) - self._weights(b))
        return Vector(a.coef.joined(-b.coef), stacked_rows([a.centres, b.centres]))

    def _is_by_lines(self, coef: Bounds) -> bool:
        """Whether to take one line at a time. Only the float tier multiplies by many at once."""
        return coef.lo.ndim == 2 and type(self.tier) is not FloatTier

    def _weights(self, vector: Vector) -> Bounds:
        if vector.centres is None:
            return vector.coef
        return self.tier.times_rows(vector.coef, vector.centres, None)


def centre_of(points: Matrix) -> Floats | None:
    """An origin for the linear kernel; any would be sound. Sparse or centred rows need none.

    It is a median, so that a few far rows do not drag it away from all the others.
    """
    if not isinstance(points, np.ndarray) or points.dtype != np.float64 or not len(points):
        return None
    sample = np.sort(points[:: 1 + len(points) // 128], axis=0)
    low, median, high = (sample[(len(sample) - 1) * eighths // 8] for eighths in (1, 4, 7))
    return None if np.all(abs(median) <= high / 2 - low / 2) else median
