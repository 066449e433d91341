"""Numbers and labels as people write them."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from refsvm._errors import InputError
from refsvm._io.limits import MAX_LABEL_LENGTH
from refsvm._text import quoted
from refsvm._trusted.arithmetic.arrays import Floats, Labels

PLAIN = r"[+-]?+(?:[0-9]++(?:\.[0-9]*+)?+|\.[0-9]++)(?:[eE][+-]?+[0-9]++)?+"
"""A number as C spells it."""
TRUTHS = {"true": 1.0, "false": 0.0}
JOINT = "\0"
"""A row's cells are joined by this, which no text holds. A list would take ten times the room."""

_PLAIN = re.compile(PLAIN)
_ZERO_PADDED = re.compile(r"0[0-9]+")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([,' ])[0-9]{3}(?:\1[0-9]{3})*(?:\.[0-9]+)?")
_EITHER_MARK = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_TYPOGRAPHY = str.maketrans("\u2212\u00a0\u202f\u2009\u2019", "-   '")
_SWAP_MARKS = str.maketrans(".,", ",.")
_MISSING = frozenset({"", "?", "na", "n/a", "nan", "null", "<na>", "#n/a"})
_LARGEST_EXACT_INTEGER = 2**53


def plain_number(text: str) -> float | None:
    """The finite number that the text spells as C does, or None."""
    if _PLAIN.fullmatch(text) and math.isfinite(value := float(text)):
        return value
    return None


def is_missing(cell: str) -> bool:
    """Whether the cell is empty, or a usual mark for a missing value."""
    return cell.strip().lower() in _MISSING


def is_numeric(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark, or True or False."""
    return not cell.endswith(",") and not math.isnan(rough_number(cell))


def rough_number(cell: str) -> float:
    """The cell's value with either decimal mark, or NaN. It serves only to tell a file's layout."""
    if (plain := plain_number(cell)) is not None:
        return plain
    for mark in ".,":
        if (value := Notation(mark, stated=True).number(cell)) is not None:
            return value
    return TRUTHS.get(cell.lower(), math.nan)


def possible_marks(cell: str) -> str:
    """The decimal marks with which the cell is a number: ".", ",", both or neither."""
    return "".join(mark for mark in ".," if Notation(mark, stated=True).number(cell) is not None)


def has_two_readings(cell: str) -> bool:
    """Whether the cell, like 1,234, is a thousand times larger with the other decimal mark."""
    return bool(_EITHER_MARK.fullmatch(cell.strip().translate(_TYPOGRAPHY)))


def not_a_number(cell: str) -> str:
    """Why the cell cannot be used, as the start of a sentence."""
    cell = cell.strip()
    if not cell:
        return "the value is missing"
    if _PLAIN.fullmatch(cell) and not math.isfinite(float(cell)):
        return f"{quoted(cell)} is too large for float64"
    finite = "finite " if cell.lower().lstrip("+-") in ("inf", "infinity") else ""
    return f"{quoted(cell)} is not a {finite}number"


@dataclass(frozen=True)
class Notation:
    """A file's decimal mark. Unless the user stated it, 1,234 is never taken for thousands."""

    decimal: str = "."
    stated: bool = False

    def number(self, cell: str) -> float | None:
        """The cell's finite value, or None."""
        text = cell.strip().translate(_TYPOGRAPHY)
        if self.decimal == ",":
            text = text.translate(_SWAP_MARKS)
        grouped = _GROUPED.fullmatch(text)
        if grouped and (self.stated or not has_two_readings(text)):
            text = text.replace(grouped[1], "")
        return plain_number(text)

    def plain_numbers(self, rows: list[str], columns: list[int]) -> Floats | None:
        """Some columns of rows of joined cells, at once. None if any cell needs a closer look."""
        if self.decimal == ",":
            rows = [row.translate(_SWAP_MARKS) for row in rows]
        with suppress(ValueError):
            if all(rows):  # NumPy would skip an empty one.
                values = np.loadtxt(rows, comments=None, delimiter=JOINT, usecols=columns, ndmin=2)
                return values if np.isfinite(values).all() else None
        return None

    def complaint(self, cell: str) -> str | None:
        """What is wrong with a refused cell that is a number in another notation."""
        if cell.endswith(",") or not possible_marks(cell):
            return None
        mark = "point" if self.decimal == "." else "comma"
        problem = f"{quoted(cell.strip())} does not fit the file's decimal {mark}."
        if has_two_readings(cell):
            return f"{problem} If it is in thousands, pass --decimal {self.decimal}"
        return f"{problem} Use one decimal mark throughout."


def parse_labels(
    cells: list[str], notation: Notation, where: Callable[[int], str], *, numeric: bool
) -> Labels:
    """The labels as float64 if they are numbers, or else as text. `where` gives a row's place.

    A code such as 007 is text, unless `numeric` labels are needed.
    """

    def refusal(cell: str, complaint: str) -> InputError:
        return InputError(f"{where(cells.index(cell))}: {complaint}")

    distinct = list(dict.fromkeys(cells))
    plain = notation.plain_numbers(distinct, [0])
    found = map(notation.number, distinct) if plain is None else plain.ravel().tolist()
    numbers = dict(zip(distinct, found, strict=True))
    words = [cell for cell, number in numbers.items() if number is None]
    if not words and (numeric or not any(map(_ZERO_PADDED.fullmatch, distinct))):
        values = np.array([numbers[cell] for cell in cells])
        for row in np.flatnonzero(abs(values) >= _LARGEST_EXACT_INTEGER):
            whole = re.fullmatch(r"[+-]?0*([0-9]+)(?:[.,]0*)?", cell := cells[row])
            if whole and int(whole[1]) != abs(float(values[row])):
                cause = "has more digits than float64 holds, so classes could merge"
                raise refusal(cell, f"the label {quoted(cell)} {cause}. Renumber the labels.")
        return values
    are_mostly_numbers = 2 * sum(numbers[cell] is None for cell in cells) <= len(cells)
    for cell in words:
        if is_missing(cell):
            shown = f" ({quoted(cell)})" if cell else ""
            raise refusal(cell, f"the label is missing{shown}. Fill or drop the row.")
        if are_mostly_numbers:
            complaint = notation.complaint(cell) or (
                f"the label {not_a_number(cell)}, though half or more of the labels are. "
                "Make the labels all numbers or all text."
            )
            raise refusal(cell, complaint)
    if len(longest := max(distinct, key=len)) > MAX_LABEL_LENGTH:
        limit = f"refsvm's limit of {MAX_LABEL_LENGTH} characters"
        raise refusal(longest, f"the label {quoted(longest)} is over {limit}.")
    return np.array(cells)
