"""Which of a table's columns are features, and which is the label."""

import re
from collections import Counter
from typing import NamedTuple

from refsvm._errors import InputError
from refsvm._io.cells import is_numeric
from refsvm._io.dataset import Layout, Options
from refsvm._io.label_column import guess_label, named_label
from refsvm._io.table import Table
from refsvm._text import counted, listed, quoted

_NAMELESS = re.compile(r"|Unnamed: 0(?:\.[0-9]+)*")
"""No name, or what pandas makes of none when it reads its own index back."""


class Columns(NamedTuple):
    """Positions in the table, from 0."""

    features: list[int]
    label: int | None


def choose_columns(table: Table, options: Options) -> Columns:
    """Choose by the options, then by a model's layout, then by names, then by position."""
    ignored = {_find(table, name, "--ignore") for name in options.ignore}
    label = None if options.label is None else _find(table, options.label, "--label")
    layout = options.layout
    wanted = (layout.feature_names if layout else None) or ()
    ignored |= _blank_columns(table, ignored | {label}, wanted)
    if label in ignored:
        raise InputError(f"{table.place}: --label and --ignore name the same column.")
    kept = [column for column in range(table.width) if column not in ignored]
    if layout is not None and wanted and table.names:
        features = _by_name(table, wanted, [c for c in kept if c != label])
        rest = sorted({*kept} - {*features})
        if label is None and layout.label_name is None:  # the model was solved on a data frame
            label = rest[0] if len(rest) == 1 else named_label(table, rest) if rest else None
        elif label is None:
            label = next((c for c in kept if table.names[c] == layout.label_name), None)
    else:
        if label is None and kept:
            find = guess_label if options.needs_labels else named_label
            label = _label_for(table, kept, layout) if layout else find(table, kept)
        features = [column for column in kept if column != label]
    if not features:
        raise InputError(
            f"{table.place}, line {table.rows[0].line}: has no column of features. Separate "
            "values with commas, semicolons, tabs or spaces, or write index:value pairs."
        )
    return Columns(features, label)


def _find(table: Table, name: str, option: str) -> int:
    """The column with this name, or else with this number from 1."""
    names = table.names
    found = [column for column, other in enumerate(names) if other == name] or [
        column for column, other in enumerate(names) if other.casefold() == name.strip().casefold()
    ]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(
            f"{table.where(table.header_line or 1, found[1])}: the name appears twice. "
            f"Give {option} the column's number: {' or '.join(map(table.number, found[:2]))}."
        )
    if name.isdecimal() and len(name) < 10 and 1 <= int(name) <= table.width:
        return int(name) - 1
    choices = f"one of {listed(list(map(quoted, names)))}, or " if names else ""
    raise InputError(
        f"{table.place}: has no column {quoted(name)}{'' if names else ', and no header'}. "
        f"Give {option} {choices}a number from 1 to {table.width:,}."
    )


def _blank_columns(table: Table, settled: set[int | None], wanted: tuple[str, ...]) -> set[int]:
    """Nameless columns that are empty, and the row names that pandas and R write first."""
    blank, is_leading = set(), bool(table.names)
    for column in range(table.width):
        name = table.name(column)
        is_nameless = bool(_NAMELESS.fullmatch(name)) and not (name and name in wanted)
        is_leading = is_leading and is_nameless
        if not is_nameless or column in settled:
            continue
        if not any(sample := table.sample(column)):
            if not any(table.cells(row)[column].strip() for row in table.rows):
                blank.add(column)
        elif is_leading and (name or not column):
            if not all(cell.isdecimal() or not is_numeric(cell) for cell in sample):
                raise InputError(
                    f"{table.where(table.header_line or 1, column)}: has no name, so it may hold "
                    "row names or a feature. "
                    f"Give it a name, or pass --ignore {table.number(column)}."
                )
            blank.add(column)
    return blank


def _by_name(table: Table, wanted: tuple[str, ...], kept: list[int]) -> list[int]:
    needed = Counter(wanted)
    columns = [column for column in kept if table.names[column] in needed]
    names = tuple(table.names[column] for column in columns)
    if names == wanted:
        return columns
    found, position = Counter(names), dict(zip(names, columns, strict=True))
    for name in wanted:
        if found[name] != 1 or needed[name] != 1:
            raise InputError(
                f"{table.place}, line {table.header_line}: has {counted(found[name], 'column')} "
                f"named {quoted(name)}, and the model was trained on {needed[name]}. "
                "Name and order the columns as in the training file."
            )
    return [position[name] for name in wanted]


def _label_for(table: Table, kept: list[int], layout: Layout) -> int | None:
    """The label of new data that cannot be matched by name, if it has one."""
    if (named := named_label(table, kept)) is not None and (
        len(kept) > layout.n_features or table.names[named].lower() != "y"
    ):
        return named
    if len(kept) <= layout.n_features:
        return None
    if len(kept) > layout.n_features + 1 or layout.n_ignored:
        raise InputError(
            f"{table.place}, line {table.rows[0].line}: uses {counted(len(kept), 'column')}, and "
            f"the model has {counted(layout.n_features, 'feature')}. Say what the others are "
            "with --label and --ignore."
        )
    if layout.label_position is None or not 0 <= layout.label_position < len(kept):
        return guess_label(table, kept)
    return kept[layout.label_position]
