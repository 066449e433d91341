"""The problems beyond the lecture, and the one general form in which the checker sees them all."""

from refsvm.equations._arithmetic import (
    Entries,
    Matrix,
    Scalar,
    Vector,
    entropy,
    information,
    log_sum_exp,
    positive_part,
    whole_power,
)
from refsvm.equations._table import equation
from refsvm.equations.numbered import (
    discriminant,
    epsilon_insensitive_loss,
    logistic_loss,
    margin,
    primal_objective,
    quadratic_form,
)

# The nu forms learn their margin, and take a share nu in place of C. They are on LIBSVM's scale,
# where a row's multiplier is at most its weight, or C times that.


@equation("nu")
def nu_objective(
    w: Vector, b: Scalar, rho: Scalar, X: Matrix, y: Vector, weight: Vector, nu: Scalar
) -> Scalar:
    """(24) with the margin rho in place of 1, and a reward for making it large."""
    slack = positive_part(rho - margin(y, discriminant(w, b, X)))
    return primal_objective(w) - nu * weight.sum() * rho + weight @ slack


@equation("nu", "one-class")
def nu_dual_objective(coef: Vector, gram: Matrix) -> Scalar:
    """(27) without its sum of alpha, which is fixed. `coef` is alpha y, or in one class alpha."""
    return -quadratic_form(coef, gram) / 2


@equation("nu", "one-class")
def share_residual(alpha: Vector, weight: Vector, nu: Scalar) -> Scalar:
    """The dual's new equality: the multipliers sum to the share nu of the weights."""
    return alpha.sum() - nu * weight.sum()


@equation("nu")
def nu_regression_objective(
    w: Vector, b: Scalar, epsilon: Scalar, X: Matrix, y: Vector, cost: Vector, nu: Scalar
) -> Scalar:
    """Regression that pays for the width of its tube. A row's cost is C times its weight."""
    slack = epsilon_insensitive_loss(y - discriminant(w, b, X), epsilon)
    return primal_objective(w) + nu * cost.sum() * epsilon + cost @ slack


@equation("nu")
def nu_regression_dual_objective(coef: Vector, y: Vector, gram: Matrix) -> Scalar:
    """Regression's dual without epsilon. `coef` is the upward multiplier less the downward one."""
    return coef @ y + nu_dual_objective(coef, gram)


@equation("one-class")
def one_class_objective(w: Vector, rho: Scalar, X: Matrix, weight: Vector, nu: Scalar) -> Scalar:
    """Keep the points on the far side of w . x = rho, as far from the origin as may be."""
    slack = positive_part(rho - X @ w)
    return primal_objective(w) - nu * weight.sum() * rho + weight @ slack


# In the general form, a problem is a list of terms. Term k asks that sign_k * f(x_k) reach
# target_k, and pays cost_k * slack_k ** power for falling short. The lecture's (24)-(26) has
# sign = y, target = 1, cost = C and power = 1. Regression has two terms for each row, one for each
# side of the tube. Logistic regression changes the loss. The elastic net takes the place of
# |w|^2 / 2, and sets some weights to exactly 0.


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


# Crammer and Singer's SVM, and multinomial regression, find a score for each class in one problem.
# For the first, a matrix has a row for each point and a column for each class, and `own` is 1 in
# the column of the row's label. For the second, it has a line for each class.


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


# These lead from the solutions at two values of C to every C between, under the penalty |w|^2 / 2.


@equation("every-c")
def objective_at_cost(norm_squared: Scalar, cost: Scalar, loss: Scalar) -> Scalar:
    """The objective of a w whose total loss at C = 1 is known."""
    return norm_squared / 2 + cost * loss


@equation("every-c")
def blend_bend(cost_rise: Scalar, loss_drop: Scalar, squared_step: Scalar) -> Scalar:
    """How far the gap of a blend of two solutions can bulge, for any convex loss.

    `squared_step` is the mean of the squared distances between their primal and their dual points.
    """
    return cost_rise * loss_drop - squared_step


@equation("every-c")
def blend_radius_squared(larger_gap: Scalar, bend: Scalar) -> Scalar:
    """At least the squared distance from each such blend to the optimum at its own C."""
    return larger_gap + positive_part(bend) / 4
