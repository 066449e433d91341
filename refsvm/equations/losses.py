"""Section 4: the hinge form (34), other losses, and more than two classes."""

from refsvm.equations._arithmetic import (
    Entries,
    Matrix,
    Scalar,
    Vector,
    exp,
    place_of_largest,
    positive_part,
    softplus,
)
from refsvm.equations._table import equation
from refsvm.equations.separable import discriminant, margin, primal_objective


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
