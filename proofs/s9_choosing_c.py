"""What `tune` rests on: bounds for every C between two solved ones, and for a row left out.

These claims are about any convex loss, so the total loss at C = 1 is just a number here.
"""

from refsvm import equations as eq
from refsvm._study.proof import Proof
from refsvm._study.prove import claim
from refsvm._study.symbolic.arrays import Array, named, symbol
from refsvm._study.symbolic.notation import FEATURES, squared_norm
from refsvm.equations._arithmetic import positive_part

t = symbol("t")


def blend(first: Array, second: Array) -> Array:
    return (1 - t) * first + t * second


@claim(topic="every-c")
def a_blend_bounds_every_optimum_between(p: Proof) -> None:
    """At C = (1 - t) C₁ + t C₂, the blends of w and of v have a mean u with a bounded |u - w*|².

    The bound is the blend of the two gaps, plus t (1 - t) times the bend. The hypotheses are the
    gap identity at each of the three costs, and that the loss is convex. A curved loss has S and T
    to spare in those, which come off the bend. For any other they are 0.
    """
    w1, w2, v1, v2, best = (symbol(name, FEATURES) for name in ("w₁", "w₂", "v₁", "v₂", "w*"))
    C1, C2, L1, L2, D1, D2 = map(symbol, ("C₁", "C₂", "L₁", "L₂", "D₁", "D₂"))
    best_loss, loss = symbol("L*"), symbol("L")
    S, T = symbol("S"), symbol("T")
    p.assume("Two costs, and a share of the way between them.", C1 > 0, C2 >= C1, t >= 0, t <= 1)
    C = p.let("The cost there.", "C", blend(C1, C2))
    w, v = p.let("Blend the primal points.", "w", blend(w1, w2)), blend(v1, v2)
    v = p.let("And the vectors (11) of the two dual points.", "v", v)
    saved = p.let("How far the loss at w is below the blend.", "d", blend(L1, L2) - loss)
    p.assume("The loss is convex.", S >= 0, saved >= t * (1 - t) * S)
    optimum = p.let(
        "The optimum at C, whose loss is L*.", "P*", eq.objective_at_cost(best @ best, C, best_loss)
    )
    spares = [
        p.let(
            f"By how much the gap identity holds for w* at C{mark}, where the dual is D{mark}.",
            f"e{mark}",
            best @ best / 2 + cost * best_loss - dual - squared_norm(best - vector) / 2,
        )
        for mark, cost, dual, vector in (("₁", C1, D1, v1), ("₂", C2, D2, v2))
    ]
    excess = w @ w / 2 + C * loss - optimum - squared_norm(w - best) / 2
    excess = p.let("And by how much it holds for w at C, against the optimum.", "e", excess)
    p.assume("It holds in all three cases.", blend(*spares) >= t * (1 - t) * T, excess >= 0)
    gap1 = p.let("The gap at C₁.", "G₁", eq.objective_at_cost(w1 @ w1, C1, L1) - D1)
    gap2 = p.let("The gap at C₂.", "G₂", eq.objective_at_cost(w2 @ w2, C2, L2) - D2)
    steps = squared_norm(w1 - w2) / 2 + squared_norm(v1 - v2) / 2
    bend = p.let("The bend.", "B", eq.blend_bend(C2 - C1, L1 - L2, steps) - C1 * S - T)
    u = p.let("The mean of the two blends.", "u", (w + v) / 2)
    bound = blend(gap1, gap2) + t * (1 - t) * bend
    rest = p.let(
        "Add up what each inequality has to spare.",
        "R",
        blend(*spares) + excess + C * saved - t * (1 - t) * (C1 * S + T) + squared_norm(w - v) / 4,
    )
    p.show("Multiply everything out.", bound == squared_norm(u - best) + rest)
    p.squares("A squared length is not negative.", w - v)
    p.show("The cost is at least the lesser one.", C >= C1, C * saved >= C1 * t * (1 - t) * S)
    p.show("So R is not negative.", rest >= 0)
    p.show("This is the bound.", squared_norm(u - best) <= bound)


