"""Another kernel, another gamma, or kernel values that lost digits inside the trainer."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np

from refsvm._diagnosis.causes.data import scalings_by
from refsvm._diagnosis.change import Change, best_log, is_usable, roundings
from refsvm._diagnosis.fit import Fit, floats
from refsvm._importers.conventions import scale_gamma, with_gamma
from refsvm._io.report import Diagnosis
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.sparse import dense, row_squares
from refsvm._trusted.kernels import Gram, Kernel, Linear, Polynomial, Precomputed

ROUNDED = "rounding of the kernel values"

MOST_ROWS = 2000
"""With more rows than this the rounded kernel is not built, and the cause stays a guess."""


def other_kernels(fit: Fit) -> Iterator[Change]:
    kernel = fit.problem.kernel
    if not (fit.is_dual and hasattr(kernel, "gamma")):
        return
    seen = {nearest(kernel.gamma)}
    for code, gamma, cause in _named_gammas(fit, nearest(kernel.gamma)):
        if is_usable(gamma):
            message = f"it solves the problem for gamma = {gamma:.6g}, as if {cause}"
            title, apply = (
                f"another gamma (as if {cause})",
                partial(_under, with_gamma(kernel, gamma)),
            )
            yield Change(code, title, message, apply, needs_run=gamma in seen)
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


def fitted_gamma(fit: Fit) -> Iterator[Change]:
    """The gamma at which the coefficients break the conditions least."""
    kernel, coef = fit.problem.kernel, floats(fit.function.coef)
    if not (fit.is_dual and hasattr(kernel, "gamma") and fit.is_free.any()):
        return
    log = best_log(
        fit, lambda log: kernel._value(math.exp(log) * fit.geometry, nearest) @ coef + fit.b
    )
    for gamma in roundings(nearest(kernel.gamma) * math.exp(log)) if abs(log) > 0.005 else ():
        yield Change(
            "wrong_gamma",
            "another gamma",
            f"it solves the problem for gamma = {gamma:.6g}, or for features scaled by "
            f"{math.exp(log / 2):.3g}",
            partial(_under, with_gamma(kernel, gamma)),
            is_fitted=True,
            amount=f"{math.exp(log):.3g} times the one given",
        )
    yield from (replace(each, needs_run=True) for each in scalings_by(math.exp(log / 2)))


def _named_gammas(fit: Fit, gamma: float) -> Iterator[tuple[str, float, str]]:
    X = approximate(fit.problem.X)
    scale, weight = scale_gamma(X), getattr(fit.problem, "sample_weight", None)
    if weight is not None:
        weighted = (scale_gamma(X, each) for each in (floats(weight), (weight > 0) * 1.0))
        if any(math.isclose(gamma, each, rel_tol=1e-6) for each in weighted):
            yield "gamma_ignores_weights", scale, 'gamma="scale" was computed without the weights'
    if fit.problem.kernel._is_radial:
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


def _under(kernel: Kernel, fit: Fit) -> Fit:
    return fit.moved(fit.problem.X, kernel)


def rounded_kernel(fit: Fit) -> Iterator[Change]:
    """The rounded table need not be positive semi-definite; the kkt conditions are still tested."""
    if not fit.is_dual or len(fit) > MOST_ROWS or not fit.coef.any():
        return
    table = cache(lambda: _as_libsvm_has_it(fit))

    def apply(each: Fit) -> Fit:
        rows, kernel = each.function.rows, Precomputed()
        function = replace(each.function, kernel=kernel, centres=rows, n_features=len(each))
        f = table()[:, rows] @ floats(function.coef) + each.b
        each = each.restated(X=table(), kernel=kernel)
        return replace(each, functions=(function,), gram=Gram(table()), known_f=f)

    if guess := suspected_rounding(fit, fit.tol / 10):
        yield Change(guess.code, ROUNDED, guess.message, apply, has_evidence=True)


def suspected_rounding(fit: Fit, error: float) -> Diagnosis | None:
    """A guess, where the model's own vectors are so large that rounding could move f by `error`."""
    kernel, centres = fit.problem.kernel, fit.function.centres
    if centres is None:
        # A bare w shows no vectors, but they lie near its plane, which is this far from 0.
        lengths = np.array([np.vdot(fit.b, fit.b) / (fit.norm_squared or math.inf)])
        lengths = lengths.clip(max=row_squares(approximate(fit.problem.X)).max())
    elif kernel._is_table:
        lengths = approximate(fit.problem.X).diagonal()[np.asarray(centres, np.intp)]
    else:
        lengths = row_squares(approximate(centres))
    size = fit.cost.max() if centres is None else np.linalg.norm(floats(fit.function.coef))
    longest, allowed = lengths.max(initial=0), np.divide(error * fit.unit, size)
    if kernel._is_radial:
        if longest * nearest(vars(kernel)["gamma"]) * 2.0**-52 > max(allowed, 2.0**-24):
            message = (
                f"squared distances were taken as |x|^2 + |z|^2 - 2 x.z with |x|^2 near "
                f"{longest:.0e}, and cancelled. Centre the features"
            )
            return Diagnosis("rbf_cancellation", message, tested=False)
        largest, advice = 1.0, "Lower C"
    else:
        largest, advice = kernel._value(longest, nearest), "Centre and scale the features"
    if largest * 2.0**-24 <= allowed:
        return None
    message = f"kernel values up to {largest:.2g} were rounded to float32. {advice}"
    return Diagnosis("float32_kernel", message, tested=False)


def _as_libsvm_has_it(fit: Fit) -> Floats:
    kernel, X = fit.problem.kernel, approximate(fit.problem.X)
    shape = dense(X if kernel._is_table else X @ X.T)
    if kernel._is_radial:
        shape = shape.diagonal()[:, None] + shape.diagonal() - 2 * shape
    return kernel._value(shape, nearest).astype(np.float32).astype(np.float64)
