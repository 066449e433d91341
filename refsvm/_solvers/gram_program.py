"""Any kernel's program, through a dense matrix."""

import numpy as np

from refsvm._solvers.cholesky import balanced_steps, factored
from refsvm._solvers.points import float_points, submatrix
from refsvm._solvers.program import Iterate, Newton, Program
from refsvm._trusted.arithmetic.rationals import Array, approximate, nearest
from refsvm._trusted.arithmetic.sparse import dense, is_dense, row_squares
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import RBF, Gram


class GramProgram(Program):
    def __init__(self, terms: Terms, gram: Array) -> None:
        super().__init__(terms)
        self.K = np.tile(gram, (2, 2)) if terms.two_sided else gram
        self.diagonal = self.K.diagonal()

    @property
    def Q(self) -> Array:
        return self.K * self.sign * self.sign[:, None]

    def margins(self, point: Iterate) -> Array:
        return self.sign * (self.K @ (self.sign * point.alpha))

    def newton(self, chosen: Array | slice, damping: Array) -> Newton:
        matrix = self.K.copy() if isinstance(chosen, slice) else submatrix(self.K, chosen, chosen)
        matrix[np.diag_indices(len(matrix))] += damping
        return balanced_steps(factored(matrix), self.sign[chosen], self.is_balanced)


def float_gram(terms: Terms, given: Gram) -> Array:
    """K on the live rows. Where b is free, any a_i + a_j may be taken off K_ij, and is."""
    kernel = terms.kernel
    if kernel._is_table:
        gram = approximate(given.table[np.ix_(terms.live, terms.live)])
        gram = gram + given.delta * np.eye(len(terms.live))
    elif isinstance(kernel, RBF):
        gram = np.expm1(_squared_distances(float_points(terms)[0]) * -nearest(kernel.gamma))
        gram += not terms.intercept.is_balanced
    else:
        points = float_points(terms)[0]
        gram = kernel._value(dense(points @ points.T), nearest)
    if not terms.intercept.is_balanced:
        return gram + nearest(terms.intercept.constant)
    means = gram.mean(axis=0)
    return gram - means - means[:, None] + means.mean()


def _squared_distances(points: Array) -> Array:
    if is_dense(points) and len(points) * points.size <= 2**23:
        # Importing scipy.spatial would take longer than this does.
        return np.array([row_squares(points - point) for point in points])
    if is_dense(points):
        from scipy.spatial.distance import pdist, squareform

        return squareform(pdist(points, "sqeuclidean"))
    lengths = row_squares(points)
    return (lengths + lengths[:, None] - 2 * dense(points @ points.T)).clip(0)
