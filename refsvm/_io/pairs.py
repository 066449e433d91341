"""Lines of `index:value` pairs, as in svmlight data and LIBSVM's support vectors."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from refsvm._errors import InputError
from refsvm._io.cells import not_a_number, plain_number
from refsvm._io.limits import MAX_FEATURE_INDEX
from refsvm._io.matrices import Features, from_entries
from refsvm._text import quoted

_BATCH_CHARACTERS = 2**18
_NUMBER_CHARACTERS = b"0123456789+-.eE"
_INDEX = re.compile(r"\+?[0-9]+")


class PairLine(NamedTuple):
    """The part of a line that holds pairs."""

    number: int
    offset: int
    """How many characters of the line stand before `text`."""
    text: str


@dataclass(frozen=True, eq=False)
class Pairs:
    """The pairs of all rows, end to end. Indices rise within a row."""

    counts: np.ndarray
    indices: np.ndarray
    values: np.ndarray

    @property
    def first_index(self) -> int:
        """0 if any row has that index, or else 1."""
        return int(self.indices.min(initial=1))

    def row_of(self, entry: int) -> int:
        """The row that holds the given pair."""
        return int(np.searchsorted(np.cumsum(self.counts), entry, side="right"))

    def matrix(self, first_index: int, least_width: int = 0) -> Features:
        """The matrix whose first column is the given index."""
        columns = self.indices - first_index
        width = max(least_width, int(columns.max(initial=-1)) + 1)
        return from_entries(self.counts, columns, self.values, width)


def parse_pairs(lines: Sequence[PairLine], place: str, *, must_rise: bool = False) -> Pairs:
    """Parse the lines. An index may come only once in a row."""
    counts = np.array([line.text.count(":") for line in lines], dtype=np.int64)
    indices, values = [np.empty(0, np.int32)], [np.empty(0)]
    start = size = 0
    for stop, line in enumerate(lines, 1):
        size += len(line.text)
        if size >= _BATCH_CHARACTERS or stop == len(lines):
            batch = lines[start:stop]
            parsed = _parse_quickly(batch) or _parse_carefully(batch, place)
            indices.append(parsed[0])
            values.append(parsed[1])
            start, size = stop, 0
    pairs = Pairs(counts, np.concatenate(indices), np.concatenate(values))
    return _sorted(pairs, lines, place, must_rise)


def _parse_quickly(lines: Sequence[PairLine]) -> tuple[np.ndarray, np.ndarray] | None:
    """The indices and values, or None unless every pair is plainly right."""
    text = " ".join(line.text for line in lines).encode(errors="replace")
    items = text.replace(b":", b" ").split()
    # If no word has two colons and no colon touches a space, each colon joins two items of its
    # own, and the count shows that no item stands alone.
    skeleton = text.translate(None, _NUMBER_CHARACTERS)
    count = skeleton.count(b":")
    if skeleton.translate(None, b": \t") or b"::" in skeleton or len(items) != 2 * count:
        return None
    codes = np.frombuffer(b" " + text + b" ", dtype=np.uint8)
    colons = np.flatnonzero(codes == ord(":"))
    if (codes[colons - 1] <= ord(" ")).any() or (codes[colons + 1] <= ord(" ")).any():
        return None
    try:
        indices = np.fromiter(map(functools.cache(int), items[::2]), np.int64, count)
        values = np.fromiter(map(float, items[1::2]), np.float64, count)
    except (ValueError, OverflowError):
        return None
    in_range = ((indices >= 0) & (indices <= MAX_FEATURE_INDEX)).all()
    return (indices.astype(np.int32), values) if in_range and np.isfinite(values).all() else None


def _parse_carefully(lines: Sequence[PairLine], place: str) -> tuple[np.ndarray, np.ndarray]:
    indices, values = [], []
    for line in lines:
        for item in re.finditer(r"\S+", line.text):
            index, value = _parse_pair(item[0], _where(place, line, item.start()))
            indices.append(index)
            values.append(value)
    return np.array(indices, dtype=np.int32), np.array(values, dtype=np.float64)


def _parse_pair(item: str, where: str) -> tuple[int, float]:
    index, colon, text = item.partition(":")
    if not colon:
        raise InputError(f"{where}: {quoted(item)} is not an index:value pair.")
    if not _INDEX.fullmatch(index):
        raise InputError(f"{where}: the index in {quoted(item)} is not a whole number from 0 up.")
    digits = index.lstrip("+0") or "0"
    if len(digits) > len(str(MAX_FEATURE_INDEX)) or int(digits) > MAX_FEATURE_INDEX:
        raise InputError(
            f"{where}: the feature index {quoted(index)} is over refsvm's limit of "
            f"{MAX_FEATURE_INDEX:,}. Renumber the features."
        )
    value = plain_number(text)
    if value is None:
        raise InputError(f"{where}: for feature {digits}, {not_a_number(text)}.")
    return int(digits), value


def _sorted(pairs: Pairs, lines: Sequence[PairLine], place: str, must_rise: bool) -> Pairs:
    row_keys = np.arange(len(lines), dtype=np.int64) * (MAX_FEATURE_INDEX + 1)
    keys = np.repeat(row_keys, pairs.counts) + pairs.indices
    if (keys[1:] > keys[:-1]).all():
        return pairs
    order = np.argsort(keys, kind="stable")
    repeats = order[1:][np.diff(keys[order]) == 0]
    if repeats.size or must_rise:
        entry = int(repeats[0] if repeats.size else np.argmax(keys[1:] < keys[:-1]) + 1)
        row = pairs.row_of(entry)
        item = list(re.finditer(r"\S+", lines[row].text))[entry - pairs.counts[:row].sum()]
        cause = (
            "appears twice in the row. Keep one value"
            if repeats.size
            else f"follows feature {pairs.indices[entry - 1]}. LIBSVM needs rising indices, and "
            "computes another function without them. Sort each row's pairs"
        )
        raise InputError(
            f"{_where(place, lines[row], item.start())}: feature {pairs.indices[entry]} {cause}."
        )
    return Pairs(pairs.counts, pairs.indices[order], pairs.values[order])


def _where(place: str, line: PairLine, position: int) -> str:
    return f"{place}, line {line.number}, column {line.offset + position + 1}"
