"""Apply a saved model, and tell which of its labels every optimum shares."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._io.certificate import Certificate
from refsvm._io.matrices import compacted, padded
from refsvm._io.model_json import SavedModel, StoredBounds, widened_model
from refsvm._search.scored_solution import solution_of
from refsvm._trusted.arithmetic.arrays import Flags, FloatMatrix, Floats, Indices, Labels
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.ladder import Tier, climb, ladder
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.enclosure import Enclosure
from refsvm._trusted.bounds.optimum import enclose_optimum
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.certificates.claims import OptimumClaim
from refsvm._trusted.formulations import Single
from refsvm._trusted.model import Model, MulticlassModel, tally
from refsvm._trusted.rules.neighbourhood import Neighbourhood

Ends = tuple[Floats, Floats]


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
    chosen = (f[:, 0] >= 0) * 1 if isinstance(model, Model) else model._scores(f).argmax(axis=1)
    settled = _settled(model, chosen, lower, upper)
    return Predictions(model.classes[chosen], f, lower, upper, settled)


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
            return solution_of(part, witness, climb(enclosed, rungs)).decision_bounds(X)
        return _unbounded(X)

    pairs = zip(problem._solvables.values(), claim.witnesses, strict=True)
    return [bounds(part._with(X=rows), witness) for part, witness in pairs]


def _unbounded(X: FloatMatrix) -> Ends:
    return np.full(X.shape[0], -np.inf), np.full(X.shape[0], np.inf)


def _settled(
    model: Model | MulticlassModel, chosen: Indices, lower: Floats, upper: Floats
) -> Flags:
    """The chosen class's least score beats every other's greatest, ties going to the smaller."""
    if isinstance(model, Model):
        return np.where(chosen == 1, lower[:, 0] >= 0, upper[:, 0] < 0)
    count = len(model.classes)
    least, most = lower, upper
    if model._by_pairs:
        least, most = tally(lower >= 0, upper < 0), tally(upper >= 0, lower < 0)
    own, rival = least[np.arange(len(chosen)), chosen][:, None], np.arange(count) - chosen[:, None]
    return ((rival == 0) | (own > most) | ((rival > 0) & (own == most))).all(axis=1)
