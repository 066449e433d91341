"""The method of multipliers, with Newton's method inside it. Its memory is linear in the rows.

A round moves each row's c by its `pace` times its shortfalls, back onto its simplex, at the W which
that new c sums to. That W minimises a convex function whose pieces are quadratic, and whose Hessian
has only the rows that use two classes or more. The pace grows, and the rounds converge ever faster.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from refsvm._runtime import job
from refsvm._solvers import tuning
from refsvm._solvers.joint.program import JointProgram, Round
from refsvm._trusted.arithmetic.arrays import Flags, FloatMatrix, Floats
from refsvm._trusted.arithmetic.sparse import dense, row_squares

MOST_ROUNDS, MOST_STEPS, GROWTH = 60, 60, 4
ROUNDING = 2.0**-50


def rounds(program: JointProgram, rtol: float) -> Iterator[Round]:
    """Those that lower the gap or the misfit, until the gap is `rtol` of the size."""
    X, squares = program.X, row_squares(program.X)
    squares = np.maximum(squares, squares.mean() / 100 or 1.0)
    pace = np.minimum(program.cost, 10 / squares)
    c = _projected(program, 0 * program.caps, np.zeros(program.is_own.shape))[0]
    W, idle = 0 * program.start, 0
    least = closest = moved = np.inf
    z = _shortfalls(program, W)
    for _ in range(MOST_ROUNDS):
        c, W = _round_on_few(program, c, W, pace, z, moved)
        before, z = z, _shortfalls(program, W)
        moved = abs(z - before)[program.is_allowed].max()
        summed = program.start + c @ X
        gap = ((W - summed) ** 2).sum() / 2 - ((program.caps - c) * z).sum()
        size, error = (summed**2).sum() / 2, abs(W - summed).max()
        reach = max(np.sqrt(2 * squares.max()), 1 / (abs(summed).max() or np.inf))
        misfit = max(-z[c < program.caps].min(initial=0), error * reach)
        job.report(f"solving by multipliers: the gap is about {min(gap / (size or 1), 1):.0e}")
        # The gap need not fall before the pace is large against both the data and the costs.
        is_slow = gap > 1e-6 * size and (pace < 1e3 * program.cost).any()
        is_young = (stiffness := (pace * squares).min()) < 1e7 or (is_slow and stiffness < 1e15)
        idle = 0 if gap < least / 2 or is_young else idle + 1
        if gap < least or misfit < closest / 2:
            least, closest = min(gap, least), min(misfit, closest)
            yield Round(c, W, gap, size, misfit)
        noise = (ROUNDING * abs(c).sum(axis=0) @ np.sqrt(squares)) ** 2
        if idle > 2 or not rtol * size + noise < gap < np.inf:
            return
        pace = pace * GROWTH


def _shortfalls(program: JointProgram, W: Floats) -> Floats:
    """Less each row's largest, and 0 where a class is not allowed."""
    z = np.where(program.is_allowed, (program.X @ W.T).T + program.margins, -np.inf)
    return np.where(program.is_allowed, z - z.max(axis=0), 0)


def _round_on_few(
    program: JointProgram, c: Floats, W: Floats, pace: Floats, z: Floats, moved: float
) -> tuple[Floats, Floats]:
    """Rows that are far from a tie are held still, for as long as that turns out to be right."""
    is_used = program.is_allowed & (c < program.caps)
    is_open = ((program.is_allowed & (z >= -moved)) | is_used).sum(axis=0) > 1
    while is_open.mean() < 0.5:
        rows = np.flatnonzero(is_open)
        following = c.copy()
        following[:, rows], W = _round(program.on_rows(rows, c), c[:, rows], W, pace[rows])
        is_astray = (is_used & (_shortfalls(program, W) < 0)).any(axis=0) & ~is_open
        if not is_astray.any():
            return following, W
        is_open |= is_astray
    return _round(program, c, W, pace)


