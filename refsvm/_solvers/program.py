"""The dual as a float64 quadratic program.

    min alpha' (Q + diag(ridge)) alpha / 2 - target' alpha,   0 <= alpha <= upper,

with Q = sign sign' * K, and for each offset sum(sign * alpha) = price over the terms that it
covers. `GramProgram` holds K whole, and `FeatureProgram` holds the rows of a linear kernel.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from refsvm._runtime.blocks import on_threads, slices
from refsvm._solvers import linear_systems
from refsvm._solvers.linear_systems import Newton, balanced_steps, factored
from refsvm._solvers.points import (
    FloatPoints,
    column_excess,
    column_sizes,
    float_points,
    scaled_columns,
    submatrix,
)
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices, Matrix
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.sparse import (
    dense,
    is_dense,
    is_wide,
    narrowed,
    row_squares,
    with_columns,
)
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.losses import HARD, HINGE, SQUARED_HINGE
from refsvm._trusted.formulations.penalties import HALF_SQUARED_NORM
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram

Part = TypeVar("Part", bound="Program")


def is_quadratic(terms: Terms) -> bool:
    """Whether the dual is such a program, with each term in one offset if there are any."""
    covers = [offset.covers(terms.sign) for offset in terms.offsets]
    return (
        terms.penalty == HALF_SQUARED_NORM
        and terms.loss in (HINGE, SQUARED_HINGE, HARD)
        and (not covers or bool(np.all(np.sum(covers, axis=0) == 1)))
    )


@dataclass(frozen=True)
class Iterate:
    alpha: Floats
    b: Floats
    """One value for each offset."""
    w: Floats
    """Kept apart from alpha, whose sum can cancel badly. Empty for a Gram matrix."""


class Program:
    """What the forms share. A part of a program has the `terms` of the whole, and fewer entries."""

    width = 0
    """The length of an iterate's w."""

    diagonal: Floats

    margin_error = 0.0
    """About how far `margins` may be off, beyond float64's rounding."""

    latest: Iterate | None = None
    """Where the method at work has got to, for when it is interrupted."""

    def __init__(self, terms: Terms) -> None:
        self.terms, self.sign = terms, terms.sign
        self.target = terms.target(approximate)
        cost = terms.cost(approximate)
        self.cost = np.full(len(terms), np.inf) if terms.loss.is_constraint else cost
        cap = terms.loss.cap(cost)
        self.upper: Floats = np.full(len(terms), np.inf) if cap is None else cap
        self.ridge = terms.loss.ridge(cost)
        covers = [offset.covers(terms.sign) for offset in terms.offsets]
        self.covers = np.array(covers, np.float64).reshape(-1, len(terms))
        """A line for each offset, with 1 at the terms that it is in."""
        self.price = np.array([nearest(offset.price) for offset in terms.offsets])

    @cached_property
    def size(self) -> float:
        """The scale of the slopes' rounding. With no targets, what one full alpha does to f."""
        size = float(np.abs(self.target).max())
        if not size and self.price.any():
            size = min(self.cost.mean(), abs(self.price).max()) * self.diagonal.mean()
        return size or 1.0

    @cached_property
    def unit(self) -> float:
        """The scale of the slopes' differences."""
        spread = self.target[: len(self.terms.live)].std() if self.terms.two_sided else 0
        return float(spread) or self.size

    def __len__(self) -> int:
        return len(self.sign)

    @property
    def is_boxed(self) -> bool:
        return self.terms.loss.has_cap

    def margins(self, point: Iterate) -> Floats:
        """sign * <w, phi(x)> for each term."""
        raise NotImplementedError

    def w_residual(self, point: Iterate) -> Floats:
        """What alpha sums to, less w."""
        return point.w

    def newton(self, chosen: Indices | slice, damping: Floats) -> Newton:
        """Factor Q + diag(damping) on the chosen terms."""
        raise NotImplementedError

    def part(self, chosen: Indices, point: Iterate) -> "Program":
        """The program on the chosen terms, with every other alpha held where it is."""
        raise NotImplementedError

    def sharpen(self, point: Iterate) -> None:
        """Remove the `margin_error`."""

    def slopes(self, point: Iterate) -> Floats:
        """Zero at the optimum where alpha is inside its box, positive at 0, negative at the top."""
        return self.margins(point) + self.shifts(point.b) + self.ridge * point.alpha - self.target

    def shifts(self, b: Floats) -> Floats:
        """What the offsets add to each term's margin."""
        return self.sign * np.dot(b, self.covers)

    def imbalance(self, point: Iterate) -> Floats:
        return self.covers @ (self.sign * point.alpha) - self.price

    def worth(self, point: Iterate) -> float:
        """About the size of the objective."""
        return float(abs(self.target) @ point.alpha + abs(self.price @ point.b))

    def sides(self, point: Iterate) -> Indices:
        """-1 where alpha is 0, 1 where it is at the top, and 0 where it is free."""
        return (point.alpha >= self.upper).astype(np.intp) - (point.alpha <= 0)

    def free_count(self, point: Iterate) -> int:
        return int(np.count_nonzero(self.sides(point) == 0))

    def for_terms(self, values: Floats) -> Floats:
        """From one value for each row. Regression has two terms for each."""
        return values if len(values) == len(self) else np.tile(values, 2)

    def origin(self) -> Iterate:
        return Iterate(np.zeros(len(self)), np.zeros(len(self.price)), np.zeros(self.width))

    def witness(self, point: Iterate) -> Witness:
        return Witness(point.alpha)

    def iterate(self, witness: Witness) -> Iterate:
        return replace(self.origin(), alpha=approximate(witness.alpha).clip(0, self.upper))

    def _blank_part(self, kind: type[Part], chosen: Indices, point: Iterate) -> Part:
        """All of a part but its matrix."""
        part = object.__new__(kind)
        part.terms, part.width, part.size, part.unit = self.terms, self.width, self.size, self.unit
        for name in ("sign", "target", "cost", "upper", "ridge", "diagonal"):
            setattr(part, name, getattr(self, name)[chosen])
        part.covers = self.covers[:, chosen]
        part.price = self.price - self.covers @ (self.sign * without(chosen, point.alpha))
        return part


