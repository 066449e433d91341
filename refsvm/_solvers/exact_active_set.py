"""A primal active-set method on a quadratic dual, in rationals.

With `bits` = 0 nothing rounds, and it ends at the optimum itself or at a ray that proves the hard
margin infeasible. Otherwise it keeps about that many bits.

It works in coef = sign * alpha. The terms of one equality are a group, in which one term, the
leader, makes up for whatever the others move. The terms in the `basis` have their leader's
gradient, and their Hessian is never singular. Another term that can lower the objective moves until
its gradient is level too, or until it, a basic term or a leader meets a bound. The method cannot
cycle: a step of length 0 shrinks the basis, or else replaces a lone leader by the worst offender of
its group, after which that group's next step is positive.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from flint import arb, arb_mat, fmpq

from refsvm._runtime import job
from refsvm._solvers import tuning
from refsvm._solvers.exact_matrix import ClassMatrix, RationalMatrix, needs_columns, rounded
from refsvm._solvers.features import Features
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Flags, Floats, Indices, Numbers, Rationals
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import MAX_BITS, afford
from refsvm._trusted.arithmetic.rationals import ZERO, approximate
from refsvm._trusted.bounds.witness import Overlap, Witness
from refsvm._trusted.formulations.groups import GroupLoss
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram

MAX_BASIS = 500

EXACT_BASIS = 40
"""With more free terms than this, exact fractions grow longer than rounded ones need to be."""


def pivoted(
    terms: Terms, gram: Gram, start: Numbers | None, rtol: Fraction
) -> Iterator[Witness | Overlap]:
    """The optimum itself if `rtol` is 0 or its fractions are short; otherwise ever more bits."""
    if isinstance(terms.loss, GroupLoss):
        cost, X = terms.exact_cost, (features := Features(terms)).exact_rows()
        least = np.where(terms.loss.is_own, -cost, ZERO)
        alpha = pivot_groups(X, terms.target(exact.rationals), least, least + 2 * cost, start)
        yield features.witness(alpha, -exact.matmul(alpha, X))
        return
    support = 0 if start is None else int(np.count_nonzero(start))
    if needs_columns(terms, support):
        afford(len(terms.live), support)
    if terms.kernel._is_rational and (not rtol or _has_short_fractions(terms, start)):
        yield pivot(terms, gram, start)
        return
    bits = 128 + 2 * math.ceil(1 / rtol).bit_length()
    while bits <= MAX_BITS:
        yield (found := pivot(terms, gram, start, bits))
        if gram.delta:
            return  # More bits cannot narrow what the shift leaves.
        start, bits = found.alpha if isinstance(found, Witness) else start, 2 * bits
    raise OutOfReachError(f"precision is limited to {MAX_BITS:,} bits")


def _has_short_fractions(terms: Terms, start: Numbers | None) -> bool:
    """They grow with the free terms, which under the linear hinge are no more than the columns."""
    is_narrow = terms.kernel._has_weights and terms.X.shape[1] <= EXACT_BASIS
    if not is_narrow and len(terms) > tuning.current.small:
        return False
    if start is None or (is_narrow and not terms.loss.is_smooth):
        return True
    top = terms.cost(approximate) * (1 - 1e-12) if terms.loss.has_cap else np.inf
    return bool(np.count_nonzero((start > 0) & (approximate(start) < top)) <= EXACT_BASIS)


def pivot(terms: Terms, gram: Gram, start: Numbers | None, bits: int = 0) -> Witness | Overlap:
    """Solve a problem whose terms stand alone. The `start` only saves steps."""
    far, group = terms.signed(terms.exact_cost), np.zeros(len(terms), np.intp)
    for number, offset in enumerate(terms.offsets):
        group[offset.covers(terms.sign)] = number
    dual = Dual(
        RationalMatrix(terms, gram, bits),
        terms.signed(terms.target(exact.rationals)),
        np.minimum(far, ZERO),
        np.maximum(far, ZERO),
        terms.sign * (not terms.loss.has_cap),
        group,
        exact.rationals([offset.price for offset in terms.offsets]),
    )
    start = None if start is None else terms.signed(start)
    coef, is_ray = _ActiveSet(dual, start, bits, to_vertex=not bits).solved()
    alpha = exact.fractions(abs(coef))
    return Overlap(alpha) if is_ray else Witness(alpha, bits=bits)


def pivot_groups(
    X: Rationals, target: Rationals, least: Rationals, most: Rationals, start: Numbers | None
) -> Rationals:
    """Minimise |alpha X|^2 / 2 - alpha . target, where the multipliers of each row sum to 0."""
    classes, count = target.shape
    arrays = target.ravel(), least.ravel(), most.ravel(), np.zeros(target.size)
    group, totals = np.tile(np.arange(count), classes), np.full(count, ZERO)
    dual = Dual(ClassMatrix(X, classes), *arrays, group, totals)
    method = _ActiveSet(dual, None if start is None else start.ravel(), bits=0, to_vertex=False)
    return method.solved()[0].reshape(target.shape)


@dataclass(frozen=True)
class Dual:
    """min coef' matrix coef / 2 - target . coef, for a coef from `least` to `most`."""

    matrix: RationalMatrix | ClassMatrix
    target: Rationals
    least: Rationals
    most: Rationals
    endless: Floats
    """It is 1 where `most` does not apply, -1 where `least` does not, and otherwise 0."""
    group: Indices
    totals: Rationals
    """What each group's coef must sum to. If there are none, every term moves alone."""

    def bound(self, term: int, way: fmpq) -> fmpq | None:
        """Where a term that moves that way must stop, if anywhere."""
        if not way or self.endless[term] == (1 if way > 0 else -1):
            return None
        return self.most[term] if way > 0 else self.least[term]

    def can_move(self, coef: Rationals) -> tuple[Flags, Flags]:
        """Which terms can rise, and which can fall."""
        return (coef < self.most) | (self.endless > 0), (coef > self.least) | (self.endless < 0)

    def snapped(self, coef: Rationals, near: Rationals | int, among: Indices | slice) -> Rationals:
        """Values for some terms, with those that are beyond a bound or `near` one put on it."""
        least, most, endless = self.least[among], self.most[among], self.endless[among]
        coef = np.where((coef - least <= near) & (endless >= 0), least, coef)
        return np.where((most - coef <= near) & (endless <= 0), most, coef)


