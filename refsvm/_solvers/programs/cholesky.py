"""Solve with a dense matrix that is positive definite, or nearly."""

from collections.abc import Callable
from contextlib import nullcontext

import numpy as np

from refsvm._runtime.threads import all_blas_threads
from refsvm._solvers.programs.program import Newton
from refsvm._trusted.arithmetic.arrays import Floats

THREADED = 4000
"""From this many rows, BLAS's threads are worth the risk: on a busy machine they stall."""


def factored(matrix: Floats) -> Callable[[Floats], Floats]:
    """Cholesky in place, with as little added to the diagonal as lets it finish."""
    from scipy.linalg.lapack import dpotrf, dtrtrs

    diagonal = matrix.diagonal().copy()
    for jitter in (0, 1e-15, 1e-13, 1e-11, 1e-8):
        if jitter:
            # The failed attempt overwrote one triangle only.
            matrix = np.tril(matrix) + np.tril(matrix, -1).T
            np.fill_diagonal(matrix, diagonal * (1 + jitter))
        with all_blas_threads() if len(matrix) >= THREADED else nullcontext():
            factor, failed = dpotrf(matrix.T, lower=True, clean=False, overwrite_a=True)
        if not failed:
            break
    else:
        raise np.linalg.LinAlgError("the Newton system is not positive definite")
    return lambda right: dtrtrs(factor, dtrtrs(factor, right, lower=True)[0], True, 1)[0]


def balanced_steps(
    solve: Callable[[Floats], Floats], sign: Floats, covers: Floats, penalty: Floats | float = 0.0
) -> Newton:
    """Newton's steps in alpha and b, from a solver for K + diag(damping).

    A b with a `penalty` of 1 is the weight of a column, whose entries are its line of `covers`.
    """
    along = np.array([solve(line) for line in covers]).reshape(covers.shape)
    # An offset that covers none of these terms has a line of zeros.
    inverse = np.linalg.inv(covers @ along.T + np.diag(np.maximum(penalty, ~covers.any(axis=1))))

    def step(
        residual: Floats, imbalance: Floats, w_residual: Floats
    ) -> tuple[Floats, Floats, Floats]:
        coef = solve(sign * residual)
        b = inverse @ (covers @ coef + imbalance)
        return sign * (coef - np.dot(b, along)), b, w_residual

    return step
