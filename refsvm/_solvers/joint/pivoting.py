"""An active-set method in rationals, which ends at the optimum itself."""

import numpy as np

from refsvm._runtime import job
from refsvm._solvers.joint.program import JointProgram
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Floats, Indices, Rationals
from refsvm._trusted.arithmetic.bounds import OutOfReachError

MOST_TIES = 300
MOST_WORK = 3e10
"""A step counts as the cube of its ties times the bits of its numbers, and a pass over X."""


def pivot(program: JointProgram, guess: Floats | None) -> tuple[Rationals, Rationals]:
    """The optimal c and W. Each step makes the classes in use tie, or stops where an alpha is 0."""
    alpha, X, work = _feasible(program, guess), exact.rationals(program.X), 0.0
    is_used, caps, margins = alpha > 0, program.caps, exact.rationals(program.margins)
    while True:
        job.checkpoint()
        W = program.start + exact.matmul(caps - alpha, X)
        z = exact.matmul(W, X.T) + margins
        base, every = is_used.argmax(axis=0), np.arange(len(X))
        z = np.where(program.is_allowed, z - z[base, every], exact.ZERO)
        if np.all(z[is_used] == 0):
            if not np.any(z > 0):
                return caps - alpha, W
            is_used.flat[z.argmax()] = True
            base = is_used.argmax(axis=0)
            z = z - z[base, every]
        classes, rows = np.nonzero(is_used & (np.arange(len(z))[:, None] != base))
        bits = max(each.height_bits() for each in W.ravel())
        work += (len(rows) ** 3 + 10 * z.size * X.shape[1]) * (bits + 1000)
        if len(rows) > MOST_TIES or work > MOST_WORK:
            raise OutOfReachError("the problem is too large to be solved in fractions")
        moves, is_endless = _moves(X[rows], classes, base[rows], z[classes, rows])
        change = 0 * alpha
        change[classes, rows] = moves
        change[base, every] = -change.sum(axis=0)
        lengths = [*(alpha[change < 0] / -change[change < 0]), *([] if is_endless else [1])]
        alpha = alpha + change * min(lengths)
        is_used = alpha > 0


def _feasible(program: JointProgram, guess: Floats | None) -> Rationals:
    """Near a guess at c. The class that a row uses most takes what the others leave of its cost."""
    cost, caps = exact.approximate(program.cost), exact.approximate(program.caps)
    wanted = caps if guess is None else np.nan_to_num(caps - guess).clip(0, cost)
    wanted = np.where(wanted > 1e-12 * wanted[~program.is_own].max(), wanted, 0)
    most, every = np.where(program.is_allowed, wanted, -1).argmax(axis=0), np.arange(len(cost))
    alpha = exact.rationals(wanted * program.is_allowed)
    alpha[most, every] = exact.ZERO
    alpha[:, alpha.sum(axis=0) > program.cost] = exact.ZERO
    alpha[most, every] = program.cost - alpha.sum(axis=0)
    return alpha


def _moves(X: Rationals, to: Indices, away: Indices, gains: Rationals) -> tuple[Rationals, bool]:
    """How much alpha goes from one class to another in each tie, and whether that only gains.

    It is Newton's step if there is one, and otherwise a direction that leaves W as it is.
    """
    classes = np.arange(max(to.max(), away.max()) + 1)[:, None]
    ways = (classes == to) * 1 - (classes == away)
    hessian = exact.matmul(X, X.T) * exact.rationals(ways.T @ ways)
    reduced, rank = exact.matrix(np.column_stack([hessian, gains])).rref()
    table = exact.objects(reduced.entries()).reshape(len(gains), -1)[:rank]
    leading, moves = (table != 0).argmax(axis=1), 0 * gains
    if not rank or leading[-1] < len(gains):
        moves[leading] = table[:, -1]
        return moves, False
    table, leading = table[:-1, :-1], leading[:-1]
    slopes = gains - (gains[leading, None] * table).sum(axis=0, initial=exact.ZERO)
    free = abs(slopes).argmax()
    moves[leading], moves[free] = -table[:, free], exact.ZERO + 1
    return moves if slopes[free] > 0 else -moves, True
