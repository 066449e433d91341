"""An estimator with scikit-learn's interface as a trainer. It need not be scikit-learn's own."""

import math
import warnings
from typing import Any

import numpy as np

from refsvm._conformance.protocol import Greeting, Message, bad_reply
from refsvm._errors import InputError
from refsvm._extras import require
from refsvm._importers.sklearn.kinds import LOGISTIC, is_a, is_own, penalty_of, uses_liblinear
from refsvm._search.solution import Solution
from refsvm._trusted.arithmetic.arrays import Floats

_PROBLEM = ("C", "nu", "epsilon", "kernel", "degree", "gamma", "coef0")
_NEEDS = {
    "linear": set(),
    "poly": {"kernel", "degree", "gamma", "coef0"},
    "rbf": {"kernel", "gamma"},
}
"""An estimator is sent a kernel if it has these parameters."""


def greeting_of(estimator: Any) -> Greeting:
    """Read from the estimator's parameters what it solves."""
    require("sklearn", "sklearn", "An estimator as a trainer")
    from sklearn.base import is_regressor
    from sklearn.utils.validation import has_fit_parameter

    if lacking := _lacking(estimator, "fit", "get_params", "set_params"):
        raise InputError(
            f"{lacking}. An estimator needs fit(X, y), and the get_params and set_params that it "
            "can inherit from sklearn.base.BaseEstimator. Or give a function from request to reply."
        )
    settings = estimator.get_params(deep=False)
    if not settings.keys() & {"C", "nu"}:
        raise InputError(
            f"{type(estimator).__name__} has no parameter C or nu, so it cannot be given a case. "
            "Wrap it in a function from request to reply."
        )
    intercept = settings.get("intercept", "penalized" if uses_liblinear(estimator) else "free")
    is_tagged = hasattr(estimator, "__sklearn_tags__")
    kind = getattr(estimator, "_estimator_type", None)
    regresses = kind == "regressor" or (is_tagged and is_regressor(estimator))
    task = "regression" if regresses else "classification"
    if "nu" in settings and ("C" not in settings or is_a(estimator, "NuSVR") or is_own(estimator)):
        task = "one_class" if is_a(estimator, "OutlierMixin") else f"nu_{task}"
    if settings.get("multi_class") == "crammer_singer" or getattr(estimator, "_is_joint", False):
        task = "crammer_singer"
    has_penalty = is_a(estimator, "LinearSVC", LOGISTIC) or is_own(estimator)
    return Greeting(
        kernels=tuple(kernel for kernel, names in _NEEDS.items() if names <= settings.keys()),
        tasks=(task,),
        loss=settings.get("loss", "logistic" if is_a(estimator, LOGISTIC) else "hinge"),
        intercept=intercept if settings.get("fit_intercept", True) else "none",
        intercept_scaling=float(settings.get("intercept_scaling", 1)),
        sample_weight=has_fit_parameter(estimator, "sample_weight"),
        hard_margin=is_a(estimator, "SVC"),
        **(penalty_of(estimator) if has_penalty else {}),
    )


def fit(estimator: Any, request: Message) -> Message:
    """Fit a copy that has the case's problem and the estimator's solver settings."""
    from sklearn.base import clone
    from sklearn.exceptions import ConvergenceWarning

    own, kernel = estimator.get_params(deep=False), request["kernel"]
    wanted = {**request, **kernel, "kernel": kernel["type"], "C": request["C"] or math.inf}
    settings = {name: wanted[name] for name in _PROBLEM if name in wanted and name in own}
    if own.get("random_state", 0) is None:
        settings["random_state"] = 0
    fitted = clone(estimator).set_params(**settings)
    weights = {key: request[key] for key in request.keys() & {"sample_weight"}}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fitted.fit(request["X"], request["y"], **weights)
    if request["task"] == "crammer_singer":
        # LinearSVC warns at a max_iter that its solver for this problem never sees.
        return {"status": "converged", **_scores(fitted, request["probe"])}
    has_warned = any(issubclass(each.category, ConvergenceWarning) for each in caught)
    return {"status": "not_converged" if has_warned else "converged", **_model(fitted, request)}


def _model(fitted: Any, request: Message) -> Message:
    """Read every form in which the estimator gives its model, so that all must agree."""
    decide = "predict" if request["task"].endswith("regression") else "decision_function"
    has_w = request["kernel"]["type"] == "linear" and hasattr(fitted, "coef_")
    is_ours = isinstance(getattr(fitted, "solution_", None), Solution)
    support = "support_" if hasattr(fitted, "support_") else "support_vectors_"
    is_dual = not is_ours and not (has_w and _lacking(fitted, "dual_coef_", support))
    if lacking := _lacking(fitted, decide, "intercept_", *["dual_coef_", support] * is_dual):
        raise bad_reply(
            f"after fit, {lacking}. It needs {decide}(X), intercept_, and dual_coef_ with support_ "
            "or support_vectors_; for the linear kernel, coef_ will do for the last two"
        )
    reply: dict = {
        "decision": np.ravel(getattr(fitted, decide)(request["probe"])),
        "b": np.ravel(fitted.intercept_)[0],
        "w": np.ravel(fitted.coef_) if has_w else None,
    }
    if is_dual and support == "support_vectors_":
        reply |= {"support_vectors": fitted.support_vectors_, "coef": np.ravel(fitted.dual_coef_)}
    elif is_dual:
        reply["coef"] = np.zeros(len(request["y"]))
        reply["coef"][fitted.support_] = np.ravel(fitted.dual_coef_)
    elif is_ours and (model := fitted.solution_.model).rows is not None:
        reply["coef"] = np.zeros(len(request["y"]))
        reply["coef"][model.rows] = model.coef
    return reply


def _scores(fitted: Any, probe: Floats) -> Message:
    """Of two classes' scores an estimator gives the difference. At an optimum they sum to 0."""
    w, decision = fitted.coef_, fitted.decision_function(probe)
    b = np.broadcast_to(fitted.intercept_, len(w))
    if len(w) == 1:
        halves = np.array([-0.5, 0.5])
        w, b, decision = np.outer(halves, w), halves * b, np.outer(decision, halves)
    return {"w": w, "b": b, "decision": decision}


def _lacking(estimator: Any, *names: str) -> str:
    missing = [name for name in names if not hasattr(estimator, name)]
    return f"{type(estimator).__name__} has no {' and no '.join(missing)}" if missing else ""
