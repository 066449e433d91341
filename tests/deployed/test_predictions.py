"""check_predictions, and predict --against."""

from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest

import refsvm
from refsvm import check_predictions
from tests.deployed.conftest import FILES, X, needs_onnx, outputs

LINE, POINTS = refsvm.Model.linear([1], -2), [[0], [2], [2.001], [5]]
RBF = refsvm.load_model(FILES / "rbf.svmlight")
F = RBF.decision_function(X)


def cause(report):
    assert report.verdict == "fail"
    return [each.code for each in report.diagnosis]


def test_tol_is_the_edge_and_the_worst_row_is_named():
    f = LINE.decision_function(POINTS)
    assert check_predictions(LINE, POINTS, decision=f + 0.0099, tol=0.01)
    report = check_predictions(LINE, POINTS, decision=f + np.array([0.011, 0, 0, -0.012]), tol=0.01)
    assert not report and report.findings[0].row == 3 and report.findings[0].bound == 3
    assert check_predictions(LINE, POINTS, decision=[-2, np.nan, 0, 3]).findings[0].row == 1


@pytest.mark.parametrize("tie", [-1, 1, 0, "1", 1.0])
def test_any_label_serves_at_a_tie(tie):
    assert check_predictions(LINE, POINTS, labels=[-1, tie, tie, 1])


@pytest.mark.parametrize("wrong", [-1, 0, 5, None])
def test_no_other_label_serves_beyond_tol(wrong):
    assert check_predictions(LINE, POINTS, labels=[-1, 1, wrong, 1], tol=1e-4).findings[0].row == 2


def test_any_class_serves_where_votes_are_tied():
    signs = {(0, 1): 1, (0, 2): -1, (1, 2): 1}
    parts = {key: refsvm.Model.linear([0], b) for key, b in signs.items()}
    cycle = refsvm.MulticlassModel(classes=np.arange(3), parts=parts)
    assert check_predictions(cycle, [[0]] * 3, labels=[0, 1, 2])


@pytest.mark.parametrize(
    "given, code",
    [
        ({"decision": -F}, "sign"),
        ({"decision": F - 2 * RBF.b}, "sign"),
        ({"decision": F - RBF.b}, "intercept_lost"),
        ({"decision": 256 * F}, "rescaled"),
        ({"labels": -np.sign(F)}, "class_order"),
        ({"labels": F > 0}, "class_order"),
        ({"decision": replace(RBF, kernel=refsvm.RBF(gamma=0.377)).decision_function(X)}, "gamma"),
        ({"labels": replace(RBF, kernel=refsvm.RBF(gamma=0.5 / 0.09)).predict(X)}, "gamma"),
        ({"decision": F.astype(np.float32), "tol": 1e-10}, "float32"),
        ({"decision": F + 0.1 * (np.arange(24) == 5)}, None),
    ],
)
def test_the_cause_is_named(given, code):
    assert cause(check_predictions(RBF, X, **given)) == [code] * bool(code)


def test_classes_and_columns_in_another_order_are_named():
    model = refsvm.load_model(FILES / "three.liblinear")
    places = np.searchsorted(model.classes, model.predict(X))
    for given in ({"labels": places}, {"labels": model.classes[places - 1]}):
        assert cause(check_predictions(model, X, **given)) == ["class_order"]
    plain = refsvm.MulticlassModel(classes=model.classes, parts=model.parts)
    f = model.decision_function(X)
    assert cause(check_predictions(plain, X, decision=f[:, [1, 2, 0]])) == ["class_order"]


@needs_onnx
def test_a_lost_scaler_is_named():
    model = refsvm.load_model(FILES / "svc-scaled.onnx")
    f = model.model.decision_function(X)
    assert cause(check_predictions(model, X, decision=f)) == ["scaler_lost"]


@needs_onnx
def test_probabilities_are_held_against_platts_sigmoid():
    path, p = FILES / "svc-platt.onnx", np.array(outputs("svc-platt.onnx")["probabilities"])
    assert check_predictions(path, X, probabilities=[{1: b, -1: a} for a, b in p])
    assert check_predictions(path, X, probabilities=p[:, 1])
    assert cause(check_predictions(path, X, probabilities=p[:, ::-1])) == ["class_order"]
    model = refsvm.load_model(path)
    slope, offset = model._export.link.coefficients[0]
    falling = 1 / (1 + np.exp(-slope * model.decision_function(X) + offset))
    assert cause(check_predictions(path, X, probabilities=falling)) == ["sign"]


