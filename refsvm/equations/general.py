"""One form that covers every problem that refsvm solves. The checker evaluates these functions.

A problem is a list of terms. Term k asks that sign_k * f(x_k) reach target_k, and pays
cost_k * slack_k ** power for falling short. The lecture's (24)-(26) has sign = y, target = 1,
cost = C and power = 1. Regression has two terms for each row, one for each side of the tube.

Logistic regression changes the loss. The elastic net takes the place of |w|^2 / 2, and sets some
weights to exactly 0.
"""

from refsvm.equations._arithmetic import Entries, Scalar, entropy, positive_part, whole_power
from refsvm.equations._table import equation
from refsvm.equations.losses import logistic_loss


@equation("general-form")
def term_surplus(f: Entries, sign: Entries, target: Entries) -> Entries:
    """How far each term is beyond its target; negative where it falls short."""
    return sign * f - target


@equation("general-form")
def general_primal(norm_squared: Scalar, surplus: Entries, cost: Entries, power: int) -> Scalar:
    """Half of |w|^2, plus what every term pays for its least slack."""
    return norm_squared / 2 + (cost * whole_power(positive_part(-surplus), power)).sum()


@equation("general-form")
def general_dual(norm_squared: Scalar, alpha: Entries, target: Entries) -> Scalar:
    """The dual for power 1 and for the hard margin, with w = sum of alpha * sign * phi(x)."""
    return (alpha * target).sum() - norm_squared / 2


@equation("general-form")
def squared_loss_dual(
    norm_squared: Scalar, alpha: Entries, target: Entries, cost: Entries
) -> Scalar:
    """The dual for power 2, where a quadratic penalty takes the place of alpha <= cost."""
    return general_dual(norm_squared, alpha, target) - (whole_power(alpha, 2) / cost).sum() / 4


@equation("sparse-penalties")
def elastic_net(w: Entries, l1_ratio: Scalar) -> Scalar:
    """A mixture of |w|_1 and |w|^2 / 2. At a ratio of 1 it is the L1 penalty."""
    return l1_ratio * abs(w).sum() + (1 - l1_ratio) * whole_power(w, 2).sum() / 2


@equation("sparse-penalties")
def elastic_net_conjugate(sums: Entries, l1_ratio: Scalar) -> Scalar:
    """What the dual pays for sums = sum of alpha * y * x, at a ratio below 1.

    At a ratio of 1 it pays nothing, but no sum may exceed 1 in size.
    """
    return whole_power(positive_part(abs(sums) - l1_ratio), 2).sum() / (2 * (1 - l1_ratio))


@equation("logistic")
def logistic_primal(norm_squared: Scalar, surplus: Entries, cost: Entries) -> Scalar:
    """Half of |w|^2, plus each term's logistic loss. With targets of 0, a surplus is y f(x)."""
    return norm_squared / 2 + (cost * logistic_loss(surplus)).sum()


@equation("logistic")
def logistic_dual(norm_squared: Scalar, alpha: Entries, target: Entries, cost: Entries) -> Scalar:
    """The dual, for 0 <= alpha <= cost. At the optimum alpha / cost is p(the other label | x)."""
    return general_dual(norm_squared, alpha, target) + (cost * entropy(alpha / cost)).sum()
