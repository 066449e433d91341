"""The dual as a float64 quadratic program.

    min alpha' (Q + diag(ridge)) alpha / 2 - target' alpha,   0 <= alpha <= upper,

with sign' alpha = 0 where b is free, and Q = sign sign' * K. Subclasses hold Q in their own ways.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

import numpy as np

from refsvm._trusted.arithmetic.rationals import Array, approximate
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.terms import Terms

Newton: TypeAlias = Callable[[Array, float, Array], tuple[Array, float, Array]]
"""From the residuals of the terms, the balance and w, the steps in alpha, b and w."""

Part = TypeVar("Part", bound="Program")


@dataclass(frozen=True)
class Iterate:
    alpha: Array
    b: float
    w: Array
    """Kept apart from alpha, whose sum can cancel badly. Empty for a Gram matrix."""


class Program:
    """What the forms share. A part of a program has the `terms` of the whole, and fewer entries."""

    width = 0
    """The length of an iterate's w."""

    diagonal: Array

    held = 0.0
    """sign' alpha over the terms that a part leaves out."""

    blur = 0.0
    """About how far `margins` may be off, beyond float64's rounding."""

    latest: Iterate | None = None
    """Where the method at work has got to, for when it is interrupted."""

    def __init__(self, terms: Terms) -> None:
        self.terms, self.sign = terms, terms.sign
        self.target = terms.target(approximate)
        self.cost = (
            np.full(len(terms), np.inf) if terms.loss.is_constraint else terms.cost(approximate)
        )
        self.upper = self.cost if self.is_boxed else np.full(len(terms), np.inf)
        self.ridge = terms.loss.ridge(terms.cost(approximate))
        self.size = self.unit = float(np.abs(self.target).max()) or 1.0
        """The scale of the slopes' rounding, and that of their differences."""
        if terms.two_sided:
            self.unit = float(self.target[: len(terms.live)].std()) or self.size

    def __len__(self) -> int:
        return len(self.sign)

    @property
    def is_boxed(self) -> bool:
        return self.terms.loss.has_cap

    @property
    def is_balanced(self) -> bool:
        return self.terms.intercept.is_balanced

    def margins(self, point: Iterate) -> Array:
        """sign * <w, phi(x)> for each term."""
        raise NotImplementedError

    def w_residual(self, point: Iterate) -> Array:
        """What alpha sums to, less w."""
        return point.w

    def newton(self, chosen: Array | slice, damping: Array) -> Newton:
        """Factor Q + diag(damping) on the chosen terms."""
        raise NotImplementedError

    def part(self, chosen: Array, point: Iterate) -> "Program":
        """The program on the chosen terms, with every other alpha held where it is."""
        raise NotImplementedError

    def sharpen(self, point: Iterate) -> None:
        """Remove the `blur`."""

    def slopes(self, point: Iterate) -> Array:
        """Zero at the optimum where alpha is inside its box, positive at 0, negative at the top."""
        return self.margins(point) + self.sign * point.b + self.ridge * point.alpha - self.target

    def imbalance(self, point: Iterate) -> float:
        return float(self.sign @ point.alpha) + self.held

    def sides(self, point: Iterate) -> Array:
        """-1 where alpha is 0, 1 where it is at the top, and 0 where it is free."""
        return (point.alpha >= self.upper).astype(np.int8) - (point.alpha <= 0)

    def free_count(self, point: Iterate) -> int:
        return int(np.count_nonzero(self.sides(point) == 0))

    def for_terms(self, values: Array) -> Array:
        """From one value for each row. Regression has two terms for each."""
        return values if len(values) == len(self) else np.tile(values, 2)

    def origin(self) -> Iterate:
        return Iterate(np.zeros(len(self)), 0.0, np.zeros(self.width))

    def witness(self, point: Iterate) -> Witness:
        return Witness(point.alpha)

    def _blank_part(self, kind: type[Part], chosen: Array, point: Iterate) -> Part:
        """All of a part but its matrix."""
        part = object.__new__(kind)
        part.terms, part.width, part.size, part.unit = self.terms, self.width, self.size, self.unit
        for name in ("sign", "target", "cost", "upper", "ridge", "diagonal"):
            setattr(part, name, getattr(self, name)[chosen])
        part.held = self.held + float(self.sign @ without(chosen, point.alpha))
        return part


def without(chosen: Array, alpha: Array) -> Array:
    rest = alpha.copy()
    rest[chosen] = 0
    return rest
