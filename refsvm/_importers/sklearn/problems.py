"""From an estimator's parameters to its problem. docs/libraries.md has the table."""

from __future__ import annotations

import inspect
import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.conventions import Formulation, named_kernel, scale_gamma
from refsvm._importers.sklearn.kinds import LIBSVM, SGD, is_a, parameter, uses_liblinear
from refsvm._importers.sklearn.training import SAME_DATA, Training, weights_of
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Labels
from refsvm._trusted.arithmetic.rationals import fraction, rationals
from refsvm._trusted.formulations import Problem
from refsvm._trusted.kernels import Kernel, Linear, Precomputed

SHARED_PARAMETERS = ("C", "epsilon", "loss", "nu")
"""An estimator and its problem call these by the same name."""

SAME_GAMMA = 1e-5
"""The estimator's gamma="scale" is taken where only rounding, even float32's, can explain it."""


def problem_of(estimator: Any, formulation: Formulation, data: Training) -> Problem:
    """The estimator's problem. For C = inf it is that at C = 1, with the same parts and rows."""
    arguments = {name: parameter(estimator, name) for name in SHARED_PARAMETERS}
    arguments |= penalty_of(estimator)
    if is_hard(estimator):
        arguments["C"] = 1
    if is_a(estimator, *SGD):
        arguments["C"] = 1 / (data.X.shape[0] * Fraction(float(estimator.alpha)))
    if is_a(estimator, "SGDOneClassSVM") and data.weight is not None:
        # Its loss is a mean over the rows, whatever their weights sum to.
        total = fraction(rationals(data.weight).sum())
        arguments["nu"] = scale_of(estimator, data) / total if total else estimator.nu
    if not getattr(estimator, "fit_intercept", True):
        arguments["intercept"] = "none"
    elif uses_liblinear(estimator):
        arguments.update(intercept="penalized", intercept_scaling=estimator.intercept_scaling)
    if data.y is not None and data.classes is not None:
        _require_labels(estimator, data.y[data.live], data.y, data.classes)
        arguments["class_weight"] = _class_weights(estimator, data.y, data.fit.weight)
    arguments.update(kernel=kernel_of(estimator, data.X), sample_weight=data.weight)
    stated = {
        name: value
        for name, value in arguments.items()
        if value is not None and formulation.takes(name) and name not in formulation.arguments
    }
    classes = 0 if data.classes is None else len(data.classes)
    return formulation.problem(data.X, data.y, classes, **stated)


def scale_of(estimator: Any, data: Training) -> Fraction:
    """The problem's f, divided by the estimator's. SGDOneClassSVM's alphas sum to 1, not nu n."""
    is_scaled = is_a(estimator, "SGDOneClassSVM")
    return Fraction(float(estimator.nu)) * data.X.shape[0] if is_scaled else Fraction(1)


def is_hard(estimator: Any) -> bool:
    return is_a(estimator, "SVC") and math.isinf(estimator.C)


def penalty_of(estimator: Any) -> dict[str, Any]:
    """The penalty's arguments. From version 1.8, LogisticRegression has only `l1_ratio`."""
    penalty, ratio = getattr(estimator, "penalty", "deprecated"), parameter(estimator, "l1_ratio")
    ratio = {"l2": 0, "l1": 1}.get(penalty, ratio or 0)
    if ratio in (0, 1):
        return {"penalty": "l1" if ratio else "l2"}
    return {"penalty": "elasticnet", "l1_ratio": ratio}


def kernel_of(estimator: Any, X: FloatMatrix | None) -> Kernel:
    """Without the training rows, gamma is the one that the estimator kept."""
    name = estimator.kernel if is_a(estimator, *LIBSVM) else "linear"
    if callable(name) or name in ("linear", "precomputed"):
        return Linear() if name == "linear" else Precomputed()
    gamma = estimator._gamma if X is None else _gamma(estimator, X)
    return named_kernel(name, gamma, estimator.degree, estimator.coef0)


def _gamma(estimator: Any, X: FloatMatrix) -> float:
    if not isinstance(estimator.gamma, str):
        return float(estimator.gamma)
    documented = scale_gamma(X) if estimator.gamma == "scale" else 1 / X.shape[1]
    used = float(getattr(estimator, "_gamma", documented))
    return used if math.isclose(used, documented, rel_tol=SAME_GAMMA) else documented


def _class_weights(estimator: Any, y: Labels, weight: Any) -> dict[Any, float] | None:
    given = estimator.class_weight
    if not given:
        return None
    labels, group = np.unique(y, return_inverse=True)
    if isinstance(given, Mapping):
        by_text = {str(label): weight for label, weight in given.items()}
        return {key: given.get(key, by_text.get(str(key), 1)) for key in labels.tolist()}
    totals = np.bincount(
        group, weights_of(weight, len(y)) if _balances_weights(estimator) else None
    )
    weights = [totals.sum() / (len(totals) * total) if total else 0.0 for total in totals]
    return dict(zip(labels.tolist(), weights, strict=True))


def _balances_weights(estimator: Any) -> bool:
    """Whether "balanced" counts sample weights, as all but LIBSVM's and SGD do where they can."""
    from sklearn.utils.class_weight import compute_class_weight

    parameters = inspect.signature(compute_class_weight).parameters
    return not is_a(estimator, *LIBSVM, *SGD) and "sample_weight" in parameters


def _require_labels(estimator: Any, weighted: Labels, y: Labels, classes: Labels) -> None:
    name, known = type(estimator).__name__, set(classes.tolist())
    if foreign := set(weighted.tolist()) - known:
        raise InputError(
            f"y has the label {validation.shown(min(foreign))}, which is not among the classes_ "
            f"of the {name}. {SAME_DATA}"
        )
    # partial_fit can be told of classes that it never meets.
    if (absent := known - set(y.tolist())) and not is_a(estimator, *SGD):
        raise InputError(
            f"The {name} has the class {validation.shown(min(absent))}, and y does not. {SAME_DATA}"
        )
