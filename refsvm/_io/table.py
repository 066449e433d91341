"""Where a delimited file's table is: its delimiter, its title, its header and its last row."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, pairwise, takewhile
from typing import NamedTuple, TypeVar

import numpy as np

from refsvm._errors import InputError
from refsvm._io.cells import is_missing, is_numeric, rough_number
from refsvm._io.dataset import ambiguous
from refsvm._text import counted, quoted
from refsvm._trusted.arithmetic.arrays import Floats

DELIMITER_NAMES = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
LABEL_NAMES = ("label", "labels", "target", "class", "y")
JOINT = "\0"
"""Cells are joined by this, which no text holds, since a list of them takes ten times the room."""

_SAMPLE_ROWS, _LONGEST_TITLE = 500, 50
_WORD = re.compile(r"[^\W\d_]{2}")
_SUMMARY = re.compile(
    r"(?i:(grand |sub)?totals?|sum(me)?|gesamt|all|mean|average|avg|median|std|sd):?|count|min|max"
)
_Item = TypeVar("_Item")


class Record(NamedTuple):
    """A row of cells, which spans lines if a quoted cell does."""

    line: int
    text: str

    @property
    def cells(self) -> list[str]:
        """The cells are stripped, and the empty ones at the end are dropped."""
        cells = [cell.strip() for cell in self.text.split(JOINT)]
        while cells and not cells[-1]:
            cells.pop()
        return cells


@dataclass(frozen=True)
class Table:
    """Rows of text, and the names of their columns if the file gives them."""

    place: str
    delimiter: str
    rows: list[Record]
    width: int
    names: tuple[str, ...] = ()
    header_line: int | None = None
    skipped_lines: tuple[int, ...] = ()
    total_line: int | None = None

    def cells(self, row: Record) -> list[str]:
        """The row's cells, one for each column."""
        cells = row.text.split(JOINT)
        if len(cells) < self.width or "".join(cells[self.width :]).strip():
            others = f"the header on line {self.header_line} has" if self.names else "most have"
            count = len(cells) if len(cells) < self.width else len(row.cells)
            advice = "Correct or drop the row; refsvm does not impute."
            if self.delimiter == "," and "." not in row.text:
                advice += " Numbers with decimal commas need quotes, or another delimiter."
            raise InputError(
                f"{self.where(row.line, min(count, self.width))}: the row has "
                f"{counted(count, 'value')}, but {others} {self.width:,}. {advice}"
            )
        return cells

    def column(self, column: int) -> list[str]:
        """All of the column's cells, stripped."""
        return [self.cells(row)[column].strip() for row in self.rows]

    def sample(self, column: int) -> list[str]:
        """The column's cells in some evenly spaced rows."""
        return [cells[column] for cells in self._sample if column < len(cells)]

    def name(self, column: int) -> str:
        return self.names[column] if column < len(self.names) else ""

    def title(self, column: int) -> str:
        """What messages call the column."""
        return f"column {quoted(self.name(column)) if self.name(column) else column + 1}"

    def number(self, column: int) -> str:
        """How an option can give the column's number, where another has that for its name."""
        return "0" * (str(column + 1) in self.names) + str(column + 1)

    def where(self, line: int, column: int) -> str:
        return f"{self.place}, line {line}, {self.title(column)}"

    @property
    def top(self) -> str:
        """The place of the table's first line, for a message about its columns."""
        return f"{self.place}, line {self.header_line or self.rows[0].line}"

    @cached_property
    def _sample(self) -> list[list[str]]:
        return [row.cells for row in _spread(self.rows, _SAMPLE_ROWS)]


def find_table(lines: list[str], place: str, header: bool | None) -> Table:
    """Find the table. `header` says whether its first row holds names, if the user knows."""
    delimiter = find_delimiter(lines)
    records = split_records(lines, delimiter, place)
    rows = [row for row in records if not _is_comment(lines[row.line - 1], row, delimiter)]
    if not rows:
        raise InputError(f"{place}: has no rows of data.")
    rows = _without_doubled_tabs(rows) if delimiter == "\t" else rows
    width = _usual_width(rows)
    rows = rows[_title_length(rows, delimiter, width) :]
    first, table = rows[0], Table(place, delimiter, rows[1:], width)
    if header or (header is None and _is_header(first, table, lines)):
        table = with_header(table, first, lines)
    else:
        table, above = replace(table, rows=rows), [r for r in records if r.line < first.line]
        if header is None and above and (names := _commented(lines[above[-1].line - 1], table)):
            table = replace(table, names=names, header_line=above[-1].line)
    kept = {table.header_line, *(row.line for row in table.rows)}
    skipped = tuple(row.line for row in records if row.line not in kept)
    _require_no_total_on_top(table)
    return _without_total(replace(table, skipped_lines=skipped))


