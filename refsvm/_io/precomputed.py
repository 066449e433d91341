"""LIBSVM's layout for a precomputed kernel: `label 0:serial 1:K(x, x_1) 2:K(x, x_2) ...`.

Each function takes the file as read with feature 0 in its first column.
"""

from dataclasses import replace

import numpy as np

from refsvm._errors import InputError
from refsvm._io.dataset import Dataset, Layout
from refsvm._text import counted
from refsvm._trusted.arithmetic.arrays import Floats

_SYMMETRY_TOLERANCE = 1e-4


def holds_kernel(data: Dataset) -> bool:
    """Whether feature 0 holds serial numbers, and the rest is square and symmetric.

    Raises where the data is only one of the two.
    """
    height, width = data.X.shape
    if data.first_index != 0 or not 2 <= height < width or not isinstance(data.X, np.ndarray):
        return False
    if _wrong_serial(data.X) is not None or len(np.unique(data.X[:, 0])) < height:
        return False
    gram = data.X[:, data.X[:, 0].astype(np.int64)] / 2  # halved, so that no difference overflows
    scale = np.abs(gram).max()
    symmetric = scale > 0 and np.abs(gram - gram.T).max() <= _SYMMETRY_TOLERANCE * scale
    square = height == width - 1
    if symmetric != square:
        raise InputError(
            f"{data.source}, line {data.lines[0]}: feature 0 may be the serial number of a "
            "precomputed kernel's row, or an ordinary feature. "
            "Pass --kernel precomputed or --first-index 0."
        )
    return bool(square)


def as_training_kernel(data: Dataset) -> Dataset:
    """The data with the square kernel matrix, in the order of the rows, as X."""
    matrix = _full_matrix(data)
    if (row := _wrong_serial(matrix)) is not None:
        raise InputError(
            f"{data.source}, line {data.lines[row]}: a row of a precomputed kernel must start "
            f'with "0:N", where N is a serial number from 1 to {matrix.shape[1] - 1:,}.'
        )
    serials = matrix[:, 0].astype(np.int64)
    return replace(data, X=matrix.take(serials, axis=1), precomputed=True, serials=serials)


def as_test_kernel(data: Dataset, layout: Layout) -> Dataset:
    """The data with a column of X for each of the model's training rows."""
    matrix = _full_matrix(data)
    needed = max(layout.serials) if layout.serials else layout.n_features
    found = matrix.shape[1] - 1
    if found < needed:
        raise InputError(
            f"{data.source}, line {data.lines[0]}: the rows have "
            f"{counted(found, 'kernel value')}, and the model needs {needed:,}."
        )
    return replace(
        data, X=matrix.take(layout.serials or range(1, found + 1), axis=1), precomputed=True
    )


def _full_matrix(data: Dataset) -> Floats:
    if not isinstance(data.X, np.ndarray):
        raise InputError(
            f"{data.source}, line {data.lines[np.diff(data.X.indptr).argmin()]}: a row of a "
            "precomputed kernel must list every value, zeros included."
        )
    return data.X


def _wrong_serial(matrix: Floats) -> int | None:
    """The first row whose serial number is not a column, if there is one. Rows may repeat."""
    serials = matrix[:, 0]
    wrong = (serials < 1) | (serials >= matrix.shape[1]) | (serials % 1 != 0)
    return int(wrong.argmax()) if wrong.any() else None
