"""A right solution that was handed over wrongly: its signs, or its b."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from refsvm._numeric.rationals import Array, approximate, nearest
from refsvm._oracle.causes.case import Case, Change
from refsvm._oracle.causes.screen import violations

SWAPPED = Change(
    "swapped_labels",
    "the labels are swapped: f is right with its sign reversed",
    lambda case: replace(
        case, model=replace(case.model, coef=-case.model.coef, b=-case.model.b), f=-case.f
    ),
    is_repair=True,
)
NEGATED = Change(
    "negated_b",
    "the sign of b is reversed, as when LIBSVM's rho is taken for b",
    lambda case: case.with_b(-case.b),
    is_repair=True,
)


def repairs(case: Case) -> Iterator[Change]:
    if not case.terms.is_regression:
        yield SWAPPED
        if case.is_dual and case.coef.min() >= 0 < case.coef.max():
            message = "the coefficients are alpha, and should be alpha * y"
            yield Change("unsigned_alpha", message, _signed, is_repair=True)
    if case.b:
        yield NEGATED


def other_b(case: Case, tol: float) -> Change:
    """The best b for this w, and how the model's may have come about."""
    best = with_best_b(case)
    should = f"b = {best.b:.8g}, not {case.b:.8g}" if case.key is None else "another b"
    if any(abs(mean - case.b) <= tol * case.terms.unit / 4 for mean in _means(best, tol)):
        message = (
            f"b was averaged over all support vectors, also those at alpha = C: w needs {should}"
        )
        return Change("b_over_all_support_vectors", message, with_best_b, is_repair=True)
    message = f"{'only b is wrong' if case.b else 'b was left out'}: w needs {should}"
    return Change("wrong_b", message, with_best_b, is_repair=True, is_fitted=True)


def _signed(case: Case) -> Case:
    coef = case.model.coef
    is_positive = case.problem.y[case.model.rows] == case.problem.classes[1]
    model = replace(case.model, coef=np.where(is_positive, coef, -coef))
    return Case.of(case.key, case.problem, model, case.gram, case.rule)


def with_best_b(case: Case) -> Case:
    terms = case.terms
    if terms.intercept == "none":
        return case.with_b(0.0)
    if case.is_dual and not terms.is_free:
        return case.with_b(float(case.coef.sum()) * nearest(terms.constant))
    reach = abs(case.surplus).max() + abs(case.b) * (not terms.is_free)
    low, high = -reach, reach
    points = 33 if len(terms) < 2000 else 5
    for _ in range(60):
        shifts = np.linspace(low, high, points)
        least = int(_badness(case, shifts).argmin())
        low, high = shifts[max(least - 1, 0)], shifts[min(least + 1, points - 1)]
        if high - low <= 1e-9 * terms.unit:
            break
    return case.with_b(float(case.b + shifts[least]))


def _badness(case: Case, shifts: Array) -> Array:
    """A convex function of b, at each of these shifts of it."""
    terms = case.terms
    surplus = case.surplus + shifts[:, None] * terms.sign
    if case.is_dual:
        return np.maximum(*violations(case, surplus)).max(axis=1)
    if terms.is_hard:
        return -surplus.min(axis=1)
    penalty = (case.b + shifts) ** 2 / nearest(terms.constant) / 2 if terms.constant else 0
    return np.maximum(-surplus, 0) ** terms.power @ case.cost + penalty


def _means(case: Case, tol: float) -> Iterator[float]:
    """The b that each usual way of choosing the support vectors would average to."""
    terms = case.terms
    if case.is_dual:
        choices = [case.alpha > least for least in (0, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4)]
    else:
        choices = [case.surplus <= least * terms.unit for least in (1e-6, tol)]
    for chosen in filter(np.any, choices):
        yield case.b - np.mean((terms.sign * case.surplus)[chosen])
        if terms.is_regression:
            yield case.b + np.mean((approximate(terms.y) - case.f[terms.rows])[chosen])
