"""Section 2: slack, equations (23)-(30). Those that repeat section 1 are in `separable`."""

from refsvm.equations._arithmetic import Matrix, Scalar, Vector, positive_part
from refsvm.equations._table import equation
from refsvm.equations.separable import (
    Program,
    dual_objective,
    imbalance,
    margin_residual,
    multiplier_residual,
    primal_objective,
)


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
