"""What follows from a gap between a dual and a primal value: bounds on w*, on b and on f*.

Where the penalty is strongly convex, the gap bounds |w - w*|. `l1_bounds` has the other case.
"""

from dataclasses import dataclass
from functools import cached_property

from refsvm._trusted.arithmetic.arrays import Indices, Matrix
from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.penalties import Point

ENDLESS = "at the largest feasible nu, the optimal intercepts have no end"


@dataclass(frozen=True, eq=False)
class Enclosure:
    """What a witness proves."""

    problem: EnclosedProblem
    witness: Witness
    dual_value: Bounds
    primal_value: Bounds
    """At least the optimum."""
    primal: Point
    dual: Point
    """The w that the repaired alpha sums to."""
    support: Indices
    alpha: Bounds
    """The terms that may have a repaired alpha, and that of each."""

    @property
    def objective(self) -> Bounds:
        """Holds the optimum. It is at least 0, unless every target is 0."""
        lower = self.dual_value
        lower = lower if self.problem.terms.is_homogeneous else lower.maximum(0)
        return type(lower)(lower.lo, self._at_most_zero(self.primal_value).hi)

    @cached_property
    def radius(self) -> Bounds:
        """At least |w - w*|, for the primal point."""
        return self.problem.terms.penalty.radius(self.primal_value.upper - self.objective.lower)

    @cached_property
    def values(self) -> Bounds:
        """Holds f* - `offset` at the live rows."""
        return self._near(self.primal.values, self.problem.terms.points)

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
        """Brings bounds on f* or b to the scale on which a solution is given."""
        return f / self.margin() if self.problem.terms.is_scale_free else f

    def intercept(self) -> Bounds:
        """Holds every optimal b, which is f* at phi = 0."""
        problem = self.problem
        if problem.terms.intercept.is_absent:
            return problem.enclose(0)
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
        if problem.terms.loss.is_constraint:
            return lower, lower
        upper = problem.objective_at(self.primal, problem.chosen_offsets(self.primal.values))
        return lower, self._at_most_zero(upper).maximum(lower)

    def _at_most_zero(self, upper: Bounds) -> Bounds:
        """Caps an upper bound at the objective of f = 0, which is 0 where every target is."""
        return upper.minimum(0) if self.problem.terms.is_homogeneous else upper

    def _near(self, values: Bounds, points: Matrix) -> Bounds:
        return self.problem.terms.loss.visible(values).widened(self._reach(points))

    def _reach(self, points: Matrix) -> Bounds:
        """At least |<w* - w, phi(x) - m>| at each point, here by Cauchy-Schwarz."""
        problem = self.problem
        spread = problem.spread if points is problem.terms.points else problem.spread_at(points)
        return self.radius * spread.sqrt()
