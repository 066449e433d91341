"""Why another runtime's outputs are not a model's: the slips of ports and exports."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, product
from typing import TypeAlias

import numpy as np

from refsvm._diagnosis.causes.data import usual_scalings
from refsvm._diagnosis.causes.export import grids
from refsvm._diagnosis.estimates import least
from refsvm._diagnosis.fit import features_of, floats, weights_of
from refsvm._errors import RefsvmError
from refsvm._importers.conventions import with_gamma
from refsvm._importers.labels import spelled
from refsvm._importers.returned import Rearranged, Returned
from refsvm._importers.rounding import ROUNDOFF, term_sizes
from refsvm._io.report import Diagnosis
from refsvm._text import listed, quoted
from refsvm._trusted.arithmetic.arrays import Floats, Indices, Matrix
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.kernels import RBF, Polynomial
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.outputs import Link, Platt

_PROBES = 200
"""A slip is tried on about this many rows before it is tried on all."""


@dataclass(frozen=True, eq=False)
class Trial:
    """Outputs, and what they are held against."""

    model: Model | MulticlassModel
    X: Matrix
    outputs: Returned
    link: Link | None
    unscaled: Matrix | None = None
    """The rows before the model's scaler, if it has one."""

    def at(self, rows: Indices) -> Trial:
        return replace(self, X=self.X[rows], outputs=self.outputs.at(rows))

    def changed(self, change: Callable[[Model], Model]) -> Trial:
        return replace(self, model=self.model._with_functions(map(change, self.model._functions)))

    def f(self) -> Floats:
        return self.model.decision_function(self.X).reshape(self.X.shape[0], -1)

    def scores(self, f: Floats) -> Floats:
        return np.c_[-f, f] if isinstance(self.model, Model) else self.model._scores(f)

    def error(self) -> Floats:
        """How far each row's values are from the model's, under the reading that fits best."""
        f, values = self.f(), self.outputs.decision
        assert values is not None
        errors = [
            abs(values - np.clip(values, *scoring(f, f))).max(axis=1)
            for scoring in self.outputs.readings.values()
        ]
        return min(errors, key=np.sum)


Slips: TypeAlias = Iterator[tuple[str, str, Trial]]
"""A code, a message, and the trial with that slip made or undone."""

Passes: TypeAlias = Callable[[Trial], bool]


