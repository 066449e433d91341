"""Positive definite systems in floats, solved by Cholesky's method or by conjugate gradients."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import TypeAlias

import numpy as np

from refsvm._runtime import job
from refsvm._runtime.blocks import on_threads, slices
from refsvm._runtime.threads import all_blas_threads
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices

Operator: TypeAlias = Callable[[Floats], Floats]
"""It multiplies by a matrix, or by the inverse of one."""

THREADED = 4000
"""From this many rows, BLAS's threads are worth the risk that they stall on a busy machine."""


def factored(matrix: Floats) -> Operator:
    """The inverse, by Cholesky's method in place, with as little added to the diagonal as works."""
    from scipy.linalg.lapack import dpotrf, dtrtrs

    if not len(matrix):
        return lambda right: right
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


def conjugate_gradients(
    times: Operator, right: Floats, preconditioner: Operator, accuracy: float, most: float
) -> tuple[Floats, bool]:
    """The solution after at most so many steps, and whether it is that accurate.

    Unlike scipy's, this measures the residual through the preconditioner. So one huge column does
    not hide the errors of all the others.
    """
    solution, residual = np.zeros(right.shape), right
    direction = preconditioner(right)
    error = first = np.vdot(right, direction)
    for _ in range(int(most)):
        if not error > accuracy**2 * first:
            return solution, True
        job.checkpoint()
        product = times(direction)
        length = error / np.vdot(direction, product)
        solution, residual = solution + length * direction, residual - length * product
        scaled, before = preconditioner(residual), error
        error = np.vdot(residual, scaled)
        direction = scaled + error / before * direction
    return solution, False


def weighted_squares(rows: FloatMatrix, root: Floats) -> Floats:
    """rows' diag(root^2) rows, in blocks that stay in the processor's cache."""
    if not isinstance(rows, np.ndarray):
        scaled = rows.multiply(root[:, None]).tocsr()
        return (scaled.T @ scaled).toarray()
    count, width = rows.shape
    size = max(2**16 // width, min(width, 2048))

    def square(part: slice) -> Floats:
        scaled = rows[part] * root[part, None]
        return scaled.T @ scaled

    if count < 4 * size:
        return square(slice(None))
    blocks, threads = slices(count, size), 4 if count * width**2 > 5e7 else 1
    shares = [blocks[first::threads] for first in range(threads)]
    return np.asarray(sum(on_threads(lambda share: sum(map(square, share)), shares)))


def submatrix(matrix: Floats, rows: Indices, columns: Indices, out: Floats | None = None) -> Floats:
    """The same as matrix[np.ix_(rows, columns)], and several times faster."""
    if out is None and len(rows) * matrix.shape[1] < 2**15:
        return matrix.take(rows, axis=0).take(columns, axis=1)
    out = np.empty((len(rows), len(columns))) if out is None else out
    for row, result in zip(rows.tolist(), out, strict=True):
        matrix[row].take(columns, out=result, mode="clip")
    return out
