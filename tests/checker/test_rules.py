"""The verdict rules pass right models, and are hard to fool."""

import numpy as np
import pytest

import refsvm
from refsvm import Model, SoftMargin, check
from tests.problems import overlapping

FOOLERS = {
    "an imbalance times an offset": (
        *([[0, 2**20], [2, 2**20]], [-1, 1], 1),
        *([-1 / 2 + 2**-17, 1 / 2], -8388609),
    ),
    "small alphas beside a huge C": (
        *([[-1], [1], [0], [0]], [-1, 1, -1, 1], 1e6),
        *([-20, 20, -1e6, 1e6], 0),
    ),
    "an alpha nearly at a huge C": (
        *([[-1], [1], [0.5], [0.5]], [-1, 1, -1, 1], 1e4),
        *([-8 / 9, 0, 8 / 9 - 1e4, 1e4], 1 / 3),
    ),
    "an imbalance that is small beside C": (
        *([[-1], [1], [0], [0]], [-1, 1, -1, 1], 1e6),
        *([-2, 0, -1e6, 1e6], 1),
    ),
}


@pytest.mark.parametrize("name", FOOLERS)
def test_wrong_models_that_meet_the_textbook_residual_fail(name):
    X, y, C, coef, b = FOOLERS[name]
    problem = SoftMargin(X, y, C=C)
    assert check(problem, Model.from_dual(problem, coef, b)).verdict == "fail"


def test_a_failure_can_be_checked_by_hand():
    problem = SoftMargin([[10000], [10001], [10003], [10004]], [-1, -1, 1, 1])
    report = check(problem, Model.from_dual(problem, [0, -0.25, 0.25, 0], -5001))
    (finding, *_) = report.findings
    assert (finding.code, finding.equation, finding.value) == (
        "inside_margin",
        19,
        pytest.approx(0.5),
    )
    assert finding.row in (1, 2) and finding.bound == 0.998
    assert 1.125 in report.objective and 0.5 in report.optimum and report.labels_changed == 0
    assert not report and "expected w = 1, b = -10002; got w = 0.5, b = -5001" in repr(report)


@pytest.mark.parametrize(
    ("settings_", "coef", "b", "code"),
    [
        ({}, [-0.5, 0.5, 0], 0.01, "inside_margin"),
        ({}, [-0.6, 0.6, 0], 0, "beyond_margin"),
        ({}, [-0.5, 0.6, -0.1], 0, "negative_alpha"),
        ({"C": 0.4}, [-0.5, 0.5, 0], 0, "alpha_above_c"),
        ({}, [-0.4, 0.6, 0], 0, "imbalance"),
        ({"intercept": "none"}, [-0.5, 0.5, 0], 0.1, "intercept"),
        ({"intercept": "penalized"}, [-0.4, 0.6, 0], 0, "intercept"),
        ({"sample_weight": [1, 1, 0]}, [-0.5, 0.4, 0.1], 0, "weightless_row"),
        ({"loss": "squared_hinge"}, [-0.5, 0.5, 0], 0, "beyond_margin"),
    ],
)
def test_each_broken_condition_is_named(settings_, coef, b, code):
    problem = SoftMargin([[-1], [1], [2]], [-1, 1, 1], **settings_)
    report = check(problem, Model.from_dual(problem, coef, b), compare=False)
    assert code in [finding.code for finding in report.findings]


def test_every_optimal_b_passes_and_no_other():
    problem = SoftMargin([[0], [1]], [-1, 1])
    for rule in ("kkt", "gap"):
        verdicts = [
            check(problem, Model.from_dual(problem, [-1, 1], b), rule=rule, compare=False).verdict
            for b in (-1.1, -1, -0.3, 0, 0.1)
        ]
        assert verdicts == ["fail", "pass", "pass", "pass", "fail"]


