"""A score for each class, in one problem: Crammer and Singer's SVM, and multinomial regression.

For the first, a matrix has a row for each point and a column for each class, and `own` is 1 in the
column of the row's label. For the second, it has a line for each class.
"""

from refsvm.equations._arithmetic import (
    Entries,
    Matrix,
    Scalar,
    Vector,
    information,
    log_sum_exp,
    whole_power,
)
from refsvm.equations._table import equation


@equation("crammer-singer")
def rival_shortfall(own_score: Entries, score: Entries, margin: Scalar) -> Entries:
    """By how much a row's own score fails to lead another class's by the margin."""
    return score - own_score + margin


@equation("crammer-singer")
def crammer_singer_primal(W: Matrix, xi: Vector, cost: Vector) -> Scalar:
    """W has a row for each class. Each slack must be at least 0, and each of its shortfalls."""
    return whole_power(W, 2).sum() / 2 + (cost * xi).sum()


@equation("crammer-singer")
def crammer_singer_weights(alpha: Matrix, own: Matrix, cost: Vector, X: Matrix) -> Matrix:
    """The W that minimises the Lagrangian, for alphas whose rows sum to their costs."""
    return (cost[:, None] * own - alpha).T @ X  # type: ignore[index]


@equation("crammer-singer")
def crammer_singer_dual(alpha: Matrix, own: Matrix, cost: Vector, X: Matrix) -> Scalar:
    """A lower bound on the primal, for alpha >= 0 whose rows sum to their costs."""
    W = crammer_singer_weights(alpha, own, cost, X)
    return (alpha * (1 - own)).sum() - whole_power(W, 2).sum() / 2


@equation("multinomial")
def multinomial_loss(shortfall: Entries) -> Entries:
    """-log p(the row's label | x), from f_k(x) - f_y(x) in a line for each class k."""
    return log_sum_exp(shortfall)


@equation("multinomial")
def multinomial_primal(norm_squared: Scalar, shortfall: Entries, cost: Entries) -> Scalar:
    """Half of |W|^2, plus each row's loss."""
    return norm_squared / 2 + (cost * multinomial_loss(shortfall)).sum()


@equation("multinomial")
def multinomial_dual(norm_squared: Scalar, chance: Entries, cost: Entries) -> Scalar:
    """The dual, for any chances of the classes, where W = sum of cost * (own - chance) * x."""
    return (cost * information(chance)).sum() - norm_squared / 2