def without(chosen: Indices, alpha: Floats) -> Floats:
    rest = alpha.copy()
    rest[chosen] = 0
    return rest


class GramProgram(Program):
    def __init__(self, terms: Terms, gram: Gram) -> None:
        super().__init__(terms)
        K = float_gram(terms, gram)
        self.K = np.tile(K, (2, 2)) if terms.two_sided else K
        self.diagonal = self.K.diagonal()

    @property
    def Q(self) -> Floats:
        return self.K * self.sign * self.sign[:, None]

    def margins(self, point: Iterate) -> Floats:
        return self.sign * (self.K @ (self.sign * point.alpha))

    def newton(self, chosen: Indices | slice, damping: Floats) -> Newton:
        matrix = self.K.copy() if isinstance(chosen, slice) else submatrix(self.K, chosen, chosen)
        matrix.flat[:: len(matrix) + 1] += damping
        return balanced_steps(factored(matrix), self.sign[chosen], self.covers[:, chosen])

    def part(self, chosen: Indices, point: Iterate) -> "GramProgram":
        part = self._blank_part(GramProgram, chosen, point)
        part.K = submatrix(self.K, chosen, chosen)
        own = part.margins(replace(point, alpha=point.alpha[chosen]))
        part.target = part.target - self.margins(point)[chosen] + own
        return part


def float_gram(terms: Terms, given: Gram) -> Floats:
    """K on the live rows. Where b is free, any a_i + a_j may be taken off K_ij, and is."""
    kernel = terms.kernel
    if kernel._is_table:
        gram = approximate(given.table[np.ix_(terms.live, terms.live)])
        gram = gram + given.delta * np.eye(len(terms.live))
    elif kernel._decay is not None:
        gram = _squared_distances(float_points(terms)[0])
        gram *= -nearest(kernel._decay)
        np.expm1(gram, out=gram)
        gram += not terms.intercept.is_balanced
    else:
        points = float_points(terms)[0]
        pairs = _squared_distances(points) if kernel._is_radial else dense(points @ points.T)
        gram = kernel._value(pairs, nearest)
    if terms.intercept.is_balanced:
        means = gram.mean(axis=0)
        gram -= means
        gram -= (means - means.mean())[:, None]
    else:
        gram += nearest(terms.intercept.constant)
    return np.nan_to_num(gram, copy=False) if not np.isfinite(gram.sum()) else gram


