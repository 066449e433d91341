"""What neither a model file nor the data states is worked out from the model, or asked for."""

from pathlib import Path

import numpy as np
import pytest

import refsvm

SVMLIGHT = (
    "SVM-light Version V6.02\n0\n3\n1\n1\n1\nempty\n1\n10\n3\n"
    "{threshold}\n-{coef} 1:1 #\n{coef} 1:5 #\n"
)
LIBLINEAR = (
    "solver_type L2R_L1LOSS_SVC_DUAL\nnr_class 2\nlabel 1 -1\nnr_feature 2\nbias -1\nw\n0\n1\n"
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("coef", "threshold", "flags", "expected"),
    [
        (0.1875, -0.75, [], ["1.5", "7.5"]),
        (0.125, 1.5, [], ["-1", "1"]),
        (0.03125, 0.25, [], []),
        (0.03125, 0.25, ["--regression"], ["-0.125", "0.875"]),
        (0.03125, 0.25, ["--values"], ["-0.125", "0.875"]),
        (0.03125, 0.25, ["--no-regression"], ["-1", "1"]),
    ],
)
def test_dummy_labels_do_not_settle_an_svmlight_models_task(cli, coef, threshold, flags, expected):
    Path("model").write_text(SVMLIGHT.format(coef=coef, threshold=threshold))
    Path("new").write_text("0 1:1\n0 1:9\n")
    ran = cli("predict", "new", "model", *flags)
    assert ran.out.split() == expected and ("--regression" in ran.err) == (not expected)
    if expected and not flags:
        assert refsvm.load_model("model").predict([[1], [9]]).tolist() == [*map(float, expected)]


@pytest.mark.parametrize("tool", ["refsvm", "LIBLINEAR"])
def test_check_does_not_fail_a_model_on_rows_that_may_count_from_0(cli, tool):
    Path("rows").write_text("-1 1:-1\n1 1:1\n")
    Path("model").write_text(LIBLINEAR)
    if tool == "refsvm":
        problem = refsvm.SoftMargin(np.array([[0, -1], [0, 1]]), [-1, 1])
        refsvm.save_model(refsvm.solve(problem), "model", force=True)
    words = ["check", "rows", "model", "-C", 1]
    assert "--first-index 0" in cli(*words).err
    assert [cli(*words, "--first-index", first).code for first in (0, 1)] == [0, 1]
