import re

import numpy as np
import pytest

quiet = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::FutureWarning"
)


def blobs(classes=2, rows=45):
    """Overlapping classes of unequal size, and weights that depend on the class."""
    rng = np.random.default_rng(0)
    y = np.arange(rows) % (classes + 1) % classes
    X = rng.normal(size=(rows, 3)) + 1.5 * (y[:, None] == [1, 2, 3]) + 0.5
    return X, y, rng.uniform(0.5, 2, rows) * (1 + 2 * (y == 1))


def curve(rows=45):
    X, _, weight = blobs(rows=rows)
    return X, X[:, 0] + np.sin(2 * X[:, 1]), weight


def codes(report):
    return [finding.code for finding in report.findings]


def causes(report):
    return [cause.code for cause in report.diagnosis if cause.tested]


def name_of(estimator):
    """On one line, and without a function's address, so that every process names it alike."""
    return re.sub(r"\s+", " ", re.sub(r" at 0x\w+", "", str(estimator)))
