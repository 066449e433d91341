"""Section 2, equations (23)-(30): slack, its dual, and the three cases of alpha."""

# ruff: noqa: SIM300

from fractions import Fraction

from refsvm import equations as eq
from refsvm._study.exact import Candidate, exact
from refsvm._study.proof import Proof
from refsvm._study.prove import claim
from refsvm._study.symbolic.arrays import Array, named, symbol
from refsvm._study.symbolic.notation import (
    POINTS,
    C,
    X,
    alpha,
    b,
    feasible,
    gram,
    no_better,
    squared_norm,
    w,
    xi,
    y,
)
from refsvm.equations._arithmetic import smallest


def margins(p: Proof, w: Array = w) -> Array:
    return p.let("The margin of each point.", "u", eq.margin(y, eq.discriminant(w, b, X)))


def products(w: Array = w) -> tuple[Array, Array]:
    """The soft margin's two complementarity conditions are that these are zero."""
    return alpha * eq.relaxed_residual(w, b, xi, X, y), (C - alpha) * xi


def assume_feasible(p: Proof) -> tuple[Array, Array, Array]:
    primal, dual = eq.soft_margin_primal(w, b, xi, X, y, C), eq.soft_margin_dual(alpha, y, gram, C)
    p.assume("w, b and ξ meet (25) and (26).", *feasible(primal))
    p.assume("α meets (28) and (29).", *feasible(dual))
    P = p.let("The primal objective (24).", "P", primal.objective)
    D = p.let("The dual objective (27).", "D", dual.objective)
    return P, D, p.let("The vector of (11).", "w(α)", eq.weights(alpha, X, y))


def split_the_gap(p: Proof, P: Array, D: Array, w_alpha: Array) -> None:
    square, (first, second) = squared_norm(w - w_alpha) / 2, products()
    hard = eq.complementarity(w, b, alpha, X, y).sum()
    p.chain(
        P - D,
        (
            "The double sum in D is |w(α)|².",
            w @ w / 2 + w_alpha @ w_alpha / 2 - alpha.sum() + C * xi.sum(),
        ),
        ("Complete the square.", square + w @ w_alpha - alpha.sum() + C * xi.sum()),
        (
            "Write out w(α) in the dot product.",
            square + (alpha * y) @ (w @ X.T) - alpha.sum() + C * xi.sum(),
        ),
        (
            "Add and subtract b Σ α y, and join the sums.",
            square + hard - b * eq.imbalance(alpha, y) + C * xi.sum(),
        ),
        ("The term in b is zero, by (29).", square + hard + C * xi.sum()),
        ("Move Σ α ξ from the last sum to the one before.", square + first.sum() + second.sum()),
    )
    p.show("That is the gap identity.", P - D == square + first.sum() + second.sum())


def zero_gap_gives_kkt(p: Proof, w_alpha: Array) -> None:
    first, second = products()
    p.squares("A squared length is not negative.", w - w_alpha)
    p.below_total("Nor is any term of the first sum, so none exceeds that sum.", first)
    p.below_total("The same goes for the second.", second)
    p.show(
        "The three parts add up to zero, so each is zero, and so is each term.",
        squared_norm(w - w_alpha) == 0,
        first == 0,
        second == 0,
    )
    p.zero_length("Only the zero vector has no length. That is (11).", w - w_alpha)


def assume_kkt(p: Proof, w: Array = w) -> None:
    p.assume("The price is positive, and α is in the box (28).", C > 0, alpha >= 0, alpha <= C)
    p.assume("(25) and (26) hold.", *feasible(eq.soft_margin_primal(w, b, xi, X, y, C)))
    p.assume("So does complementarity.", *(product == 0 for product in products(w)))


@claim(9, 23)
def no_solution_without_separability(p: Proof) -> None:
    """If a weighted mean of the positive points is also one of the negatives, (9) cannot be met.

    That happens exactly when the convex hulls of the classes meet.
    """
    v = symbol("v", POINTS)
    p.assume(
        "Some weights, with equal totals in the two classes, give both the same weighted sum.",
        v >= 0,
        v.sum() > 0,
        eq.imbalance(v, y) == 0,
        eq.weights(v, X, y) == 0,
    )
    u = margins(p)
    p.add_up("Take the dot product of the last equation with w.", w * eq.weights(v, X, y) == 0)
    p.chain(
        v @ u,
        ("Split the weighted sum of margins.", w @ eq.weights(v, X, y) + b * eq.imbalance(v, y)),
        ("Both parts are zero.", 0),
    )
    s = p.attained("Let s be a point of least margin.", "s", smallest(u))
    p.add_up("The weighted sum is at least what that margin would give.", v * u >= v * u[s])
    p.show("So s breaks (9), whatever w and b are.", eq.margin_residual(w, b, X, y)[s] <= -1)


