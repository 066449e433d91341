"""Newton's systems, solved by Cholesky's method or by conjugate gradients.

The linear kernel's is solved on its smaller side. With Z the rows times their signs, its
steps satisfy

    damping * alpha + Z w + sign * (b covers) = residual,   w - Z' alpha = w_residual,

and covers (sign * alpha) = -imbalance, where `covers` has a line for each offset.
"""

from collections.abc import Callable
from contextlib import nullcontext
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from refsvm._runtime import job
from refsvm._runtime.blocks import on_threads, slices
from refsvm._runtime.threads import all_blas_threads
from refsvm._solvers.points import scaled_columns
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats
from refsvm._trusted.arithmetic.sparse import dense, is_dense, row_squares

Newton: TypeAlias = Callable[[Floats, Floats, Floats], tuple[Floats, Floats, Floats]]
"""From the residuals of the terms, the equalities and w, the steps in alpha, b and w."""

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


Solver: TypeAlias = Callable[[Floats], Floats]
"""It multiplies by the inverse of a matrix."""

MOST_APART = 32

FEW_FEATURES = 200
"""Up to here the features' side is taken in any case, since it copes with their scales."""

MAX_SIDE = 8000
"""The largest matrix that is factored."""

SPARSE_COST = 30
"""What one step of a sparse product costs, in BLAS's operations."""


class System(NamedTuple):
    rows: FloatMatrix
    damping: Floats
    covers: Floats
    excess: Floats
    """For each column, how far it is outsized."""


def cheapest(system: System, sign: Floats) -> Newton:
    """For the free terms of a wide problem, conjugate gradients take some 200 steps in all."""
    count, width = system.rows.shape
    if count < width and _steps_for_direct(system.rows) > 200:
        return _by_terms(system, sign, _iterated)
    return direct(system, sign)


def direct(system: System, sign: Floats) -> Newton:
    if _is_tall(system.rows):
        return _by_features(system, sign)
    return _by_terms(system, sign, _factored)


def _is_tall(rows: FloatMatrix) -> bool:
    return bool(rows.shape[1] <= max(rows.shape[0], FEW_FEATURES))


def _by_terms(
    system: System, sign: Floats, inverse: Callable[[FloatMatrix, Floats], Solver]
) -> Newton:
    """Outsized columns would swamp rows rows', so they are solved for with the offsets."""
    rows, damping, covers, excess = system
    apart = np.flatnonzero(excess > 1)
    apart = apart[np.argsort(-excess[apart])[:MOST_APART]]
    lines, penalty = covers, np.append(np.zeros(len(covers)), np.ones(len(apart)))
    if len(apart):
        lines = np.vstack([covers, dense(rows[:, apart]).T])
        rows = scaled_columns(
            rows, np.isin(np.arange(len(excess)), apart, invert=True).astype(float)
        )
    in_alpha = balanced_steps(inverse(rows, damping), sign, lines, penalty)

    def step(
        residual: Floats, imbalance: Floats, w_residual: Floats
    ) -> tuple[Floats, Floats, Floats]:
        wanting = np.append(imbalance, w_residual[apart])
        alpha, b, _ = in_alpha(residual - sign * (rows @ w_residual), wanting, w_residual)
        w = w_residual + (alpha * sign) @ rows
        w[apart] = b[len(covers) :]
        return alpha, b[: len(covers)], w

    return step


def direct_cost(count: int, width: int, entries: float) -> float:
    """Roughly the operations of `direct`, for that many rows and nonzero entries."""
    side = min(count, width)
    if side > MAX_SIDE:
        return np.inf
    products = entries * side
    if entries < count * width:
        products = SPARSE_COST * (4 * entries**2 / max(count, width) + 4 * side**2)
    return side**3 / 3 + products


def downhill(system: System, pull: Floats) -> Floats:
    """Roughly the step in w, and then in the offsets, for residual 0.

    `pull` is w_residual and the imbalance. Conjugate gradients get as long as a factorisation
    would take, and then that is made. A step that they leave unfinished still leads downhill.
    """
    rows, damping, covers, _ = system
    count, width = rows.shape
    allowed = _steps_for_direct(rows)
    if allowed > 20:
        step, is_done = _by_gradients(system, pull, min(allowed, 2000))
        if is_done or allowed == np.inf:
            return step
    if _is_tall(rows):
        return factored(_normal(rows, 1 / damping, covers))(pull)
    newton = direct(system, np.ones(count))
    _, b, w = newton(np.zeros(count), pull[width:], pull[:width])
    return np.append(w, b)


def _steps_for_direct(rows: FloatMatrix) -> float:
    """How many steps of conjugate gradients cost as much as `direct`."""
    each = SPARSE_COST * (2 if is_dense(rows) else 3) * rows.size + 1e6
    return direct_cost(rows.shape[0], rows.shape[1], rows.size) / each


