"""Models that other people saved, with the predictions that they recorded."""

import numpy as np
import pytest

from refsvm._importers.model_files import open_model
from refsvm._importers.pairing import paired
from refsvm._io.data import read_data
from refsvm._io.libsvm_model import LibsvmModel
from tests.saved.conftest import tube

FFSVM = [
    f"ffsvm/m_{task}_{k}.libsvm" for task in ("csvm", "e_svr") for k in ("linear", "poly", "rbf")
] + ["ffsvm/m_e_svr_rbf_prob.libsvm"]


@pytest.mark.parametrize(
    ("model", "C", "code", "words"),
    [
        ("heart_scale.libsvm", 1, 0, "tolerance reached 0.0005"),
        ("heart_scale.libsvm", 2, 1, "C/2 = 1"),
        ("heart_scale.liblinear_l2dual", 1, 0, "(121.13936 against 121.13472)"),
        ("heart_scale.liblinear_mcsvm", 1, 1, "Crammer-Singer"),
    ],
)
def test_verdicts_on_heart_scale(cli, public_data, model, C, code, words):
    path = public_data / "models" / f"{model}.model"
    ran = cli("check", public_data / "heart_scale", path, "-C", C, "--compare")
    assert ran.code == code and words in ran.out


def test_every_ffsvm_model_passes_unless_its_kernel_is_sigmoid(cli, public_data):
    models = sorted(public_data.glob("ffsvm/*.libsvm"))
    data = public_data / "ffsvm/problem.in"
    assert len(models) == 10
    for model in models:
        flags = tube("regression" if "svr" in model.name else "binary")
        assert cli("check", data, model, "-C", 1, *flags).code == 3 * ("sigmoid" in model.name)


@pytest.mark.parametrize(
    ("data", "model", "recorded"),
    [
        ("heart_scale", "models/heart_scale.libsvm.model", "models/heart_scale.libsvm.predict"),
        *(("ffsvm/problem.in", model, f"{model}-predicted") for model in FFSVM),
    ],
)
def test_predictions_match_the_recorded_ones(public_data, data, model, recorded):
    given = {"C": 1, "epsilon": 0.1} if "svr" in model else {"C": 1}
    saved = paired(open_model(public_data / model), read_data(public_data / data), given, 2e-3)
    expected = np.loadtxt(public_data / recorded)
    # The values were recorded with six digits.
    np.testing.assert_allclose(saved.model.predict(saved.problem.X), expected, rtol=5e-6)


@pytest.mark.parametrize("task", ["csvm", "e_svr"])
def test_a_sigmoid_model_is_read_rightly_though_it_is_not_judged(public_data, task):
    path = public_data / f"ffsvm/m_{task}_sigmoid.libsvm"
    file, X = LibsvmModel(path.read_bytes(), ""), read_data(path.parent / "problem.in").X
    values, votes = np.tanh(file.gamma * X @ file.vectors.T + file.coef0), np.zeros((len(X), 8))
    for pair in file.pairs():
        f = values[:, pair.rows] @ pair.coef - pair.rho
        votes[np.arange(len(X)), np.where(f > 0, pair.first, pair.second)] += 1
    predicted = np.array(file.labels)[votes.argmax(axis=1)] if file.labels else f
    np.testing.assert_allclose(predicted, np.loadtxt(f"{path}-predicted"), rtol=5e-6)


def test_recorded_probabilities_follow_from_the_decision_values(public_data):
    """By LIBSVM's recipe: a sigmoid for each pair, and then the coupling of the pairs."""
    path = public_data / "ffsvm/m_csvm_rbf_prob.libsvm"
    saved = paired(open_model(path), read_data(path.parent / "problem.in"), {"C": 1}, 2e-3)
    A, B = (np.array(line.split()[1:], float) for line in path.read_text().splitlines()[7:9])
    recorded = np.loadtxt(f"{path}-predicted", skiprows=1)
    for f, (label, *shares) in zip(
        saved.model.decision_function(saved.problem.X), recorded, strict=True
    ):
        wins = np.zeros((8, 8))
        wins[np.triu_indices(8, 1)] = 1 / (1 + np.exp(B - A * f))
        wins += np.tril(1 - wins.T, -1)
        p = np.linalg.solve(np.diag((wins**2).sum(axis=0)) - wins * wins.T, np.ones(8))
        assert p.argmax() == label
        assert p / p.sum() == pytest.approx(shares, abs=2e-3)
