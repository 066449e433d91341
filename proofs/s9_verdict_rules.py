"""What the verdicts of the rules `kkt` and `gap` guarantee, in the general form.

Term i has a sign s, a target t and a cost C. The tolerance times the unit of f is τ, which may be
any positive number. A penalised intercept is one more feature, so here b is free or absent.
"""

from refsvm import equations as eq
from refsvm._study.proof import Proof
from refsvm._study.prove import claim
from refsvm._study.symbolic.arrays import Array, Operand, named, symbol
from refsvm._study.symbolic.notation import (
    FEATURES,
    POINTS,
    alpha,
    b,
    cost,
    phi,
    sign,
    squared_norm,
    target,
    w,
)
from refsvm.equations._arithmetic import exp, positive_part, smallest

tau, R, anchor = symbol("τ"), symbol("R"), symbol("m", FEATURES)
distance = symbol("ρ")


def surplus_of(w: Array, b: Array, target: Operand = target) -> Array:
    return eq.term_surplus(eq.discriminant(w, b, phi), sign, target)


def within_reach(p: Proof, h: Array, points: Array, radius: Array) -> Array:
    """Show that h·(φ - m) is at most ρ times the radius in size, where |h| ≤ ρ."""
    with p.recall("By the inequality of Cauchy and Schwarz."):
        p.cauchy_schwarz(h, points - anchor)
    change = (points - anchor) @ h
    p.show("Put in both bounds.", change**2 <= distance**2 * radius**2)
    p.show("Take the root.", abs(change) <= distance * radius)
    return change


@claim(topic="general-form", coq="kkt_rule_keeps_f_on_the_ball")
def kkt_pass_keeps_f_on_the_ball(p: Proof) -> None:
    """If |w - w′| R ≤ τ, and f′ agrees with f at m, then f′ is within τ of f within R of m.

    Without an intercept m is 0, and then b′ is b.
    """
    z, near = symbol("φ(x)", FEATURES), eq.weights(alpha, phi, sign)
    near = p.let("The multipliers of the pass sum to this vector.", "w′", near)
    p.assume(
        "It is within ρ of w, where ρ R ≤ τ. Take any point of the ball.",
        squared_norm(w - near) <= distance**2,
        (distance >= 0) & (R >= 0),
        distance * R <= tau,
        squared_norm(z - anchor) <= R**2,
    )
    b_near = p.let("Choose the intercept so that f′(m) = f(m).", "b′", b + (w - near) @ anchor)
    f, f_near = named("f(x)", eq.discriminant(w, b, z)), eq.discriminant(near, b_near, z)
    difference = f - named("f′(x)", f_near)
    p.show("The two differ by a dot product.", difference == (w - near) @ (z - anchor))
    within_reach(p, w - near, z, R)
    p.show("So f′ is within τ of f.", abs(difference) <= tau)


