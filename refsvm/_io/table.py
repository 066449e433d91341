"""Where a delimited file's table is: below any title, with or without a header."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from refsvm._errors import InputError
from refsvm._io.cells import is_missing, is_numeric
from refsvm._io.records import JOINT, Record, find_delimiter, joined, split_records, spread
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
    names: tuple[str, ...] = ()
    header_line: int | None = None
    skipped_lines: tuple[int, ...] = ()

    def cells(self, row: Record) -> list[str]:
        """The row's cells, one for each column."""
        cells = row.text.split(JOINT)
        if len(cells) < self.width or "".join(cells[self.width :]).strip():
            others = f"the header on line {self.header_line} has" if self.names else "most have"
            count = len(cells) if len(cells) < self.width else len(row.cells)
            raise InputError(
                f"{self.where(row.line, min(count, self.width))}: the row has "
                f"{counted(count, 'value')}, but {others} {self.width:,}. "
                "Correct or drop the row; refsvm does not impute."
            )
        return cells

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

    @cached_property
    def _sample(self) -> list[list[str]]:
        return [row.cells for row in spread(self.rows, _SAMPLE_ROWS)]


def find_table(lines: list[str], place: str, header: bool | None) -> Table:
    """Find the table. `header` says whether its first row holds names, if the user knows."""
    delimiter = find_delimiter(lines)
    records = split_records(lines, delimiter, place)
    rows = [row for row in records if not _is_comment(lines[row.line - 1], row, delimiter)]
    if not rows:
        raise InputError(f"{place}: has no rows of data.")
    width = _usual_width(rows)
    rows = rows[_title_length(rows, delimiter, width) :]
    first, table = rows[0], Table(place, delimiter, rows[1:], width)
    if header or (header is None and _is_header(first, table)):
        if not table.rows:
            raise InputError(f"{place}, line {first.line}: no rows of data follow the header.")
        names = tuple(first.cells)
        if len(names) == width - 1 and _has_row_names(table, lines):
            names = ("", *names)
        table = replace(table, width=len(names), names=names, header_line=first.line)
    else:
        table, above = replace(table, rows=rows), records[: records.index(first)]
        if header is None and above and (names := _commented(lines[above[-1].line - 1], table)):
            table = replace(table, names=names, header_line=above[-1].line)
    kept = {table.header_line, *(row.line for row in table.rows)}
    return replace(table, skipped_lines=tuple(row.line for row in records if row.line not in kept))


def _is_comment(line: str, row: Record, delimiter: str) -> bool:
    """Whether the row is a remark. A header "#,a,b" and a row "#N/A,1,2" are not."""
    if not (text := line.lstrip()).startswith("#"):
        return False
    return len(row.cells) == 1 or (text[1:2] in " #" and (delimiter == " " or row.cells[0] != "#"))


def _commented(line: str, table: Table) -> tuple[str, ...]:
    """The header as numpy.savetxt writes it: a comment just above the data, a word to a column."""
    names = Record(0, joined(line.lstrip("# \t"), table.delimiter)).cells
    is_prose = table.delimiter == " " and not {name.lower() for name in names} & {*LABEL_NAMES}
    fits = line.lstrip().startswith("#") and len(names) == table.width
    return tuple(names) if fits and not is_prose and not any(map(is_numeric, names)) else ()


def _has_row_names(table: Table, lines: list[str]) -> bool:
    """R's write.table gives its row names no place in the header. It quotes them unless told."""
    names = [row.text.partition(JOINT)[0].strip() for row in table.rows]
    if len(set(names)) < len(names) or any("\n" in name for name in names):
        return False
    is_quoted = lines[table.rows[0].line - 1].lstrip().startswith('"')
    counts = names == [str(row) for row in range(1, len(names) + 1)]
    return is_quoted or counts or not any(map(is_numeric, names))


def _usual_width(rows: list[Record]) -> int:
    sample = [row.cells for row in spread(rows, 50)]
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
    if delimiter == " " and len(cells) in (width, width - 1):  # R's header lacks the first name
        return False
    is_one_text = len(cells) == 1 or delimiter == " "
    return is_one_text and any(_WORD.search(cell) and not is_missing(cell) for cell in cells)


def _is_header(row: Record, below: Table) -> bool:
    """Whether the first row holds names. Raises if it could as well be data."""
    first = row.cells
    words = [i for i, cell in enumerate(first) if not is_numeric(cell) and not is_missing(cell)]
    numbers = [cell for cell in first if is_numeric(cell)]
    new_words = [i for i in words if not _recurs(first, i, below)]
    if not numbers and (new_words == words or len(new_words) > 1):
        return bool(words)
    counts = len(numbers) in (_counted_from(0, numbers), _counted_from(1, numbers))
    if counts and any(first[i].lower() in LABEL_NAMES for i in new_words):
        return True
    doubts = [i for i in new_words if _is_out_of_place(below.sample(i))]
    if not words and _may_number_columns(first, numbers, below):
        if first[0] == "":
            return True
        doubts = [len(first) - 1]
    if doubts:
        raise InputError(
            f"{below.where(row.line, doubts[0])}: {quoted(first[doubts[0]])} may be a column's "
            "name or a value, so the line may be a header or data. Pass --header or --no-header."
        )
    return False


def _may_number_columns(first: list[str], numbers: list[str], below: Table) -> bool:
    """pandas calls nameless columns 0, 1, 2..., and starts again for each frame that it joins."""
    run, start = _counted_from(0, numbers), len(first) - len(numbers)
    steps = zip(["-1", *numbers], numbers, strict=False)
    if not run or not all(now == "0" or now == str(float(last) + 1)[:-2] for last, now in steps):
        return False
    columns = [below.sample(column) for column in range(start, len(first))]
    if run == len(numbers) > 2:
        return bool(start) or run > 3 or numbers[-1] not in columns[-1]
    if "2" in numbers:
        return any(name not in cells for name, cells in zip(numbers, columns, strict=True))
    # So short a count is also a likely row, unless it has the only whole number of each feature.
    features = [cell for cells in columns[:-1] for cell in cells]
    return len(below.rows) >= 8 and bool(features) and not any(map(str.isdecimal, features))


def _counted_from(start: int, cells: list[str]) -> int:
    """How many of the first cells count up from `start`."""
    return next((k for k, cell in enumerate(cells) if cell != str(start + k)), len(cells))


def _recurs(first: list[str], column: int, below: Table) -> bool:
    """Whether the word is also a value of its column, and not only in a repeated header."""
    if all(map(is_numeric, below.sample(column)[:3])):
        return False
    rows = (row.cells for row in below.rows if first[column] in row.text)
    return any(cells[column : column + 1] == [first[column]] and cells != first for cells in rows)


def _is_out_of_place(column: list[str]) -> bool:
    """Whether a word found nowhere else would be odd here: among numbers, or a few classes."""
    is_of_numbers = 2 * sum(map(is_numeric, column)) > len(column)
    return is_of_numbers or 2 <= len(set(column)) <= len(column) // 2
