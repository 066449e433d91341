"""Section 1, equations (1)-(9): from the widest margin to a quadratic program."""

from refsvm import equations as eq
from refsvm._study.proof import Proof
from refsvm._study.prove import claim
from refsvm._study.symbolic.arrays import Array, named, symbol
from refsvm._study.symbolic.notation import (
    FEATURES,
    X,
    b,
    feasible,
    no_better,
    squared_norm,
    w,
    x,
    y,
)
from refsvm._study.symbolic.tree import Index
from refsvm.equations._arithmetic import smallest, sqrt

label = symbol("y", kind="sign")
z = symbol("z", FEATURES)


def assume_a_boundary(p: Proof) -> None:
    p.assume("There is a boundary only if w is not zero.", w @ w > 0)


@claim(1, 16)
def boundary_is_a_plane(p: Proof) -> None:
    """The set f = 0 is a plane at right angles to w, and f grows in the direction of w."""
    t = symbol("t")
    f = p.let("The discriminant at a point x.", "f(x)", eq.discriminant(w, b, x))
    f_z = p.let("And at another point z.", "f(z)", eq.discriminant(w, b, z))
    p.show("At the origin only b is left.", named("f(0)", eq.discriminant(w, b, 0 * x)) == b)
    p.show("In a difference, b cancels.", f - f_z == w @ (x - z))
    with p.case("Take both points on the boundary.", f == 0, f_z == 0):
        p.show("The line between them is at right angles to w.", w @ (x - z) == 0)
    moved = named("f(x + t w)", eq.discriminant(w, b, x + t * w))
    p.show("A step of t times w raises f in proportion to t.", moved == f + t * (w @ w))


@claim(1, topic="classification")
def sign_rule(p: Proof) -> None:
    """The rule sign f gives the true label exactly where the margin y f(x) is positive."""
    f = symbol("f(x)")
    agrees = (eq.classify(f) == label).iff(eq.margin(label, f) > 0)
    p.show("Try y = 1 and y = -1: the product is positive when the signs agree.", agrees)
    p.show("On the boundary the rule gives neither label.", (eq.classify(f) == 0).iff(f == 0))


@claim(2, topic="margin")
def projection_needs_the_norm(p: Proof) -> None:
    """The projection of x on w has length w·x / |w|, which is w·x only when |w| = 1 or it is 0."""
    assume_a_boundary(p)
    length = p.let("The length that is claimed.", "ℓ", eq.projection_length(w, x))
    foot = p.let("Go that far along the unit vector of w.", "z", length * w / sqrt(w @ w))
    p.show("This point is that far from the origin.", foot @ foot == length**2)
    p.show(
        "What is left of x is at right angles to w, so z is its projection.", w @ (x - foot) == 0
    )
    each = eq.projection_length(w, X)
    p.show(
        "Distance (2) is this length, measured from the boundary.",
        eq.distance(w, b, X, y) == y * (each + b / sqrt(w @ w)),
    )
    plain = (length == w @ x).iff((w @ w == 1) | (w @ x == 0))
    p.show("Leaving out the division changes the answer, except in two cases.", plain)


@claim(2)
def distance_to_the_boundary(p: Proof) -> None:
    """(2) is the distance to the nearest point of the boundary, negative on the wrong side."""
    assume_a_boundary(p)
    f = p.let("The discriminant at x.", "f(x)", eq.discriminant(w, b, x))
    d = p.let("The value of (2).", "d", eq.distance(w, b, x, label))
    foot = p.let("Walk from x along w, far enough to cancel f(x).", "z₀", x - f / (w @ w) * w)
    p.show("This point is on the boundary.", eq.discriminant(w, b, foot) == 0)
    p.chain(
        squared_norm(x - foot),
        ("The walk is a multiple of w, so its length is known.", f**2 / (w @ w)),
        ("Since y² = 1, that is the square of (2).", d**2),
    )
    f_z = eq.discriminant(w, b, z)
    p.assume("Now take any point z of the boundary.", f_z == 0)
    p.chain(
        squared_norm(x - z),
        (
            "Split x - z at z₀ and expand the square.",
            squared_norm(x - foot) + squared_norm(foot - z) + 2 * ((x - foot) @ (foot - z)),
        ),
        ("Put in the definition of z₀.", d**2 + squared_norm(foot - z) - 2 * f / (w @ w) * f_z),
        ("The last term is zero, because z is on the boundary.", d**2 + squared_norm(foot - z)),
    )
    p.squares("A squared length is not negative.", foot - z)
    p.show("So no point of the boundary is nearer than z₀.", squared_norm(x - z) >= d**2)
    p.show("The sign of d tells the side.", (d > 0).iff(eq.classify(f) == label))


