"""That each problem that refsvm solves is an instance of the general form."""

from refsvm import equations as eq
from refsvm._study.proof import Proof
from refsvm._study.prove import claim
from refsvm._study.symbolic.arrays import Array, named, stack, symbol, tabulate
from refsvm._study.symbolic.notation import (
    CLASSES,
    FEATURES,
    POINTS,
    C,
    X,
    alpha,
    b,
    gram,
    phi,
    sign,
    target,
    w,
    y,
)
from refsvm._study.symbolic.tree import Index
from refsvm.equations._arithmetic import positive_part


@claim(8, 9, 13, 24, 27, 34, topic="general-form")
def lecture_problems_are_instances(p: Proof) -> None:
    """The hard margin, the soft margin and (34) are the general form with sign y and target 1."""
    f, lam = eq.discriminant(w, b, X), symbol("λ")
    surplus = p.let(
        "Take the labels for signs, and 1 for every target.", "r", eq.term_surplus(f, y, 1)
    )
    hard = named("r", eq.margin_residual(w, b, X, y))
    p.show("The hard margin (9) asks that no surplus be negative.", (hard >= 0).iff(surplus >= 0))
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

        def part(k: Index, power: int = power) -> Array:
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
