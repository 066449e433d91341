"""Any kernel's program, through a dense matrix."""

import numpy as np

from refsvm._solvers.programs.cholesky import balanced_steps, factored
from refsvm._solvers.programs.points import float_points, submatrix
from refsvm._solvers.programs.program import Iterate, Newton, Program
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.sparse import dense, is_dense, row_squares
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram


class GramProgram(Program):
    def __init__(self, terms: Terms, gram: Gram) -> None:
        super().__init__(terms)
        K = np.nan_to_num(_float_gram(terms, gram), copy=False)
        self.K = np.tile(K, (2, 2)) if terms.two_sided else K
        self.diagonal = self.K.diagonal()

    @property
    def Q(self) -> Floats:
        return self.K * self.sign * self.sign[:, None]

    def margins(self, point: Iterate) -> Floats:
        return self.sign * (self.K @ (self.sign * point.alpha))

    def newton(self, chosen: Indices | slice, damping: Floats) -> Newton:
        matrix = self.K.copy() if isinstance(chosen, slice) else submatrix(self.K, chosen, chosen)
        matrix[np.diag_indices(len(matrix))] += damping
        return balanced_steps(factored(matrix), self.sign[chosen], self.covers[:, chosen])


def _float_gram(terms: Terms, given: Gram) -> Floats:
    """K on the live rows. Where b is free, any a_i + a_j may be taken off K_ij, and is."""
    kernel = terms.kernel
    if kernel._is_table:
        gram = approximate(given.table[np.ix_(terms.live, terms.live)])
        gram = gram + given.delta * np.eye(len(terms.live))
    elif kernel._decay is not None:
        gram = np.expm1(_squared_distances(float_points(terms)[0]) * -nearest(kernel._decay))
        gram += not terms.intercept.is_balanced
    else:
        points = float_points(terms)[0]
        pairs = _squared_distances(points) if kernel._is_radial else dense(points @ points.T)
        gram = kernel._value(pairs, nearest)
    if not terms.intercept.is_balanced:
        return gram + nearest(terms.intercept.constant)
    means = gram.mean(axis=0)
    return gram - means - means[:, None] + means.mean()


def _squared_distances(points: FloatMatrix) -> Floats:
    if is_dense(points) and len(points) * points.size <= 2**23:
        # Importing scipy.spatial would take longer than this does.
        return np.array([row_squares(points - point) for point in points])
    if is_dense(points):
        from scipy.spatial.distance import pdist, squareform

        return squareform(pdist(points, "sqeuclidean"))
    lengths = row_squares(points)
    return (lengths + lengths[:, None] - 2 * dense(points @ points.T)).clip(0)
