"""Where a delimited file's table is: below any title, with or without a header."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from refsvm._errors import InputError
from refsvm._io.cells import is_missing, is_numeric
from refsvm._io.records import Record, find_delimiter, split_cells, split_records, spread
from refsvm._text import counted, quoted

LABEL_NAMES = ("label", "labels", "target", "class", "y")

_SAMPLE_ROWS = 500
_LONGEST_TITLE = 50
_WORD = re.compile(r"[^\W\d_]{2}")


@dataclass(frozen=True)
class Table:
    """Rows of text, and the names of their columns if the file gives them."""

    place: str
    delimiter: str
    rows: list[Record]
    width: int
    names: tuple[str, ...] | None = None
    header_line: int | None = None
    skipped_lines: tuple[int, ...] = ()

    def cells(self, row: Record) -> list[str]:
        """The row's cells, one for each column."""
        cells = split_cells(row.text, self.delimiter)
        if len(cells) < self.width <= row.text.count(self.delimiter) + 1 and self.delimiter != " ":
            cells += [""] * (self.width - len(cells))
        if len(cells) != self.width:
            others = f"the header on line {self.header_line} has" if self.names else "most have"
            raise InputError(
                f"{self.where(row.line, min(len(cells), self.width))}: the row has "
                f"{counted(len(cells), 'value')}, but {others} {self.width:,}. "
                "Correct or drop the row; refsvm does not impute."
            )
        return cells

    def sample(self, column: int) -> list[str]:
        """The column's cells in some evenly spaced rows."""
        return [cells[column].strip() for cells in self._sample if column < len(cells)]

    def title(self, column: int) -> str:
        """What messages call the column."""
        if self.names and column < self.width and self.names[column]:
            return f"column {quoted(self.names[column])}"
        return f"column {column + 1}"

    def where(self, line: int, column: int) -> str:
        """The place of a cell."""
        return f"{self.place}, line {line}, {self.title(column)}"

    @cached_property
    def _sample(self) -> list[list[str]]:
        return [split_cells(row.text, self.delimiter) for row in spread(self.rows, _SAMPLE_ROWS)]


def find_table(lines: list[str], place: str, header: bool | None) -> Table:
    """Find the table. `header` says whether its first row holds names, if the user knows."""
    delimiter = find_delimiter(lines)
    records = split_records(lines, delimiter, place)
    rows = [row for row in records if not _is_comment(row, delimiter)]
    if not rows:
        raise InputError(f"{place}: has no rows of data.")
    width = _usual_width(rows, delimiter)
    rows = rows[_title_length(rows, delimiter, width) :]
    first = [cell.strip() for cell in split_cells(rows[0].text, delimiter)]
    if header is None:
        header = _is_header(first, rows[0].line, Table(place, delimiter, rows[1:], width))
        if not header and (commented := _commented_header(records, rows[0], delimiter, width)):
            header, first = True, [cell.strip() for cell in split_cells(commented.text, delimiter)]
            rows = [commented, *rows]
    header_line = None
    if header:
        header_line, rows = rows[0].line, rows[1:]
        if not rows:
            raise InputError(f"{place}, line {header_line}: no rows of data follow the header.")
    kept = {header_line, *(row.line for row in rows)}
    skipped = tuple(row.line for row in records if row.line not in kept)
    if not header:
        return Table(place, delimiter, rows, width, skipped_lines=skipped)
    return Table(place, delimiter, rows, len(first), tuple(first), header_line, skipped)


def _is_comment(row: Record, delimiter: str) -> bool:
    """Whether the row is a remark. A header "#,a,b" and a row "#N/A,1,2" are not."""
    text = row.text.lstrip()
    if not text.startswith("#"):
        return False
    cells = split_cells(text, delimiter)
    return len(cells) == 1 or (text[1:2] in " #" and (delimiter == " " or cells[0].strip() != "#"))


def _commented_header(
    records: list[Record], first_row: Record, delimiter: str, width: int
) -> Record | None:
    """The header as numpy.savetxt writes it: a comment just above the data, a word to a column."""
    position = records.index(first_row)
    if position == 0 or not _is_comment(records[position - 1], delimiter):
        return None
    line, text = records[position - 1]
    text = text.lstrip("# \t")
    names = [cell.strip().lower() for cell in split_cells(text, delimiter)]
    is_prose = delimiter == " " and not set(names) & set(LABEL_NAMES)
    if len(names) != width or is_prose or any(map(is_numeric, names)):
        return None
    return Record(line, text)


