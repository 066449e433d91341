"""CSV and its relatives: which columns are the features and the label, and their values."""

import math
import re
from collections import Counter
from itertools import pairwise, takewhile

import numpy as np

from refsvm._errors import InputError
from refsvm._io.cells import (
    JOINT,
    TRUTHS,
    is_missing,
    is_numeric,
    not_a_number,
    parse_labels,
    rough_number,
)
from refsvm._io.dataset import Dataset, Layout, Options, ambiguous
from refsvm._io.table import DELIMITER_NAMES, Column, Row, Table
from refsvm._io.table_rows import LABEL_NAMES, find_table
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


def read_delimited(lines: list[str], place: str, options: Options) -> Dataset:
    """Read a table of numeric features, with labels that are numbers or text."""
    table, notes = find_table(lines, place, options.header)
    table.cells(table.rows[0])  # A header of the wrong width is the first thing to report.
    if table.delimiter == "," and not table.names and options.decimal != ".":
        _require_no_cut_numbers(table)
    features, label = _choose_columns(table, options)
    texts = {k: column.cells() for k, column in enumerate(features) if k in options.text_features}
    numeric = [column for k, column in enumerate(features) if k not in texts]
    notation = table.notation([*numeric, label] if label else numeric, options.decimal)

    def read(cell: str, row: Row, column: Column) -> float:
        if (value := TRUTHS.get(cell.strip().lower(), notation.number(cell))) is not None:
            return value
        if options.allows_missing and is_missing(cell):
            return math.nan
        complaint = notation.complaint(cell) or f"{not_a_number(cell)}. {_advice(cell, column)}"
        raise InputError(f"{column.where(row)}: {complaint}")

    X, y, labels = table.numbers(numeric, notation, read), None, label.cells() if label else []
    if label and not (options.may_lack_labels and all(map(is_missing, labels))):
        y = parse_labels(
            labels, notation, lambda k: label.where(table.rows[k]), numeric=options.numeric_labels
        )
    used = {*features, label}
    if unused := [column.title for column in table.columns() if column not in used]:
        notes.append(f"left out {listed(unused, 5)}")
    return Dataset(
        X=np.insert(X, [k - count for count, k in enumerate(texts)], 0, axis=1) if texts else X,
        y=y,
        texts=texts,
        lines=np.array([row.line for row in table.rows], dtype=np.int64),
        source=place,
        format="csv",
        options=options,
        feature_names=tuple(column.name for column in features) if table.names else None,
        delimiter=DELIMITER_NAMES[table.delimiter],
        decimal=notation.decimal,
        header_line=table.header_line,
        label_column=label.index + 1 if label else None,
        label_name=label.name if label and table.names else None,
        label_position=sum(each.index < label.index for each in features) if label else None,
        n_ignored=len(unused),
        notes=tuple(notes),
    )


def _require_no_cut_numbers(table: Table) -> None:
    """Raises if the commas between digits may be decimal marks, which cut each number in two."""
    if any("." in row.joined for row in table.rows):
        return
    samples = [set(column.sample) for column in table.columns()]
    digits = {k for k, cells in enumerate(samples) if all(x.lstrip("-").isdecimal() for x in cells)}
    # Decimals stand in every other column. Tenths take all ten digits, and those of 5,0 only one.
    tenths = {k for k in digits if samples[k] == set("0123456789")}
    are_tenths = len(tenths) > 1 and not any(k - 1 in tenths for k in tenths)
    zeros = [cells == {"0"} for cells in samples]
    are_zeros = table.width > 4 and all(zeros[1:-1:2]) and 4 * sum(zeros) < 3 * table.width
    for k in sorted(k for k in digits if k - 1 in digits and "-" not in "".join(samples[k])):
        # No whole number is written as 05 or -0. But a label may be a code such as 007.
        may_be_codes = k == table.width - 1 and len(samples[k]) <= 9
        is_padded = any(re.match("0[0-9]", x) for x in samples[k]) and not may_be_codes
        if is_padded or "-0" in samples[k - 1] or (are_tenths and k in tenths) or are_zeros:
            raise InputError(
                f"{Column(table, k).where(table.rows[0])}: may hold the decimals of the column "
                "before it. If so, save the table with semicolons or with decimal points. If "
                'every value is a whole number, pass --decimal ".".'
            )


