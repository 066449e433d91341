"""Every case in tests/cases/reported, judged from the answer that the library gave at the time.

No test needs a library to repeat its fault, so fixing one breaks nothing.
"""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from sklearn.svm import SVC

import refsvm
from refsvm import Model

FOLDER = Path(__file__).parents[1] / "cases" / "reported"
CASES = {path.stem: json.loads(path.read_text()) for path in sorted(FOLDER.glob("*.json"))}
OWN_TESTS = {"hard_margin_infeasible", "zero_weight_support_index"}


def textbook(case, **changes):
    is_linear = case["kernel"]["type"] == "linear"
    gamma = case["right"].get("gamma", case["kernel"].get("gamma"))
    options = {"C": case["C"], "kernel": None if is_linear else refsvm.RBF(gamma=gamma)}
    options |= {
        name: case[name] for name in ("sample_weight", "class_weight", "epsilon") if name in case
    }
    options |= {"intercept": case.get("bias", "free"), "y": case["y"]} | changes
    if "epsilon" in case:
        return refsvm.Regression(case["X"], **options)
    family = refsvm.SoftMargin if len(set(case["y"])) == 2 else refsvm.OneVsOne
    return family(case["X"], **options)


def linear(answer):
    return Model.linear(answer["w"], answer.get("b", 0))


def through(case, decision):
    """The line with the recorded decision values at the first two rows."""
    (a,), (b,) = case["X"][:2]
    w = (decision[1] - decision[0]) / (b - a)
    return Model.linear([w], decision[0] - w * a)


def dual(problem, coef, b, decision=None):
    """Where only f was recorded, the coefficients given here must reproduce it."""
    model = Model.from_dual(problem, coef, b)
    if decision is not None:
        assert model.decision_function(problem.X[: len(decision)]) == pytest.approx(decision)
    return model


def causes(report):
    return {cause.code for cause in report.diagnosis if cause.tested}


def bias_mean_over_all_svs(case, peer, problem):
    coef, b = [Fraction(c) for c in case["right"]["dual_coef"]], peer["simulated_recipe"]["b"]
    return [dual(problem, coef, b), Model.linear(case["right"]["w"], b)]


def f32_offset_10000(case, peer, problem):
    libsvm = peer["libsvm"]
    coef = [-1 / 8, 0, 0, 1 / 8]
    return [dual(problem, coef, -libsvm["rho"], libsvm["decision"]), linear(peer["sklearn"])]


def hang_three_points(case, peer, problem):
    """SMO goes back and forth between no coefficients and these."""
    (coef,) = peer["sklearn_dual_coef_after"]["100001"]
    b = -coef[1] * 2 * 20006
    return [dual(problem, [0, *coef], b), dual(problem, [0] * 3, 0, peer["libsvm"]["decision"])]


def linearsvc_false_convergence(case, peer, problem):
    return [linear(peer["sklearn"])]


def rbf_cancellation(case, peer, problem):
    return [dual(problem, peer["sklearn"]["dual_coef"][0], 0, peer["sklearn"]["decision"])]


def alpha_not_unique(case, peer, problem):
    supports = (peer["sklearn_support"], peer["sklearn_support_rows_reordered"])
    return [dual(problem, np.isin(range(4), rows) * problem.y / 2, -1) for rows in supports]


def no_free_sv_b_interval(case, peer, problem):
    coef, sklearn = problem.y * case["C"], peer["sklearn"]
    ends = [dual(problem, coef, b) for b in case["right"]["b_interval"]]
    return [linear(sklearn), dual(problem, coef, sklearn["b"], sklearn["decision"]), *ends]


def ovo_vote_tie(case, peer, problem):
    """The record has f positive for a pair's smaller label."""
    parts = {}
    for (key, part), right in zip(
        problem.parts.items(), case["right"]["pairs"].values(), strict=True
    ):
        coef = np.zeros(4)
        coef[np.isin(problem.y, key)] = [-float(Fraction(c)) for c in right["dual_coef"]]
        parts[key] = dual(part, coef, -right["b_interval"][0])
    model = refsvm.MulticlassModel.from_parts(problem, parts)
    recorded = np.array(peer["sklearn"]["ovo"])
    assert -model.decision_function(case["X_test"]) == pytest.approx(recorded, abs=1e-3)
    assert model.predict(case["X_test"]).tolist() == peer["sklearn"]["predict"]
    return [model]


def svr_no_support_vectors(case, peer, problem):
    b = peer["sklearn"]["b"]
    return [dual(problem, [0] * 4, b), Model.linear([0], b)]


