"""The primal and the dual as they are written, in cvxpy."""

from collections.abc import Iterator

import cvxpy as cp
import numpy as np

from refsvm._solvers.in_cvxpy import TIGHT, is_solved
from refsvm._solvers.joint.program import JointProgram
from refsvm._trusted.arithmetic.arrays import Floats


def by_cvxpy(program: JointProgram, method: str) -> Iterator[tuple[Floats, Floats]]:
    """c and W, under tight settings and then under the usual ones."""
    X, own = program.X, program.is_own.astype(float)
    W, alpha, xi = cp.Variable(program.start.shape), cp.Variable(own.shape), cp.Variable(X.shape[0])
    scores, summed = W @ X.T, (program.caps - alpha) @ X
    ceiling = cp.sum(cp.multiply(own, scores), axis=0) + xi
    margins = scores + program.margins <= cp.vstack([ceiling] * len(own))
    if method == "primal":
        problem = cp.Problem(cp.Minimize(cp.sum_squares(W) / 2 + program.cost @ xi), [margins])
    else:
        dual = cp.sum(cp.multiply(alpha, program.margins)) - cp.sum_squares(summed) / 2
        problem = cp.Problem(cp.Maximize(dual), [alpha >= 0, cp.sum(alpha, axis=0) == program.cost])
    for settings in (TIGHT, {}):
        if is_solved(problem, settings):
            found = margins.dual_value if method == "primal" else alpha.value
            weights = W.value if method == "primal" else summed.value
            yield program.caps - np.asarray(found), np.asarray(weights)
