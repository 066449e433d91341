import json
from importlib.util import find_spec
from pathlib import Path

import pytest

from refsvm._io.data import read_data

FILES = Path(__file__).parent / "files"
RECORDED = json.loads((FILES / "recorded.json").read_text())
X = read_data(FILES / "two.svm").X

needs_onnx = pytest.mark.skipif(not find_spec("onnxruntime"), reason="needs the extra onnx")


def each(names):
    return [pytest.param(name, marks=[needs_onnx] * name.endswith(".onnx")) for name in names]


def outputs(name):
    """What the library's own runtime returned for X."""
    return {key: value for key, value in RECORDED[name].items() if key not in ("data", "flags")}


@pytest.fixture
def check(cli):
    """Run `refsvm check` on a recorded model, or on other contents in its place."""

    def run(name, *more, path=None):
        entry = RECORDED[name]
        flags = more or (entry["flags"] or "").split()
        return cli("check", FILES / entry["data"], path or FILES / name, *flags, "--json")

    return run


@pytest.fixture
def no_causes(monkeypatch):
    """Skips the search for a cause after wrong outputs, which is slow and changes no verdict."""
    monkeypatch.setattr("refsvm._api.check_predictions.causes", lambda *_: ())
