"""Another loss, penalty, intercept, tube or kernel, or kernel values that lost digits."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np

from refsvm._diagnosis.causes.data import scalings_by
from refsvm._diagnosis.change import Apply, Change, restating
from refsvm._diagnosis.estimates import best_factor, gradient_factors, roundings, shortest
from refsvm._diagnosis.fit import Fit, floats
from refsvm._importers.conventions import scale_gamma, with_gamma
from refsvm._io.report import Diagnosis
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.sparse import dense, row_squares
from refsvm._trusted.formulations import LOSSES, CrammerSinger, OneVsRest
from refsvm._trusted.kernels import RBF, Gram, Kernel, Linear, Polynomial, Precomputed

SGD_RATIO = 0.15
"""The default l1_ratio of scikit-learn's SGD estimators."""

ROUNDED = "rounding of the kernel values"

MOST_ROWS = 2000
"""With more rows than this the rounded kernel is not built, and the cause stays a guess."""


def other_losses(fit: Fit) -> Iterator[Change]:
    given = fit.problem._given("loss")
    for loss in (each for each in fit.problem._losses if each != given):
        plain = "hinge" if "hinge" in loss else "epsilon-insensitive loss"
        if "logistic" in (loss, given):
            title = f"the {loss.replace('_', ' ')} loss"
            code, words = "wrong_loss", title
        elif loss.startswith("squared"):
            code, title, words = "squared_loss", "the squared loss", f"the squared {plain}"
        else:
            code, title = "unsquared_loss", "a loss without its square"
            words = f"the {plain}, not its square"
        yield Change(code, title, f"it minimises {words}", restating(loss=loss))


def other_penalties(fit: Fit) -> Iterator[Change]:
    """The two plain ones, a ratio that was read from the wrong end, and the one that fits."""
    if not fit.problem._given("penalty") or not fit.is_linear or fit.is_dual:
        return
    given = float(fit.terms.penalty.l1_ratio)
    usual, found = [0.0, 1.0, *[1 - given, SGD_RATIO] * (0 < given < 1)], []
    if fit.has_one_w:
        # The gradient of an elastic net is w, and the ratio times the L1 penalty's less w.
        l1 = fit.restated(penalty="l1", l1_ratio=None)
        ranges = gradient_factors(l1, lambda system: system.gradient - system.weights, 2e-4)
        found = [shortest(low, high) for low, high in ranges]
    for ratio in (each for each in dict.fromkeys(usual + found) if given != each <= 1):
        penalty = "l2" if ratio == 0 else "l1" if ratio == 1 else "elasticnet"
        is_mixed = penalty == "elasticnet"
        name = "an elastic net" if is_mixed else f"the {penalty.upper()} penalty"
        message = f"it solves the problem with {name}{f' of l1_ratio = {ratio:.6g}' * is_mixed}"
        apply = restating(penalty=penalty, l1_ratio=ratio if is_mixed else None)
        amount = f"l1_ratio = {ratio:.2g}" * is_mixed
        yield Change("wrong_penalty", name, message, apply, amount, is_fitted=ratio not in usual)


def other_intercepts(fit: Fit) -> Iterator[Change]:
    given = fit.problem._given("intercept")
    if given not in (None, "none") and not fit.b.any():
        message = "it was trained with no intercept"
        yield Change("no_intercept", "a missing intercept", message, restating(intercept="none"))
    if given is None or not fit.b.any():
        return
    if given != "free" and not isinstance(fit.problem, CrammerSinger):
        message = "it was trained with a free intercept"
        yield Change("free_intercept", "a free intercept", message, restating(intercept="free"))
    # Under a free intercept the coefficients would sum to 0.
    is_shown = fit.is_dual and abs(fit.coef.sum()) > fit.tol * abs(fit.coef).max()
    for size in dict.fromkeys([1.0, *_constant_features(fit)]):
        if 0 < size < 1e4 and size != fit.terms.intercept.scaling:
            words = f"a constant feature of {size:.8g}"
            message = f"its intercept is penalised, as the weight of {words}"
            title, amount = "a penalised intercept", f"with a constant feature of {size:.3g}"
            apply = restating(intercept="penalized", intercept_scaling=size)
            change = Change("penalized_intercept", title, message, apply, amount)
            yield replace(change, is_fitted=size != 1, has_evidence=is_shown)


