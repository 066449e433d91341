"""Seeded problems for verdicts.py, with right fits and with fits that have one known fault each."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.svm import SVC, SVR

import refsvm
from refsvm._importers.sklearn.models import attributes_of
from refsvm._importers.sklearn.training import Fit, training_of

TASKS = ("binary", "binary", "multiclass", "regression")
KERNELS = ("linear", "rbf", "poly")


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

    def problem(self, **options):
        kernel = {
            "linear": refsvm.Linear(),
            "rbf": refsvm.RBF(gamma=self.gamma),
            "poly": refsvm.Polynomial(3, coef0=0, gamma=self.gamma),
        }[self.kernel]
        options |= {"C": self.C, "kernel": kernel, "sample_weight": self.weight}
        if self.task == "regression":
            return refsvm.Regression(self.X, self.y, **options)
        family = refsvm.SoftMargin if self.task == "binary" else refsvm.OneVsOne
        return family(self.X, self.y, class_weight=self.class_weight, **options)

    def fit(self, **options):
        options = {"C": self.C, "kernel": self.kernel, "gamma": self.gamma} | options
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
        return parts_of(refsvm.solve(self.problem(**options)).model)


def draw(rng, *, tasks=TASKS, kernels=KERNELS, weighted=None):
    """30 to 200 rows, 2 to 10 features of spread 0.5 to 2, and C from 0.01 to 100."""
    task, rows, columns = rng.choice(tasks), rng.integers(30, 201), rng.integers(2, 11)
    X = rng.normal(size=(rows, columns))
    if task == "regression":
        y = X @ rng.normal(size=columns) / np.sqrt(columns) + np.sin(2 * X[:, 0])
        y += rng.normal(size=rows) * rng.uniform(0.05, 0.5)
    else:
        classes = 2 if task == "binary" else rng.integers(3, 6)
        y = rng.choice(classes, size=rows, p=rng.dirichlet(np.full(classes, 5)))
        y[: 2 * classes] = np.arange(2 * classes) % classes
        X += rng.normal(size=(classes, columns))[y] * rng.uniform(0.3, 1.5)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    X = X * 2 ** rng.uniform(-1, 1, columns) + rng.uniform(-0.5, 0.5, columns)
    weighted = rng.random() < 1 / 3 if weighted is None else weighted
    weight = 2 ** rng.uniform(-2, 2, rows) if weighted else None
    class_weight = {0: rng.uniform(0.3, 3)} if task != "regression" and rng.random() < 0.2 else None
    C, gamma = 10 ** rng.uniform(-2, 2), 1 / (columns * X.var())
    return Setup(str(task), X, y, C, str(rng.choice(kernels)), gamma, weight, class_weight)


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


def c_scaled(rng, kernels):
    setup = draw(rng, kernels=kernels)
    C = rng.choice([setup.C / len(setup.y), 2 * setup.C, setup.C / 2, 1 / (2 * setup.C)])
    return setup, replace(setup, C=C).answer()


def squared_loss(rng, kernels):
    setup = draw(rng, kernels=kernels)
    loss = "squared_epsilon_insensitive" if setup.task == "regression" else "squared_hinge"
    return setup, setup.solved(loss=loss)


def penalized_intercept(rng, kernels):
    setup = draw(rng, kernels=kernels)
    return setup, setup.solved(intercept="penalized")


def no_intercept(rng, kernels):
    setup = draw(rng, kernels=kernels)
    return setup, setup.solved(intercept="none")


def negated_b(rng, kernels):
    setup = draw(rng, kernels=kernels)
    return setup, {key: replace(part, b=-part.b) for key, part in setup.answer().items()}


def swapped_labels(rng, kernels):
    setup = draw(rng, tasks=TASKS[:3], kernels=kernels)
    answer = setup.answer().items()
    return setup, {key: replace(part, coef=-part.coef, b=-part.b) for key, part in answer}


def gamma_for_sigma(rng, kernels):
    setup = draw(rng, kernels=["rbf"])
    sigma = (2 * setup.gamma) ** -0.5
    return setup, replace(setup, gamma=rng.choice([sigma, 1 / (2 * setup.gamma**2)])).answer()


def standardized(rng, kernels):
    """The coefficients belong to z-scores. A w is carried back to the user's units."""
    setup = draw(rng, kernels=kernels)
    mean, spread = setup.X.mean(axis=0), setup.X.std(axis=0)
    answer = replace(setup, X=(setup.X - mean) / spread).answer()
    if len(kernels) == 1:
        for key, part in answer.items():
            w = part.coef @ part.centres / spread
            answer[key] = refsvm.Model.linear(w, part.b - w @ mean)
    return setup, answer


def ignored_weights(rng, kernels):
    setup = draw(rng, kernels=kernels, weighted=True)
    return setup, replace(setup, weight=None).answer()


def gamma_ignores_weights(rng, kernels):
    setup = draw(rng, kernels=["rbf"], weighted=True)
    setup = replace(setup, weight=setup.weight / (1 + np.mean(setup.X**2, axis=1)) ** 2)
    mean = np.average(setup.X.mean(axis=1), weights=setup.weight)
    variance = np.average(np.mean((setup.X - mean) ** 2, axis=1), weights=setup.weight)
    return replace(setup, gamma=1 / (setup.X.shape[1] * variance)), setup.answer()


def balanced_ignores_weights(rng, kernels):
    setup = draw(rng, tasks=TASKS[:3], kernels=kernels, weighted=True)
    setup = replace(setup, weight=setup.weight * (1 + (setup.y == 0)), class_weight="balanced")
    return setup, setup.answer()


def b_over_all_support_vectors(rng, kernels):
    setup = draw(rng, tasks=TASKS[:3], kernels=kernels)
    answer = setup.answer()
    for key, part in answer.items():
        errors = np.sign(part.coef) - part.decision_function(part.centres)
        answer[key] = replace(part, b=part.b + errors.mean())
    return setup, answer


def early_stop(rng, kernels):
    setup = draw(rng, kernels=kernels)
    steps = np.max(setup.fit().n_iter_) * rng.uniform(0.2, 0.8)
    return setup, setup.answer(max_iter=int(steps) + 1)


def float32_kernel(rng, kernels):
    """LIBSVM's own fault, on shifted data. Fits that it would never finish are left out."""
    setup = draw(rng, kernels=["linear"])
    setup = replace(setup, X=setup.X + 10 ** rng.uniform(2.5, 3.5))
    fit = setup.fit(max_iter=200_000)
    return setup, None if fit.fit_status_ else setup.read(fit)


FAULTS = (
    c_scaled,
    squared_loss,
    penalized_intercept,
    no_intercept,
    negated_b,
    swapped_labels,
    gamma_for_sigma,
    standardized,
    ignored_weights,
    gamma_ignores_weights,
    balanced_ignores_weights,
    b_over_all_support_vectors,
    early_stop,
    float32_kernel,
)
"""Each is named after the diagnosis that it should get."""

LINEAR_FAULTS = tuple(fault for fault in FAULTS if not fault.__name__.startswith("gamma"))
