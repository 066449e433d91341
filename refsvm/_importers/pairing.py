"""What each format of model file supplies, and how that and a data file become an `Imported`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.conventions import Formulation
from refsvm._importers.float32 import rounding_cost
from refsvm._importers.imported import Imported
from refsvm._importers.loaded import Export, Scaler, exported, slope_notes
from refsvm._importers.matching import ALL_DIGITS, REORDERED, RowIndex, on_rows
from refsvm._io.dataset import Dataset, Layout
from refsvm._io.matrices import widened
from refsvm._io.model_json import SavedModel, functions_of
from refsvm._io.report import Finding
from refsvm._text import counted, flag, quoted
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Labels, Matrix
from refsvm._trusted.formulations import CrammerSinger, HardMargin, Problem, SoftMargin
from refsvm._trusted.model import Model

SAME_DATA = "Give the data that it was trained on."
_NEVER_GUESSED = {
    "C": "svm-train's default is -C 1",
    "nu": "svm-train's default is -n 0.5",
    "epsilon": "svm-train's default is -p 0.1",
}
"""The arguments that the user must state, where the problem has them and the file does not."""


@dataclass(frozen=True, eq=False)
class Aligned:
    """The data and the model's functions, on the same columns."""

    X: Matrix
    functions: Mapping[Any, Model]
    """Keyed as a multiclass problem's parts are; a lone function is under None."""
    notes: tuple[str, ...] = ()
    index: Callable[[Matrix, int], RowIndex] = RowIndex
    """What finds the rows of support vectors."""
    blur: Floats | None = None
    """For each column, how far a rounded scaler may have moved X."""


class ModelFile(ABC):
    """A parsed model file. A format is a subclass, and a line in `model_files.FORMATS`."""

    format: ClassVar[str]
    tool: ClassVar[str]
    opening: ClassVar[str]
    """How such a file starts, in words."""
    takes_encoding: ClassVar[bool] = True
    """Not so for a binary format, or one that settles its own."""
    keeps_row_order: ClassVar[bool] = True
    """Whether it lists the support vectors of a class in the order of their rows."""
    float32_numbers: ClassVar[Literal["vectors", "all"] | None] = None
    is_linear_solver: ClassVar[bool] = False
    tighter: ClassVar[str] = ""
    """As in `Imported`."""

    description: str
    formulation: Formulation | Finding
    """A finding says why refsvm cannot state this model's problem."""
    labels: Sequence[Any] | None = None
    """The model's classes, unless it has none or goes with any two."""
    assumed: Mapping[str, tuple[object, str]] = {}
    """Arguments that the file cannot give: the tool's default, and the sentence that says so."""
    digits: Sequence[int] = (ALL_DIGITS,)
    """The significant digits to which support vectors may have been rounded, likeliest first."""
    header_digits: int = ALL_DIGITS
    has_whole_labels: bool = True
    """Whether the tool cuts class labels to whole numbers."""
    first_index: int | None = None
    """Of a format that numbers its features, and so goes with data of any width."""
    scaler: Scaler | None = None

    def __init__(self, stored: bytes, place: str) -> None:
        self.place = place

    @staticmethod
    @abstractmethod
    def recognises(stored: bytes) -> bool: ...

    @abstractmethod
    def aligned(self, data: Dataset) -> Aligned: ...

    @abstractmethod
    def functions(self) -> Mapping[Any, Model]:
        """Those of `aligned`, on the file's own columns. UndecidedError if refsvm has no such f."""

    def export(self) -> Export:
        return Export(labels=self.labels or (), has_any_width=self.first_index is not None)

    def saved(self) -> SavedModel:
        """The model, to be applied to new rows once the `scaler` has been."""
        if self.labels is not None and len(self.labels) < 2:
            raise InputError(f"{self.place}: has only one class, so it holds no function.")
        model = exported(self.functions(), self.export())
        first = functions_of(model)[0]
        layout = Layout(first.n_features, self.first_index, precomputed=first.kernel._is_table)
        return SavedModel(model, layout)

    def settle(self, data: Dataset, given: Mapping[str, Any]) -> None:  # noqa: B027
        """Take from the data, or the user's arguments, what the file leaves open."""

    def data_hints(self) -> dict[str, Any]:
        """Arguments of `read_data` that the model settles."""
        return {}

    def expect_nu(self) -> None:  # noqa: B027
        """The user has stated a nu, which settles the problem of a file that does not name one."""

    def expect_joint(self) -> None:
        """The user has stated Crammer-Singer, whose functions look like those of one-vs-rest."""
        if getattr(self.formulation, "kind", None) is not CrammerSinger:
            raise InputError(f"{self.place}: is no Crammer-Singer model. Leave --multiclass out.")

    @property
    def needs_labels(self) -> bool:
        return isinstance(self.formulation, Finding) or self.formulation.takes("y")


