"""How the general form depends on b, and so which b are optimal."""

from typing import Any

from refsvm import equations as eq
from refsvm._study.proof import Proof
from refsvm._study.prove import claim
from refsvm._study.symbolic.arrays import named, symbol
from refsvm._study.symbolic.notation import (
    POINTS,
    b,
    cost,
    phi,
    sign,
    target,
    w,
)
from refsvm.equations._arithmetic import positive_part


def surplus_at(b: Any) -> Any:
    return eq.term_surplus(eq.discriminant(w, b, phi), sign, target)


def primal_at(name: str, b: Any, power: int) -> Any:
    return named(f"P({name})", eq.general_primal(w @ w, surplus_at(b), cost, power))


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
    change = primal_at("b′", other, 1) - primal_at("b", b, 1)
    p.show("Keep w, and move b to b′. Only the slack changes.", change == cost @ (there - here))
    return F, there - here, change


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
    change = primal_at("b + h", b + h, 2) - primal_at("b", b, 2)
    p.show("The change in P is the tangent and the remainders.", change == slope * h + cost @ rest)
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
            changes.append(named(f"ΔP{mark}", ends[1] - ends[0]))
            p.show("And to the objective.", changes[-1] == cost @ rises[-1])
        p.show(f"The loss with power {power} is convex.", rises[1] <= rises[0])
        p.add_up("Weight by the costs, and sum.", cost * rises[1] <= cost * rises[0])
        p.show("So the move costs no more than it did.", changes[1] <= changes[0])
