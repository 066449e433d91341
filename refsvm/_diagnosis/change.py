"""What a trainer may have done otherwise, and how convincing that is as an explanation."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from refsvm._diagnosis.fit import Fit

Apply: TypeAlias = Callable[[Fit], Fit]

CLEARLY = 4
"""An explanation with no fitted number must bring the model this many times nearer to passing."""

CHANCE = 1e-3
"""One with a fitted number must fit so well that a stray model would do so only this often.

A model comes r times nearer in each of k independent equations with a chance of about r^-k. No
more than three are counted, since the errors of an early stop go together.
"""


@dataclass(frozen=True)
class Change:
    code: str
    title: str
    """A few words that are the same on any data, so that a run of many cases can count them."""
    message: str
    apply: Apply
    """Makes the change in one part. It raises ValueError if that cannot be done."""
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


def restating(**changes: object) -> Apply:
    return lambda fit: fit.restated(**changes)


def multiplying(on_w: float, on_b: float) -> Apply:
    return lambda fit: fit.times(on_w, on_b)


@dataclass(frozen=True)
class Lead:
    """One or two changes that the screen let through, with the changed parts, the worst first."""

    changes: tuple[Change, ...]
    parts: list[Fit]
    misfit: float

    @property
    def is_fitted(self) -> bool:
        return any(change.is_fitted for change in self.changes)

    @property
    def needs_run(self) -> bool:
        return any(change.needs_run for change in self.changes)

    @cached_property
    def titles(self) -> tuple[str, str]:
        """Its title without the amounts, and its title with them."""
        particular = (c.title + f" ({c.amount})" * bool(c.amount) for c in self.changes)
        return " with ".join(c.title for c in self.changes), " with ".join(particular)

    @cached_property
    def equations(self) -> int:
        """How many equations the model has to meet. Inequalities leave it room to vary."""
        fit = self.parts[0]
        if fit.is_dual:
            return int(fit.is_free.sum())
        # Where no row reaches its margin, w is one gradient step from 0, for a wide range of C.
        is_flat = np.ptp(fit.f[..., fit.terms.live]) < fit.unit / 5
        if is_flat or (fit.has_kink and fit.surplus.max() < -10 * fit.ease):
            return 0
        return int(np.count_nonzero(fit.model.coef) + np.count_nonzero(fit.b))

    @property
    def gain_needed(self) -> float:
        """How many times nearer to passing it must bring the model, to be more than chance."""
        doubted = [change for change in self.changes if not change.has_evidence]
        fitted = sum(change.is_fitted for change in doubted)
        if not fitted and (len(doubted) < 2 or self.parts[0].is_dual):
            return CHANCE ** (-1 / 3) if self.is_fitted else CLEARLY if doubted else 1
        spare = min(self.equations - fitted, 3)
        return CHANCE ** (-1 / spare) if spare > 0 else math.inf

    @property
    def is_vague(self) -> bool:
        """Whether it is another problem that holds the model to no equation. Many of those fit."""
        is_plain = all(c.is_repair or (c.has_evidence and not c.is_fitted) for c in self.changes)
        return not (self.equations or is_plain)

    @property
    def doubt(self) -> float:
        """More changes, and fitted numbers, have to explain more to be believed."""
        price = math.prod(20 if c.is_fitted else 1 if c.has_evidence else 2 for c in self.changes)
        return max(self.misfit, self.parts[0].tol / 10) * price * (20 if self.is_vague else 1)
