"""A right solution that was handed over wrongly: its signs, its b, its order or its digits."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from refsvm._diagnosis.change import Apply, Change, multiplying
from refsvm._diagnosis.estimates import best_b, roundings, stationary_factors
from refsvm._diagnosis.fit import Fit, floats
from refsvm._diagnosis.screen import has_wrong_signs, misfit
from refsvm._importers.loaded import LoadedModel
from refsvm._search.findings import LOOSE
from refsvm._text import apart, counted, denoised
from refsvm._trusted.arithmetic.arrays import Floats

LOST_Y = "a lost y"

FEW_ROWS = 2000
"""A larger problem is not solved again for a row order, unless the coefficients' signs show one."""

_repair = partial(Change, is_repair=True)


def lost_signs(fit: Fit) -> Iterator[Change]:
    title, has_b = "a reversed sign of", abs(fit.b).max() > fit.ease
    message = "the labels are swapped: f is right with its sign reversed"
    yield _repair("swapped_labels", f"{title} f", message, multiplying(-1, -1))
    what = "the coefficients" if fit.is_dual else "w"
    message = f"the sign of {what} is reversed, but not that of b"
    yield _repair("negated_w", f"{title} w", message, multiplying(-1, 1), needs_run=not has_b)
    message = "the sign of b is reversed, as when LIBSVM's rho is taken for b"
    yield _repair("negated_b", f"{title} b", message, multiplying(1, -1), needs_run=not fit.b.any())
    if fit.is_dual and fit.coef.min() >= 0 < fit.coef.max():
        message = "y is lost: the coefficients are alpha, and should be alpha * y"
        yield _repair("unsigned_alpha", LOST_Y, message, _with_signed_coef)
    if fit.is_only_w and fit.w.min() >= 0 and (fit.w > 0).sum() > 1:
        message = "the signs of the weights are lost: w is right in size only"
        yield _repair("negated_w", "a w without signs", message, _with_signed_w, is_fitted=True)


def _with_signed_w(fit: Fit) -> Fit:
    return fit.with_w(np.copysign(fit.w, fit.optimum.w))


def _with_signed_coef(fit: Fit) -> Fit:
    if fit.problem._has_targets:
        return fit.with_coef(fit.coef * np.sign(fit.optimum.coef))
    return fit.with_coef(fit.coef * np.bincount(fit.terms.rows, fit.terms.sign, len(fit)))


def scaled_w(fit: Fit) -> Iterator[Change]:
    """w alone, or w and b together, may be some multiple of the right one."""

    def objective(has_b: bool, factor: float, stretch: float) -> float:
        size = factor * stretch
        b = fit.b * (size if has_b else 1)
        return fit.objective_at(size, b, fit.surplus_at(size * (fit.f - fit.b) + b))

    for has_b in (False, True):
        name = ("every coefficient" if fit.is_dual else "every weight") + ", and b," * has_b
        title = f"{'an f' if has_b else 'a w'} of the wrong size"
        remark = "" if has_b else ", as if it was meant for scaled features"
        if not (floats(fit.model.coef) % 1).any():
            remark = ", and is rounded to a whole number, as in fixed point"
        factors = stationary_factors(partial(objective, has_b))
        for size in (each for factor in factors for each in roundings(1 / factor, 1)):
            apply = multiplying(1 / size, 1 / size if has_b else 1)
            # With every alpha at its bound, another C says the same.
            if not fit.is_dual or apply(fit).is_free.any():
                message = f"{name} is {size:g} times the right one{remark}"
                yield _repair(
                    "scaled_w", title, message, apply, f"times {size:.3g}", is_fitted=True
                )


