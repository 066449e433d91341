"""From any witness to proven bounds on the optimum, on b and on f*.

Weak duality gives D(alpha) <= P* <= P(w, b) for every feasible alpha and (w, b). The objective is
1-strongly convex in w, so |w - w*|^2 <= 2 (P(w, b) - P*).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.arithmetic.rationals import Array
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.intercept import best_intercepts
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.kernels.space import Vector
from refsvm.equations.general import general_dual, squared_loss_dual

NEGLIGIBLE = 1e-4
"""How far delta may move f, in the problem's unit, in a solution or a certificate."""


class UnseparatedError(OutOfReachError):
    """Under the hard margin, a w that is not proven to separate the classes bounds nothing."""


@dataclass(frozen=True, eq=False)
class Point:
    """A w, and the b that belongs to it where b is penalised (otherwise 0)."""

    w: Vector
    b: Bounds
    values: Bounds
    """<w, psi(x)> + b at the live rows."""
    norm_squared: Bounds
    """|w|^2, with b's penalty."""

    def scaled(self, factor: Bounds) -> "Point":
        return Point(
            self.w.scaled(factor),
            self.b * factor,
            self.values * factor,
            self.norm_squared * factor**2,
        )


@dataclass(frozen=True, eq=False)
class Enclosure:
    """What a witness proves."""

    setting: EnclosedProblem
    dual_value: Bounds
    primal_value: Bounds
    primal: Point
    dual: Point
    """The w that the repaired alpha sums to."""
    alpha_sum: Bounds

    @property
    def objective(self) -> Bounds:
        """Holds the optimum, which is never negative."""
        return type(self.dual_value)(self.dual_value.maximum(0).lo, self.primal_value.hi)

    @cached_property
    def radius(self) -> Bounds:
        """At least |w - w*|, for the primal point."""
        return (2 * (self.objective.upper - self.objective.lower)).sqrt().upper

    @cached_property
    def offset(self) -> Bounds:
        """Holds f*(m) - <w, m - origin> for every optimal b; 0 unless b is free."""
        if not self.setting.terms.is_free:
            return self.setting.enclose(0)
        return best_intercepts(self.setting, self.near(self.primal.values, self.setting.spread))

    @property
    def rests_on_shift(self) -> bool:
        """Whether a precomputed kernel's delta has a visible part in these bounds."""
        gram, unit = self.setting.gram, self.setting.terms.unit
        points = (self.primal, self.dual) if gram.delta else ()
        return any(gram.shift(abs(each.w.coef).hi) > NEGLIGIBLE * unit for each in points)

    def near(self, values: Bounds, spread: Bounds) -> Bounds:
        """Cauchy-Schwarz: between m and x, f* and the primal point differ by r |phi(x) - m|."""
        return values.widened(self.radius * spread.sqrt())

    def intercept(self) -> Bounds:
        """Holds every optimal b, which is f* at phi = 0."""
        setting = self.setting
        if not setting.terms.is_free:
            return self.near(self.primal.b, setting.enclose(setting.terms.constant))
        at_zero = -setting.space.value_at_origin(self.primal.w)
        return self.near(at_zero, setting.anchor_length_squared) + self.offset

    def decision(self, points: Array) -> Bounds:
        """Holds f* at each point, for every optimal b."""
        values = self.setting.space.values(self.primal.w, points) + self.primal.b
        return self.near(values, self.setting.spread_at(points)) + self.offset


def enclose_optimum(setting: EnclosedProblem, witness: Witness) -> Enclosure:
    """Sound for every witness, however bad. A good one makes the bounds narrow."""
    terms = setting.terms
    support, alpha = _feasible(setting, witness.alpha)
    dual = _point_of_alpha(setting, support, alpha)
    if terms.power == 2:
        cost = setting.cost[support]
        lower = squared_loss_dual(dual.norm_squared, alpha, setting.target[support], cost)
    else:
        lower = general_dual(dual.norm_squared, alpha, setting.target[support])

    primal = dual if witness.w is None else _point_of_w(setting, witness)
    if terms.is_hard:
        primal = _with_unit_margin(setting, primal)
    b = 0
    if terms.is_free and not terms.is_hard:
        b = best_intercepts(setting, primal.values).middle
    upper = setting.primal(primal.norm_squared, setting.surplus(primal.values + b))
    return Enclosure(setting, lower, upper, primal, dual, alpha.sum())


def _feasible(setting: EnclosedProblem, proposed: Array) -> tuple[Array, Bounds]:
    """Clip to the box, then scale the heavier side down. Returns the terms that keep an alpha."""
    support = np.flatnonzero(proposed > 0)
    alpha = setting.enclose(proposed[support])
    if setting.terms.is_boxed:
        alpha = alpha.minimum(setting.cost[support])
    sign = setting.terms.sign[support]
    if not setting.terms.is_free or abs(alpha.signed(sign).sum()).hi == 0:
        return support, alpha
    up = sign > 0
    if up.all() or not up.any():
        return support[:0], alpha[:0]
    upward, downward = alpha[up].sum(), alpha[~up].sum()
    shares = [(downward / upward).minimum(1), (upward / downward).minimum(1)]
    ends = (np.where(up, shares[0].lo, shares[1].lo), np.where(up, shares[0].hi, shares[1].hi))
    return support, alpha * type(alpha).between(*ends)


def _point_of_alpha(setting: EnclosedProblem, support: Array, alpha: Bounds) -> Point:
    """With a moved origin the coefficients sum to 0, so psi serves in place of phi."""
    terms, space = setting.terms, setting.space
    coef, place = alpha.signed(terms.sign[support]), terms.point[support]
    w = space.combine(coef, terms.points[place])
    g = space.values(w, terms.points)
    b = coef.sum() * terms.constant if terms.constant else setting.enclose(0)
    length = (w.coef**2 if w.centres is None else coef * g[place]).sum()
    return Point(w, b, g + b, length.maximum(0) + setting.penalty(b))


def _point_of_w(setting: EnclosedProblem, witness: Witness) -> Point:
    w = Vector(setting.enclose(witness.w))
    b = setting.enclose(witness.b if setting.terms.constant else 0)
    values = setting.space.values(w, setting.terms.points) + b
    return Point(w, b, values, (w.coef**2).sum() + setting.penalty(b))


def _with_unit_margin(setting: EnclosedProblem, point: Point) -> Point:
    """Stretch w until the classes are 2 apart, so that some b makes it feasible."""
    up = setting.terms.sign > 0
    apart = (point.values[up].min() - point.values[~up].max()).lower
    if not apart.lo > 0:
        raise UnseparatedError("the candidate is not proven to separate the classes")
    return point.scaled((setting.enclose(2) / apart).upper)
