"""Searches along one number, and how to round what they find."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from refsvm._diagnosis.screen import violations
from refsvm._diagnosis.suspect import Suspect
from refsvm._trusted.arithmetic.arrays import Floats

_LOGS = 0.75 * np.arange(-20, 21)
"""Factors from about 1e-6 to 1e6."""


def best_log(part: Suspect, f_at: Callable[[float], Floats]) -> float:
    """The argument at which f, on a dual model's sample, breaks the conditions least."""
    terms, logs, step = part.terms, _LOGS, 0.75
    for _ in range(7):
        f = np.full((len(logs), len(part.f)), np.nan)
        f[:, part.sample] = [f_at(log) for log in logs]
        broken = np.maximum(*violations(part, terms.sign * f[:, terms.rows] - part.target))
        best, step = logs[(np.fmax(broken, 0) ** 2).sum(axis=1).argmin()], step / 4
        logs = best + step * np.arange(-3, 4)
    return float(best)


def stationary_factors(objective: Callable[[float, float], float]) -> Iterator[float]:
    """Each factor for which `objective(factor, stretch)` is least at a stretch of 1.

    An optimal w gains nothing from being stretched, which is one equation for one unknown.
    """

    def gains(log: float) -> bool:
        return objective(math.exp(log), 1 + 1e-7) < objective(math.exp(log), 1 - 1e-7)

    signs = np.array([gains(log) for log in _LOGS])
    for place in np.flatnonzero(signs[:-1] != signs[1:])[:3]:
        low, high = _LOGS[place : place + 2]
        for _ in range(18):
            middle = (low + high) / 2
            low, high = (middle, high) if gains(middle) == signs[place] else (low, middle)
        yield math.exp(low)


def roundings(value: float) -> list[float]:
    """A short number near the value, and one that is all but equal."""
    near = (shortest(value - doubt, value + doubt) for doubt in abs(value) * np.array([1e-2, 5e-5]))
    return list(dict.fromkeys(near)) if math.isfinite(value) else []


def shortest(low: float, high: float) -> float:
    """The number of fewest digits between two others."""
    middle = (low + high) / 2
    rounded = (float(f"{middle:.{digits}e}") for digits in range(17))
    return 0.0 if low <= 0 <= high else next((x for x in rounded if low <= x <= high), middle)


def is_usable(value: float) -> bool:
    return 0 < value < math.inf
