"""Another loss, another treatment of the intercept, or another tube."""

import math
from collections.abc import Iterator

import numpy as np

from refsvm._diagnosis.stationarity import coefficient_sum
from refsvm._diagnosis.suspect import Change, Suspect, is_usable, restating, shortest
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.formulations import LOSSES, REGRESSION_LOSSES


def other_losses(part: Suspect) -> Iterator[Change]:
    terms = part.terms
    if terms.loss.is_constraint:
        return
    plain, squared = REGRESSION_LOSSES if terms.two_sided else LOSSES
    name = "epsilon-insensitive loss" if terms.two_sided else "hinge"
    if not terms.loss.is_smooth:
        yield restating("squared_loss", f"it minimises the squared {name}", loss=squared)
    else:
        yield restating("unsquared_loss", f"it minimises the {name}, not its square", loss=plain)


def other_intercepts(part: Suspect) -> Iterator[Change]:
    terms = part.terms
    if terms.loss.is_constraint:
        return
    if part.b == 0:
        if not terms.intercept.is_absent:
            yield restating("no_intercept", "it was trained with no intercept", intercept="none")
        return
    if not terms.intercept.is_balanced:
        yield restating("free_intercept", "it was trained with a free intercept", intercept="free")
    if terms.intercept.constant != 1:
        yield _penalised(1.0)
    if part.is_dual or part.w is not None:
        square = np.divide(part.b, part.coef.sum() if part.is_dual else coefficient_sum(part))
        if is_usable(square) and square < 1e8:
            doubt = 1e-6 if part.is_dual else 2e-2
            scaling = shortest(math.sqrt(square) * (1 - doubt), math.sqrt(square) * (1 + doubt))
            if scaling != 1:
                yield _penalised(scaling)


def _penalised(scaling: float) -> Change:
    return restating(
        "penalized_intercept",
        f"its intercept is penalised, as the weight of a constant feature of {scaling:.8g}",
        is_fitted=scaling != 1,
        intercept="penalized",
        intercept_scaling=scaling,
    )


def other_tubes(part: Suspect, tol: float) -> Iterator[Change]:
    """The libraries' defaults, and the width at which the rows on the edge of the tube lie."""
    terms = part.terms
    if not terms.two_sided:
        return
    given, edge = nearest(terms.epsilon), _edge(part)
    doubt = tol * terms.unit / 4
    for epsilon in dict.fromkeys([0.0, 0.1, shortest(edge - doubt, edge + doubt)]):
        if 0 <= epsilon != given and part.surplus.min() + epsilon - given < tol * terms.unit:
            message = f"it solves the problem for epsilon = {epsilon:.6g}"
            is_fitted = epsilon not in (0, 0.1)
            yield restating("wrong_epsilon", message, is_fitted=is_fitted, epsilon=epsilon)


def _edge(part: Suspect) -> float:
    error = nearest(part.terms.epsilon) - part.surplus
    if part.is_dual:
        on_edge = (error - part.alpha / part.cost / 2 * (part.terms.loss.is_smooth))[
            part.is_inside_box
        ]
        return float(np.median(on_edge)) if len(on_edge) else 0.0
    error = np.unique(error[error >= 0])
    return float(error[np.diff(error).argmin()]) if len(error) > 1 else 0.0
