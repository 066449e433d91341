"""Section 1: the linearly separable case, equations (1)-(22).

`X` has one point in each row, and may be a single point. `y` holds labels -1 and 1. `gram[j, i]` is
the dot product, or the kernel, of training point j with point i.
"""

from typing import Literal, NamedTuple

from refsvm.equations._arithmetic import (
    Entries,
    Matrix,
    Result,
    Scalar,
    Vector,
    sign,
    smallest,
    sqrt,
)
from refsvm.equations._table import equation


class Program(NamedTuple):
    """A problem evaluated at a point, which is feasible if each residual is what its field says."""

    sense: Literal["min", "max"]
    objective: Result
    at_least_zero: tuple[Result, ...]
    zero: tuple[Result, ...] = ()


@equation(1, 16)
def discriminant(w: Vector, b: Scalar, X: Matrix) -> Vector:
    """f(x): zero on the decision boundary, and positive on the side that w points to."""
    return w @ X.T + b


@equation("classification")
def classify(f: Entries) -> Entries:
    """The label that a value of f stands for; 0 on the boundary, where the lecture has no rule."""
    return sign(f)


@equation("margin")
def margin(y: Entries, f: Entries) -> Entries:
    """y f(x): positive where the point is classified correctly."""
    return y * f


@equation("margin")
def projection_length(w: Vector, X: Matrix) -> Vector:
    """How far from the origin x falls when it is projected on the direction of w."""
    return w @ X.T / sqrt(w @ w)


@equation(2)
def distance(w: Vector, b: Scalar, X: Matrix, y: Vector) -> Vector:
    """The distance from each point to the boundary; negative on the wrong side."""
    return margin(y, discriminant(w, b, X)) / sqrt(w @ w)


@equation(3)
def smallest_distance(w: Vector, b: Scalar, X: Matrix, y: Vector) -> Scalar:
    """The distance of the closest point, which the SVM makes as large as it can."""
    return smallest(distance(w, b, X, y))


@equation(4)
def closest_point_residual(w: Vector, b: Scalar, X: Matrix, y: Vector) -> Scalar:
    """Zero when w and b are scaled so that the closest point has margin 1."""
    return smallest(margin(y, discriminant(w, b, X))) - 1


@equation(5, 7, 9, 19)
def margin_residual(w: Vector, b: Scalar, X: Matrix, y: Vector) -> Vector:
    """At least zero for each point whose margin is at least 1."""
    return margin(y, discriminant(w, b, X)) - 1


@equation(6)
def inverse_norm(w: Vector) -> Scalar:
    """The distance from the boundary to the planes f = 1 and f = -1."""
    return 1 / sqrt(w @ w)


@equation(6, 7)
def widest_margin(w: Vector, b: Scalar, X: Matrix, y: Vector) -> Program:
    """Make the band between f = -1 and f = 1 as wide as it can be while it stays empty."""
    return Program("max", inverse_norm(w), (margin_residual(w, b, X, y),))


@equation(8)
def primal_objective(w: Vector) -> Scalar:
    """Half of |w|^2: smallest where the margin is widest."""
    return w @ w / 2


@equation(8, 9)
def hard_margin_primal(w: Vector, b: Scalar, X: Matrix, y: Vector) -> Program:
    """The same problem as a quadratic program in w and b."""
    return Program("min", primal_objective(w), (margin_residual(w, b, X, y),))


@equation(10)
def lagrangian(w: Vector, b: Scalar, alpha: Vector, X: Matrix, y: Vector) -> Scalar:
    """The primal objective, less each constraint's residual at its price alpha."""
    return primal_objective(w) - alpha @ margin_residual(w, b, X, y)


@equation(11)
def weights(alpha: Vector, X: Matrix, y: Vector) -> Vector:
    """The w at which the Lagrangian is least."""
    return (alpha * y) @ X


@equation(12, 15, 29)
def imbalance(alpha: Vector, y: Vector) -> Scalar:
    """Zero when the two classes carry the same total of alpha."""
    return alpha @ y


@equation(13, 27)
def dual_objective(alpha: Vector, y: Vector, gram: Matrix) -> Scalar:
    """The Lagrangian minimised over w and b; a lower bound on the primal for feasible alpha."""
    coef = alpha * y
    return alpha.sum() - coef @ gram @ coef / 2


@equation(14, 18)
def multiplier_residual(alpha: Vector) -> Vector:
    """At least zero for each multiplier that is allowed."""
    return alpha


@equation(13, 14, 15)
def hard_margin_dual(alpha: Vector, y: Vector, gram: Matrix) -> Program:
    """The dual of (8)-(9), with one variable for each point."""
    objective = dual_objective(alpha, y, gram)
    return Program("max", objective, (multiplier_residual(alpha),), (imbalance(alpha, y),))


@equation(17, 30)
def dual_discriminant(alpha: Vector, b: Scalar, y: Vector, gram: Matrix) -> Vector:
    """f(x) from the multipliers and dot products alone, without w."""
    return (alpha * y) @ gram + b


@equation(20)
def complementarity(w: Vector, b: Scalar, alpha: Vector, X: Matrix, y: Vector) -> Vector:
    """Zero for each point that has alpha = 0 or lies on the margin."""
    return alpha * margin_residual(w, b, X, y)


@equation(21)
def intercepts(alpha: Vector, y: Vector, gram: Matrix) -> Vector:
    """For each training point, the b that would put it on the margin."""
    return y - (alpha * y) @ gram


@equation(22)
def mean_intercept(alpha: Vector, y: Vector, gram: Matrix, support: Vector) -> Scalar:
    """The mean of (21) over the points where `support` is 1; it is 0 at the others."""
    return support @ intercepts(alpha, y, gram) / support.sum()
