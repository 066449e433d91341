"""A model that the user gives beside a problem: to be judged, to be measured, or to start from."""

from typing import Any, TypeVar, cast

import numpy as np

from refsvm._errors import InputError, UndecidedError
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.ladder import Rung, Tier, climb
from refsvm._trusted.arithmetic.mode import require_readable
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations import Multiclass, Problem, Scored, Solvable
from refsvm._trusted.interval import Interval, interval_of
from refsvm._trusted.kernels import Gram
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.candidate import Candidate, maps_to_rows

AnyProblem = TypeVar("AnyProblem", bound=Problem)


def paired(
    problem: Problem, model: Any, *, of_any_kernel: bool = False
) -> dict[object, tuple[Solvable, Model]]:
    """Pairs each part of the problem with the model's function, or says why they do not fit."""
    if not isinstance(model, Model | MulticlassModel):
        raise InputError(
            f"Expected a refsvm.Model, not a {type(model).__name__}. Build one with "
            "Model.from_dual or Model.linear, or give a scikit-learn estimator to check_fitted."
        )
    if isinstance(model, MulticlassModel) != isinstance(problem, Multiclass):
        raise InputError("A multiclass problem and a MulticlassModel only go with each other.")
    models = model._singles
    if list(models) != list(problem._singles):
        raise InputError("The model's parts are not for the classes, or pairs, of this problem.")
    for each in models.values():
        if each.kernel != problem.kernel and not of_any_kernel:
            raise InputError(
                f"The model has the {each.kernel}, and the problem the {problem.kernel}."
            )
        if each.n_features != problem.X.shape[1]:
            raise InputError(
                f"The model is for {each.n_features} columns, and X has {problem.X.shape[1]}."
            )
    return {key: (part, models[key]) for key, part in problem._singles.items()}


def in_column_order(problem: AnyProblem, model: Model) -> AnyProblem:
    """The same problem, with its named columns in the order that the model has them."""
    ours, theirs = problem._names, model._names
    if not (ours and theirs and ours != theirs and len(set(ours) & set(theirs)) == len(ours)):
        return problem
    place = {name: column for column, name in enumerate(ours)}
    X = problem.X[:, [place[name] for name in theirs]]
    return cast(AnyProblem, problem._with(X=X, _names=theirs))


def objective_at(problem: Solvable, model: Any, gram: Gram, rungs: list[Rung]) -> Interval:
    """Holds the objective of the model, as it stands."""
    require_readable(problem, model)
    _, function = next(iter(paired(problem, model).values()))
    terms = in_column_order(problem, function)._terms
    function = model._stacked if isinstance(problem, Scored) else function
    if terms.intercept.is_absent and np.asarray(function.b).any():
        raise InputError("The model has an intercept, and the problem has none.")

    def attempt(tier: Tier) -> Interval | None:
        candidate = Candidate(EnclosedProblem(terms, tier, gram), function)
        if terms.loss.is_constraint and not np.all(candidate.surplus.lo >= 0):
            if np.any(candidate.surplus.hi < 0):
                raise UndecidedError(
                    "The model has a margin below 1, so its hard-margin objective is infinite. "
                    "Scale it up, or judge it with check."
                )
            return None
        return interval_of(candidate.objective(), terms.objective_scale)

    try:
        return climb(attempt, rungs)
    except OutOfReachError as error:
        raise UndecidedError(f"float64 cannot bound the model's objective, and {error}.") from None


def guesses(problem: Problem, model: Model | MulticlassModel) -> dict[object, Witness]:
    """For each part that is solved, what the model tells of its multipliers and its weights."""
    pairs = paired(problem, model, of_any_kernel=True)
    if isinstance(problem, Scored) and isinstance(model, MulticlassModel):
        is_linear = all(each.kernel._has_weights for each in model.parts.values())
        pairs = {None: (problem, model._stacked)} if is_linear else {}
    with np.errstate(all="ignore"):
        return {key: _guess(*pair) for key, pair in pairs.items()}


def _guess(part: Solvable, model: Model) -> Witness:
    terms, coef, w = part._terms, approximate(model.coef), None
    alpha = np.zeros(terms.y.shape)
    if model.kernel._is_table == terms.kernel._is_table and maps_to_rows(terms.X, model):
        on_rows = np.zeros(terms.X.shape[0])
        on_rows[model.rows] = coef
        alpha = terms.multipliers(on_rows[terms.live]).clip(0)
    if terms.kernel._has_weights and model.kernel._has_weights:
        w = coef if model.centres is None else coef @ approximate(model.centres)
    b = approximate(np.asarray(model.b, object))
    return Witness(alpha, w, b if b.ndim else float(b))