def paired(file: ModelFile, data: Dataset, given: Mapping[str, Any], tol: float) -> Imported:
    """`given` has the problem's arguments that the user stated, with C=None for a hard margin."""
    file.settle(data, given)
    if isinstance(file.formulation, Finding):
        return Imported(problem="this kind of model", obstacle=file.formulation)
    aligned = file.aligned(data)
    y, notes = _labels(file, data, aligned, given) if file.needs_labels else (None, [])
    function = next(iter(aligned.functions.values()))
    assumed = {name: each for name, each in file.assumed.items() if name not in given}
    defaults = {name: value for name, (value, _) in assumed.items()}
    formulation = _formulation(file, file.formulation, given)
    arguments = {name: value for name, value in given.items() if value is not None}
    if formulation.kind is not HardMargin:
        arguments = defaults | arguments
    problem = _problem(formulation, aligned.X, y, len(file.labels or ()), function, arguments)
    model, matching = on_rows(problem, aligned.functions, tol, file.digits, aligned.index)
    notes += [note for _, note in assumed.values()]
    notes += [note for note in matching if file.keeps_row_order or note != REORDERED]
    notes += slope_notes(file.export().platt)
    cost = 0.0
    if file.float32_numbers:
        cost = rounding_cost(model, problem.X, aligned.blur, file.float32_numbers == "all")
        notes.append(f"the file holds float32, which moves f by up to about {cost:.2g}")
    return Imported(
        problem=problem,
        model=model,
        notes=(*aligned.notes, *notes),
        rounding_cost=cost,
        header_digits=file.header_digits,
        is_linear_solver=file.is_linear_solver,
        tighter=file.tighter,
    )


def require_points(data: Dataset) -> None:
    if data.precomputed:
        raise InputError(f"{data.source}: holds a precomputed kernel, and the model has its own.")


def with_columns(data: Dataset, width: int, place: str) -> FloatMatrix:
    """X for a model that records its number of features. svmlight data may lack the last ones."""
    require_points(data)
    ours = data.X.shape[1]
    if ours > width or (ours < width and data.format != "svmlight"):
        raise InputError(
            f"{place}: has {counted(width, 'feature')}, and {data.source} has {ours:,}. {SAME_DATA}"
        )
    return widened(data.X, width)


def _formulation(file: ModelFile, own: Formulation, given: Mapping[str, Any]) -> Formulation:
    """The file's own, unless the user states a hard margin for a soft one, or the reverse."""
    if "C" not in given:
        return own
    if given["C"] is not None:
        return Formulation(SoftMargin) if own.kind is HardMargin else own
    if own.kind not in (HardMargin, SoftMargin) or len(file.labels or ()) > 2:
        raise InputError("--hard needs a model of two classes. Give its C instead.")
    if own.arguments.get("intercept", "free") != "free" or "intercept" in file.assumed:
        raise InputError("--hard needs a model with a free intercept. Give its C instead.")
    return Formulation(HardMargin)


