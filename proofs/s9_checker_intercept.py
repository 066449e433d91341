"""How the general form depends on b, and so which b are optimal."""

from refsvm import equations as eq
from refsvm._study.proof import Proof
from refsvm._study.prove import claim
from refsvm._study.symbolic.arrays import Array, named, symbol
from refsvm._study.symbolic.notation import (
    POINTS,
    b,
    cost,
    phi,
    sign,
    target,
    w,
)
from refsvm.equations._arithmetic import positive_part, smallest
from refsvm.equations._arithmetic import sign as sign_of


def surplus_at(b: Array) -> Array:
    return eq.term_surplus(eq.discriminant(w, b, phi), sign, target)


def primal_at(name: str, b: Array, power: int) -> Array:
    return named(f"P({name})", eq.general_primal(w @ w, surplus_at(b), cost, power))


def kinks(p: Proof) -> Array:
    p.assume("No cost is negative.", cost >= 0)
    F = p.let(
        "Each term has a kink at the b that puts it on its target.", "F", sign * target - w @ phi.T
    )
    slack = p.let("The slack at b.", "ξ", positive_part(-surplus_at(b)))
    p.show(
        "It is how far b is on the wrong side of the kink.", slack == positive_part(sign * (F - b))
    )
    return F


def move(p: Proof, other: Array) -> tuple[Array, Array]:
    """What going from b to another intercept adds to each slack, and to P."""
    here = named("ξ", positive_part(-surplus_at(b)))
    there = p.let("The slack at another intercept, b′.", "ξ′", positive_part(-surplus_at(other)))
    change = primal_at("b′", other, 1) - primal_at("b", b, 1)
    p.show("Keep w, and move b to b′. Only the slack changes.", change == cost @ (there - here))
    return there - here, change


def cheaper_move(p: Proof, kinks: tuple[Array, Array], other: Array, power: int) -> list[Array]:
    """What the move up to b′ adds to P for lower and for higher kinks. The second is no more."""
    rises, changes = [], []
    for each, mark in zip(kinks, ("", "′"), strict=True):
        before, after = (eq.term_surplus(at - each, sign, 0) for at in (b, other))
        rise = positive_part(-after) ** power - positive_part(-before) ** power
        words = f"What the move from b to b′ adds to each loss, with the kinks F{mark}."
        rises.append(p.let(words, f"e{mark}", rise))
        ends = [eq.general_primal(w @ w, surplus, cost, power) for surplus in (before, after)]
        changes.append(named(f"ΔP{mark}", ends[1] - ends[0]))
        p.show("And to the objective.", changes[-1] == cost @ rises[-1])
    p.show(f"The loss with power {power} is convex.", rises[1] <= rises[0])
    p.add_up("Weight by the costs, and sum.", cost * rises[1] <= cost * rises[0])
    p.show("So with the higher kinks the move costs no more.", changes[1] <= changes[0])
    return changes


@claim(topic="general-form")
def optimal_intercepts_are_a_quantile(p: Proof) -> None:
    """With power 1, b is optimal for w exactly when the costs of the kinks balance there.

    That is: the kinks below b cost at most as much as the positive terms, and those up to and
    including b at least as much.
    """
    other, step = symbol("b′"), symbol("δ")
    F = kinks(p)
    below = p.let("Mark the kinks below b with 1.", "θ⁻", positive_part(sign_of(b - F)))
    reached = p.let("And those up to and including b.", "θ⁺", 1 - positive_part(sign_of(F - b)))
    positive = (1 + sign) / 2
    left = p.let(
        "The slope of P just below b. The fraction is 1 for a positive term, and otherwise 0.",
        "g⁻",
        cost @ (below - positive),
    )
    right = p.let("And just above b.", "g⁺", cost @ (reached - positive))
    more_slack, change = move(p, other)
    for words, slope, passed in (("left", left, below), ("right", right, reached)):
        tangent = cost * (passed - positive) * (other - b)
        words = f"Each slack is convex in b, so it stays above its tangent from the {words}."
        p.add_up(words, cost * more_slack >= tangent)
        p.show("So P does too.", change >= slope * (other - b))
    with p.case("Suppose that the costs balance.", left <= 0, right >= 0):
        p.show("One of the two tangents rises towards b′. So no b′ is better.", change >= 0)
    for letter, way, words, slope, passed, ahead in (
        ("s", 1, "up to and including b cost too little", right, reached, 1 - reached),
        ("t", -1, "below b cost too much", left, below, below),
    ):
        with p.case(f"Conversely, suppose that the kinks {words}.", way * slope < 0):
            room = ahead * (abs(F - b) - 1) + 1
            room = p.let("The way downhill to each kink, or 1 if it is not ahead.", "d", room)
            shortest = room[p.attained("Find the shortest.", letter, smallest(room))]
            p.assume("Call it δ.", step == shortest)
            p.show("It is positive.", step > 0)
            more_slack, change = move(p, p.let("Go that far.", "b′", b + way * step))
            tangent = cost * (passed - positive) * way * step
            p.add_up("No kink is passed, so each slack is linear.", cost * more_slack == tangent)
            p.show("So b′ is better than b.", change == way * slope * step, change < 0)


