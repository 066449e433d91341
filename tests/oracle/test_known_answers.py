from fractions import Fraction

import numpy as np
import pytest

import refsvm
from refsvm._io.data import read_data
from tests.problems import kernel_of, overlapping, stored

HARD, REPORTED = stored("hard"), stored("reported")
PLAIN = [
    *("alpha_not_unique", "bias_mean_over_all_svs", "f32_offset_10000", "hang_three_points"),
    *("label_order_sign", "no_free_sv_b_interval", "penalised_intercept"),
    "zero_weight_support_index",
]


@pytest.mark.parametrize("name", HARD)
@pytest.mark.parametrize("rtol", [1e-8, 1e-30])
def test_ill_conditioned_problems_are_enclosed(name, rtol):
    case = HARD[name]
    problem = refsvm.SoftMargin(case["X"], case["y"], C=case["C"], kernel=kernel_of(case))
    solution = refsvm.solve(problem, rtol=rtol)
    right, bounds = Fraction(case["right"]["objective"]), solution.objective
    assert bounds.exact_lower - right / 10**34 <= right <= bounds.exact_upper + right / 10**34
    assert bounds.width <= rtol * bounds.lower
    least, most = case["right"]["b_interval"]
    assert solution.intercept.lower <= least <= most <= solution.intercept.upper
    assert refsvm.check(problem, solution.model)


@pytest.mark.parametrize("name", PLAIN)
def test_reported_problems_have_their_exact_answers(name):
    case, right = REPORTED[name], REPORTED[name]["right"]
    weights = case.get("sample_weight")
    problem = refsvm.SoftMargin(case["X"], case["y"], C=case["C"], sample_weight=weights)
    solution, optimum = refsvm.solve(problem, method="exact"), Fraction(right["objective_exact"])
    assert solution.objective == refsvm.Interval(optimum, optimum)
    assert solution.intercept == refsvm.Interval(*map(Fraction, right["b_interval_exact"]))
    assert solution.w.tolist() == right["w"]
    assert solution.model.decision_function(case["X"]) == pytest.approx(right["decision_at_b_mid"])


def test_rbf_far_from_the_origin_has_its_closed_form():
    case = REPORTED["rbf_cancellation"]
    problem = refsvm.SoftMargin(case["X"], case["y"], C=case["C"], kernel=kernel_of(case))
    assert refsvm.solve(problem).alpha == pytest.approx([1 / (1 - np.exp(-1))] * 2, rel=1e-9)


def test_targets_inside_the_tube_cost_exactly_nothing():
    case = REPORTED["svr_no_support_vectors"]
    for method in ("auto", "exact", "primal", "dual"):
        problem = refsvm.Regression(case["X"], case["y"], epsilon=case["epsilon"])
        solution = refsvm.solve(problem, method=method)
        assert solution.objective == refsvm.Interval(0, 0)
        assert solution.intercept == refsvm.Interval(*case["right"]["b_interval"])


@pytest.mark.parametrize("intercept", ["none", "penalized"])
@pytest.mark.parametrize("penalty, ratio", [("l1", None), ("elasticnet", 0.25)])
def test_a_tube_around_zero_that_holds_every_target_costs_nothing(intercept, penalty, ratio):
    X, y = [[-3], [1], [0], [-1], [0]], [0, -0.02, -0.02, -0.0025, 0.0175]
    problem = refsvm.Regression(X, y, intercept=intercept, penalty=penalty, l1_ratio=ratio)
    assert refsvm.solve(problem).objective == refsvm.Interval(0, 0)


def test_balanced_classes_count_their_sample_weights():
    case = REPORTED["svc_balanced_ignores_weights"]
    options = {name: case[name] for name in ("C", "sample_weight", "class_weight")}
    solution = refsvm.solve(refsvm.SoftMargin(case["X"], case["y"], **options))
    assert solution.w == pytest.approx(case["right"]["w"])


def test_pairs_have_their_exact_answers_and_a_tie_goes_to_the_smallest_label():
    case = REPORTED["ovo_vote_tie"]
    solution = refsvm.solve(refsvm.OneVsOne(case["X"], case["y"]), method="exact")
    right = [Fraction(pair["objective_exact"]) for pair in case["right"]["pairs"].values()]
    assert [part.objective.exact_lower for part in solution.parts.values()] == right
    assert list(solution.parts) == [(0, 1), (0, 2), (1, 2)]
    assert solution.model.predict(case["X_test"]).tolist() == [0]


def test_one_vs_rest_takes_the_largest_score_even_if_all_are_negative():
    problem = refsvm.OneVsRest([[0, 0], [4, 0], [0, 4]], ["a", "b", "c"], C=100)
    model = refsvm.solve(problem, method="exact").model
    assert model.decision_function([[1.5, 1.5]]).tolist() == [[-0.5, -0.25, -0.25]]
    assert model.predict([[1.5, 1.5], [0, 0], [0, 3]]).tolist() == ["b", "a", "c"]


def test_the_lectures_three_points():
    kernel = refsvm.Polynomial(2, coef0=1)
    problem = refsvm.HardMargin([[-1], [0], [1]], [1, -1, 1], kernel=kernel)
    solution = refsvm.solve(problem, method="exact")
    assert solution.alpha.tolist() == [1, 2, 1] and isinstance(solution.alpha[0], Fraction)
    assert (solution.objective, solution.intercept) == (
        refsvm.Interval(2, 2),
        refsvm.Interval(-1, -1),
    )


@pytest.mark.parametrize("method", ["auto", "exact", "primal", "dual"])
def test_overlapping_classes_have_no_hard_margin(method):
    with pytest.raises(refsvm.NotSeparableError) as raised:
        refsvm.solve(refsvm.HardMargin(*overlapping()), method=method)
    assert refsvm.verify(raised.value.certificate)


def test_a_margin_too_thin_for_floats_is_found():
    problem = refsvm.HardMargin([[0, 0], [2, 0], [1, 2.0**-40]], [1, 1, -1])
    assert 2**81 in refsvm.solve(problem).objective


def test_fractions_and_large_integers_are_read_exactly():
    thirds = refsvm.HardMargin([[Fraction(1, 3)], [1]], [0, 1])
    assert refsvm.solve(thirds, method="exact").w.tolist() == [3]
    neighbours = refsvm.HardMargin([[2**60], [2**60 + 1]], [0, 1])
    solution = refsvm.solve(neighbours)
    assert 2 in solution.objective
    assert solution.model.decision_function(neighbours.X).tolist() == [-1, 1]


def test_a_solve_that_falls_short_carries_its_best_enclosure():
    problem = refsvm.SoftMargin(*overlapping())
    with pytest.raises(refsvm.UndecidedError, match="cvxpy") as raised:
        refsvm.solve(problem, method="dual", rtol=1e-40)
    assert refsvm.solve(problem, method="exact").objective in raised.value.objective


@pytest.mark.parametrize(
    ("name", "kernel", "objective"),
    [
        ("heart_scale", refsvm.RBF(gamma=1 / 13), 100.877291557),
        ("heart_scale", None, 92.473374620),
        ("diabetes", None, 395.948870025),
    ],
)
def test_public_data_sets_have_their_published_optima(public_data, name, kernel, objective):
    data = read_data(public_data / name)
    solution = refsvm.solve(refsvm.SoftMargin(data.X, data.y, kernel=kernel))
    assert solution.objective.midpoint == pytest.approx(objective, abs=1e-9)
    assert kernel is None or -0.42450771 in solution.intercept
