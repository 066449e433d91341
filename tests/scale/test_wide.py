"""A feature index of 10^8 costs nothing."""

import json
import tracemalloc

import numpy as np
import pytest
from scipy.sparse import csr_array

import refsvm
from tests.scale.forcing import noisy, spread_out

pytestmark = pytest.mark.slow

MEGABYTE = 2**20


@pytest.fixture
def little_memory():
    tracemalloc.start()
    yield
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50 * MEGABYTE


@pytest.mark.parametrize("kernel", [None, refsvm.RBF(gamma=0.5), refsvm.Polynomial(2, coef0=1)])
@pytest.mark.usefixtures("little_memory")
def test_solving_checking_and_verifying_never_make_a_dense_row(kernel):
    X, y, _ = noisy(60, 4)
    problem = refsvm.SoftMargin(spread_out(X), y, kernel=kernel)
    solution, plain = refsvm.solve(problem), refsvm.solve(refsvm.SoftMargin(X, y, kernel=kernel))
    assert solution.objective.midpoint == pytest.approx(plain.objective.midpoint, rel=1e-8)
    assert solution.model.decision_function(problem.X) == pytest.approx(
        plain.model.decision_function(X), abs=1e-6
    )
    assert refsvm.verify(solution.certificate.to_json())
    wrong = refsvm.Model.from_dual(problem, solution.alpha * y / 2, solution.model.b)
    assert refsvm.check(problem, wrong).verdict == "fail"
    doubled = refsvm.SoftMargin(problem.X, y, C=2, kernel=kernel)
    assert [cause.code for cause in refsvm.check(doubled, solution.model).diagnosis] == ["c_scaled"]


@pytest.mark.usefixtures("little_memory")
def test_the_command_line_reads_solves_and_predicts(cli, tmp_path):
    data, model = tmp_path / "wide.svm", tmp_path / "model.json"
    data.write_text("1 1:1 100000000:2\n-1 2:1\n1 7:1 100000000:1\n-1 2:2 7:1\n")
    assert cli("solve", data, "--method", "exact", "--model", model).code == 0
    assert cli("predict", data, model, "--json").json["predictions"] == [1, -1, 1, -1]
    assert cli("check", data, model, "-C", 1).code == 0


def test_a_new_point_may_use_a_column_that_no_training_row_does():
    X = csr_array(([-1.0, 1.0], [0, 0], [0, 1, 2]), shape=(2, 10**6))
    new = csr_array(([1.0, 2.0], [0, 999], [0, 2]), shape=(1, 10**6))
    kernel = refsvm.RBF(gamma=1)
    lower, upper = refsvm.solve(refsvm.HardMargin(X, [-1, 1], kernel=kernel)).decision_bounds(new)
    assert lower[0] <= np.exp(-4) <= upper[0] < lower[0] + 1e-5


def test_w_has_every_column_and_a_given_w_is_charged_for_unused_ones():
    X, y, _ = noisy(40, 2)
    problem = refsvm.SoftMargin(spread_out(X, 10_000), y)
    solution = refsvm.solve(problem)
    w, b = solution.w.copy(), solution.model.b
    assert np.flatnonzero(w).tolist() == [0, 5000]
    assert refsvm.check(problem, refsvm.Model.linear(w, b))
    w[77] = 5
    assert refsvm.check(problem, refsvm.Model.linear(w, b), compare=False).verdict == "fail"


@pytest.mark.usefixtures("little_memory")
def test_a_narrow_model_predicts_rows_with_a_huge_index(cli, tmp_path):
    (tmp_path / "train").write_text("1 1:1 2:1\n-1 1:-1 2:-1\n")
    (tmp_path / "new").write_text("1 1:2 99999999:1\n-1 2:-2 5:3\n")
    assert cli("solve", tmp_path / "train", "--model", tmp_path / "model").code == 0
    ran = cli("predict", tmp_path / "new", tmp_path / "model", "--json")
    assert ran.json["decision"]["lower"] == pytest.approx([1, -1], abs=1e-3)


@pytest.mark.usefixtures("little_memory")
def test_whatever_can_be_solved_can_be_saved_and_opened(tmp_path):
    X = csr_array(([1.0, -1.0], [5, 5], [0, 1, 2]), shape=(2, 2**31))
    solution = refsvm.solve(refsvm.SoftMargin(X, [1, -1]))
    refsvm.save_model(solution, tmp_path / "model")
    assert refsvm.load_model(tmp_path / "model").predict(X).tolist() == [1, -1]
    assert refsvm.verify(solution.certificate.to_json())
    with pytest.raises(refsvm.InputError, match="the limit is"):
        refsvm.SoftMargin(csr_array((2, 2**31 + 1)), [1, -1])


@pytest.mark.usefixtures("little_memory")
def test_a_wide_model_with_no_support_vectors_stays_sparse(cli, tmp_path):
    stored = {"format_version": 1, "kind": "model", "task": "regression", "n_features": 10**8}
    stored |= {"kernel": {"type": "linear"}, "parts": [{"coef": [], "b": 2, "centres": []}]}
    (tmp_path / "model").write_text(json.dumps(stored))
    (tmp_path / "new").write_text("1 1:2 100000000:1\n")
    assert cli("predict", tmp_path / "new", tmp_path / "model", "--json").json["predictions"] == [2]
