"""What the checker's bounds rest on: duality in the general form of `equations.general`.

Term i has a sign s, a target t and a cost C. Its point has the features φ(x).
"""

from collections.abc import Iterator
from typing import NamedTuple

from refsvm import equations as eq
from refsvm._study.proof import Proof
from refsvm._study.prove import claim
from refsvm._study.symbolic.arrays import Array, Operand, symbol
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
from refsvm.equations._arithmetic import positive_part, smallest

HARD = None  # in place of a power: no slack is allowed
LOSSES = {1: "power 1", 2: "power 2", HARD: "the hard margin"}

w_best, b_best = symbol("w*", FEATURES), symbol("b*")
alpha_best = symbol("α*", POINTS)


class Pair(NamedTuple):
    """A primal and a dual candidate, with what makes them feasible and their gap's terms."""

    P: Array
    D: Array
    constraints: list[Array]
    terms: Array


def pair(power: int | None, norm: Array, dual_norm: Array, surplus: Array, alpha: Array) -> Pair:
    price = alpha * surplus
    if power is HARD:
        D = eq.general_dual(dual_norm, alpha, target)
        return Pair(norm / 2, D, [alpha >= 0, surplus >= 0], price)
    P = eq.general_primal(norm, surplus, cost, power)
    if power == 1:
        D = eq.general_dual(dual_norm, alpha, target)
        return Pair(P, D, [alpha >= 0, alpha <= cost], price + cost * positive_part(-surplus))
    D = eq.squared_loss_dual(dual_norm, alpha, target, cost)
    terms = price + cost * positive_part(-surplus) ** 2 + alpha**2 / (4 * cost)
    return Pair(P, D, [alpha >= 0, cost > 0], terms)


def surplus_of(p: Proof, w: Array, b: Array, name: str = "r") -> Array:
    surplus = eq.term_surplus(eq.discriminant(w, b, phi), sign, target)
    return p.let("How far each term is beyond its target.", name, surplus)


def dual_weights(p: Proof, alpha: Array, name: str = "w(α)") -> Array:
    return p.let("The vector of (11).", name, eq.weights(alpha, phi, sign))


def assume_no_term_in_b(p: Proof, alpha: Array, b: Array) -> None:
    balanced = (eq.imbalance(alpha, sign) == 0) | (b == 0)
    p.assume("A free intercept comes with balanced multipliers; without one, b is 0.", balanced)


def bound_the_gap(p: Proof, each: Pair, square: Array, rest: Operand = 0) -> Pair:
    """P - D is the square, plus terms that are not negative, less a rest that is zero."""
    P, D = p.let("The primal objective.", "P", each.P), p.let("The dual objective.", "D", each.D)
    gap = P - D
    p.show(
        "Complete the square in w, and put in the priced surplus: the gap identity.",
        gap == square / 2 + each.terms.sum() - rest,
    )
    p.add_up("No term of the sum is negative: try r ≥ 0 and r < 0.", each.terms >= 0)
    p.show("So the gap is at least half of the square.", gap >= square / 2)
    return each._replace(P=P, D=D)


def weak_duality(p: Proof, power: int | None) -> None:
    surplus, v = surplus_of(p, w, b), dual_weights(p, alpha)
    balance = eq.imbalance(alpha, sign)
    p.show(
        "The priced surplus, in terms of w(α).",
        alpha @ surplus == w @ v + b * balance - alpha @ target,
    )
    plain = pair(power, w @ w, v @ v, surplus, alpha)
    p.assume("The constraints, other than on the intercept.", *plain.constraints)
    p.squares("A squared length is not negative.", w - v)
    free_or_none = (balance == 0) | (b == 0)
    with p.case("The intercept is free and α is balanced, or there is none.", free_or_none):
        plain = bound_the_gap(p, plain, squared_norm(w - v), b * balance)
        p.show("This is weak duality.", plain.D <= plain.P)
    B = symbol("B")
    with p.case("The intercept is penalised, with the scale B. α need not be balanced.", B > 0):
        norm = eq.quadratic_form(alpha * sign, eq.linear_kernel(phi, phi) + B**2)
        p.show("The dual's kernel gains B².", norm == v @ v + (B * balance) ** 2)
        penalised = pair(power, w @ w + (b / B) ** 2, norm, surplus, alpha)
        extra = p.let(
            "The intercept acts as one more coordinate of w - w(α).", "δ", b / B - B * balance
        )
        penalised = bound_the_gap(p, penalised, squared_norm(w - v) + extra**2)
        p.show("This is weak duality.", penalised.D <= penalised.P)


@claim(topic="general-form", coq="general_weak_duality")
def general_weak_duality_power_one(p: Proof) -> None:
    """With linear slack, D ≤ P, whether the intercept is free, absent or penalised."""
    weak_duality(p, 1)


@claim(topic="general-form", coq="general_weak_duality")
def general_weak_duality_power_two(p: Proof) -> None:
    """With squared slack, D ≤ P, whether the intercept is free, absent or penalised."""
    weak_duality(p, 2)


@claim(topic="general-form", coq="general_weak_duality")
def general_weak_duality_hard(p: Proof) -> None:
    """With no slack, D ≤ P, whether the intercept is free, absent or penalised."""
    weak_duality(p, HARD)


def each_loss(
    p: Proof, w: Array, b: Array, alpha: Array, v: Array, surplus: Array
) -> Iterator[Pair]:
    """Open a case for each loss, in which the gap is known to be at least |w - v|² / 2."""
    assume_no_term_in_b(p, alpha, b)
    for power, name in LOSSES.items():
        each = pair(power, w @ w, v @ v, surplus, alpha)
        with p.case(f"Take {name}, and its constraints.", *each.constraints):
            with p.recall("The gap identity bounds the gap between its objectives P and D."):
                each = bound_the_gap(p, each, squared_norm(w - v), b * eq.imbalance(alpha, sign))
            yield each


