"""Solve with a dense matrix that is positive definite, or nearly."""

from collections.abc import Callable
from contextlib import nullcontext

import numpy as np

from refsvm._runtime.threads import all_blas_threads
from refsvm._solvers.program import Newton
from refsvm._trusted.arithmetic.rationals import Array

THREADED = 4000
"""From this many rows, BLAS's threads are worth the risk: on a busy machine they stall."""


def factored(matrix: Array) -> Callable[[Array], Array]:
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


def balanced_steps(solve: Callable[[Array], Array], sign: Array, is_free: bool) -> Newton:
    """Newton's steps in alpha and b, from a solver for K + diag(damping)."""
    along = solve(np.ones(len(sign))) if is_free else None

    def step(residual: Array, imbalance: float, w_residual: Array) -> tuple[Array, float, Array]:
        coef = solve(sign * residual)
        if along is None:
            return sign * coef, 0.0, w_residual
        b = (coef.sum() + imbalance) / along.sum()
        return sign * (coef - b * along), b, w_residual

    return step
