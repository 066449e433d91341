"""Another loss, penalty, treatment of the intercept or tube."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from refsvm._diagnosis.change import Change, is_usable, restating, shortest
from refsvm._diagnosis.fit import Fit
from refsvm._diagnosis.stationarity import coefficient_sum, l1_ratios
from refsvm._trusted.formulations import LOSSES, OneVsRest

SGD_RATIO = 0.15
"""The default l1_ratio of scikit-learn's SGD estimators."""


def other_losses(fit: Fit) -> Iterator[Change]:
    given = "" if fit.has_scores else getattr(fit.problem, "loss", "")
    plain = given.removeprefix("squared_")
    name = {"hinge": "hinge", "epsilon_insensitive": "epsilon-insensitive loss"}.get(plain)
    if name and given == plain:
        message, apply = f"it minimises the squared {name}", restating(loss=f"squared_{given}")
        yield Change("squared_loss", "the squared loss", message, apply)
    elif name:
        message = f"it minimises the {name}, not its square"
        yield Change("unsquared_loss", "a loss without its square", message, restating(loss=plain))
    for loss in LOSSES if given in LOSSES else ():
        if (loss == "logistic") != (given == "logistic"):
            name = f"the {loss.replace('_', ' ')} loss"
            yield Change("wrong_loss", name, f"it minimises {name}", restating(loss=loss))


def other_penalties(fit: Fit) -> Iterator[Change]:
    """The two plain ones, a ratio that was read from the wrong end, and the one that fits."""
    if not hasattr(fit.problem, "penalty") or fit.w is None or fit.is_dual:
        return
    given = float(fit.terms.penalty.l1_ratio)
    usual = dict.fromkeys([0.0, 1.0, *[1 - given, SGD_RATIO] * (0 < given < 1)])
    estimates = () if fit.has_scores else l1_ratios(fit)
    for ratio in usual | dict.fromkeys(shortest(each - 1e-4, each + 1e-4) for each in estimates):
        if not 0 <= ratio <= 1 or ratio == given:
            continue
        penalty = "l2" if ratio == 0 else "l1" if ratio == 1 else "elasticnet"
        is_mixed = penalty == "elasticnet"
        name = "an elastic net" if is_mixed else f"the {penalty.upper()} penalty"
        yield Change(
            "wrong_penalty",
            name,
            f"it solves the problem with {name}{f' of l1_ratio = {ratio:.6g}' * is_mixed}",
            restating(penalty=penalty, l1_ratio=ratio if is_mixed else None),
            is_fitted=ratio not in usual,
            amount=f"l1_ratio = {ratio:.2g}" * is_mixed,
        )


def other_intercepts(fit: Fit) -> Iterator[Change]:
    given = getattr(fit.problem, "intercept", None)
    if given not in (None, "none") and not fit.b.any():
        message = "it was trained with no intercept"
        yield Change("no_intercept", "a missing intercept", message, restating(intercept="none"))
    if given is None or not fit.b.any():
        return
    # Crammer-Singer has no form with a free intercept.
    if given != "free" and (fit.terms.loss.is_smooth or not fit.has_scores):
        message = "it was trained with a free intercept"
        yield Change("free_intercept", "a free intercept", message, restating(intercept="free"))
    if fit.terms.intercept.scaling != 1:
        yield _penalised(1.0, fit)
    if fit.is_dual or (fit.w is not None and not fit.has_scores):
        square = fit.b / (fit.coef.sum() if fit.is_dual else coefficient_sum(fit))
        if is_usable(square) and square < 1e8:
            doubt = 1e-6 if fit.is_dual else 2e-2
            scaling = shortest(math.sqrt(square) * (1 - doubt), math.sqrt(square) * (1 + doubt))
            if scaling not in (1, fit.terms.intercept.scaling):
                yield _penalised(scaling, fit)


def _penalised(scaling: float, fit: Fit) -> Change:
    return Change(
        "penalized_intercept",
        "a penalised intercept",
        f"its intercept is penalised, as the weight of a constant feature of {scaling:.8g}",
        restating(intercept="penalized", intercept_scaling=scaling),
        is_fitted=scaling != 1,
        amount=f"with a constant feature of {scaling:.3g}",
        # Under a free intercept the coefficients would sum to 0.
        has_evidence=fit.is_dual and abs(fit.coef.sum()) > fit.tol * abs(fit.coef).max(),
    )


def one_vs_rest(fit: Fit) -> Iterator[Change]:
    """Scores that were trained one at a time, and not together."""

    def apart(loss: str, intercept: str, each: Fit) -> Fit:
        names = ("C", "intercept_scaling", "sample_weight", "class_weight", "penalty", "l1_ratio")
        own = {name: value for name, value in vars(each.problem).items() if name in names}
        problem = OneVsRest(each.problem.X, each.problem.y, loss=loss, intercept=intercept, **own)
        return replace(each, problem=problem, solved=None)

    for intercept in ("penalized", "free") if fit.b.any() else ("none",):
        for loss in LOSSES if fit.has_scores else ():
            message = (
                f'each class was trained against the rest, with loss="{loss}" and '
                f'intercept="{intercept}"'
            )
            title = "training each class against the rest"
            yield Change("one_vs_rest", title, message, partial(apart, loss, intercept))


def other_tubes(fit: Fit) -> Iterator[Change]:
    """The libraries' defaults, and the width at which the rows on the edge of the tube lie."""
    given = fit.setting("epsilon")
    if given is None:
        return
    edge = _edge(fit, given)
    for epsilon in dict.fromkeys([0.0, 0.1, shortest(edge - fit.ease / 4, edge + fit.ease / 4)]):
        if 0 <= epsilon != given and np.nanmin(fit.surplus) + epsilon - given < fit.ease:
            is_fitted = epsilon not in (0, 0.1)
            is_multiple = is_fitted and given > 0
            yield Change(
                "wrong_epsilon",
                "another epsilon",
                f"it solves the problem for epsilon = {epsilon:.6g}",
                restating(epsilon=epsilon),
                is_fitted=is_fitted,
                amount=f"{epsilon / given:.3g} times the one given"
                if is_multiple
                else f"{epsilon:g}",
            )


def _edge(fit: Fit, epsilon: float) -> float:
    """The error at the free support vectors. Without alphas, the error that two rows share."""
    error = epsilon - fit.surplus
    if fit.is_dual:
        on_edge = (error + fit.terms.loss.surplus_for(fit.alpha, fit.cost))[fit.is_free]
        on_edge = on_edge[np.isfinite(on_edge)]
        return float(np.median(on_edge)) if len(on_edge) else 0.0
    error = np.unique(error[error >= 0])
    return float(error[np.diff(error).argmin()]) if len(error) > 1 else 0.0
