"""The general form that the checker evaluates."""

from fractions import Fraction

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from refsvm import equations as eq
from tests.properties.marks import covers
from tests.strategies import cases, dot, separated_cases

powers = st.sampled_from([1, 2])


def primal(case, power, b, cost=None):
    surplus = eq.term_surplus(eq.discriminant(case.w, b, case.X), case.y, case.values)
    return eq.general_primal(dot(case.w, case.w), surplus, case.C if cost is None else cost, power)


@covers("general-form", "lecture-problems-are-instances")
@given(cases())
def test_the_soft_margin_is_the_general_form_with_target_one(case):
    w, X, y = case.w, case.X, case.y
    surplus = eq.term_surplus(eq.discriminant(w, case.b, X), y, 1)
    soft = eq.soft_objective(w, eq.hinge_loss(case.margins), case.C)
    assert eq.general_primal(dot(w, w), surplus, case.C, 1) == soft
    v = eq.weights(case.mu, X, y)
    assert eq.general_dual(dot(v, v), case.mu, 1) == eq.dual_objective(case.mu, y, case.gram)


@covers("general-form", "general-weak-duality-power-one", "general-weak-duality-power-two")
@given(cases())
def test_the_gap_is_at_least_half_the_squared_distance(case):
    alpha, cost = case.alpha, case.C + case.xi
    v = eq.weights(alpha, case.X, case.y)
    half = dot(case.w - v, case.w - v) / 2
    linear = eq.general_dual(dot(v, v), alpha, case.values)
    squared = eq.squared_loss_dual(dot(v, v), alpha, case.values, cost)
    assert primal(case, 1, case.b, cost) - linear >= half
    assert primal(case, 2, case.b, cost) - squared >= half


@covers("general-form")
@given(cases())
def test_squared_slack_has_no_gap_where_alpha_is_twice_the_cost_of_the_slack(case):
    cost, slack = case.C + case.mu, case.xi
    alpha = 2 * cost * slack
    w = eq.weights(alpha, case.X, case.y)
    f = eq.discriminant(w, 0, case.X)
    target = case.y * f + slack
    value = eq.general_primal(dot(w, w), eq.term_surplus(f, case.y, target), cost, 2)
    assert value == eq.squared_loss_dual(dot(w, w), alpha, target, cost)


@covers(9, "general-form", "general-weak-duality-hard", "dividing-by-the-margin-is-feasible")
@given(separated_cases())
def test_half_the_gap_between_the_classes_gives_a_hard_upper_bound(case):
    g = eq.discriminant(case.w, 0, case.X)
    low, high = min(g[case.y > 0]), max(g[case.y < 0])
    half = (low - high) / 2
    assert min(eq.term_surplus((g - (low + high) / 2) / half, case.y, 1)) == 0
    v = eq.weights(case.alpha, case.X, case.y)
    assert eq.general_dual(dot(v, v), case.alpha, 1) <= dot(case.w, case.w) / (2 * half**2)


@covers("general-form", "distance-bounds-the-decision-value")
@given(cases())
def test_f_moves_by_at_most_the_move_of_w_times_the_length_of_the_point(case):
    moved = eq.discriminant(case.w, case.b, case.z) - eq.discriminant(case.v, case.b, case.z)
    assert moved**2 <= dot(case.w - case.v, case.w - case.v) * dot(case.z, case.z)


@covers("general-form", "scaling-repairs-the-imbalance")
@given(cases())
def test_scaling_the_heavier_side_balances_alpha(case):
    excess = eq.imbalance(case.mu, case.y)
    heavy = case.y * excess > 0
    repaired = np.where(heavy, case.mu * (1 - abs(excess) / (sum(case.mu[heavy]) or 1)), case.mu)
    assert eq.imbalance(repaired, case.y) == 0
    assert all((repaired >= 0) & (repaired <= case.mu))


@covers("general-form", "weights-are-costs")
@given(cases(), powers)
def test_a_whole_weight_is_that_many_copies_of_a_row(case, power):
    counts = (2 * case.mu).astype(int) + 1
    copies = eq.general_primal(case.t, np.repeat(case.values, counts), case.C, power)
    assert eq.general_primal(case.t, case.values, case.C * counts.astype(object), power) == copies


