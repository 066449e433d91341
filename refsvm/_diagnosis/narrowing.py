"""Explanations are screened on dense rows, which a feature index of 10^8 would make huge."""

from dataclasses import replace

from refsvm._io.model_json import functions_of
from refsvm._trusted.arithmetic.sparse import is_wide, narrowed
from refsvm._trusted.formulations import Problem
from refsvm._trusted.model import Model, MulticlassModel

WIDEST = 2**17
"""Up to here all columns stay, since some explanations, such as gamma="scale", count them."""


def without_unused_columns(
    problem: Problem, model: Model | MulticlassModel
) -> tuple[Problem, Model | MulticlassModel]:
    """The same kernel values from fewer columns. A model that gives w is dense already."""
    parts = functions_of(model)
    has_w = any(part.centres is None for part in parts)
    if problem.X.shape[1] <= WIDEST or not is_wide(problem.X) or has_w:
        return problem, model
    *centres, X = narrowed(*(part.centres for part in parts), problem.X)
    parts = [
        replace(part, centres=rows, n_features=X.shape[1])
        for part, rows in zip(parts, centres, strict=True)
    ]
    problem = problem._with(X=X, _has_repeats=problem._has_repeats)
    if isinstance(model, Model):
        return problem, parts[0]
    return problem, replace(model, parts=dict(zip(model.parts, parts, strict=True)))