def _advice(cell: str, column: Column) -> str:
    """What to do about a feature's cell that is no number."""
    if column.name and cell.strip() == column.name:
        return "The header is repeated here; drop the row."
    if is_missing(cell) or not column.is_text:
        return "Fill or drop the row; refsvm does not impute."
    return (
        f"Features must be numbers. If this column is the label, pass --label {column.number}; "
        f"to leave it out, pass --ignore {column.number}."
    )


def _choose_columns(table: Table, options: Options) -> tuple[list[Column], Column | None]:
    """The features and the label: by the options, a model's layout, their names or their places."""
    ignored = {_find(table, name, "--ignore") for name in options.ignore}
    sure = {_find(table, name, "--keep") for name in options.keep}  # These are surely features.
    label = None if options.label is None else _find(table, options.label, "--label")
    if label in ignored | sure or ignored & sure:
        raise InputError(f"{table.place}: two of --label, --keep and --ignore name one column.")
    layout, columns = options.layout, table.columns()
    wanted = Counter(layout.feature_names if layout else ())
    sure |= {column for column in columns if column.name and column.name in wanted}
    ignored |= _nameless(columns, ignored | sure | {label})
    kept = [column for column in columns if column not in ignored]
    if layout is not None and layout.feature_names and table.names:
        features = _by_name(table, layout.feature_names, [each for each in kept if each != label])
        return features, label or _label_among(kept, set(features), layout)
    # Where a model's width leaves one way to read the columns, no other is looked for.
    is_open = layout is None or (label is None and len(kept) > layout.n_features)
    label = label or _label(kept, sure, options)
    features = [column for column in kept if column != label]
    if not features:
        raise InputError(
            f"{table.top}: has no column of features. Separate values with commas, semicolons, "
            "tabs or spaces, or write index:value pairs."
        )
    if is_open and not options.precomputed and (layout is not None or len(features) > 1):
        _require_no_identifier(features, sure, options)
    return features, label


def as_exported(name: str) -> str:
    """A column's name as skl2onnx writes it, which is how an ONNX model may know the column."""
    return re.sub(r"[^\w+]|^(?=\d)", "_", name)


def _find(table: Table, name: str, option: str) -> Column:
    """The column with this name, in another case if need be, or else with this number from 1."""
    named = table.columns() if table.names else []
    found = [column for column in named if column.name == name]
    found = found or [each for each in named if each.name.casefold() == name.strip().casefold()]
    if len(found) == 1:
        return found[0]
    if found:
        choices = (f"{option} {column.number}" for column in found[:2])
        raise ambiguous(table.top, f"the name {quoted(name)} appears twice", *choices)
    if name.isdecimal() and len(name) < 10 and 1 <= int(name) <= table.width:
        return Column(table, int(name) - 1)
    names = f"one of {listed(list(map(quoted, table.names)))}, or " if named else ""
    raise InputError(
        f"{table.place}: has no column {quoted(name)}{'' if named else ', and no header'}. "
        f"Give {option} {names}a number from 1 to {table.width:,}."
    )


def _nameless(columns: list[Column], settled: set[Column | None]) -> set[Column]:
    """Nameless columns that are empty, and the row names that pandas and R write first."""
    found, is_leading = set(), any(column.name for column in columns)
    for column in columns:
        if not NAMELESS.fullmatch(column.name):
            is_leading = False
        elif column not in settled:
            if is_leading and any(is_numeric(x) and not x.isdecimal() for x in column.sample):
                raise _feature_or_not(column, "has no name")
            if is_leading or not (any(column.sample) or any(column.cells())):
                found.add(column)
    return found


def _by_name(table: Table, wanted: tuple[str, ...], kept: list[Column]) -> list[Column]:
    """The columns that a model names. A name may repeat if they stand in the model's order."""
    needed = Counter(wanted)
    names = {each: each.name if each.name in needed else as_exported(each.name) for each in kept}
    columns = [column for column in kept if names[column] in needed]
    if tuple(names[column] for column in columns) == wanted:
        return columns
    found, by_name = Counter(names.values()), {name: column for column, name in names.items()}
    for name in wanted:
        if found[name] != 1 or needed[name] != 1:
            raise InputError(
                f"{table.top}: has {counted(found[name], 'column')} named {quoted(name)}, and the "
                f"model was trained on {needed[name]}. Name the columns as in the training file."
            )
    return [by_name[name] for name in wanted]


def _label_among(kept: list[Column], features: set[Column], layout: Layout) -> Column | None:
    """The label among the columns that are left once a model's features are found by name."""
    rest = [column for column in kept if column not in features]
    if layout.label_name is not None:
        return next((column for column in rest if column.name == layout.label_name), None)
    rest = [column for column in rest if not IDENTIFIER_NAME.fullmatch(column.name)]
    return rest[0] if len(rest) == 1 else _named_label(rest)


