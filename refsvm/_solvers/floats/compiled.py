"""`pair_steps.in_numpy` again, as loops that numba turns into vector instructions."""

from collections.abc import Callable

import numba
import numpy as np

from refsvm._solvers.floats.pair_steps import BLOCKED
from refsvm._trusted.arithmetic.arrays import Floats, Indices

MAGNITUDE = 2**63 - 1


def _steps(
    K: Floats,
    diagonal: Floats,
    coef: Floats,
    pull: Floats,
    low: Floats,
    high: Floats,
    edges: Indices,
    tolerance: float,
    flat: float,
    most: int,
) -> int:
    size = len(coef)
    rise, fall, score = np.empty(size), np.empty(size), np.empty(size)

    def mark(k: int) -> None:
        rise[k] = 0.0 if coef[k] < high[k] else -BLOCKED
        fall[k] = 0.0 if coef[k] > low[k] else BLOCKED

    def best(scores: Floats) -> int:
        """The first greatest score. Integers in the floats' order let the search be vectorised."""
        bits, top = scores.view(np.int64), -MAGNITUDE
        for k in range(len(bits)):
            top = max(top, bits[k] ^ (MAGNITUDE if bits[k] < 0 else 0))
        top ^= MAGNITUDE if top < 0 else 0
        for k in range(len(bits)):
            if bits[k] == top:
                return k
        return 0

    for k in range(size):
        mark(k)
        score[k] = pull[k] + rise[k]
    groups, idle = len(edges) - 1, 0
    for step in range(most):
        if idle == groups:
            return step
        start, stop = edges[step % groups], edges[step % groups + 1]
        scores, pulls, falls = score[start:stop], pull[start:stop], fall[start:stop]
        i = start + best(scores)
        row, squares = K[i, start:stop], diagonal[start:stop]
        greatest, own, offenders = score[i], diagonal[i], 0
        for k in range(len(scores)):
            gain = greatest - (pulls[k] + falls[k])
            offenders += gain > tolerance
            scores[k] = gain * abs(gain) / max((squares[k] + own) - 2.0 * row[k], flat)
        idle = 0 if offenders else idle + 1
        j, length = start + best(scores), 0.0
        if offenders:
            up, down = high[i] - coef[i], coef[j] - low[j]
            curvature = max((diagonal[j] + own) - 2.0 * K[i, j], flat)
            length = min((greatest - (pull[j] + fall[j])) / curvature, up, down)
            coef[i] = high[i] if length == up else coef[i] + length
            coef[j] = low[j] if length == down else coef[j] - length
            mark(i)
            mark(j)
        one, other = K[i], K[j]
        for k in range(size):
            pull[k] -= length * (np.float64(one[k]) - other[k])
            score[k] = pull[k] + rise[k]
    return most


def _compile(cache: bool) -> Callable[..., int]:
    rest = "f8[::1], f8[::1], f8[::1], f8[::1], f8[::1], intp[::1], f8, f8, i8"
    signatures = [f"i8({entry}[:, ::1], {rest})" for entry in ("f4", "f8")]
    return numba.njit(signatures, cache=cache, nogil=True, error_model="numpy")(_steps)


try:
    pair_steps = _compile(cache=True)
except Exception:
    # There is nowhere to write the cache, or what is there cannot be read.
    pair_steps = _compile(cache=False)
