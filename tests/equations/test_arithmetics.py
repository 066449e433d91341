"""Every function runs unchanged on floats, fractions and Arb balls, and gives the same answer."""

import inspect
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, fmpq

from refsvm import equations as eq
from refsvm._study.exact import exact

FUNCTIONS = list(dict.fromkeys(f for group in eq.FUNCTIONS.values() for f in group))
IRRATIONAL = {
    eq.projection_length,
    eq.distance,
    eq.smallest_distance,
    eq.inverse_norm,
    eq.widest_margin,
    eq.quadratic_features,
    eq.rbf_kernel,
    eq.rbf_of_distance,
    eq.logistic_loss,
    eq.logistic_primal,
    eq.logistic_dual,
    eq.multinomial_loss,
    eq.multinomial_primal,
    eq.multinomial_dual,
    eq.sigmoid_probability,
}
WHOLE = {"degree": 3, "power": 2}
SCALARS = ["b", "C", "lam", "epsilon", "sigma", "gamma", "coef0", "x", "z", "slope", "offset"]
SCALARS += ["nu", "rho", "l1_ratio", "loss", "cost_rise", "loss_drop", "larger_gap", "bend"]
TABLE = [[2, "1/3", 1], ["1/3", 1, "-1/7"], [1, "-1/7", 3]]
EXAMPLE = {
    "w": ["1/3", -2],
    "X": [[1, "2/3"], ["-1/5", 0], [3, -1]],
    "Z": [[0, 1], ["1/2", 2]],
    "W": [["1/3", -2], [0, 1], [2, "1/5"]],
    "own": [[1, 0, 0], [0, 0, 1], [0, 1, 0]],
    "chance": [["1/3", "1/5", "1/2"], ["2/3", "4/5", "1/2"]],
    "norm_squared": "7/3",
    **dict.fromkeys(("y", "sign"), (1, -1, 1)),
    **dict.fromkeys(("gram", "dot", "shortfall", "squared_distance"), TABLE),
    **{name: Fraction(k + 2, 7) for k, name in enumerate(SCALARS)},
}
as_balls = np.frompyfunc(lambda value: arb(fmpq(value.numerator, value.denominator)), 1, 1)


def results(function, convert):
    """The function's numbers, flat, on one example in one arithmetic."""
    names = inspect.signature(function).parameters
    vectors = {name: [Fraction(k + 1, 3), Fraction(-2, k + 5), 2] for k, name in enumerate(names)}
    if function is eq.logistic_dual:
        vectors |= {"alpha": ["1/3", "1/5", 2], "cost": [1, "1/4", 3]}
    if "own" in names:
        vectors["alpha"] = TABLE
    given = [WHOLE.get(name) or convert(exact((vectors | EXAMPLE)[name])) for name in names]
    return flat(function(*given))


def flat(value):
    if isinstance(value, tuple):
        return [number for part in value if not isinstance(part, str) for number in flat(part)]
    return list(np.asarray(value, dtype=object).flat)


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_floats_balls_and_fractions_agree(function):
    rounded = results(function, lambda values: np.asarray(values, dtype=float)[()])
    balls = results(function, as_balls)
    assert [float(ball) for ball in balls] == pytest.approx(rounded, rel=1e-12)
    assert all(isinstance(ball, arb) for ball in balls) or function is eq.one_vs_rest
    if function in IRRATIONAL:
        with pytest.raises(TypeError, match="not computed in fractions"):
            results(function, lambda values: values)
        return
    fractions = results(function, lambda values: values)
    assert all(isinstance(value, Fraction | int) for value in fractions)
    for ball, value in zip(balls, fractions, strict=True):
        assert arb(ball).overlaps(as_balls(value))


def test_a_rational_norm_stays_exact():
    assert eq.distance(exact([3, 4]), 1, exact([[1, 1]]), exact([-1]))[0] == Fraction(-8, 5)


def test_a_ball_across_the_kink_holds_the_loss_on_both_sides():
    loss = eq.hinge_loss(arb(1, 0.5))
    assert loss.contains(0)
    assert loss.contains(0.5)


@pytest.mark.parametrize("power", [1, 2])
def test_a_ball_centred_on_zero_has_finite_powers(power):
    around_zero = np.array([arb(0, 1)])
    value = eq.general_primal(arb(0), around_zero, arb(1), power)
    assert value.is_finite()
    assert value.contains(1)
    assert eq.polynomial_of_dot(around_zero, power, 0, 1)[0].is_finite()


def test_the_least_of_overlapping_balls_is_enclosed():
    X, y = np.array([[arb(1, 0.125)], [arb(1.25, 1)]]), np.array([1, 1])
    least = eq.smallest_distance(np.array([arb(1)]), 0, X, y)
    assert least.contains(0.25)
    assert least.contains(1.125)


def test_a_ball_across_the_boundary_has_no_certain_label():
    label = eq.classify(arb(0.5, 1))
    assert label.contains(-1)
    assert label.contains(1)


@pytest.mark.parametrize("scores", [[arb(1, 1), arb(1.5, 1)], [1.0, np.nan]])
def test_one_vs_rest_does_not_guess(scores):
    with pytest.raises(ValueError, match="cannot tell"):
        eq.one_vs_rest(np.array(scores))


def test_the_table_holds_exactly_the_public_functions():
    public = {getattr(eq, name) for name in set(eq.__all__) - {"FUNCTIONS", "Program"}}
    assert set(FUNCTIONS) == public
    assert all(function.__doc__ for function in public)
