"""Section 1, equations (10)-(22): the Lagrangian, the dual, the KKT conditions and b."""

# ruff: noqa: SIM300

from refsvm import equations as eq
from refsvm._study.proof import Proof
from refsvm._study.prove import claim
from refsvm._study.symbolic.arrays import Array, named, symbol
from refsvm._study.symbolic.notation import (
    FEATURES,
    POINTS,
    X,
    alpha,
    b,
    feasible,
    gram,
    no_better,
    squared_norm,
    w,
    x,
    y,
)
from refsvm.equations._arithmetic import positive_part


def dual_weights(p: Proof) -> Array:
    return p.let("The vector of (11).", "w(α)", eq.weights(alpha, X, y))


def assume_feasible(p: Proof) -> tuple[Array, Array]:
    primal, dual = eq.hard_margin_primal(w, b, X, y), eq.hard_margin_dual(alpha, y, gram)
    p.assume("w and b meet (9), and α meets (14) and (15).", *feasible(primal), *feasible(dual))
    return (
        p.let("The primal objective (8).", "P", primal.objective),
        p.let("The dual objective (13).", "D", dual.objective),
    )


def split_the_gap(p: Proof, P: Array, D: Array, w_alpha: Array) -> None:
    prices = eq.complementarity(w, b, alpha, X, y).sum()
    balance = eq.imbalance(alpha, y)
    p.chain(
        P - D,
        ("The double sum in D is |w(α)|².", w @ w / 2 + w_alpha @ w_alpha / 2 - alpha.sum()),
        ("Complete the square.", squared_norm(w - w_alpha) / 2 + w @ w_alpha - alpha.sum()),
        (
            "Write out w(α) in the middle term.",
            squared_norm(w - w_alpha) / 2 + (alpha * y) @ (w @ X.T) - alpha.sum(),
        ),
        (
            "Add and subtract b Σ α y, so that the sums join into the products of (20).",
            squared_norm(w - w_alpha) / 2 + prices - b * balance,
        ),
        ("The last term is zero, by (15).", squared_norm(w - w_alpha) / 2 + prices),
    )
    p.show("That is the gap identity.", P - D == squared_norm(w - w_alpha) / 2 + prices)


def zero_gap_gives_kkt(p: Proof, w_alpha: Array) -> None:
    products = eq.complementarity(w, b, alpha, X, y)
    p.below_total("No product is negative, so none exceeds their sum.", products)
    p.squares("A squared length is not negative either.", w - w_alpha)
    p.show(
        "The two parts add up to zero, so both are zero, and so is each product. That is (20).",
        squared_norm(w - w_alpha) == 0,
        products == 0,
    )
    p.zero_length("Only the zero vector has no length. That is (11).", w - w_alpha)


@claim(10, 14)
def lagrangian_enforces_the_constraints(p: Proof) -> None:
    """Maximised over α ≥ 0, (10) is the primal objective where (9) holds, and unbounded if not."""
    L = p.let("The Lagrangian.", "L(w, b, α)", eq.lagrangian(w, b, alpha, X, y))
    residual, objective = eq.margin_residual(w, b, X, y), eq.primal_objective(w)
    p.assume("The multipliers are not negative.", eq.multiplier_residual(alpha) >= 0)
    with p.case("Suppose that every constraint holds.", residual >= 0):
        p.add_up("Then nothing negative is subtracted.", alpha * residual >= 0)
        p.show("So L is at most the objective.", objective >= L)
        at_zero = named("L(w, b, 0)", eq.lagrangian(w, b, 0 * alpha, X, y))
        p.show("With α = 0 the sum vanishes, and L reaches it.", at_zero == objective)
    t = symbol("t")
    broken = p.let("Otherwise, measure how far each is broken.", "v", positive_part(-residual))
    p.add_up(
        "v is 0 where (9) holds, and minus the residual where it does not.",
        broken * residual == -(broken**2),
    )
    raised = named("L(w, b, t v)", eq.lagrangian(w, b, t * broken, X, y))
    p.show(
        "Take α = t v. Then L grows with t without limit, unless v = 0.",
        raised == objective + t * (broken**2).sum(),
    )


@claim(10, 11)
def stationary_in_w(p: Proof) -> None:
    """The gradient of (10) in w is w minus the sum in (11), and (11) is where L is least."""
    h = symbol("h", FEATURES)
    L = p.let("The Lagrangian.", "L(w, b, α)", eq.lagrangian(w, b, alpha, X, y))
    w_alpha = dual_weights(p)
    p.chain(
        named("L(w + h, b, α)", eq.lagrangian(w + h, b, alpha, X, y)),
        ("Move w by h.", eq.lagrangian(w + h, b, alpha, X, y)),
        (
            "Expand the square.",
            w @ w / 2 + h @ w + h @ h / 2 - alpha @ eq.margin_residual(w + h, b, X, y),
        ),
        (
            "Split off what h adds to each constraint. The terms without h are L again.",
            L + h @ w + h @ h / 2 - (alpha * y) @ (h @ X.T),
        ),
        ("Take h out of the sum.", L + h @ w + h @ h / 2 - h @ w_alpha),
        ("What multiplies h is the gradient.", L + h @ (w - w_alpha) + h @ h / 2),
    )
    least = named("L(w(α), b, α)", eq.lagrangian(w_alpha, b, alpha, X, y))
    p.show(
        "The gradient is zero at w(α). So start there, and move by h = w - w(α): only the square "
        "is left.",
        L == least + squared_norm(w - w_alpha) / 2,
    )
    p.squares("A squared length is not negative.", w - w_alpha)
    p.show("So (11) is the minimum.", least <= L)


