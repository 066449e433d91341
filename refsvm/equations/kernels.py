"""Section 3: the kernel trick."""

from refsvm.equations._arithmetic import Matrix, Scalar, exp


def polynomial_of_dot(dot: Matrix, degree: int, coef0: Scalar, gamma: Scalar) -> Matrix:
    """The polynomial kernel as a function of the dot product."""
    return (dot * gamma + coef0) ** degree


def rbf_of_distance(squared_distance: Matrix, gamma: Scalar) -> Matrix:
    """The RBF kernel as a function of the squared distance."""
    return exp(-squared_distance * gamma)


def gamma_of_sigma(sigma: Scalar) -> Scalar:
    """The libraries' gamma for the lecture's sigma."""
    return 1 / (2 * sigma**2)