def other_b(fit: Fit) -> Iterator[Change]:
    """The best b for this w, and how the model's may have come about."""
    if fit.has_scores:
        return
    best, b = _with_best_b(fit), float(fit.b)
    digits = 5 - int(np.log10(fit.ease * 500))
    needed, own = apart(round(float(best.b), digits), denoised(b, fit.unit), 8)
    should = f"b = {needed}, not {own}" if fit.key is None else "another b"
    is_mean = any(abs(mean - b) <= fit.ease / 4 for mean in _means(best))
    if is_mean:
        code, title = "b_over_all_support_vectors", "a b averaged over all support vectors"
        message = "b was averaged over all support vectors, also those at alpha = C"
        yield _repair(code, title, f"{message}: w needs {should}", _with_best_b)
    message = f"{'only b is wrong' if b else 'b was left out'}: w needs {should}"
    shifted = ["features"] * (fit.is_linear) + ["targets"] * fit.problem._has_targets
    if b and shifted:
        message += f". Training on shifted {' or '.join(shifted)} would also do that"
    amount = f"off by {b - best.b:.2g}" if b else "left at 0"
    change = _repair("wrong_b", "a wrong b", message, _with_best_b, amount, is_fitted=True)
    yield replace(change, needs_run=is_mean, has_evidence=fit.is_dual or not b)


def _with_best_b(fit: Fit) -> Fit:
    return fit.with_b(best_b(fit))


def _means(fit: Fit) -> Iterator[float]:
    """The b that each usual way of choosing the support vectors would average to."""
    terms = fit.terms
    if fit.is_dual:
        choices = [fit.alpha > least for least in (0, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4)]
    else:
        choices = [fit.surplus <= least for least in (1e-6 * fit.unit, fit.ease)]
    for chosen in filter(np.any, choices):
        yield float(fit.b - np.mean((terms.sign * fit.surplus)[chosen]))
        if fit.problem._has_targets:
            yield float(fit.b + np.mean((floats(terms.y) - fit.f[terms.rows])[chosen]))


def class_order(fit: Fit) -> Iterator[Change]:
    if fit.has_scores:
        classes = fit.problem.classes.tolist()
        seen = [label for label in dict.fromkeys(fit.problem.y.tolist()) if label in classes]
        title = "scores in the order in which the classes first appear"
        message = f"it has its {title}, as in LIBLINEAR"
        order = [seen.index(label) for label in classes]
        reordered = fit.with_b(fit.b[order]).with_w(fit.w[order])
        yield _repair("class_order", title, message, lambda _: reordered)


def row_orders(fit: Fit) -> Iterator[Change]:
    # A file pairs each coefficient with its vector, and a wrong order leaves a model far off.
    if fit.is_dual and not isinstance(fit.model, LoadedModel):
        is_shown = has_wrong_signs(fit)
        if is_shown or (len(fit) <= FEW_ROWS and misfit(fit, LOOSE) > LOOSE):
            message = "the coefficients are right, but in another row order"
            change = _repair("row_order", "another row order", message, _ranked)
            yield replace(change, is_fitted=not is_shown, has_evidence=is_shown)


def _ranked(fit: Fit) -> Fit:
    """Each row gets the coefficient whose rank is that of its own in the optimum."""
    return fit.with_coef(np.sort(fit.coef)[np.argsort(np.argsort(fit.optimum.coef))])


def off_by_one(fit: Fit) -> Iterator[Change]:
    """Shifts of w, as when one side counts columns from 1, or keeps b among the weights."""
    if not fit.is_only_w or len(w := fit.w) < 2:
        return

    def change(how: str, apply: Apply) -> Change:
        title, message = "a shift of w by one", f"the weights are shifted by one index {how}"
        has_one_zero = np.count_nonzero(w) == len(w) - 1
        return _repair("off_by_one", title, message, apply, has_evidence=has_one_zero)

    for step, way, end, column in ((-1, "up", "last", len(w) - 1), (1, "down", "first", 0)):
        if np.roll(w, step)[column] != 0:
            yield change(f"{way}, in a circle", partial(_rolled, step, False))
            yield change(f"{way}, and b has changed places with them", partial(_rolled, step, True))
            continue
        how = f"{way}, and the {end} feature took no part in training"
        yield replace(change(how, partial(_rolled_without, step, column)), is_repair=False)
        yield change(f"{way}, and the {end} one is lost", partial(refilled, step, column))
    if w[-1] == 0 and len(w) > 2:
        yield change("down, from the place where one is lost", _with_gap_filled)


