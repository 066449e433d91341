"""Equations (10)-(30), at any feasible point."""

from fractions import Fraction

import numpy as np
from hypothesis import given

from refsvm import equations as eq
from refsvm._study.exact import is_feasible
from tests.properties.marks import covers
from tests.properties.solved import optimum
from tests.strategies import cases, dot, separated_cases
from tools.book.methods import objectives, smo_step


@covers(10, 14, 18, 20, "lagrangian-enforces-the-constraints")
@given(cases())
def test_the_lagrangian_charges_each_multiplier_for_what_its_margin_lacks(case):
    w, b, X, y, alpha = case.w, case.b, case.X, case.y, case.mu
    assert eq.lagrangian(w, b, 0 * alpha, X, y) == eq.primal_objective(w) == dot(w, w) / 2
    for i, alone in enumerate(np.diag(alpha) + Fraction(0)):
        charge = eq.lagrangian(w, b, alone, X, y) - eq.primal_objective(w)
        assert charge == alpha[i] * (1 - case.margins[i])
        assert charge == -eq.complementarity(w, b, alpha, X, y)[i]
    assert list(eq.multiplier_residual(case.values) >= 0) == list(case.values >= 0)


@covers(10, 11, "stationary-in-w")
@given(cases())
def test_the_lagrangian_is_symmetric_about_the_w_of_11(case):
    best = eq.weights(case.mu, case.X, case.y)
    left, middle, right = (
        eq.lagrangian(w, case.b, case.mu, case.X, case.y)
        for w in (best - case.w, best, best + case.w)
    )
    assert left == right > middle


@covers(10, 12, 15, 29, "stationary-in-b")
@given(cases())
def test_the_slope_of_the_lagrangian_in_b_is_minus_the_imbalance(case):
    before, after = (eq.lagrangian(case.w, b, case.mu, case.X, case.y) for b in (0, case.t))
    assert (after - before) / case.t == -eq.imbalance(case.mu, case.y)


@covers(13, 14, 15, "dual-from-the-lagrangian")
@given(cases())
def test_the_dual_objective_is_the_lagrangian_at_its_minimum(case):
    alpha, X, y = case.alpha, case.X, case.y
    dual = eq.hard_margin_dual(alpha, y, case.gram)
    assert is_feasible(dual)
    assert dual.objective == eq.lagrangian(eq.weights(alpha, X, y), case.b, alpha, X, y)


@covers(8, 9, 13, "weak-duality")
@given(separated_cases())
def test_no_dual_value_exceeds_a_primal_value(case):
    least = min(case.margins)
    primal = eq.hard_margin_primal(case.w / least, case.b / least, case.X, case.y)
    dual = eq.hard_margin_dual(case.alpha, case.y, case.gram)
    assert is_feasible(primal)
    assert (primal.sense, dual.sense) == ("min", "max")
    assert dual.objective <= primal.objective


@covers(11, 16, 17, 30, "discriminant-from-the-dual")
@given(cases())
def test_the_dual_discriminant_is_the_primal_one(case):
    w = eq.weights(case.mu, case.X, case.y)
    from_dual = eq.dual_discriminant(case.mu, case.b, case.y, case.X @ case.z)
    assert from_dual == eq.discriminant(w, case.b, case.z)


@covers(21, 22)
@given(cases())
def test_each_value_of_21_puts_its_point_on_the_margin_and_22_is_their_mean(case):
    X, y, alpha = case.X, case.y, case.mu
    each = eq.intercepts(alpha, y, case.gram)
    for i, b in enumerate(each):
        assert eq.margin_residual(eq.weights(alpha, X, y), b, X, y)[i] == 0
    marked = case.xi >= min(max(case.xi), 1)
    mean = eq.mean_intercept(alpha, y, case.gram, marked * Fraction(1))
    assert sum(each[marked] - mean) == 0


@covers(9, 23, "no-solution-without-separability", "witness-proves-non-separability")
@given(cases())
def test_a_point_between_two_of_the_other_class_defeats_every_boundary(case):
    share = case.t / (1 + case.t)
    X = np.array([case.z, case.v, share * case.z + (1 - share) * case.v])
    y, weights = np.array([1, 1, -1]), np.array([share, 1 - share, 1])
    assert eq.imbalance(weights, y) == eq.quadratic_form(weights * y, eq.linear_kernel(X, X)) == 0
    assert min(eq.margin_residual(case.w, case.b, X, y)) <= -1


@covers(23, 25, 26, 34, "slack-is-always-feasible", "hinge-is-the-least-slack")
@given(cases())
def test_slack_is_feasible_exactly_when_it_covers_the_hinge_loss(case):
    w, b, X, y = case.w, case.b, case.X, case.y
    loss = eq.hinge_loss(case.margins)
    assert is_feasible(eq.soft_margin_primal(w, b, loss + case.xi, X, y, case.C))
    for less in np.eye(len(y), dtype=int) * Fraction(1, 1000):
        assert not is_feasible(eq.soft_margin_primal(w, b, loss - less, X, y, case.C))


@covers(24, 25, 26, 27, "soft-dual-from-the-lagrangian")
@given(cases())
def test_the_soft_lagrangian_at_its_minimum_is_the_dual_objective(case):
    alpha, X, y, C = case.alpha, case.X, case.y, case.C
    w = eq.weights(alpha, X, y)
    least = eq.soft_lagrangian(w, case.b, case.values, alpha, C - alpha, X, y, C)
    assert least == eq.soft_margin_dual(alpha, y, case.gram, C).objective


@covers(14, 15, 27, 28, 29, "duals-differ-only-in-the-cap")
@given(cases())
def test_the_soft_dual_is_the_hard_dual_with_a_cap(case):
    for alpha in (case.alpha, case.alpha * 4, -case.alpha, case.mu * case.C / 3):
        hard = eq.hard_margin_dual(alpha, case.y, case.gram)
        soft = eq.soft_margin_dual(alpha, case.y, case.gram, case.C)
        assert (soft.sense, soft.objective) == (hard.sense, hard.objective)
        assert is_feasible(hard) == (min(alpha) >= 0 and dot(alpha, case.y) == 0)
        assert is_feasible(soft) == (is_feasible(hard) and max(alpha) <= case.C)
        assert all(sum(eq.box_residuals(alpha, case.C)) == case.C)


@covers(24, 27, 28, "three-cases", "soft-weak-duality", "three-cases-are-complementarity")
@given(cases())
def test_the_soft_gap_is_a_square_plus_the_residuals_of_the_three_cases(case):
    w, alpha, X, y, C = case.w, case.alpha, case.X, case.y, case.C
    primal = eq.soft_margin_primal(w, case.b, eq.hinge_loss(case.margins), X, y, C)
    gap = primal.objective - eq.soft_margin_dual(alpha, y, case.gram, C).objective
    beyond, short = eq.case_residuals(alpha, case.margins, C)
    error = w - eq.weights(alpha, X, y)
    assert primal.sense == "min"
    assert min(*beyond, *short) >= 0
    assert gap == dot(error, error) / 2 + sum(beyond) + sum(short)


@covers(21, 27, "smo-climbs-a-parabola", "smo-stops-only-at-the-optimum")
@given(cases())
def test_an_smo_step_stays_feasible_and_climbs_unless_the_gap_is_zero(case):
    y, gram, C = case.y, case.gram, case.C
    for alpha in (case.alpha, optimum(case).alpha):
        primal, dual = objectives(alpha, y, gram, C)
        after = eq.soft_margin_dual(smo_step(alpha, y, gram, C), y, gram, C)
        assert is_feasible(after)
        assert after.objective > dual if primal > dual else after.objective == dual
