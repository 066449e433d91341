"""One part of a failed check, in floats, and the ways to change its problem or its model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from refsvm._search.judge import Judge
from refsvm._search.solution import Solution
from refsvm._trusted.arithmetic.arrays import Flags, FloatMatrix, Floats, Indices, Matrix, Numbers
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.sparse import dense, row_squares
from refsvm._trusted.formulations import Hinge, Problem, Single, SoftMargin
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram, Kernel
from refsvm._trusted.model import Model
from refsvm._trusted.rules.candidate import has_multipliers

SAMPLE = 64
"""Under another kernel, f is screened on about twice this many rows."""

MOST_CELLS = 4_000_000
"""The features of a larger X are not changed."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Suspect:
    whole: Problem
    key: object
    """The part of a multiclass problem, or None."""
    problem: Single
    model: Model
    gram: Gram
    tol: float
    is_dual: bool
    """Whether the model is read as a coefficient for each row."""
    f: Floats
    """At each row of X. NaN where it was not worth computing."""
    solved: Callable[[], Solution | Exception]

    @classmethod
    def of(
        cls, whole: Problem, key: object, model: Model, gram: Gram, tol: float, rule: str
    ) -> Suspect:
        problem = whole._singles[key]
        if isinstance(problem, Hinge):
            cost = problem._terms.rates[0]
            problem = SoftMargin(problem.X, problem.y, C=cost, kernel=problem.kernel)
        return cls(
            whole=whole,
            key=key,
            problem=problem,
            model=model,
            gram=gram,
            tol=tol,
            is_dual=rule != "gap" and has_multipliers(problem._terms, model),
            f=_values(problem, model),
            solved=cache(lambda: Judge(problem, gram, tol).solution),
        )

    def restated(self, **changes: object) -> Suspect:
        """The same function, held against another problem on the same points."""
        problem = self.problem
        if self.terms.loss.is_constraint and "C" in changes:
            problem = SoftMargin(problem.X, problem.y, kernel=problem.kernel)
        problem = problem._with(**changes)
        for offset in problem._terms.offsets if self.terms.intercept.has_price else ():
            if abs(offset.price) > problem._terms.total_cost(offset.covers(problem._terms.sign)):
                raise ValueError("nu would be infeasible")
        return replace(self, problem=problem, solved=LookupError)

    def with_b(self, b: float) -> Suspect:
        return replace(self, model=replace(self.model, b=b), f=self.f + (b - self.b))

    def with_w_times(self, factor: float) -> Suspect:
        coef = self.model.coef
        model = replace(self.model, coef=-coef if factor == -1 else factor * floats(coef))
        return replace(self, model=model, f=factor * (self.f - self.b) + self.b)

    def with_w(self, w: Floats) -> Suspect:
        """For a model that is only w, as `with_coef` is for a dual one."""
        f = approximate(self.problem.X) @ w + self.b
        return replace(self, model=replace(self.model, coef=w), f=f)

    def with_coef(self, coef: Floats) -> Suspect:
        rows = np.flatnonzero(coef)
        centres = self.model.kernel._points(self.problem.X, rows)
        model = replace(self.model, coef=coef[rows], rows=rows, centres=centres, _digits=None)
        return replace(self, model=model)._evaluated()

    def moved(self, X: Matrix, kernel: Kernel | None = None) -> Suspect:
        """The same coefficients on other rows, or under another kernel. Foreign centres stay."""
        model = replace(self.model, kernel=kernel or self.model.kernel)
        if model.rows is not None:
            model = replace(model, centres=X[model.rows], _digits=None)
        return replace(self.restated(X=X, kernel=model.kernel), model=model)._evaluated()

    def _evaluated(self) -> Suspect:
        X, model = self.problem.X, self.model
        if self.w is not None:
            return replace(self, f=approximate(X) @ self.w + self.b)
        if not self.is_dual or model.kernel._is_table:
            return replace(self, f=_values(self.problem, model))
        f = np.full(len(self.f), np.nan)
        f[self.sample] = model.kernel._value(self.geometry, nearest) @ floats(model.coef) + self.b
        return replace(self, f=f)

    def setting(self, name: str) -> float | None:
        """A number that states the problem, such as its C, if it has one of that name."""
        return nearest(getattr(self.problem, name)) if hasattr(self.problem, name) else None

    @property
    def terms(self) -> Terms:
        return self.problem._terms

    @property
    def ease(self) -> float:
        """The tolerance on f."""
        return self.tol * self.unit

    @cached_property
    def unit(self) -> float:
        """About that of the rules, on the model's scale."""
        if not self.terms.is_homogeneous:
            return self.terms.unit
        rho = self.margin if self.terms.intercept.has_margin else self.b
        return replace(self.terms, size=abs(rho) * self.scale or 1.0).unit / self.scale

    @cached_property
    def scale(self) -> float:
        """What the rules multiply a nu-SVC model by. Here the costs are divided by it instead."""
        terms = self.terms
        if not terms.is_scale_free:
            return 1.0
        price = nearest(terms.intercept.total_price)
        if self.is_dual:
            return price / (float(abs(self.coef).sum()) or price)
        surplus = terms.sign * self.f[terms.rows] - self.margin
        gain = price * self.margin - terms.loss.total(surplus, terms.cost(approximate))
        return float(gain / self.norm_squared) if gain > 0 else 1.0

    @property
    def price(self) -> float:
        """In a nu form, what the alphas should sum to."""
        return nearest(self.terms.intercept.total_price) / self.scale

    @cached_property
    def margin(self) -> float:
        """The rho, or -epsilon, that suits the model; 0 where none is learnt apart from b."""
        terms = self.terms
        if not terms.intercept.has_margin:
            return 0.0
        surplus = terms.sign * self.f[terms.rows] - terms.target(approximate)
        cost = terms.cost(approximate)
        if self.is_dual and np.isnan(surplus).any():
            is_free = (self.alpha > 0) & (self.alpha * self.scale < 0.999 * cost)
            return float(np.nanmedian(surplus[is_free])) if is_free.any() else 0.0
        share = min(nearest(terms.intercept.total_price) / cost.sum(), 1)
        return float(np.quantile(surplus, share, weights=cost, method="inverted_cdf"))

    @property
    def optimum(self) -> Solution | None:
        """Only while the problem is the one that was given, so that it is solved just once."""
        solution = self.solved()
        return solution if isinstance(solution, Solution) else None

    @cached_property
    def features(self) -> Floats | None:
        """X, dense, where it holds features and is small enough to be changed."""
        X = self.problem.X
        is_small = X.shape[0] * X.shape[1] <= MOST_CELLS
        return floats(X) if is_small and not self.problem.kernel._is_table else None

    @cached_property
    def b(self) -> float:
        return nearest(self.model.b)

    @cached_property
    def coef(self) -> Floats:
        """For each row of X. Only for a dual model, as is `alpha`."""
        coef = np.zeros(len(self.f))
        coef[self.model.rows] = floats(self.model.coef)
        return coef

    @cached_property
    def alpha(self) -> Floats:
        return self.terms.multipliers(self.coef[self.terms.live])

    @cached_property
    def cost(self) -> Floats:
        """For each term; 1 under the hard margin, so that a multiple of it is a C."""
        return self.terms.cost(approximate) / self.scale

    @cached_property
    def target(self) -> Floats:
        return self.terms.target(approximate) + self.margin

    @cached_property
    def surplus(self) -> Floats:
        return self.terms.sign * self.f[self.terms.rows] - self.target

    @cached_property
    def is_inside_box(self) -> Flags:
        """The terms whose alpha is clearly at neither bound."""
        cap = self.terms.loss.cap(self.cost)
        below_cap = True if cap is None else self.alpha < 0.999 * cap
        return (self.alpha > 1e-3 * self.alpha.max()) & below_cap

    @cached_property
    def w(self) -> Floats | None:
        if not self.model.kernel._has_weights:
            return None
        coef, centres = floats(self.model.coef), self.model.centres
        return coef if centres is None else coef @ approximate(centres)

    @property
    def bare_w(self) -> Floats | None:
        """w, where the model is nothing else."""
        return self.w if self.model.centres is None else None

    @cached_property
    def norm_squared(self) -> float:
        """|w|^2, without b's penalty."""
        model = self.model
        if self.w is not None:
            return float(self.w @ self.w)
        if self.is_dual:
            values = self.f[model.rows]
        else:
            is_table = model.kernel._is_table
            values = model.decision_function(
                self.problem.X[np.asarray(model.centres, np.intp)] if is_table else model.centres
            )
        return float(floats(model.coef) @ (values - self.b))

    @cached_property
    def sample(self) -> Indices:
        """Rows that say most about a dual model: those on the margin, and some of all the rest."""
        rows = self.terms.rows
        return np.union1d(_evenly(rows[self.is_inside_box]), _evenly(self.terms.live))

    @cached_property
    def geometry(self) -> Floats:
        """What the kernel is a function of, from the sample to the centres."""
        assert self.model.centres is not None
        left: FloatMatrix = approximate(self.problem.X[self.sample])
        right = approximate(self.model.centres)
        if not self.model.kernel._is_radial:
            return dense(left @ right.T)
        if isinstance(left, np.ndarray) and isinstance(right, np.ndarray):
            left, right = left - left.mean(axis=0), right - left.mean(axis=0)
        squares = row_squares(left)[:, None] + row_squares(right) - 2 * dense(left @ right.T)
        return np.maximum(squares, 0)


def floats(values: Numbers | Matrix) -> Floats:
    return dense(approximate(values))


def _values(problem: Single, model: Model) -> Floats:
    """Rows of no weight count too: the trainer may have used them."""
    is_own = np.isin(problem.y, getattr(problem, "classes", problem.y))
    f, rows = np.full(len(is_own), np.nan), np.flatnonzero(is_own)
    f[rows] = model.decision_function(problem.X[rows])
    return f


def _evenly(rows: Indices) -> Indices:
    return rows[:: len(rows) // SAMPLE + 1]
