"""CSV and its relatives: the features and labels of a table, whose layout other modules find."""

import math
import re

import numpy as np

from refsvm._errors import InputError
from refsvm._io.cells import TRUTHS, is_missing, not_a_number, parse_labels
from refsvm._io.dataset import Dataset, Options
from refsvm._io.table import DELIMITER_NAMES, Column, Row, Table
from refsvm._io.table_columns import choose_columns
from refsvm._io.table_rows import find_table
from refsvm._text import listed


def read_delimited(lines: list[str], place: str, options: Options) -> Dataset:
    """Read a table of numeric features, with labels that are numbers or text."""
    table, notes = find_table(lines, place, options.header)
    table.cells(table.rows[0])  # A header of the wrong width is the first thing to report.
    if table.delimiter == "," and not table.names and options.decimal != ".":
        _require_no_cut_numbers(table)
    features, label = choose_columns(table, options)
    texts = {k: column.cells() for k, column in enumerate(features) if k in options.text_features}
    numeric = [column for k, column in enumerate(features) if k not in texts]
    notation = table.notation([*numeric, label] if label else numeric, options.decimal)

    def read(cell: str, row: Row, column: Column) -> float:
        if (value := TRUTHS.get(cell.strip().lower(), notation.number(cell))) is not None:
            return value
        if options.allows_missing and is_missing(cell):
            return math.nan
        complaint = notation.complaint(cell) or f"{not_a_number(cell)}. {_advice(cell, column)}"
        raise InputError(f"{column.where(row)}: {complaint}")

    X, y, labels = table.numbers(numeric, notation, read), None, label.cells() if label else []
    if label and not (options.may_lack_labels and all(map(is_missing, labels))):
        y = parse_labels(
            labels, notation, lambda k: label.where(table.rows[k]), numeric=options.numeric_labels
        )
    used = {*features, label}
    if unused := [column.title for column in table.columns() if column not in used]:
        notes.append(f"left out {listed(unused, 5)}")
    return Dataset(
        X=np.insert(X, [k - count for count, k in enumerate(texts)], 0, axis=1) if texts else X,
        y=y,
        texts=texts,
        lines=np.array([row.line for row in table.rows], dtype=np.int64),
        source=place,
        format="csv",
        options=options,
        feature_names=tuple(column.name for column in features) if table.names else None,
        delimiter=DELIMITER_NAMES[table.delimiter],
        decimal=notation.decimal,
        header_line=table.header_line,
        label_column=label.index + 1 if label else None,
        label_name=label.name if label and table.names else None,
        label_position=sum(each.index < label.index for each in features) if label else None,
        n_ignored=len(unused),
        notes=tuple(notes),
    )


def _require_no_cut_numbers(table: Table) -> None:
    """Raises if the commas between digits may be decimal marks, which cut each number in two."""
    if any("." in row.joined for row in table.rows):
        return
    samples = [set(column.sample) for column in table.columns()]
    digits = {k for k, cells in enumerate(samples) if all(x.lstrip("-").isdecimal() for x in cells)}
    # Decimals stand in every other column. Tenths take all ten digits, and those of 5,0 only one.
    tenths = {k for k in digits if samples[k] == set("0123456789")}
    are_tenths = len(tenths) > 1 and not any(k - 1 in tenths for k in tenths)
    zeros = [cells == {"0"} for cells in samples]
    are_zeros = table.width > 4 and all(zeros[1:-1:2]) and 4 * sum(zeros) < 3 * table.width
    for k in sorted(k for k in digits if k - 1 in digits and "-" not in "".join(samples[k])):
        # No whole number is written as 05 or -0. But a label may be a code such as 007.
        may_be_codes = k == table.width - 1 and len(samples[k]) <= 9
        is_padded = any(re.match("0[0-9]", x) for x in samples[k]) and not may_be_codes
        if is_padded or "-0" in samples[k - 1] or (are_tenths and k in tenths) or are_zeros:
            raise InputError(
                f"{Column(table, k).where(table.rows[0])}: may hold the decimals of the column "
                "before it. If so, save the table with semicolons or with decimal points. If "
                'every value is a whole number, pass --decimal ".".'
            )


def _advice(cell: str, column: Column) -> str:
    """What to do about a feature's cell that is no number."""
    if column.name and cell.strip() == column.name:
        return "The header is repeated here; drop the row."
    if is_missing(cell) or not column.is_text:
        return "Fill or drop the row; refsvm does not impute."
    return (
        f"Features must be numbers. If this column is the label, pass --label {column.number}; "
        f"to leave it out, pass --ignore {column.number}."
    )
