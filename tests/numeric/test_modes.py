"""In a floating-point mode that is not the standard one, a result is true or is refused."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.sparse import csr_array, lil_array

import refsvm
from refsvm._trusted.arithmetic import mode
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.bounds import FloatBounds, OutOfReachError
from refsvm._trusted.arithmetic.extended_tier import ExtendedTier
from refsvm._trusted.arithmetic.float_tier import FloatTier
from tests.numeric.conftest import FLUSHING, ROUNDING

SUBNORMAL = 1e-320
LEAST_NORMAL = Fraction(1, 2**1022)


@pytest.mark.parametrize("name", FLUSHING | ROUNDING)
def test_floats_refuse_though_their_tier_was_made_before(in_mode, name):
    X, c = np.ones((2, 2)), FloatBounds.of(np.ones(2))
    uses = [FloatTier, lambda: c + c, lambda: c * 3, c.sum, c.sqrt, c.running_sum]
    for tier in FloatTier(), ExtendedTier():
        uses += [
            lambda tier=tier: tier.rows_times(X, None, c),
            lambda tier=tier: tier.times_rows(c, X, None),
            lambda tier=tier: tier.squared_lengths(X, None),
            lambda tier=tier: tier.rbf_times(X, X, c, 1.0),
        ]
    for use in uses:
        with in_mode(name), pytest.raises(OutOfReachError, match="floating-point mode"):
            use()


@pytest.mark.parametrize("name", FLUSHING | ROUNDING)
def test_rounding_goes_the_stated_way_and_prints_so(in_mode, name):
    sizes = [0, Fraction(1, 10**400), Fraction(2, 10**316), Fraction(1, 3), 10**23, 2**53 + 1]
    sizes += [LEAST_NORMAL * (1 + step * Fraction(1, 2**60)) for step in (-(2**10), -1, 0, 1)]
    for value in [sign * size for size in sizes for sign in (1, -1)]:
        with in_mode(name):
            interval = refsvm.Interval(value, value)
            ends, text = (interval.lower, interval.upper), str(interval)
        assert ends[0] <= value <= ends[1]
        assert text == f"[{ends[0]!r}, {ends[1]!r}]"


@pytest.mark.parametrize("name", FLUSHING)
def test_a_subnormal_is_found_wherever_it_is(in_mode, name):
    def holders(double, single):
        row = np.array([[1.0, double]])
        return [
            *(double, single, row, -row, row.astype(">f8"), row.astype(object), row.tolist()),
            *(np.array([single]), [1.0, single], csr_array(row), lil_array(row), {double: 1}),
            refsvm.Model.linear(row[0]),
        ]

    tiny = holders(SUBNORMAL, np.float32(1e-42))
    fine = holders(float(LEAST_NORMAL), np.finfo(np.float32).tiny) + holders(-0.0, np.float32(0))
    with in_mode(name):
        mode.require_readable(*fine, None, "text", Fraction(1, 10**320), np.arange(3))
        for holder in tiny:
            with pytest.raises(refsvm.UndecidedError, match="subnormal"):
                mode.require_readable(holder)


@pytest.mark.parametrize("name", FLUSHING)
def test_a_subnormal_is_converted_exactly_or_not_at_all(in_mode, name):
    sparse, truth = csr_array([[SUBNORMAL]]), exact.rational(SUBNORMAL)
    for convert in (lambda: exact.rational(SUBNORMAL), lambda: exact.rationals(sparse).item()):
        try:
            with in_mode(name):
                assert convert() == truth
        except refsvm.UndecidedError as error:
            assert "floating-point mode" in str(error)
