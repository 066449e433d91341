"""Turn what users pass into exact, finite, read-only values, or say why that cannot be done."""

import numbers
from collections import Counter
from collections.abc import Collection
from decimal import Decimal
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

import numpy as np
from flint import fmpq

from refsvm._errors import InputError
from refsvm._text import quoted
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import (
    Exact,
    Floats,
    Indices,
    Labels,
    Matrix,
    Number,
    Numbers,
)
from refsvm._trusted.arithmetic.mode import require_readable

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_COLUMNS = 2**31
MAX_DEGREE = 100
MAX_DIGITS = 100_000
MAX_FILLED_ZEROS = 2**25

Value = TypeVar("Value")
Names: TypeAlias = tuple[str, ...] | None
"""The names of a data frame's columns."""


def scalar(value: Any, name: str) -> Number:
    """The same number: a float if one holds it exactly, and otherwise a Fraction."""
    require_readable(value)
    if isinstance(value, np.ndarray | np.bool_) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, numbers.Real | Decimal | fmpq):
        raise InputError(f"{name} must be a number, not {shown(value)}.")
    try:
        number = exact.rational(cast(Exact, value))
    except (ValueError, OverflowError):
        raise InputError(f"{name} is {value}; it must be a finite number.") from None
    except AttributeError:
        raise InputError(f"{name} must be a float, an integer or a Fraction.") from None
    near = exact.nearest(number)
    return near if exact.rational(near) == number else exact.fraction(number)


def positive(value: Any, name: str, *, or_zero: bool = False) -> Number:
    number = scalar(value, name)
    if number < 0 or (number == 0 and not or_zero):
        wanted = "zero or more" if or_zero else "greater than zero"
        raise InputError(f"{name} must be {wanted}, not {exact.nearest(number):g}.")
    return number


def choice(value: Any, name: str, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        listed = ", ".join(f'"{option}"' for option in options)
        raise InputError(f"{name} must be one of {listed}, not {shown(value)}.")
    return value


def shown(value: object) -> str:
    """A user's value, fit for a message."""
    return quoted(value if isinstance(value, str) else repr(value))


def matrix(values: Any, name: str = "X", *, copy: bool = True) -> Matrix:
    """A private copy: float64, CSR where it came sparse, or Fractions where floats would round.

    Without `copy` it may be a view, which is for a caller that keeps nothing.
    """
    require_readable(values)
    result = _sparse(values, name) if hasattr(values, "tocsr") else _dense(values, name, copy)
    if result.ndim != 2:
        advice = " For one feature, use reshape(-1, 1)." if result.ndim == 1 and result.size else ""
        raise InputError(
            f"{name} must have rows and columns, but its shape is {result.shape}.{advice}"
        )
    if result.shape[1] > MAX_COLUMNS:
        raise InputError(f"{name} has {result.shape[1]:,} columns; the limit is {MAX_COLUMNS:,}.")
    return result


def table(values: Matrix) -> Numbers:
    """A validated matrix of kernel values, dense."""
    if isinstance(values, np.ndarray):
        return values
    require_fillable(values, "A precomputed kernel", "Give the kernel and the points instead.")
    return frozen(values.toarray())


def require_fillable(sparse: Matrix, what: str, advice: str) -> None:
    rows, columns = sparse.shape
    if rows * columns > max(MAX_FILLED_ZEROS, 16 * sparse.size):
        raise InputError(
            f"{what} is held densely, and this sparse one has {rows:,} x {columns:,} "
            f"entries; the limit is {MAX_FILLED_ZEROS:,}. {advice}"
        )


def filled(pattern: "csr_array", entries: Numbers, name: str) -> Matrix:
    """The CSR matrix `pattern` with these entries: sparse if they are floats, and else dense."""
    if entries.dtype != object:
        return frozen(type(pattern)((entries, pattern.indices, pattern.indptr), pattern.shape))
    what = f"{name} has numbers that float64 would round. Such a matrix"
    require_fillable(pattern, what, "Convert it to float64, if that is what you mean.")
    result = np.full(pattern.shape, exact.fraction(0))
    result[np.repeat(np.arange(len(result)), np.diff(pattern.indptr)), pattern.indices] = entries
    return frozen(result)


def vector(values: Any, name: str, length: int | None = None, per: str = "row") -> Numbers:
    require_readable(values)
    result = _dense(values.toarray() if hasattr(values, "toarray") else values, name)
    _one_each(result, name, length, per)
    return result


def weights(values: Any, length: int) -> Numbers | None:
    if values is None:
        return None
    weight = vector(values, "sample_weight", length)
    if np.any(weight < 0):
        row = int(np.argmax(weight < 0))
        positive(weight[row], f"sample_weight[{row}]", or_zero=True)
    if not np.any(weight > 0):
        raise InputError("Every sample_weight is zero, so no row is left to fit.")
    return weight


def labels(values: Any, length: int) -> tuple[Labels, Labels, Indices]:
    """The labels, the distinct ones in rising order, and each row's place among those."""
    require_readable(values)
    try:
        y = np.array(values)
    except ValueError:
        raise InputError("y must be a flat list of labels, one for each row.") from None
    _one_each(y, "y", length, "row")
    if y.dtype.kind in "fO":
        for row, label in enumerate(y.tolist() if y.dtype == object else ()):
            if not isinstance(label, str | bytes):
                scalar(label, f"y[{row}]")
        if y.dtype != object:
            _require_finite(y, "y")
    if y.dtype.kind == "U" and isinstance(values, list | tuple):
        for row, label in enumerate(values):
            if not isinstance(label, str):
                raise InputError(f"y[{row}] is {shown(label)}, but other labels are text.")
    if y.dtype == object or isinstance(values, list | tuple):
        # numpy rounds large integers to find one type for all.
        given = [label.item() if isinstance(label, np.generic) else label for label in values]
        if any(label[-1:] in ("\0", b"\0") for label in given if isinstance(label, str | bytes)):
            raise InputError("A label in y ends with a NUL character, which numpy would drop.")
        if y.dtype == object or y.tolist() != given:
            y = exact.objects(given)
    try:
        if y.dtype.kind not in "biufUSO":
            raise TypeError
        classes, group = np.unique(y, return_inverse=True)
    except TypeError:
        raise InputError("The labels in y must be all real numbers or all text.") from None
    return frozen(y), frozen(classes), frozen(group)


def frozen(value: Value) -> Value:
    """The same value, with its arrays locked if it is an array or a sparse matrix."""
    if isinstance(value, np.ndarray):
        value.flags.writeable = False
    elif hasattr(value, "indptr"):
        for name in ("data", "indices", "indptr"):
            frozen(getattr(value, name))
    return value


def _one_each(array: Labels, name: str, length: int | None, per: str) -> None:
    if array.ndim != 1:
        raise InputError(f"{name} must be one-dimensional, but its shape is {array.shape}.")
    if length is not None and len(array) != length:
        raise InputError(f"{name} has {len(array)} entries; it needs {length}, one for each {per}.")


def _dense(values: Any, name: str, copy: bool = True) -> Numbers:
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked entries. Fill or drop them; refsvm does not impute.")
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"The rows of {name} do not all have the same length.") from None
    if array.dtype.kind in "biuf" and array.dtype.itemsize <= 8:
        floats = np.array(array.view(), dtype=np.float64, order="C", copy=copy or None)
        largest = _require_finite(floats, name)
        came_as_floats = isinstance(values, np.ndarray) and array.dtype.kind == "f"
        if largest < 2**53 or came_as_floats:
            return frozen(floats)
    # numpy rounds large integers when it mixes them with floats, so go back to the originals.
    entries = np.asarray(values.astype(object) if hasattr(values, "astype") else values, object)
    read = [scalar(entry, _place(name, index)) for index, entry in np.ndenumerate(entries)]
    if all(isinstance(entry, float) for entry in read):
        return frozen(np.array(read, dtype=np.float64).reshape(entries.shape))
    return frozen(exact.fractions(exact.objects(read)).reshape(entries.shape))


