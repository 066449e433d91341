"""What each format of model file supplies, and how that and a data file become an `Imported`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Literal

import numpy as np

from refsvm._errors import InputError, UndecidedError
from refsvm._importers.conventions import JOINT, Formulation, as_parts_of
from refsvm._importers.float32 import rounding_cost
from refsvm._importers.imported import Imported
from refsvm._importers.labels import Label, renaming, shown
from refsvm._importers.loaded import (
    Export,
    Functions,
    PipelineModel,
    changed_answer,
    exported,
    slope_notes,
)
from refsvm._importers.matching import ALL_DIGITS, REORDERED, RowIndex, on_rows
from refsvm._io.dataset import Dataset, Layout
from refsvm._io.matrices import widened
from refsvm._io.model_json import SavedModel, widened_model
from refsvm._io.report import Finding
from refsvm._text import counted, flag
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Labels, Matrix
from refsvm._trusted.formulations import HardMargin, Multinomial, Problem, SoftMargin
from refsvm._trusted.kernels import Kernel
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.probabilities import Link

SAME_DATA = "Give the data that it was trained on."
_NEVER_GUESSED = {"C": "-C 1", "nu": "-n 0.5", "epsilon": "-p 0.1"}
"""What the user must state if the file does not, with the default of LIBSVM and LIBLINEAR."""


@dataclass(frozen=True, eq=False)
class Aligned:
    """The data and the model's functions, on the same columns."""

    X: Matrix
    functions: Functions
    notes: tuple[str, ...] = ()
    index: Callable[[Matrix, int], RowIndex] | None = None
    """What finds the rows of support vectors, if not the file's `row_index`."""
    blur: Floats | None = None
    """Rounding in a pipeline's steps has moved each column of X by about this much."""


class ModelFile(ABC):
    """A parsed model file. A format is a subclass, and a line in `FORMATS`.

    To judge it, call `expect`, read the data with its `data_hints`, and give both to `paired`.
    """

    format: ClassVar[str]
    tool: ClassVar[str]
    trainer: ClassVar[str] = "svm-train"
    opening: ClassVar[str]
    """How such a file starts, in words."""
    tighter: ClassVar[str] = ""
    """How to make the trainer go on for longer, in its own words."""
    takes_encoding: ClassVar[bool] = True
    """Whether --encoding applies. It does not to a binary format, or one that settles its own."""
    keeps_row_order: ClassVar[bool] = True
    """Whether it lists the support vectors of a class in the order of their rows."""

    formulation: Formulation | Finding
    """The model's kind of problem, or a finding that says why refsvm cannot state it."""
    refusal: UndecidedError | None = None
    """Why refsvm cannot even read a function from the file."""
    doubt = ""
    """Why the model may have been trained for another problem, so that a fail cannot stand."""
    rivals: Mapping[str, Formulation] = {}
    """The other problems that the file may be for, by the flags that state them."""
    assumed: Mapping[str, tuple[object, str]] = {}
    """Arguments that apply unless the user states them, each with the sentence that says so."""
    labels: Sequence[Label] = ()
    """The model's classes in the file's order, unless it has none or goes with any two."""
    has_whole_labels = True
    """Whether the tool cuts class labels to whole numbers."""
    digits: Sequence[int] = (ALL_DIGITS,)
    """The significant digits to which support vectors may have been rounded, likeliest first."""
    row_index: ClassVar[type[RowIndex]] = RowIndex
    """What finds the rows of support vectors that were rounded in this format's way."""
    header_digits = ALL_DIGITS
    float32_numbers: Literal["vectors", "all"] | None = None
    first_index: int | None = None
    """A format that numbers its features has a first index, and goes with data of any width."""
    n_features: int | None = None
    """Where a format records its number of features, data of another width is refused."""
    is_precomputed = False
    is_linear_solver = False
    step_limit: int | None = None
    link: Link | None = None

    def __init__(self, stored: bytes, place: str) -> None:
        self.place, self.description = place, f"{self.tool} model"
        try:
            self.read(stored)
        except UndecidedError as error:
            self.refusal, self.formulation = error, Finding("out_of_scope", str(error))

    @staticmethod
    @abstractmethod
    def recognises(stored: bytes) -> bool: ...

    @abstractmethod
    def read(self, stored: bytes) -> None:
        """Set the attributes. Raises UndecidedError for a kind of model that refsvm lacks."""

    @abstractmethod
    def functions(self) -> Functions:
        """The functions on the file's own columns. Raises UndecidedError for an unknown kernel."""

    def aligned(self, data: Dataset) -> Aligned:
        return Aligned(self.features(data), self.functions())

    def export(self) -> Export:
        return Export(
            labels=self.labels,
            link=self.link,
            step_limit=self.step_limit,
            has_any_width=self.first_index is not None,
            digits=self.digits,
            row_index=self.row_index,
        )

    def saved(self) -> SavedModel:
        """The model, to be applied to the `features` of new rows."""
        if self.refusal is not None:
            raise self.refusal
        if len(self.labels) == 1:
            raise InputError(f"{self.place}: has only one class, so it holds no function.")
        model = exported(self.functions(), self.export())
        width = model._functions[0].n_features
        return SavedModel(model, Layout(width, self.first_index, precomputed=self.is_precomputed))

    def loaded(self) -> Model | MulticlassModel | PipelineModel:
        """The model, with any steps that come before it."""
        return self.saved().model

    def features(self, data: Dataset) -> FloatMatrix:
        """New rows, as the model takes them."""
        return data.X if self.n_features is None else self.with_columns(data, self.n_features)

    def with_columns(self, data: Dataset, width: int, *, may_be_wider: bool = False) -> FloatMatrix:
        """X with at least `width` columns. Only data with indices may lack the last ones."""
        data.require_known_columns(width)
        ours = data.X.shape[1]
        if (ours > width and not may_be_wider) or (ours < width and not data.has_indices):
            has = counted(width, "column" if data.precomputed else "feature")
            raise InputError(
                f"{self.place}: has {has}, and {data.source} has {ours:,}. {SAME_DATA}"
            )
        return widened(data.X, max(ours, width))

    def widened_to(self, X: FloatMatrix, *notes: str) -> Aligned:
        """X with the model's functions, which are given zeros for its further columns."""
        functions = {key: widened_model(f, X.shape[1]) for key, f in self.functions().items()}
        return Aligned(X, functions, notes)

    def data_hints(self) -> dict[str, object]:
        """Arguments of `read_data` that the model settles."""
        return {"precomputed": self.is_precomputed}

    def expect(self, flags: Mapping[str, object]) -> None:
        """Take the kind of problem from the user's flags, where the file leaves it open."""
        name = flags.get("multiclass")
        kind = getattr(self.formulation, "kind", None)
        if name and kind not in (None, JOINT[str(name)].kind):
            title = "Crammer-Singer" if name == "cs" else name
            raise InputError(f"{self.place}: is no {title} model. Leave --multiclass out.")

    def settle(self, data: Dataset, given: Mapping[str, object]) -> None:  # noqa: B027
        """Take from the training data, or the user's arguments, what the file leaves open."""

    def settle_task(self, data: Dataset, is_regression: bool | None) -> None:  # noqa: B027
        """Take from new rows whether the model is for classes, if the file does not say."""

    def classes_as_trained(self, y: Labels) -> tuple[Labels, str]:
        """The class labels as the tool takes them, and what it does to them, in words."""
        is_cut = self.has_whole_labels and y.dtype.kind != "U"
        return np.trunc(y) + 0.0 if is_cut else y, "cuts class labels to whole numbers"

    def default_of(self, name: str, X: Matrix, kernel: Kernel) -> str:
        """What the trainer does about an argument that it is not given, in words."""
        return f"{self.trainer}'s default is {_NEVER_GUESSED[name]}"

    @property
    def needs_labels(self) -> bool:
        return isinstance(self.formulation, Finding) or self.formulation.takes("y")


