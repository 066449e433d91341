"""What `solve` returns for the nu forms, which learn their margin."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cached_property

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._search.solution import Solution
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Floats, Number, Numbers
from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.arithmetic.rounding import TINY
from refsvm._trusted.bounds.enclosure import ENDLESS, Enclosure
from refsvm._trusted.interval import Interval, interval_of
from refsvm._trusted.rules.unit import size_of

NOTHING = 2.0**-20
"""A w of this share of its greatest length counts as 0: float64 leaves 2^-40 of |w|^2 in doubt."""


class NuSolution(Solution):
    @cached_property
    def margin(self) -> Interval:
        margin = self._proven(Enclosure.margin, is_divided=False)
        if self.problem._has_targets:
            return interval_of((-margin).maximum(0))
        # nu n rho is |w|^2 plus the slacks, and that is negative only under an indefinite K.
        return interval_of(margin if self._gram.delta else margin.maximum(0))

    @cached_property
    def _triviality(self) -> str:
        """Where nu is small the optimum may be w = 0. Its objective is -|w|^2 / 2."""
        terms, optimum = self.problem._terms, self._enclosure.objective
        if self.problem._has_targets or optimum.hi < 0:
            return ""
        try:
            length = (-2 * optimum.lower).sqrt()
            greatest = self._enclosure.problem.spread.max().sqrt() * terms.intercept.total_price
            if not length.hi <= (greatest * NOTHING).lo:
                return ""
        except OutOfReachError:
            return ""
        size = exact.round_up(length.hi.item())
        shown = f"|w| < {10 ** math.floor(math.log10(size) + 1):g}" if size else "w = 0"
        advice = (
            "The classes overlap by more than nu: raise it, or use a richer kernel"
            if self.problem._has_y
            else "The origin lies among the rows: use the RBF kernel, or do not centre the data"
        )
        return (
            f"The solution is trivial at this nu: the optimum has {shown}, and no margin. {advice}."
        )

    def _proven(self, bound: Callable[[Enclosure], Bounds], is_divided: bool = True) -> Bounds:
        terms = self.problem._terms
        if terms.endless:
            raise UndecidedError(f"b and f have no bounds: {ENDLESS}.", self)
        if is_divided and terms.is_scale_free and self._triviality:
            raise UndecidedError(self._triviality, self)
        return super()._proven(bound)

    def _on_offsets(self) -> Iterator[str]:
        try:
            yield self._triviality or f"every optimal b in {self.intercept}"
            if self.problem._has_targets:
                yield f"every optimal epsilon in {self.margin}"
            elif self.problem._has_y and not self._triviality:
                yield f"every optimal rho in {self.margin}, which divides b and f"
        except UndecidedError as error:
            yield str(error)

    @cached_property
    def _b(self) -> Number:
        b = super()._b
        if self.problem._has_y or self._witness.alpha.dtype == object:
            return b
        # The rows on a one-class boundary are no outliers, and rounding must not say so.
        with np.errstate(all="ignore"):
            return b + Fraction(self._size * 2.0**-36)

    @cached_property
    def _margin(self) -> Numbers:
        """The learnt margin that goes with `_offset`. One class has 0, since its margin is in b."""
        problem, values = self._enclosure.problem, self._enclosure.dual.values
        return (problem.best_margins(values) if self.problem._has_y else problem.enclose(0)).middle

    @property
    def _surplus(self) -> Bounds:
        return super()._surplus - self._margin

    @cached_property
    def _size(self) -> float:
        """The scale for errors in f. Where there are no targets, it comes from the margin."""
        if self.problem._has_targets:
            return super()._size
        problem = self._enclosure.problem
        rho = problem.enclose(self._margin if self.problem._has_y else self._offset)
        return exact.nearest(size_of(problem, self._f, rho).hi.item())

    @cached_property
    def _divisor(self) -> Fraction:
        """nu-SVC's rho, if there is one to divide by; otherwise 1."""
        is_due = self.problem._terms.is_scale_free and not self._triviality
        return exact.fraction(np.asarray(self._margin).item() if is_due and self._margin > 0 else 1)

    def _divided(self, values: Numbers) -> Numbers:
        """Divides by rho, in fractions where floats could overflow or underflow."""
        if self._divisor == 1:
            return values
        sizes = self._divisor, exact.fraction(abs(values).max(initial=0)) / self._divisor
        if values.dtype == object or not all(TINY < size < 1 / TINY for size in sizes):
            return exact.fractions(values) / self._divisor
        return values / exact.nearest(self._divisor)

    @property
    def _alpha(self) -> Numbers:
        alpha = self._divided(self._witness.alpha)
        is_rounded = self._divisor != 1 and alpha.dtype != object
        return _summing_to_zero(alpha, self.problem._terms.sign) if is_rounded else alpha


def _summing_to_zero(alpha: Numbers, sign: Floats) -> Floats:
    """Rounds alpha to a grid where it balances exactly, since on offset data w needs that."""
    exponent = int(np.frexp(alpha.max())[1]) - 52
    steps = np.rint(np.ldexp(alpha, -exponent)).astype(np.int64)
    largest = steps.argmax()
    steps[largest] -= int(sign[largest]) * sum((steps * sign.astype(np.int64)).tolist())
    return np.ldexp(steps.astype(np.float64), exponent)
