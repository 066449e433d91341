"""From any witness to proven bounds on the optimum, on b and on f*.

Weak duality gives D(alpha) <= P* <= P(w, b) for every feasible alpha and (w, b). Where the penalty
is strongly convex, the gap between the two also bounds |w - w*|. `l1_bounds` has the other case.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from refsvm._trusted.arithmetic.arrays import Flags, Indices, Matrix, Numbers
from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.l1_bounds import L1Box
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.penalties import Point
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels.space import Vector

ENDLESS = "at the largest feasible nu, the optimal intercepts have no end"


class UnseparatedError(OutOfReachError):
    """Under the hard margin, a w that is not proven to separate the classes bounds nothing."""


@dataclass(frozen=True, eq=False)
class Enclosure:
    """What a witness proves."""

    problem: EnclosedProblem
    dual_value: Bounds
    primal_value: Bounds
    """At least the optimum."""
    primal: Point
    dual: Point
    """The w that the repaired alpha sums to."""
    support: Indices
    alpha: Bounds
    """The terms that may have a repaired alpha, and that of each."""
    box: L1Box | None = None
    """What takes the place of a radius, where the penalty has none."""
    shift: Bounds | None = None
    """Under a precomputed kernel: at least what delta adds to f* at each live row."""

    @property
    def objective(self) -> Bounds:
        """Holds the optimum. It is at least 0, unless every target is 0."""
        lower, upper = self.dual_value, self.primal_value
        if self.problem.terms.is_homogeneous:
            return type(lower)(lower.lo, self._at_most_zero(upper).hi)
        return type(lower)(lower.maximum(0).lo, upper.hi)

    @cached_property
    def radius(self) -> Bounds:
        """At least |w - w*|, for the primal point."""
        return self.problem.terms.penalty.radius(self.primal_value.upper - self.objective.lower)

    @cached_property
    def values(self) -> Bounds:
        """Holds f* - `offset` at the live rows."""
        values = self._near(self.primal.values, self.problem.terms.points)
        return values if self.shift is None else values.widened(self.shift)

    @cached_property
    def offset(self) -> Bounds:
        """Holds f*(m) - <w, m - origin> for every optimal b; 0 unless b is free."""
        problem = self.problem
        if problem.terms.endless:
            raise OutOfReachError(ENDLESS)
        return problem.best_intercepts(self.values) if problem.terms.offsets else problem.enclose(0)

    def margin(self) -> Bounds:
        """In a nu form, holds every optimal rho, or -epsilon."""
        if not self.problem.terms.intercept.has_margin:
            return -self.intercept()
        if self.problem.terms.endless:
            raise OutOfReachError(ENDLESS)
        return self.problem.best_margins(self.values)

    def reported(self, f: Bounds) -> Bounds:
        """From bounds on f*, or on b, to the scale on which a solution is given."""
        return f / self.margin() if self.problem.terms.is_scale_free else f

    def intercept(self) -> Bounds:
        """Holds every optimal b, which is f* at phi = 0."""
        problem = self.problem
        if problem.terms.intercept.is_absent:
            return problem.enclose(0)
        if self.box is not None:
            at_zero = self.decision(np.zeros((1, problem.terms.X.shape[1])))
            return at_zero[0] if at_zero.lo.ndim == 1 else at_zero
        at_zero = self.primal.b - problem.space.value_at_origin(self.primal.w)
        at_zero = problem.terms.loss.visible(at_zero)
        reach = problem.anchor_length + problem.terms.intercept.scaling
        return at_zero.widened(self.radius * reach) + self.offset

    def decision(self, points: Matrix) -> Bounds:
        """Holds f* at each point, for every optimal b."""
        values = self.problem.space.values(self.primal.w, points) + self.primal.b
        return self._near(values, points) + self.offset

    def narrowest(self) -> tuple[Bounds, Bounds]:
        """No precision proves a lower bound above the first, or an upper one below the second."""
        problem, lower = self.problem, self.dual_value.maximum(self.objective.lower)
        if problem.terms.loss.is_constraint or self.shift is not None:
            return lower, lower
        offsets = problem.chosen_offsets(self.primal.values)
        upper = _objective_at(problem, self.primal, offsets)
        return lower, self._at_most_zero(upper).maximum(lower)

    def _at_most_zero(self, upper: Bounds) -> Bounds:
        """f = 0 bounds the optimum only where K itself is positive semi-definite."""
        is_bound = self.problem.terms.is_homogeneous and self.shift is None
        return upper.minimum(0) if is_bound else upper

    def _near(self, values: Bounds, points: Matrix) -> Bounds:
        """Cauchy-Schwarz: between m and x, f* and the primal point differ by r |phi(x) - m|."""
        problem, values = self.problem, self.problem.terms.loss.visible(values)
        if self.box is not None:
            return values.widened(self.box.reach(points))
        spread = problem.spread if points is problem.terms.points else problem.spread_at(points)
        return values.widened(self.radius * spread.sqrt())


def enclose_optimum(
    problem: EnclosedProblem, witness: Witness, *, of_shifted: bool = False
) -> Enclosure:
    """Sound for every witness, however bad. A good one makes the bounds narrow.

    The points live in the space of K + delta I. The bounds are for K, unless `of_shifted` is set.
    """
    terms, delta = problem.terms, 0.0 if of_shifted else problem.gram.delta
    support, alpha, dual = dual_point(problem, witness.alpha)
    gain = terms.loss.dual(alpha, problem.target[..., support], problem.cost[..., support])
    lower = gain - terms.penalty.conjugate(dual)
    point = dual if witness.w is None else point_of_w(problem, witness)
    primal, upper = _primal(problem, point)
    if not terms.penalty.has_radius:
        every, ends = alpha.scattered(support, len(terms)), type(lower)(lower.lo, upper.hi)
        box = L1Box(problem, primal, dual, every, ends)
        return Enclosure(problem, lower, upper, primal, dual, support, alpha, box)
    if not delta:
        return Enclosure(problem, lower, upper, primal, dual, support, alpha)
    # The dual under K is that under K + delta I, plus delta / 2 times the squared coefficients.
    coef = row_coefficients(problem, alpha.scattered(support, len(terms)))
    lower = lower + (coef**2).sum() * delta / 2
    most = most_alpha(problem, upper)
    raised = problem.changed(*terms.loss.shifted(problem.cost, problem.target, most, delta))
    primal, upper = _primal(raised, point)
    shift = most[: len(terms.live)] * delta
    return Enclosure(problem, lower, upper, primal, dual, support, alpha, shift=shift)


def most_alpha(problem: EnclosedProblem, optimum: Bounds) -> Bounds:
    """At least each alpha that is optimal for K, from an upper bound P for K + delta I.

    Where every target is 1, an optimal alpha sums to at most twice its dual. Were that sum above
    4 P, alpha scaled down to 4 P would have a dual of at least 2 P, and of at most P + 8 delta P^2.
    """
    terms, delta, optimum = problem.terms, problem.gram.delta, optimum.upper
    is_plain = not terms.two_sided and not terms.intercept.has_price
    total = 4 * optimum if is_plain and (8 * optimum * delta).hi < 1 else None
    return terms.loss.most_alpha(problem.cost, optimum, delta, total).upper


def row_coefficients(problem: EnclosedProblem, alpha: Bounds) -> Bounds:
    """sum(alpha * sign) over the terms of each live row."""
    coef, count = alpha.signed(problem.terms.sign), len(problem.terms.live)
    if not problem.terms.two_sided:
        return coef
    # Adding an exact 0 rounds nothing.
    up, down = coef[:count], coef[count:]
    return up.where(abs(down).hi == 0, down.where(abs(up).hi == 0, up + down))


def dual_point(problem: EnclosedProblem, proposed: Numbers) -> tuple[Indices, Bounds, Point]:
    """The terms that may have an alpha, a feasible alpha for each, and what those sum to."""
    support, alpha = _feasible(problem, proposed)
    dual = point_of_alpha(problem, support, alpha)
    if (factor := problem.terms.penalty.shrinkage(dual)) is None:
        return support, alpha, dual
    # No offset has a price under such a penalty, so a smaller alpha is still feasible.
    return support, alpha * factor, dual.scaled(factor)


def _feasible(problem: EnclosedProblem, proposed: Numbers) -> tuple[Indices, Bounds]:
    """Move into the dual's domain, and meet each equality. Returns the terms that may be used."""
    terms = problem.terms
    is_used = proposed > 0 if proposed.ndim == 1 else np.ones(len(terms), bool)
    support = np.flatnonzero(_payers(terms, is_used))
    cost = problem.cost[..., support]
    alpha = terms.loss.feasible(problem.enclose(proposed[..., support]), cost)
    for offset in terms.offsets:
        alpha = offset.feasible(alpha, terms.sign[..., support], cost)
    return support, alpha


