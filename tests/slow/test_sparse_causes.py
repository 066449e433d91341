"""Diagnosis and the conformance suite, for an L1 part and the logistic loss."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, LinearSVC

import refsvm
from refsvm._conformance.answers import worked_out
from refsvm._conformance.judging import attempt
from refsvm._conformance.suites import cases_of
from refsvm._conformance.trainers import trainer_of
from refsvm.estimators import SVMRegressor
from tests.sparse_and_logistic.problems import data, problem_of

L1 = {"loss": "squared_hinge", "penalty": "l1"}
MIXED = {"loss": "hinge", "penalty": "elasticnet", "l1_ratio": 0.25}
LOGISTIC = {"loss": "logistic", "penalty": "l2"}
CASES = [case for case in cases_of("family") if case.catches in ("sparsity", "logistic")]


@pytest.mark.parametrize(
    ("stated", "trained", "words"),
    [
        (L1, {"penalty": "l2"}, "the L2 penalty"),
        (LOGISTIC, {"penalty": "l1"}, "the L1 penalty"),
        (LOGISTIC, {"penalty": "elasticnet", "l1_ratio": 0.7}, "l1_ratio = 0.7"),
        (MIXED, {"l1_ratio": 0.75}, "l1_ratio = 0.75"),
        (L1, {"loss": "logistic"}, "the logistic loss"),
        (LOGISTIC, {"loss": "hinge"}, "the hinge loss"),
        (L1, {"C": 0.75}, "C = 0.75"),
        (LOGISTIC, {"intercept": "penalized"}, "intercept is penalised"),
        (L1 | {"sample_weight": np.resize([1, 4], 40)}, {"sample_weight": None}, "weights"),
    ],
)
def test_the_problem_that_was_solved_is_named(stated, trained, words):
    stated = {"C": 0.1} | stated
    other = refsvm.solve(problem_of(*data(), **stated | trained))
    report = refsvm.check(
        problem_of(*data(), **stated), refsvm.Model.linear(other.w, other.model.b)
    )
    assert report.diagnosis[0].tested and words in report.diagnosis[0].message


def outcomes(trainer):
    return (attempt(trainer, case) for case in CASES)


@pytest.mark.parametrize(
    ("estimator", "families"),
    [
        (LinearSVC(penalty="l1", tol=1e-9, max_iter=10**5), {"sparsity"}),
        (LogisticRegression(solver="newton-cholesky", tol=1e-12), {"logistic"}),
        (SVMRegressor(penalty="elasticnet", l1_ratio=0.5), {"sparsity"}),
        (SVC(), set()),
    ],
)
def test_a_right_trainer_passes_what_it_declares_and_is_sent_nothing_else(estimator, families):
    sent = [each for each in outcomes(trainer_of(estimator, {}, 60)) if each.was_asked]
    assert {each.case.catches for each in sent} == families
    assert all(each.verdict == "pass" for each in sent)


def cut_off(w):
    return np.where(abs(w) < 0.1, 0, w)


@pytest.mark.parametrize(
    ("declared", "change", "garble"),
    [
        (L1, lambda r: {"penalty": "l2"}, cut_off),
        (L1, lambda r: {}, cut_off),
        (L1, lambda r: {"C": r["C"] * 1.02}, None),
        (L1, lambda r: {"intercept": "penalized"}, None),
        (MIXED, lambda r: {"l1_ratio": 0.75}, None),
        (MIXED, lambda r: {"sample_weight": None}, None),
        (LOGISTIC, lambda r: {"C": r["C"] / np.log(2)}, None),
        (LOGISTIC, lambda r: {"intercept": "penalized"}, None),
        (LOGISTIC, lambda r: {"sample_weight": None}, None),
    ],
)
def test_a_planted_mistake_fails(declared, change, garble):
    def train(request):
        options = declared | {"C": request["C"], "sample_weight": request.get("sample_weight")}
        found = refsvm.solve(
            refsvm.SoftMargin(request["X"], request["y"], **options | change(request))
        )
        return {"w": (garble or np.asarray)(found.w), "b": float(found.model.b)}

    trainer = trainer_of(
        train, declared | {"kernels": ["linear"], "sample_weight": True}, 60, False
    )
    failure = next(each for each in outcomes(trainer) if each.verdict == "fail")
    assert failure.code == "wrong"


def test_a_failure_can_be_worked_out_and_a_senseless_greeting_is_refused():
    trainer = trainer_of(LogisticRegression(), {}, 60)
    (case,) = (case for case in CASES if case.id == "logistic/far-row")
    assert "to 10 digits" in list(worked_out(case._request, trainer.greeting))[-1]
    with pytest.raises(refsvm.InputError, match="l1_ratio"):
        trainer_of(print, {"kernels": ["linear"], "penalty": "elasticnet"}, 60)
