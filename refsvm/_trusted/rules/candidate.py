"""A model, evaluated on a problem's rows, as the verdict rules read it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from refsvm._trusted.arithmetic.arrays import Indices, Matrix, Number, Numbers
from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.arithmetic.rationals import approximate, objects
from refsvm._trusted.arithmetic.sparse import dense, is_dense
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.parts import EnclosedParts
from refsvm._trusted.formulations.penalties import Point
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.model import Model
from refsvm._trusted.rules.unit import best_margin, best_scale, size_of, unit_of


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
    """f is the model's own, under the user's kernel: no delta is added to a precomputed one.

    Under nu-SVC it is multiplied by `scale`, to the problem's own. A learnt margin is the one that
    is best for f, and the surplus is beyond that.
    """

    def __init__(self, problem: EnclosedProblem, model: Model) -> None:
        self.problem, self.model = problem, model
        self._space = replace(problem.space, gram=problem.gram.given)
        self.w, self.b = model._vector(self._space), problem.enclose(model.b)
        self.g = self._space.values(self.w, problem.terms.points)
        self.f = problem.terms.loss.visible(self.g + (self._space.value_at_origin(self.w) + self.b))
        self.has_rows = has_multipliers(problem.terms, model)
        self.rows = np.arange(0) if model.rows is None else model.rows
        self.is_on_rows = self.has_rows and model._digits is None
        """Whether the centres are training rows exactly, and not as a file rounded them."""
        self.coef, self.scale = problem.enclose(model.coef), problem.enclose(1)
        if problem.terms.is_scale_free:
            self.scale = scale = self._scale()
            self.w, self.coef = self.w.scaled(scale), self.coef * scale
            self.b, self.g, self.f = self.b * scale, self.g * scale, self.f * scale
        self.margin, self.surplus = self._beyond_margin()

    @cached_property
    def point(self) -> Point:
        """(w, b) as the penalty reads it."""
        intercept = self.problem.terms.intercept
        b = self.b if intercept.scaling else self.problem.enclose(0)
        return Point(self.w, b, self.f, self._norm_squared() + intercept.product(b, b))

    @cached_property
    def size(self) -> Bounds:
        """How large f typically is."""
        return size_of(self.problem, self.f, self.margin)

    @cached_property
    def unit(self) -> Bounds:
        """What a tolerance is relative to."""
        return unit_of(self.problem, self.size)

    def objective(self, ease: Bounds | int = 0) -> Bounds:
        """The model's objective, with each target eased by `ease`."""
        value = self.problem.objective(self.point, self.surplus + ease)
        price = self.problem.terms.intercept.total_price
        return value - self.margin * price if price else value

    @cached_property
    def alpha(self) -> Numbers:
        """The multiplier of each term that the model's coefficients stand for, on its own scale."""
        terms, model = self.problem.terms, self.model
        coef = np.zeros_like(model.coef, shape=terms.X.shape[0])
        coef[self.rows] = model.coef
        return terms.multipliers(coef[terms.live])

    def less(self, coef: Bounds) -> tuple[Bounds, Matrix]:
        """The model's coefficients less these, which are for the live rows, and their centres."""
        terms = self.problem.terms
        count, rows = terms.X.shape[0], np.union1d(self.rows, terms.live[coef.used()])
        change = self.coef.scattered(self.rows, count) - coef.scattered(terms.live, count)
        return change[rows], terms.kernel._points(terms.X, rows)

    def _norm_squared(self) -> Bounds:
        live, rows = self.problem.terms.live, self.rows
        if self.w.centres is not None and self.is_on_rows and np.isin(rows, live).all():
            return (self.w.coef * self.g[np.searchsorted(live, rows)]).sum().maximum(0)
        return self._space.dot(self.w, self.w).maximum(0)

    def _beyond_margin(self) -> tuple[Bounds, Bounds]:
        """The margin that a nu form pays for, which in one-class is -b, and each term's surplus."""
        problem, surplus = self.problem, self.problem.surplus(self.f)
        if not problem.terms.intercept.has_margin:
            return -self.b, surplus
        margin = best_margin(problem, surplus)
        return margin, surplus - margin

    def _scale(self) -> Bounds:
        """What gives the alphas their due sum; for a model without alphas, the best factor."""
        problem, price = self.problem, self.problem.terms.intercept.total_price
        if self.has_rows and self.model.coef.any():
            return problem.enclose(price) / abs(self.coef).sum()
        margin, surplus = self._beyond_margin()
        gain = margin * price - problem.terms.loss.total(surplus, problem.cost)
        return best_scale(gain, self._norm_squared())

    def negligible(self, ease: Bounds) -> Bounds:
        """A w this short counts as 0, where nothing could be near it in relative terms.

        Its summands may be as long as alpha * |phi|. A solver leaves about 2^-26 of their spread,
        and the rounding of their sum 2^-48 of |m|. In regression no sign of f is read, and an L1
        part makes w exactly 0 at ordinary costs. There, so is a w that moves f by `ease` / 10.
        """
        problem = self.problem
        reach = problem.terms.at_terms(problem.reach)
        alpha = problem.terms.loss.steepest(self.surplus, problem.cost)
        noise = (alpha * (reach * 2.0**-26 + problem.anchor_length * 2.0**-48)).sum()
        if not (problem.terms.two_sided or problem.terms.penalty.is_sparse):
            return noise
        return noise + ease / 10 / reach.max().maximum(2.0**-200)


