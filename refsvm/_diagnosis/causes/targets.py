"""Regression targets that were scaled or shifted before training."""

from collections.abc import Iterator, Sequence

import numpy as np

from refsvm._diagnosis.causes.features import usual_scalings
from refsvm._diagnosis.causes.intercept import with_best_b
from refsvm._diagnosis.change import Change, restating
from refsvm._diagnosis.fitting import is_usable, roundings, shortest, stationary_factors
from refsvm._diagnosis.screen import objective
from refsvm._diagnosis.suspect import Suspect, floats
from refsvm._trusted.arithmetic.arrays import Floats


def other_targets(parts: Sequence[Suspect]) -> Iterator[Change]:
    lead = parts[0]
    if not lead.problem._has_targets:
        return
    y = floats(lead.problem.y)
    for words, centre, size in usual_scalings(y[:, None]):
        title, message = f"training on targets {words}", f"it was trained on targets {words}"
        yield Change("scaled_targets", title, message, restating(y=(y - centre) / size))
    # A single weight and a b would suit some scale and shift, whatever they were.
    for is_shifted in (False, True) if len(lead.model.coef) > 1 else (False,):
        found = _read_off(lead, is_shifted) if lead.is_dual else _searched(lead, is_shifted)
        for factor in (each for near in found if is_usable(near) for each in roundings(near)):
            if factor == 1:
                continue
            message, shift = f"it was trained on targets scaled by a factor of {factor:g}", 0.0
            if is_shifted:
                scaled = lead.restated(y=factor * y)
                shift = lead.b - with_best_b(scaled).b
                shift = shortest(shift - scaled.ease / 4, shift + scaled.ease / 4)
                message += f", and then shifted by {shift:g}" * bool(shift)
            yield Change(
                "scaled_targets",
                "a scaling of the targets",
                message,
                restating(y=factor * y + shift),
                is_fitted=True,
                amount=f"by {factor:.3g}",
            )


def _read_off(part: Suspect, is_shifted: bool) -> Iterator[float]:
    """A row whose alpha is at no bound shows the target that it was trained on."""
    terms, free = part.terms, part.is_inside_box
    y = floats(terms.y)
    seen = y + terms.sign * (part.surplus + part.alpha * terms.loss.ridge(part.cost))
    y, seen = y[free], seen[free]
    if len(y) > is_shifted:
        y = y - y.mean() * is_shifted
        yield float(y @ seen / (y @ y))


def _searched(part: Suspect, is_shifted: bool) -> Iterator[float]:
    terms = part.terms
    y, g = floats(terms.y), part.f[terms.rows] - part.b

    def at(factor: float, stretch: float) -> float:
        surplus: Floats = part.surplus + terms.sign * ((stretch - 1) * g - (factor - 1) * y)
        if is_shifted:
            # The best shift, for a loss with a kink and equal costs.
            surplus = surplus - terms.sign * np.median(terms.sign * surplus)
        return objective(part, stretch**2 * part.norm_squared, part.b, surplus)

    return stationary_factors(at)
