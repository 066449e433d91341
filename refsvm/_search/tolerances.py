"""The search for `Report.achieved`. It returns only a tolerance at which a pass was proven."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress

from refsvm._runtime import job
from refsvm._text import rounded_up
from refsvm._trusted.arithmetic.bounds import OutOfReachError

FLOOR = 1e-9
"""Nothing below this is tried after a pass, since the rounding of floats shows there."""

FINE = [float(f"{10 ** (step / 20):.1e}") for step in range(-260, 0)]
"""After a fail the tolerance is one of these, which are 12% apart and end below 1."""

SHARES = (1e-6, 1e-4, 1e-3, 1e-2, 0.1, 0.25, 0.5)
"""After a pass, the shares of `tol` that are tried where a guess is wrong."""


def after_fail(passes: Callable[[float], bool], tol: float, below: float = 1) -> float:
    """About the least tolerance between the two at which the model passes; else infinity."""
    scale = [each for each in FINE if tol < each < below]
    # Many models pass nowhere, and the one trial that shows it saves the rest.
    if not scale or not _is_proven(passes, scale[-1]):
        return math.inf
    return _least(passes, scale[:-1], scale[-1])


def after_pass(passes: Callable[[float], bool], tol: float, guess: float = 0.0) -> float:
    """About the least tolerance at which a model that passed at `tol` does so too.

    A good guess makes it one trial, so that a passing audit is hardly slower for it.
    """
    guess = float(rounded_up(max(FLOOR, min(tol, guess))))
    if guess >= tol or _is_proven(passes, guess):
        return min(guess, tol)
    scale = [float(rounded_up(share * tol)) for share in SHARES]
    return _least(passes, [each for each in scale if each > guess], tol)


def _least(passes: Callable[[float], bool], scale: Sequence[float], known: float) -> float:
    """The least of a rising scale that passes, by bisection; else the one that is known to."""
    return [*scale, known][bisect_left(scale, True, key=lambda tol: _is_proven(passes, tol))]


def _is_proven(passes: Callable[[float], bool], tol: float) -> bool:
    """A trial that runs out of time or of precision proves nothing, and costs no verdict."""
    with suppress(OutOfReachError, job.TimeIsUpError):
        job.checkpoint()
        return passes(tol)
    return False