@claim(10, 12, 15)
def stationary_in_b(p: Proof) -> None:
    """(10) is a straight line in b with slope -Σ α y, so it has a minimum only under (12)."""
    t = symbol("t")
    L = p.let("The Lagrangian.", "L(w, b, α)", eq.lagrangian(w, b, alpha, X, y))
    balance = eq.imbalance(alpha, y)
    p.chain(
        named("L(w, b + t, α)", eq.lagrangian(w, b + t, alpha, X, y)),
        ("Move b by t.", eq.lagrangian(w, b + t, alpha, X, y)),
        ("Split off what t adds to each constraint.", L - (alpha * y * t).sum()),
        ("Take t out of the sum. What multiplies it is the derivative.", L - t * balance),
    )
    with p.case("Suppose that (12) fails.", balance != 0):
        amount = symbol("M")
        moved = p.let("Take any M, and move b this far.", "b′", b + amount / balance)
        lowered = named("L(w, b′, α)", eq.lagrangian(w, moved, alpha, X, y))
        p.show("That lowers L by M, so L has no minimum.", lowered == L - amount)


@claim(13, 14, 15)
def dual_from_the_lagrangian(p: Proof) -> None:
    """Putting (11) and (12) into (10) gives the dual objective (13)."""
    dual, coef = eq.hard_margin_dual(alpha, y, gram), alpha * y
    p.assume("The constraints (14) and (15); the second is (12).", *feasible(dual))
    v = dual_weights(p)
    balance = eq.imbalance(alpha, y)
    p.chain(
        eq.lagrangian(v, b, alpha, X, y),
        (
            "Put (11) into (10), and split the sum in three.",
            v @ v / 2 - coef @ (v @ X.T) - b * balance + alpha.sum(),
        ),
        ("The term in b is zero, by (12).", v @ v / 2 - coef @ (v @ X.T) + alpha.sum()),
        (
            "Take w(α) out of the first sum: what is left is w(α) again.",
            v @ v / 2 - v @ v + alpha.sum(),
        ),
        ("Collect the two.", alpha.sum() - v @ v / 2),
        ("Write out each w(α), one with i and one with j. This is (13).", dual.objective),
    )


@claim(8, 9, 13, 14, 15, coq="hard_margin_weak_duality")
def weak_duality(p: Proof) -> None:
    """No feasible α has a dual objective above the primal objective of any feasible w and b."""
    P, D = assume_feasible(p)
    w_alpha = dual_weights(p)
    split_the_gap(p, P, D, w_alpha)
    p.squares("A squared length is not negative.", w - w_alpha)
    p.add_up(
        "Nor is any of the products, by (9) and (14).", eq.complementarity(w, b, alpha, X, y) >= 0
    )
    primal, dual = eq.hard_margin_primal(w, b, X, y), eq.hard_margin_dual(alpha, y, gram)
    p.show("So the minimisation cannot get below D.", no_better(primal, P, D))
    p.show("Nor can the maximisation get above P.", no_better(dual, D, P))


@claim(11, 12, 18, 19, 20)
def zero_gap_exactly_at_kkt(p: Proof) -> None:
    """Given (12), (18) and (19), the two objectives are equal exactly when (11) and (20) hold.

    By weak duality, both are then optimal.
    """
    P, D = assume_feasible(p)
    w_alpha = dual_weights(p)
    with p.recall("Split the gap as for weak duality."):
        split_the_gap(p, P, D, w_alpha)
    products = eq.complementarity(w, b, alpha, X, y)
    with p.case("Suppose that the gap is zero.", P == D):
        zero_gap_gives_kkt(p, w_alpha)
    with p.case("Conversely, suppose (11) and (20).", w == w_alpha, products == 0):
        p.add_up("The squared length is zero.", (w - w_alpha) ** 2 == 0)
        p.add_up("So is the sum of the products.", products == 0)
        p.show("So the gap is zero.", P == D)


@claim(9, 15, 18, 19, 20, coq="hard_margin_strong_duality hard_margin_kkt")
def kkt_holds_at_the_solution(p: Proof) -> None:
    """On separable data the primal and the dual have the same optimum, at which KKT holds."""
    P, D = assume_feasible(p)
    p.cite(
        "Let both be optimal. A feasible convex quadratic program that is bounded below attains "
        "its optimum, and so does its dual, at the same value (strong duality).",
        P == D,
    )
    w_alpha = dual_weights(p)
    with p.recall("Split the gap as for weak duality."):
        split_the_gap(p, P, D, w_alpha)
    zero_gap_gives_kkt(p, w_alpha)


