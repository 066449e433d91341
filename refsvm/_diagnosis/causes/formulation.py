"""Another loss, another treatment of the intercept, or another tube."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from refsvm._diagnosis.change import Change, restating
from refsvm._diagnosis.fitting import is_usable, shortest
from refsvm._diagnosis.stationarity import coefficient_sum
from refsvm._diagnosis.suspect import Suspect


def other_losses(parts: Sequence[Suspect]) -> Iterator[Change]:
    loss = getattr(parts[0].problem, "loss", "")
    plain = loss.removeprefix("squared_")
    name = {"hinge": "hinge", "epsilon_insensitive": "epsilon-insensitive loss"}.get(plain)
    if name and loss == plain:
        message, apply = f"it minimises the squared {name}", restating(loss=f"squared_{loss}")
        yield Change("squared_loss", "the squared loss", message, apply)
    elif name:
        message = f"it minimises the {name}, not its square"
        yield Change("unsquared_loss", "a loss without its square", message, restating(loss=plain))


def other_intercepts(parts: Sequence[Suspect]) -> Iterator[Change]:
    lead = parts[0]
    intercept = lead.terms.intercept
    if not hasattr(lead.problem, "intercept"):
        return
    if lead.b == 0 and not intercept.is_absent:
        message = "it was trained with no intercept"
        yield Change("no_intercept", "a missing intercept", message, restating(intercept="none"))
    if lead.b == 0:
        return
    if not intercept.offsets:
        message = "it was trained with a free intercept"
        yield Change("free_intercept", "a free intercept", message, restating(intercept="free"))
    if intercept.constant != 1:
        yield _penalised(1.0)
    if lead.is_dual or lead.w is not None:
        square = np.divide(lead.b, lead.coef.sum() if lead.is_dual else coefficient_sum(lead))
        if is_usable(square) and square < 1e8:
            doubt = 1e-6 if lead.is_dual else 2e-2
            scaling = shortest(math.sqrt(square) * (1 - doubt), math.sqrt(square) * (1 + doubt))
            if scaling != 1:
                yield _penalised(scaling)


def _penalised(scaling: float) -> Change:
    return Change(
        "penalized_intercept",
        "a penalised intercept",
        f"its intercept is penalised, as the weight of a constant feature of {scaling:.8g}",
        restating(intercept="penalized", intercept_scaling=scaling),
        is_fitted=scaling != 1,
        amount=f"with a constant feature of {scaling:.3g}",
    )


def other_tubes(parts: Sequence[Suspect]) -> Iterator[Change]:
    """The libraries' defaults, and the width at which the rows on the edge of the tube lie."""
    lead = parts[0]
    given = lead.setting("epsilon")
    if given is None:
        return
    edge = _edge(lead, given)
    for epsilon in dict.fromkeys([0.0, 0.1, shortest(edge - lead.ease / 4, edge + lead.ease / 4)]):
        if 0 <= epsilon != given and np.nanmin(lead.surplus) + epsilon - given < lead.ease:
            is_fitted = epsilon not in (0, 0.1)
            yield Change(
                "wrong_epsilon",
                "another epsilon",
                f"it solves the problem for epsilon = {epsilon:.6g}",
                restating(epsilon=epsilon),
                is_fitted=is_fitted,
                amount=f"{epsilon / given:.3g} times the one given"
                if given and is_fitted
                else f"{epsilon:g}",
            )


def _edge(part: Suspect, epsilon: float) -> float:
    error = epsilon - part.surplus
    if part.is_dual:
        on_edge = (error - part.alpha * part.terms.loss.ridge(part.cost))[part.is_inside_box]
        on_edge = on_edge[np.isfinite(on_edge)]
        return float(np.median(on_edge)) if len(on_edge) else 0.0
    error = np.unique(error[error >= 0])
    return float(error[np.diff(error).argmin()]) if len(error) > 1 else 0.0