def test_a_residual_on_the_edge_of_the_tolerance_is_settled_exactly():
    problem, tol = SoftMargin([[-1], [1]], [-1, 1]), 2.0**-9
    on, over = (Model.from_dual(problem, [-0.5, 0.5], b) for b in (tol, np.nextafter(tol, 1)))
    assert check(problem, on, tol=tol) and check(problem, over, tol=tol).verdict == "fail"


def test_the_gap_rule_names_the_tolerance_of_a_loose_fit():
    problem = SoftMargin(*overlapping())
    solution = refsvm.solve(problem)
    loose = Model.linear(solution.w, solution.model.b + 0.2)
    report = check(problem, loose, rule="gap")
    assert report.findings[0].code == "loose_stopping"
    assert check(problem, loose, tol=report.achieved, rule="gap")
    assert check(problem, Model.linear(-solution.w)).findings[0].code == "objective"


def test_the_gap_rule_does_not_pass_the_opposite_w_at_tiny_c():
    problem = SoftMargin(*overlapping(), C=1e-6)
    w = refsvm.solve(problem).w
    b = refsvm.solve(problem).model.b
    assert check(problem, Model.linear(w, b), rule="gap")
    assert check(problem, Model.linear(-w, b)).verdict == "fail"


def test_the_gap_rule_passes_a_w_of_about_zero_where_that_is_right():
    twins = SoftMargin([[0.1], [0.1], [0.7], [0.7]], [-1, 1, -1, 1])
    flat = refsvm.Regression([[0], [1], [2]], [0, 0.1, 0], epsilon=0.5)
    assert check(twins, Model.linear([1e-9])) and check(flat, Model.linear([1e-9]))
    assert not check(twins, Model.linear([0.5])) and not check(flat, Model.linear([0.1]))


def test_no_model_passes_a_hard_margin_that_has_no_solution():
    problem = refsvm.HardMargin([[0], [1], [2]], [1, -1, 1])
    for model in (Model.linear([1e9], 0), Model.from_dual(problem, [1e9, -2e9, 1e9], 0)):
        assert check(problem, model).verdict == "fail"


def test_a_multiclass_model_fails_by_the_part_that_is_wrong():
    problem = refsvm.OneVsOne(overlapping()[0], np.resize(["a", "b", "c"], 40))
    parts = dict(refsvm.solve(problem).model.parts)
    assert check(problem, refsvm.MulticlassModel.from_parts(problem, parts))
    parts["a", "c"] = Model.linear([5, 5], 1)
    report = check(problem, refsvm.MulticlassModel.from_parts(problem, parts))
    assert [key for key, part in report.parts.items() if not part] == [("a", "c")]
    assert report.verdict == "fail" and "class a against c" in repr(report)


def test_a_model_of_the_same_rows_in_another_order_passes():
    X, y = overlapping()
    model = refsvm.solve(SoftMargin(X, y)).model
    for rule in ("auto", "kkt", "gap"):
        assert check(SoftMargin(X[::-1], y[::-1]), model, rule=rule)


def test_labels_stay_text_in_a_report():
    labels = np.resize(["<b>", "\x1b[2J", "c"], 40)
    problem = refsvm.OneVsRest(overlapping()[0], labels)
    parts = dict.fromkeys(problem.parts, Model.linear([5, 5]))
    report = check(problem, refsvm.MulticlassModel.from_parts(problem, parts), compare=False)
    assert "\x1b" not in repr(report) and "class &lt;b&gt; against" in report._repr_html_()


def test_a_report_on_many_classes_prints_only_some_of_its_findings():
    X, y = np.arange(8.0)[:, None], np.arange(8)
    problem = refsvm.OneVsOne(X, y)
    parts = {key: Model.from_dual(part, np.zeros(8), 0) for key, part in problem.parts.items()}
    report = check(problem, refsvm.MulticlassModel.from_parts(problem, parts), compare=False)
    assert len(report.findings) >= 28 > len(repr(report).splitlines())
    assert f"and {len(report.findings) - 12} more" in repr(report)