@claim(11, 16, 17, 30)
def discriminant_from_the_dual(p: Proof) -> None:
    """With w from (11), the discriminant (16) is the sum (17), which is also (30)."""
    p.chain(
        eq.discriminant(dual_weights(p), b, x),
        ("Write out w(α).", eq.weights(alpha, X, y) @ x + b),
        ("Take the dot product term by term.", eq.dual_discriminant(alpha, b, y, X @ x)),
    )


@claim(18, 19, 20)
def support_vectors_lie_on_the_margin(p: Proof) -> None:
    """Under (18)-(20), only a point on the margin can have α > 0, and one beyond it has α = 0."""
    u = p.let("The margin of each point.", "u", eq.margin(y, eq.discriminant(w, b, X)))
    factors = eq.multiplier_residual(alpha), eq.margin_residual(w, b, X, y)
    p.assume("By (18) and (19), neither factor is negative.", *(each >= 0 for each in factors))
    p.assume("By (20), their product is zero.", eq.complementarity(w, b, alpha, X, y) == 0)
    p.show("If the first is not zero, the second is.", (alpha != 0).implies((alpha > 0) & (u == 1)))
    p.show("And the other way round.", (u != 1).implies((u > 1) & (alpha == 0)))


@claim(20)
def other_points_can_be_removed(p: Proof) -> None:
    """If α is feasible and meets (20), no other w does as well as w(α), even with points dropped.

    The points that may be dropped are those with α = 0.
    """
    v, c = symbol("v", FEATURES), symbol("c")
    best = dual_weights(p)
    dual = eq.hard_margin_dual(alpha, y, gram)
    products = eq.complementarity(best, b, alpha, X, y)
    p.assume("α is optimal: it is feasible, and (20) holds.", *feasible(dual), products == 0)
    residual = eq.margin_residual(v, c, X, y)
    p.assume(
        "A rival v, c meets (9) at the support vectors only.", (alpha > 0).implies(residual >= 0)
    )
    p.add_up("A dropped constraint has α = 0, so no product is negative.", alpha * residual >= 0)
    p.add_up("The optimum's own products are zero.", products == 0)
    ours = named("L(w(α), b, α)", eq.lagrangian(best, b, alpha, X, y))
    theirs = named("L(v, c, α)", eq.lagrangian(v, c, alpha, X, y))
    p.show(
        "So (10) is the objective at the optimum, and at most the objective at the rival.",
        ours == eq.primal_objective(best),
        theirs <= eq.primal_objective(v),
    )
    square = squared_norm(v - best) / 2
    p.chain(
        theirs,
        (
            "Move w from w(α) to v as for (11), and b to c as for (12).",
            ours + square - (c - b) * eq.imbalance(alpha, y),
        ),
        ("The last term is zero, by (15).", ours + square),
    )
    p.show(
        "So every v other than w(α) is strictly worse.",
        eq.primal_objective(v) >= eq.primal_objective(best) + square,
    )


@claim(21)
def label_is_its_own_inverse(p: Proof) -> None:
    """Dividing by a label is the same as multiplying by it."""
    label, f = symbol("y"), symbol("f(x)")
    p.assume("A label is 1 or -1.", (label == 1) | (label == -1))
    p.show("Either way its square is 1.", label**2 == 1)
    p.show("Divide by y.", 1 / label == label)
    p.show("So on the margin, f is the label.", (eq.margin(label, f) == 1).iff(f == label))


@claim(20, 21)
def intercept_from_a_support_vector(p: Proof) -> None:
    """If w is from (11) and (20) holds, then any support vector gives b by (21)."""
    s = p.any_place("s", POINTS)
    w_alpha = dual_weights(p)
    f = eq.discriminant(w_alpha, b, X)[s]
    product = eq.complementarity(w_alpha, b, alpha, X, y)[s]
    p.assume("Let s be a support vector, and let (20) hold there.", alpha[s] > 0, product == 0)
    p.show("Divide (20) by α.", eq.margin(y[s], f) == 1)
    p.show("Multiply by the label, whose square is 1.", f == y[s])
    p.chain(
        b,
        ("Solve for b.", y[s] - w_alpha @ X[s]),
        ("Write out w(α). This is (21).", eq.intercepts(alpha, y, gram)[s]),
    )


@claim(21, 22)
def intercept_as_a_mean(p: Proof) -> None:
    """If w is from (11), the mean (22) over any points on the margin is b, as each term is."""
    support, w_alpha = symbol("m", POINTS), dual_weights(p)
    residual = eq.margin_residual(w_alpha, b, X, y)
    p.assume(
        "Mark some points on the margin, such as the support vectors, with m = 1.",
        (support == 0) | ((support == 1) & (residual == 0)),
        support.sum() > 0,
    )
    each = p.let("The value of (21) at each point.", "b", eq.intercepts(alpha, y, gram))
    p.show("It differs from b by the residual of (19), up to sign.", each == b - y * residual)
    p.add_up("So it is b at each marked point. Add those up.", support * each == support * b)
    p.show("Divide by the number of them.", eq.mean_intercept(alpha, y, gram, support) == b)
