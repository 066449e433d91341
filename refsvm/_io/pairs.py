"""Lines of `index:value` pairs, as in svmlight data and LIBSVM's support vectors."""

import re
from array import array
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from refsvm._errors import InputError
from refsvm._io.cells import PLAIN, not_a_number
from refsvm._io.limits import MAX_FEATURE_INDEX
from refsvm._io.matrices import from_entries
from refsvm._text import quoted
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices

_INDEX = r"\+?+[0-9]++"
_PAIRS = re.compile(rf"\s*+(?:{_INDEX}:{PLAIN}(?:\s++|\Z))*+")


class PairLine(NamedTuple):
    """The part of a line that holds pairs."""

    number: int
    offset: int
    """How many characters of the line stand before `text`."""
    text: str


class Pairs(NamedTuple):
    """The pairs of all rows, end to end. Indices rise within a row."""

    counts: Indices
    indices: Indices
    values: Floats

    @property
    def first_index(self) -> int:
        """0 if any row has that index, or else 1."""
        return int(self.indices.min(initial=1))

    def row_of(self, entry: int) -> int:
        return int(np.searchsorted(np.cumsum(self.counts), entry, side="right"))

    def matrix(self, first_index: int, least_width: int = 0) -> FloatMatrix:
        """The matrix whose first column is the given index."""
        columns = self.indices - first_index
        width = max(least_width, int(columns.max(initial=-1)) + 1)
        return from_entries(self.counts, columns, self.values, width)


def parse_pairs(lines: Sequence[PairLine], place: str, *, must_rise: bool = False) -> Pairs:
    """Parse the lines. An index may come only once in a row."""
    numbers = array("d")
    for line in lines:
        if (end := _PAIRS.match(line.text).end()) < len(line.text):  # type: ignore[union-attr]
            raise _refusal(place, line, len(line.text[:end].split()))
        numbers.extend(map(float, line.text.replace(":", " ").split()))
    indices, values = np.frombuffer(numbers).reshape(-1, 2).T
    counts = np.array([line.text.count(":") for line in lines], dtype=np.intp)
    rows, starts = np.repeat(np.arange(len(lines)), counts), np.cumsum(counts) - counts

    def refusal(entry: int, cause: str = "") -> InputError:
        return _refusal(place, lines[rows[entry]], entry - int(starts[rows[entry]]), cause)

    if (is_too_large := (indices > MAX_FEATURE_INDEX) | ~np.isfinite(values)).any():
        raise refusal(int(is_too_large.argmax()))
    order: slice | Indices = slice(None)
    if (falls := (indices[1:] <= indices[:-1]) & (rows[1:] == rows[:-1])).any():
        order = np.lexsort((indices, rows))
        if (repeats := order[1:][(np.diff(indices[order]) == 0) & (np.diff(rows) == 0)]).size:
            raise refusal(int(repeats[0]), "appears twice in the row. Keep one value")
        if must_rise:
            entry = int(falls.argmax())
            cause = "LIBSVM needs rising indices, and computes another function without them"
            raise refusal(entry + 1, f"follows feature {indices[entry]:.0f}. {cause}")
    return Pairs(counts, indices[order].astype(np.intp), values[order])


def _refusal(place: str, line: PairLine, position: int, cause: str = "") -> InputError:
    """What is wrong with one word of the line."""
    word = next(islice(re.finditer(r"\S+", line.text), position, None))
    index, colon, value = word[0].partition(":")
    if not colon:
        cause = f"{quoted(word[0])} is not an index:value pair"
    elif not re.fullmatch(_INDEX, index):
        cause = f"the index in {quoted(word[0])} is not a whole number from 0 up"
    elif float(index) > MAX_FEATURE_INDEX:
        cause = f"the feature index {quoted(index)} is over refsvm's limit of {MAX_FEATURE_INDEX:,}"
        cause += ". Renumber the features"
    else:
        feature = f"feature {float(index):.0f}"
        cause = f"{feature} {cause}" if cause else f"for {feature}, {not_a_number(value)}"
    return InputError(
        f"{place}, line {line.number}, column {line.offset + word.start() + 1}: {cause}."
    )
