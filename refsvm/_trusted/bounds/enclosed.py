"""A problem, read into one tier of arithmetic."""

import copy
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from refsvm._trusted.arithmetic.arrays import Floats, Indices, Matrix
from refsvm._trusted.arithmetic.bounds import Bounds, Operand
from refsvm._trusted.arithmetic.ladder import Tier
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.arithmetic.sparse import dense, is_dense, on_used_columns
from refsvm._trusted.formulations.losses import Loss
from refsvm._trusted.formulations.penalties import Point
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram
from refsvm._trusted.kernels.space import Space, Vector, centre_of


class EnclosedProblem:
    """Bounds on the problem's numbers, and on how far its points lie from an anchor m.

    A free intercept makes up for any change of <w, m>, so that only distances from m matter. Any
    m would be sound, and a mean of phi over typical rows makes them short. Otherwise m is 0.
    """

    def __init__(self, terms: Terms, tier: Tier, gram: Gram) -> None:
        self.terms, self.gram = terms, gram
        self.enclose: Callable[[Operand], Bounds] = tier.enclose
        may_move = terms.intercept.is_balanced and terms.kernel._has_weights
        origin = centre_of(terms.points) if may_move else None
        needs_weights = terms.penalty.is_sparse or terms.loss.arity > 1
        self.space = Space(terms.kernel, tier, origin, gram, needs_weights)
        self.sign: Bounds = tier.enclose(terms.sign)
        self.target: Bounds = terms.target(tier.enclose)
        self.cost: Bounds = terms.cost(tier.enclose)

    def changed(self, cost: Bounds, target: Bounds) -> "EnclosedProblem":
        other = copy.copy(self)
        other.cost, other.target = cost, target
        return other

    def surplus(self, f: Bounds) -> Bounds:
        """Each term's surplus, from f at the live rows."""
        return self.terms.loss.surplus(self.terms.at_terms(f), self.sign, self.target)

    def with_offsets(self, g: Bounds, values: Sequence[Bounds]) -> tuple[Bounds, Bounds]:
        """Adds the offsets to g at the live rows. Gives each term's f, and the offsets' price."""
        f, paid = self.terms.at_terms(g), self.enclose(0)
        for offset, value in zip(self.terms.offsets, values, strict=True):
            f = (f + value).where(offset.covers(self.terms.sign), f)
            paid = paid + value * offset.price if offset.price else paid
        return f, paid

    def objective(self, point: Point, surplus: Bounds) -> Bounds:
        """The penalty and the loss, without the offsets' price. The caller proves a hard margin."""
        return self.terms.penalty.value(point) + self.terms.loss.total(surplus, self.cost)

    def objective_at(self, point: Point, offsets: Sequence[Bounds]) -> Bounds:
        """The whole objective of the point, with these values of the offsets."""
        f, paid = self.with_offsets(point.values, offsets)
        value = self.objective(point, self.terms.loss.surplus(f, self.sign, self.target))
        return value + paid if self.terms.intercept.has_price else value

    def best_offsets(self, g: Bounds, more_price: Bounds | int = 0) -> list[Bounds]:
        """Holds every value of each offset that is best for some g within the bounds."""
        return [offset.best(*self._levelled(g), more_price) for offset in self.terms.offsets]

    def chosen_offsets(self, g: Bounds) -> list[Bounds]:
        """Holds the value of each offset at which the objective of g is taken."""
        return [offset.chosen(*self._levelled(g)) for offset in self.terms.offsets]

    def _levelled(self, g: Bounds) -> tuple[Loss, Bounds, Floats, Bounds]:
        """The loss, and each term's level, sign and cost. Its surplus is sign * (b - level)."""
        terms = self.terms
        return terms.loss, self.target.signed(terms.sign) - terms.at_terms(g), terms.sign, self.cost

    def best_intercepts(self, g: Bounds, more_price: Bounds | int = 0) -> Bounds:
        """Holds every best free b, which is the mean of the offsets. Any other b gives 0."""
        first, *rest = self.best_offsets(g, more_price) or [self.enclose(0)]
        return sum(rest, first) / (1 + len(rest)) if rest else first

    def best_margins(self, g: Bounds) -> Bounds:
        """Holds every best learnt margin: rho, or -epsilon. A constant in g does not change it."""
        upward, downward = self.best_offsets(g)
        return (downward - upward) / 2

    @cached_property
    def lengths(self) -> Bounds:
        """|psi(x)|^2 at each live row."""
        return self.space.squared_lengths(self.terms.points)

    @cached_property
    def anchor_sample(self) -> Indices:
        """Up to 64 places among the live rows, evenly spaced, but for those that lie far out.

        It is found in float64 from the rows alone, so that every tier and verifier has the same.
        """
        live = self.terms.live
        count = min(len(live), 64)
        sample = np.arange(count) * len(live) // count
        rows = self.terms.X[live[sample]]
        rows = dense(approximate(rows if is_dense(rows) else on_used_columns(rows)[1][0]))
        distances = abs(rows / 2 - np.sort(rows, axis=0)[(count - 1) // 2] / 2).max(axis=1)
        return sample[distances / 16 <= np.sort(distances)[count // 2]]

    @cached_property
    def anchor(self) -> Vector:
        """m - origin."""
        share = self.enclose(np.ones(len(self.anchor_sample))) / len(self.anchor_sample)
        return self.space.combine(share, self.terms.points[self.anchor_sample])

    @cached_property
    def anchor_values(self) -> Bounds:
        return self.space.values(self.anchor, self.terms.points)

    @cached_property
    def spread(self) -> Bounds:
        """|phi(x) - m|^2 at each live row, with a penalised intercept's feature."""
        return self.spread_at(self.terms.points)

    @cached_property
    def reach(self) -> Bounds:
        """At each live row, the most that a step in w of length 1 can add to a surplus."""
        arity = self.terms.loss.arity
        return (self.spread if arity == 1 else self.spread * arity).sqrt()

    def spread_at(self, points: Matrix) -> Bounds:
        is_known = points is self.terms.points
        lengths = self.lengths if is_known else self.space.squared_lengths(points)
        if not self.terms.offsets:
            return lengths + self.terms.intercept.constant
        towards = self.anchor_values if is_known else self.space.values(self.anchor, points)
        return (lengths - 2 * towards + self._anchor_squared).maximum(0)

    @cached_property
    def anchor_length(self) -> Bounds:
        """|m|, which is the distance to phi = 0, where f is b."""
        if not self.terms.offsets:
            return self.enclose(0)
        if self.space.origin is None:
            return self._anchor_squared.sqrt()
        return ((self.anchor.coef + self.space.origin) ** 2).sum().sqrt()

    @cached_property
    def _anchor_squared(self) -> Bounds:
        """|m - origin|^2"""
        return self.anchor_values[self.anchor_sample].sum() / len(self.anchor_sample)
