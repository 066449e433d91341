"""The conditions for an optimum in plain floats, which rule out most changes at little cost."""

import math
from collections.abc import Iterator

import numpy as np

from refsvm._diagnosis.fit import Fit
from refsvm._trusted.arithmetic.arrays import Floats, Indices
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.arithmetic.sparse import dense
from refsvm._trusted.rules.constraints import STRICTER

STEPS = 4.0 ** np.arange(-8, 0)
"""The steps of a line search, in units of f."""

MOST_WORK = 10**8
"""No least-squares problem is solved that takes more operations than this."""


def misfit(fit: Fit, most: float) -> float:
    """How far the model is from solving the problem, or inf if that is plainly over `most`.

    For a dual model it is the largest error in the KKT conditions. For another it is the share of
    the objective that a few line searches take off.
    """
    if not fit.is_dual:
        share = _room_to_descend(fit, most)
        return share if share <= 1 else math.inf
    error = STRICTER * infeasibility(fit)
    if error <= most:
        in_b = 0 if fit.terms.offsets else abs(fit.b - tied_b(fit)) / fit.unit
        error = np.max([error, in_b, np.fmax.reduce(violations(fit, fit.surplus))])
    return float(error) if error <= most else math.inf


def violations(fit: Fit, surplus: Floats) -> Floats:
    """How far each term of a dual model is from a surplus that suits its alpha.

    It is weighted by how far alpha could move, so that an alpha of almost 0 or C counts as that.
    """
    beyond = (surplus - fit.due_surplus) / fit.unit
    can_fall, can_rise = np.maximum(fit.alpha, 0) / (fit.alpha.max() or 1), np.maximum(fit.room, 0)
    return np.maximum(can_fall * beyond, -can_rise * beyond)


def infeasibility(fit: Fit) -> float:
    """By what share a dual model's coefficients break their own constraints."""
    terms, alpha, size = fit.terms, fit.alpha, abs(fit.coef).max() or 1
    weightless = abs(np.delete(fit.coef, terms.live)).max(initial=0)
    shares = [-alpha.min() / size, -fit.room.min(), weightless / size]
    if terms.intercept.is_balanced:
        shares.append(abs(alpha @ terms.sign) / max(abs(alpha).sum(), size))
    if fit.price:
        # In regression, what a row's two alphas have in common does not show in its coefficient.
        excess = alpha.sum() / fit.price - 1
        shares.append(excess if fit.problem._has_targets else abs(excess))
    return float(np.max(shares))


def has_wrong_signs(fit: Fit) -> bool:
    """Whether some alpha is negative. Such coefficients solve no problem with these labels."""
    return fit.is_dual and fit.alpha.min() < -fit.tol * abs(fit.alpha).max()


def tied_b(fit: Fit) -> float:
    """The b that a dual model's coefficients call for, where b is penalised or absent."""
    return float(fit.coef.sum() * float(fit.terms.intercept.constant))


def _room_to_descend(fit: Fit, most: float) -> float:
    unit = fit.unit
    if fit.terms.intercept.is_absent and abs(fit.b).max() > most * unit:
        return math.inf
    if fit.terms.loss.is_constraint:
        return abs(fit.surplus.min()) if abs(fit.surplus.min()) <= 4 * most else math.inf
    own = best = fit.objective_at(1, fit.b, fit.surplus)
    # At a large C, an error within the tolerance can be most of the objective.
    eased = fit.objective_at(1, fit.b, fit.surplus + fit.ease)
    for w, dw, db, df in _directions(fit):
        steps = STEPS * unit / (abs(np.asarray(df)[..., fit.terms.live]).max() or 1)
        for way in (steps, -steps):
            last = own
            for step in way:
                surplus = fit.surplus_at(fit.f + step * df)
                tried = fit.objective_at(w + step * dw, fit.b + step * db, surplus)
                if not tried < last:
                    break
                last, best = tried, min(best, tried)
                if eased - best > 2 * most * abs(best):
                    return math.inf
    return (own - best) / abs(own) if own else 0.0


