"""Failures that nobody planted get no false cause, and the common real slips get theirs."""

import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, LinearSVC

import refsvm
from benchmarks import causes as benchmark
from refsvm import RBF, Model, MulticlassModel, SoftMargin
from tests.diagnosis.test_causes import THREE, X, Y, diagnosis, handed_over, proven

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.mark.parametrize("library", ["LIBSVM", "LIBLINEAR", "L-BFGS", "SGD"])
def test_a_fit_that_only_stopped_early_gets_no_other_tested_cause(library):
    fits = (benchmark.EARLY_STOPS[library](np.random.default_rng(seed)) for seed in range(3))
    causes = [cause for problem, model in fits for cause in refsvm.check(problem, model).diagnosis]
    assert "early_stop" in {cause.code for cause in causes}
    assert {cause.code for cause in causes if cause.tested} <= {"early_stop"}


def test_one_gradient_step_is_not_the_optimum_of_some_tiny_c():
    y, rows = np.resize([-1, 1], len(X)), X - X.mean(axis=0)
    model = Model.linear(0.00123 * y @ rows, 0)
    assert refsvm.check(SoftMargin(rows, y, C=0.00123), model)
    assert proven(SoftMargin(rows, y, C=10), model) == []


def test_what_the_library_says_comes_first():
    first = refsvm.check_fitted(LinearSVC(loss="hinge", max_iter=3).fit(X, Y), X, Y).diagnosis[0]
    assert first.code == "early_stop" and "its limit of 3 steps" in first.message


def test_a_tolerance_that_a_cause_names_suits_every_fold():
    folds = CalibratedClassifierCV(SVC(kernel="linear", tol=0.05), cv=3).fit(X, Y)
    (cause,) = refsvm.check_fitted(folds, X, Y).diagnosis
    tol = float(re.search(r"passes at tol=([\d.]+\d)", cause.message)[1])
    assert refsvm.check_fitted(folds, X, Y, tol=tol)


def test_a_cause_of_one_part_names_it():
    problem = refsvm.OneVsRest(X, THREE)
    parts = dict(refsvm.solve(problem).model.parts)
    parts[2] = replace(parts[2], b=-parts[2].b)
    (cause,) = diagnosis(problem, MulticlassModel.from_parts(problem, parts))
    assert cause.message.startswith("for class 2 against the rest: the sign of b")


def test_no_penalty_at_all():
    fit = LogisticRegression(C=np.inf, tol=1e-10).fit(X, Y)
    model = Model.linear(fit.coef_[0], fit.intercept_)
    cause = diagnosis(SoftMargin(X, Y, loss="logistic"), model)[0]
    assert cause.tested and "no penalty" in cause.message


@pytest.mark.parametrize("C", [2.5, 12.5])
def test_a_stale_c_and_gamma_together(C):
    problem = SoftMargin(X, Y, kernel=RBF(gamma=1))
    model = handed_over(problem, SoftMargin(X, Y, C=C, kernel=RBF(gamma=0.0375)))
    assert proven(problem, model) == ["c_scaled", "wrong_gamma"]


def test_with_no_free_vector_to_show_gamma_a_stale_c_is_still_guessed():
    problem = SoftMargin(X, Y, kernel=RBF(gamma=1))
    model = handed_over(problem, SoftMargin(X, Y, C=0.3, kernel=RBF(gamma=0.0375)))
    (cause,) = diagnosis(problem, model)
    assert (cause.code, cause.tested) == ("c_scaled", False) and "0.3 times" in cause.message


@pytest.mark.parametrize("kernel", [refsvm.Linear(), RBF(gamma=0.3)])
def test_a_standardised_split_of_the_rows(kernel):
    split = (X[:30] - X[:30].mean(axis=0)) / X[:30].std(axis=0)
    model = replace(refsvm.solve(SoftMargin(split, Y[:30], kernel=kernel)).model, rows=None)
    (cause,) = diagnosis(SoftMargin(X + np.array([0, 0, 1.5e6]), Y, kernel=kernel), model)
    assert (cause.code, cause.tested) == ("standardized", True) and "split" in cause.message


def to_int8(w):
    return np.round(w * 127 / abs(w).max()) * abs(w).max() / 127


ROUNDINGS = {
    "1 decimal place": lambda w: w.round(1),
    "2 significant digits": lambda w: np.array([float(f"{each:.2g}") for each in w]),
    "int8 at one scale": to_int8,
    "float16": lambda w: w.astype(np.float16).astype(float),
}


@pytest.mark.parametrize("name", ROUNDINGS)
def test_rounded_weights(name):
    problem = SoftMargin(X + 500, Y)
    best = refsvm.solve(problem)
    model = Model.linear(ROUNDINGS[name](best.w), best.model.b)
    returned = refsvm.check_predictions(
        best, problem.X, decision=model.decision_function(problem.X)
    )
    for cause in (diagnosis(problem, model)[0], returned.diagnosis[0]):
        assert (cause.code, cause.tested) == ("rounded_weights", True) and name in cause.message


def test_numbers_that_are_round_by_nature_are_not_blamed():
    problem = SoftMargin([[-1], [0.25], [1.5], [2]], [-1, -1, 1, 1], C=4)
    assert proven(problem, Model.from_dual(problem, [0, -1.28, 1.28, 0], -1.3)) == ["wrong_b"]


def test_weights_in_fixed_point():
    problem = SoftMargin(X, Y)
    best = refsvm.solve(problem)
    model = Model.linear(np.round(256 * best.w), round(256 * best.model.b))
    assert "as in fixed point" in diagnosis(problem, model)[0].message
    (cause,) = refsvm.check_predictions(best, X, decision=model.decision_function(X)).diagnosis
    assert cause.tested and "multiples of 1/256" in cause.message


def test_a_scaler_that_a_runtime_fitted_again():
    model = refsvm.solve(SoftMargin(X, Y)).model
    values = model.decision_function((X - X.mean(axis=0)) / X.std(axis=0))
    (cause,) = refsvm.check_predictions(model, X, decision=values).diagnosis
    assert (cause.code, cause.tested) == ("scaler_refitted", True)


def test_more_outputs_never_give_fewer_causes():
    model = refsvm.solve(SoftMargin(X, Y)).model
    values = 2 * model.b - model.decision_function(X)
    report = refsvm.check_predictions(model, X, decision=values, labels=np.where(values > 0, -1, 1))
    assert [(cause.code, cause.message.split(":")[0]) for cause in report.diagnosis] == [
        ("sign", "for the values"),
        ("sign", "for the labels"),
    ]


@pytest.mark.parametrize(
    ("code", "trained"),
    [
        ("c_scaled", {"C": 0.137}),
        ("penalized_intercept", {"intercept": "penalized"}),
        ("wrong_penalty", {"penalty": "l1"}),
        ("standardized", {"X": (X - X.mean(axis=0)) / X.std(axis=0)}),
        ("one_vs_rest", {"loss": "logistic"}),
    ],
)
def test_a_multinomial_model_gets_the_same_causes(code, trained):
    kind = refsvm.OneVsRest if code == "one_vs_rest" else refsvm.Multinomial
    solution = refsvm.solve(kind(**{"X": X, "y": THREE} | trained))
    parts = {
        key: Model.linear(part.coef if part.centres is None else part.coef @ part.centres, part.b)
        for key, part in solution.model.parts.items()
    }
    problem = refsvm.Multinomial(X, THREE)
    assert proven(problem, MulticlassModel.from_parts(problem, parts)) == [code]