@claim(topic="general-form", coq="kkt_rule_guarantee kkt_rule_guarantee_for_any_loss")
def kkt_pass_is_an_exact_optimum_nearby(p: Proof) -> None:
    """A model that passes `kkt` is near the exact optimum for targets that moved by at most 2 τ.

    That is: let each α be a slope of its loss within τ of the model's surplus, let α balance if b
    is free, and let f′, with w′ = w(α), be within τ of f on each row. Then for such targets no
    other w and b are better than f′.
    """
    at, b_near = symbol("e", POINTS), symbol("b′")
    rival, b_rival = symbol("v", FEATURES), symbol("c")
    near = p.let("The multipliers sum to this vector.", "w′", eq.weights(alpha, phi, sign))
    f = p.let("The model at each term's point.", "f", eq.discriminant(w, b, phi))
    f_near = p.let("And its neighbour.", "f′", eq.discriminant(near, b_near, phi))
    balance = eq.imbalance(alpha, sign)
    p.assume(
        "They are within τ. The multipliers are slopes at surpluses e, within τ of the model's.",
        abs(f - f_near) <= tau,
        abs(at - eq.term_surplus(f, sign, target)) <= tau,
    )
    moved = p.let("Move each target so that f′ has the surplus e.", "t′", sign * f_near - at)
    p.show("It has moved by at most 2 τ.", abs(moved - target) <= 2 * tau)
    p.assume(
        "Take any rival v and c. A free intercept comes with balance; without one, c is b′.",
        (balance == 0) | (b_rival == b_near),
    )
    ours = named("r′", eq.term_surplus(f_near, sign, moved))
    theirs = p.let("The rival's surplus.", "r", surplus_of(rival, b_rival, moved))
    p.show("The neighbour's is e.", ours == at)
    priced = alpha @ (theirs - ours)
    p.show(
        "Price the difference with α. Since w′ = w(α), it is a dot product.",
        priced == near @ (rival - near) + (b_rival - b_near) * balance,
    )
    p.squares("A squared length is not negative.", rival - near)
    p.show("So the rival's norm pays for that.", rival @ rival / 2 - near @ near / 2 >= priced)
    loss, loss_near = symbol("L"), symbol("L′")
    with p.case(
        "Take any loss, of single terms or of groups, that is L′ at e and L at the rival. "
        "That -α is a slope at e means that it stays above this tangent.",
        loss >= loss_near - priced,
    ):
        least = eq.primal_objective(near) + loss_near
        p.show("Add the two: the rival is no better.", least <= eq.primal_objective(rival) + loss)
    idle = (at > 0).implies(alpha == 0)
    slopes = {
        1: ("the hinge", [alpha >= 0, alpha <= cost, idle, (at < 0).implies(alpha == cost)]),
        2: ("the squared hinge", [cost >= 0, alpha == 2 * cost * positive_part(-at)]),
    }
    for power, (name, is_slope) in slopes.items():
        with p.case(f"Take {name}. This says that -α is a slope of its loss at e.", *is_slope):
            more = cost * (positive_part(-theirs) ** power - positive_part(-ours) ** power)
            p.add_up("A convex loss stays above its tangent.", more >= -alpha * (theirs - ours))
            P = named("P(v, c)", eq.general_primal(rival @ rival, theirs, cost, power))
            best = named("P(w′, b′)", eq.general_primal(near @ near, ours, cost, power))
            p.show("Add the two: the rival is no better.", best <= P)
    with p.case(
        "Take the hard margin, and a feasible rival.", alpha >= 0, at >= 0, idle, theirs >= 0
    ):
        p.add_up("Only terms with e = 0 have a price.", alpha * (theirs - ours) >= 0)
        p.show(
            "So f′ is feasible, and the rival is no better.",
            ours >= 0,
            eq.primal_objective(near) <= eq.primal_objective(rival),
        )


@claim(topic="general-form", coq="allowed_multipliers_are_eased_slopes")
def kkt_slopes_of_the_logistic_loss(p: Proof) -> None:
    """The logistic loss stays above its tangent, so the guarantee of `kkt` holds for it too.

    At a surplus e, the rule's multiplier is the cost times q = 1 / (1 + exp e).
    """
    at, r = symbol("e"), symbol("r")
    share = p.let("The multiplier's share of its cost.", "q", 1 / (1 + exp(at)))
    rise = eq.logistic_loss(r) - eq.logistic_loss(at)
    rise = p.let("What the loss gains from e to any r.", "d", rise)
    wrong, right = at - r - rise, -rise
    p.show("exp lies above its tangent at 0.", exp(wrong) >= 1 + wrong, exp(right) >= 1 + right)
    p.show("The chances at r add up to 1.", share * exp(wrong) + (1 - share) * exp(right) == 1)
    p.show("The share is a chance too.", share > 0, share < 1)
    p.show("So this mixture is at most 0.", share * wrong + (1 - share) * right <= 0)
    p.show("That is the tangent's inequality.", rise >= -share * (r - at))


