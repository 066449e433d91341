"""What each format of model file supplies."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.conventions import Formulation, OutOfScopeError, named_kernel
from refsvm._importers.functions import Expansion, Functions, by_pair
from refsvm._importers.labels import Label
from refsvm._importers.loaded import Export, PipelineModel, exported
from refsvm._importers.rounding import RowIndex
from refsvm._io.dataset import Dataset, Layout, common_columns
from refsvm._io.matrices import widened
from refsvm._io.model_json import SavedModel, widened_model
from refsvm._text import counted, quoted
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices, Labels, Matrix
from refsvm._trusted.kernels import Kernel, Linear
from refsvm._trusted.model import Model, MulticlassModel

SAME_DATA = "Give the data that it was trained on."
NEVER_GUESSED = {"C": "-C 1", "nu": "-n 0.5", "epsilon": "-p 0.1"}
"""What the user must state if the file does not, with the default of LIBSVM and LIBLINEAR."""

KERNEL_PARAMETERS = {
    "linear": (),
    "polynomial": ("degree", "gamma", "coef0"),
    "rbf": ("gamma",),
    "sigmoid": ("gamma", "coef0"),
    "precomputed": (),
}
"""The kernels that refsvm reads, by LIBSVM's names."""


class Aligned(NamedTuple):
    """The training rows and the model's functions, on the same columns."""

    X: Matrix
    functions: Functions
    notes: Sequence[str] = ()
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
    signature: ClassVar[bytes]
    """A pattern that is found in the first lines of such a file."""
    takes_encoding: ClassVar[bool] = True
    """Whether --encoding applies. It does not to a binary format, or one that settles its own."""

    refusal: OutOfScopeError | None = None
    """Why refsvm cannot read a function from the file. The other attributes may then be unset."""
    export = Export()
    kernel: Kernel = Linear()
    formulation: Formulation
    assumed: Mapping[str, str] = {}
    """Notes on some of the formulation's arguments, shown unless the user states those."""
    rivals: Mapping[str, Formulation] = {}
    """The other problems that the file may be for, by the flags that state them."""
    doubt = ""
    """Why the model may have been trained for another problem, so that a fail cannot stand."""
    multiclass: str | None = None
    """The joint problem that the user asks for."""
    has_whole_labels = True
    """Whether the tool cuts class labels to whole numbers."""
    holds_float32 = False
    """Whether the report estimates how far float32 has moved f."""
    first_index: int | None = None
    """The index of the first feature, in a format that numbers them."""
    n_features: int | None = None
    """Where a format records its number of features, data of another width is refused."""

    def __init__(self, stored: bytes, place: str) -> None:
        self.place, self.description = place, f"{self.tool} model"
        try:
            self.read(stored)
        except OutOfScopeError as error:
            self.refusal = error

    @classmethod
    def recognises(cls, stored: bytes) -> bool:
        """Byte order marks and the zeros of UTF-16 are passed over."""
        start = stored[:65536].translate(None, b"\0\xef\xbb\xbf\xfe\xff").replace(b"\r", b"\n")
        return re.search(cls.signature, start) is not None

    @abstractmethod
    def read(self, stored: bytes) -> None:
        """Set the attributes. Raises OutOfScopeError for a kind of model that refsvm lacks."""

    @abstractmethod
    def functions(self) -> Functions:
        """The functions, on the file's own columns."""

    @property
    def labels(self) -> Sequence[Label]:
        return self.export.labels

    @property
    def is_precomputed(self) -> bool:
        return self.kernel._is_table

    @property
    def needs_labels(self) -> bool:
        return self.refusal is not None or self.formulation.takes("y")

    def saved(self) -> SavedModel:
        """The model, to be applied to the `features` of new rows."""
        if self.refusal is not None:
            raise self.refusal
        if len(self.labels) == 1:
            raise InputError(f"{self.place}: has only one class, so it holds no function.")
        model = exported(self.functions(), self.export)
        width = model._functions[0].n_features
        return SavedModel(model, Layout(width, self.first_index, precomputed=self.is_precomputed))

    def loaded(self) -> Model | MulticlassModel | PipelineModel:
        """The model, with any steps that come before it."""
        return self.saved().model

    def data_hints(self) -> dict[str, object]:
        """Arguments of `read_data` that the model settles."""
        return {"precomputed": self.is_precomputed}

    def expect(self, flags: Mapping[str, object]) -> None:
        """Take the kind of problem from the user's flags, where the file leaves it open."""
        self.multiclass = str(flags["multiclass"]) if flags.get("multiclass") else None

    def settle(self, data: Dataset, given: Mapping[str, object]) -> None:  # noqa: B027
        """Take from the training data, or the user's arguments, what the file leaves open."""

    def settle_task(self, data: Dataset, is_regression: bool | None) -> None:  # noqa: B027
        """Take from new rows whether the model is for classes, if the file does not say."""

    def features(self, data: Dataset) -> FloatMatrix:
        """New rows, as the model takes them."""
        return data.X if self.n_features is None else self.with_columns(data, self.n_features)

    def aligned(self, data: Dataset) -> Aligned:
        return Aligned(self.features(data), self.functions())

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

    def classes_as_trained(self, y: Labels) -> tuple[Labels, str]:
        """The class labels as the tool takes them, and what it does to them, in words."""
        is_cut = self.has_whole_labels and y.dtype.kind != "U"
        return np.trunc(y) + 0.0 if is_cut else y, "cuts class labels to whole numbers"

    def default_of(self, name: str, X: Matrix) -> str:
        """What the trainer does about an argument that it is not given, in words."""
        return f"{self.trainer}'s default is {NEVER_GUESSED[name]}"


