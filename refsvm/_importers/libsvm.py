"""A LIBSVM model file, as a model of its training data."""

from dataclasses import replace
from typing import Any

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.conventions import named_kernel
from refsvm._importers.saved import (
    Reading,
    default_epsilon,
    numeric_labels,
    require_points,
    whole_labels,
)
from refsvm._io.dataset import Dataset, common_columns
from refsvm._io.libsvm_model import LibsvmModel, Pair
from refsvm._io.report import Finding
from refsvm._text import counted
from refsvm._trusted.arithmetic.rationals import Array
from refsvm._trusted.formulations import Regression, SoftMargin
from refsvm._trusted.formulations.multiclass import OneVsOne
from refsvm._trusted.kernels import Kernel
from refsvm._trusted.model import Model

_OUT_OF_SCOPE = {"nu_svc": "nu-SVC", "nu_svr": "nu-SVR", "one_class": "a one-class SVM"}
VECTOR_DIGITS, FEWEST_DIGITS = 8, 6


def describe(file: LibsvmModel) -> str:
    vectors = counted(len(file.coef), "support vector")
    return f"LIBSVM {file.svm_type}, {file.kernel_type} kernel, {vectors}"


def obstacle(file: LibsvmModel) -> Finding | None:
    """Why no verdict can be reached on this kind of model, if that is so."""
    if file.svm_type in _OUT_OF_SCOPE:
        return Finding(
            "out_of_scope",
            f"This is {_OUT_OF_SCOPE[file.svm_type]} ({file.svm_type}), which is out of scope. "
            "refsvm judges C-SVC and epsilon-SVR.",
        )
    if file.kernel_type == "sigmoid":
        message = "The sigmoid kernel is not a Mercer kernel, so the problem is not convex."
        return Finding("not_mercer", message)
    return None


def read(file: LibsvmModel, data: Dataset, place: str) -> Reading:
    """LIBSVM's f is positive for the label that it met first; refsvm's, for the larger one."""
    kernel = _kernel(file, place)
    if file.vectors is None:
        X, centres = data.X, _rows_of_serials(file, data, place)
    else:
        require_points(data)
        X, centres = common_columns(data, file.vectors, file.first_index)
    parts = dict(_function(file, pair, kernel, centres, X.shape[1]) for pair in file.pairs())
    written = file.digits.vectors
    reading = Reading(
        X=X,
        y=numeric_labels(data, "a LIBSVM model"),
        kind=Regression,
        labels=None,
        parts=parts,
        assumed=default_epsilon("LIBSVM"),
        digits=[written] if written >= VECTOR_DIGITS else [VECTOR_DIGITS, 7, FEWEST_DIGITS],
        header_digits=max(file.digits.header, FEWEST_DIGITS),
        notes=("its probability estimates are not judged",) * file.has_probability,
    )
    if not file.labels:
        return reading
    y, notes = whole_labels(data, "LIBSVM")
    return replace(
        reading,
        y=y,
        kind=OneVsOne if len(file.labels) > 2 else SoftMargin,
        labels=file.labels,
        assumed={},
        notes=(*reading.notes, *notes),
    )


def _function(
    file: LibsvmModel, pair: Pair, kernel: Kernel, centres: Array, width: int
) -> tuple[Any, Model]:
    key, classes, sign = None, None, 1
    if file.labels:
        first, second = file.labels[pair.first], file.labels[pair.second]
        classes, sign = np.array(sorted([first, second]), float), 1 if first > second else -1
        key = tuple(classes.tolist()) if len(file.labels) > 2 else None
    used = pair.coef != 0
    own = centres[pair.rows[used]]
    return key, Model(
        kernel=kernel,
        coef=sign * pair.coef[used],
        b=0.0 - sign * pair.rho,
        n_features=width,
        centres=own,
        rows=own if file.vectors is None else None,
        classes=classes,
    )


def _kernel(file: LibsvmModel, place: str) -> Kernel:
    try:
        return named_kernel(file.kernel_type, file.gamma, file.degree, file.coef0)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _rows_of_serials(file: LibsvmModel, data: Dataset, place: str) -> Array:
    assert file.serials is not None
    serials = range(1, data.X.shape[0] + 1) if data.serials is None else data.serials.tolist()
    row_of = {serial: row for row, serial in enumerate(serials)}
    for serial, line in zip(file.serials.tolist(), file.lines, strict=True):
        if serial not in row_of:
            raise InputError(
                f"{place}, line {line}: no row of {data.source} has the serial number {serial}. "
                "Give the kernel that the model was trained on."
            )
    return np.array([row_of[serial] for serial in file.serials.tolist()], dtype=np.int64)
