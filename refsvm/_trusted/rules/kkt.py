"""The `kkt` rule, a bound on the backward error. docs/rules.md states it.

Each multiplier may be any slope that its loss has within tol of the model's surplus. A model passes
if some such multipliers meet the dual's equalities and sum to a w' within `allowance` of its w.
Then f is within tol of an f' that meets (11), (12) and (18)-(20) exactly, for targets that have
each moved by at most 2 tol. Here tol is in the problem's unit.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from refsvm._trusted.arithmetic.arrays import Numbers
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.kernels.space import Space, Vector
from refsvm._trusted.rules.candidate import Candidate, Condition

FAR = 2.0**20
"""Where f and its surplus exceed so many units, tol is relative: floats hold no more of f."""

ROUNDING = 2.0**-44
"""Costs may move by this share, so that weights which were rounded to floats keep their ties."""


@dataclass(frozen=True, eq=False)
class Direction:
    """A step in w, in a penalised b and in each offset. It is the witness of a fail."""

    w: Vector
    b: Bounds
    offsets: Sequence[Bounds] = ()


class KktRule:
    """One model, at one tolerance. Its primal constraints must be known to hold."""

    def __init__(self, candidate: Candidate, tol: float) -> None:
        self.candidate, self.problem = candidate, candidate.problem
        problem, terms, surplus = self.problem, self.problem.terms, candidate.surplus
        ease, length = problem.enclose(tol) * candidate.unit, candidate.point.norm_squared.sqrt()
        distances = terms.at_terms(problem.reach)
        size = abs(surplus).minimum(terms.at_terms(abs(candidate.f))) / candidate.unit
        self.radius = (distances / (size / FAR).maximum(1)).max()

        # min(tol / R, tol |w|), without dividing by an R that may be 0.
        relative = length * tol + candidate.negligible(ease)
        room = ease
        if terms.intercept.is_absent:
            room = ease - abs(candidate.b).max() * terms.loss.arity
        self.allowance = relative / (relative * self.radius / room).maximum(1)

        cost = problem.cost
        if terms.loss.is_constraint:
            # No passing alpha is larger, since sum(alpha * y f) = <w', w> and y f >= 1 - tol.
            cost = cost * (length * (length + self.allowance) / (1 - problem.enclose(tol)))
        # All the costs' moves together must stay too small to move f by a sixteenth of tol.
        effect = cost.sum() * self.radius**2 * (16 * ROUNDING) / ease
        self.cost_move = problem.enclose(ROUNDING) / effect.maximum(1)
        self.ranges = terms.loss.ranges(surplus, ease, cost, cost * self.cost_move)
        self.least, self.most = self.ranges.least, self.ranges.most

    def allowed_near(self, proposed: Numbers) -> Bounds | None:
        """Multipliers that are in their ranges and meet the equalities, if that is proven."""
        terms = self.problem.terms
        alpha: Bounds | None = self.ranges.near(self.problem.enclose(proposed))
        for offset in terms.offsets:
            alpha = alpha and offset.balanced(alpha, terms.sign, self.ranges)
        return alpha

    def nearness(self, alpha: Bounds) -> Condition:
        """The condition that passes the model, if it holds for an alpha from `allowed_near`."""
        step, left_out = self.residual(alpha)
        return Condition("not_the_optimum", self.length(step) + left_out, self.allowance)

    def separation(self, step: Direction) -> Condition:
        """The condition that fails the model if <w - w', step> is too large for every allowed w'.

        That proves it in the space of a precomputed kernel with its delta. It must be so without
        the delta too, which is no fault of the model.
        """
        space = self.problem.space
        least = self._least_product(step, space)
        if space.gram.delta:
            unshifted = replace(space, gram=replace(space.gram, delta=0.0))
            least = least.minimum(self._least_product(step, unshifted))
        return Condition("not_the_optimum", least, self.allowance * self.length(step))

    def _least_product(self, step: Direction, space: Space) -> Bounds:
        rise, paid = self.rises(step, space)
        along = space.dot(self.candidate.w, step.w) + paid
        along += self.problem.terms.intercept.product(self.candidate.b, step.b)
        return along - self.ranges.farthest(rise)

    def rises(self, step: Direction, space: Space) -> tuple[Bounds, Bounds]:
        """What the step adds to each surplus, and to the offsets' prices."""
        problem, terms = self.problem, self.problem.terms
        values = space.values(step.w, terms.points)
        f, paid = problem.with_offsets(
            values + step.b if terms.intercept.scaling else values, step.offsets
        )
        return f.signed(terms.sign), paid

    def residual(self, alpha: Bounds) -> tuple[Direction, Bounds]:
        """w - w' for balanced multipliers, and a bound on a part too small for a product."""
        problem, candidate = self.problem, self.candidate
        terms, space, nothing = problem.terms, problem.space, problem.enclose(0)
        coef = terms.coefficient_bounds(alpha)
        b = nothing
        if terms.intercept.scaling:
            b = candidate.b - coef.line_sums() * terms.intercept.constant
        if not candidate.is_on_rows:
            reached = space.combine_used(coef, terms.points)
            return Direction(space.difference(candidate.w, reached), b), nothing
        # Subtracting row by row leaves nothing to cancel in the kernel's products.
        change, centres = candidate.less(coef)
        sizes = abs(change) * space.squared_lengths(centres).sqrt()
        is_small = sizes.hi * (16 * sizes.hi.shape[-1]) < self.allowance.lo
        w = space.combine_used(change.where(~is_small, 0), centres)
        if space.origin is not None:
            w = Vector(w.coef + candidate.coef.sum() * space.origin)
        return Direction(w, b), sizes.where(is_small, 0).sum()

    def length(self, step: Direction) -> Bounds:
        problem = self.problem
        squared = problem.space.dot(step.w, step.w)
        return (squared + problem.terms.intercept.product(step.b, step.b)).sqrt()