@claim(topic="general-form")
def primal_excess_bounds_the_distance(p: Proof) -> None:
    """|w - w*|² / 2 ≤ P(w, b) - P*, where α* has no gap and w* = w(α*)."""
    best, optimum = dual_weights(p, alpha_best, "w*"), symbol("P*")
    for each in each_loss(p, w, b, alpha_best, best, surplus_of(p, w, b)):
        p.assume("The dual objective at α* is the optimum.", optimum == each.D)
        p.show("Put that in.", squared_norm(w - best) / 2 <= each.P - optimum)


@claim(topic="general-form")
def dual_shortfall_bounds_the_distance(p: Proof) -> None:
    """|w(α) - w*|² / 2 ≤ P* - D(α), where w* and b* attain the optimum P*."""
    v, optimum = dual_weights(p, alpha), symbol("P*")
    for each in each_loss(p, w_best, b_best, alpha, v, surplus_of(p, w_best, b_best, "r*")):
        p.assume("The primal objective at w* and b* is the optimum.", optimum == each.P)
        p.show("Put that in.", squared_norm(v - w_best) / 2 <= optimum - each.D)


@claim(topic="general-form")
def distance_bounds_the_decision_value(p: Proof) -> None:
    """If w is within r of w*, then w·z is within r |z| of w*·z (Cauchy and Schwarz)."""
    z, r = symbol("z", FEATURES), symbol("r")
    h = p.let("The error in w.", "h", w - w_best)
    p.assume("It is at most r long.", h @ h <= r**2)
    p.cauchy_schwarz(h, z)
    error = eq.discriminant(w, 0, z) - eq.discriminant(w_best, 0, z)
    p.show("Put in the bound on h.", error**2 <= r**2 * (z @ z))


@claim(topic="general-form")
def scaling_repairs_the_imbalance(p: Proof) -> None:
    """Scaling the heavier side's multipliers down balances α, and keeps it in the box."""
    side = symbol("h", kind="sign")
    p.assume("α is in the box.", alpha >= 0, alpha <= cost)
    heavy = p.let(
        "Let h be the sign of the heavier side; m marks its terms.", "m", (1 + side * sign) / 2
    )
    H, L = p.let("Its total.", "H", alpha @ heavy), p.let("The other's.", "L", alpha @ (1 - heavy))
    p.assume("It is heavier. With equal totals there is nothing to repair.", L < H)
    p.add_up("The lighter total is not negative.", alpha * (1 - heavy) >= 0)
    theta = p.let("The ratio of the totals.", "θ", L / H)
    p.show("It is between 0 and 1.", theta >= 0, theta < 1)
    repaired = p.let("Scale the heavier side by it.", "β", alpha * (theta * heavy + (1 - heavy)))
    p.chain(
        eq.imbalance(repaired, sign),
        ("Sum each side on its own.", side * (theta * H - L)),
        ("They cancel.", 0),
    )
    p.show(
        "No multiplier has grown or changed sign.",
        repaired >= 0,
        repaired <= alpha,
        repaired <= cost,
    )


@claim(9, topic="general-form")
def dividing_by_the_margin_is_feasible(p: Proof) -> None:
    """Any w and b with margins of at least m > 0 bound the hard optimum by |w|² / (2 m²).

    With a free intercept, m is half of the gap that w leaves between the classes.
    """
    m, low, high = symbol("m"), symbol("g⁺"), symbol("g⁻")
    g = p.let("The discriminant without its intercept.", "g", eq.discriminant(w, 0, phi))
    apart = (sign == 1).implies(g >= low), (sign == -1).implies(g <= high)
    with p.case(
        "Let g⁺ bound the positive terms from below, and g⁻ the others from above.", *apart
    ):
        centred = eq.margin(sign, eq.discriminant(w, -(low + high) / 2, phi))
        p.show("The intercept halfway between them gives this margin.", centred >= (low - high) / 2)
    margins = eq.margin(sign, eq.discriminant(w, b, phi))
    p.assume("So let every margin be at least m.", m > 0, margins >= m)
    surplus = eq.term_surplus(eq.discriminant(w / m, b / m, phi), sign, 1)
    p.show("Divide w and b by m.", surplus == margins / m - 1)
    p.show("That is feasible.", surplus >= 0)
    p.show("Its objective is the bound.", eq.primal_objective(w / m) == w @ w / (2 * m**2))


@claim(9, topic="general-form")
def witness_proves_non_separability(p: Proof) -> None:
    """Weights v ≥ 0, not all zero, with w(v) = 0 show that some margin is not positive.

    With a free intercept they must be balanced too. The kernel alone tells whether w(v) = 0.
    """
    v = symbol("v", POINTS)
    form = eq.quadratic_form(v * sign, eq.linear_kernel(phi, phi))
    p.assume("The witness.", v >= 0, v.sum() > 0, form == 0)
    assume_no_term_in_b(p, v, b)
    mean = dual_weights(p, v, "w(v)")
    p.show("The double sum is its squared length.", mean @ mean == form)
    p.zero_length("That is zero, so the vector is.", mean)
    p.add_up("So is its dot product with any w.", w * mean == 0)
    u = p.let("The margin of each term.", "u", eq.margin(sign, eq.discriminant(w, b, phi)))
    p.chain(
        v @ u,
        ("Split the weighted sum of margins.", w @ mean + b * eq.imbalance(v, sign)),
        ("Both parts are zero.", 0),
    )
    m = p.attained("Let m be a term of least margin.", "m", smallest(u))
    p.add_up("The weighted sum is at least what that margin would give.", v * u >= v * u[m])
    p.show("So that margin is not positive.", u[m] <= 0)
