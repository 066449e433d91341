"""A kernel's feature space, in one tier of arithmetic: vectors, and bounds on their dot products.

Throughout, psi(x) = phi(x) - origin. The origin is zero, except that the linear kernel may move it
into the data, so that a large offset does not cancel away every digit.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.arithmetic.rationals import Array
from refsvm._trusted.arithmetic.sparse import is_wide, narrowed
from refsvm._trusted.kernels import RBF, Kernel, Linear, Polynomial
from refsvm.equations.kernels import polynomial_of_dot

Tier: TypeAlias = FloatTier | ExactTier


@dataclass(frozen=True, eq=False)
class Vector:
    """sum of coef * phi(centres), or, with no centres, the linear kernel's w itself.

    The linear kernel keeps its centres where they are sparse and w would be far larger than they.
    """

    coef: Bounds
    centres: Array | None = None

    def scaled(self, factor: Any) -> Vector:
        return Vector(self.coef * factor, self.centres)


@dataclass(frozen=True, eq=False)
class Space:
    """Under a precomputed kernel, points are row numbers, and K is `table` + `delta` I."""

    kernel: Kernel
    tier: Tier
    origin: Array | None = None
    table: Array = None
    delta: float = 0.0

    def enclose(self, numbers: Any) -> Bounds:
        return self.tier.enclose(numbers)

    def combine(self, coef: Bounds, centres: Array) -> Vector:
        """sum of coef * psi(centres)."""
        if isinstance(self.kernel, Linear) and not (is_wide(centres) and self.origin is None):
            return Vector(self.tier.times_rows(coef, centres, self.origin))
        return Vector(coef, centres)

    def expand(self, coef: Bounds, centres: Array) -> Vector:
        """sum of coef * phi(centres)."""
        vector = self.combine(coef, centres)
        return vector if self.origin is None else Vector(vector.coef + coef.sum() * self.origin)

    def values(self, vector: Vector, points: Array) -> Bounds:
        """<vector, psi(x)> for each point."""
        kernel, tier, coef, centres = self.kernel, self.tier, vector.coef, vector.centres
        if centres is None:
            return tier.rows_times(points, self.origin, coef)
        if centres.shape[0] == 0:
            return self.enclose(np.zeros(points.shape[0]))
        if isinstance(kernel, Linear | RBF | Polynomial):
            points, centres = narrowed(points, centres)
        if isinstance(kernel, Linear):
            return tier.rows_times(points, None, tier.times_rows(coef, centres, None))
        if isinstance(kernel, RBF):
            return tier.rbf_times(points, centres, coef, kernel.gamma)
        if isinstance(kernel, Polynomial):
            return tier.polynomial_times(
                points, centres, coef, kernel.degree, kernel.coef0, kernel.gamma
            )
        values = tier.rows_times(self.table[np.ix_(points, centres)], None, coef)
        if self.delta:
            same = (points[:, None] == centres).astype(np.float64)
            values = values + tier.rows_times(same, None, coef) * self.delta
        return values

    def value_at_origin(self, vector: Vector) -> Bounds:
        """<vector, origin>, by which <vector, phi(x)> exceeds <vector, psi(x)>."""
        return self.enclose(0) if self.origin is None else (vector.coef * self.origin).sum()

    def squared_lengths(self, points: Array) -> Bounds:
        """|psi(x)|^2 for each point."""
        kernel = self.kernel
        if self.origin is None:
            (points,) = narrowed(points)
        if isinstance(kernel, Linear):
            return self.tier.squared_lengths(points, self.origin)
        if isinstance(kernel, RBF):
            return self.enclose(np.ones(points.shape[0]))
        if isinstance(kernel, Polynomial):
            dots = self.tier.squared_lengths(points, None)
            return polynomial_of_dot(dots, kernel.degree, kernel.coef0, kernel.gamma)
        return self.enclose(self.table[points, points]) + self.delta

    def dot(self, a: Vector, b: Vector) -> Bounds:
        if b.centres is None:
            a, b = b, a
        return (b.coef * (a.coef if b.centres is None else self.values(a, b.centres))).sum()

    def squared_distance(self, a: Vector, b: Vector) -> Bounds:
        if a.centres is None and b.centres is None:
            return ((a.coef - b.coef) ** 2).sum()
        return self.dot(a, a) - 2 * self.dot(a, b) + self.dot(b, b)


def centre_of(points: Array) -> Array | None:
    """An origin for the linear kernel; any would be sound. Sparse or centred rows need none."""
    if not isinstance(points, np.ndarray) or points.dtype != np.float64 or not len(points):
        return None
    sample = points[:: 1 + len(points) // 1024]
    least, most = sample.min(axis=0), sample.max(axis=0)
    mean = (sample / len(sample)).sum(axis=0).clip(least, most)
    return None if np.all(abs(mean) <= most / 8 - least / 8) else mean
