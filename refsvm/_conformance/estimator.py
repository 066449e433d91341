"""An estimator with scikit-learn's interface as a trainer. It need not be scikit-learn's own."""

import math
import warnings
from typing import Any

import numpy as np

from refsvm._conformance.child_protocol import Greeting
from refsvm._errors import InputError
from refsvm._extras import require
from refsvm._importers.sklearn.kinds import LIBLINEAR, is_a
from refsvm._search.solution import Solution

_NEEDS = {
    "linear": set(),
    "poly": {"kernel", "degree", "gamma", "coef0"},
    "rbf": {"kernel", "gamma"},
}


def greeting_of(estimator: Any) -> Greeting:
    """What the estimator's parameters say that it solves."""
    require("sklearn", "sklearn", "An estimator as a trainer")
    from sklearn.base import is_regressor
    from sklearn.utils.validation import has_fit_parameter

    settings = estimator.get_params(deep=False)
    if "C" not in settings:
        raise InputError(
            f"{type(estimator).__name__} has no parameter C, so it cannot be given a case. "
            "Wrap it in a function from request to reply."
        )
    intercept = settings.get("intercept", "penalized" if is_a(estimator, *LIBLINEAR) else "free")
    return Greeting(
        kernels=tuple(kernel for kernel, names in _NEEDS.items() if names <= settings.keys()),
        tasks=("regression" if is_regressor(estimator) else "classification",),
        loss=settings.get("loss", "hinge"),
        intercept=intercept if settings.get("fit_intercept", True) else "none",
        intercept_scaling=float(settings.get("intercept_scaling", 1)),
        sample_weight=has_fit_parameter(estimator, "sample_weight"),
        hard_margin=is_a(estimator, "SVC"),
    )


def fit(estimator: Any, request: dict[str, Any]) -> dict[str, Any]:
    """Fit a copy that has the case's problem and the estimator's solver settings."""
    from sklearn.base import clone
    from sklearn.exceptions import ConvergenceWarning

    fitted = clone(estimator).set_params(**_settings(estimator.get_params(deep=False), request))
    weights = {key: request[key] for key in request.keys() & {"sample_weight"}}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fitted.fit(request["X"], request["y"], **weights)
    has_warned = any(issubclass(each.category, ConvergenceWarning) for each in caught)
    decide = fitted.predict if request["task"] == "regression" else fitted.decision_function
    reply = {
        "status": "not_converged" if has_warned else "converged",
        "decision": np.ravel(decide(request["probe"])),
        "b": np.ravel(fitted.intercept_)[0],
    }
    if request["kernel"]["type"] == "linear" and hasattr(fitted, "coef_"):
        reply["w"] = np.ravel(fitted.coef_)
    if isinstance(getattr(fitted, "solution_", None), Solution):
        rows, values = fitted.solution_.model.rows, fitted.solution_.model.coef
    elif hasattr(fitted, "dual_coef_") or "w" not in reply:
        values, rows = np.ravel(fitted.dual_coef_), fitted.support_
    else:
        return reply
    coef = np.zeros(len(request["y"]))
    coef[rows] = values
    return reply | {"coef": coef}


def _settings(own: dict[str, Any], request: dict[str, Any]) -> dict[str, Any]:
    kernel = dict(request["kernel"])
    wanted = {"kernel": kernel.pop("type"), **kernel, "C": request["C"] or math.inf}
    if "epsilon" in request:
        wanted["epsilon"] = request["epsilon"]
    if own.get("random_state") is None:
        wanted["random_state"] = 0
    return {name: value for name, value in wanted.items() if name in own}
