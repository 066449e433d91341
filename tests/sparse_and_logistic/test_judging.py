"""Verdicts on models, estimators and files."""

import shutil
import subprocess

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.datasets import dump_svmlight_file, load_breast_cancer
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import (
    LogisticRegression,
    LogisticRegressionCV,
    SGDClassifier,
    SGDRegressor,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC, LinearSVC

import refsvm
from refsvm.estimators import SVMClassifier, SVMRegressor
from tests.scikit_learn.data import quiet
from tests.sparse_and_logistic.problems import FORMS, INTERCEPTS, by_cvxpy, data, ordinary

pytestmark = quiet
X, y, TARGETS = data()
WEIGHT, THREE = np.resize([1, 3, 0.5, 0, 1], len(y)), np.digitize(TARGETS, [0, 2])


def verdicts(problem, model):
    return [refsvm.check(problem, model, rule=r, compare=False).verdict for r in ("kkt", "gap")]


@pytest.mark.parametrize("place", range(len(FORMS)), ids=map("-".join, FORMS))
def test_both_rules_pass_cvxpys_answer_and_fail_a_stretched_one(place):
    problem = ordinary(*FORMS[place], INTERCEPTS[(place + 1) % 3])
    _, w, b = by_cvxpy(problem)
    assert verdicts(problem, refsvm.Model.linear(w, b)) == ["pass", "pass"]
    assert verdicts(problem, refsvm.Model.linear(w * 1.1, b)) == ["fail", "fail"]


def test_kkt_lets_the_l1_penalty_move_by_tol_and_no_further():
    """(1 + tol) |w| + 2 C max(1 - w, 0) is least at w = 0 up to C = (1 + tol) / 2."""
    for C, verdict in ((1.0019 / 2, "pass"), (1.0021 / 2, "fail")):
        problem = refsvm.SoftMargin([[-1], [1]], [0, 1], C=C, penalty="l1", intercept="none")
        report = refsvm.check(problem, refsvm.Model.linear([0]), rule="kkt", compare=False)
        assert report.verdict == verdict
        assert "L1 penalty by at most 0.2%" in report.guarantee if report else "w[0]" in str(report)


def test_a_weight_that_should_be_zero_may_be_noise_and_no_more():
    problem = ordinary("logistic", "l1")
    model = refsvm.solve(problem).model
    for noise, verdict in ((1e-7, "pass"), (0.01, "fail")):
        noisy = refsvm.Model.linear(np.where(model.coef == 0, noise, model.coef), model.b)
        assert refsvm.check(problem, noisy, rule="kkt", compare=False).verdict == verdict


def test_a_models_coefficients_are_not_held_to_the_dual_of_l1():
    problem = refsvm.SoftMargin([[-1], [1]], [0, 1], C=1, penalty="l1")
    assert refsvm.check(problem, refsvm.Model.from_dual(problem, [4, 5], 0))


TIGHT = {"tol": 1e-9, "max_iter": 20_000, "random_state": 0, "C": 0.5}


def logistic(l1_ratio, **options):
    """Before scikit-learn 1.8, the penalty has to be named too."""
    if LogisticRegression().penalty == "l2":
        options["penalty"] = {0: "l2", 1: "l1"}.get(l1_ratio, "elasticnet")
    return LogisticRegression(l1_ratio=l1_ratio, **TIGHT, **options)


@pytest.mark.parametrize(
    "estimator",
    [
        *(logistic(0, solver=name) for name in ("newton-cg", "newton-cholesky", "sag")),
        logistic(0, class_weight="balanced"),
        logistic(0, solver="liblinear", dual=True, intercept_scaling=3),
        logistic(1, solver="liblinear", class_weight="balanced"),
        logistic(1, solver="saga", fit_intercept=False),
        logistic(0.3, solver="saga", class_weight={1: 2}),
        LinearSVC(penalty="l1", class_weight="balanced", **TIGHT),
    ],
    ids=lambda each: f"{getattr(each, 'solver', 'svc')}",
)
def test_converged_fits_pass_for_their_own_problem_alone(estimator):
    fit = clone(estimator).fit(X, y, sample_weight=WEIGHT)
    assert refsvm.check_fitted(fit, X, y, sample_weight=WEIGHT, rule="kkt", tol=1e-4)
    fit.C *= 1.5
    assert refsvm.check_fitted(fit, X, y, sample_weight=WEIGHT, compare=False).verdict == "fail"


@pytest.mark.parametrize(
    ("estimator", "labels"),
    [
        (SGDClassifier(loss="log_loss", penalty="elasticnet", l1_ratio=0.4), y),
        (SGDClassifier(loss="log_loss"), THREE),
        (SGDRegressor(loss="squared_epsilon_insensitive", penalty="l1"), TARGETS),
    ],
)
def test_sgd_minimises_the_mean_loss_plus_alpha_times_the_penalty(estimator, labels):
    settings = {"learning_rate": "adaptive", "eta0": 0.01, "tol": 1e-9, "n_iter_no_change": 200}
    estimator.set_params(alpha=0.2, max_iter=20_000, random_state=0, **settings)
    assert refsvm.check_fitted(estimator.fit(X, labels), X, labels)
    assert not refsvm.check_fitted(estimator.set_params(alpha=0.4), X, labels, compare=False)


def test_a_loose_fit_fails_whatever_its_estimator_says_of_its_own_tolerance():
    rows, labels = load_breast_cancer(return_X_y=True)
    rows, labels = scale(rows)[:150], labels[:150]
    fit = LogisticRegression(tol=1e-3).fit(rows, labels)
    for tol in (1e-3, 1e-9):
        assert not refsvm.check_fitted(fit.set_params(tol=tol), rows, labels, compare=False)
    assert refsvm.check_fitted(fit.fit(rows, labels), rows, labels)


def test_one_logistic_regression_for_each_class_is_judged():
    assert refsvm.check_fitted(OneVsRestClassifier(LogisticRegression()).fit(X, THREE), X, THREE)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"fit_intercept": False, "class_weight": "balanced"},
        {"l1_ratio": 1, "solver": "saga"},
        {"l1_ratio": 0.5, "solver": "saga", "class_weight": {THREE[0]: 0.5}},
    ],
    ids=str,
)
def test_multinomial_regression_is_judged_under_every_penalty_and_with_weights(options):
    weight = (1 + np.arange(len(X)) % 3) / 3  # saga does not converge under larger ones.
    fit = LogisticRegression(tol=1e-8, max_iter=10**4, random_state=0, **options)
    report = refsvm.check_fitted(fit.fit(X, THREE, weight), X, THREE, sample_weight=weight)
    assert report and "Multinomial" in report.problem
    assert refsvm.check_fitted(fit, X, THREE, compare=False).verdict == "fail"