def paired(file: ModelFile, data: Dataset, given: Mapping[str, object], tol: float) -> Imported:
    """`given` has the problem's arguments that the user stated, with C=None for a hard margin."""
    if file.refusal is None:
        file.settle(data, given)
    if isinstance(file.formulation, Finding):
        return Imported(problem="this kind of model", obstacle=file.formulation)
    if data.precomputed and not file.is_precomputed:
        raise InputError(f"{data.source}: holds a precomputed kernel, and the model has its own.")
    aligned, export = file.aligned(data), file.export()
    formulation = _hard_or_soft(file, file.formulation, given)
    stated = {name: value for name, value in given.items() if value is not None}
    y, notes = _labels(file, data, aligned, stated) if file.needs_labels else (None, [])
    assumed = {name: each for name, each in file.assumed.items() if name not in given}
    defaults = {name: x for name, (x, _) in assumed.items() if formulation.kind is not HardMargin}
    under = partial(_imported, file, aligned, y, tol)
    imported = under(formulation, defaults | stated)
    notes += [*(note for _, note in assumed.values()), *imported.notes]
    if export.link is not None:
        notes.append("its probabilities are not judged")
    if export.link or export.later:
        model = exported(aligned.functions, export)
        notes += filter(None, [*slope_notes(model, export.link), changed_answer(model, aligned.X)])
    rivals = {flags: partial(under, rival, stated) for flags, rival in file.rivals.items()}
    return replace(imported, notes=(*aligned.notes, *notes), doubt=file.doubt, rivals=rivals)


