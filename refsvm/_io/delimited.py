"""CSV and its relatives: the values of a table's cells."""

import re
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
from refsvm._io.columns import choose_columns
from refsvm._io.dataset import Dataset, Options, ambiguous
from refsvm._io.table import DELIMITER_NAMES, Record, Table, find_table
from refsvm._text import counted, listed, quoted
from refsvm._trusted.arithmetic.arrays import Floats

_BATCH_CELLS = 2**15


def read_delimited(lines: list[str], place: str, options: Options) -> Dataset:
    """Read a table of numeric features, with labels that are numbers or text."""
    table = find_table(lines, place, options.header)
    table.cells(table.rows[0])  # A header of the wrong width is the first thing to report.
    if options.decimal != ".":
        _require_whole_cells(table)
    features, label = choose_columns(table, options)
    texts = {k: column for k, column in enumerate(features) if k in options.text_features}
    names, numeric = table.names, [column for column in features if column not in texts.values()]
    notation = find_notation(
        table, numeric if label is None else [*numeric, label], options.decimal
    )
    X, label_cells = _values(table, numeric, label, notation, options.allows_missing)
    y = None
    if label is not None and not (options.may_lack_labels and all(map(is_missing, label_cells))):
        y = parse_labels(
            label_cells,
            notation,
            lambda row: table.where(table.rows[row].line, label),
            numeric=options.numeric_labels,
        )
    return Dataset(
        X=np.insert(X, [k - count for count, k in enumerate(texts)], 0, axis=1) if texts else X,
        y=y,
        texts={k: table.column(column) for k, column in texts.items()},
        lines=np.array([row.line for row in table.rows], dtype=np.int64),
        source=place,
        format="csv",
        feature_names=tuple(names[column] for column in features) if names else None,
        delimiter=DELIMITER_NAMES[table.delimiter],
        decimal=notation.decimal,
        header_line=table.header_line,
        label_column=None if label is None else label + 1,
        label_name=names[label] if names and label is not None else None,
        label_position=None if label is None else sum(c < label for c in features),
        n_ignored=table.width - len(features) - (label is not None),
        notes=tuple(_notes(table, {*features, label})),
    )


def _require_whole_cells(table: Table) -> None:
    """Raises if the commas between digits may be decimal marks, which cut each number in two."""
    if table.delimiter != "," or table.names or any("." in row.text for row in table.rows):
        return
    samples = [set(table.sample(column)) for column in range(table.width)]
    digits = {c for c, cells in enumerate(samples) if all(x.lstrip("-").isdecimal() for x in cells)}
    # Decimals stand in every other column. Tenths take all ten digits, and those of 5,0 only one.
    tenths = {c for c in digits if samples[c] == set("0123456789")}
    are_tenths = len(tenths) > 1 and not any(c - 1 in tenths for c in tenths)
    zeros = [cells == {"0"} for cells in samples]
    are_zeros = table.width > 4 and all(zeros[1:-1:2]) and 4 * sum(zeros) < 3 * table.width
    for column in sorted(c for c in digits if c - 1 in digits and "-" not in "".join(samples[c])):
        # No whole number is written as 05 or -0. But a label may be a code such as 007.
        is_padded = any(re.match("0[0-9]", x) for x in samples[column])
        is_padded = is_padded and (column < table.width - 1 or len(samples[column]) > 9)
        if (
            is_padded
            or "-0" in samples[column - 1]
            or (are_tenths and column in tenths)
            or are_zeros
        ):
            raise InputError(
                f"{table.where(table.rows[0].line, column)}: may hold the decimals of the column "
                "before it. If so, save the table with semicolons or with decimal points. If "
                'every value is a whole number, pass --decimal ".".'
            )


def find_notation(table: Table, used: list[int], stated: str | None) -> Notation:
    """The stated decimal mark, or else that of the first number that has only one reading."""
    if stated or (table.delimiter != ";" and not any("," in row.text for row in table.rows)):
        return Notation(stated or ".", bool(stated))
    doubt = None
    for row in table.rows:
        if "." not in row.text and "," not in row.text:
            continue
        cells = table.cells(row)
        for column in used:
            cell = cells[column]
            if "." not in cell and "," not in cell:
                continue
            if len(marks := possible_marks(cell)) == 1:
                return Notation(marks)
            if doubt is None and has_two_readings(cell) and ("," in cell or table.delimiter == ";"):
                doubt = table.where(row.line, column), quoted(cell.strip())
    if doubt:
        cause = "may have three decimals or be in thousands, and no other number settles it"
        raise ambiguous(doubt[0], f"{doubt[1]} {cause}", '--decimal "."', '--decimal ","')
    return Notation()


def _values(
    table: Table, features: list[int], label: int | None, notation: Notation, allows_missing: bool
) -> tuple[Floats, list[str]]:
    def value(row: Record, cells: list[str], column: int) -> float:
        found = TRUTHS.get(cells[column].strip().lower(), notation.number(cells[column]))
        if found is None and not (allows_missing and is_missing(cells[column])):
            raise _refusal(cells[column], notation, table, row, column)
        return np.nan if found is None else found

    blocks, labels = [], []
    step = max(1, _BATCH_CELLS // table.width)
    for start in range(0, len(table.rows), step):
        rows = table.rows[start : start + step]
        cells = [table.cells(row) for row in rows]
        block = notation.plain_numbers([row[column] for row in cells for column in features])
        if block is None:
            pairs = zip(rows, cells, strict=True)
            block = np.array([value(*pair, column) for pair in pairs for column in features])
        blocks.append(block.reshape(len(rows), len(features)))
        if label is not None:
            labels += [row[label] for row in cells]
    return np.concatenate(blocks), labels


def _refusal(cell: str, notation: Notation, table: Table, row: Record, column: int) -> InputError:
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
    return InputError(f"{table.where(row.line, column)}: {complaint}")


def _notes(table: Table, used: set[int | None]) -> Iterator[str]:
    if lines := [str(line) for line in table.skipped_lines]:
        count = counted(len(lines), "line")
        yield f"skipped {count} of title or comment (at line {listed(lines, 5)})"
    if table.total_line is not None:
        yield f"left out the summary on line {table.total_line}"
    if unused := [column for column in range(table.width) if column not in used]:
        yield f"left out {listed(list(map(table.title, unused)), 5)}"
