"""Recognise estimators, and say which problem each of them documents."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.conventions import (
    JOINT,
    LINEAR_CLASSIFIER,
    SVM_TYPES,
    Formulation,
    OutOfScopeError,
)
from refsvm._trusted.formulations import REGRESSION_LOSSES
from refsvm._trusted.kernels.sigmoid import NOT_MERCER

LIBSVM = ("SVC", "SVR", "NuSVC", "NuSVR", "OneClassSVM")
LIBLINEAR = ("LinearSVC", "LinearSVR")
SGD = ("SGDClassifier", "SGDRegressor", "SGDOneClassSVM")
LOGISTIC, LOGISTIC_CV = "LogisticRegression", "LogisticRegressionCV"

_HINGES = ("hinge", "squared_hinge")
_LOGISTIC = LINEAR_CLASSIFIER.stating(loss="logistic")


@dataclass(frozen=True)
class Kind:
    name: str
    formulation: Formulation | str
    """Where refsvm does not have the estimator's problem, words that say what it does instead."""
    when: Mapping[str, tuple[object, ...]] = field(default_factory=dict)
    """The values that its parameters must have for this row to apply."""


KINDS = (
    Kind("SVC", SVM_TYPES["c_svc"]),
    Kind("SVR", SVM_TYPES["epsilon_svr"]),
    Kind("NuSVC", SVM_TYPES["nu_svc"]),
    Kind("NuSVR", SVM_TYPES["nu_svr"]),
    Kind("OneClassSVM", SVM_TYPES["one_class"]),
    Kind("LinearSVC", JOINT["cs"], {"multi_class": ("crammer_singer",)}),
    Kind("LinearSVC", LINEAR_CLASSIFIER),
    Kind("LinearSVR", SVM_TYPES["epsilon_svr"]),
    Kind("SGDClassifier", LINEAR_CLASSIFIER, {"loss": _HINGES}),
    Kind("SGDClassifier", _LOGISTIC, {"loss": ("log_loss",)}),
    Kind("SGDRegressor", SVM_TYPES["epsilon_svr"], {"loss": tuple(REGRESSION_LOSSES)}),
    Kind("SGDOneClassSVM", "holds rho at 1 under fit_intercept=False", {"fit_intercept": (False,)}),
    Kind("SGDOneClassSVM", SVM_TYPES["one_class"]),
    Kind(LOGISTIC, _LOGISTIC),
)
"""The first row that applies is taken."""


def is_a(estimator: Any, *names: str) -> bool:
    """Classes are told by name, since scikit-learn-intelex can replace scikit-learn's own."""
    return any(
        base.__name__ in names and base.__module__.startswith("sklearn")
        for base in type(estimator).__mro__
    )


def is_own(estimator: Any) -> bool:
    """Whether it is one of `refsvm.estimators`."""
    return hasattr(type(estimator), "_problem_and_model")


def is_svm(estimator: Any) -> bool:
    return is_a(estimator, *(kind.name for kind in KINDS)) or is_own(estimator)


def holds_svm(value: Any, depth: int = 12, *, or_logistic: bool = True) -> bool:
    """Whether it is an SVM, or has one among its attributes."""
    if is_svm(value):
        return or_logistic or not is_a(value, LOGISTIC)
    if isinstance(value, list | tuple):
        inner = list(value)
    else:
        is_estimator = any(hasattr(type(value), method) for method in ("fit", "predict_proba"))
        inner = list(getattr(value, "__dict__", {}).values()) if is_estimator else []
    return depth > 0 and any(holds_svm(each, depth - 1, or_logistic=or_logistic) for each in inner)


def require_fitted(estimator: Any) -> None:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(estimator)
    except NotFittedError:
        name = type(estimator).__name__
        raise InputError(f"This {name} is not fitted. Call its fit(X, y) first.") from None


