"""The nu cases of `family`: right trainers pass them, and each planted mistake fails."""

import numpy as np
import pytest
from sklearn.svm import SVC, NuSVC, NuSVR, OneClassSVM

from refsvm import InputError
from refsvm._conformance.answers import worked_out
from refsvm._conformance.case import read_replay, write_replay
from refsvm._conformance.judging import attempt
from refsvm._conformance.search import shrink
from refsvm._conformance.suites import cases_of
from refsvm._conformance.trainers import trainer_of
from refsvm.estimators import SVMOutlierDetector
from refsvm.testing import assert_conforms

CASES = cases_of("family")
STOCK = {"nu-svc": NuSVC(), "nu-svr": NuSVR(), "one-class": OneClassSVM()}


def size(request):
    return len(request["y"])


def rebalanced(request):
    y = request["y"]
    return {"sample_weight": np.where(y > 0, 1 / np.mean(y > 0), 1 / np.mean(y < 0))}


def scaled(reply, factor):
    return {"coef": reply["coef"] * factor, "b": reply["b"] * factor}


EVERYWHERE = {
    "nu 2% low": lambda r: {"nu": r["nu"] * 0.98},
    "nu rounded to whole rows": lambda r: {"nu": max(int(r["nu"] * size(r)), 1) / size(r)},
    "weights ignored": lambda r: {"sample_weight": np.ones(size(r))},
    "nu n without the weights": lambda r: {
        "nu": r["nu"] * size(r) / max(np.sum(r.get("sample_weight", 0)), size(r))
    },
}
ASKED_OTHERWISE = [
    *((family, name, change) for family in STOCK for name, change in EVERYWHERE.items()),
    ("nu-svc", "nu for each class", rebalanced),
    ("nu-svr", "C over n", lambda r: {"C": r["C"] / size(r)}),
    ("nu-svr", "nu for each side", lambda r: {"nu": min(2 * r["nu"], 1)}),
    ("one-class", "centred rows", lambda r: {"X": r["X"] - r["X"].mean(axis=0) / 2}),
]
ANSWERED_OTHERWISE = [
    ("nu-svc", "b not divided by rho", lambda r: r | {"b": r["b"] / abs(r["coef"]).max()}),
    ("nu-svr", "epsilon left in b", lambda r: r | {"b": r["b"] + 0.05}),
    ("one-class", "rho for b", lambda r: r | {"b": -r["b"]}),
    ("one-class", "alphas that sum to 1", lambda r: scaled(r, 1 / r["coef"].sum())),
]


def planted(family, ask=lambda request: {}, answer=lambda reply: reply):
    stock = trainer_of(STOCK[family], {}, 60)

    def train(request):
        reply = stock.function(request | ask(request))
        return answer({"coef": reply["coef"], "b": reply["b"]})

    declared = {"tasks": stock.greeting.tasks, "sample_weight": True}
    return trainer_of(train, declared, 60)


def first_failure(trainer):
    outcomes = (attempt(trainer, case) for case in reversed(CASES))
    return next((each for each in outcomes if each.code == "wrong"), None)


@pytest.mark.parametrize("family", STOCK)
def test_a_stock_estimator_is_sent_its_own_task_alone_and_passes(family):
    trainer = trainer_of(STOCK[family], {}, 60)
    for case in CASES:
        expected = "pass" if case.catches == family else "skipped"
        assert attempt(trainer, case).verdict == expected, case.id


def test_no_other_trainer_is_sent_one_and_a_nu_trainer_is_pointed_to_them():
    trainer, cases = trainer_of(SVC(), {}, 60), [c for c in CASES if c._request.nu]
    assert {attempt(trainer, case).verdict for case in cases} == {"skipped"}
    with pytest.raises(InputError, match='suite "family"'):
        assert_conforms(NuSVC(), cases_of("core")[0])
    assert_conforms(SVMOutlierDetector(), cases[-1])


@pytest.mark.parametrize("family, name, change", ASKED_OTHERWISE)
def test_a_trainer_of_another_problem_fails(family, name, change):
    assert first_failure(planted(family, ask=change)) is not None


@pytest.mark.parametrize("family, name, change", ANSWERED_OTHERWISE)
def test_a_trainer_that_garbles_its_answer_fails(family, name, change):
    assert first_failure(planted(family, answer=change)) is not None


def test_a_failure_shrinks_replays_and_is_worked_out(tmp_path):
    trainer = planted("one-class", answer=lambda reply: reply | {"b": -reply["b"]})
    small = shrink(trainer, first_failure(trainer)).case
    write_replay(tmp_path / "case.json", small)
    assert read_replay(tmp_path / "case.json")._request == small._request
    assert len(small._request.X) == 2
    assert "exact answer" in list(worked_out(small._request, trainer.greeting))[-1]
