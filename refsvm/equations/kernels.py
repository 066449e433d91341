"""Section 3: the kernel trick, equations (31)-(33). `X` and `Z` have one point in each row."""

from refsvm.equations._arithmetic import Entries, Matrix, Scalar, Vector, exp, sqrt, whole_power
from refsvm.equations._table import equation


@equation(31)
def quadratic_features(x: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    """phi(x), which lifts a number to three dimensions."""
    one = x**0  # in the arithmetic of x, so that the root of 2 is too
    return one, sqrt(2 * one) * x, whole_power(x, 2)


@equation(32)
def quadratic_kernel(x: Scalar, z: Scalar) -> Scalar:
    """The dot product of phi(x) and phi(z), without building either."""
    return whole_power(1 + x * z, 2)


@equation("mercer")
def linear_kernel(X: Matrix, Z: Matrix) -> Matrix:
    """The dot product of each row of X with each row of Z."""
    return X @ Z.T


@equation(32)
def polynomial_kernel(X: Matrix, Z: Matrix, degree: int) -> Matrix:
    """(32) in any dimension and of any degree."""
    return polynomial_of_dot(linear_kernel(X, Z), degree, 1, 1)


@equation(32)
def polynomial_of_dot(dot: Entries, degree: int, coef0: Scalar, gamma: Scalar) -> Entries:
    """The polynomial kernel as a function of the dot product."""
    return whole_power(dot * gamma + coef0, degree)


@equation(33)
def rbf_kernel(X: Matrix, Z: Matrix, sigma: Scalar) -> Matrix:
    """A bell of width sigma: 1 for equal points, and near 0 for distant ones."""
    difference = X[:, None, :] - Z[None, :, :]
    return rbf_of_distance((difference * difference).sum(axis=2), gamma_of_sigma(sigma))


@equation(33)
def rbf_of_distance(squared_distance: Entries, gamma: Scalar) -> Entries:
    """The RBF kernel as a function of the squared distance."""
    return exp(-squared_distance * gamma)


@equation(33)
def gamma_of_sigma(sigma: Scalar) -> Scalar:
    """The libraries' gamma for the lecture's sigma."""
    return 1 / (2 * sigma**2)


@equation("mercer")
def asymmetry(gram: Matrix) -> Matrix:
    """Zero everywhere when the kernel is symmetric on these points."""
    return gram - gram.T


@equation("mercer")
def quadratic_form(c: Vector, gram: Matrix) -> Scalar:
    """At least zero for every c exactly when the Gram matrix is positive semi-definite."""
    return c @ gram @ c
