"""Beyond the lecture: logistic regression, as the general form with another loss."""

from refsvm.equations._arithmetic import Scalar, Vector, entropy
from refsvm.equations._table import equation
from refsvm.equations.general import general_dual
from refsvm.equations.losses import logistic_loss


@equation("logistic")
def logistic_primal(norm_squared: Scalar, surplus: Vector, cost: Vector) -> Scalar:
    """Half of |w|^2, plus each term's logistic loss. With targets of 0, a surplus is y f(x)."""
    return norm_squared / 2 + (cost * logistic_loss(surplus)).sum()


@equation("logistic")
def logistic_dual(norm_squared: Scalar, alpha: Vector, target: Vector, cost: Vector) -> Scalar:
    """The dual, for 0 <= alpha <= cost. At the optimum alpha / cost is p(the other label | x)."""
    return general_dual(norm_squared, alpha, target) + (cost * entropy(alpha / cost)).sum()
