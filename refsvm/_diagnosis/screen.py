"""Quick tests that rule out most explanations before the checker is asked."""

import math
from collections.abc import Iterator

import numpy as np

from refsvm._diagnosis.stationarity import unexplained
from refsvm._diagnosis.suspect import Suspect
from refsvm._trusted.arithmetic.rationals import Array, approximate, nearest
from refsvm._trusted.rules.constraints import STRICTER

_STEPS = 4.0 ** -np.arange(9)


def misfit(part: Suspect, tol: float) -> float:
    """How far the model is from solving the part's problem; inf if it cannot pass at `tol`."""
    value = _kkt_residual(part) if part.is_dual else _room_to_descend(part, tol)
    return value if value <= (tol if part.is_dual else 1) else math.inf


def violations(part: Suspect, surplus: Array) -> tuple[Array, Array]:
    """For each term of a dual model: how far beyond the margin it is, and how far inside."""
    terms, alpha = part.terms, part.alpha
    slope = (surplus + alpha / part.cost / 2 if terms.loss.is_smooth else surplus) / terms.unit
    room = np.maximum(1 - alpha / part.cost, 0) if terms.loss.has_cap else 1
    return np.maximum(alpha, 0) / (alpha.max() or 1) * slope, -room * slope


def _kkt_residual(part: Suspect) -> float:
    """The main conditions of the kkt rule."""
    terms, alpha, total = part.terms, part.alpha, part.coef.sum()
    size = abs(part.coef).max() or 1
    outside = [-alpha.min() / size, abs(np.delete(part.coef, terms.live)).max(initial=0) / size]
    if terms.loss.has_cap:
        outside.append((alpha / part.cost).max() - 1)
    if terms.intercept.is_balanced:
        outside.append(abs(total) / max(abs(alpha).sum(), size))
    off = (
        0
        if terms.intercept.is_balanced
        else abs(part.b - total * nearest(terms.intercept.constant)) / terms.unit
    )
    margin = np.fmax.reduce(np.concatenate(violations(part, part.surplus)))
    return float(np.max([margin, off, STRICTER * max(outside)]))


def _room_to_descend(part: Suspect, tol: float) -> float:
    """The share of the objective that a few line searches take off."""
    terms = part.terms
    if terms.intercept.is_absent and abs(part.b) > tol * terms.unit:
        return math.inf
    if terms.loss.is_constraint:
        return abs(part.surplus.min()) if abs(part.surplus.min()) <= 4 * tol else math.inf
    constant = nearest(terms.intercept.constant)

    def objective(norm_squared: Array, b: Array, surplus: Array) -> Array:
        penalty = b**2 / constant if constant else 0
        return (norm_squared + penalty) / 2 + np.apply_along_axis(
            terms.loss.total, -1, surplus, part.cost
        )

    own = best = objective(part.norm_squared, part.b, part.surplus)
    eased = objective(part.norm_squared, part.b, part.surplus + tol * terms.unit)
    for along, length_squared, db, df in _directions(part):
        steps = np.r_[_STEPS, -_STEPS] * terms.unit / (abs(df).max() or 1)
        tried = objective(
            part.norm_squared + 2 * steps * along + steps**2 * length_squared,
            part.b + steps * db,
            part.surplus + steps[:, None] * (terms.sign * df),
        )
        best = min(best, tried.min())
        if eased > (1 + 2 * tol) * best:
            return math.inf
    return float(1 - best / own) if own else 0.0


def _directions(part: Suspect) -> Iterator[tuple[float, float, float, Array]]:
    """For a step dw, db: w . dw, |dw|^2, db, and the step in f at each term."""
    terms = part.terms
    f, has_b = part.f[terms.rows], not terms.intercept.is_absent
    centre = f.mean() * terms.intercept.is_balanced
    yield part.norm_squared, part.norm_squared, part.b - centre, f - centre
    if has_b:
        yield 0, 0, 1, np.ones(len(f))
    if part.w is not None:
        dw, db = unexplained(part)
        yield part.w @ dw, dw @ dw, db, (approximate(terms.points) @ dw)[terms.point] + db
