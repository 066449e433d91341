"""Section 3: Mercer's conditions, and that the kernels (32) and (33) meet them."""

from refsvm import equations as eq
from refsvm._study.proof import Proof
from refsvm._study.prove import claim
from refsvm._study.symbolic.arrays import Array, as_array, factorial, named, symbol, tabulate
from refsvm._study.symbolic.notation import (
    FEATURES,
    LIFTED,
    POINTS,
    X,
    gram,
    squared_norm,
)
from refsvm._study.symbolic.tree import Axis
from refsvm.equations._arithmetic import Result, exp

TERMS = Axis("N", "kh")

phi = symbol("φ(x{}){}", POINTS, LIFTED)
c = symbol("c", POINTS)
power: Result = symbol("p", kind="whole")


def one_more_factor(p: Proof, psd: Array, K: Array) -> Array:
    """The quadratic form of K times the linear kernel, which is shown not to be negative."""
    weighted = tabulate(FEATURES, lambda at: c * X[:, at])
    p.special_case(
        "That is for any numbers c. So it holds for c times coordinate l of the points.",
        psd,
        c,
        weighted,
    )
    forms = tabulate(FEATURES, lambda at: eq.quadratic_form(weighted[at], K))
    p.add_up("Add that up over the coordinates.", forms >= 0)
    form = eq.quadratic_form(c, K * gram)
    p.show("The sum over l is a dot product. So one more factor x·z keeps the sign.", form >= 0)
    return form


@claim(32, topic="mercer", coq="linear_kernel_is_psd")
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


@claim(topic="mercer", coq="psd_iff_it_has_features")
def mercer_kernels_have_feature_maps(p: Proof) -> None:
    """Conversely, on any n points a symmetric, positive semi-definite kernel is φ·φ for some φ."""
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


@claim(32, topic="mercer", coq="scaled_polynomial_kernel_is_psd")
def polynomial_kernel_is_mercer(p: Proof) -> None:
    """(γ x·z + r) to any power 0, 1, 2, ... is symmetric and PSD, if γ and r are not negative.

    The lecture's kernel has γ = r = 1. The proof is by induction on the degree.
    """
    gamma, r = symbol("γ"), symbol("r")
    p.assume("Neither parameter is negative.", gamma >= 0, r >= 0)

    K, following = (eq.polynomial_of_dot(gram, each, r, gamma) for each in (power, power + 1))
    p.show("The kernel is symmetric, because the dot product is.", eq.asymmetry(K) == 0)
    constant = eq.quadratic_form(c, eq.polynomial_of_dot(gram, 0, r, gamma))
    p.show("Degree 0 is the constant feature 1.", constant == c.sum() ** 2)
    form = eq.quadratic_form(c, K)
    psd = form >= 0
    with p.induction("Suppose that degree p is PSD: this holds for all c.", psd, power, c):
        product = one_more_factor(p, psd, K)
        p.show(
            "The next degree has one more factor γ x·z + r. Multiply it out.",
            eq.quadratic_form(c, following) == gamma * product + r * form,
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
    """Any sum of finitely many terms of the series of exp(x·z / σ²) is positive semi-definite.

    Term p is (x·z / σ²) to the power p, over p factorial. The proof is by induction on p.
    """
    sigma, powers = symbol("σ"), symbol("p", TERMS, kind="whole")
    p.assume("The width is positive.", sigma > 0)
    rate = p.let("The exponent is this multiple of x·z.", "κ", 2 * eq.gamma_of_sigma(sigma))

    def term(number: Result) -> Array:
        return eq.polynomial_of_dot(gram, number, 0, rate) / factorial(as_array(number))

    T = p.let("Term p of the series.", "T", term(power))
    p.show("Term 0 is the constant feature 1.", eq.quadratic_form(c, term(0)) == c.sum() ** 2)
    ratio = p.let("This will be the ratio of two terms.", "θ", 1 / (sigma**2 * (power + 1)))
    following = named("T′", term(power + 1))
    p.show("Term p + 1 is term p times θ x·z.", following == ratio * T * gram)
    psd = eq.quadratic_form(c, T) >= 0
    with p.induction("Suppose that term p is PSD: this holds for all c.", psd, power, c):
        product = one_more_factor(p, psd, T)
        p.show("And θ is positive.", ratio > 0, eq.quadratic_form(c, following) == ratio * product)
    p.special_case("Take any N terms, such as the first N.", psd, power, powers)
    terms = tabulate(TERMS, lambda k: term(powers[k]))
    S = p.let("Add them.", "S", terms.sum(axis=0))
    forms = tabulate(TERMS, lambda k: eq.quadratic_form(c, terms[k]))
    p.add_up("Add their quadratic forms too.", forms >= 0)
    p.show("That is the quadratic form of S.", eq.quadratic_form(c, S) >= 0)


@claim(33, topic="mercer", coq="rbf_kernel_is_psd")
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
