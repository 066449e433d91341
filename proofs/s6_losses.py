"""Section 4: the hinge form (34), other losses, more than two classes, and regression."""

from fractions import Fraction

from refsvm import equations as eq
from refsvm._study.exact import Candidate, exact
from refsvm._study.proof import Proof
from refsvm._study.prove import Status, claim
from refsvm._study.symbolic.arrays import Array, named, symbol
from refsvm._study.symbolic.notation import (
    CLASSES,
    POINTS,
    C,
    X,
    b,
    feasible,
    gram,
    squared_norm,
    w,
    xi,
    y,
)
from refsvm.equations._arithmetic import exp, positive_part

targets = symbol("y", POINTS)
epsilon = symbol("ε")
above, below = symbol("α⁺", POINTS), symbol("α⁻", POINTS)


@claim(34, topic="losses")
def maximum_without_a_comparison(p: Proof) -> None:
    """The formula that computes max(t, 0) for floats, fractions and balls is that maximum."""
    t = symbol("t")
    computed = positive_part.dispatch(object)(t)
    p.show("|t| doubles a positive t, and cancels a negative one.", computed == positive_part(t))
    u = symbol("u")
    p.show(
        "With t = 1 - u, that is the hinge loss of (34).",
        eq.hinge_loss(u) == positive_part.dispatch(object)(1 - u),
    )


@claim(25, 26, 34, topic="losses")
def hinge_is_the_least_slack(p: Proof) -> None:
    """A slack meets (25) and (26) exactly when it is at least the hinge loss."""
    u = p.let("The margin of each point.", "u", eq.margin(y, eq.discriminant(w, b, X)))
    relaxed, positive = feasible(eq.soft_margin_primal(w, b, xi, X, y, C))
    p.show("(25) is one lower bound on the slack.", relaxed.iff(xi >= 1 - u))
    p.show(
        "(26) is another, so the larger counts.", (relaxed & positive).iff(xi >= eq.hinge_loss(u))
    )


@claim(24, 34, coq="hinge_form_has_the_same_values")
def hinge_form_is_the_soft_margin(p: Proof) -> None:
    """With λ = 1/(2C), the least value of (24) over the slack is C times (34), for each w and b."""
    lam = symbol("λ")
    p.assume("The weight in (34) is positive.", lam > 0)
    cost = p.let("Choose C from it.", "C", eq.cost_of_lambda(lam))
    loss = p.let("The hinge loss.", "ℓ", eq.hinge_loss(eq.margin(y, eq.discriminant(w, b, X))))
    hinge = eq.hinge_objective(w, b, X, y, lam)
    at_loss, other = (eq.soft_margin_primal(w, b, slack, X, y, cost) for slack in (loss, xi))
    p.show("As slack, it is feasible.", *feasible(at_loss))
    p.chain(
        at_loss.objective,
        ("Take C out of (24).", cost * (loss.sum() + w @ w / (2 * cost))),
        ("1/(2C) is λ, so the bracket is (34).", cost * hinge),
    )
    p.assume("Now take any feasible slack.", *feasible(other))
    p.add_up("It is at least the hinge loss.", xi >= loss)
    p.show(
        "So it does no better, and both problems have the same w and b.",
        other.objective >= cost * hinge,
    )


@claim(34, topic="losses")
def logistic_loss_depends_on_every_point(p: Proof) -> None:
    """Beyond margin 1 the hinge loss is flat. The logistic loss keeps falling, and is never 0."""
    u, t = symbol("u"), symbol("t")
    p.assume("Move a point by t further to its own side.", t > 0)
    flat = (eq.hinge_loss(u) == 0) & (eq.hinge_loss(u + t) == 0)
    p.show("Beyond the margin, the hinge loss does not notice.", (u >= 1).iff(flat))
    before = p.let("The logistic loss.", "ℓ(u)", eq.logistic_loss(u))
    after = named("ℓ(u + t)", eq.logistic_loss(u + t))
    p.show("It is the logarithm of more than 1, so it is positive everywhere.", before > 0)
    p.chain(
        exp(before) - exp(after),
        ("Undo the logarithms, which keeps order. The ones cancel.", exp(-u) - exp(-u - t)),
        ("Take out the common factor.", exp(-u) * (1 - exp(-t))),
    )
    p.show(
        "Both factors are positive. So the loss falls, however far away the point is.",
        exp(after) < exp(before),
    )


