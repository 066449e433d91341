"""Models that other people saved, with the predictions that they recorded."""

import numpy as np
import pytest

from tests.saved.conftest import tube

FFSVM = [
    f"ffsvm/m_{task}_{kernel}.libsvm"
    for task in ("csvm", "e_svr")
    for kernel in ("linear", "poly", "rbf", "sigmoid")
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
def test_predictions_match_the_recorded_ones(cli, public_data, data, model, recorded):
    ours = cli("predict", public_data / data, public_data / model).out.split()
    # The values were recorded with six digits.
    np.testing.assert_allclose(np.array(ours, float), np.loadtxt(public_data / recorded), rtol=5e-6)


def test_recorded_probabilities_follow_from_the_decision_values(cli, public_data):
    path = public_data / "ffsvm/m_csvm_rbf_prob.libsvm"
    ran = cli("predict", path.parent / "problem.in", path, "--against", f"{path}-predicted")
    assert ran.code == 0 and "follow from Platt" in ran.out
