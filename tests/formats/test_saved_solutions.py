"""A saved solution holds no more data than prediction needs, and its bounds hold every optimum."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

import refsvm
from refsvm._api.saving import predictions, saved_solution
from refsvm._io.model_json import encode_model, parse_model
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.rules.neighbourhood import neighbourhoods
from tests.problems import overlapping

X, y = overlapping(rows=18)
NEW, three = overlapping(seed=1, rows=40)[0] * 3, np.arange(18) % 3
RBF, SQUARE = refsvm.RBF(gamma=0.5), refsvm.Polynomial(2, coef0=1)
PROBLEMS = {
    "linear": refsvm.SoftMargin(X, y),
    "offset": refsvm.SoftMargin(X + 1e9, y),
    "sparse": refsvm.Hinge(csr_array(X), y, lam=0.5),
    "rbf": refsvm.HardMargin(X, y, kernel=RBF),
    "penalized": refsvm.SoftMargin(X + 9, y, intercept="penalized", loss="squared_hinge"),
    "regression": refsvm.Regression(X, X[:, 0] ** 2, kernel=SQUARE),
    "nu": refsvm.NuSoftMargin(X + 9, y, nu=0.7),
    "nu, rbf": refsvm.NuSoftMargin(X, y, nu=0.5, kernel=RBF),
    "nu-regression": refsvm.NuRegression(X, X[:, 0] ** 2, nu=0.5),
    "one class": refsvm.OneClass(X + 9, nu=0.3),
    "l1": refsvm.SoftMargin(X + 9, y, penalty="l1", loss="logistic"),
    "pairs": refsvm.OneVsOne(X, three, C=3),
    "Crammer-Singer": refsvm.CrammerSinger(X, three),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_stored_bounds_are_narrow_and_hold_the_optimum(name):
    problem, points = PROBLEMS[name], NEW + 1e9 * (name == "offset")
    solution = refsvm.solve(problem)
    saved = parse_model(encode_model(saved_solution(solution)), "model")
    lower, upper = (
        end.reshape(len(NEW), -1)
        for end in refsvm.solve(problem, rtol=1e-20).decision_bounds(points)
    )
    found = predictions(saved, points)
    assert (found.lower <= lower + 1e-9).all() and (upper - 1e-9 <= found.upper).all()
    assert ((found.upper - found.lower) - (upper - lower)).max() < 0.01
    assert found.decision.ravel() == pytest.approx(solution.model.decision_function(points).ravel())
    proven = predictions(saved.with_certificate(solution.certificate), points)
    assert (proven.lower <= upper).all() and (lower <= proven.upper).all()
    assert refsvm.check(problem, saved.model)


@pytest.mark.parametrize("name", ["linear", "sparse", "regression", "nu", "nu, rbf", "l1"])
@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_the_bounds_hold_from_a_rough_witness_and_a_wrong_model(name, form):
    problem = PROBLEMS[name]
    rough = refsvm.solve(problem, rtol=1e-2)
    wrong = replace(rough.model, coef=rough.model.coef * 1.5, b=0.25)
    anchor = np.full(X.shape[1], 2.0) if problem.kernel == refsvm.Linear() else None
    (near,) = neighbourhoods(rough._enclosure, wrong, anchor)
    f = near.decision(wrong, form(NEW), ExactTier())
    lower, upper = refsvm.solve(problem, rtol=1e-14).decision_bounds(NEW)
    assert all(map(float.__le__, map(float, f.lo), lower)) and all(
        map(float.__ge__, map(float, f.hi), upper)
    )


@pytest.mark.parametrize("name", PROBLEMS)
def test_no_row_is_in_the_file_but_a_kernels_support_vectors(name):
    problem = PROBLEMS[name]
    solution = refsvm.solve(problem)
    text, rows = encode_model(saved_solution(solution)).decode(), csr_array(problem.X).toarray()
    shown = [k for k, row in enumerate(rows.tolist()) if any(repr(x) in text for x in row)]
    assert shown == ([] if problem.kernel == refsvm.Linear() else solution.model.rows.tolist())


def test_a_model_whose_bounds_are_beyond_floats_can_be_loaded(tmp_path):
    problem = refsvm.Regression([[0], [1], [3], [4]], [-(10**400)] * 2 + [10**400] * 2)
    solution = refsvm.solve(problem)
    refsvm.save_model(solution, tmp_path / "model")
    assert refsvm.load_model(tmp_path / "model").coef.tolist() == [6]
    assert not predictions(saved_solution(solution), np.ones((1, 1))).settled.any()


def test_a_wide_model_is_a_sparse_w(cli, tmp_path):
    data, model = tmp_path / "data", tmp_path / "model"
    data.write_text("1 1:0.123 9000000:1\n-1 1:-1 5:0.456\n1 7:0.789\n")
    assert cli("solve", data, "--model", model).code == 0
    assert len(model.read_text()) < 1000 and "0.123," not in model.read_text()
    ran = cli("check", data, model, "-C", 1)
    assert ran.code == 0 and "not training rows" not in ran.out
    assert cli("check", data, model, "-C", 0.1).code == 1


def test_a_certificate_overrules_the_stored_bounds_and_must_be_the_models(
    cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train").write_text("-1 1:0\n1 1:1\n")
    (tmp_path / "new").write_text("1 1:0.75\n")
    cli("solve", "train", "--model", "model", "--certificate", "proof")
    stored = json.loads((tmp_path / "model").read_text())
    stored["origin"]["bounds"][0] = {"radius": 0, "shift": [0, 0]}
    (tmp_path / "model").write_text(json.dumps(stored))
    assert cli("predict", "new", "model").out == "1\n"
    assert cli("predict", "new", "model", "--certificate", "proof").out == "1\tunsettled\n"
    cli("solve", "train", "-C", 9, "--certificate", "proof")
    ran = cli("predict", "new", "model", "--certificate", "proof")
    assert ran.code == 2 and "other data or settings" in ran.err
