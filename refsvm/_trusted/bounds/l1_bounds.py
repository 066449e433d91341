"""Bounds on f* under the L1 penalty, where the gap gives no radius and w* need not be unique.

Let alpha be feasible, with sums u. At every optimum, P* - D(alpha) is a total of parts that are
each at least 0: |w*_j| - u_j w*_j for each weight, and loss(s) + alpha s + conjugate(alpha) at the
surplus s of each term. So no part exceeds the gap. That pins each weight with |u_j| < 1 near 0, and
each term whose loss bends at its alpha near its own surplus.

The weights that are not pinned are the active ones. As many pins as there are of those hold w* - w
in a slanted box. It is long only along directions in which the optima may differ, so what all
optima share gets narrow bounds, and the rest wide ones.
"""

import math
from functools import cached_property

import numpy as np

from refsvm._runtime import job
from refsvm._trusted.arithmetic.arrays import Flags, Floats, Indices, Matrix
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.sparse import dense, with_columns
from refsvm._trusted.bounds.enclosure import Enclosure
from refsvm._trusted.formulations.losses import FINEST, Pins
from refsvm._trusted.kernels.space import Vector

ACTIVE = 1e-3
"""A weight is active where |u| is within this of 1. Any choice would be sound."""

MOST_WORK = 1e10
"""No box is sought where the active weights, times the entries of X, are more."""


