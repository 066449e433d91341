"""Newton's method in fractions, from a point in floats whose pattern of zeros and bounds is right.

With the pattern fixed, the conditions for an optimum are linear under the hinge and its square, so
one step is exact. Under the logistic loss each step doubles the digits, and under softmax it adds
about ten.
"""

from collections.abc import Iterator

import numpy as np

from refsvm._runtime import job
from refsvm._solvers.curvature import Curvature
from refsvm._solvers.exact_matrix import rounded
from refsvm._solvers.features import Features
from refsvm._solvers.program import Iterate
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Rationals
from refsvm._trusted.arithmetic.bounds import ExactBounds, OutOfReachError
from refsvm._trusted.arithmetic.logarithms import BITS
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.groups import softmax
from refsvm._trusted.formulations.losses import LOGISTIC

STEPS, SOFTMAX_STEPS = 3, 8

MOST_UNKNOWNS, MOST_WORK = 400, 3e7

MOST_WEIGHTS = 120
"""The fractions of a solution grow in length with the weights that are not 0."""

MOST_PRODUCTS = 2e6
"""Softmax is refined if one pass over X takes no more multiplications than this."""


def refined(features: Features, rough: Iterate) -> Iterator[Witness]:
    """Ever better witnesses. It raises OutOfReachError where they are too much work."""
    program, ratio = features.program, exact.rational(features.terms.penalty.l1_ratio)
    is_paid = (program.l1 + program.ridge > 0).astype(int)
    ridge, l1 = is_paid * (1 - ratio), is_paid * np.sign(rough.v).astype(int) * ratio
    steps = _softmax_steps if program.rows.classes > 1 else _steps
    for alpha, v in steps(features, rough, ridge, l1):
        yield features.witness(alpha, v)


def _steps(
    features: Features, rough: Iterate, ridge: Rationals, l1: Rationals
) -> Iterator[tuple[Rationals, Rationals]]:
    """`l1` is the slope of the L1 penalty at the rough weights."""
    terms, face = features.terms, np.flatnonzero((rough.v != 0) | (features.program.l1 == 0))
    _afford(len(face) <= MOST_WEIGHTS and len(terms) * len(face) ** 2 <= MOST_WORK)
    rows = features.exact_rows(face) * terms.sign.astype(int)[:, None]
    v, ridge, l1, cost = exact.rationals(rough.v), ridge[face], l1[face], terms.exact_cost
    is_full = rough.alpha >= features.program.most
    alpha = np.where(is_full, cost, exact.rationals(rough.alpha.clip(0)))
    for count in range(STEPS if terms.loss.is_smooth else 1):
        job.checkpoint()
        surplus = exact.matmul(rows, v[face]) - terms.target(exact.rationals)
        if terms.loss is LOGISTIC:
            alpha = LOGISTIC.slopes(ExactBounds(surplus), ExactBounds(cost))[0].lo
            bend = _on_grid(alpha * (1 - alpha / cost), 64)
        elif terms.loss.is_smooth:
            bend = 2 * cost * (surplus < 0 if count else alpha > 0)
            alpha = -bend * surplus
        residual = exact.matmul(rows.T, alpha) - ridge * v[face] - l1
        if terms.loss.is_smooth:
            step = _solved(exact.matmul(rows.T * bend, rows) + np.diag(ridge), residual)
            alpha = alpha - bend * exact.matmul(rows, step)
        else:
            free = np.flatnonzero((alpha > 0) & ~is_full)
            _afford(len(face) + len(free) <= MOST_UNKNOWNS)
            zeros = np.zeros((len(free), len(free)), int)
            system = np.block([[np.diag(ridge), -rows[free].T], [rows[free], zeros]])
            step, change = np.split(_solved(system, np.r_[residual, -surplus[free]]), [len(face)])
            alpha[free] += change
        v[face] += step
        if terms.loss is LOGISTIC:
            v, alpha = _on_grid(v, BITS), _on_grid(alpha, BITS)
        yield alpha, v


def _softmax_steps(
    features: Features, rough: Iterate, ridge: Rationals, l1: Rationals
) -> Iterator[tuple[Rationals, Rationals]]:
    """Its Hessian is too large for fractions, so only the residual is found in them."""
    program, is_own = features.program, features.program.least < 0
    _afford(is_own.size * (program.rows.X.shape[1] + 100) <= MOST_PRODUCTS)
    X, v = features.exact_rows(), exact.rationals(rough.v)
    face = np.flatnonzero((rough.v != 0) | (program.l1 == 0))
    for _ in range(SOFTMAX_STEPS):
        job.checkpoint()
        scores = exact.matmul(v.reshape(len(is_own), -1), X.T)
        due = softmax(ExactBounds(scores)).lo * features.terms.exact_cost
        alpha = np.where(is_own, -np.where(is_own, exact.ZERO, due).sum(axis=0), due)
        yield alpha, v
        residual = -exact.matmul(alpha, X).ravel() - ridge * v - l1
        curvature = Curvature(program.rows, exact.approximate(due), program.ridge)
        step = curvature.solved_on(face, exact.approximate(residual), 1e-12)
        v = v + exact.rationals(np.nan_to_num(step))


def _solved(matrix: Rationals, right: Rationals) -> Rationals:
    """An unknown that the equations leave open is 0."""
    solution = np.full(len(right), exact.ZERO)
    if len(right):
        reduced, rank = exact.matrix(exact.rationals(np.c_[matrix, right])).rref()
        for line in reduced.tolist()[:rank]:
            first = next(place for place, entry in enumerate(line) if entry)
            solution[first : first + 1] = line[-1]
    return solution


def _on_grid(values: Rationals, bits: int) -> Rationals:
    """The values, rounded to about so many bits of the largest."""
    shift = 2 * rounded(exact.objects([max((*abs(values), exact.ZERO))]), 8)[0]
    return rounded(values + shift, bits) - shift


def _afford(is_small: bool) -> None:
    if not is_small:
        raise OutOfReachError("too many weights or free rows to solve for in fractions")
