"""Solve on the columns in use, where w is held in full and most columns of X are empty.

Every penalty makes the weight of an empty column 0 at the optimum. So the two problems have the
same optimum and the same intercepts, and a witness of one is a witness of the other.
"""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._search.limits import holds_w_in_full
from refsvm._search.solution import Witnessed
from refsvm._trusted.arithmetic.arrays import Indices, Numbers
from refsvm._trusted.arithmetic.sparse import is_wide, on_used_columns
from refsvm._trusted.formulations import Problem, Scored, Solvable
from refsvm._trusted.model import Model


def on_columns_in_use(problem: Problem) -> tuple[Problem, Indices | None]:
    """The problem to solve in place of this one, and its columns if they are fewer."""
    if not (is_wide(problem.X) and problem.X.size and holds_w_in_full(problem)):
        return problem, None
    columns, (X,) = on_used_columns(problem.X)
    return problem._with(X=X, _names=None), columns


def widened(narrow: Witnessed, problem: Solvable, columns: Indices) -> Witnessed:
    """The solution of `problem`. What is not carried over here is proven afresh on request."""
    width = problem.X.shape[1]

    def spread(w: Numbers) -> Numbers:
        shape = (*w.shape[:-1], width)
        wide = np.full(shape, Fraction(0)) if w.dtype == object else np.zeros(shape)
        wide[..., columns] = w
        return wide

    def of_model(model: Model) -> Model:
        return replace(model, coef=spread(model.coef), n_features=width, _names=problem._names)

    witness, model = narrow._witness, narrow.model
    witness = witness if witness.w is None else replace(witness, w=spread(witness.w))
    wide = type(narrow)(problem, witness, None, narrow._as_fractions)
    assert narrow.w is not None
    wide.objective, wide.w, wide._rungs = narrow.objective, spread(narrow.w), narrow._rungs
    wide.model = model._with_functions(map(of_model, model._functions))
    name = "intercepts" if isinstance(problem, Scored) else "intercept"
    with suppress(UndecidedError):
        setattr(wide, name, getattr(narrow, name))
    return wide
