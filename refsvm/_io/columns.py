"""Which of a table's columns are features, which is the label, and which are neither."""

import re
from collections import Counter
from itertools import pairwise, takewhile

import numpy as np

from refsvm._errors import InputError
from refsvm._io.cells import TRUTHS, is_missing, is_numeric, rough_number
from refsvm._io.dataset import Layout, Options, ambiguous
from refsvm._io.table import JOINT, LABEL_NAMES, Table, is_unlike
from refsvm._text import counted, listed, quoted

NAMELESS = re.compile(r"|Unnamed: [0-9]+(?:\.[0-9]+)*|\.\.\.[0-9]+")
"""No name, or what pandas and R's readr make of none when they read an index back."""
IDENTIFIER_NAME = re.compile(
    r"(?i:#|idx|index|(__index_)?level_\d+_*|n[or]\.?|obs|row[ _.]?(no|num|number|names?)?"
    r"|(.*[\W_])?id|id[\W_].*)|.*[a-z]I[dD]"
)
_WEAK_IDENTIFIER_NAME = re.compile(r"(?i).*(id|no|nr|num|number|code|key|pk|seqn?)\.?")
"""Features have such names too, so they count only in a first column of nearly unique values."""

_ALSO_FEATURE_NAMES = ("class", "y")
_NAMES_OF_OUTCOMES = ("outcome", "result", "response", "species", "diagnosis", "category", "kind")
_MOST_CLASSES = 30
_PAIR = re.compile(r"\S*:[+-]?[0-9.,]+")


def choose_columns(table: Table, options: Options) -> tuple[list[int], int | None]:
    """The features and the label, from 0: by the options, a model's layout, names or position."""
    ignored = {_find(table, name, "--ignore") for name in options.ignore}
    sure = {_find(table, name, "--keep") for name in options.keep}
    label = None if options.label is None else _find(table, options.label, "--label")
    if label in ignored | sure or ignored & sure:
        raise InputError(f"{table.place}: two of --label, --keep and --ignore name one column.")
    layout = options.layout
    wanted = (layout.feature_names if layout else None) or ()
    sure |= {column for column, name in enumerate(table.names) if name and name in wanted}
    ignored |= _nameless_columns(table, ignored | sure | {label})
    kept = [column for column in range(table.width) if column not in ignored]
    if layout is not None and wanted and table.names:
        features = _by_name(table, wanted, [column for column in kept if column != label])
        rest = sorted({*kept} - {*features})
        return features, _label_among(table, rest, layout) if label is None else label
    # Where a model's width leaves one way to read the columns, no other is looked for.
    is_open = layout is None or (label is None and len(kept) > layout.n_features)
    if label is None and kept:
        label = _label(table, kept, sure, options)
    features = [column for column in kept if column != label]
    if not features:
        raise InputError(
            f"{table.top}: has no column of features. Separate values with commas, semicolons, "
            "tabs or spaces, or write index:value pairs."
        )
    if is_open and not options.precomputed and (layout is not None or len(features) > 1):
        _require_no_identifier(table, features, sure, options)
    return features, label


def _find(table: Table, name: str, option: str) -> int:
    """The column with this name, or else with this number from 1."""
    names = table.names
    found = [column for column, other in enumerate(names) if other == name] or [
        column for column, other in enumerate(names) if other.casefold() == name.strip().casefold()
    ]
    if len(found) == 1:
        return found[0]
    if found:
        choices = (f"{option} {table.number(column)}" for column in found[:2])
        raise ambiguous(table.top, f"the name {quoted(name)} appears twice", *choices)
    if name.isdecimal() and len(name) < 10 and 1 <= int(name) <= table.width:
        return int(name) - 1
    named = f"one of {listed(list(map(quoted, names)))}, or " if names else ""
    raise InputError(
        f"{table.place}: has no column {quoted(name)}{'' if names else ', and no header'}. "
        f"Give {option} {named}a number from 1 to {table.width:,}."
    )


