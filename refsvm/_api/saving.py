"""Saved models: `save_model` and `load_model`, and the predictions that a file's bounds settle."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest
from pathlib import Path

import numpy as np

from refsvm._errors import InputError, UndecidedError
from refsvm._importers.formats import open_model
from refsvm._importers.loaded import PipelineModel
from refsvm._io.certificate import Certificate
from refsvm._io.dataset import Layout
from refsvm._io.matrices import compacted, padded
from refsvm._io.model_json import SavedModel, StoredBounds, origin_of, widened_model
from refsvm._io.writing import MODEL, require_replaceable
from refsvm._search.scored_solution import ScoredSolution, solution_of
from refsvm._search.solution import MulticlassSolution, Solution, Witnessed
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Flags, FloatMatrix, Floats, Labels, Matrix
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.ladder import Tier, climb, ladder
from refsvm._trusted.arithmetic.sparse import is_wide, on_used_columns
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.enclosure import Enclosure
from refsvm._trusted.bounds.optimum import enclose_optimum
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.certificates.claims import OptimumClaim
from refsvm._trusted.formulations import Single
from refsvm._trusted.kernels.space import centre_of
from refsvm._trusted.model import Model, MulticlassModel, possible_labels
from refsvm._trusted.rules.neighbourhood import Neighbourhood, neighbourhoods

Ends = tuple[Floats, Floats]
"""The lower and the upper bounds on f* at each row."""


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


@dataclass(frozen=True, eq=False)
class Predictions:
    values: Labels
    """The predictions are labels, or in regression numbers."""
    decision: Floats
    """The model's own f, with one column for each part."""
    lower: Floats
    upper: Floats
    """Bounds on f*, with one column for each part; infinite where there is no proof."""
    settled: Flags
    """Whether every optimum gives the row this label. For regression, whether f* is bounded."""


def predictions(saved: SavedModel, X: FloatMatrix) -> Predictions:
    """X may have more columns than the model: the training rows are zero there.

    A certificate, where there is one, takes the place of the bounds that the file stores.
    """
    X = compacted(X, saved.model._functions[0].n_features)
    model = widened_model(saved.model, X.shape[1])
    f = model.decision_function(X).reshape(X.shape[0], -1)
    if saved.certificate is not None:
        ends = _certified_bounds(saved.certificate, X)
    else:
        stored = zip_longest(saved.origin.bounds if saved.origin else (), model._functions)
        ends = [_stored_bounds(bounds, function, X) for bounds, function in stored]
    lower, upper = (np.broadcast_to(np.column_stack(x), f.shape) for x in zip(*ends, strict=True))
    if model.classes is None:
        return Predictions(f[:, 0], f, lower, upper, np.isfinite(upper - lower)[:, 0])
    chosen = possible_labels(f, f, model._by_pairs)
    settled = (possible_labels(lower, upper, model._by_pairs) == chosen).all(axis=1)
    return Predictions(model.classes[chosen.argmax(axis=1)], f, lower, upper, settled)


def _stored_bounds(stored: StoredBounds | None, model: Model, X: FloatMatrix) -> Ends:
    with suppress(OutOfReachError):
        if stored is not None:
            further = X.shape[1] - len(stored.anchor or ())
            anchor = np.pad(stored.anchor, (0, further)) if stored.anchor else None
            near = Neighbourhood(stored.radius, stored.shift, anchor)
            return climb(partial(near.decision, model, X), ladder()).float_ends()
    return _unbounded(X)


def _certified_bounds(certificate: Certificate, X: FloatMatrix) -> list[Ends]:
    """What the witnesses prove, for each part that was solved apart. No stated claim is used."""
    claim, problem, width = certificate._claim, certificate.problem, X.shape[1]
    assert isinstance(claim, OptimumClaim), "a saved model takes no other certificate"
    gram, rows = claim.gram(), padded(problem.X, width)

    def bounds(part: Single, witness: Witness) -> Ends:
        def enclosed(tier: Tier) -> Enclosure:
            return enclose_optimum(EnclosedProblem(part._terms, tier, gram), witness)

        if witness.w is not None:
            witness = replace(witness, w=padded(witness.w, width))
        # A witness of fractions gets the exact tier, since floats would round it.
        rungs = ladder(witness.bits)[-1 if witness.alpha.dtype == object else 0 :]
        with suppress(OutOfReachError, UndecidedError):
            return solution_of(part, climb(enclosed, rungs)).decision_bounds(X)
        return _unbounded(X)

    pairs = zip(problem._solvables.values(), claim.witnesses, strict=True)
    return [bounds(part._with(X=rows), witness) for part, witness in pairs]


def _unbounded(X: FloatMatrix) -> Ends:
    return np.full(X.shape[0], -np.inf), np.full(X.shape[0], np.inf)
