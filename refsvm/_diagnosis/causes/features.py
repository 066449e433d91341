"""Features that were scaled or shifted before training."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from refsvm._diagnosis.causes.intercept import with_best_b
from refsvm._diagnosis.causes.kernels import scalings_by
from refsvm._diagnosis.change import Change
from refsvm._diagnosis.fitting import best_log, roundings, stationary_factors
from refsvm._diagnosis.screen import objective
from refsvm._diagnosis.suspect import Suspect, floats
from refsvm._importers.conventions import scale_gamma, with_gamma
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.kernels import Kernel

FEW = 8
"""So many support vectors are looked for among the rescaled rows."""


def usual_scalings(X: Floats) -> Iterator[tuple[str, Floats, Floats]]:
    """Each in words, with the centre and the size of every column."""
    mean, least, span = X.mean(axis=0), X.min(axis=0), np.ptp(X, axis=0)
    for words, centre, size in (
        ("standardised to mean 0 and variance 1", mean, X.std(axis=0)),
        ("standardised, with n - 1 in the variance", mean, X.std(axis=0, ddof=len(X) > 1)),
        ("scaled to [0, 1]", least, span),
        ("scaled to [-1, 1]", least + span / 2, span / 2),
        ("scaled to variance 1", 0 * mean, X.std(axis=0)),
        ("scaled to a largest size of 1", 0 * mean, abs(X).max(axis=0)),
        ("centred: shifted to mean 0", mean, np.ones_like(mean)),
    ):
        yield words, centre, np.where(span > 0, size, 1)


def rescalings(parts: Sequence[Suspect]) -> Iterator[Change]:
    """The model may be in the rescaled features' terms; w may also have been converted back."""
    lead = parts[0]
    X, centres = lead.features, lead.model.centres
    if X is None:
        return
    for words, centre, size in usual_scalings(X):
        Z = (X - centre) / size
        if not np.isfinite(Z).all():
            continue
        if centres is not None and lead.model.rows is None and not _has(Z, floats(centres[:FEW])):
            continue
        title, message = f"training on features {words}", f"it was trained on features {words}"
        for kernel in _kernels_after_scaling(lead.problem.kernel, X, Z):
            yield Change("standardized", title, message, partial(Suspect.moved, X=Z, kernel=kernel))
        if centres is None and (size != 1).any():
            yield Change("standardized", title, message, partial(_converted, Z, centre, size))


def scaled_features(parts: Sequence[Suspect]) -> Iterator[Change]:
    """One factor for all of them. Under a kernel that has a gamma, another gamma says the same."""
    lead = parts[0]
    if lead.w is None:
        return
    rise = lead.terms.sign * (lead.f[lead.terms.rows] - lead.b)

    def at(factor: float, stretch: float) -> float:
        surplus = lead.surplus + (factor * stretch - 1) * rise
        return objective(lead, stretch**2 * lead.norm_squared, lead.b, surplus)

    if lead.is_dual:
        own = lead.f[lead.sample] - lead.b
        factors = [math.exp(best_log(lead, lambda log: math.exp(log) * own + lead.b) / 2)]
    else:
        factors = list(stationary_factors(at))
    for factor in factors:
        yield from scalings_by(factor)


def shifted_features(parts: Sequence[Suspect]) -> Iterator[Change]:
    """One number added to all of them. Under the linear kernel, that only moves b."""
    lead = parts[0]
    X = lead.features
    if X is None or lead.problem.kernel._is_radial:
        return
    if lead.w is not None:
        shift = (with_best_b(lead).b - lead.b) / lead.w.sum()
    elif lead.is_dual:
        size = X.std() / 4
        log = best_log(lead, lambda log: lead.moved(X + size * math.sinh(log / 2)).f[lead.sample])
        shift = size * math.sinh(log / 2)
    else:
        return
    for by in roundings(shift):
        yield Change(
            "scaled_features",
            "a shift of the features",
            f"it was trained on features shifted by {by:g}",
            partial(_shifted, by),
            is_fitted=True,
            amount=f"by {by:.2g}",
            is_weak=lead.w is not None,
        )


def _shifted(by: float, part: Suspect) -> Suspect:
    return part.moved(floats(part.problem.X) + by)


def _has(Z: Floats, centres: Floats) -> bool:
    """Whether they are rows of Z, to the six digits that svm-scale writes."""
    return all(np.isclose(Z, centre, 1e-5, 1e-5).all(axis=1).any() for centre in centres)


def _kernels_after_scaling(kernel: Kernel, X: Floats, Z: Floats) -> Iterator[Kernel]:
    """A gamma="scale" may have been computed from either."""
    yield kernel
    if math.isclose(getattr(kernel, "gamma", math.nan), scale_gamma(X)):
        yield with_gamma(kernel, scale_gamma(Z))


def _converted(Z: Floats, centre: Floats, size: Floats, part: Suspect) -> Suspect:
    w = floats(part.model.coef)
    return part.restated(X=Z).with_w(w * size).with_b(float(part.b + w @ centre))