def _imported(
    file: ModelFile,
    aligned: Aligned,
    y: Labels | None,
    tol: float,
    formulation: Formulation,
    arguments: Mapping[str, object],
) -> Imported:
    def on(problem: Problem, functions: Functions) -> Imported:
        model, found = on_rows(
            problem, functions, tol, file.digits, aligned.index or file.row_index
        )
        notes, cost = [x for x in found if file.keeps_row_order or x != REORDERED], 0.0
        if file.float32_numbers:
            cost = rounding_cost(model, problem.X, aligned.blur, file.float32_numbers == "all")
            notes.append(f"the file holds float32, which moves f by up to about {cost:.2g}")
        return Imported(
            problem=problem,
            model=model,
            notes=(*notes,),
            rounding_cost=cost,
            header_digits=file.header_digits,
            is_linear_solver=file.is_linear_solver,
            tighter=file.tighter,
            step_limit=file.step_limit,
        )

    problem, functions = _problem(file, formulation, aligned, y, arguments), aligned.functions
    if len({f.kernel for f in functions.values()}) == 1:
        return on(problem, as_parts_of(problem, functions))
    # gamma="scale" gives each pair of classes its own kernel, where they are trained apart.
    members = {
        key: on(part._with(kernel=functions[key].kernel), {None: functions[key]})
        for key, part in problem._singles.items()
    }
    return Imported(problem=f"{problem}, but each part under its own kernel", members=members)


def _hard_or_soft(file: ModelFile, own: Formulation, given: Mapping[str, object]) -> Formulation:
    """The file's formulation, unless the user asks for the other of a hard and a soft margin."""
    if "C" not in given:
        return own
    if given["C"] is not None:
        return Formulation(SoftMargin) if own.kind is HardMargin else own
    if own.kind not in (HardMargin, SoftMargin) or len(file.labels) > 2:
        raise InputError("--hard needs a model of two classes. Give its C instead.")
    if own.arguments.get("intercept", "free") != "free" or "intercept" in file.assumed:
        raise InputError("--hard needs a model with a free intercept. Give its C instead.")
    return Formulation(HardMargin)


def _problem(
    file: ModelFile,
    formulation: Formulation,
    aligned: Aligned,
    y: Labels | None,
    arguments: Mapping[str, object],
) -> Problem:
    function = next(iter(aligned.functions.values()))
    stated = {**formulation.arguments, **arguments}
    for name in _NEVER_GUESSED:
        if formulation.takes(name) and name not in stated:
            raise InputError(
                f"Missing option {flag(name)}: a model file does not settle {name}, and refsvm "
                f"never guesses it. Give the {name} that the model was trained with "
                f"({file.default_of(name, aligned.X, function.kernel)})."
            )
    if formulation.kind is Multinomial and arguments.get("loss") == "logistic":
        arguments = {name: value for name, value in arguments.items() if name != "loss"}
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
    return formulation.problem(aligned.X, y, len(file.labels), kernel=function.kernel, **arguments)


def _labels(
    file: ModelFile, data: Dataset, aligned: Aligned, stated: dict[str, object]
) -> tuple[Labels, list[str]]:
    """The labels or targets as the tool took them, and notes on that.

    Where the model has other names for the classes, the `stated` class weights are renamed too.
    """
    if data.y is None:
        raise InputError(f"{data.source}: has no labels. {SAME_DATA}")
    if not file.labels and all(f.classes is None for f in aligned.functions.values()):
        data.require_targets()
        return data.y, []
    (y, habit), notes = file.classes_as_trained(data.y), []
    if np.any(y != data.y):
        row = np.argmax(y != data.y)
        notes.append(
            f"{file.tool} {habit}, so {data.y[row]:g} (line {data.lines[row]}) "
            f"is read as {y[row]:g}"
        )
    if len(np.unique(y)) == 1:
        cause = f" {notes[0]}. For numeric targets, train a regression model." if notes else ""
        raise InputError(f"{data.source}: has only one class, and an SVM needs two.{cause}")
    if not file.labels:
        return y, notes
    export = Export(labels=file.labels)
    names, note = renaming(
        y, file.labels, lambda: exported(aligned.functions, export).predict(aligned.X)
    )
    _require_same_classes(file, data, y, names, np.asarray(stated.get("sample_weight", ())))
    if all(label == name for label, name in names.items()):
        return y, notes
    if isinstance(weights := stated.get("class_weight"), Mapping):
        stated["class_weight"] = {names.get(key, key): value for key, value in weights.items()}
    return np.array([names.get(x, x) for x in y.tolist()]), [*notes, *filter(None, [note])]


def _require_same_classes(
    file: ModelFile, data: Dataset, y: Labels, names: Mapping[Label, Label], weight: Floats
) -> None:
    """A class whose rows all have the weight 0 may be missing from the model."""
    labels, first = np.unique(y, return_index=True)
    may_drop = weight.shape == y.shape and len(file.labels) > 1
    used = set((y[weight != 0] if may_drop else labels).tolist())
    for label, line in zip(labels.tolist(), data.lines[first], strict=True):
        if label in used and label not in names:
            raise InputError(
                f"{data.source}, line {line}: {file.place} has no class {shown([label])}. Its "
                f"classes are {shown(sorted(file.labels))}, and the data's labels are "
                f"{shown(labels.tolist())}. {SAME_DATA}"
            )
    if absent := sorted({*file.labels} - {*names.values()}):
        raise InputError(
            f"{data.source}: no row has the label {shown(absent[:1])}, which {file.place} has. "
            f"{SAME_DATA}"
        )
