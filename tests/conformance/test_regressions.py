"""A baseline excuses what it records, and nothing worse."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest

from refsvm._cli.main import main
from refsvm._conformance.baseline import EMPTY, read_baseline
from refsvm._conformance.judging import attempt
from refsvm._conformance.suites import cases_of
from refsvm._conformance.trainers import trainer_of
from refsvm.testing import _CaseWithBaseline, assert_conforms
from tests.conformance.commands import FOUR, STRUCK, child, failures
from tests.conformance.right import clarabel_dual, only_w, smo

STORED = Path(__file__).parents[1] / "formats" / "stored"
CASE = next(case for case in cases_of("core") if case.id == "basics/linear-line")


def off(key, by):
    def train(request):
        answer = smo(request, tol=1e-9)
        answer = only_w(lambda _: answer)(request) if key == "w" else answer
        if key != "decision":
            answer.pop("decision", None)
        return answer | {key: answer[key] + by}

    return train


def run(train, **declared):
    return attempt(trainer_of(train, declared, 60), CASE)


def recorded(train):
    outcome = run(train)
    return EMPTY.updated([outcome], outcome.greeting)


@pytest.mark.parametrize("key", ["b", "w", "coef", "decision"])
@pytest.mark.parametrize(
    ("before", "now", "code"),
    [(0.02, 0.03, "wrong"), (0.02, 0.01, "wrong"), (0.02, 0.1, "worse"), (1e3, 1e300, "worse")],
)
def test_a_known_error_may_not_grow(key, before, now, code):
    assert recorded(off(key, before)).applied_to(run(off(key, now))).code == code


def test_a_case_that_passed_may_not_be_dodged():
    baseline = recorded(smo)
    skipped = run(smo, kernels=["rbf"])
    easier = run(lambda request: clarabel_dual(request, intercept="none"), intercept="none")
    for outcome in (skipped, easier):
        assert outcome.code is None
        assert baseline.applied_to(outcome).code == "no_longer_declared"
        accepted = baseline.updated([outcome], outcome.greeting)
        assert accepted.applied_to(outcome) == outcome


def test_in_pytest_no_xfail_covers_a_regression():
    known = _CaseWithBaseline(**vars(CASE), _baseline=recorded(off("b", 0.02)))
    with pytest.raises(AssertionError):
        assert_conforms(off("b", 0.02), known)
    with pytest.raises(pytest.fail.Exception, match=r"has grown from 0\.02 in the baseline to 9"):
        assert_conforms(off("b", 9), known)
    with pytest.raises(AssertionError, match="no_longer_declared"):
        assert_conforms(
            smo, _CaseWithBaseline(**vars(CASE), _baseline=recorded(smo)), kernels=["rbf"]
        )


def test_a_stored_baseline_of_version_2_holds_the_command_to_both(conform):
    habit = ["replies_with", '{"b": 99, "decision": null}']
    options = (*FOUR, "--json", "--baseline")
    assert conform(habit, *options, STORED / "baseline-v2.json").code == 1
    ran = conform(["greets_with", '{"kernels": ["rbf"]}'], *options, STORED / "baseline-v2.json")
    assert (ran.code, list(failures(ran).values())) == (1, ["no_longer_declared"] * 3)

    first = {"format_version": 1, "kind": "baseline", "failures": {STRUCK: "wrong"}}
    Path("first.json").write_text(json.dumps(first))
    assert conform(habit, *options, "first.json").code == 0


def test_shards_that_update_at_once_keep_each_others_entries(tmp_path):
    path, together = tmp_path / "known.json", Barrier(4)

    def update(shard):
        words = ["conform", *FOUR, "--shard", f"{shard}/4", "--baseline", str(path)]
        together.wait()
        with pytest.raises(SystemExit):
            main([*words, "--update-baseline", "--", *child("adds_to_b")])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(update, (1, 2, 3, 4)))
    baseline = read_baseline(path)
    assert len(baseline.failures) + len(baseline.passed) == 4
    assert list(tmp_path.iterdir()) == [path]
