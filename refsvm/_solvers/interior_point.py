"""Mehrotra's predictor-corrector interior point method, for any program.

Each bound on a multiplier has its `room` and its `price`. The method keeps both positive, and
drives their products to 0. A weight with an L1 penalty has one more multiplier, from -l1 to l1.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from refsvm._runtime import job
from refsvm._solvers.program import Iterate, Program
from refsvm._trusted.arithmetic.arrays import Floats, Indices

MOST_STEPS = 200

PATIENCE = 15
"""If so many feasible steps in a row set no record for the gap, rounding has stopped it."""


class CentralPath:
    """Iterating over it gives ever better points, until the method breaks down."""

    def __init__(self, program: Program, gap: float = 0.0, refinements: int = 0) -> None:
        """It starts from at least that `gap`. Each refinement mends the rounding of a step."""
        self.program, self._refinements = program, refinements
        self._sparse = np.flatnonzero(program.l1)
        if program.is_boxed:
            alpha = program.rows.middle(program.least, program.most)
        else:
            alpha = np.minimum(program.cost, 1 / (program.diagonal.mean() or 1.0)) * program.size
        l1 = program.l1[self._sparse]
        least, most = np.append(program.least, -l1), np.append(program.most, l1)
        lower = np.flatnonzero(least < most)
        upper = lower[most[lower] < np.inf]

        self._owner = np.concatenate((lower, upper))
        """For each bound, its place among the multipliers."""
        self._way = np.repeat([1.0, -1.0], [len(lower), len(upper)])
        """For each bound, how its room grows with its multiplier."""
        self._multipliers = np.append(alpha, 0 * l1)
        self._room = abs(self._multipliers[self._owner] - np.append(least[lower], most[upper]))
        self.gap: float = np.maximum(gap, 2 * program.size * (alpha - program.least).sum())
        self._price = self.gap / len(self._room) / self._room
        self.point = Iterate(alpha, program.origin().v)
        self.infeasibility = 1.0
        """The share that is left of the start's error in the linear equations."""
        self._earlier = self._milestone = self._room, self.gap
        """The rooms and the gap at two points of the path, a hundredfold apart in the gap."""
        self._least_worth = 1e-300 if program.target.any() else 1e-12 * self.gap
        """With no targets the optimum may be 0, beside which no gap is small."""
        self._largest = 1e40 * self._room.max(initial=0)

    def __iter__(self) -> Iterator[Iterate]:
        least, idle = np.inf, 0
        with suppress(np.linalg.LinAlgError):
            for _ in range(MOST_STEPS if len(self._room) else 0):
                job.checkpoint()
                if idle > PATIENCE or not self._advance():
                    return
                if self.infeasibility < 1e-8:
                    least, idle = min(least, self.gap), 0 if self.gap < least else idle + 1
                if self.gap < self._milestone[1] / 100:
                    self._earlier, self._milestone = self._milestone, (self._room, self.gap)
                yield self.point

    @property
    def relative_gap(self) -> float:
        """The gap as a share of the objective. Asking for it also shows it as the progress."""
        gap = self.gap / (self.program.worth(self.point) + self._least_worth)
        job.report(f"solving by interior points: the gap is about {min(gap, 1):.0e}")
        return gap

    def sides(self) -> Indices:
        """A guess at where each alpha ends: -1 at its least, 1 at its most, and 0 between."""
        return self._sides()[: self.point.alpha.size].reshape(self.point.alpha.shape)

    def rounded(self) -> Iterate:
        """The point, with each multiplier on its side, and the weights that near 0 put there."""
        v = self.point.v.copy()
        v[self._sparse[self._sides()[self.point.alpha.size :] == 0]] = 0
        return Iterate(self.program.snapped(self.point.alpha, self.sides()), v)

    def _sides(self) -> Indices:
        """The optimum lies on the bounds whose room has lately fallen about as fast as the gap."""
        room, gap = self._earlier
        is_closing = self._room / room < np.sqrt(self.gap / gap)
        return -self._summed(self._way * is_closing).astype(np.intp)

    def _summed(self, of_bounds: Floats) -> Floats:
        """For each multiplier, the sum over its bounds."""
        return np.asarray(np.bincount(self._owner, of_bounds, len(self._multipliers)), np.float64)

    def _advance(self) -> bool:
        """The predictor aims at a gap of 0. How far it gets tells the corrector what to aim at."""
        room, price, ratio = self._room, self._price, self._price / self._room
        step = self._linearised(self._summed(ratio))

        def towards(aim: Floats, caution: float, refinements: int) -> tuple[Floats, ...]:
            move, change = step(self._summed(self._way * aim), refinements)
            room_step = self._way * change[self._owner]
            price_step = aim - price - ratio * room_step
            steepest = -min((room_step / room).min(), (price_step / price).min())
            return 1 / np.maximum(steepest / caution, 1), room_step, price_step, move, change

        length, room_step, price_step, _, _ = towards(0 * room, 1, 0)
        reachable = (room + length * room_step) @ (price + length * price_step)
        centre = max(reachable / self.gap, 0) ** 3 * self.gap / len(room)
        aim = (centre - room_step * price_step) / room
        length, room_step, price_step, move, change = towards(aim, 0.995, self._refinements)

        room, price = room + length * room_step, price + length * price_step
        gap, (alpha, v) = room @ price, self.point
        is_sane = 0 < gap < np.inf and room.max() < self._largest and np.isfinite(move).all()
        if not (is_sane and length > 1e-12):
            return False
        self._room, self._price, self.gap = room, price, gap
        self._multipliers = self._multipliers + length * change
        self.infeasibility *= 1 - float(length)
        alpha = self._multipliers[: alpha.size].reshape(alpha.shape)
        self.point = self.program.latest = Iterate(alpha, v + length * move)
        return True

    def _linearised(self, stiffness: Floats) -> Callable[[Floats, int], tuple[Floats, Floats]]:
        """Newton's step in the weights and all multipliers, from the force that the bounds exert.

        A bound also adds to its multiplier's `stiffness`. The L1 penalty's multipliers are
        eliminated, which adds to the ridge of their weights.
        """
        program, rows, sparse = self.program, self.program.rows, self._sparse
        (alpha, v), count = self.point, self.point.alpha.size
        softness = stiffness[:count].reshape(alpha.shape) + program.softness_at(alpha)
        bend = np.where(softness > 0, 1 / softness, 0)
        ease, more_ridge = 1 / stiffness[count:], np.zeros(len(v))
        more_ridge[sparse] = ease
        newton, point = program.newton(bend, more_ridge), Iterate(rows.repaired(bend, alpha), v)
        slopes, residual = program.slopes(point), program.residual(point)
        residual[sparse] -= self._multipliers[count:]

        def step(force: Floats, refinements: int) -> tuple[Floats, Floats]:
            of_sparse, wanted = ease * (force[count:] + v[sparse]), residual.copy()
            wanted[sparse] -= of_sparse
            move, change = newton(force[:count].reshape(alpha.shape) - slopes, wanted)
            for _ in range(refinements):
                left = wanted + rows.sums(change) - (program.ridge + more_ridge) * move
                extra, changed = newton(0 * slopes, left)
                move, change = move + extra, change + changed
            change = (change + (point.alpha - alpha)).ravel()
            return move, np.concatenate((change, of_sparse + ease * move[sparse]))

        return step
