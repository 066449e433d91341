"""What `solve` proves of the nu forms is true, and both verifiers agree on it."""

from fractions import Fraction
from random import Random

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

import refsvm
from refsvm._search.nu_solution import NuSolution
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.optimum import enclose_optimum
from refsvm._trusted.bounds.witness import Witness
from tests.checker.test_soundness import meet, spoiled, truth_of
from tests.nu.problems import KINDS, awkward, by_cvxpy, ordinary, problem_of
from tests.verifier import judges
from tests.verifier.judges import BAD_INPUT, FAIL, PASS, ours, theirs


@pytest.mark.parametrize("gamma", [None, 0.3])
@pytest.mark.parametrize("kind", KINDS)
def test_the_optimum_is_that_of_cvxpys_own_statement(kind, gamma):
    X, y = ordinary(kind)
    kernel, weights = gamma and refsvm.RBF(gamma=gamma), np.resize([1, 2, 0.5], len(X))
    problem = problem_of(kind, X, y, nu=0.33, kernel=kernel, sample_weight=weights)
    stated = by_cvxpy(problem, rbf_kernel(X, gamma=gamma) if gamma else X @ X.T)
    solution, f = refsvm.solve(problem), stated.f
    f = f / stated.margin if kind is refsvm.NuSoftMargin else f
    assert solution.objective.midpoint == pytest.approx(stated.objective, rel=1e-8)
    assert solution.objective.width <= 1e-8 * abs(stated.objective)
    assert solution.margin.midpoint == pytest.approx(stated.margin, rel=1e-5)
    for values in (solution.model.decision_function(X), *solution.decision_bounds(X)):
        assert values == pytest.approx(f, abs=1e-4 * abs(f).max())
    for rule in ("kkt", "gap"):
        assert refsvm.check(
            problem, refsvm.Model.from_dual(problem, stated.coef, stated.b), rule=rule
        )


@pytest.mark.parametrize("seed", range(15))
def test_any_witness_gives_bounds_that_hold_the_truth(seed):
    problem, random = awkward(seed), np.random.default_rng(seed)
    truth, gram = truth_of(problem), problem.kernel._admit(problem.X)
    inside = meet if isinstance(problem.kernel, refsvm.RBF) else lambda a, b: a in b
    for how in ("rounded", "near", "rough", "garbage", "unbalanced"):
        witness, tier = spoiled(truth, how, random), ExactTier() if how == "rough" else FloatTier()
        with np.errstate(all="ignore"):
            enclosure = enclose_optimum(EnclosedProblem(problem._terms, tier, gram), witness)
        claimed = NuSolution(problem, witness, enclosure)
        assert inside(truth.objective, claimed.objective)
        if problem._terms.endless:  # At the largest nu, b and the margin have no bounds.
            continue
        assert inside(truth.margin, claimed.margin)
        if problem._terms.is_scale_free and claimed.margin.lower <= 0:  # The margin divides f.
            continue
        assert meet(truth.intercept, claimed.intercept)
        (lower, upper), (least, most) = (
            each.decision_bounds(problem.X) for each in (claimed, truth)
        )
        assert np.all(lower <= most) and np.all(least <= upper)


@pytest.mark.parametrize("seed", range(100, 106))
def test_both_verifiers_draw_the_line_at_the_same_place(seed, tmp_path):
    document = judges.certificate_of(awkward(seed, mild=True))
    assert document["format_version"] == 2
    assert ours(document, tmp_path) == theirs(document) == PASS
    for _ in range(seed % 4):
        document = judges.with_a_number_changed(document, Random(seed), "witness")
    lower, upper = judges.proven_by(document, tmp_path)
    hair = max(-lower, upper, 1) / Fraction(2**120)
    for below, above, expected in [(-1, 1, PASS), (1, 1, FAIL), (-1, -1, FAIL)]:
        edited = judges.claiming(document, lower + below * hair, upper + above * hair)
        assert ours(edited, tmp_path) == theirs(edited) == expected


def test_both_verifiers_add_up_the_pairs_and_refuse_what_is_no_problem(tmp_path):
    problem = refsvm.NuOneVsOne([[0], [1], [2], [4], [5], [9]], list("aaabbc"), nu=0.5)
    document = refsvm.solve(problem).certificate.to_dict()
    assert ours(document, tmp_path) == theirs(document) == PASS
    for key, value in [("nu", 0.51), ("nu", 0), ("y", ...), ("type", "one_class"), ("C", 1)]:
        edited = judges.replaced(document, ("problem", key), value)
        assert ours(edited, tmp_path) == theirs(edited) == BAD_INPUT


def test_an_optimum_may_be_above_0_under_a_kernel_that_is_barely_indefinite(tmp_path):
    far = -1 - 2.0**-50
    problem = {"type": "one_class", "nu": 0.5, "kernel": {"type": "precomputed"}}
    document = {
        "format_version": 2,
        "kind": "optimum",
        "delta": 2.0**-48,
        "problem": problem | {"X": [[1, far], [far, 1]]},
        "witness": {"alpha": [0.5, 0.5]},
    }
    for upper, expected in [(0, FAIL), (1, PASS)]:
        edited = judges.claiming(document, -1, upper)
        assert ours(edited, tmp_path) == theirs(edited) == expected


