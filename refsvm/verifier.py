"""Verify a refsvm certificate, with Python's standard library alone.

Usage: python verifier.py CERTIFICATE      (JSON, or gzipped JSON; "-" is standard input)
Exit codes: 0 the claim is proven, 1 the witness does not prove it, 2 bad input, 3 undecided.

This file stands alone, so copy it anywhere. refsvm's docs/certificates.md is its specification.
Every number is a fraction, or lies between two decimals: the processor's floats are never used.
Start at `main`, at its end. For a claim about an optimum, skip section 5. For a verdict by kkt,
skip sections 4 and 5b. Sections 6 and 7 read the file and print.
"""

from __future__ import annotations

import sys

if __name__ == "__main__" and not sys.flags.safe_path:
    del sys.path[0]  # No file beside this one may stand in for a standard module.

import decimal
import gzip
import hashlib
import io
import json
import re
import zlib
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from functools import lru_cache, partial
from itertools import accumulate, combinations, pairwise
from math import isqrt, lcm
from operator import mul
from statistics import median_low
from typing import Any, NamedTuple, TypeAlias, TypeVar

MAX_BYTES = 2**25  # of JSON text
MAX_DIGITS = 100_000  # in one number
MAX_TOTAL_DIGITS = 5_000_000  # in all runs of 100 digits or more
MAX_STEPS = 2 * 10**9  # A step is about one product of two 256-bit integers.

ZERO, ONE = Fraction(0), Fraction(1)
LARGEST = Fraction(2**1024 - 2**971)  # of float64
Json: TypeAlias = Any  # A value from the file.
Shape: TypeAlias = Any  # What such a value must be; see `read`.
Key = TypeVar("Key")
Number: TypeAlias = "Fraction | Real"
Range: TypeAlias = "tuple[Number, Number]"
Row: TypeAlias = dict[int, Fraction]  # Entries that are left out are 0.
Vector: TypeAlias = "dict[int, Number]"
Weights: TypeAlias = "dict[tuple[int, int], Number]"  # by score and column
Condition: TypeAlias = "tuple[str, Number, Number]"  # Its name, a value, and what is allowed.


class BadInput(Exception):
    """The file is not a certificate."""


class Unsupported(Exception):
    """The witness does not prove the claim."""


class Undecided(Exception):
    """The kernel is not proven positive semi-definite, or a limit is reached."""


def require(holds: object, complaint: str, otherwise: type[Exception] = BadInput) -> None:
    if not holds:
        raise otherwise(complaint)


def afford(steps: int) -> None:
    require(steps <= MAX_STEPS, f"it would take over {MAX_STEPS:,} steps, the limit", Undecided)


# 1. Numbers. What is no fraction is held between two decimals of 184 digits, or more under RBF.

DOWN, UP = (Context(184, way, -9999, MAX_EMAX) for way in (ROUND_FLOOR, ROUND_CEILING))


class Real:
    """A number between two decimals. Results round outward, and no comparison is guessed."""

    def __init__(self, lo: Decimal, hi: Decimal) -> None:
        self.lo, self.hi = lo, hi

    def __add__(self, other: Number | int) -> Real:
        lo, hi = ends(other)
        return Real(DOWN.add(self.lo, lo), UP.add(self.hi, hi))

    def __mul__(self, other: Number | int) -> Real:
        pairs = [(a, b) for b in ends(other) for a in (self.lo, self.hi)]
        return Real(min(DOWN.multiply(*p) for p in pairs), max(UP.multiply(*p) for p in pairs))

    def __rtruediv__(self, other: Number | int) -> Real:
        require(self.lo > 0 or self.hi < 0, "a divisor is too close to 0", Undecided)
        return Real(DOWN.divide(1, self.hi), UP.divide(1, self.lo)) * other

    def __gt__(self, other: Number | int) -> bool:
        lo, hi = ends(other)
        require(self.lo > hi or self.hi <= lo, "two numbers are too close to compare", Undecided)
        return self.lo > hi

    def __lt__(self, other: Number | int) -> bool:
        return -self > -other

    def __neg__(self) -> Real:
        return Real(self.hi.copy_negate(), self.lo.copy_negate())

    def __abs__(self) -> Number:
        return largest(self, -self, ZERO)

    def __sub__(self, other: Number | int) -> Real:
        return self + -other

    def __rsub__(self, other: Number | int) -> Real:
        return -self + other

    def __truediv__(self, other: Number | int) -> Real:
        return self * (ONE / other)

    __radd__, __rmul__ = __add__, __mul__


def ends(x: Number | int) -> tuple[Decimal, Decimal]:
    if isinstance(x, Real):
        return x.lo, x.hi
    return DOWN.divide(x.numerator, x.denominator), UP.divide(x.numerator, x.denominator)


def lower(x: Number) -> Fraction:
    return Fraction(x.lo) if isinstance(x, Real) else x


def upper(x: Number) -> Fraction:
    return Fraction(x.hi) if isinstance(x, Real) else x


def between(lo: Fraction, hi: Fraction) -> Number:
    return lo if lo == hi else Real(ends(lo)[0], ends(hi)[1])


def across(rising: Callable[[list[Fraction]], Fraction], values: Collection[Number]) -> Number:
    """Applies a function that rises with each of its values, so that their ends give its ends."""
    return between(rising(list(map(lower, values))), rising(list(map(upper, values))))


def largest(*values: Number) -> Number:
    return across(max, values)


def smallest(*values: Number) -> Number:
    return across(min, values)


def total(values: Iterable[Number]) -> Number:
    return sum(values, ZERO)


def portion(part: Number, whole: Number) -> Number:
    """part / whole, kept from 0 to 1. It is 0 where the part is not positive."""
    pairs = (lower(part), upper(whole)), (upper(part), lower(whole))
    return between(*(p / max(p, w) if p > 0 else ZERO for p, w in pairs))


def applied(rising: Callable[[Context, Decimal], Decimal], x: Number) -> Number:
    """Decimal's exp, ln and sqrt are correctly rounded, so their neighbours hold the true value."""
    context = DOWN.copy()
    context.clear_flags()
    lo, hi = (rising(context, end) for end in ends(x))
    if context.flags[decimal.Inexact]:
        return Real(DOWN.next_minus(lo), UP.next_plus(hi))
    return between(Fraction(lo), Fraction(hi))


def sqrt(x: Number) -> Number:
    return largest(applied(Context.sqrt, largest(x, ZERO)), ZERO)


def log1p(x: Number) -> Number:
    """log(1 + x). It is at most x, which is the closer bound very near to 0."""
    return smallest(x, applied(Context.ln, 1 + x))


def log_sum_exp(values: list[Number]) -> Number:
    *rest, top = sorted(values, key=lower)
    return top + log1p(total(applied(Context.exp, value - top) for value in rest))


def softmax(values: list[Number]) -> list[Number]:
    top = max(map(upper, values))
    odds = [applied(Context.exp, value - top) for value in values]
    return [portion(each, total(odds)) for each in odds]


def rounded(value: Fraction) -> tuple[int, int]:
    """The nearest mantissa * 2^(shift - 1074) that has float64's precision, with ties to even."""
    shift = max(int(value * 2**1074).bit_length() - 53, 0)
    return round(value * 2**1074 / 2**shift), shift


def float64(value: Fraction) -> Fraction:
    """The finite float64 that is nearest."""
    mantissa, shift = rounded(max(-LARGEST, min(value, LARGEST)))
    return Fraction(mantissa << shift, 2**1074)


# 2. Kernels. Every bound needs a kernel that is positive semi-definite.


class Function(NamedTuple):
    w: Vector  # It is a vector of the kernel's space.
    b: Number


def scaled(v: Mapping[Key, Number], factor: Number) -> dict[Key, Number]:
    return {key: factor * value for key, value in v.items()}


def added(u: Mapping[Key, Number], v: Mapping[Key, Number], factor: Number) -> dict[Key, Number]:
    """The vector u + factor * v, in which an entry that is left out is 0."""
    return dict(u) | {key: u.get(key, ZERO) + factor * value for key, value in v.items()}


class Kernel(NamedTuple):
    """K(i, j) = entry(i, j) / unit + tilt[i] + tilt[j], plus delta where i = j.

    The linear kernel has no entries, and a vector of its space is w itself. Under any other, a
    vector is the coefficient of each point. The points are the rows, and then any other centres.
    """

    points: list[Row]
    columns: int
    entry: Callable[[int, int], int | Number] | None = None
    unit: int = 1
    bits: int = 0  # The length of an entry, or of a number of X.
    steps: int = 0  # The work that one entry takes.
    delta: Fraction = ZERO
    tilt: Sequence[Fraction] = ()

    def combined(self, coef: Mapping[int, Number]) -> Vector:
        """The sum of coef[j] phi(j)."""
        if self.entry:
            return {j: c for j, c in coef.items() if c}
        w: Vector = defaultdict(Fraction)
        for j, c in coef.items():
            for column, value in self.points[j].items() if c else ():
                w[column] += c * value
        return w

    def function(self, given: Json) -> Function:
        """A function of the file. Its coef are for its points, and without any they are w."""
        coef: Vector = defaultdict(Fraction)
        for j, c in zip(given.get("points", range(self.columns)), given["coef"], strict=False):
            coef[j] += c
        return Function(self.combined(coef) if "points" in given else coef, given["b"])

    def values(self, w: Vector, points: Iterable[int]) -> Vector:
        """<w, phi(i)> at each point. Integers are summed faster than fractions."""
        if (entry := self.entry) is None:
            return {i: total(x * w[j] for j, x in self.points[i].items() if j in w) for i in points}
        common = measure([ONE, *(c for c in w.values() if isinstance(c, Fraction))])[0]
        whole = {j: c * common if isinstance(c, Real) else int(c * common) for j, c in w.items()}
        unit = ONE * common * self.unit
        values: Vector = {i: sum(c * entry(i, j) for j, c in whole.items()) / unit for i in points}
        if a := self.tilt:
            mass, tilted = total(w.values()), total(c * a[j] for j, c in w.items())
            values = {i: value + mass * a[i] + tilted for i, value in values.items()}
        return {i: value + self.delta * w.get(i, ZERO) for i, value in values.items()}

    def dot(self, u: Vector, v: Vector) -> Number:
        along = self.values(u, v) if self.entry else u
        return total(c * along[j] for j, c in v.items() if j in along)


