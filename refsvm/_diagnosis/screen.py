"""Quick tests that rule out most explanations before the checker is asked."""

import math
from collections.abc import Iterator

import numpy as np

from refsvm._diagnosis.stationarity import unexplained
from refsvm._diagnosis.suspect import Suspect
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.rules.constraints import STRICTER

_STEPS = np.outer(4.0 ** -np.arange(9), [1, -1]).ravel()


def misfit(part: Suspect, tol: float) -> float:
    """How far the model is from solving the part's problem; inf if it cannot pass at `tol`."""
    value = _kkt_residual(part) if part.is_dual else _room_to_descend(part, tol)
    return value if value <= (tol if part.is_dual else 1) else math.inf


def violations(part: Suspect, surplus: Floats) -> tuple[Floats, Floats]:
    """For each term of a dual model: how far beyond the margin it is, and how far inside."""
    loss, alpha = part.terms.loss, part.alpha
    slope, cap = (surplus - loss.surplus_for(alpha, part.cost)) / part.unit, loss.cap(part.cost)
    room = 1 if cap is None else np.maximum(1 - alpha / cap, 0)
    return np.maximum(alpha, 0) / (alpha.max() or 1) * slope, -room * slope


def objective(
    part: Suspect, norm_squared: float, b: float, surplus: Floats, w: Floats | None = None
) -> float:
    """An L1 part needs w itself, which unless it is given is a multiple of the model's."""
    scaling = float(part.terms.intercept.scaling)
    penalty = (norm_squared + ((b / scaling) ** 2 if scaling else 0)) / 2
    if ratio := float(part.terms.penalty.l1_ratio):
        assert part.w is not None
        w = part.w * math.sqrt(norm_squared / (part.norm_squared or 1)) if w is None else w
        penalty += ratio * (abs(w).sum() + abs(b) / (scaling or math.inf) - penalty)
    paid = part.price * (-part.margin if part.terms.intercept.has_margin else b)
    return float(penalty + paid + part.terms.loss.total(surplus, part.cost))


def has_wrong_signs(part: Suspect) -> bool:
    """Such coefficients solve no problem with these labels."""
    return part.is_dual and part.alpha.min() < -part.tol * abs(part.alpha).max()


def infeasibility(part: Suspect) -> float:
    """By what share a dual model's coefficients break their own constraints."""
    terms, alpha = part.terms, part.alpha
    size, cap = abs(part.coef).max() or 1, terms.loss.cap(part.cost)
    outside = [-alpha.min() / size, abs(np.delete(part.coef, terms.live)).max(initial=0) / size]
    if cap is not None:
        outside.append((alpha / cap).max() - 1)
    if terms.intercept.is_balanced:
        outside.append(abs(alpha @ terms.sign) / max(abs(alpha).sum(), size))
    if part.price:
        excess = alpha.sum() / part.price - 1
        outside.append(excess if terms.two_sided else abs(excess))
    return float(np.max(outside))


def _kkt_residual(part: Suspect) -> float:
    """The main conditions of the kkt rule, for the model's own multipliers."""
    terms = part.terms
    tied_b = part.coef.sum() * nearest(terms.intercept.constant)
    off = 0 if terms.offsets else abs(part.b - tied_b) / part.unit
    margin = np.fmax.reduce(np.concatenate(violations(part, part.surplus)))
    return float(np.max([margin, off, STRICTER * infeasibility(part)]))


def _room_to_descend(part: Suspect, tol: float) -> float:
    """The share of the objective that a few line searches take off."""
    terms = part.terms
    if terms.intercept.is_absent and abs(part.b) > tol * part.unit:
        return math.inf
    if terms.loss.is_constraint:
        return abs(part.surplus.min()) if abs(part.surplus.min()) <= 4 * tol else math.inf
    own = best = objective(part, part.norm_squared, part.b, part.surplus)
    eased = objective(part, part.norm_squared, part.b, part.surplus + tol * part.unit)
    for along, length_squared, dw, db, df in _directions(part):
        rise = terms.sign * df
        for step in _STEPS * part.unit / (abs(df).max() or 1):
            length = part.norm_squared + 2 * step * along + step**2 * length_squared
            w = part.w + step * dw if terms.penalty.is_sparse and dw is not None else part.w
            tried = objective(part, length, part.b + step * db, part.surplus + step * rise, w)
            best = min(best, tried)
            if eased - best > 2 * tol * abs(best):
                return math.inf
    return (own - best) / abs(own) if own else 0.0


def _directions(part: Suspect) -> Iterator[tuple[float, float, Floats | None, float, Floats]]:
    """For a step dw, db: w . dw, |dw|^2, dw, db, and the step in f at each term."""
    terms = part.terms
    f = part.f[terms.rows]
    centre = f.mean() * terms.intercept.is_balanced
    yield part.norm_squared, part.norm_squared, part.w, part.b - centre, f - centre
    if not terms.intercept.is_absent:
        yield 0, 0, None, 1, np.ones(len(f))
    if part.w is not None:
        dw, db = unexplained(part)
        df = (approximate(terms.points) @ dw)[terms.point] + db
        yield float(part.w @ dw), float(dw @ dw), dw, db, df
