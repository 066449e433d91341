"""Equations (1)-(34), and what the lecture defines between them without a number.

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
    exp,
    place_of_largest,
    positive_part,
    sign,
    smallest,
    softplus,
    sqrt,
    whole_power,
)
from refsvm.equations._table import equation


class Program(NamedTuple):
    """A problem evaluated at a point, which is feasible if each residual is what its field says."""

    sense: Literal["min", "max"]
    objective: Result
    at_least_zero: tuple[Result, ...]
    zero: tuple[Result, ...] = ()


# Section 1: the linearly separable case, equations (1)-(22).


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


# Section 2: slack, equations (23)-(30). Those that repeat section 1 are above.


@equation(23, 25)
def relaxed_residual(w: Vector, b: Scalar, xi: Vector, X: Matrix, y: Vector) -> Vector:
    """At least zero for each point whose slack xi covers what its margin lacks."""
    return margin_residual(w, b, X, y) + xi


@equation(24)
def soft_objective(w: Vector, xi: Vector, C: Scalar) -> Scalar:
    """Half of |w|^2, plus the slack at a price of C for each unit."""
    return primal_objective(w) + C * xi.sum()


@equation(26)
def slack_residual(xi: Vector) -> Vector:
    """At least zero for each slack that is allowed."""
    return xi


@equation(24, 25, 26)
def soft_margin_primal(
    w: Vector, b: Scalar, xi: Vector, X: Matrix, y: Vector, C: Scalar
) -> Program:
    """The primal problem in which a point may buy its way inside the margin."""
    residuals = relaxed_residual(w, b, xi, X, y), slack_residual(xi)
    return Program("min", soft_objective(w, xi, C), residuals)


@equation(27)
def soft_lagrangian(
    w: Vector, b: Scalar, xi: Vector, alpha: Vector, mu: Vector, X: Matrix, y: Vector, C: Scalar
) -> Scalar:
    """The Lagrangian that the lecture leaves out: alpha prices (25), and mu prices (26)."""
    relaxed = relaxed_residual(w, b, xi, X, y)
    return soft_objective(w, xi, C) - alpha @ relaxed - mu @ slack_residual(xi)


@equation(28)
def box_residuals(alpha: Vector, C: Scalar) -> tuple[Vector, Vector]:
    """Both at least zero for each multiplier between 0 and C."""
    return multiplier_residual(alpha), C - alpha


@equation(27, 28, 29)
def soft_margin_dual(alpha: Vector, y: Vector, gram: Matrix, C: Scalar) -> Program:
    """The dual of (24)-(26): that of the hard margin, with alpha capped at C."""
    objective = dual_objective(alpha, y, gram)
    return Program("max", objective, box_residuals(alpha, C), (imbalance(alpha, y),))


@equation("three-cases")
def case_residuals(alpha: Vector, margins: Vector, C: Scalar) -> tuple[Vector, Vector]:
    """Both zero for each point whose margin fits its alpha.

    That is: at least 1 where alpha = 0, exactly 1 where 0 < alpha < C, at most 1 where alpha = C.
    """
    return alpha * positive_part(margins - 1), (C - alpha) * positive_part(1 - margins)


# Section 3: the kernel trick, equations (31)-(33). `Z` has one point in each row, as `X` has.


@equation(31)
def quadratic_features(x: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    """phi(x), which lifts a number to three dimensions."""
    one = x**0  # This is in the arithmetic of x, so that the root of 2 is too.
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


# Section 4: the hinge form (34), other losses, and more than two classes.


@equation(34, "losses")
def hinge_loss(margins: Entries) -> Entries:
    """What each margin lacks of 1, which is also the least slack that (25) and (26) allow."""
    return positive_part(1 - margins)


@equation(34)
def hinge_objective(w: Vector, b: Scalar, X: Matrix, y: Vector, lam: Scalar) -> Scalar:
    """The soft margin without constraints: total hinge loss, plus lambda times |w|^2."""
    return hinge_loss(margin(y, discriminant(w, b, X))).sum() + lam * (w @ w)


@equation(34)
def cost_of_lambda(lam: Scalar) -> Scalar:
    """The C at which (24) is C times (34)."""
    return 1 / (2 * lam)


@equation("losses")
def logistic_loss(margins: Entries) -> Entries:
    """Logistic regression's negative log likelihood. Unlike the hinge, it never reaches zero."""
    return softplus(-margins)


@equation("probabilities")
def sigmoid_probability(f: Entries, slope: Scalar, offset: Scalar) -> Entries:
    """A heuristic p(y = 1 | x). The slope and offset must be fitted: the SVM does not give them."""
    return 1 / (1 + exp(-(slope * f + offset)))


@equation("one-vs-rest")
def one_vs_rest(scores: Vector) -> int:
    """The class whose own f is largest at a point, positive or not; the first of them in a tie."""
    return place_of_largest(scores)


@equation("regression")
def epsilon_insensitive_loss(errors: Entries, epsilon: Scalar) -> Entries:
    """How far each error sticks out of the tube from -epsilon to epsilon."""
    return positive_part(abs(errors) - epsilon)


@equation("regression")
def regression_objective(
    w: Vector, b: Scalar, X: Matrix, y: Vector, C: Scalar, epsilon: Scalar
) -> Scalar:
    """(24) with the epsilon-insensitive loss for slack. Here y holds real targets."""
    errors = y - discriminant(w, b, X)
    return primal_objective(w) + C * epsilon_insensitive_loss(errors, epsilon).sum()


@equation("regression")
def regression_dual_objective(
    above: Vector, below: Vector, y: Vector, gram: Matrix, epsilon: Scalar
) -> Scalar:
    """The dual, in the multipliers of the targets above the tube and of those below it.

    Each multiplier lies between 0 and C, and the two kinds have equal totals.
    """
    coef = above - below
    return coef @ y - epsilon * (above + below).sum() - coef @ gram @ coef / 2