def _problem(
    formulation: Formulation,
    X: Matrix,
    y: Labels | None,
    classes: int,
    function: Model,
    arguments: Mapping[str, object],
) -> Problem:
    stated = {**formulation.arguments, **arguments}
    for name, hint in _NEVER_GUESSED.items():
        if formulation.takes(name) and name not in stated:
            raise InputError(
                f"Missing option {flag(name)}: a model file does not settle {name}, and refsvm "
                f"never guesses it. Give the {name} that the model was trained with ({hint})."
            )
    if foreign := sorted(name for name in arguments if not formulation.takes(name)):
        task = "a regression model" if function.classes is None else "a classifier"
        task = "a hard margin" if formulation.kind is HardMargin else task
        if not formulation.takes("y"):
            task = "a one-class model"
        elif formulation.takes("nu") or foreign[0] == "nu":
            task += f" that was trained {'with' if formulation.takes('nu') else 'without'} nu"
        raise InputError(f"{flag(foreign[0])} does not go with {task}.")
    if "intercept_scaling" in arguments and stated.get("intercept") != "penalized":
        raise InputError("--intercept-scaling needs --intercept penalized.")
    return formulation.problem(X, y, classes, kernel=function.kernel, **arguments)


def _labels(
    file: ModelFile, data: Dataset, aligned: Aligned, given: Mapping[str, Any]
) -> tuple[Labels, list[str]]:
    """The labels or targets as the tool takes them, and notes on that."""
    if data.y is None:
        raise InputError(f"{data.source}: has no labels. {SAME_DATA}")
    functions = aligned.functions.values()
    has_classes = bool(file.labels) or any(f.classes is not None for f in functions)
    if file.has_whole_labels or not has_classes:
        _require_numbers(data, f"a {file.tool} model" if file.has_whole_labels else "regression")
    return _classes(file, data, data.y, given) if has_classes else (data.y, [])


def _require_numbers(data: Dataset, purpose: str) -> None:
    if data.y is not None and data.y.dtype.kind not in "fiu":
        raise InputError(
            f"{data.source}, line {data.lines[0]}: the label {quoted(str(data.y[0]))} is text, "
            f"and {purpose} needs numbers."
        )


def _classes(
    file: ModelFile, data: Dataset, written: Labels, given: Mapping[str, Any]
) -> tuple[Labels, list[str]]:
    """The labels as the tool takes them, and a note if that changes any."""
    y, notes = np.trunc(written) + 0.0 if file.has_whole_labels else written, []
    if np.any(y != written):
        row = np.argmax(y != written)
        notes.append(
            f"{file.tool} cuts class labels to whole numbers, so {written[row]:g} "
            f"(line {data.lines[row]}) is read as {y[row]:g}"
        )
    labels, first = np.unique(y, return_index=True)
    if len(labels) == 1:
        cause = f" {notes[0]}. For numeric targets, train a regression model." if notes else ""
        raise InputError(f"{data.source}: has only one class, and an SVM needs two.{cause}")
    if file.labels is None:
        return y, notes
    known, weight = set(file.labels), np.asarray(given.get("sample_weight", ()))
    may_drop = weight.shape == y.shape and len(known) > 1
    used = set((y[weight != 0] if may_drop else labels).tolist())
    for label, line in zip(labels.tolist(), data.lines[first], strict=True):
        if label in used and label not in known:
            place = f"{data.source}, line {line}"
            raise InputError(f"{place}: {file.place} has no class {_shown(label)}. {SAME_DATA}")
    if absent := sorted(known - set(labels.tolist())):
        raise InputError(
            f"{data.source}: no row has the label {_shown(absent[0])}, which {file.place} has. "
            f"{SAME_DATA}"
        )
    return y, notes


def _shown(label: str | float) -> str:
    return quoted(label) if isinstance(label, str) else f"{label:.15g}"
