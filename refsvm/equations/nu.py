"""Beyond the lecture: the forms that learn their margin, and take a share nu in place of C.

They are on LIBSVM's scale, where a row's multiplier is at most its weight, or C times that.
"""

from refsvm.equations._arithmetic import Matrix, Scalar, Vector, positive_part
from refsvm.equations._table import equation
from refsvm.equations.kernels import quadratic_form
from refsvm.equations.losses import epsilon_insensitive_loss
from refsvm.equations.separable import discriminant, margin, primal_objective


@equation("nu")
def nu_objective(
    w: Vector, b: Scalar, rho: Scalar, X: Matrix, y: Vector, weight: Vector, nu: Scalar
) -> Scalar:
    """(24) with the margin rho in place of 1, and a reward for making it large."""
    slack = positive_part(rho - margin(y, discriminant(w, b, X)))
    return primal_objective(w) - nu * weight.sum() * rho + weight @ slack


@equation("nu", "one-class")
def nu_dual_objective(coef: Vector, gram: Matrix) -> Scalar:
    """(27) without its sum of alpha, which is fixed. `coef` is alpha y, or in one class alpha."""
    return -quadratic_form(coef, gram) / 2


@equation("nu", "one-class")
def share_residual(alpha: Vector, weight: Vector, nu: Scalar) -> Scalar:
    """The dual's new equality: the multipliers sum to the share nu of the weights."""
    return alpha.sum() - nu * weight.sum()


@equation("nu")
def nu_regression_objective(
    w: Vector, b: Scalar, epsilon: Scalar, X: Matrix, y: Vector, cost: Vector, nu: Scalar
) -> Scalar:
    """Regression that pays for the width of its tube. A row's cost is C times its weight."""
    slack = epsilon_insensitive_loss(y - discriminant(w, b, X), epsilon)
    return primal_objective(w) + nu * cost.sum() * epsilon + cost @ slack


@equation("nu")
def nu_regression_dual_objective(coef: Vector, y: Vector, gram: Matrix) -> Scalar:
    """Regression's dual without epsilon. `coef` is the upward multiplier less the downward one."""
    return coef @ y + nu_dual_objective(coef, gram)


@equation("one-class")
def one_class_objective(w: Vector, rho: Scalar, X: Matrix, weight: Vector, nu: Scalar) -> Scalar:
    """Keep the points on the far side of w . x = rho, as far from the origin as may be."""
    slack = positive_part(rho - X @ w)
    return primal_objective(w) - nu * weight.sum() * rho + weight @ slack
