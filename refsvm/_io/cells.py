"""Numbers and labels as people write them."""

import contextlib
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from refsvm._errors import InputError
from refsvm._io.limits import MAX_LABEL_LENGTH
from refsvm._text import quoted
from refsvm._trusted.arithmetic.arrays import Floats, Labels

Where = Callable[[int], str]
"""The place of the i-th cell, for a message."""

PLAIN = r"[+-]?+(?:[0-9]++(?:\.[0-9]*+)?+|\.[0-9]++)(?:[eE][+-]?+[0-9]++)?+"
TRUTHS = {"true": 1.0, "false": 0.0}

_PLAIN = re.compile(PLAIN)
_ZERO_PADDED = re.compile(r"0[0-9]+")
_PLAIN_CHARACTERS = b"0123456789+-.eE "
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
    values = (Notation(mark, stated=True).number(cell) for mark in ".,")
    return next(
        (value for value in values if value is not None), TRUTHS.get(cell.lower(), math.nan)
    )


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

    def plain_numbers(self, cells: Sequence[str]) -> Floats | None:
        """All the values at once, quickly, or None if any cell needs a closer look."""
        allowed = _PLAIN_CHARACTERS.replace(b".", self.decimal.encode())
        if "".join(cells).encode(errors="replace").translate(None, allowed):
            return None
        if self.decimal == ",":
            cells = [cell.replace(",", ".") for cell in cells]
        with contextlib.suppress(ValueError):
            values = np.fromiter(map(float, cells), np.float64, len(cells))
            if np.isfinite(values).all():
                return values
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
    cells: Sequence[str], notation: Notation, where: Where, *, numeric: bool
) -> Labels:
    """The labels as float64 if they are numbers, or else as text.

    A code such as 007 is text, unless `numeric` labels are needed.
    """
    values = notation.plain_numbers(cells)
    if values is None:
        known = {cell: notation.number(cell) for cell in set(cells)}
        if None in known.values():
            words = [row for row, cell in enumerate(cells) if known[cell] is None]
            return _text_labels(cells, words, notation, where)
        values = np.array([known[cell] for cell in cells], dtype=np.float64)
    if not numeric and any(_ZERO_PADDED.fullmatch(cell.strip()) for cell in set(cells)):
        return _text_labels(cells, [], notation, where)
    for row in np.flatnonzero(np.abs(values) >= _LARGEST_EXACT_INTEGER).tolist():
        whole = re.fullmatch(r"[+-]?0*([0-9]+)(?:[.,]0*)?", cells[row].strip())
        if whole and int(whole[1]) != abs(float(values[row])):
            raise InputError(
                f"{where(row)}: the label {quoted(cells[row])} has more digits than float64 "
                "holds, so classes could merge. Renumber the labels."
            )
    return values


def _text_labels(
    cells: Sequence[str], words: list[int], notation: Notation, where: Where
) -> Labels:
    """The labels as text. `words` are the rows whose cell is no number."""
    mostly_numbers = 2 * len(words) <= len(cells)
    for row in words:
        cell = cells[row].strip()
        if is_missing(cell):
            shown = f" ({quoted(cell)})" if cell else ""
            raise InputError(f"{where(row)}: the label is missing{shown}. Fill or drop the row.")
        if mostly_numbers:
            complaint = notation.complaint(cell) or (
                f"the label {not_a_number(cell)}, though half or more of the labels are. "
                "Make the labels all numbers or all text."
            )
            raise InputError(f"{where(row)}: {complaint}")
    labels = [cell.strip() for cell in cells]
    longest = max(labels, key=len)
    if len(longest) > MAX_LABEL_LENGTH:
        raise InputError(
            f"{where(labels.index(longest))}: the label {quoted(longest)} is over refsvm's "
            f"limit of {MAX_LABEL_LENGTH} characters."
        )
    return np.array(labels)
