"""Files with a line for each row of the data: weights, and what another runtime returned."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from refsvm._errors import InputError
from refsvm._io.cells import TRUTHS, Notation, is_numeric, not_a_number
from refsvm._io.columns import IDENTIFIER_NAME, NAMELESS
from refsvm._io.dataset import Dataset, ambiguous
from refsvm._io.delimited import find_notation
from refsvm._io.files import decode_lines, place_of, read_bytes
from refsvm._io.table import (
    Record,
    Table,
    find_delimiter,
    is_pandas_header,
    split_records,
    with_header,
)
from refsvm._text import counted, label_text
from refsvm._trusted.arithmetic.arrays import Floats

KINDS = ("labels", "decision", "probabilities")
_NOT_FINITE = re.compile(r"(?i)[+-]?(nan|inf|infinity)")
_FRACTION = re.compile(r"[+-]?[0-9]{1,999}/0*[1-9][0-9]{0,999}")
_TWO_READINGS = re.compile(r"\s*[+-]?\d+,\d+\s*")


@dataclass(frozen=True, eq=False)
class OutputsFile:
    place: str
    arrays: dict[str, list[str] | Floats]
    """Each array is under the one of `KINDS` that it was read as."""

    def describe(self) -> str:
        words = ["decision values" if kind == "decision" else kind for kind in self.arrays]
        return f"{self.place}: read as {' and '.join(words)}"


def read_weights(
    source: str | Path, data: Dataset, *, decimal: str | None, encoding: str | None
) -> list[float | Fraction]:
    """One number for each row of the data. A fraction such as 1/3 is read exactly."""
    table, columns = _row_table(source, data, (), decimal, encoding)
    if len(columns) != 1:
        raise InputError(f"{table.top}: has {len(columns):,} columns, and needs one of weights.")
    notation = find_notation(table, columns, decimal)
    return [
        Fraction(cell) if _FRACTION.fullmatch(cell) else _number(cell, row, table, notation)
        for cell, row in zip(table.column(columns[0]), table.rows, strict=True)
    ]


def read_outputs(
    source: str | Path,
    data: Dataset,
    classes: Mapping[str, str],
    *,
    are_probabilities: Callable[[Floats], bool],
    holds: str | None,
    decimal: str | None,
    encoding: str | None,
) -> OutputsFile:
    """A label, numbers or both for each row. `holds` is the user's word on what they are.

    `classes` maps each way of writing one of the model's classes to its name, in rising order.
    """
    names = list(dict.fromkeys(classes.values()))
    if names == ["0", "1"]:
        cases = (str.lower, str.title, str.upper)
        classes = {**classes, **{case(x): names[int(TRUTHS[x])] for x in TRUTHS for case in cases}}
    table, columns = _row_table(source, data, classes, decimal, encoding)
    numeric = [column for column in columns if not {*table.sample(column)} <= {*classes}]
    notation = find_notation(table, numeric, decimal)

    def label(cell: str) -> str:
        number = notation.number(cell)
        return classes.get(cell, cell if number is None else label_text(number))

    texts = {column: list(map(label, table.column(column))) for column in columns if classes}
    labels = [column for column in texts if _are_labels(texts[column], names)]
    if holds is not None and len(columns) == 1:
        labels = columns if classes and holds == "labels" else []
    # Values can equal labels by chance, but are then written with a decimal mark.
    labels = [c for c in labels if not re.search(r"\d[.,]\d", table.sample(c)[0])] or labels[:1]
    if len(labels) > 1:
        raise InputError(
            f"{table.top}: {table.title(labels[0])} and {table.title(labels[1])} may each be the "
            "runtime's labels. Keep only those, and write any values with a decimal point."
        )
    arrays: dict[str, list[str] | Floats] = {"labels": texts[labels[0]]} if labels else {}
    columns = [column for column in columns if column not in labels]
    if not classes and len(columns) == 3 and table.delimiter == "\t" and not table.names:
        columns = columns[:1]  # refsvm's own output for a regression has bounds after each value.
    if columns:
        rows = ((row, table.cells(row)) for row in table.rows)
        values = np.array(
            [[_number(x[c], row, table, notation) for c in columns] for row, x in rows]
        )
        kind = holds if holds in KINDS[1:] else KINDS[1 + are_probabilities(values)]
        # svm-predict heads its probabilities with their classes, or for one class with two words.
        # Other tools put a word in front, as in "prob_yes".
        heads = [table.name(column) for column in columns]
        order = [label(x if x in classes else x.rpartition("_")[2]) for x in heads]
        order = ["1", "-1"] if order == ["normal", "outlier"] != sorted(names) else order
        if sorted(order) == sorted(names):
            values = values[:, [order.index(name) for name in names]]
        arrays[kind] = values
    return OutputsFile(table.place, arrays)


def _row_table(
    source: str | Path,
    data: Dataset,
    classes: Collection[str],
    decimal: str | None,
    encoding: str | None,
) -> tuple[Table, list[int]]:
    """The table, and its columns but for an index and any copies of the data's features.

    The data's number of rows settles whether there is a header.
    """
    place, count = place_of(source), data.X.shape[0]
    lines, _ = decode_lines(read_bytes(source), place, encoding)
    lines = [line.removesuffix("\tunsettled") for line in lines]
    lines = ["" if x.lstrip().startswith("#") and x.strip() not in classes else x for x in lines]
    delimiter, with_commas = find_delimiter(lines), [line for line in lines if "," in line]
    if 2 * sum(line.strip() in classes for line in lines) > count:
        # Each line is one label, which may hold commas, spaces and quotes.
        records = [Record(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    elif (
        not decimal and len(with_commas) >= count and all(map(_TWO_READINGS.fullmatch, with_commas))
    ):
        # A header of two names would have settled it.
        doubt = "each line may be one number or two"
        raise ambiguous(place, doubt, '--decimal "," for one', '--decimal "." for two')
    else:
        is_mark = delimiter == decimal and not any('"' in line for line in lines)
        records = split_records(lines, ";" if is_mark else delimiter, place)

    def is_data(record: Record) -> bool:
        return any(is_numeric(cell) or cell in classes for cell in record.cells)

    # Words above the first number or class are a title or a header. So is a spare first row of
    # numbers or classes, if pandas would write it, it has a word too, or it lists classes.
    top = next((k for k, record in enumerate(records) if is_data(record)), 0)
    if len(records) == top + count + 1:
        cells = [cell for cell in records[top].cells if cell]
        has_word = any(not is_numeric(x) and x not in classes for x in cells)
        top += is_pandas_header(cells) or has_word or 1 < len(cells) == len({*cells} & {*classes})
    rows = records[top:]
    if len(rows) != count:
        raise InputError(
            f"{place}: has {counted(len(rows), 'row')}, and the data has {count:,}. "
            "It needs one for each, in the same order, below any header."
        )
    table = Table(place, delimiter, rows, max(len(row.cells) for row in rows[:3]))
    if top:
        table = replace(with_header(table, records[top - 1], lines), width=table.width)
        table = table if len(table.names) == table.width else replace(table, names=())
    columns = [c for c in range(table.width) if not _is_copied(table.name(c), data)] or [0]
    while len(columns) > 1 and _is_index(table, columns[0], classes):
        del columns[0]
    return table, columns


def _is_copied(name: str, data: Dataset) -> bool:
    return name in (data.feature_names or ()) and not name.isdecimal()


def _is_index(table: Table, column: int, classes: Collection[str]) -> bool:
    """Whether the column is named like an index, or has another name or number for each row."""
    name, cells = table.name(column), table.column(column)
    if table.names and (NAMELESS.fullmatch(name) or IDENTIFIER_NAME.fullmatch(name)):
        return True
    is_distinct = len(set(cells)) == len(cells) > 1 and not set(cells) <= set(classes)
    if not is_distinct or not all(cell.isdecimal() or not is_numeric(cell) for cell in cells):
        return False
    if len(cells) <= len(classes):
        raise InputError(
            f"{table.top}: {table.title(column)} may be an index, or labels that the model does "
            'not have. If it is an index, give it the header "id".'
        )
    return True


def _number(cell: str, row: Record, table: Table, notation: Notation) -> float:
    value = float(cell) if _NOT_FINITE.fullmatch(cell.strip()) else notation.number(cell)
    if value is None:
        complaint = notation.complaint(cell) or f"{not_a_number(cell)}."
        raise InputError(f"{table.place}, line {row.line}: {complaint}")
    return value


def _are_labels(cells: list[str], classes: list[str]) -> bool:
    """A runtime may have other names for the classes, but it cannot have more of them."""
    if "" in (distinct := set(cells)):
        return False
    if 2 * sum(cell in classes for cell in cells) > len(cells):
        return all(x in classes or not re.search(r"\d\.\d", x) for x in distinct)
    is_name = (x.lstrip("-").isdecimal() or not is_numeric(x) for x in distinct)
    return len(distinct) <= len(classes) and all(is_name)
