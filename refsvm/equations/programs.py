"""The lecture's constrained problems, each an objective and its constraints at one point."""

from typing import Literal, NamedTuple

from refsvm.equations._arithmetic import Matrix, Scalar, Vector
from refsvm.equations._table import equation
from refsvm.equations.separable import (
    dual_objective,
    imbalance,
    inverse_norm,
    margin_residual,
    multiplier_residual,
    primal_objective,
)
from refsvm.equations.soft_margin import (
    box_residuals,
    relaxed_residual,
    slack_residual,
    soft_objective,
)


class Program(NamedTuple):
    """A problem evaluated at a point, which is feasible if each residual is what its field says."""

    sense: Literal["min", "max"]
    objective: Scalar
    at_least_zero: tuple[Vector, ...]
    zero: tuple[Scalar, ...] = ()


@equation(6, 7)
def widest_margin(w: Vector, b: Scalar, X: Matrix, y: Vector) -> Program:
    """Make the band between f = -1 and f = 1 as wide as it can be while it stays empty."""
    return Program("max", inverse_norm(w), (margin_residual(w, b, X, y),))


@equation(8, 9)
def hard_margin_primal(w: Vector, b: Scalar, X: Matrix, y: Vector) -> Program:
    """The same problem as a quadratic program in w and b."""
    return Program("min", primal_objective(w), (margin_residual(w, b, X, y),))


@equation(13, 14, 15)
def hard_margin_dual(alpha: Vector, y: Vector, gram: Matrix) -> Program:
    """The dual of (8)-(9), with one variable for each point."""
    objective = dual_objective(alpha, y, gram)
    return Program("max", objective, (multiplier_residual(alpha),), (imbalance(alpha, y),))


@equation(24, 25, 26)
def soft_margin_primal(
    w: Vector, b: Scalar, xi: Vector, X: Matrix, y: Vector, C: Scalar
) -> Program:
    """The primal problem in which a point may buy its way inside the margin."""
    residuals = relaxed_residual(w, b, xi, X, y), slack_residual(xi)
    return Program("min", soft_objective(w, xi, C), residuals)


@equation(27, 28, 29)
def soft_margin_dual(alpha: Vector, y: Vector, gram: Matrix, C: Scalar) -> Program:
    """The dual of (24)-(26): that of the hard margin, with alpha capped at C."""
    objective = dual_objective(alpha, y, gram)
    return Program("max", objective, box_residuals(alpha, C), (imbalance(alpha, y),))
