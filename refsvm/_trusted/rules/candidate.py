"""A model, evaluated on a problem's rows, as the verdict rules read it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from refsvm._trusted.arithmetic.arrays import Indices, Matrix
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.arithmetic.sparse import dense, is_dense
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.formulations.penalties import Point
from refsvm._trusted.model import Model


@dataclass(frozen=True, eq=False)
class Condition:
    """value <= allowed, in every entry. A broken one is the witness of a fail."""

    code: str
    value: Bounds
    allowed: Bounds
    rows: Indices | None = None
    """The row of X for each entry, where the condition is about single rows."""

    @property
    def holds(self) -> bool:
        return bool(np.all(self.value.hi <= self.allowed.lo))

    @property
    def is_broken(self) -> bool:
        return bool(np.any(self.value.lo > self.allowed.hi))


class Candidate:
    """f is the model's own, under the user's kernel: no delta is added to a precomputed one."""

    def __init__(self, problem: EnclosedProblem, model: Model) -> None:
        self.problem, self.model = problem, model
        self._space = replace(problem.space, gram=problem.gram.given)
        self.w, self.b = model._vector(self._space), problem.enclose(model.b)
        self.g = self._space.values(self.w, problem.terms.points)
        self.f = self.g + (self._space.value_at_origin(self.w) + self.b)
        self.surplus = problem.surplus(self.f)
        self.has_rows = maps_to_rows(problem.terms.X, model)
        self.rows = np.arange(0) if model.rows is None else model.rows
        self.is_on_rows = self.has_rows and model._digits is None
        """Whether the centres are training rows exactly, and not as a file rounded them."""

    @cached_property
    def point(self) -> Point:
        """(w, b) as the penalty reads it."""
        terms, rows = self.problem.terms, self.rows
        if self.w.centres is not None and self.is_on_rows and np.isin(rows, terms.live).all():
            length = (self.w.coef * self.g[np.searchsorted(terms.live, rows)]).sum()
        else:
            length = self._space.dot(self.w, self.w)
        b = self.b if terms.intercept.scaling else self.problem.enclose(0)
        return Point(self.w, b, self.f, length.maximum(0) + terms.intercept.product(b, b))

    @cached_property
    def negligible(self) -> Bounds:
        """A w this short is 0 but for rounding, since its summands may be as long as cost * |phi|.

        A solver leaves about 2^-30 of their spread, and the rounding of their sum 2^-48 of |m|.
        """
        problem = self.problem
        reach = problem.spread.sqrt()[problem.terms.point]
        return (problem.cost * (reach * 2.0**-30 + problem.anchor_length * 2.0**-48)).sum()


def maps_to_rows(X: Matrix, model: Model) -> bool:
    """Whether each centre is the distinct training row that the model says it is."""
    rows, centres = model.rows, model.centres
    if rows is None or centres is None or len(np.unique(rows)) != centres.shape[0]:
        return False
    if not np.all((rows >= 0) & (rows < X.shape[0])):
        return False
    own = model.kernel._points(X, rows)
    if is_dense(own) != is_dense(centres):
        own, centres = dense(own), dense(centres)
    if model._digits is None:
        return not _any(own != centres)
    own, centres = approximate(own), approximate(centres)
    return not _any(abs(own - centres) > abs(own) * 10.0 ** (1 - model._digits))


def _any(flags: Matrix) -> bool:
    """Summing a sparse matrix would make a dense row, in older versions of scipy."""
    return bool(np.any(flags if is_dense(flags) else flags.data))