@claim(topic="general-form")
def kkt_fail_excludes_all_multipliers(p: Proof) -> None:
    """If a direction gains more than ρ times its length, no allowed α sums to within ρ of w.

    The gain of a direction v, c is w·v less the most that multipliers in their ranges can offset.
    """
    low, high = symbol("α⁻", POINTS), symbol("α⁺", POINTS)
    v, c, length = symbol("v", FEATURES), symbol("c"), symbol("ℓ")
    balance = eq.imbalance(alpha, sign)
    p.assume(
        "Take any multipliers in their ranges. They balance, or the direction leaves b alone.",
        (alpha >= low) & (alpha <= high),
        (balance == 0) | (c == 0),
    )
    near = p.let("They sum to this vector.", "w′", eq.weights(alpha, phi, sign))
    h = p.let("How the direction changes each surplus.", "h", surplus_of(v, c, 0))
    most = low * h + (high - low) * positive_part(h)
    most = p.let("The larger of α⁻ h and α⁺ h.", "u", most)
    p.add_up("No multiplier in the range offsets more.", alpha * h <= most)
    p.show("The left side is a dot product.", alpha @ h == near @ v + c * balance)
    p.assume(
        "The witness: ℓ is at least the direction's length, and it gains more than ρ ℓ.",
        (length >= 0) & (distance >= 0),
        v @ v <= length**2,
        w @ v - most.sum() > distance * length,
    )
    p.show("So w - w′ reaches that far along v.", (w - near) @ v > distance * length)
    with p.recall("By the inequality of Cauchy and Schwarz."):
        p.cauchy_schwarz(w - near, v)
    p.show("Put in the bound on v.", ((w - near) @ v) ** 2 <= squared_norm(w - near) * length**2)
    p.show("So w′ is further than ρ from w.", squared_norm(w - near) > distance**2)


@claim(topic="general-form")
def kkt_bounds_the_hard_multipliers(p: Proof) -> None:
    """Under the hard margin, allowed multipliers within ρ of w have (1 - τ) Σ α ≤ |w| (|w| + ρ).

    So the witness of a fail may give each multiplier that finite range.
    """
    length, balance = symbol("ℓ"), eq.imbalance(alpha, sign)
    u = p.let("The margin of each term.", "u", eq.margin(sign, eq.discriminant(w, b, phi)))
    near = p.let("The multipliers sum to this vector.", "w′", eq.weights(alpha, phi, sign))
    p.assume("No margin is below 1 - τ, and α is allowed.", u >= 1 - tau, alpha >= 0, balance == 0)
    p.assume(
        "w has the length ℓ, and w′ is within ρ of it.",
        (length >= 0) & (distance >= 0),
        w @ w == length**2,
        squared_norm(near - w) <= distance**2,
    )
    p.add_up("Weight the margins by α, and sum.", alpha * u >= alpha * (1 - tau))
    p.show("The left side is a dot product.", alpha @ u == w @ w + w @ (near - w))
    with p.recall("By the inequality of Cauchy and Schwarz."):
        p.cauchy_schwarz(w, near - w)
    p.show("Put in both lengths.", (w @ (near - w)) ** 2 <= length**2 * distance**2)
    p.show("Take the root.", w @ (near - w) <= length * distance)
    p.show(
        "Together, these are the bound.", (1 - tau) * alpha.sum() <= length * (length + distance)
    )


@claim(topic="general-form")
def gap_decides_the_objective(p: Proof) -> None:
    """Bounds D ≤ P* ≤ P prove that the eased objective is within its allowance, or that it is not.

    The eased objective is the model's own, with each target lowered by τ. It is never the larger.
    """
    lower, optimum, upper = symbol("D"), symbol("P*"), symbol("P")
    tol, surplus = symbol("ε"), named("r", surplus_of(w, b))
    p.assume("The optimum is enclosed.", lower <= optimum, optimum <= upper)
    p.assume("τ is the tolerance ε in the unit of f.", tol >= 0, tau >= 0, R > 0, cost >= 0)
    extra = p.let("A w that moves f by τ costs this much.", "a", tau**2 / (2 * R**2))
    for power in (1, 2):
        own = named("P(w, b)", eq.general_primal(w @ w, surplus, cost, power))
        eased = eq.general_primal(w @ w, surplus + tau, cost, power)
        eased = p.let(f"The eased objective, with power {power}.", "E", eased)
        less, more = (cost * positive_part(-each) ** power for each in (surplus + tau, surplus))
        p.add_up("Easing adds to no loss.", less <= more)
        p.show("So it adds nothing to the objective.", eased <= own)
        holds = eased <= (1 + 2 * tol) * optimum + extra
        with p.case(
            "The test of a pass uses the lower bound.", eased <= (1 + 2 * tol) * lower + extra
        ):
            p.show("Then the rule holds for the true optimum.", holds)
        with p.case("That of a fail uses the upper bound.", eased > (1 + 2 * tol) * upper + extra):
            p.show("Then it does not.", eased > (1 + 2 * tol) * optimum + extra)