@claim(9, topic="general-form")
def feasible_intercepts_lie_between_the_kinks(p: Proof) -> None:
    """Under the hard margin, w allows just the b above each positive kink and below each other."""
    F = p.let("The kink of each term.", "F", sign * target - w @ phi.T)
    on_its_side = (sign == 1).implies(b >= F) & (sign == -1).implies(b <= F)
    p.show("Multiply the surplus by the sign.", (surplus_at(b) >= 0).iff(on_its_side))


@claim(topic="general-form")
def slope_in_b_with_squared_slack(p: Proof) -> None:
    """With power 2, P has the slope -2 Σ C s ξ in b, and b is optimal exactly where that is 0."""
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
    change = primal_at("b + h", b + h, 2) - primal_at("b", b, 2)
    p.show("The change in P is the tangent and the remainders.", change == slope * h + cost @ rest)
    p.show(
        "So g is the derivative, and P stays above its tangent.",
        change >= slope * h,
        change <= slope * h + h**2 * cost.sum(),
    )
    with p.case("Suppose that the slope is zero.", slope == 0):
        p.show("Then no move h is better.", change >= 0)
    p.add_up("The total cost is not negative.", cost >= 0)
    downhill = h * (1 + cost.sum()) == -slope
    with p.case("Otherwise, take this short move downhill.", slope != 0, downhill):
        p.show("It is better.", change < 0)


@claim(topic="general-form")
def optimal_intercepts_rise_with_the_kinks(p: Proof) -> None:
    """If the kinks rise, neither end of the optimal b falls. So bounds on kinks give bounds on b.

    Precisely: if an optimum for the raised kinks lies below one for the old kinks, then each of the
    two is optimal for both.
    """
    low, high, other = symbol("F", POINTS), symbol("F′", POINTS), symbol("b′")
    p.assume("Raise the kinks, and take two intercepts.", high >= low, other >= b, cost >= 0)
    for power in (1, 2):
        old, raised = cheaper_move(p, (low, high), other, power)
        with p.case("Let b′ be optimal for F, and b for F′.", old <= 0, raised >= 0):
            p.show("Then b does as well for F, and b′ for F′.", old == 0, raised == 0)


@claim(topic="general-form")
def low_kinks_bound_the_intercept_from_below(p: Proof) -> None:
    """If P still falls just below b′ when the kinks are at lower bounds, no optimal b is below b′.

    This is the checker's test. Negating b, the kinks and the signs gives the bound from above.
    """
    low, true, other = symbol("F", POINTS), symbol("F′", POINTS), symbol("b′")
    p.assume("F′ are the true kinks, and b is below b′.", true >= low, other > b, cost >= 0)
    slack = p.let("The slack at b′, with the kinks F.", "ξ", positive_part(sign * (low - other)))
    below = p.let("Mark those kinks below b′ with 1.", "θ", positive_part(sign_of(other - low)))
    for power, rate in ((1, below - (1 + sign) / 2), (2, -2 * sign * slack)):
        rate = p.let(f"With power {power}, each loss has this slope just below b′.", "g", rate)
        old, raised = cheaper_move(p, (low, true), other, power)
        rise = slack**power - positive_part(-eq.term_surplus(b - low, sign, 0)) ** power
        p.show("A convex loss stays above its tangent.", rise <= rate * (other - b))
        p.add_up("Weight by the costs, and sum.", cost * rise <= cost * rate * (other - b))
        with p.case("Suppose that the slope of P is negative.", cost @ rate < 0):
            p.show(
                "Then b′ is better than b, with F and so with the true kinks.", old < 0, raised < 0
            )
    p.show(
        "The reflection changes no surplus, so the same test bounds b from above.",
        eq.term_surplus(-b - -true, -sign, 0) == eq.term_surplus(b - true, sign, 0),
    )