@pytest.mark.parametrize("kind", [refsvm.OneClass, refsvm.NuSoftMargin])
def test_rho_may_be_below_0_under_a_kernel_that_is_barely_indefinite(kind):
    """Both alphas are 1/2, so rho is (1 - (1 + 2^-50)) / 2."""
    far = (1 + 2.0**-50) * (-1 if kind is refsvm.OneClass else 1)
    problem = problem_of(kind, [[1, far], [far, 1]], [-1, 1], kernel=refsvm.Precomputed())
    witness, gram = Witness(np.full(2, 0.5)), problem.kernel._admit(problem.X)
    enclosure = enclose_optimum(EnclosedProblem(problem._terms, ExactTier(), gram), witness)
    assert -(2.0**-51) in NuSolution(problem, witness, enclosure).margin


def test_an_optimum_below_the_range_of_floats_has_a_certificate_that_can_be_read(tmp_path):
    solution = refsvm.solve(refsvm.OneClass([[2.0**600], [2.0**601]]))
    document = solution.certificate.to_dict()
    assert -(2**1199) in solution.objective
    assert ours(document, tmp_path) == theirs(document) == PASS


@pytest.mark.parametrize("size", [2.0**-530, 2.0**550])
def test_alphas_divided_by_rho_may_leave_the_range_of_floats(size):
    problem = refsvm.NuSoftMargin([[-size], [size]], [-1, 1])
    witness, gram = Witness(np.full(2, 0.5)), problem.kernel._admit(problem.X)
    enclosure = enclose_optimum(EnclosedProblem(problem._terms, ExactTier(), gram), witness)
    solution = NuSolution(problem, witness, enclosure)
    assert solution.model.decision_function(problem.X).tolist() == [-1, 1]
    assert solution.w.tolist() == [1 / size] and "2 of 2 rows" in repr(solution)


def test_at_the_largest_nu_there_is_an_objective_and_a_model_but_no_bound_on_b():
    X, y = np.arange(10.0)[:, None], [-1] * 9 + [1]
    for problem in (refsvm.NuSoftMargin(X, y, nu=0.2), refsvm.OneClass(X, nu=1)):
        solution = refsvm.solve(problem)
        assert solution.objective.exact_upper < 0 and refsvm.verify(solution.certificate)
        assert "largest feasible nu" in repr(solution)
        with pytest.raises(refsvm.UndecidedError, match="no end"):
            solution.decision_bounds(X)
        model = solution.model
        for rule in ("kkt", "gap"):
            for move, verdict in [(0, "pass"), (-1000, "pass"), (abs(model.b) / 2, "fail")]:
                moved = refsvm.Model.from_dual(problem, solution._coef, model.b + move)
                assert refsvm.check(problem, moved, rule=rule).verdict == verdict


@pytest.mark.parametrize("rows", [20, 600])
def test_a_trivial_solution_is_named(rows):
    X = np.random.default_rng(0).normal(size=(rows, 2))
    solution = refsvm.solve(refsvm.NuSoftMargin(X, np.resize([-1, 1], rows), nu=0.1))
    assert "trivial" in repr(solution) and 0 in solution.objective
    assert solution.objective.width < 1e-12 and refsvm.verify(solution.certificate)


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_of_weights_alone_is_judged_by_either_rule(kind):
    problem = problem_of(kind, *ordinary(kind), nu=0.45)
    solution, other = refsvm.solve(problem), refsvm.solve(problem_of(kind, *ordinary(kind), nu=0.7))
    w, b = solution.w, float(solution.model.b)
    for rule in ("kkt", "gap"):
        verdicts = [
            refsvm.check(problem, refsvm.Model.linear(*model), rule=rule, compare=False).verdict
            for model in [
                (w, b),
                (3 * w, 3 * b),
                (w, 1.2 * b + 0.2),
                (other.w, other.model.b),
                (-w, -b),
            ]
        ]
        assert verdicts == [
            "pass",
            "pass" if kind is refsvm.NuSoftMargin else "fail",
            *["fail"] * 3,
        ]


def test_constant_targets_have_an_optimum_of_exactly_0():
    problem = refsvm.NuRegression([[0], [1], [3]], [2.5] * 3, kernel=refsvm.RBF(gamma=1))
    solution = refsvm.solve(problem)
    assert solution.objective == refsvm.Interval(0, 0) and refsvm.verify(solution.certificate)
    assert refsvm.check(problem, solution.model)


def test_rounding_makes_no_outlier_of_a_row_on_the_boundary():
    X = np.random.default_rng(7).normal(size=(100, 3))
    model = refsvm.solve(refsvm.OneClass(X, nu=0.1, kernel=refsvm.RBF(gamma=0.5))).model
    assert model.predict(X).min() == 1 and abs(model.decision_function(X)).min() < 1e-9