@claim(23, 25, 26)
def slack_is_always_feasible(p: Proof) -> None:
    """Any w and b meet (25) and (26) once the slack is large enough. With none, (25) is (9)."""
    u = margins(p)
    (hard,) = feasible(eq.hard_margin_primal(w, b, X, y))
    p.show(
        "With zero slack, (25) is (9).", (eq.relaxed_residual(w, b, 0 * xi, X, y) >= 0).iff(hard)
    )
    p.assume("Take slack that is at least the margin's distance from 1.", xi >= abs(1 - u))
    p.show("Then both constraints hold.", *feasible(eq.soft_margin_primal(w, b, xi, X, y, C)))


@claim(24, 25, 26, 27, 28, 29)
def soft_dual_from_the_lagrangian(p: Proof) -> None:
    """The Lagrangian of (24)-(26) has a minimum over w, b and ξ only if α meets (28) and (29).

    For each such α there is one μ at which it has, and that minimum is (27).
    """
    mu, dual = symbol("μ", POINTS), eq.soft_margin_dual(alpha, y, gram, C)
    p.assume("Give (25) the multipliers α, and (26) the multipliers μ.", alpha >= 0, mu >= 0)

    def lagrangian_at(name: str, w: Array = w, b: Array = b, xi: Array = xi) -> Array:
        return named(name, eq.soft_lagrangian(w, b, xi, alpha, mu, X, y, C))

    L = p.let("The Lagrangian.", "L", eq.soft_lagrangian(w, b, xi, alpha, mu, X, y, C))
    w_alpha = p.let("The vector of (11).", "w(α)", eq.weights(alpha, X, y))
    slope = p.let("What a unit of slack will add to L.", "g", C - alpha - mu)
    balance, amount, s = eq.imbalance(alpha, y), symbol("M"), p.any_place("s", POINTS)
    square = squared_norm(w - w_alpha) / 2
    p.chain(
        L,
        (
            "Collect the terms in ξ. The rest is (10).",
            eq.lagrangian(w, b, alpha, X, y) + slope @ xi,
        ),
        (
            "Split the first sum into its terms in w, in b and in neither.",
            w @ w / 2 - w @ w_alpha - b * balance + alpha.sum() + slope @ xi,
        ),
        (
            "Complete the square in w.",
            square - w_alpha @ w_alpha / 2 - b * balance + alpha.sum() + slope @ xi,
        ),
        ("Write out |w(α)|².", dual.objective + square - b * balance + slope @ xi),
    )
    with p.case("Suppose that (29) fails.", balance != 0):
        moved = p.let("Take any M, and move b this far.", "b′", b + amount / balance)
        lowered = lagrangian_at("L(w, b′, ξ)", b=moved)
        p.show("That lowers L by M, so L has no minimum.", lowered == L - amount)
    with p.case("Suppose that g is not zero at some point s.", slope[s] != 0):
        p.below_total("No square exceeds the sum of them, so that sum is positive.", slope**2)
        moved = p.let("Move the slack against g.", "ξ′", xi - amount / (slope @ slope) * slope)
        lowered = lagrangian_at("L(w, b, ξ′)", xi=moved)
        p.show("That too lowers L by any M.", lowered == L - amount)
    with p.case("So there is a minimum only in the remaining case.", balance == 0, slope == 0):
        p.show("Then C - α is μ, which is not negative. That is the cap in (28).", alpha <= C)
        p.show("So α is feasible for the dual.", *feasible(dual))
        p.add_up("The terms in ξ vanish.", slope * xi == 0)
        p.squares("A squared length is not negative.", w - w_alpha)
        least = lagrangian_at("L(w(α), b, ξ)", w=w_alpha)
        p.show("So L is least at w(α), where it is (27).", least <= L, least == dual.objective)
    with p.case("Conversely, take any α that meets (28) and (29).", *feasible(dual)):
        p.show(
            "Then C - α is allowed as μ, and no other μ makes g zero.",
            C - alpha >= 0,
            (slope == 0).iff(mu == C - alpha),
        )


