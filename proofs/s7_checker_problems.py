"""That each problem is an instance of the general form, and how that form depends on b."""

from typing import Any

from refsvm import equations as eq
from refsvm._study.proof import Proof
from refsvm._study.prove import claim
from refsvm._study.symbolic.arrays import stack, symbol, tabulate
from refsvm._study.symbolic.notation import (
    CLASSES,
    FEATURES,
    POINTS,
    C,
    X,
    alpha,
    b,
    cost,
    gram,
    phi,
    sign,
    target,
    w,
    y,
)
from refsvm.equations._arithmetic import positive_part


def surplus_at(b: Any) -> Any:
    return eq.term_surplus(eq.discriminant(w, b, phi), sign, target)


@claim(8, 9, 13, 24, 27, 34, topic="general-form")
def lecture_problems_are_instances(p: Proof) -> None:
    """The hard margin, the soft margin and (34) are the general form with sign y and target 1."""
    f, lam = eq.discriminant(w, b, X), symbol("λ")
    surplus = p.let(
        "Take the labels for signs, and 1 for every target.", "r", eq.term_surplus(f, y, 1)
    )
    p.show("The surplus is the residual of (9).", surplus == eq.margin_residual(w, b, X, y))
    soft = eq.soft_objective(w, eq.hinge_loss(eq.margin(y, f)), C)
    p.show(
        "With cost C and power 1, the primal is (24) at its least slack.",
        eq.general_primal(w @ w, surplus, C, 1) == soft,
    )
    p.assume("The weight in (34) is positive.", lam > 0)
    price = eq.cost_of_lambda(lam)
    hinge = eq.hinge_objective(w, b, X, y, lam)
    p.show(
        "With cost 1/(2λ) it is a multiple of (34).",
        eq.general_primal(w @ w, surplus, price, 1) == price * hinge,
    )
    v = p.let("The vector of (11).", "w(α)", eq.weights(alpha, X, y))
    p.show(
        "The dual is (13), which is also (27).",
        eq.general_dual(v @ v, alpha, 1) == eq.dual_objective(alpha, y, gram),
    )


@claim(topic="general-form")
def weights_are_costs(p: Proof) -> None:
    """A row of weight m is a term of cost m C. So a weight of 2 is the same row twice."""
    m, other = symbol("m", POINTS), symbol("m′", POINTS)
    surplus = p.let("The surplus of each row.", "r", eq.margin_residual(w, b, X, y))
    loss = p.let("Its hinge loss.", "ℓ", eq.hinge_loss(eq.margin(y, eq.discriminant(w, b, X))))
    for power in (1, 2):
        weighted = eq.soft_objective(w, m * loss**power, C)
        p.show(
            f"With power {power}, the weights multiply the loss.",
            eq.general_primal(w @ w, surplus, C * m, power) == weighted,
        )
        twice = eq.general_primal(w @ w, stack(surplus, surplus), C * stack(m, other), power)
        p.show(
            "Two copies of a row act as one, with the sum of their weights.",
            twice == eq.general_primal(w @ w, surplus, C * (m + other), power),
        )


@claim(topic="general-form")
def regression_is_an_instance(p: Proof) -> None:
    """ε-regression is the general form with two terms a row: f ≥ y - ε and -f ≥ -y - ε."""
    values, epsilon = symbol("y", POINTS), symbol("ε")
    above, below = symbol("α⁺", POINTS), symbol("α⁻", POINTS)
    p.assume("The tube's half-width is not negative.", epsilon >= 0)
    f = p.let("The prediction at each point.", "f", eq.discriminant(w, b, X))
    up = p.let("The term with sign 1.", "r⁺", eq.term_surplus(f, 1, values - epsilon))
    down = p.let("The term with sign -1.", "r⁻", eq.term_surplus(f, -1, -values - epsilon))
    loss = eq.epsilon_insensitive_loss(values - f, epsilon)
    for power in (1, 2):
        both = positive_part(-up) ** power + positive_part(-down) ** power
        p.add_up(
            f"At most one of them falls short, so with power {power} they add up.",
            both == loss**power,
        )
        primal = eq.general_primal(w @ w, stack(up, down), C, power)
        plain = eq.regression_objective(w, b, X, values, C, epsilon)
        p.show(
            "So the primals agree.",
            primal == (plain if power == 1 else eq.soft_objective(w, loss**2, C)),
        )
    v = p.let("The vector of (11), over both kinds of term.", "w(α)", above @ X - below @ X)
    dual = eq.general_dual(v @ v, stack(above, below), stack(values - epsilon, -values - epsilon))
    p.show(
        "So do the duals.",
        dual == eq.regression_dual_objective(above, below, values, gram, epsilon),
    )


