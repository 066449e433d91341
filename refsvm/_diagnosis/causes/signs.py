"""A right solution that was handed over with a wrong sign or size."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from refsvm._diagnosis.change import Change
from refsvm._diagnosis.fitting import roundings, stationary_factors
from refsvm._diagnosis.screen import objective
from refsvm._diagnosis.suspect import Suspect, floats

LOST_Y = "a lost y"


def lost_signs(parts: Sequence[Suspect]) -> Iterator[Change]:
    lead = parts[0]
    yield Change(
        "swapped_labels",
        "a reversed sign of f",
        "the labels are swapped: f is right with its sign reversed",
        lambda part: part.with_w_times(-1).with_b(-part.b),
        is_repair=True,
    )
    has_b = abs(lead.b) > lead.ease
    yield Change(
        "negated_w",
        "a reversed sign of w",
        f"the sign of {'the coefficients' if lead.is_dual else 'w'} is reversed, but not that of b",
        lambda part: part.with_w_times(-1),
        is_repair=True,
        is_weak=not has_b,
    )
    yield Change(
        "negated_b",
        "a reversed sign of b",
        "the sign of b is reversed, as when LIBSVM's rho is taken for b",
        lambda part: part.with_b(-part.b),
        is_repair=True,
        is_weak=not lead.b,
    )
    if lead.is_dual and lead.coef.min() >= 0 < lead.coef.max():
        message = "y is lost: the coefficients are alpha, and should be alpha * y"
        yield Change("unsigned_alpha", LOST_Y, message, _with_signed_coef, is_repair=True)
    if lead.bare_w is not None and lead.bare_w.min() >= 0 and (lead.bare_w > 0).sum() > 1:
        message = "the signs of the weights are lost: w is right in size only"
        title = "a w without signs"
        yield Change("negated_w", title, message, _with_signed_w, is_repair=True, is_fitted=True)


def scaled_w(parts: Sequence[Suspect]) -> Iterator[Change]:
    lead = parts[0]
    rise = lead.terms.sign * (lead.f[lead.terms.rows] - lead.b)

    def at(factor: float, stretch: float) -> float:
        size = factor * stretch
        surplus = lead.surplus + (size - 1) * rise
        return objective(lead, size**2 * lead.norm_squared, lead.b, surplus)

    name = "every coefficient" if lead.is_dual else "every weight"
    for times in (each for factor in stationary_factors(at) for each in roundings(1 / factor)):
        if lead.is_dual and not lead.with_w_times(1 / times).is_inside_box.any():
            # With every alpha at its bound, another C says the same.
            continue
        yield Change(
            "scaled_w",
            "a w of the wrong size",
            f"{name} is {times:g} times the right one, as if it was meant for scaled features",
            partial(Suspect.with_w_times, factor=1 / times),
            is_repair=True,
            is_fitted=True,
            amount=f"times {times:.3g}",
        )


def _with_signed_coef(part: Suspect) -> Suspect:
    terms, sign = part.terms, np.zeros(len(part.f))
    if not terms.two_sided:
        sign[terms.rows] = terms.sign
    elif part.optimum is not None:
        sign = np.sign(floats(part.optimum.alpha))
    return part.with_coef(part.coef * sign)


def _with_signed_w(part: Suspect) -> Suspect:
    if part.optimum is None or part.optimum.w is None or part.w is None:
        return part
    return part.with_w(np.copysign(part.w, floats(part.optimum.w)))
