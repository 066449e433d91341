"""Bounds on f* under the L1 penalty, where the gap gives no radius and w* need not be unique.

Let alpha be feasible, with sums u. At every optimum, P* - D(alpha) is a total of parts that are
each at least 0: |w*_j| - u_j w*_j for each weight, and loss(s) + alpha s + conjugate(alpha) at the
surplus s of each term. So no part exceeds the gap. That pins each weight with |u_j| < 1 near 0, and
each term whose loss bends at its alpha near its own surplus.

The weights that are not pinned are the active ones. As many pins as there are of those hold w* - w
in a slanted box. It is long only along directions in which the optima may differ, so what all
optima share gets narrow bounds, and the rest wide ones.
"""

from functools import cached_property

import numpy as np

from refsvm._runtime import job
from refsvm._trusted.arithmetic.arrays import Floats, Indices, Matrix
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.sparse import dense
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.formulations.elastic_net import ElasticNet
from refsvm._trusted.formulations.penalties import Point
from refsvm._trusted.kernels.space import Vector

ACTIVE = 1e-3
"""A weight is active where |u| is within this of 1. Any choice would be sound."""

MOST_WORK = 1e10
"""No box is sought where the active weights, times the entries of X, are more."""

FINEST = 2.0**-36
"""No row is pinned more closely, in units of f, since the box's edges are found in floats."""


