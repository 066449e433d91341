"""Versioned JSON, and exact numbers within it."""

import re
from fractions import Fraction
from typing import Any, TypeVar, get_args

import msgspec
import numpy as np
from flint import fmpq, fmpz

from refsvm._errors import InputError
from refsvm._io.limits import check_nesting
from refsvm._text import printable, quoted
from refsvm._trusted import validation
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.rationals import Array
from refsvm._trusted.certificates.schema import Exact, MatrixJson, SparseJson

_Shape = TypeVar("_Shape")
_FRACTION = re.compile(r"(-?[0-9]+)(?:/([0-9]+))?")


class _Versioned(msgspec.Struct):
    format_version: int
    kind: str = ""


def decode(data: bytes, place: str, shape: type[_Shape], what: str, version: int = 1) -> _Shape:
    """Read a document of the given shape, whose `format_version` is at most `version`."""
    data = data.removeprefix(b"\xef\xbb\xbf")
    check_nesting(data, place)
    try:
        header = msgspec.json.decode(data, type=_Versioned)
        if not 1 <= header.format_version <= version:
            raise InputError(
                f"{place}: has format_version {header.format_version}, and this refsvm reads "
                f"{version}. If a newer refsvm wrote the file, upgrade."
            )
        kinds = get_args(shape.__annotations__.get("kind"))
        if kinds and header.kind not in kinds:
            raise InputError(f"{place}: is not {what}: its kind is {quoted(header.kind)}.")
        return msgspec.json.decode(data, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{place}: is not {what}: {printable(str(error))[:300]}.") from None


def encode(document: Any) -> bytes:
    return msgspec.json.encode(document) + b"\n"


def write_number(value: Any) -> Exact:
    """A float where one is equal to the value, and otherwise "p/q"."""
    if isinstance(value, float):
        return float(value)
    number = exact.rational(value)
    near = exact.nearest(number)
    if exact.rational(near) == number:
        return near
    text = str(number)
    if len(text) > validation.MAX_DIGITS:
        raise InputError(f"A fraction is longer than the {validation.MAX_DIGITS:,} digits allowed.")
    return text


def read_number(value: Any, name: str) -> float | int | Fraction:
    if not isinstance(value, str):
        return value
    if len(value) > validation.MAX_DIGITS:
        raise InputError(f"{name} has over {validation.MAX_DIGITS:,} digits, refsvm's limit.")
    match = _FRACTION.fullmatch(value)
    if match is None or fmpz(match[2] or 1) == 0:
        raise InputError(f'{name} is {quoted(value)}, which is not a number or a fraction "p/q".')
    return exact.fraction(fmpq(fmpz(match[1]), fmpz(match[2] or 1)))


def write_numbers(values: Array) -> list[Exact]:
    return [write_number(value) for value in values] if values.dtype == object else values.tolist()


def read_numbers(values: list[Any], name: str) -> list[Any]:
    if str not in set(map(type, values)):
        return values
    return [read_number(value, f"{name}[{place}]") for place, value in enumerate(values)]


def write_matrix(X: Array) -> MatrixJson:
    if isinstance(X, np.ndarray):
        return [write_numbers(row) for row in X]
    return SparseJson(
        columns=X.shape[1],
        indptr=X.indptr.tolist(),
        indices=X.indices.tolist(),
        data=X.data.tolist(),
    )


def read_matrix(stored: MatrixJson, name: str) -> Any:
    if isinstance(stored, list):
        return [read_numbers(row, f"{name}[{place}]") for place, row in enumerate(stored)]
    from scipy.sparse import csr_array

    ends = stored.indptr
    is_whole = ends[:1] == [0] and ends == sorted(ends) and ends[-1] == len(stored.indices)
    if not is_whole or len(stored.data) != len(stored.indices):
        raise InputError(f"{name}: indptr, indices and data do not fit together.")
    if max(stored.indices, default=0) >= stored.columns:
        raise InputError(f"{name}: an index is beyond its {stored.columns} columns.")
    parts = (np.array(stored.data, float), np.array(stored.indices, int), np.array(ends, int))
    X = csr_array(parts, shape=(len(ends) - 1, stored.columns))
    if not X.has_canonical_format:
        raise InputError(f"{name}: the indices of each row must rise strictly.")
    return X


def write_labels(labels: Array) -> list[Any]:
    written = [
        label.item() if isinstance(label, np.generic) else label for label in labels.tolist()
    ]
    for label in written:
        if not isinstance(label, bool | int | float | str):
            raise InputError(f"JSON cannot hold the label {validation.shown(label)}. Use text.")
    return written