@claim(topic="every-c")
def the_squared_hinge_has_more_to_spare(p: Proof) -> None:
    """A squared hinge term of unit cost adds (ξ₁ - ξ₂)² to S, and C₁ (q₁ - q₂)² / 4 to T.

    Here ξ is at least the term's slack, and q is its multiplier divided by C.
    """
    m1, m2, best, xi1, xi2 = map(symbol, ("m₁", "m₂", "r*", "ξ₁", "ξ₂"))
    C1, C2, q1, q2 = map(symbol, ("C₁", "C₂", "q₁", "q₂"))
    p.assume("Two costs, and a share of the way between them.", C1 > 0, C2 >= C1, t >= 0, t <= 1)
    p.assume("(25) and (26), for margins m.", xi1 >= 0, xi1 >= 1 - m1, xi2 >= 0, xi2 >= 1 - m2)
    slack = p.let("The slack of the blend.", "ξ", eq.hinge_loss(blend(m1, m2)))
    p.show("It is at most the blend of the slacks.", slack <= blend(xi1, xi2))
    p.show("Square that.", blend(xi1**2, xi2**2) - slack**2 >= t * (1 - t) * (xi1 - xi2) ** 2)
    p.assume("No multiplier is negative.", q1 >= 0, q2 >= 0)
    slope = p.let(
        "The slope of the loss at the optimum, whose surplus is r*.", "q*", 2 * positive_part(-best)
    )
    for q in q1, q2:
        own = positive_part(-best) ** 2 + q * best + q**2 / 4
        p.show("The term's part of the gap identity, divided by C.", own >= (slope - q) ** 2 / 4)
    squares = blend((slope - q1) ** 2, (slope - q2) ** 2)
    p.show(
        "Complete the square.",
        squares == (slope - blend(q1, q2)) ** 2 + t * (1 - t) * (q1 - q2) ** 2,
    )
    weighted = blend(C1 * (slope - q1) ** 2, C2 * (slope - q2) ** 2)
    p.show("Each cost is at least C₁.", weighted >= C1 * squares)
    p.show(
        "This is four times the term's part of T.", weighted >= C1 * t * (1 - t) * (q1 - q2) ** 2
    )


@claim(topic="every-c")
def one_radius_serves_a_whole_stretch(p: Proof) -> None:
    """For every t the bound is at most the larger gap plus a quarter of a positive bend.

    And the blend of two values of f lies between them, so the two ends bound all the blends.
    """
    gap1, gap2, larger, bend = map(symbol, ("G₁", "G₂", "G", "B"))
    f1, f2, low, high = map(symbol, ("f₁", "f₂", "l", "h"))
    p.assume("Any share of the way.", t >= 0, t <= 1)
    p.show("The parabola peaks in the middle.", t * (1 - t) >= 0, 4 * t * (1 - t) <= 1)
    with p.case("Let G be at least both gaps.", gap1 <= larger, gap2 <= larger):
        bound = blend(gap1, gap2) + t * (1 - t) * bend
        p.show("This is the squared radius.", bound <= eq.blend_radius_squared(larger, bend))
    p.show(
        "No smaller one would do: equal gaps reach it at an end, or in the middle.",
        eq.blend_radius_squared(larger, bend) == larger + positive_part(bend / 2 / 2),
    )
    with p.case(
        "Let l and h enclose f at both ends.", low <= f1, low <= f2, f1 <= high, f2 <= high
    ):
        p.show("They enclose the blend.", low <= blend(f1, f2), blend(f1, f2) <= high)


@claim(topic="every-c")
def leaving_a_row_out_never_lowers_its_loss(p: Proof) -> None:
    """A row's loss under any optimum without it is at least its loss under any optimum with it."""
    own, own_out, cost, others, others_out = map(symbol, ("ℓ", "ℓ′", "C", "L", "L′"))
    w, w_out = symbol("w", FEATURES), symbol("w′", FEATURES)
    rest = named("Q", eq.objective_at_cost(w @ w, cost, others))
    rest_out = named("Q′", eq.objective_at_cost(w_out @ w_out, cost, others_out))
    p.assume(
        "The objective without the row is Q at an optimum with it, and Q′ at one without it.",
        rest_out <= rest,
    )
    p.assume(
        "The row's losses there are ℓ and ℓ′. With the row, the first optimum is no worse.",
        cost > 0,
        rest + cost * own <= rest_out + cost * own_out,
    )
    p.show("Add the two.", own <= own_out)
    with p.case("Suppose that the row's loss does not rise.", own_out <= own):
        p.show("Then each point is optimal for both problems.", rest == rest_out, own == own_out)
