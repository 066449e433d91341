"""The inner loop of SMO, on a dense block: in numpy, or compiled where the size pays for that.

Both forms do the same operations in the same order, so their results agree to the last bit.
"""

import logging
import sys
from functools import cache
from typing import Any

import numpy as np

from refsvm._trusted.arithmetic.rationals import Array

COMPILED_FROM = 1500
"""Loading numba takes about half a second, which programs of fewer terms seldom win back."""

BLOCKED = 1e140
"""Added to or taken from the pull of a term that cannot move that way."""


def pair_steps(
    K: Array, coef: Array, pull: Array, box: Array, tolerance: float, most: int, terms: int
) -> int:
    """Move `coef` and `pull` in place until no pair's pulls differ by more than `tolerance`.

    Each step raises the term of greatest pull, and lowers the partner with which that gains most
    (Fan, Chen and Lin's second-order choice). `box` has the least and the greatest coef. Returns
    the number of steps, which is at most `most`. `terms` is the size of the whole program.
    """
    is_loaded = "refsvm._solvers.compiled" in sys.modules
    steps = (_compiled() if terms >= COMPILED_FROM or is_loaded else None) or in_numpy
    diagonal = K.diagonal().astype(np.float64)
    flat = max(1e-12 * float(diagonal.max()), 1e-100)
    return int(steps(K, diagonal, coef, pull, box[0], box[1], tolerance, flat, most))


def in_numpy(
    K: Array,
    diagonal: Array,
    coef: Array,
    pull: Array,
    low: Array,
    high: Array,
    tolerance: float,
    flat: float,
    most: int,
) -> int:
    rise, fall = np.where(coef < high, 0, -BLOCKED), np.where(coef > low, 0, BLOCKED)
    # On arrays this short, the time goes to calls and to numpy's scalars, so both are kept few.
    K, floor = K.astype(np.float64, copy=False), np.full(len(coef), flat)
    now, least, greatest = coef.tolist(), low.tolist(), high.tolist()
    for step in range(most + 1):
        score = pull + rise
        i = int(score.argmax())
        row, gain = K[i], score[i] - (pull + fall)
        curvature = np.maximum((diagonal + diagonal[i]) - (row + row), floor)
        j = int((gain * abs(gain) / curvature).argmax())
        if step == most or not (gain.item(j) > tolerance or gain.max() > tolerance):
            break
        up, down = greatest[i] - now[i], now[j] - least[j]
        length = min(gain.item(j) / curvature.item(j), up, down)
        now[i] = greatest[i] if length == up else now[i] + length
        now[j] = least[j] if length == down else now[j] - length
        for k in (i, j):
            rise[k] = 0.0 if now[k] < greatest[k] else -BLOCKED
            fall[k] = 0.0 if now[k] > least[k] else BLOCKED
        pull -= length * (row - K[j])
    coef[:] = now
    return step


@cache
def _compiled() -> Any:
    try:
        from refsvm._solvers.compiled import pair_steps
    except ImportError:
        logging.getLogger("refsvm").warning(
            "refsvm: this problem would be solved faster with numba. Run: pip install numba"
        )
        return None
    return pair_steps
