"""Small problems of every kind that Coq's checker takes, and ways to spoil their certificates."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
from scipy.sparse import csr_array

import refsvm

_random = np.random.default_rng(0)
X = _random.normal(size=(10, 2))
y = np.array([-1, 1] * 5)
apart = X + 3 * y[:, None]
targets, three, weights = X @ [1, -2] + _random.normal(size=10), np.arange(10) % 3, 1 + X[:, 0] ** 2
whole = np.round(2 * X)
wide = csr_array((X.ravel(), np.arange(20) % 7 * 10**6, np.arange(11) * 2), shape=(10, 10**7))
wide.sort_indices()
BELL, LOGISTIC = refsvm.RBF(gamma=0.4), {"loss": "logistic"}
POLY, TABLE = refsvm.Polynomial(3, coef0=1, gamma=0.3), refsvm.Precomputed()
SQUARED, PENALISED = {"loss": "squared_hinge"}, {"intercept": "penalized", "intercept_scaling": 2.5}
bell = np.exp(-((X[:, None] - X) ** 2).sum(axis=2))
twice = [0, 1, 2, 3, 4, 5, 0, 1, 2, 3]

PROBLEMS = {
    "hard": refsvm.HardMargin(apart + 1000, y),
    "weights": refsvm.SoftMargin(X, y, C=0.3, sample_weight=weights * (np.arange(10) > 0)),
    "squared and penalised": refsvm.SoftMargin(X, y, sample_weight=weights, **SQUARED, **PENALISED),
    "wide and no intercept": refsvm.SoftMargin(wide, y, intercept="none"),
    "L1": refsvm.SoftMargin(X, y, penalty="l1", **SQUARED, **PENALISED),
    "elastic net": refsvm.Regression(X + 50, targets, penalty="elasticnet", l1_ratio=0.3),
    "hinge form": refsvm.Hinge(X, y, lam=0.7),
    "regression": refsvm.Regression(X, targets, epsilon=0.2, kernel=POLY, **PENALISED),
    "one against the rest": refsvm.OneVsRest(X, three, kernel=POLY, class_weight={0: 2}),
    "one against one": refsvm.OneVsOne(X, three),
    "Crammer-Singer": refsvm.CrammerSinger(X, three, class_weight={0: 2}, **PENALISED),
    "nu": refsvm.NuSoftMargin(apart, y, nu=0.3, sample_weight=weights),
    "nu by pairs": refsvm.NuOneVsOne(X + three[:, None], three, nu=0.7),
    "nu regression": refsvm.NuRegression(X @ X.T, targets, kernel=TABLE),
    "one class": refsvm.OneClass(X, kernel=POLY),
    "a definite table": refsvm.SoftMargin(bell[np.ix_(twice, twice)], y, kernel=TABLE, **PENALISED),
    "a singular table": refsvm.SoftMargin(whole @ whole.T, y, kernel=TABLE),
    "a rounded table": refsvm.SoftMargin(X @ X.T, y, kernel=TABLE),
    "a rounded table, hard": refsvm.HardMargin(apart @ apart.T, y, kernel=TABLE),
    "a rounded table, large C": refsvm.SoftMargin(apart @ apart.T, y, C=1e6, kernel=TABLE),
    "a rounded table, squared": refsvm.SoftMargin(X @ X.T, y, kernel=TABLE, **SQUARED),
    "a rounded table, regression": refsvm.Regression(X @ X.T, targets, kernel=TABLE),
    "RBF": refsvm.SoftMargin(X[twice], y, kernel=BELL),
    "RBF, hard": refsvm.HardMargin(X, y, kernel=BELL),
    "RBF, squared": refsvm.OneVsOne(X, three, kernel=BELL, **SQUARED, **PENALISED),
    "RBF, nu regression": refsvm.NuRegression(X, targets, kernel=BELL),
    "logistic, L1": refsvm.SoftMargin(X, y, penalty="l1", **LOGISTIC),
    "logistic, RBF": refsvm.SoftMargin(X, y, kernel=BELL, sample_weight=weights, **LOGISTIC),
    "logistic, polynomial": refsvm.SoftMargin(X, y, kernel=POLY, **LOGISTIC),
    "logistic, a rounded table": refsvm.SoftMargin(X @ X.T, y, kernel=TABLE, **LOGISTIC),
}


def beyond(claim, end):
    """The claim of an interval that is wholly on one side of the true one."""
    step = Fraction(1, 10**30)
    if end == "lower":
        return replace(claim, lower=claim.upper + step, upper=claim.upper + 1)
    return replace(claim, lower=claim.lower - 1, upper=claim.lower - step)
