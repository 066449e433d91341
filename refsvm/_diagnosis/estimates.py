"""Ways to find the number at which a model fits best, and to round it."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from refsvm._diagnosis.fit import Fit
from refsvm._diagnosis.screen import Stationarity, least_squares, on_margin, tied_b, violations
from refsvm._trusted.arithmetic.arrays import Floats

REACH = 15.0
"""A factor is looked for from exp(-REACH) to exp(REACH)."""

WIDTHS = (1e-6, 2e-3, 2e-2)
"""A row may count as on the margin within each of these distances, in units of f."""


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


def best_b(fit: Fit) -> float:
    """The b that suits the model's w best."""
    terms, unit = fit.terms, fit.unit
    if not terms.offsets and (fit.is_dual or not terms.intercept.scaling):
        return tied_b(fit) if terms.intercept.scaling else 0.0

    def badness(shift: float) -> float:
        surplus = fit.surplus + shift * terms.sign
        if fit.is_dual:
            return float(np.fmax.reduce(violations(fit, surplus)))
        if terms.loss.is_constraint:
            return float(-surplus.min())
        return fit.objective_at(0, fit.b + shift, surplus)

    reach = np.fmax.reduce(abs(fit.surplus)) + abs(fit.b) * bool(terms.intercept.scaling)
    return float(fit.b + least(badness, -reach, reach, min(1e-7, fit.tol / 100) * unit))


def best_factor(fit: Fit, f_at: Callable[[float], Floats]) -> float:
    """The factor at which f, given on a dual model's sample, breaks the KKT conditions least.

    It is NaN if that is at the end of the range, since a vanishing f suits too many models.
    """

    def broken(log: float) -> float:
        f = np.full(len(fit), np.nan)
        f[fit.sample] = f_at(math.exp(log))
        return float((np.fmax(violations(fit, fit.surplus_at(f)), 0) ** 2).sum())

    start = min(np.arange(-REACH, REACH + 1), key=broken)
    return math.exp(least(broken, start - 1, start + 1, 1e-4)) if abs(start) < REACH else math.nan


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


def gradient_factors(
    fit: Fit, part_of: Callable[[Stationarity], Floats], doubt: float
) -> Iterator[tuple[float, float]]:
    """Ranges for the factor on a part of the penalty's gradient that makes the model stationary.

    Where the rows on the margin can make up for a change of it, one w suits a whole range.
    Otherwise least squares gives one factor, and the range is that to within a share `doubt`.
    """
    margins = {len(on): on for on in (on_margin(fit, width) for width in WIDTHS)}
    for system in (Stationarity(fit, on) for on in margins.values()):
        part = part_of(system)
        sides = np.c_[part, system.known - (system.gradient - part)]
        shares = least_squares(system.basis, sides)
        ours, theirs = (sides - system.basis @ shares).T
        if np.linalg.norm(ours) > 1e-6 * np.linalg.norm(part):
            factor = (ours @ theirs) / (ours @ ours)
            low, high = factor * (1 - doubt), factor * (1 + doubt)
        else:
            # Each row's share is factor * shares[:, 0] - shares[:, 1], and must be from 0 to 1.
            ends = np.sort((shares[:, 1] + [[0], [1]]) / shares[:, 0], axis=0)
            low, high = ends[0].max(initial=0), ends[1].min(initial=math.inf)
        if 0 <= low < high < math.inf:
            yield low, high


def roundings(value: float, unchanged: float = math.nan) -> list[float]:
    """A short number near the value, and one that is all but equal to it.

    One that would be printed like `unchanged` is no change, and is left out.
    """
    doubts = abs(value) * np.array([1e-2, 5e-5]) if math.isfinite(value) else []
    near = dict.fromkeys(shortest(value - doubt, value + doubt) for doubt in doubts)
    return [each for each in near if not math.isclose(each, unchanged, rel_tol=0.005)]


def shortest(low: float, high: float) -> float:
    """The number of fewest digits between two others."""
    middle = (low + high) / 2
    rounded = (float(f"{middle:.{digits}e}") for digits in range(17))
    return 0.0 if low <= 0 <= high else next((x for x in rounded if low <= x <= high), middle)
