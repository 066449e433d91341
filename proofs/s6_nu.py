"""Beyond the lecture: nu-SVC, nu-SVR and the one-class SVM. Row i has the weight m."""

from refsvm import equations as eq
from refsvm._study.proof import Proof
from refsvm._study.prove import claim
from refsvm._study.symbolic.arrays import Array, stack, symbol
from refsvm._study.symbolic.notation import POINTS, X, alpha, b, cost, gram, squared_norm, w, y
from refsvm.equations._arithmetic import positive_part

nu, rho, epsilon, weight = symbol("ν"), symbol("ρ"), symbol("ε"), symbol("m", POINTS)
values = symbol("y", POINTS)


def close_the_gap(
    p: Proof, primal: Array, dual: Array, v: Array, terms: Array, rest: Array
) -> None:
    """P - D is half a square, plus terms that are not negative, less a rest that is zero."""
    P, D = p.let("The primal objective.", "P", primal), p.let("The dual objective.", "D", dual)
    p.show("Complete the square in w.", squared_norm(w - v) / 2 + terms.sum() - rest == P - D)
    p.squares("A squared length is not negative.", w - v)
    p.add_up("No term of the sum is negative, on either side of the margin.", terms >= 0)
    p.show("The equalities make the last part 0. This is weak duality.", D <= P)


@claim(topic="nu")
def nu_weak_duality(p: Proof) -> None:
    """In ν-SVC, the dual at any feasible α is at most the objective at any w, b and ρ."""
    balance, excess = eq.imbalance(alpha, y), eq.share_residual(alpha, weight, nu)
    p.assume("α is in its box.", alpha >= 0, alpha <= weight)
    p.assume("It balances, and has its sum.", balance == 0, excess == 0)
    r = p.let("How far each point is beyond ρ.", "r", eq.margin(y, eq.discriminant(w, b, X)) - rho)
    v = p.let("The vector of (11).", "w(α)", eq.weights(alpha, X, y))
    primal = eq.nu_objective(w, b, rho, X, y, weight, nu)
    terms = alpha * r + weight * positive_part(-r)
    close_the_gap(
        p, primal, eq.nu_dual_objective(alpha * y, gram), v, terms, b * balance - rho * excess
    )


@claim(topic="one-class")
def one_class_weak_duality(p: Proof) -> None:
    """In the one-class SVM, the dual at any feasible α is at most the objective at any w and ρ."""
    excess = eq.share_residual(alpha, weight, nu)
    p.show("What α has beyond its due sum.", excess == (alpha - nu * weight).sum())
    p.assume("α is in its box, and has its sum.", alpha >= 0, alpha <= weight, excess == 0)
    r = p.let("How far each point is beyond ρ. This is f.", "r", X @ w - rho)
    v = p.let("The vector of (11), with every label 1.", "w(α)", alpha @ X)
    primal = eq.one_class_objective(w, rho, X, weight, nu)
    terms = alpha * r + weight * positive_part(-r)
    close_the_gap(p, primal, eq.nu_dual_objective(alpha, gram), v, terms, -rho * excess)


@claim(topic="nu")
def nu_regression_weak_duality(p: Proof) -> None:
    """In ν-SVR, the dual at any feasible α is at most the objective at any w, b and ε ≥ 0."""
    above, below = symbol("α⁺", POINTS), symbol("α⁻", POINTS)
    coef, excess = above - below, eq.share_residual(above + below, cost, nu)
    boxes = (above >= 0) & (above <= cost), (below >= 0) & (below <= cost)
    p.assume("Each multiplier is in its box, and ε is not negative.", *boxes, epsilon >= 0)
    p.assume("They balance, and have their sum.", coef.sum() == 0, excess == 0)
    e = p.let("The error at each point.", "e", values - eq.discriminant(w, b, X))
    v = p.let("The vector of (11).", "w(α)", coef @ X)
    primal = eq.nu_regression_objective(w, b, epsilon, X, values, cost, nu)
    dual = eq.nu_regression_dual_objective(coef, values, gram)
    terms = cost * eq.epsilon_insensitive_loss(e, epsilon)
    terms += above * (epsilon - e) + below * (epsilon + e)
    close_the_gap(p, primal, dual, v, terms, b * coef.sum() + epsilon * excess)