def _label(kept: list[Column], sure: set[Column], options: Options) -> Column | None:
    """The label's column where no option names it."""
    layout, free = options.layout, [column for column in kept if column not in sure]
    spare, named = 1 if layout is None else len(kept) - layout.n_features, _named_label(free)
    # In new data with no column to spare, "y" is a coordinate, but "label" is still no feature.
    if named and (spare > 0 or named.name.lower() != "y"):
        return named
    if not free or spare <= 0:
        return None
    if layout is None and options.needs_labels:
        return _label_at_an_end(free, options)
    if layout is None:
        _require_no_label(kept, sure)
        return None
    if spare == 1 and not layout.n_ignored:
        place = layout.label_position
        label = _label_at_an_end(free, options) if place is None else kept[place]
        if not options.classes or _holds_classes(label, options):
            return label
    raise InputError(
        f"{kept[0].table.top}: uses {counted(len(kept), 'column')}, and the model has "
        f"{counted(layout.n_features, 'feature')}. "
        "Say what the others are with --label and --ignore."
    )


def _named_label(columns: list[Column]) -> Column | None:
    """The column that is named like a label. Raises if another has as good a claim."""
    named = [column for column in columns if column.name.lower() in LABEL_NAMES]
    if named and "x" in map(str.lower, named[0].table.names):
        named = [column for column in named if column.name.lower() != "y"]
    clear = [column for column in named if column.name.lower() not in _ALSO_FEATURE_NAMES]
    rivals = clear or named
    if not clear and named and columns[-1] not in named and _classes_in(columns[-1]):
        rivals = [*named, columns[-1]]
    if len(rivals) > 1:
        raise _two_labels(rivals[0], rivals[1])
    return rivals[0] if rivals else None


def _label_at_an_end(columns: list[Column], options: Options) -> Column:
    """The end that alone holds a model's classes, or else the last, unless that is in doubt."""
    first, last = columns[0], columns[-1]
    fitting = [column for column in (first, last) if _holds_classes(column, options)]
    if first == last or len(fitting) == 1:
        return fitting[0] if fitting else last
    if doubt := _doubt_about_last(last):
        raise ambiguous(last.where(last.table.rows[0]), doubt, "--label and the label's column")
    if _first_is_rival(columns, options):
        raise _two_labels(first, last)
    return last


def _holds_classes(column: Column, options: Options) -> bool:
    """Text can be no feature, so it counts as a class even if the model has not seen it."""
    known, numbers = set(options.classes), filter(is_numeric, set(column.sample))
    return bool(known) and all(cell in known or rough_number(cell) in known for cell in numbers)


def _doubt_about_last(last: Column) -> str | None:
    """Why the last column may not be the label, whatever the others hold."""
    table, sample = last.table, last.sample
    if sample and all(map(_PAIR.fullmatch, sample)):
        return f"{quoted(sample[0])} looks like a damaged index:value pair, not a label"
    if len(set(sample)) == len(sample) and (
        (len(sample) >= 10 and _counts_rows(last))
        or (len(sample) > _MOST_CLASSES and last.is_text)
        or IDENTIFIER_NAME.fullmatch(last.name)
    ):
        return "the last column has another name or number for every row, as an identifier does"
    before = Column(table, last.index - 1)
    if before.index and all(cell.lower() in TRUTHS for cell in sample + before.sample):
        return "this column and the one before it hold True and False, as dummy features do"
    ends_empty = table.rows[0].joined.rstrip(" ").endswith(JOINT) and table.delimiter != " "
    if ends_empty and not table.names and not _classes_in(last):
        return "an empty column follows this one, so the labels may be missing"
    return None