def with_header(table: Table, header: Record, lines: list[str]) -> Table:
    if not table.rows:
        raise InputError(f"{table.place}, line {header.line}: no rows of data follow the header.")
    names = tuple(header.cells)
    if len(names) == table.width - 1 and _has_row_names(table, lines):
        names = ("", *names)
    return replace(table, width=len(names), names=names, header_line=header.line)


def find_delimiter(lines: list[str]) -> str:
    """The delimiter that cuts numbers out of the rows.

    Commas and spaces also occur inside cells, so any other delimiter that works comes first.
    """
    sample = [line[:2000] for line in _spread([line for line in lines if line.strip()], 20)]
    found = {mark: [_count_numbers(line, mark) for line in sample] for mark in DELIMITER_NAMES}
    rows = {mark: sum(map(bool, counts)) for mark, counts in found.items()}
    for mark in "\t;|":
        if 2 * rows[mark] > max(rows.values()):
            return mark
    return " " if sum(found[" "]) > sum(found[","]) else ","


def split_records(lines: list[str], delimiter: str, place: str) -> list[Record]:
    """The records that hold anything."""
    # Only an unclosed quote reads on to the last line, which is added here.
    records, numbered = [], enumerate(chain(lines, [f"0{delimiter}0"]), 1)
    for number, line in numbered:
        try:
            text = _joined(line, delimiter, (each for _, each in numbered))
            cause = "is not closed where its cell ends" * _swallows_rows(text, delimiter)
        except csv.Error:
            cause = f"its cell goes on past refsvm's limit of {csv.field_size_limit():,} characters"
        if cause:
            where = f"{place}, line {number}, column {line.index(chr(34)) + 1}"
            raise InputError(f"{where}: a quote opens here or later in the line, and {cause}.")
        if number <= len(lines) and text.strip(f'{JOINT} \t\u00a0"').strip():
            records.append(Record(number, text))
    return records


def is_pandas_header(cells: list[str]) -> bool:
    """pandas calls nameless columns 0, 1, 2..., and starts again for the frame that it joins on."""
    second = cells.index("0", 1) if "0" in cells[1:] else len(cells)
    return bool(cells) and cells == [*map(str, chain(range(second), range(len(cells) - second)))]


def _spread(items: Sequence[_Item], count: int) -> Sequence[_Item]:
    """About `count` of the items, evenly spaced."""
    return items[:: max(1, len(items) // count)]


def _joined(line: str, delimiter: str, following: Iterable[str] = ()) -> str:
    """A record's text. An open quote reads on into the `following` lines."""
    if '"' not in line:
        return JOINT.join(line.split()) if delimiter == " " else line.replace(delimiter, JOINT)
    lines = (f"{each}\n" for each in chain([line], following))
    lines = (each.replace("\t", " ") if delimiter == " " else each for each in lines)
    return JOINT.join(next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True)))


def _count_numbers(line: str, delimiter: str) -> int:
    cells = Record(0, _joined(line, delimiter)).cells
    return sum(map(is_numeric, cells)) if len(cells) > 1 else 0


def _swallows_rows(text: str, delimiter: str) -> bool:
    """Whether a stray quote has made one cell of the rows that follow it."""
    cells = text.split(JOINT) if "\n" in text else ()
    inner = (line for cell in cells for line in cell.split("\n")[1:])
    return any(_count_numbers(line.replace('"', ""), delimiter) for line in inner)


def _without_doubled_tabs(rows: list[Record]) -> list[Record]:
    """A run of tabs is one delimiter where that, and only that, makes the rows equally wide."""
    if not any(JOINT * 2 in row.text for row in rows):
        return rows
    single = [Record(row.line, JOINT.join(filter(None, row.cells))) for row in rows]
    data = [k for k, row in enumerate(single) if any(map(is_numeric, row.cells))]
    before, after = ({len(each[k].cells) for k in data} for each in (rows, single))
    return single if len(before) > len(after) == 1 else rows


