"""A pass keeps its promise, and a right model gets one."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import refsvm
from refsvm import Model, Polynomial, Regression, SoftMargin, check
from refsvm._api.check import Checker
from refsvm._trusted.arithmetic import rationals as exact
from tests.problems import awkward_problems, overlapping, solved

TOL = 2e-3


def optimum_of(problem):
    is_rbf = isinstance(problem.kernel, refsvm.RBF)
    solution = solved(problem, **{"rtol": 1e-60} if is_rbf else {"method": "exact"})
    assume(solution is not None)
    return solution


def coefficients(solution):
    coef = np.zeros(len(solution.problem.y))
    coef[solution.model.rows] = exact.approximate(solution.model.coef)
    return coef


def values(model, problem):
    return model.decision_function(problem.X[problem._terms.live])


@settings(max_examples=60)
@given(awkward_problems(), st.sampled_from(["kkt", "gap"]), st.booleans())
def test_the_optimum_rounded_to_floats_passes_wherever_floats_hold_its_f(problem, rule, only_w):
    best = optimum_of(problem)
    b = float(best.model.b)
    if only_w and best.w is not None:
        model = Model.linear(exact.approximate(best.w), b)
    else:
        model = Model.from_dual(problem, coefficients(best), b)
    f, true = values(model, problem), values(best.model, problem)
    assume(abs(f - true).max() <= 1e-6 * min(problem._terms.unit, abs(true).max() or 1))
    assert check(problem, model, rule=rule, compare=False)


def is_an_optimum_for_moved_margins(problem, model):
    """The kkt rule's promise, tried as a linear program that shares no code with the rule.

    It asks for multipliers whose f' is within tol of f, and that suit f within 2 tol.
    """
    from scipy.optimize import linprog

    terms, X = problem._terms, problem.X[problem._terms.rows]
    ease, cost, sign = TOL * terms.unit * 1.001, terms.cost(exact.approximate), terms.sign
    f = model.decision_function(X)
    surplus = sign * f - terms.target(exact.approximate)
    if terms.loss.is_smooth:
        least, most = (2 * cost * np.maximum(-surplus + side * ease, 0) for side in (-1, 1))
    else:
        top = np.inf if terms.loss.is_constraint else cost
        least, most = np.where(surplus < -ease, top, 0), np.where(surplus <= ease, top, 0)
    if np.isinf(least).any():
        return False
    units = [Model.from_dual(problem, np.eye(len(problem.y))[row], 0) for row in terms.rows]
    K = np.transpose([each.decision_function(X) for each in units])
    design = np.c_[(K + float(terms.intercept.constant)) * sign, np.ones(len(f))]
    is_free = bool(terms.offsets)
    found = linprog(
        np.zeros(len(f) + 1),
        A_ub=np.r_[design, -design],
        b_ub=np.r_[f + ease, ease - f],
        A_eq=[[*sign * is_free, 0]],
        b_eq=[0],
        bounds=[*zip(least, most, strict=True), (None, None) if is_free else (0, 0)],
    )
    return found.status == 0


def is_near_an_optimum(problem, model, best):
    lower, upper = best.decision_bounds(problem.X[problem._terms.live])
    f, unit = values(model, problem), problem._terms.unit
    size = min(unit, max(abs(lower).max(), abs(upper).max()))
    return np.maximum(lower - f, f - upper).max() <= TOL**0.5 * size + 1e-6


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["kkt", "gap"])
@settings(max_examples=20)
@given(awkward_problems(mild=True), st.integers(0, 2**32))
def test_a_search_finds_no_passing_model_that_breaks_the_guarantee(rule, problem, seed):
    """It climbs away from the optimum for as long as the model passes, and tries each stop."""
    best, random, live = optimum_of(problem), np.random.default_rng(seed), problem._terms.live
    coef, b, farthest = coefficients(best), float(best.model.b), 0
    for _ in range(12):
        step = np.zeros(len(coef))
        step[random.choice(live, 2, replace=False)] = np.array([1, -1]) * random.normal()
        size = 10.0 ** random.uniform(-3.5, -1)
        shift = (1 if problem._terms.offsets else 0) * size * random.normal()
        model = Model.from_dual(problem, coef + size * step, b + shift)
        if best.w is not None:
            model = Model.linear((coef + size * step) @ problem.X, b + shift)
        away = abs(values(model, problem) - values(best.model, problem)).max()
        if away >= farthest and Checker(TOL, rule, False, measure=False).report(problem, model):
            coef, b, farthest = coef + size * step, b + shift, away
            if rule == "kkt":
                assert is_an_optimum_for_moved_margins(problem, model)
            else:
                assert is_near_an_optimum(problem, model, best)


def test_the_second_opinion_on_a_pass_can_say_no():
    problem = SoftMargin(*overlapping())
    best, other = refsvm.solve(problem), refsvm.solve(SoftMargin(*overlapping(), C=1.1)).model
    assert is_an_optimum_for_moved_margins(problem, best.model)
    assert not is_an_optimum_for_moved_margins(problem, other)
    assert not is_near_an_optimum(problem, other, best)


@pytest.mark.parametrize("rule", ["auto", "kkt", "gap"])
@pytest.mark.parametrize("only_w", [False, True])
def test_a_fail_names_a_row_and_a_tolerance_at_which_it_passes(rule, only_w):
    problem, other = SoftMargin(*overlapping()), refsvm.solve(SoftMargin(*overlapping(), C=0.7))
    model = Model.linear(other.w, other.model.b) if only_w else other.model
    report = check(problem, model, rule=rule, compare=False)
    assert report.verdict == "fail" and any(each.row is not None for each in report.findings)
    assert f"would pass at tol={report.achieved:g}" in repr(report) and report.guarantee is None
    assert "within" in check(problem, model, rule=rule, tol=report.achieved).guarantee
    assert not check(problem, model, rule=rule, tol=report.achieved / 1.2, compare=False)


def test_a_constant_classifier_does_not_hide_among_many_small_multipliers():
    many, few, C = 4096, 12, 0.125
    y = np.repeat([-1, 1], [many, few])
    problem = SoftMargin((y[:, None] + 1) / 2, y, C=C)
    coef = np.where(y > 0, C, -few * C / many)
    assert check(problem, Model.from_dual(problem, coef, -1))
    assert check(problem, Model.from_dual(problem, coef, -1.6), compare=False).verdict == "fail"


def test_a_coin_toss_fails_although_its_objective_is_near():
    y = np.repeat([1, -1], 100)
    X = np.c_[y, np.tile(np.linspace(-25, 25, 100), 2)]
    problem = SoftMargin(X, y, C=0.0005, intercept="penalized")
    assert check(problem, Model.linear([0.1, 0]))
    assert check(problem, Model.linear([0.1, 0.024]), compare=False).verdict == "fail"


@pytest.mark.parametrize("far", [999, 1e9, 1e15])
@pytest.mark.parametrize("kernel", [None, Polynomial(3, coef0=1)])
def test_a_far_harmless_row_does_not_fail_the_rounded_optimum(kernel, far):
    X = [[1, 0.3], [0.7, -1], [-1, 0.1], [far, 0]]
    problem = SoftMargin(X, [1, 1, -1, 1], C=10, kernel=kernel)
    best = refsvm.solve(problem, method="exact")
    coef, b = coefficients(best), float(best.model.b)
    assert check(problem, Model.from_dual(problem, coef, b))
    assert not check(problem, Model.from_dual(problem, coef * 1.02, b), compare=False)


@pytest.mark.parametrize("rule", ["kkt", "gap"])
def test_a_tiny_optimum_is_no_stricter_than_one_of_zero(rule):
    for epsilon in (0.15, Fraction(1, 5)):
        problem = Regression([[0], [1]], [0.1, 0.4], epsilon=epsilon)
        assert check(problem, Model.linear([1e-12], 0.25), rule=rule)


@pytest.mark.parametrize("scale", [1, 1e-15])
def test_a_wrong_b_fails_under_the_squared_loss_at_any_scale(scale):
    y = scale * np.array([1, 2, 4, 3])
    problem = Regression(
        [[0], [1], [2], [3]], y, C=1e-6, epsilon=0, loss="squared_epsilon_insensitive"
    )
    assert check(problem, Model.linear([0], 14 * scale), compare=False).verdict == "fail"


def test_a_w_of_zero_survives_rounding_where_alpha_is_far_above_c():
    y = [228145.571, 395670.069, -222391.809, -577854.217, -922489.684, 93919.922]
    problem = Regression(np.full((6, 1), 0.82), y, loss="squared_epsilon_insensitive")
    best = refsvm.solve(problem, method="exact")
    assert check(problem, Model.from_dual(problem, coefficients(best), float(best.model.b)))


def test_a_wide_tube_does_not_make_its_rows_count_as_far():
    problem = Regression([[0], [1], [2]], [0, 1, 0], epsilon=1e12, C=1e12)
    assert check(problem, Model.linear([100]), rule="kkt", compare=False).verdict == "fail"


def test_the_tolerance_reached_by_a_pass_counts_the_coefficients_constraints():
    problem = SoftMargin([[-1], [1]], [-1, 1], C=10)
    model = Model.from_dual(problem, [-0.5, 0.500001], 0)
    assert check(problem, model, tol=1.1 * check(problem, model).achieved)


def test_the_bound_in_a_guarantee_is_rounded_up():
    """The only optimum is f = 1000, and sqrt(tol) is 0.1049."""
    problem = Regression([[0], [0]], [1000, 1050], epsilon=0, sample_weight=[1.001, 1])
    report = check(problem, Model.linear([0], 1000.104), rule="gap", tol=0.011)
    assert "f is within 0.11 of" in report.guarantee
