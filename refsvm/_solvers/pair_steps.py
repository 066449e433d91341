"""The inner loop of SMO, on a dense block: in numpy, or compiled where the size pays for that.

Both forms do the same operations in the same order, so their results agree to the last bit.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise

import numpy as np

from refsvm._trusted.arithmetic.arrays import Floats, Indices

COMPILED_FROM = 1500
"""Loading numba takes about half a second, which programs of fewer terms seldom win back."""

PATIENCE = 40_000
"""So many steps in numpy take as long, so that it is loaded for a long run of small problems."""

MAGNITUDE = 2**63 - 1
"""The bits of a float64 other than its sign."""

BLOCKED = 1e140
"""Added to or taken from the pull of a term that cannot move that way."""


@dataclass
class _Usage:
    """What this process has asked of the loop so far."""

    steps: int = 0
    is_expected: bool = False


_usage = _Usage()


def pair_steps(
    K: Floats, coef: Floats, pull: Floats, box: Floats, edges: Indices, tolerance: float, most: int
) -> int:
    """Move `coef` and `pull` in place until no pair's pulls differ by more than `tolerance`.

    Each step raises the term of greatest pull, and lowers the partner with which that gains most
    (Fan, Chen and Lin's second-order choice). `box` has the least and the greatest coef. A pair
    lies within one group, from one of `edges` to the next, and the groups take turns. Returns the
    number of steps, which is at most `most`.
    """
    is_due = _usage.is_expected or _usage.steps > PATIENCE
    steps = (compiled() if is_due else None) or in_numpy
    diagonal = K.diagonal().astype(np.float64)
    flat = max(1e-12 * float(diagonal.max()), 1e-100)
    taken = int(steps(K, diagonal, coef, pull, box[0], box[1], edges, tolerance, flat, most))
    _usage.steps += taken
    return taken


def expect(terms: int) -> bool:
    """Announce work on so many terms. Says whether that is enough to have the loop compiled."""
    is_large = terms >= COMPILED_FROM
    if is_large and not _usage.is_expected:
        _usage.is_expected = True
        if compiled() is None:
            logging.getLogger("refsvm").warning(
                "refsvm: this problem would be solved faster with numba. Run: pip install numba"
            )
    return is_large


def in_numpy(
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
    rise, fall = np.where(coef < high, 0, -BLOCKED), np.where(coef > low, 0, BLOCKED)
    # On arrays this short, the time goes to calls and to numpy's scalars, so both are kept few.
    K, floor = K.astype(np.float64, copy=False), np.full(len(coef), flat)
    now, least, greatest = coef.tolist(), low.tolist(), high.tolist()
    groups = [slice(*ends) for ends in pairwise(edges.tolist())]
    views = [(pull[g], rise[g], fall[g], diagonal[g], floor[g], K[:, g], g.start) for g in groups]
    idle = 0
    for step in range(most + 1):
        if step == most or idle == len(views):
            break
        pulls, rises, falls, squares, floors, rows, start = views[step % len(views)]
        score = pulls + rises
        i = int(score.argmax())
        row, gain = rows[start + i], score[i] - (pulls + falls)
        curvature = np.maximum((squares + squares[i]) - (row + row), floors)
        j = int((gain * abs(gain) / curvature).argmax())
        idle = 0 if gain.item(j) > tolerance or gain.max() > tolerance else idle + 1
        if idle:
            continue
        length, i, j = gain.item(j) / curvature.item(j), start + i, start + j
        up, down = greatest[i] - now[i], now[j] - least[j]
        length = min(length, up, down)
        now[i] = greatest[i] if length == up else now[i] + length
        now[j] = least[j] if length == down else now[j] - length
        for k in (i, j):
            rise[k] = 0.0 if now[k] < greatest[k] else -BLOCKED
            fall[k] = 0.0 if now[k] > least[k] else BLOCKED
        pull -= length * (K[i] - K[j])
    coef[:] = now
    return step


@cache
def compiled() -> Callable[..., int] | None:
    try:
        import numba
    except ImportError:
        return None
    rest = "f8[::1], f8[::1], f8[::1], f8[::1], f8[::1], intp[::1], f8, f8, i8"
    signatures = [f"i8({entry}[:, ::1], {rest})" for entry in ("f4", "f8")]
    njit = partial(numba.njit, signatures, nogil=True, error_model="numpy")
    try:
        return njit(cache=True)(as_loops)
    except Exception:
        # There is nowhere to write the cache, or what is there cannot be read.
        return njit()(as_loops)


def as_loops(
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
    """`in_numpy` again, as loops that numba turns into vector instructions."""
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
