"""refsvm's own model files. docs/certificates.md is the specification."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import numpy as np

from refsvm._errors import InputError
from refsvm._io.certificate import (
    Certificate,
    read_certificate,
    write_arguments,
    write_kernel,
    write_labels,
    write_matrix,
    write_number,
    write_numbers,
)
from refsvm._io.dataset import Layout
from refsvm._io.matrices import no_rows, padded
from refsvm._io.writing import write_atomically
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Labels, Matrix
from refsvm._trusted.certificates import documents
from refsvm._trusted.certificates.claims import OptimumClaim
from refsvm._trusted.certificates.matching import digest
from refsvm._trusted.certificates.reading import WORDS, keys_of, read_kernel
from refsvm._trusted.certificates.schema import (
    CertificateJson,
    Exact,
    FunctionJson,
    KernelJson,
    Label,
    Strict,
    Width,
)
from refsvm._trusted.formulations import FORMULATIONS, ByPairs, Multiclass, Problem
from refsvm._trusted.kernels import KERNELS, Kernel
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.neighbourhood import Neighbourhood

FORMAT_VERSION = 2

_STATED_BY_THE_USER = {"C", "lam", "nu", "sample_weight", "class_weight"}
"""The arguments that a model file does not keep, and `refsvm check` never takes from one."""

Task = Literal["classification", "regression", "one_vs_rest", "one_vs_one"]
_AnyModel = TypeVar("_AnyModel", bound=Model | MulticlassModel)


class StoredBounds(Strict):
    """A `Neighbourhood`, as the file holds it."""

    radius: Annotated[float, msgspec.Meta(ge=0)]
    shift: tuple[float, float]
    anchor: list[float] | None = None

    @property
    def is_finite(self) -> bool:
        return all(map(math.isfinite, [self.radius, *self.shift, *(self.anchor or ())]))


class Origin(Strict):
    """What a model remembers of the problem that it solves, with none of that problem's data."""

    tag: str = msgspec.field(name="type")
    written: dict[str, Exact] = msgspec.field(name="arguments")
    problem_sha256: str
    parts_sha256: str
    bounds: list[StoredBounds | None]
    """There is one for each of the model's functions, or none at all."""

    @property
    def kind(self) -> type[Problem]:
        return FORMULATIONS[validation.choice(self.tag, "The origin's type", FORMULATIONS)]

    @property
    def arguments(self) -> dict[str, object]:
        given = self.written.items()
        return {name: x if name in WORDS else documents.read_number(x, name) for name, x in given}


class ModelJson(Strict, kw_only=True):
    format_version: int
    kind: Literal["model"]
    task: Task
    kernel: KernelJson
    n_features: Width
    classes: list[Label] | None = None
    layout: Layout | None = None
    parts: list[FunctionJson]
    origin: Origin | None = None
    certificate: CertificateJson | None = None
    """Version 1 had this in place of `origin`."""


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A model, with what its file says of the training data's columns and of its problem."""

    model: Model | MulticlassModel
    layout: Layout | None = None
    origin: Origin | None = None
    certificate: Certificate | None = None
    """It comes from a file of version 1, or from `with_certificate`, and is never written."""

    def with_certificate(self, certificate: Certificate) -> "SavedModel":
        """Raises unless the certificate is about the problem that this model came from."""
        problem, first = certificate.problem, self.model._functions[0]
        its = _task_of(type(problem)), problem.kernel, problem.X.shape[1], _classes_of(problem)
        ours = _task(self.model), first.kernel, first.n_features, _classes_of(self.model)
        if its != ours or not isinstance(certificate._claim, OptimumClaim):
            raise InputError("the certificate is not about this model's task, kernel and classes.")
        origin = origin_of(problem)
        if self.origin is not None and self.origin.problem_sha256 != origin.problem_sha256:
            raise InputError("the certificate is about other data or settings than the model.")
        return replace(self, origin=origin, certificate=certificate)

    def write(self, path: str | Path) -> None:
        write_atomically(path, encode_model(self))


