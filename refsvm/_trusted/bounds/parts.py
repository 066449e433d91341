"""Many problems on the same rows, such as pairs of classes, for the checker to take in one pass.

Every array gets a line for each part, and every sum or maximum runs along a line, so a number of
one problem becomes a column. The checker's code is the same. A short part is padded with copies of
its last term that cost nothing: their multipliers are 0, and they change no optimum and no maximum.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, cast

import numpy as np

from refsvm._trusted.arithmetic.arrays import Flags, Floats, Indices, Matrix, Numbers, Rationals
from refsvm._trusted.arithmetic.bounds import UNIT_ROUNDOFF, Bounds, FloatBounds, Operand
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.arithmetic.sparse import is_wide
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.formulations.losses import HINGE, SQUARED_HINGE
from refsvm._trusted.formulations.terms import Read, Reader, Terms
from refsvm._trusted.kernels import Gram
from refsvm._trusted.kernels.space import Space, Vector, centre_of


class PartBounds(FloatBounds):
    __slots__ = ()

    @classmethod
    def of(cls, value: Operand) -> Self:
        return cls(value.lo, value.hi) if isinstance(value, Bounds) else super().of(value)

    def sum(self) -> Self:
        """A sum of m floats is off by less than 2 m u times the rounded sum of their sizes."""
        if not self.lo.ndim:
            return self
        lo, hi = (end.sum(axis=-1, keepdims=True) for end in (self.lo, self.hi))
        size = self.of(abs(self).hi.sum(axis=-1, keepdims=True))
        return type(self)(lo, hi).widened(size * (2 * UNIT_ROUNDOFF * self.lo.shape[-1]))

    line_sums = sum

    def max(self, axis: int | None = None) -> Self:
        return type(self)(*(np.atleast_1d(end).max(-1, keepdims=True) for end in self._ends()))

    def min(self, axis: int | None = None) -> Self:
        return -(-self).max()


def can_stack(terms: Terms) -> bool:
    """Whether it is a plain soft margin on floats. Nothing else is known to suit this file."""
    is_plain = not (terms.two_sided or terms.penalty.is_sparse or terms.intercept.has_price)
    has_points = terms.X.dtype == np.float64 and not (terms.kernel._is_table or is_wide(terms.X))
    return terms.loss in (HINGE, SQUARED_HINGE) and is_plain and has_points


@dataclass(frozen=True, eq=False, kw_only=True)
class PartTerms(Terms):
    part_rates: Rationals
    """The `rates` of each part."""
    is_real: Flags
    """False for the padding."""

    @classmethod
    def of(cls, parts: Sequence[Terms]) -> Self:
        """Stacks parts that differ only in their rows, labels and costs."""
        first, lengths = parts[0], np.array([len(part) for part in parts])
        assert all(can_stack(part) and _shared(part) == _shared(first) for part in parts)
        places = np.arange(lengths.max())
        source = (lengths.cumsum() - lengths)[:, None] + np.minimum(places, lengths[:, None] - 1)

        def padded(lines: Sequence[Numbers | Indices]) -> np.ndarray:
            return np.concatenate(lines)[source]

        is_real = places < lengths[:, None]
        weights = [np.ones(len(part)) if part.weight is None else part.weight for part in parts]
        return cls(
            first.X,
            first.kernel,
            padded([part.live for part in parts]),
            padded([part.sign for part in parts]),
            padded([part.y for part in parts]),
            first.loss,
            intercept=first.intercept,
            weight=padded(weights) * is_real,
            part_rates=np.array([part.rates for part in parts], object),
            is_real=is_real,
        )

    @cached_property
    def points(self) -> Matrix:
        """The row numbers stand in for the points, since `PartSpace` has the rows."""
        return self.live

    def cost(self, read: Reader[Read]) -> Read:
        rates = read(self.part_rates)[np.c_[: len(self.sign)], (self.sign > 0).astype(np.intp)]
        return rates * read(cast(Numbers, self.weight))

    def padded(self, lines: Sequence[Numbers]) -> Floats:
        """Stacks a number for each term of each part, with 0 for the padding."""
        values = np.zeros(self.live.shape)
        values[self.is_real] = np.concatenate(lines, casting="safe", dtype=float)
        return values


def _shared(terms: Terms) -> tuple[object, ...]:
    """Sparse rows are the same if their arrays are."""
    X = terms.X
    arrays = [X] if isinstance(X, np.ndarray) else [X.data, X.indices, X.indptr]
    return (*map(id, arrays), X.shape, terms.kernel, terms.loss, terms.intercept)


@dataclass(frozen=True, eq=False, kw_only=True)
class PartSpace(Space):
    """A space whose only points and centres are the terms' own rows, each part's in its line."""

    terms: PartTerms

    def combine(self, coef: Bounds, centres: Matrix) -> Vector:
        coef = coef.where(self.terms.is_real, 0)
        if not self.needs_weights:
            return Vector(coef, centres)
        w = self._one.combine_used(self._on_all_rows(coef), self.terms.X)
        return Vector(PartBounds.of(w.coef))

    combine_used = combine

    def values(self, vector: Vector, points: Matrix) -> Bounds:
        """Rows that are in the same parts, as a class's are, share their kernel values."""
        X, live = self.terms.X, self.terms.live
        coef = vector.coef if vector.centres is None else self._on_all_rows(vector.coef)
        lo, hi = np.zeros((2, len(live), X.shape[0]))
        for parts, rows in self._blocks if len(coef.used()) else ():
            own = FloatBounds(coef.lo[parts], coef.hi[parts])
            used = own.used()
            step = Vector(own) if vector.centres is None else Vector(own[:, used], X[used])
            block = self._one.values(step, X[rows])
            lo[np.ix_(parts, rows)], hi[np.ix_(parts, rows)] = block.lo, block.hi
        return PartBounds(*(np.take_along_axis(end, live, axis=1) for end in (lo, hi)))

    def squared_lengths(self, points: Matrix) -> Bounds:
        return PartBounds.of(self._lengths[self.terms.live])

    def difference(self, a: Vector, b: Vector) -> Vector:
        return Vector(a.coef - b.coef, a.centres)

    def dot(self, a: Vector, b: Vector) -> Bounds:
        return (b.coef * (a.coef if a.centres is None else self.values(a, a.centres))).sum()

    @cached_property
    def _one(self) -> Space:
        """The space of a single part."""
        return Space(self.kernel, self.tier, self.origin, needs_weights=self.needs_weights)

    @cached_property
    def _lengths(self) -> Bounds:
        return self._one.squared_lengths(self.terms.X)

    @cached_property
    def _blocks(self) -> list[tuple[Indices, Indices]]:
        """Groups of rows, each with every part that has one of them. Any grouping is sound."""
        live = self.terms.live
        is_member = np.zeros((len(live), self.terms.X.shape[0]), bool)
        np.put_along_axis(is_member, live, True, axis=1)
        group = np.unique(np.sin(1.0 + np.arange(len(live))) @ is_member, return_inverse=True)[1]
        groups = np.split(np.argsort(group, kind="stable"), np.bincount(group).cumsum()[:-1])
        blocks = [(np.flatnonzero(is_member[:, rows].any(axis=1)), rows) for rows in groups]
        return [(parts, rows) for parts, rows in blocks if len(parts)]

    def _on_all_rows(self, coef: Bounds) -> Bounds:
        """Spreads the terms' coefficients over all rows of X."""
        live, is_real = self.terms.live, self.terms.is_real
        lo, hi = np.zeros((2, len(live), self.terms.X.shape[0]))
        places = np.nonzero(is_real)[0], live[is_real]
        lo[places], hi[places] = coef.lo[is_real], coef.hi[is_real]
        return FloatBounds.between(lo, hi)


