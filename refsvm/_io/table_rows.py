"""Which rows of a delimited file are its title, its header, its data and its summary."""

import re
from collections import Counter
from dataclasses import replace
from itertools import chain, islice, pairwise, takewhile

import numpy as np

from refsvm._errors import InputError
from refsvm._io.cells import JOINT, Notation, is_missing, is_numeric, rough_number
from refsvm._io.dataset import ambiguous
from refsvm._io.table import Column, Row, Table, cells_of, find_delimiter, split_rows, spread
from refsvm._text import counted, listed, quoted

LABEL_NAMES = {"label", "labels", "target", "class", "y"}

_LONGEST_TITLE = 50
_WORD = re.compile(r"[^\W\d_]{2}")
_SUMMARY = re.compile(
    r"(?i:(grand |sub)?totals?|sum(me)?|gesamt|all|mean|average|avg|median|std|sd):?|count|min|max"
)


def find_table(lines: list[str], place: str, header: bool | None) -> tuple[Table, list[str]]:
    """The table, and notes on what was left out. `header` is the user's word on its first row."""
    delimiter = find_delimiter(lines)
    every_row = split_rows(lines, delimiter, place)
    rows = [row for row in every_row if not _is_comment(row, delimiter)]
    if not rows:
        raise InputError(f"{place}: has no rows of data.")
    rows = _without_doubled_tabs(rows) if delimiter == "\t" else rows
    table = Table(place, delimiter, rows, _usual_width(rows))
    table = replace(table, rows=rows[_title_length(table) :])
    first, below = table.rows[0], replace(table, rows=table.rows[1:])
    if header or (header is None and _is_header(first, below)):
        table = with_header(below, first)
    elif header is None and (above := [row for row in every_row if row.line < first.line]):
        table = _with_commented_header(table, above[-1])
    kept, notes = {table.header_line, *(row.line for row in table.rows)}, []
    if skipped := [str(row.line) for row in every_row if row.line not in kept]:
        count = counted(len(skipped), "line")
        notes.append(f"skipped {count} of title or comment (at line {listed(skipped, 5)})")
    if len(table.rows) > 2:
        _require_no_summary_on_top(table)
        if _ends_in_summary(table):
            notes.append(f"left out the summary on line {table.rows[-1].line}")
            table = replace(table, rows=table.rows[:-1])
    return table, notes


def with_header(table: Table, header: Row) -> Table:
    if not table.rows:
        raise InputError(f"{table.place}, line {header.line}: no rows of data follow the header.")
    names = tuple(header.cells)
    if len(names) == table.width - 1 and _has_row_names(table):
        names = ("", *names)
    return replace(table, width=len(names), names=names, header_line=header.line)


def is_pandas_header(cells: list[str]) -> bool:
    """pandas calls nameless columns 0, 1, 2..., and starts again for the frame that it joins on."""
    second = cells.index("0", 1) if "0" in cells[1:] else len(cells)
    return bool(cells) and cells == [*map(str, chain(range(second), range(len(cells) - second)))]


def _is_comment(row: Row, delimiter: str) -> bool:
    """Whether the row is a remark. A header "#,a,b" and a row "#N/A,1,2" are not."""
    if not (text := row.written.lstrip()).startswith("#"):
        return False
    return len(row.cells) == 1 or (text[1:2] in " #" and (delimiter == " " or row.cells[0] != "#"))


def _without_doubled_tabs(rows: list[Row]) -> list[Row]:
    """A run of tabs is one delimiter where that, and only that, makes the rows equally wide."""
    if not any(JOINT * 2 in row.joined for row in rows):
        return rows
    single = [row._replace(joined=JOINT.join(filter(None, row.cells))) for row in rows]
    data = [k for k, row in enumerate(single) if any(map(is_numeric, row.cells))]
    before, after = ({len(each[k].cells) for k in data} for each in (rows, single))
    return single if len(before) > len(after) == 1 else rows