def origin_of(problem: Problem, near: Iterable[Neighbourhood | None] = ()) -> Origin:
    """Its `parts_sha256` is filled in when the model is written."""
    kept = {name: getattr(problem, name) for name in sorted(keys_of(problem) - _STATED_BY_THE_USER)}
    written = {k: x if k in WORDS else write_number(x) for k, x in kept.items() if x is not None}
    whole = [problem._tag, sorted(write_arguments(problem).items()), digest(problem)]
    stored = [StoredBounds(x.radius, x.shift, _as_list(x.anchor)) if x else None for x in near]
    # JSON has no infinity, so a bound beyond the range of floats is stored as none.
    bounds = [each if each and each.is_finite else None for each in stored]
    return Origin(problem._tag, written, _sha256(whole), "", bounds)


def widened_model(model: _AnyModel, width: int) -> _AnyModel:
    """The same functions, for data with further columns."""
    changes: dict[str, Any] = {}
    if isinstance(model, MulticlassModel):
        changes["parts"] = {key: widened_model(part, width) for key, part in model.parts.items()}
    elif width != model.n_features and not model.kernel._is_table:
        name = "coef" if model.centres is None else "centres"
        changes = {"n_features": width, name: padded(getattr(model, name), width)}
    return replace(model, **changes) if changes else model


def encode_model(saved: SavedModel) -> bytes:
    model, parts = saved.model, saved.model._functions
    if len({(part.kernel, part.n_features) for part in parts}) > 1:
        raise InputError("The parts of a saved model must share their kernel and their columns.")
    if type(parts[0].kernel) not in KERNELS.values():
        raise InputError(f"refsvm's model files cannot hold the {parts[0].kernel}.")
    width, names = parts[0].n_features, parts[0]._names
    stored = ModelJson(
        format_version=FORMAT_VERSION,
        kind="model",
        task=_task(model),
        kernel=write_kernel(parts[0].kernel),
        n_features=width,
        classes=None if model.classes is None else write_labels(model.classes),
        layout=saved.layout or (Layout(width, feature_names=names) if names else None),
        parts=[_write_function(part) for part in parts],
    )
    if saved.origin is not None:
        parts_sha256 = _sha256([stored.kernel, stored.parts])
        stored.origin = msgspec.structs.replace(saved.origin, parts_sha256=parts_sha256)
    return documents.encode(stored)


def parse_model(data: bytes, place: str) -> SavedModel:
    stored = documents.decode(data, place, ModelJson, "a refsvm model", FORMAT_VERSION)
    certificate = read_certificate(stored.certificate, place) if stored.certificate else None
    try:
        _require_fitting_layout(stored)
        saved = SavedModel(_read_model(stored), stored.layout, _checked_origin(stored))
        return saved if certificate is None else saved.with_certificate(certificate)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _task(model: Model | MulticlassModel) -> Task:
    if isinstance(model, MulticlassModel):
        return "one_vs_one" if model._by_pairs else "one_vs_rest"
    return "regression" if model.classes is None else "classification"


def _task_of(kind: type[Problem]) -> Task:
    if issubclass(kind, Multiclass):
        return "one_vs_one" if issubclass(kind, ByPairs) else "one_vs_rest"
    return "regression" if kind._has_targets else "classification"


def _classes_of(source: Problem | Model | MulticlassModel) -> list[Label] | None:
    return _as_list(getattr(source, "classes", None))


def _as_list(array: Labels | None) -> list[Any] | None:
    return None if array is None else array.tolist()


def _sha256(document: object) -> str:
    return hashlib.sha256(documents.encode(document)).hexdigest()


