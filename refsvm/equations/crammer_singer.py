"""Crammer and Singer's SVM. A matrix has a row for each point, and a column for each class.

`own` is 1 in the column of the row's label, and 0 elsewhere.
"""

from refsvm.equations._arithmetic import Matrix, Scalar, Vector, whole_power
from refsvm.equations._table import equation


@equation("crammer-singer")
def rival_shortfall(own_score: Vector, score: Vector, margin: Scalar) -> Vector:
    """By how much a row's own score fails to lead another class's by the margin."""
    return score - own_score + margin


@equation("crammer-singer")
def crammer_singer_primal(W: Matrix, xi: Vector, cost: Vector) -> Scalar:
    """W has a row for each class. Each slack must be at least 0, and each of its shortfalls."""
    return whole_power(W, 2).sum() / 2 + (cost * xi).sum()


@equation("crammer-singer")
def crammer_singer_weights(alpha: Matrix, own: Matrix, cost: Vector, X: Matrix) -> Matrix:
    """The W that minimises the Lagrangian, for alphas whose rows sum to their costs."""
    return (cost[:, None] * own - alpha).T @ X


@equation("crammer-singer")
def crammer_singer_dual(alpha: Matrix, own: Matrix, cost: Vector, X: Matrix) -> Scalar:
    """A lower bound on the primal, for alpha >= 0 whose rows sum to their costs."""
    W = crammer_singer_weights(alpha, own, cost, X)
    return (alpha * (1 - own)).sum() - whole_power(W, 2).sum() / 2
