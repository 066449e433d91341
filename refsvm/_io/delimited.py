"""CSV and its relatives: the values of a table's cells."""

from collections.abc import Iterator

import numpy as np

from refsvm._errors import InputError
from refsvm._io.cells import (
    TRUTHS,
    Notation,
    has_two_readings,
    is_missing,
    is_numeric,
    not_a_number,
    parse_labels,
    possible_marks,
)
from refsvm._io.columns import Columns, choose_columns
from refsvm._io.dataset import Dataset, Options
from refsvm._io.records import DELIMITER_NAMES, Record
from refsvm._io.table import Table, find_table
from refsvm._text import counted, listed, quoted
from refsvm._trusted.arithmetic.arrays import Floats, Labels

_BATCH_CELLS = 2**15
_IDENTIFIER_HEADERS = ("id", "index", "#", "row")
_SUMMARY_WORDS = ("total", "totals", "grand total", "sum", "mean")


def read_delimited(lines: list[str], place: str, options: Options) -> Dataset:
    """Read a table of numeric features, with labels that are numbers or text."""
    table = find_table(lines, place, options.header)
    table.cells(table.rows[0])  # a header of the wrong width is the first thing to report
    columns = choose_columns(table, options)
    label, names = columns.label, table.names
    if options.decimal is None:
        notation = Notation(_find_decimal(table, columns))
    else:
        notation = Notation(options.decimal, stated=True)
    X, label_cells = _values(table, columns, notation)
    unlabelled = options.may_lack_labels and all(map(is_missing, label_cells))
    return Dataset(
        X=X,
        y=None
        if label is None or unlabelled
        else _labels(table, label, label_cells, notation, options),
        lines=np.array([row.line for row in table.rows], dtype=np.int64),
        source=place,
        format="csv",
        feature_names=tuple(names[column] for column in columns.features) if names else None,
        delimiter=DELIMITER_NAMES[table.delimiter],
        decimal=notation.decimal,
        header_line=table.header_line,
        label_column=None if label is None else label + 1,
        label_name=names[label] if names and label is not None else None,
        label_position=None if label is None else sum(c < label for c in columns.features),
        n_ignored=table.width - len(columns.features) - (label is not None),
        notes=tuple(_notes(table, columns, X if options.layout is None else X[:0])),
    )


def _find_decimal(table: Table, columns: Columns) -> str:
    """The mark of the first number that has only one reading."""
    used = columns.features if columns.label is None else [*columns.features, columns.label]
    doubt = None
    if table.delimiter != ";" and not any("," in row.text for row in table.rows):
        return "."
    for row in table.rows:
        if "." not in row.text and "," not in row.text:
            continue
        cells = table.cells(row)
        for column in used:
            cell = cells[column]
            if "." not in cell and "," not in cell:
                continue
            if len(marks := possible_marks(cell)) == 1:
                return marks
            if doubt is None and has_two_readings(cell) and ("," in cell or table.delimiter == ";"):
                doubt = f"{table.where(row.line, column)}: {quoted(cell.strip())}"
    if doubt:
        raise InputError(
            f"{doubt} may have three decimals or be in thousands, and no other number settles "
            'it. Give the decimal mark with --decimal "." or --decimal ",".'
        )
    return "."


def _values(table: Table, columns: Columns, notation: Notation) -> tuple[Floats, list[str]]:
    features, label = columns.features, columns.label
    blocks, labels = [], []
    step = max(1, _BATCH_CELLS // table.width)
    for start in range(0, len(table.rows), step):
        rows = table.rows[start : start + step]
        cells = [table.cells(row) for row in rows]
        block = notation.plain_numbers([row[column] for row in cells for column in features])
        if block is None:
            block = np.array(
                [
                    _value(row_cells[column], notation, table, row, column)
                    for row, row_cells in zip(rows, cells, strict=True)
                    for column in features
                ]
            )
        blocks.append(block.reshape(len(rows), len(features)))
        if label is not None:
            labels += [row[label] for row in cells]
    return np.concatenate(blocks), labels


def _value(cell: str, notation: Notation, table: Table, row: Record, column: int) -> float:
    value = TRUTHS.get(cell.strip().lower(), notation.number(cell))
    if value is not None:
        return value
    if table.names and cell.strip() == table.name(column) != "":
        advice = "The header is repeated here; drop the row."
    elif is_missing(cell) or any(map(is_numeric, table.sample(column))):
        advice = "Fill or drop the row; refsvm does not impute."
    else:
        advice = (
            "Features must be numbers. "
            f"If this column is the label, pass --label {table.number(column)}; "
            f"to leave it out, pass --ignore {table.number(column)}."
        )
    complaint = notation.complaint(cell) or f"{not_a_number(cell)}. {advice}"
    raise InputError(f"{table.where(row.line, column)}: {complaint}")


def _labels(
    table: Table, column: int, cells: list[str], notation: Notation, options: Options
) -> Labels:
    def where(row: int) -> str:
        return table.where(table.rows[row].line, column)

    last = cells[-1].strip()
    if len(cells) > 2 and last.lower() in _SUMMARY_WORDS and cells.count(cells[-1]) == 1:
        raise InputError(
            f"{where(len(cells) - 1)}: {quoted(last)} looks like a summary of the rows above, "
            "not a class. Drop the row."
        )
    return parse_labels(cells, notation, where, numeric=options.numeric_labels)


def _notes(table: Table, columns: Columns, X: Floats) -> Iterator[str]:
    if lines := [str(line) for line in table.skipped_lines]:
        count = counted(len(lines), "line")
        yield f"skipped {count} of title or comment (at line {listed(lines, 5)})"
    if unused := sorted(set(range(table.width)) - {columns.label, *columns.features}):
        yield f"left out {listed(list(map(table.title, unused)), 5)}"
    spans_rows = np.ptp(X / 2, axis=0) == (len(X) - 1) / 2 if len(X) > 2 else np.zeros(X.shape[1])
    for place, column in enumerate(columns.features):
        values = X[:, place]
        counts = spans_rows[place] and values.min() >= 0 and np.all(np.diff(np.sort(values)) == 1)
        if counts or table.name(column).lower() in _IDENTIFIER_HEADERS:
            what = f"{table.title(column)}{' numbers the rows, and' if counts else ''}"
            yield f"{what} is used as a feature (--ignore {table.number(column)} leaves it out)"
