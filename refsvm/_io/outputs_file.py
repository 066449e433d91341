"""A text file of what another runtime returned: for each row a label, numbers, or both."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from refsvm._errors import InputError
from refsvm._io.cells import Notation, is_numeric, not_a_number
from refsvm._io.decoding import decode_lines
from refsvm._io.files import place_of, read_bytes
from refsvm._io.records import JOINT, Record, find_delimiter, split_records
from refsvm._text import counted, label_text
from refsvm._trusted.arithmetic.arrays import Floats

KINDS = ("labels", "decision", "probabilities")
_NOT_FINITE = re.compile(r"(?i)[+-]?(nan|inf|infinity)")
_TWO_READINGS = re.compile(r"\s*[+-]?\d+,\d+\s*")


@dataclass(frozen=True, eq=False)
class OutputsFile:
    place: str
    arrays: dict[str, list[str] | Floats]
    """By the names in KINDS."""

    def describe(self) -> str:
        words = ["decision values" if kind == "decision" else kind for kind in self.arrays]
        return f"{self.place}: read as {' and '.join(words)}"


def read_outputs(
    source: str | Path,
    count: int,
    classes: list[str],
    *,
    has_platt: bool,
    holds: str | None,
    decimal: str | None,
    encoding: str | None,
) -> OutputsFile:
    """`count` rows, for a model of these classes. `holds` is the user's word on what they are."""
    place, notation = place_of(source), Notation(decimal or ".", stated=True)
    header, records = _records(source, count, classes, decimal, encoding)

    def label(cell: str) -> str:
        number = None if cell in classes else notation.number(cell)
        return cell if number is None else label_text(number)

    def number(cell: str, line: int) -> float:
        value = float(cell) if _NOT_FINITE.fullmatch(cell) else notation.number(cell)
        if value is None:
            advice = " Write numbers with a decimal point." * ("," in cell)
            raise InputError(f"{place}, line {line}: {not_a_number(cell)}.{advice}")
        return value

    first, width = [label(record.cells[0]) for record in records], len(records[0].cells)
    has_labels = bool(classes) and _are_labels(first, classes)
    if holds is not None and width == 1:
        has_labels = holds == "labels"
    arrays: dict[str, list[str] | Floats] = {"labels": first} if has_labels else {}
    if width > has_labels:
        values = np.array([[number(x, r.line) for x in r.cells[has_labels:]] for r in records])
        are_chances = has_platt and values.shape[1] > 1 and bool((abs(values - 0.5) <= 0.5).all())
        kind = "probabilities" if are_chances else "decision"
        kind = holds if holds in KINDS[1:] else kind
        # svm-predict heads its probabilities with their classes.
        order = [label(cell) for cell in header[-values.shape[1] :]]
        if kind == "probabilities" and sorted(order) == sorted(classes):
            values = values[:, [order.index(each) for each in classes]]
        arrays[kind] = values
    return OutputsFile(place, arrays)


def _records(
    source: str | Path, count: int, classes: list[str], decimal: str | None, encoding: str | None
) -> tuple[list[str], list[Record]]:
    """The header's cells if there is one, and `count` records of one width, with labels first."""
    place = place_of(source)
    lines, _ = decode_lines(read_bytes(source), place, encoding)
    lines = ["" if x.lstrip().startswith("#") and x.strip() not in classes else x for x in lines]
    if decimal is None and sum(bool(_TWO_READINGS.fullmatch(x)) for x in lines) == count:
        raise InputError(
            f"{place}: each line may be one number or two. If one, write it with a decimal "
            'point; if two, pass --decimal ".".'
        )
    delimiter = find_delimiter(lines)
    records = split_records(lines, ";" if delimiter == decimal else delimiter, place)
    header = records[0].cells if len(records) == count + 1 else []
    if header and (header[0] in classes or is_numeric(header[0])):
        header = []
    records = records[bool(header) :]
    if len(records) != count:
        raise InputError(
            f"{place}: has {counted(len(records), 'row')}, and the data has {count:,}. "
            "It needs one for each, in the same order."
        )
    width = len(records[0].cells)
    for record in records:
        if len(record.cells) != width:
            raise InputError(
                f"{place}, line {record.line}: has {counted(len(record.cells), 'value')}, "
                f"and line {records[0].line} has {width:,}."
            )
    named = [k for k, name in enumerate(header) if "label" in name.lower()]
    if len(header) == width and len(named) == 1:
        order = [*named, *(k for k in range(width) if k not in named)]
        header = [header[k] for k in order]
        records = [Record(x.line, JOINT.join(x.cells[k] for k in order)) for x in records]
    return header, records


def _are_labels(cells: list[str], classes: list[str]) -> bool:
    """A runtime may have other names for the classes, but it cannot have more of them."""
    distinct = set(cells)
    if 2 * sum(cell in classes for cell in cells) > len(cells):
        return all(x in classes or not re.search(r"\d\.\d", x) for x in distinct)
    is_name = (x.lstrip("-").isdecimal() or not is_numeric(x) for x in distinct)
    return len(distinct) <= len(classes) and all(is_name)
