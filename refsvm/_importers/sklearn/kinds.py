"""Recognise estimators, and say which of them refsvm can judge."""

import math
from typing import Any

import numpy as np

from refsvm._errors import InputError, UndecidedError
from refsvm._trusted.formulations import LOSSES, REGRESSION_LOSSES

DUAL = ("SVC", "SVR")
LIBLINEAR = ("LinearSVC", "LinearSVR")
SGD = ("SGDClassifier", "SGDRegressor")
CLASSIFIERS = ("SVC", "LinearSVC", "SGDClassifier")
OTHER_SVMS = {
    "NuSVC": "a nu-SVM",
    "NuSVR": "a nu-SVM",
    "OneClassSVM": "a one-class SVM",
    "SGDOneClassSVM": "a one-class SVM",
}


class OutOfScopeError(UndecidedError):
    """The estimator is recognised, but its problem is none that refsvm can state."""

    def __init__(self, message: str, code: str = "out_of_scope") -> None:
        super().__init__(message)
        self.code = code


def is_a(estimator: Any, *names: str) -> bool:
    """By ancestry and name, since scikit-learn-intelex can replace scikit-learn's own classes."""
    return any(
        base.__name__ in names and base.__module__.startswith("sklearn")
        for base in type(estimator).__mro__
    )


def require_fitted(estimator: Any) -> None:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(estimator)
    except NotFittedError:
        name = type(estimator).__name__
        raise InputError(f"This {name} is not fitted. Call its fit(X, y) first.") from None


def require_svm(estimator: Any) -> None:
    """Raises InputError for what is no fitted SVM, and OutOfScopeError for another kind of SVM."""
    name = type(estimator).__name__
    if not is_a(estimator, *DUAL, *LIBLINEAR, *SGD, *OTHER_SVMS):
        given = f"the class {estimator.__name__}" if isinstance(estimator, type) else f"a {name}"
        raise InputError(
            f"check_fitted takes a fitted {', '.join(DUAL + LIBLINEAR + SGD)}, or a pipeline or "
            f"search that ends in one, not {given}. For other models, use refsvm.check."
        )
    require_fitted(estimator)
    if getattr(estimator, "kernel", None) == "sigmoid":
        message = "The sigmoid kernel is not a Mercer kernel, so no bound on an optimum holds."
        raise OutOfScopeError(message, "not_mercer")
    if reason := _obstacle(estimator):
        raise OutOfScopeError(f"{name} {reason}, which refsvm does not cover.")


def _obstacle(estimator: Any) -> str | None:
    for name, kind in OTHER_SVMS.items():
        if is_a(estimator, name):
            return f"is {kind}"
    if getattr(estimator, "multi_class", None) == "crammer_singer":
        return "solves the Crammer-Singer problem here"
    if getattr(estimator, "penalty", None) == "l1":
        return "has an L1 penalty here"
    if is_a(estimator, *SGD):
        return _sgd_obstacle(estimator)
    if math.isinf(estimator.C) and not is_a(estimator, "SVC"):
        return "has C = inf here"
    return None


def _sgd_obstacle(estimator: Any) -> str | None:
    if estimator.loss not in (*LOSSES, *REGRESSION_LOSSES) or (
        is_a(estimator, "SGDClassifier") and "hinge" not in estimator.loss
    ):
        return f'has loss="{estimator.loss}" here'
    if estimator.learning_rate in ("pa1", "pa2"):
        return "is a passive-aggressive learner here"
    if estimator.penalty is None or estimator.alpha == 0:
        return "has no penalty on w here"
    if estimator.penalty == "elasticnet" and estimator.l1_ratio != 0:
        return "has an elastic-net penalty (L1 and L2) here"
    if estimator.early_stopping:
        return "trains on an unrecorded part of the rows under early_stopping=True"
    return None


def stopped_at_limit(estimator: Any) -> bool:
    """Whether the library itself said that it had not converged."""
    if is_a(estimator, *DUAL):
        return getattr(estimator, "fit_status_", 0) == 1
    if is_a(estimator, *SGD) and estimator.tol is None:
        return False
    return bool(np.max(getattr(estimator, "n_iter_", 0)) >= estimator.max_iter)
