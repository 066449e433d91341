"""The dual as a float64 quadratic program.

    min alpha' (Q + diag(ridge)) alpha / 2 - target' alpha,   0 <= alpha <= upper,

with Q = sign sign' * K, and for each offset sum(sign * alpha) = price over the terms that it
covers. Subclasses hold Q in their own ways.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias, TypeVar

import numpy as np

from refsvm._trusted.arithmetic.arrays import Floats, Indices
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.losses import HARD, HINGE, SQUARED_HINGE
from refsvm._trusted.formulations.penalties import HALF_SQUARED_NORM
from refsvm._trusted.formulations.terms import Terms

Newton: TypeAlias = Callable[[Floats, Floats, Floats], tuple[Floats, Floats, Floats]]
"""From the residuals of the terms, the equalities and w, the steps in alpha, b and w."""

Part = TypeVar("Part", bound="Program")


def is_quadratic(terms: Terms) -> bool:
    """Whether the dual is such a program, with each term in one offset if there are any."""
    covers = [offset.covers(terms.sign) for offset in terms.offsets]
    return (
        terms.penalty == HALF_SQUARED_NORM
        and terms.loss in (HINGE, SQUARED_HINGE, HARD)
        and (not covers or bool(np.all(np.sum(covers, axis=0) == 1)))
    )


@dataclass(frozen=True)
class Iterate:
    alpha: Floats
    b: Floats
    """One value for each offset."""
    w: Floats
    """Kept apart from alpha, whose sum can cancel badly. Empty for a Gram matrix."""


class Program:
    """What the forms share. A part of a program has the `terms` of the whole, and fewer entries."""

    width = 0
    """The length of an iterate's w."""

    diagonal: Floats

    margin_error = 0.0
    """About how far `margins` may be off, beyond float64's rounding."""

    latest: Iterate | None = None
    """Where the method at work has got to, for when it is interrupted."""

    def __init__(self, terms: Terms) -> None:
        self.terms, self.sign = terms, terms.sign
        self.target = terms.target(approximate)
        cost = terms.cost(approximate)
        self.cost = np.full(len(terms), np.inf) if terms.loss.is_constraint else cost
        cap = terms.loss.cap(cost)
        self.upper: Floats = np.full(len(terms), np.inf) if cap is None else cap
        self.ridge = terms.loss.ridge(cost)
        covers = [offset.covers(terms.sign) for offset in terms.offsets]
        self.covers = np.array(covers, np.float64).reshape(-1, len(terms))
        """A line for each offset, with 1 at the terms that it is in."""
        self.price = np.array([nearest(offset.price) for offset in terms.offsets])

    @cached_property
    def size(self) -> float:
        """The scale of the slopes' rounding. With no targets, what one full alpha does to f."""
        size = float(np.abs(self.target).max())
        if not size and self.price.any():
            size = min(self.cost.mean(), abs(self.price).max()) * self.diagonal.mean()
        return size or 1.0

    @cached_property
    def unit(self) -> float:
        """The scale of the slopes' differences."""
        spread = self.target[: len(self.terms.live)].std() if self.terms.two_sided else 0
        return float(spread) or self.size

    def __len__(self) -> int:
        return len(self.sign)

    @property
    def is_boxed(self) -> bool:
        return self.terms.loss.has_cap

    def margins(self, point: Iterate) -> Floats:
        """sign * <w, phi(x)> for each term."""
        raise NotImplementedError

    def w_residual(self, point: Iterate) -> Floats:
        """What alpha sums to, less w."""
        return point.w

    def newton(self, chosen: Indices | slice, damping: Floats) -> Newton:
        """Factor Q + diag(damping) on the chosen terms."""
        raise NotImplementedError

    def part(self, chosen: Indices, point: Iterate) -> "Program":
        """The program on the chosen terms, with every other alpha held where it is."""
        raise NotImplementedError

    def sharpen(self, point: Iterate) -> None:
        """Remove the `margin_error`."""

    def slopes(self, point: Iterate) -> Floats:
        """Zero at the optimum where alpha is inside its box, positive at 0, negative at the top."""
        return self.margins(point) + self.shifts(point.b) + self.ridge * point.alpha - self.target

    def shifts(self, b: Floats) -> Floats:
        """What the offsets add to each term's margin."""
        return self.sign * np.dot(b, self.covers)

    def imbalance(self, point: Iterate) -> Floats:
        return self.covers @ (self.sign * point.alpha) - self.price

    def worth(self, point: Iterate) -> float:
        """About the size of the objective."""
        return float(abs(self.target) @ point.alpha + abs(self.price @ point.b))

    def sides(self, point: Iterate) -> Indices:
        """-1 where alpha is 0, 1 where it is at the top, and 0 where it is free."""
        return (point.alpha >= self.upper).astype(np.intp) - (point.alpha <= 0)

    def free_count(self, point: Iterate) -> int:
        return int(np.count_nonzero(self.sides(point) == 0))

    def for_terms(self, values: Floats) -> Floats:
        """From one value for each row. Regression has two terms for each."""
        return values if len(values) == len(self) else np.tile(values, 2)

    def origin(self) -> Iterate:
        return Iterate(np.zeros(len(self)), np.zeros(len(self.price)), np.zeros(self.width))

    def witness(self, point: Iterate) -> Witness:
        return Witness(point.alpha)

    def _blank_part(self, kind: type[Part], chosen: Indices, point: Iterate) -> Part:
        """All of a part but its matrix."""
        part = object.__new__(kind)
        part.terms, part.width, part.size, part.unit = self.terms, self.width, self.size, self.unit
        for name in ("sign", "target", "cost", "upper", "ridge", "diagonal"):
            setattr(part, name, getattr(self, name)[chosen])
        part.covers = self.covers[:, chosen]
        part.price = self.price - self.covers @ (self.sign * without(chosen, point.alpha))
        return part


def without(chosen: Indices, alpha: Floats) -> Floats:
    rest = alpha.copy()
    rest[chosen] = 0
    return rest
