"""Section 3: Mercer's conditions, and that the kernels (32) and (33) meet them."""

from typing import Any

from refsvm import equations as eq
from refsvm._study.proof import Proof
from refsvm._study.prove import claim
from refsvm._study.symbolic.arrays import symbol
from refsvm._study.symbolic.notation import (
    FEATURES,
    LIFTED,
    POINTS,
    X,
    gram,
    squared_norm,
)
from refsvm.equations._arithmetic import exp

phi = symbol("φ(x{}){}", POINTS, LIFTED)
c = symbol("c", POINTS)
power = symbol("p", kind="whole")


def one_more_factor(p: Proof, c: Any) -> Any:
    """The quadratic form of φ·φ times the linear kernel, which is shown not to be negative."""
    form = eq.quadratic_form(c, eq.linear_kernel(phi, phi) * gram)
    pairs = (c[:, None, None] * phi[:, :, None] * X[:, None, :]).sum(axis=0)
    p.show(
        "A product of two dot products is a dot product too, with a feature for each coordinate m "
        "of φ and l of x. So its quadratic form is a sum of squares.",
        form == (pairs**2).sum(),
    )
    p.add_up("No square is negative.", pairs**2 >= 0)
    return form


@claim(32, topic="mercer")
def feature_maps_give_mercer_kernels(p: Proof) -> None:
    """Any kernel φ·φ, and so the linear kernel, is symmetric and positive semi-definite."""
    K = p.let("The Gram matrix of any points.", "K", eq.linear_kernel(phi, phi))
    p.show("A dot product does not depend on the order.", eq.asymmetry(K) == 0)
    p.show(
        "For any c, the double sum is a squared length.",
        eq.quadratic_form(c, K) == squared_norm(c @ phi),
    )
    p.squares("That is not negative.", c @ phi)
    p.show("So K is positive semi-definite.", eq.quadratic_form(c, K) >= 0)


@claim(topic="mercer")
def symmetry_is_a_separate_condition(p: Proof) -> None:
    """The quadratic form sees only a matrix's symmetric part, so it cannot vouch for symmetry."""
    K = symbol("K", POINTS, POINTS)
    A = p.let("The asymmetry of any matrix K.", "A", eq.asymmetry(K))
    S = p.let("Take half of it away.", "S", K - A / 2)
    p.show("What is left is symmetric.", S == S.T)
    p.show("Swapping i and j negates this sum, so it is zero.", eq.quadratic_form(c, A) == 0)
    p.show("So K and S have one form.", eq.quadratic_form(c, K) == eq.quadratic_form(c, S))


@claim(topic="mercer")
def mercer_kernels_have_feature_maps(p: Proof) -> None:
    """Conversely, a symmetric and positive semi-definite kernel is φ·φ for some φ."""
    K = symbol("K", POINTS, POINTS)
    symmetric = eq.asymmetry(K) == 0
    p.assume("K is symmetric, and positive semi-definite.", symmetric, eq.quadratic_form(c, K) >= 0)
    p.show("So rows and columns can be swapped.", K == K.T)
    p.cite(
        "By the Moore-Aronszajn theorem there is then a φ, perhaps with infinitely many "
        "features, of which finitely many serve for any n points. Mercer's theorem, which asks "
        "for continuity, builds it from eigenfunctions.",
        eq.linear_kernel(phi, phi) == K,
    )


@claim(32, topic="mercer")
def polynomial_kernel_is_mercer(p: Proof) -> None:
    """(γ x·z + r) to any power 0, 1, 2, ... is symmetric and PSD, if γ and r are not negative.

    The lecture's kernel has γ = r = 1. The proof is by induction on the degree.
    """
    gamma, r = symbol("γ"), symbol("r")
    p.assume("Neither parameter is negative.", gamma >= 0, r >= 0)

    def kernel(degree: Any) -> Any:
        return eq.polynomial_of_dot(gram, degree, r, gamma)

    p.show("The kernel is symmetric, because the dot product is.", eq.asymmetry(kernel(power)) == 0)
    p.show("Degree 0 is the constant feature 1.", eq.quadratic_form(c, kernel(0)) == c.sum() ** 2)
    features = eq.linear_kernel(phi, phi)
    p.assume(
        "Suppose that degree p is the dot product of some features.", kernel(power) == features
    )
    step = gamma * (features * gram) + r * features
    p.show(
        "The next degree has one more factor.",
        kernel(power + 1) == kernel(power) * (gamma * gram + r),
    )
    p.show("Put in the features.", kernel(power + 1) == step)
    weight = c[:, None] * c[None, :]
    p.add_up("Weight by any c, and sum.", weight * kernel(power + 1) == weight * step)
    product = one_more_factor(p, c)
    p.squares("The other part is a squared length.", c @ phi)
    form = eq.quadratic_form(c, kernel(power + 1))
    p.show(
        "Together they make up the quadratic form.",
        form == gamma * product + r * squared_norm(c @ phi),
    )
    p.show(
        "So degree p + 1 is PSD. Its features are those of the two parts, times √γ and √r, which "
        "carries the induction on.",
        form >= 0,
    )