def gamma_scale_ignores_weights(case, peer, problem):
    own = textbook(case, kernel=refsvm.RBF(gamma=peer["weighted"]["gamma"]))
    coef = [-1, -1, 1, 1, 0]
    return own, dual(own, coef, 0, peer["weighted"]["decision"]), dual(problem, coef, 0)


def label_order_sign(case, peer, problem):
    model = through(case, peer["libsvm"]["decision"])
    return textbook(case, y=problem.y == peer["libsvm"]["labels"][0]), model, model


def penalised_intercept(case, peer, problem):
    model = linear(peer["sklearn_LinearSVC"])
    return textbook(case, intercept="penalized"), model, model


def svc_balanced_ignores_weights(case, peer, problem):
    *w, b = peer["SVC_weighted_w_b"]
    by_count = {label: Fraction(5, 2 * case["y"].count(label)) for label in (-1, 1)}
    return textbook(case, class_weight=by_count), Model.linear(w, b), Model.linear(w, b)


FAULTS = {
    bias_mean_over_all_svs: "b_over_all_support_vectors",
    f32_offset_10000: "float32_kernel",
    hang_three_points: None,
    linearsvc_false_convergence: None,
    rbf_cancellation: "rbf_cancellation",
}
LEGITIMATE = (alpha_not_unique, no_free_sv_b_interval, ovo_vote_tie, svr_no_support_vectors)
CONVENTIONS = {
    gamma_scale_ignores_weights: "gamma_ignores_weights",
    label_order_sign: "swapped_labels",
    penalised_intercept: "penalized_intercept",
    svc_balanced_ignores_weights: "balanced_ignores_weights",
}


def recorded(reader):
    case = CASES[reader.__name__]
    problem = textbook(case)
    return problem, reader(case, case["peer"], problem)


def test_every_case_is_judged_under_its_recorded_verdict():
    kinds = {"fault": FAULTS, "legitimate": LEGITIMATE, "convention": CONVENTIONS}
    judged = {reader.__name__: kind for kind, readers in kinds.items() for reader in readers}
    judged |= dict.fromkeys(OWN_TESTS, "fault")
    assert judged == {name: case["verdict"].split()[0] for name, case in CASES.items()}


@pytest.mark.parametrize("reader", FAULTS)
def test_a_fault_fails(reader):
    problem, models = recorded(reader)
    reports = [refsvm.check(problem, model) for model in models]
    assert {report.verdict for report in reports} == {"fail"}
    if FAULTS[reader]:
        assert FAULTS[reader] in {cause.code for cause in reports[0].diagnosis}


@pytest.mark.parametrize("reader", LEGITIMATE)
def test_a_legitimate_answer_passes(reader):
    problem, models = recorded(reader)
    assert {refsvm.check(problem, model).verdict for model in models} == {"pass"}


@pytest.mark.parametrize("reader", CONVENTIONS)
def test_a_convention_passes_for_its_own_problem_and_is_named_against_the_textbook(reader):
    problem, (own, model, as_textbook) = recorded(reader)
    assert refsvm.check(own, model)
    report = refsvm.check(problem, as_textbook)
    assert report.verdict == "fail"
    assert CONVENTIONS[reader] in causes(report)


def test_a_hard_margin_with_no_solution_is_proven_so_and_no_model_passes():
    """The library never returned, so its record holds no model."""
    case = CASES["hard_margin_infeasible"]
    problem = refsvm.HardMargin(case["X"], case["y"])
    with pytest.raises(refsvm.NotSeparableError) as raised:
        refsvm.solve(problem)
    assert refsvm.verify(raised.value.certificate)
    for model in (Model.linear([0], 1), Model.from_dual(problem, [1e6, -2e6, 1e6], 1)):
        assert refsvm.check(problem, model).verdict == "fail"


def test_a_support_that_skips_the_row_of_no_weight_fails():
    case = CASES["zero_weight_support_index"]
    X, y, weight, peer = case["X"], case["y"], case["sample_weight"], case["peer"]["sklearn"]
    svc = SVC(kernel="linear").fit(X[1:], y[1:])
    svc.shape_fit_, svc.support_ = (5, 1), np.array(peer["support_"], dtype=np.int32)
    assert svc.support_vectors_.tolist() == peer["support_vectors_"]
    report = refsvm.check_fitted(svc, X, y, sample_weight=weight)
    assert (report.verdict, [f.code for f in report.findings]) == ("fail", ["support_index"])
    svc.support_ = np.array(case["right"]["support"], dtype=np.int32)
    assert refsvm.check_fitted(svc, X, y, sample_weight=weight)
