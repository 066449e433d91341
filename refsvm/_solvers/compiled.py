"""`pair_steps.in_numpy` again, as loops that numba turns into vector instructions."""

from typing import Any

import numba
import numpy as np

from refsvm._solvers.pair_steps import BLOCKED
from refsvm._trusted.arithmetic.rationals import Array

MAGNITUDE = 2**63 - 1


def _steps(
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
    size = len(coef)
    rise, fall, score = np.empty(size), np.empty(size), np.empty(size)
    bits = score.view(np.int64)

    def mark(k: int) -> None:
        rise[k] = 0.0 if coef[k] < high[k] else -BLOCKED
        fall[k] = 0.0 if coef[k] > low[k] else BLOCKED

    def best() -> int:
        """The first greatest score. Integers in the floats' order let the search be vectorised."""
        top = -MAGNITUDE
        for k in range(size):
            top = max(top, bits[k] ^ (MAGNITUDE if bits[k] < 0 else 0))
        top ^= MAGNITUDE if top < 0 else 0
        for k in range(size):
            if bits[k] == top:
                return k
        return 0

    for k in range(size):
        mark(k)
        score[k] = pull[k] + rise[k]
    for step in range(most):
        i = best()
        row, greatest, own, offenders = K[i], score[i], diagonal[i], 0
        for k in range(size):
            gain = greatest - (pull[k] + fall[k])
            offenders += gain > tolerance
            score[k] = gain * abs(gain) / max((diagonal[k] + own) - 2.0 * row[k], flat)
        if not offenders:
            return step
        j = best()
        other, up, down = K[j], high[i] - coef[i], coef[j] - low[j]
        curvature = max((diagonal[j] + own) - 2.0 * row[j], flat)
        length = min((greatest - (pull[j] + fall[j])) / curvature, up, down)
        coef[i] = high[i] if length == up else coef[i] + length
        coef[j] = low[j] if length == down else coef[j] - length
        mark(i)
        mark(j)
        for k in range(size):
            pull[k] -= length * (np.float64(row[k]) - other[k])
            score[k] = pull[k] + rise[k]
    return most


def _compile(cache: bool) -> Any:
    rest = "f8[::1], f8[::1], f8[::1], f8[::1], f8[::1], f8, f8, i8"
    signatures = [f"i8({entry}[:, ::1], {rest})" for entry in ("f4", "f8")]
    return numba.njit(signatures, cache=cache, nogil=True, error_model="numpy")(_steps)


try:
    pair_steps = _compile(cache=True)
except Exception:
    # There is nowhere to write the cache, or what is there cannot be read.
    pair_steps = _compile(cache=False)
