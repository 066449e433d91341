"""Seeded problems for verdicts.py, ordinary and hard."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR

import refsvm
from refsvm._api.check import DEFAULT_TOL
from refsvm._importers.sklearn import fitted, training

TASKS = ("binary", "binary", "binary", "binary", "multiclass", "regression", "regression")
KERNELS = ("linear", "rbf", "poly")
ORDINARY = ("plain", "table")
HARD = (
    "raw table",
    "imbalanced",
    "scales",
    "small",
    "far rows",
    "duplicates",
    "tiny C",
    "large C",
    "hard",
)
KINDS = (*ORDINARY, *HARD)
TABLES = {
    "binary": (datasets.load_breast_cancer, datasets.load_digits, datasets.load_wine),
    "multiclass": (datasets.load_iris, datasets.load_wine),
    "regression": (datasets.load_diabetes,),
}

TIME_LIMIT = 2

MOST_STEPS = 1_000_000
"""LIBSVM never ends on some of these problems. A fit that is cut short counts as warned."""


@dataclass(frozen=True)
class Setup:
    task: str
    X: np.ndarray
    y: np.ndarray
    C: float
    kernel: str
    gamma: float
    weight: np.ndarray | None
    class_weight: Any
    kind: str = "plain"

    def __str__(self):
        return f"{self.kind} {self.task}, {self.kernel}, {self.X.shape}, C = {self.C:.3g}"

    def imported(self, estimator):
        """The problem that a fitted estimator documents, and its model."""
        fit = training.Fit(estimator, self.X, self.y, self.weight)
        found = fitted.import_fitted(fit, DEFAULT_TOL, replay=False)
        if found.model is None:
            raise ValueError("The estimator holds no model of a problem that refsvm states.")
        return found.problem, found.model

    def problem(self, **options):
        kernel = {
            "linear": refsvm.Linear(),
            "rbf": refsvm.RBF(gamma=self.gamma),
            "poly": refsvm.Polynomial(3, coef0=0, gamma=self.gamma),
        }[self.kernel]
        if self.kind == "hard" and not options:
            return refsvm.HardMargin(self.X, self.y, kernel=kernel)
        options |= {"C": self.C, "kernel": kernel, "sample_weight": self.weight}
        if self.task == "regression":
            return refsvm.Regression(self.X, self.y, **options)
        family = refsvm.SoftMargin if self.task == "binary" else refsvm.OneVsOne
        return family(self.X, self.y, class_weight=self.class_weight, **options)

    def fit(self, **options):
        options = {
            "C": self.C,
            "kernel": self.kernel,
            "gamma": self.gamma,
            "max_iter": MOST_STEPS,
        } | options
        if self.task == "regression":
            return SVR(**options).fit(self.X, self.y, self.weight)
        return SVC(class_weight=self.class_weight, **options).fit(self.X, self.y, self.weight)

    def answer(self, **options):
        return self.read(self.fit(**options))

    def read(self, fit):
        """scikit-learn's answer, as a Model for each part."""
        return parts_of(self.imported(fit)[1])

    def solved(self, **options):
        """For the formulations that LIBSVM does not have."""
        return parts_of(refsvm.solve(self.problem(**options), time_limit=TIME_LIMIT).model)


@dataclass(frozen=True)
class Fit:
    setup: Setup
    problem: Any
    model: Any
    has_converged: bool = True
    """Whether the library gave no warning that it had stopped short."""
    fault: str = ""


