"""Another kernel, or features that were rescaled before it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from refsvm._diagnosis.screen import violations
from refsvm._diagnosis.suspect import (
    Change,
    Suspect,
    geometry,
    is_usable,
    kernel_of,
    shortest,
)
from refsvm._importers.conventions import scale_gamma
from refsvm._trusted.arithmetic.rationals import Array, approximate, nearest
from refsvm._trusted.arithmetic.sparse import dense
from refsvm._trusted.kernels import RBF, Kernel, Linear, Polynomial, Precomputed

MOST_CELLS = 4_000_000
FEW = 8
"""So many support vectors are looked for among the rescaled rows."""


def other_kernels(part: Suspect) -> Iterator[Change]:
    kernel = part.problem.kernel
    if not (part.is_dual and isinstance(kernel, RBF | Polynomial)):
        return
    seen = {nearest(kernel.gamma)}
    for code, gamma, cause in _named_gammas(part.problem):
        if is_usable(gamma) and gamma not in seen:
            seen.add(gamma)
            message = f"it solves the problem for gamma = {gamma:.6g}, as if {cause}"
            yield _under(code, message, with_gamma(kernel, gamma))
    others: list[Kernel] = [Linear()]
    if isinstance(kernel, Polynomial):
        degree, coef0, scale = kernel.degree, kernel.coef0, kernel.gamma
        others += [Polynomial(degree, coef0=r, gamma=g) for r in (0, 1) for g in (scale, 1)]
        others += [Polynomial(power, coef0=coef0, gamma=scale) for power in (2, 3)]
    for other in dict.fromkeys(others):
        if other != kernel and not _differs_only_in_gamma(other, kernel):
            yield _under("wrong_kernel", f"it solves the problem for the {other}", other)


def fitted_gamma(part: Suspect) -> Iterator[Change]:
    """The gamma at which the coefficients break the conditions least, by a narrowing search."""
    kernel, model = part.problem.kernel, part.model
    if not (part.is_dual and isinstance(kernel, RBF | Polynomial) and part.is_inside_box.sum() > 2):
        return
    rows, terms, coef = part.sample, part.terms, approximate(model.coef)
    shape = geometry(kernel, part.problem.X[rows], model.centres)

    def badness(logs: Array) -> Array:
        f = np.full((len(logs), len(part.f)), np.nan)
        for place, gamma in enumerate(np.exp(logs)):
            f[place, rows] = kernel_of(with_gamma(kernel, gamma), shape) @ coef + part.b
        broken = np.maximum(*violations(part, terms.sign * f[:, terms.rows] - part.target))
        return (np.fmax(broken, 0) ** 2).sum(axis=1)

    best, step = math.log(nearest(kernel.gamma)), 0.75
    for count in (12, *[2] * 8):
        logs = best + step * np.arange(-count, count + 1)
        best, step = logs[badness(logs).argmin()], step / 3
    for doubt in (1e-2, 1e-4):
        gamma = shortest(math.exp(best - doubt), math.exp(best + doubt))
        message = f"it solves the problem for gamma = {gamma:.6g}"
        yield replace(_under("wrong_gamma", message, with_gamma(kernel, gamma)), is_fitted=True)


def _named_gammas(problem: Any) -> Iterator[tuple[str, float, str]]:
    X = approximate(problem.X)
    gamma, scale = nearest(problem.kernel.gamma), scale_gamma(X)
    weight = getattr(problem, "sample_weight", None)
    if weight is not None:
        weighted = (scale_gamma(X, each) for each in (approximate(weight), (weight > 0) * 1.0))
        if any(math.isclose(gamma, each, rel_tol=1e-6) for each in weighted):
            yield "gamma_ignores_weights", scale, 'gamma="scale" was computed without the weights'
    if isinstance(problem.kernel, RBF):
        code, sigma = "gamma_for_sigma", math.sqrt(0.5 / gamma)
        yield code, sigma, "sigma was taken for gamma"
        yield code, 0.5 / gamma / gamma, "gamma was taken for sigma"
        yield code, 2 * gamma, "gamma were 1 / sigma^2, and not 1 / (2 sigma^2)"
        yield code, gamma / 2, "the kernel were exp(-gamma |x - z|^2 / 2)"
        yield code, 0.5 / sigma, "sigma was not squared"
        yield code, 1 / gamma, "the kernel divided by gamma"
    yield "wrong_gamma", scale, 'the default gamma="scale" was used'
    yield "wrong_gamma", 1 / problem.X.shape[1], "the default of 1 / features was used"
    yield "wrong_gamma", 1.0, "gamma was left out"


def with_gamma(kernel: Any, gamma: float) -> Kernel:
    if isinstance(kernel, RBF):
        return RBF(gamma=gamma)
    return Polynomial(kernel.degree, coef0=kernel.coef0, gamma=gamma)


def _differs_only_in_gamma(other: Kernel, kernel: Kernel) -> bool:
    return isinstance(other, Polynomial) and other == with_gamma(kernel, nearest(other.gamma))


def _under(code: str, message: str, kernel: Kernel) -> Change:
    return Change(code, message, lambda part: part.moved(part.problem.X, kernel))


def rescalings(part: Suspect) -> Iterator[Change]:
    """The model may be in the rescaled features' terms; w may also have been converted back."""
    problem, centres = part.problem, part.model.centres
    too_large = problem.X.shape[0] * problem.X.shape[1] > MOST_CELLS
    if isinstance(problem.kernel, Precomputed) or too_large:
        return
    X = dense(approximate(problem.X))
    mean, least, span = X.mean(axis=0), X.min(axis=0), np.ptp(X, axis=0)
    ways = [
        ("standardised to mean 0 and variance 1", mean, X.std(axis=0)),
        ("standardised, with n - 1 in the variance", mean, X.std(axis=0, ddof=len(X) > 1)),
        ("scaled to [0, 1]", least, span),
        ("scaled to [-1, 1]", least + span / 2, span / 2),
    ]
    for place, (words, centre, size) in enumerate(ways):
        size = np.where(span > 0, size, 1)
        Z = (X - centre) / size
        is_foreign = centres is not None and part.model.rows is None
        if not np.isfinite(Z).all() or (is_foreign and not _has_rows(Z, centres[:FEW])):
            continue
        message = f"it was trained on features {words}"
        for kernel in _kernels_after_scaling(problem.kernel, X, Z):
            yield Change("standardized", message, partial(Suspect.moved, X=Z, kernel=kernel))
            if part.terms.two_sided and place < 2:
                both = f"it was trained on features and targets {words}"
                yield Change("standardized", both, partial(_with_targets, Z, kernel, place))
        if centres is None:
            yield Change("standardized", message, partial(_converted, Z, centre, size))


def _has_rows(Z: Array, centres: Array) -> bool:
    """To the six digits that svm-scale writes."""
    centres = dense(approximate(centres))
    return all(np.isclose(Z, centre, 1e-5, 1e-5).all(axis=1).any() for centre in centres)


def _kernels_after_scaling(kernel: Kernel, X: Array, Z: Array) -> Iterator[Kernel]:
    """A gamma="scale" may have been computed from either."""
    yield kernel
    if isinstance(kernel, RBF | Polynomial) and math.isclose(kernel.gamma, scale_gamma(X)):
        yield with_gamma(kernel, scale_gamma(Z))


def _converted(Z: Array, centre: Array, size: Array, part: Suspect) -> Suspect:
    model = replace(part.model, coef=part.w * size, b=float(part.b + part.w @ centre))
    return replace(part.restated(X=Z), model=model)


def _with_targets(Z: Array, kernel: Kernel, ddof: int, part: Suspect) -> Suspect:
    y = approximate(part.problem.y)
    y = (y - y.mean()) / (y.std(ddof=ddof) or 1)
    return part.moved(Z, kernel).restated(y=y)