def _is_comment(line: str, row: Record, delimiter: str) -> bool:
    """Whether the row is a remark. A header "#,a,b" and a row "#N/A,1,2" are not."""
    if not (text := line.lstrip()).startswith("#"):
        return False
    return len(row.cells) == 1 or (text[1:2] in " #" and (delimiter == " " or row.cells[0] != "#"))


def _commented(line: str, table: Table) -> tuple[str, ...]:
    """The header as numpy.savetxt writes it: a comment just above the data, a word to a column."""
    names = Record(0, _joined(line.lstrip("# \t"), table.delimiter)).cells
    is_prose = table.delimiter == " " and not {name.lower() for name in names} & {*LABEL_NAMES}
    fits = line.lstrip().startswith("#") and len(names) == table.width
    return tuple(names) if fits and not is_prose and not any(map(is_numeric, names)) else ()


def _has_row_names(table: Table, lines: list[str]) -> bool:
    """R's write.table gives its row names no place in the header. It quotes them unless told."""
    names = [row.text.partition(JOINT)[0].strip() for row in table.rows]
    if len(set(names)) < len(names) or any("\n" in name for name in names):
        return False
    is_quoted = lines[table.rows[0].line - 1].lstrip().startswith('"')
    counts = any(names == [*map(str, range(start, start + len(names)))] for start in (0, 1))
    return is_quoted or counts or not any(map(is_numeric, names))


def _usual_width(rows: list[Record]) -> int:
    sample = [row.cells for row in _spread(rows, 50)]
    widths = Counter(map(len, [cells for cells in sample if any(map(is_numeric, cells))] or sample))
    return max(widths, key=lambda width: (widths[width], width))


def _title_length(rows: list[Record], delimiter: str, width: int) -> int:
    """How many rows stand above the table. A row that may be data is never among them."""
    prose: list[list[str]] = []
    headers = []
    for row in rows[:_LONGEST_TITLE]:
        cells = list(filter(None, row.cells))
        numeric = [is_numeric(cell) for cell in cells]
        fits = len(row.cells) == width and len(cells) >= min(2, width)
        if any(numeric[:1]) or 2 * sum(numeric) > len(cells) or (fits and any(numeric)):
            break
        if fits:
            headers.append(len(prose))
        prose.append(cells)
    if headers:
        naming_label = (i for i in headers if any(cell.lower() in LABEL_NAMES for cell in prose[i]))
        return next(naming_label, headers[0])
    titles = takewhile(lambda cells: _is_title(cells, delimiter, width), prose[: len(rows) - 1])
    return len(list(titles))


def _is_title(cells: list[str], delimiter: str, width: int) -> bool:
    """Whether a row of prose can be neither a header nor data, where no header follows it."""
    if delimiter == " " and len(cells) in (width, width - 1):  # R's header lacks the first name.
        return False
    is_one_text = len(cells) == 1 or delimiter == " "
    return is_one_text and any(_WORD.search(cell) and not is_missing(cell) for cell in cells)


def _is_header(row: Record, below: Table, lines: list[str]) -> bool:
    """Whether the first row holds names. Raises if it fits both as names and as data."""
    first = row.cells
    words = [i for i, cell in enumerate(first) if not is_numeric(cell) and not is_missing(cell)]
    numbers = [i for i, cell in enumerate(first) if is_numeric(cell)]
    new_words = [i for i in words if not _recurs(first, i, below)]
    if not numbers and (new_words == words or len(new_words) > 1):
        return bool(words)
    if new_words != words or not below.rows:
        doubts = [i for i in new_words if is_unlike(first[i], below.sample(i))]
    else:
        # Tools that quote names do not quote numbers, and no row of data lacks its index.
        quotes = [lines[each.line - 1].count('"') for each in (row, below.rows[0])]
        if quotes[0] == 2 * len(first) > quotes[1] and "," not in row.text:
            return True
        are_names = _may_be_names(first, numbers, below)
        if are_names and (first[0] == "" or any(first[i].lower() in LABEL_NAMES for i in words)):
            return True
        doubts = [i for i in words if is_unlike(first[i], below.sample(i))] or numbers * are_names
    if doubts:
        doubt = f"{quoted(first[doubts[0]])} may be a column's name or a value, so the line may be"
        where = below.where(row.line, doubts[0])
        raise ambiguous(where, f"{doubt} a header or data", "--header", "--no-header")
    return False


