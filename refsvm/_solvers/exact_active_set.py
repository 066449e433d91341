"""A primal active-set method on the dual, in rationals.

With `bits` = 0 nothing rounds, and it ends at the optimum itself or at a ray that proves the hard
margin infeasible. Otherwise it keeps about that many bits, and a tiny ridge keeps it well posed.

The terms in `basis` have slope 0, and their bordered matrix is never singular. Another term that
can lower the objective moves until its slope is 0, or until it or a basic term meets a bound. It
cannot cycle: a step of length 0 shrinks the basis, or, when an offset has one term left, replaces
that by the worst offender of its kind, after which that offset's next step is positive.

Crammer-Singer has an equality for each row, and so a form of the method of its own.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np
from flint import arb, arb_mat, fmpq

from refsvm._runtime import job
from refsvm._runtime.blocks import slices
from refsvm._solvers import tuning
from refsvm._solvers.rounding import free_count
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Flags, Indices, Numbers, Rationals
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import (
    MAX_BITS,
    ExactTier,
    afford,
    has_few_monomials,
    polynomial_gram,
    rbf_gram,
    read_rows,
)
from refsvm._trusted.arithmetic.rationals import ZERO
from refsvm._trusted.arithmetic.sparse import narrowed, on_used_columns
from refsvm._trusted.bounds.witness import Overlap, Witness
from refsvm._trusted.formulations.groups import GroupLoss
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram


class RationalMatrix:
    """Q, with the squared loss's ridge. With `bits`, RBF is rounded and a tiny ridge is added."""

    def __init__(self, terms: Terms, gram: Gram, bits: int) -> None:
        self.terms, self.table, self.bits = terms, gram.table, bits
        self.points = None if terms.kernel._is_table else read_rows(narrowed(terms.points)[0])
        self.delta, self.constant = (
            exact.rational(gram.delta),
            exact.rational(terms.intercept.constant),
        )
        self.sign = exact.rationals(terms.sign)
        self.ridge = terms.loss.ridge(terms.cost(exact.rationals))
        if bits:
            largest = max(abs(self._kernel(np.array([0]))).max() + self.constant, fmpq(1, 2**bits))
            self.ridge = self.ridge + rounded(exact.objects([largest]), 8) / fmpq(2) ** (
                bits * 3 // 4
            )
        self._known: dict[int, Rationals] = {}

    def column(self, term: int) -> Rationals:
        return self.columns([term])[:, 0]

    def columns(self, chosen: list[int]) -> Rationals:
        missing = [term for term in chosen if term not in self._known]
        afford(len(self.terms), len(self._known) + len(missing))
        for part in slices(len(missing), 1 + 50_000 // len(self.terms)):
            places = self.terms.point[missing[part]]
            kernel = self._kernel(places)[self.terms.point] + self.constant
            for term, column in zip(missing[part], kernel.T, strict=True):
                self._known[term] = column * self.sign * self.sign[term]
                self._known[term][term] += self.ridge[term]
        return np.stack([self._known[term] for term in chosen], axis=1)

    def times(self, alpha: Rationals) -> Rationals:
        support = np.flatnonzero(alpha != 0).tolist()
        if not support:
            return alpha.copy()
        kernel, points = self.terms.kernel, self.points
        if points is None or not (kernel._has_weights or by_monomials(self.terms, len(support))):
            return exact.matmul(self.columns(support), alpha[support])
        coef = self.terms.row_coefficients(alpha)
        used, tier = np.unique(self.terms.point[support]), ExactTier()
        g = kernel._times(tier, Gram(), points, points[used], tier.enclose(coef[used])).lo
        return (g + self.constant * coef.sum())[self.terms.point] * self.sign + self.ridge * alpha

    def _kernel(self, places: Indices) -> Rationals:
        """K between all live rows and those at `places`."""
        job.checkpoint()
        kernel, live = self.terms.kernel, self.terms.live
        if self.points is None:
            block = exact.rationals(self.table[np.ix_(live, live[places])])
            block[places, np.arange(len(places))] += self.delta
            return block
        if kernel._decay is not None:
            with exact.precision(self.bits):
                balls = rbf_gram(self.points, self.points[places], kernel._decay)
                # Through 1 and back, so that entries far below the precision become 0.
                entries = [exact.midpoint(ball + arb(1)) - 1 for ball in balls.ravel()]
            return exact.objects(entries).reshape(balls.shape)
        if kernel._polynomial is None:
            raise OutOfReachError("this kernel has no solver in high precision")
        return polynomial_gram(self.points, self.points[places], *kernel._polynomial)


def by_monomials(terms: Terms, support: int) -> bool:
    """Whether the exact tier multiplies by so many columns of the kernel without forming them."""
    shape = terms.kernel._polynomial
    return shape is not None and has_few_monomials(terms.X[:support], shape[0])


def rounded(values: Rationals, bits: int) -> Rationals:
    """To that many significant bits; 0 leaves the values exact."""
    if not bits:
        return values
    with exact.precision(bits):
        return exact.objects([exact.midpoint(+arb(value)) for value in values])


MAX_BASIS = 500

EXACT_BASIS = 40
"""With more free terms than this, exact fractions grow longer than rounded ones need to be."""


def pivoted(
    terms: Terms, gram: Gram, start: Numbers | None, rtol: Fraction
) -> Iterator[Witness | Overlap]:
    """The optimum itself if `rtol` is 0 or its fractions are short; otherwise ever more bits."""
    support = 0 if start is None else int(np.count_nonzero(start))
    if not (terms.kernel._has_weights or by_monomials(terms, support)):
        afford(len(terms.live), support)
    is_short = start is None or free_count(terms, start) <= EXACT_BASIS
    if terms.kernel._has_weights and terms.X.shape[1] <= EXACT_BASIS:
        is_short = is_short or not terms.loss.is_smooth
    elif len(terms) > tuning.current.small:
        is_short = False
    if terms.kernel._is_rational and (is_short or not rtol):
        yield pivot(terms, gram, start)
        return
    bits = 128 + 2 * math.ceil(1 / rtol).bit_length()
    while bits <= MAX_BITS:
        yield (found := pivot(terms, gram, start, bits))
        if gram.delta:
            return  # More bits cannot narrow what the shift leaves.
        start, bits = found.alpha if isinstance(found, Witness) else start, 2 * bits
    raise OutOfReachError(f"precision is limited to {MAX_BITS:,} bits")


def pivot(terms: Terms, gram: Gram, start: Numbers | None, bits: int = 0) -> Witness | Overlap:
    """From any `start`, which only saves steps."""
    state = _ActiveSet(terms, RationalMatrix(terms, gram, bits), start, bits)
    for step in range(100 + 20 * len(terms)):
        job.report(f"solving in high precision: step {step:,}")
        entering = state.worst_offender()
        if entering is None:
            break
        ray = state.move(*entering)
        if ray is not None:
            return Overlap(exact.fractions(ray))
    return Witness(exact.fractions(state.alpha), bits=bits)


class _ActiveSet:
    def __init__(
        self, terms: Terms, matrix: RationalMatrix, start: Numbers | None, bits: int
    ) -> None:
        self.terms, self.matrix, self.bits = terms, matrix, bits
        self.sign, target = exact.rationals(terms.sign), terms.target(exact.rationals)
        prices = [abs(exact.rational(offset.price)) for offset in terms.offsets]
        self.upper = terms.loss.cap(terms.cost(exact.rationals))
        self.noise = (
            (abs(target).max() or max(prices, default=ZERO)) / fmpq(2) ** bits if bits else ZERO
        )
        self.work = 0.0
        self.groups = [offset.covers(terms.sign) for offset in terms.offsets]
        self.border = exact.rationals(np.reshape(self.groups, (-1, len(terms))) * terms.sign)
        """A line for each offset: its equality's left side."""
        self.alpha = self._feasible(np.zeros(len(terms)) if start is None else start)
        self.gradient = matrix.times(self.alpha) - target
        self.basis = self._independent(np.flatnonzero(self._is_inside()))
        lacking = [group for group in self.groups if not group[self.basis].any()]
        self.basis += [int(group.argmax()) for group in lacking]
        while self.basis:
            slopes = self._slopes()[self.basis]
            step = self._solve(-slopes, 0 * self.border[:, 0])[0]
            if self._advance(self.basis, step, fmpq(1)) is None:
                break

    def worst_offender(self) -> tuple[int, int] | None:
        """A term outside the basis that can lower the objective, and its direction."""
        slopes = self._slopes()
        gain = np.where((slopes > 0) & (self.alpha > 0), slopes, ZERO)
        gain = np.where((slopes < 0) & self._can_rise(), -slopes, gain)
        gain[self.basis] = ZERO
        stranded = np.flatnonzero((gain > self.noise) & self._is_inside())
        term = int(stranded[0] if len(stranded) else gain.argmax())
        if gain[term] > self.noise:
            return term, 1 if slopes[term] < 0 else -1
        # Where alpha is not unique, go on to a vertex, which keeps none of the start's long digits.
        idle = np.setdiff1d(np.flatnonzero(self._is_inside()), self.basis)
        return (int(idle[0]), -1) if len(idle) and not self.bits else None

    def move(self, term: int, direction: int) -> Rationals | None:
        """One step. Returns the ray, if nothing stops it."""
        column = self.matrix.column(term)
        follow, b = self._solve(-direction * column[self.basis], -direction * self.border[:, term])
        curvature = column[term] + direction * (
            sum(column[self.basis] * follow, ZERO) + sum(self.border[:, term] * b, ZERO)
        )
        length = abs(self._slopes()[term]) / curvature if curvature > 0 else None
        moving, step = [term, *self.basis], exact.objects([fmpq(direction), *follow])
        blocker = self._advance(moving, step, length)
        if blocker is None and length is None:
            ray = exact.rationals(np.zeros(len(self.alpha)))
            ray[moving] = step
            return ray
        if blocker is None or not all(group[self.basis].any() for group in self.groups):
            self.basis.append(term)
        return None

    def _advance(self, moving: list[int], step: Rationals, length: fmpq | None) -> int | None:
        """Go as far as `length` and the box allow. A term that stops the step leaves the basis."""
        blocker, stop = None, ZERO
        for term, rate in zip(moving, step, strict=True):
            if rate < 0 or (rate > 0 and self.upper is not None):
                bound = ZERO if rate < 0 else self.upper[term]  # type: ignore[index]
                reach = (bound - self.alpha[term]) / rate
                if length is None or reach < length:
                    blocker, stop, length = term, bound, reach
        if length is None:
            return None
        before = self.alpha[moving]
        after = rounded(before + step * length, 2 * self.bits)
        after = np.maximum(after, ZERO)
        self.alpha[moving] = after if self.upper is None else np.minimum(after, self.upper[moving])
        if blocker is not None:
            self.alpha[blocker] = stop
        change = exact.matmul(self.matrix.columns(moving), self.alpha[moving] - before)
        self.gradient = self.gradient + change
        self._pay(len(moving), max(number.height_bits() for number in self.alpha[moving]))
        self.basis = [term for term in self.basis if term != blocker]
        return blocker

    def _pay(self, size: int, bits: int) -> None:
        length = 1 + bits / 1000
        self.work += len(self.alpha) * (size * length + 20 * length**1.5) + size**3 * length / 8
        if self.work > (most := tuning.current.exact_work):
            raise OutOfReachError(f"high precision is limited to {most:,.0f} operations")

    def _solve(self, right: Rationals, imbalance: Rationals) -> tuple[Rationals, Rationals]:
        """Q p + border' b = right on the basis, and border p = imbalance."""
        job.checkpoint()
        size = len(self.basis)
        if not size:
            return right, imbalance
        if size > MAX_BASIS:
            raise OutOfReachError(f"high precision is limited to {MAX_BASIS} free support vectors")
        border, corner = self.border[:, self.basis], 0 * np.outer(imbalance, imbalance)
        block = self.matrix.columns(self.basis)[self.basis]
        system, right = np.block([[block, border.T], [border, corner]]), np.append(right, imbalance)
        if self.bits:
            with exact.precision(2 * self.bits):
                left, wanted = (arb_mat(exact.matrix(each)) for each in (system, right))
                balls = left.solve(wanted, algorithm="approx").entries()
            solution = [exact.midpoint(arb(ball)) for ball in balls]
        else:
            solution = exact.matrix(system).solve(exact.matrix(right)).entries()
        for line, due in zip(border, imbalance, strict=True):
            # An offset's only term moves by exactly this, so that rounding never drives it out.
            if len(own := np.flatnonzero(line)) == 1:
                solution[own[0]] = due * line[own[0]]
        return exact.objects(solution[:size]), exact.objects(solution[size:])

    def _slopes(self) -> Rationals:
        slopes = self.gradient
        for group, line in zip(self.groups, self.border, strict=True):
            first = next(term for term in self.basis if group[term])
            slopes = slopes - line * (line[first] * self.gradient[first])
        return slopes

    def _can_rise(self) -> Flags:
        return np.ones(len(self.alpha), bool) if self.upper is None else self.alpha < self.upper

    def _is_inside(self) -> Flags:
        return (self.alpha > 0) & self._can_rise()

    def _feasible(self, start: Numbers) -> Rationals:
        """Snap to the box, and meet each equality, with free terms first. Most only fall."""
        alpha = np.maximum(rounded(exact.rationals(start), 2 * self.bits or 64), ZERO)
        if self.upper is not None:
            alpha = np.where(alpha * (1 + fmpq(1, 2**48)) >= self.upper, self.upper, alpha)
        is_top = np.zeros(len(alpha), dtype=bool) if self.upper is None else alpha == self.upper
        for offset, line in zip(self.terms.offsets, self.border, strict=True):
            excess = sum(alpha * line, ZERO) - exact.rational(offset.price)
            for term in np.argsort(is_top | (alpha == 0), kind="stable"):
                wanted = alpha[term] - excess * line[term]
                cap = wanted if self.upper is None else self.upper[term]
                moved = max(ZERO, min(wanted, cap if offset.price else alpha[term]))
                excess += (moved - alpha[term]) * line[term]
                alpha[term] = moved
        return alpha

    def _independent(self, inside: Indices) -> list[int]:
        """A largest basis among the free terms."""
        basis = inside[: MAX_BASIS + 1].tolist()
        if basis and not self.bits:
            block = self.matrix.columns(basis)[basis]
            for line in self.border[:, basis]:
                block = block + np.outer(line, line)
            reduced, rank = exact.matrix(block).rref()
            leading = [
                next(k for k, x in enumerate(row) if x != 0) for row in reduced.tolist()[:rank]
            ]
            basis = [basis[k] for k in leading]
        return basis


MOST_TIES = 300
MOST_WORK = 3e10
"""A step counts as the cube of its ties times the bits of its numbers, and a pass over X."""


@dataclass(frozen=True)
class GroupProgram:
    """min |start - alpha X|^2 / 2 - sum(alpha * target), from `least` to `most`.

    The multipliers of each row sum to 0.
    """

    X: Rationals
    """A penalised intercept's feature is the last column."""
    columns: Indices
    """Those of the problem that X has."""
    target: Rationals
    least: Rationals
    most: Rationals
    start: Rationals

    @classmethod
    def of(cls, terms: Terms) -> Self:
        """Crammer-Singer's dual."""
        assert isinstance(terms.loss, GroupLoss)
        (X, columns), cost = exact_rows(terms), terms.exact_cost
        least, most = -cost * terms.loss.is_own.astype(int), cost * (~terms.loss.is_own).astype(int)
        start = exact.rationals(np.zeros((len(least), X.shape[1])))
        return cls(X, columns, terms.target(exact.rationals), least, most, start)

    def solved(self, guess: Numbers | None) -> tuple[Rationals, Rationals]:
        """The optimal alpha, and start - alpha X, by an active-set method.

        Each step makes the shortfalls of each row's free classes tie, or stops at a bound. When all
        of them tie, the class that is most out of place becomes free.
        """
        job.report("solving in fractions")
        alpha, work, classes = self._feasible(guess), 0.0, np.arange(len(self.start))[:, None]
        while True:
            job.checkpoint()
            W = self.start - exact.matmul(alpha, self.X)
            z = exact.matmul(W, self.X.T) + self.target
            is_free = (self.least < alpha) & (alpha < self.most)
            every = np.arange(z.shape[1])
            z = z - z[is_free.argmax(axis=0), every]
            if np.all(z[is_free] == 0) and not self._freed(is_free, alpha, z):
                return alpha, W
            base = is_free.argmax(axis=0)
            rivals, rows = np.nonzero(is_free & (classes != base))
            bits = max(each.height_bits() for each in W.ravel())
            work += (len(rows) ** 3 + 10 * z.size * self.X.shape[1]) * (bits + 1000)
            if len(rows) > MOST_TIES or work > MOST_WORK:
                raise OutOfReachError("the problem is too large to be solved in fractions")
            gains = z[rivals, rows] - z[base[rows], rows]
            moves, is_endless = _moves(self.X[rows], rivals, base[rows], gains)
            change = 0 * alpha
            change[rivals, rows] = moves
            change[base, every] = -change.sum(axis=0)
            room, is_moving = np.where(change < 0, self.least, self.most) - alpha, change != 0
            lengths = [*(room[is_moving] / change[is_moving]), *([] if is_endless else [1])]
            alpha = alpha + change * min(lengths)

    def _freed(self, is_free: Flags, alpha: Rationals, z: Rationals) -> bool:
        """Mark the worst offender, or the worst pair in a row with no free class, if there is one.

        z is 0 at the free classes.
        """
        rising = np.where(alpha < self.most, z, z.min(axis=0))
        falling = np.where(alpha > self.least, z, z.max(axis=0))
        gains = rising.max(axis=0) - falling.min(axis=0)
        row = int(gains.argmax())
        if not gains[row] > 0:
            return False
        pair = [rising[:, row].argmax(), falling[:, row].argmin()]
        is_free[max(pair, key=lambda k: abs(z[k, row])) if is_free[:, row].any() else pair, row] = 1
        return True

    def _feasible(self, guess: Numbers | None) -> Rationals:
        """Near a guess. What a row's sum lacks is made up by its classes, the free ones first."""
        alpha = 0 * self.least if guess is None else exact.rationals(guess)
        near = min(abs(alpha).max(), (self.most - self.least).max()) / 2**40
        alpha = np.where(alpha - self.least <= near, self.least, alpha)
        alpha = np.where(self.most - alpha <= near, self.most, alpha)
        is_bound, every = (alpha == self.least) | (alpha == self.most), np.arange(alpha.shape[1])
        for places in np.argsort(is_bound, axis=0, kind="stable"):
            wanted = np.maximum(alpha[places, every] - alpha.sum(axis=0), self.least[places, every])
            alpha[places, every] = np.minimum(wanted, self.most[places, every])
        return alpha


def _moves(X: Rationals, to: Indices, away: Indices, gains: Rationals) -> tuple[Rationals, bool]:
    """How much alpha goes from one class to another in each tie, and whether that only gains.

    It is Newton's step if there is one, and otherwise a direction that leaves W as it is.
    """
    classes = np.arange(max(to.max(), away.max()) + 1)[:, None]
    ways = (classes == to) * 1 - (classes == away)
    hessian = exact.matmul(X, X.T) * exact.rationals(ways.T @ ways)
    reduced, rank = exact.matrix(np.column_stack([hessian, gains])).rref()
    table = exact.objects(reduced.entries()).reshape(len(gains), -1)[:rank]
    leading, moves = (table != 0).argmax(axis=1), 0 * gains
    if not rank or leading[-1] < len(gains):
        moves[leading] = table[:, -1]
        return moves, False
    table, leading = table[:-1, :-1], leading[:-1]
    slopes = gains - (gains[leading, None] * table).sum(axis=0, initial=exact.ZERO)
    free = abs(slopes).argmax()
    moves[leading], moves[free] = -table[:, free], exact.ZERO + 1
    return moves if slopes[free] > 0 else -moves, True


def exact_rows(terms: Terms) -> tuple[Rationals, Indices]:
    """The live rows on the columns that they use, with the feature of a b, and those columns."""
    X, columns = terms.points, np.arange(terms.X.shape[1])
    if not isinstance(X, np.ndarray):
        columns, (X,) = on_used_columns(X)
        columns = columns if len(columns) else np.arange(1)
    rows = exact.rationals(read_rows(X))
    if not terms.intercept.is_absent:
        rows = np.c_[rows, np.full(len(rows), exact.rational(terms.intercept.scaling or 1))]
    return rows, columns