def _usual_width(rows: list[Row]) -> int:
    sample = [row.cells for row in spread(rows, 50)]
    widths = Counter(map(len, [cells for cells in sample if any(map(is_numeric, cells))] or sample))
    return max(widths, key=lambda width: (widths[width], width))


def _names_a_label(cells: list[str]) -> bool:
    return any(cell.lower() in LABEL_NAMES for cell in cells)


def _title_length(table: Table) -> int:
    """How many of the rows are a title. A row that may be data is never among them."""
    width, has_spaces = table.width, table.delimiter == " "
    prose: list[list[str]] = []
    headers = []
    for row in table.rows[:_LONGEST_TITLE]:
        cells = list(filter(None, row.cells))
        numeric = [is_numeric(cell) for cell in cells]
        fits = len(row.cells) == width and len(cells) >= min(2, width)
        if any(numeric[:1]) or 2 * sum(numeric) > len(cells) or (fits and any(numeric)):
            break
        if fits:
            headers.append(len(prose))
        prose.append(cells)
    if headers:
        return next((k for k in headers if _names_a_label(prose[k])), headers[0])

    def is_title(cells: list[str]) -> bool:
        # Words between spaces may be a header, which in R's layout lacks the first name.
        is_one_text = len(cells) not in (width, width - 1) if has_spaces else len(cells) == 1
        return is_one_text and any(_WORD.search(cell) and not is_missing(cell) for cell in cells)

    return len(list(takewhile(is_title, prose[: len(table.rows) - 1])))


def _with_commented_header(table: Table, above: Row) -> Table:
    """numpy.savetxt writes its header as a comment just above the data, with a word to a column."""
    names = cells_of(above.written.lstrip("# \t"), table.delimiter)
    fits = above.written.lstrip().startswith("#") and len(names) == table.width
    is_prose = table.delimiter == " " and not _names_a_label(names)
    if not fits or is_prose or any(map(is_numeric, names)):
        return table
    return replace(table, names=tuple(names), header_line=above.line)


def _has_row_names(table: Table) -> bool:
    """R's write.table gives its row names no place in the header. It quotes them unless told."""
    names = [row.joined.partition(JOINT)[0].strip() for row in table.rows]
    if len(set(names)) < len(names) or any("\n" in name for name in names):
        return False
    is_quoted = table.rows[0].written.lstrip().startswith('"')
    counts = any(names == [*map(str, range(start, start + len(names)))] for start in (0, 1))
    return is_quoted or counts or not any(map(is_numeric, names))


def _is_header(row: Row, below: Table) -> bool:
    """Whether the first row holds names. Raises if it fits both as names and as data."""
    first = {Column(below, index): cell for index, cell in enumerate(row.cells)}
    numbers = {column: cell for column, cell in first.items() if is_numeric(cell)}
    words = [column for column in first if column not in numbers and not is_missing(first[column])]
    new_words = [column for column in words if not _recurs(first[column], column, row)]
    if not numbers and (new_words == words or len(new_words) > 1):
        return bool(words)
    doubts = [column for column in new_words if column.is_unlike(first[column])]
    if new_words == words and below.rows:
        # Tools that quote names do not quote numbers.
        is_quoted = row.written.count('"') == 2 * len(first) > below.rows[0].written.count('"')
        if is_quoted and "," not in row.joined:
            return True
        if _may_be_names(numbers, below):
            # No row of data lacks its index, or has "label" for a value.
            if row.cells[0] == "" or _names_a_label(row.cells):
                return True
            doubts += numbers
    if doubts:
        doubt = f"{quoted(first[doubts[0]])} may be a column's name or a value, so the line may be"
        raise ambiguous(
            doubts[0].where(row), f"{doubt} a header or data", "--header", "--no-header"
        )
    return False