def draw(rng, *, tasks=TASKS, kernels=KERNELS, weighted=None, kinds=KINDS):
    """30 to 200 rows, 2 to 10 features of spread 0.5 to 2, and C from 0.01 to 100.

    The tables are up to 300 rows of scikit-learn's real ones, standardised or raw, at C = 1. Each
    other kind but the plain one makes one of those things harder.
    """
    task, rows, columns = rng.choice(tasks), rng.integers(30, 201), rng.integers(2, 11)
    unfit = {"hard"} if weighted else set()
    unfit |= set() if "binary" in tasks else {"hard", "imbalanced"}
    kind = str(rng.choice([each for each in kinds if each not in unfit]))
    if kind in ("imbalanced", "hard"):
        task, ratio = "binary", int(10 ** rng.uniform(1.3, 2.7))
        rows = max(rows, 2 * ratio + 2) if kind == "imbalanced" else rows
    X = rng.normal(size=(rows, columns))
    if task == "regression":
        y = X @ rng.normal(size=columns) / np.sqrt(columns) + np.sin(2 * X[:, 0])
        y += rng.normal(size=rows) * rng.uniform(0.05, 0.5)
    else:
        classes = 2 if task == "binary" else rng.integers(3, 5)
        y = rng.choice(classes, size=rows, p=rng.dirichlet(np.full(classes, 5)))
        y[: 2 * classes] = np.arange(2 * classes) % classes
        if kind == "imbalanced":
            y = (np.arange(rows) < max(2, rows // ratio)) * 1
        X += rng.normal(size=(classes, columns))[y] * rng.uniform(0.3, 1.5)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    X = X * 2 ** rng.uniform(-1, 1, columns) + rng.uniform(-0.5, 0.5, columns)
    weighted = rng.random() < 1 / 3 if weighted is None else weighted
    weight = 2 ** rng.uniform(-2, 2, rows) if weighted else None
    class_weight = {0: rng.uniform(0.3, 3)} if task != "regression" and rng.random() < 0.2 else None
    C, gamma = 10 ** rng.uniform(-2, 2), 1 / (columns * X.var())
    setup = Setup(str(task), X, y, C, str(rng.choice(kernels)), gamma, weight, class_weight, kind)
    return _harder(setup, rng)


def _harder(setup, rng):
    X, y, (rows, columns) = setup.X.copy(), setup.y.copy(), setup.X.shape
    match setup.kind:
        case "scales":
            X *= 10 ** rng.uniform(-2, 2, columns)
            return replace(setup, X=X, gamma=1 / (columns * X.var()))
        case "small":
            factor = 10 ** rng.uniform(-3, -1)
            y = y * factor if setup.task == "regression" else y
            return replace(setup, X=X * factor, y=y, gamma=setup.gamma / factor**2)
        case "table" | "raw table":
            tables = TABLES[setup.task]
            X, y = _loaded(tables[rng.integers(len(tables))])
            kept = rng.permutation(len(y))[: rng.integers(100, 301)]
            X, y = X[kept], y[kept] % 2 if setup.task == "binary" else y[kept]
            if setup.kind == "table":
                X, y = scale(X), scale(y) if setup.task == "regression" else y
            weight = None if setup.weight is None else np.resize(setup.weight, len(y))
            return replace(setup, X=X, y=y, C=1, gamma=1 / (X.shape[1] * X.var()), weight=weight)
        case "far rows":
            # A classifier's far row lies on its own side; in regression it is an outlier.
            row = rng.integers(rows)
            X[row] = (X[y == y[row]].mean(axis=0) - X.mean(axis=0)) * 10 ** rng.uniform(
                2, 3 if setup.kernel == "poly" else 6
            )
            return replace(setup, X=X)
        case "duplicates":
            X[10:] = X[rng.integers(0, max(5, rows // 4), rows - 10)]
            return replace(setup, X=X)
        case "tiny C":
            return replace(setup, C=10 ** rng.uniform(-6, -2))
        case "large C":
            return replace(setup, C=10 ** rng.uniform(2, 5))
        case "hard":
            w = rng.normal(size=columns)
            y = (np.median(X @ w) < X @ w) * 1
            X += np.outer(2 * y - 1, w / np.linalg.norm(w)) * 10 ** rng.uniform(-1.5, 0)
            X -= w * np.median(setup.X @ w) / (w @ w)
            return replace(setup, X=X, y=y, C=1e10, weight=None, class_weight=None)
    return setup


@cache
def _loaded(table):
    return table(return_X_y=True)


def parts_of(whole):
    return dict(getattr(whole, "parts", {None: whole}))


def assembled(problem, parts, *, w_only):
    """A model of `problem` with these coefficients on its rows, or with only their w."""
    models = {}
    for key, part in parts_of(problem).items():
        given = parts[key]
        if w_only:
            w = given.coef if given.centres is None else given.coef @ given.centres
            classes = getattr(part, "classes", None)
            models[key] = replace(refsvm.Model.linear(w, given.b), classes=classes)
        else:
            coef = np.zeros(len(part.y))
            coef[given.rows] = given.coef
            models[key] = refsvm.Model.from_dual(part, coef, given.b)
    return models[None] if None in models else refsvm.MulticlassModel.from_parts(problem, models)