@claim(3)
def scale_invariance(p: Proof) -> None:
    """Multiplying w and b by the same κ > 0 changes no distance, and so leaves (3) as it is."""
    kappa = symbol("κ")
    assume_a_boundary(p)
    p.assume("The factor is positive.", kappa > 0)
    scaled = kappa * w, kappa * b
    p.show("The norm grows by κ.", sqrt(squared_norm(kappa * w)) == kappa * sqrt(w @ w))
    f, f_scaled = eq.discriminant(w, b, X), eq.discriminant(*scaled, X)
    p.show("So does each margin.", eq.margin(y, f_scaled) == kappa * eq.margin(y, f))
    p.show("In (2) they cancel.", eq.distance(*scaled, X, y) == eq.distance(w, b, X, y))
    before, after = eq.smallest_distance(w, b, X, y), eq.smallest_distance(*scaled, X, y)
    p.attained("Let s be the closest point before scaling.", "s", before)
    p.attained("Let t be the closest point after it.", "t", after)
    p.show("Each minimum is at most the other, so they are equal.", after == before)


def closest_margin(p: Proof) -> tuple[Array, Index]:
    margins = p.let("The margin of each point.", "u", eq.margin(y, eq.discriminant(w, b, X)))
    return margins, p.attained("Let s be a point of least margin.", "s", smallest(margins))


@claim(4, 5)
def closest_point_bounds_the_rest(p: Proof) -> None:
    """If the closest point has margin 1, as (4) asks, then every point meets (5)."""
    margins, s = closest_margin(p)
    four, five = eq.closest_point_residual(w, b, X, y), eq.margin_residual(w, b, X, y)
    p.show("The residual of (4) is that of (5) at this point.", four == five[s])
    p.assume("Equation (4).", four == 0)
    p.show("So the least margin is 1.", margins[s] == 1)
    p.show("No other is smaller, which is (5).", five >= 0)


@claim(4, 5)
def scale_can_be_fixed(p: Proof) -> None:
    """Any w and b that separate the data can be scaled to meet (4), so (4) excludes no boundary."""
    margins, s = closest_margin(p)
    p.assume("The data is separated.", margins > 0)
    kappa = p.let("Divide by the least margin.", "κ", 1 / margins[s])
    scaled = eq.margin(y, eq.discriminant(kappa * w, kappa * b, X))
    p.show("Each margin is multiplied by κ.", scaled == kappa * margins)
    p.show("So s now has margin 1, and no point has less.", scaled[s] == 1, scaled >= 1)
    p.attained("Let t be a point of least margin after scaling.", "t", smallest(scaled))
    p.show("This is (4).", eq.closest_point_residual(kappa * w, kappa * b, X, y) == 0)


@claim(3, 4, 6, 7)
def widest_margin_is_the_same_problem(p: Proof) -> None:
    """Under (7), the objective (6) never exceeds (3), and under (4) they are equal.

    Every separating boundary can be scaled to meet (4), so the two problems have one maximum.
    """
    assume_a_boundary(p)
    problem, closest = eq.widest_margin(w, b, X, y), eq.smallest_distance(w, b, X, y)
    p.assume("The constraints (7).", *feasible(problem))
    margins, s = closest_margin(p)
    p.attained("Let t be the point that is closest to the boundary.", "t", closest)
    p.show("All distances share the divisor |w|.", closest == margins[s] / sqrt(w @ w))
    p.show("By (7) the numerator is at least 1.", closest >= problem.objective)
    with p.case("Suppose that (4) holds too.", eq.closest_point_residual(w, b, X, y) == 0):
        p.show("Then the numerator is exactly 1.", closest == problem.objective)


@claim(6, 7, 8, 9)
def widest_margin_is_least_norm(p: Proof) -> None:
    """(6) and (8) have the same constraints and rank any two candidates alike."""
    v = symbol("v", FEATURES)
    p.assume("Take two candidates, w and v, neither of them zero.", w @ w > 0, v @ v > 0)
    wide, wide_v = (eq.widest_margin(each, b, X, y) for each in (w, v))
    short, short_v = (eq.hard_margin_primal(each, b, X, y) for each in (w, v))
    (seven,), (nine,) = feasible(wide), feasible(short)
    p.show("(7) and (9) are one constraint.", seven.iff(nine))
    width = p.let("The objective (6).", "d", wide.objective)
    p.show("Square it, invert it and halve it to get (8).", short.objective == 1 / (2 * width**2))
    p.show(
        "Squaring keeps the order of positive numbers, and inverting reverses it.",
        no_better(wide, wide.objective, wide_v.objective).iff(
            no_better(short, short.objective, short_v.objective)
        ),
    )