class Pinned:
    """`alpha` is feasible and sums to `dual`. `objective` holds both its dual value and P*."""

    def __init__(
        self, problem: EnclosedProblem, primal: Point, dual: Point, alpha: Bounds, objective: Bounds
    ) -> None:
        assert isinstance(problem.terms.penalty, ElasticNet)
        self.problem, self.penalty = problem, problem.terms.penalty
        self.primal, self.alpha, self.gap = primal, alpha, objective.upper - objective.lower
        room = 1 - abs(self.penalty.weights(dual.w.coef, dual.b))
        is_active = ~(room.lo > problem.enclose(ACTIVE).lo)
        # The penalty alone is at most P*, which limits even the active weights.
        most = objective.upper.where(is_active, self.gap / room.where(~is_active, 1))
        moves = (most + abs(self.penalty.weights(primal.w.coef, primal.b))).upper
        self.moves, self.active = moves, np.flatnonzero(is_active)
        """At least |w*_j - w_j|, for each weight."""
        self.inactive = moves.where(~is_active, 0)

    def reach(self, points: Matrix) -> Bounds:
        """At least |<w* - w, phi(x) - m>| at each point, for every optimum."""
        crude = abs(self._from_anchor(_either_way(self.moves), points))
        if self._edges is None:
            return crude
        edges, stretch = self._edges
        total = abs(self._from_anchor(_either_way(self.inactive), points))
        for edge in edges:
            total += abs(self._from_anchor(self._step(edge), points)) * stretch
        return total.minimum(crude)

    @cached_property
    def radius(self) -> Bounds:
        """At least |w* - w|, for every optimum."""
        crude, total = (self.moves**2).sum().sqrt(), (self.inactive**2).sum().sqrt()
        if self._edges is None:
            return crude
        edges, stretch = self._edges
        for edge in edges:
            total += (self.problem.enclose(edge) ** 2).sum().sqrt() * stretch
        return total.minimum(crude)

    @cached_property
    def _edges(self) -> tuple[Floats, Bounds] | None:
        """Rows e_i and a factor: the active part of w* - w is sum t_i e_i, each |t_i| <= factor.

        Write the chosen pins as |A v| <= 1 in every entry, for that active part v. The e_i are the
        columns of a rough inverse E of A. If |I - A E| <= eta < 1 in the maximum norm, then E is
        invertible, and t = E^-1 v meets t = A v + (I - A E) t. So |t| <= 1 / (1 - eta).
        """
        problem, count = self.problem, len(self.active)
        work = count * max(problem.terms.points.size, 8 * count**2)
        if not (0 < work <= MOST_WORK and self.moves[self.active].min().lo > 0):
            return None
        places, widths = self._pinned_rows()
        points = problem.terms.points[places]

        def at_pins(step: Bounds, rows: Matrix) -> Bounds:
            """With a free b, only the differences from the first row are pinned."""
            values = self._values(step, rows)
            return values - self._values(step, points[:1]) if problem.terms.offsets else values

        widths += abs(at_pins(_either_way(self.inactive), points))
        widths = _joined(widths + FINEST * problem.terms.unit, self.moves[self.active]).upper
        chosen, edges = _best_pins(self._rough_pins(points), approximate(widths.hi))
        is_row, eta = chosen < len(places), problem.enclose(np.zeros(count))
        rows, own = points[chosen[is_row]], chosen[~is_row] - len(places)
        for edge, unit in zip(edges, np.eye(count), strict=True):
            reached = _joined(at_pins(self._step(edge), rows), problem.enclose(edge[own]))
            eta += abs(reached / widths[chosen] - unit)
        return (edges, problem.enclose(1) / (1 - eta.max())) if eta.max().hi * 2 < 1 else None

    def _pinned_rows(self) -> tuple[Indices, Bounds]:
        """Places among the live rows, and at least |f* - f| there; or that less the first row's.

        A term's part of the gap is convex in s, with slope alpha - the loss's own multiplier. If
        that is positive at s0, the part exceeds the gap beyond s0 + gap / slope. So too downward.
        """
        problem, terms = self.problem, self.problem.terms
        used = np.flatnonzero(self.alpha.lo > 0)
        f = self.primal.values + problem.best_intercepts(self.primal.values).middle
        surplus, alpha, cost = problem.surplus(f)[used], self.alpha[used], problem.cost[used]
        # Any trial step is sound. A kink needs only to be passed, and a smooth bend needs room.
        trial = (self.gap / alpha * terms.unit).sqrt() if terms.loss.is_smooth else abs(surplus) * 2
        trial = (trial + FINEST * terms.unit).upper
        above = alpha - terms.loss.slopes(surplus + trial, cost)[0]
        below = terms.loss.slopes(surplus - trial, cost)[1] - alpha
        slope = above.minimum(below)
        kept = np.flatnonzero(approximate(slope.lo) > 2.0**-200)
        widths = (trial[kept] + self.gap / slope[kept]).upper
        most = 4 * len(self.active) + 10**8 // len(self.active) ** 2
        order = np.argsort(approximate(widths.hi), kind="stable")[:most]
        widths = widths[order] + widths[order[0]] if terms.offsets and len(order) else widths[order]
        return terms.point[used[kept[order]]], widths

    def _rough_pins(self, points: Matrix) -> Floats:
        """The active weights' part in each pinned row, and then in each of themselves."""
        columns = self.active[self.active < points.shape[1]]
        rows = dense(approximate(points[:, columns]))
        if len(columns) < len(self.active):
            rows = np.c_[rows, np.full(len(rows), nearest(self.penalty.scaling))]
        rows = rows - rows[:1] if self.problem.terms.offsets else rows
        return np.r_[rows, np.eye(len(self.active))]

    def _step(self, edge: Floats) -> Bounds:
        job.checkpoint()
        return self.problem.enclose(edge).scattered(self.active, self.moves.lo.size)

    def _values(self, step: Bounds, points: Matrix) -> Bounds:
        w, b = self.penalty.split(step)
        if not points.shape[0]:
            return self.problem.enclose(np.zeros(0))
        return self.problem.space.values(Vector(w), points) + b

    def _from_anchor(self, step: Bounds, points: Matrix) -> Bounds:
        values, problem = self._values(step, points), self.problem
        if not problem.terms.offsets:
            return values
        return values - problem.space.dot(Vector(step), problem.anchor)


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


def _joined(first: Bounds, second: Bounds) -> Bounds:
    return type(first)(np.r_[first.lo, second.lo], np.r_[first.hi, second.hi])