@claim(topic="probabilities")
def sigmoid_makes_the_log_odds_linear(p: Proof) -> None:
    """A sigmoid turns f into a number between 0 and 1 whose log odds are a straight line in f.

    The logistic loss is minus its logarithm. Nothing makes it the true probability.
    """
    f, slope, offset = symbol("f"), symbol("A"), symbol("B")
    q = p.let("The heuristic, with fitted A and B.", "q", eq.sigmoid_probability(f, slope, offset))
    p.show("The exponential is positive.", q > 0, q < 1)
    p.show("Solve for the exponential.", q / (1 - q) == exp(slope * f + offset))
    loss = p.let("The logistic loss of that line.", "ℓ", eq.logistic_loss(slope * f + offset))
    p.show("So minimising ℓ maximises q: logistic regression fits this model.", exp(loss) == 1 / q)


@claim(topic="probabilities")
def margins_are_not_probabilities(p: Proof) -> None:
    """Data sets with different p(y | x) can have the same f, so f does not determine it."""
    for copies in (2, 9):
        x = [-1, 1] * copies + [-1, 1]
        labels = [-1, 1] * copies + [1, -1]
        alpha = [Fraction(3, 2 * copies)] * (2 * copies) + [1, 1]
        fit = Candidate(x, labels, alpha, 0, C=1)
        p.computed(
            f"Put {copies + 1} points at each of x = -1 and x = 1, labelled by sign x but for "
            f"one on each side, so that p(y = 1 | x = 1) = {copies}/{copies + 1}. With C = 1, "
            "f(x) = x is optimal.",
            fit.optimal and eq.discriminant(fit.w, fit.b, exact([1])) == 1,
        )


@claim(topic="one-vs-rest")
def one_vs_rest_extends_the_sign_rule(p: Proof) -> None:
    """If only one class's SVM claims a point, one-vs-rest picks that class."""
    scores, t = symbol("f", CLASSES), p.any_place("t", CLASSES)
    claimed = eq.classify(scores) == 1
    p.assume(
        "Class t claims the point, and no class with another score does.",
        claimed[t],
        claimed.implies(scores == scores[t]),
    )
    choice = eq.one_vs_rest(scores)
    s = p.attained("Let s be the class that the rule picks.", "s", choice)  # type: ignore[arg-type]
    p.show(
        "Its score is positive too, so it is the score of t.", scores[s] > 0, scores[s] == scores[t]
    )


@claim(topic="one-vs-rest", status=Status.DEFINITION)
def one_vs_rest_always_answers(p: Proof) -> None:
    """The rule takes the largest score even if none is positive, and the first class in a tie."""
    for scores, expected in (((-3, -1, -2), 1), ((1, 2, 3), 2), ((0, 2, 2), 1), ((5, 5, 5), 0)):
        picked = eq.one_vs_rest(exact(scores))
        p.computed(
            f"The scores {scores} give class {expected}, counting from 0.", picked == expected
        )


@claim(topic="regression")
def tube_loss_is_the_least_slack(p: Proof) -> None:
    """The ε-insensitive loss is the least slack that keeps an error within ε + ξ on both sides."""
    error, slack = symbol("e"), symbol("ξ")
    p.assume("The tube's half-width is not negative.", epsilon >= 0)
    loss = eq.epsilon_insensitive_loss(error, epsilon)
    inside = (error <= epsilon + slack) & (-error <= epsilon + slack) & (slack >= 0)
    p.show("The largest of the three lower bounds counts.", inside.iff(slack >= loss))
    hinges = positive_part(error - epsilon) + positive_part(-error - epsilon)
    p.show("It is two hinges, back to back.", loss == hinges)


