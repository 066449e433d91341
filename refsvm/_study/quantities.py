"""The lecture's quantities for each row of a solved problem, in fractions or in floats."""

from fractions import Fraction
from functools import cached_property

import numpy as np

from refsvm import equations as eq
from refsvm._search.solution import Solution
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Flags, Indices, Labels, Number, Numbers
from refsvm._trusted.arithmetic.exact_tier import ExactTier

LONGEST_FRACTION = 11
NEAR = 1e-7
"""A rounded value this close to a bound, relative to its scale, is described as being on it."""


def shown(value: Number | np.integer) -> str:
    """An exact number as a fraction where that is short; anything else as a decimal."""
    if isinstance(value, int | np.integer):
        return str(value)
    if isinstance(value, Fraction):
        is_small = max(abs(value.numerator), value.denominator) < 10**LONGEST_FRACTION
        if is_small and len(str(abs(value))) <= LONGEST_FRACTION:
            return str(value)
        text = f"{exact.nearest(value):.6g}"
        return text if "." in text or "e" in text else f"{text}.0"
    return f"{value + 0.0:.6g}"


class Quantities:
    """Every array has one entry for each row of positive weight."""

    def __init__(self, solution: Solution, is_exact: bool) -> None:
        self.solution, self.is_exact = solution, is_exact
        self.problem, self.terms = solution.problem, solution.problem._terms
        self.rows = self.terms.live
        self.coef = self._read(solution._coef[self.rows])
        self.y = self._read(self.terms.y[: len(self.rows)])
        self.b, self.epsilon = self._number(solution.model.b), self._number(self.terms.epsilon)
        self.coefficient = "α" if self.terms.two_sided else "α y"
        self._near = 0 if is_exact else NEAR

    @cached_property
    def cost(self) -> Numbers:
        return self._read(self.terms.exact_cost[: len(self.rows)])

    @property
    def has_one_cost(self) -> bool:
        return self.terms.loss.is_constraint or bool(np.all(self.cost == self.cost[0]))

    @cached_property
    def f(self) -> Numbers:
        model, X = self.solution.model, self.problem.X[self.rows]
        if not self.is_exact:
            return model.decision_function(X)
        delta = self._read(np.array([self.solution._enclosure.problem.gram.delta]))
        return self._read(model._enclose(X, ExactTier()).middle) + delta * self.coef

    @cached_property
    def aims(self) -> Numbers:
        """The value of f that puts a support vector on its margin, or its edge of the tube."""
        return self.y - self.epsilon * np.where(self.coef > 0, 1, -1)

    @cached_property
    def slack(self) -> Numbers:
        if self.terms.two_sided:
            slack = eq.epsilon_insensitive_loss(self.y - self.f, self.epsilon)
        else:
            slack = eq.hinge_loss(eq.margin(self.y, self.f))
        return np.where(slack <= self._near * self.terms.unit, 0 * slack, slack)

    @cached_property
    def capped(self) -> Flags:
        if not self.terms.loss.has_cap:
            return np.zeros(len(self.rows), dtype=bool)
        return np.greater_equal(abs(self.coef), self.cost * (1 - self._near))

    @cached_property
    def active(self) -> Flags:
        """Whether each row's alpha is more than the trace that an interior point method leaves."""
        is_faint = abs(self.coef) <= self._near**0.5 * abs(self.coef).max() if self._near else False
        is_clear = np.sign(self.coef) * (self.f - self.aims) > 10 * self._near * self.terms.unit
        return (self.coef != 0) & ~(is_faint & is_clear)

    @cached_property
    def free(self) -> Indices:
        """The places of the rows whose alpha is at neither of its bounds."""
        return np.flatnonzero(self.active & ~self.capped)

    @property
    def free_rule(self) -> str:
        size = "|α|" if self.terms.two_sided else "α"
        return f"0 < {size} < C" if self.terms.loss.has_cap else f"{size} > 0"

    @cached_property
    def regulariser(self) -> Number:
        """Half of |w|^2, with the penalty on b if there is one."""
        constant = self._number(self.terms.intercept.constant)
        return (self.norm_squared + constant * self.coef.sum() ** 2) / 2

    @cached_property
    def norm_squared(self) -> Number:
        w = self.solution.w
        return np.dot(self.coef, self.f - np.array(self.b)) if w is None else np.dot(w, w)

    @property
    def paid(self) -> Number:
        """What the primal objective pays for slack."""
        return self.terms.loss.total(-self.slack, self.cost)

    @property
    def earned(self) -> Number:
        """The dual objective, before the regulariser is taken off."""
        return self.terms.loss.dual(abs(self.coef), np.sign(self.coef) * self.aims, self.cost)

    def columns(self) -> dict[str, Numbers | Indices]:
        """The table of rows, by heading."""
        if self.terms.two_sided:
            table = {"y": self.y, "α": self.coef, "f(x)": self.f, "y - f(x)": self.y - self.f}
        else:
            table = {"y": self.y, "α": abs(self.coef), "f(x)": self.f, "y f(x)": self.y * self.f}
        slack = {} if self.terms.loss.is_constraint else {"ξ": self.slack}
        costs = {} if self.has_one_cost else {"C": self.cost}
        return {"row": self.rows} | table | slack | costs

    @cached_property
    def cases(self) -> list[str]:
        """What each row's alpha is, and where the row lies."""
        size = "|α|" if self.terms.two_sided else "α"
        states = np.select([self.capped, self.active], [f"{size} = C", self.free_rule], "α = 0")
        return [f"{state}: {place}" for state, place in zip(states, self._places(), strict=True)]

    def _places(self) -> Labels:
        near = 10 * self._near * self.terms.unit
        if self.terms.two_sided:
            outside = abs(self.y - self.f) - np.array(self.epsilon)
            words = ["outside the tube", "inside the tube"]
            return np.select([outside > near, outside < -near], words, "on the edge of the tube")
        u = eq.margin(self.y, self.f)
        words = ["beyond the margin", "on the margin", "inside the margin", "on the boundary"]
        return np.select(
            [u > 1 + near, u >= 1 - near, u > near, u >= -near], words, "misclassified"
        )

    def _read(self, values: Numbers) -> Numbers:
        return exact.fractions(values) if self.is_exact else exact.approximate(values)

    def _number(self, value: Number) -> Number:
        return exact.fraction(value) if self.is_exact else exact.nearest(value)
