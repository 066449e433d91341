"""What was released stays. docs/contributing.md says how to add to these lists."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

from tests.surface.listing import codes, source_nodes, surface

HERE = Path(__file__).parent
DOCS = HERE.parents[1] / "docs"


def lines(name):
    return (HERE / name).read_text(encoding="utf-8").splitlines()


def test_names_signatures_and_flags_are_the_released_ones():
    assert surface() == lines("surface.txt")


def test_every_released_code_is_in_the_source_and_the_docs():
    written = {node.value for node in source_nodes() if isinstance(node, ast.Constant)}
    manual = "".join(path.read_text(encoding="utf-8") for path in DOCS.glob("*.md"))
    assert [code for code in lines("codes.txt") if code not in written] == []
    assert [code for code in lines("codes.txt") if f"`{code}`" not in manual] == []


def test_no_code_is_missing_from_the_list():
    found = set(codes())
    assert {"precision", "inside_margin", "c_scaled", "negated_b"} <= found
    assert found - set(lines("codes.txt")) == set()


def key_paths(value, path):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from key_paths(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from key_paths(inner, f"{path}[]")


def test_json_keys_and_exit_codes_are_the_released_ones(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("two.csv").write_text("x,label\n-2,a\n0.5,a\n0.25,b\n2,b\n3,b\n")
    Path("three.svm").write_text("1 1:-2\n2 1:0.5\n3 1:2\n")
    runs = {
        "solve two.csv --certificate proof.json --model two.json --explain": 0,
        "solve two.csv --hard": 1,
        "solve absent.csv": 2,
        "solve two.csv --kernel poly --degree 3 --coef0 -1": 3,
        "solve three.svm --multiclass ovo --model three.json": 0,
        "verify proof.json": 0,
        "check two.csv two.json -C 0.125": 1,
        "predict two.csv two.json": 0,
        "prove 1": 0,
    }
    found = set()
    for line, code in runs.items():
        ran = cli(*line.split(), "--json")
        assert ran.code == code, line
        found.update(key_paths(ran.json, line.split()[0]))
    assert sorted(found) == lines("json_keys.txt")


@pytest.mark.parametrize(
    "work",
    ["", "p = r.SoftMargin([[0], [1]], [0, 1]); r.check(p, r.Model.from_dual(p, [-1, 1], 0))"],
)
def test_importing_and_checking_load_no_heavy_library(work):
    script = f"import sys, refsvm as r\n{work}\nprint(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    heavy = {"cvxpy", "sympy", "z3", "numba", "hypothesis", "matplotlib", "sklearn"}
    assert heavy.isdisjoint(loaded.decode().split())
