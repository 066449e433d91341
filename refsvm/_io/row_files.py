"""Files with a line for each row of the data: weights, and what another runtime returned."""

import re
from collections.abc import Collection, Mapping
from fractions import Fraction
from functools import partial

from refsvm._errors import InputError
from refsvm._io.cells import TRUTHS, Notation, is_numeric, not_a_number
from refsvm._io.dataset import Dataset, ambiguous
from refsvm._io.delimited import IDENTIFIER_NAME, NAMELESS
from refsvm._io.files import decode_lines, place_of, read_bytes
from refsvm._io.table import Column, Row, Table, find_delimiter, split_rows
from refsvm._io.table_rows import is_pandas_header, with_header
from refsvm._text import counted, label_text
from refsvm._trusted.arithmetic.arrays import Floats

_NOT_FINITE = re.compile(r"(?i)[+-]?(nan|inf|infinity)")
_FRACTION = re.compile(r"[+-]?[0-9]{1,999}/0*[1-9][0-9]{0,999}")
_TWO_READINGS = re.compile(r"\s*[+-]?\d+,\d+\s*")


def read_weights(source: str, data: Dataset) -> list[float | Fraction]:
    """One number for each row of the data. A fraction such as 1/3 is read exactly."""
    table, columns = _read_table(source, data, ())
    if len(columns) != 1:
        raise InputError(f"{table.top}: has {len(columns):,} columns, and needs one of weights.")
    notation, column = table.notation(columns, data.options.decimal), columns[0]
    return [
        Fraction(cell) if _FRACTION.fullmatch(cell) else _number(notation, cell, row, column)
        for cell, row in zip(column.cells(), table.rows, strict=True)
    ]


def read_outputs(
    source: str, data: Dataset, classes: Mapping[str, str], holds: str | None
) -> tuple[list[str] | None, Floats | None]:
    """Each row's label and its numbers. A file may lack either, and `holds` may say which it has.

    `classes` maps each way of writing one of the model's classes to its name, in rising order.
    """
    names = list(dict.fromkeys(classes.values()))
    if names == ["0", "1"]:
        cases = (str.lower, str.title, str.upper)
        classes = {**classes, **{case(x): names[int(TRUTHS[x])] for x in TRUTHS for case in cases}}
    table, columns = _read_table(source, data, classes)
    numeric = [column for column in columns if not set(column.sample) <= set(classes)]
    notation = table.notation(numeric, data.options.decimal)

    def label(cell: str) -> str:
        number = notation.number(cell)
        return classes.get(cell, cell if number is None else label_text(number))

    texts = {column: list(map(label, column.cells())) for column in columns if classes}
    if holds is not None and len(columns) == 1:
        label_column = columns[0] if classes and holds == "labels" else None
    else:
        label_column = _label_column(texts, names)
    labels = texts[label_column] if label_column else None
    columns = [column for column in columns if column != label_column]
    if not columns:
        return labels, None
    if not classes and len(columns) == 3 and table.delimiter == "\t" and not table.names:
        columns = columns[:1]  # refsvm's own output for a regression has bounds after each value.
    values = table.numbers(columns, notation, partial(_number, notation))
    # svm-predict heads its probabilities with their classes, or for one class with two words.
    # Other tools put a word in front, as in "prob_yes".
    order = [label(c.name if c.name in classes else c.name.rpartition("_")[2]) for c in columns]
    order = ["1", "-1"] if order == ["normal", "outlier"] != sorted(names) else order
    if sorted(order) == sorted(names):
        values = values[:, [order.index(name) for name in names]]
    return labels, values


