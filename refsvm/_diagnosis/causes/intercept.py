"""A right w with a wrong b."""

from collections.abc import Iterator, Sequence

import numpy as np

from refsvm._diagnosis.change import Change
from refsvm._diagnosis.screen import objective, violations
from refsvm._diagnosis.suspect import Suspect, floats
from refsvm._text import apart, denoised
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.arithmetic.rationals import nearest

PRECISION = 1e-7
"""The best b is found to this share of the unit of f."""


def other_b(parts: Sequence[Suspect]) -> Iterator[Change]:
    """The best b for this w, and how the model's may have come about."""
    lead = parts[0]
    best, digits = with_best_b(lead), 5 - int(np.log10(lead.ease * 500))
    needed, own = apart(round(best.b, digits), denoised(lead.b, lead.unit), 8)
    should = f"b = {needed}, not {own}" if lead.key is None else "another b"
    is_mean = any(abs(mean - lead.b) <= lead.ease / 4 for mean in _means(best))
    if is_mean:
        yield Change(
            "b_over_all_support_vectors",
            "a b averaged over all support vectors",
            f"b was averaged over all support vectors, also those at alpha = C: w needs {should}",
            with_best_b,
            is_repair=True,
        )
    message = f"{'only b is wrong' if lead.b else 'b was left out'}: w needs {should}"
    shifted = ["features"] * (lead.w is not None) + ["targets"] * lead.problem._has_targets
    if lead.b and shifted:
        message += f". Training on shifted {' or '.join(shifted)} would also do that"
    yield Change(
        "wrong_b",
        "a wrong b",
        message,
        with_best_b,
        is_repair=True,
        is_fitted=True,
        amount=f"off by {lead.b - best.b:.2g}" if lead.b else "left at 0",
        is_weak=is_mean,
    )


def with_best_b(part: Suspect) -> Suspect:
    terms = part.terms
    if terms.intercept.is_absent:
        return part.with_b(0.0)
    if part.is_dual and terms.intercept.scaling:
        return part.with_b(float(part.coef.sum()) * nearest(terms.intercept.constant))
    reach = np.fmax.reduce(abs(part.surplus)) + abs(part.b) * bool(terms.intercept.scaling)
    low, high = -reach, reach
    points = 33 if part.is_dual and len(terms) < 2000 else 5
    for _ in range(60):
        shifts = np.linspace(low, high, points)
        least = int(_badness(part, shifts).argmin())
        low, high = shifts[max(least - 1, 0)], shifts[min(least + 1, points - 1)]
        if high - low <= min(PRECISION, part.tol / 100) * part.unit:
            break
    return part.with_b(float(part.b + shifts[least]))


def _badness(part: Suspect, shifts: Floats) -> Floats:
    """A convex function of b, at each of these shifts of it."""
    surplus = part.surplus + shifts[:, None] * part.terms.sign
    if part.is_dual:
        return np.fmax.reduce(np.maximum(*violations(part, surplus)), axis=1)
    if part.terms.loss.is_constraint:
        return -surplus.min(axis=1)
    pairs = zip(shifts, surplus, strict=True)
    return np.array([objective(part, 0, part.b + shift, each) for shift, each in pairs])


def _means(part: Suspect) -> Iterator[float]:
    """The b that each usual way of choosing the support vectors would average to."""
    terms = part.terms
    if part.is_dual:
        choices = [part.alpha > least for least in (0, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4)]
    else:
        choices = [part.surplus <= least for least in (1e-6 * part.unit, part.ease)]
    for chosen in filter(np.any, choices):
        yield float(part.b - np.mean((terms.sign * part.surplus)[chosen]))
        if terms.two_sided:
            yield float(part.b + np.mean((floats(terms.y) - part.f[terms.rows])[chosen]))