@claim(33)
def rbf_factors_into_three(p: Proof) -> None:
    """The RBF kernel is exp(x·z / σ²), times one factor that has only x and one that has only z."""
    sigma = symbol("σ")
    p.assume("The width is positive.", sigma > 0)
    K = p.let("The kernel (33).", "K", eq.rbf_kernel(X, X, sigma))
    squares = (X * X).sum(axis=1)
    g = p.let("A factor for each point.", "g", exp(-squares / (2 * sigma**2)))
    p.chain(
        K,
        (
            "Expand the squared distance.",
            exp(-(squares[:, None] - 2 * gram + squares[None, :]) / (2 * sigma**2)),
        ),
        ("The exponential of a sum is a product.", g[:, None] * g[None, :] * exp(gram / sigma**2)),
    )
    p.show("So the kernel is symmetric.", eq.asymmetry(K) == 0)
    p.show(
        "Mercer's conditions ask that this sum be at least 0 for all numbers c. The factors g "
        "only rescale c, so K passes if exp(x·z / σ²) does.",
        eq.quadratic_form(c, K) == eq.quadratic_form(c * g, exp(gram / sigma**2)),
    )


@claim(33, topic="mercer")
def rbf_partial_sums_are_mercer(p: Proof) -> None:
    """Every partial sum of the series of exp(x·z / σ²) is positive semi-definite.

    Term p is (x·z / σ²) to the power p, over p factorial. The proof is by induction on p.
    """
    sigma, S = symbol("σ"), symbol("S", POINTS, POINTS)
    p.assume("The width is positive, and p counts the terms.", sigma > 0, power >= 0)
    first = eq.polynomial_of_dot(gram, 0, 0, 2 * eq.gamma_of_sigma(sigma))
    p.show("Term 0 is the constant feature 1.", eq.quadratic_form(c, first) == c.sum() ** 2)
    p.assume(
        "Suppose that term p is φ·φ, and that the sum S of the terms up to it is PSD.",
        eq.quadratic_form(c, S) >= 0,
    )
    ratio = p.let(
        "From one term to the next, x·z comes in with this factor.",
        "θ",
        1 / (sigma**2 * (power + 1)),
    )
    term = p.let("So this is term p + 1.", "T", ratio * (eq.linear_kernel(phi, phi) * gram))
    product = one_more_factor(p, c)
    form = eq.quadratic_form(c, S + term)
    p.show(
        "The quadratic form of a sum is a sum.", form == eq.quadratic_form(c, S) + ratio * product
    )
    p.show("So the next partial sum is PSD, and its last term has features again.", form >= 0)


@claim(33, topic="mercer")
def rbf_is_mercer(p: Proof) -> None:
    """The RBF kernel is positive semi-definite."""
    sigma = symbol("σ")
    p.assume("The width is positive.", sigma > 0)
    g = p.let("A factor for each point.", "g", exp(-(X * X).sum(axis=1) / (2 * sigma**2)))
    form = eq.quadratic_form(c, eq.rbf_kernel(X, X, sigma))
    inner = eq.quadratic_form(c * g, exp(gram / sigma**2))
    p.show("Split the kernel in three, and move the outer factors into c.", form == inner)
    p.cite(
        "The series of exp converges. No partial sum gives a negative form, so neither does "
        "the limit.",
        inner >= 0,
    )
    p.show("So the kernel is PSD.", form >= 0)


@claim(33)
def rbf_has_infinitely_many_features(p: Proof) -> None:
    """No φ with finitely many features gives the RBF kernel."""
    x, z, sigma = symbol("x", FEATURES), symbol("z", FEATURES), symbol("σ")
    p.assume("The width is positive.", sigma > 0)
    k = eq.rbf_kernel(x[None, :], z[None, :], sigma).sum()
    p.show(
        "Up to a factor for each point, it is an exponential, whose series has every degree.",
        k * exp(x @ x / (2 * sigma**2)) * exp(z @ z / (2 * sigma**2)) == exp(x @ z / sigma**2),
    )
    p.cite(
        "Exponentials with different rates are linearly independent, so n different points have a "
        "Gram matrix of rank n, for every n. With M features the rank would be at most M."
    )