class EnclosedParts(EnclosedProblem):
    """Many problems in float64. Distances are bounded roughly, since anchors would be slow.

    An anchor is a mean of the part's points, or 0. So it is no longer than the longest of them.
    """

    terms: PartTerms

    def __init__(self, terms: PartTerms) -> None:
        self.terms, self.gram, self.enclose = terms, Gram(), PartBounds.of
        has_weights = terms.kernel._has_weights
        origin = centre_of(terms.X) if has_weights and terms.intercept.is_balanced else None
        self.space = PartSpace(terms.kernel, FloatTier(), origin, Gram(), has_weights, terms=terms)
        self.sign, self.target = self.enclose(terms.sign), terms.target(self.enclose)
        self.cost = terms.cost(self.enclose).where(terms.is_real, 0)

    @cached_property
    def spread(self) -> Bounds:
        longest = self.lengths.max() * (4 if self.terms.offsets else 1)
        return _up_to(longest + self.terms.intercept.constant, self.terms.live.shape)

    @cached_property
    def anchor_length(self) -> Bounds:
        origin = self.enclose(np.zeros(1) if self.space.origin is None else self.space.origin)
        longest = self.lengths.max().sqrt() + (origin**2).sum().sqrt()
        return _up_to(longest, longest.hi.shape)


def _up_to(most: Bounds, shape: tuple[int, ...]) -> Bounds:
    return PartBounds(np.zeros(shape), np.broadcast_to(most.hi, shape))