def _nameless_columns(table: Table, settled: set[int | None]) -> set[int]:
    """Nameless columns that are empty, and the row names that pandas and R write first."""
    found, is_leading = set(), any(table.names)
    for column in range(table.width):
        is_nameless = bool(NAMELESS.fullmatch(table.name(column)))
        is_leading = is_leading and is_nameless
        if not is_nameless or column in settled:
            continue
        if (not any(sample := table.sample(column)) and not any(table.column(column))) or (
            is_leading and all(cell.isdecimal() or not is_numeric(cell) for cell in sample)
        ):
            found.add(column)
        elif is_leading:
            raise _feature_or_not(table, column, "has no name")
    return found


def as_exported(name: str) -> str:
    """A column's name as skl2onnx writes it, which is how an ONNX model may know the column."""
    return re.sub(r"[^\w+]|^(?=\d)", "_", name)


def _by_name(table: Table, wanted: tuple[str, ...], kept: list[int]) -> list[int]:
    needed = Counter(wanted)
    names = {column: table.names[column] for column in kept}
    names = {c: n if n in needed else as_exported(n) for c, n in names.items()}
    columns = [column for column in kept if names[column] in needed]
    if tuple(names[column] for column in columns) == wanted:
        return columns
    found, position = Counter(names.values()), {name: column for column, name in names.items()}
    for name in wanted:
        if found[name] != 1 or needed[name] != 1:
            raise InputError(
                f"{table.top}: has {counted(found[name], 'column')} named {quoted(name)}, and the "
                f"model was trained on {needed[name]}. Name the columns as in the training file."
            )
    return [position[name] for name in wanted]


def _require_no_identifier(
    table: Table, features: list[int], sure: set[int], options: Options
) -> None:
    """Raises if a feature could as well be there to tell the rows apart."""
    # A spare column beside a regression's features fits as a target, whatever it holds.
    fewest = 2 if options.layout is not None and not options.classes else 5
    for column in (each for each in features if each not in sure):
        if IDENTIFIER_NAME.fullmatch(table.name(column)) and _is_whole(table, column):
            raise _feature_or_not(table, column, "is named like an identifier")
        if len(table.rows) >= fewest and _counts_rows(table, column):
            raise _feature_or_not(table, column, "numbers the rows")
    leading = takewhile(lambda column: _is_whole(table, column), features[:-1][:3])
    first, levels = features[0], [[*map(rough_number, table.sample(c))] for c in leading]
    if first in sure or not levels or len(table.rows) < 10:
        return
    # These are the shares of distinct values. A wide range makes them high in features too.
    share, beside, *_ = [len(set(level)) / len(level) for level in levels] + [0]
    stands_out = not table.names and (share == 1 > beside or beside < 0.7)
    if share > 0.9 and (stands_out or _WEAK_IDENTIFIER_NAME.fullmatch(table.name(first))):
        raise _feature_or_not(table, first, "has another whole number in nearly every row")
    keys = list(zip(*levels, strict=False))
    for depth in range(2, len(levels) + 1):
        if share < 1 and all(a[:depth] < b[:depth] for a, b in pairwise(keys)):
            more = "".join(f" --ignore {table.number(column)}" for column in features[1:depth])
            raise _feature_or_not(table, first, "sorts the rows together with the next", more)


def _feature_or_not(table: Table, column: int, cause: str, more: str = "") -> InputError:
    doubt = f"{table.title(column)} {cause}, so it may or may not be a feature"
    number = table.number(column)
    return ambiguous(table.top, doubt, f"--ignore {number}{more}", f"--keep {number}")


