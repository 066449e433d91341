"""Seeded problems for verdicts.py, easy and hard."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.svm import SVC, SVR

import refsvm
from refsvm._importers.sklearn.models import attributes_of
from refsvm._importers.sklearn.training import Fit, training_of

TASKS = ("binary", "binary", "binary", "binary", "multiclass", "regression", "regression")
KERNELS = ("linear", "rbf", "poly")
KINDS = (
    "plain",
    "plain",
    "imbalanced",
    "scales",
    "far rows",
    "duplicates",
    "tiny C",
    "large C",
    "hard",
)

TIME_LIMIT = 2

MOST_STEPS = 30_000
"""LIBSVM never ends on some of these problems. A fit that is cut short is not a right one."""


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
        data = training_of(Fit(fit, self.X, self.y, self.weight), has_targets=True)
        return dict(attributes_of(fit, self.problem().kernel, data).functions)

    def solved(self, **options):
        """For the formulations that LIBSVM does not have."""
        return parts_of(refsvm.solve(self.problem(**options), time_limit=TIME_LIMIT).model)


def draw(rng, *, tasks=TASKS, kernels=KERNELS, weighted=None, kinds=KINDS):
    """30 to 200 rows, 2 to 10 features of spread 0.5 to 2, and C from 0.01 to 100.

    Each kind but the plain one makes one of those things harder.
    """
    task, rows, columns = rng.choice(tasks), rng.integers(30, 201), rng.integers(2, 11)
    kind = str(rng.choice([each for each in kinds if each != "hard" or not weighted]))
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
