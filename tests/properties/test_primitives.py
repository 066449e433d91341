"""The operations in which the equations are written, against Python's own."""

import math
from fractions import Fraction

import flint
import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st
from pytest import approx

from refsvm.equations import _arithmetic as primitives
from tests.properties.marks import covers


def entropy(p):
    return -p * math.log(p) - (1 - p) * math.log(1 - p)


@covers("primitives-mean-the-same-on-numbers")
@given(st.lists(st.integers(-24, 24), min_size=1, max_size=4, unique=True))
@example([3, 0, 12, -5])
def test_each_primitive_is_the_same_on_floats_fractions_and_balls(eighths):
    values = [k / 8 for k in eighths]
    squares, shares = [t * t for t in values], [(k + 32) / 64 for k in eighths]
    exact = [
        (primitives.positive_part, lambda t: max(t, 0), values),
        (primitives.sign, lambda t: (t > 0) - (t < 0), values),
        (primitives.sqrt, math.sqrt, squares),
        (lambda t: primitives.whole_power(t, 3), lambda t: t * t * t, values),
    ]
    rounded = [
        (primitives.exp, math.exp, values),
        (primitives.log, math.log, shares),
        (primitives.softplus, lambda t: math.log(1 + math.exp(t)), values),
        (primitives.information, lambda p: -p * math.log(p), shares),
        (primitives.entropy, entropy, shares),
    ]
    for kind in (float, flint.arb, Fraction):
        for ours, theirs, points in exact + rounded * (kind is not Fraction):
            found = ours(np.array([kind(t) for t in points]))
            assert list(map(float, found)) == approx(list(map(theirs, points)), rel=1e-13)
        numbers = np.array([kind(t) for t in values])
        assert primitives.smallest(numbers) == min(values)
        assert primitives.place_of_largest(numbers) is values.index(max(values))
    for kind in (float, flint.arb):
        (found,) = primitives.log_sum_exp(np.array([[kind(t)] for t in values]))
        assert float(found) == approx(math.log(sum(map(math.exp, values))), abs=1e-13)
    assert primitives.whole_power(flint.arb(0, 2), 3).contains(8)
    assert list(primitives.entropy(np.array([0.0, 1.0]))) == [0, 0]