def refilled(step: int, column: int, fit: Fit) -> Fit:
    """w is shifted, and a lost weight is taken from the optimum. The others must be right."""
    w = np.roll(fit.w, step)
    w[column] = fit.optimum.w[column]
    return fit.with_w(w)


def _rolled(step: int, has_b: bool, fit: Fit) -> Fit:
    every, count = np.append(fit.w, fit.b), len(fit.w) + has_b
    every[:count] = np.roll(every[:count], step)
    return fit.with_b(every[-1]).with_w(every[:-1])


def _rolled_without(step: int, column: int, fit: Fit) -> Fit:
    is_kept = np.arange(len(fit.w)) != column
    return fit.with_w(np.roll(fit.w, step)).moved(floats(fit.problem.X) * is_kept)


def _with_gap_filled(fit: Fit) -> Fit:
    """The optimum's weight is put in at the place that brings w nearest to the optimum."""
    w, best = fit.w[:-1], fit.optimum.w
    gain = np.cumsum((w - best[1:]) ** 2 - (w - best[:-1]) ** 2)
    column = int(gain[:-1].argmax()) + 1
    return fit.with_w(np.insert(w, column, best[column]))


def grids(values: Floats) -> Iterator[tuple[str, Floats]]:
    """The usual ways to round some numbers, coarsest first, with the step at each number."""
    sizes, found = np.where(values == 0, abs(values).max() or 1, abs(values)), {}
    for count in range(6):
        found[counted(count, "decimal place") if count else "whole numbers"] = 10.0**-count
        found[counted(count + 1, "significant digit")] = 10 ** (np.floor(np.log10(sizes)) - count)
    found["float16"] = 2 ** (np.floor(np.log2(sizes)).clip(-14) - 10)
    found |= {f"multiples of 1/{2**count}": 2.0**-count for count in range(1, 17)}
    for bits in (4, 8, 16):
        found[f"int{bits} at one scale"] = sizes.max() / (2 ** (bits - 1) - 1)
    steps = [(name, np.broadcast_to(step, values.shape)) for name, step in found.items()]
    yield from sorted(steps, key=lambda pair: -pair[1].sum())


def rounded_numbers(fit: Fit) -> Iterator[Change]:
    """Numbers that lie on a grid may be the optimum's, rounded. Too coarse a grid shows nothing."""
    own = fit.coef if fit.is_dual else fit.w if fit.model.centres is None else None
    if own is None or len(np.unique(abs(own[own != 0]))) < 2:
        return
    what = "the coefficients" if fit.is_dual else "the weights"
    for name, step in islice((each for each in grids(own) if _is_on_grid(own, each[1])), 1):
        if step.max() <= abs(own).max() / 4:
            message = f"{what} were rounded to {name}, and with the lost digits restored it passes"
            title, apply = f"rounding of {what}", partial(_restored, name)
            yield _repair("rounded_weights", title, message, apply, has_evidence=True)


def _is_on_grid(values: Floats, step: Floats) -> bool:
    """Such numbers are often kept in float32, which rounds them once more."""
    near = step * np.rint(values / step)
    return bool((np.isclose(near, values, 1e-12, 0) | (near.astype(np.float32) == values)).all())


def _restored(name: str, fit: Fit) -> Fit:
    """The model that is nearest to the optimum, of all that round to this one."""
    own, best = (fit.coef, fit.optimum.coef) if fit.is_dual else (fit.w, fit.optimum.w)
    if np.allclose(own, best, 1e-6, 0):
        raise ValueError("these numbers lost nothing")
    step = dict(grids(own))[name]
    values = best.clip(own - step / 2, own + step / 2)
    step = step.max() if name.startswith("int") else dict(grids(fit.b))[name]
    reach = step / 2 * _is_on_grid(fit.b, step)
    b = fit.optimum.b.clip(fit.b - reach, fit.b + reach)
    return (fit.with_coef(values) if fit.is_dual else fit.with_w(values)).with_b(b)