def _usual_width(rows: list[Record], delimiter: str) -> int:
    sample = [split_cells(row.text, delimiter) for row in spread(rows, 50)]
    data = [cells for cells in sample if any(map(is_numeric, cells))] or sample
    widths = Counter(map(len, data))
    return max(widths, key=lambda width: (widths[width], width))


def _title_length(rows: list[Record], delimiter: str, width: int) -> int:
    """How many rows stand above the table. A row that may be data is never among them."""
    prose: list[list[str]] = []
    headers = []
    for row in rows[:_LONGEST_TITLE]:
        row_cells = split_cells(row.text, delimiter)
        cells = [cell.strip() for cell in row_cells if cell.strip()]
        has_numbers = any(map(is_numeric, cells))
        fits = len(row_cells) == width and len(cells) >= min(2, width)
        if not _is_prose(cells) or (fits and has_numbers):
            break
        if fits:
            headers.append(len(prose))
        prose.append(cells)
    if headers:
        naming_label = (i for i in headers if any(cell.lower() in LABEL_NAMES for cell in prose[i]))
        return next(naming_label, headers[0])
    titles = takewhile(lambda cells: _is_title(cells, delimiter, width), prose[: len(rows) - 1])
    return len(list(titles))


def _is_prose(cells: list[str]) -> bool:
    """Whether the row starts with a word, and is at least half words."""
    numeric = [is_numeric(cell) for cell in cells]
    return not any(numeric[:1]) and 2 * sum(numeric) <= len(cells)


def _is_title(cells: list[str], delimiter: str, width: int) -> bool:
    """Whether a row of prose can be neither a header nor data, where no header follows it."""
    if delimiter == " " and len(cells) in (width, width - 1):  # R's header lacks the first name
        return False
    is_one_text = len(cells) == 1 or delimiter == " "
    return is_one_text and any(_WORD.search(cell) and not is_missing(cell) for cell in cells)


def _is_header(first: list[str], line: int, below: Table) -> bool:
    """Whether the first row holds names. Raises if it could as well be data."""
    words = [i for i, cell in enumerate(first) if not is_numeric(cell) and not is_missing(cell)]
    numbers = [cell for cell in first if is_numeric(cell)]
    new_words = [i for i in words if not _recurs(first, i, below)]
    counts = numbers in (_counting(0, len(numbers)), _counting(1, len(numbers)))
    if not numbers and (new_words == words or len(new_words) > 1):
        return bool(words)
    if counts and any(first[i].lower() in LABEL_NAMES for i in new_words):
        return True
    doubts = [i for i in new_words if _is_out_of_place(below.sample(i))]
    if not words and len(numbers) > 2 and numbers == _counting(0, len(numbers)):
        if first[0] == "":
            return True
        if len(numbers) > 3 or numbers[-1] not in below.sample(len(first) - 1):
            doubts = [len(first) - 1]
    if doubts:
        raise InputError(
            f"{below.where(line, doubts[0])}: {quoted(first[doubts[0]])} may be a column's name "
            "or a value, so the line may be a header or data. Pass --header or --no-header."
        )
    return False


def _recurs(first: list[str], column: int, below: Table) -> bool:
    """Whether the word is also a value of its column, and not only in a repeated header."""
    if all(map(is_numeric, below.sample(column)[:3])):
        return False
    for row in below.rows:
        if first[column] in row.text:
            cells = [cell.strip() for cell in split_cells(row.text, below.delimiter)]
            if cells[column : column + 1] == [first[column]] and cells != first:
                return True
    return False


def _is_out_of_place(column: list[str]) -> bool:
    """Whether a word found nowhere else would be odd here: among numbers, or a few classes."""
    if 2 * sum(map(is_numeric, column)) > len(column):
        return True
    return 2 <= len(set(column)) <= len(column) // 2


def _counting(start: int, count: int) -> list[str]:
    return [str(number) for number in range(start, start + count)]