class _ActiveSet:
    def __init__(self, dual: Dual, start: Numbers | None, bits: int, to_vertex: bool) -> None:
        """A vertex keeps none of the start's long digits, where the optimum is not unique."""
        self.dual, self.bits, self.to_vertex, self.work = dual, bits, to_vertex, 0.0
        self.coef = self._feasible(np.zeros(len(dual.target)) if start is None else start)
        used, self.gradient = np.flatnonzero(self.coef != 0), -dual.target
        if len(used):
            self.gradient = self.gradient + dual.matrix.times(used, self.coef[used])

        is_inside = np.logical_and(*dual.can_move(self.coef))
        order = np.argsort(~is_inside, kind="stable")
        self.leader = order[np.unique(dual.group[order], return_index=True)[1]][: len(dual.totals)]
        self.basis = np.setdiff1d(np.flatnonzero(is_inside), self.leader)
        if len(self.basis) and not bits:
            self.basis = self.basis[:MAX_BASIS]
            reduced, rank = exact.matrix(self._hessian(self.basis)).rref()
            is_entry = exact.objects(reduced.entries()).reshape(len(self.basis), -1) != 0
            self.basis = self.basis[is_entry[:rank].argmax(axis=1)]

    def solved(self) -> tuple[Rationals, bool]:
        """The optimum, or else a ray along which the objective falls for ever; and which it is."""
        while len(basis := self.basis):
            step = self._solve(self._hessian(basis), -self._slopes()[basis])
            self._advance(*self._with_leaders(basis, step), fmpq(1), basis[:0])
            if len(self.basis) == len(basis):
                break
        for count in range(100 + 20 * len(self.coef)):
            job.report(f"solving in high precision: step {count:,}")
            slopes = self._slopes()
            if (term := self._entering(slopes)) is None:
                break
            if (ray := self._enter(term, slopes[term])) is not None:
                return ray, True
        return self.coef, False

    def _entering(self, slopes: Rationals) -> int | None:
        """A term that can lower the objective: one that is inside its box, or else the worst."""
        can_rise, can_fall = self.dual.can_move(self.coef)
        gain = np.where(np.where(slopes < 0, can_rise, can_fall), abs(slopes), ZERO)
        is_idle = can_rise & can_fall
        gain[self.basis], is_idle[self.basis], is_idle[self.leader] = ZERO, False, False
        # A slope that the tiny ridge alone could cause would only spread coef over equal rows.
        noise = 2 * self.dual.matrix.tiny * abs(self.coef).max() if self.bits else ZERO
        stranded = np.flatnonzero((gain > noise) & is_idle)
        term = int(stranded[0] if len(stranded) else gain.argmax())
        if gain[term] > noise:
            return term
        return int(is_idle.argmax()) if is_idle.any() and self.to_vertex else None

    def _enter(self, term: int, slope: fmpq) -> Rationals | None:
        """Move a term downhill, or towards 0, while the basis stays level. Gives any ray."""
        moving = np.append(self.basis, term)
        hessian, way = self._hessian(moving), -1 if (slope or self.coef[term]) > 0 else 1
        step = exact.objects([*self._solve(hessian[:-1, :-1], -way * hessian[:-1, -1]), fmpq(way)])
        curvature = way * (hessian[-1] * step).sum()
        length = abs(slope) / curvature if curvature > 0 else None
        moving, step = self._with_leaders(moving, step)
        if self._advance(moving, step, length, np.array([term])):
            return None
        ray = np.full(len(self.coef), ZERO)
        ray[moving] = step
        return ray

    def _advance(
        self, moving: Indices, step: Rationals, length: fmpq | None, entering: Indices
    ) -> bool:
        """Go as far as `length` and the box allow, if either sets an end. Says whether one did.

        The term that is `entering`, if there is one, joins the basis unless a bound stops the step.
        """
        dual, blocker, before = self.dual, None, self.coef[moving]
        for term, rate in zip(moving.tolist(), step, strict=True):
            if (bound := dual.bound(term, rate)) is not None:
                reach = (bound - self.coef[term]) / rate
                if length is None or reach < length:
                    blocker, stop, length = term, bound, reach
        if length is None:
            return False
        if length:
            after = rounded(before + step * length, 2 * self.bits)
            self.coef[moving] = dual.snapped(after, 0, moving)
            if blocker is not None:
                self.coef[blocker] = stop
            self.gradient = self.gradient + dual.matrix.times(moving, self.coef[moving] - before)
        self._pay(len(moving), max(number.height_bits() for number in self.coef[moving]))
        if blocker is None:
            self.basis = np.append(self.basis, entering)
        elif blocker in self.leader:
            heirs = self.basis[dual.group[self.basis] == dual.group[blocker]]
            self.leader[dual.group[blocker]] = heir = np.append(heirs, entering)[0]
            self.basis = self.basis[self.basis != heir]
        else:
            self.basis = self.basis[self.basis != blocker]
        return True

    def _slopes(self) -> Rationals:
        """How fast the objective rises with each term, while its leader makes up for it."""
        if not len(self.leader):
            return self.gradient
        return self.gradient - self.gradient[self.leader][self.dual.group]

    def _hessian(self, terms: Indices) -> Rationals:
        """The derivatives of the `_slopes` among some terms."""
        if len(terms) > MAX_BASIS:
            raise OutOfReachError(f"high precision is limited to {MAX_BASIS} free support vectors")
        if not len(self.leader):
            return self.dual.matrix.block(terms)
        leaders, place = np.unique(self.leader[self.dual.group[terms]], return_inverse=True)
        block, count = self.dual.matrix.block(np.append(terms, leaders)), len(terms)
        block = block[:count] - block[count + place]
        return block[:, :count] - block[:, count + place]

    def _with_leaders(self, terms: Indices, step: Rationals) -> tuple[Indices, Rationals]:
        """A step in some terms, followed by those of the leaders that make up for it."""
        if not len(self.leader):
            return terms, step
        leaders, place = np.unique(self.leader[self.dual.group[terms]], return_inverse=True)
        made_up = np.full(len(leaders), ZERO)
        np.subtract.at(made_up, place, step)
        return np.append(terms, leaders), np.append(step, made_up)

    def _solve(self, matrix: Rationals, right: Rationals) -> Rationals:
        job.checkpoint()
        if not len(right):
            return right
        if not self.bits:
            return exact.objects(exact.matrix(matrix).solve(exact.matrix(right)).entries())
        with exact.precision(2 * self.bits):
            left, wanted = arb_mat(exact.matrix(matrix)), arb_mat(exact.matrix(right))
            balls = left.solve(wanted, algorithm="approx").entries()
        return exact.objects([exact.midpoint(arb(ball)) for ball in balls])

    def _pay(self, size: int, bits: int) -> None:
        """Count the work of a step in which so many terms moved, to fractions of so many bits."""
        length = 1 + bits / 1000
        self.work += len(self.coef) * (size * length + 20 * length**1.5) + size**3 * length / 8
        if self.work > (most := tuning.current.exact_work):
            raise OutOfReachError(f"high precision is limited to {most:,.0f} operations")

    def _feasible(self, start: Numbers) -> Rationals:
        """Snap to the box, and meet each equality: with free terms first, and with zeros last."""
        dual, coef = self.dual, rounded(exact.rationals(start), 2 * self.bits or 64)
        near = np.minimum(dual.most - dual.least, abs(coef).max()) / 2**44
        coef, excess = dual.snapped(coef, near, slice(None)), -dual.totals
        if not len(excess):
            return coef
        np.add.at(excess, dual.group, coef)
        is_inside = np.logical_and(*dual.can_move(coef))
        for term in np.lexsort((coef == 0, ~is_inside)).tolist():
            if owed := excess[dual.group[term]]:
                bound = dual.bound(term, -owed)
                paid = owed if bound is None else min(owed, coef[term] - bound, key=abs)
                coef[term] -= paid
                excess[dual.group[term]] -= paid
        return coef
