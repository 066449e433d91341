"""Interior points, with Mehrotra's predictor and corrector, for a quadratic plus kinks:

    min  v' Q v / 2 + linear . v + sum over k of room_k * max(target_k - row_k . v, 0)

Each kink has a multiplier from 0 to its room. The hinge is such a kink, and so is |w_j|.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from refsvm._runtime import job
from refsvm._solvers.curvature import Curvature
from refsvm._trusted.arithmetic.arrays import Flags, FloatMatrix, Floats, Indices

MOST_STEPS = 200


@dataclass(frozen=True)
class Point:
    v: Floats
    pairs: Floats
    """Four lines: each multiplier, what it lacks of its room, its surplus, and its slack."""

    @property
    def multipliers(self) -> Floats:
        return self.pairs[0]

    @property
    def gap(self) -> float:
        return float(np.vdot(self.pairs[:2], self.pairs[2:]))

    def ends(self, earlier: "Point") -> tuple[Flags, Flags]:
        """The multipliers that are on their way to 0, and to their room: they fall as the gap."""
        falls = self.pairs[:2] / earlier.pairs[:2] < np.sqrt(self.gap / earlier.gap)
        return falls[0], falls[1]


@dataclass(frozen=True)
class Kinks:
    """The kinks of `rows` come first. Then each of `columns` has one, whose row is minus a unit."""

    quadratic: Curvature | Floats
    """Q, or its diagonal. Only a diagonal goes with any `rows`."""
    linear: Floats
    rows: FloatMatrix
    columns: Indices
    target: Floats
    room: Floats

    def points(self, size: float) -> Iterator[tuple[Point, Point]]:
        """Ever closer to the optimum, from a gap of about `size`. Each comes with an earlier one.

        That has a gap some hundreds of times larger, for `Point.ends`.
        """
        half = self.room / 2
        apart = max(size, float(half @ abs(self.target))) / len(half) / half
        pairs = np.array([half, half, (-self.target).clip(0) + apart, self.target.clip(0) + apart])
        point = earlier = milestone = Point(np.zeros(len(self.linear)), pairs)
        for _ in range(MOST_STEPS):
            job.checkpoint()
            try:
                point = self._next(point)
            except np.linalg.LinAlgError:
                return
            if not (point.gap > 0 and np.isfinite(point.v).all()):
                return
            if point.gap < milestone.gap / 100:
                earlier, milestone = milestone, point
            yield point, earlier

    def values(self, v: Floats) -> Floats:
        return np.r_[self.rows @ v, -v[self.columns]]

    def sums(self, multipliers: Floats) -> Floats:
        count = self.rows.shape[0]
        sums = multipliers[:count] @ self.rows
        sums[self.columns] -= multipliers[count:]
        return sums

    def _bent(self, v: Floats) -> Floats:
        Q = self.quadratic
        return Q.times(v) if isinstance(Q, Curvature) else Q * v

    def _solver(self, ease: Floats) -> Callable[[Floats], Floats]:
        count, more = self.rows.shape[0], np.zeros(len(self.linear))
        more[self.columns] = ease[count:]
        if isinstance(self.quadratic, Curvature):
            return self.quadratic.solver(more)
        return Curvature(self.rows, ease[:count], self.quadratic).solver(more)

    def _next(self, point: Point) -> Point:
        pairs, (used, spare, surplus, slack) = point.pairs, point.pairs
        ease = 1 / (surplus / used + slack / spare)
        solve = self._solver(ease)
        pull = self.sums(used) - self._bent(point.v) - self.linear
        short = self.target - self.values(point.v)

        def newton(wanted: Floats, rounds: int) -> tuple[Floats, Floats]:
            """Towards these products of the pairs. A second round mends the first's rounding."""
            wanted = wanted / pairs[:2]
            step, change = np.zeros_like(pull), ease * (short + wanted[0] - wanted[1])
            for _ in range(rounds):
                more = solve(pull + self.sums(change) - self._bent(step))
                step, change = step + more, change - ease * self.values(more)
            first = np.array([change, -change])
            return step, np.r_[first, wanted - pairs[2:] * (1 + first / pairs[:2])]

        def longest(move: Floats) -> float:
            return 1 / max(1.0, float((-move / pairs).max()))

        _, move = newton(np.zeros((2, 1)), 1)
        share = Point(point.v, pairs + longest(move) * move).gap / point.gap
        centre = max(share, 0) ** 3 * point.gap / pairs[:2].size
        step, move = newton(centre - move[:2] * move[2:], 2)
        length = longest(move / 0.995)
        return Point(point.v + length * step, pairs + length * move)
