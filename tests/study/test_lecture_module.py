"""`refsvm.lecture` with wrong models, hard data and bad input. Its properties are the mission's."""

import doctest
import math
from fractions import Fraction

import flint
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import refsvm
from refsvm import lecture
from tests.strategies import cases, separated_cases

X, Y = [[-1], [1], [3]], [-1, 1, 1]


def test_the_example_at_the_top_runs():
    failed, tried = doctest.testmod(lecture, verbose=False)
    assert tried and not failed


@given(st.tuples(cases(), st.just(False)) | st.tuples(separated_cases(), st.just(True)))
def test_the_bounds_of_any_model_hold_the_exact_optimum_and_meet_at_it(drawn):
    case, hard = drawn
    X, y, C = case.X, case.y, None if hard else case.C
    same = refsvm.HardMargin(X, y) if hard else refsvm.SoftMargin(X, y, C=C)
    best, problem = refsvm.solve(same, method="exact"), lecture.Problem(X, y, C)
    optimum, b = best.objective.exact_lower, best.intercept.exact_lower
    for alpha in (case.values, best.alpha + case.values / 100, best.alpha * 2, best.alpha / 2):
        model = lecture.DualModel(problem, alpha, b)
        assert lecture.lower_bound(model) <= optimum <= lecture.upper_bound(model)
    assert optimum <= lecture.upper_bound(lecture.PrimalModel(problem, case.w, case.b))

    model = lecture.DualModel(problem, best.alpha, b)
    assert lecture.lower_bound(model) == optimum == lecture.upper_bound(model)
    assert lecture.kkt_violations(model, tol=0) == []


@pytest.mark.parametrize("C", [None, 10**40])
@pytest.mark.parametrize("distance", [Fraction(k, 3 * 10**p) for k in (1, 2) for p in (0, 7, 14)])
def test_the_rounding_of_rbf_is_counted(distance, C):
    """Two points have the optimum 1 / (1 - k), and so has each alpha. It magnifies k's error."""
    problem = lecture.Problem([[10**9], [10**9 + distance]], [-1, 1], C, lecture.RBF(sigma=1))
    alpha = 1 / (1 - problem.gram[0, 1])
    model = lecture.DualModel(problem, [alpha, alpha], 0)

    def ball(value):
        return flint.arb(flint.fmpq(value.numerator, value.denominator))

    with flint.ctx.workprec(600):
        k = ball(-(distance**2) / 2).exp()
        assert abs(k - ball(problem.gram[0, 1])) < ball(lecture.RBF.error)
        assert ball(lecture.lower_bound(model)) < 1 / (1 - k) < ball(lecture.upper_bound(model))


def test_numpy_integers_do_not_overflow():
    large = np.int64(2**40)
    problem = lecture.Problem([[-large], [Fraction(large)]], [-1, 1])
    assert problem.gram.tolist() == [[2**80, -(2**80)], [-(2**80), 2**80]]


@pytest.mark.parametrize(
    ("C", "alpha", "b", "broken"),
    [
        (None, [0.5, 0.5, 0], 0.25, [(19, 0), (20, 0), (20, 1)]),
        (None, [0.5, 0.25, 0], 0, [(12, None), (19, 0), (19, 1), (20, 0), (20, 1)]),
        (None, [0.75, 1, -0.25], 0, [(18, 2), (20, 2)]),
        (1, [0.5, 0.5, 0], 0.25, [(19, 0), (20, 1)]),
        (0.25, [0.5, 0.5, 0], 0, [(28, 0), (28, 1)]),
        (0.25, [0.25, 0.25, 0], 0.25, []),
    ],
)
def test_each_violation_is_listed_under_its_equation(C, alpha, b, broken):
    model = lecture.DualModel(lecture.Problem(X, Y, C), alpha, b)
    assert [(each.equation, each.row) for each in lecture.kkt_violations(model)] == broken


def test_a_model_that_does_not_separate_bounds_no_hard_margin():
    model = lecture.PrimalModel(lecture.Problem(X, Y), [1], -1)
    assert lecture.predict(model, X).tolist() == [-1, 0, 1]
    assert lecture.upper_bound(model) == math.inf


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lecture.Problem([-1, 1, 3], Y), "a row for each y"),
        (lambda: lecture.Problem(X, [0, 1, 1]), "both -1 and 1"),
        (lambda: lecture.Problem([[0], [1], [math.nan]], Y), "nan is not a finite number"),
        (lambda: lecture.Problem(X, Y, C=0), "C must be above 0"),
        (lambda: lecture.Problem(X, Y, kernel=lambda X, Z: -X @ Z.T), "one of those in"),
        (lambda: lecture.Problem(X, Y, kernel=lecture.Polynomial(-1)), "degree must be"),
        (lambda: lecture.Problem(X, Y, kernel=lecture.RBF(0)), "sigma must be"),
        (lambda: lecture.DualModel(lecture.Problem(X, Y), [1], 0), "an entry for each y"),
        (lambda: lecture.PrimalModel(lecture.Problem(X, Y), [1], 0).f([2]), "a row like"),
        (lambda: lecture.train_primal(lecture.Problem(X, Y, 1, lecture.RBF(1))), "only train_dual"),
        (lambda: lecture.train_hinge(lecture.Problem(X, Y)), "needs a C"),
        (lambda: lecture.train_primal(lecture.Problem(X, [1, -1, 1])), "give a C"),
        (lambda: lecture.train_dual(lecture.Problem(X, [1, -1, 1])), "give a C"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