class PartCandidate(Candidate):
    """A model for each part, whose centres are rows of that part. The rule holds if for each."""

    def __init__(self, problem: EnclosedParts, models: Sequence[Model]) -> None:
        terms, space = problem.terms, problem.space
        coef = np.zeros((len(models), terms.X.shape[0]))
        for line, model in zip(coef, models, strict=True):
            line[model.rows] = model.coef
        own = np.take_along_axis(coef, terms.live, axis=1) * terms.is_real
        if np.count_nonzero(own) != np.count_nonzero(coef):
            raise OutOfReachError("a model has a coefficient on a row of no weight")
        b = objects([model.b for model in models])[:, None]
        self.problem, self.model = problem, replace(models[0], coef=own, b=cast(Number, b))
        self.coef, self.b, self.scale = problem.enclose(own), problem.enclose(b), problem.enclose(1)
        self.w = space.expand(self.coef, terms.points)
        self.g = space.values(self.w, terms.points)
        self.f = self.g + (problem.enclose(space.value_at_origin(self.w)) + self.b)
        self.has_rows, self.is_on_rows, self.rows = True, True, np.arange(0)
        self.margin, self.surplus = self._beyond_margin()
        self.alpha, self._is_real = terms.signed(own), terms.is_real

    @staticmethod
    def takes(terms: Terms, model: Model) -> bool:
        is_plain = model.coef.dtype == np.float64 and model._digits is None
        return is_plain and has_multipliers(terms, model)

    @cached_property
    def size(self) -> Bounds:
        return size_of(self.problem, self.f.where(self._is_real, 0), self.margin)

    def less(self, coef: Bounds) -> tuple[Bounds, Matrix]:
        return self.coef - coef, self.problem.terms.points

    def _norm_squared(self) -> Bounds:
        return (self.w.coef * (self.w.coef if self.w.centres is None else self.g)).sum().maximum(0)


def has_multipliers(terms: Terms, model: Model) -> bool:
    """Whether its coefficients stand for alpha * sign. Under an L1 part, w is no such sum."""
    return not terms.penalty.is_sparse and maps_to_rows(terms.X, model)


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
    return not _any(abs(own - centres) - abs(own) * 10.0 ** (1 - model._digits) > model._leeway)


def _any(flags: Matrix) -> bool:
    """Summing a sparse matrix would make a dense row, in older versions of scipy."""
    return bool(np.any(flags if is_dense(flags) else flags.data))
