"""Crammer-Singer on the command line, and LIBLINEAR's -s 4."""

import pytest

import refsvm
from tests.scored.problems import blobs


@pytest.mark.parametrize("classes, flags", [(2, "-B 2"), (3, "")])
def test_liblinear_passes_with_its_weights_and_fails_without(
    cli, write, liblinear_train, classes, flags
):
    X, y = blobs(30, 2, classes)
    data = write("data", X, 5 - y)
    model = liblinear_train(data, f"-s 4 -c 0.5 -w4 3 -e 1e-6 {flags}")
    assert cli("check", data, model, "-C", 0.5, "--class-weight", "4=3", "--tol", 1e-4).code == 0
    assert cli("check", data, model, "-C", 0.5, "--tol", 2e-3, "--no-compare").code == 1


def test_a_solution_is_saved_verified_checked_explained_and_applied(cli, write, tmp_path):
    data, model, proof = write("data", *blobs(15)), tmp_path / "m.json", tmp_path / "c.json"
    flags = "--multiclass", "cs", "--intercept", "penalized", "-C", 2, "--explain"
    ran = cli("solve", data, *flags, "--model", model, "--certificate", proof, "--json")
    assert ran.code == 0 and len(ran.json["parts"]) == 3 and "against" in ran.json["explanation"]
    assert cli("verify", proof, "--data", data).code == 0
    assert "Crammer-Singer" in (ran := cli("check", data, model, "-C", 2)).out and ran.code == 0
    assert cli("predict", data, model).code == 0
    assert "linear kernel" in cli("solve", data, *flags, "--kernel", "rbf", "--gamma", 1).err


def test_a_default_fit_needs_a_stated_tolerance(cli, write, liblinear_train):
    data = write("data", *blobs(60, 8, 5))
    model = liblinear_train(data, "-s 4")
    assert cli("check", data, model, "-C", 1, "--no-compare").code == 1
    assert cli("check", data, model, "-C", 1, "--tol", 0.2).code == 0
    assert cli("check", data, model, "-C", 0.1, "--tol", 0.2, "--no-compare").code == 1


def test_a_model_saved_without_its_problem_is_judged_as_the_flag_says(cli, write, tmp_path):
    X, y = blobs(15)
    data, model = write("data", X, y), tmp_path / "m.json"
    solution = refsvm.solve(refsvm.CrammerSinger(X, y))
    assert all(b.lower == b.upper == 0 for b in solution.intercepts)
    refsvm.save_model(solution.model, model)
    assert cli("check", data, model, "-C", 1, "--multiclass", "cs").code == 0
    assert cli("check", data, model, "-C", 1, "--no-compare").code == 1
    refsvm.save_model(refsvm.solve(refsvm.OneVsOne(X, y)).model, model)
    assert "no Crammer-Singer" in cli("check", data, model, "-C", 1, "--multiclass", "cs").err


def test_verify_refuses_a_flag_for_data_that_it_was_not_given(cli):
    ran = cli("verify", "proof.json", "--label", "kind")
    assert ran.code == 2 and "need --data" in ran.err
