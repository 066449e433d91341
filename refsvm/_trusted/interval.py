"""A proven enclosure of one number."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from refsvm._errors import InputError
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.rationals import fraction, nearest, round_down, round_up


@dataclass(frozen=True, init=False, repr=False)
class Interval:
    """Every number from `exact_lower` to `exact_upper`. `x in interval` is decided exactly."""

    exact_lower: Fraction
    exact_upper: Fraction

    def __init__(self, lower: Any, upper: Any) -> None:
        ends = [Fraction(validation.scalar(end, "An interval's end")) for end in (lower, upper)]
        if ends[0] > ends[1]:
            raise InputError("An interval's lower end cannot be above its upper end.")
        vars(self).update(exact_lower=ends[0], exact_upper=ends[1])

    @property
    def lower(self) -> float:
        """The lower end, rounded down to a float."""
        return round_down(self.exact_lower)

    @property
    def upper(self) -> float:
        """The upper end, rounded up to a float."""
        return round_up(self.exact_upper)

    @property
    def midpoint(self) -> float:
        return nearest((self.exact_lower + self.exact_upper) / 2)

    @property
    def width(self) -> float:
        """The distance between the exact ends, rounded up."""
        return round_up(self.exact_upper - self.exact_lower)

    def __contains__(self, value: Any) -> bool:
        if isinstance(value, Interval):
            return value.exact_lower in self and value.exact_upper in self
        try:
            return self.exact_lower <= fraction(value) <= self.exact_upper
        except (ValueError, OverflowError):
            return False

    def __repr__(self) -> str:
        return f"Interval({self.lower!r}, {self.upper!r})"

    def __str__(self) -> str:
        return f"[{self.lower!r}, {self.upper!r}]"


def interval_of(bounds: Bounds, scale: Fraction = Fraction(1)) -> Interval:
    return Interval(fraction(bounds.lo.item()) * scale, fraction(bounds.hi.item()) * scale)


def sum_of(intervals: list[Interval]) -> Interval:
    return Interval(
        sum(part.exact_lower for part in intervals), sum(part.exact_upper for part in intervals)
    )


def ends_of(interval: Interval | None) -> dict[str, float | None] | None:
    """The JSON form. An end beyond the range of floats is null."""
    if interval is None:
        return None
    ends = {"lower": interval.lower, "upper": interval.upper}
    return {name: end if abs(end) < float("inf") else None for name, end in ends.items()}