@claim(topic="general-form")
def gap_decides_the_decision_values(p: Proof) -> None:
    """A point within ρ of w*, and bounds on f*(m), enclose f* within R of m to within ρ R more.

    So the model's distance from f* there is proven to be at most, or more than, any allowance.
    """
    z, v, best = symbol("φ(x)", FEATURES), symbol("v", FEATURES), symbol("w*", FEATURES)
    b_best, low, high, allowed = symbol("b*"), symbol("c⁻"), symbol("c⁺"), symbol("a")
    at_anchor = named("f*(m)", eq.discriminant(best, b_best, anchor))
    p.assume(
        "The gap puts v within ρ of w*. Take a point within R of m.",
        squared_norm(best - v) <= distance**2,
        (distance >= 0) & (R >= 0),
        squared_norm(z - anchor) <= R**2,
    )
    p.assume("The kinks bound the optimum's value at m.", at_anchor >= low, at_anchor <= high)
    g = p.let("What v adds from m to the point.", "g", v @ (z - anchor))
    f, f_best = named("f(x)", eq.discriminant(w, b, z)), eq.discriminant(best, b_best, z)
    f_best = named("f*(x)", f_best)
    p.show("The optimum adds nearly the same.", f_best == at_anchor + g + (best - v) @ (z - anchor))
    within_reach(p, best - v, z, R)
    least = p.let("So this is the least that f* can be.", "f⁻", low + g - distance * R)
    most = p.let("And this the most.", "f⁺", high + g + distance * R)
    p.show("They enclose it.", least <= f_best, f_best <= most)
    with p.case("A pass: f is near both ends.", f - least <= allowed, most - f <= allowed):
        p.show("Then it is near f*.", abs(f - f_best) <= allowed)
    with p.case("A fail: f is far beyond one end.", (f - most > allowed) | (least - f > allowed)):
        p.show("Then it is far from f*, for every optimal b.", abs(f - f_best) > allowed)


@claim(topic="general-form")
def gap_takes_the_nearest_optimum(p: Proof) -> None:
    """Of an interval of optimal b, the one nearest to the middle of f's errors suits f best.

    The errors are those against w* with no intercept, and "best" is by the largest difference.
    """
    best, least, most = symbol("w*", FEATURES), symbol("b⁻"), symbol("b⁺")
    errors = eq.discriminant(w, b, phi) - eq.discriminant(best, 0, phi)
    errors = p.let("The error on each row, before the optimum's b is taken off.", "e", errors)
    low = errors[p.attained("Let it be least at s.", "s", smallest(errors))]
    high = errors[p.attained("And greatest at t.", "t", smallest(-errors))]
    other = symbol("b*")
    p.assume("The optimal b run from b⁻ to b⁺. Take any of them.", least <= other, other <= most)
    middle = p.let("The middle of the errors.", "c", (low + high) / 2)
    nearest = middle + positive_part(least - middle) - positive_part(middle - most)
    nearest = p.let("Move it into the interval.", "b′", nearest)
    p.show("That is an optimal b.", least <= nearest, nearest <= most)
    apart = p.let("The distance that the rule uses.", "d", (high - low) / 2 + abs(nearest - middle))
    p.show("With b′, no row is further off.", abs(errors - nearest) <= apart)
    p.show(
        "With any optimal b, one of the two rows is at least as far off.",
        (abs(low - other) >= apart) | (abs(high - other) >= apart),
    )


@claim(topic="general-form")
def gap_is_relative_to_the_optimum(p: Proof) -> None:
    """If f is within κ / (1 + κ) of its own size from f*, it is within κ of the size of f*.

    A size is the largest absolute value on the training rows. The rule has κ = √ε.
    """
    share, size = symbol("κ"), symbol("M")
    f = p.let("The model on each row.", "f", eq.discriminant(w, b, phi))
    f_best = eq.discriminant(symbol("w*", FEATURES), symbol("b*"), phi)
    f_best = p.let("And the optimum.", "f*", f_best)
    s = p.attained("Let f be largest in size at s.", "s", smallest(-abs(f)))
    p.assume("M is the size of f*.", share >= 0, abs(f_best) <= size)
    p.assume("The rule's test.", abs(f - f_best) * (1 + share) <= share * abs(f[s]))
    p.show("At s, that leaves f* nearly as large as f.", abs(f[s]) <= (1 + share) * size)
    p.show("Put that into the test.", abs(f - f_best) <= share * size)
