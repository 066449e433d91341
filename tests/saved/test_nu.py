"""LIBSVM's -s 1, 2 and 4, LIBLINEAR's -s 21, and refsvm's own files of the nu forms."""

import numpy as np
import pytest

import refsvm
from tests.saved.conftest import sample

ONE_CLASS_FILE = """solver_type ONECLASS_SVM
nr_class 2
nr_feature 1
bias -1
rho {rho}
w
2
"""


@pytest.mark.parametrize(
    "options, task, flags",
    [
        ("-s 1", "binary", []),
        ("-s 1 -t 0", "multiclass", []),
        ("-s 2", "regression", []),
        ("-s 4 -c 3", "regression", ["-C", 3]),
    ],
)
def test_a_libsvm_model_passes_at_its_own_nu_alone(cli, write, svm_train, options, task, flags):
    data = write("data", *sample(12, task))
    model = svm_train(data, f"{options} -n 0.6")
    assert cli("check", data, model, "--nu", 0.6, *flags).code == 0
    assert cli("check", data, model, "--nu", 0.55, *flags, "--no-compare").code == 1
    ran = cli("check", data, model, *flags)
    assert ran.code == 2 and "Missing option --nu" in ran.err


@pytest.mark.parametrize("rho, nu, code", [(3, "3/8", 1), (4, "3/8", 0), (4, "1/2", 1)])
def test_liblinears_one_class_model_needs_no_labels(cli, write, rho, nu, code):
    """The alphas are 1 and 1/2 on the two lowest rows, so w = 2, and f is 0 at x = 2."""
    data, model = write("data.csv", "x\n1\n2\n3\n4\n"), write("m", ONE_CLASS_FILE.format(rho=rho))
    assert cli("check", data, model, "--nu", nu, "--no-compare").code == code


@pytest.mark.parametrize(
    "task, flags",
    [
        ("binary", []),
        ("multiclass", ["--multiclass", "ovo"]),
        ("regression", ["--regression", "-C", 1]),
        ("binary", ["--one-class"]),
    ],
)
def test_a_solved_model_verifies_predicts_and_passes(cli, write, tmp_path, task, flags):
    data, model, proof = write("data", *sample(3, task, n=20)), tmp_path / "m", tmp_path / "p"
    kernel, outputs = ["--kernel", "rbf", "--gamma", 1], ["--model", model, "--certificate", proof]
    ran = cli("solve", data, "--nu", 0.37, *flags, *kernel, *outputs, "--explain")
    assert ran.code == 0 and "nu = 0.37" in ran.out
    assert cli("verify", proof, "--data", data).code == 0
    new = write("new", *sample(4, task, n=9))
    assert all(cli("predict", new, model, "--json").json["settled"])
    stated = ["--nu", 0.37, *flags[1:] * (task == "regression")]
    assert cli("check", data, model, *stated).code == 0
    refsvm.save_model(refsvm.load_model(model), tmp_path / "bare")
    assert cli("check", data, tmp_path / "bare", *stated).code == 0


def test_every_column_of_a_one_class_table_is_a_feature_unless_it_is_a_label(cli, write):
    for header, columns in [("a,b,c", 3), ("a,b,label", 2)]:
        data = write("data.csv", f"{header}\n1,2,1\n2,1,0\n3,3,1\n")
        assert f"{columns} features" in cli("solve", data, "--one-class").out


def test_an_infeasible_nu_is_refused_and_a_trivial_one_is_named(cli, write):
    data = write("data", np.array([[1], [2], [3], [4], [5]]), [1, -1, 1, -1, 1])
    ran = cli("solve", data, "--nu", 0.9)
    assert ran.code == 2 and "The largest feasible nu is 0.8." in ran.err
    ran = cli("solve", data, "--nu", 0.1, "--json")
    assert ran.code == 0 and "trivial" in ran.json["notes"][0]
    assert ran.json["objective"]["upper"] == 0 and ran.json["intercept"] is None
