"""Section 3, equations (31) and (32): feature maps, and the kernel trick."""

# ruff: noqa: SIM300

import sympy

from refsvm import equations as eq
from refsvm._study.exact import exact
from refsvm._study.proof import Proof
from refsvm._study.prove import Status, claim
from refsvm._study.symbolic.arrays import Array, Operand, as_array, named, stack, symbol
from refsvm._study.symbolic.notation import (
    LIFTED,
    POINTS,
    C,
    X,
    alpha,
    b,
    gram,
    y,
)

THREE_POINTS = (-1, 1), (0, -1), (1, 1)
MARGINS = "u₁", "u₂", "u₃"

phi = symbol("φ(x{}){}", POINTS, LIFTED)


def lifted(x: Operand) -> Array:
    return stack(*eq.quadratic_features(as_array(x)))


@claim(27, 30)
def only_dot_products_appear(p: Proof) -> None:
    """With φ(x) in place of x, the dual and f need only the kernel k = φ·φ, never φ itself."""
    new = symbol("φ(x)", LIFTED)
    k = p.let("The kernel of two training points.", "k(x{}, x{})", eq.linear_kernel(phi, phi))
    k_new = p.let("And of a training point with a new one.", "k(x{}, x)", phi @ new)
    w = p.let("w lives in the space of φ, and need never be built.", "w", eq.weights(alpha, phi, y))
    p.chain(
        alpha.sum() - eq.primal_objective(w),
        (
            "Multiply out |w|²: the dual objective (27) needs only k.",
            eq.dual_objective(alpha, y, k),
        ),
    )
    f = eq.discriminant(w, b, new)
    p.show("So does the discriminant (30).", f == eq.dual_discriminant(alpha, b, y, k_new))


@claim(31, status=Status.FIXED_SIZE)
def three_points_are_not_separable(p: Proof) -> None:
    """No threshold separates the lecture's points x = (-1, 0, 1), y = (+, -, +)."""
    w = stack(symbol("w"))
    left, middle, right = (
        p.let(f"The margin of x = {x}.", name, eq.margin(label, eq.discriminant(w, b, stack(x))))
        for name, (x, label) in zip(MARGINS, THREE_POINTS, strict=True)
    )
    p.show(
        "The middle point is the mean of the others, so w and b cancel.",
        left + 2 * middle + right == 0,
    )
    p.show("So the margins cannot all be positive.", (left <= 0) | (middle <= 0) | (right <= 0))


@claim(31, 32, status=Status.FIXED_SIZE)
def three_points_separate_under_phi(p: Proof) -> None:
    """Under φ the three points are separable. For t = min(C, 2), f(x) = t x² + 1 - t is optimal."""
    t, x = symbol("t"), symbol("x")
    p.assume("t is the smaller of C and 2.", t > 0, t <= C, t <= 2, (t == C) | (t == 2))
    multipliers, labels = stack(t / 2, t, t / 2), stack(*(label for _, label in THREE_POINTS))
    p.show("α = (t/2, t, t/2) meets (29).", eq.imbalance(multipliers, labels) == 0)
    kernels = stack(*(eq.quadratic_kernel(point, x) for point, _ in THREE_POINTS))
    f = eq.dual_discriminant(multipliers, 1 - t, labels, kernels)
    p.chain(
        named("f(x)", f),
        ("Write out (30), with b = 1 - t and the kernel (32).", f),
        ("Expand the squares. The terms in x cancel, and leave a parabola.", t * x**2 + 1 - t),
    )
    w = stack(0, 0, t)
    p.show(
        "That is (1) in the space of φ, with w = (0, 0, t).",
        named("f(x)", f) == eq.discriminant(w, 1 - t, lifted(x)),
    )
    u = [
        named(name, eq.margin(label, eq.discriminant(w, 1 - t, lifted(at))))
        for name, (at, label) in zip(MARGINS, THREE_POINTS, strict=True)
    ]
    p.show(
        "Put in x = -1, 0 and 1 for the margins. At t = 2 all are 1, which separates the points.",
        u[0] == 1,
        u[1] == t - 1,
        u[2] == 1,
    )
    P = named("P", eq.soft_objective(w, stack(*map(eq.hinge_loss, u)), C))
    D = named("D", multipliers.sum() - eq.primal_objective(w))
    p.chain(
        P,
        ("In the primal (24), only the middle point can have slack.", t**2 / 2 + C * (2 - t)),
        ("Either C = t, or that slack is zero.", t**2 / 2 + t * (2 - t)),
        ("Multiply out.", 2 * t - t**2 / 2),
    )
    p.show("The dual (27) is Σ α less half of |w|².", D == 2 * t - t**2 / 2)
    p.show("They agree, so both are optimal.", P == D)


@claim(31)
def features_lie_on_a_curve(p: Proof) -> None:
    """φ(x) traces a parabola, and one of its coordinates gives x back: it adds no dimension."""
    x, z = symbol("x"), symbol("z")
    first, second, third = (
        p.let(f"The {place} feature.", name, value)
        for place, name, value in zip(
            ("first", "second", "third"), ("φ₁", "φ₂", "φ₃"), eq.quadratic_features(x), strict=True
        )
    )
    p.show("Two equations in three dimensions leave a curve.", first == 1, second**2 == 2 * third)
    p.show(
        "The second feature keeps the order of x.",
        (second < eq.quadratic_features(z)[1]).iff(x < z),
    )


@claim(31, 32)
def kernel_is_the_dot_product_of_features(p: Proof) -> None:
    """The dot product of the features (31) is the kernel (32)."""
    x, z = symbol("x"), symbol("z")
    p.chain(
        p.let("Multiply φ(x) and φ(z) feature by feature.", "k(x, z)", lifted(x) @ lifted(z)),
        ("The two roots of 2 multiply to 2.", 1 + 2 * x * z + x**2 * z**2),
        ("That is a perfect square, which is (32).", eq.quadratic_kernel(x, z)),
    )


@claim(32)
def quadratic_features_in_any_dimension(p: Proof) -> None:
    """In D dimensions, (32) has the features 1, √2 times a coordinate, and products of two."""
    pairs = X[:, :, None] * X[:, None, :]
    of_pairs = (pairs[:, None] * pairs[None, :]).sum(axis=3).sum(axis=2)
    p.chain(
        eq.polynomial_kernel(X, X, 2),
        ("Expand the square.", 1 + 2 * gram + gram**2),
        (
            "Multiply out the last term: one product for each pair of coordinates l and r.",
            1 + 2 * gram + of_pairs,
        ),
    )


@claim(32)
def higher_degrees_have_more_features(p: Proof) -> None:
    """In the plane, the polynomial kernels of degree 1, 2 and 3 need 3, 6 and 10 features."""
    points = exact([(i, j) for i in range(4) for j in range(4)])
    for degree, features in ((1, 3), (2, 6), (3, 10)):
        rank = sympy.Matrix(eq.polynomial_kernel(points, points, degree)).to_DM().rank()
        p.computed(
            f"On a 4 by 4 grid in the plane, the Gram matrix of degree {degree} has rank "
            f"{features}, so no φ with fewer features gives it.",
            rank == features,
        )
