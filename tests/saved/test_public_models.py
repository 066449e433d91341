"""Models that other people saved, with the predictions that they recorded."""

import numpy as np
import pytest

from refsvm._formats.data import read_data
from refsvm._oracle.check_saved import ModelFile, paired

FFSVM = [
    f"ffsvm/m_{task}_{k}.libsvm" for task in ("csvm", "e_svr") for k in ("linear", "poly", "rbf")
]


@pytest.mark.parametrize(
    ("model", "C", "code", "words"),
    [
        ("heart_scale.libsvm", 1, 0, "tolerance reached 0.00038"),
        ("heart_scale.libsvm", 2, 1, "C/2 = 1"),
        ("heart_scale.liblinear_l2dual", 1, 0, "objective 121.13935"),
        ("heart_scale.liblinear_l2dual", 1, 0, "optimum 121.13472"),
        ("heart_scale.liblinear_mcsvm", 1, 3, "Crammer-Singer"),
        ("label_negative_nu_svc", 1, 3, "nu-SVC"),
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
        assert cli("check", data, model, "-C", 1).code == 3 * ("sigmoid" in model.name)


@pytest.mark.parametrize(
    ("data", "model", "recorded"),
    [
        ("heart_scale", "models/heart_scale.libsvm.model", "models/heart_scale.libsvm.predict"),
        *(("ffsvm/problem.in", model, f"{model}-predicted") for model in FFSVM),
    ],
)
def test_predictions_match_the_recorded_ones(public_data, data, model, recorded):
    saved = paired(ModelFile(public_data / model), read_data(public_data / data), {"C": 1}, 2e-3)
    expected = np.loadtxt(public_data / recorded)
    # The values were recorded with six digits.
    np.testing.assert_allclose(saved.model.predict(saved.problem.X), expected, rtol=5e-6)
