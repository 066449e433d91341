"""Newton's system for the linear kernel, solved on its smaller side or by conjugate gradients.

With Z the rows times their signs, the steps satisfy

    damping * alpha + Z w + sign * (b covers) = residual,   w - Z' alpha = w_residual,

and covers (sign * alpha) = -imbalance, where `covers` has a line for each offset.
"""

from collections.abc import Callable
from functools import reduce

import numpy as np

from refsvm._runtime import job
from refsvm._runtime.blocks import on_threads, slices
from refsvm._solvers.programs.cholesky import balanced_steps, factored
from refsvm._solvers.programs.program import Newton
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats
from refsvm._trusted.arithmetic.sparse import dense, is_dense, row_squares

FEW_FEATURES = 200
"""Up to here the features' side is taken in any case, since it copes with their scales."""

MAX_SIDE = 8000
"""The largest matrix that is factored."""

SPARSE_COST = 30
"""What one step of a sparse product costs, in BLAS's operations."""


def cheapest(rows: FloatMatrix, sign: Floats, damping: Floats, covers: Floats) -> Newton:
    """For the free terms of a wide problem, conjugate gradients take some 200 steps in all."""
    count, width = rows.shape
    if count < width and _steps_for_direct(rows) > 200:
        return _by_terms(rows, sign, _iterated(rows, damping), covers)
    return direct(rows, sign, damping, covers)


def direct(rows: FloatMatrix, sign: Floats, damping: Floats, covers: Floats) -> Newton:
    if rows.shape[1] <= max(rows.shape[0], FEW_FEATURES):
        return _by_features(rows, sign, damping, covers)
    matrix = dense(rows @ rows.T)
    matrix[np.diag_indices(len(sign))] += damping
    return _by_terms(rows, sign, factored(matrix), covers)


def _by_terms(
    rows: FloatMatrix, sign: Floats, solve: Callable[[Floats], Floats], covers: Floats
) -> Newton:
    """`solve` inverts rows rows' + diag(damping)."""
    in_alpha = balanced_steps(solve, sign, covers)

    def step(
        residual: Floats, imbalance: Floats, w_residual: Floats
    ) -> tuple[Floats, Floats, Floats]:
        alpha, b, _ = in_alpha(residual - sign * (rows @ w_residual), imbalance, w_residual)
        return alpha, b, w_residual + (alpha * sign) @ rows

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


def downhill(rows: FloatMatrix, damping: Floats, pull: Floats, covers: Floats) -> Floats:
    """Roughly the step in w, and then in the offsets, for residual 0.

    `pull` is w_residual and the imbalance. Conjugate gradients get as long as a factorisation
    would take, and then that is made. A step that they leave unfinished still leads downhill.
    """
    count, width = rows.shape
    allowed = _steps_for_direct(rows)
    if allowed > 20:
        step, is_done = _by_gradients(rows, damping, pull, covers, min(allowed, 2000))
        if is_done or allowed == np.inf:
            return step
    newton = direct(rows, np.ones(count), damping, covers)
    _, b, w = newton(np.zeros(count), pull[width:], pull[:width])
    return np.append(w, b)


def _steps_for_direct(rows: FloatMatrix) -> float:
    """How many steps of conjugate gradients cost as much as `direct`."""
    each = SPARSE_COST * (2 if is_dense(rows) else 3) * rows.size + 1e6
    return direct_cost(rows.shape[0], rows.shape[1], rows.size) / each


def _iterated(rows: FloatMatrix, damping: Floats) -> Callable[[Floats], Floats]:
    columns, scale = rows.T, row_squares(rows) + damping

    def times(coef: Floats) -> Floats:
        return rows @ (columns @ coef) + damping * coef

    return lambda right: _conjugate_gradients(times, right, scale, 1e-7, 1000)[0]


def _by_features(rows: FloatMatrix, sign: Floats, damping: Floats, covers: Floats) -> Newton:
    """The normal equations. Each offset is one more column, which the regulariser leaves alone."""
    width, weight = rows.shape[1], 1 / damping
    normal = np.empty((width + len(covers), width + len(covers)))
    normal[:width, :width] = _weighted_squares(rows, np.sqrt(weight))
    normal[range(width), range(width)] += 1
    weighted = covers * weight
    normal[width:] = np.c_[weighted @ rows, np.diag(_totals(weighted))]
    normal[:, width:] = normal[width:].T
    solve, signed_weight = factored(normal), sign * weight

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


def _weighted_squares(rows: FloatMatrix, root: Floats) -> Floats:
    """rows' diag(root^2) rows, in blocks that stay in the processor's cache."""
    if not isinstance(rows, np.ndarray):
        scaled = rows.multiply(root[:, None]).tocsr()
        return (scaled.T @ scaled).toarray()
    size = max(2**16 // rows.shape[1], min(rows.shape[1], 2048))

    def share(part: slice) -> Floats:
        total = np.zeros((rows.shape[1],) * 2)
        for piece in slices(part.stop - part.start, size):
            scaled = rows[part][piece] * root[part][piece, None]
            total += scaled.T @ scaled
        return total

    is_large = rows.size * rows.shape[1] > 2e7
    parts = slices(len(root), len(root) // (4 if is_large else 1) + 1)
    return reduce(np.add, on_threads(share, parts))


def _by_gradients(
    rows: FloatMatrix, damping: Floats, pull: Floats, covers: Floats, most: float
) -> tuple[Floats, bool]:
    (count, width), weight, columns = rows.shape, 1 / damping, rows.T

    def times(step: Floats) -> Floats:
        coef = weight * (rows @ step[:width] + np.dot(step[width:], covers))
        return np.append(step[:width] + columns @ coef, covers @ coef)

    if isinstance(rows, np.ndarray):
        squares = np.einsum("i,ij,ij->j", weight, rows, rows)
    else:
        squares = weight @ rows.power(2)
    # With more columns than rows, most eigenvalues are 1, and scaling would scatter them.
    scale = np.append(1 + squares * (count > width), _totals(covers * weight))
    return _conjugate_gradients(times, pull, scale, 0.03, int(most))


def _conjugate_gradients(
    times: Callable[[Floats], Floats], right: Floats, scale: Floats, accuracy: float, most: int
) -> tuple[Floats, bool]:
    from scipy.sparse.linalg import LinearOperator, cg

    shape = (len(right), len(right))
    step, unfinished = cg(
        LinearOperator(shape, times, dtype=float),
        right,
        rtol=accuracy,
        maxiter=most,
        M=LinearOperator(shape, lambda residual: residual / scale, dtype=float),
        callback=lambda _: job.checkpoint(),
    )
    return step, not unfinished
