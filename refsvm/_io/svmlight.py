"""svmlight data: a label and `index:value` pairs on each line. Model files have such pairs too.

LIBSVM's layout for a precomputed kernel is `label 0:serial 1:K(x, x_1) 2:K(x, x_2) ...`. The
functions for it take the file as read, with feature 0 in its first column.
"""

import re
from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from refsvm._errors import InputError
from refsvm._io.cells import PLAIN, Notation, is_missing, not_a_number, parse_labels, plain_number
from refsvm._io.dataset import Dataset, Options, ambiguous
from refsvm._io.limits import MAX_FEATURE_INDEX
from refsvm._io.matrices import from_entries
from refsvm._text import quoted
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices, Labels

_INDEX = r"\+?+[0-9]++"
_PAIRS = re.compile(rf"\s*+(?:{_INDEX}:{PLAIN}(?:\s++|\Z))*+")
_ROW_START = re.compile(
    r"\s*+(?:[^\s,;]++\s++)?(?:qid|cost|[+-]?[0-9]++):[^\s,;:]*+(?:\s|$)"
    r"|\s*+\S++\s++[0-9]++:[^\s:]++\s++[0-9]++:"
)
"""A row starts with a label and a pair, or has two pairs after a first word of any kind."""
_LABEL_AND_FIELDS = re.compile(r"\s*+(?:([^\s:]++)(?:\s++|$))?((?:(?:qid|sid|cost):\S*+\s*+)*+)")
_STATED_BASE = re.compile(r"# Column indices are (zero|one)-based")
"""scikit-learn writes this at the top of a file that it is given a comment for."""
_MULTILABEL = re.compile(r"[+-]?[0-9.]++(?:,[+-]?[0-9.]++)+")
_SAMPLE_LINES = 200
_SYMMETRY_TOLERANCE = 1e-4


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
        """It is 0 if any row has that index, and otherwise 1."""
        return int(self.indices.min(initial=1))

    def row_of(self, entry: int) -> int:
        """The row that holds a pair, which is counted among all pairs."""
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


def is_svmlight(lines: list[str]) -> bool:
    """Whether the rows that hold more than a label mostly start as svmlight's do."""
    votes = []
    for line in lines:
        content = line.partition("#")[0].strip()
        if re.search(r"[\s,;:|]", content):
            votes.append(bool(_ROW_START.match(content)))
            if len(votes) == _SAMPLE_LINES:
                break
    return any(votes) and 2 * sum(votes) >= len(votes)


def read_svmlight(lines: list[str], place: str, options: Options) -> Dataset:
    """Read features or, in LIBSVM's layout for it, a precomputed kernel."""
    if options.first_index is None and (base := _STATED_BASE.search("\n".join(lines[:5]))):
        options = replace(options, first_index=int(base[1] == "one"))
    layout = options.layout
    is_test_kernel = layout is not None and layout.precomputed
    labels, costs, rows, notes = [], [], [], set()
    for number, line in enumerate(lines, 1):
        content = line.partition("#")[0]
        if content.strip() and (head := _LABEL_AND_FIELDS.match(content)):
            labels.append(head[1] or "")
            costs.append(_cost(head[2], f"{place}, line {number}") if head[2] else 1.0)
            if "qid:" in head[2]:
                notes.add("qid is not used")
            text = content[head.end() :]
            text = re.sub(r"^0:\?", "0:0", text) if is_test_kernel else text
            rows.append(PairLine(number, head.end(), text))
    y, pairs = _labels(labels, rows, place, options), parse_pairs(rows, place)
    if layout is None and not pairs.indices.size:
        raise InputError(f"{place}, line {rows[0].number}: no row has a feature.")
    is_kernel = options.precomputed or is_test_kernel
    first_index = 0 if is_kernel else _first_index(pairs, rows, place, options)
    data = Dataset(
        X=pairs.matrix(first_index, 1),
        y=y,
        lines=np.array([row.number for row in rows], dtype=np.int64),
        source=place,
        format="svmlight",
        options=options,
        first_index=first_index,
        may_count_from_0=options.first_index is None and first_index == 1,
        weights=None if set(costs) == {1} else np.array(costs),
        notes=tuple(notes),
    )
    if layout is None and (options.precomputed or _holds_kernel(data)):
        return _as_training_kernel(data)
    return replace(data, X=_full_matrix(data)[:, 1:]) if is_test_kernel else data