def _constant_features(fit: Fit) -> Iterator[float]:
    """A penalised b is the sum of alpha y, times the square of its constant feature."""
    if fit.is_dual:
        size = np.sqrt(max(fit.b / fit.coef.sum(), 0))
        yield shortest(size * (1 - 1e-6), size * (1 + 1e-6))
    elif fit.has_one_w:
        unit = fit.restated(intercept="penalized", intercept_scaling=1)
        is_b = np.arange(len(fit.w) + 1) == len(fit.w)
        for low, high in gradient_factors(unit, lambda system: system.gradient * is_b, 0.04):
            yield shortest(high**-0.5, low**-0.5)


def one_vs_rest(fit: Fit) -> Iterator[Change]:
    """Scores that were trained one at a time, and not together."""

    def apart(loss: str, intercept: str, scored: Fit) -> Fit:
        own = {name: getattr(scored.problem, name) for name in scored.problem._arguments}
        own.update(loss=loss, intercept=intercept)
        return replace(scored, whole=OneVsRest(**own))

    for intercept in ("penalized", "free") if fit.b.any() else ("none",):
        for loss in LOSSES if fit.has_scores else ():
            message = f"each class was trained against the rest ({loss}, intercept {intercept})"
            title = "training each class against the rest"
            yield Change("one_vs_rest", title, message, partial(apart, loss, intercept))


def other_tubes(fit: Fit) -> Iterator[Change]:
    """The libraries' defaults, and the width at which the rows on the edge of the tube lie."""
    given = fit.setting("epsilon")
    if given is None:
        return
    edge = _edge(fit, given)
    for epsilon in dict.fromkeys([0.0, 0.1, shortest(edge - fit.ease / 4, edge + fit.ease / 4)]):
        if 0 <= epsilon != given and np.fmin.reduce(fit.surplus) + epsilon - given < fit.ease:
            is_fitted = epsilon not in (0, 0.1)
            is_multiple = is_fitted and given > 0
            amount = f"{epsilon / given:.3g} times the one given" if is_multiple else f"{epsilon:g}"
            title, apply = "another epsilon", restating(epsilon=epsilon)
            message = f"it solves the problem for epsilon = {epsilon:.6g}"
            yield Change("wrong_epsilon", title, message, apply, amount, is_fitted=is_fitted)


def _edge(fit: Fit, epsilon: float) -> float:
    """The error at the free support vectors. Without alphas, the error that two rows share."""
    error = epsilon - fit.surplus
    if fit.is_dual:
        on_edge = (error + fit.due_surplus)[fit.is_free]
        on_edge = on_edge[np.isfinite(on_edge)]
        return float(np.median(on_edge)) if len(on_edge) else 0.0
    error = np.unique(error[error >= 0])
    return float(error[np.diff(error).argmin()]) if len(error) > 1 else 0.0


def other_kernels(fit: Fit) -> Iterator[Change]:
    """The usual slips in gamma, the linear kernel, and the usual degrees and coef0."""
    kernel = fit.kernel
    if not (fit.is_dual and hasattr(kernel, "gamma")):
        return
    seen = {nearest(kernel.gamma)}
    for code, gamma, cause in _named_gammas(fit, nearest(kernel.gamma)):
        if 0 < gamma < math.inf:
            message = f"it solves the problem for gamma = {gamma:.6g}, as if {cause}"
            title, apply = f"another gamma (as if {cause})", _under(with_gamma(kernel, gamma))
            is_seen, is_shown = gamma in seen, code == "gamma_ignores_weights"
            yield Change(code, title, message, apply, needs_run=is_seen, has_evidence=is_shown)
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
        yield Change("wrong_kernel", title, message, _under(other))


