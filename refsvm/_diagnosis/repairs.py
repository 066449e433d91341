"""A right solution that was handed over wrongly: its signs, or its b."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from refsvm._diagnosis.screen import violations
from refsvm._diagnosis.suspect import Change, Suspect
from refsvm._trusted.arithmetic.rationals import Array, approximate, nearest

SWAPPED = Change(
    "swapped_labels",
    "the labels are swapped: f is right with its sign reversed",
    lambda part: replace(
        part, model=replace(part.model, coef=-part.model.coef, b=-part.model.b), f=-part.f
    ),
    is_repair=True,
)
NEGATED = Change(
    "negated_b",
    "the sign of b is reversed, as when LIBSVM's rho is taken for b",
    lambda part: part.with_b(-part.b),
    is_repair=True,
)


def repairs(part: Suspect) -> Iterator[Change]:
    if not part.terms.two_sided:
        yield SWAPPED
        if part.is_dual and part.coef.min() >= 0 < part.coef.max():
            message = "the coefficients are alpha, and should be alpha * y"
            yield Change("unsigned_alpha", message, _signed, is_repair=True)
    if part.b:
        yield NEGATED


def other_b(part: Suspect, tol: float) -> Change:
    """The best b for this w, and how the model's may have come about."""
    best = with_best_b(part)
    should = f"b = {best.b:.8g}, not {part.b:.8g}" if part.key is None else "another b"
    if any(abs(mean - part.b) <= tol * part.terms.unit / 4 for mean in _means(best, tol)):
        message = (
            f"b was averaged over all support vectors, also those at alpha = C: w needs {should}"
        )
        return Change("b_over_all_support_vectors", message, with_best_b, is_repair=True)
    message = f"{'only b is wrong' if part.b else 'b was left out'}: w needs {should}"
    return Change("wrong_b", message, with_best_b, is_repair=True, is_fitted=True)


def _signed(part: Suspect) -> Suspect:
    coef = part.model.coef
    is_positive = part.problem.y[part.model.rows] == part.problem.classes[1]
    model = replace(part.model, coef=np.where(is_positive, coef, -coef))
    return Suspect.of(part.key, part.problem, model, part.gram, part.rule)


def with_best_b(part: Suspect) -> Suspect:
    terms = part.terms
    if terms.intercept.is_absent:
        return part.with_b(0.0)
    if part.is_dual and not terms.intercept.is_balanced:
        return part.with_b(float(part.coef.sum()) * nearest(terms.intercept.constant))
    reach = abs(part.surplus).max() + abs(part.b) * (not terms.intercept.is_balanced)
    low, high = -reach, reach
    points = 33 if len(terms) < 2000 else 5
    for _ in range(60):
        shifts = np.linspace(low, high, points)
        least = int(_badness(part, shifts).argmin())
        low, high = shifts[max(least - 1, 0)], shifts[min(least + 1, points - 1)]
        if high - low <= 1e-9 * terms.unit:
            break
    return part.with_b(float(part.b + shifts[least]))


def _badness(part: Suspect, shifts: Array) -> Array:
    """A convex function of b, at each of these shifts of it."""
    terms = part.terms
    surplus = part.surplus + shifts[:, None] * terms.sign
    if part.is_dual:
        return np.maximum(*violations(part, surplus)).max(axis=1)
    if terms.loss.is_constraint:
        return -surplus.min(axis=1)
    penalty = (
        (part.b + shifts) ** 2 / nearest(terms.intercept.constant) / 2
        if terms.intercept.constant
        else 0
    )
    return np.apply_along_axis(terms.loss.total, -1, surplus, part.cost) + penalty


def _means(part: Suspect, tol: float) -> Iterator[float]:
    """The b that each usual way of choosing the support vectors would average to."""
    terms = part.terms
    if part.is_dual:
        choices = [part.alpha > least for least in (0, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4)]
    else:
        choices = [part.surplus <= least * terms.unit for least in (1e-6, tol)]
    for chosen in filter(np.any, choices):
        yield part.b - np.mean((terms.sign * part.surplus)[chosen])
        if terms.two_sided:
            yield part.b + np.mean((approximate(terms.y) - part.f[terms.rows])[chosen])
