"""svmlight data: a label and `index:value` pairs on each line."""

import re
from collections import Counter

import numpy as np

from refsvm._errors import InputError
from refsvm._io.cells import Notation, is_missing, parse_labels
from refsvm._io.dataset import Dataset, Options
from refsvm._io.pairs import PairLine, Pairs, parse_pairs
from refsvm._io.precomputed import as_test_kernel, as_training_kernel, holds_kernel
from refsvm._text import quoted
from refsvm._trusted.arithmetic.arrays import Indices, Labels

_ROW_START = re.compile(
    r"\s*+(?:[^\s,;]++\s++)?(?:qid|[+-]?[0-9]++):[^\s,;:]*+(?:\s|$)"
    r"|\s*+\S++\s++[0-9]++:[^\s:]++\s++[0-9]++:"
)
_LABEL_AND_QID = re.compile(r"\s*+(?:([^\s:]++)(?:\s++|$))?(qid:\S*+\s*+)?")
_MULTILABEL = re.compile(r"[+-]?[0-9.]++(?:,[+-]?[0-9.]++)+")
_SAMPLE_LINES = 200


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
    labels, rows, has_qid = _split_rows(lines)
    numbers = np.array([row.number for row in rows], dtype=np.int64)
    y = _labels(labels, rows, place, options)
    layout = options.layout
    if layout is not None and layout.precomputed:
        rows = [row._replace(text=re.sub(r"^0:\?", "0:0", row.text)) for row in rows]
    pairs = parse_pairs(rows, place)
    if layout is None and not pairs.indices.size:
        raise InputError(f"{place}, line {numbers[0]}: no row has a feature.")
    first_index = _first_index(pairs, numbers, place, options)
    data = Dataset(
        X=pairs.matrix(first_index, layout.n_features if layout and not layout.precomputed else 1),
        y=y,
        lines=numbers,
        source=place,
        format="svmlight",
        first_index=first_index,
        notes=("qid is not used",) if has_qid else (),
    )
    if layout is not None:
        return as_test_kernel(data, layout) if layout.precomputed else data
    if options.precomputed or (options.first_index is None and holds_kernel(data)):
        return as_training_kernel(data)
    return data


def _split_rows(lines: list[str]) -> tuple[list[str | None], list[PairLine], bool]:
    labels, rows, has_qid = [], [], False
    for number, line in enumerate(lines, 1):
        content = line.partition("#")[0]
        if content and not content.isspace():
            head = _LABEL_AND_QID.match(content)
            assert head is not None  # every part of the pattern is optional
            labels.append(head[1])
            rows.append(PairLine(number, head.end(), content[head.end() :]))
            has_qid = has_qid or head[2] is not None
    return labels, rows, has_qid


def _labels(
    labels: list[str | None], rows: list[PairLine], place: str, options: Options
) -> Labels | None:
    def where(row: int) -> str:
        return f"{place}, line {rows[row].number}, column 1"

    cells = [label or "" for label in labels]
    if options.may_lack_labels and all(map(is_missing, cells)):
        return None
    # To LIBSVM, 01 and 1 are one class.
    are_numbers = len({cell.lstrip("0") for cell in set(cells)}) < len(set(cells))
    y = parse_labels(cells, Notation(), where, numeric=options.numeric_labels or are_numbers)
    if y.dtype.kind == "U":
        sizes = Counter(cells)
        for row, cell in enumerate(cells):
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


def _first_index(pairs: Pairs, lines: Indices, place: str, options: Options) -> int:
    layout = options.layout
    if options.precomputed or (layout is not None and layout.precomputed):
        return 0
    expected = options.first_index
    if expected is None and layout is not None:
        expected = layout.first_index
    if expected is None:
        return pairs.first_index
    if pairs.first_index >= expected:
        return expected
    where = f"{place}, line {lines[pairs.row_of(int(pairs.indices.argmin()))]}"
    if options.first_index is not None:
        raise InputError(f"{where}: has feature 0, though --first-index is 1.")
    raise InputError(
        f"{where}: has feature 0, but the training data's indices start at 1. If this file "
        "numbers the same features from 0, pass --first-index 0. If both files count from 0, "
        "train with --first-index 0."
    )