def fitted_gamma(fit: Fit) -> Iterator[Change]:
    """The gamma at which the coefficients break the conditions least."""
    kernel, coef = fit.kernel, floats(fit.model.coef)
    if not (fit.is_dual and hasattr(kernel, "gamma") and fit.is_free.any()):
        return
    given, arguments = nearest(kernel.gamma), fit.kernel_arguments(fit.sample)
    factor = best_factor(fit, lambda by: kernel._value(by * arguments, nearest) @ coef + fit.b)
    for gamma in roundings(given * factor, given):
        message = f"it solves the problem for gamma = {gamma:.6g}"
        message += f", or for features scaled by {math.sqrt(factor):.3g}"
        apply, amount = _under(with_gamma(kernel, gamma)), f"{factor:.3g} times the one given"
        yield Change("wrong_gamma", "another gamma", message, apply, amount, is_fitted=True)
    yield from (replace(each, needs_run=True) for each in scalings_by(math.sqrt(factor)))


def _named_gammas(fit: Fit, gamma: float) -> Iterator[tuple[str, float, str]]:
    """For each slip: its code, the gamma that it gives, and how it happens."""
    X = approximate(fit.problem.X)
    scale, weight = scale_gamma(X), fit.problem._given("sample_weight")
    if weight is not None:
        weighted = (scale_gamma(X, each) for each in (floats(weight), (weight > 0) * 1.0))
        if any(math.isclose(gamma, each, rel_tol=1e-6) for each in weighted):
            yield "gamma_ignores_weights", scale, 'gamma="scale" was computed without the weights'
    if isinstance(fit.kernel, RBF):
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


def _under(kernel: Kernel) -> Apply:
    return lambda fit: fit.moved(fit.problem.X, kernel)


def rounded_kernel(fit: Fit) -> Iterator[Change]:
    """Kernel values in float32. That table may be indefinite, but the kkt rule still applies."""
    if not fit.is_dual or len(fit) > MOST_ROWS or not fit.coef.any():
        return
    table = cache(lambda: _as_libsvm_has_it(fit))

    def apply(part: Fit) -> Fit:
        rows, kernel = part.model.rows, Precomputed()
        model = replace(part.model, kernel=kernel, centres=rows, n_features=len(part))
        f = table()[:, rows] @ floats(model.coef) + part.b
        part = part.restated(X=table(), kernel=kernel)
        return replace(part, model=model, gram=Gram(table()), known_f=f)

    if guess := suspected_rounding(fit, fit.tol / 10):
        yield Change(guess.code, ROUNDED, guess.message, apply, has_evidence=True)


def suspected_rounding(fit: Fit, error: float) -> Diagnosis | None:
    """A guess, where the model's own vectors are so large that rounding could move f by `error`."""
    kernel, centres = fit.kernel, fit.model.centres
    if centres is None:
        # A bare w shows no vectors, but they lie near its plane, which is this far from 0.
        lengths = np.array([np.vdot(fit.b, fit.b) / (fit.length**2 or math.inf)])
        lengths = lengths.clip(max=row_squares(approximate(fit.problem.X)).max())
    elif kernel._is_table:
        lengths = approximate(fit.problem.X).diagonal()[np.asarray(centres, np.intp)]
    else:
        lengths = row_squares(approximate(centres))
    size = fit.cost.max() if centres is None else np.linalg.norm(floats(fit.model.coef))
    longest, allowed = lengths.max(initial=0), np.divide(error * fit.unit, size)
    if isinstance(kernel, RBF):
        if longest * nearest(kernel.gamma) * 2.0**-52 > max(allowed, 2.0**-24):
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
    """The kernel's table in float32, with distances taken from dot products."""
    kernel, X = fit.kernel, approximate(fit.problem.X)
    shape = dense(X if kernel._is_table else X @ X.T)
    if isinstance(kernel, RBF):
        shape = shape.diagonal()[:, None] + shape.diagonal() - 2 * shape
    return kernel._value(shape, nearest).astype(np.float32).astype(np.float64)
