"""Other training data: rescaled features or targets, and lost columns or rows."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from refsvm._diagnosis.causes.export import refilled
from refsvm._diagnosis.change import Change, restating
from refsvm._diagnosis.estimates import best_b, best_factor, roundings, shortest, stationary_factors
from refsvm._diagnosis.fit import Fit, floats
from refsvm._importers.conventions import scale_gamma, with_gamma
from refsvm._importers.matching import on_rows
from refsvm._text import counted
from refsvm._trusted.arithmetic.arrays import Floats, Indices
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.arithmetic.sparse import row_squares
from refsvm._trusted.kernels import RBF, Kernel
from refsvm._trusted.rules.candidate import maps_to_rows

FEW_COLUMNS = 16
"""Of more columns than this, only the first and the last are suspected of being lost."""

FEW_VECTORS = 64
"""So many support vectors are looked for among the rescaled rows, to find the scaling."""

DIGITS = 1e-5
"""A support vector may miss its row by this share, since svm-scale writes six digits."""


def usual_scalings(X: Floats) -> Iterator[tuple[str, Floats, Floats]]:
    """Each usual scaling in words, with the centre and the size that it gives every column."""
    mean, least, span, spread = X.mean(axis=0), X.min(axis=0), np.ptp(X, axis=0), X.std(axis=0)
    for words, centre, size in (
        ("standardised to mean 0 and variance 1", mean, spread),
        ("standardised, with n - 1 in the variance", mean, X.std(axis=0, ddof=len(X) > 1)),
        ("scaled to [0, 1]", least, span),
        ("scaled to [-1, 1]", least + span / 2, span / 2),
        ("scaled to variance 1", 0 * mean, spread),
        ("scaled to a largest size of 1", 0 * mean, abs(X).max(axis=0)),
        ("centred: shifted to mean 0", mean, np.ones_like(mean)),
    ):
        yield words, centre, np.where(span > 0, size, 1)


def rescalings(fit: Fit) -> Iterator[Change]:
    """The model may be in the rescaled features' terms; w may also have been converted back."""
    X, model = fit.features, fit.model
    if X is None or not np.isfinite(X.std(axis=0)).all():
        return
    if model.centres is not None and not maps_to_rows(fit.problem.X, model):
        yield from _shown_by_vectors(fit, X, floats(model.centres))
        return
    for words, centre, size in usual_scalings(X):
        title, message = f"training on features {words}", f"it was trained on features {words}"
        Z = (X - centre) / size
        for kernel in _kernels_after(fit, Z):
            yield Change("standardized", title, message, partial(Fit.moved, X=Z, kernel=kernel))
        if model.centres is None and (size != 1).any():
            yield Change("standardized", title, message, partial(_converted, Z, centre, size))


def _kernels_after(fit: Fit, Z: Floats) -> Iterator[Kernel]:
    """A gamma="scale" may have been computed before the scaling, or after it."""
    yield (kernel := fit.kernel)
    if hasattr(kernel, "gamma") and math.isclose(kernel.gamma, scale_gamma(floats(fit.problem.X))):
        yield with_gamma(kernel, scale_gamma(Z))


def _converted(Z: Floats, centre: Floats, size: Floats, fit: Fit) -> Fit:
    """The same f, as a function of the rescaled features."""
    b = fit.b + np.reshape(fit.w @ centre, fit.b.shape)
    return fit.restated(X=Z).with_b(b).with_w(fit.w * size)