def formulation_of(estimator: Any) -> Formulation:
    """The SVM's kind of problem. Raises OutOfScopeError where refsvm does not have it."""
    if getattr(estimator, "kernel", None) == "sigmoid":
        raise OutOfScopeError(NOT_MERCER, "not_mercer")
    rows = (
        kind.formulation
        for kind in KINDS
        if is_a(estimator, kind.name)
        and all(getattr(estimator, name) in values for name, values in kind.when.items())
    )
    found = next(rows, None) or f'has loss="{estimator.loss}" here'
    if not isinstance(found, str):
        found = _obstacle(estimator) or found
    if isinstance(found, str):
        raise OutOfScopeError(f"{type(estimator).__name__} {found}, which refsvm does not cover.")
    is_joint = is_a(estimator, LOGISTIC) and is_multinomial(estimator)
    return JOINT["multinomial"] if is_joint else found


def parameter(estimator: Any, name: str) -> Any:
    """The parameter if the estimator has it, or what a LogisticRegressionCV chose for it."""
    if is_a(estimator, LOGISTIC_CV) and hasattr(estimator, f"{name}_"):
        return np.ravel(getattr(estimator, f"{name}_")).tolist()[0]
    return getattr(estimator, name, None)


def uses_liblinear(estimator: Any) -> bool:
    """Whether LIBLINEAR trains the estimator, and so penalises its intercept."""
    is_chosen = is_a(estimator, LOGISTIC) and estimator.solver == "liblinear"
    return is_chosen or is_a(estimator, *LIBLINEAR)


def is_multinomial(estimator: Any) -> bool:
    """Before version 1.8, `multi_class` could choose either way, for any number of classes."""
    choice = getattr(estimator, "multi_class", None)
    is_default = len(estimator.classes_) > 2 and choice != "ovr" and not uses_liblinear(estimator)
    return is_default or choice == "multinomial"


def _logistic_obstacle(estimator: Any) -> str | None:
    if is_a(estimator, LOGISTIC_CV) and not estimator.refit:
        return "averages the fits of its folds under refit=False"
    if len(estimator.classes_) > 2 and not is_multinomial(estimator):
        return "has more than two classes here, outside a OneVsRestClassifier"
    has_no_penalty = getattr(estimator, "penalty", "l2") is None
    is_unpenalised = has_no_penalty or math.isinf(parameter(estimator, "C"))
    return "has no penalty on w here" if is_unpenalised else None


def _obstacle(estimator: Any) -> str | None:
    if is_a(estimator, LOGISTIC):
        return _logistic_obstacle(estimator)
    if not is_a(estimator, *SGD):
        is_infinite = math.isinf(getattr(estimator, "C", 0)) and not is_a(estimator, "SVC")
        return "has C = inf here" if is_infinite else None
    if estimator.learning_rate in ("pa1", "pa2"):
        return "is a passive-aggressive learner here"
    if estimator.penalty is None or estimator.alpha == 0:
        return "has no penalty on w here"
    if estimator.early_stopping:
        return "trains on an unrecorded part of the rows under early_stopping=True"
    return None


def tighter(estimator: Any) -> str:
    """The parameters with which the estimator would go on for longer."""
    name = type(estimator).__name__
    if stopped_at_limit(estimator):
        return f"a larger max_iter in {name}"
    if is_a(estimator, *SGD):
        return f'{name}(tol=1e-6, learning_rate="adaptive", eta0=0.01) and a larger max_iter'
    tol = f"{min(1e-6, estimator.tol / 100):.0e}".replace("e-0", "e-")
    return f"{name}(tol={tol})"


def stopped_at_limit(estimator: Any) -> bool:
    """Whether the library itself said that it had not converged."""
    if is_a(estimator, *LIBSVM):
        return getattr(estimator, "fit_status_", 0) == 1
    if getattr(estimator, "multi_class", None) == "crammer_singer":
        return bool(estimator.n_iter_ >= 100_000)  # That solver is never told of max_iter.
    # LogisticRegressionCV counts the steps of its folds, and not those of the fit that it keeps.
    if is_a(estimator, LOGISTIC_CV) or (is_a(estimator, *SGD) and estimator.tol is None):
        return False
    return bool(np.max(getattr(estimator, "n_iter_", 0)) >= estimator.max_iter)
