import operator
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.bounds import ExactBounds, FloatBounds, OutOfReachError

floats = st.floats(allow_nan=False, allow_infinity=False) | st.floats(-3, 3)
intervals = st.lists(floats, min_size=3, max_size=3).map(sorted)


def holds(bounds, value):
    return exact.fraction(bounds.lo.item()) <= value <= exact.fraction(bounds.hi.item())


def spanning(kind, ends, shape):
    return kind(kind.of(ends[0]).lo.reshape(shape), kind.of(ends[-1]).hi.reshape(shape))


@pytest.mark.parametrize(
    ("kind", "shape"), [(FloatBounds, ()), (FloatBounds, 1), (ExactBounds, ())]
)
@pytest.mark.parametrize(
    "operation",
    [operator.add, operator.sub, operator.mul, operator.truediv, lambda a, b: abs(a) + b**3 - a**2],
)
@settings(max_examples=80)
@given(intervals, intervals)
def test_an_operation_holds_every_true_result_or_refuses(kind, shape, operation, a, b):
    try:
        with np.errstate(all="ignore"):
            result = operation(spanning(kind, a, shape), spanning(kind, b, shape))
    except OutOfReachError:
        may_divide_by_0 = operation is operator.truediv and b[0] < 1e-100 and b[-1] > -1e-100
        assert may_divide_by_0 or (kind is FloatBounds and max(map(abs, a + b)) > 1e100)
        return
    assert all(holds(result, operation(Fraction(x), Fraction(z))) for x in a for z in b)


@pytest.mark.parametrize("kind", [FloatBounds, ExactBounds])
@given(st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=30))
def test_sums_and_roots_hold_the_true_value(kind, values):
    bounds = kind.of(np.array(values))
    assert holds(bounds.sum(), sum(map(Fraction, values)))
    sums, roots = abs(bounds).running_sum(), abs(bounds).sqrt()
    for place, value in enumerate(values):
        assert holds(sums[place], sum(abs(Fraction(each)) for each in values[: place + 1]))
        lo, hi = exact.fraction(roots.lo[place]), exact.fraction(roots.hi[place])
        assert lo**2 <= abs(Fraction(value)) <= hi**2


@given(st.fractions(), st.integers(-1200, 1000))
def test_rounding_goes_the_stated_way_by_at_most_one_float(fraction, power):
    value = fraction * Fraction(2) ** power
    down, up = exact.round_down(value), exact.round_up(value)
    assert down <= value <= up
    assert up in (down, np.nextafter(down, np.inf))


@pytest.mark.parametrize("value", [np.nan, np.inf, Fraction(10**400)])
def test_what_float64_cannot_hold_is_refused(value):
    with pytest.raises(OutOfReachError):
        FloatBounds.of(value)


def test_overflow_is_refused():
    with np.errstate(all="ignore"), pytest.raises(OutOfReachError):
        FloatBounds.of(1e200) * 1e200


def test_exact_zeros_stay_zeros_and_underflows_do_not():
    """Subnormal ends would make every later product several times slower."""
    values = FloatBounds.of(np.tile([0.0, 1e-200, -1e-200], 1000))
    product, difference = values * 1e-200, values - values
    assert not np.any([product.lo[0], product.hi[0], *difference.lo, *difference.hi])
    assert product.hi[1] > 0 > product.lo[2]
