from contextlib import nullcontext
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, ctx
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.bounds import FloatBounds, OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.extended_tier import ExtendedTier
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.arithmetic.pairs import SMALLEST
from refsvm._trusted.arithmetic.rounding import EXP_ROUNDINGS
from tests.scale.forcing import tiny_tiles

THIRD = Fraction(1, 3)
TIERS = [FloatTier, ExtendedTier]
PRODUCTS = {
    "rows": lambda tier, X, c, origin: tier.rows_times(X, origin, tier.enclose(c[: X.shape[1]])),
    "columns": lambda tier, X, c, origin: tier.times_rows(tier.enclose(c), X, origin),
    "lengths": lambda tier, X, c, origin: tier.squared_lengths(X, origin),
    "polynomial": lambda tier, X, c, _: tier.polynomial_times(X, X, tier.enclose(c), 3, 0.7, THIRD),
    "rbf": lambda tier, X, c, _: tier.rbf_times(X, X, tier.enclose(c), THIRD),
}


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize("name", PRODUCTS)
@given(
    st.integers(0, 2**32),
    st.sampled_from([1e-320, 1e-160, 1e-6, 1, 1, 4, 1e6, 1e150]),
    st.sampled_from([0, 0, 1e9]),
    st.sampled_from([1e-310, 1, 1e8]),
    st.booleans(),
    st.booleans(),
)
def test_float_products_hold_the_exact_ones(
    name, tier, seed, scale, offset, size, is_sparse, is_tiled
):
    random = np.random.default_rng(seed)
    X = (random.normal(size=(12, 4)) * scale + offset) * (random.random((12, 4)) < 0.8)
    coef = random.normal(size=12) * size
    origin = None if is_sparse else X.mean(axis=0)
    truth = PRODUCTS[name](ExactTier(400), X, coef, origin)
    try:
        with np.errstate(all="ignore"), tiny_tiles() if is_tiled else nullcontext():
            bounds = PRODUCTS[name](tier(), csr_array(X) if is_sparse else X, coef, origin)
    except OutOfReachError:
        assert max(scale, offset) >= 1e6 or (tier is ExtendedTier and scale < SMALLEST)
        return
    assert np.all(exact.rationals(bounds.lo) <= truth.lo)
    assert np.all(truth.hi <= exact.rationals(bounds.hi))


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize("name", ["columns", "polynomial", "rbf"])
@pytest.mark.parametrize("is_sparse", [False, True])
def test_bounds_hold_and_stay_narrow_where_the_sum_cancels(name, tier, is_sparse):
    """Near twins with opposite coefficients leave little but the rounding error."""
    random = np.random.default_rng(1)
    half = random.normal(size=(20, 5))
    X, coef = np.r_[half, half * (1 + 2e-16)], np.kron([1, -1], random.normal(size=20))
    truth = PRODUCTS[name](ExactTier(400), X, coef, None)
    with tiny_tiles():
        bounds = PRODUCTS[name](tier(), csr_array(X) if is_sparse else X, coef, None)
    assert np.all(exact.rationals(bounds.lo) <= truth.lo)
    assert np.all(truth.hi <= exact.rationals(bounds.hi))
    assert np.all(bounds.hi - bounds.lo < 2e5 * tier.u)


@pytest.mark.parametrize("tier", TIERS)
def test_a_column_that_is_summed_again_keeps_the_last_bit_of_a_tiny_coefficient(tier):
    """Halving such an end, as `middle` does, loses that bit."""
    coef, X = np.array([2.0**-1022 + 2.0**-1074, -(2.0**-1022)]), np.full((2, 1), 2.0**1000)
    with np.errstate(all="ignore"):
        bounds = tier().times_rows(FloatBounds(coef, coef.copy()), X, None)
    assert bounds.lo[0] <= 2.0**-74 <= bounds.hi[0]


def test_exp_is_as_accurate_as_the_float_tier_assumes():
    random = np.random.default_rng(0)
    arguments = np.r_[-random.uniform(0, 750, 3000), -np.logspace(-20, 1, 3000), 1e-9, 0]
    with ctx.workprec(256):
        for argument, value in zip(arguments, np.exp(arguments), strict=True):
            truth = arb(argument).exp()
            allowed = truth * (EXP_ROUNDINGS * FloatTier.u / 4) + arb(2.0**-1021)
            assert abs(arb(value) - truth) < allowed


def test_the_exact_tier_names_its_limit_before_it_starts():
    with pytest.raises(OutOfReachError, match="3,000,000 entries"):
        ExactTier().rbf_times(np.zeros((2000, 1)), np.zeros((2000, 1)), None, 1.0)


def test_the_extended_tier_refuses_a_subnormal_entry():
    tier = ExtendedTier()
    with pytest.raises(OutOfReachError, match="too small"):
        tier.rows_times(np.array([[12345677 * 5e-324]]), None, tier.enclose(np.array([1e300])))