class IndexedFile(ModelFile):
    """A file that writes each support vector as index:value pairs, as LIBSVM and SVMlight do."""

    first_index: int
    vectors: FloatMatrix
    expansions: list[Expansion]
    classes: Sequence[Label]
    """The labels that the functions predict, in the file's order. A regression has none."""

    def functions(self) -> Functions:
        return self.functions_on(self.vectors, self.vectors.shape[1])

    def functions_on(self, vectors: FloatMatrix | Indices, width: int) -> Functions:
        functions = [each.function(self.kernel, vectors, width) for each in self.expansions]
        return by_pair(functions, self.classes)

    def aligned(self, data: Dataset) -> Aligned:
        """Some tools renumber features as they read them.

        So where the vectors are not all rows, the numbering under which most of them are is taken,
        or else the one that needs least padding.
        """

        def merit(shift: int) -> tuple[int, int]:
            X, vectors = common_columns(data, self.vectors, self.first_index, shift)
            index = RowIndex(X, self.export.rounding.digits[0], self.export.rounding)
            return sum(map(bool, index.rows_of(vectors))), -X.shape[1]

        shift = 0 if merit(0)[0] == self.vectors.shape[0] else max((0, 1, -1), key=merit)
        X, vectors = common_columns(data, self.vectors, self.first_index, shift)
        note = (
            f"the model's feature indices are {'above' if shift > 0 else 'below'} the "
            f"data's by 1, so the data's index 1 is read as the model's {1 + shift}. "
            "To predict, the model needs data that is numbered as it is"
        )
        return Aligned(X, self.functions_on(vectors, X.shape[1]), [note] if shift else [])


def stored_kernel(place: str, name: str, **parameters: float) -> Kernel:
    """The kernel that a file names, in any case of letters."""
    if name.lower() not in ("poly", *KERNEL_PARAMETERS):
        raise OutOfScopeError(
            f"{place}: has the kernel {quoted(name)}, which refsvm does not have. It is out of "
            "scope."
        )
    try:
        return named_kernel(name.lower(), **parameters)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
