"""A table's label column, where the user has not said which it is."""

import re
from collections import Counter

from refsvm._errors import InputError
from refsvm._io.cells import TRUTHS, Notation, is_numeric
from refsvm._io.records import JOINT
from refsvm._io.table import LABEL_NAMES, Table
from refsvm._text import quoted

_ALSO_FEATURE_NAMES = ("class", "y")
_MOST_CLASSES = 30
_FEWEST_PIXELS = 10
_PAIR = re.compile(r"\S*:[+-]?[0-9.,]+")


def named_label(table: Table, kept: list[int]) -> int | None:
    """The column that is named like a label. Raises if another has as good a claim."""
    if not table.names:
        return None
    names = {column: table.names[column].lower() for column in kept}
    named = [column for column in kept if names[column] in LABEL_NAMES]
    if "x" in names.values():
        named = [column for column in named if names[column] != "y"]
    clear = [column for column in named if names[column] not in _ALSO_FEATURE_NAMES]
    rivals = clear or named
    if not clear and named and kept[-1] not in named and _looks_like_classes(table, kept[-1]):
        rivals = [*named, kept[-1]]
    if len(rivals) > 1:
        raise _two_labels(table, rivals[0], rivals[1])
    return rivals[0] if rivals else None


def guess_label(table: Table, kept: list[int]) -> int:
    """The column named like a label, or else the last. Raises if there is cause to doubt it."""
    if (named := named_label(table, kept)) is not None:
        return named
    first, last = kept[0], kept[-1]
    if first == last:
        return last
    if doubt := _doubt(table, last):
        raise InputError(
            f"{table.where(table.rows[0].line, last)}: {doubt}. "
            "Name the label's column with --label."
        )
    is_feature = not _looks_like_classes(table, last) or _is_one_of_a_series(table, kept)
    if is_feature and _looks_like_classes(table, first):
        raise _two_labels(table, first, last)
    if not table.names and _holds_signs(table, first) and not _holds_signs(table, last):
        raise _two_labels(table, first, last)
    return last


def _doubt(table: Table, last: int) -> str | None:
    """Why the last column may not be the label, whatever the others hold."""
    sample = table.sample(last)
    if sample and all(map(_PAIR.fullmatch, sample)):
        return f"{quoted(sample[0])} looks like a damaged index:value pair, not a label"
    if len(set(sample)) == len(sample) > _MOST_CLASSES and not any(map(is_numeric, sample)):
        return "the last column holds different text in every row, so it is hardly the label"
    if last > 1 and all(cell.lower() in TRUTHS for cell in sample + table.sample(last - 1)):
        return "this column and the one before it hold True and False, as dummy features do"
    ends_empty = table.rows[0].text.rstrip(" ").endswith(JOINT) and table.delimiter != " "
    if ends_empty and not table.names and not _looks_like_classes(table, last):
        return "an empty column follows this one, so the labels may be missing"
    return None


def _is_one_of_a_series(table: Table, kept: list[int]) -> bool:
    """Whether the last column goes with its neighbour, as pixels do, and the first does not."""
    if len(kept) < 3:
        return False
    first, last = kept[0], kept[-1]
    stems = [re.sub(r"[0-9]+", "0", table.name(kept[place])) for place in (0, 1, -2, -1)]
    if stems[2] != stems[3] or stems[0] != stems[1]:
        return stems[2] == stems[3] and len(kept) > 3

    def apart(column: int, others: list[int]) -> float:
        """The share of its values that have no match in the most similar of the others."""
        values = Counter(table.sample(column))
        unmatched = min((values - Counter(table.sample(other))).total() for other in others)
        return unmatched / max(values.total(), 1)

    chance = 0.1 + 1.5 / max(len(table.sample(first)), 1) ** 0.5
    return (
        len(kept) >= _FEWEST_PIXELS and apart(first, kept[1:9]) > apart(last, kept[-9:-1]) + chance
    )


def _holds_signs(table: Table, column: int) -> bool:
    return {Notation().number(cell) for cell in set(table.sample(column))} == {-1, 1}


def _looks_like_classes(table: Table, column: int) -> bool:
    sample = table.sample(column)
    values = set(sample)
    if not any(map(is_numeric, values)):
        return True
    whole = all(not value.replace(",", ".").partition(".")[2].strip("0") for value in values)
    return whole and 2 <= len(values) <= max(2, min(_MOST_CLASSES, (len(sample) + 2) // 2))


def _two_labels(table: Table, one: int, other: int) -> InputError:
    return InputError(
        f"{table.place}, line {table.header_line or table.rows[0].line}: the label may be "
        f"{table.title(one)} or {table.title(other)}. "
        f"Pass --label {table.number(one)} or --label {table.number(other)}."
    )