def _read_table(source: str, data: Dataset, classes: Collection[str]) -> tuple[Table, list[Column]]:
    """The table, and its columns but for an index and any copies of the data's features.

    The data's number of rows settles whether there is a header.
    """
    place, count, decimal = place_of(source), data.X.shape[0], data.options.decimal
    lines, _ = decode_lines(read_bytes(source), place, data.options.encoding)
    lines = [line.removesuffix("\tunsettled") for line in lines]
    lines = ["" if x.lstrip().startswith("#") and x.strip() not in classes else x for x in lines]
    delimiter, with_commas = find_delimiter(lines), [line for line in lines if "," in line]
    has_two_readings = len(with_commas) >= count and all(map(_TWO_READINGS.fullmatch, with_commas))
    if 2 * sum(line.strip() in classes for line in lines) > count:
        # Each line is one label, which may hold commas, spaces and quotes.
        rows = [Row(number, line, line) for number, line in enumerate(lines, 1) if line.strip()]
    elif has_two_readings and not decimal:
        doubt = "each line may be one number or two"
        raise ambiguous(place, doubt, '--decimal "," for one', '--decimal "." for two')
    else:
        is_mark = delimiter == decimal and not any('"' in line for line in lines)
        rows = split_rows(lines, ";" if is_mark else delimiter, place)
    top = _first_row_of_data(rows, count, classes)
    if len(rows) - top != count:
        raise InputError(
            f"{place}: has {counted(len(rows) - top, 'row')}, and the data has {count:,}. "
            "It needs one for each, in the same order, below any header."
        )
    table = Table(place, delimiter, rows[top:], max(len(row.cells) for row in rows[top:][:3]))
    if top and (named := with_header(table, rows[top - 1])).width == table.width:
        table = named
    copied = {name for name in data.feature_names or () if not name.isdecimal()}
    columns = [each for each in table.columns() if each.name not in copied] or [Column(table, 0)]
    while len(columns) > 1 and _is_index(columns[0], classes):
        del columns[0]
    return table, columns


def _first_row_of_data(rows: list[Row], count: int, classes: Collection[str]) -> int:
    """Words above the first number or class are a title or a header.

    So is a spare row of numbers or classes, if pandas would write it, it has a word too, or it
    lists classes.
    """

    def is_value(cell: str) -> bool:
        return is_numeric(cell) or cell in classes

    top = next((k for k, row in enumerate(rows) if any(map(is_value, row.cells))), 0)
    if len(rows) - top != count + 1:
        return top
    cells = list(filter(None, rows[top].cells))
    lists_classes = 1 < len(cells) == len(set(cells) & set(classes))
    return top + (is_pandas_header(cells) or not all(map(is_value, cells)) or lists_classes)


def _is_index(column: Column, classes: Collection[str]) -> bool:
    """Whether the column is named like an index, or has another name or number for each row."""
    name, cells = column.name, column.cells()
    if column.table.names and (NAMELESS.fullmatch(name) or IDENTIFIER_NAME.fullmatch(name)):
        return True
    is_distinct = len(set(cells)) == len(cells) > 1 and not set(cells) <= set(classes)
    if not is_distinct or not all(cell.isdecimal() or not is_numeric(cell) for cell in cells):
        return False
    if len(cells) <= len(classes):
        raise InputError(
            f"{column.table.top}: {column.title} may be an index, or labels that the model does "
            'not have. If it is an index, give it the header "id".'
        )
    return True


def _label_column(texts: Mapping[Column, list[str]], classes: list[str]) -> Column | None:
    """The column whose cells, when they are read as labels, fit the classes."""
    fitting = [column for column, cells in texts.items() if _are_labels(cells, classes)]
    # Values can equal labels by chance, but are then written with a decimal mark.
    whole = [column for column in fitting if not re.search(r"\d[.,]\d", column.sample[0])]
    if len(whole) > 1:
        raise InputError(
            f"{whole[0].table.top}: {whole[0].title} and {whole[1].title} may each be the "
            "runtime's labels. Keep only those, and write any values with a decimal point."
        )
    return (whole or fitting)[0] if fitting else None


def _are_labels(cells: list[str], classes: list[str]) -> bool:
    """A runtime may have other names for the classes, but it cannot have more of them."""
    if "" in (distinct := set(cells)):
        return False
    if 2 * sum(cell in classes for cell in cells) > len(cells):
        return all(x in classes or not re.search(r"\d\.\d", x) for x in distinct)
    is_name = (x.lstrip("-").isdecimal() or not is_numeric(x) for x in distinct)
    return len(distinct) <= len(classes) and all(is_name)


def _number(notation: Notation, cell: str, row: Row, column: Column) -> float:
    """NaN and infinity are read too, since a runtime that returns them is to be judged."""
    value = float(cell) if _NOT_FINITE.fullmatch(cell.strip()) else notation.number(cell)
    if value is None:
        complaint = notation.complaint(cell) or f"{not_a_number(cell)}."
        raise InputError(f"{column.table.place}, line {row.line}: {complaint}")
    return value
