"""Delimited text, such as CSV, as rows and columns of cells, and the numbers in those cells."""

from __future__ import annotations

import csv
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np

from refsvm._errors import InputError
from refsvm._io.cells import (
    JOINT,
    Notation,
    has_two_readings,
    is_numeric,
    possible_marks,
    rough_number,
)
from refsvm._io.dataset import ambiguous
from refsvm._text import counted, quoted
from refsvm._trusted.arithmetic.arrays import Floats

DELIMITER_NAMES = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
_SAMPLE_ROWS, _BATCH_CELLS = 500, 2**15
_Item = TypeVar("_Item")


class Row(NamedTuple):
    """A row of cells, with the number of its first line and that line as it was written."""

    line: int
    written: str
    joined: str

    @property
    def cells(self) -> list[str]:
        """The cells, stripped, and without the empty ones at the end."""
        cells = [cell.strip() for cell in self.joined.split(JOINT)]
        while cells and not cells[-1]:
            cells.pop()
        return cells


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of data, and the names of their columns if the file gives them."""

    place: str
    delimiter: str
    rows: list[Row]
    width: int
    names: tuple[str, ...] = ()
    header_line: int | None = None

    @property
    def top(self) -> str:
        """The place of the table's first line, for a message about its columns."""
        return f"{self.place}, line {self.header_line or self.rows[0].line}"

    @cached_property
    def sample(self) -> list[list[str]]:
        """The cells of some evenly spaced rows, from which the table's layout is told."""
        return [row.cells for row in spread(self.rows, _SAMPLE_ROWS)]

    def columns(self) -> list[Column]:
        return [Column(self, index) for index in range(self.width)]

    def cells(self, row: Row) -> list[str]:
        """The row's cells. Raises unless there is one for each column."""
        cells = row.joined.split(JOINT)
        if len(cells) < self.width or "".join(cells[self.width :]).strip():
            others = f"the header on line {self.header_line} has" if self.names else "most have"
            count = len(cells) if len(cells) < self.width else len(row.cells)
            advice = "Correct or drop the row; refsvm does not impute."
            if self.delimiter == "," and "." not in row.joined:
                advice += " Numbers with decimal commas need quotes, or another delimiter."
            raise InputError(
                f"{Column(self, min(count, self.width)).where(row)}: the row has "
                f"{counted(count, 'value')}, but {others} {self.width:,}. {advice}"
            )
        return cells

    def notation(self, columns: list[Column], stated: str | None) -> Notation:
        """The stated decimal mark, or else that of the first number that has only one reading."""
        has_semicolons = self.delimiter == ";"
        if stated or not (has_semicolons or any("," in row.joined for row in self.rows)):
            return Notation(stated or ".", bool(stated))
        doubt = None
        for row in (row for row in self.rows if "." in row.joined or "," in row.joined):
            cells = self.cells(row)
            for column in columns:
                cell = cells[column.index]
                if ("." in cell or "," in cell) and len(marks := possible_marks(cell)) == 1:
                    return Notation(marks)
                if not doubt and ("," in cell or has_semicolons) and has_two_readings(cell):
                    doubt = column.where(row), quoted(cell.strip())
        if doubt:
            cause = "may have three decimals or be in thousands, and no other number settles it"
            raise ambiguous(doubt[0], f"{doubt[1]} {cause}", '--decimal "."', '--decimal ","')
        return Notation()

    def numbers(
        self, columns: list[Column], notation: Notation, read: Callable[[str, Row, Column], float]
    ) -> Floats:
        """The columns' values. A batch of rows that NumPy cannot read goes to `read`, by cell."""
        values, indices = np.empty((len(self.rows), len(columns))), [c.index for c in columns]
        step = max(1, _BATCH_CELLS // self.width)
        for start in range(0, len(self.rows), step):
            rows = self.rows[start : start + step]
            for row in rows:
                if row.joined.count(JOINT) != self.width - 1:
                    self.cells(row)  # It raises, unless the further cells are empty.
            block = notation.plain_numbers([row.joined for row in rows], indices)
            if block is None:
                pairs = zip(rows, map(self.cells, rows), strict=True)
                block = np.array([[read(x[c.index], row, c) for c in columns] for row, x in pairs])
            values[start : start + step] = block
        return values


@dataclass(frozen=True)
class Column:
    """One column of a table. `index` counts from 0."""

    table: Table
    index: int

    @property
    def name(self) -> str:
        return self.table.names[self.index] if self.index < len(self.table.names) else ""

    @property
    def title(self) -> str:
        """What messages call the column."""
        return f"column {quoted(self.name) if self.name else self.index + 1}"

    @property
    def number(self) -> str:
        """How an option gives its number: with a leading 0 where that is also a column's name."""
        number = str(self.index + 1)
        return f"0{number}" if number in self.table.names else number

    def where(self, row: Row) -> str:
        return f"{self.table.place}, line {row.line}, {self.title}"

    def cells(self) -> list[str]:
        return [self.table.cells(row)[self.index].strip() for row in self.table.rows]

    @cached_property
    def sample(self) -> list[str]:
        return [cells[self.index] for cells in self.table.sample if self.index < len(cells)]

    @property
    def is_text(self) -> bool:
        return not any(map(is_numeric, set(self.sample)))

    @property
    def is_whole(self) -> bool:
        return all(rough_number(cell).is_integer() for cell in set(self.sample))

    def is_unlike(self, cell: str) -> bool:
        """Whether a cell would be odd in this column: of another type, or far outside its range."""
        numbers = [rough_number(each) for each in self.sample if is_numeric(each)]
        is_of_numbers = 2 * len(numbers) > len(self.sample)
        if not is_numeric(cell):
            return is_of_numbers or 2 <= len(set(self.sample)) <= len(self.sample) // 2
        if not is_of_numbers:
            return cell not in self.sample
        value, low, high = rough_number(cell), min(numbers), max(numbers)
        if low < high and max(low - value, value - high) > 10 * (high - low):
            return True
        return len(numbers) >= 8 and all(x.is_integer() != value.is_integer() for x in numbers)


def find_delimiter(lines: list[str]) -> str:
    """The delimiter that cuts numbers out of the rows.

    Commas and spaces also occur inside cells, so any other delimiter that works comes first.
    """
    sample = [line[:2000] for line in spread([line for line in lines if line.strip()], 20)]
    found = {mark: [_count_numbers(line, mark) for line in sample] for mark in DELIMITER_NAMES}
    rows = {mark: sum(map(bool, counts)) for mark, counts in found.items()}
    for mark in "\t;|":
        if 2 * rows[mark] > max(rows.values()):
            return mark
    return " " if sum(found[" "]) > sum(found[","]) else ","


def split_rows(lines: list[str], delimiter: str, place: str) -> list[Row]:
    """The rows that hold anything."""
    # A last line of numbers is added, so that a quote that is never closed swallows a row too.
    rows, numbered = [], enumerate(chain(lines, [f"0{delimiter}0"]), 1)
    for number, line in numbered:
        try:
            joined = _joined(line, delimiter, (each for _, each in numbered))
            cause = "is not closed where its cell ends" if _has_rows(joined, delimiter) else ""
        except csv.Error:
            cause = f"its cell goes on past refsvm's limit of {csv.field_size_limit():,} characters"
        if cause:
            where = f"{place}, line {number}, column {line.index(chr(34)) + 1}"
            raise InputError(f"{where}: a quote opens here or later in the line, and {cause}.")
        if number <= len(lines) and joined.strip(f'{JOINT} \t\u00a0"').strip():
            rows.append(Row(number, line, joined))
    return rows


def cells_of(line: str, delimiter: str) -> list[str]:
    return Row(0, line, _joined(line, delimiter)).cells


def spread(items: Sequence[_Item], count: int) -> Sequence[_Item]:
    """About `count` of the items, evenly spaced."""
    return items[:: max(1, len(items) // count)]


def _joined(line: str, delimiter: str, following: Iterable[str] = ()) -> str:
    """The cells of the row that starts here. An open quote reads on into the `following` lines."""
    if '"' not in line:
        return JOINT.join(line.split()) if delimiter == " " else line.replace(delimiter, JOINT)
    lines = (f"{each}\n" for each in chain([line], following))
    lines = (each.replace("\t", " ") if delimiter == " " else each for each in lines)
    return JOINT.join(next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True)))


def _count_numbers(line: str, delimiter: str) -> int:
    cells = cells_of(line, delimiter)
    return sum(map(is_numeric, cells)) if len(cells) > 1 else 0


def _has_rows(joined: str, delimiter: str) -> bool:
    """Whether a stray quote has made one cell of the rows that follow it."""
    if "\n" not in joined:
        return False
    inner = (line for cell in joined.split(JOINT) for line in cell.split("\n")[1:])
    return any(_count_numbers(line.replace('"', ""), delimiter) for line in inner)
