"""Quick tests in floats, which rule out most explanations before the checker is asked."""

import math
from collections.abc import Iterator

import numpy as np

from refsvm._diagnosis.fit import Fit
from refsvm._diagnosis.stationarity import descent
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.rules.constraints import STRICTER

_STEPS = 4.0 ** np.arange(-8, 0)
"""The steps of a line search, in units of f."""


def misfit(fit: Fit, most: float) -> float:
    """How far the model is from solving the problem; inf if that is plainly over `most`.

    It is a dual model's residual in the KKT conditions, and another's share of its objective.
    """
    value = _kkt_residual(fit, most) if fit.is_dual else _room_to_descend(fit, most)
    return value if value <= (most if fit.is_dual else 1) else math.inf


def violations(fit: Fit, surplus: Floats) -> Floats:
    """How far each term of a dual model is from a surplus that suits its alpha.

    It is weighted by how far alpha could move, so that an alpha of almost 0 or C counts as that.
    """
    loss, alpha = fit.terms.loss, fit.alpha
    beyond, cap = (surplus - loss.surplus_for(alpha, fit.cost)) / fit.unit, loss.cap(fit.cost)
    room = 1 if cap is None else np.maximum(1 - alpha / cap, 0)
    return np.maximum(np.maximum(alpha, 0) / (alpha.max() or 1) * beyond, -room * beyond)


def infeasibility(fit: Fit) -> float:
    """By what share a dual model's coefficients break their own constraints."""
    terms, alpha = fit.terms, fit.alpha
    size, cap = abs(fit.coef).max() or 1, terms.loss.cap(fit.cost)
    outside = [-alpha.min() / size, abs(np.delete(fit.coef, terms.live)).max(initial=0) / size]
    if cap is not None:
        outside.append((alpha / cap).max() - 1)
    if terms.intercept.is_balanced:
        outside.append(abs(alpha @ terms.sign) / max(abs(alpha).sum(), size))
    if fit.price:
        excess = alpha.sum() / fit.price - 1
        outside.append(excess if terms.two_sided else abs(excess))
    return float(np.max(outside))


def has_wrong_signs(fit: Fit) -> bool:
    """Whether some alpha is negative. Such coefficients solve no problem with these labels."""
    return fit.is_dual and fit.alpha.min() < -fit.tol * abs(fit.alpha).max()


def penalty(fit: Fit, w: Floats | float, b: Floats | float) -> float:
    """`w` is the weights themselves, or a factor on the model's own, which any kernel allows."""
    scaling, ratio = float(fit.terms.intercept.scaling), float(fit.terms.penalty.l1_ratio)
    last = np.divide(b, scaling or math.inf)
    is_factor = np.ndim(w) == 0
    squares = np.vdot(w, w) * (fit.norm_squared if is_factor else 1) + np.vdot(last, last)
    sizes = abs(w * fit.w if is_factor else w).sum() + abs(last).sum() if ratio else 0
    return float(ratio * sizes + (1 - ratio) * squares / 2)


def objective(fit: Fit, w: Floats | float, b: Floats | float, surplus: Floats) -> float:
    paid = fit.price and fit.price * (-fit.margin if fit.terms.intercept.has_margin else b)
    return float(penalty(fit, w, b) + paid + fit.loss_at(surplus))


def _kkt_residual(fit: Fit, most: float) -> float:
    """The main conditions of the kkt rule, for the model's own multipliers."""
    if (outside := STRICTER * infeasibility(fit)) > most:
        return outside
    tied_b = fit.coef.sum() * nearest(fit.terms.intercept.constant)
    off = 0 if fit.terms.offsets else abs(fit.b - tied_b) / fit.unit
    return float(np.max([np.fmax.reduce(violations(fit, fit.surplus)), off, outside]))


def _room_to_descend(fit: Fit, most: float) -> float:
    """The share of the objective that a few line searches take off."""
    if fit.terms.intercept.is_absent and abs(fit.b).max() > most * fit.unit:
        return math.inf
    if fit.terms.loss.is_constraint:
        return abs(fit.surplus.min()) if abs(fit.surplus.min()) <= 4 * most else math.inf
    own = best = objective(fit, 1, fit.b, fit.surplus)
    # At a large C, an error within the tolerance can be most of the objective.
    eased = objective(fit, 1, fit.b, fit.surplus + fit.ease)
    for w, dw, db, df in _directions(fit):
        unit = fit.unit / (abs(df[fit.terms.live]).max() or 1)
        for way in (unit, -unit):
            last = own
            for step in way * _STEPS:
                surplus = fit.surplus_at(fit.f + step * df)
                if not (tried := objective(fit, w + step * dw, fit.b + step * db, surplus)) < last:
                    break
                last, best = tried, min(best, tried)
                if eased - best > 2 * most * abs(best):
                    return math.inf
    return (own - best) / abs(own) if own else 0.0


def _directions(
    fit: Fit,
) -> Iterator[tuple[Floats | float, Floats | float, Floats | float, Floats]]:
    """A stretch of w, a shift of b and the steepest descent, each as w and steps in w, b and f."""
    centre = fit.f[fit.terms.live].mean(axis=0) * fit.terms.intercept.is_balanced
    yield 1, 1, fit.b - centre, fit.f - centre
    if not fit.terms.intercept.is_absent:
        db = np.eye(len(fit.functions))[0].reshape(fit.b.shape)
        yield 1, 0, db, np.broadcast_to(db, fit.f.shape)
    if fit.w is not None and not fit.has_scores:
        dw, db = descent(fit)
        yield fit.w, dw, db, approximate(fit.problem.X) @ dw + db
