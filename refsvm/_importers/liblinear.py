"""A LIBLINEAR model file, as a model of its training data."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.conventions import OwnClassWeighted
from refsvm._importers.saved import (
    Reading,
    default_epsilon,
    numeric_labels,
    require_points,
    whole_labels,
)
from refsvm._io.dataset import Dataset
from refsvm._io.liblinear_model import LiblinearModel
from refsvm._io.matrices import widened
from refsvm._io.report import Finding
from refsvm._text import counted
from refsvm._trusted.arithmetic.rationals import Array
from refsvm._trusted.formulations import Regression, SoftMargin
from refsvm._trusted.model import Model

_LOSSES = {
    "L2R_L1LOSS_SVC_DUAL": "hinge",
    "L2R_L2LOSS_SVC_DUAL": "squared_hinge",
    "L2R_L2LOSS_SVC": "squared_hinge",
    "L2R_L1LOSS_SVR_DUAL": "epsilon_insensitive",
    "L2R_L2LOSS_SVR_DUAL": "squared_epsilon_insensitive",
    "L2R_L2LOSS_SVR": "squared_epsilon_insensitive",
}
_OUT_OF_SCOPE = {
    "MCSVM_CS": "a Crammer-Singer multiclass SVM",
    "L1R_L2LOSS_SVC": "an SVM with an L1 penalty",
    "L1R_LR": "logistic regression with an L1 penalty",
    "L2R_LR": "logistic regression",
    "L2R_LR_DUAL": "logistic regression",
    "ONECLASS_SVM": "a one-class SVM",
}
_PENALISED = (
    "the file does not record whether the bias was penalised; LIBLINEAR's default, that it was, "
    "is assumed. If it was trained with -R, pass --intercept free"
)


def describe(file: LiblinearModel) -> str:
    bias = "no bias" if file.bias is None else f"bias {file.bias:g}"
    return f"LIBLINEAR {file.solver_type}, {counted(file.weights.shape[1], 'feature')}, {bias}"


def obstacle(file: LiblinearModel) -> Finding | None:
    """Why no verdict can be reached on this kind of model, if that is so."""
    if file.solver_type in _LOSSES:
        return None
    return Finding(
        "out_of_scope",
        f"This is {_OUT_OF_SCOPE[file.solver_type]} ({file.solver_type}), which is out of scope. "
        "refsvm judges LIBLINEAR's solvers 1, 2, 3, 11, 12 and 13.",
    )


def read(file: LiblinearModel, data: Dataset, place: str) -> Reading:
    require_points(data)
    X, weights, notes = _aligned(file, data, place)
    stated: dict[str, Any] = {"loss": _LOSSES[file.solver_type]}
    assumed = {} if file.labels else default_epsilon("LIBLINEAR")
    intercepts = [Fraction(0)] * len(weights)
    if file.bias and file.bias_weights is not None:
        stated["intercept_scaling"], assumed["intercept"] = file.bias, ("penalized", _PENALISED)
        intercepts = [Fraction(file.bias) * Fraction(each) for each in file.bias_weights.tolist()]
    else:
        stated["intercept"] = "none"
    shared: dict[str, Any] = {
        "X": X,
        "stated": stated,
        "assumed": assumed,
        "is_linear_solver": True,
    }
    if not file.labels:
        y = numeric_labels(data, "a LIBLINEAR model")
        parts = {None: replace(Model.linear(weights[0], intercepts[0]), classes=None)}
        return Reading(y=y, kind=Regression, labels=None, parts=parts, notes=notes, **shared)
    y, remarks = whole_labels(data, "LIBLINEAR")
    return Reading(
        y=y,
        kind=OwnClassWeighted if len(file.labels) > 2 else SoftMargin,
        labels=file.labels,
        parts=_classifiers(file.labels, weights, intercepts),
        notes=(*notes, *remarks),
        **shared,
    )


def _classifiers(labels: tuple[int, ...], weights: Array, b: list[Fraction]) -> dict[Any, Model]:
    """With two classes, LIBLINEAR's f is positive for the first label; refsvm's, for the larger."""
    if len(labels) != 2:
        return {label: Model.linear(weights[k], b[k]) for k, label in enumerate(labels)}
    sign = 1 if labels[0] > labels[1] else -1
    model = Model.linear(sign * weights[0], sign * b[0])
    return {None: replace(model, classes=np.array(sorted(labels), float))}


def _aligned(
    file: LiblinearModel, data: Dataset, place: str
) -> tuple[Array, Array, tuple[str, ...]]:
    """LIBLINEAR has no index 0, so the data's first column is its feature 1 in every format."""
    ours, theirs = data.X.shape[1], file.weights.shape[1]
    notes = ["LIBLINEAR has no index 0, so the data's index 0 is read as its feature 1"] * (
        data.format == "svmlight" and data.first_index == 0
    )
    if ours != theirs:
        message = f"has {counted(theirs, 'feature')}, and {data.source} has {ours:,}"
        # Indices are written only for values other than 0, so either side may lack the last ones.
        if data.format != "svmlight" and ours < theirs:
            raise InputError(f"{place}: {message}. Give the data that it was trained on.")
        notes.append(f"the model {message}; the missing ones are taken as 0")
    width = max(ours, theirs)
    return widened(data.X, width), np.pad(file.weights, [(0, 0), (0, width - theirs)]), tuple(notes)
