"""Newton's method in fractions, from a float witness whose pattern of zeros and bounds is right.

With the pattern fixed, the conditions for an optimum are linear under the hinge and its square, so
one step is exact. Under the logistic loss each step doubles the digits, and under softmax it adds
about ten.
"""

from collections.abc import Iterator

import numpy as np
from flint import fmpq

from refsvm._runtime import job
from refsvm._solvers.curvature import Curvature
from refsvm._solvers.exact_active_set import exact_rows
from refsvm._solvers.proximal_newton import Form
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Floats, Indices, Rationals
from refsvm._trusted.arithmetic.bounds import ExactBounds, OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import read_rows
from refsvm._trusted.arithmetic.logarithms import BITS
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.groups import GroupLoss, softmax
from refsvm._trusted.formulations.losses import LOGISTIC
from refsvm._trusted.formulations.terms import Terms

MOST_PRODUCTS = 2e6
"""Softmax is refined if one pass over X takes no more multiplications than this."""

STEPS = 3
MOST_UNKNOWNS, MOST_WORK = 400, 3e7
MOST_WEIGHTS = 120
"""The fractions of a solution grow in length with the weights that are not 0."""


def refined(terms: Terms, rough: Witness) -> Iterator[Witness]:
    """Raises OutOfReachError where that is too much work."""
    assert rough.w is not None
    columns = np.flatnonzero((rough.w != 0) | (not terms.penalty.is_sparse))
    _afford(len(columns) <= MOST_WEIGHTS and len(terms) * len(columns) ** 2 <= MOST_WORK)
    rows, v = _start(terms, rough, columns)
    is_paid = np.arange(len(v)) < len(v) - len(terms.offsets)
    ratio, cost = exact.rationals(terms.penalty.l1_ratio), terms.exact_cost
    ridge, l1 = is_paid * (1 - ratio), is_paid * np.sign(exact.approximate(v)).astype(int) * ratio
    is_full = terms.loss.has_cap & (rough.alpha >= terms.cost(exact.approximate))
    alpha = np.where(is_full, cost, exact.rationals(rough.alpha.clip(0)))
    for count in range(STEPS if terms.loss.is_smooth else 1):
        job.checkpoint()
        surplus = exact.matmul(rows, v) - terms.target(exact.rationals)
        if terms.loss is LOGISTIC:
            alpha = LOGISTIC.slopes(ExactBounds(surplus), ExactBounds(cost))[0].lo
            bend = _rounded(alpha * (1 - alpha / cost), 64)
        elif terms.loss.is_smooth:
            bend = 2 * cost * (surplus < 0 if count else alpha > 0)
            alpha = -bend * surplus
        pull = exact.matmul(rows.T, alpha) - ridge * v - l1
        if terms.loss.is_smooth:
            step = _solved(exact.matmul(rows.T * bend, rows) + np.diag(ridge), pull)
            alpha = alpha - bend * exact.matmul(rows, step)
        else:
            free = np.flatnonzero((alpha > 0) & ~is_full)
            _afford(len(v) + len(free) <= MOST_UNKNOWNS)
            zeros = np.zeros((len(free), len(free)), int)
            system = np.block([[np.diag(ridge), -rows[free].T], [rows[free], zeros]])
            step, change = np.split(_solved(system, np.r_[pull, -surplus[free]]), [len(v)])
            alpha[free] += change
        v = v + step
        if terms.loss is LOGISTIC:
            v, alpha = _rounded(v, BITS), _rounded(alpha, BITS)
        w = np.full(len(rough.w), exact.ZERO)
        w[columns] = v[: len(columns)]
        b = v[len(columns) :].sum() * exact.rational(terms.intercept.scaling)
        yield Witness(alpha, w, exact.fraction(b))


def _start(terms: Terms, rough: Witness, columns: Indices) -> tuple[Rationals, Rationals]:
    """Each term's sign times its features, and their weights. A b that may move comes last."""
    assert rough.w is not None
    rows, v = read_rows(terms.points[:, columns]), exact.rationals(rough.w[columns])
    scaling = exact.rational(terms.intercept.scaling or 1)
    if terms.offsets:
        level = terms.signed(terms.target(exact.rationals)) - exact.matmul(rows, v)[terms.point]
        cost, up = ExactBounds(terms.exact_cost), terms.sign > 0
        least = terms.loss.least_offset
        ends = [least(ExactBounds(s * level), up == (s > 0), cost, cost.of(0)) * s for s in (1, -1)]
        v = np.r_[v, sum(ends) / 2]
    elif terms.intercept.scaling and (rough.b or not terms.penalty.is_sparse):
        v = np.r_[v, exact.rationals(rough.b) / scaling]
    if len(v) > len(columns):
        rows = np.c_[rows, np.full(len(rows), scaling)]
    return rows[terms.point] * terms.sign.astype(int)[:, None], v


def _solved(matrix: Rationals, right: Rationals) -> Rationals:
    """An unknown that the equations leave open is 0."""
    solution = np.full(len(right), exact.ZERO)
    if len(right):
        reduced, rank = exact.matrix(exact.rationals(np.c_[matrix, right])).rref()
        for line in reduced.tolist()[:rank]:
            first = next(place for place, entry in enumerate(line) if entry)
            solution[first : first + 1] = line[-1]
    return solution


def _rounded(values: Rationals, bits: int) -> Rationals:
    """To about so many bits of the largest."""
    largest = max((*abs(values), exact.ZERO))
    unit = fmpq(2) ** (largest.p.bit_length() - largest.q.bit_length() - bits)
    return exact.objects([(value / unit).floor() * unit for value in values])


def _afford(is_small: bool) -> None:
    if not is_small:
        raise OutOfReachError("too many weights or free rows to solve for in fractions")


def refined_softmax(
    terms: Terms, form: Form, rough: Floats, origin: Floats | None
) -> Iterator[tuple[Rationals, Rationals]]:
    """Ever better alpha and v, from a `rough` v whose zeros are right.

    The slope is found in fractions and Newton's step in floats, so each step gains some ten digits.
    """
    assert isinstance(terms.loss, GroupLoss)
    is_own, ratio = terms.loss.is_own, exact.rational(terms.penalty.l1_ratio)
    _afford(is_own.size * (form.rows.X.shape[1] + 100) <= MOST_PRODUCTS)
    X, v = exact_rows(terms)[0], exact.rationals(rough)
    if origin is not None:
        X[:, :-1] -= exact.rationals(origin)
    is_paid = (form.l1 + form.ridge > 0).astype(int)
    l1 = is_paid * np.sign(rough).astype(int) * ratio
    face = np.flatnonzero((rough != 0) | (form.l1 == 0))
    for _ in range(8):
        job.checkpoint()
        scores = exact.matmul(v.reshape(len(is_own), -1), X.T)
        due = softmax(ExactBounds(scores)).lo * terms.exact_cost
        alpha = np.where(is_own, -(due * (~is_own).astype(int)).sum(axis=0), due)
        yield alpha, v
        pull = -exact.matmul(alpha, X).ravel() - is_paid * (1 - ratio) * v - l1
        curvature = Curvature(form.rows, exact.approximate(due), form.ridge)
        step = curvature.solved_on(face, exact.approximate(pull), 1e-12)
        v = v + exact.rationals(np.nan_to_num(step))
