import shutil
import subprocess

import numpy as np
import pytest


def sample(seed, task="binary", n=40, d=3):
    """Overlapping classes, or a noisy line. The values have more digits than a model file keeps."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    score = X @ np.arange(1, d + 1) / d + rng.normal(size=n) / 2 + 0.3
    if task == "regression":
        return X, score
    if task == "binary":
        return X, np.where(score > 0, 1, -1)
    return X, np.array([7, -2, 3])[np.digitize(score, np.quantile(score, [0.3, 0.7]))]


@pytest.fixture
def write(tmp_path):
    """Save text, or X and y as svmlight."""

    def save(name, X, y=None, first=1):
        if y is not None:
            rows = zip(np.asarray(y).tolist(), np.asarray(X).tolist(), strict=True)
            X = "".join(
                " ".join([str(label), *(f"{k}:{x!r}" for k, x in enumerate(row, first) if x)])
                + "\n"
                for label, row in rows
            )
        (tmp_path / name).write_text(X)
        return tmp_path / name

    return save


def _trainer(program, tmp_path):
    if shutil.which(program) is None:
        pytest.skip(f"{program} is not installed")

    def train(data, options=""):
        model = tmp_path / "trained.model"
        subprocess.run([program, "-q", *options.split(), data, model], check=True, timeout=60)
        return model

    return train


@pytest.fixture
def svm_train(tmp_path):
    return _trainer("svm-train", tmp_path)


@pytest.fixture
def liblinear_train(tmp_path):
    return _trainer("liblinear-train", tmp_path)


def causes(ran):
    return [each["code"] for each in ran.json["diagnosis"] if each["tested"]]


def tube(task):
    """The flag that states the tools' default epsilon, which no file of theirs records."""
    return ["--epsilon", 0.1] * (task == "regression")