def _cost(fields: str, where: str) -> float:
    """SVMlight multiplies C by a row's "cost:", which is 1 where it is absent."""
    *_, text = "1", *re.findall(r"cost:(\S*)", fields)
    if (cost := plain_number(text)) is None or cost < 0:
        cause = not_a_number(text) if cost is None else f"{text} is negative"
        raise InputError(f"{where}: for the cost, {cause}.")
    return cost


def _labels(cells: list[str], rows: list[PairLine], place: str, options: Options) -> Labels | None:
    def where(row: int) -> str:
        return f"{place}, line {rows[row].number}, column 1"

    if options.may_lack_labels and all(map(is_missing, cells)):
        return None
    # To LIBSVM, 01 and 1 are one class.
    sizes = Counter(cells)
    are_numbers = options.numeric_labels or len({cell.lstrip("0") for cell in sizes}) < len(sizes)
    y = parse_labels(cells, Notation(), where, numeric=are_numbers)
    for row, cell in enumerate(cells if y.dtype.kind == "U" else ()):
        if _MULTILABEL.fullmatch(cell):
            raise InputError(
                f"{where(row)}: {quoted(cell)} is several labels, or has a decimal comma. "
                "Each row needs one label, with a decimal point."
            )
        if not rows[row].text and sizes[cell] == 1 and not cell.isdecimal():
            raise InputError(
                f"{where(row)}: {quoted(cell)} stands alone, and is no other row's label. "
                'If it is a comment, start it with "#".'
            )
    return y


def _first_index(pairs: Pairs, rows: list[PairLine], place: str, options: Options) -> int:
    """The index that the user stated, or else the training data's, or else the file's own."""
    expected = options.first_index
    if expected is None and options.layout is not None:
        expected = options.layout.first_index
    if expected is None or pairs.first_index >= expected:
        return pairs.first_index if expected is None else expected
    where = f"{place}, line {rows[pairs.row_of(int(pairs.indices.argmin()))].number}"
    if options.first_index is not None:
        raise InputError(f"{where}: has feature 0, though --first-index is 1.")
    raise InputError(
        f"{where}: has feature 0, but the training data's indices start at 1. If this file "
        "numbers the same features from 0, pass --first-index 0. If both files count from 0, "
        "train with --first-index 0."
    )


def _holds_kernel(data: Dataset) -> bool:
    """Whether feature 0 holds serial numbers, and the rest is square and symmetric.

    Raises where the data is only one of the two.
    """
    height, width = data.X.shape
    has_unstated_0 = data.first_index == 0 and data.options.first_index is None
    if not (has_unstated_0 and 2 <= height < width and isinstance(data.X, np.ndarray)):
        return False
    if _wrong_serial(data.X) is not None or len(np.unique(data.X[:, 0])) < height:
        return False
    gram = data.X[:, data.X[:, 0].astype(np.int64)] / 2  # Halving keeps differences finite.
    scale = np.abs(gram).max()
    symmetric = scale > 0 and np.abs(gram - gram.T).max() <= _SYMMETRY_TOLERANCE * scale
    square = height == width - 1
    if symmetric != square:
        doubt = "feature 0 may be the serial number of a kernel's row, or an ordinary feature"
        raise ambiguous(data.top, doubt, "--kernel precomputed", "--first-index 0")
    return bool(square)


def _as_training_kernel(data: Dataset) -> Dataset:
    """The data with the square kernel matrix, in the order of the rows, as X."""
    matrix = _full_matrix(data)
    if (row := _wrong_serial(matrix)) is not None:
        raise InputError(
            f"{data.source}, line {data.lines[row]}: a row of a precomputed kernel must start "
            f'with "0:N", where N is a serial number from 1 to {matrix.shape[1] - 1:,}.'
        )
    serials = matrix[:, 0].astype(np.int64)
    return replace(data, X=matrix.take(serials, axis=1), precomputed=True, serials=serials)


def _full_matrix(data: Dataset) -> Floats:
    """X as an array. Raises if it was read as sparse, which no kernel matrix is."""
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