class BoxEnclosure(Enclosure):
    """An enclosure with a box around w in the place of a ball. It holds every optimum."""

    def intercept(self) -> Bounds:
        if self.problem.terms.intercept.is_absent:
            return self.problem.enclose(0)
        at_zero = self.decision(np.zeros((1, self.problem.terms.X.shape[1])))
        return at_zero[0] if at_zero.lo.ndim == 1 else at_zero

    @cached_property
    def radius(self) -> Bounds:
        crude, total = (self.moves**2).sum().sqrt(), (self.inactive**2).sum().sqrt()
        if self._edges is None:
            return crude
        edges, stretch = self._edges
        for edge in edges:
            total += (self.problem.enclose(edge) ** 2).sum().sqrt() * stretch
        return total.minimum(crude)

    def _reach(self, points: Matrix) -> Bounds:
        crude = abs(self._from_anchor(_either_way(self.moves), points))
        if self._edges is None:
            return crude
        edges, stretch = self._edges
        total = abs(self._from_anchor(_either_way(self.inactive), points))
        for edge in edges:
            total += abs(self._from_anchor(self._step(edge), points)) * stretch
        return total.minimum(crude)

    @cached_property
    def gap(self) -> Bounds:
        return self.primal_value.upper - self.dual_value.lower

    @cached_property
    def sums(self) -> Bounds:
        """u, in the shape of the weights. Every other array of weights here is flat."""
        return self.problem.terms.intercept.weights(self.dual.w.coef, self.dual.b)

    @cached_property
    def is_active(self) -> Flags:
        return ~((1 - abs(self.sums)).lo > self.problem.enclose(ACTIVE).lo).ravel()

    @cached_property
    def moves(self) -> Bounds:
        """At least |w*_j - w_j|, for each weight."""
        room = (1 - abs(self.sums)).reshape(-1).where(~self.is_active, 1)
        # The penalty alone is at most P*, which limits even the active weights.
        most = self.primal_value.upper.where(self.is_active, self.gap / room)
        own = self.problem.terms.intercept.weights(self.primal.w.coef, self.primal.b)
        return (most + abs(own).reshape(-1)).upper

    @cached_property
    def active(self) -> Indices:
        return np.flatnonzero(self.is_active)

    @cached_property
    def inactive(self) -> Bounds:
        """The moves of the weights that are pinned near 0, and 0 for the others."""
        return self.moves.where(~self.is_active, 0)

    @cached_property
    def _edges(self) -> tuple[Floats, Bounds] | None:
        """Rows e_i and a factor: the active part of w* - w is sum t_i e_i, each |t_i| <= factor.

        Write the chosen pins as |A v| <= 1 in every entry, for that active part v. The e_i are the
        columns of a rough inverse E of A. If |I - A E| <= eta < 1 in the maximum norm, then E is
        invertible, and t = E^-1 v meets t = A v + (I - A E) t. So |t| <= 1 / (1 - eta).
        """
        problem, count = self.problem, len(self.active)
        work = count * max(
            problem.terms.points.size * math.prod(self.sums.lo.shape[:-1]), 8 * count**2
        )
        if not (0 < work <= MOST_WORK and self.moves[self.active].min().lo > 0):
            return None
        pins, reference = self._pins()
        points = problem.terms.points[problem.terms.point[pins.terms]]
        every = np.arange(len(reference))

        def combined(step: Bounds, chosen: Indices) -> Bounds:
            values = self._values(step, points[chosen]).reshape(len(pins.pattern), len(chosen))
            return (values * pins.pattern[:, chosen]).column_sums()

        def at_pins(step: Bounds, chosen: Indices) -> Bounds:
            """With a free b, a pin says something of w only once its reference is taken off."""
            values = combined(step, chosen)
            return values - combined(step, reference[chosen]) if problem.terms.offsets else values

        widths = pins.width + pins.width[reference] if problem.terms.offsets else pins.width
        widths += abs(at_pins(_either_way(self.inactive), every))
        widths = (widths + FINEST * problem.terms.unit).joined(self.moves[self.active]).upper
        rough = self._rough_pins(points, pins.pattern)
        rough = rough - rough[reference] if problem.terms.offsets else rough
        chosen, edges = _best_pins(np.r_[rough, np.eye(count)], approximate(widths.hi))
        is_row, eta = chosen < len(every), problem.enclose(np.zeros(count))
        rows, own = chosen[is_row], chosen[~is_row] - len(every)
        for edge, unit in zip(edges, np.eye(count), strict=True):
            reached = at_pins(self._step(edge), rows).joined(problem.enclose(edge[own]))
            eta += abs(reached / widths[chosen] - unit)
        return (edges, problem.enclose(1) / (1 - eta.max())) if eta.max().hi * 2 < 1 else None

    def _pins(self) -> tuple[Pins, Indices]:
        """The narrowest pins, and for each its reference: the first with the same pattern."""
        problem, terms, g = self.problem, self.problem.terms, self.primal.values
        f = g + sum(problem.enclose(b.middle) for b in problem.chosen_offsets(g))
        alpha = self.alpha.scattered(self.support, len(terms))
        pins = terms.loss.pins(alpha, problem.surplus(f), problem.cost, self.gap, terms.unit)
        most = 4 * len(self.active) + 10**8 // len(self.active) ** 2
        order = np.argsort(approximate(pins.width.hi), kind="stable")[:most]
        pins = Pins(pins.terms[order], pins.pattern[:, order], pins.width[order])
        _, first, kind = np.unique(pins.pattern, axis=1, return_index=True, return_inverse=True)
        return pins, first[kind.ravel()]

    def _rough_pins(self, points: Matrix, pattern: Floats) -> Floats:
        """The factor on each active weight in each pin, in floats."""
        line, column = np.divmod(self.active, self.sums.lo.shape[-1])
        rows = with_columns(approximate(points), nearest(self.problem.terms.intercept.scaling))
        return dense(rows[:, column]) * pattern[line].T

    def _step(self, edge: Floats) -> Bounds:
        job.checkpoint()
        return self.problem.enclose(edge).scattered(self.active, self.moves.lo.size)

    def _values(self, step: Bounds, points: Matrix) -> Bounds:
        w, b = self.problem.terms.intercept.split(step.reshape(*self.sums.lo.shape))
        if not points.shape[0]:
            return self.problem.enclose(np.zeros(0))
        return self.problem.space.values(Vector(w), points) + b

    def _from_anchor(self, step: Bounds, points: Matrix) -> Bounds:
        values, problem = self._values(step, points), self.problem
        if problem.terms.offsets:
            values -= (step.reshape(*self.sums.lo.shape) * problem.anchor.coef).line_sums()
        return problem.terms.loss.visible(values)


def _best_pins(pins: Floats, widths: Floats) -> tuple[Indices, Floats]:
    """Narrow, independent pins in rising order, and their box's edges. Any would be sound."""
    from scipy.linalg import qr

    scaled = pins / widths[:, None]
    try:
        chosen = np.sort(qr(scaled.T, mode="r", pivoting=True)[1][: pins.shape[1]])
        return chosen, np.nan_to_num(np.linalg.inv(pins[chosen]).T * widths[chosen, None])
    except (ValueError, np.linalg.LinAlgError):
        return np.arange(len(pins))[-pins.shape[1] :], np.diag(widths[-pins.shape[1] :])


def _either_way(size: Bounds) -> Bounds:
    return type(size)(-size.hi, size.hi)
