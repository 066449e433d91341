"""Graphs that skl2onnx wrote, changed by hand."""

import sys

import numpy as np
import pytest

import refsvm
from tests.deployed.conftest import FILES, X

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")


@pytest.fixture
def save(tmp_path):
    def run(model):
        (tmp_path / "m.onnx").write_bytes(model.SerializeToString())
        return tmp_path / "m.onnx"

    return run


def floats(model, name):
    return next(a for node in model.graph.node for a in node.attribute if a.name == name).floats


@pytest.mark.parametrize(
    "name, operator, inputs, attributes",
    [
        ("svr-scaled", "Mul", ["variable", "Mu_Mulcst"], {}),
        ("svr-scaled", "Cast", ["variable"], {"to": 7}),
        ("svr-scaled", "Identity", ["variable"], {"domain": "mine"}),
        ("svc-ovr", "Neg", ["label"], {}),
        ("svc", "SVMRegressor", ["X"], {"domain": "ai.onnx.ml"}),
    ],
)
def test_an_operator_that_changes_the_answer_is_named(save, name, operator, inputs, attributes):
    model = onnx.load(FILES / f"{name}.onnx")
    model.graph.node.append(onnx.helper.make_node(operator, inputs, ["changed"], **attributes))
    model.graph.output[0].name = "changed"
    with pytest.raises(refsvm.UndecidedError, match=f'uses .*{operator}"'):
        refsvm.load_model(save(model))


def test_normalised_scores_do_not_change_the_model(check, save):
    model = onnx.load(FILES / "linear-svc-three.onnx")
    node = onnx.helper.make_node("Normalizer", ["probabilities"], ["p"], domain="ai.onnx.ml")
    model.graph.node.append(node)
    model.graph.output[1].name = "p"
    assert check("linear-svc-three.onnx", path=save(model)).code == 0


def test_external_data_is_refused_though_it_is_there(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = onnx.load(FILES / "svr-scaled.onnx")
    for tensor in model.graph.initializer:
        tensor.CopyFrom(
            onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor), tensor.name)
        )
    onnx.save(model, "m.onnx", save_as_external_data=True, location="data", size_threshold=0)
    assert (tmp_path / "data").exists()
    with pytest.raises(refsvm.InputError, match="in another file"):
        refsvm.load_model("m.onnx")


def test_sizes_that_the_file_does_not_back_are_refused(save):
    model = onnx.load(FILES / "svr-scaled.onnx")
    model.graph.initializer[0].dims[0] = 10**12
    with pytest.raises(refsvm.InputError, match="does not have the size"):
        refsvm.load_model(save(model))
    model = onnx.load(FILES / "svc.onnx")
    floats(model, "coefficients").pop()
    with pytest.raises(refsvm.InputError, match='"coefficients" has 11 values, and needs 12'):
        refsvm.load_model(save(model))


def test_a_cycle_is_refused(save):
    model = onnx.load(FILES / "svc-scaled.onnx")
    model.graph.node[0].input[0] = model.graph.node[0].output[0]
    with pytest.raises(refsvm.InputError, match="its own output"):
        refsvm.load_model(save(model))


def test_a_slope_of_the_wrong_sign_is_reported(check, save):
    model = onnx.load(FILES / "svc-platt.onnx")
    assert "wrong sign" not in check("svc-platt.onnx").out
    floats(model, "prob_a")[0] *= -1
    assert "slope has the wrong sign" in check("svc-platt.onnx", path=save(model)).out
    labels = refsvm.load_model(save(model)).predict(X)
    assert "wrong sign" in refsvm.check_predictions(save(model), X, labels=labels).notes[0]


@pytest.mark.parametrize("name", ["svc", "svc-scaled"])
def test_a_vector_that_is_off_by_more_than_rounding_is_no_row(check, save, name):
    model = onnx.load(FILES / f"{name}.onnx")
    floats(model, "support_vectors")[0] += 1e-4
    assert "are not training rows" in check(f"{name}.onnx", path=save(model)).out


def test_float32_is_blamed_where_it_breaks_the_model(cli, save, tmp_path):
    """The RBF kernel does not see an offset, so the model is right until it is rounded."""
    model, rows = onnx.load(FILES / "svc.onnx"), np.loadtxt(FILES / "two.svm", str)
    vectors = np.reshape(floats(model, "support_vectors"), (-1, 3))
    floats(model, "support_vectors")[:] = (vectors + 1e6).ravel()
    np.savez(tmp_path / "far.npz", X=X + 1e6, y=rows[:, 0].astype(int))
    ran = cli("check", tmp_path / "far.npz", save(model), "-C", "2", "--json")
    assert ran.code == 1 and ran.json["diagnosis"][0]["code"] == "saved_rounding"
    assert 2e-3 < float(ran.json["model"]["notes"][-1].split()[-1]) < 1


def test_the_extra_is_named_where_onnx_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(refsvm.InputError, match=r"\[onnx\] extra"):
        refsvm.load_model(FILES / "svc.onnx")
