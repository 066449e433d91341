"""The Crammer-Singer cases of `family`: right trainers pass, and each planted mistake fails."""

import msgspec
import numpy as np
import pytest
from sklearn.svm import LinearSVC

from refsvm._conformance.answers import exported, worked_out
from refsvm._conformance.baseline import error_of
from refsvm._conformance.case import read_replay, write_replay
from refsvm._conformance.declaration import declaration_of
from refsvm._conformance.findings import explain
from refsvm._conformance.judging import attempt
from refsvm._conformance.suites import cases_of
from refsvm._conformance.trainers import trainer_of
from refsvm.estimators import CrammerSingerClassifier

CASES = [case for case in cases_of("family") if case.catches == "crammer-singer"]
STOCK = trainer_of(LinearSVC(multi_class="crammer_singer"), {}, 60)
DECLARED = {"tasks": ["crammer_singer"], "intercept": "penalized", "sample_weight": True}


def asked(**changes):
    return lambda r: STOCK.function(r | {name: change(r) for name, change in changes.items()})


def answered(change):
    def train(request):
        reply = STOCK.function(request)
        return {"w": change(reply["w"], request), "b": change(reply["b"], request)}

    return train


def against_the_rest(request):
    fitted = LinearSVC(C=request["C"], tol=1e-10).fit(request["X"], request["y"])
    return {"w": fitted.coef_, "b": fitted.intercept_}


PLANTED = {
    "C over n": (asked(C=lambda r: r["C"] / len(r["y"])), "c_scaled"),
    "C 10% high": (asked(C=lambda r: r["C"] * 1.1), "c_scaled"),
    "weights ignored": (asked(sample_weight=lambda r: np.ones(len(r["y"]))), "ignored_weights"),
    "one against the rest": (against_the_rest, "one_vs_rest"),
    "negated": (answered(lambda values, r: -values), "swapped_labels"),
    "first-seen order": (answered(lambda v, r: v[list(dict.fromkeys(r["y"]))]), "class_order"),
    "last class held at 0": (answered(lambda values, r: values - values[-1]), None),
}


def test_right_trainers_pass_and_no_other_is_asked():
    own, other = (trainer_of(e, {}, 60) for e in (CrammerSingerClassifier(), LinearSVC()))
    assert {attempt(STOCK, case).verdict for case in CASES} == {"pass"}
    assert {attempt(own, case).verdict for case in CASES[-2:]} == {"pass"}
    assert {attempt(other, case).verdict for case in CASES} == {"skipped"}


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_mistake_fails_and_is_named(name):
    train, code = PLANTED[name]
    trainer = trainer_of(train, DECLARED, 60)
    failure = next(each for case in CASES if (each := attempt(trainer, case)).code)
    assert failure.code == "wrong" and error_of(failure) > 0
    if code is not None:
        explain([failure])
        assert failure.diagnosis[0].code == code


@pytest.mark.parametrize(
    "change, code, words",
    [
        (lambda r: r | {"w": r["w"][0]}, "bad_reply", "one for each class"),
        (lambda r: {"status": "infeasible"}, "false_infeasible", "only a hard margin"),
        (lambda r: r | {"b": 0.0}, "bad_reply", '"b"'),
        (lambda r: r | {"decision": r["decision"][:, ::-1]}, "wrong", '"decision" gives'),
    ],
)
def test_a_garbled_reply_is_named(change, code, words):
    trainer = trainer_of(lambda request: change(STOCK.function(request)), DECLARED, 60)
    explain([outcome := attempt(trainer, CASES[0])])
    assert outcome.code == code and words in outcome.message


def test_a_case_replays_is_worked_out_and_is_exported(tmp_path):
    write_replay(tmp_path / "case.json", CASES[0])
    request = read_replay(tmp_path / "case.json")._request
    assert request == CASES[0]._request
    assert "w = [[" in list(worked_out(request, STOCK.greeting))[-1]
    (case,) = msgspec.to_builtins(exported("family", CASES[:1], STOCK.greeting))["cases"]
    assert np.shape(case["answer"]["fitted"]) == (4, 3) and len(case["answer"]["b"]) == 3


def test_a_trainer_with_no_intercept_is_told_to_declare_that():
    plain = trainer_of(LinearSVC(multi_class="crammer_singer", fit_intercept=False, tol=1e-8), {})
    trainer = trainer_of(plain.function, DECLARED)
    found = declaration_of([attempt(trainer, case) for case in CASES[:4]], stops_early=False)
    assert (found.flags, found.passed) == (["--intercept", "none"], 4)