@pytest.mark.parametrize("change", [[0.03, -0.03, 0], [0.01, 0.01, 0.01], [np.nan, 0, 0]])
def test_wrong_probabilities_of_three_classes_fail_at_their_row(change):
    p = np.array(outputs("platt.libsvm")["probabilities"])
    p[7] += change
    report = check_predictions(FILES / "platt.libsvm", X, probabilities=p)
    assert [(each.code, each.row) for each in report.findings] == [("probability", 7)]


@pytest.mark.parametrize(
    "given, message",
    [
        ({}, "Give the outputs"),
        ({"decision": [1, 2]}, r"shape \(2,\), and X has 4 rows"),
        ({"decision": np.zeros((4, 3))}, "3 columns"),
        ({"decision": list("abcd")}, "array of numbers"),
        ({"probabilities": [0.5] * 4}, "no Platt coefficients"),
        ({"labels": [1] * 4, "tol": 0}, "tol"),
    ],
)
def test_unusable_arguments_are_refused(given, message):
    with pytest.raises(refsvm.InputError, match=message):
        check_predictions(LINE, POINTS, **given)


@pytest.fixture
def against(cli, tmp_path):
    def run(lines, *flags, data="two.svm", model="rbf.svmlight"):
        (tmp_path / "out").write_text("\n".join(map(str, lines)))
        words = (FILES / data, FILES / model, "--against", tmp_path / "out", *flags)
        return cli("predict", *words, "--json")

    return run


@pytest.mark.parametrize(
    "lines, holds",
    [
        (F, ["decision"]),
        (np.sign(F), ["labels"]),
        (["label,score", *(f"{np.sign(f):+g},{f:.4f}" for f in F)], ["labels", "decision"]),
        (["score;label", *(f"{f:.4f};{np.sign(f):+g}" for f in F)], ["labels", "decision"]),
        (["# device 7", *(f"{-f} {f}" for f in F), ""], ["decision"]),
    ],
)
def test_a_file_of_outputs_is_read_by_its_contents(against, lines, holds):
    ran = against(lines)
    assert ran.code == 0 and ran.json["against"]["holds"] == holds


def test_svm_predicts_probabilities_are_read_by_their_header(against):
    theirs = outputs("platt.libsvm")
    rows = zip(theirs["labels"], theirs["probabilities"], strict=True)
    lines = ["labels 7 -2 3", *(f"{label:g} {c:g} {a:g} {b:g}" for label, (a, b, c) in rows)]
    ran = against(lines, data="three.svm", model="platt.libsvm")
    assert ran.code == 0 and ran.json["against"]["holds"] == ["labels", "probabilities"]


def test_against_fails_with_the_line_and_the_cause(against):
    ran = against(-F)
    worst = int(abs(F).argmax())
    assert ran.code == 1 and ran.json["diagnosis"][0]["code"] == "sign"
    assert ran.json["findings"][0]["message"].startswith(f"row {worst} (line {worst + 1}) ")
    assert against(F.round(2)).code == 1 and against(F.round(2), "--tol", "0.006").code == 0
    assert against(np.sign(F), "--holds", "decision").code == 1
    commas = [f"{f:.4f}".replace(".", ",") for f in F]
    assert "may be one number or two" in against(commas).err
    assert "has 23 rows, and the data has 24" in against(F[1:]).err
    assert 'line 2: "oops" is not a number' in against([F[0], "oops", *F[2:]]).err


@pytest.mark.usefixtures("no_causes")
@pytest.mark.parametrize(
    "f", [(0, -1, 1, -1, 0, 0), (0, 0, -1, 0, -1, 0), (0, 0, 0, 0, 0, 0), (1, 1, -1, 0, 0, 0)]
)
def test_a_label_passes_only_if_one_way_of_deciding_all_ties_gives_it(f):
    pairs = list(combinations(range(4), 2))
    parts = {pair: refsvm.Model.linear([0], b) for pair, b in zip(pairs, f, strict=True)}
    model = refsvm.MulticlassModel.from_parts(refsvm.OneVsOne([[0]] * 4, range(4)), parts)
    choices = [pair if b == 0 else [pair[b > 0]] for pair, b in zip(pairs, f, strict=True)]
    votes = np.array([np.bincount(winners, minlength=4) for winners in product(*choices)])
    can_win = (votes == votes.max(axis=1, keepdims=True)).any(axis=0).tolist()
    assert [bool(check_predictions(model, [[0]], labels=[k])) for k in range(4)] == can_win
