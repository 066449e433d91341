"""`--trainer MODULE:NAME`, estimators that lack something, and replies with support vectors."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.svm import SVC

import refsvm
from refsvm._conformance.suites import cases_of
from refsvm.testing import assert_conforms
from tests.conformance.commands import failures
from tests.conformance.right import EVERYTHING, smo

CASES = {case.id: case for case in cases_of("core")}
MINE = """
import os

def train(request):
    print("no newline", end="", flush=True)
    if len(request["y"]) == 3:
        raise ValueError("three rows")
    if request["X"].shape == (4, 2):
        os._exit(1)
    return {"w": [4 / 3], "b": -5 / 3}

train.greeting = {"kernels": ["linear"]}

class Bare:
    def fit(self, X, y): ...
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(MINE)


def test_a_function_may_print_raise_and_crash(cli, mine):
    ran = cli("conform", "--trainer", "mine:train", "--case", "basics/*", "--json")
    assert ran.json["counts"] == {"passed": 1, "failed": 3, "undecided": 0, "skipped": 8}
    assert failures(ran)["basics/linear-xor"] == "crash"
    assert "raised ValueError: three rows (mine.py, line 7)" in ran.out


def test_a_failure_of_a_function_in_a_file_is_saved_and_replayed(cli, mine):
    options = ("--case", "basics/linear-parabola", "--save", "failure.json", "--json")
    ran = cli("conform", "--trainer", "./mine.py:train", *options)
    assert cli(*shlex.split(ran.json["shrunk"]["command"])[1:]).code == 1


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("mine", "must be MODULE:NAME"),
        ("mine:absent", "has no attribute 'absent'"),
        ("mine:Bare", "Bare has no get_params and no set_params"),
    ],
)
def test_a_trainer_that_cannot_be_used_is_bad_input(cli, mine, name, words):
    ran = cli("conform", "--trainer", name)
    assert ran.code == 2
    assert words in ran.err


class Own(BaseEstimator):
    def __init__(self, C=1, without=""):
        self.C, self.without = C, without

    def fit(self, X, y):
        self.svc = SVC(C=self.C, kernel="linear").fit(X, y)
        for name in {"dual_coef_", "support_vectors_", "intercept_", "decision_function"}:
            if name != self.without:
                setattr(self, name, getattr(self.svc, name))


def test_an_estimator_is_told_what_it_lacks():
    case = CASES["cost/linear-C1"]
    assert_conforms(Own(), case)
    for name in ("dual_coef_", "support_vectors_", "intercept_", "decision_function"):
        with pytest.raises(AssertionError, match=f"after fit, Own has no {name}\\."):
            assert_conforms(Own(without=name), case)
    with pytest.raises(refsvm.InputError, match="BaseEstimator has no fit"):
        assert_conforms(BaseEstimator(), case)


def by_support_vectors(request, change=lambda vectors: vectors):
    answer = smo(request)
    rows = np.flatnonzero(answer["coef"])[::-1]
    return answer | {"coef": answer["coef"][rows], "support_vectors": change(request["X"][rows])}


def test_support_vectors_may_stand_for_rows():
    families = ("basics", "duplicates", "sample-weight")
    chosen = [case for case in CASES.values() if case.catches in families and "rbf" in case.id]
    for case in [*chosen, CASES["regression/rbf-inside-tube"], CASES["regression/rbf-weighted"]]:
        assert_conforms(by_support_vectors, case, **EVERYTHING)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda vectors: vectors / 3, r'"support_vectors"\[0\] is no row of X'),
        (lambda vectors: vectors[1:], "one for each support vector"),
        (lambda vectors: vectors[:, 1:], "one for each column of X"),
        (lambda vectors: vectors[:, 0], "must be a list of rows"),
        (lambda vectors: vectors[::-1], r"\[wrong\]"),
    ],
)
def test_wrong_support_vectors_are_named(change, words):
    with pytest.raises(AssertionError, match=words):
        assert_conforms(lambda r: by_support_vectors(r, change), CASES["cost/rbf-C5"])


@pytest.mark.parametrize("extra", [7, [0, 1], [[0.5, 0.5]]])
def test_beside_a_coefficient_for_each_row_the_key_is_ignored(extra):
    assert_conforms(lambda r: smo(r) | {"support_vectors": extra}, CASES["cost/rbf-C5"])
