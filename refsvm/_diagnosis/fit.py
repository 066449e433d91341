"""A model with the problem that it is held against, in floats, and the ways to change either."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from refsvm._errors import RefsvmError
from refsvm._io.report import Report
from refsvm._search.judge import Judge
from refsvm._search.solution import Witnessed
from refsvm._trusted.arithmetic.arrays import Flags, Floats, Indices, Matrix, Numbers
from refsvm._trusted.arithmetic.bounds import FloatBounds, OutOfReachError
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.sparse import dense, is_wide, narrowed, row_squares
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.formulations import HardMargin, Hinge, Problem, Scored, SoftMargin, Solvable
from refsvm._trusted.kernels import Gram, Kernel
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.candidate import Candidate, has_multipliers
from refsvm.equations.general import elastic_net

SAMPLE = 32
"""Once a dual model's kernel or rows are changed, its f is computed on about twice so many rows."""

MOST_CELLS = 4_000_000
"""The features of a larger X are not changed."""

WIDEST = 2**17
"""Up to this width unused columns are kept, since gamma="scale" and its like count them."""

OUT_OF_REACH = (RefsvmError, OutOfReachError, ArithmeticError, ValueError, MemoryError)
"""A change that raises one of these explains nothing."""


def parts_of(problem: Problem, model: Model | MulticlassModel, tol: float, rule: str) -> list[Fit]:
    """A fit for each part of the problem that is solved apart, such as a pair of classes."""
    if isinstance(problem, Hinge):
        problem = SoftMargin(problem.X, problem.y, C=problem._terms.rates[0], kernel=problem.kernel)
    centres = [each.centres for each in model._functions if each.centres is not None]
    if problem.X.shape[1] > WIDEST and is_wide(problem.X) and len(centres) == len(model._functions):
        # Changes are screened on dense rows, which a feature index of 10^8 would make huge.
        X, *centres = narrowed(problem.X, *centres)
        problem = problem._with(X=X, _has_repeats=problem._has_repeats)
        model = model._with_functions(
            replace(each, centres=rows, n_features=X.shape[1])
            for each, rows in zip(model._functions, centres, strict=True)
        )
    functions = [_as_one(model)] if isinstance(problem, Scored) else model._functions
    terms = next(iter(problem._solvables.values()))._terms
    gram = problem.kernel._admit_nearly(problem.X, terms.intercept.is_balanced)
    is_dual = rule != "gap" and all(has_multipliers(terms, each) for each in functions)
    return [
        Fit(part, function, gram, tol, is_dual, key, problem, functions)
        for (key, part), function in zip(problem._solvables.items(), functions, strict=True)
    ]


