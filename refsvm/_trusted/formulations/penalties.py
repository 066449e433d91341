"""What w costs. A penalised intercept counts as one more weight."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar

from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.formulations.intercepts import Intercept
from refsvm._trusted.kernels.space import Vector
from refsvm.equations.general import elastic_net, elastic_net_conjugate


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
    l1_ratio: Fraction
    """The share of |w|_1 in it."""
    is_sparse: ClassVar[bool] = False
    """Whether it has such a share. Then it needs w's entries, and w is no sum of alpha y x."""

    @property
    def has_radius(self) -> bool:
        """Whether it is strongly convex, so that w* is unique."""
        return self.l1_ratio < 1

    @abstractmethod
    def formula(self, b: str) -> str:
        """The penalty in words. `b` has those for a penalised b's weight, or is empty."""

    def shrinkage(self, point: Point) -> Bounds | None:
        """The factor on multipliers that brings their point into the conjugate's domain."""
        return None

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

    l1_ratio = Fraction(0)

    def formula(self, b: str) -> str:
        return "1/2 |w|^2" + f" + 1/2 ({b})^2" * bool(b)

    def value(self, point: Point) -> Bounds:
        return point.norm_squared / 2

    def conjugate(self, point: Point) -> Bounds:
        return point.norm_squared / 2

    def radius(self, gap: Bounds) -> Bounds:
        return (2 * gap).sqrt().upper


HALF_SQUARED_NORM = HalfSquaredNorm()


@dataclass(frozen=True)
class ElasticNet(Penalty):
    """l1_ratio |w|_1 + (1 - l1_ratio) |w|^2 / 2, for a ratio above 0. At 1 it is the L1 penalty."""

    l1_ratio: Fraction
    intercept: Intercept

    is_sparse = True

    def formula(self, b: str) -> str:
        l1, l2 = "|w|_1" + f" + |{b}|" * bool(b), "|w|^2" + f" + ({b})^2" * bool(b)
        if self.l1_ratio == 1:
            return l1
        l1, l2 = (f"({each})" if b else each for each in (l1, l2))
        return f"{nearest(self.l1_ratio):g} * {l1} + {nearest(1 - self.l1_ratio):g}/2 * {l2}"

    def value(self, point: Point) -> Bounds:
        weights = self._weights(point)
        return elastic_net(weights, weights.of(self.l1_ratio))

    def shrinkage(self, point: Point) -> Bounds | None:
        """Under L1 the conjugate is 0 where no entry exceeds 1 in size, and infinite elsewhere."""
        if self.l1_ratio < 1:
            return None
        return point.b.of(1) / abs(self._weights(point)).max().maximum(1)

    def conjugate(self, point: Point) -> Bounds:
        if self.l1_ratio == 1:
            return point.b.of(0)
        sums = self._weights(point)
        return elastic_net_conjugate(sums, sums.of(self.l1_ratio))

    def radius(self, gap: Bounds) -> Bounds:
        """The squared norm's share makes the objective (1 - l1_ratio)-strongly convex."""
        return (2 * gap / (1 - self.l1_ratio)).sqrt().upper

    def _weights(self, point: Point) -> Bounds:
        return self.intercept.weights(point.w.coef, point.b)