@claim(topic="nu")
def nu_bounds_the_shares(p: Proof) -> None:
    """At an optimum, ν is at least the share of margin errors, and at most that of support vectors.

    Shares are by weight. It holds for the one-class SVM too, and for ν-SVR if ε > 0.
    """
    r, errs, supports = symbol("r", POINTS), symbol("E", POINTS), symbol("S", POINTS)
    p.assume(
        "α is feasible, and as in the three cases it is at its cap inside the margin.",
        (alpha >= 0) & (alpha <= weight),
        eq.share_residual(alpha, weight, nu) == 0,
        (r < 0).implies(alpha == weight),
    )
    p.assume(
        "E is 1 for a margin error, and S for a support vector. Otherwise they are 0.",
        (r < 0).implies(errs == 1) & (r >= 0).implies(errs == 0),
        (alpha > 0).implies(supports == 1) & (alpha == 0).implies(supports == 0),
    )
    p.add_up("A margin error brings its whole weight to the sum of α.", errs * weight <= alpha)
    p.add_up("And a support vector brings no more than that.", alpha <= supports * weight)
    share = nu * weight.sum()
    p.show(
        "The sum of α is known.", (errs * weight).sum() <= share, share <= (supports * weight).sum()
    )


@claim(topic="nu")
def nu_is_at_most_twice_the_smaller_class(p: Proof) -> None:
    """No α is feasible unless ν is at most twice each class's share of the weight."""
    p.assume(
        "Take a feasible α.",
        (alpha >= 0) & (alpha <= weight),
        eq.imbalance(alpha, y) == 0,
        eq.share_residual(alpha, weight, nu) == 0,
    )
    for label in (1, -1):
        twice = 1 + label * y
        p.add_up(
            f"Count class {label} twice, and the other not at all.", twice * alpha <= twice * weight
        )
        p.show(
            "By the balance, the left is the sum of α.", nu * weight.sum() <= (twice * weight).sum()
        )


@claim(topic="nu")
def nu_at_its_margin_is_a_soft_margin(p: Proof) -> None:
    """For a fixed ρ > 0, the best w and b are ρ times those of (24) with C = 1 / ρ."""
    p.assume("Write the variables as ρ w and ρ b.", rho > 0)
    m = p.let(
        "The margin of each point, under w and b.", "z", eq.margin(y, eq.discriminant(w, b, X))
    )
    scaled = eq.margin(y, eq.discriminant(rho * w, rho * b, X))
    p.show("Each margin is ρ times as large.", scaled == rho * m)
    p.add_up(
        "So is each slack.", weight * positive_part(rho - scaled) == rho * weight * eq.hinge_loss(m)
    )
    soft = eq.soft_objective(w, weight * eq.hinge_loss(m), 1 / rho)
    p.show(
        "The objectives differ by a positive factor and a constant.",
        eq.nu_objective(rho * w, rho * b, rho, X, y, weight, nu)
        == rho**2 * soft - nu * weight.sum() * rho,
    )


@claim(topic="general-form")
def nu_forms_are_priced_offsets(p: Proof) -> None:
    """Each ν form is the general form, with an offset for each sign and a price on each offset."""
    g, price = p.let("The values without an intercept.", "g", X @ w), nu * weight.sum()
    one = eq.general_primal(w @ w, eq.term_surplus(g - rho, 1, 0), weight, 1)
    p.show(
        "One class has the offset -ρ.",
        eq.one_class_objective(w, rho, X, weight, nu) == one - price * rho,
    )
    two = eq.general_primal(w @ w, eq.term_surplus(g + b - y * rho, y, 0), weight, 1)
    p.show(
        "Two have b - ρ and b + ρ, at half that price and its negative.",
        eq.nu_objective(w, b, rho, X, y, weight, nu) == two + price / 2 * ((b - rho) - (b + rho)),
    )
    p.assume("In regression they are b + ε and b - ε.", epsilon >= 0)
    up, down = (
        eq.term_surplus(g + b + epsilon, 1, values),
        eq.term_surplus(g + b - epsilon, -1, -values),
    )
    loss = eq.epsilon_insensitive_loss(values - eq.discriminant(w, b, X), epsilon)
    p.add_up(
        "At most one side falls short.",
        weight * (positive_part(-up) + positive_part(-down)) == weight * loss,
    )
    tube = eq.general_primal(w @ w, stack(up, down), stack(weight, weight), 1)
    p.show(
        "So the objectives agree.",
        eq.nu_regression_objective(w, b, epsilon, X, values, weight, nu) == tube + price * epsilon,
    )


@claim(topic="general-form")
def moving_to_the_caps_meets_the_price(p: Proof) -> None:
    """If α sums to less than a price that its caps reach, one share of each one's room mends it."""
    price, share = symbol("π"), symbol("θ")
    room = p.let("How far each α is below its cap.", "d", cost - alpha)
    p.assume(
        "α is in its box, and short of a price that the caps reach.",
        (alpha >= 0) & (alpha <= cost),
        (alpha.sum() < price) & (price <= cost.sum()),
    )
    p.assume(
        "Take the share of the room that is lacking.", share * room.sum() == price - alpha.sum()
    )
    p.show("It is between 0 and 1.", (share > 0) & (share <= 1))
    moved = p.let("Move each α by that share.", "α′", alpha + share * room)
    p.show("It is in its box.", (moved >= 0) & (moved <= cost))
    p.show("It has the sum.", eq.imbalance(moved, 1 + 0 * moved) == price)
