"""A problem, read into one tier of arithmetic."""

from functools import cached_property

import numpy as np

from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.rationals import Array
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Linear
from refsvm._trusted.kernels.mercer import Gram
from refsvm._trusted.kernels.space import Space, Tier, Vector, centre_of
from refsvm.equations.general import general_primal, term_surplus


class EnclosedProblem:
    """Bounds on the problem's numbers, and on how far its points lie from their mean.

    A free intercept makes the problem the same wherever the origin is. So only distances from an
    anchor m matter, and m is the mean of phi over a sample of the rows. Otherwise m is 0.
    """

    def __init__(self, terms: Terms, tier: Tier, gram: Gram) -> None:
        self.terms, self.gram, self.enclose = terms, gram, tier.enclose
        is_centred = terms.is_free and isinstance(terms.kernel, Linear)
        origin = centre_of(terms.points) if is_centred else None
        self.space = Space(terms.kernel, tier, origin, gram.table, gram.delta)
        self.sign = tier.enclose(terms.sign)
        self.target = terms.target(tier.enclose)

    @cached_property
    def cost(self) -> Bounds:
        return self.terms.cost(self.enclose)

    def surplus(self, f: Bounds) -> Bounds:
        """Each term's surplus, from f at the live rows."""
        return term_surplus(f[self.terms.point], self.sign, self.target)

    def primal(self, norm_squared: Bounds, surplus: Bounds) -> Bounds:
        """The objective. Under the hard margin, feasibility is the caller's to prove."""
        if self.terms.is_hard:
            return norm_squared / 2
        return general_primal(norm_squared, surplus, self.cost, self.terms.power)

    def penalty(self, b: Bounds) -> Bounds:
        """What b adds to |w|^2."""
        return b**2 / self.terms.constant if self.terms.constant else self.enclose(0)

    @cached_property
    def anchor_sample(self) -> Array:
        """Places among the live rows: all of up to 256, and otherwise 64, evenly spaced."""
        count = len(self.terms.live)
        return np.arange(count) if count <= 256 else np.arange(64) * count // 64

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
        """q = |phi(x) - m|^2 at each live row."""
        return self.spread_at(self.terms.points)

    def spread_at(self, points: Array) -> Bounds:
        lengths = self.space.squared_lengths(points)
        if not self.terms.is_free:
            return lengths + self.terms.constant
        is_known = points is self.terms.points
        towards = self.anchor_values if is_known else self.space.values(self.anchor, points)
        return (lengths - 2 * towards + self.anchor_mean(self.anchor_values)).maximum(0)

    @cached_property
    def anchor_length_squared(self) -> Bounds:
        """|m|^2, which is q at phi = 0, where f is b."""
        if self.space.origin is None:
            return self.anchor_mean(self.anchor_values).maximum(0)
        return ((self.anchor.coef + self.space.origin) ** 2).sum()

    def anchor_mean(self, values: Bounds) -> Bounds:
        """<v, m - origin>, from the values of v at the live rows."""
        return values[self.anchor_sample].sum() / len(self.anchor_sample)