def _squared_distances(points: FloatMatrix) -> Floats:
    if is_dense(points) and len(points) * points.size <= 2**23:
        # Importing scipy.spatial would take longer than this does.
        blocks = (points[rows, None] - points for rows in slices(len(points), 2**15 // points.size))
        return np.concatenate([np.einsum("ijk,ijk->ij", block, block) for block in blocks])
    if is_dense(points):
        from scipy.spatial.distance import cdist

        return cdist(points, points, "sqeuclidean")
    lengths = row_squares(points)
    return (lengths + lengths[:, None] - 2 * dense(points @ points.T)).clip(0)


def suits_features(terms: Terms) -> bool:
    """Whether the kernel is linear, and the Gram matrix is not the smaller way to hold the rows."""
    if not terms.kernel._has_weights:
        return False
    points, count = terms.points, len(terms.live)
    if isinstance(points, np.ndarray):
        return bool(points.shape[1] <= count or _has_outsized(points))
    return count > 1000 or len(np.unique(points.indices)) <= count or _has_outsized(points)


def _has_outsized(points: Matrix) -> bool:
    """A Gram matrix would lose the other columns' digits."""
    return points.dtype != object and bool(
        column_excess(column_sizes(narrowed(points)[0])).max() > 1
    )


class FeatureProgram(Program):
    """Term k has row k of `points`, modulo their number. A penalised b is one more column."""

    held_w: Floats | float = 0.0
    """What the terms that a part leaves out add to w."""

    _last: tuple[Floats, Floats] | None = None
    """The coefficients that were last summed, and their sum. Often only a few have changed."""

    def __init__(self, terms: Terms, features: Floats | None = None) -> None:
        """`features` take the place of the rows, for a kernel that is not the linear one."""
        super().__init__(terms)
        self.points, self.columns, self.centre = (
            float_points(terms) if features is None else FloatPoints(features)
        )
        if terms.intercept.constant:
            self.points = with_columns(self.points, nearest(terms.intercept.scaling))
        self.width = self.points.shape[1]
        self.sizes = column_sizes(self.points)
        self.excess = column_excess(self.sizes)
        # An outsized column acts as one more offset, so it is left out of the rows' scale.
        usual = (
            scaled_columns(self.points, 1 / self.excess) if self.excess.max() > 1 else self.points
        )
        self.diagonal = self.for_terms(row_squares(usual))

    @property
    def signed(self) -> Floats:
        """Each term's row times its sign, as a dense copy."""
        return dense(self.rows(slice(None))) * self.sign[:, None]

    @cached_property
    def is_full(self) -> bool:
        """Whether hardly an entry is 0, so that no column rests on a few rows."""
        if not isinstance(self.points, np.ndarray):
            return False
        sample = self.points[:: 1 + len(self.points) // 32]
        return bool(np.count_nonzero(sample, axis=0).min() > len(sample) / 2)

    def rows(self, chosen: Indices | slice) -> FloatMatrix:
        count = self.points.shape[0]
        if isinstance(chosen, slice):
            if count == len(self):
                return self.points
            chosen = np.arange(len(self))
        return self.points[chosen % count]

    def margins(self, point: Iterate) -> Floats:
        X = self.points
        if not isinstance(X, np.ndarray) or X.size < 2**22:
            return self.sign * self.for_terms(X @ point.w)
        parts = on_threads(lambda rows: X[rows] @ point.w, slices(len(X), len(X) // 8 + 1))
        return self.sign * self.for_terms(np.concatenate(parts))

    def w_residual(self, point: Iterate) -> Floats:
        return self._summed(point.alpha) - point.w

    def newton(self, chosen: Indices | slice, damping: Floats) -> Newton:
        method = linear_systems.direct if isinstance(chosen, slice) else linear_systems.cheapest
        return method(self.system(chosen, damping), self.sign[chosen])

    def system(self, chosen: Indices | slice, damping: Floats) -> linear_systems.System:
        return linear_systems.System(
            self.rows(chosen), damping, self.covers[:, chosen], self.excess
        )

    def part(self, chosen: Indices, point: Iterate) -> "FeatureProgram":
        part = self._blank_part(FeatureProgram, chosen, point)
        part.points, part.excess = self.rows(chosen), self.excess
        part.held_w = self._summed(without(chosen, point.alpha))
        return part

    def sample(self, chosen: Indices) -> "FeatureProgram":
        """The chosen terms, at costs that make up for the others."""
        part, factor = (
            self._blank_part(FeatureProgram, chosen, self.origin()),
            len(self) / len(chosen),
        )
        part.points, part.excess = self.rows(chosen), self.excess
        part.cost, part.upper, part.ridge = (
            part.cost * factor,
            part.upper * factor,
            part.ridge / factor,
        )
        return part

    def witness(self, point: Iterate) -> Witness:
        if is_wide(self.terms.X):
            return Witness(point.alpha)
        w, kept = np.zeros(self.terms.X.shape[1]), self.width - bool(self.terms.intercept.constant)
        w[self.columns] = point.w[:kept]
        b = point.w[kept:].sum() * nearest(self.terms.intercept.scaling)
        return Witness(point.alpha, w, float(b))

    def iterate(self, witness: Witness) -> Iterate:
        """The reverse of `witness`. Where alpha is all 0, it is read from w."""
        point, scaling = super().iterate(witness), nearest(self.terms.intercept.scaling)
        if witness.w is None:
            return replace(point, w=self.w_residual(point))
        w, b = approximate(witness.w)[self.columns], nearest(np.asarray(witness.b).item())
        b += 0 if self.centre is None else float(w @ self.centre)
        point = Iterate(point.alpha, point.b + b, np.append(w, [b / scaling] if scaling else []))
        if not point.alpha.any():
            slopes = self.slopes(point)
            wanted = np.where(slopes < 0, -slopes / self.ridge, 0)
            point = replace(point, alpha=wanted.clip(max=np.where(self.ridge, np.inf, self.upper)))
        return point

    def _summed(self, alpha: Floats) -> Floats:
        coef = alpha * self.sign
        if len(coef) > self.points.shape[0]:
            coef = coef.reshape(2, -1).sum(axis=0)
        if self.points.size < 2**18:
            return coef @ self.points + self.held_w
        before, total = self._last or (np.zeros(len(coef)), np.zeros(self.width))
        changed = np.flatnonzero(coef != before)
        if len(changed) > len(coef) / 6 or abs(before).max() > 4 * abs(coef).max():
            total = coef @ self.points
        else:
            total = total + (coef[changed] - before[changed]) @ self.points[changed]
        self._last = coef, total
        return total + self.held_w
