"""refsvm's own model files. docs/certificates.md is the specification."""

import math
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Literal

import numpy as np

from refsvm._errors import InputError
from refsvm._io.certificate import Certificate, read_certificate, write_certificate
from refsvm._io.dataset import Layout
from refsvm._io.json_writing import (
    write_kernel,
    write_labels,
    write_matrix,
    write_number,
    write_numbers,
)
from refsvm._io.matrices import no_rows, padded
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Labels
from refsvm._trusted.certificates import documents
from refsvm._trusted.certificates.problem_json import read_kernel
from refsvm._trusted.certificates.schema import (
    CertificateJson,
    Exact,
    Index,
    KernelJson,
    Label,
    MatrixJson,
    Strict,
    Width,
)
from refsvm._trusted.formulations import ByPairs, Multiclass, Problem
from refsvm._trusted.kernels import Kernel
from refsvm._trusted.model import Model, MulticlassModel

FORMAT_VERSION = 1


class FunctionJson(Strict):
    coef: list[Exact]
    b: Exact
    centres: MatrixJson | None = None
    rows: list[Index] | None = None


class ModelJson(Strict, kw_only=True):
    format_version: int
    kind: Literal["model"]
    task: Literal["classification", "regression", "one_vs_rest", "one_vs_one"]
    kernel: KernelJson
    n_features: Width
    classes: list[Label] | None = None
    layout: Layout | None = None
    parts: list[FunctionJson]
    certificate: CertificateJson | None = None


@dataclass(frozen=True, eq=False)
class SavedModel:
    model: Model | MulticlassModel
    layout: Layout | None = None
    """How the training file's columns were arranged."""
    certificate: Certificate | None = None

    @property
    def problem(self) -> Problem | None:
        return None if self.certificate is None else self.certificate.problem


def functions_of(model: Model | MulticlassModel) -> list[Model]:
    return [model] if isinstance(model, Model) else list(model.parts.values())


def widened_model(model: Any, width: int) -> Any:
    """The same functions, for data with further columns."""
    if isinstance(model, MulticlassModel):
        parts: dict[Any, Any] = {
            key: widened_model(part, width) for key, part in model.parts.items()
        }
        return replace(model, parts=parts)
    if width == model.n_features or model.kernel._is_table:
        return model
    name = "coef" if model.centres is None else "centres"
    return replace(model, n_features=width, **{name: padded(getattr(model, name), width)})


def encode_model(saved: SavedModel) -> bytes:
    model, parts, proof = saved.model, functions_of(saved.model), saved.certificate
    if len({(part.kernel, part.n_features) for part in parts}) > 1:
        raise InputError("The parts of a saved model must share their kernel and their columns.")
    task: Any = "regression" if model.classes is None else "classification"
    if isinstance(model, MulticlassModel):
        task = "one_vs_one" if model._by_pairs else "one_vs_rest"
    width, names = parts[0].n_features, parts[0]._names
    return documents.encode(
        ModelJson(
            format_version=FORMAT_VERSION,
            kind="model",
            task=task,
            kernel=write_kernel(parts[0].kernel),
            n_features=width,
            classes=None if model.classes is None else write_labels(model.classes),
            layout=saved.layout or (Layout(width, feature_names=names) if names else None),
            parts=[_write_function(part) for part in parts],
            certificate=None if proof is None else write_certificate(proof),
        )
    )


def parse_model(data: bytes, place: str) -> SavedModel:
    stored = documents.decode(data, place, ModelJson, "a refsvm model", FORMAT_VERSION)
    certificate = (
        None if stored.certificate is None else read_certificate(stored.certificate, place)
    )
    try:
        saved = SavedModel(_read_model(stored), stored.layout, certificate)
        _require_consistent(saved, stored)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    return saved


def _write_function(model: Model) -> FunctionJson:
    has_points = model.centres is not None and not model.kernel._is_table
    return FunctionJson(
        coef=write_numbers(model.coef),
        b=write_number(model.b),
        centres=write_matrix(model.centres) if has_points else None,
        rows=None if model.rows is None else model.rows.tolist(),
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
    coef = validation.vector(documents.read_numbers(stored.coef, "coef"), "coef")
    rows = None if stored.rows is None else np.array(stored.rows, dtype=np.int64)
    centres: Any = None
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
    b = validation.scalar(documents.read_number(stored.b, "b"), "b")
    model = Model(kernel=kernel, coef=coef, b=b, n_features=width, centres=centres, rows=rows)
    return replace(model, classes=classes, _names=None if kernel._is_table else names)


def _require_consistent(saved: SavedModel, stored: ModelJson) -> None:
    layout, problem = saved.layout, saved.problem
    if layout is not None:
        width = stored.n_features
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
    if problem is not None and stored.certificate is not None:
        task = "regression" if problem._has_targets else "classification"
        if isinstance(problem, Multiclass):
            task = "one_vs_one" if isinstance(problem, ByPairs) else "one_vs_rest"
        classes = problem.classes.tolist() if hasattr(problem, "classes") else None
        its = (task, problem.kernel, problem.X.shape[1], classes, stored.certificate.kind)
        ours = (stored.task, read_kernel(stored.kernel), stored.n_features, stored.classes)
        if its != (*ours, "optimum"):
            raise InputError("the certificate is not about this model's task, kernel and classes.")
