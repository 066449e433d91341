"""`refsvm check` on files that liblinear-train writes."""

import numpy as np
import pytest

import refsvm
from tests.saved.conftest import causes, sample, tube

pytestmark = pytest.mark.slow

SOLVERS = [
    *((task, solver) for task in ("binary", "multiclass") for solver in (1, 2, 3)),
    *(("regression", solver) for solver in (11, 12, 13)),
]


@pytest.mark.parametrize("bias", [-1, 0, 1, 0.3])
@pytest.mark.parametrize(("task", "solver"), SOLVERS)
def test_a_model_passes_at_its_own_c_and_fails_at_another(
    cli, write, liblinear_train, task, solver, bias
):
    data = write("data", *sample(1, task))
    model = liblinear_train(data, f"-s {solver} -B {bias} -c 0.05 -e 1e-7")
    right = cli("check", data, model, "-C", 0.05, *tube(task))
    assert right.code == 0
    assert ("pass --intercept free" in right.out) == (bias > 0)
    wrong = cli("check", data, model, "-C", 2, "--json", *tube(task))
    assert (wrong.code, causes(wrong)) == (1, ["c_scaled"])


@pytest.mark.parametrize("labels", [(0, 1), (1, 0), (-1, 1), (1, -1)])
def test_the_larger_label_is_positive_whichever_comes_first(cli, write, liblinear_train, labels):
    data = write("data", [[-1.0], [1.0], [3.0], [4.0]], np.repeat(labels, 2))
    assert cli("check", data, liblinear_train(data, "-B 1 -e 1e-7"), "-C", 1).code == 0


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_a_class_weight_counts_as_liblinear_applies_it(cli, write, liblinear_train, task):
    X, y = sample(2, task)
    data = write("data", X, y)
    model = liblinear_train(data, f"-s 2 -B 1 -e 1e-7 -w{y.min()} 8")
    assert cli("check", data, model, "-C", 1, "--class-weight", f"{y.min()}=8").code == 0
    assert cli("check", data, model, "-C", 1, "--no-compare").code == 1


def test_a_loose_stop_names_the_tolerance_that_passes(cli, write, liblinear_train):
    data = write("data", *sample(3, n=80))
    model = liblinear_train(data, "-s 3 -B 1 -e 2")
    ran = cli("check", data, model, "-C", 1, "--json")
    assert ran.json["findings"][0]["code"] == "loose_stopping"
    assert causes(ran)[0] == "early_stop"
    assert cli("check", data, model, "-C", 1, "--tol", ran.json["achieved"]).code == 0


def test_a_free_bias_is_found_and_can_be_stated(cli, write):
    data = write("data", [[10.0], [11.0], [13.0], [14.0]], [-1, -1, 1, 1])
    header = "solver_type L2R_L1LOSS_SVC_DUAL\nnr_class 2\nlabel 1 -1\nnr_feature 1\nbias 2\n"
    model = write("model", header + "w\n1 \n-6 \n")
    assert causes(cli("check", data, model, "-C", 1, "--json")) == ["free_intercept"]
    assert cli("check", data, model, "-C", 1, "--intercept", "free").code == 0


def test_features_that_one_side_lacks_are_zero(cli, write, liblinear_train):
    X, y = sample(4)
    model = liblinear_train(write("data", X, y), "-e 1e-7")
    assert cli("check", write("shifted", X, y, first=0), model, "-C", 1).code == 0
    ran = cli("check", write("wider", np.c_[X, y], y), model, "-C", 1)
    assert ran.code == 1 and "the missing ones are taken as 0" in ran.out


def test_a_solver_without_a_kernel_is_not_suspected_of_rounding_one(cli, write, liblinear_train):
    X, y = sample(3)
    data = write("data", 1000 * X, y)
    ran = cli("check", data, liblinear_train(data, "-s 3"), "-C", 1, "--json")
    assert [each["code"] for each in ran.json["diagnosis"]] == ["early_stop"]


def test_a_file_gets_the_verdict_of_its_numbers_whether_or_not_tol_is_stated(cli, write):
    data = write("data", [[-1.0], [1.0]], [-1, 1])
    header = "solver_type L2R_L2LOSS_SVC\nnr_class 2\nlabel 1 -1\nnr_feature 1\nbias -1\nw\n"
    problem = refsvm.SoftMargin([[-1], [1]], [-1, 1], loss="squared_hinge", intercept="none")
    for w, code in ((0.801, 0), (0.84, 1)):
        model = write("model", f"{header}{w} \n")
        words = "check", data, model, "-C", 1
        assert cli(*words).code == cli(*words, "--tol", 0.002).code == code
        assert bool(refsvm.check(problem, refsvm.load_model(model))) == (code == 0)