def _recurs(word: str, column: Column, first: Row) -> bool:
    """Whether a word of the first row is also in its column, and not only in a repeated header."""
    if all(map(is_numeric, column.sample[:3])):
        return False
    rows = (row.cells for row in column.table.rows if word in row.joined)
    return any(cells[column.index :][:1] == [word] and cells != first.cells for cells in rows)


def _may_be_names(numbers: dict[Column, str], below: Table) -> bool:
    """Whether numbers are pandas' names, a series such as years, or unlike those below them."""
    columns, cells = list(numbers), list(numbers.values())
    # Zeros alone are also how a small table that is typed by hand starts.
    is_typed = "1" not in cells and below.width > 1 and len(below.rows) < 8
    if is_pandas_header(cells) and not is_typed:
        return True
    if _is_series(cells) and not _is_series(list(filter(is_numeric, below.rows[0].cells))):
        return True
    tried = {*spread(columns, 20), *columns[-1:]}
    unlike = [column for column in tried if column.is_unlike(numbers[column])]
    if any(column.is_text for column in unlike) or (unlike and _is_thinned_count(cells)):
        return True
    return 2 * len(unlike) > len(tried) and len(set(cells)) == len(cells)


def _is_thinned_count(cells: list[str]) -> bool:
    """Whether these are pandas' names after some columns were dropped. The last is the label's."""
    if len(cells) < 3 or not all(cell.isdecimal() and len(cell) < 7 for cell in cells):
        return False
    return all(int(earlier) < int(later) for earlier, later in pairwise(cells[:-1]))


def _is_series(cells: list[str]) -> bool:
    """Whether numbers rise in equal steps. In a long row, the last may be the label's name."""
    values = [rough_number(cell) for cell in (cells[:-1] if len(cells) > 4 else cells)]
    steps = [later - earlier for earlier, later in pairwise(values)]
    is_long = len(steps) > 1 or (steps == [1] and values[0] >= 1000)
    return is_long and values[0] > 0 < min(steps) and max(steps) <= 1.001 * min(steps)


def _require_no_summary_on_top(table: Table) -> None:
    """Statistical offices put the summary first."""
    name, *_ = table.rows[0].cells or [""]
    if _SUMMARY.fullmatch(name) and Column(table, 0).cells().count(name) == 1:
        raise InputError(
            f"{table.place}, line {table.rows[0].line}: {quoted(name)} looks like a summary of the "
            "rows below. Drop the row, or if it is data, move it down."
        )


def _ends_in_summary(table: Table) -> bool:
    """Whether the last row is named as a summary, and holds the others' sums or means.

    Raises where only one of the two is so, since the row may then be data.
    """
    above = replace(table, rows=table.rows[:-1])
    last = dict(zip(above.columns(), table.rows[-1].cells, strict=False))
    numbers = {column: rough_number(cell) for column, cell in last.items() if is_numeric(cell)}
    names = [x for column, x in last.items() if _SUMMARY.fullmatch(x) and x not in column.cells()]
    # A row without such a name is looked at only if it stands out, as the sums of several rows do.
    largest = (
        column
        for column, value in numbers.items()
        if all(abs(value) > max(abs(rough_number(cell)), 1) for cell in column.sample)
    )
    if not names and (len(above.rows) < 4 or len([*islice(largest, 2)]) < 2):
        return False
    values = above.numbers(list(numbers), Notation(), lambda cell, *_: rough_number(cell))
    stated, rtol = list(numbers.values()), 0.01 if names else 1e-6
    with np.errstate(all="ignore"):
        sums = np.nansum(values, axis=0)
        are_sums, are_means = (np.allclose(stated, x, rtol) for x in (sums, sums / len(values)))
    if names and numbers and (are_sums or are_means):
        return True
    if names or are_sums:
        what = quoted(names[0]) if names else "this row of sums"
        raise InputError(
            f"{table.place}, line {table.rows[-1].line}: {what} looks like a summary of the rows "
            "above. Drop the row, or if it is data, move it up."
        )
    return False
