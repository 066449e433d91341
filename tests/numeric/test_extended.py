"""The extended tier is as accurate as it says, with float64 alone."""

import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from flint import arb, ctx
from scipy.sparse import csr_array

import refsvm
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.extended_tier import ExtendedTier
from refsvm._trusted.arithmetic.pairs import LONGEST_ROW, Pair, Rows, Short, dots, exp
from refsvm._trusted.arithmetic.rounding import TINY

ROUNDING = exact.rational(2.0**-75)
LAYOUTS = [np.asarray, csr_array]


def whole(pair):
    return exact.rationals(pair.head) + exact.rationals(pair.tail)


def uneven(random, *shape):
    return random.normal(size=shape) * 10.0 ** random.integers(-12, 12, shape)


def test_no_source_file_names_a_float_whose_size_depends_on_the_platform():
    wide = re.compile(r"longdouble|longfloat|float96|float128")
    files = Path(refsvm.__file__).parent.rglob("*.py")
    assert [file.name for file in files if wide.search(file.read_text("utf-8"))] == []


def test_exp_of_a_pair_is_as_accurate_as_derived():
    random = np.random.default_rng(0)
    midway = (random.integers(-3_700_000, 0, 1000) + 0.5) * (np.log(2) / 4096)
    heads = np.r_[midway, -np.logspace(-20, 17, 1000), -random.uniform(630, 650, 50), 2.0**-10, 0]
    x = Pair(heads, heads * random.uniform(-1, 1, len(heads)) * 2.0**-50)
    with ctx.workprec(256):
        for argument, value in zip(whole(x), whole(exp(x).short()), strict=True):
            truth = arb(argument).exp()
            assert abs(arb(value) - truth) < truth * (13 * 2.0**-66) + TINY


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("is_centred", [False, True])
def test_each_sum_is_accurate_to_its_own_terms_however_they_are_scaled(layout, is_centred):
    random = np.random.default_rng(1)
    X, w = uneven(random, 12, 150) * (random.random((12, 150)) < 0.7), uneven(random, 150)
    X[3] = 0
    origin = uneven(random, 150) if is_centred else None
    terms = (exact.rationals(X) - (exact.rationals(origin) if is_centred else 0)) * whole(
        Short.of(w)
    )
    found = whole(Rows.of(layout(X), origin).times(w))
    assert np.all(abs(found - terms.sum(axis=1)) <= abs(terms).sum(axis=1) * 156 * ROUNDING)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("features", [1, 3, 400])
def test_the_heads_of_factors_multiply_exactly(layout, features):
    """Nearly parallel rows, of lengths that sweep a binade, bring the sums nearest to 2^53."""
    random = np.random.default_rng(2)
    X = random.uniform(0.99, 1, (16, features)) * np.linspace(1, 2, 16)[:, None]
    factor = Rows.of(layout(X), None).factor(Short.of(np.ones(1)))
    heads, product = exact.rationals(factor.head), dots(factor, factor.transposed())
    assert np.all(exact.rationals(product.head) == exact.matmul(heads, heads.T))
    truth = exact.matmul(exact.rationals(X), exact.rationals(X).T)
    assert np.all(abs(whole(product) - truth) <= truth * (features + 2) * 512 * ROUNDING / 3)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("degree", "coef0"), [(0, 0), (1, 0), (2, -1.5), (40, Fraction(1, 7))])
def test_a_polynomial_of_any_degree_and_shift_holds_the_exact_one(layout, degree, coef0):
    random = np.random.default_rng(3)
    half = random.normal(size=(70, 3))
    X, coef = np.r_[half, np.nextafter(half, 9)], np.kron([1, -1], random.normal(size=70))

    def product(tier, X):
        return tier.polynomial_times(X[:9], X, tier.enclose(coef), degree, coef0, Fraction(1, 3))

    bounds, truth = product(ExtendedTier(), layout(X)), product(ExactTier(), X)
    assert np.all(exact.rationals(bounds.lo) <= truth.lo)
    assert np.all(truth.hi <= exact.rationals(bounds.hi))


def test_what_the_error_bounds_do_not_cover_is_refused():
    tier = ExtendedTier()
    with pytest.raises(OutOfReachError, match="not floats"):
        tier.rows_times(np.array([[Fraction(1, 3)]]), None, tier.enclose([1.0]))
    with pytest.raises(OutOfReachError, match="too long"):
        tier.squared_lengths(np.zeros((1, LONGEST_ROW + 1)), None)
    with np.errstate(all="ignore"), pytest.raises(OutOfReachError, match="overflows"):
        tier.rows_times(np.array([[1e308, -1e308, 1.0]]), None, tier.enclose([1.0, 1.0, 1.0]))
