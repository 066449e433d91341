"""Which of a table's columns are features, and which is the label."""

from __future__ import annotations

from dataclasses import dataclass

from refsvm._errors import InputError
from refsvm._io.cells import is_numeric
from refsvm._io.dataset import Layout, Options
from refsvm._io.label_column import guess_label, named_label
from refsvm._io.table import Table
from refsvm._text import counted, quoted

_ROW_NAME_HEADERS = ("", "Unnamed: 0")
_IDENTIFIER_HEADERS = ("id", "index", "#", "row")


@dataclass(frozen=True)
class Columns:
    """Positions in the table, from 0."""

    features: list[int]
    label: int | None
    notes: tuple[str, ...]


def choose_columns(table: Table, options: Options) -> Columns:
    """Choose by the options, then by a model's layout, then by names, then by position."""
    ignored = {_find(table, name, "--ignore") for name in options.ignore}
    label = None if options.label is None else _find(table, options.label, "--label")
    ignored |= _blank_columns(table) - {label}
    if label in ignored:
        raise InputError(f"{table.place}: --label and --ignore name the same column.")
    kept = [column for column in range(table.width) if column not in ignored]
    layout = options.layout
    if layout is not None and layout.feature_names and table.names:
        features = _by_name(table, layout.feature_names, [c for c in kept if c != label])
        if label is None:
            label = next((c for c in kept if table.names[c] == layout.label_name), None)
    else:
        if label is None and kept:
            label = _label_for(table, kept, layout) if layout else guess_label(table, kept)
        features = [column for column in kept if column != label]
    if not features:
        raise InputError(
            f"{table.place}, line {table.rows[0].line}: has no column of features. Separate "
            "values with commas, semicolons, tabs or spaces, or write index:value pairs."
        )
    return Columns(features, label, _notes(table, features, label))


def _find(table: Table, name: str, option: str) -> int:
    """The column with this name, or else with this number from 1."""
    names = table.names or ()
    found = [column for column, other in enumerate(names) if other == name] or [
        column for column, other in enumerate(names) if other.casefold() == name.strip().casefold()
    ]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(
            f"{table.where(table.header_line or 1, found[1])}: the name appears twice. "
            f"Give {option} the column's number."
        )
    if name.isdecimal() and len(name) < 10 and 1 <= int(name) <= table.width:
        return int(name) - 1
    known = ", ".join(map(quoted, names[:12])) + (", ..." if len(names) > 12 else "")
    choices = f"one of {known}, or " if names else ""
    raise InputError(
        f"{table.place}: has no column {quoted(name)}{'' if names else ', and no header'}. "
        f"Give {option} {choices}a number from 1 to {table.width:,}."
    )


def _blank_columns(table: Table) -> set[int]:
    """Nameless columns that are empty, and the row names that pandas and R write first."""
    blank = set()
    for column in range(table.width):
        name = table.names[column] if table.names else ""
        if name not in _ROW_NAME_HEADERS:
            continue
        sample = table.sample(column)
        if not any(sample):
            if not any(table.cells(row)[column].strip() for row in table.rows):
                blank.add(column)
        elif table.names and column == 0 and all(map(_may_name_a_row, sample)):
            blank.add(column)
        elif table.names and column == 0:
            raise InputError(
                f"{table.where(table.header_line or 1, 0)}: has no name, so it may hold row "
                "names or a feature. Give it a name, or pass --ignore 1."
            )
    return blank


def _may_name_a_row(cell: str) -> bool:
    return cell.isdecimal() or not is_numeric(cell)


def _by_name(table: Table, wanted: tuple[str, ...], kept: list[int]) -> list[int]:
    names = table.names or ()
    if tuple(names[column] for column in kept if names[column] in wanted) == wanted:
        return [column for column in kept if names[column] in wanted]
    positions: dict[str, list[int]] = {}
    for column in kept:
        positions.setdefault(names[column], []).append(column)
    for name in wanted:
        found = len(positions.get(name, ()))
        if found != 1 or wanted.count(name) > 1:
            raise InputError(
                f"{table.place}, line {table.header_line}: has {counted(found, 'column')} named "
                f"{quoted(name)}, and the model was trained on {wanted.count(name)}. "
                "Name and order the columns as in the training file."
            )
    return [positions[name][0] for name in wanted]


def _label_for(table: Table, kept: list[int], layout: Layout) -> int | None:
    """The label of new data that cannot be matched by name, if it has one."""
    if (named := named_label(table, kept)) is not None and (
        len(kept) > layout.n_features or (table.names or ())[named].lower() != "y"
    ):
        return named
    if len(kept) <= layout.n_features:
        return None
    if len(kept) > layout.n_features + 1 or layout.n_ignored:
        raise InputError(
            f"{table.place}, line {table.rows[0].line}: has {counted(len(kept), 'column')}, and "
            f"the model has {counted(layout.n_features, 'feature')}. Say what the others are "
            "with --label and --ignore."
        )
    if layout.label_position is None or not 0 <= layout.label_position < len(kept):
        return guess_label(table, kept)
    return kept[layout.label_position]


def _notes(table: Table, features: list[int], label: int | None) -> tuple[str, ...]:
    notes = []
    unused = sorted(set(range(table.width)) - {label, *features})
    if unused:
        more = f" and {len(unused) - 5:,} more" if len(unused) > 5 else ""
        notes.append(f"left out {', '.join(map(table.title, unused[:5]))}{more}")
    for column in features:
        if table.names and table.names[column].lower() in _IDENTIFIER_HEADERS:
            notes.append(f"{table.title(column)} is used as a feature (--ignore leaves it out)")
    return tuple(notes)
