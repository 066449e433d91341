"""One part of a failed check, and the changes that can be made to its problem or its model."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from refsvm._trusted.arithmetic.rationals import Array, approximate, nearest
from refsvm._trusted.arithmetic.sparse import dense, row_squares
from refsvm._trusted.formulations import HardMargin, Hinge, SoftMargin
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import RBF, Gram, Kernel, Linear, Polynomial, Precomputed
from refsvm._trusted.model import Model
from refsvm._trusted.rules.candidate import maps_to_rows
from refsvm.equations.losses import cost_of_lambda

SAMPLE = 64
"""Under another kernel, f is screened on about twice this many rows."""


@dataclass(frozen=True, eq=False)
class Suspect:
    key: Any
    """The part of a multiclass problem, or None."""
    problem: Any
    model: Model
    gram: Gram
    rule: str
    f: Array
    """At each row of X. NaN where it was not worth computing."""

    @classmethod
    def of(cls, key: Any, problem: Any, model: Model, gram: Gram, rule: str) -> Suspect:
        if isinstance(problem, Hinge):
            cost = cost_of_lambda(Fraction(problem.lam))
            problem = SoftMargin(problem.X, problem.y, C=cost, kernel=problem.kernel)
        rows = _rows_in_play(problem)
        f = np.full(problem.X.shape[0], np.nan)
        f[rows] = model.decision_function(problem.X[rows])
        return cls(key, problem, model, gram, rule, f)

    def restated(self, **changes: Any) -> Suspect:
        """The same function, held against another problem on the same points."""
        problem = self.problem
        if isinstance(problem, HardMargin) and "C" in changes:
            problem = SoftMargin(problem.X, problem.y, kernel=problem.kernel)
        return replace(self, problem=problem._with(**changes))

    def with_b(self, b: float) -> Suspect:
        return replace(self, model=replace(self.model, b=b), f=self.f + (b - self.b))

    def moved(self, X: Array, kernel: Kernel) -> Suspect:
        """The same coefficients on other rows, or under another kernel. Foreign centres stay."""
        model = replace(self.model, kernel=kernel)
        if model.rows is not None:
            model = replace(model, centres=X[model.rows], _digits=None)
        part = replace(self, problem=self.problem._with(X=X, kernel=kernel), model=model)
        if isinstance(kernel, Linear):
            assert part.w is not None
            return replace(part, f=approximate(X) @ part.w + self.b)
        if not self.is_dual:
            return Suspect.of(self.key, part.problem, model, self.gram, self.rule)
        f, rows = np.full(len(self.f), np.nan), self.sample
        values = kernel_of(kernel, geometry(kernel, X[rows], model.centres))
        f[rows] = values @ approximate(model.coef) + self.b
        return replace(part, f=f)

    @property
    def terms(self) -> Terms:
        return self.problem._terms

    @cached_property
    def is_dual(self) -> bool:
        return self.rule != "gap" and maps_to_rows(self.problem.X, self.model)

    @cached_property
    def b(self) -> float:
        return nearest(self.model.b)

    @cached_property
    def coef(self) -> Array:
        """For each row of X. Only for a dual model, as is `alpha`."""
        coef = np.zeros(len(self.f))
        coef[self.model.rows] = approximate(self.model.coef)
        return coef

    @cached_property
    def alpha(self) -> Array:
        signed = self.terms.sign * self.coef[self.terms.rows]
        return np.maximum(signed, 0) if self.terms.two_sided else signed

    @cached_property
    def cost(self) -> Array:
        """For each term; 1 under the hard margin, so that a multiple of it is a C."""
        return (
            np.ones(len(self.terms))
            if self.terms.loss.is_constraint
            else self.terms.cost(approximate)
        )

    @cached_property
    def target(self) -> Array:
        return self.terms.target(approximate)

    @cached_property
    def surplus(self) -> Array:
        return self.terms.sign * self.f[self.terms.rows] - self.target

    @cached_property
    def is_inside_box(self) -> Array:
        """The terms whose alpha is clearly at neither bound."""
        below_cost = self.alpha < 0.999 * self.cost if self.terms.loss.has_cap else True
        return (self.alpha > 1e-3 * self.alpha.max()) & below_cost

    @cached_property
    def w(self) -> Array | None:
        if not isinstance(self.model.kernel, Linear):
            return None
        coef, centres = approximate(self.model.coef), self.model.centres
        return coef if centres is None else coef @ approximate(centres)

    @cached_property
    def norm_squared(self) -> float:
        """|w|^2, without b's penalty."""
        model = self.model
        if self.w is not None:
            return float(self.w @ self.w)
        if self.is_dual:
            values = self.f[model.rows]
        else:
            is_table = isinstance(model.kernel, Precomputed)
            values = model.decision_function(
                self.problem.X[model.centres] if is_table else model.centres
            )
        return float(approximate(model.coef) @ (values - self.b))

    @cached_property
    def sample(self) -> Array:
        """Rows that say most about a dual model: those on the margin, and some of all the rest."""
        rows = self.terms.rows
        return np.union1d(_evenly(rows[self.is_inside_box]), _evenly(self.terms.live))


@dataclass(frozen=True)
class Change:
    """One thing that the trainer may have done otherwise."""

    code: str
    message: str
    apply: Callable[[Suspect], Suspect]
    is_repair: bool = False
    """It corrects the model, and so leaves alone the parts of a multiclass model that pass."""
    is_fitted: bool = False
    """It has a number that was chosen to suit the model, and so is weaker evidence."""


def restating(code: str, message: str, *, is_fitted: bool = False, **changes: Any) -> Change:
    return Change(code, message, lambda part: part.restated(**changes), is_fitted=is_fitted)


def geometry(kernel: Kernel, left: Array, right: Array) -> Array:
    """What a kernel is a function of: squared distances for RBF, and otherwise dot products."""
    left, right = approximate(left), approximate(right)
    if isinstance(kernel, RBF) and isinstance(left, np.ndarray) and isinstance(right, np.ndarray):
        origin = left.mean(axis=0)
        left, right = left - origin, right - origin
    dots = dense(left @ right.T)
    if not isinstance(kernel, RBF):
        return dots
    return np.maximum(row_squares(left)[:, None] + row_squares(right) - 2 * dots, 0)


def kernel_of(kernel: Kernel, geometry: Array) -> Array:
    if isinstance(kernel, RBF):
        return np.exp(geometry * -nearest(kernel.gamma))
    if isinstance(kernel, Polynomial):
        return (geometry * nearest(kernel.gamma) + nearest(kernel.coef0)) ** kernel.degree
    return geometry


def shortest(low: float, high: float) -> float:
    """The number of fewest digits between two others."""
    middle = (low + high) / 2
    rounded = (float(f"{middle:.{digits}e}") for digits in range(17))
    return 0.0 if low <= 0 <= high else next((x for x in rounded if low <= x <= high), middle)


def is_usable(value: float) -> bool:
    return 0 < value < math.inf


def _rows_in_play(problem: Any) -> Array:
    """Rows of no weight count too: the trainer may have used them."""
    if problem._terms.two_sided:
        return np.arange(len(problem.y))
    return np.flatnonzero((problem.y == problem.classes[0]) | (problem.y == problem.classes[1]))


def _evenly(rows: Array) -> Array:
    return rows[:: 1 + len(rows) // SAMPLE]
