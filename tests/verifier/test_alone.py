"""verifier.py as a program: it needs nothing else, and reads only what it should."""

import ast
import gzip
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from refsvm import verifier
from tests.verifier.judges import BAD_INPUT, FAIL, PASS, UNDECIDED, ours

SOURCE = Path(verifier.__file__)
TEXT = """{"format_version": 1, "kind": "optimum", "objective": {"lower": 0.5, "upper": 0.5},
"problem": {"type": "hard_margin", "kernel": {"type": "linear"}, "y": [-1, 1], "X": [[-1], [1]]},
"witness": {"alpha": [0.5, 0.5]}}"""


def edited(old, new):
    assert old in TEXT
    return TEXT.replace(old, new, 1).encode()


def test_it_imports_only_the_standard_library_and_computes_with_no_float():
    nodes = list(ast.walk(ast.parse(SOURCE.read_text())))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {each.name for node in nodes if isinstance(node, ast.Import) for each in node.names}
    assert {name.partition(".")[0] for name in modules} <= sys.stdlib_module_names
    assert not any(isinstance(getattr(node, "value", None), float) for node in nodes)
    assert "float" not in {node.id for node in nodes if isinstance(node, ast.Name)}


def test_it_runs_in_the_package_and_when_copied_beside_namesakes_of_standard_modules(tmp_path):
    copy = shutil.copy(SOURCE, tmp_path)
    for name in ("json", "fractions", "gzip"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit(9)")
    for script, data, code in [
        (SOURCE, TEXT.encode(), PASS),
        (copy, edited('"upper": 0.5', '"upper": 0.4'), FAIL),
    ]:
        command = [sys.executable, "-E", "-S", script, "-"]
        ran = subprocess.run(command, input=data, capture_output=True, cwd=Path(script).parent)
        assert (ran.returncode, ran.stderr) == (code, b"")
        assert b"hard_margin" in ran.stdout and b"2 x 1" in ran.stdout


def test_a_byte_order_mark_gzip_and_crlf_change_nothing(tmp_path):
    marked = TEXT.replace("\n", "\r\n").encode("utf-8-sig")
    assert ours(marked, tmp_path) == ours(gzip.compress(marked), tmp_path) == PASS


BAD = {
    "is repeated": edited('"lower": 0.5', '"lower": 9, "l\\u006fwer": 0.5'),
    'the key "note"': edited('"alpha"', '"note": 1, "alpha"'),
    "NaN is not": edited("[1]]", "[NaN]]"),
    "-Infinity is not": edited('"lower": 0.5', '"lower": -Infinity'),
    "range of float64": edited("[1]]", "[1.8e308]]"),
    "1e999999999999 is beyond": edited("[1]]", "[1e999999999999]]"),
    "problem.X[1][0] must be a number": edited("[1]]", "[true]]"),
    "witness[0].alpha[0]": edited("[0.5, 0.5]", '["1/0", 0.5]'),
    "100,000 digits": edited("[1]]", f'["{"7" * 100_001}"]]'),
    "4300 digits": edited("[1]]", f"[{'7' * 4301}]]"),
    "format_version must be": edited(": 1,", ": 4,"),
    '"model"': edited('"optimum"', '"model"'),
    "mixes text": edited("[-1, 1]", '[-1, "1"]'),
    "problem.y[0]": edited("[-1, 1]", '["\\ud800", "a"]'),
    "line 3": TEXT.encode()[:-1],
    "UTF-8": TEXT.encode("utf-16"),
    "recursion": b"[" * 10**5,
    "cannot be read": gzip.compress(TEXT.encode())[:-9],
    "JSON object": b"[]",
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_input_is_refused_with_its_cause(cause, tmp_path, capsys):
    assert ours(BAD[cause], tmp_path) == BAD_INPUT
    assert cause in capsys.readouterr().err


def test_a_missing_file_or_argument_is_bad_input(tmp_path):
    assert verifier.main([str(tmp_path / "none")]) == verifier.main([]) == BAD_INPUT


@pytest.mark.parametrize("step, expected", [(0, PASS), (1, FAIL)])
def test_large_integers_in_sparse_rows_stand_for_themselves(step, expected, tmp_path):
    document = json.loads(edited('"optimum"', '"not_separable"')) | {"objective": None}
    sparse = {"columns": 2**31, "indptr": [0, 1, 2], "indices": [5, 5]}
    document["problem"]["X"] = sparse | {"data": [2**53, 2**53 + step]}
    assert ours(document, tmp_path) == expected


def test_large_integers_are_distinct_labels(tmp_path):
    """The three pairs lie 1, 2 and 1 apart, so their optima are 2, 1/2 and 2."""
    document = json.loads(TEXT) | {"objective": {"lower": 4.5, "upper": 4.5}}
    document["problem"] |= {"type": "one_vs_one", "X": [[0], [1], [2]], "y": [1, 2**63, 2**63 + 1]}
    document["problem"] |= {"C": 9, "loss": "hinge", "intercept": "free", "intercept_scaling": 1}
    document["witness"] = [{"alpha": [alpha, alpha]} for alpha in (2, 0.5, 2)]
    assert ours(document, tmp_path) == PASS


def test_text_from_the_file_cannot_command_a_terminal(tmp_path, capsys):
    text = json.dumps("\x1b[2J\x7f\x9b\u202e\nPASS")
    assert ours(edited("[-1, 1]", f'["", {text}]'), tmp_path) == PASS
    assert ours(edited('"alpha"', f'{text}: 1, "alpha"'), tmp_path) == BAD_INPUT
    assert ours(edited('"linear"', text), tmp_path) == BAD_INPUT
    lines = "".join(capsys.readouterr()).split("\n")
    assert all(line.isprintable() and line.isascii() for line in lines)
    assert sum(line.startswith("PASS") for line in lines) == 1


def test_input_past_a_limit_is_undecided(tmp_path, capsys):
    many_rows = json.loads(TEXT) | {"witness": {"alpha": [1] * 200, "bits": 16_384}}
    many_rows["problem"] |= {"X": [[k] for k in range(200)], "y": [-1, 1] * 100}
    long_fractions = many_rows | {"witness": {"alpha": [f"1/{10**999 + k}" for k in range(200)]}}
    kernel = {"kernel": {"type": "rbf", "gamma": 1}}
    long_cost = {"type": "hinge", "lam": "7" * 99_000}
    for document, limit in [
        (gzip.compress(b" " * (verifier.MAX_BYTES + 1), 1), verifier.MAX_BYTES),
        (json.dumps(["7" * 99_000] * 51).encode(), verifier.MAX_TOTAL_DIGITS),
        (long_fractions, verifier.MAX_STEPS),
        (many_rows | {"problem": many_rows["problem"] | long_cost}, verifier.MAX_STEPS),
        (many_rows | {"problem": many_rows["problem"] | kernel}, verifier.MAX_STEPS),
    ]:
        assert ours(document, tmp_path) == UNDECIDED
        assert f"{limit:,}" in capsys.readouterr().out
