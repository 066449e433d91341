"""Files that the libraries wrote, and what their own runtimes predict from them."""

import numpy as np
import pytest

import refsvm
from refsvm._io.data import read_data
from tests.deployed.conftest import FILES, RECORDED, X, each, needs_onnx, outputs

UNDECIDED = {
    "intersection.xml": '"INTER"',
    "sigmoid.svmlight": "sigmoid",
}
UNREADABLE = "intersection.xml"
OPENCV_FAULTS = {"one-class-rounded-up.yml": "negative_alpha", "nu-svr.xml": "far_from_optimum"}
READABLE = [name for name in RECORDED if name != UNREADABLE]
RIGHT = [name for name in READABLE if name not in (*OPENCV_FAULTS, *UNDECIDED, "sgd.onnx")]


@pytest.mark.parametrize("name", each(RIGHT))
def test_a_right_model_passes_with_each_support_vector_on_its_row(check, name):
    ran = check(name)
    assert ran.code == 0, ran.out
    notes = " ".join(ran.json["model"]["notes"])
    assert "not training rows" not in notes and "another order" not in notes
    assert ("float32, which moves f" in notes) == (
        ran.json["model"]["format"] in ("onnx", "opencv")
    )


@pytest.mark.parametrize(
    "name", each(["svc.onnx", "svc-scaled.onnx", "linear-svc.onnx", "svc.xml", "rbf.svmlight"])
)
def test_it_fails_under_another_cost(check, name):
    assert check(name, "-C", "0.25", "--no-compare").code == 1


@pytest.mark.parametrize("name", OPENCV_FAULTS)
def test_opencvs_own_faults_are_found(check, name):
    """Its one-class file holds an alpha of -0.4. Its nu-SVR has w1 = 1.17, and LIBSVM's 1.02."""
    ran = check(name, "--no-compare")
    assert ran.code == 1 and OPENCV_FAULTS[name] in [each["code"] for each in ran.json["findings"]]


@pytest.mark.parametrize("name", each(UNDECIDED))
def test_what_is_out_of_scope_is_undecided_by_name(check, name):
    ran = check(name)
    assert ran.code == 3 and UNDECIDED[name] in ran.json["findings"][0]["message"]


def test_a_kernel_that_refsvm_lacks_gives_no_predictions(cli):
    assert cli("predict", FILES / "two.svm", FILES / UNREADABLE).code == 3
    assert refsvm.check_predictions(FILES / UNREADABLE, X, labels=[1] * 24).verdict == "undecided"
    with pytest.raises(refsvm.UndecidedError, match="INTER"):
        refsvm.load_model(FILES / UNREADABLE)


@pytest.mark.parametrize("name", each(READABLE))
def test_the_loaded_model_predicts_as_the_library_does(name):
    model, theirs = refsvm.load_model(FILES / name), outputs(name)
    report = refsvm.check_predictions(model, X, tol=2e-5, **theirs)
    assert report, report
    f = model.decision_function(X)
    if "decision" in theirs and f.ndim == 1:
        column = int(name == "sgd.onnx")  # Its scores are -f and f.
        assert np.reshape(theirs["decision"], (len(X), -1))[:, column] == pytest.approx(f, abs=2e-5)
    if "labels" in theirs and name != "platt.libsvm":
        is_clear = abs(f.reshape(len(X), -1)).min(axis=1) > 2e-5
        assert (model.predict(X) == theirs["labels"])[is_clear].all() and is_clear.sum() > 5


@pytest.mark.parametrize(
    "name",
    each(["svc-words.onnx", "svc-scaled.onnx", "linear.yml", "three.libsvm", "three.liblinear"]),
)
def test_predict_prints_the_librarys_labels(cli, name):
    ran = cli("predict", FILES / RECORDED[name]["data"], FILES / name)
    due = [x if isinstance(x, str) else f"{x:g}" for x in RECORDED[name]["labels"]]
    assert ran.code == 0 and ran.out.split() == due


@pytest.mark.parametrize(
    "words", [("line.svm", "svr.svmlight"), ("two.svm", "rbf.svmlight", "--values")]
)
def test_predict_prints_values(cli, words):
    ran = cli("predict", FILES / words[0], FILES / words[1], *words[2:])
    assert list(map(float, ran.out.split())) == pytest.approx(
        outputs(words[1])["decision"], abs=2e-5
    )


def test_a_file_of_numbered_features_goes_with_wider_data():
    model, y = refsvm.load_model(FILES / "rbf.svmlight"), read_data(FILES / "two.svm").y
    f = model.decision_function(X) - model.b
    wider = model.decision_function(np.c_[X, np.ones(len(X))]) - model.b
    assert wider == pytest.approx(f * np.exp(-0.3))
    problem = refsvm.SoftMargin(np.c_[X, np.zeros(len(X))], y, C=2, kernel=refsvm.RBF(gamma=0.3))
    assert refsvm.check(problem, model)


@pytest.mark.parametrize("name", ["svc.xml", "rbf.svmlight"])
def test_a_tools_own_order_of_vectors_is_not_taken_for_reordered_rows(name):
    model, y = refsvm.load_model(FILES / name), read_data(FILES / "two.svm").y
    report = refsvm.check(refsvm.SoftMargin(X, y, C=2, kernel=model.kernel), model)
    assert report and "another order" not in str(report)


def test_a_precomputed_libsvm_model_predicts(cli, tmp_path):
    header = "svm_type c_svc\nkernel_type precomputed\nnr_class 2\ntotal_sv 2\nrho 2\n"
    (model := tmp_path / "m").write_text(f"{header}label 1 -1\nnr_sv 1 1\nSV\n.5 0:3 \n-.5 0:2 \n")
    (data := tmp_path / "d").write_text("1 0:1 1:0 2:5 3:15 4:20\n")
    assert cli("predict", data, model, "--values").out == "3.0\n"
    assert refsvm.load_model(model).decision_function([[0, 5, 15, 20]]) == [3]


@needs_onnx
def test_a_scaled_model_is_checked_on_the_scaled_rows_only():
    scaled, y = refsvm.load_model(FILES / "svc-scaled.onnx"), read_data(FILES / "two.svm").y
    problem = refsvm.SoftMargin(scaled.transform(X), y, kernel=scaled.model.kernel)
    assert refsvm.check(problem, scaled.model)
    with pytest.raises(refsvm.InputError, match="behind a scaler"):
        refsvm.check(problem, scaled)


def test_data_of_another_width_is_refused(cli, tmp_path):
    (data := tmp_path / "wide.svm").write_text("1 1:1 4:1\n-1 1:2\n")
    for verb in ("check", "predict"):
        assert "has 3 features, and" in cli(verb, data, FILES / "svc.xml").err


def test_transduction_is_undecided(cli, tmp_path):
    (data := tmp_path / "d").write_text((FILES / "two.svm").read_text() + "0 1:1\n")
    ran = cli("check", data, FILES / "rbf.svmlight", "-C", "2")
    assert ran.code == 3 and "transduction" in ran.out


@pytest.mark.parametrize("name", ["three.libsvm", "three.liblinear", "rbf.svmlight"])
def test_comment_lines_above_a_model_are_skipped(check, tmp_path, name):
    (path := tmp_path / "m").write_text("# saved by a trainer\n\n#\n" + (FILES / name).read_text())
    assert check(name, path=path).code == 0
