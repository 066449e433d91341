"""One thing that a trainer may have done otherwise, and how to round a number for it."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from refsvm._diagnosis.fit import Fit

Apply: TypeAlias = Callable[[Fit], Fit]


@dataclass(frozen=True)
class Change:
    code: str
    title: str
    """A few words that are the same on any data, so that a run of many cases can count them."""
    message: str
    apply: Apply
    amount: str = ""
    """Its number, if it has one, in a form that the same fault would repeat on other data."""
    _: KW_ONLY
    is_repair: bool = False
    """It corrects the model, and so leaves alone the parts of a multiclass model that pass."""
    is_fitted: bool = False
    """It has a number that was chosen to suit the model, and so is weaker evidence."""
    needs_run: bool = False
    """One case cannot tell it from chance or from a simpler change, so only a run names it."""
    has_evidence: bool = False
    """Something speaks for it besides that the model fits, such as a weight of exactly 0."""


fitted = partial(Change, is_fitted=True)
"""Makes a change that has a number, which counts as fitted unless it is told otherwise."""


def restating(**changes: object) -> Apply:
    return lambda fit: fit.restated(**changes)


def multiplying(w: float, b: float) -> Apply:
    return lambda fit: fit.with_w_times(w).with_b(b * fit.b)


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
