"""Another kernel, or another gamma."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from refsvm._diagnosis.change import Change
from refsvm._diagnosis.fitting import best_log, is_usable, roundings
from refsvm._diagnosis.suspect import Suspect, floats
from refsvm._importers.conventions import scale_gamma, with_gamma
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.kernels import Kernel, Linear, Polynomial


def other_kernels(parts: Sequence[Suspect]) -> Iterator[Change]:
    lead = parts[0]
    kernel = lead.problem.kernel
    if not (lead.is_dual and hasattr(kernel, "gamma")):
        return
    seen = {nearest(kernel.gamma)}
    for code, gamma, cause in _named_gammas(lead, nearest(kernel.gamma)):
        if is_usable(gamma):
            message = f"it solves the problem for gamma = {gamma:.6g}, as if {cause}"
            apply = partial(_under, with_gamma(kernel, gamma))
            yield Change(
                code, f"another gamma (as if {cause})", message, apply, is_weak=gamma in seen
            )
            seen.add(gamma)
    others: list[tuple[str, Kernel]] = [("the linear kernel", Linear())]
    if isinstance(kernel, Polynomial):
        degree, coef0, scale = kernel.degree, kernel.coef0, kernel.gamma
        others += [
            (f"a coef0 of {other}", Polynomial(degree, coef0=other, gamma=gamma))
            for other in {0, 1} - {coef0}
            for gamma in dict.fromkeys([scale, 1])
        ]
        others += [
            (f"a degree of {other}", Polynomial(other, coef0=coef0, gamma=scale))
            for other in {2, 3} - {degree}
        ]
    for title, other in others:
        message = f"it solves the problem for the {other}"
        yield Change("wrong_kernel", title, message, partial(_under, other))


def fitted_gamma(parts: Sequence[Suspect]) -> Iterator[Change]:
    """The gamma at which the coefficients break the conditions least."""
    lead = parts[0]
    kernel, coef = lead.problem.kernel, floats(lead.model.coef)
    if not (lead.is_dual and hasattr(kernel, "gamma") and lead.is_inside_box.any()):
        return
    log = best_log(
        lead, lambda log: kernel._value(math.exp(log) * lead.geometry, nearest) @ coef + lead.b
    )
    for gamma in roundings(nearest(kernel.gamma) * math.exp(log)):
        yield Change(
            "wrong_gamma",
            "another gamma",
            f"it solves the problem for gamma = {gamma:.6g}, or for features scaled by "
            f"{math.exp(log / 2):.3g}",
            partial(_under, with_gamma(kernel, gamma)),
            is_fitted=True,
            amount=f"{math.exp(log):.3g} times the one given",
            is_weak=bool(lead.is_inside_box.sum() <= 2),
        )
    yield from (replace(each, is_weak=True) for each in scalings_by(math.exp(log / 2)))


def scalings_by(factor: float) -> Iterator[Change]:
    for each in roundings(factor):
        yield Change(
            "scaled_features",
            "a scaling of the features",
            f"it was trained on features scaled by a factor of {each:g}",
            partial(_scaled, each),
            is_fitted=True,
            amount=f"by {each:.3g}",
        )


def _named_gammas(part: Suspect, gamma: float) -> Iterator[tuple[str, float, str]]:
    X = approximate(part.problem.X)
    scale, weight = scale_gamma(X), getattr(part.problem, "sample_weight", None)
    if weight is not None:
        weighted = (scale_gamma(X, each) for each in (floats(weight), (weight > 0) * 1.0))
        if any(math.isclose(gamma, each, rel_tol=1e-6) for each in weighted):
            yield "gamma_ignores_weights", scale, 'gamma="scale" was computed without the weights'
    if part.problem.kernel._is_radial:
        code, sigma = "gamma_for_sigma", math.sqrt(0.5 / gamma)
        yield code, sigma, "sigma was taken for gamma"
        yield code, 0.5 / gamma / gamma, "gamma was taken for sigma"
        yield code, 2 * gamma, "gamma were 1 / sigma^2, and not 1 / (2 sigma^2)"
        yield code, gamma / 2, "the kernel were exp(-gamma |x - z|^2 / 2)"
        yield code, 0.5 / sigma, "sigma was not squared"
        yield code, 1 / gamma, "the kernel divided by gamma"
    yield "wrong_gamma", scale, 'the default gamma="scale" was used'
    yield "wrong_gamma", 1 / X.shape[1], "the default of 1 / features was used"
    yield "wrong_gamma", 1.0, "gamma was left out"


def _under(kernel: Kernel, part: Suspect) -> Suspect:
    return part.moved(part.problem.X, kernel)


def _scaled(factor: float, part: Suspect) -> Suspect:
    return part.moved(approximate(part.problem.X) * factor)