def _shown_by_vectors(fit: Fit, X: Floats, centres: Floats) -> Iterator[Change]:
    """Support vectors that are no rows of X may be its rows with each column rescaled.

    A scaler that was fitted on a split of the rows is near one that is fitted on all of them.
    """
    few = centres[:: len(centres) // FEW_VECTORS + 1]
    scalings = [(words, (X - centre) / size) for words, centre, size in usual_scalings(X)]
    scalings.sort(key=lambda each: np.median(abs(each[1][_nearest(each[1], few)] - few).max(1)))
    for words, start in scalings[:2]:
        Z = _aligned(start, few)
        if Z is None or np.allclose(Z, X, DIGITS, 0):
            continue
        message = f"it was trained on features {words}"
        if not np.allclose(Z, start, 10 * DIGITS, 10 * DIGITS):
            message += ", by a scaler that was fitted on other rows"
        split = f"{message}, and on a split of these rows. Give the rows that it was trained on"
        change = partial(Change, "standardized", f"training on features {words}", has_evidence=True)
        for kernel in _kernels_after(fit, Z):
            yield change(message, partial(_placed, Z, kernel, False))
            yield change(split, partial(_placed, Z, kernel, True), is_fitted=True)
        return


def _aligned(Z: Floats, centres: Floats) -> Floats | None:
    """Z with each column scaled and shifted so that the centres are rows of it, if that is found.

    Each round pairs every centre with its nearest row, and fits a line to each column's pairs.
    """
    for _ in range(12 * (len(centres) > 3) + 1):
        rows = Z[_nearest(Z, centres)]
        if np.allclose(rows, centres, DIGITS, DIGITS):
            return Z
        # The pairs that lie farthest apart are the likeliest to be wrong.
        misses = abs(rows - centres).max(axis=1)
        ours, theirs = (each[misses <= 2 * np.median(misses)] for each in (rows, centres))
        spread = ours.var(axis=0)
        shared = ((ours - ours.mean(axis=0)) * theirs).mean(axis=0)
        Z = (Z - ours.mean(axis=0)) * np.where(spread > 1e-20, shared / spread, 1) + theirs.mean(0)
    return None


def _nearest(Z: Floats, centres: Floats) -> Indices:
    squares, blocks = row_squares(Z), np.array_split(centres, len(centres) // FEW_VECTORS + 1)
    return np.concatenate([(squares - 2 * block @ Z.T).argmin(axis=1) for block in blocks])


def _placed(Z: Floats, kernel: Kernel, is_split: bool, fit: Fit) -> Fit:
    """The model on the rescaled rows, with each support vector at its own row."""
    centres, problem = floats(fit.model.centres), fit.problem._with(X=Z, kernel=kernel)
    rows = Z[_nearest(Z, centres)]
    model = replace(fit.model, kernel=kernel, centres=rows, rows=None)
    (model,) = on_rows(problem, {None: model}, fit.tol)[0]._functions
    if model.rows is None or not np.allclose(rows, centres, 100 * DIGITS, 100 * DIGITS):
        raise ValueError("the support vectors are not these rows")
    fit = replace(fit.with_model(model), problem=problem, is_dual=True, solved=None)
    return _without_missed_rows(fit) if is_split else fit


def scaled_features(fit: Fit) -> Iterator[Change]:
    """One factor for all of them. Under a kernel that has a gamma, another gamma says the same."""
    g = fit.f - fit.b

    def objective(factor: float, stretch: float) -> float:
        return fit.objective_at(stretch, fit.b, fit.surplus_at(factor * stretch * g + fit.b))

    if fit.is_linear and fit.is_dual:
        # The support vectors are scaled too, so f grows with the factor's square.
        yield from scalings_by(math.sqrt(best_factor(fit, lambda by: by * g[fit.sample] + fit.b)))
    elif fit.is_linear:
        for factor in stationary_factors(objective):
            yield from scalings_by(factor)


def scalings_by(factor: float) -> Iterator[Change]:
    def scaled(by: float, fit: Fit) -> Fit:
        return fit.moved(approximate(fit.problem.X) * by)

    for by in roundings(factor, 1):
        title, apply = "a scaling of the features", partial(scaled, by)
        message = f"it was trained on features scaled by a factor of {by:g}"
        yield Change("scaled_features", title, message, apply, f"by {by:.3g}", is_fitted=True)


def shifted_features(fit: Fit) -> Iterator[Change]:
    """One number added to all of them. Under the linear kernel, that only moves b."""
    X = fit.features
    if X is None or fit.has_scores or isinstance(fit.kernel, RBF):
        return
    if fit.is_linear:
        shift = (best_b(fit) - fit.b) / fit.w.sum()
    elif fit.is_dual:
        # As the factor goes from 0 to infinity, this runs through shifts of every size and sign.
        def shift_at(factor: float) -> float:
            return float(X.std() / 8 * (factor - 1) / math.sqrt(factor))

        shift = shift_at(best_factor(fit, lambda by: fit.moved(X + shift_at(by)).f[fit.sample]))
    else:
        return
    for by in roundings(shift):
        title, apply = "a shift of the features", partial(Fit.moved, X=X + by)
        message = f"it was trained on features shifted by {by:g}"
        change = Change("scaled_features", title, message, apply, f"by {by:.2g}")
        yield replace(change, is_fitted=True, needs_run=fit.is_linear)


def other_targets(fit: Fit) -> Iterator[Change]:
    """Regression targets that were scaled or shifted before training."""
    if not fit.problem._has_targets:
        return
    y = floats(fit.problem.y)
    for words, centre, size in usual_scalings(y[:, None]):
        title, message = f"training on targets {words}", f"it was trained on targets {words}"
        yield Change("scaled_targets", title, message, restating(y=(y - centre) / size))
    yield from _scaled_targets(fit, y, is_shifted=False)
    # A single weight and a b would suit some scale and shift, whatever they were.
    if len(fit.model.coef) > 1:
        yield from _scaled_targets(fit, y, is_shifted=True)


def _scaled_targets(fit: Fit, y: Floats, is_shifted: bool) -> Iterator[Change]:
    sign, rows = fit.terms.sign, fit.terms.rows

    def objective(factor: float, stretch: float) -> float:
        surplus = fit.surplus + sign * ((stretch - 1) * (fit.f - fit.b) - (factor - 1) * y)[rows]
        # The median is the best shift for a loss with a kink and equal costs.
        surplus -= sign * np.median(sign * surplus) if is_shifted else 0
        return fit.objective_at(stretch, fit.b, surplus)

    for by in (each for factor in stationary_factors(objective) for each in roundings(factor, 1)):
        message, shift = f"it was trained on targets scaled by a factor of {by:g}", 0.0
        if is_shifted:
            scaled = fit.restated(y=by * y)
            shift = float(fit.b - best_b(scaled))
            shift = shortest(shift - scaled.ease / 4, shift + scaled.ease / 4)
            message += f", and then shifted by {shift:g}" * bool(shift)
        title, apply = "a scaling of the targets", restating(y=by * y + shift)
        yield Change("scaled_targets", title, message, apply, f"by {by:.3g}", is_fitted=True)


def lost_features(fit: Fit) -> Iterator[Change]:
    """A column that was left out of training, or whose weight was lost afterwards."""
    X = fit.features
    if X is None or X.shape[1] < 2 or not (fit.is_dual or fit.is_only_w):
        return
    last = X.shape[1] - 1
    columns = np.flatnonzero(X.any(axis=0) & (fit.is_dual or fit.w == 0)).tolist()
    for column in (each for each in columns if len(columns) <= FEW_COLUMNS or each in (0, last)):
        place = {0: "the first", last: "the last"}.get(column, "")
        message = f"feature {column}, counted from 0, is lost: it was trained without that column"
        message += ", as when feature indices are shifted by one" * bool(place)
        # A weight of exactly 0 is no accident, unless an L1 penalty makes such weights.
        is_telling = fit.is_only_w and not fit.terms.penalty.l1_ratio
        change = partial(Change, "lost_feature", "a lost feature", amount=place)
        without = partial(Fit.moved, X=X * (np.arange(last + 1) != column))
        yield change(message, without, has_evidence=is_telling)
        if is_telling:
            message = f"the weight of feature {column}, counted from 0, is lost: the rest are right"
            yield change(message, partial(refilled, 0, column), is_repair=True, has_evidence=True)


def lost_rows(fit: Fit) -> Iterator[Change]:
    """The first row, the last, the repeated ones, or those that the alphas show to be missing."""
    if "sample_weight" not in fit.problem._arguments:
        return
    change = partial(Change, "lost_rows", "training without some rows")
    named = {"the first row": np.array([0]), "the last row": np.array([len(fit) - 1])}
    if fit.features is not None:
        firsts = np.unique([hash(row.tobytes()) for row in fit.features], return_index=True)[1]
        named["the repeats of a row"] = np.delete(np.arange(len(fit)), firsts)
    for words, rows in named.items():
        if len(rows):
            yield change(f"it was trained without {words}", partial(_without, rows), amount=words)
    # An early stop also leaves rows without an alpha, but it settles only two free vectors.
    most = np.count_nonzero(fit.coef) if fit.is_dual and fit.is_free.sum() > 2 else len(fit) // 20
    if fit.is_dual and 0 < (count := len(_missed_rows(fit))) <= max(1, most):
        words = counted(count, "row") if fit.key is None else "some rows"
        message = f"it was trained without {words} that should have an alpha, as on a split"
        yield change(message, _without_missed_rows, is_fitted=True)


def _missed_rows(fit: Fit) -> Indices:
    """The rows that lie inside the margin and yet are no support vectors."""
    rows = fit.terms.rows
    return np.unique(rows[(fit.coef[rows] == 0) & (fit.surplus < -fit.ease / 2)])


def _without_missed_rows(fit: Fit) -> Fit:
    return _without(_missed_rows(fit), fit)


def _without(rows: Indices, fit: Fit) -> Fit:
    weight = fit.problem.sample_weight
    weight = np.ones(len(fit)) if weight is None else floats(weight).copy()
    weight[rows] = 0
    smaller = fit.restated(sample_weight=weight)
    if len(set(fit.problem.y[smaller.terms.live])) < len(getattr(fit.problem, "classes", [0])):
        raise ValueError("a whole class would be lost")
    return smaller