@claim(13, 14, 15, 27, 28, 29)
def duals_differ_only_in_the_cap(p: Proof) -> None:
    """At μ = C - α the soft margin's Lagrangian is (10), so both duals have one objective.

    Their constraints differ only in α ≤ C, which says that this μ is not negative.
    """
    hard, soft = eq.hard_margin_dual(alpha, y, gram), eq.soft_margin_dual(alpha, y, gram, C)
    mu = p.let("The only μ at which the soft margin's Lagrangian has a minimum.", "μ", C - alpha)
    (sign, balance), (lower, upper, soft_balance) = feasible(hard), feasible(soft)
    p.show("(29) is (15).", soft_balance.iff(balance))
    p.show("(28) is (14), and the sign of μ.", (lower & upper).iff(sign & (mu >= 0)))
    p.show(
        "With that μ the slack cancels, and leaves the Lagrangian (10) of the hard margin.",
        named("L(w, b, ξ, α, μ)", eq.soft_lagrangian(w, b, xi, alpha, mu, X, y, C))
        == named("L(w, b, α)", eq.lagrangian(w, b, alpha, X, y)),
    )
    p.assume("Let α meet (15).", balance)
    v = p.let("Both are least at the vector of (11).", "w(α)", eq.weights(alpha, X, y))
    least = named("L(w(α), b, α)", eq.lagrangian(v, b, alpha, X, y))
    soft_least = named("L(w(α), b, ξ, α, μ)", eq.soft_lagrangian(v, b, xi, alpha, mu, X, y, C))
    p.show("There the hard margin's is (13).", least == hard.objective)
    p.show("And the soft margin's is (27).", soft_least == soft.objective)


@claim(24, 27, 28, 29, coq="soft_margin_weak_duality")
def soft_weak_duality(p: Proof) -> None:
    """No feasible α has (27) above the value of (24) at any feasible w, b and ξ."""
    P, D, w_alpha = assume_feasible(p)
    split_the_gap(p, P, D, w_alpha)
    first, second = products()
    p.squares("A squared length is not negative.", w - w_alpha)
    p.add_up("Nor is any term of the first sum, by (25) and (28).", first >= 0)
    p.add_up("Nor of the second, by (26) and (28).", second >= 0)
    primal, dual = eq.soft_margin_primal(w, b, xi, X, y, C), eq.soft_margin_dual(alpha, y, gram, C)
    p.show("So the minimisation cannot get below D.", no_better(primal, P, D))
    p.show("Nor can the maximisation get above P.", no_better(dual, D, P))


@claim(24, 27, 28)
def soft_zero_gap_exactly_at_kkt(p: Proof) -> None:
    """Feasible points have no gap exactly when (11) and two complementarity conditions hold."""
    P, D, w_alpha = assume_feasible(p)
    with p.recall("Split the gap as for weak duality."):
        split_the_gap(p, P, D, w_alpha)
    first, second = products()
    kkt = w == w_alpha, first == 0, second == 0
    with p.case("Suppose that the gap is zero.", P == D):
        zero_gap_gives_kkt(p, w_alpha)
    with p.case("Conversely, suppose these three conditions.", *kkt):
        p.add_up("The squared length is zero.", (w - w_alpha) ** 2 == 0)
        p.add_up("So is the first sum.", first == 0)
        p.add_up("And the second.", second == 0)
        p.show("So the gap is zero.", P == D)


@claim(24, 27, 28, 29, coq="soft_margin_strong_duality soft_margin_kkt")
def soft_kkt_holds_at_the_solution(p: Proof) -> None:
    """For C > 0, (24) and (27) have the same optimum, at which (11) and complementarity hold."""
    P, D, w_alpha = assume_feasible(p)
    p.cite("Let both be optimal. Optima exist, and have no gap (strong duality).", P == D)
    with p.recall("Split the gap as for weak duality."):
        split_the_gap(p, P, D, w_alpha)
    zero_gap_gives_kkt(p, w_alpha)


