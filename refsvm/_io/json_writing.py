"""Exact numbers, kernels and problems as JSON. Reading them back is trusted, and writing is not."""

from typing import Any, cast

import numpy as np

from refsvm._errors import InputError
from refsvm._trusted import validation
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Labels, Matrix, Number, Numbers
from refsvm._trusted.certificates.reading import DEFAULTS, OPTIONAL, WORDS, keys_of
from refsvm._trusted.certificates.schema import (
    Exact,
    KernelJson,
    Label,
    MatrixJson,
    ProblemJson,
    SparseJson,
)
from refsvm._trusted.formulations import Problem
from refsvm._trusted.kernels import Kernel


def write_kernel(kernel: Kernel) -> KernelJson:
    return KernelJson(type=kernel._tag, **_parameters(kernel))


def write_arguments(problem: Problem) -> dict[str, Any]:
    """All that states a problem, but for its data and its kernel."""
    keys = _parameters(problem)
    if "sample_weight" in keys:
        keys["sample_weight"] = write_numbers(keys["sample_weight"])
    if "class_weight" in keys:
        labels = write_labels(exact.objects(list(keys["class_weight"])))
        weights = map(write_number, keys["class_weight"].values())
        keys["class_weight"] = list(zip(labels, weights, strict=True))
    return keys


def write_problem(problem: Problem) -> ProblemJson:
    keys = write_arguments(problem)
    if problem._has_y:
        keys["y"] = write_numbers(problem.y) if problem._has_targets else write_labels(problem.y)
    if (classes := getattr(problem, "classes", None)) is not None and problem._has_y:
        # A pair of a one-vs-one problem leaves out the other classes, which a file does by weight.
        kept = {*classes.tolist(), *(name for name, x in keys.get("class_weight", []) if x == 0)}
        if not kept.issuperset(labels := problem.y.tolist()):
            weights = zip(labels, keys.get("sample_weight", [1] * len(labels)), strict=True)
            keys["sample_weight"] = [weight if name in kept else 0.0 for name, weight in weights]
    X, kernel = write_matrix(problem.X), write_kernel(problem.kernel)
    return ProblemJson(type=problem._tag, kernel=kernel, X=X, **keys)


def _parameters(source: Problem | Kernel) -> dict[str, Any]:
    values = {name: getattr(source, name) for name in keys_of(source)}
    return {
        name: value if name in WORDS | OPTIONAL else write_number(value)
        for name, value in values.items()
        if value is not None and not (name in DEFAULTS and value == DEFAULTS[name])
    }


def write_number(value: object) -> Exact:
    """A float where one is equal to the value, and otherwise "p/q"."""
    if isinstance(value, float):
        return float(value)
    number = exact.rational(cast(Number, value))
    near = exact.nearest(number)
    if exact.rational(near) == number:
        return near
    text = str(number)
    if len(text) > validation.MAX_DIGITS:
        raise InputError(f"A fraction is longer than the {validation.MAX_DIGITS:,} digits allowed.")
    return text


def write_numbers(values: Numbers) -> list[Exact]:
    return [write_number(value) for value in values] if values.dtype == object else values.tolist()


def write_matrix(X: Matrix) -> MatrixJson:
    if isinstance(X, np.ndarray):
        return [write_numbers(row) for row in X]
    return SparseJson(
        columns=X.shape[1],
        indptr=X.indptr.tolist(),
        indices=X.indices.tolist(),
        data=X.data.tolist(),
    )


def write_labels(labels: Labels) -> list[Label]:
    written = [
        label.item() if isinstance(label, np.generic) else label for label in labels.tolist()
    ]
    for label in written:
        if not isinstance(label, bool | int | float | str):
            raise InputError(f"JSON cannot hold the label {validation.shown(label)}. Use text.")
    return written
