"""What w = sum of alpha y x says about a linear model that comes without its alphas.

Off the margin, alpha follows from f. On it, alpha is found by least squares.
"""

import math
from collections.abc import Iterator

import numpy as np

from refsvm._diagnosis.fit import Fit
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.arithmetic.bounds import FloatBounds
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.sparse import dense

WIDTHS = (1e-6, 2e-3, 2e-2)
"""How near to the margin a row may be, and count as on it."""

MOST_WORK = 10**8
"""No least-squares problem is solved that takes more operations than this."""


class _System:
    """`wanted` = C' / C * (`known` + `basis` @ share), with each share from 0 to 1.

    The last equation is that of b: the balance where b is free, and its own weight otherwise.
    Under an L1 part `wanted` is the penalty's slope, and a weight of 0 has no equation.
    """

    def __init__(self, fit: Fit, width: float) -> None:
        assert fit.w is not None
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


def slopes(fit: Fit, surplus: Floats) -> Floats:
    """The least alpha that each surplus allows."""
    exactly = FloatBounds(surplus, surplus), FloatBounds(fit.cost, fit.cost)
    return fit.terms.loss.slopes(*exactly)[0].lo


def descent(fit: Fit) -> tuple[Floats, float]:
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
    for width in WIDTHS[:1] if fit.terms.loss.is_smooth else WIDTHS:
        system = _System(fit, width)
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
    for width in WIDTHS[:1] if fit.terms.loss.is_smooth else WIDTHS:
        system = _System(fit.restated(penalty="l1", l1_ratio=None), width)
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