@claim(28, topic="three-cases")
def three_cases_of_alpha(p: Proof) -> None:
    """If a feasible point meets complementarity, its α tells where each training point lies.

    The margin is at least 1 where α = 0, exactly 1 where 0 < α < C, and at most 1 where α = C.
    """
    u = margins(p)
    assume_kkt(p)
    p.show("Below the cap there is no slack.", (alpha < C).implies((xi == 0) & (u >= 1)))
    p.show("Above zero, (25) is an equality.", (alpha > 0).implies((u == 1 - xi) & (u <= 1)))
    p.show("In between, both apply.", ((alpha > 0) & (alpha < C)).implies(u == 1))
    p.show("The slack is the hinge loss in every case.", xi == eq.hinge_loss(u))


@claim(28, topic="three-cases")
def three_cases_are_complementarity(p: Proof) -> None:
    """For α in the box and the least slack, the three cases say what complementarity says."""
    u = symbol("u", POINTS)
    p.assume("α is in the box, and u is the margin.", C > 0, alpha >= 0, alpha <= C)
    slack = p.let("The least slack.", "ξ", eq.hinge_loss(u))
    beyond, short = eq.case_residuals(alpha, u, C)
    p.show(
        "The first of the two case residuals is the product for (25).",
        beyond == alpha * (u - 1 + slack),
    )
    p.show("The second is the product for (26).", short == (C - alpha) * slack)
    cases = (alpha > 0).implies(u <= 1) & (alpha < C).implies(u >= 1)
    p.show("Both are zero exactly in the three cases.", ((beyond == 0) & (short == 0)).iff(cases))


@claim(23, 28, topic="three-cases")
def support_vectors_can_be_misclassified(p: Proof) -> None:
    """If a feasible point meets complementarity, then α = C wherever the margin is below 1.

    Such a training point is on the wrong side exactly when ξ > 1.
    """
    u = margins(p)
    assume_kkt(p)
    p.show("Inside the margin there is slack, which needs α = C.", (u < 1).implies(alpha == C))
    wrong = eq.classify(eq.discriminant(w, b, X)) == -y
    p.show("There the margin is 1 - ξ, so ξ tells the side.", (xi > 1).iff(wrong))


@claim(21, 28, 30)
def intercept_from_a_free_support_vector(p: Proof) -> None:
    """If a feasible point meets (11) and complementarity, (21) gives b wherever 0 < α < C.

    At α = C it is off by the slack.
    """
    w_alpha = p.let("The vector of (11).", "w(α)", eq.weights(alpha, X, y))
    u = margins(p, w_alpha)
    assume_kkt(p, w_alpha)
    each = p.let("The value of (21) at each point.", "b", eq.intercepts(alpha, y, gram))
    p.show("The margin is y times (30).", u == y * eq.dual_discriminant(alpha, b, y, gram))
    p.show("Multiply by y, whose square is 1, and rearrange.", each == b + y * (1 - u))
    p.show("At a support vector, 1 - u is the slack.", (alpha > 0).implies(each == b + y * xi))
    p.show("Below the cap that is zero.", ((alpha > 0) & (alpha < C)).implies(each == b))


@claim(8, 24)
def large_cost_gives_the_hard_margin(p: Proof) -> None:
    """A solution of the hard margin with no gap solves the soft margin, if no α exceeds C."""
    primal, dual = eq.hard_margin_primal(w, b, X, y), eq.hard_margin_dual(alpha, y, gram)
    optimal = *feasible(primal), *feasible(dual), primal.objective == dual.objective
    p.assume("w, b and α are feasible for the hard margin, with no gap.", *optimal)
    p.assume("C is large enough. Take no slack.", alpha <= C, xi == 0)
    soft, soft_dual = (
        eq.soft_margin_primal(w, b, xi, X, y, C),
        eq.soft_margin_dual(alpha, y, gram, C),
    )
    p.show("They are feasible for the soft margin too.", *feasible(soft), *feasible(soft_dual))
    p.add_up("The slack costs nothing.", xi == 0)
    p.show("So there is still no gap.", soft.objective == soft_dual.objective)


