"""The problem that each estimator documents. docs/scikit-learn.md has the table."""

import inspect
import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.conventions import OwnClassWeighted, named_kernel, scale_gamma
from refsvm._importers.sklearn.kinds import CLASSIFIERS, DUAL, SGD, is_a
from refsvm._importers.sklearn.training import SAME_DATA, Training
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.rationals import Array
from refsvm._trusted.formulations import HardMargin, Regression, SoftMargin
from refsvm._trusted.formulations.multiclass import OneVsOne, Problem
from refsvm._trusted.kernels import Kernel, Linear, Precomputed

SAME_GAMMA = 1e-5
"""The estimator's gamma="scale" is taken where only rounding, even float32's, can explain it."""


@dataclass(frozen=True, eq=False)
class Task:
    """What an estimator, or one of its parts, set out to solve."""

    problem: Problem
    rows: Array | None = None
    """The rows of X that the problem has, where those are not all."""


@dataclass(frozen=True, eq=False)
class Tasks:
    """A hard margin for each pair of classes, which no OneVsOne states."""

    formula: str
    parts: Mapping[Any, Task]

    def __str__(self) -> str:
        return self.formula


def task_of(estimator: Any, data: Training, kernel: Kernel) -> Task | Tasks:
    options = _options(estimator, data)
    options.update(kernel=kernel, sample_weight=data.weight)
    if not is_a(estimator, *CLASSIFIERS):
        return Task(Regression(data.X, data.y, epsilon=estimator.epsilon, **options))
    weights = _class_weights(estimator, data)
    _require_labels(estimator, data)
    is_binary = len(estimator.classes_) == 2
    if options["C"] == math.inf:
        del options["C"]
        pairs = OneVsOne(data.X, data.y, class_weight=weights, **options)
        parts = {key: _hard_margin(part) for key, part in pairs.parts.items()}
        first = next(iter(parts.values()))
        formula = f"for each pair of {len(pairs.classes)} classes: {first.problem}"
        return first if is_binary else Tasks(formula, parts)
    family = SoftMargin if is_binary else OneVsOne if is_a(estimator, "SVC") else OwnClassWeighted
    return Task(family(data.X, data.y, class_weight=weights, **options))


def kernel_of(estimator: Any, X: Array) -> Kernel:
    name = getattr(estimator, "kernel", "linear")
    if callable(name) or name == "precomputed":
        return Precomputed()
    if name == "linear":
        return Linear()
    return named_kernel(name, _gamma(estimator, X), estimator.degree, estimator.coef0)


def _gamma(estimator: Any, X: Array) -> float:
    if not isinstance(estimator.gamma, str):
        return float(estimator.gamma)
    documented = scale_gamma(X) if estimator.gamma == "scale" else 1 / X.shape[1]
    used = float(getattr(estimator, "_gamma", documented))
    return used if math.isclose(used, documented, rel_tol=SAME_GAMMA) else documented


def _options(estimator: Any, data: Training) -> dict[str, Any]:
    if is_a(estimator, *DUAL):
        return {"C": estimator.C}
    if is_a(estimator, *SGD):
        cost = 1 / (len(data.y) * Fraction(float(estimator.alpha)))
        options = {"C": cost, "intercept": "free"}
    else:
        options = {"C": estimator.C, "intercept": "penalized"}
        if estimator.fit_intercept:
            options["intercept_scaling"] = estimator.intercept_scaling
    if not estimator.fit_intercept:
        options["intercept"] = "none"
    return options | {"loss": estimator.loss}


def _class_weights(estimator: Any, data: Training) -> dict[Any, float] | None:
    given = estimator.class_weight
    if not given:
        return None
    labels, group = np.unique(data.y, return_inverse=True)
    if isinstance(given, Mapping):
        by_text = {str(label): weight for label, weight in given.items()}
        return {key: given.get(key, by_text.get(str(key), 1)) for key in labels.tolist()}
    totals = np.bincount(group, data.weight if _balances_weights(estimator) else None)
    weights = [totals.sum() / (len(totals) * total) if total else 0.0 for total in totals]
    return dict(zip(labels.tolist(), weights, strict=True))


def _balances_weights(estimator: Any) -> bool:
    """Whether "balanced" counts sample weights, as LinearSVC does where scikit-learn can."""
    from sklearn.utils.class_weight import compute_class_weight

    parameters = inspect.signature(compute_class_weight).parameters
    return is_a(estimator, "LinearSVC") and "sample_weight" in parameters


def _require_labels(estimator: Any, data: Training) -> None:
    name, known = type(estimator).__name__, np.asarray(estimator.classes_).tolist()
    weighted = data.y if data.weight is None else data.y[data.weight > 0]
    for label in np.unique(weighted).tolist():
        if label not in known:
            raise InputError(
                f"y has the label {validation.shown(label)}, which is not among the classes_ of "
                f"the {name}. {SAME_DATA}"
            )
    # partial_fit can be told of classes that it never meets.
    present = known if is_a(estimator, *SGD) else np.unique(data.y).tolist()
    for label in known:
        if label not in present:
            raise InputError(
                f"The {name} has the class {validation.shown(label)}, and y does not. {SAME_DATA}"
            )


def _hard_margin(pair: SoftMargin) -> Task:
    """Under C = inf, all that counts of a weight is whether it is zero."""
    X, rows = pair.X, pair._terms.live
    X = X[np.ix_(rows, rows)] if isinstance(pair.kernel, Precomputed) else X[rows]
    problem = HardMargin(X, pair.y[rows], kernel=pair.kernel)
    return Task(problem, rows if len(rows) < len(pair.y) else None)
