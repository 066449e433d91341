"""One form that covers every problem that refsvm solves. The checker evaluates these functions.

A problem is a list of terms. Term k asks that sign_k * f(x_k) reach target_k, and pays
cost_k * slack_k ** power for falling short. The lecture's (24)-(26) has sign = y, target = 1,
cost = C and power = 1. Regression has two terms for each row, one for each side of the tube.
"""

from refsvm.equations._arithmetic import Scalar, Vector, positive_part, whole_power
from refsvm.equations._table import equation


@equation("general-form")
def term_surplus(f: Vector, sign: Vector, target: Vector) -> Vector:
    """How far each term is beyond its target; negative where it falls short."""
    return sign * f - target


@equation("general-form")
def general_primal(norm_squared: Scalar, surplus: Vector, cost: Vector, power: int) -> Scalar:
    """Half of |w|^2, plus what every term pays for its least slack."""
    return norm_squared / 2 + (cost * whole_power(positive_part(-surplus), power)).sum()


@equation("general-form")
def general_dual(norm_squared: Scalar, alpha: Vector, target: Vector) -> Scalar:
    """The dual for power 1 and for the hard margin, with w = sum of alpha * sign * phi(x)."""
    return (alpha * target).sum() - norm_squared / 2


@equation("general-form")
def squared_loss_dual(norm_squared: Scalar, alpha: Vector, target: Vector, cost: Vector) -> Scalar:
    """The dual for power 2, where a quadratic penalty takes the place of alpha <= cost."""
    return general_dual(norm_squared, alpha, target) - (whole_power(alpha, 2) / cost).sum() / 4