def _counts_rows(table: Table, column: int) -> bool:
    """Whether the column holds a run of whole numbers from 0 up, each once, in any order."""
    if len(set(sample := table.sample(column))) < len(sample) or not _is_whole(table, column):
        return False
    if np.ptp([*map(rough_number, sample)] or 0) >= len(table.rows):
        return False
    values = sorted(map(rough_number, table.column(column)))
    return values[0] >= 0 and all(later - earlier == 1 for earlier, later in pairwise(values))


def _label_among(table: Table, rest: list[int], layout: Layout) -> int | None:
    """The label among the columns that are left once a model's features are found by name."""
    if (name := layout.label_name) is not None:
        return next((column for column in rest if table.names[column] == name), None)
    rest = [column for column in rest if not IDENTIFIER_NAME.fullmatch(table.names[column])]
    return rest[0] if len(rest) == 1 else _named_label(table, rest)


def _label(table: Table, kept: list[int], sure: set[int], options: Options) -> int | None:
    """The label's column where no option names it. `sure` columns are features."""
    layout, free = options.layout, [column for column in kept if column not in sure]
    named = _named_label(table, free)
    spare = 1 if layout is None else len(kept) - layout.n_features
    if not free or (named is not None and (spare > 0 or table.names[named].lower() != "y")):
        return named
    if layout is None and not options.needs_labels:
        _require_no_label(table, kept, sure)
        return None
    if layout is None:
        return _label_of_classes(table, free, options)
    if spare <= 0:
        return None
    place = layout.label_position
    is_placed = place is not None and place < len(kept)
    if spare == 1 and not layout.n_ignored:
        label = kept[place or 0] if is_placed else _label_of_classes(table, free, options)
        if not options.classes or _holds_classes(table, label, options):
            return label
    raise InputError(
        f"{table.top}: uses {counted(len(kept), 'column')}, and the model has "
        f"{counted(layout.n_features, 'feature')}. "
        "Say what the others are with --label and --ignore."
    )


def _named_label(table: Table, kept: list[int]) -> int | None:
    """The column that is named like a label. Raises if another has as good a claim."""
    names = {column: table.name(column).lower() for column in kept}
    named = [column for column in kept if names[column] in LABEL_NAMES]
    if "x" in map(str.lower, table.names):
        named = [column for column in named if names[column] != "y"]
    clear = [column for column in named if names[column] not in _ALSO_FEATURE_NAMES]
    rivals = clear or named
    if not clear and named and kept[-1] not in named and _classes_in(table, kept[-1]):
        rivals = [*named, kept[-1]]
    if len(rivals) > 1:
        raise _two_labels(table, rivals[0], rivals[1])
    return rivals[0] if rivals else None


def _label_of_classes(table: Table, kept: list[int], options: Options) -> int:
    """The one of the first and the last column that holds a model's classes, if that tells."""
    fitting = [column for column in (kept[0], kept[-1]) if _holds_classes(table, column, options)]
    return fitting[0] if len(fitting) == 1 else _label_at_an_end(table, kept, options)


def _holds_classes(table: Table, column: int, options: Options) -> bool:
    cells = {cell for cell in table.sample(column) if not is_missing(cell)}
    known = {*options.classes}
    # Text can be no feature, so it is the label even if the model has not seen it.
    return bool(known) and all(
        c in known or not is_numeric(c) or rough_number(c) in known for c in cells
    )


def _label_at_an_end(table: Table, kept: list[int], options: Options) -> int:
    """The last column. Raises if the first fits as well, or if the last does not fit."""
    first, last = kept[0], kept[-1]
    if first == last:
        return last
    if doubt := _doubt_about_last(table, last):
        raise ambiguous(
            table.where(table.rows[0].line, last), doubt, "--label and the label's column"
        )
    if _is_rival(table, kept, options):
        raise _two_labels(table, first, last)
    return last