def test_a_class_of_no_weight_in_a_softmax_is_undecided():
    fit = LogisticRegression(fit_intercept=False, class_weight={THREE[0]: 0}).fit(X, THREE)
    report = refsvm.check_fitted(fit, X, THREE)
    assert report.verdict == "undecided" and "class of no weight" in str(report)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("labels", [THREE, THREE[0] == THREE], ids=["three", "two"])
@pytest.mark.parametrize("options", [{}, {"l1_ratios": [0.3, 0.6], "solver": "saga"}], ids=str)
def test_a_search_for_c_is_judged_at_its_choice(labels, options):
    fit = LogisticRegressionCV(Cs=[0.2, 0.5], cv=2, tol=1e-7, max_iter=10**4, **options)
    report = refsvm.check_fitted(fit.fit(X, labels), X, labels)
    assert report and f"+ {np.ravel(fit.C_)[0]:g} * sum" in report.problem
    fit.C_ = 2 * fit.C_
    assert refsvm.check_fitted(fit, X, labels, compare=False).verdict == "fail"


def test_the_regression_on_top_of_a_stack_of_svms_is_still_left_out():
    stack = StackingClassifier([("svm", SVC(tol=1e-6))], cv=2).fit(X, THREE)
    assert list(refsvm.check_fitted(stack, X, THREE).parts) == ["svm"]


