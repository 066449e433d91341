"""Verdicts on Crammer-Singer models: refsvm's own, wrong ones, and the libraries'."""

import numpy as np
import pytest
from sklearn.svm import LinearSVC

import refsvm
from refsvm._search.scored_solution import ScoredSolution
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.kernels import Gram
from refsvm._trusted.kernels.space import Vector
from refsvm._trusted.rules.candidate import Candidate
from refsvm._trusted.rules.kkt import Direction, KktRule
from refsvm.estimators import CrammerSingerClassifier
from tests.scored.problems import blobs, intercepts, model_of

X, y = blobs(24, 2)
PROBLEM = refsvm.CrammerSinger(X, y, C=0.5, intercept="penalized")


@pytest.fixture(scope="module")
def best():
    return refsvm.solve(PROBLEM)


@pytest.mark.parametrize("rule", ["kkt", "gap"])
def test_the_optimum_passes_and_a_shift_of_every_score_fails(best, rule):
    assert "each score is within" in refsvm.check(PROBLEM, best.model, rule=rule).guarantee
    shifted = model_of(PROBLEM, best.w, intercepts(best) + 0.06)
    report = refsvm.check(PROBLEM, shifted, rule=rule, compare=False)
    assert report.verdict == "fail"
    assert refsvm.check(PROBLEM, shifted, rule=rule, tol=report.achieved)


def test_a_b_where_there_is_none_fails():
    problem = refsvm.CrammerSinger(X, y)
    model = model_of(problem, refsvm.solve(problem).w, [1e-3] * 3)
    assert refsvm.check(problem, model, compare=False).findings[0].code == "intercept"


def test_no_witness_passes_a_wrong_model_or_fails_a_right_one(best):
    rng = np.random.default_rng(0)
    enclosed = EnclosedProblem(PROBLEM._terms, FloatTier(), Gram())
    other = refsvm.solve(refsvm.CrammerSinger(X, y, C=0.6, intercept="penalized"))
    right, wrong = (KktRule(Candidate(enclosed, e.model._stacked), 2e-3) for e in (best, other))

    def step(w, b):
        return Direction(Vector(enclosed.enclose(w)), enclosed.enclose(b[:, None]))

    assert right.nearness(right.allowed_near(best.alpha.T)).holds
    for noise in [0, *10.0 ** rng.uniform(-6, 2, 20)]:
        alpha = wrong.allowed_near(other.alpha.T + noise * rng.normal(size=(3, 24)))
        assert not wrong.nearness(alpha).holds
        anywhere = step(noise * rng.normal(size=(3, 2)), rng.normal(size=3))
        assert not right.separation(anywhere).is_broken
    # The step from the optimum to the wrong model refutes that model, and not the right one.
    apart = step(other.w - best.w, intercepts(other) - intercepts(best))
    assert wrong.separation(apart).is_broken
    assert not right.separation(apart).is_broken


def test_a_pass_under_kkt_has_the_multipliers_that_the_rule_speaks_of(best):
    import cvxpy as cp

    tol, own, rows = 0.05, np.eye(3)[y], np.c_[X, np.ones(24)]
    W = np.c_[best.w, intercepts(best)] * 1.002
    assert refsvm.check(PROBLEM, model_of(PROBLEM, W[:, :2], W[:, 2]), rule="kkt", tol=tol)
    z = rows @ W.T - (rows * W[y]).sum(axis=1)[:, None] + 1 - own
    floor = z.max(axis=1, keepdims=True) - tol
    alpha = cp.Variable((24, 3), nonneg=True)
    summed = (0.5 * own - alpha).T @ rows
    limits = [cp.sum(alpha, axis=1) == 0.5, cp.multiply(alpha, z < floor) == 0]
    distance = cp.Problem(cp.Minimize(cp.norm(summed - W, "fro")), limits).solve(cp.CLARABEL)
    assert distance * np.sqrt(2 * (rows**2).sum(axis=1).max()) <= tol


@pytest.mark.parametrize(
    "classes, settings",
    [
        (2, {"class_weight": {0: 3}}),
        (2, {"fit_intercept": False}),
        (3, {"intercept_scaling": 4, "class_weight": "balanced", "penalty": "l1"}),
        (3, {"class_weight": {1: 0}, "C": 0.2}),
    ],
)
def test_linear_svc_passes_and_fails_for_other_weights(classes, settings):
    (X, y), weight = blobs(30, 2, classes), np.resize([1, 0, 3, 0.5], 30)
    labels = y if "class_weight" in settings else np.array(["b", "a", "c"])[y]
    fitted = LinearSVC(multi_class="crammer_singer", random_state=0, max_iter=10**5, **settings)
    assert refsvm.check_fitted(fitted.fit(X, labels, weight), X, labels, sample_weight=weight)
    assert refsvm.check_fitted(fitted, X, labels, compare=False).verdict == "fail"


@pytest.mark.parametrize("classes", [2, 3])
def test_our_classifier_is_shaped_as_linear_svc(classes):
    X, y = blobs(20, 2, classes)
    ours = CrammerSingerClassifier().fit(X, y)
    theirs = LinearSVC(multi_class="crammer_singer", tol=1e-9, max_iter=10**5).fit(X, y)
    assert isinstance(ours.solution_, ScoredSolution) and refsvm.check_fitted(ours, X, y)
    for name in ("coef_", "intercept_"):
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name), abs=1e-6)
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), abs=1e-6)


@pytest.mark.parametrize("scale, C", [(1e-200, 1), (1, 1e-300), (1e4, 1e6)])
def test_our_own_model_passes_where_the_objective_says_little_of_w(scale, C):
    problem = refsvm.CrammerSinger(X[:9] * scale, y[:9], C=C)
    assert refsvm.check(problem, refsvm.solve(problem).model, compare=False)


@pytest.mark.parametrize("size", [1e-100, 1e-140])
def test_gap_keeps_its_allowance_for_w_where_underflow_hides_the_radius(size):
    """The scores are the optimum's, and a weight of 1 is far less than tol / R."""
    problem = refsvm.CrammerSinger([[size, 0], [-size, 0]], [0, 1])
    model = model_of(problem, [[2 * size, 1], [-2 * size, 1]], [0, 0])
    assert refsvm.check(problem, model, rule="gap", compare=False).verdict == "pass"


def test_the_optimum_passes_where_the_float_solver_overflows():
    problem = refsvm.CrammerSinger([[1], [-1], [2], [-3]], [0, 1, 2, 0], C=1e300)
    assert refsvm.check(problem, refsvm.solve(problem).model, rule="kkt")


@pytest.mark.slow
def test_an_optimum_of_zero_passes_though_its_multipliers_must_cancel_in_15_digits():
    """The labels have nothing to do with the rows."""
    rows = np.random.default_rng(0).normal(size=(400, 6)) + 100
    problem = refsvm.CrammerSinger(rows, np.arange(400) % 3, C=1000, intercept="penalized")
    assert refsvm.check(problem, model_of(problem, np.zeros((3, 6)), [0] * 3)).verdict == "pass"
