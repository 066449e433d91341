"""Delimited text split into records and cells."""

import csv
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple, TypeVar

from refsvm._errors import InputError
from refsvm._io.cells import is_numeric

DELIMITER_NAMES = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
JOINT = "\0"
"""No text holds it. Cells are kept joined by it, since a list of them takes ten times the room."""

_Item = TypeVar("_Item")


class Record(NamedTuple):
    """A row of cells, which spans lines if a quoted cell does."""

    line: int
    text: str

    @property
    def cells(self) -> list[str]:
        """Stripped, and without the empty ones at the end."""
        cells = [cell.strip() for cell in self.text.split(JOINT)]
        while cells and not cells[-1]:
            cells.pop()
        return cells


def spread(items: Sequence[_Item], count: int) -> Sequence[_Item]:
    """About `count` of the items, evenly spaced."""
    return items[:: max(1, len(items) // count)]


def joined(line: str, delimiter: str, following: Iterable[str] = ()) -> str:
    """A record's text. An open quote reads on into the `following` lines."""
    if '"' not in line:
        return JOINT.join(line.split()) if delimiter == " " else line.replace(delimiter, JOINT)
    lines = (f"{each}\n" for each in chain([line], following))
    lines = (each.replace("\t", " ") if delimiter == " " else each for each in lines)
    return JOINT.join(next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True)))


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


def split_records(lines: list[str], delimiter: str, place: str) -> list[Record]:
    """The records that hold anything."""
    # Only an unclosed quote reads on to the last line, which is added here.
    records, numbered = [], enumerate(chain(lines, [f"0{delimiter}0"]), 1)
    for number, line in numbered:
        try:
            text = joined(line, delimiter, (each for _, each in numbered))
            cause = "is not closed where its cell ends" * _swallows_rows(text, delimiter)
        except csv.Error:
            cause = f"its cell goes on past refsvm's limit of {csv.field_size_limit():,} characters"
        if cause:
            where = f"{place}, line {number}, column {line.index(chr(34)) + 1}"
            raise InputError(f"{where}: a quote opens here or later in the line, and {cause}.")
        if number <= len(lines) and text.strip(f'{JOINT} \t\u00a0"').strip():
            records.append(Record(number, text))
    return records


def _count_numbers(line: str, delimiter: str) -> int:
    cells = Record(0, joined(line, delimiter)).cells
    return sum(map(is_numeric, cells)) if len(cells) > 1 else 0


def _swallows_rows(text: str, delimiter: str) -> bool:
    """Whether a stray quote has made one cell of the rows that follow it."""
    cells = text.split(JOINT) if "\n" in text else ()
    inner = (line for cell in cells for line in cell.split("\n")[1:])
    return any(_count_numbers(line.replace('"', ""), delimiter) for line in inner)
