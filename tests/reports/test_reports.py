"""What a report says beside its verdict: how bad a fail is, what to do, and `achieved`."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC, LinearSVC

import refsvm
from refsvm import Model, check, check_fitted
from refsvm._api import check as checking
from refsvm._io.report import Finding
from refsvm._runtime import job
from refsvm._search import multipliers, tolerances
from tests.saved.conftest import sample
from tests.scikit_learn.data import quiet

pytestmark = quiet
PAIR = refsvm.SoftMargin([[-1], [1]], [0, 1], loss="squared_hinge", intercept="none")
"""The objective is w^2 / 2 + 2 (1 - w)^2, which is 0.4 + 2.5 (w - 0.8)^2."""


@pytest.mark.parametrize(("w", "severity"), [(0.801, None), (0.839, "slight"), (0.841, "serious")])
def test_a_fail_is_slight_up_to_one_percent_of_the_objective(w, severity):
    report = check(PAIR, Model.linear([w]))
    assert report.severity == severity and bool(report) == (severity is None)
    assert check(PAIR, Model.linear([w]), compare=False).severity is None
    assert check(PAIR, Model.linear([w]), compare=True).distance == pytest.approx(w - 0.8, abs=1e-6)


@pytest.mark.parametrize(("near", "severity"), [(2, "slight"), (3, "serious")])
def test_and_up_to_one_percent_of_the_labels(near, severity):
    """By symmetry b is 0. Of 200 rows, `near` are just below the boundary, and as many above."""
    x = np.r_[np.full(near, 0.001), np.linspace(0.2, 1, 100 - near)]
    y = np.arange(100) % 4 > 0
    problem = refsvm.SoftMargin(np.r_[x, -x][:, None], np.r_[y, ~y], loss="logistic")
    report = check(problem, Model.linear(refsvm.solve(problem).w, 0.1))
    assert report.objective.upper < 1.01 * report.optimum.lower
    assert (report.labels_changed, report.severity) == (near, severity)


def test_a_model_of_f_zero_labels_every_row_positive():
    assert check(PAIR, Model.linear([0])).labels_changed == 1


@pytest.mark.parametrize(("b", "severity"), [(0.005, "slight"), (0.3, "serious")])
def test_under_the_hard_margin_a_row_inside_it_counts_though_the_objective_is_right(b, severity):
    report = check(refsvm.HardMargin([[-1], [1]], [0, 1]), Model.linear([1], b))
    assert (report.labels_changed, report.severity) == (0, severity)


@pytest.mark.parametrize(("b", "severity"), [(0.006, "slight"), (0.2, "serious")])
def test_at_an_optimum_of_zero_f_is_held_to_the_spread_of_the_targets(b, severity):
    problem = refsvm.Regression([[0], [1], [2]], [-1, 0, 1], epsilon=1)
    report = check(problem, Model.linear([0], b))
    assert 0 in report.optimum and report.severity == severity


def test_one_wild_target_does_not_make_a_wrong_regression_slight():
    X, y = sample(0, "regression")
    problem = refsvm.Regression(X, np.r_[1e6, y[1:]])
    best = refsvm.solve(problem)
    report = check(problem, Model.linear(-best.w, best.model.b))
    assert report.objective.upper < 1.01 * report.optimum.lower and report.severity == "serious"


def test_outputs_that_contradict_the_model_are_serious_and_no_tolerance_is_offered():
    X, y = sample(0)
    fit = SVC().fit(X, y)
    fit.predict = lambda rows: -SVC.predict(fit, rows)
    report = check_fitted(fit, X, y, compare=True)
    assert (report.severity, report.achieved) == ("serious", None)


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_the_figures_of_a_fail_are_summed_over_all_parts_though_one_fails(is_wrapped):
    X, y = sample(0, "multiclass")
    fit = LinearSVC(tol=1e-9)
    fit = (OneVsRestClassifier(fit) if is_wrapped else fit).fit(X, y)
    (fit.estimators_[0] if is_wrapped else fit).intercept_[0] += 1
    report = check_fitted(fit, X, y)
    parts = list(report.parts.values())
    assert [bool(part) for part in parts] == [False, True, True] and report.severity == "serious"
    assert report.optimum.midpoint == pytest.approx(sum(part.optimum.midpoint for part in parts))
    assert report.labels_changed == parts[0].labels_changed > 0
    assert report.distance == pytest.approx(1, abs=1e-3)
    assert f"{report.labels_changed} of 40 training labels differ, summed over 3" in str(report)


def test_a_fail_leads_with_its_size_its_cause_and_the_trainers_own_words():
    X, y = load_breast_cancer(return_X_y=True)
    X, y = scale(X)[:150], y[:150]
    fit = LogisticRegression(tol=3e-4).fit(X, y)
    report = check_fitted(fit, X, y)
    headline, figures, cause, advice, *evidence = str(report).split("\n  ")
    assert headline.startswith("FAIL (slight)") and "0 of 150 training labels differ" in figures
    assert "early" in cause and "LogisticRegression(tol=1e-6)" in advice and evidence
    assert advice.endswith(f"tol={report.achieved:g}")
    assert check_fitted(fit, X, y, tol=report.achieved)
    assert check_fitted(fit.set_params(tol=1e-6).fit(X, y), X, y)


def test_the_command_gives_its_advice_in_flags(cli, tmp_path):
    data, model = tmp_path / "data", tmp_path / "model"
    data.write_text("-1 1:-1\n1 1:1\n")
    header = "solver_type L2R_L2LOSS_SVC\nnr_class 2\nlabel 1 -1\nnr_feature 1\nbias -1\n"
    model.write_text(header + "w\n0.835\n")
    report = cli("check", data, model, "-C", 1, "--json").json
    assert "-e 1e-5" in report["advice"] and f"--tol {report['achieved']:g}" in report["advice"]


def test_an_undecided_names_the_next_step():
    X, y = sample(0)
    assert "allow more time" in str(check_fitted(SVC().fit(X, y), X, y, time_limit=1e-9))
    assert "semi-definite" in check_fitted(SVC(kernel="sigmoid").fit(X, y), X, y).advice


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge", "logistic"])
@pytest.mark.parametrize("error", [0, 1e-5, 1e-3])
def test_a_model_passes_at_the_tolerance_that_its_pass_reports(loss, error):
    X, y = make_classification(60, 5, random_state=0)
    problem = refsvm.SoftMargin(X, y, C=0.1, loss=loss)
    best = refsvm.solve(problem)
    model = Model.linear(best.w, best.model.b + error)
    report = check(problem, model, rule="kkt")
    assert report.achieved <= max(1e-5, 20 * error)
    assert check(problem, model, rule="kkt", tol=report.achieved)


def test_and_so_do_an_estimators_own_outputs():
    X, y = sample(0)
    fit = LinearSVC(tol=1e-12).fit(X, y)
    fit.decision_function = lambda rows: LinearSVC.decision_function(fit, rows) + 1e-4
    report = check_fitted(fit, X, y)
    assert 1e-4 <= report.achieved <= 1e-3 and check_fitted(fit, X, y, tol=report.achieved)


def test_a_fail_on_raw_features_solves_nothing_in_fractions(monkeypatch):
    """Each such solve takes seconds."""
    monkeypatch.setattr(multipliers, "pivot", lambda *_: pytest.fail("it pivoted in fractions"))
    X, y = load_breast_cancer(return_X_y=True)
    report = check_fitted(LinearSVC().fit(X, y), X, y, compare=False)
    assert report.verdict == "fail" and report.achieved > 0.002


@pytest.mark.parametrize(("module", "extra"), [(tolerances, "after_fail"), (checking, "compared")])
def test_no_part_loses_its_verdict_to_time_spent_on_extras(module, extra, monkeypatch):
    def use_up_the_time(*_):
        monkeypatch.setattr(job, "seconds_left", lambda: -1.0)
        raise job.TimeIsUpError

    X, y = sample(0, "multiclass")
    fit = LinearSVC(tol=1e-9).fit(X, y).set_params(C=0.1)
    monkeypatch.setattr(module, extra, use_up_the_time)
    report = check_fitted(fit, X, y, time_limit=600)
    assert [part.verdict for part in report.parts.values()] == ["fail"] * 3


def test_a_pass_explains_a_distance_that_is_beyond_its_guarantee():
    """The two rows on the margin are close together, so the third is far out on their slope."""
    problem = refsvm.HardMargin([[-1], [1], [50]], [0, 1, 1])
    model = Model.linear([1.001])
    assert "farther off there" in str(check(problem, model, rule="kkt", compare=True))
    assert "farther off" not in str(check(problem, Model.linear([1]), rule="kkt", compare=True))


def test_kkt_is_advised_only_where_it_was_not_undecided_too():
    def advice(*codes):
        findings = tuple(Finding(code, "") for code in codes)
        return refsvm.Report(verdict=refsvm.Verdict.UNDECIDED, problem="", findings=findings).advice

    assert "kkt" in advice("optimum_not_located")
    assert "centre and scale" in advice("optimum_not_located", "precision")
