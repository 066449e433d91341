"""Flags that cannot be followed end with exit code 2 and their cause."""

from pathlib import Path

import pytest

FILES = {
    "data": "-1 1:0\n1 1:1\n-1 1:0.25\n1 1:2\n",
    "costs": "-1 cost:2 1:0\n1 1:1\n",
    "debts": "-1 1:0\n1 cost:-1 1:1\n",
    "kernel": "-1 0:1 1:2 2:1\n1 0:2 1:1 2:2\n",
    "alike": "1 1:0\n1 1:1\n",
}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("solve data --penalty elasticnet", "needs --l1-ratio"),
        ("solve data --nu 0.5 --multiclass ovr", "--multiclass ovr does not go with --nu."),
        ("solve data --class-weight 1", "is not LABEL=WEIGHT"),
        ("solve data --class-weight 1=x", '--class-weight: "x" is not a number'),
        ("solve costs --lam 1", "which --lam cannot"),
        ("solve debts", "line 2: for the cost, -1 is negative"),
        ("solve kernel --kernel linear", "holds a precomputed kernel"),
        ("solve alike", "only one class"),
        ("check - - -C 1", "Only one file can come from standard input"),
        ("check data model -C 1 --junit -", "--junit needs a file"),
        ("check data alike -C 1", "is not the start of a model file"),
        ("predict model data", "The first file is a model"),
        ("predict data model --tol 1", "need --against"),
        ("predict data model --regression", "states its own task"),
        pytest.param(f"tune data --folds {'9' * 5000}", "--folds takes a count", id="long count"),
    ],
)
def test_a_refusal_names_its_cause(cli, tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    for name, contents in FILES.items():
        Path(name).write_text(contents)
    assert cli("solve", "data", "--model", "model").code == 0
    ran = cli(*words.split())
    assert ran.code == 2 and cause in ran.err
