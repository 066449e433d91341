"""Newton's system for the linear kernel, solved on its smaller side or by conjugate gradients.

With Z the rows times their signs, the steps satisfy

    damping * alpha + Z w + sign * b = residual,   w - Z' alpha = w_residual,

and, where b is free, sign' alpha = -imbalance.
"""

import numpy as np

from refsvm._numeric.rationals import Array
from refsvm._numeric.sparse import is_dense
from refsvm._runtime import job
from refsvm._runtime.blocks import on_threads, slices
from refsvm._solvers.cholesky import balanced_steps, factored
from refsvm._solvers.points import dense
from refsvm._solvers.program import Newton

FEW_FEATURES = 200
"""Up to here the features' side is taken in any case, since it copes with their scales."""

MAX_SIDE = 8000
"""The largest matrix that is factored."""

SPARSE_COST = 30
"""What one step of a sparse product costs, in BLAS's operations."""


def direct(rows: Array, sign: Array, damping: Array, is_free: bool) -> Newton:
    if rows.shape[1] <= max(rows.shape[0], FEW_FEATURES):
        return _by_features(rows, sign, damping, is_free)
    matrix = dense(rows @ rows.T)
    matrix[np.diag_indices(len(sign))] += damping
    in_alpha = balanced_steps(factored(matrix), sign, is_free)

    def step(residual: Array, imbalance: float, w_residual: Array) -> tuple[Array, float, Array]:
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


def downhill(
    rows: Array, damping: Array, pull: Array, is_free: bool, accuracy: float
) -> tuple[Array, bool]:
    """The step in w, and last in a free b, for residual 0; and whether it is as accurate as asked.

    `pull` is w_residual and the imbalance. Conjugate gradients get as long as a factorisation
    would take, and then that is made. A step that they leave unfinished still leads downhill.
    """
    count, width = rows.shape
    entries = rows.size if is_dense(rows) else rows.nnz
    each = (SPARSE_COST * 2 if is_dense(rows) else SPARSE_COST * 3) * entries + 1e6
    allowed = direct_cost(count, width, entries) / each
    if allowed > 20:
        step, is_done = _by_gradients(rows, damping, pull, is_free, accuracy, min(allowed, 2000))
        if is_done or allowed == np.inf:
            return step, is_done
    newton = direct(rows, np.ones(count), damping, is_free)
    _, b, w = newton(np.zeros(count), pull[width:].sum(), pull[:width])
    return np.append(w, [b] * is_free), True


def _by_features(rows: Array, sign: Array, damping: Array, is_free: bool) -> Newton:
    """The normal equations. A free b is one more column, which the regulariser leaves alone."""
    width, weight = rows.shape[1], 1 / damping
    normal = np.empty((width + is_free, width + is_free))
    normal[:width, :width] = _weighted_squares(rows, np.sqrt(weight))
    normal[range(width), range(width)] += 1
    if is_free:
        normal[width] = normal[:, width] = np.append(weight @ rows, weight.sum())
    solve, signed_weight = factored(normal), sign * weight

    def step(residual: Array, imbalance: float, w_residual: Array) -> tuple[Array, float, Array]:
        coef = residual * signed_weight
        right = coef @ rows + w_residual
        move = solve(np.append(right, coef.sum() + imbalance) if is_free else right)
        b, w = move[width:].sum(), move[:width]
        return residual * weight - signed_weight * (rows @ w + b), b, w

    return step


def _weighted_squares(rows: Array, root: Array) -> Array:
    """rows' diag(root^2) rows, in blocks that stay in the processor's cache."""
    if not is_dense(rows):
        scaled = rows.multiply(root[:, None]).tocsr()
        return (scaled.T @ scaled).toarray()
    size = max(2**16 // rows.shape[1], min(rows.shape[1], 2048))

    def share(part: slice) -> Array:
        total = 0
        for piece in slices(part.stop - part.start, size):
            scaled = rows[part][piece] * root[part][piece, None]
            total += scaled.T @ scaled
        return total

    is_large = rows.size * rows.shape[1] > 2e7
    return sum(on_threads(share, slices(len(root), len(root) // (4 if is_large else 1) + 1)))


def _by_gradients(
    rows: Array, damping: Array, pull: Array, is_free: bool, accuracy: float, most: float
) -> tuple[Array, bool]:
    from scipy.sparse.linalg import LinearOperator, cg

    (count, width), weight, columns = rows.shape, 1 / damping, rows.T

    def times(step: Array) -> Array:
        job.checkpoint()
        coef = weight * (rows @ step[:width] + step[width:].sum())
        return np.append(step[:width] + columns @ coef, [coef.sum()] * is_free)

    if is_dense(rows):
        squares = np.einsum("i,ij,ij->j", weight, rows, rows)
    else:
        squares = weight @ rows.power(2)
    # With more columns than rows, most eigenvalues are 1, and scaling would scatter them.
    scale = np.append(1 + squares * (count > width), [weight.sum()] * is_free)
    shape = (len(pull), len(pull))
    step, unfinished = cg(
        LinearOperator(shape, times, dtype=float),
        pull,
        rtol=accuracy,
        maxiter=int(most),
        M=LinearOperator(shape, lambda residual: residual / scale, dtype=float),
    )
    return step, not unfinished
