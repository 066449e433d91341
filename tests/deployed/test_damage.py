"""Damaged, oversized and unusual files: a clear error or `undecided`, and nothing run or read."""

import numpy as np
import pytest

import refsvm
from refsvm._io import limits
from tests.deployed.conftest import FILES, X, each

SAMPLES = ["svc-scaled.onnx", "svc-ovr.onnx", "svc.xml", "weighted.yml", "rbf.svmlight"]


@pytest.fixture
def load(tmp_path):
    def run(contents):
        (tmp_path / "m").write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return refsvm.load_model(tmp_path / "m")

    return run


@pytest.mark.parametrize("name", each(SAMPLES))
def test_a_file_that_is_cut_short_is_refused_or_whole(load, name):
    stored = (FILES / name).read_bytes()
    f = load(stored).decision_function(X)
    for size in [*range(1, len(stored), len(stored) // 25), *range(len(stored) - 25, len(stored))]:
        try:
            model = load(stored[:size])
        except refsvm.InputError:
            continue
        assert (model.decision_function(X) == f).all(), size


@pytest.mark.parametrize("name", each(SAMPLES))
def test_a_changed_byte_raises_only_refsvms_errors(load, name):
    stored, rng, refused = (FILES / name).read_bytes(), np.random.default_rng(0), 0
    for place in rng.integers(len(stored), size=50):
        try:
            load(stored[:place] + bytes([rng.integers(128)]) + stored[place + 1 :])
        except refsvm.RefsvmError:
            refused += 1
    assert refused


@pytest.mark.parametrize(
    "name, old, new, message",
    [
        ("svc.xml", "?>", '?><!DOCTYPE a [<!ENTITY b "c">]>', "line 1: has a DOCTYPE"),
        ("svc.xml", "<format>", "<a>" * 99 + "<format>", "nested more than 16"),
        ("svc.xml", "<var_count>3", "<var_count>2000000000", "has 3 values, and needs 2,000,000"),
        ("svc.xml", "<sv_total>", "<sv_total>9999", "values, and needs 999,9"),
        ("svc.xml", "<class_count>2", "<class_count>99999", "has 2 values, and needs 99,999"),
        ("svc.xml", "<var_count>3", "<var_count>3000000000", "from 1 to 2,147,483,647, not 3"),
        ("svc.xml", "<var_count>3", "<var_count>3.5", "needs whole numbers"),
        ("svc.xml", "<gamma>0.5", "<gamma>.Nan", 'in "gamma", ".Nan" is not a number'),
        ("svc.xml", "svmType>", "kind>", "must hold one trained SVM"),
        ("svr.yml", "format: 3", "format: &a [1]\n   more: *a", "line 5: has an alias"),
        ("svr.yml", "format: 3", "format: " + "[" * 20 + "]" * 20, "nested more than 16"),
        ("svr.yml", "C: 2.", "C: !!python/object/apply:print [x]", '"x" is not a number'),
        ("svr.yml", "RBF", "rbf", 'line 7: "rbf" is not a known type'),
        ("svr.yml", "C: 2.", "C: 2.\n   C: 3.", '"C" appears twice'),
        ("linear.yml", "index: [ 2 ]", "index: [ 3 ]", "from 0 to 2, not 3"),
        ("rbf.svmlight", "13 # number of sup", "999999999999 # ", "It was cut short"),
        ("rbf.svmlight", " 3:", " 4:", "has feature 4, and this model's are numbered from 1 to 3"),
        ("rbf.svmlight", "2 # kernel type", "7 #", 'line 2: "7" is not a known kernel type'),
        ("platt.libsvm", "probB ", "probB 1 ", '"probB" has 4 values, and needs 3'),
    ],
)
def test_the_error_names_the_cause(load, name, old, new, message):
    with pytest.raises(refsvm.InputError, match=message):
        load((FILES / name).read_text().replace(old, new))


def test_a_file_over_the_limit_is_not_read(tmp_path):
    with open(tmp_path / "m", "wb") as stream:
        stream.write((FILES / "svc.onnx").read_bytes())
        stream.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(refsvm.InputError, match="over refsvm's limit"):
        refsvm.load_model(tmp_path / "m")