@claim(topic="general-form")
def penalised_intercept_is_a_feature(p: Proof) -> None:
    """A penalised intercept is no intercept, with one more feature B and so the kernel K + B²."""
    B = symbol("B")
    p.assume("Append the constant B to each point, and b / B to w.", B > 0)
    longer, w_longer = tabulate(POINTS, lambda i: stack(phi[i], B)), stack(w, b / B)
    f = eq.discriminant(w_longer, 0, longer)
    p.show("With no intercept, f is what it was.", f == eq.discriminant(w, b, phi))
    p.show(
        "The objective gains the penalty.",
        eq.primal_objective(w_longer) == eq.primal_objective(w) + (b / B) ** 2 / 2,
    )
    p.show(
        "The kernel gains B².",
        eq.linear_kernel(longer, longer) == eq.linear_kernel(phi, phi) + B**2,
    )


@claim(topic="general-form")
def multiclass_objectives_are_sums(p: Proof) -> None:
    """One-vs-rest and one-vs-one share no variable between parts, so their bounds add up.

    Part k has its own signs and costs. A row outside a pair of classes has cost 0 there.
    """
    W, intercepts = symbol("w", CLASSES, FEATURES), symbol("b", CLASSES)
    signs, costs = symbol("s", CLASSES, POINTS, kind="sign"), symbol("C", CLASSES, POINTS)
    surplus = p.let(
        "The surplus of row i in part k.",
        "r",
        eq.term_surplus(W @ phi.T + intercepts[:, None], signs, 1),
    )
    lower = symbol("D", CLASSES)
    for power in (1, 2):

        def part(k: Any, power: int = power) -> Any:
            own = eq.term_surplus(eq.discriminant(W[k], intercepts[k], phi), signs[k], 1)
            return eq.general_primal(W[k] @ W[k], own, costs[k], power)

        parts = p.let(
            f"Each part's own objective, with power {power}.", "P", tabulate(CLASSES, part)
        )
        joint = eq.general_primal((W * W).sum(), surplus, costs, power)
        p.show("The joint objective is their sum.", joint == parts.sum())
        with p.case("Let each part have a lower bound.", lower <= parts):
            p.add_up("Add the bounds.", lower <= parts)
            p.show("Their sum bounds the joint objective.", lower.sum() <= joint)


@claim(topic="general-form")
def centring_changes_only_the_intercept(p: Proof) -> None:
    """With a free intercept, moving every point by -m keeps w, f and both objectives."""
    m = symbol("m", FEATURES)
    moved, balance = phi - m, eq.imbalance(alpha, sign)
    f = eq.discriminant(w, b + w @ m, moved)
    p.show(
        "The intercept takes up the move, so f and the primal stay.",
        f == eq.discriminant(w, b, phi),
    )
    v = p.let("The vector of (11).", "w(α)", eq.weights(alpha, phi, sign))
    after = p.let("And after the move.", "w′(α)", eq.weights(alpha, moved, sign))
    p.show("They differ by a multiple of m.", after == v - balance * m)
    p.assume("A free intercept comes with balanced multipliers.", balance == 0)
    p.add_up("So the vector stays, and so does its length.", after**2 == v**2)
    p.show(
        "And so does the dual.",
        eq.general_dual(after @ after, alpha, target) == eq.general_dual(v @ v, alpha, target),
    )


def kinks_and_change(p: Proof, other: Any) -> tuple[Any, Any, Any]:
    p.assume("No cost is negative.", cost >= 0)
    F = p.let(
        "Each term has a kink at the b that puts it on its target.", "F", sign * target - w @ phi.T
    )
    here = p.let("The slack at b.", "ξ", positive_part(-surplus_at(b)))
    there = p.let("And at another intercept, b′.", "ξ′", positive_part(-surplus_at(other)))
    p.show(
        "The slack is how far b is on the wrong side of the kink.",
        here == positive_part(sign * (F - b)),
    )
    change = eq.general_primal(w @ w, surplus_at(other), cost, 1) - eq.general_primal(
        w @ w, surplus_at(b), cost, 1
    )
    return F, there - here, p.let("Keep w, and move the intercept from b to b′.", "ΔP", change)


