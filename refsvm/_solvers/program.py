"""The dual as a float64 quadratic program, and the two ways of holding its matrix.

    min alpha' (Q + diag(ridge)) alpha / 2 - target' alpha,   0 <= alpha <= upper,

with sign' alpha = 0 where b is free, and Q = sign sign' * K.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from refsvm._core.kernels import RBF, Linear, Polynomial
from refsvm._core.space import centre_of
from refsvm._core.terms import Terms
from refsvm._core.witness import Witness
from refsvm._numeric.rationals import Array, approximate, nearest
from refsvm.equations.kernels import polynomial_of_dot

Newton: TypeAlias = Callable[[Array, float, Array], tuple[Array, float, Array]]
"""From the residuals of the terms, the balance and w, the steps in alpha, b and w."""


@dataclass(frozen=True)
class Iterate:
    alpha: Array
    b: float
    w: Array
    """Kept apart from alpha, whose sum can cancel badly. Empty for a Gram matrix."""


class Program:
    """What the two forms share. `terms` selects the terms that a method works on."""

    def __init__(self, terms: Terms) -> None:
        self.terms, self.sign = terms, terms.sign
        self.target = terms.target(_floats)
        self.cost = np.full(len(terms), np.inf) if terms.is_hard else terms.cost(_floats)
        self.upper = self.cost if terms.is_boxed else np.full(len(terms), np.inf)
        self.ridge = 0.5 / self.cost if terms.power == 2 else np.zeros(len(terms))

    width = 0
    """The length of an iterate's w."""

    diagonal: Array

    def margins(self, point: Iterate) -> Array:
        """sign * <w, phi(x)> for each term."""
        raise NotImplementedError

    def w_residual(self, point: Iterate) -> Array:
        """What alpha sums to, less w."""
        return point.w

    def newton(self, chosen: Array | slice, damping: Array) -> Newton:
        """Factor Q + diag(damping) on the chosen terms."""
        raise NotImplementedError

    def slopes(self, point: Iterate) -> Array:
        """Zero at the optimum where alpha is inside its box, positive at 0, negative at the top."""
        return self.margins(point) + self.sign * point.b + self.ridge * point.alpha - self.target

    def witness(self, point: Iterate) -> Witness:
        return Witness(point.alpha)


class FeatureProgram(Program):
    """The linear kernel, through normal equations with one row for each feature."""

    def __init__(self, terms: Terms) -> None:
        super().__init__(terms)
        features = dense_points(terms)
        if terms.constant:
            features = np.c_[features, np.full(len(features), nearest(terms.intercept_scaling))]
        self.width = features.shape[1]
        # A free b is one more column, which the regulariser leaves alone.
        self.design = np.ones((len(terms), self.width + terms.is_free))
        self.design[:, : self.width] = features[terms.point] if terms.is_regression else features
        self.design *= self.sign[:, None]
        self.signed = self.design[:, : self.width]
        self.diagonal = np.einsum("ij,ij->i", self.signed, self.signed)

    def margins(self, point: Iterate) -> Array:
        return self.signed @ point.w

    def w_residual(self, point: Iterate) -> Array:
        return point.alpha @ self.signed - point.w

    def newton(self, chosen: Array | slice, damping: Array) -> Newton:
        design, width = self.design[chosen], self.width
        weighted = design / np.sqrt(damping)[:, None]
        normal = weighted.T @ weighted
        normal[range(width), range(width)] += 1
        solve = factored(normal)

        def step(
            residual: Array, imbalance: float, w_residual: Array
        ) -> tuple[Array, float, Array]:
            right = (residual / damping) @ design
            right[:width] += w_residual
            right[width:] += imbalance
            move = solve(right)
            return (residual - design @ move) / damping, move[width:].sum(), move[:width]

        return step

    def witness(self, point: Iterate) -> Witness:
        columns = self.terms.X.shape[1]
        b = point.w[columns:].sum() * nearest(self.terms.intercept_scaling)
        return Witness(point.alpha, point.w[:columns], float(b))


class GramProgram(Program):
    """Any kernel, through its whole Gram matrix."""

    def __init__(self, terms: Terms, gram: Array) -> None:
        super().__init__(terms)
        if terms.is_regression:
            gram = np.tile(gram, (2, 2))
        self.Q = gram * self.sign * self.sign[:, None]
        self.diagonal = self.Q.diagonal()

    def margins(self, point: Iterate) -> Array:
        return self.Q @ point.alpha

    def newton(self, chosen: Array | slice, damping: Array) -> Newton:
        sign, matrix = self.sign[chosen], self.Q[chosen][:, chosen].copy()
        matrix[np.diag_indices(len(sign))] += damping
        solve = factored(matrix)
        along = solve(sign) if self.terms.is_free else None

        def step(
            residual: Array, imbalance: float, w_residual: Array
        ) -> tuple[Array, float, Array]:
            move = solve(residual)
            if along is None:
                return move, 0.0, w_residual
            b = (sign @ move + imbalance) / (sign @ along)
            return move - b * along, b, w_residual

        return step


def factored(matrix: Array) -> Callable[[Array], Array]:
    """Cholesky, with as little added to the diagonal as lets it finish."""
    from scipy.linalg.lapack import dpotrf, dpotrs

    for jitter in (0, 1e-15, 1e-13, 1e-11, 1e-8):
        matrix[np.diag_indices(len(matrix))] *= 1 + jitter
        factor, failed = dpotrf(matrix, lower=True, clean=False)
        if not failed:
            return lambda right, factor=factor: dpotrs(factor, right, lower=True)[0]  # type: ignore[misc]
    raise np.linalg.LinAlgError("the Newton system is not positive definite")


def dense_points(terms: Terms) -> Array:
    """The live rows as floats, centred where that leaves the problem as it is."""
    points = approximate(terms.points)
    points = points if isinstance(points, np.ndarray) else points.toarray()
    may_move = isinstance(terms.kernel, RBF) or (terms.is_free and terms.kernel == Linear())
    origin = centre_of(points) if may_move else None
    return points if origin is None else points - origin


def float_gram(terms: Terms, table: Array, delta: float) -> Array:
    """K on the live rows. Where b is free, any a_i + a_j may be taken off K_ij, and is."""
    kernel = terms.kernel
    if table is not None:
        gram = approximate(table[np.ix_(terms.live, terms.live)]) + delta * np.eye(len(terms.live))
    elif isinstance(kernel, RBF):
        from scipy.spatial.distance import cdist

        points = dense_points(terms)
        gram = np.expm1(cdist(points, points, "sqeuclidean") * -nearest(kernel.gamma))
        gram += not terms.is_free
    else:
        is_sparse = not isinstance(terms.points, np.ndarray)
        points = terms.points if is_sparse else dense_points(terms)
        gram = (points @ points.T).toarray() if is_sparse else points @ points.T
        if isinstance(kernel, Polynomial):
            gram = polynomial_of_dot(
                gram, kernel.degree, nearest(kernel.coef0), nearest(kernel.gamma)
            )
    if not terms.is_free:
        return gram + nearest(terms.constant)
    means = gram.mean(axis=0)
    return gram - means - means[:, None] + means.mean()


def _floats(numbers: Array) -> Array:
    return approximate(np.asarray(numbers))
