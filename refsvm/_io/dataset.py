"""A data file as it was read, and what a saved model remembers of its columns.

Every reader has one policy. It lists the readings that fit the file, and takes the only one. If
several fit and give different data, it raises `ambiguous`, with the options that settle it.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from refsvm._errors import InputError
from refsvm._io.matrices import stored_alike, widened
from refsvm._text import counted, quoted
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices, Labels


def ambiguous(where: str, doubt: str, *options: str) -> InputError:
    """The refusal of a file that several readings fit, with an option for each."""
    return InputError(f"{where}: {doubt}. Pass {' or '.join(options)}.")


@dataclass(frozen=True)
class Layout:
    """The columns of training data, which new data must be brought to."""

    n_features: int
    first_index: int | None = None
    """The index at which svmlight data starts counting. It is None for a table or an array."""
    feature_names: tuple[str, ...] | None = None
    label_name: str | None = None
    label_position: int | None = None
    """How many of a table's features stand before its label."""
    n_ignored: int = 0
    precomputed: bool = False
    serials: tuple[int, ...] | None = None
    """The kernel's column (from 1) for each training row. None keeps every column."""


@dataclass(frozen=True)
class Options:
    """What the caller has settled. docs/data-files.md explains those that are flags."""

    label: str | None = None
    header: bool | None = None
    decimal: str | None = None
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    first_index: int | None = None
    encoding: str | None = None
    precomputed: bool = False
    numeric_labels: bool = False
    """Whether a label such as 007 is a number, and not text."""
    needs_labels: bool = True
    """Without this, a table has a label only where `label`, or the column's name, says so."""
    layout: Layout | None = None
    """The layout of a model's training data. Labels are then optional, and X starts with the
    model's features in the model's order."""
    classes: Collection[object] = ()
    """The model's classes, by which a column of labels is known."""
    has_two_classes: bool = False
    """Whether the problem to be solved has exactly two classes."""
    text_features: Collection[int] = ()
    """The places, among the layout's features, of those that a pipeline takes as text."""
    allows_missing: bool = False
    """Whether a missing number is NaN, for a pipeline that fills it in."""

    @property
    def may_lack_labels(self) -> bool:
        return self.layout is not None or not self.needs_labels


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features, labels, and how they were read."""

    X: FloatMatrix
    """For a precomputed kernel, column j belongs to training row j."""
    y: Labels | None
    """The labels are float64 or text. They are None if the file has none, and none are needed."""
    lines: Indices
    """The line of the file (in .npz, the row of the array), from 1, on which each row starts."""
    source: str
    format: str
    options: Options
    first_index: int = 1
    """The svmlight index of X's first column."""
    may_count_from_0: bool = False
    """Whether svmlight data would also fit a first index of 0, of which it shows no sign."""
    feature_names: tuple[str, ...] | None = None
    texts: Mapping[int, list[str]] = field(default_factory=dict)
    """The cells of each of `Options.text_features`. X has zeros in their place."""
    weights: Floats | None = None
    """Each row's factor on C, from SVMlight's field "cost:"."""
    precomputed: bool = False
    serials: Indices | None = None
    """The serial number of each row of a precomputed training kernel."""
    gzip: bool = False
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header_line: int | None = None
    label_column: int | None = None
    """The label's column, counted from 1 among all of a table's columns."""
    label_name: str | None = None
    label_position: int | None = None
    n_ignored: int = 0
    notes: tuple[str, ...] = ()
    """What was skipped, or deserves a second look."""

    @property
    def layout(self) -> Layout:
        """What to store with a model trained on this data."""
        return Layout(
            n_features=self.X.shape[1],
            first_index=self.first_index if self.format == "svmlight" else None,
            feature_names=self.feature_names,
            label_name=self.label_name,
            label_position=self.label_position,
            n_ignored=self.n_ignored,
            precomputed=self.precomputed,
            serials=None if self.serials is None else tuple(self.serials.tolist()),
        )

    @property
    def has_indices(self) -> bool:
        """Whether the file lists features by index, so that the last ones may be absent."""
        return self.format == "svmlight" and not self.precomputed

    @property
    def top(self) -> str:
        """The place of the first row, for a message about all of them."""
        return self.source if self.format == "npz" else f"{self.source}, line {self.lines[0]}"

    def require_known_columns(self, width: int) -> None:
        """Raises if X may lack either the first or the last of a model's unnumbered columns."""
        if self.may_count_from_0 and self.X.shape[1] < width:
            doubt = (
                f"no row has index 0 or {width:,}, so the model's {width:,} features may count "
                "from 0, as scikit-learn writes them, or from 1, as LIBSVM does"
            )
            raise ambiguous(self.top, doubt, "--first-index 0", "--first-index 1")

    def require_targets(self) -> None:
        """Raises unless each label is a number, as regression needs."""
        for label, line in zip(() if self.y is None else self.y.tolist(), self.lines, strict=False):
            try:
                float(label)
            except ValueError:
                raise InputError(
                    f"{self.source}, line {line}: regression needs a number, not {quoted(label)}."
                ) from None

    def describe(self) -> str:
        """How the file was read, on one line, and any notes on a second."""
        label, manner = "first", [self.format, "gzip" if self.gzip else None, self.encoding]
        if self.format == "csv":
            label = f"in column {self.label_column}"
            manner.append(f"{self.delimiter}-separated")
            manner.append("decimal commas" if self.decimal == "," else None)
            manner.append(f"header on line {self.header_line}" if self.header_line else "no header")
        elif self.format == "npz":
            label = "in array"
        elif self.has_indices:
            manner.append(f"indices from {self.first_index}")
        name = "" if self.label_name is None else f" {quoted(self.label_name)}"
        rows, width = self.X.shape
        columns = counted(width, "kernel column" if self.precomputed else "feature")
        labels = "no labels" if self.y is None else f"label {label}{name}"
        how = ", ".join(filter(None, manner))
        summary = f"{self.source}: {counted(rows, 'row')}, {columns}, {labels} ({how})"
        return f"{summary}\nnote: {'; '.join(self.notes)}" if self.notes else summary

    def to_dict(self) -> dict[str, object]:
        """The facts of `describe`, for JSON."""
        names = ["source", "format", "gzip", "encoding", "delimiter", "decimal", "header_line"]
        names += ["label_column", "label_name", "precomputed"]
        return {name: getattr(self, name) for name in names} | {
            "rows": self.X.shape[0],
            "features": self.X.shape[1],
            "notes": list(self.notes),
            "first_index": self.layout.first_index,
        }


def common_columns(
    data: Dataset, vectors: FloatMatrix, first_index: int, shift: int = 0
) -> tuple[FloatMatrix, FloatMatrix]:
    """The data's X and a model's vectors, padded with zeros to the same columns.

    `first_index` is the index of the vectors' first column. No feature is dropped: one that
    the model has never seen still counts in an RBF kernel's distance. A table has no indices,
    so its first column is the model's index 0 if the model has one. `shift` is then added to the
    data's indices.
    """
    data_first = data.first_index
    if data.format != "svmlight":
        data_first = min(data_first, first_index)
    data_first += shift
    start = min(data_first, first_index)
    width = max(data_first + data.X.shape[1], first_index + vectors.shape[1]) - start
    return stored_alike(
        widened(data.X, width, shift=data_first - start),
        widened(vectors, width, shift=first_index - start),
    )