def _factored(rows: FloatMatrix, damping: Floats) -> Solver:
    matrix = dense(rows @ rows.T)
    matrix[np.diag_indices(len(damping))] += damping
    return factored(matrix)


def _iterated(rows: FloatMatrix, damping: Floats) -> Solver:
    columns, scale = rows.T, row_squares(rows) + damping

    def times(coef: Floats) -> Floats:
        return rows @ (columns @ coef) + damping * coef

    return lambda right: conjugate_gradients(times, right, by_scale(scale), 1e-7, 1000)[0]


def _normal(rows: FloatMatrix, weight: Floats, covers: Floats) -> Floats:
    """The normal equations. Each offset is one more column, which the regulariser leaves alone."""
    width, size = rows.shape[1], rows.shape[1] + len(covers)
    normal = weighted_squares(rows, np.sqrt(weight))
    normal.flat[:: width + 1] += 1
    if not len(covers):
        return normal
    bordered, weighted = np.empty((size, size)), covers * weight
    bordered[:width, :width], bordered[width:, width:] = normal, np.diag(_totals(weighted))
    bordered[width:, :width] = weighted @ rows
    bordered[:width, width:] = bordered[width:, :width].T
    return bordered


def _by_features(system: System, sign: Floats) -> Newton:
    rows, damping, covers, _ = system
    width, weight = rows.shape[1], 1 / damping
    solve, signed_weight = factored(_normal(rows, weight, covers)), sign * weight

    def step(
        residual: Floats, imbalance: Floats, w_residual: Floats
    ) -> tuple[Floats, Floats, Floats]:
        coef = residual * signed_weight
        right = coef @ rows + w_residual
        move = solve(np.append(right, covers @ coef + imbalance))
        b, w = move[width:], move[:width]
        return residual * weight - signed_weight * (rows @ w + np.dot(b, covers)), b, w

    return step


def _totals(weighted: Floats) -> Floats:
    """An offset that covers no term with any weight gets 1, to keep the system regular."""
    totals = weighted.sum(axis=1)
    return np.where(totals > 0, totals, 1.0)


def weighted_squares(rows: FloatMatrix, root: Floats) -> Floats:
    """rows' diag(root^2) rows, in blocks that stay in the processor's cache."""
    if not isinstance(rows, np.ndarray):
        scaled = rows.multiply(root[:, None]).tocsr()
        return (scaled.T @ scaled).toarray()
    size = max(2**16 // rows.shape[1], min(rows.shape[1], 2048))
    if len(rows) < 4 * size:
        scaled = rows * root[:, None]
        return scaled.T @ scaled

    def share(part: slice) -> Floats:
        total = np.zeros((rows.shape[1],) * 2)
        for piece in slices(part.stop - part.start, size):
            scaled = rows[part][piece] * root[part][piece, None]
            total += scaled.T @ scaled
        return total

    pieces = min(max(1, len(root) // (2 * size)), 4) if rows.size * rows.shape[1] > 5e7 else 1
    parts = slices(len(root), len(root) // pieces + 1)
    return reduce(np.add, on_threads(share, parts))


def _by_gradients(system: System, pull: Floats, most: float) -> tuple[Floats, bool]:
    rows, damping, covers, excess = system
    (count, width), weight, columns = rows.shape, 1 / damping, rows.T

    def times(step: Floats) -> Floats:
        coef = weight * (rows @ step[:width] + np.dot(step[width:], covers))
        return np.append(step[:width] + columns @ coef, covers @ coef)

    if isinstance(rows, np.ndarray):
        squares = np.einsum("i,ij,ij->j", weight, rows, rows)
    else:
        squares = weight @ rows.power(2)
    # With more columns than rows, most eigenvalues are 1, and scaling would scatter them.
    scale = np.append(1 + squares * ((count > width) | (excess > 1)), _totals(covers * weight))
    unit = np.append(excess, np.ones(len(covers)))
    step, is_done = conjugate_gradients(
        lambda step: times(step / unit) / unit,
        pull / unit,
        by_scale(scale / unit**2),
        0.03,
        int(most),
    )
    return step / unit, is_done


def by_scale(diagonal: Floats) -> Solver:
    return lambda right: right / diagonal


def conjugate_gradients(
    times: Callable[[Floats], Floats], right: Floats, rough: Solver, accuracy: float, most: int
) -> tuple[Floats, bool]:
    """`rough` is the preconditioner. Gives the solution, and whether it is accurate."""
    from scipy.sparse.linalg import LinearOperator, cg

    shape = (len(right), len(right))
    step, unfinished = cg(
        LinearOperator(shape, times, dtype=float),
        right,
        rtol=accuracy,
        maxiter=most,
        M=LinearOperator(shape, rough, dtype=float),
        callback=lambda _: job.checkpoint(),
    )
    return step, not unfinished
