"""Interval arrays. Each operation returns bounds that hold the true result of that operation."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from types import EllipsisType
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Flags, Floats, Indices, Number, Numbers
from refsvm._trusted.arithmetic.mode import OutOfReachError, require_standard_mode
from refsvm.equations._arithmetic import positive_part

UNIT_ROUNDOFF = 2.0**-53
_NUMBERS = int, float, Fraction
EXPONENT_BITS = np.int64(0x7FF << 52)


Operand: TypeAlias = "Bounds | Number | ArrayLike"
"""Bounds, or exact numbers."""


_Axis: TypeAlias = int | slice | EllipsisType | Indices | Flags
Index: TypeAlias = _Axis | tuple[_Axis, ...]

End: TypeAlias = np.ndarray
"""Floats or rationals. Which they are, the subclass of Bounds says."""


def _as_end(values: ArrayLike) -> End:
    """One float stays a NumPy scalar, whose arithmetic is ten times as quick as an array's."""
    if type(values) is np.float64 or (type(values) is np.ndarray and values.ndim):
        return values  # type: ignore[return-value]
    array = np.asarray(values)
    return array[()] if array.dtype == np.float64 else array


class Bounds:
    """Arrays `lo` and `hi` with lo <= value <= hi. Plain numbers mix in as the numbers they are."""

    __slots__ = ("hi", "lo")
    __array_ufunc__ = None

    def __init__(self, lo: ArrayLike, hi: ArrayLike | None = None) -> None:
        self.lo = _as_end(lo)
        self.hi = self.lo if hi is None or hi is lo else _as_end(hi)

    @classmethod
    def of(cls, value: Operand) -> Self:
        """Enclose exact numbers."""
        raise NotImplementedError

    @classmethod
    def between(cls, lo: End, hi: End) -> Self:
        """Makes bounds from two ends. Equal ones become a point, which halves later work."""
        return cls(lo) if np.array_equal(lo, hi) else cls(lo, hi)

    @classmethod
    def outward(cls, lo: End, hi: End, may_underflow: Flags | bool = True) -> Self:
        """Enclose two ends that each came from one operation of this arithmetic."""
        return cls(lo, hi)

    @classmethod
    def stacked(cls, lines: Sequence[Bounds]) -> Self:
        """The lines as one array, which has one more axis in front."""
        return cls.between(np.stack([each.lo for each in lines]), np.stack([e.hi for e in lines]))

    def float_ends(self) -> tuple[Floats, Floats]:
        """The ends, rounded outward to floats."""
        if self.lo.dtype != object:
            return np.array(self.lo), np.array(self.hi)
        down, up = (np.vectorize(each, [float]) for each in (exact.round_down, exact.round_up))
        return down(self.lo), up(self.hi)

    def lines(self) -> list[Self]:
        return [self[place] for place in range(len(self.lo))]

    def joined(self, other: Bounds) -> Self:
        """These entries and then the other's, along the last axis."""
        ends = (self.lo, other.lo), (self.hi, other.hi)
        return self.between(*(np.concatenate(pair, axis=-1) for pair in ends))

    def reshape(self, *shape: int) -> Self:
        return type(self)(*(end.reshape(shape) for end in self._ends()))

    def used(self) -> Indices:
        """The places at which some line is not surely 0."""
        return np.flatnonzero(np.atleast_2d((self.lo != 0) | (self.hi != 0)).any(axis=0))

    def taken(self, places: Indices) -> Self:
        """From each line, the entries at that line's places."""
        return self[places] if self.lo.ndim == 1 else self[np.c_[: len(places)], places]

    def picked(self, is_chosen: Flags) -> Self:
        """From each column, the one entry that is chosen."""
        return self[is_chosen.argmax(axis=0), np.arange(is_chosen.shape[1])]

    def sum(self) -> Self:
        """The sum of all entries."""
        raise NotImplementedError

    def line_sums(self) -> Self:
        """The sum of each line, as a column. A vector has one line, and gives a number."""
        if self.lo.ndim < 2:
            return self.sum()
        return self.stacked([line.sum() for line in self.lines()]).reshape(-1, 1)

    def column_sums(self) -> Self:
        return reduce(type(self).__add__, self.lines())

    def running_sum(self) -> Self:
        """Cumulative sums of entries that are not negative."""
        raise NotImplementedError

    def sqrt(self) -> Self:
        """The root of a value that is known not to be negative."""
        raise NotImplementedError

    @property
    def middle(self) -> End:
        return self.lo if self.lo is self.hi else self.lo / 2 + self.hi / 2

    @property
    def lower(self) -> Self:
        return type(self)(self.lo)

    @property
    def upper(self) -> Self:
        return type(self)(self.hi)

    def __getitem__(self, index: Index) -> Self:
        return type(self)(self.lo[index], None if self.lo is self.hi else self.hi[index])

    def __neg__(self) -> Self:
        return type(self)(-self.hi, None if self.lo is self.hi else -self.lo)

    def signed(self, sign: Numbers) -> Self:
        """Negated where `sign` is negative, which rounds nothing."""
        lo = np.where(sign < 0, -self.hi, self.lo)
        return type(self)(lo, None if self.lo is self.hi else np.where(sign < 0, -self.lo, self.hi))

    def where(self, is_kept: Flags, value: Operand) -> Self:
        """These bounds where `is_kept`, and elsewhere the other value."""
        other = self.of(value)
        hi = None if _are_points(self, other) else np.where(is_kept, self.hi, other.hi)
        return type(self)(np.where(is_kept, self.lo, other.lo), hi)

    def scattered(self, places: Indices, length: int) -> Self:
        """Lines of zeros, with these entries at distinct places."""
        ends = [np.full((*end.shape[:-1], length), self.of(0).lo[()]) for end in self._ends()]
        for end, entries in zip(ends, self._ends(), strict=True):
            end[..., places] = entries
        return type(self)(*ends)

    def __abs__(self) -> Self:
        if self.lo is self.hi:
            return type(self)(abs(self.lo))
        low, high = -self.hi, -self.lo
        return type(self)(_greater(_greater(self.lo, low), self.of(0).lo), _greater(self.hi, high))

    def __add__(self, value: Operand) -> Self:
        if not isinstance(value, Bounds) and isinstance(value, _NUMBERS) and value == 0:
            return self
        other = self.of(value)
        lo = self.lo + other.lo
        hi = lo if _are_points(self, other) else self.hi + other.hi
        return self.outward(lo, hi, may_underflow=False)

    def __sub__(self, value: Operand) -> Self:
        return self + (-value if isinstance(value, (Bounds, *_NUMBERS)) else -self.of(value))

    def __rsub__(self, value: Operand) -> Self:
        return -self + value

    def __mul__(self, value: Operand) -> Self:
        return self._corners(operator.mul, self.of(value))

    def __truediv__(self, value: Operand) -> Self:
        other = self.of(value)
        if np.count_nonzero((other.lo <= 0) & (other.hi >= 0)):
            raise OutOfReachError("a divisor is too close to zero")
        return self._corners(operator.truediv, other)

    def __pow__(self, power: int) -> Self:
        if power <= 1:
            return self if power else self.of(np.ones(self.lo.shape))
        half = abs(self ** (power // 2))
        lo = half.lo * half.lo
        hi = lo if half.lo is half.hi else half.hi * half.hi
        square = self.outward(lo, hi, half._may_underflow(half, lo))
        return square * self if power % 2 else square

    __radd__ = __add__
    __rmul__ = __mul__

    def maximum(self, value: Operand) -> Self:
        return self._either(_greater, self.of(value))

    def minimum(self, value: Operand) -> Self:
        return self._either(_lesser, self.of(value))

    def max(self, axis: int | None = None) -> Self:
        return type(self)(*(end.max(axis) for end in self._ends()))

    def min(self, axis: int | None = None) -> Self:
        return type(self)(*(end.min(axis) for end in self._ends()))

    def widened(self, radius: Bounds) -> Self:
        """Every number within `radius` of the value."""
        return self + type(self)(-radius.hi, radius.hi)

    def _ends(self) -> list[End]:
        return [self.lo] if self.lo is self.hi else [self.lo, self.hi]

    def _either(self, choose: Callable[[End, End], End], other: Bounds) -> Self:
        hi = None if _are_points(self, other) else choose(self.hi, other.hi)
        return type(self)(choose(self.lo, other.lo), hi)

    def _corners(self, operation: Callable[[End, End], End], other: Bounds) -> Self:
        """A product or quotient is least and greatest at the ends of its operands."""
        if not other.lo.ndim and other.lo >= 0:
            # Under a factor that is not negative, the lower end stays the lower one.
            lo, hi = operation(self.lo, other.lo), operation(self.hi, other.hi)
            if other.lo is not other.hi:
                lo = _lesser(lo, operation(self.lo, other.hi))
                hi = _greater(hi, operation(self.hi, other.lo))
        else:
            corners = [operation(a, b) for a in self._ends() for b in other._ends()]
            lo, hi = reduce(_lesser, corners), reduce(_greater, corners)
        return self.outward(
            lo, lo if _are_points(self, other) else hi, self._may_underflow(other, lo)
        )

    def _may_underflow(self, other: Bounds, lo: End) -> Flags | bool:
        return False


def _are_points(a: Bounds, b: Bounds) -> bool:
    return a.lo is a.hi and b.lo is b.hi


def _greater(a: End, b: End) -> End:
    return max(a, b) if type(a) is type(b) is np.float64 else np.maximum(a, b)


def _lesser(a: End, b: End) -> End:
    return min(a, b) if type(a) is type(b) is np.float64 else np.minimum(a, b)


@positive_part.register
def _(t: Bounds) -> Bounds:
    return t.maximum(0)


class FloatBounds(Bounds):
    """Finite float64 ends. Every result moves a float or two outward, which covers its rounding."""

    __slots__ = ()

    @classmethod
    def of(cls, value: Operand) -> Self:
        if isinstance(value, cls):
            return value
        if isinstance(value, float) or (isinstance(value, int) and abs(value) <= 2**53):
            return cls._finite(number := np.float64(value), number)
        if isinstance(value, Fraction):
            return cls._finite(*_ends_of(value))
        array = np.asarray(value)
        if array.dtype == np.float64:
            return cls._finite(array, array)
        if array.dtype != object and np.abs(array).max(initial=0) <= 2**53:
            return cls(array.astype(np.float64))
        ends = np.array([_ends_of(entry) for entry in array.ravel().tolist()]).reshape(-1, 2).T
        return cls._finite(ends[0].reshape(array.shape), ends[1].reshape(array.shape))

    @classmethod
    def outward(cls, lo: End | float, hi: End | float, may_underflow: Flags | bool = True) -> Self:
        """Every rounded result comes through here, so this is where the mode is tested."""
        require_standard_mode()
        if isinstance(lo, float) or isinstance(hi, float) or not lo.ndim:
            below, above = math.nextafter(lo, -math.inf), math.nextafter(hi, math.inf)
            return cls._finite(np.float64(below), np.float64(above))
        step = _step(lo, may_underflow)
        return cls._finite(lo - step, hi + (step if hi is lo else _step(hi, may_underflow)))

    def _may_underflow(self, other: Bounds, lo: End) -> Flags | bool:
        """A product or quotient is exact where either side is zero. That pays on long arrays."""
        if lo.size < 1000 or not np.any(lo == 0):
            return True
        return ((self.lo != 0) | (self.hi != 0)) & ((other.lo != 0) | (other.hi != 0))

    @classmethod
    def _finite(cls, lo: End | float, hi: End | float) -> Self:
        if not _are_finite(lo, hi):
            raise OutOfReachError("a value overflows float64")
        return cls(lo, hi)

    def sum(self) -> Self:
        require_standard_mode()
        try:
            ends = [math.fsum(end.ravel().data) for end in self._ends()]
        except OverflowError:
            raise OutOfReachError("a sum overflows float64") from None
        if not any(ends):
            # A sum of floats is a multiple of the least one, so no other sum rounds to 0.
            return self.of(0.0)
        # fsum can be one float off where the C compiler rounds twice, hence the second step.
        once = self.outward(ends[0], ends[-1])
        return self.outward(once.lo, once.hi)

    def running_sum(self) -> Self:
        error = 2 * UNIT_ROUNDOFF * (self.lo.shape[-1] + 1)
        sums = self.outward(self.maximum(0).lo.cumsum(axis=-1), self.hi.cumsum(axis=-1))
        return sums * self.outward(1 - error, 1 + error)

    def sqrt(self) -> Self:
        square = self.maximum(0)
        return self.outward(np.sqrt(square.lo), np.sqrt(square.hi)).maximum(0)


def _are_finite(lo: Floats | float, hi: Floats | float) -> bool:
    if isinstance(lo, float):
        return math.isfinite(lo) and math.isfinite(hi)
    # A dot product is finite only if every entry is, and on short arrays is the quickest test.
    is_short = lo.size <= 4096
    return (is_short and math.isfinite(np.vdot(lo, hi))) or bool(
        np.isfinite(lo).all() and (hi is lo or np.isfinite(hi).all())
    )


def _ends_of(number: Number) -> tuple[float, float]:
    return exact.round_down(number), exact.round_up(number)


def _step(values: Floats, may_underflow: Flags | bool) -> Floats:
    """At least the distance to either neighbouring float, and quicker than `nextafter`.

    Among zero and the subnormals that is the least float, whose bits spell the integer 1. It is
    only needed after an underflow. Other zeros stay zeros, since subnormals are slow to multiply.
    """
    bits = values.view(np.int64) & EXPONENT_BITS
    step = bits.view(np.float64)
    step *= 2 * UNIT_ROUNDOFF
    if may_underflow is not False:
        bits |= may_underflow
    return step


class ExactBounds(Bounds):
    """Rational ends. Nothing rounds, so a point stays a point until a root or `exp` is taken."""

    __slots__ = ()

    @classmethod
    def of(cls, value: Operand) -> Self:
        return value if isinstance(value, cls) else cls(exact.rationals(value))

    def sum(self) -> Self:
        return type(self)(*(sum(end.ravel().tolist(), exact.ZERO) for end in self._ends()))

    def running_sum(self) -> Self:
        return type(self)(*(np.cumsum(end) for end in self._ends()))

    def sqrt(self) -> Self:
        square = self.maximum(0)
        lo = exact.objects([exact.square_root_ends(end)[0] for end in square.lo.ravel()])
        hi = exact.objects([exact.square_root_ends(end)[1] for end in square.hi.ravel()])
        return type(self)(lo.reshape(self.lo.shape), hi.reshape(self.lo.shape))