def _directions(fit: Fit) -> Iterator[tuple[Floats | float, ...]]:
    """A stretch of w, a shift of b and the steepest descent, each as w and steps in w, b and f."""
    intercept = fit.terms.intercept
    centre = fit.f[..., fit.terms.live].mean(axis=-1).reshape(fit.b.shape) * intercept.is_balanced
    yield 1, 1, fit.b - centre, fit.f - centre
    if not intercept.is_absent:
        db = np.eye(fit.b.size)[0].reshape(fit.b.shape)
        yield 1, 0, db, np.broadcast_to(db, fit.f.shape)
    if fit.has_one_w:
        system = Stationarity(fit, on_margin(fit, 2e-3))
        rest = left_over(system.gradient - system.known, system.basis)
        dw, db = rest[:-1], rest[-1] * system.constant - rest[:-1] @ system.origin
        yield fit.w, dw, db, approximate(fit.problem.X) @ dw + db


class Stationarity:
    """Equation (11) for a linear model without its alphas: `gradient` = `known` + `basis` @ shares.

    `gradient` is the penalty's. Off the margin, alpha follows from f, and those terms sum to
    `known`. Each term `on` the margin has a column of `basis`, and a share of its cost from 0 to 1.
    The last equation is for b, which is the weight of a feature of the value `constant`.
    """

    def __init__(self, fit: Fit, on: Indices) -> None:
        terms, X = fit.terms, approximate(fit.terms.points)
        self.origin = X.mean(axis=0) * terms.intercept.is_balanced
        self.constant = 1.0 if terms.offsets else float(terms.intercept.scaling)
        coef = terms.sign * fit.slopes_at(fit.surplus)
        coef[on] = 0
        total = np.bincount(terms.point, coef) @ X - coef.sum() * self.origin
        rows = np.c_[dense(X[terms.point[on]]) - self.origin, np.full(len(on), self.constant)]
        weights = np.append(fit.w, fit.b / self.constant if terms.intercept.scaling else 0)
        # Under an L1 part, a weight of 0 allows a range of gradients, and so has no equation.
        ratio = float(terms.penalty.l1_ratio)
        is_used = (abs(weights) > 1e-6 * abs(weights).max()) | (not ratio)
        is_used[-1] |= bool(terms.offsets)
        self.weights = weights * is_used
        self.gradient = self.weights + ratio * (np.sign(self.weights) - self.weights)
        self.known = np.append(total, coef.sum() * self.constant) * is_used
        self.basis = (rows * is_used).T * (terms.sign * fit.cost)[on]


def on_margin(fit: Fit, width: float) -> Indices:
    """The terms within so many units of the loss's kink, unless they are too many to solve for."""
    on = np.flatnonzero((abs(fit.surplus) <= width * fit.unit) & fit.has_kink)
    return on if len(on) * fit.w.size * min(len(on), fit.w.size) <= MOST_WORK else on[:0]


def left_over(wanted: Floats, basis: Floats) -> Floats:
    """About the least that is left of `wanted`, once shares from 0 to 1 of the columns are off.

    Each round fixes the shares that lie farthest outside their range, and solves for the others.
    """
    while basis.shape[1]:
        share = least_squares(basis, wanted)
        outside = np.maximum(-share, share - 1)
        is_fixed = outside >= max(outside.max() / 2, 1e-9)
        if not is_fixed.any():
            return wanted - basis @ share
        wanted = wanted - basis[:, is_fixed] @ share[is_fixed].clip(0, 1)
        basis = basis[:, ~is_fixed]
    return wanted


def least_squares(basis: Floats, wanted: Floats) -> Floats:
    """LAPACK prints to the terminal if it is given a number that is not finite, so that raises."""
    basis, wanted = np.asarray_chkfinite(basis), np.asarray_chkfinite(wanted)
    return np.asarray(np.linalg.lstsq(basis, wanted, rcond=1e-10)[0], float)