def admitted(certificate: Json, X: list[Row]) -> Kernel:
    """The kernel on these points, once it is known to be positive semi-definite."""
    given, columns = certificate["problem"]["kernel"], certificate["problem"]["X"].columns
    delta, tilt = certificate.get("delta", ZERO), certificate.get("tilt", [])
    scale, bits = measure([delta, *tilt, *(value for row in X for value in row.values())])
    DOWN.prec = UP.prec = 184
    if given["type"] == "linear":
        return Kernel(X, columns, bits=bits)
    points = [{column: int(value * scale) for column, value in row.items()} for row in X]

    def product_of(i: int, j: int) -> int:
        return sum(value * points[j][k] for k, value in points[i].items() if k in points[j])

    if given["type"] == "precomputed":
        afford(len(X) ** 3 // 3 * product(bits // 2 + 128))
        K = [[points[max(i, j)].get(min(i, j), 0) for j in range(columns)] for i in range(columns)]
        shift, a = int(delta * scale), [int(x * scale) for x in tilt or [ZERO] * columns]
        used = [[x + a[i] + a[j] for j, x in enumerate(row)] for i, row in enumerate(K)]
        require_rounding(points, used, shift, certificate["kind"] == "verdict", bool(tilt))
        for i, row in enumerate(used):
            row[i] += shift
        require_semidefinite(used, bits)
        return Kernel(X, columns, lambda i, j: K[i][j], scale, bits, 5, delta, tilt)
    rate, steps = given["gamma"] / scale**2, (10 + max(map(len, X))) * product(bits)
    if given["type"] == "poly":
        degree, coef0 = given["degree"], given["coef0"]
        require(coef0 >= 0 or not degree, "with coef0 < 0 it is not a Mercer kernel", Undecided)
        unit, length = measure([rate, coef0])
        slope, start, bits = int(rate * unit), int(coef0 * unit), degree * (length + bits)
        afford(product(bits))

        def power(i: int, j: int) -> int:
            return (slope * product_of(i, j) + start) ** degree

        return Kernel(X, columns, power, unit**degree, bits, steps + product(bits))
    # Bounds that refsvm computed with `bits` have a margin of 4^-bits, which holds this error.
    bits = 2 * max([256, *found_in(certificate["witness"], "bits")]) + 64
    DOWN.prec = UP.prec = bits * 31 // 100 + 6
    steps += 2 * isqrt(bits) * product(bits) + product(measure([rate])[1])
    lengths = [product_of(i, i) for i in range(len(X))]

    @lru_cache(2**18)
    def at_distance(squared: int) -> Number:
        """exp(-x) falls no faster than x grows, so one exp at the upper end of x gives both."""
        lo, hi = ends(rate * squared)
        value = DOWN.exp(hi.copy_negate())
        most = UP.add(UP.next_plus(value), UP.subtract(hi, lo) if lo < bits else UP.power(2, -bits))
        return Real(DOWN.next_minus(value), most) if squared else ONE

    def rbf(i: int, j: int) -> Number:
        return at_distance(lengths[i] + lengths[j] - 2 * product_of(i, j))

    return Kernel(X, columns, rbf, 1, bits, steps)


def require_rounding(
    X: list[dict[int, int]], K: list[list[int]], delta: int, is_verdict: bool, is_tilted: bool
) -> None:
    """The K in use may be off by rounding and no more. A verdict allows for that of float32."""
    n, size = len(X), max(abs(value) for row in X for value in [0, *row.values()])
    diagonal = [abs(row[i]) for i, row in enumerate(K)]
    rounding = Fraction(1025 * n, 2**52)  # refsvm allows 1024, and compares in floats.
    limit = rounding * max(diagonal)
    if is_verdict:
        limit = 2 * rounding * size + Fraction((isqrt(n) + 1) * max(diagonal), 2**17)
    require(0 <= delta <= limit, "delta is negative or too large", Undecided)
    for i, j in combinations(range(n), 2):
        skew = abs(X[i].get(j, 0) - X[j].get(i, 0))
        is_slight = not skew or (is_verdict and skew * 2**19 <= size)
        if not is_slight and skew**2 > rounding**2 * diagonal[i] * diagonal[j]:
            raise Undecided(f"the kernel is not symmetric: see X[{i}][{j}] and X[{j}][{i}]")
    is_centred = all(abs(sum(row)) * 2**38 <= n * size for row in K)
    require(is_centred or not is_tilted, "the tilt is not the one that centres K", Undecided)


def require_semidefinite(K: list[list[int]], bits: int) -> None:
    """Cholesky's method settles most matrices. One that is near singular needs Bareiss's."""
    kept = sorted({tuple(row): i for i, row in enumerate(K) if any(row)}.values())
    rest = [[K[i][j] for j in kept if j <= i] for i in kept]  # Zero and repeated rows add nothing.
    if is_definite(rest, 0):
        return
    steps, previous, complaint = 0, 1, "K + delta I is not positive semi-definite"
    size = max(abs(row[-1]) for row in rest)
    require(is_definite(rest, size << 192), complaint, Undecided)  # a quick refusal
    while rest:
        *rest, (*column, pivot) = rest
        require(pivot > 0 or (pivot == 0 and not any(column)), complaint, Undecided)
        if pivot:
            afford(steps := steps + 4 * len(rest) ** 2 * product(bits + pivot.bit_length()))
            for row, a in zip(rest, column, strict=True):
                row[:] = [(pivot * x - a * column[j]) // previous for j, x in enumerate(row)]
            previous = pivot


def is_definite(triangle: list[list[int]], shift: int) -> bool:
    """Cholesky's method in integers: 2^256 K + shift I = L L' + E, with E diagonally dominant.

    Off its diagonal E has remainders of division by L's diagonal, so each is less than `root`.
    """
    root = isqrt((max((abs(row[-1]) for row in triangle), default=0) << 256) + shift) + 1
    factor: list[list[int]] = []
    for row in triangle:
        new: list[int] = []
        for entry, old in zip(row, factor, strict=False):
            new.append(((entry << 256) - sum(map(mul, new, old))) // old[-1])
        rest = (row[-1] << 256) + shift - len(triangle) * root - sum(map(mul, new, new))
        if rest <= 0:
            return False
        factor.append([*new, isqrt(rest)])
    return True


def measure(values: Collection[Fraction]) -> tuple[int, int]:
    """The common denominator, and a bound on its bits and on those of any numerator over it."""
    common, bits = 1, int(max(map(abs, values))).bit_length()
    for denominator in {value.denominator for value in values}:
        common = lcm(common, denominator)
        afford(10 * len(values) * product(bits + common.bit_length()))
    return common, bits + common.bit_length()


def product(bits: int, other_bits: int | None = None) -> int:
    """The steps that it takes to multiply two integers of these lengths."""
    return (1 + bits // 256) * (1 + (other_bits or bits) // 256)


# 3. One form for every problem. With f(x) = <w, phi(x)> + b, each part of a problem is
#        min penalty(w) + sum over groups of cost * loss(the shortfalls of the group's terms).
#    Most problems have one f, and groups of one term. Where each class has a score f_k, a row's
#    group has a term for each rival class. In a nu form, b or the margin is paid for as well.


class Term(NamedTuple):
    """Its shortfall is target - sign * f(row), where f is a score less that of any rival."""

    row: int
    sign: int
    target: Fraction
    cost: Fraction
    score: int = 0
    rival: int | None = None

    @property
    def factors(self) -> dict[int, int]:
        return {self.score: self.sign} | ({} if self.rival is None else {self.rival: -self.sign})


class Hinge:
    """The other losses build on it. In a method, z is the shortfall of a term, or a group's."""

    is_capped, is_smooth = True, False  # If it is capped, a group's alphas sum to at most its cost.

    def value(self, cost: Fraction, z: list[Number]) -> Number:
        return cost * largest(ZERO, *z)

    def conjugate(self, cost: Fraction, alpha: list[Number]) -> Number:
        """At least what the dual pays for a group's multipliers."""
        return ZERO

    def slopes(self, cost: Number, z: Number) -> Range:
        return cost if z > 0 else ZERO, ZERO if z < 0 else cost

    def allowed(self, cost: Number, move: Number, z: list[Number], ease: Number) -> list[Range]:
        """Under kkt, the range of each of a group's multipliers, and then that of their sum."""
        least = self.slopes(cost * (1 - move), z[0] - ease)[0]
        return [(least, self.slopes(cost * (1 + move), z[0] + ease)[1])] * 2

    def best_b(self, terms: list[Term], levels: list[Fraction], price: Fraction) -> Fraction:
        """The least b that minimises price * b + the loss of each shortfall sign * (level - b)."""
        return quantile(terms, sum(term.cost for term in terms if term.sign > 0) - price, levels)


class Hard(Hinge):
    is_capped = False

    def value(self, cost: Fraction, z: list[Number]) -> Number:
        return ZERO  # The caller proves that no term falls short.

    def best_b(self, terms: list[Term], levels: list[Fraction], price: Fraction) -> Fraction:
        return max(level for term, level in zip(terms, levels, strict=True) if term.sign > 0)


class Squared(Hinge):
    is_capped, is_smooth = False, True

    def value(self, cost: Fraction, z: list[Number]) -> Number:
        return super().value(cost, z) * largest(ZERO, *z)

    def conjugate(self, cost: Fraction, alpha: list[Number]) -> Number:
        return alpha[0] * alpha[0] / (4 * cost)

    def slopes(self, cost: Number, z: Number) -> Range:
        return (2 * cost * largest(z, ZERO),) * 2

    def best_b(self, terms: list[Term], levels: list[Fraction], price: Fraction) -> Fraction:
        """The slope in b rises, and is linear between the levels. Find where it reaches 0."""

        def slope(b: Fraction) -> Fraction:
            paying = ((t, x) for t, x in zip(terms, levels, strict=True) if (b < x) == (t.sign > 0))
            return sum((2 * term.cost * (b - level) for term, level in paying), price)

        beyond = 1 + abs(price) / min(term.cost for term in terms)
        bends = sorted({min(levels) - beyond, *levels, max(levels) + beyond})
        place = bisect_left(bends, ZERO, key=slope)
        left, right = bends[place - 1 : place + 1]
        return left - slope(left) * (right - left) / (slope(right) - slope(left))


class Logistic(Hinge):
    is_smooth = True

    def value(self, cost: Fraction, z: list[Number]) -> Number:
        return cost * log_sum_exp([ZERO, *z])

    def conjugate(self, cost: Fraction, alpha: list[Number]) -> Number:
        shares = [a / cost for a in (cost - total(alpha), *alpha)]
        logs = (lower(p) * log1p(min(upper(p), ONE) - 1) for p in shares if lower(p) > 0)
        return cost * total(logs)

    def slopes(self, cost: Number, z: Number) -> Range:
        return (cost * softmax([ZERO, z])[1],) * 2

    def best_b(self, terms: list[Term], levels: list[Fraction], price: Fraction) -> Fraction:
        """Bisection and Newton's method find it to about 50 digits. It takes no price."""
        with decimal.localcontext(Context(60, None, MIN_EMIN, MAX_EMAX)):
            costs, places = [+ends(term.cost)[0] for term in terms], [+ends(x)[0] for x in levels]
            low, high, newton_steps = min(places) - 800, max(places) + 800, 0
            b = (low + high) / 2
            for _ in range(100):
                slope = bend = Decimal(0)
                for term, cost, level in zip(terms, costs, places, strict=True):
                    odds = (term.sign * (b - level)).min(800).max(-800).exp()
                    slope -= term.sign * cost / (1 + odds)
                    bend += cost * odds / (1 + odds) ** 2
                if 1000 * abs(slope) > bend:
                    low, high = (b, high) if slope < 0 else (low, b)
                    b = (low + high) / 2
                elif (newton_steps := newton_steps + 1) <= 4:
                    b -= slope / bend
                else:
                    break
        return Fraction(b)


class CrammerSinger(Hinge):
    def allowed(self, cost: Number, move: Number, z: list[Number], ease: Number) -> list[Range]:
        """The cost is shared among the classes within `ease` of the largest shortfall."""
        near, most = largest(ZERO, *z) - ease, cost * (1 + move)
        each: list[Range] = [(ZERO, ZERO if shortfall < near else most) for shortfall in z]
        return [*each, (cost * (1 - move) if near > 0 else ZERO, most)]


class Multinomial(Logistic):
    def allowed(self, cost: Number, move: Number, z: list[Number], ease: Number) -> list[Range]:
        """The chance of each class may move by a factor, and the costs stay as they are."""
        factor = 1 + ease / 2
        own, *each = ((cost * p / factor, cost * p * factor) for p in softmax([ZERO, *z]))
        return [*each, (cost - own[1], cost - own[0])]


def quantile(terms: list[Term], amount: Fraction, values: list[Fraction]) -> Fraction:
    """The least of the terms' values up to which their costs reach an amount, or else the last."""
    ranked = sorted(zip(values, (term.cost for term in terms), strict=True))
    place = bisect_left(list(accumulate(cost for _, cost in ranked)), amount)
    return ranked[min(place, len(ranked) - 1)][0]


class Offset(NamedTuple):
    """A free b that some terms share. So their alpha * sign must sum to its price."""

    members: Sequence[int]
    price: Fraction = ZERO  # One with a price has terms of one sign, under the hinge.


def priced(terms: list[Term], nu: Fraction) -> list[Offset]:
    """An offset for each sign. Their prices share nu times the total cost of the rows."""
    signs, whole = {term.sign for term in terms}, sum({t.row: t.cost for t in terms}.values())
    members = {s: [k for k, term in enumerate(terms) if term.sign == s] for s in signs}
    return [Offset(members[s], s * nu * whole / len(signs)) for s in signs]


class Part:
    """One part of a problem. A `model`, here and below, has a Function for each score."""

    kernel: Kernel  # It is set only once it has been admitted.

    def __init__(self, problem: Json, loss: Hinge, terms: list[Term], nu: Fraction) -> None:
        self.loss, self.terms, intercept = loss, terms, problem.get("intercept", "free")
        # With several scores, one offset stands for a free b in each.
        free_b = [Offset(range(len(terms)))] if intercept == "free" else []
        self.offsets = priced(terms, nu) if nu else free_b
        self.is_regression = "regression" in problem["type"]
        self.l1_ratio = problem.get("l1_ratio", ONE if problem.get("penalty") == "l1" else ZERO)
        # A penalised b is the weight of one more feature, which has this value.
        self.scaling = problem["intercept_scaling"] if intercept == "penalized" else ZERO
        self.scores = 1 + max(max(term.factors) for term in terms)
        size = max(self.scores - 1, 1)
        self.groups = [range(start, start + size) for start in range(0, len(self.terms), size)]
        self.rows = sorted({term.row for term in self.terms})
        # In a nu form, the price is what the alphas sum to, and what each unit of margin earns.
        self.price = sum((abs(offset.price) for offset in self.offsets), ZERO)
        # Under a free intercept, alpha * sign sums to 0, except in one class.
        self.is_balanced = bool(self.offsets) and not sum(each.price for each in self.offsets)
        # nu-SVC and nu-SVR learn a margin: their two offsets are b less it, and b plus it.
        self.has_margin = len(self.offsets) == 2
        # In nu-SVC and one class every target is 0, so that f = 0 costs 0.
        self.is_homogeneous = bool(self.price) and not self.is_regression

    def changed(self, terms: list[Term], kernel: Kernel) -> Part:
        """The same part, with other targets and costs in its terms, or with another kernel."""
        other = copy(self)
        other.terms, other.kernel = terms, kernel
        return other

    def by_group(self, values: list[Number]) -> list[tuple[Fraction, list[Number]]]:
        return [(self.terms[group[0]].cost, [values[k] for k in group]) for group in self.groups]

    def per_term(self, lines: list[list[Number]]) -> list[Number]:
        """A file has a line of multipliers for each class. A row's entry for its own is ignored."""
        places = ((k, place) for place, group in enumerate(self.groups) for k in group)
        return [lines[self.terms[k].rival or 0][place] for k, place in places]

    def values(self, model: list[Function]) -> list[Vector]:
        """Each score at each row."""
        return [{i: g + b for i, g in self.kernel.values(w, self.rows).items()} for w, b in model]

    def shortfalls(self, f: list[Vector]) -> list[Number]:
        return [t.target - total(s * f[k][t.row] for k, s in t.factors.items()) for t in self.terms]

    def paid(self, z: list[Number]) -> Number:
        return total(self.loss.value(*group) for group in self.by_group(z))

    def summed(self, alpha: list[Number]) -> list[Function]:
        """The w, and the penalised b, that multipliers sum to."""
        coefs: list[Vector] = [defaultdict(Fraction) for _ in range(self.scores)]
        for term, a in zip(self.terms, alpha, strict=True):
            for score, sign in term.factors.items():
                coefs[score][term.row] += sign * a
        constant = self.scaling**2
        return [Function(self.kernel.combined(c), constant * total(c.values())) for c in coefs]

    def product(self, model: list[Function], other: list[Function]) -> Number:
        """<w, w'>, in which a penalised b is one more weight."""
        pairs = list(zip(model, other, strict=True))
        of_b = total(u.b * v.b for u, v in pairs) / self.scaling**2 if self.scaling else ZERO
        return of_b + total(self.kernel.dot(u.w, v.w) for u, v in pairs)

    def weights(self, model: list[Function]) -> Weights:
        """Under the linear kernel, all that the penalty is on. A penalised b is in column -1."""
        of_b = {(k, -1): f.b / self.scaling for k, f in enumerate(model) if self.scaling}
        return {(k, j): x for k, f in enumerate(model) for j, x in f.w.items()} | of_b

    def penalty(self, model: list[Function]) -> Number:
        of_l1 = total(map(abs, self.weights(model).values())) if self.l1_ratio else ZERO
        squared = largest(self.product(model, model), ZERO)
        return self.l1_ratio * of_l1 + (1 - self.l1_ratio) * squared / 2

    def conjugate(self, sums: list[Function]) -> Number:
        """What the dual pays for the weights that alpha sums to. Under L1 none may exceed 1."""
        if not (ratio := self.l1_ratio):
            return self.penalty(sums)
        beyond = [largest(abs(u) - ratio, ZERO) for u in self.weights(sums).values()]
        return total(map(mul, beyond, beyond)) / (2 * (1 - ratio)) if ratio < 1 else ZERO

    def meet(self, alpha: list[Number], each: list[Range], ks: Iterable[int], due: Range) -> None:
        """Bring some terms' sum of alpha * sign into the range `due`.

        Each goes the same share of its way to the end of its own range that helps.
        """
        signs = {k: self.terms[k].sign for k in ks}
        now = total(alpha[k] * sign for k, sign in signs.items())
        for way, goal in (1, due[0]), (-1, due[1]):
            end = {k: each[k][way == sign] for k, sign in signs.items()}
            reach = total(end[k] * sign for k, sign in signs.items())
            require(lower(way * (reach - goal)) >= 0, NO_BALANCE, Unsupported)
            if share := portion(way * (goal - now), way * (reach - now)):
                for k in signs:
                    alpha[k] += share * (end[k] - alpha[k])

    def settled(
        self, alpha: list[Number], allowed: list[list[Range]], pairs: list[tuple[int, int]] | None
    ) -> list[Number]:
        """Under free intercepts, each class's multipliers must sum to 0, a row's own among them.

        The first class of each pair hands its sum to the second, and every row gives the same
        share of what it can. Without pairs, they are those that have most room together.
        """
        rows = []  # For each class, a row has its multiplier, the least, and the most.
        for group, (*each, (least, most)) in zip(self.groups, allowed, strict=True):
            row = {self.terms[k].rival: [alpha[k], *r] for k, r in zip(group, each, strict=True)}
            own = [-total(alpha[k] for k in group), -most, -least]
            rows.append(row | {self.terms[group[0]].score: own})
        widths = [[row[k][2] - row[k][1] for row in rows] for k in range(self.scores)]
        for first, second in pairs or spanning_tree(widths):
            excess = total(row[first][0] for row in rows)
            for wanted, giver, taker in (excess, first, second), (-excess, second, first):
                spare = [(r[giver][0] - r[giver][1], r[taker][2] - r[taker][0]) for r in rows]
                rooms = [largest(ZERO, smallest(*both)) for both in spare]
                require(upper(wanted) <= max(lower(total(rooms)), ZERO), NO_BALANCE, Unsupported)
                share = Real(*ends(portion(wanted, total(rooms))))  # A fraction would grow long.
                for row, room in zip(rows, rooms, strict=True):
                    row[giver][0] -= share * room
                    row[taker][0] += share * room
        return self.per_term([[row[k][0] for row in rows] for k in range(self.scores)])


NO_BALANCE = "no allowed multipliers near the witness's meet the dual's equalities"


def spanning_tree(lines: list[list[Number]]) -> list[tuple[int, int]]:
    """Each line but the first with its parent, leaves first. Large dot products are preferred."""
    link = lru_cache(None)(lambda two: lower(total(map(mul, lines[two[0]], lines[two[1]]))))
    parents = {0: 0}
    while outside := [k for k in range(len(lines)) if k not in parents]:
        child, parent = max(((k, j) for k in outside for j in parents), key=link)
        parents[child] = parent
    return list(parents.items())[:0:-1]


# 4. The optimum. By weak duality, the dual at any feasible alpha is at most the optimum, and the
#    objective at any w and b is at least the optimum.


class Optimum:
    """What a witness for each score proves. The bounds are for K + delta I unless `is_about_k`."""

    def __init__(self, part: Part, witnesses: list[Json], is_about_k: bool = True) -> None:
        self.part, delta = part, part.kernel.delta if is_about_k else ZERO
        self.alpha = alpha = repaired(part, part.per_term([each["alpha"] for each in witnesses]))
        self.dual = self.point = part.summed(alpha)
        dual = total(a * term.target for a, term in zip(alpha, part.terms, strict=True))
        dual -= total(part.loss.conjugate(*group) for group in part.by_group(alpha))
        dual -= part.conjugate(self.dual)

        if "w" in witnesses[0]:  # One free b is chosen here, so the witness's own is not read.
            has_b = part.scaling or (part.offsets and part.scores > 1)
            self.point = [
                Function(dict(enumerate(each["w"])), each.get("b", ZERO) if has_b else ZERO)
                for each in witnesses
            ]
        self.g, self.penalty = part.values(self.point), part.penalty(self.point)
        self.primal = self.objective(part)
        self.shift = dict.fromkeys(part.rows, ZERO)  # The most that delta adds to f* at a row.
        if delta:  # The dual under K is higher by delta / 2 times the squared coefficients.
            dual += delta * total(c * c for c in self.dual[0].w.values()) / 2
            dearer = [self.dearer(term, delta) for term in part.terms]
            self.shift = {term.row: delta * most for term, most in dearer}
            self.primal = self.objective(part.changed([term for term, _ in dearer], part.kernel))
        self.gap = self.primal - lower(dual)
        if part.is_homogeneous:
            self.lower, self.upper = lower(dual), self.primal if delta else min(self.primal, ZERO)
        else:  # No objective is below 0.
            self.lower, self.upper = max(lower(dual), ZERO), self.primal

    def objective(self, part: Part) -> Fraction:
        """At least the objective of the primal point, with its best offsets."""
        z, terms, paid = part.shortfalls(self.g), part.terms, self.penalty
        if isinstance(part.loss, Hard):  # Stretch w until the classes are two targets apart.
            g = self.g[0]
            apart = sum(min(lower(s * g[t.row]) for t in terms if t.sign == s) for s in (1, -1))
            require(apart > 0, "the witness does not separate the classes", Unsupported)
            stretch = 2 * max(term.target for term in terms) / apart
            self.g, self.penalty = [scaled(g, stretch)], paid * stretch**2
            return upper(self.penalty)
        for members, price in part.offsets if part.scores == 1 else []:
            levels = [terms[k].sign * upper(z[k]) for k in members]
            b = part.loss.best_b([terms[k] for k in members], levels, price)
            paid += price * b
            for k in members:
                z[k] -= terms[k].sign * b
        return upper(paid + part.paid(z))

    def dearer(self, term: Term, delta: Fraction) -> tuple[Term, Fraction]:
        """A term that also pays for delta alpha^2 / 2, and a bound on its optimal alpha."""
        part, most = self.part, term.cost
        if isinstance(part.loss, Squared):
            require(4 * delta * most < 1, "delta is too large for these costs", Undecided)
            most = upper(sqrt(4 * term.cost * self.primal / (1 - 4 * delta * term.cost)))
            return term._replace(cost=term.cost / (1 - 2 * delta * term.cost)), most
        is_plain = not (part.is_regression or part.price or isinstance(part.loss, Logistic))
        if is_plain and 8 * delta * self.primal < 1:
            most = min(most, 4 * self.primal) if part.loss.is_capped else 4 * self.primal
        else:
            require(part.loss.is_capped, "delta is too large for so narrow a margin", Undecided)
        return term._replace(target=term.target + delta * most / 2, cost=most), most


def repaired(part: Part, proposed: list[Number]) -> list[Number]:
    """Multipliers that the dual allows, from any that are proposed."""
    alpha = [largest(a, ZERO) for a in proposed]
    for group in part.groups if part.loss.is_capped else []:
        left: Number = part.terms[group[0]].cost
        for k in group:
            alpha[k] = smallest(alpha[k], left)
            left -= alpha[k]
    for members, price in part.offsets if part.scores == 1 else []:
        # Without a price no alpha rises. With one, those at 0 stay there if the rest can pay.
        do_pay = sum(part.terms[k].cost for k in members if alpha[k]) >= abs(price)
        caps = (t.cost if a or not do_pay else a for t, a in zip(part.terms, alpha, strict=True))
        each: list[Range] = [(ZERO, most) for most in (caps if price else alpha)]
        part.meet(alpha, each, members, (price, price))
    if part.offsets and part.scores > 1:
        domain: list[list[Range]] = [[(ZERO, c)] * part.scores for c, _ in part.by_group(alpha)]
        try:
            alpha = part.settled(alpha, domain, [(k, 0) for k in range(1, part.scores)])
        except Unsupported:
            return [ZERO] * len(alpha)
    if part.l1_ratio == 1:  # Then the dual allows no weight above 1.
        excess = largest(ONE, *map(abs, part.weights(part.summed(alpha)).values()))
        alpha = [a / excess for a in alpha]
    return alpha


def prove_optimum(certificate: Json, parts: list[tuple[Part, Json]]) -> str:
    is_about_k = certificate["format_version"] > 1
    found = [Optimum(part, given["optimum"], is_about_k) for part, given in parts]
    lowers, uppers = [each.lower for each in found], [each.upper for each in found]
    measure(lowers + uppers)  # Sums of many long fractions count against the limit too.
    scale = 2 * certificate["problem"].get("lam", ONE / 2)
    least, most = scale * sum(lowers), scale * sum(uppers)
    is_proven = certificate["objective"][0] <= least and most <= certificate["objective"][1]
    require(is_proven, f"the witness proves only that {enclosing(least, most)}", Unsupported)
    return enclosing(least, most)


def prove_overlap(certificate: Json, parts: list[tuple[Part, Json]]) -> str:
    """The weighted sum of sign * f is 0 for every f, whereas sign * f >= 1 would make it more."""
    ((part, given),) = parts
    weights, kernel = given["optimum"][0]["alpha"], part.kernel
    coef = {term.row: term.sign * v for term, v in zip(part.terms, weights, strict=True)}
    require(min(weights) >= 0 and any(weights), "a weight is negative, or all are 0", Unsupported)
    require(sum(coef.values()) == 0, "the two classes do not have equal weight", Unsupported)
    left: dict[Any, Number] = defaultdict(Fraction)
    if certificate["problem"]["kernel"]["type"] == "rbf":  # Distinct points are independent.
        for row, value in coef.items():
            left[frozenset(kernel.points[row].items())] += value
    else:
        left = kernel._replace(delta=ZERO).values(kernel.combined(coef), coef)
    is_shifted = kernel.delta and certificate["format_version"] == 1
    require(not (is_shifted or any(left.values())), "the classes' means differ", Unsupported)
    return "the classes' convex hulls meet, so no boundary separates them"


# 5. A verdict on a model. docs/rules.md gives the reason for each allowance.

ROUNDING = ONE / 2**44  # Costs may move by this share of themselves.


class Candidate:
    """A model, and the sizes that both rules measure it by. Its f has no delta and no tilt."""

    def __init__(self, part: Part, functions: list[Json]) -> None:
        self.part, self.functions, kernel = part, functions, part.kernel
        self.model = [kernel.function(each) for each in functions]
        rows, coef = functions[0].get("rows"), functions[0]["coef"]
        has_distinct_rows = rows is not None and len(set(rows)) == len(rows)
        self.has_multipliers = has_distinct_rows and part.scores == 1 and not part.l1_ratio

        # The anchor m is the mean of phi over typical rows. Without a free intercept it is 0.
        self.anchor_rows = typical_rows(kernel.points, part.rows) if part.offsets else []
        m = kernel.combined({row: ONE / len(self.anchor_rows) for row in self.anchor_rows})
        self.anchor, self.spread, self.anchor_squared = m, {}, kernel.dot(m, m)
        for row, towards in kernel.values(m, part.rows).items():
            phi = kernel.combined({row: ONE})
            squared = kernel.dot(phi, phi) - 2 * towards + self.anchor_squared + part.scaling**2
            self.spread[row] = largest(squared, ZERO)  # |phi - m|^2
        self.widest, arity = largest(*self.spread.values()), min(part.scores, 2)
        self.reach = {row: sqrt(arity * squared) for row, squared in self.spread.items()}

        self.scale: Number = ONE
        self.evaluate()
        if part.has_margin and part.is_homogeneous:  # nu-SVC's f is known up to a factor.
            if self.has_multipliers and any(coef):
                self.scale = part.price / sum(map(abs, coef))
            elif (gain := self.margin * part.price - part.paid(self.z)) > 0:
                self.scale = gain / self.squared_length
            self.model = [Function(scaled(w, self.scale), b * self.scale) for w, b in self.model]
            self.evaluate()

        spread = typical(list(self.spread.values()))
        floor = size = self.size(spread)
        if not (part.price or part.is_regression):
            noise = sum(cost for cost, _ in part.by_group(self.z)) * spread / 2**17
            floor = smallest(largest(noise, ONE / 2**36), ONE / 2**14)
        self.unit, self.strict_unit = (largest(smallest(k * size, ONE), floor) for k in (10, 1))

    def size(self, typical_spread: Number) -> Number:
        """How large f typically is."""
        part, terms = self.part, self.part.terms
        if part.is_regression:  # The targets of a row's two terms differ by 2 y.
            halves = zip(terms, terms[len(terms) // 2 :], strict=False)
            return typical_deviation([(up.target - down.target) / 2 for up, down in halves])
        if part.scores > 1:  # The best score, less the second best or in Crammer-Singer the worst.
            rank = 0 if isinstance(part.loss, CrammerSinger) else -2
            at_rows = [[f[row] for f in self.f] for row in part.rows]
            return typical([largest(*f) - across(lambda v: sorted(v)[rank], f) for f in at_rows])
        size, margin = typical([abs(f) for f in self.f[0].values()]), abs(self.margin)
        if not part.is_homogeneous:
            return size
        floor = largest(margin, size) / 2**40
        size = largest(smallest(margin, largest(size, typical_spread * part.price)), floor)
        return size if upper(size) > 0 else ONE

    def evaluate(self) -> None:
        """A margin that a nu form learns is the best one for f. In one class it is -b."""
        given = self.part.changed(self.part.terms, self.part.kernel._replace(delta=ZERO, tilt=()))
        self.f = visible(given, given.values(self.model))
        self.z, self.margin = given.shortfalls(self.f), -self.model[0].b
        self.squared_length = largest(given.product(self.model, self.model), ZERO)
        self.penalty = given.penalty(self.model) if given.l1_ratio else self.squared_length / 2
        if given.has_margin:
            self.margin = across(partial(quantile, given.terms, given.price), [-z for z in self.z])
            self.z = [z + self.margin for z in self.z]

    def objective(self, ease: Number = ZERO) -> Number:
        paid = self.part.paid([z - ease for z in self.z])
        return self.penalty + paid - self.margin * self.part.price

    def negligible(self, ease: Number) -> Number:
        """A w this short counts as 0."""
        part, rounding = self.part, sqrt(self.anchor_squared) / 2**48
        noise: Number = ZERO
        for k in (group[0] for group in part.groups):
            cost, is_squared = part.terms[k].cost, isinstance(part.loss, Squared)
            steepest = largest(cost, 2 * cost * self.z[k] if is_squared else cost)
            noise += steepest * (self.reach[part.terms[k].row] / 2**26 + rounding)
        if part.is_regression or part.l1_ratio:
            noise += ease / 10 / largest(*self.reach.values(), ONE / 2**200)
        return noise

    def stray_b(self) -> Number:
        """The size of a b where there should be none."""
        is_absent = not (self.part.offsets or self.part.scaling)
        return largest(*(abs(f.b) for f in self.model)) if is_absent else ZERO

    def primal_constraints(self, tol: Fraction) -> Iterator[Condition]:
        if isinstance(self.part.loss, Hard):
            yield "no row is inside the hard margin", largest(*self.z), tol
        if b := self.stray_b():
            g = self.part.values([Function(f.w, ZERO) for f in self.model])
            size = smallest(largest(*(abs(x) for line in g for x in line.values())), self.unit)
            yield "there is no intercept", b, size * tol / 100

    def dual_constraints(self, tol: Fraction) -> Iterator[Condition]:
        """What the coefficients must meet, if they stand for alpha * sign."""

        def leeway(size: Number) -> Number:
            effect = size * tol * self.widest / self.unit
            return size * tol / smallest(largest(effect * 10**8, ONE), 100 * ONE)

        part, (given,) = self.part, self.functions
        coef = {row: c * self.scale for row, c in zip(given["rows"], given["coef"], strict=True)}
        alpha = [term.sign * coef.get(term.row, ZERO) for term in part.terms]
        size = largest(*map(abs, alpha))
        if part.is_regression:
            alpha, cost = [largest(a, ZERO) for a in alpha], min(term.cost for term in part.terms)
            size = largest(size, cost / (cost * self.widest * len(part.rows) / self.unit + 1))
        yield "no alpha is negative", -smallest(*alpha), leeway(size)
        for term, a in zip(part.terms, alpha, strict=True):
            if part.loss.is_capped:
                yield f"the alpha of row {term.row} is at most C", a - term.cost, leeway(term.cost)
        for row in coef.keys() - self.spread.keys():
            yield f"row {row}, of no weight, has no alpha", abs(coef[row]), size * tol / 100
        mass = largest(total(map(abs, alpha)), size)
        if part.is_balanced:
            balance = total(a * term.sign for a, term in zip(alpha, part.terms, strict=True))
            yield "the sum of alpha y is 0", abs(balance), leeway(mass)
        if part.price:
            excess = total(alpha) - part.price
            excess = excess if part.is_regression else abs(excess)
            yield "the alphas have the sum that nu sets", excess, part.price * tol / 100
        if constant := part.scaling**2:
            error = abs(self.model[0].b - total(coef.values()) * constant)
            allowed = smallest(mass * self.widest, self.unit) * tol + mass * constant / 2**48
            yield "the penalised b is the coefficients' sum", error, allowed


def visible(part: Part, f: list[Vector]) -> list[Vector]:
    """Softmax is blind to a number that is added to all of a row's scores, so they are centred."""
    if not isinstance(part.loss, Multinomial):
        return f
    mean = {row: total(line[row] for line in f) / len(f) for row in f[0]}
    return [added(line, mean, -ONE) for line in f]


def typical(sizes: list[Number]) -> Number:
    """The lower median of the sizes that are above 2^-200 of the largest, or 0."""
    least = largest(*sizes) / 2**200
    count = sum(size > least for size in sizes)
    return across(lambda values: sorted(values)[-1 - count // 2], sizes)


def typical_rows(X: list[Row], rows: list[int]) -> list[int]:
    """Up to 64 evenly spaced rows, but for those far from their median, as float64 finds them."""
    count = min(len(rows), 64)
    sample = [rows[k * len(rows) // count] for k in range(count)]
    distances = [ZERO] * count
    for column in set().union(*(X[row] for row in sample)):
        halves = [float64(float64(X[row].get(column, ZERO)) / 2) for row in sample]
        middle = median_low(halves)
        distances = [max(d, abs(x - middle)) for d, x in zip(distances, halves, strict=True)]
    distances = list(map(float64, distances))
    usual = sorted(distances)[count // 2]
    return [row for row, d in zip(sample, distances, strict=True) if float64(d / 16) <= usual]


def typical_deviation(targets: list[Fraction]) -> Fraction:
    """The typical distance from the median target, among those that differ, in float64."""
    y = list(map(float64, targets))
    middle = median_low(y)
    distances = [d for x in y if (d := float64(abs(x - middle))) > float64(abs(middle) / 2**50)]
    return median_low(distances) if distances[1:] else min(ONE, *distances or [abs(middle) or ONE])


# 5a. The kkt rule. Each multiplier may be any slope that its loss has within `ease` of the model's
#     shortfall. The model passes if some such multipliers meet the dual's equalities, and sum to a
#     w' within `allowance` of its w. A direction that parts w from every such w' fails it.


def kkt_conditions(
    candidate: Candidate, tol: Fraction, due: str, witness: Json
) -> Iterator[Condition]:
    """Under a delta or a tilt, f is `shift` units from that of the kernel that was proven."""
    kernel, coef = candidate.part.kernel, candidate.model[0].w.values()
    tilts = max(kernel.tilt, default=ZERO) - min(kernel.tilt, default=ZERO)
    moved = kernel.delta * largest(ZERO, *map(abs, coef)) + tilts * abs(total(coef))
    if (shift := upper(moved / candidate.unit)) > tol / 20:
        tol += 2 * shift
        require(due == "fail" and 2 * tol < 1, "it rests on delta", Undecided)
    elif due == "pass":
        tol -= shift
    yield from candidate.primal_constraints(tol)
    if candidate.has_multipliers:
        yield from candidate.dual_constraints(tol)
    # Poor multipliers prove no fail, and a poor direction no pass, so each serves one verdict only.
    if due == "pass":
        require("multipliers" in witness, "it has no multipliers that pass it", Unsupported)
        yield Kkt(candidate, tol).nearness(witness["multipliers"])
    else:
        if "direction" in witness:
            yield Kkt(candidate, tol).separation(witness["direction"])
        raise Unsupported("no direction fails it")


class Kkt:
    def __init__(self, candidate: Candidate, tol: Fraction) -> None:
        self.candidate, self.tol, part, unit = candidate, tol, candidate.part, candidate.unit
        ease, length = tol * unit, sqrt(candidate.squared_length)
        radii = []  # Where f and its shortfall are both above 2^20 units, tol is relative.
        for term, z in zip(part.terms, candidate.z, strict=True):
            size = smallest(abs(z), abs(candidate.f[0][term.row])) if part.scores == 1 else ZERO
            radii.append(candidate.reach[term.row] / largest(size / unit / 2**20, ONE))
        self.radius = radius = largest(*radii)
        relative = length * tol + candidate.negligible(ease)
        room = ease - candidate.stray_b() * min(part.scores, 2)
        self.allowance = relative / largest(relative * radius / room, ONE)

        # Under the hard margin no passing alpha is above this, which takes the place of the cost.
        cap = length * (length + self.allowance) / (1 - tol) if isinstance(part.loss, Hard) else ONE
        groups = [(cost * cap, z) for cost, z in part.by_group(candidate.z)]
        effect = total(cost for cost, _ in groups) * radius * radius * 16 * ROUNDING / ease
        self.cost_move = ROUNDING / largest(effect, ONE)
        self.allowed = [part.loss.allowed(cost, self.cost_move, z, ease) for cost, z in groups]

    def nearness(self, lines: list[list[Number]]) -> Condition:
        """Move the proposed multipliers into their ranges, and meet the equalities."""
        part, model = self.candidate.part, self.candidate.model
        each = [one for ranges in self.allowed for one in ranges[:-1]]
        proposed = zip(part.per_term(lines), each, strict=True)
        alpha = [smallest(largest(a, least), most) for a, (least, most) in proposed]
        if part.scores > 1:
            for group, ranges in zip(part.groups, self.allowed, strict=True):
                part.meet(alpha, each, group, ranges[-1])
            alpha = part.settled(alpha, self.allowed, None) if part.offsets else alpha
        else:
            for members, price in part.offsets:
                part.meet(alpha, each, members, (price, price))
        name, sums = "the witness's multipliers sum to w", part.summed(alpha)
        if part.l1_ratio:
            u = part.weights(sums)
            beyond = ((lo - u.get(j, ZERO), u.get(j, ZERO) - hi) for j, lo, hi in self.slopes(u))
            return name, largest(ZERO, *(x for both in beyond for x in both)), ZERO
        left = [
            Function(added(f.w, g.w, -ONE), f.b - g.b) for f, g in zip(model, sums, strict=True)
        ]
        return name, sqrt(part.product(left, left)), self.allowance

    def separation(self, direction: list[Json]) -> Condition:
        """<w - w', step> for every allowed w' is at least this value, with delta and without."""
        part = self.candidate.part
        margin = direction[0].get("margin", ZERO) if part.has_margin else ZERO
        step = [part.kernel.function(each) for each in direction]
        if not (part.offsets or part.scaling):
            step = [Function(w, ZERO) for w, _ in step]
        paid = step[0].b * sum(offset.price for offset in part.offsets) - margin * part.price
        products = []
        for delta in {part.kernel.delta, ZERO}:
            space = part.changed(part.terms, part.kernel._replace(delta=delta))
            z = zip(part.terms, space.shortfalls(space.values(step)), strict=True)
            rises = part.by_group([term.target - shortfall - margin for term, shortfall in z])
            along = space.product(self.candidate.model, step)
            if part.l1_ratio:
                v = part.weights(step)
                along = total(smallest(a * v[j], b * v[j]) for j, a, b in self.slopes(v) if j in v)
            farthest = total(map(greatest_gain, self.allowed, (each for _, each in rises)))
            products.append(along + paid - farthest)
        allowed = ZERO if part.l1_ratio else self.allowance * sqrt(part.product(step, step))
        return "allowed multipliers sum to w", smallest(*products), allowed

    def slopes(self, others: Weights) -> Iterator[tuple[tuple[int, int], Number, Number]]:
        """Under an L1 part, the range of the penalty's slope in each weight of these or the model.

        Its L1 share may move by tol. Each of k weights in use may move by allowance / sqrt(k).
        """

        def least(w: Number) -> Number:
            return ratio * (1 - self.tol if w > 0 else -1 - self.tol) + (1 - ratio) * w

        part, given = self.candidate.part, self.candidate.functions[0]
        weights, ratio = part.weights(self.candidate.model), part.l1_ratio
        is_dense = "points" in given and part.scores == 1  # Then every weight is in use.
        count = sum(map(bool, weights.values()))
        count = part.kernel.columns + bool(part.scaling) if is_dense else max(count, 1)
        allowed = self.allowance / sqrt(count * ONE)
        for key in weights.keys() | others.keys():
            w = weights.get(key, ZERO)
            move = allowed if w or is_dense else ZERO
            yield key, least(w - move), -least(-w - move)


def greatest_gain(ranges: list[Range], rises: list[Number]) -> Number:
    """At least a group's sum of alpha * rise, which is sum alpha (rise - level) + level sum alpha.

    Every level gives a bound, and the best is 0 or one of the rises.
    """

    def gain(level: Fraction) -> Number:
        pairs = zip(ranges, [*(rise - level for rise in rises), level], strict=True)
        return total(largest(least * rise, most * rise) for (least, most), rise in pairs)

    return smallest(*map(gain, {ZERO, *map(upper, rises)}))


# 5b. The gap rule. The model passes if its objective is near the optimum, and its f is within
#     sqrt(tol) of an optimum's on every row.


def gap_conditions(candidate: Candidate, tol: Fraction, witness: Json) -> Iterator[Condition]:
    yield from candidate.primal_constraints(tol)
    require("optimum" in witness, "the gap rule needs the witness of an optimum", Unsupported)
    optimum = Optimum(candidate.part, witness["optimum"])
    unit, ratio = candidate.unit, candidate.part.l1_ratio
    ease, best = tol * unit, between(optimum.lower, optimum.upper)
    allowed = best + 2 * tol * abs(best)
    if candidate.widest > 0:
        length = ease / sqrt(candidate.widest)
        allowed += length * ratio + length * length * (1 - ratio) / 2
    yield "the objective is near the optimum", candidate.objective(ease), allowed

    share, greatest = sqrt(tol), largest(*(abs(x) for f in candidate.f for x in f.values()))
    relative = share * greatest / (1 + share) + candidate.negligible(ease) * sqrt(candidate.widest)
    allowed = smallest(relative, share * candidate.strict_unit)
    yield "f is near an optimum's", distance(candidate, optimum), allowed


def distance(candidate: Candidate, optimum: Optimum) -> Number:
    """Encloses the least, over all optima, of the greatest |f - f*| on a row."""
    part = candidate.part
    if part.l1_ratio == 1:
        doubts = l1_doubts(candidate, optimum)
    else:  # The penalty is strongly convex, which bounds |w - w*|, and so <w - w*, phi - m>.
        radius = sqrt(2 * (optimum.primal - optimum.lower) / (1 - part.l1_ratio))
        doubt = {i: radius * sqrt(s) + optimum.shift[i] for i, s in candidate.spread.items()}
        doubts = [doubt] * part.scores
    pairs = zip(visible(part, optimum.g), doubts, strict=True)
    g = [added(line, doubt, between(-ONE, ONE)) for line, doubt in pairs]  # f*, but for a free b
    errors = [e for f, h in zip(candidate.f, g, strict=True) for e in added(f, h, -ONE).values()]
    if not part.offsets or isinstance(part.loss, Logistic):  # Then there is one optimal b.
        b = best_class_bs(part, g) if part.offsets and part.scores > 1 else best_bs(part, g, ZERO)
        return largest(*(abs(error - b) for error in errors))

    # A small price on b makes the least optimal b the best, and a small reward the greatest.
    costs, low, high = [term.cost for term in part.terms], smallest(*errors), largest(*errors)
    tie: Number = min(sum(costs) * ROUNDING, min(costs) / 1024)
    tie = tie * candidate.unit / 2**20 if part.loss.is_smooth else tie
    # At the largest nu an offset's price is all that its terms can pay, and b has no end.
    endless = {p > 0 for ks, p in part.offsets if abs(p) >= sum(costs[k] for k in ks)}
    b = (low + high) / 2
    b = b if True in endless else largest(b, best_bs(part, g, tie))
    b = b if False in endless else smallest(b, best_bs(part, g, -tie))
    return largest(high - b, b - low, (high - low) / 2)


def best_bs(part: Part, g: list[Vector], more_price: Number) -> Number:
    """Encloses every best b for g, which is the mean of the offsets. It rises with every level."""

    def least(terms: list[Term], levels: list[Fraction], price: Fraction) -> Fraction:
        b = part.loss.best_b(terms, levels, price)
        if isinstance(part.loss, Logistic):  # Step down, and prove that the slope is negative.
            b -= (1 + abs(b)) / 10**25
            pairs = zip(terms, levels, strict=True)
            pull = total(t.sign * part.loss.slopes(t.cost, t.sign * (x - b))[0] for t, x in pairs)
            require(pull > 0, "the best intercept was not found", Undecided)
        return b

    found, z = [], part.shortfalls(g)
    for members, price in part.offsets:
        terms = [part.terms[k] for k in members]
        levels = [part.terms[k].sign * z[k] for k in members]
        lo = least(terms, list(map(lower, levels)), upper(price + more_price))
        mirrored = [term._replace(sign=-term.sign) for term in terms]
        hi = -least(mirrored, [-upper(level) for level in levels], -lower(price + more_price))
        found.append(between(lo, hi))
    return total(found) / max(len(found), 1)


def best_class_bs(part: Part, g: list[Vector]) -> Number:
    """Encloses each best further intercept of softmax. docs/certificates.md has the argument."""
    middle: list[Vector] = [{i: (lower(x) + upper(x)) / 2 for i, x in f.items()} for f in g]
    firsts = [part.terms[group[0]] for group in part.groups]
    chances = [softmax([f[term.row] for f in middle]) for term in firsts]
    lines, lacking = [list(line) for line in zip(*chances, strict=True)], []
    for k, line in enumerate(lines):
        pairs = zip(firsts, line, strict=True)
        lacking.append(abs(total(term.cost * (p - int(term.score == k)) for term, p in pairs)))
    weighted = [[term.cost * p for term, p in zip(firsts, line, strict=True)] for line in lines]
    links = (total(map(mul, weighted[a], lines[b])) for a, b in spanning_tree(lines))
    lack = upper(portion(total(lacking) / 2, smallest(*links)))
    require(lack < 1, "the witness's intercepts are too far from the best", Unsupported)
    jump = lack / (1 - lack) + max(upper(x) - lower(x) for f in g for x in f.values())
    return between(-jump, jump) * (part.scores - 1)


def l1_doubts(candidate: Candidate, optimum: Optimum) -> list[Vector]:
    """Under L1, for each score and row: at least |<w* - w, phi - m>|, for every optimum.

    The gap is a sum of parts that are each at least 0, so none exceeds it. That holds each weight
    whose slope u is inside (-1, 1) near 0, and gives `pins`. Eliminating the other weights makes
    each sought value a combination of pins.
    """
    part, X, gap = candidate.part, candidate.part.kernel.points, optimum.gap
    u, w = part.weights(optimum.dual), part.weights(optimum.point)
    columns = {j for row in part.rows for j in X[row]} | ({-1} if part.scaling else set())
    rooms = {(k, j): 1 - abs(u.get((k, j), ZERO)) for k in range(part.scores) for j in columns}
    active = sorted(key for key, room in rooms.items() if lower(room) <= ONE / 1000)
    most = {key: optimum.upper if key in active else gap / room for key, room in rooms.items()}
    moves = {key: upper(size + abs(w.get(key, ZERO))) for key, size in most.items()}
    # A free b is one more unknown, in column -2. Softmax cannot see the first class's.
    with_b = range(1, part.scores) if part.scores > 1 else [0]
    unknowns = [(k, -2) for k in with_b if part.offsets] + active
    afford(600 * part.scores * len(part.terms) * (len(unknowns) ** 2 + len(moves)))

    def form(x: Mapping[int, Number], factors: Mapping[int, Number | int]) -> list[Number]:
        """The factor on each unknown, and last, the most that the other weights can add."""
        full = {(k, j): s * value for k, s in factors.items() for j, value in x.items()}
        known = [full.pop(key, ZERO) for key in unknowns]
        return [*known, total(abs(value) * moves.get(key, ZERO) for key, value in full.items())]

    known: list[list[Number]] = [
        [*(Fraction(key == other) for other in unknowns), moves[key]] for key in active
    ]
    for row, factors, width in pins(optimum, candidate.unit):
        known.append(form(X[row] | {-1: part.scaling, -2: ONE}, factors))
        known[-1][-1] += width
    mean = ONE / part.scores if isinstance(part.loss, Multinomial) else ZERO
    centred = [{c: (c == k) - mean for c in range(part.scores)} for k in range(part.scores)]
    points = [added(X[row] | {-1: part.scaling}, candidate.anchor, -ONE) for row in part.rows]
    sought = [form(x, factors) for factors in centred for x in points]
    widths: list[Number] = [moves.get(key, ZERO) for key in unknowns]
    crude = [total(map(mul, map(abs, line), [*widths, ONE])) for line in sought]
    for j in range(len(unknowns)):  # The narrowest pin takes the place of unknown j.
        pivot = max(known, key=lambda p: lower(abs(p[j])) / (upper(p[-1]) or ONE), default=[ZERO])
        if known and lower(abs(pivot[j])) > 0:  # Only a b can lack a pin, and nothing sought has b.
            *pivot, widths[j] = pivot
            for line in (each for each in known + sought if each[j]):
                share = between(*map(Fraction, ends(line[j] / pivot[j])))
                line[:-1] = [x - share * p for x, p in zip(line, pivot, strict=False)]
                line[j] = share
    boxed = (total(map(mul, map(abs, line), [*widths, ONE])) for line in sought)
    doubts = map(smallest, crude, boxed)
    return [{row: next(doubts) for row in part.rows} for _ in centred]


def pins(optimum: Optimum, unit: Number) -> Iterator[tuple[int, dict[int, int], Number]]:
    """A row, a combination of its scores, and how far that can be from the primal point's."""
    part, gap, z = optimum.part, optimum.gap, optimum.part.shortfalls(optimum.g)
    if isinstance(part.loss, Multinomial):
        # The roots of the optimal chances are within sqrt(gap / cost) of those of alpha's shares.
        # If two roots differ by d, the logarithms of their squares do by 2 d / (root - d) at most.
        for group in part.groups:
            row, _, _, cost, own, _ = part.terms[group[0]]
            alpha, widths = [optimum.alpha[k] for k in group], {}
            classes = [own, *(part.terms[k].rival or 0 for k in group)]
            chances = softmax([ZERO, *(z[k] for k in group)])
            for k, p, a in zip(classes, chances, [cost - total(alpha), *alpha], strict=True):
                apart = upper(sqrt(gap / cost) + abs(sqrt(a / cost) - sqrt(p)))
                if lower(sqrt(p)) > 2 * apart:
                    widths[k] = 2 * apart / (lower(sqrt(p)) - apart)
            for top, k in combinations(sorted(widths, key=widths.__getitem__), 2):
                yield row, {top: 1, k: -1}, widths[top] + widths[k]
        return
    # A term's part of the gap is convex, so it exceeds the gap beyond any step + gap / its slope.
    levels = [term.sign * upper(shortfall) for term, shortfall in zip(part.terms, z, strict=True)]
    b = part.loss.best_b(part.terms, levels, ZERO) if part.offsets else ZERO
    for term, a, shortfall in zip(part.terms, optimum.alpha, z, strict=True):
        if lower(a) > 0:
            now = shortfall - term.sign * b
            step = sqrt(gap / a * unit) if part.loss.is_smooth else 2 * abs(now)
            step = upper(step + unit / 2**36)
            below = a - part.loss.slopes(term.cost, now - step)[0]
            slope = lower(smallest(below, part.loss.slopes(term.cost, now + step)[1] - a))
            if slope > 0:
                yield term.row, {0: 1}, step + gap / slope


# 5c. From the rules to the verdict


def verdict_on(conditions: Iterable[Condition]) -> tuple[str, str]:
    """A pass if all are proven to hold, and a fail if one is proven broken. Also the reason."""
    ruling = "pass", "every condition holds"
    try:
        for name, value, allowed in conditions:
            if (least := lower(value)) > (most := upper(allowed)):
                sizes = f"{shown(least, ROUND_FLOOR)} > {shown(most, ROUND_CEILING)}"
                return "fail", f"it is false that {name} ({sizes})"
            if upper(value) > lower(allowed):
                ruling = "undecided", f"it stays open whether {name}"
    except Unsupported as reason:
        return "undecided", str(reason)
    return ruling


def prove_verdict(certificate: Json, parts: list[tuple[Part, Json]]) -> str:
    """A pass needs every part, and under "auto" either rule. A fail needs one part, and both."""
    due, tol, proven = certificate["verdict"], certificate["tol"], claim_of(certificate)
    places = [place for place, witness in enumerate(certificate["witness"]) if witness]
    is_enough = len(places) >= (len(parts) if due == "pass" else 1)
    require(is_enough, "a pass needs a witness for every part, and a fail for one", Unsupported)
    for place in places:
        part, witness = parts[place]
        candidate, rules = Candidate(part, witness["model"]), [certificate["rule"]]
        if rules == ["auto"]:
            if candidate.has_multipliers or (due == "pass" and "multipliers" in witness):
                rules = ["kkt"]
            else:
                rules = ["gap"] if due == "pass" else ["kkt", "gap"]
        for rule in rules:
            if rule == "kkt":
                verdict, why = verdict_on(kkt_conditions(candidate, tol, due, witness))
            else:
                verdict, why = verdict_on(gap_conditions(candidate, tol, witness))
            where = f"under {rule}, in part {place}" if len(parts) > 1 else f"under {rule}"
            require(verdict == due, f"the model is not proven to {due} {where}: {why}", Unsupported)
            if due == "fail":
                proven += f"\n  {where}, {why}"
        hold_to_the_rule(candidate, tol, witness, "kkt" in rules)
    return proven


def hold_to_the_rule(candidate: Candidate, tol: Fraction, witness: Json, has_kkt: bool) -> None:
    """No verdict rests on the numbers that a certificate states, but they must be true."""
    complaint = "the stated {} is not that of this model and rule"
    require(witness["anchor"] == candidate.anchor_rows, complaint.format("anchor"), Unsupported)
    numbers = {"unit": candidate.unit, "objective": candidate.objective()}
    if has_kkt and verdict_on(candidate.primal_constraints(tol))[0] == "pass":
        rule = Kkt(candidate, tol)
        numbers |= {"radius": rule.radius, "allowance": rule.allowance, "cost_move": rule.cost_move}
    for name in filter(witness.get, ("unit", "objective", "radius", "allowance", "cost_move")):
        (lo, hi), value = witness[name], numbers.get(name)
        does_meet = value is not None and max(lo, lower(value)) <= min(hi, upper(value))
        require(does_meet, complaint.format(name), Unsupported)


# 6. Reading. Whatever could be understood in two ways is refused. A reader takes a JSON value, and
#    the name of its place in the file for a complaint.


class Matrix(NamedTuple):
    rows: list[Row]
    columns: int


class Type(NamedTuple):
    """A type of problem or of kernel. A key that ends with "?" may be left out."""

    formula: str
    keys: dict[str, Shape]


def read(value: Json, place: str, shape: Shape, owner: str = "") -> Json:
    """A shape is a reader, a set or range of options, or a list, pair or dict of shapes."""
    if callable(shape):
        return shape(value, place)
    if isinstance(shape, range | set):
        if type(value) is (int if isinstance(shape, range) else str) and value in shape:
            return value
        if isinstance(shape, set):
            raise BadInput(f"{place} must be {' or '.join(sorted(shape))}, not {shown(value)}")
        raise BadInput(f"{place} must be an integer from {shape[0]} to {shape[-1]}")
    if isinstance(shape, list | tuple):
        require(isinstance(value, list), f"{place} must be a list")
        shapes = shape * len(value) if isinstance(shape, list) else shape
        require(len(value) == len(shapes), f"{place} must be a pair")
        return [read(entry, f"{place}[{k}]", shapes[k]) for k, entry in enumerate(value)]
    found, owner = {}, owner or place
    require(isinstance(value, dict), f"{owner} must be a JSON object")
    for key, inner in shape.items():
        name = key.removesuffix("?")
        require(name in value or name != key, f'{owner} needs the key "{key}"')
        may_be_null = name != key and name not in ("delta", "b", "bits")
        if name in value and not (value[name] is None and may_be_null):
            found[name] = read(value[name], f"{place}.{name}".lstrip("."), inner)
    if unknown := value.keys() - {key.removesuffix("?") for key in shape}:
        raise BadInput(f"{owner} does not take the key {shown(min(unknown))}")
    return found


def typed(types: dict[str, Type], value: Json, place: str) -> Json:
    """An object whose "type" says which keys it takes. Those of the other types may be null."""
    require(isinstance(value, dict) and "type" in value, f'{place} needs the key "type"')
    name = read(value["type"], f"{place}.type", set(types))
    known = {key.removesuffix("?") for each in types.values() for key in each.keys}
    given = {key: entry for key, entry in value.items() if entry is not None or key not in known}
    return read(given, place, {"type": {name}, **types[name].keys}, f"the type {name}")


def number(value: Json, place: str) -> Fraction:
    if type(value) in (int, Fraction):
        return Fraction(value)
    if not (isinstance(value, str) and re.fullmatch("-?[0-9]+(/0*[1-9][0-9]*)?", value)):
        raise BadInput(f'{place} must be a number or a fraction "p/q", not {shown(value)}')
    return Fraction(*(int(Decimal(digits)) for digits in short(value).split("/")))


def nonnegative(value: Json, place: str) -> Fraction:
    require((found := number(value, place)) >= 0, f"{place} is less than zero")
    return found


def positive(value: Json, place: str) -> Fraction:
    require(found := nonnegative(value, place), f"{place} is zero")
    return found


def binary(value: Json, place: str) -> Fraction:
    found = number(value, place)
    require(float64(found) == found, f"{place} must be a number that float64 holds exactly")
    return found


def label(value: Json, place: str) -> Json:
    is_text = isinstance(value, str) and not re.search("[\ud800-\udfff]", value)
    require(is_text or isinstance(value, int | Fraction), f"{place} must be a number or text")
    return value


def matrix(value: Json, place: str) -> Matrix:
    if not isinstance(value, dict):
        rows = read(value, place, [[number]])
        width, *others = set(map(len, rows)) or {0}
        require(not others, f"the rows of {place} do not all have the same length")
        return Matrix([{j: x for j, x in enumerate(row) if x} for row in rows], width)
    columns, data, starts, indices = read(value, place, SPARSE).values()
    is_whole = starts[1:] and starts == sorted(starts) and starts[0] == 0
    is_whole = is_whole and starts[-1] == len(indices) == len(data)
    require(is_whole, f"{place}: indptr, indices and data do not fit")
    spans = list(pairwise(starts))
    do_rise = all(j < k for a, b in spans for j, k in pairwise([*indices[a:b], columns]))
    require(do_rise, f"{place}: the indices of each row must rise strictly, below its columns")
    rows = [{indices[k]: data[k] for k in range(*span) if data[k]} for span in spans]
    return Matrix(rows, columns)


def objective(value: Json, place: str) -> tuple[Fraction, Fraction]:
    """Every end that is stated is a claim, so the narrowest pair is the one to prove."""
    stated = read(value, place, OBJECTIVE)
    lowers = [end for key, end in stated.items() if key.endswith("lower")]
    uppers = [end for key, end in stated.items() if key.endswith("upper") and end is not None]
    require(uppers, NO_ENDS)
    return max(lowers), min(uppers)


def or_null(shape: Shape) -> Shape:
    return lambda value, place: None if value is None else read(value, place, shape)


LOSSES = {"hinge": Hinge(), "squared_hinge": Squared(), "logistic": Logistic()}
REGRESSION_LOSSES = {"epsilon_insensitive": Hinge(), "squared_epsilon_insensitive": Squared()}
SCORED = {"crammer_singer": CrammerSinger(), "multinomial": Multinomial()}
PENALTIES = {"l2": "|w|^2 / 2", "l1": "|w|_1"}
PENALTIES["elasticnet"] = "l1_ratio |w|_1 + (1 - l1_ratio) |w|^2 / 2"
KERNELS = {
    "linear": Type("x.z", {}),
    "poly": Type(
        "(gamma x.z + coef0)^degree", {"degree": range(101), "gamma": positive, "coef0": number}
    ),
    "rbf": Type("exp(-gamma |x - z|^2)", {"gamma": positive}),
    "precomputed": Type("the lower triangle of X, mirrored", {}),
}

INDEX = range(2**62)
SPARSE = {"columns": range(1, 2**31 + 1), "data": [number], "indptr": [INDEX], "indices": [INDEX]}
ROWS: dict[str, Shape] = {"kernel": partial(typed, KERNELS), "X": matrix}
LABELS = ROWS | {"y": [label]}
WEIGHTED = ROWS | {"sample_weight?": [nonnegative]}
CLASSES = {"class_weight?": [(label, nonnegative)], **WEIGHTED, "y": [label]}
TARGETS = WEIGHTED | {"y": [number]}
COSTS = {"C": positive, "intercept_scaling": positive, "intercept": {"free", "none", "penalized"}}
PENALTY = COSTS | {"penalty?": set(PENALTIES), "l1_ratio?": nonnegative}
SOFT = Type("|w|^2 / 2 + C * sum of weight * loss", {**PENALTY, "loss": set(LOSSES), **CLASSES})
NU = Type(  # In the nu forms, n is the sum of the weights.
    "|w|^2 / 2 - nu n rho + sum of weight * max(rho - y f(x), 0)", {"nu": positive, **CLASSES}
)
PROBLEMS = {
    "hard_margin": Type("|w|^2 / 2 subject to y f(x) >= 1, with a free intercept", LABELS),
    "hinge": Type("sum of hinge + lam |w|^2, with a free intercept", {"lam": positive, **LABELS}),
    "soft_margin": SOFT,
    "one_vs_rest": Type(f"{SOFT.formula}, summed over classes against the rest", SOFT.keys),
    "one_vs_one": Type(f"{SOFT.formula}, summed over pairs of classes", SOFT.keys),
    "regression": Type(
        SOFT.formula, {**PENALTY, "epsilon": nonnegative, "loss": set(REGRESSION_LOSSES), **TARGETS}
    ),
    "nu_soft_margin": NU,
    "nu_one_vs_one": Type(f"{NU.formula}, summed over pairs of classes", NU.keys),
    "nu_regression": Type(
        "|w|^2 / 2 + C (nu n epsilon + sum of weight * max(|y - f(x)| - epsilon, 0))",
        {"C": positive, "nu": positive, **TARGETS},
    ),
    "one_class": Type(
        "|w|^2 / 2 + nu n b + sum of weight * max(-f(x), 0)", {"nu": positive, **WEIGHTED}
    ),
    "crammer_singer": Type(
        "sum over classes of |w|^2 / 2 + C * sum of weight * hinge(own score - best other score)",
        {**COSTS, "intercept": {"none", "penalized"}, **CLASSES},
    ),
    "multinomial": Type(
        "sum over classes of |w|^2 / 2 - C * sum of weight * log(softmax of the own score)",
        {**PENALTY, **CLASSES},
    ),
}

NO_ENDS = '"optimum" needs an objective with a lower and an upper end'
OBJECTIVE = dict.fromkeys(["lower", "exact_lower?", "exact_upper?"], number)
OBJECTIVE |= {"upper": or_null(number)}
WITNESS = {"alpha": [number], "w?": [number], "b?": number, "bits?": range(16_385)}
CERTIFICATE = {
    "format_version": range(1, 4),
    "kind": {"optimum", "not_separable"},
    "objective?": objective,
    "delta?": number,
    "problem": partial(typed, PROBLEMS),
    "witness": lambda v, place: read(v if isinstance(v, list) else [v], place, [WITNESS]),
}
FUNCTION = {"coef": [number], "b": number, "centres?": matrix, "rows?": [INDEX]}
EVIDENCE = {
    "anchor": [INDEX],
    "unit": (number, number),
    **dict.fromkeys(["objective?", "radius?", "allowance?", "cost_move?"], (number, number)),
    "multipliers?": [[number]],
    "direction?": [FUNCTION | {"margin?": number}],
    "optimum?": [WITNESS],
}
VERDICT = {
    "format_version": range(3, 4),
    "kind": {"verdict"},
    "verdict": {"pass", "fail"},
    "rule": {"auto", "kkt", "gap"},
    "tol": binary,
    "delta?": number,
    "tilt?": [binary],
    "problem": partial(typed, PROBLEMS),
    "model": [FUNCTION],
    "witness": [or_null(EVIDENCE)],
}


def load(path: str) -> Json:
    """The certificate, with every number as a fraction and without its null keys."""
    try:
        with open(0 if path == "-" else path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
        if data.startswith(b"\x1f\x8b") and len(data) <= MAX_BYTES:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
        require(len(data) <= MAX_BYTES, f"it has over {MAX_BYTES:,} bytes, the limit", Undecided)
        if sum(map(len, re.findall(b"[0-9]{100,}", data))) > MAX_TOTAL_DIGITS:
            raise Undecided(f"its long numbers have over {MAX_TOTAL_DIGITS:,} digits, the limit")
        document = json.loads(
            data.decode("utf-8-sig"),
            object_pairs_hook=unrepeated,
            parse_float=lru_cache(2**16)(nearest_float),
            parse_constant=lambda text: require(False, f"{text} is not a finite number"),
        )
    except (OSError, EOFError, zlib.error) as error:
        raise BadInput(f"it cannot be read: {getattr(error, 'strerror', None) or error}") from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"it is not JSON in UTF-8: {error}") from None
    is_verdict = isinstance(document, dict) and document.get("kind") == "verdict"
    certificate = read(document, "", VERDICT if is_verdict else CERTIFICATE, "a certificate")
    kind, problem = certificate["kind"], certificate["problem"]
    is_shifted = certificate.get("delta") and problem["kernel"]["type"] != "precomputed"
    require(not is_shifted, "only a precomputed kernel takes a delta")
    if kind == "verdict":
        require(0 < certificate["tol"] < 1, "tol must be between 0 and 1")
    elif kind == "optimum":
        require("objective" in certificate, NO_ENDS)
    else:
        is_apt = problem["type"] == "hard_margin" and "objective" not in certificate
        require(is_apt, '"not_separable" goes with a hard margin, and with no objective')
    return certificate


def unrepeated(pairs: list[tuple[Json, Json]], what: str = "the key") -> Json:
    for key, count in Counter(key for key, _ in pairs).most_common(1):
        require(count == 1, f"{what} {shown(key)} is repeated")
    return dict(pairs)


def short(text: str) -> str:
    require(len(text) <= MAX_DIGITS, f"a number has over {MAX_DIGITS:,} digits, the limit")
    return text


def nearest_float(text: str) -> Fraction:
    """The float64 that is nearest to a decimal number."""
    digits, _, power = short(text).lower().partition("e")
    far = len(digits) + 400  # Any power beyond this overflows or underflows as this one does.
    exact = Fraction(Decimal(f"{digits}e{max(-far, min(Decimal(power or 0), far))}"))
    require(abs(exact) < LARGEST + 2**970, f"{text[:40]} is beyond the range of float64")
    return float64(exact)


def parts_of(problem: Json) -> list[Part]:
    """The problem in the one form. The parts get their kernel once it has been admitted."""
    kind, kernel, (X, columns) = problem["type"], problem["kernel"]["type"], problem["X"]
    require(X and columns, "X has no rows or no columns")
    require(kernel != "precomputed" or len(X) == columns, "a precomputed kernel needs a square X")
    penalty, ratio = problem.get("penalty", "l2"), problem.get("l1_ratio", ZERO)
    is_apt = ("l1_ratio" in problem) == (penalty == "elasticnet") and ratio <= 1
    require(is_apt, "elasticnet needs an l1_ratio of at most 1, and no other penalty takes one")
    require(penalty == "l2" or kernel == "linear", f"the penalty {penalty} needs the linear kernel")
    require(kind not in SCORED or kernel == "linear", f"{kind} needs the linear kernel")
    named = (LOSSES | REGRESSION_LOSSES)[problem.get("loss", "hinge")]
    loss = Hard() if kind == "hard_margin" else SCORED.get(kind, named)
    family = terms_of(problem, ZERO if "nu" in problem or isinstance(loss, Logistic) else ONE)
    nu = feasible(problem["nu"], family) if "nu" in problem else ZERO
    return [Part(problem, loss, terms, nu) for terms in family]


def terms_of(problem: Json, target: Fraction) -> list[list[Term]]:
    """For each part, its terms. They have this target, except in regression."""
    kind, n = problem["type"], len(problem["X"].rows)
    y, weights = problem.get("y", [1] * n), problem.get("sample_weight", [ONE] * n)
    require(len(y) == len(weights) == n, f"y and sample_weight need {n} entries, one for each row")
    C = 1 / (2 * problem["lam"]) if kind == "hinge" else problem.get("C", ONE)
    by_class = unrepeated(problem.get("class_weight", []), "in class_weight, the label")
    epsilon = problem.get("epsilon", ZERO)
    measure([C, epsilon, *weights, *by_class.values()])  # Their lengths count against the limit.
    require(any(weights), "every sample_weight is zero")
    if kind == "one_class":
        return [[Term(i, 1, target, weights[i]) for i in range(n) if weights[i]]]
    if "regression" in kind:
        live = [(s, i) for s in (1, -1) for i in range(n) if weights[i]]
        return [[Term(i, s, s * y[i] - epsilon, C * weights[i]) for s, i in live]]
    require(len({isinstance(name, str) for name in y}) == 1, "y mixes text and numbers")
    require(by_class.keys() <= set(y), "class_weight names a label that is not in y")
    members = defaultdict(list)  # For each class, it has the rows and their costs.
    for i, name in enumerate(y):
        if cost := C * weights[i] * by_class.get(name, 1):
            members[name].append((i, cost))
    classes = sorted(members)
    is_enough = len(classes) == 2 or (len(classes) > 2 and ("one_vs" in kind or kind in SCORED))
    require(is_enough, f"{kind} cannot take {len(classes)} class(es) of positive weight")
    if kind == "crammer_singer":  # A class_weight of 0 takes away a class's costs, not its score.
        classes = sorted({name for name, weight in zip(y, weights, strict=True) if weight})
    afford(1000 * len(classes) * n)
    if kind in SCORED:
        rows = sorted((*row, own) for own, name in enumerate(classes) for row in members[name])
        pairs = ((*row, k) for row in rows for k in range(len(classes)) if k != row[2])
        return [[Term(i, 1, target, cost, own, rival) for i, cost, own, rival in pairs]]
    if kind == "one_vs_rest":
        parts = [dict.fromkeys(classes, -1) | {name: 1} for name in classes]
    else:
        parts = [{low: -1, high: 1} for low, high in combinations(classes, 2)]
    return [
        sorted(Term(i, s, target, cost) for name, s in signs.items() for i, cost in members[name])
        for signs in parts
    ]


def feasible(nu: Fraction, family: list[list[Term]]) -> Fraction:
    """No price may exceed its terms' costs. A nu that is over by a rounding is the largest."""
    most = ONE
    for terms in family:
        for members, price in priced(terms, ONE):
            most = min(most, sum(terms[k].cost for k in members) / abs(price))
    require(nu <= most * (1 + ONE / 2**50), f"nu is infeasible: the largest is {shown(most)}")
    return min(nu, most)


def by_part(certificate: Json, parts: list[Part]) -> list[Json]:
    """For each part, the keys of a verdict's witness and its "model", or else just "optimum"."""
    problem, is_verdict = certificate["problem"], certificate["kind"] == "verdict"
    kernel, columns, scores = problem["kernel"]["type"], problem["X"].columns, parts[0].scores
    lines, needed = certificate["model" if is_verdict else "witness"], len(parts) * scores
    require(len(lines) == needed, f"the number of witnesses or functions must be {needed}")
    key = "model" if is_verdict else "optimum"
    given = [{key: lines[start : start + scores]} for start in range(0, needed, scores)]
    if is_verdict:
        witnesses = certificate["witness"]
        require(len(witnesses) == len(parts), f"the number of witnesses must be {len(parts)}")
        given = [each | (witness or {}) for each, witness in zip(given, witnesses, strict=True)]
    if "tilt" in certificate:
        is_apt = kernel == "precomputed" and len(certificate["tilt"]) == columns
        require(is_apt and parts[0].is_balanced, "tilt needs a table, a free b and n entries")
    for part, each in zip(parts, given, strict=True):
        for key in each.keys() & {"multipliers", "direction", "optimum"}:
            require(len(each[key]) == scores, f"{key} needs one entry for each score")
        optimum, count = each.get("optimum", []), len(part.groups)
        for alpha in each.get("multipliers", []) + [line["alpha"] for line in optimum]:
            require(len(alpha) == count, f"alpha needs {count} entries")
        if any("w" in line for line in optimum):
            require(kernel == "linear", "only the linear kernel takes a w in its witness")
            is_apt = all(len(line.get("w", [])) == columns for line in optimum)
            require(is_apt, f"w needs {columns} entries, one for each column")
    return given


def points_of(problem: Json, given: list[Json]) -> list[Row]:
    """The rows of X, and then all other centres. A function gets its centres' places: "points"."""
    (X, columns), kernel = problem["X"], problem["kernel"]["type"]
    functions = [f for each in given for f in each.get("model", []) + each.get("direction", [])]
    points, places = list(X), {frozenset(row.items()): i for i, row in enumerate(X) if functions}
    for function in functions:
        count, rows = len(function["coef"]), function.get("rows")
        fits = kernel == "linear" and count == columns
        if rows is not None:
            function["points"], fits = rows, True
            require(len(rows) == count and all(row < len(X) for row in rows), "rows do not fit X")
        if "centres" in function:
            centres, width = function["centres"]
            fits = len(centres) == count and (width == columns or not centres)
            fits = fits and kernel != "precomputed"
            if fits and rows is not None:
                fits = len(set(rows)) == count and stand_for(centres, rows, X)
            for centre in centres:
                if places.setdefault(frozenset(centre.items()), len(points)) == len(points):
                    points.append(centre)
            function["points"] = [places[frozenset(centre.items())] for centre in centres]
        require(fits, "a function's coef, centres and rows do not fit each other and X")
    return points


def stand_for(centres: list[Row], rows: list[int], X: list[Row]) -> bool:
    """Whether each centre is near the row that it names, and no row is less than half as far."""

    def farthest(centre: Row, row: Row) -> tuple[Fraction, int]:
        """The largest entry of their difference, and its column."""
        difference = added(centre, row, -ONE)
        return max(((upper(abs(x)), j) for j, x in difference.items()), default=(ZERO, 0))

    leeway = max(farthest({}, row)[0] for row in X) / 64
    for centre, named in zip(centres, rows, strict=True):
        distance, j = farthest(centre, X[named])
        low, high = (centre.get(j, ZERO) + side * distance / 2 for side in (-1, 1))
        near = (row for row in X if distance and low < row.get(j, ZERO) < high)
        if distance > leeway or any(farthest(centre, row)[0] < distance / 2 for row in near):
            return False
    return True


# 7. Printing, and the program


def shown(value: Json, rounding: str = decimal.ROUND_HALF_UP) -> str:
    """A value from the file: short, and in printable ASCII, so that a terminal cannot obey it."""
    if isinstance(value, list | dict):
        return "a list or an object"
    if type(value) not in (int, Fraction):
        return json.dumps(value[:200] if isinstance(value, str) else value)
    context = Context(40 if value.denominator == 1 else 17, rounding, MIN_EMIN, MAX_EMAX)
    return f"{context.divide(value.numerator, value.denominator):g}"


def first(value: Json) -> str:
    if not isinstance(value, list):
        return shown(value)
    return f"[{', '.join(map(first, value[:5]))}{', ...' * (len(value) > 5)}]"


def enclosing(least: Fraction, most: Fraction) -> str:
    return f"the optimum is in [{shown(least, ROUND_FLOOR)}, {shown(most, ROUND_CEILING)}]"


def claim_of(certificate: Json) -> str:
    if certificate["kind"] == "verdict":
        verdict, rule, tol = (certificate[key] for key in ("verdict", "rule", "tol"))
        return f"the model's verdict is {verdict}, under rule {rule} at tol {shown(tol)}"
    return enclosing(*certificate["objective"]) if "objective" in certificate else "not separable"


def digest(X: list[Row], columns: int, y: list[Json]) -> str:
    """SHA-256 of the rows and labels, as `refsvm verify` reports it."""

    def spelled(value: Fraction) -> str:
        return f"{Decimal(value.numerator)}/{Decimal(value.denominator)}".removesuffix("/1")

    entries = {i * columns + j: value for i, row in enumerate(X) for j, value in row.items()}
    lines = [f"{len(X)} {columns}"]
    lines += [json.dumps(name) if isinstance(name, str) else spelled(name) for name in y]
    words = list(entries)
    for place, value in entries.items():
        mantissa, shift = rounded(min(abs(value), LARGEST))
        words.append(((value < 0) << 63) + (shift << 52) + mantissa)
        if mantissa << shift != abs(value) * 2**1074:
            lines.append(f"{place} {spelled(value)}")
    text = "".join(f"{line}\n" for line in lines).encode()
    return hashlib.sha256(text + b"".join(word.to_bytes(8, "little") for word in words)).hexdigest()


def describe(certificate: Json) -> None:
    problem = certificate["problem"]
    kernel, (X, columns) = problem["kernel"], problem["X"]
    penalty = PENALTIES[problem.get("penalty", "l2")]
    if problem.get("intercept") == "penalized":
        penalty = penalty.replace("|w|", "|(w, b / intercept_scaling)|")
    formula = PROBLEMS[problem["type"]].formula.replace(PENALTIES["l2"], penalty)
    lines = {"problem": f"{problem['type']}: min {formula}"}
    lines["kernel"] = f"{kernel['type']}: K = {KERNELS[kernel['type']].formula}"
    for key, value in (kernel | problem).items():
        if key not in ("type", "kernel", "X"):
            lines[key] = first(value)
    lines["X"] = f"{len(X)} x {columns}"
    lines["sha256 of X, y"] = digest(X, columns, problem.get("y", [1] * len(X)))
    for i, row in enumerate(X[:3]):
        lines[f"X[{i}]"] = first([row.get(column, 0) for column in range(min(columns, 6))])
    if delta := certificate.get("delta"):
        about = "K" if certificate["format_version"] > 1 else "K + delta I, and not about K"
        lines["delta"] = f"{shown(delta)}; the claim is about {about}"
    for k, function in enumerate(certificate.get("model", [])[:3]):
        lines |= {f"model[{k}].{key}": first(function[key]) for key in ("coef", "b")}
    for name, text in (lines | {"claim": claim_of(certificate)}).items():
        print(f"{name:<17} {text}")


def steps_for(part: Part, witness: Json) -> int:
    """An estimate of the work on one part, from the lengths of its numbers."""
    n, kernel = len(part.terms), part.kernel
    coefs = list(found_in(witness, "alpha", "coef", "multipliers"))
    given = [*coefs, *found_in(witness, "w", "b", "margin"), part.scaling**2, part.l1_ratio]
    given += [part.price, *(value for term in part.terms for value in (term.target, term.cost))]
    bits = 2 * measure(given)[1] + kernel.bits
    divisors = {term.cost.numerator for term in part.terms if isinstance(part.loss, Squared)}
    steps = 100 * n * (10 + product(bits)) + product(sum(map(int.bit_length, divisors)))
    steps += 40_000 * n if isinstance(part.loss, Logistic) else 0
    if kernel.entry is None:
        return steps + sum(len(kernel.points[t.row]) for t in part.terms) * (50 + product(bits))
    support = sum(map(bool, coefs))
    return steps + n * support * (kernel.steps + product(bits, kernel.bits))


def found_in(value: Json, *keys: str, is_inside: bool = False) -> Iterator[Json]:
    """Every number that stands under one of these keys, at any depth."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from found_in(inner, *keys, is_inside=key in keys)
    elif isinstance(value, list):
        for inner in value:
            yield from found_in(inner, *keys, is_inside=is_inside)
    elif is_inside:
        yield value


def admitted_parts(certificate: Json) -> list[tuple[Part, Json]]:
    """Each part with what the file gives for it. It prints the file once that is known to fit."""
    parts = parts_of(certificate["problem"])
    given = by_part(certificate, parts)
    points = points_of(certificate["problem"], given)
    describe(certificate)
    kernel = admitted(certificate, points)
    parts = [part.changed(part.terms, kernel) for part in parts]
    afford(sum(map(steps_for, parts, given)) * (4 if certificate["kind"] == "verdict" else 1))
    return list(zip(parts, given, strict=True))


def main(arguments: list[str]) -> int:
    if len(arguments) != 1 or arguments[0] in ("-h", "--help"):
        print(__doc__)
        return 0 if len(arguments) == 1 else 2
    try:
        certificate = load(arguments[0])
        prove = {"optimum": prove_optimum, "not_separable": prove_overlap, "verdict": prove_verdict}
        print(f"PASS  {prove[certificate['kind']](certificate, admitted_parts(certificate))}")
    except Unsupported as reason:
        print(f"FAIL  {reason}")
        return 1
    except BadInput as reason:
        print(f"error: {shown(arguments[0])}: {reason}.", file=sys.stderr)
        return 2
    except (Undecided, MemoryError, ArithmeticError) as reason:
        print(f"UNDECIDED  {reason if type(reason) is Undecided else repr(reason)}")
        return 3
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