def _first_is_rival(columns: list[Column], options: Options) -> bool:
    """Whether the first column fits as the label no worse than the last."""
    first, last, table = columns[0], columns[-1], columns[0].table
    if last.is_text:
        return False  # Text cannot be a feature.
    stems = [re.sub(r"[0-9]+", "0", column.name) for column in columns]
    if "0" in stems[-1] and stems[0] != stems[-2] == stems[-1]:
        return True  # The last is one of a series such as x1, x2, and the first is not.
    at_first, at_last = _classes_in(first), _classes_in(last)
    if not at_last:
        # A target of another scale may stand in front of features that share one.
        top = table.cells(table.rows[0])
        odd = [column for column in columns[:9] if last.is_unlike(top[column.index].strip())]
        return bool(at_first) or (not table.names and len(columns) > 4 and odd == [first])
    is_in_series = "0" in stems[0] and stems[0] == stems[1] != stems[-1]
    if not at_first or is_in_series or stems[-1].lower() in _NAMES_OF_OUTCOMES:
        return False
    if options.has_two_classes and len(at_first) > len(at_last) == 2 and at_last <= {-1, 0, 1, 2}:
        return False  # A problem of two classes has no third.
    return 2 * len(at_first) <= len(first.sample) or at_first == {-1, 1}  # Classes recur.


def _classes_in(column: Column) -> set[float] | set[str]:
    """The column's values, if they could be classes: text, or a few whole numbers."""
    if column.is_text:
        return set(column.sample)
    values = set(map(rough_number, set(column.sample)))
    is_few = 2 <= len(values) <= max(2, min(_MOST_CLASSES, (len(column.sample) + 2) // 2))
    return values if is_few and column.is_whole else set()


def _require_no_label(kept: list[Column], sure: set[Column]) -> None:
    """Where a problem has no labels, a first or last column of a few classes may still be one."""
    for column, inner in [(kept[-1], kept[-2]), (kept[0], kept[1])] if len(kept) > 1 else []:
        values, others = set(column.sample), _classes_in(inner)
        is_few = len(values) <= min(10, len(column.sample) / 2) and column.is_whole
        stands_out = not others or len(others) > len(values)
        # A column of zeros changes no result, whichever it is.
        if column not in sure and is_few and stands_out and any(map(rough_number, values)):
            doubt = f"{column.title} has few values, so it may be a label or a feature"
            choices = f"--label {column.number}", f"--keep {column.number}"
            raise ambiguous(column.table.top, doubt, *choices)


def _require_no_identifier(features: list[Column], sure: set[Column], options: Options) -> None:
    """Raises if a feature could as well be there to tell the rows apart."""
    first, table = features[0], features[0].table
    # A spare column beside a regression's features fits as a target, whatever it holds.
    fewest = 2 if options.layout is not None and not options.classes else 5
    for column in (each for each in features if each not in sure):
        if IDENTIFIER_NAME.fullmatch(column.name) and column.is_whole:
            raise _feature_or_not(column, "is named like an identifier")
        if len(table.rows) >= fewest and _counts_rows(column):
            raise _feature_or_not(column, "numbers the rows")
    # The first few columns of whole numbers may be the levels of an index.
    leading = takewhile(lambda column: column.is_whole, features[:-1][:3])
    levels = [[*map(rough_number, column.sample)] for column in leading]
    if first in sure or not levels or len(table.rows) < 10:
        return
    # These are the shares of distinct values. A wide range makes them high in features too.
    share, beside, *_ = [len(set(level)) / len(level) for level in levels] + [0]
    stands_out = not table.names and (share == 1 > beside or beside < 0.7)
    if share > 0.9 and (stands_out or _WEAK_IDENTIFIER_NAME.fullmatch(first.name)):
        raise _feature_or_not(first, "has another whole number in nearly every row")
    keys = list(zip(*levels, strict=False))
    for depth in range(2, len(levels) + 1):
        if share < 1 and all(a[:depth] < b[:depth] for a, b in pairwise(keys)):
            raise _feature_or_not(
                first, "sorts the rows together with the next", *features[1:depth]
            )


def _counts_rows(column: Column) -> bool:
    """Whether the column holds a run of whole numbers, none negative, each once, in any order."""
    if len(set(column.sample)) < len(column.sample) or not column.is_whole:
        return False
    if np.ptp([*map(rough_number, column.sample)] or 0) >= len(column.table.rows):
        return False
    values = sorted(map(rough_number, column.cells()))
    return values[0] >= 0 and all(later - earlier == 1 for earlier, later in pairwise(values))


def _feature_or_not(column: Column, cause: str, *others: Column) -> InputError:
    doubt = f"{column.title} {cause}, so it may or may not be a feature"
    ignoring = " ".join(f"--ignore {each.number}" for each in (column, *others))
    return ambiguous(column.table.top, doubt, ignoring, f"--keep {column.number}")


def _two_labels(one: Column, other: Column) -> InputError:
    doubt = f"the label may be {one.title} or {other.title}"
    return ambiguous(one.table.top, doubt, f"--label {one.number}", f"--label {other.number}")
