"""Section 4: (34), the other losses, one-vs-rest and regression."""

import numpy as np
from hypothesis import given
from pytest import approx

from refsvm import equations as eq
from tests.properties.marks import covers
from tests.strategies import cases, dot, floats


@covers(24, 34, "losses", "hinge-form-is-the-soft-margin", "maximum-without-a-comparison")
@given(cases())
def test_24_at_its_least_slack_is_c_times_34(case):
    C, slack = eq.cost_of_lambda(case.t), np.maximum(1 - case.margins, 0)
    hinge = eq.hinge_objective(case.w, case.b, case.X, case.y, case.t)
    assert eq.soft_objective(case.w, slack, C) == C * hinge


@covers(34, "losses", "logistic-loss-depends-on-every-point")
@given(cases())
def test_only_the_logistic_loss_notices_a_point_beyond_the_margin(case):
    near = 1 + floats(case.xi)
    far = near + float(case.t)
    assert not eq.hinge_loss(near).any()
    assert all(eq.logistic_loss(near) > eq.logistic_loss(far))
    assert eq.logistic_loss(far) == approx(np.logaddexp(0, -far))


@covers("probabilities", "sigmoid-makes-the-log-odds-linear")
@given(cases())
def test_the_sigmoid_has_linear_log_odds(case):
    f, slope, offset = map(floats, (case.values, case.t, case.b))
    chance = eq.sigmoid_probability(f, slope, offset)
    assert all((chance > 0) & (chance < 1))
    assert np.log(chance / (1 - chance)) == approx(slope * f + offset, abs=1e-9)


@covers("one-vs-rest", "one-vs-rest-extends-the-sign-rule", "one-vs-rest-always-answers")
@given(cases())
def test_one_vs_rest_picks_the_first_of_the_largest_scores_whatever_their_sign(case):
    scores = list(case.values)
    assert eq.one_vs_rest(case.values) == scores.index(max(scores))
    assert eq.one_vs_rest(case.values - 10) == eq.one_vs_rest(case.values)


@covers("regression", "tube-loss-is-the-least-slack")
@given(cases())
def test_the_tube_loss_is_the_distance_to_the_tube(case):
    nearest = [min(max(error, -case.epsilon), case.epsilon) for error in case.values]
    loss = eq.epsilon_insensitive_loss(case.values, case.epsilon)
    assert list(loss) == list(abs(case.values - nearest))


@covers("regression", "regression-dual-from-the-lagrangian", "regression-weak-duality")
@given(cases())
def test_the_regression_gap_is_a_square_plus_terms_that_are_not_negative(case):
    w, X, y, C, epsilon = case.w, case.X, case.values, case.C, case.epsilon
    above, below = case.alpha * (case.y > 0), case.alpha * (case.y < 0)
    gap = eq.regression_objective(w, case.b, X, y, C, epsilon)
    gap -= eq.regression_dual_objective(above, below, y, case.gram, epsilon)
    errors, step = y - X @ w - case.b, w - (above - below) @ X
    terms = [
        C * max(abs(error) - epsilon, 0) + up * (epsilon - error) + down * (epsilon + error)
        for error, up, down in zip(errors, above, below, strict=True)
    ]
    assert min(terms) >= 0
    assert gap == dot(step, step) / 2 + sum(terms)