@covers("general-form", "regression", "regression-is-an-instance")
@given(cases())
def test_regression_is_two_terms_for_each_row(case):
    w, X, y, epsilon = case.w, case.X, case.values, case.epsilon
    sign, target = np.repeat([1, -1], len(y)).astype(object), np.r_[y, -y] - epsilon
    surplus = eq.term_surplus(eq.discriminant(w, case.b, np.r_[X, X]), sign, target)
    objective = eq.regression_objective(w, case.b, X, y, case.C, epsilon)
    assert eq.general_primal(dot(w, w), surplus, case.C, 1) == objective
    alpha = np.r_[case.mu, case.xi]
    v = eq.weights(alpha, np.r_[X, X], sign)
    dual = eq.regression_dual_objective(case.mu, case.xi, y, case.gram, epsilon)
    assert eq.general_dual(dot(v, v), alpha, target) == dual


@covers("general-form", "penalised-intercept-is-a-feature")
@given(cases())
def test_a_penalised_intercept_needs_no_balance_under_the_kernel_plus_a_constant(case):
    B, alpha = case.t, case.mu * case.C / 3
    longer = np.c_[case.X, np.full(len(alpha), B)]
    assert (eq.linear_kernel(longer, longer) == case.gram + B**2).all()
    dual = eq.general_dual(eq.quadratic_form(alpha * case.y, case.gram + B**2), alpha, case.values)
    assert dual <= primal(case, 1, case.b) + (case.b / B) ** 2 / 2


@covers("general-form", "centring-changes-only-the-intercept")
@given(cases())
def test_centring_keeps_f_and_the_dual(case):
    moved = case.X - case.z
    f = eq.discriminant(case.w, case.b + dot(case.w, case.z), moved)
    assert list(f) == list(eq.discriminant(case.w, case.b, case.X))
    dual = eq.dual_objective(case.alpha, case.y, moved @ moved.T)
    assert dual == eq.dual_objective(case.alpha, case.y, case.gram)


@covers("general-form", "optimal-intercepts-are-a-quantile")
@given(cases())
def test_the_best_intercepts_lie_between_two_order_statistics_of_the_kinks(case):
    kinks, positives = sorted(case.y * case.values - case.X @ case.w), sum(case.y > 0)
    low, high, step = kinks[positives - 1], kinks[positives], Fraction(1, 100)
    best = min(primal(case, 1, b) for b in kinks)
    assert primal(case, 1, low) == primal(case, 1, high) == best
    assert min(primal(case, 1, low - step), primal(case, 1, high + step)) > best


@covers("general-form", "slope-in-b-with-squared-slack")
@given(cases())
def test_squared_slack_stays_between_its_tangent_and_a_parabola(case):
    slack = np.maximum(case.values - case.margins, 0)
    slope = -2 * case.C * dot(case.y, slack)
    for step in (case.t, -case.t, case.t / 1000):
        above_tangent = primal(case, 2, case.b + step) - primal(case, 2, case.b) - slope * step
        assert 0 <= above_tangent <= step**2 * case.C * len(slack)


@covers("general-form", "optimal-intercepts-rise-with-the-kinks")
@given(cases(), powers)
def test_raising_the_kinks_makes_raising_b_cheaper(case, power):
    def price(kinks):
        ends = (eq.term_surplus(b - kinks, case.y, 0) for b in (case.b, case.b + case.t))
        before, after = (eq.general_primal(case.t, surplus, case.C, power) for surplus in ends)
        return after - before

    assert price(case.values + case.xi) <= price(case.values)


@covers("general-form", "low-kinks-bound-the-intercept-from-below")
@given(cases())
def test_lower_kinks_give_a_lower_bound_on_every_best_intercept(case):
    kinks = case.y * case.values - case.X @ case.w
    bound = sorted(kinks - case.xi)[sum(case.y > 0) - 1]
    assert primal(case, 1, bound - case.t) > primal(case, 1, bound)


@covers(9, "general-form", "feasible-intercepts-lie-between-the-kinks")
@given(cases())
def test_the_hard_margin_allows_the_intercepts_between_the_classes_kinks(case):
    kinks = case.y - case.X @ case.w
    for b in (*kinks, case.b):
        between = max(kinks[case.y > 0]) <= b <= min(kinks[case.y < 0])
        assert between == all(eq.margin_residual(case.w, b, case.X, case.y) >= 0)
