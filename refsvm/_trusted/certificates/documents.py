"""Versioned JSON, and exact numbers within it."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import TypeVar, cast, get_args

import msgspec
import numpy as np
from flint import fmpq, fmpz

from refsvm._errors import InputError
from refsvm._text import printable, quoted
from refsvm._trusted import validation
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Matrix, Number, Numbers
from refsvm._trusted.arithmetic.mode import require_parsable
from refsvm._trusted.certificates.schema import Exact, MatrixJson

_Shape = TypeVar("_Shape")
_FRACTION = re.compile(r"(-?[0-9]+)(?:/([0-9]+))?")

MAX_LONG_DIGITS = 3_000_000
"""In all the numbers of one file that have a thousand digits or more."""


class _Versioned(msgspec.Struct):
    format_version: int
    kind: str = ""


def decode(
    data: bytes, place: str, shape: type[_Shape] | list[type[_Shape]], what: str, version: int = 1
) -> _Shape:
    """Read a document of a version up to `version`. Among several shapes, its `kind` chooses."""
    require_parsable(data)
    try:
        document = json.loads(
            data.decode("utf-8-sig"), object_pairs_hook=_unique, parse_constant=_refuse
        )
        if b"\\u" in data:
            encode(document)  # It refuses half of a surrogate pair, which is no text.
        header = msgspec.convert(document, _Versioned)
        if not 1 <= header.format_version <= version:
            raise InputError(
                f"has format_version {header.format_version}, and this refsvm reads up to "
                f"{version}. If a newer refsvm wrote the file, upgrade."
            )
        for each in shape if isinstance(shape, list) else [shape]:
            kinds = get_args(each.__annotations__.get("kind"))
            if not kinds or header.kind in kinds:
                return msgspec.convert(document, each)
        raise InputError(f"is not {what}: its kind is {quoted(header.kind)}.")
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except RecursionError:
        raise InputError(f"{place}: is not {what}: the JSON is nested too deeply.") from None
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{place}: is not {what}: {printable(str(error))[:300]}.") from None


def _unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Readers differ on which of two equal keys counts, so a claim could hide behind the other."""
    found: dict[str, object] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {quoted(key)} is repeated")
        found[key] = value
    return found


def _refuse(word: str) -> None:
    raise ValueError(f"{word} is not a JSON number")


def require_short(document: msgspec.Struct) -> None:
    """Sums of fractions grow as long as their common denominator, and slower than in proportion."""
    texts, common = list(_listed_texts(document)), fmpz(1)
    if sum(len(text) for text in texts if len(text) >= 1000) > MAX_LONG_DIGITS:
        raise InputError(f"the long numbers have over {MAX_LONG_DIGITS:,} digits, refsvm's limit.")
    for denominator in {match[2] or 1 for match in map(_FRACTION.fullmatch, texts) if match}:
        common = common.lcm(fmpz(denominator) or 1)
        if common.bit_length() * math.log10(2) > validation.MAX_DIGITS:
            raise InputError(
                f"the fractions' common denominator has over {validation.MAX_DIGITS:,} digits, "
                "refsvm's limit."
            )


def _listed_texts(value: object) -> Iterator[str]:
    """The strings in all lists, which are all that can make the arithmetic long."""
    if isinstance(value, msgspec.Struct):
        for field in msgspec.structs.astuple(value):
            yield from _listed_texts(field)
    elif isinstance(value, list | tuple):
        for entry in value:
            if type(entry) not in (float, int):
                yield from [entry] if isinstance(entry, str) else _listed_texts(entry)


def encode(document: object) -> bytes:
    return msgspec.json.encode(document) + b"\n"


def read_number(value: Exact, name: str) -> Number:
    if not isinstance(value, str):
        return value
    if len(value) > validation.MAX_DIGITS:
        raise InputError(f"{name} has over {validation.MAX_DIGITS:,} digits, refsvm's limit.")
    match = _FRACTION.fullmatch(value)
    if match is None or fmpz(match[2] or 1) == 0:
        raise InputError(f'{name} is {quoted(value)}, which is not a number or a fraction "p/q".')
    return exact.fraction(fmpq(fmpz(match[1]), fmpz(match[2] or 1)))


def read_numbers(values: Sequence[Exact], name: str) -> Sequence[Number]:
    if str not in set(map(type, values)):
        return cast(Sequence[Number], values)
    return [read_number(value, f"{name}[{place}]") for place, value in enumerate(values)]


def read_scalar(value: Exact, name: str) -> Number:
    return validation.scalar(read_number(value, name), name)


def read_vector(
    values: Sequence[Exact], name: str, length: int | None = None, per: str = "row"
) -> Numbers:
    return validation.vector(read_numbers(values, name), name, length, per)


def read_matrix(stored: MatrixJson, name: str) -> Matrix:
    if isinstance(stored, list):
        rows = [read_numbers(row, f"{name}[{place}]") for place, row in enumerate(stored)]
        return cast(Matrix, rows)  # Whoever takes it validates it.
    from scipy.sparse import csr_array

    ends = stored.indptr
    is_whole = ends[:1] == [0] and ends == sorted(ends) and ends[-1] == len(stored.indices)
    if not is_whole or len(stored.data) != len(stored.indices):
        raise InputError(f"{name}: indptr, indices and data do not fit together.")
    if max(stored.indices, default=0) >= stored.columns:
        raise InputError(f"{name}: an index is beyond its {stored.columns} columns.")
    parts = (np.ones(len(stored.data)), np.array(stored.indices, int), np.array(ends, int))
    pattern = csr_array(parts, shape=(len(ends) - 1, stored.columns))
    if not pattern.has_canonical_format:
        raise InputError(f"{name}: the indices of each row must rise strictly.")
    return validation.filled(pattern, read_vector(stored.data, f"{name}.data"), name)
