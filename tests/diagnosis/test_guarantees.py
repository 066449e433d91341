"""A diagnosis is harmless, honest and bounded, whatever the model."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

import refsvm
from refsvm._diagnosis import search
from refsvm._diagnosis.causes import ROUNDS
from refsvm._search.judge import Judge
from tests.diagnosis.test_causes import THREE, X
from tests.problems import awkward_problems, overlapping


@pytest.mark.filterwarnings("error")
@settings(max_examples=settings().max_examples // 2)
@given(awkward_problems(), st.sampled_from([0, 1e-300, 1e-3, 1, 1e200]), st.booleans())
def test_it_never_raises_and_never_changes_a_verdict(problem, size, as_w):
    rng = np.random.default_rng(0)
    model = refsvm.Model.from_dual(problem, rng.normal(size=len(problem.y)) * size, size)
    if as_w and problem.kernel == refsvm.Linear():
        model = refsvm.Model.linear(rng.normal(size=problem.X.shape[1]) * size, size)
    full, bare = refsvm.check(problem, model), refsvm.check(problem, model, compare=False)
    assert (full.verdict, full.findings) == (bare.verdict, bare.findings)


def halved_c():
    X, y = overlapping()
    problem = refsvm.SoftMargin(X, y, C=2)
    model = refsvm.solve(refsvm.SoftMargin(X, y, C=1)).model
    return problem, model, refsvm.check(problem, model, compare=False)


def test_only_the_checker_makes_a_cause_tested(monkeypatch):
    case = halved_c()
    assert [cause.tested for cause in search.diagnose(*case, "auto", False)] == [True]
    report = Judge.report
    undecided = refsvm.Verdict.UNDECIDED
    monkeypatch.setattr(
        Judge, "report", lambda *given, **named: replace(report(*given, **named), verdict=undecided)
    )
    assert not any(cause.tested for cause in search.diagnose(*case, "auto", False))


def test_a_screen_that_lets_all_through_costs_few_proofs_and_no_false_cause(monkeypatch):
    asked, calls, report = search.Search(*halved_c(), "auto"), [], Judge.report
    monkeypatch.setattr(
        Judge, "report", lambda *given, **named: calls.append(1) or report(*given, **named)
    )
    with np.errstate(all="ignore"):
        changes = [change for source in ROUNDS[0] for change in source(asked.worst)]
    leads = [search.Lead((each,), [each.apply(asked.worst)], misfit=1e-9) for each in changes]
    assert {cause.code for cause in asked.proven(leads)} <= {"c_scaled"}
    assert 0 < len(calls) <= 2 * search.MOST_PROOFS


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("as_given", [np.asarray, csr_array])
@pytest.mark.parametrize(
    ("kind", "stated"),
    [
        (refsvm.CrammerSinger, {"intercept": "penalized"}),
        (refsvm.Multinomial, {"penalty": "l1", "class_weight": "balanced"}),
        (refsvm.NuOneVsOne, {"nu": 0.3}),
        (refsvm.OneVsRest, {"loss": "logistic", "intercept": "none"}),
    ],
)
def test_noise_for_several_classes_gets_no_tested_cause(kind, stated, as_given):
    problem, rng = kind(as_given(X), THREE, **stated), np.random.default_rng(1)
    for draw in (lambda: rng.normal(size=4), lambda: rng.integers(-9, 9, 4), lambda: np.zeros(4)):
        parts = {key: refsvm.Model.linear((v := draw())[:3], v[3]) for key in problem.parts}
        report = refsvm.check(problem, refsvm.MulticlassModel.from_parts(problem, parts))
        assert report.verdict == "fail" and not any(cause.tested for cause in report.diagnosis)
