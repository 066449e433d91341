"""Apply a saved model, and tell which of its labels every optimum shares."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._io.certificate import Certificate
from refsvm._io.matrices import compacted, padded
from refsvm._io.model_json import SavedModel, widened_model
from refsvm._search.scored_solution import solution_of
from refsvm._search.solution import Witnessed
from refsvm._trusted.arithmetic.arrays import Flags, FloatMatrix, Floats, Indices, Labels
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.ladder import Rung, Tier, climb, ladder
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.enclosure import Enclosure
from refsvm._trusted.bounds.optimum import enclose_optimum
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations import Single
from refsvm._trusted.kernels import Gram
from refsvm._trusted.model import Model, MulticlassModel, tally
from refsvm._trusted.rules.neighbourhood import Neighbourhood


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
    width = X.shape[1]
    model = widened_model(saved.model, width)
    f = model.decision_function(X).reshape(X.shape[0], -1)
    upper = np.full(f.shape, np.inf)
    lower = -upper
    if saved.certificate is not None:
        solutions = _solutions(saved.certificate, width)
        for columns, solution in zip(
            np.split(np.arange(f.shape[1]), len(solutions)), solutions, strict=True
        ):
            with suppress(UndecidedError):
                if solution is not None:
                    ends = (
                        end.reshape(len(f), len(columns)) for end in solution.decision_bounds(X)
                    )
                    lower[:, columns], upper[:, columns] = ends
    elif saved.origin is not None:
        for column, near in enumerate(saved.origin.bounds):
            with suppress(OutOfReachError):
                if near is not None:
                    part = model._functions[column]
                    lower[:, column], upper[:, column] = _stored_bounds(near, part, X)
    if model.classes is None:
        return Predictions(f[:, 0], f, lower, upper, np.isfinite(upper - lower)[:, 0])
    chosen = (f[:, 0] >= 0) * 1 if isinstance(model, Model) else model._scores(f).argmax(axis=1)
    settled = _settled(model, chosen, lower, upper)
    return Predictions(model.classes[chosen], f, lower, upper, settled)


def _stored_bounds(near: Neighbourhood, model: Model, X: FloatMatrix) -> tuple[Floats, Floats]:
    if near.anchor is not None:
        near = replace(near, anchor=np.pad(near.anchor, (0, X.shape[1] - len(near.anchor))))
    return climb(lambda tier: near.decision(model, X, tier), ladder()).float_ends()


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


def _witnesses(certificate: Certificate, width: int) -> list[Witness]:
    return [
        each if each.w is None else replace(each, w=padded(each.w, width))
        for each in certificate._witnesses
        if isinstance(each, Witness)
    ]


def _rungs(witness: Witness) -> list[Rung]:
    """The tiers to try. A witness of fractions gets the exact one, since floats would round it."""
    rungs = ladder(witness.bits)
    return rungs[-1:] if witness.alpha.dtype == object else rungs


def _solutions(certificate: Certificate, width: int) -> list[Witnessed | None]:
    """What the stored witnesses prove. The file's own claims are not used."""
    problem = certificate.problem
    gram = problem.kernel._admit(problem.X, certificate._delta)
    X = padded(problem.X, width)
    pairs = zip(problem._solvables.values(), _witnesses(certificate, width), strict=True)
    return [_solution(part._with(X=X), gram, witness) for part, witness in pairs]


def _solution(part: Single, gram: Gram, witness: Witness) -> Witnessed | None:
    def enclosed(tier: Tier) -> Enclosure:
        return enclose_optimum(EnclosedProblem(part._terms, tier, gram), witness)

    with suppress(OutOfReachError):
        return solution_of(part, witness, climb(enclosed, _rungs(witness)))
    return None