def _may_be_names(first: list[str], numbers: list[int], below: Table) -> bool:
    """Whether numbers are pandas' names, a series such as years, or unlike those below them."""
    cells = [first[i] for i in numbers]
    # Zeros alone are also how a small table that is typed by hand starts.
    is_typed = "1" not in cells and below.width > 1 and len(below.rows) < 8
    if is_pandas_header(cells) and not is_typed:
        return True
    if _is_series(cells) and not _is_series(list(filter(is_numeric, below.rows[0].cells))):
        return True
    tried = {*_spread(numbers, 20), *numbers[-1:]}
    unlike = [i for i in tried if is_unlike(first[i], below.sample(i))]
    is_over_text = any(not any(map(is_numeric, below.sample(i))) for i in unlike)
    if is_over_text or (unlike and _is_thinned_count(cells)):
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


def is_unlike(cell: str, column: list[str]) -> bool:
    """Whether a cell would be odd in the column: of another type, or far outside its range."""
    numbers = [rough_number(each) for each in column if is_numeric(each)]
    is_of_numbers = 2 * len(numbers) > len(column)
    if not is_numeric(cell):
        return is_of_numbers or 2 <= len(set(column)) <= len(column) // 2
    if not is_of_numbers:
        return cell not in column
    value, low, high = rough_number(cell), min(numbers), max(numbers)
    is_far = low < high and max(low - value, value - high) > 10 * (high - low)
    return is_far or (
        len(numbers) >= 8 and all(x.is_integer() != value.is_integer() for x in numbers)
    )


def _recurs(first: list[str], column: int, below: Table) -> bool:
    """Whether the word is also a value of its column, and not only in a repeated header."""
    if all(map(is_numeric, below.sample(column)[:3])):
        return False
    rows = (row.cells for row in below.rows if first[column] in row.text)
    return any(cells[column : column + 1] == [first[column]] and cells != first for cells in rows)


def _require_no_total_on_top(table: Table) -> None:
    """Statistical offices put the summary first."""
    name, *_ = table.rows[0].cells or [""]
    if len(table.rows) > 2 and _SUMMARY.fullmatch(name) and table.column(0).count(name) == 1:
        raise InputError(
            f"{table.place}, line {table.rows[0].line}: {quoted(name)} looks like a summary of the "
            "rows below. Drop the row, or if it is data, move it down."
        )


def _without_total(table: Table) -> Table:
    """Leave out a last row that is named as a summary, and holds the others' sums or means.

    Raises where only one of the two is so, since the row may then be data.
    """
    if len(table.rows) < 3:
        return table
    last, above = table.rows[-1], replace(table, rows=table.rows[:-1])
    cells = last.cells[: table.width]
    numbers = {k: rough_number(cell) for k, cell in enumerate(cells) if is_numeric(cell)}
    names = [x for k, x in enumerate(cells) if _SUMMARY.fullmatch(x) and x not in above.column(k)]
    # A row without such a name is looked at only if it stands out, as the sums of several rows do.
    larger = (
        k
        for k, x in numbers.items()
        if all(abs(x) > max(abs(rough_number(y)), 1) for y in above.sample(k))
    )
    if not names and (len(above.rows) < 4 or len([*islice(larger, 2)]) < 2):
        return table
    rows = [above.cells(row) for row in above.rows]
    values = ((rough_number(row[k]) for row in rows) for k in numbers)
    sums = np.array([sum(x for x in column if not math.isnan(x)) for column in values])

    def holds(expected: Floats) -> bool:
        with np.errstate(all="ignore"):
            return np.allclose([*numbers.values()], expected, rtol=0.01 if names else 1e-6)

    if names and numbers and (holds(sums) or holds(sums / len(rows))):
        return replace(above, total_line=last.line)
    if names or holds(sums):
        what = quoted(names[0]) if names else "this row of sums"
        raise InputError(
            f"{table.place}, line {last.line}: {what} looks like a summary of the rows above. "
            "Drop the row, or if it is data, move it up."
        )
    return table