@claim(24)
def cross_validation_chooses_the_cost(p: Proof) -> None:
    """C changes the errors on held-out points, so cross-validation can choose it."""
    quarter, labels = Fraction(1, 4), [-1, 1, 1]
    folds = exact([[0], [1], [2]]), exact([[0], [1], [2]]) + quarter
    for cost, b_at_zero, expected in ((quarter, Fraction(1, 2), 2), (Fraction(2), Fraction(-1), 0)):
        errors = 0
        for train, held_out in (folds, folds[::-1]):
            fit = Candidate(train, labels, [cost, cost, 0], b_at_zero - cost * train[0, 0], C=cost)
            points = ", ".join(str(point) for (point,) in train)
            p.computed(
                f"On x = ({points}), y = (-, +, +) with C = {cost}, w = {fit.w[0]} and b = {fit.b} "
                "are optimal.",
                fit.optimal,
            )
            errors += sum(eq.classify(eq.discriminant(fit.w, fit.b, held_out)) != fit.y)
        p.computed(
            f"Tried on each other's points, those two models make {expected} errors.",
            errors == expected,
        )


@claim(21, 27, 29)
def smo_climbs_a_parabola(p: Proof) -> None:
    """A step t d in α y, where d sums to zero, keeps (29) and climbs (27) up to a parabola's top.

    SMO's d is 1 at one point i, -1 at another point j, and 0 elsewhere. Its slope g is then the F
    of i less the F of j, and its q is the squared distance between the two.
    """
    t, d = symbol("t"), symbol("d", POINTS)
    p.assume("α meets (29), and d sums to zero.", eq.imbalance(alpha, y) == 0, d.sum() == 0)
    moved = p.let("Add t d to α y.", "α′", alpha + t * y * d)
    p.chain(
        eq.imbalance(moved, y),
        ("Split the sum in (29).", eq.imbalance(alpha, y) + t * d.sum()),
        ("Both parts are zero, so the new multipliers balance too.", 0),
    )
    F = p.let("The values of (21).", "F", eq.intercepts(alpha, y, gram))
    g = p.let("This will be the slope.", "g", d @ F)
    q = p.let("This will be the curvature.", "q", eq.quadratic_form(d, gram))
    w_alpha = p.let("The vector of (11).", "w(α)", eq.weights(alpha, X, y))
    v = p.let("That vector moves by t times this one.", "v", d @ X)
    after = named("D(α′)", eq.dual_objective(moved, y, gram))
    before = named("D(α)", eq.dual_objective(alpha, y, gram))
    p.chain(
        after - before,
        (
            "The double sum in (27) is the squared length of the vector of (11).",
            t * (d @ y) - squared_norm(w_alpha + t * v) / 2 + squared_norm(w_alpha) / 2,
        ),
        ("Expand the first square.", t * (d @ y - w_alpha @ v) - t**2 * squared_norm(v) / 2),
        ("The bracket is g, and the squared length is q.", t * g - t**2 * q / 2),
    )
    rise, s = after - before, symbol("s")
    p.squares("A squared length is not negative.", v)
    with p.case("Let the slope be positive, and let t not pass the top.", g > 0, t > 0, t * q <= g):
        p.show("Then the dual rises, by at least half of t g.", rise >= t * g / 2, rise > 0)
        other = p.let("Another step s would raise it by this.", "R", s * g - s**2 * q / 2)
        p.show("A shorter step gains less.", (s < t).implies(other < rise))
        p.show("And if t is the top, no step gains more.", (t * q == g).implies(other <= rise))


@claim(21, 28, topic="three-cases")
def smo_stops_only_at_the_optimum(p: Proof) -> None:
    """If no point that can rise has a larger F than one that can fall, the three cases all hold.

    They hold with any b between those two groups, and make a feasible α optimal.
    """
    p.assume("α is in the box (28).", C > 0, alpha >= 0, alpha <= C)
    F = p.let("The values of (21).", "F", eq.intercepts(alpha, y, gram))
    p.assume(
        "Take a b that is at least F wherever α y can rise.",
        (((y > 0) & (alpha < C)) | ((y < 0) & (alpha > 0))).implies(F <= b),
    )
    p.assume(
        "And let it be at most F wherever α y can fall.",
        (((y > 0) & (alpha > 0)) | ((y < 0) & (alpha < C))).implies(F >= b),
    )
    u = p.let(
        "The margin of each point.", "u", eq.margin(y, eq.dual_discriminant(alpha, b, y, gram))
    )
    p.show("A margin differs from 1 as b does from F.", u - 1 == y * (b - F))
    p.show("So below the cap, a point is not inside the margin.", (alpha < C).implies(u >= 1))
    p.show("And above zero, it is not beyond it.", (alpha > 0).implies(u <= 1))
    beyond, short = eq.case_residuals(alpha, u, C)
    p.show("Those are the three cases.", beyond == 0, short == 0)
