"""`refsvm.testing`, as a project's own tests would use it."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from sklearn.svm import SVC, SVR, LinearSVC, NuSVC

import refsvm
from refsvm._conformance.suites import SUITES, cases_of
from refsvm.estimators import SVMClassifier, SVMRegressor
from refsvm.testing import assert_conforms, parametrize_with_cases, problems, random_cases
from tests.conformance.commands import STRUCK, child
from tests.conformance.right import EVERYTHING, clarabel_dual, smo
from tests.conformance.wrong import WRONG

CASES = {case.id: case for suite in SUITES for case in cases_of(suite)}
XOR = CASES["basics/rbf-xor"]
EXAMPLE = Path(__file__).parents[2] / "examples" / "test_svc.py"

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")]


def run_pytest(path, *options):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *options, path]
    plain = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, capture_output=True, text=True, env=plain)


def test_stock_svc_passes_the_example():
    ran = run_pytest(EXAMPLE)
    regression = sum(case.catches == "regression" for case in cases_of("core"))
    assert ran.returncode == 0, ran.stdout
    assert f"{len(cases_of('core')) - regression + 1} passed, {regression} skipped" in ran.stdout


@pytest.mark.parametrize(
    ("trainer", "name"),
    [
        (smo, "basics/poly-xor"),
        (child("right"), "hard-margin/rbf-ring"),
        (SVR(), "regression/rbf-weighted"),
        (SVR(), "regression/linear-inside-tube"),
        (LinearSVC(intercept_scaling=2), "sample-weight/linear-mixed"),
        (LinearSVC(fit_intercept=False), "cost/linear-C5"),
        (SVMClassifier(), "sample-weight/rbf-zero"),
        (SVMClassifier(), "offset/linear-line-1e6"),
        (SVMRegressor(), "regression/poly-negative"),
    ],
)
def test_every_kind_of_trainer_is_judged(trainer, name):
    assert_conforms(trainer, CASES[name])


def test_a_failure_prints_the_report_and_the_answer():
    with pytest.raises(AssertionError) as caught:
        assert_conforms(WRONG["rho_for_b"], CASES["basics/linear-two-points"])
    assert "basics/linear-two-points [wrong]" in str(caught.value)
    assert "objective = 8/9, coef = [-8/9, 8/9], w = [4/3], b = -5/3" in str(caught.value)


def test_an_estimators_own_settings_and_attributes_are_judged():
    class Mirrored(SVC):
        coef_ = property(lambda self: -SVC.coef_.fget(self))

    with pytest.raises(AssertionError, match=r"\[not_converged\]"):
        assert_conforms(SVC(max_iter=1), XOR)
    with pytest.raises(AssertionError, match='"w" gives f'):
        assert_conforms(Mirrored(), CASES["basics/linear-line"])


def test_extreme_finds_the_float32_cache_of_svc_and_survives_its_hang():
    with pytest.raises(AssertionError, match=r"(?s)\[wrong\].*float32"):
        assert_conforms(SVC(), CASES["offset/linear-line-1e4"])
    with pytest.raises(AssertionError, match=r"\[timeout\]"):
        assert_conforms(SVC(), CASES["offset/linear-three-points"], timeout=0.3)


def test_infeasible_passes_only_where_it_is_proven():
    def refuses(request):
        return {"status": "infeasible"}

    assert_conforms(refuses, CASES["separability/rbf-twins"], hard_margin=True)
    with pytest.raises(AssertionError, match="can be separated"):
        assert_conforms(refuses, CASES["separability/linear-barely"], hard_margin=True)


def spins(request):
    while True:
        try:
            sum(range(1000))
        except Exception:
            continue


@pytest.mark.parametrize(
    ("trainer", "fork", "words"),
    [
        (spins, False, r"\[timeout\]"),
        (lambda request: ctypes.CDLL(None).pause(), True, r"\[timeout\]"),
        (lambda request: os._exit(1), True, r"\[crash\]"),
        (lambda request: 1 / 0, False, "raised ZeroDivisionError"),
        (lambda request: None, False, "returned a NoneType"),
        (lambda request: {"coef": object(), "b": 0}, False, "not made of numbers"),
        (lambda request: {"coef": [[0] * 4], "b": 0}, False, "needs 4"),
        (lambda request: {"coef": ["0"] * 4, "b": 0}, False, "must be a finite number"),
        (lambda request: {"coef": [0] * 4}, False, '"b" is null or missing'),
        (lambda request: {"w": [0, 0], "b": 0}, False, "linear kernel only"),
        (lambda request: {"coef": [1.7e308] * 4, "b": 5e-324}, False, r"\[wrong\]"),
    ],
)
def test_a_function_that_gives_no_model_fails(trainer, fork, words):
    with pytest.raises(AssertionError, match=words):
        assert_conforms(trainer, XOR, timeout=0.2 if "timeout" in words else 60, fork=fork)


def test_what_is_not_declared_is_skipped():
    with pytest.raises(pytest.skip.Exception, match='kernel "rbf" is not declared'):
        assert_conforms(smo, XOR, kernels=["linear"])


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: assert_conforms(XOR, smo),
        lambda: assert_conforms(SVC, XOR),
        lambda: assert_conforms(NuSVC(), XOR),
        lambda: assert_conforms("python adapter.py", XOR),
        lambda: assert_conforms(["no-such-program"], XOR),
        lambda: assert_conforms(smo, XOR, kernel=["rbf"]),
        lambda: assert_conforms(smo, XOR, kernels=["RBF"]),
        lambda: assert_conforms(smo, XOR, kernels=[]),
        lambda: assert_conforms(child(["greets_with", '{"kernels": []}']), XOR),
        lambda: parametrize_with_cases(smo),
        lambda: parametrize_with_cases("all"),
        lambda: random_cases(max_rows=1),
    ],
)
def test_misuse_is_an_error_and_never_a_green_run(misuse):
    with pytest.raises(refsvm.InputError):
        misuse()


def test_a_baseline_marks_expected_failures_and_shows_those_that_pass(tmp_path):
    failures = f'{{"{STRUCK}": "wrong", "basics/linear-xor": "wrong"}}'
    known = tmp_path / "known.json"
    known.write_text(f'{{"format_version": 1, "kind": "baseline", "failures": {failures}}}')
    (tmp_path / "test_mine.py").write_text(
        "from refsvm.testing import assert_conforms, parametrize_with_cases\n"
        f"@parametrize_with_cases(baseline={str(known)!r})\n"
        "def test_mine(case):\n"
        f"    assert_conforms({child('exits')}, case)\n"
    )
    ran = run_pytest(tmp_path / "test_mine.py", "-k", "basics and linear")
    assert ran.returncode == 0
    assert "2 passed" in ran.stdout and "1 xfailed, 1 xpassed" in ran.stdout


@given(random_cases(**EVERYTHING))
def test_a_right_trainer_passes_random_cases(case):
    assert_conforms(clarabel_dual, case, **EVERYTHING)


@given(problems(max_rows=5, kernels=["rbf"], tasks=["regression"]))
def test_drawn_problems_are_as_declared(problem):
    assert isinstance(problem, refsvm.Regression)
    assert isinstance(problem.kernel, refsvm.RBF)
    assert 2 <= len(problem.X) <= 5