@dataclass(eq=False)
class Fit:
    """Where each class has a score, `f`, `w` and `b` have a line for each, as in the checker."""

    problem: Solvable
    model: Model
    gram: Gram
    tol: float
    is_dual: bool
    """Whether the model is read as one coefficient for each row."""
    key: object
    """The class or the pair, if this is one part of a multiclass model."""
    whole: Problem
    """The problem as it was given, with all its parts."""
    functions: list[Model]
    """The model as it was given, with a function for each part."""
    known_f: Floats | None = None
    solved: Fit | None = None
    """An earlier fit of the same problem, whose optimum is shared."""

    def __post_init__(self) -> None:
        self.terms, self.kernel = self.problem._terms, self.problem.kernel
        self.b: Floats = floats(np.asarray(self.model.b))[()]
        self.has_kink = not self.terms.loss.is_smooth
        """Whether the loss leaves open the alpha of a row that lies on its margin."""
        self.is_linear, self.has_scores = self.kernel._has_weights, self.model.coef.ndim > 1
        self.has_one_w = self.is_linear and not self.has_scores
        self.is_only_w = self.has_one_w and self.model.centres is None

    def parts(self) -> list[Fit]:
        """Itself, unless a change has made a problem for each class of a model's scores."""
        if not self.has_scores or isinstance(self.whole, Scored):
            return [self]
        lines = zip(self.whole._solvables.values(), self.w, self.b, strict=True)
        return [replace(self, problem=p, model=Model.linear(w, b)) for p, w, b in lines]

    def report(self, tol: float, rule: str, *, measure: bool = False) -> Report:
        """The checker's verdict."""
        judge = copy((self.solved or self)._judge)
        judge.tol = tol
        return judge.report(self.model, rule, measure=measure)

    @cached_property
    def optimum(self) -> Fit:
        """The same problem with its optimal model. Raises ValueError where there is none."""
        solution = (self.solved or self)._judge.solution
        if not isinstance(solution, Witnessed):
            raise ValueError("there is no optimum to compare with")
        return self.with_model(_as_one(solution.model))

    @cached_property
    def distance(self) -> float:
        """How far f is from the optimum's over the rows, as a share of how far that one varies."""
        error = (self.f - self.optimum.f)[..., self.terms.live]
        return float(np.linalg.norm(error) / np.linalg.norm(self.optimum.centred_f))

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self.problem, self.gram, self.tol, in_floats=True)

    @cached_property
    def _candidate(self) -> Candidate:
        return Candidate(EnclosedProblem(self.terms, FloatTier(), self.gram), self.model)

    # Changes to the problem or the model.

    def restated(self, **changes: object) -> Fit:
        """The same f, held against a problem with other arguments."""
        problem = self.problem
        if isinstance(problem, HardMargin) and "C" in changes:
            problem = SoftMargin(problem.X, problem.y, kernel=problem.kernel)
        fit = replace(self, problem=problem._with(**changes), known_f=self.f, solved=None)
        for offset in (each for each in fit.terms.offsets if each.price):
            if abs(offset.price) > fit.terms.total_cost(offset.covers(fit.terms.sign)):
                raise ValueError("nu would be infeasible")
        return fit

    def moved(self, X: Matrix, kernel: Kernel | None = None) -> Fit:
        """The same coefficients on other rows, or under another kernel. Foreign centres stay."""
        kernel = kernel or self.kernel
        model = replace(self.model, kernel=kernel)
        if model.rows is not None:
            model = replace(model, centres=kernel._points(X, model.rows), _digits=None)
        problem = self.problem._with(X=X, kernel=kernel)
        fit = replace(self, problem=problem, model=model, solved=None)
        return fit.with_quick_f(self.sample if self.is_dual else None)

    def with_model(self, model: Model, f: Floats | None = None) -> Fit:
        return replace(self, model=model, known_f=f, solved=self.solved or self)

    def times(self, on_w: float, on_b: float) -> Fit:
        """The model with w and b multiplied. A sign that is given as an int rounds nothing."""
        model = replace(self.model, coef=self.model.coef * on_w, b=self.model.b * on_b)
        return self.with_model(model, on_w * (self.f - self.b) + on_b * self.b)

    def with_b(self, b: Floats | float) -> Fit:
        return self.with_model(replace(self.model, b=cast(float, b)), self.f + (b - self.b))

    def with_w(self, w: Floats) -> Fit:
        """The model with other weights. It must have no support vectors."""
        return self.with_model(replace(self.model, coef=w))

    def with_coef(self, coef: Floats) -> Fit:
        """A dual model with other coefficients, which are given for each row."""
        rows = np.flatnonzero(coef)
        centres = self.kernel._points(self.problem.X, rows)
        model = replace(self.model, coef=coef[rows], rows=rows, centres=centres, _digits=None)
        return self.with_model(model).with_quick_f()

    def with_quick_f(self, sample: Indices | None = None) -> Fit:
        """Under a kernel, a quick f is NaN outside the sample. The screen skips such rows."""
        if self.is_linear:
            return replace(self, known_f=(approximate(self.problem.X) @ self.w.T).T + self.b)
        if not self.is_dual:
            return replace(self, known_f=None)
        f, rows = np.full(len(self), np.nan), self.sample if sample is None else sample
        values = self.kernel._value(self.kernel_arguments(rows), nearest)
        f[rows] = values @ floats(self.model.coef) + self.b
        return replace(self, known_f=f)

    # The problem's numbers.

    def __len__(self) -> int:
        return len(self.problem.y)

    def setting(self, name: str) -> float | None:
        """A number that states the problem, such as its C, if it takes one of that name."""
        value = self.problem._given(name)
        return None if value is None else nearest(value)

    @cached_property
    def features(self) -> Floats | None:
        """X as a dense array, where it holds features and is small enough to be changed."""
        return features_of(self.problem.X, self.kernel)

    @cached_property
    def _scale(self) -> float:
        """A nu-SVC model may be any multiple of the optimum. The costs are multiplied alike."""
        return 1 / float(self._candidate.scale.middle) if self.terms.is_scale_free else 1.0

    @cached_property
    def margin(self) -> float:
        """The rho, or -epsilon, that the checker reads from a model that has learnt one."""
        has_margin = self.terms.intercept.has_margin
        return float(self._candidate.margin.middle) * self._scale if has_margin else 0.0

    @cached_property
    def unit(self) -> float:
        """At least the size of f that the checker's tolerance is relative to."""
        return float(self._candidate.unit.middle) * self._scale if self.price else self.terms.unit

    @property
    def ease(self) -> float:
        """The tolerance on f."""
        return self.tol * self.unit

    @cached_property
    def price(self) -> float:
        """What the alphas of a nu form should sum to. It is 0 for the other problems."""
        return float(self.terms.intercept.total_price) * self._scale

    @cached_property
    def cost(self) -> Floats:
        """Each term's cost. It is 1 under the hard margin, so that a multiple of it is a C."""
        return self.terms.cost(approximate) * self._scale

    @cached_property
    def target(self) -> Floats:
        return self.terms.target(approximate) + self.margin

    # The model's numbers.

    @cached_property
    def f(self) -> Floats:
        """f at the rows of the problem's classes, even those of no weight. Others may be NaN."""
        if self.known_f is not None:
            return self.known_f
        if self.model.centres is None:
            return self.with_quick_f().f
        y, f = self.problem.y, np.full(len(self), np.nan)
        rows = np.flatnonzero(np.isin(y, getattr(self.problem, "classes", y)))
        f[rows] = self.model.decision_function(self.problem.X[rows])
        return f

    @cached_property
    def centred_f(self) -> Floats:
        """f at the rows that have weight, less its mean there."""
        f = self.f[..., self.terms.live]
        return f - f.mean(axis=-1, keepdims=True)

    @cached_property
    def w(self) -> Floats:
        """The weights, which only the linear kernel has."""
        return weights_of(self.model)

    @cached_property
    def length(self) -> float:
        """|w|, under any kernel."""
        if self.is_linear:
            return float(np.linalg.norm(self.w))
        return float(self._candidate._norm_squared().middle) ** 0.5 * self._scale

    @cached_property
    def surplus(self) -> Floats:
        return self.surplus_at(self.f)

    def surplus_at(self, f: Floats) -> Floats:
        """Each term's surplus, from f at each row."""
        terms = self.terms
        if self.has_scores:
            given = map(FloatBounds, (f[:, terms.rows], terms.sign, self.target))
            return approximate(terms.loss.surplus(*given).middle)
        return terms.sign * f[terms.rows] - self.target

    def slopes_at(self, surplus: Floats) -> Floats:
        """The least alpha that each surplus allows."""
        least, _ = self.terms.loss.slopes(FloatBounds(surplus), FloatBounds(self.cost))
        return approximate(least.lo)

    def loss_at(self, surplus: Floats) -> float:
        if self.has_scores:
            return float(self.terms.loss.total(FloatBounds(surplus), FloatBounds(self.cost)).middle)
        return float(self.terms.loss.total(surplus, self.cost))

    def penalty_at(self, w: Floats | float, b: Floats | float) -> float:
        """`w` is other weights, or a factor on the model's own, which any kernel allows."""
        scaling, ratio = float(self.terms.intercept.scaling), float(self.terms.penalty.l1_ratio)
        if not np.ndim(w):
            w = w * (self.w if ratio else self.length)
        return float(elastic_net(np.append(w, b / scaling if scaling else 0), ratio))

    def objective_at(self, w: Floats | float, b: Floats | float, surplus: Floats) -> float:
        """A nu form also earns a price for its margin, which in one-class is -b."""
        earned = self.price * (self.margin if self.problem._has_y else -np.sum(b))
        return self.penalty_at(w, b) - earned + self.loss_at(surplus)

    # The numbers of a dual model.

    @cached_property
    def coef(self) -> Floats:
        """The coefficient of each row of X."""
        coef = np.zeros(len(self))
        coef[self.model.rows] = floats(self.model.coef)
        return coef

    @cached_property
    def alpha(self) -> Floats:
        return self.terms.multipliers(self.coef[self.terms.live])

    @cached_property
    def room(self) -> Floats:
        """The share of its cap by which each alpha could still rise. It is 1 without a cap."""
        cap = self.terms.loss.cap(self.cost)
        return np.ones(len(self.alpha)) if cap is None else 1 - self.alpha / cap

    @cached_property
    def is_free(self) -> Flags:
        """The terms whose alpha is clearly at neither bound."""
        return (self.alpha > 1e-3 * self.alpha.max()) & (self.room > 1e-3)

    @cached_property
    def due_surplus(self) -> Floats:
        """The surplus that each term would have at an optimum, if its alpha were free."""
        return self.terms.loss.surplus_for(self.alpha, self.cost)

    @cached_property
    def sample(self) -> Indices:
        """The rows that say most about the model: some on the margin, and some of all."""
        free, live = self.terms.rows[self.is_free], self.terms.live
        return np.union1d(free[:: len(free) // SAMPLE + 1], live[:: len(live) // SAMPLE + 1])

    def kernel_arguments(self, rows: Indices) -> Floats:
        """What the kernel is a function of, between these rows and the support vectors."""
        left, right = self.problem.X[rows], self.model.centres
        assert right is not None
        if self.kernel._is_table:
            return floats(left[:, np.asarray(right, np.intp)])
        left, right = approximate(left), approximate(right)
        if not self.kernel._is_radial:
            return dense(left @ right.T)
        if isinstance(left, np.ndarray) and isinstance(right, np.ndarray):
            left, right = left - left.mean(axis=0), right - left.mean(axis=0)
        squares = row_squares(left)[:, None] + row_squares(right) - 2 * dense(left @ right.T)
        return np.maximum(squares, 0)


def _as_one(model: Model | MulticlassModel) -> Model:
    return model._stacked if isinstance(model, MulticlassModel) else model


def features_of(X: Matrix, kernel: Kernel) -> Floats | None:
    is_small = X.shape[0] * X.shape[1] <= MOST_CELLS
    return floats(X) if is_small and not kernel._is_table else None


def weights_of(model: Model) -> Floats:
    """The w of a linear model, whether or not it has support vectors."""
    coef = floats(model.coef)
    return coef if model.centres is None else coef @ approximate(model.centres)


def floats(values: Numbers | Matrix) -> Floats:
    return dense(approximate(values))