def _is_rival(table: Table, kept: list[int], options: Options) -> bool:
    """Whether the first column fits as the label no worse than the last."""
    first, last = kept[0], kept[-1]
    if not any(map(is_numeric, table.sample(last))):
        return False  # Text cannot be a feature.
    stems = [re.sub(r"[0-9]+", "0", table.name(column)) for column in kept]
    if "0" in stems[-1] and stems[0] != stems[-2] == stems[-1]:
        return True  # The last is one of a series such as x1, x2, and the first is not.
    ours, theirs = _classes_in(table, last), _classes_in(table, first)
    if not ours:
        # A target of another scale may stand in front of features that share one.
        top = table.cells(table.rows[0])
        odd = [column for column in kept[:9] if is_unlike(top[column].strip(), table.sample(last))]
        return bool(theirs) or (not table.names and len(kept) > 4 and odd == [first])
    is_feature = (
        ("0" in stems[0] and stems[0] == stems[1] != stems[-1])
        or stems[-1].lower() in _NAMES_OF_OUTCOMES
        # Classes recur, and a problem of two classes has no third.
        or (2 * len(theirs) > len(table.sample(first)) and theirs != {-1, 1})
        or (options.has_two_classes and len(theirs) > len(ours) == 2 and ours <= {-1, 0, 1, 2})
    )
    return bool(theirs) and not is_feature


def _doubt_about_last(table: Table, last: int) -> str | None:
    """Why the last column may not be the label, whatever the others hold."""
    sample = table.sample(last)
    if sample and all(map(_PAIR.fullmatch, sample)):
        return f"{quoted(sample[0])} looks like a damaged index:value pair, not a label"
    is_text = len(sample) > _MOST_CLASSES and not any(map(is_numeric, sample))
    is_counter = len(sample) >= 10 and _counts_rows(table, last)
    if len(set(sample)) == len(sample) and (
        is_text or is_counter or IDENTIFIER_NAME.fullmatch(table.name(last))
    ):
        return "the last column has another name or number for every row, as an identifier does"
    if last > 1 and all(cell.lower() in TRUTHS for cell in sample + table.sample(last - 1)):
        return "this column and the one before it hold True and False, as dummy features do"
    ends_empty = table.rows[0].text.rstrip(" ").endswith(JOINT) and table.delimiter != " "
    if ends_empty and not table.names and not _classes_in(table, last):
        return "an empty column follows this one, so the labels may be missing"
    return None


def _require_no_label(table: Table, kept: list[int], sure: set[int]) -> None:
    """Where a problem has no labels, a first or last column of a few classes may still be one."""
    for column, inner in ((kept[-1], kept[-2:][0]), (kept[0], kept[:2][-1])):
        values, others = set(table.sample(column)), _classes_in(table, inner)
        # A column of zeros changes no result, whichever it is.
        is_few = len(values) <= min(10, len(table.sample(column)) / 2) and any(
            map(rough_number, values)
        )
        stands_out = not others or len(others) > len(values)
        if column not in {inner, *sure} and is_few and stands_out and _is_whole(table, column):
            doubt = f"{table.title(column)} has few values, so it may be a label or a feature"
            number = table.number(column)
            raise ambiguous(table.top, doubt, f"--label {number}", f"--keep {number}")


def _is_whole(table: Table, column: int) -> bool:
    return all(rough_number(cell).is_integer() for cell in set(table.sample(column)))


def _classes_in(table: Table, column: int) -> set[float | str]:
    """The column's values, if they could be classes: text, or a few whole numbers."""
    sample = table.sample(column)
    if not any(map(is_numeric, set(sample))):
        return set(sample)
    values: set[float | str] = set(map(rough_number, set(sample)))
    is_few = 2 <= len(values) <= max(2, min(_MOST_CLASSES, (len(sample) + 2) // 2))
    return values if is_few and _is_whole(table, column) else set()


def _two_labels(table: Table, one: int, other: int) -> InputError:
    doubt = f"the label may be {table.title(one)} or {table.title(other)}"
    return ambiguous(table.top, doubt, *(f"--label {table.number(each)}" for each in (one, other)))
