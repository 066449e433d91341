"""The one ladder of precision: float64, extended floats, and exact arithmetic."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias, TypeVar

import numpy as np

from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import MIN_BITS, ExactTier
from refsvm._trusted.arithmetic.extended_tier import ExtendedTier
from refsvm._trusted.arithmetic.float_tier import FloatTier

Tier: TypeAlias = FloatTier | ExactTier
Rung: TypeAlias = Callable[[], Tier]
Result = TypeVar("Result")


class TooCloseError(OutOfReachError):
    """The last tier could do the work, and still gave no answer."""


def ladder(bits: int = 0, is_rational: bool = True) -> list[Rung]:
    """The tiers, cheapest first. Irrational values get `bits` of precision, then twice as many."""
    bits = max(bits, MIN_BITS)
    rungs: list[Rung] = [FloatTier, ExtendedTier, partial(ExactTier, bits)]
    return rungs if is_rational else [*rungs, partial(ExactTier, 2 * bits)]


def climb(attempt: Callable[[Tier], Result | None], rungs: list[Rung]) -> Result:
    """The answer of the first tier that has one. `attempt` returns None where it is too coarse."""
    for rung in rungs:
        obstacle: OutOfReachError = TooCloseError("neither does exact arithmetic")
        try:
            with np.errstate(all="ignore"):
                answer = attempt(rung())
        except OutOfReachError as error:
            obstacle = error
        else:
            if answer is not None:
                return answer
    raise obstacle
