"""Verdict certificates of every formulation, for models that are right and models that are not."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
from scipy.sparse import csr_array

import refsvm

RBF, POLY, TABLE = refsvm.RBF(gamma=0.5), refsvm.Polynomial(2, coef0=1), refsvm.Precomputed()
SQUARED = "squared_epsilon_insensitive"


def problems(seed):
    """By name, a function that states a problem at a given strength of its C, lam or nu."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(12, 3)).round(2)
    X[1] = X[0]
    signal = X @ [1, -1, 0.2]
    y, apart = np.sign(signal + random.normal(size=12)), np.sign(signal - np.median(signal) + 1e-9)
    y[2:4], three, t = (-1, 1), np.arange(12) % 3, signal + random.normal(size=12) / 3
    K, weights = X @ X.T, np.r_[random.random(11) + 0.5, 0]
    distances = -np.sqrt(((X[:, None] - X) ** 2).sum(axis=2))
    far = np.r_[X[:-1], X[-1:] * 40]

    def of(kind, X, y, C=1, **options):
        return lambda strength: kind(X, y, C=C * strength, **options)

    soft, regression = refsvm.SoftMargin, refsvm.Regression
    return {
        "linear": of(soft, X, y),
        "moved": of(soft, X + 1000, y, sample_weight=weights),
        "far row": of(soft, far, y),
        "tiny C": of(soft, X, y, C=1e-4, intercept="none"),
        "sparse": of(soft, csr_array(X * (X > 0)), y, C=0.1, intercept="penalized"),
        "rbf": of(soft, X, y, kernel=RBF, class_weight={1: 2}),
        "poly": of(soft, X, y, C=Fraction(1, 3), kernel=POLY, loss="squared_hinge"),
        "hard": lambda strength: refsvm.HardMargin(X * strength, apart),
        "hinge": lambda strength: refsvm.Hinge(X, y, lam=1 / strength),
        "logistic": of(soft, X, y, loss="logistic"),
        "logistic rbf": of(soft, X, y, loss="logistic", kernel=RBF, intercept="penalized"),
        "l1": of(soft, X, apart, C=0.4, penalty="l1"),
        "l1 squared": of(soft, X, y, penalty="l1", loss="squared_hinge", intercept="penalized"),
        "l1 logistic": of(soft, X, y, C=3, penalty="l1", loss="logistic"),
        "elastic": of(soft, X, y, penalty="elasticnet", l1_ratio=0.5, intercept="none"),
        "regression": of(regression, X, t / 50, C=0.01, epsilon=0.002, sample_weight=weights),
        "regression rbf": of(regression, X, t, kernel=RBF, loss=SQUARED),
        "regression l1": of(regression, X, t, C=0.2, penalty="l1"),
        "nu": lambda strength: refsvm.NuSoftMargin(X, apart, nu=0.7 / strength),
        "nu rbf": lambda strength: refsvm.NuSoftMargin(X, apart, nu=0.7 / strength, kernel=RBF),
        "nu regression": of(refsvm.NuRegression, X, t, nu=0.4, kernel=RBF),
        "one class": lambda strength: refsvm.OneClass(X, nu=0.6 / strength, kernel=RBF),
        "one vs one": of(refsvm.OneVsOne, X, three, kernel=RBF),
        "one vs rest": of(refsvm.OneVsRest, X, three, loss="squared_hinge", intercept="penalized"),
        "crammer singer": of(refsvm.CrammerSinger, X, three, intercept="penalized"),
        "multinomial": of(refsvm.Multinomial, X + 5, three, sample_weight=weights),
        "multinomial l1": of(refsvm.Multinomial, X, three, C=3, penalty="l1"),
        "table": of(soft, K + np.eye(12), y, kernel=TABLE),
        "rounded table": of(soft, K, y, kernel=TABLE),
        "float32 table": of(soft, K.astype(np.float32), y, kernel=TABLE),
        "indefinite table": of(soft, distances, y, kernel=TABLE),
    }


NAMES = list(problems(0))


def trained(problem):
    """A table that `solve` refuses is left to scikit-learn."""
    if problem.kernel != TABLE:
        return refsvm.solve(problem).model
    from sklearn.svm import SVC

    fit = SVC(C=float(problem.C), kernel="precomputed", tol=1e-6).fit(problem.X, problem.y)
    coef = np.zeros(len(problem.y))
    coef[fit.support_] = fit.dual_coef_[0]
    return refsvm.Model.from_dual(problem, coef, fit.intercept_)


def bare(model):
    """The same function, with no word of rows or multipliers."""
    if isinstance(model, refsvm.MulticlassModel):
        return replace(model, parts={key: bare(part) for key, part in model.parts.items()})
    if model.kernel == refsvm.Linear():
        return refsvm.Model.linear(model._weights.astype(float), model.b)
    return model


def report_on(name, seed, rule, strength=1, is_bare=False):
    """A model that was trained at another strength than 1 is wrong, as a rule."""
    state = problems(seed)[name]
    model = trained(state(strength))
    return refsvm.check(state(1), bare(model) if is_bare else model, rule=rule, compare=False)
