"""Models that are stored as LIBSVM stores them: shared support vectors, and a function per pair."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from refsvm._errors import InputError, UndecidedError
from refsvm._importers.conventions import named_kernel
from refsvm._importers.matching import RowIndex
from refsvm._io.dataset import Dataset, common_columns
from refsvm._io.libsvm_model import Pair
from refsvm._io.report import Finding
from refsvm._text import quoted
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices
from refsvm._trusted.kernels import Kernel
from refsvm._trusted.model import Model

_KERNELS = ("linear", "poly", "polynomial", "rbf", "precomputed")
ONE_CLASS = (1, -1)
"""The labels of an inlier and of an outlier."""


def kernel_obstacle(name: str) -> Finding | None:
    if name.lower() == "sigmoid":
        message = "The sigmoid kernel is not a Mercer kernel, so the problem is not convex."
        return Finding("not_mercer", message)
    if name.lower() not in _KERNELS:
        return Finding("out_of_scope", f"The kernel {quoted(name)} is out of scope.")
    return None


def stored_kernel(
    place: str, name: str, gamma: float | None, degree: float | None, coef0: float | None
) -> Kernel:
    if name.lower() not in _KERNELS:
        raise UndecidedError(f"{place}: has the kernel {quoted(name)}, which refsvm does not have.")
    try:
        return named_kernel(name.lower(), gamma, degree, coef0)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def functions_of_pairs(
    pairs: Iterable[Pair],
    labels: Sequence[Any],
    kernel: Kernel,
    centres: FloatMatrix | Indices,
    width: int,
) -> dict[object, Model]:
    """A pair's f is positive for its first label; refsvm's, for the larger one."""
    functions: dict[object, Model] = {}
    for pair in pairs:
        key, classes, sign = None, None, 1
        if labels:
            first, second = labels[pair.first], labels[pair.second]
            classes, sign = np.array(sorted([first, second])), 1 if first > second else -1
            key = tuple(classes.tolist()) if len(labels) > 2 else None
        used = pair.coef != 0
        functions[key] = Model(
            kernel=kernel,
            coef=sign * pair.coef[used],
            b=0.0 - sign * pair.rho,
            n_features=width,
            centres=centres[pair.rows[used]],
            classes=classes,
        )
    return functions


def on_common_columns(
    data: Dataset, vectors: FloatMatrix, first_index: int, index: type[RowIndex], digits: int
) -> tuple[FloatMatrix, FloatMatrix, tuple[str, ...]]:
    """X and the vectors on the same columns, and a note if X's indices were moved for that.

    Some tools renumber features as they read them. So where the vectors are not all rows, the
    numbering under which most of them are is taken, or else the one that needs least padding.
    """

    def shifted(shift: int) -> tuple[FloatMatrix, FloatMatrix, tuple[str, ...]]:
        note = (
            f"the model's feature indices are {'above' if shift > 0 else 'below'} the "
            f"data's by 1, so the data's index 1 is read as the model's {1 + shift}. "
            "To predict, the model needs data that is numbered as it is"
        )
        return *common_columns(data, vectors, first_index, shift), (note,) * abs(shift)

    def merit(choice: tuple[FloatMatrix, FloatMatrix, tuple[str, ...]]) -> tuple[int, int]:
        rows = index(choice[0], digits)
        return sum(key in rows.rows for key in rows.keys(choice[1])), -choice[0].shape[1]

    as_written = shifted(0)
    if merit(as_written)[0] == vectors.shape[0]:
        return as_written
    return max([as_written, shifted(1), shifted(-1)], key=merit)


def platt_of_pairs(
    pairs: Iterable[Pair], labels: Sequence[Any], coefficients: Floats | None
) -> dict[object, tuple[float, float]]:
    """A pair's A and B give its first label the chance 1 / (1 + exp(A f + B)); ours, the larger."""
    platt: dict[object, tuple[float, float]] = {}
    for pair, (slope, offset) in zip(
        pairs, [] if coefficients is None else coefficients, strict=False
    ):
        first, second = labels[pair.first], labels[pair.second]
        key = tuple(sorted([first, second])) if len(labels) > 2 else None
        platt[key] = float(slope), float(offset if first > second else -offset)
    return platt
