"""A run works out what a trainer solves, takes that as flags, and says how bad its errors are."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator

import refsvm
from refsvm._conformance.runner import Run, outcomes_of, summary
from refsvm._conformance.suites import cases_of
from refsvm._conformance.trainers import trainer_of
from refsvm.testing import assert_conforms
from tests.conformance.commands import FOUR

pytestmark = pytest.mark.slow

CASES = [case for case in cases_of("core") if case.id.startswith(("basics/", "row-order/"))]
LINEAR = {"kernels": ["linear"]}


def linear(cost=lambda C, n: C, stretch=1, **stated):
    def train(request):
        X, y = request["X"], request["y"]
        found = refsvm.solve(refsvm.SoftMargin(X, y, C=cost(request["C"], len(y)), **stated))
        return {"w": stretch * found.w, "b": found.model.b}

    return train


def run_of(train, declared):
    trainer = trainer_of(train, declared, 60)
    run = Run("core", trainer.greeting, 2e-3, list(outcomes_of(trainer, CASES)))
    run.explain()
    run.find_declaration()
    return run


def test_a_linear_trainer_is_told_once_to_declare_its_kernels():
    run = run_of(linear(), {})
    (failure,) = run.unexpected
    assert run.verdict == "fail" and "--kernels linear" in failure.message
    assert run.declaration.flags == ["--kernels", "linear"]


def test_three_conventions_at_once_are_worked_out():
    run = run_of(linear(lambda C, n: C / n, 1.005, intercept="penalized"), LINEAR)
    found = run.declaration
    assert found.flags[:6] == ["--intercept", "penalized", "--cost", "C/n", "--rule", "gap"]
    assert found.passed == found.asked == 8


def test_a_small_fault_is_not_offered_a_looser_rule_and_its_errors_are_slight():
    run = run_of(linear(lambda C, n: 1.01 * C), LINEAR)
    assert run.declaration is None and run.findings[0].code == "c_scaled"
    assert (run.errors.slight, run.errors.serious) == (len(run.unexpected), 0)
    assert 0 < run.errors.median_excess <= run.errors.worst_excess < 0.01
    headlines = "\n".join(summary(run)).partition("\n\n")[0]
    assert f"errors: {run.errors.slight} slight, 0 serious" in headlines


def test_a_headline_holds_for_a_third_of_the_failures():
    def three_steps(request):
        X, y, w, b = request["X"], request["y"], 0, 0
        for _ in range(3):
            pull = request["C"] * y * (y * ((X * w).sum(axis=1) + b) < 1)
            w, b = 0.97 * w + 0.03 * pull @ X, b + 0.03 * pull.sum()
        return {"w": w, "b": b}

    run = run_of(three_steps, LINEAR)
    assert run.findings[0].code == "early_stop" and run.errors.serious > 0
    assert all(3 * finding.count >= len(run.unexpected) for finding in run.findings)


def test_the_printed_flags_make_the_run_pass_and_a_baseline_notices_them(conform):
    flags = conform("doubles_c", *FOUR, "--json").json["declaration"]["flags"]
    assert flags == ["--cost", "2C"]
    kept = ("--baseline", "known.json")
    assert conform("doubles_c", *FOUR, *flags, *kept, "--update-baseline").code == 0
    assert "no_longer_declared" in conform("doubles_c", *FOUR, *kept).out


def test_a_flag_that_declares_nonsense_is_refused(conform):
    ran = conform("doubles_c", "--kernels", "linear,sigmoid")
    assert ran.code == 2 and "sigmoid" in ran.err


def test_a_run_that_shows_nothing_leaves_the_baseline_alone(conform):
    update = (*FOUR, "--baseline", "known.json", "--update-baseline")
    conform("doubles_c", *update)
    before = Path("known.json").read_text()
    assert json.loads(before)["passed"]
    assert conform("always_crashes", *update).code == 3
    assert Path("known.json").read_text() == before


def test_a_stated_rule_is_the_one_that_judges():
    rough, case = linear(stretch=1.002), next(each for each in CASES if "linear-pos" in each.id)
    assert_conforms(rough, case, rule="gap")
    with pytest.raises(AssertionError, match="slight"):
        assert_conforms(rough, case)


def test_an_estimator_with_no_support_is_judged_by_its_weights():
    class Linear(BaseEstimator):
        def __init__(self, C=1.0):
            self.C = C

        def fit(self, X, y):
            reply = linear()({"X": X, "y": y, "C": self.C})
            self.coef_, self.intercept_, self.dual_coef_ = reply["w"], reply["b"], np.ones(len(y))
            return self

        def decision_function(self, X):
            return X @ self.coef_ + float(self.intercept_)

    assert_conforms(Linear(), CASES[0])