def _payers(terms: Terms, is_used: Flags) -> Flags:
    """The terms in use; and all of an offset's, where the caps of those fall short of its price.

    An offset with a price covers one sign, under the hinge. So the repair can then reach the price.
    """
    for offset in (each for each in terms.offsets if each.price):
        own = offset.covers(terms.sign)
        if terms.total_cost(is_used & own) < abs(offset.price):
            assert terms.total_cost(own) >= abs(offset.price), "the problem refuses such a nu"
            is_used = is_used | own
    return is_used


def point_of_alpha(problem: EnclosedProblem, support: Indices, alpha: Bounds) -> Point:
    """With a moved origin the coefficients sum to 0, so psi serves in place of phi."""
    terms, space, intercept = problem.terms, problem.space, problem.terms.intercept
    coef, place = alpha.signed(terms.sign[..., support]), terms.point[support]
    if terms.two_sided and intercept.has_price:
        # Where epsilon is 0, a row's two terms cancel. That is done before any kernel rounds.
        coef = row_coefficients(problem, alpha.scattered(support, len(terms)))
        place = coef.used()
        coef = coef[place]
    is_whole = np.array_equal(place, np.arange(terms.live.shape[-1]))
    w = space.combine(coef, terms.points if is_whole else terms.points[place])
    g = space.values(w, terms.points)
    b = coef.line_sums() * intercept.constant if intercept.scaling else problem.enclose(0)
    length = (w.coef**2 if w.centres is None else coef * g[..., place]).sum()
    return Point(w, b, g + b, length.maximum(0) + intercept.product(b, b))