def _sparse(values: Any, name: str) -> Matrix:
    from scipy.sparse import csr_array

    pattern = csr_array(values, copy=True)
    if pattern.ndim != 2:
        return pattern
    pattern.sum_duplicates()
    is_finite = np.isfinite(pattern.data)
    if not is_finite.all():
        entry = int(is_finite.argmin())
        row = np.searchsorted(pattern.indptr, entry, side="right") - 1
        scalar(pattern.data[entry], _place(name, (row, pattern.indices[entry])))
    entries = pattern.data if pattern.dtype == np.float64 else _dense(pattern.data, f"{name}.data")
    return filled(pattern, entries, name)


def _require_finite(floats: Floats, name: str) -> float:
    """The largest magnitude, once it is known that all are finite."""
    largest = np.maximum(floats.max(initial=0), -floats.min(initial=0))
    if not np.isfinite(largest):
        index = tuple(np.argwhere(~np.isfinite(floats))[0])
        scalar(floats[index], _place(name, index))
    return float(largest)


def _place(name: str, index: tuple[int | np.integer, ...]) -> str:
    return f"{name}[{', '.join(map(str, index))}]" if index else name


def names_of(X: Any) -> Names:
    """The names of X's columns, if it is a frame and all of them are text."""
    names = tuple(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def by_name(X: Any, wanted: Names) -> Any:
    """The wanted columns in their order, where both sides have names. Others are left out."""
    names = names_of(X)
    if wanted is None or names in (None, wanted):
        return X
    found, needed = Counter(names), Counter(wanted)
    for name in wanted:
        if found[name] != 1 or needed[name] != 1:
            raise InputError(
                f"X has {found[name]} columns named {quoted(name)}, and the training data had "
                f"{needed[name]}. Name the columns as in training, or pass an array."
            )
    return X[list(wanted)]