def _checked_origin(stored: ModelJson) -> Origin | None:
    if (origin := stored.origin) is None:
        return None
    kernel, width = read_kernel(stored.kernel), stored.n_features
    is_known = origin.arguments.keys() <= keys_of(origin.kind) - _STATED_BY_THE_USER
    fits = _task_of(origin.kind) == stored.task and len(origin.bounds) == len(stored.parts)
    if not (is_known and fits):
        raise InputError("the origin does not fit the model's task and parts.")
    for each in filter(None, origin.bounds):
        fits = each.anchor is None or (kernel._has_weights and len(each.anchor) == width)
        if kernel._is_table or not fits:
            raise InputError("the bounds do not fit the kernel and n_features.")
        if not each.is_finite or each.shift[0] > each.shift[1]:
            raise InputError("the bounds must be finite, with the lower end of shift first.")
    # The bounds were proven for the functions as they were saved, and say nothing of edited ones.
    is_as_saved = origin.parts_sha256 == _sha256([stored.kernel, stored.parts])
    return origin if is_as_saved else msgspec.structs.replace(origin, bounds=[])


def _write_function(model: Model) -> FunctionJson:
    has_points = model.centres is not None and not model.kernel._is_table
    return FunctionJson(
        coef=write_numbers(model.coef),
        b=write_number(model.b),
        centres=write_matrix(model.centres) if has_points else None,
        rows=_as_list(model.rows),
    )


def _read_model(stored: ModelJson) -> Model | MulticlassModel:
    kernel, classes = read_kernel(stored.kernel), _read_classes(stored)
    count = 0 if classes is None else len(classes)
    needed = {"one_vs_rest": count, "one_vs_one": math.comb(count, 2)}.get(stored.task, 1)
    if len(stored.parts) != needed:
        raise InputError(f"the model needs {needed} parts, and there are {len(stored.parts)}.")
    if classes is None or stored.task == "classification":
        return _read_function(stored.parts[0], stored, kernel, classes)
    by_pairs = stored.task == "one_vs_one"
    keys = combinations(classes.tolist(), 2) if by_pairs else classes.tolist()
    parts = {
        key: _read_function(part, stored, kernel, np.array(key if by_pairs else [-1, 1]))
        for key, part in zip(keys, stored.parts, strict=True)
    }
    return MulticlassModel(classes=classes, parts=parts)


def _read_classes(stored: ModelJson) -> Labels | None:
    if stored.task == "regression" and stored.classes is None:
        return None
    given = stored.classes or []
    _, classes, _ = validation.labels(given, len(given))
    most = {"regression": 0, "classification": 2}.get(stored.task, len(given))
    if classes.tolist() != given or not 2 <= len(given) <= most:
        raise InputError(f'classes must be the labels of task "{stored.task}", in rising order.')
    return classes


def _read_function(
    stored: FunctionJson, whole: ModelJson, kernel: Kernel, classes: Labels | None
) -> Model:
    width, names = whole.n_features, whole.layout.feature_names if whole.layout else None
    coef = documents.read_vector(stored.coef, "coef")
    rows = None if stored.rows is None else np.array(stored.rows, dtype=np.int64)
    centres: Matrix | None = None
    if kernel._is_table:
        centres, fits = rows, rows is not None and bool(np.all(rows < width))
    elif stored.centres is None:
        fits = kernel._has_weights and len(coef) == width and rows is None
    else:
        points = documents.read_matrix(stored.centres, "centres")
        centres = validation.matrix(no_rows(width) if stored.centres == [] else points, "centres")
        fits = centres.shape == (len(coef), width)
    if not fits or (rows is not None and len(rows) != len(coef)):
        raise InputError("a part's coef, centres and rows do not fit each other and n_features.")
    b = documents.read_scalar(stored.b, "b")
    model = Model(kernel=kernel, coef=coef, b=b, n_features=width, centres=centres, rows=rows)
    return replace(model, classes=classes, _names=None if kernel._is_table else names)


def _require_fitting_layout(stored: ModelJson) -> None:
    layout, width = stored.layout, stored.n_features
    if layout is None:
        return
    lists = [each for each in (layout.feature_names, layout.serials) if each is not None]
    if not (
        layout.n_features == width
        and all(len(each) == width for each in lists)
        and layout.first_index in (None, 0, 1)
        and 0 <= (layout.label_position or 0) <= width
        and layout.n_ignored >= 0
        and all(0 < serial <= validation.MAX_COLUMNS for serial in layout.serials or ())
    ):
        raise InputError("the layout does not fit n_features.")