def point_of_w(problem: EnclosedProblem, witness: Witness) -> Point:
    w, intercept = Vector(problem.enclose(witness.w)), problem.terms.intercept
    b = problem.enclose(witness.b if intercept.scaling else 0)
    if intercept.offsets and w.coef.lo.ndim == 2:
        b = problem.enclose(witness.b) + problem.space.value_at_origin(w)
    values = problem.space.values(w, problem.terms.points) + b
    return Point(w, b, values, (w.coef**2).sum() + intercept.product(b, b))


def _primal(problem: EnclosedProblem, point: Point) -> tuple[Point, Bounds]:
    """A feasible point, and its objective at good offsets."""
    terms = problem.terms
    if terms.loss.is_constraint:
        point = _stretched(problem, point)
        return point, terms.penalty.value(point)
    offsets = problem.chosen_offsets(point.values)
    return point, _objective_at(problem, point, [problem.enclose(b.middle) for b in offsets])


def _objective_at(problem: EnclosedProblem, point: Point, offsets: list[Bounds]) -> Bounds:
    f, paid = problem.with_offsets(point.values, offsets)
    value = problem.objective(point, problem.terms.loss.surplus(f, problem.sign, problem.target))
    return value + paid if problem.terms.intercept.has_price else value


def _stretched(problem: EnclosedProblem, point: Point) -> Point:
    """Stretch w until the classes are two targets apart, so that some b makes it feasible."""
    up = problem.terms.sign > 0
    apart = (point.values[up].min() - point.values[~up].max()).lower
    if not apart.lo > 0:
        raise UnseparatedError("the candidate is not proven to separate the classes")
    return point.scaled((2 * problem.target.max() / apart).upper)