@claim(topic="regression")
def regression_dual_from_the_lagrangian(p: Proof) -> None:
    """The Lagrangian of ε-regression has a minimum only if α⁺ and α⁻ balance and are at most C.

    Where it has one over w, b and the slack, that minimum is the dual objective.
    """
    over, under = symbol("ξ⁺", POINTS), symbol("ξ⁻", POINTS)
    mu_over, mu_under = symbol("μ⁺", POINTS), symbol("μ⁻", POINTS)
    e = p.let("The error at each point.", "e", targets - eq.discriminant(w, b, X))

    def lagrangian(e: Array = e, w: Array = w, over: Array = over, under: Array = under) -> Array:
        return (
            eq.soft_objective(w, over + under, C)
            - above @ (epsilon + over - e)
            - below @ (epsilon + under + e)
            - (mu_over * over + mu_under * under).sum()
        )

    L = p.let(
        "Each point has a slack ξ⁺ above the tube and ξ⁻ below it. α⁺ prices e ≤ ε + ξ⁺, α⁻ prices "
        "-e ≤ ε + ξ⁻, and μ⁺ and μ⁻ price the constraints that neither slack is negative.",
        "L",
        lagrangian(),
    )
    p.assume("The multipliers μ are not negative.", mu_over >= 0, mu_under >= 0)
    coef = p.let("The two multipliers of a point act together.", "β", above - below)
    v = p.let("They give the analogue of (11).", "w(β)", coef @ X)
    up = p.let("What a unit of slack above the tube will add to L.", "g⁺", C - above - mu_over)
    down = p.let("And below it.", "g⁻", C - below - mu_under)
    rest = p.let("Collect the terms in the slack.", "S", (up * over + down * under).sum())
    tube, square = epsilon * (above + below).sum(), squared_norm(w - v) / 2
    dual = p.let(
        "This will turn out to be the dual objective. Its double sum is |w(β)|².",
        "D",
        eq.regression_dual_objective(above, below, targets, gram, epsilon),
    )
    p.chain(
        L,
        ("In L, collect the terms in ε and in e too.", w @ w / 2 + coef @ e - tube + rest),
        ("Write out e.", w @ w / 2 - w @ v - b * coef.sum() + coef @ targets - tube + rest),
        (
            "Complete the square in w.",
            square - v @ v / 2 - b * coef.sum() + coef @ targets - tube + rest,
        ),
        ("Three of these terms make up D.", dual + square - b * coef.sum() + rest),
    )
    amount, t, s = symbol("M"), symbol("t"), p.any_place("s", POINTS)
    with p.case("Suppose that the multipliers do not balance.", coef.sum() != 0):
        moved = p.let("Take any M, and move b this far.", "b′", b + amount / coef.sum())
        lowered = named("L′", lagrangian(e=targets - eq.discriminant(w, moved, X)))
        p.show("That lowers L by M, so L has no minimum.", lowered == L - amount)
    with p.case("Suppose that a g is not zero at some point s.", (up[s] != 0) | (down[s] != 0)):
        size = p.let("Square both.", "q", up**2 + down**2)
        p.below_total("No term exceeds their sum, so that sum is positive.", size)
        lowered = named("L′", lagrangian(over=over + t * up, under=under + t * down))
        p.show("Move each slack by t times its own g.", lowered == L + t * size.sum())
        p.assume("Choose t to suit any M.", t == -amount / size.sum())
        p.show("That too lowers L by M.", lowered == L - amount)
    flat = coef.sum() == 0, up == 0, down == 0
    with p.case("So there is a minimum only in the remaining case.", *flat):
        p.show("Then the multipliers α are capped.", above <= C, below <= C)
        p.add_up("The terms in the slack vanish.", up * over + down * under == 0)
        p.squares("A squared length is not negative.", w - v)
        least = named("L(w(β))", lagrangian(e=targets - eq.discriminant(v, b, X), w=v))
        p.show("So L is least at w = w(β), where it is D.", least <= L, least == dual)


@claim(topic="regression")
def regression_weak_duality(p: Proof) -> None:
    """No feasible multipliers have a dual objective above the regression objective."""
    box = (residual >= 0 for each in (above, below) for residual in eq.box_residuals(each, C))
    coef = p.let("The two multipliers of a point act together.", "β", above - below)
    p.assume("They are feasible, and ε is not negative.", *box, coef.sum() == 0, epsilon >= 0)
    P = p.let("The primal objective.", "P", eq.regression_objective(w, b, X, targets, C, epsilon))
    D = p.let("The dual.", "D", eq.regression_dual_objective(above, below, targets, gram, epsilon))
    e = p.let("The error at each point.", "e", targets - eq.discriminant(w, b, X))
    v = p.let("The analogue of (11).", "w(β)", coef @ X)
    loss = p.let("The loss at each point.", "ℓ", eq.epsilon_insensitive_loss(e, epsilon))
    terms = C * loss - coef * e + epsilon * (above + below)
    square, rest = squared_norm(w - v) / 2, (C * loss + epsilon * (above + below)).sum()
    p.chain(
        P - D,
        ("The double sum in D is |w(β)|².", w @ w / 2 + v @ v / 2 - coef @ targets + rest),
        ("Complete the square.", square + w @ v - coef @ targets + rest),
        (
            "Write out w(β), and add and subtract b Σ β, so that the errors appear.",
            square + terms.sum() - b * coef.sum(),
        ),
    )
    p.squares("A squared length is not negative.", w - v)
    p.add_up(
        "Nor is any term of the sum: try e above the tube, below it, and inside it.", terms >= 0
    )
    p.show("The term in b is zero, so the gap is not negative.", D <= P)