@claim(topic="general-form")
def optimal_intercepts_are_a_quantile(p: Proof) -> None:
    """With power 1, P's slope in b is the cost of the kinks below b, less that of the positives.

    So b is optimal exactly when the kinks below it cost at most as much as the positive terms, and
    those up to and including it at least as much.
    """
    other, passed = symbol("b′"), symbol("θ", POINTS)
    F, more_slack, change = kinks_and_change(p, other)
    p.assume(
        "θ is 1 for a kink below b and 0 for one above it. At b itself, it is anything in between.",
        (passed >= 0) & (passed <= 1),
        (b > F).implies(passed == 1),
        (b < F).implies(passed == 0),
    )
    own = passed - (1 + sign) / 2
    slope = p.let(
        "The slope. The fraction is 1 for a positive term and 0 for a negative one.",
        "g",
        cost @ own,
    )
    p.show(
        "Each slack is convex in b, so it stays above its tangent.", more_slack >= own * (other - b)
    )
    p.add_up("Weight by the costs, and sum.", cost * more_slack >= cost * own * (other - b))
    p.show("So P does too. If some θ makes g zero, no b′ is better.", change >= slope * (other - b))
    sides = {
        "up, counting the kinks at b as passed": (
            other > b,
            (b >= F).implies(passed == 1),
            (b >= F) | (other <= F),
        ),
        "down, counting the kinks at b as not passed": (
            other < b,
            (b <= F).implies(passed == 0),
            (b <= F) | (other >= F),
        ),
    }
    for words, facts in sides.items():
        with p.case(f"Conversely, move {words}, and no further than the next kink.", *facts):
            p.show("Each slack follows its tangent.", more_slack == own * (other - b))
            p.add_up("Weight by the costs, and sum.", cost * more_slack == cost * own * (other - b))
            p.show(
                "So b is not optimal if this slope leads downhill.", change == slope * (other - b)
            )


@claim(topic="general-form")
def slope_in_b_with_squared_slack(p: Proof) -> None:
    """With power 2, P is convex in b with slope -2 Σ C s ξ, so b is optimal where that is zero."""
    h = symbol("h")
    p.assume("No cost is negative.", cost >= 0)
    slack = p.let("The slack at b.", "ξ", positive_part(-surplus_at(b)))
    moved = p.let("And at b + h.", "ξ′", positive_part(-surplus_at(b + h)))
    rest = p.let(
        "What the tangent misses of each squared slack.",
        "e",
        moved**2 - slack**2 + 2 * sign * slack * h,
    )
    p.show("It is of second order in h, and not negative.", rest >= 0, rest <= h**2)
    p.add_up("Weight by the costs, and sum.", cost * rest >= 0)
    p.add_up("Likewise from above.", cost * rest <= cost * h**2)
    slope = p.let("The slope.", "g", -2 * (cost * sign * slack).sum())
    change = eq.general_primal(w @ w, surplus_at(b + h), cost, 2) - eq.general_primal(
        w @ w, surplus_at(b), cost, 2
    )
    change = p.let("The change in P.", "ΔP", change)
    p.show("It is the tangent and the remainders.", change == slope * h + cost @ rest)
    p.show(
        "So g is the derivative, and P stays above its tangent.",
        change >= slope * h,
        change <= slope * h + h**2 * cost.sum(),
    )


@claim(topic="general-form")
def optimal_intercepts_rise_with_the_kinks(p: Proof) -> None:
    """Raising the kinks makes each move of b upwards cheaper, so both ends of the optimal b rise.

    That is why bounds on the kinks give bounds on b.
    """
    low, high, other = symbol("F", POINTS), symbol("F′", POINTS), symbol("b′")
    p.assume("Raise the kinks, and take two intercepts.", high >= low, other >= b, cost >= 0)
    for power in (1, 2):
        rises, changes = [], []
        for kinks, mark in ((low, ""), (high, "′")):
            before, after = (eq.term_surplus(at - kinks, sign, 0) for at in (b, other))
            rise = positive_part(-after) ** power - positive_part(-before) ** power
            words = f"What the move from b to b′ adds to each loss, with the kinks F{mark}."
            rises.append(p.let(words, f"e{mark}", rise))
            ends = [eq.general_primal(w @ w, surplus, cost, power) for surplus in (before, after)]
            changes.append(p.let("And to the objective.", f"ΔP{mark}", ends[1] - ends[0]))
        p.show(f"The loss with power {power} is convex.", rises[1] <= rises[0])
        p.add_up("Weight by the costs, and sum.", cost * rises[1] <= cost * rises[0])
        p.show("So the move costs no more than it did.", changes[1] <= changes[0])
