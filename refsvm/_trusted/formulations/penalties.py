"""What w costs. A penalised intercept counts as one more weight."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.kernels.space import Vector


@dataclass(frozen=True, eq=False)
class Point:
    """A w, and the b that belongs to it where b is penalised (otherwise 0)."""

    w: Vector
    b: Bounds
    values: Bounds
    """<w, psi(x)> + b at the live rows."""
    norm_squared: Bounds
    """|w|^2, with b's share."""

    def scaled(self, factor: Bounds) -> "Point":
        return Point(
            self.w.scaled(factor),
            self.b * factor,
            self.values * factor,
            self.norm_squared * factor**2,
        )


class Penalty(ABC):
    @abstractmethod
    def value(self, point: Point) -> Bounds: ...

    @abstractmethod
    def conjugate(self, point: Point) -> Bounds:
        """What the dual pays for the point that its multipliers sum to."""

    @abstractmethod
    def radius(self, gap: Bounds) -> Bounds:
        """At least |w - w*|, for a w whose objective is within `gap` of the optimum."""


@dataclass(frozen=True)
class HalfSquaredNorm(Penalty):
    """|w|^2 / 2, which is its own conjugate, and is 1-strongly convex."""

    def value(self, point: Point) -> Bounds:
        return point.norm_squared / 2

    def conjugate(self, point: Point) -> Bounds:
        return point.norm_squared / 2

    def radius(self, gap: Bounds) -> Bounds:
        return (2 * gap).sqrt().upper


HALF_SQUARED_NORM = HalfSquaredNorm()
