"""Equations (31)-(33), and Mercer's conditions."""

import math
from fractions import Fraction

import flint
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from refsvm import equations as eq
from refsvm._study.exact import exact
from tests.properties.marks import covers
from tests.strategies import cases, dot, floats


def matrix(gram):
    return flint.fmpq_mat([[flint.fmpq(*v.as_integer_ratio()) for v in row] for row in gram])


def is_psd(gram):
    """Exactly: it is symmetric, and the characteristic polynomial of -K has no positive root."""
    return not eq.asymmetry(gram).any() and min(matrix(-gram).charpoly().coeffs()) >= 0


@covers(31, 32, "kernel-is-the-dot-product-of-features")
@given(cases())
def test_the_quadratic_kernel_is_the_dot_product_of_its_features(case):
    x, z = float(case.w[0]), float(case.z[0])
    features = dot(eq.quadratic_features(x), eq.quadratic_features(z))
    assert eq.quadratic_kernel(x, z) == approx(features, abs=1e-12)
    assert eq.polynomial_kernel(floats([[x]]), floats([[z]]), 2) == eq.quadratic_kernel(x, z)
    with flint.ctx.workprec(200):
        balls = dot(eq.quadratic_features(flint.arb(x)), eq.quadratic_features(flint.arb(z)))
        assert balls.contains(eq.quadratic_kernel(x, z))


@covers(31, "features-lie-on-a-curve")
@given(cases())
def test_the_features_lie_on_a_parabola_and_give_x_back(case):
    first, second, third = eq.quadratic_features(floats(case.values))
    assert all(first == 1)
    assert second**2 == approx(2 * third)
    assert second / math.sqrt(2) == approx(floats(case.values))


@covers(31, "three-points-are-not-separable")
@given(cases())
def test_no_threshold_separates_the_three_points(case):
    f = eq.discriminant(case.w[:1], case.b, exact([[-1], [0], [1]]))
    assert list(eq.classify(f)) != [1, -1, 1]


@covers(32, "quadratic-features-in-any-dimension")
@given(cases())
def test_the_quadratic_kernel_has_a_feature_for_each_pair_of_coordinates(case):
    longer = np.c_[case.X, np.full(len(case.X), Fraction(1))]
    features = np.array([np.outer(x, x).ravel() for x in longer])
    assert (eq.polynomial_kernel(case.X, case.X, 2) == eq.linear_kernel(features, features)).all()


@covers(32, "higher-degrees-have-more-features")
@given(cases(), st.integers(0, 5))
def test_degree_p_has_p_plus_one_features_on_a_line(case, degree):
    X = exact(range(8))[:, None] * case.t + case.b
    assert matrix(eq.polynomial_kernel(X, X, degree)).rank() == degree + 1


@covers(32)
@given(cases(), st.integers(0, 4))
def test_gamma_and_coef0_only_rescale_the_lectures_polynomial_kernel(case, degree):
    scaled = eq.polynomial_kernel(case.X * case.t / case.C, case.X, degree) * case.C**degree
    assert (eq.polynomial_of_dot(case.gram, degree, case.C, case.t) == scaled).all()


@covers(32, "mercer", "polynomial-kernel-is-mercer", "feature-maps-give-mercer-kernels")
@given(cases(), st.integers(0, 5))
def test_linear_and_polynomial_gram_matrices_are_psd(case, degree):
    linear = eq.linear_kernel(case.X, case.X)
    combination = case.values @ case.X
    assert eq.quadratic_form(case.values, linear) == dot(combination, combination)
    assert is_psd(linear)
    assert is_psd(eq.polynomial_of_dot(linear, degree, case.epsilon, case.t))


@covers("mercer", "mercer-kernels-have-feature-maps")
@given(cases())
def test_a_psd_gram_matrix_has_features(case):
    gram = eq.rbf_kernel(floats(case.X), floats(case.X), float(case.t))
    values, vectors = np.linalg.eigh(gram)
    features = vectors * np.sqrt(values.clip(0))
    assert eq.linear_kernel(features, features) == approx(gram, abs=1e-12)


@covers("mercer", "symmetry-is-a-separate-condition")
@given(cases())
def test_asymmetry_is_twice_what_averaging_with_the_transpose_removes(case):
    table = np.outer(case.values, case.mu)
    assert (eq.asymmetry(table) == 2 * (table - (table + table.T) / 2)).all()
    assert eq.quadratic_form(case.xi, eq.asymmetry(table)) == 0


@covers(33, "rbf-factors-into-three")
@given(cases())
def test_rbf_is_a_product_of_gaussian_densities_with_peak_one(case):
    X, z, sigma = floats(case.X), floats(case.z), float(case.t)
    heights = [math.prod(math.exp(-0.5 * step**2) for step in (x - z) / sigma) for x in X]
    assert eq.rbf_kernel(X, z[None, :], sigma)[:, 0] == approx(heights, rel=1e-9, abs=0)


@covers(33, "mercer", "rbf-is-mercer", "rbf-has-infinitely-many-features")
@given(cases())
def test_rbf_gram_matrices_of_distinct_points_are_positive_definite(case):
    X = np.frompyfunc(flint.arb, 1, 1)(np.unique(floats(case.X), axis=0))
    with flint.ctx.workprec(200):
        gram = eq.rbf_kernel(X, X, flint.arb(float(case.t)))
        assert all(ball.contains(0) for ball in eq.asymmetry(gram).flat)
        assert all(flint.arb_mat(gram[:k, :k].tolist()).det() > 0 for k in range(1, len(X) + 1))


@covers(33, "rbf-partial-sums-are-mercer")
@given(cases(), st.integers(0, 6))
def test_partial_sums_of_the_rbf_series_are_psd(case, last):
    rate = 2 * eq.gamma_of_sigma(case.t)
    terms = (
        eq.polynomial_of_dot(case.gram, p, 0, rate) / math.factorial(p) for p in range(last + 1)
    )
    assert is_psd(sum(terms))
