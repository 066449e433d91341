"""The public `save_model` and `load_model`."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.formats import open_model
from refsvm._importers.loaded import PipelineModel
from refsvm._io.dataset import Layout
from refsvm._io.model_json import SavedModel, origin_of
from refsvm._io.writing import MODEL, require_replaceable
from refsvm._search.scored_solution import ScoredSolution
from refsvm._search.solution import MulticlassSolution, Solution, Witnessed
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Floats, Matrix
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.ladder import climb, ladder
from refsvm._trusted.arithmetic.sparse import is_wide, on_used_columns
from refsvm._trusted.kernels.space import centre_of
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.neighbourhood import Neighbourhood, neighbourhoods


def save_model(
    source: Solution | MulticlassSolution | Model | MulticlassModel,
    path: str | Path,
    *,
    force: bool = False,
) -> None:
    """Write a model as JSON, for `load_model`, `refsvm check` and `refsvm predict`.

    A solution is saved as w and b under the linear kernel, and otherwise as its support vectors,
    with the proven bounds from which `refsvm predict` says which labels are settled. No other
    training row goes into the file. A model is saved as it is, with no bounds.

    Without `force`, it replaces no file but another of refsvm's models.
    """
    if isinstance(source, Solution | MulticlassSolution):
        saved = saved_solution(source)
    elif isinstance(source, Model | MulticlassModel):
        saved = SavedModel(source)
    else:
        raise InputError(f"Expected a solution or a model, not a {type(source).__name__}.")
    if not force:
        require_replaceable(path, MODEL, "force=True")
    saved.write(path)


def load_model(path: str | Path) -> Model | MulticlassModel | PipelineModel:
    """Read a model file of refsvm, LIBSVM, LIBLINEAR, ONNX, OpenCV or SVMlight.

    The result has `decision_function` and `predict`, and f is positive for the larger label
    whatever the tool's own convention. An ONNX pipeline takes the rows that its graph takes; it
    has the SVM as `model`, and the steps before it as `transform`. A kernel or a graph that refsvm
    cannot read raises `UndecidedError`. Only ONNX's standard operators are ever run.
    """
    return open_model(path).loaded()


def saved_solution(
    solution: Solution | MulticlassSolution, layout: Layout | None = None
) -> SavedModel:
    """All that prediction needs of a solution, and no more of its data."""
    parts = [solution] if isinstance(solution, Witnessed) else list(solution.parts.values())
    functions: list[Model] = []
    bounds: list[Neighbourhood | None] = []
    for part in parts:
        terms = part.problem._terms
        anchor = _anchor(terms.points) if terms.kernel._has_weights else None
        own = [_as_weights(function, anchor) for function in part.model._functions]
        whole = part.model._stacked if isinstance(part, ScoredSolution) else own[0]
        functions += own
        try:
            with np.errstate(all="ignore"):
                bounds += neighbourhoods(part._enclosure, whole, anchor)
        except OutOfReachError:
            bounds += [None] * len(own)
    model = solution.model._with_functions(functions)
    return SavedModel(model, layout, origin_of(solution.problem, bounds))


def _anchor(points: Matrix) -> Floats | None:
    """The middle of data that lies far from 0, rounded coarsely so that it shows no row's value."""
    if not isinstance(points, np.ndarray):
        return None
    sample = exact.approximate(points[:: 1 + len(points) // 128])
    if (middle := centre_of(sample)) is None:
        return None
    with np.errstate(all="ignore"):
        step = np.exp2(np.floor(np.log2(np.subtract(*np.quantile(sample, [0.9, 0.1], axis=0)) / 4)))
        rounded = np.rint(middle / step) * step
    return np.where(np.isfinite(rounded), rounded, middle)


def _as_weights(model: Model, anchor: Floats | None) -> Model:
    """A linear function as w and b, since its support vectors are training rows."""
    if (centres := model.centres) is None or not model.kernel._has_weights:
        return model
    used, (columns,) = on_used_columns(centres) if is_wide(centres) else (None, [centres])
    is_exact = object in (model.coef.dtype, centres.dtype)
    # The sum can cancel, so plain floats are not tried. A small one is rounded only once.
    rungs = ladder()[2 if is_exact or columns.size <= 1000 else 1 :]
    w = climb(lambda tier: tier.times_rows(tier.enclose(model.coef), columns, None).middle, rungs)
    if used is not None:
        from scipy.sparse import csr_array

        entries = exact.approximate(w)[: len(used)], used, [0, len(used)]
        row = csr_array(entries, shape=(1, model.n_features))
        return replace(model, coef=np.ones(1), centres=row, rows=None)
    w, b = exact.fractions(w) if is_exact else exact.approximate(w), model.b
    if anchor is not None and not is_exact:
        # Times a large offset, the rounding of w would move f. So f is kept as it is at the anchor.
        at_anchor = exact.rational(
            climb(partial(model._enclose, anchor[None]), rungs).middle.item()
        )
        b = exact.fraction(at_anchor - exact.rationals(w) @ exact.rationals(anchor))
    return replace(model, coef=w, b=b, centres=None, rows=None)