def test_refsvms_own_estimators_take_the_new_arguments():
    ours = SVMClassifier(loss="logistic", penalty="l1", C=0.5, l1_ratio=0.3).fit(X, y)
    theirs = logistic(1, solver="saga").fit(X, y)
    assert ours.coef_ == pytest.approx(theirs.coef_, abs=1e-5) and 0 in ours.coef_
    assert refsvm.check_fitted(ours, X, y)
    regressor = SVMRegressor(penalty="elasticnet", l1_ratio=0.5).fit(X, TARGETS)
    assert refsvm.check_fitted(regressor, X, TARGETS) and len(regressor.support_)


@pytest.mark.skipif(not shutil.which("liblinear-train"), reason="needs LIBLINEAR's tools")
@pytest.mark.parametrize(("solver", "labels"), [(0, THREE), (5, y), (6, THREE), (7, y)])
def test_liblinears_files_pass_when_trained_tightly(solver, labels, cli, tmp_path):
    rows, model = str(tmp_path / "rows"), str(tmp_path / "model")
    dump_svmlight_file(X, labels, rows, zero_based=False)
    flags = ["-q", "-s", str(solver), "-B", "2", "-e", "1e-6"]
    subprocess.run(["liblinear-train", *flags, rows, model], check=True)
    assert cli("check", rows, model, "-C", "1").code == 0
    assert cli("check", rows, model, "-C", "0.1", "--no-compare").code == 1


def test_the_command_line_solves_saves_predicts_and_checks(cli, tmp_path):
    rows, model = str(tmp_path / "rows"), str(tmp_path / "model.json")
    dump_svmlight_file(X, THREE, rows, zero_based=False)
    flags = ["--loss", "logistic", "--penalty", "elasticnet", "--multiclass", "ovr"]
    assert "--l1-ratio" in cli("solve", rows, *flags).err
    assert cli("solve", rows, *flags, "--l1-ratio", "1/3", "--model", model, "--explain").code == 0
    assert cli("solve", rows, *flags, "--l1-ratio", "1", "--plot", f"{model}.svg").code == 0
    assert cli("predict", rows, model).code == cli("check", rows, model, "-C", "1").code == 0
    assert cli("check", rows, model, "-C", "1", "--penalty", "l1", "--no-compare").code == 1


@pytest.mark.parametrize(("size", "C"), [(1e10, 1), (1e6, 1e8)])
def test_gap_holds_b_where_the_logistic_slopes_are_far_below_the_costs(size, C):
    """By symmetry the optimal b is 0, and the rule lets f be off by 0.0447."""
    problem = refsvm.SoftMargin([[-size], [size]], [0, 1], C=C, loss="logistic")
    w = refsvm.solve(problem).w
    for b, verdict in ((0.04, "pass"), (0.1, "fail")):
        model = refsvm.Model.linear(w, b)
        assert refsvm.check(problem, model, rule="gap", compare=False).verdict == verdict


@pytest.mark.parametrize("stored", [np.array, csr_array])
def test_gap_keeps_its_allowance_for_w_where_an_offset_hides_the_radius(stored):
    """w* is 0 and R is 1, so |w| may be 0.0016. Sparse rows are not centred."""
    rows = stored(np.array([[0.0], [1], [2]]) + 1e9)
    problem = refsvm.Regression(rows, [-1, 0, 1], epsilon=0.5, C=1e-9, penalty="l1")
    model = refsvm.Model.linear([2.0**-14], -(1e9 + 1) * 2.0**-14)
    assert refsvm.check(problem, model, rule="gap", compare=False).verdict == "pass"