def causes(trial: Trial, worst: list[int], tol: float, passes: Passes) -> tuple[Diagnosis, ...]:
    """What explains all the outputs together, or else what explains each kind that fails."""
    count, outputs = trial.X.shape[0], trial.outputs
    rows = np.union1d(np.arange(0, count, max(1, count // _PROBES)), worst).astype(np.intp)
    kinds: dict[str, Returned] = {}
    if outputs.decision is not None:
        kinds["values"] = Returned(decision=outputs.decision, readings=outputs.readings)
    if outputs.labels is not None:
        kinds["labels"] = Returned(labels=outputs.labels, chosen=outputs.chosen)
    if outputs.probabilities is not None:
        kinds["probabilities"] = Returned(probabilities=outputs.probabilities)
    with np.errstate(all="ignore"):
        found, apart = _cause(trial, rows, tol, passes), []
        for name in kinds if len(kinds) > 1 and not (found and found[0].tested) else ():
            if not passes(alone := replace(trial, outputs=kinds[name])):
                for cause in _cause(alone, rows, tol, passes):
                    apart.append(replace(cause, message=f"for the {name}: {cause.message}"))
    if not found and isinstance(trial.link, Platt) and list(kinds) == ["labels"]:
        message = "a runtime that computes probabilities may take its labels from them. Give both"
        return (Diagnosis("labels_from_probabilities", message, False),)
    return tuple(apart or found)


def _cause(trial: Trial, rows: Indices, tol: float, passes: Passes) -> list[Diagnosis]:
    """The first slip under which all outputs pass, or else a guess. These rows are tried first."""
    few = trial.at(rows)
    # What is fitted to the outputs could be fitted to their rounding.
    is_rounding = _is_float32(few, tol)
    fitted = [] if is_rounding else [_gammas(trial, few), _rescaled(trial, rows)]
    slips = [_class_order(trial), _signs(trial), _scalers(trial), *fitted, _rounded(trial, rows)]
    for code, message, mended in chain(*slips):
        with suppress(RefsvmError):
            if passes(mended.at(rows)) and (len(rows) == trial.X.shape[0] or passes(mended)):
                return [Diagnosis(code, message, True)]
    if is_rounding:
        message = "the differences are no larger than float32 arithmetic makes on this data. "
        message += "Centre and scale the features, compute in float64, or raise tol"
        return [Diagnosis("float32", message, False)]
    for _, message, mended in _rescaled(trial, rows) if len(rows) > 9 else ():
        if mended.at(rows).error().max() < np.ptp(mended.at(rows).f()) / 50:
            message += ", to within 2% of their range, as if weights or inputs were rounded"
            return [Diagnosis("rounded_weights", message, False)]
    return []


def _is_float32(trial: Trial, tol: float) -> bool:
    """Whether each row is off by no more than a few units in the last place of f's terms."""
    outputs, parts = trial.outputs, trial.model._functions
    if parts[0].kernel._is_table:
        return False
    if outputs.decision is not None:
        error = trial.error()
    elif outputs.chosen is not None and outputs.probabilities is None:
        f = trial.f()
        error = abs(f).min(axis=1) * (trial.scores(f).argmax(axis=1) != outputs.chosen)
    else:
        return False
    noise = 8 * ROUNDOFF * np.max([term_sizes(part, trial.X) for part in parts], axis=0)
    return bool(error.max() > tol and (error <= noise + tol).all())


def _signs(trial: Trial) -> Slips:
    message = "the outputs are those of -f. refsvm's f is positive for the larger label; "
    message += "LIBSVM's is for the first label in its file, and OpenCV's for the smaller"
    yield "sign", message, trial.changed(lambda f: replace(f, coef=-f.coef, b=-f.b))
    message = "b has the wrong sign. LIBSVM, OpenCV and SVMlight store -b"
    yield "sign", message, trial.changed(lambda f: replace(f, b=-f.b))
    message = "the coefficients have the wrong sign, and b the right one"
    yield "sign", message, trial.changed(lambda f: replace(f, coef=-f.coef))
    if isinstance(trial.link, Platt):
        for signs, name in (((-1, 1), "slope A"), ((1, -1), "offset B")):
            message = f"the probabilities use Platt's {name} with the wrong sign"
            yield "sign", message, replace(trial, link=Platt(trial.link.coefficients * signs))
    yield "intercept_lost", "b was left out", trial.changed(lambda f: replace(f, b=0.0))


def _class_order(trial: Trial) -> Slips:
    """Each label, and each column, is paired with the one of the model's that it agrees with."""
    outputs, classes, changes = trial.outputs, trial.model.classes, []
    if classes is None:
        return
    names, f = [quoted(spelled(label)) for label in classes.tolist()], trial.f()
    due = np.eye(len(classes))[trial.scores(f).argmax(axis=1)]
    if outputs.labels is not None:
        given, which = np.unique([spelled(x) for x in outputs.labels], return_inverse=True)
        if len(given) > len(classes):
            return
        place = _paired(-np.eye(len(given))[which].T @ due)
        outputs = replace(outputs, chosen=place[which])
        pairs = [(quoted(x), names[k]) for x, k in zip(given.tolist(), place, strict=True)]
        changes += [f"the label {x} stands for {ours}" for x, ours in pairs if x != ours]
    if outputs.probabilities is not None:
        place = _paired(-np.nan_to_num(outputs.probabilities).T @ due)
        outputs = replace(outputs, probabilities=outputs.probabilities[:, np.argsort(place)])
        if (np.diff(place) < 0).any():
            changes.append(f"the probabilities are for {listed([names[k] for k in place])}")
    if outputs.decision is not None and outputs.decision.shape[1] == f.shape[1] > 1:
        values = np.nan_to_num(outputs.decision).T
        same, opposite = (np.array([abs(f.T - s * x).sum(1) for x in values]) for s in (1, -1))
        place = _paired(np.minimum(same, opposite))
        signs = np.where(same <= opposite, 1, -1)[np.arange(len(place)), place]
        if (np.diff(place) < 0).any() or len(set(signs)) > 1:
            outputs = replace(outputs, readings={"": Rearranged(place.tolist(), signs.tolist())})
            columns = [f"{'-' * int(s < 0)}f{k}" for s, k in zip(signs, place, strict=True)]
            changes.append(f"the columns are the model's {listed(columns)}")
    if changes:
        message = f"the classes are in another order, or have other names: {listed(changes)}"
        yield "class_order", message, replace(trial, outputs=outputs)


def _paired(cost: Floats) -> Indices:
    """A column of its own for each row, at the least cost in all."""
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(np.nan_to_num(cost))[1]


def _scalers(trial: Trial) -> Slips:
    if (unscaled := trial.unscaled) is not None:
        yield "scaler_lost", "the model's scaler was left out", replace(trial, X=unscaled)
    X = features_of(trial.X if unscaled is None else unscaled, trial.model._functions[0].kernel)
    if X is not None:
        for words, centre, size in usual_scalings(X):
            message = f"a scaler was fitted again on these rows, which were {words}"
            yield "scaler_refitted", message, replace(trial, X=(X - centre) / size)


def _gammas(trial: Trial, few: Trial) -> Slips:
    kernel = trial.model._functions[0].kernel
    if not isinstance(kernel, RBF | Polynomial):
        return
    gamma = nearest(kernel.gamma)

    def under(base: Trial, value: float) -> Trial:
        return base.changed(lambda f: replace(f, kernel=with_gamma(kernel, value)))

    named = {
        "1 / the number of features": 1 / trial.X.shape[1],
        "1 / (2 gamma^2), as if gamma were sigma": 0.5 / gamma / gamma,
        "half of it": gamma / 2,
        "twice it": 2 * gamma,
        "its inverse": 1 / gamma,
        "a default": 1.0,
    }
    if trial.outputs.decision is not None:

        def misfit(power: float) -> float:
            return float(np.sum(under(few, gamma * 2.0**power).error() ** 2))

        with suppress(RefsvmError):
            start = min(range(-12, 13), key=misfit)
            named["fitted"] = gamma * 2 ** least(misfit, start - 1, start + 1, 1e-8)
    for name, value in named.items():
        if 0 < value < np.inf:
            message = f"the outputs are those of gamma = {value:.6g} ({name}), not {gamma:.6g}"
            yield "gamma", message, under(trial, value)


def _rescaled(trial: Trial, rows: Indices) -> Slips:
    """Fixed-point code returns a multiple of f, and a regressor may have had scaled targets."""
    values = trial.outputs.decision
    if values is None or values.shape[1] != 1 or len(values) < 3 or not np.isfinite(values).all():
        return
    f = trial.at(rows).f()
    (scale, shift), *_ = np.linalg.lstsq(np.c_[f, np.ones(len(f))], values[rows, 0])
    if np.ptp(values):
        message = f"the values are {scale:.6g} f {'+-'[int(shift < 0)]} {round(abs(shift), 6):g}"
        mended = trial.changed(
            lambda f: replace(f, coef=approximate(f.coef) * scale, b=nearest(f.b) * scale + shift)
        )
        yield "rescaled", message, mended


def _rounded(trial: Trial, rows: Indices) -> Slips:
    """Labels alone would suit some rounding by chance, so this needs the values."""
    few = trial.at(rows)
    if (values := few.outputs.decision) is None:
        return
    # Fixed-point code may return the integer sum, which is a multiple of f.
    is_scaled = values.shape[1] == 1 and np.ptp(values) > 1.5 * np.ptp(few.f())
    for (name, _), has_b in product(grids(floats(few.model._functions[0].coef)), (False, True)):
        message = f"the weights{' and b' * has_b} were rounded to {name}"
        mended = trial.changed(partial(_on_grid, name, has_b))
        if not is_scaled:
            yield "rounded_weights", message, mended
        for _, scale, scaled in _rescaled(mended, rows) if is_scaled else ():
            yield "rounded_weights", f"{message}, and then {scale}", scaled


def _on_grid(name: str, has_b: bool, model: Model) -> Model:
    """A linear model is first collapsed to its w, as a port would do."""
    coef, b = floats(model.coef), nearest(model.b)
    if model.kernel._has_weights:
        coef, model = weights_of(model), replace(model, centres=None, rows=None)
    values = np.append(coef, b) if has_b else coef
    step = dict(grids(values))[name]
    values = step * np.rint(values / step)
    return replace(model, coef=values[: len(coef)], b=float(values[-1]) if has_b else b)
