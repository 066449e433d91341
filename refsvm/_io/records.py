"""Delimited text split into records and cells."""

from __future__ import annotations

import csv
import itertools
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from refsvm._errors import InputError
from refsvm._io.cells import is_numeric

DELIMITER_NAMES = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}

_Item = TypeVar("_Item")


class Record(NamedTuple):
    """A row of text, which spans lines if a quoted cell does."""

    line: int
    text: str


def spread(items: Sequence[_Item], count: int) -> Sequence[_Item]:
    """About `count` of the items, evenly spaced."""
    return items[:: max(1, len(items) // count)]


def split_cells(text: str, delimiter: str) -> list[str]:
    """A record's cells, without their quotes and without the empty cells at its end."""
    if '"' in text:
        cells = next(
            csv.reader([_spaced(text, delimiter)], delimiter=delimiter, skipinitialspace=True)
        )
    else:
        cells = text.split(None if delimiter == " " else delimiter)
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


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
    filler = f'{delimiter} \t\u00a0"'
    records = []
    start = 0
    while start < len(lines):
        text, count = lines[start], 1
        if '"' in text:
            count = _lines_in_record(lines, start, delimiter, place)
            text = "\n".join(lines[start : start + count])
        if text.strip(filler).strip():
            records.append(Record(start + 1, text))
        start += count
    return records


def _spaced(text: str, delimiter: str) -> str:
    return text.replace("\t", " ") if delimiter == " " else text


def _count_numbers(line: str, delimiter: str) -> int:
    cells = split_cells(line, delimiter)
    return sum(map(is_numeric, cells)) if len(cells) > 1 else 0


def _lines_in_record(lines: list[str], start: int, delimiter: str, place: str) -> int:
    following = (_spaced(lines[index], delimiter) + "\n" for index in range(start, len(lines)))
    # Only an unclosed quote makes the reader ask for the extra line.
    rest = itertools.chain(following, ["\n"])
    reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True)
    try:
        cells = next(reader)
    except csv.Error:
        cells = None
    if cells is None or start + reader.line_num > len(lines) or _swallows_rows(cells, delimiter):
        raise InputError(
            f"{place}, line {start + 1}, column {lines[start].index(chr(34)) + 1}: "
            "a quote opens here or later in the line, and is not closed where its cell ends."
        )
    return reader.line_num


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Whether two stray quotes have made one cell of the rows between them."""
    inner = (line for cell in cells if "\n" in cell for line in cell.split("\n")[1:])
    return any(_count_numbers(line.replace('"', ""), delimiter) for line in inner)
