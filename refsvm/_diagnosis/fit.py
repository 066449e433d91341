"""A problem with a model of it, in floats, and the ways to change either one.

This is the only place where a diagnosis asks the checker or the solver.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from refsvm._importers.float32 import DIGITS, Float32Index
from refsvm._importers.matching import RowIndex, on_rows
from refsvm._io.report import Report
from refsvm._search.judge import Judge
from refsvm._search.scored_solution import ScoredSolution
from refsvm._search.solution import Solution
from refsvm._trusted.arithmetic.arrays import Flags, Floats, Indices, Matrix, Numbers
from refsvm._trusted.arithmetic.bounds import FloatBounds
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.sparse import dense, is_wide, narrowed, row_squares
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.formulations import ByPairs, Hinge, OneVsRest, Problem, Scored, SoftMargin
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram, Kernel
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.candidate import Candidate, has_multipliers

SAMPLE = 32
"""Under another kernel, a dual model's f is computed on about twice this many rows."""

MOST_CELLS = 4_000_000
"""The features of a larger X are not changed."""

WIDEST = 2**17
"""Up to this width unused columns are kept, since gamma="scale" and its like count them."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    """Where one problem has a score for each class, `f`, `w` and `b` have a column for each."""

    problem: Problem
    functions: tuple[Model, ...]
    gram: Gram
    tol: float
    is_dual: bool
    """Whether the model is read as one coefficient for each row."""
    key: object = None
    """The class or the pair, if this is one part of a multiclass model."""
    parent: Fit | None = None
    known_f: Floats | None = None
    solved: Fit | None = None
    """An earlier fit of the same problem, whose optimum is shared."""

    @classmethod
    def of(cls, problem: Problem, model: Model | MulticlassModel, tol: float, rule: str) -> Fit:
        if isinstance(problem, Hinge):
            cost = problem._terms.rates[0]
            problem = SoftMargin(problem.X, problem.y, C=cost, kernel=problem.kernel)
        problem, functions = _narrowed(problem, model._functions)
        functions, terms = _at_their_rows(problem, functions, tol), terms_of(problem)
        is_dual = rule != "gap" and not isinstance(problem, Scored)
        return cls(
            problem=problem,
            functions=tuple(functions),
            gram=problem.kernel._admit_nearly(problem.X, terms.intercept.is_balanced),
            tol=tol,
            is_dual=is_dual and all(has_multipliers(terms, each) for each in functions),
        )

    def parts(self) -> list[Fit]:
        """The independent problems that it consists of. All that follows is for one of those."""
        if not isinstance(self.problem, OneVsRest | ByPairs):
            return [self]
        pairs = zip(self.problem.parts.items(), self.functions, strict=True)
        whole = replace(self, parent=self, known_f=None)
        return [replace(whole, problem=part, functions=(f,), key=key) for (key, part), f in pairs]

    # What the checker and the solver say.

    def report(self, tol: float, rule: str, *, measure: bool = False) -> Report:
        judge, model = copy((self.solved or self)._judge), self.function
        judge.tol = tol
        if self.has_scores:
            scores = dict(zip(self.problem.classes.tolist(), self.functions, strict=True))
            model = MulticlassModel(classes=self.problem.classes, parts=scores)._stacked
        return judge.report(model, rule, measure=measure)

    @cached_property
    def optimum(self) -> Fit:
        """The same problem with its optimal model. Raises ValueError where there is none."""
        solution = (self.solved or self)._judge.solution
        if not isinstance(solution, Solution | ScoredSolution):
            raise ValueError("there is no optimum to compare with")
        return self.with_functions(solution.model._functions)

    @cached_property
    def distance(self) -> float:
        """How far f is from the optimum's over the rows, as a share of how far that one varies."""
        f, best = self.f[self.terms.live], self.optimum.f[self.terms.live]
        return float(np.linalg.norm(f - best) / np.linalg.norm(best - best.mean(axis=0)))

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self.problem._solvables[None], self.gram, self.tol, in_floats=True)

    @cached_property
    def _candidate(self) -> Candidate:
        return Candidate(EnclosedProblem(self.terms, FloatTier(), self.gram), self.function)

    # Changes to the problem or the model.

    def restated(self, **changes: object) -> Fit:
        """The same f, held against another problem."""
        problem = self.problem
        if self.terms.loss.is_constraint and "C" in changes:
            problem = SoftMargin(problem.X, problem.y, kernel=problem.kernel)
        fit = replace(self, problem=problem._with(**changes), known_f=self.f, solved=None)
        for offset in (each for each in fit.terms.offsets if each.price):
            if abs(offset.price) > fit.terms.total_cost(offset.covers(fit.terms.sign)):
                raise ValueError("nu would be infeasible")
        return fit

    def moved(self, X: Matrix, kernel: Kernel | None = None) -> Fit:
        """The same coefficients on other rows, or under another kernel. Foreign centres stay."""
        kernel = kernel or self.problem.kernel
        functions = tuple(
            replace(each, kernel=kernel)
            if each.rows is None
            else replace(each, kernel=kernel, centres=X[each.rows], _digits=None)
            for each in self.functions
        )
        problem = self.problem._with(X=X, kernel=kernel)
        fit = replace(self, problem=problem, functions=functions, solved=None)
        if self.is_dual and X is self.problem.X and type(kernel) is type(self.problem.kernel):
            vars(fit).update(sample=self.sample, geometry=self.geometry)
        return fit.in_plain_floats()

    def with_functions(self, functions: Iterable[Model], f: Floats | None = None) -> Fit:
        return replace(self, functions=tuple(functions), known_f=f, solved=self.solved or self)

    def with_b(self, b: Floats | float) -> Fit:
        pairs = zip(self.functions, np.atleast_1d(b).tolist(), strict=True)
        return self.with_functions((replace(f, b=own) for f, own in pairs), self.f + (b - self.b))

    def with_w_times(self, factor: float) -> Fit:
        # A whole factor, such as a sign, keeps exact coefficients exact.
        times = int(factor) if abs(factor) == 1 else factor
        functions = (replace(each, coef=each.coef * times) for each in self.functions)
        return self.with_functions(functions, factor * (self.f - self.b) + self.b)

    def with_w(self, w: Floats) -> Fit:
        """The model with other weights. It must have no support vectors."""
        pairs = zip(self.functions, np.atleast_2d(w.T), strict=True)
        return self.with_functions(replace(f, coef=own) for f, own in pairs).in_plain_floats()

    def with_coef(self, coef: Floats) -> Fit:
        """A dual model with other coefficients, which are given for each row."""
        rows = np.flatnonzero(coef)
        centres = self.problem.kernel._points(self.problem.X, rows)
        function = replace(self.function, coef=coef[rows], rows=rows, centres=centres, _digits=None)
        return self.with_functions([function]).in_plain_floats()

    def in_plain_floats(self) -> Fit:
        """The same fit with a quick f. Under a kernel, f is NaN outside a dual model's sample."""
        if self.is_linear:
            return replace(self, known_f=approximate(self.problem.X) @ self.w + self.b)
        if not self.is_dual or self.problem.kernel._is_table:
            return replace(self, known_f=None)
        f, values = np.full(len(self), np.nan), self.problem.kernel._value(self.geometry, nearest)
        f[self.sample] = values @ floats(self.function.coef) + self.b
        return replace(self, known_f=f)

    # The problem's numbers.

    def __len__(self) -> int:
        return int(self.problem.X.shape[0])

    @property
    def whole(self) -> Fit:
        """All of the model, as it was given."""
        return self if self.parent is None else self.parent

    @cached_property
    def terms(self) -> Terms:
        return terms_of(self.problem)

    def setting(self, name: str) -> float | None:
        """A number that states the problem, such as its C, if it has one of that name."""
        return nearest(getattr(self.problem, name)) if hasattr(self.problem, name) else None

    @cached_property
    def features(self) -> Floats | None:
        """X as a dense array, where it holds features and is small enough to be changed."""
        X = self.problem.X
        is_small = X.shape[0] * X.shape[1] <= MOST_CELLS
        return floats(X) if is_small and not self.problem.kernel._is_table else None

    @cached_property
    def scale(self) -> float:
        """The checker multiplies a nu-SVC model by this. Here the costs are divided by it."""
        return float(self._candidate.scale.middle) if self.terms.is_scale_free else 1.0

    @cached_property
    def margin(self) -> float:
        """The rho, or -epsilon, that a nu form learns besides b; 0 for the other problems."""
        has_margin = self.terms.intercept.has_margin
        return float(self._candidate.margin.middle) / self.scale if has_margin else 0.0

    @cached_property
    def unit(self) -> float:
        """At least the size of f that the checker's tolerance is relative to."""
        if self.terms.is_homogeneous:
            return float(self._candidate.unit.middle) / self.scale
        return self.terms.unit

    @property
    def ease(self) -> float:
        """The tolerance on f."""
        return self.tol * self.unit

    @cached_property
    def price(self) -> float:
        """In a nu form, what the alphas should sum to."""
        return nearest(self.terms.intercept.total_price) / self.scale

    @cached_property
    def cost(self) -> Floats:
        """Each term's cost. It is 1 under the hard margin, so that a multiple of it is a C."""
        return self.terms.cost(approximate) / self.scale

    @cached_property
    def target(self) -> Floats:
        return self.terms.target(approximate) + self.margin

    # The model's numbers.

    @cached_property
    def has_scores(self) -> bool:
        return len(self.functions) > 1

    @property
    def function(self) -> Model:
        """The only one, or the first of the scores."""
        return self.functions[0]

    @cached_property
    def f(self) -> Floats:
        """f at each row of the problem's classes, even of no weight. It is NaN at other rows."""
        if self.known_f is not None:
            return self.known_f
        X, y = self.problem.X, self.problem.y
        rows = np.flatnonzero(np.isin(y, getattr(self.problem, "classes", y)))
        values = self._columns(lambda each: each.decision_function(X[rows]))
        f = np.full((len(y), *values.shape[1:]), np.nan)
        f[rows] = values
        return f

    @cached_property
    def b(self) -> Floats:
        return self._columns(lambda each: np.array(nearest(each.b)))

    @property
    def is_linear(self) -> bool:
        return self.problem.kernel._has_weights

    @property
    def has_one_w(self) -> bool:
        return self.is_linear and not self.has_scores

    @property
    def is_only_w(self) -> bool:
        """Whether the model is one function, with no support vectors."""
        return self.has_one_w and self.function.centres is None

    @cached_property
    def w(self) -> Floats:
        """The weights, which only the linear kernel has."""
        return self._columns(weights_of)

    @cached_property
    def norm_squared(self) -> float:
        """|w|^2, without b's penalty."""
        if self.is_linear:
            return float(np.vdot(self.w, self.w))
        return float(self._candidate._norm_squared().middle) / self.scale**2

    def surplus_at(self, f: Floats) -> Floats:
        """Each term's surplus, from f at each row."""
        terms, values = self.terms, f[self.terms.rows]
        if self.has_scores:
            exact = map(FloatBounds, (values.T, terms.sign, self.target))
            return approximate(terms.loss.surplus(*exact).middle)
        return terms.sign * values - self.target

    def loss_at(self, surplus: Floats) -> float:
        if self.has_scores:
            return float(self.terms.loss.total(FloatBounds(surplus), FloatBounds(self.cost)).middle)
        return float(self.terms.loss.total(surplus, self.cost))

    @cached_property
    def surplus(self) -> Floats:
        return self.surplus_at(self.f)

    def _columns(self, read: Callable[[Model], Floats]) -> Floats:
        if self.has_scores:
            return np.stack([read(each) for each in self.functions], axis=-1)
        return read(self.function)

    # The numbers of a dual model.

    @cached_property
    def coef(self) -> Floats:
        """The coefficient of each row of X."""
        coef = np.zeros(len(self))
        coef[self.function.rows] = floats(self.function.coef)
        return coef

    @cached_property
    def alpha(self) -> Floats:
        return self.terms.multipliers(self.coef[self.terms.live])

    @property
    def shows_cost(self) -> bool:
        """Whether it has alphas, and a row inside its margin would have its cost as its alpha."""
        return self.is_dual and not self.terms.loss.is_smooth

    @cached_property
    def is_free(self) -> Flags:
        """The terms whose alpha is clearly at neither bound."""
        cap = self.terms.loss.cap(self.cost)
        is_below_cap = True if cap is None else self.alpha < 0.999 * cap
        return (self.alpha > 1e-3 * self.alpha.max()) & is_below_cap

    @cached_property
    def sample(self) -> Indices:
        """The rows that say most about it: some on the margin, and some of all."""
        return np.union1d(_evenly(self.terms.rows[self.is_free]), _evenly(self.terms.live))

    @cached_property
    def geometry(self) -> Floats:
        """The dot products, or the squared distances, from the sample to the support vectors."""
        assert self.function.centres is not None
        left, right = approximate(self.problem.X[self.sample]), approximate(self.function.centres)
        if not self.problem.kernel._is_radial:
            return dense(left @ right.T)
        if isinstance(left, np.ndarray) and isinstance(right, np.ndarray):
            left, right = left - left.mean(axis=0), right - left.mean(axis=0)
        squares = row_squares(left)[:, None] + row_squares(right) - 2 * dense(left @ right.T)
        return np.maximum(squares, 0)


