"""Other tools' models as `load_model` returns them, with what their files say besides f."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np

from refsvm._errors import InputError
from refsvm._io.matrices import padded
from refsvm._io.model_json import functions_of, widened_model
from refsvm._io.onnx_graph import ARITHMETIC
from refsvm._io.report import part_name
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Floats, Labels, Matrix
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.arithmetic.sparse import dense
from refsvm._trusted.model import Model, MulticlassModel, read_points

Platt: TypeAlias = Mapping[Any, tuple[float, float]]
"""For each part, the A and B that give its larger label the chance 1 / (1 + exp(A f + B))."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Export:
    """How a tool's own runtime reads the model, and lays out what it returns."""

    labels: Sequence[Any] = ()
    """In the file's order."""
    platt: Platt = field(default_factory=dict)
    has_any_width: bool = False
    """Whether data may have further columns, which no support vector uses."""
    has_f_first: bool = False
    """Whether the two scores of two classes are f and -f, and not the reverse."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LoadedModel(Model):
    _export: Export

    def decision_function(self, X: Any) -> Floats:
        if not self._export.has_any_width:
            return super().decision_function(X)
        return Model.decision_function(*on_same_columns(self, X))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LoadedMulticlassModel(MulticlassModel):
    _export: Export


@dataclass(frozen=True, eq=False)
class Scaler:
    steps: Sequence[tuple[str, Floats]]

    def transform(self, X: Matrix) -> Floats:
        return self.with_blur(X)[0]

    def with_blur(self, X: Matrix) -> tuple[Floats, Floats]:
        """The scaled rows, and for each column how far they may be from those that were trained on.

        The input, each constant and each result may have been rounded to float32, by 2^-24.
        """
        if not isinstance(X, np.ndarray):
            validation.require_fillable(X, "X, once it is scaled,", "Give fewer rows at a time.")
        rows: Floats = approximate(dense(X))
        error = abs(rows).max(axis=0, initial=0)
        with np.errstate(over="ignore", invalid="ignore"):
            for name, constant in self.steps:
                rows = ARITHMETIC[name](rows, constant)
                error = ARITHMETIC["Add" if name == "Sub" else name](error, abs(constant))
                error += 2 * abs(rows).max(axis=0, initial=0)
        if not np.isfinite(error).all():
            raise InputError("The model's scaler takes these rows beyond float64.")
        return rows, 2.0**-23 * error


@dataclass(frozen=True, eq=False, repr=False)
class ScaledModel:
    """A model behind a scaler. It takes unscaled rows, and `model` takes `transform` of them."""

    model: Model | MulticlassModel
    _scaler: Scaler

    @property
    def classes(self) -> Labels | None:
        return self.model.classes

    def transform(self, X: Any) -> Floats:
        first = functions_of(self.model)[0]
        return self._scaler.transform(read_points(X, first.n_features, first.kernel))

    def decision_function(self, X: Any) -> Floats:
        return self.model.decision_function(self.transform(X))

    def predict(self, X: Any) -> Labels:
        return self.model.predict(self.transform(X))

    def __repr__(self) -> str:
        return f"<ScaledModel: {self.model!r} behind a scaler>"


def exported(functions: Mapping[Any, Model], export: Export) -> Model | MulticlassModel:
    """The model of these functions, which are keyed as in `Aligned`."""
    parts = {
        key: LoadedModel(**{x.name: getattr(f, x.name) for x in fields(Model)}, _export=export)
        for key, f in functions.items()
    }
    if None in parts:
        return parts[None]
    classes = sorted(export.labels)
    keys = combinations(classes, 2) if isinstance(next(iter(parts)), tuple) else classes
    ordered = {key: parts[key] for key in keys}
    return LoadedMulticlassModel(classes=np.array(classes), parts=ordered, _export=export)


def export_of(model: Model | MulticlassModel) -> Export:
    return model._export if isinstance(model, LoadedModel | LoadedMulticlassModel) else Export()


def on_same_columns(model: Any, X: Any) -> tuple[Any, Matrix]:
    """Where a file does not record the number of features, the model and X with zeros added."""
    X, first = validation.matrix(X), functions_of(model)[0]
    if not export_of(model).has_any_width:
        return model, X
    if first.kernel._is_table:
        return model, X[:, : first.n_features]
    width = max(X.shape[1], first.n_features)
    return widened_model(model, width), padded(X, width)


def slope_notes(platt: Platt) -> tuple[str, ...]:
    return tuple(
        f"{'' if key is None else f'for {part_name(key)}, '}Platt's slope has the wrong sign "
        f"(A = {slope:.3g}): a class becomes less probable as f favours it more. Either the export "
        "lost a sign, or there were too few rows to fit A"
        for key, (slope, _) in platt.items()
        if slope > 0
    )
