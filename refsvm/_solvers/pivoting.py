"""A primal active-set method on the dual, in rationals.

With `bits` = 0 nothing rounds, and it ends at the optimum itself or at a ray that proves the hard
margin infeasible. Otherwise it keeps about that many bits, and a tiny ridge keeps it well posed.

The terms in `basis` have slope 0, and their bordered matrix is never singular. Another term that
can lower the objective moves until its slope is 0, or until it or a basic term meets a bound. It
cannot cycle: a step of length 0 shrinks the basis, or, when one term is left, replaces that by the
worst offender of its kind, after which the next step is positive.
"""

from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq

from refsvm._runtime import job
from refsvm._solvers.rational_matrix import RationalMatrix, rounded
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.rationals import ZERO, Array
from refsvm._trusted.bounds.witness import Overlap, Witness
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram

MAX_BASIS = 500

MAX_WORK = 5e7
"""Counted in operations on short numbers, and not timed, so that it is the same on any machine."""


def pivot(terms: Terms, gram: Gram, start: Array | None, bits: int = 0) -> Witness | Overlap:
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
        self, terms: Terms, matrix: RationalMatrix, start: Array | None, bits: int
    ) -> None:
        self.terms, self.matrix, self.bits = terms, matrix, bits
        self.sign, target = exact.rationals(terms.sign), terms.target(exact.rationals)
        self.upper = terms.loss.cap(terms.cost(exact.rationals))
        self.noise = abs(target).max() / fmpq(2) ** bits if bits else ZERO
        self.work = 0.0
        self.alpha = self._feasible(np.zeros(len(terms)) if start is None else start)
        self.gradient = matrix.times(self.alpha) - target
        self.basis = self._independent(np.flatnonzero(self._is_inside()))
        while self.basis:
            slopes = self._slopes()[self.basis]
            if self._advance(self.basis, self._solve(-slopes, ZERO)[0], fmpq(1)) is None:
                break
        self.basis = self.basis or [0] * terms.intercept.is_balanced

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

    def move(self, term: int, direction: int) -> Array | None:
        """One step. Returns the ray, if nothing stops it."""
        column = self.matrix.column(term)
        follow, b = self._solve(-direction * column[self.basis], -direction * self.sign[term])
        curvature = column[term] + direction * (
            sum(column[self.basis] * follow, ZERO) + self.sign[term] * b
        )
        length = abs(self._slopes()[term]) / curvature if curvature > 0 else None
        moving, step = [term, *self.basis], exact.objects([fmpq(direction), *follow])
        blocker = self._advance(moving, step, length)
        if blocker is None and length is None:
            ray = exact.rationals(np.zeros(len(self.alpha)))
            ray[moving] = step
            return ray
        if blocker is None or (self.terms.intercept.is_balanced and not self.basis):
            self.basis.append(term)
        return None

    def _advance(self, moving: list[int], step: Array, length: fmpq | None) -> int | None:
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
        if self.work > MAX_WORK:
            raise OutOfReachError(f"high precision is limited to {MAX_WORK:,.0f} operations")

    def _solve(self, right: Array, imbalance: fmpq) -> tuple[Array, fmpq]:
        """Q p + sign b = right on the basis, and sign' p = imbalance where b is free."""
        job.checkpoint()
        size = len(self.basis)
        if not size:
            return right, ZERO
        if size > MAX_BASIS:
            raise OutOfReachError(f"high precision is limited to {MAX_BASIS} free support vectors")
        system = self.matrix.columns(self.basis)[self.basis]
        if self.terms.intercept.is_balanced:
            border = self.sign[self.basis]
            system = np.block([[system, border[:, None]], [border, exact.objects([ZERO])]])
            right = np.append(right, exact.objects([imbalance]))
        if self.bits:
            with exact.precision(2 * self.bits):
                left: Any = arb_mat(exact.matrix(system))
                balls = left.solve(arb_mat(exact.matrix(right)), algorithm="approx").entries()
            solution = [exact.midpoint(arb(ball)) for ball in balls]
        else:
            solution = exact.matrix(system).solve(exact.matrix(right)).entries()
        return exact.objects(solution[:size]), sum(solution[size:], ZERO)

    def _slopes(self) -> Array:
        if not self.terms.intercept.is_balanced:
            return self.gradient
        return self.gradient - self.sign * (self.sign * self.gradient)[self.basis[0]]

    def _can_rise(self) -> Any:
        return True if self.upper is None else self.alpha < self.upper

    def _is_inside(self) -> Array:
        return (self.alpha > 0) & self._can_rise()

    def _feasible(self, start: Array) -> Array:
        """Snap to the box, and take any imbalance off the heavier side, free terms first."""
        alpha = np.maximum(rounded(exact.rationals(start), 2 * self.bits or 64), ZERO)
        if self.upper is not None:
            alpha = np.where(alpha * (1 + fmpq(1, 2**48)) >= self.upper, self.upper, alpha)
        excess = sum(alpha * self.sign, ZERO) if self.terms.intercept.is_balanced else ZERO
        is_top = np.zeros(len(alpha), dtype=bool) if self.upper is None else alpha == self.upper
        for term in np.argsort(is_top, kind="stable"):
            if excess * self.sign[term] > 0:
                taken = min(alpha[term], abs(excess))
                alpha[term] -= taken
                excess -= taken * self.sign[term]
        return alpha

    def _independent(self, inside: Array) -> list[int]:
        """A largest basis among the free terms."""
        basis = inside[: MAX_BASIS + 1].tolist()
        if basis and not self.bits:
            block = self.matrix.columns(basis)[basis]
            if self.terms.intercept.is_balanced:
                block = block + np.outer(self.sign[basis], self.sign[basis])
            reduced, rank = exact.matrix(block).rref()
            leading = [
                next(k for k, x in enumerate(row) if x != 0) for row in reduced.tolist()[:rank]
            ]
            basis = [basis[k] for k in leading]
        return basis