def terms_of(problem: Problem) -> Terms:
    """The terms of its first part, which has the loss, the penalty and the intercept of all."""
    return next(iter(problem._solvables.values()))._terms


def _narrowed(problem: Problem, functions: list[Model]) -> tuple[Problem, list[Model]]:
    """Explanations are screened on dense rows, which a feature index of 10^8 would make huge."""
    has_centres = all(each.centres is not None for each in functions)
    if problem.X.shape[1] <= WIDEST or not is_wide(problem.X) or not has_centres:
        return problem, functions
    *centres, X = narrowed(*(each.centres for each in functions), problem.X)
    pairs = zip(functions, centres, strict=True)
    functions = [replace(each, centres=rows, n_features=X.shape[1]) for each, rows in pairs]
    return problem._with(X=X, _has_repeats=problem._has_repeats), functions


def _at_their_rows(problem: Problem, functions: list[Model], tol: float) -> list[Model]:
    """A loaded file does not say which rows its support vectors are, and those tell much."""
    if all(each.centres is not None and each.rows is None for each in functions):
        keyed = dict(zip(getattr(problem, "parts", [None]), functions, strict=True))
        for digits, index in (((17, 8, 6), RowIndex), ((DIGITS,), Float32Index)):
            placed = on_rows(problem, keyed, tol, digits, index)[0]._functions
            if all(each.rows is not None for each in placed):
                return placed
    return functions


def weights_of(function: Model) -> Floats:
    """The w of a linear model, whether or not it has support vectors."""
    coef = floats(function.coef)
    return coef if function.centres is None else coef @ approximate(function.centres)


def floats(values: Numbers | Matrix) -> Floats:
    return dense(approximate(values))


def _evenly(rows: Indices) -> Indices:
    return rows[:: len(rows) // SAMPLE + 1]
