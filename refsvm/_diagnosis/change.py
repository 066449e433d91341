"""One thing that a trainer may have done otherwise, and the searches that fit a number to it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from typing import TypeAlias

import numpy as np

from refsvm._diagnosis.fit import Fit
from refsvm._diagnosis.screen import violations
from refsvm._trusted.arithmetic.arrays import Floats

Apply: TypeAlias = Callable[[Fit], Fit]

REACH = 15.0
"""A factor is looked for from exp(-REACH) to exp(REACH)."""


@dataclass(frozen=True)
class Change:
    code: str
    title: str
    """A few words that are the same on any data, so that a run of many cases can count them."""
    message: str
    apply: Apply
    _: KW_ONLY
    is_repair: bool = False
    """It corrects the model, and so leaves alone the parts of a multiclass model that pass."""
    is_fitted: bool = False
    """It has a number that was chosen to suit the model, and so is weaker evidence."""
    amount: str = ""
    """That number, in a form that the same fault would repeat on other data."""
    needs_run: bool = False
    """One case cannot tell it from chance or from a simpler change, so only a run names it."""
    has_evidence: bool = False
    """Something speaks for it besides that the model fits, such as a weight of exactly 0."""


def fitted(code: str, title: str, message: str, apply: Apply, amount: str, **kind: bool) -> Change:
    """A change that has a number. That counts as fitted, unless `kind` says otherwise."""
    return Change(code, title, message, apply, amount=amount, **{"is_fitted": True} | kind)


def restating(**changes: object) -> Apply:
    return lambda fit: fit.restated(**changes)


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


def is_usable(value: float) -> bool:
    return 0 < value < math.inf
