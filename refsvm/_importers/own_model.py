"""One of refsvm's own model files, as a model of a data file."""

from typing import Any

from refsvm._errors import InputError
from refsvm._importers.saved import Reading, default_epsilon, numeric_labels, require_points
from refsvm._io.dataset import Dataset
from refsvm._io.matrices import widened
from refsvm._io.model_json import SavedModel, functions_of, widened_model
from refsvm._io.report import Finding
from refsvm._text import counted
from refsvm._trusted.formulations import HardMargin, Penalised, Regression, SoftMargin
from refsvm._trusted.formulations.multiclass import OneVsOne, OneVsRest
from refsvm._trusted.kernels import Precomputed
from refsvm._trusted.model import Model, MulticlassModel

_ARGUMENTS = ("loss", "intercept", "intercept_scaling", "epsilon")


def describe(file: SavedModel) -> str:
    functions = functions_of(file.model)
    return f"refsvm model, {functions[0].kernel}, {counted(len(functions), 'function')}"


def obstacle(file: SavedModel) -> Finding | None:
    """Every kind of model that refsvm saves can be judged."""
    return None


def read(file: SavedModel, data: Dataset, place: str) -> Reading:
    """The stored problem gives the formulation, but never C or the weights."""
    model, first = file.model, functions_of(file.model)[0]
    if data.y is None:
        raise InputError(f"{data.source}: has no labels. Give the data that it was trained on.")
    if not isinstance(first.kernel, Precomputed):
        require_points(data)
    width = max(data.X.shape[1], first.n_features)
    if data.X.shape[1] != first.n_features and (data.precomputed or data.format != "svmlight"):
        raise InputError(
            f"{place}: is for {counted(first.n_features, 'column')}, and {data.source} has "
            f"{data.X.shape[1]:,}. Give the data that it was trained on."
        )
    parts = model.parts if isinstance(model, MulticlassModel) else {None: model}
    stated = _formulation(file)
    is_regression = model.classes is None
    goes_with_any = isinstance(model, Model) and model.centres is None and file.problem is None
    return Reading(
        X=widened(data.X, width),
        y=numeric_labels(data, "regression") if is_regression else data.y,
        kind=_kind(file),
        labels=None if model.classes is None or goes_with_any else model.classes.tolist(),
        parts={key: widened_model(part, width) for key, part in parts.items()},
        stated=stated,
        assumed=default_epsilon("refsvm") if is_regression and not stated else {},
    )


def _formulation(file: SavedModel) -> dict[str, Any]:
    problem = file.problem
    if not isinstance(problem, Penalised):
        return {}
    return {name: getattr(problem, name) for name in _ARGUMENTS if hasattr(problem, name)}


def _kind(file: SavedModel) -> type:
    model = file.model
    if isinstance(model, MulticlassModel):
        return OneVsOne if model._by_pairs else OneVsRest
    if isinstance(file.problem, HardMargin):
        return HardMargin
    return Regression if model.classes is None else SoftMargin