def _round(program: JointProgram, c: Floats, W: Floats, pace: Floats) -> tuple[Floats, Floats]:
    X, pull = program.X, pace * _shortfalls(program, W)
    following, is_used = _projected(program, c, pull)
    for _ in range(MOST_STEPS):
        job.checkpoint()
        descent = program.start + following @ X - W
        step = _newton(X, is_used, pace, descent)
        rise, fall = np.ascontiguousarray((X @ step.T).T), np.vdot(descent, step)
        if not fall > ROUNDING**2 * np.vdot(W, W):
            break
        # The slope along the step rises from -fall. Regula falsi finds where it is near 0.
        low, high, length, was_used = (0.0, -fall), (1.0, 0.0), 1.0, is_used
        for _ in range(20):
            tried, is_used = _projected(program, c, pull + length * pace * rise)
            slope = length * np.vdot(step, step) - fall + np.vdot(following - tried, rise)
            if abs(slope) <= fall / 10 or (length == 1 and slope < 0):
                break
            low, high = ((length, slope), high) if slope < 0 else (low, (length, slope))
            share = np.clip(low[1] / (low[1] - high[1]), 0.1, 0.9)
            length = low[0] + share * (high[0] - low[0])
        W, pull, following = W + length * step, pull + length * pace * rise, tried
        is_exact = length == 1 and np.array_equal(is_used, was_used)
        if is_exact or abs(slope) > fall or fall < 1e-4 * ((following - c) ** 2 / pace).sum():
            break
    return following, W


def _projected(program: JointProgram, c: Floats, pull: Floats) -> tuple[Floats, Flags]:
    """The feasible c nearest to c - pull, and the classes that it uses, by Michelot's method."""
    caps, is_used = program.caps, program.is_allowed
    wanted = c - (pull - np.where(is_used, pull, -np.inf).max(axis=0))
    while True:
        count = np.maximum(is_used.sum(axis=0), 1)
        near = wanted - np.where(is_used, wanted, caps).sum(axis=0) / count
        is_spent = is_used & (near >= caps) & (count > 1)
        if not is_spent.any():
            return np.where(is_used, near, caps), is_used
        is_used = is_used & ~is_spent


def _newton(X: FloatMatrix, is_used: Flags, pace: Floats, descent: Floats) -> Floats:
    """Solve with the Hessian: I, plus pace * (the centring over a row's classes) x (x x')."""
    rows = np.flatnonzero(is_used.sum(axis=0) > 1)
    X, is_used, pace, entries = X[rows], is_used[:, rows], pace[rows], is_used[:, rows].sum()
    shares = is_used / is_used.sum(axis=0)
    if not len(rows):
        return descent
    # A direct solve may cost as much as a thousand products with these rows.
    small, affordable = tuning.current.small, np.cbrt(6000 * len(is_used) * X.size)
    largest = min(tuning.current.largest_joint_system, max(2 * small, affordable))
    try:
        if descent.size <= min(max(entries, small), largest):
            hessian = _hessian(X, is_used, pace / is_used.sum(axis=0))
            return np.reshape(np.linalg.solve(hessian, descent.ravel()), descent.shape).astype(
                float
            )
        if entries <= largest:
            # Woodbury's identity, with an unknown for each class that a row uses.
            classes, places = np.nonzero(is_used)
            centred = (np.arange(len(is_used))[:, None] == classes) - shares[:, places]
            system = (centred.T @ centred) * dense(X @ X.T)[np.ix_(places, places)]
            right = (centred * (X @ descent.T).T[:, places]).sum(axis=0)
            moves = np.linalg.solve(system + np.diag(1 / pace[places]), right)
            return descent - (centred * moves) @ X[places]
    except np.linalg.LinAlgError:
        return 0 * descent

    def times(vector: Floats) -> Floats:
        job.checkpoint()
        f = (X @ vector.reshape(descent.shape).T).T
        return vector + (((f - (f * shares).sum(axis=0)) * is_used * pace) @ X).ravel()

    hessian = LinearOperator((descent.size,) * 2, times, dtype=float)
    return cg(hessian, descent.ravel(), rtol=1e-4, maxiter=500)[0].reshape(descent.shape)


def _hessian(X: FloatMatrix, is_used: Flags, weight: Floats) -> Floats:
    """Centring over m classes is 1 / m times the sum, over their pairs, of a squared difference."""
    count, width = len(is_used), X.shape[1]
    blocks = np.eye(count * width).reshape(count, width, count, width)
    for a, b in combinations(range(count), 2):
        rows = np.flatnonzero(is_used[a] & is_used[b])
        if len(rows):
            scaled = X[rows] * np.sqrt(weight[rows, None])
            block = dense(scaled.T @ scaled)
            blocks[a, :, a] += block
            blocks[b, :, b] += block
            blocks[a, :, b] = blocks[b, :, a] = -block
    return blocks.reshape(count * width, -1)
