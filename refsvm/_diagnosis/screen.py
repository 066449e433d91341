"""Quick tests in floats that rule out most explanations, and searches that fit a number.

A linear model that comes without its alphas is read through w = sum of alpha y x. Off the margin,
alpha follows from f. On it, alpha is found by least squares.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from refsvm._diagnosis.fit import Fit
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.arithmetic.bounds import FloatBounds
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.sparse import dense
from refsvm._trusted.rules.constraints import STRICTER

_STEPS = 4.0 ** np.arange(-8, 0)
"""The steps of a line search, in units of f."""

WIDTHS = (1e-6, 2e-3, 2e-2)
"""How near to the margin a row may be, and count as on it."""

MOST_WORK = 10**8
"""No least-squares problem is solved that takes more operations than this."""

REACH = 15.0
"""A factor is looked for from exp(-REACH) to exp(REACH)."""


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
    sizes = np.abs(w * fit.w if is_factor else w).sum() + abs(last).sum() if ratio else 0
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
        unit = fit.unit / (abs(np.asarray(df)[fit.terms.live]).max() or 1)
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


def _directions(fit: Fit) -> Iterator[tuple[Floats | float, ...]]:
    """A stretch of w, a shift of b and the steepest descent, each as w and steps in w, b and f."""
    centre = fit.f[fit.terms.live].mean(axis=0) * fit.terms.intercept.is_balanced
    yield 1, 1, fit.b - centre, fit.f - centre
    if not fit.terms.intercept.is_absent:
        db = np.eye(len(fit.functions))[0].reshape(fit.b.shape)
        yield 1, 0, db, np.broadcast_to(db, fit.f.shape)
    if fit.has_one_w:
        dw, db = _descent(fit)
        yield fit.w, dw, db, approximate(fit.problem.X) @ dw + db


def least(function: Callable[[float], float], low: float, high: float, precision: float) -> float:
    """Where a function that falls and then rises is least, by golden-section search."""
    share = (3 - math.sqrt(5)) / 2
    best = low + share * (high - low)
    value = function(best)
    for _ in range(100):
        if abs(high - low) <= precision:
            break
        tried = best + share * (high - best)
        if (new := function(tried)) < value:
            low, best, value = best, tried, new
        else:
            low, high = tried, low
    return best


def best_log(fit: Fit, f_at: Callable[[float], Floats]) -> float:
    """The argument at which f, on a dual model's sample, breaks the KKT conditions least.

    It is NaN if that is at the end of the range: a vanishing f suits too many models.
    """

    def broken(log: float) -> float:
        f = np.full(len(fit), np.nan)
        f[fit.sample] = f_at(log)
        return float((np.fmax(violations(fit, fit.surplus_at(f)), 0) ** 2).sum())

    start = min(np.arange(-REACH, REACH + 1), key=broken)
    return least(broken, start - 1, start + 1, 1e-4) if abs(start) < REACH else math.nan


def stationary_factors(objective: Callable[[float, float], float]) -> Iterator[float]:
    """Each factor for which `objective(factor, stretch)` is least at a stretch of 1.

    An optimal w gains nothing from being stretched, which is one equation for one unknown.
    """

    def gains(log: float) -> bool:
        return objective(math.exp(log), 1 + 1e-7) < objective(math.exp(log), 1 - 1e-7)

    logs = np.arange(-REACH, REACH + 1, 0.75)
    signs = np.array([gains(log) for log in logs])
    for place in np.flatnonzero(signs[:-1] != signs[1:])[:3]:
        low, high = logs[place : place + 2]
        for _ in range(18):
            middle = (low + high) / 2
            low, high = (middle, high) if gains(middle) == signs[place] else (low, middle)
        yield math.exp(low)


class _System:
    """`wanted` = C' / C * (`known` + `basis` @ share), with each share from 0 to 1.

    The last equation is that of b: the balance where b is free, and its own weight otherwise.
    Under an L1 part `wanted` is the penalty's slope, and a weight of 0 has no equation.
    """

    def __init__(self, fit: Fit, width: float) -> None:
        terms, X = fit.terms, approximate(fit.terms.points)
        signed = terms.sign * fit.cost
        on = np.flatnonzero(abs(fit.surplus) <= width * fit.unit)
        if terms.loss.is_smooth or len(on) * X.shape[1] * min(len(on), X.shape[1]) > MOST_WORK:
            on = on[:0]
        coef = terms.sign * slopes(fit, fit.surplus)
        coef[on] = 0
        self.origin = X.mean(axis=0) * terms.intercept.is_balanced
        self.scale = 1.0 if terms.offsets else nearest(terms.intercept.scaling)
        total = np.bincount(terms.point, coef) @ X - coef.sum() * self.origin
        rows = dense(X[terms.point[on]]) - self.origin
        self.known = np.append(total, coef.sum() * self.scale)
        self.basis = np.vstack([rows.T, np.full(len(on), self.scale)]) * signed[on]
        self.wanted = np.append(fit.w, fit.b / self.scale if terms.intercept.constant else 0)
        self.weights = self.wanted
        if ratio := float(terms.penalty.l1_ratio):
            is_used = abs(self.weights) > 1e-6 * abs(self.weights).max()
            self.wanted = (self.weights + ratio * (np.sign(self.weights) - self.weights)) * is_used
            is_used[-1] |= bool(terms.offsets)
            self.known, self.basis = self.known * is_used, self.basis * is_used[:, None]
        self.total, self.signed = coef.sum(), signed[on]


def _systems(fit: Fit) -> Iterator[_System]:
    """A system for each width of the margin. A smooth loss has no margin, so it needs only one."""
    return (_System(fit, width) for width in (WIDTHS[:1] if fit.terms.loss.is_smooth else WIDTHS))


def slopes(fit: Fit, surplus: Floats) -> Floats:
    """The least alpha that each surplus allows."""
    return approximate(fit.terms.loss.slopes(FloatBounds(surplus), FloatBounds(fit.cost))[0].lo)


def _descent(fit: Fit) -> tuple[Floats, float]:
    """The part of (w, b) that no allowed alpha accounts for. The objective is steepest along it."""
    system = _System(fit, WIDTHS[1])
    basis, rest = system.basis, system.wanted - system.known
    while basis.shape[1]:
        share = _least_squares(basis, rest)
        outside = np.maximum(-share, share - 1)
        fixed = outside >= max(outside.max() / 2, 1e-9)
        if not fixed.any():
            rest = rest - basis @ share
            break
        basis, rest = basis[:, ~fixed], rest - basis[:, fixed] @ share[fixed].clip(0, 1)
    return rest[:-1], rest[-1] * system.scale - rest[:-1] @ system.origin


def cost_factors(fit: Fit) -> Iterator[tuple[float, float]]:
    """Ranges for the multiple of C at which w is stationary. One w can suit a range of C."""
    for system in _systems(fit):
        sides = np.c_[system.wanted, system.known]
        shares = _least_squares(system.basis, sides)
        wanted, known = (sides - system.basis @ shares).T
        if np.linalg.norm(wanted) > 1e-6 * np.linalg.norm(system.wanted):
            factor = (wanted @ wanted) / (wanted @ known)
            yield factor, factor
        elif len(shares):
            ends = np.sort([shares[:, 1] / shares[:, 0], (shares[:, 1] + 1) / shares[:, 0]], axis=0)
            low, high = max(ends[0].max(), 0), ends[1].min()
            yield 1 / high, 1 / low if low else math.inf


def l1_ratios(fit: Fit) -> Iterator[float]:
    """The L1 ratio at which w is stationary: sum alpha y x - w is that times sign(w) - w."""
    for system in _systems(fit.restated(penalty="l1", l1_ratio=None)):
        weights = system.weights * (system.wanted != 0)
        sides = np.c_[system.wanted - weights, -system.basis]
        yield float(_least_squares(sides, system.known - weights)[0])


def coefficient_sum(fit: Fit) -> float:
    """The sum of alpha y, from the equations of w alone."""
    system = _System(fit.restated(intercept="none"), WIDTHS[1])
    share = _least_squares(system.basis, system.wanted - system.known)
    return float(system.total + system.signed @ share)


def _least_squares(basis: Floats, right: Floats) -> Floats:
    if not (np.isfinite(basis).all() and np.isfinite(right).all()):
        raise OverflowError
    return np.asarray(np.linalg.lstsq(basis, right, rcond=1e-10)[0], float)
