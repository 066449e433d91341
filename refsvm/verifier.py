"""Verify a refsvm certificate in exact arithmetic, with Python's standard library alone.

Usage: python verifier.py CERTIFICATE      (JSON, or gzipped JSON; "-" is standard input)
Exit codes: 0 pass, 1 fail, 2 bad input, 3 undecided.

This file stands alone, so copy it anywhere. refsvm's docs/certificates.md is its specification.
Every number is an integer or a fraction: the processor's floats are never used.
"""

import sys

if __name__ == "__main__" and not sys.flags.safe_path:
    del sys.path[0]  # No file beside this one may stand in for a standard module.

import gzip
import hashlib
import io
import json
import re
import zlib
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from decimal import (
    MAX_EMAX,
    MIN_EMIN,
    ROUND_CEILING,
    ROUND_FLOOR,
    ROUND_HALF_UP,
    Context,
    Decimal,
    localcontext,
)
from fractions import Fraction
from functools import lru_cache, partial
from itertools import combinations, pairwise
from math import isqrt, lcm
from operator import mul
from typing import Any, NamedTuple, TypeAlias, TypeVar

MAX_BYTES = 2**25  # of JSON text
MAX_DIGITS = 100_000  # in one number
MAX_TOTAL_DIGITS = 5_000_000  # in all runs of 100 digits or more
MAX_STEPS = 2 * 10**9  # A step is about one product of two 256-bit integers.

ZERO, ONE = Fraction(0), Fraction(1)
Exact = TypeVar("Exact", int, Fraction)
Json: TypeAlias = Any
Vector: TypeAlias = dict[int, Fraction]  # Entries that are left out are 0.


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


# 1. What a witness proves. Each part of a problem is, with f(x) = <w, phi(x)> + b,
#    min |w|^2 / 2 + sum over terms of loss(cost, max(target - sign * f(row), 0)).
#    In a nu form the terms of each sign have a b of their own, and each b is paid for.
#    The logistic loss takes the shortfall of either sign. An L1 ratio changes |w|^2 / 2.


class Term(NamedTuple):
    row: int
    sign: int
    target: Fraction
    cost: Fraction


class Loss(NamedTuple):
    """Each function takes a term's cost, and its shortfall z or its alpha."""

    value: Callable[[Fraction, Fraction], Fraction]
    clip: Callable[[Fraction, Fraction], Fraction]  # the nearest alpha that the dual allows
    conjugate: Callable[[Fraction, Fraction], Fraction] = lambda cost, a: ZERO


HINGE = Loss(lambda cost, z: cost * z, lambda cost, a: min(max(a, ZERO), cost))
SQUARED = Loss(lambda cost, z: cost * z**2, lambda cost, a: max(a, ZERO), lambda c, a: a**2 / 4 / c)
HARD = Loss(lambda cost, z: ZERO, SQUARED.clip)  # `primal` stretches w until no term falls short.
LOGISTIC = Loss(lambda c, z: c * softplus(z), HINGE.clip, lambda c, a: -c * entropy(a / c))


class Offset(NamedTuple):
    """A free b that a group of terms shares. So their alpha * sign must sum to its price."""

    group: Collection[int]
    price: Fraction = ZERO  # One with a price has terms of one sign, under the hinge.


class Part(NamedTuple):
    terms: list[Term]
    loss: Loss
    offsets: list[Offset]
    scaling: Fraction  # A penalised b is the weight of one more feature, which has this value.
    l1_ratio: Fraction
    scale: Fraction  # the problem's own objective, divided by the one above
    witness: Json


class Kernel(NamedTuple):
    """Each K(i, j) is within `error` of entry(i, j) / unit. The linear kernel needs no entries."""

    X: list[Vector]
    entry: Callable[[int, int], int] | None = None
    unit: int = 1
    error: Fraction = ZERO
    bits: int = 0  # in an entry, or in a number of X
    steps: int = 0  # for an entry


def bounds(certificate: Json, kernel: Kernel, part: Part) -> tuple[Fraction, Fraction]:
    """Weak duality: the dual at a feasible alpha <= the optimum <= the primal at any w and b."""
    delta, alpha = certificate.get("delta", ZERO), repaired(part)
    if part.l1_ratio == 1:  # Then the dual allows no sum above 1.
        largest = max(ONE, *map(abs, sums(kernel, part, coefficients(part.terms, alpha))))
        alpha = [a / largest for a in alpha]
    coef, ratio = coefficients(part.terms, alpha), part.l1_ratio
    b, size = part.scaling**2 * sum(coef.values()), sum(map(abs, coef.values()))
    f = {row: value + delta * coef[row] + b for row, value in times(kernel, coef).items()}
    norm: Fraction = dot(coef, f) + kernel.error * size**2
    lower, weights = -norm / 2, sums(kernel, part, coef) if ratio else []
    if ratio:
        beyond = sum((max(abs(weight) - ratio, ZERO) ** 2 for weight in weights), ZERO)
        lower = -beyond / (2 * (1 - ratio)) if beyond else ZERO
    for term, a in zip(part.terms, alpha, strict=True):
        lower += a * term.target - part.loss.conjugate(term.cost, a)

    if "w" in part.witness:
        w, b = dict(enumerate(part.witness["w"])), part.witness.get("b", 0) * bool(part.scaling)
        f = {row: dot(kernel.X[row], w) + b for row in coef}
        weights = [*w.values(), b / (part.scaling or ONE)]
        norm = sum((weight**2 for weight in weights), ZERO)
    if ratio:
        norm = 2 * ratio * sum(map(abs, weights)) + (1 - ratio) * norm
    margins = [term.sign * f[term.row] - kernel.error * size for term in part.terms]
    upper = primal(part, margins, norm)

    kind = certificate["problem"]["type"]
    if is_about_k := delta and certificate["format_version"] == 2:  # from K + delta I back to K
        lower += delta * dot(coef, coef) / 2
        is_capped = 8 * delta * upper < 1 and kind not in ("regression", *NU_FORMS)
        most = 4 * upper if is_capped else None
        terms = [dearer(term, part.loss, delta, most) for term in part.terms]
        upper = primal(part._replace(terms=terms), margins, norm)
    if kind in NU_FORMS and kind != "nu_regression":
        return lower, upper if is_about_k else min(upper, ZERO)  # f = 0 costs nothing.
    return part.scale * max(lower, ZERO), part.scale * upper  # No primal value is below 0.


def joint_bounds(kernel: Kernel, parts: list[Part]) -> tuple[Fraction, Fraction]:
    """Crammer-Singer has a part for each class, in which a row of that class has the sign 1.

    A row pays for its largest shortfall, which is at least any mean of them weighted by alpha.
    """
    lists = (
        [*p.witness["alpha"], *p.witness.get("w", ()), p.witness.get("b", ZERO)] for p in parts
    )
    measure([value for values in lists for value in values])  # They meet in one sum.
    coefs: list[Vector] = [{} for _ in parts]
    lower = upper = ZERO
    owners = {t.row: k for k, part in enumerate(parts) for t in part.terms if t.sign > 0}
    for place, (row, _, _, cost) in enumerate(parts[0].terms):
        spent = ZERO
        for k, part in enumerate(parts):
            wanted = ZERO if k == owners[row] else part.witness["alpha"][place]
            coefs[k][row] = -HINGE.clip(cost - spent, wanted)
            spent -= coefs[k][row]
        coefs[owners[row]][row] = spent
        lower += spent
    scores = []
    for part, coef in zip(parts, coefs, strict=True):
        w, b = combined(kernel, coef), part.scaling**2 * sum(coef.values())
        lower -= (dot(w, w) + (b / (part.scaling or ONE)) ** 2) / 2
        if "w" in part.witness:
            w, b = dict(enumerate(part.witness["w"])), part.witness.get("b", 0) * bool(part.scaling)
        upper += (dot(w, w) + (b / (part.scaling or ONE)) ** 2) / 2
        scores.append({row: dot(kernel.X[row], w) + b for row in coef})
    for row, _, _, cost in parts[0].terms:
        best = max(f[row] + (k != owners[row]) for k, f in enumerate(scores))
        upper += cost * (best - scores[owners[row]][row])
    return max(lower, ZERO), upper


def repaired(part: Part) -> list[Fraction]:
    """A feasible alpha: clip it, then scale each offset's heavier side down, or meet its price."""
    alpha = list(map(part.loss.clip, (term.cost for term in part.terms), part.witness["alpha"]))
    for group, price in part.offsets:
        totals = {s: sum(alpha[k] for k in group if part.terms[k].sign == s) for s in (1, -1)}
        due = abs(price) or min(totals.values())
        if (lack := abs(price) - sum(totals.values())) > 0:
            rooms = {k: part.terms[k].cost - alpha[k] for k in group}
            if sum(room for k, room in rooms.items() if alpha[k]) >= lack:
                rooms = {k: room for k, room in rooms.items() if alpha[k]}
            share = lack / sum(rooms.values())  # at most 1, since nu is feasible
            for k, room in rooms.items():
                alpha[k] += share * room
            continue
        shares = {s: due / (total or ONE) for s, total in totals.items()}
        for k in group:
            alpha[k] *= shares[part.terms[k].sign]
    return alpha


def coefficients(terms: list[Term], alpha: list[Fraction]) -> Vector:
    coef: Vector = defaultdict(Fraction)
    for term, a in zip(terms, alpha, strict=True):
        coef[term.row] += term.sign * a
    return coef


def sums(kernel: Kernel, part: Part, coef: Vector) -> list[Fraction]:
    """Under the linear kernel: the weights that coef sums to, a penalised b's among them."""
    return [*combined(kernel, coef).values(), part.scaling * sum(coef.values())]


def primal(part: Part, margins: list[Fraction], norm: Fraction) -> Fraction:
    """At least the optimum, if the penalty <= norm / 2 and each sign * f >= margin at b = 0."""
    pairs = list(zip(part.terms, margins, strict=True))
    if part.loss is HARD:
        apart = sum(min(margin for term, margin in pairs if term.sign == s) for s in (1, -1))
        require(apart > 0, "the witness does not separate the classes", Unsupported)
        return (2 * max(term.target for term in part.terms) / apart) ** 2 * norm / 2
    levels = [term.sign * (term.target - margin) for term, margin in pairs]
    if part.loss is LOGISTIC:
        b = likeliest(part.terms, levels) if part.offsets else ZERO
        shortfalls = (term.target - margin - term.sign * b for term, margin in pairs)
        return sum(map(LOGISTIC.value, (term.cost for term in part.terms), shortfalls), norm / 2)

    def paid(group: Collection[int], price: Fraction, b: Fraction) -> Fraction:
        paying = (k for k in group if (b < levels[k]) == (part.terms[k].sign > 0))
        losses = (part.loss.value(part.terms[k].cost, abs(levels[k] - b)) for k in paying)
        return sum(losses, price * b)

    alone = set(range(len(pairs))).difference(*(offset.group for offset in part.offsets))
    total = norm / 2 + paid(alone, ZERO, ZERO)
    for group, price in part.offsets:
        total += least(lru_cache(partial(paid, group, price)), sorted({levels[k] for k in group}))
    return total


def least(paid: Callable[[Fraction], Fraction], bends: list[Fraction]) -> Fraction:
    """The minimum of a convex function made of lines or parabolas. Any value would be sound."""
    best = bisect_left(list(pairwise(bends)), True, key=lambda two: paid(two[0]) <= paid(two[1]))
    tries = [bends[best]]
    for left, right in pairwise(bends[max(best - 1, 0) : best + 2]):
        middle = (left + right) / 2
        if curvature := paid(left) - 2 * paid(middle) + paid(right):
            tries.append(middle - (right - left) * (paid(right) - paid(left)) / (4 * curvature))
    return min(map(paid, tries))


def likeliest(terms: list[Term], levels: list[Fraction]) -> Fraction:
    """The best b under the logistic loss, by bisection and Newton's method. Any would be sound."""
    with localcontext(Context(60, None, MIN_EMIN, MAX_EMAX)) as context:
        costs, places = (
            [context.divide(x.numerator, x.denominator) for x in values]
            for values in ([term.cost for term in terms], levels)
        )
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


def softplus(z: Fraction) -> Fraction:
    """At least log(1 + exp(z))."""
    return max(z, ZERO) + log_above(1 + above(Context.exp, -min(abs(z), Fraction(800))))


def entropy(p: Fraction) -> Fraction:
    """At most -p log(p) - (1 - p) log(1 - p)."""
    return -sum((share * log_above(share) for share in (p, 1 - p) if share), ZERO)


def log_above(x: Fraction) -> Fraction:
    """Very near to 1, x - 1 is the closer bound."""
    return min(x - 1, above(Context.ln, x))


def above(rising: Callable[[Context, Decimal], Decimal], x: Fraction) -> Fraction:
    """At least the function at x. Decimal's exp and ln are correctly rounded, to 170 digits."""
    context = Context(170, ROUND_CEILING, MIN_EMIN, MAX_EMAX)
    value = Fraction(rising(context, context.divide(x.numerator, x.denominator)))
    return value + abs(value) / 10**169


def dearer(term: Term, loss: Loss, delta: Fraction, most: Fraction | None) -> Term:
    """A term that also pays for delta alpha^2 / 2. `most` bounds the optimal alpha, if given."""
    if loss is SQUARED:
        require(4 * delta * term.cost < 1, "delta is too large for these costs", Undecided)
        return term._replace(cost=term.cost / (1 - 2 * delta * term.cost))
    most = None if loss is LOGISTIC else most
    cap = most if loss is HARD else min(term.cost, most or term.cost)
    if cap is None:
        raise Undecided("delta is too large for so narrow a margin")
    return term._replace(target=term.target + delta * cap / 2, cost=cap)


def prove_overlap(certificate: Json, kernel: Kernel, part: Part) -> str:
    """The weighted sum of sign * f is 0 for every f, whereas sign * f >= 1 would make it more."""
    weights = part.witness["alpha"]
    coef = coefficients(part.terms, weights)
    require(min(weights) >= 0 and any(weights), "a weight is negative, or all are 0", Unsupported)
    require(sum(coef.values()) == 0, "the two classes do not have equal weight", Unsupported)
    left: dict[Any, Fraction] = defaultdict(Fraction)
    if certificate["problem"]["kernel"]["type"] == "rbf":  # Distinct points are independent.
        for row, value in coef.items():
            left[frozenset(kernel.X[row].items())] += value
    else:
        left = times(kernel, coef)
    is_shifted = certificate.get("delta") and certificate["format_version"] == 1
    require(not (is_shifted or any(left.values())), "the classes' means differ", Unsupported)
    return "the classes' convex hulls meet, so no boundary separates them"


def prove(certificate: Json, X: list[Vector], parts: list[Part]) -> str:
    """What the witness proves. Raises Unsupported or Undecided unless that includes the claim."""
    kernel = admitted(certificate, X)
    afford(sum(steps_for(part, kernel) for part in parts))
    if certificate["kind"] == "not_separable":
        return prove_overlap(certificate, kernel, parts[0])
    if certificate["problem"]["type"] == "crammer_singer":
        found = [joint_bounds(kernel, parts)]
    else:
        found = [bounds(certificate, kernel, part) for part in parts]
    lowers, uppers = zip(*found, strict=True)
    measure(lowers + uppers)  # Sums of many long fractions count against the limit too.
    lower, upper, (floor, ceiling) = sum(lowers, ZERO), sum(uppers, ZERO), claim_of(certificate)
    if lower < floor or ceiling < upper:
        raise Unsupported(f"the witness proves only that {between(lower, upper)}")
    return between(lower, upper)


def steps_for(part: Part, kernel: Kernel) -> int:
    """An estimate of the work on one part, from the lengths of its numbers."""
    witness, n = part.witness, len(part.terms)
    given = [*witness["alpha"], *witness.get("w", ()), witness.get("b", ZERO), part.scaling**2]
    given += [part.l1_ratio]
    given += [offset.price for offset in part.offsets]
    given += [value for term in part.terms for value in (term.target, term.cost)]
    bits = 2 * measure(given)[1] + kernel.bits
    divisors = {term.cost.numerator for term in part.terms if part.loss is SQUARED}
    steps = 100 * n * (10 + product(bits)) + product(sum(map(int.bit_length, divisors)))
    steps += 40_000 * n * (part.loss is LOGISTIC)
    if kernel.entry is None:
        return steps + sum(len(kernel.X[term.row]) for term in part.terms) * (50 + product(bits))
    support = sum(a > 0 for a in witness["alpha"])
    return steps + n * support * (kernel.steps + product(bits, kernel.bits))


# 2. Kernels


def admitted(certificate: Json, X: list[Vector]) -> Kernel:
    """The kernel, once it is known to be positive semi-definite. Every bound rests on that."""
    given, delta = certificate["problem"]["kernel"], certificate.get("delta", ZERO)
    scale, bits = measure([delta, *(value for row in X for value in row.values())])
    if given["type"] == "linear":
        return Kernel(X, bits=bits)
    points = [{column: int(value * scale) for column, value in row.items()} for row in X]
    if given["type"] == "precomputed":
        require_semidefinite(points, int(delta * scale), bits)
        return Kernel(X, lambda i, j: points[max(i, j)].get(min(i, j), 0), scale, ZERO, bits, 5)
    rate, steps = given["gamma"] / scale**2, (10 + max(map(len, X))) * product(bits)
    if given["type"] == "poly":
        degree, coef0 = given["degree"], given["coef0"]
        require(coef0 >= 0 or not degree, "with coef0 < 0 it is not a Mercer kernel", Undecided)
        unit, length = measure([rate, coef0])
        slope, start, bits = int(rate * unit), int(coef0 * unit), degree * (length + bits)
        afford(product(bits))

        def power(i: int, j: int) -> int:
            return (slope * dot(points[i], points[j]) + start) ** degree

        return Kernel(X, power, unit**degree, ZERO, bits, steps + product(bits))
    # Bounds that refsvm computed with `bits` have a margin of 4^-bits, which holds this error.
    bits = 2 * max(256, *(witness.get("bits", 0) for witness in certificate["witness"])) + 64
    steps += 2 * isqrt(bits) * product(bits) + product(measure([rate])[1])
    lengths = [dot(point, point) for point in points]
    at_distance = lru_cache(2**18)(lambda squared: exp_of_minus(rate * squared, bits))

    def rbf(i: int, j: int) -> int:
        return at_distance(lengths[i] + lengths[j] - 2 * dot(points[i], points[j]))

    return Kernel(X, rbf, 2**bits, Fraction(2, 2**bits), bits, steps)


def times(kernel: Kernel, coef: Vector) -> Vector:
    """The sum over j of K(i, j) coef[j], for each row i that coef has."""
    denominator = measure(coef.values())[0]
    centres = {j: int(value * denominator) for j, value in coef.items() if value}
    if entry := kernel.entry:
        unit = denominator * kernel.unit
        return {i: Fraction(sum(c * entry(i, j) for j, c in centres.items()), unit) for i in coef}
    w = combined(kernel, centres)
    return {i: Fraction(dot(kernel.X[i], w), denominator) for i in coef}


def combined(kernel: Kernel, coef: dict[int, Exact]) -> Vector:
    """The sum over j of coef[j] X[j]."""
    w: Vector = defaultdict(Fraction)
    for j, c in coef.items():
        for column, value in kernel.X[j].items():
            w[column] += c * value
    return w


def dot(u: dict[int, Exact], v: dict[int, Exact]) -> Exact | int:
    return sum(value * v[k] for k, value in u.items() if k in v)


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


def exp_of_minus(x: Fraction, bits: int) -> int:
    """An integer within 2 of exp(-x) 2^bits, for x >= 0: the series at x / 2^h, squared h times.

    In units of 2^-width the argument is off by less than 1, and the tail and each of fewer than
    `width` terms by less than 2. A squaring at most doubles the error and adds 1. So the error ends
    below 2^h (2 width + 4), and the last shift drops h + 32 bits.
    """
    if x > bits:
        return 0
    halvings = bits.bit_length() + isqrt(bits) // 2
    width = bits + halvings + 32
    small = (x.numerator << (width - halvings)) // x.denominator
    total, term, order = 0, 1 << width, 0
    while term:
        total += -term if order % 2 else term
        order += 1
        term = (term * small >> width) // order
    for _ in range(halvings):
        total = total * total >> width
    return total >> (width - bits)


def require_semidefinite(table: list[dict[int, int]], delta: int, bits: int) -> None:
    """Prove it of K + delta I: quickly if it is not near to singular, else by Bareiss's method."""
    n, steps = len(table), 0
    afford(n**3 // 3 * product(bits // 2 + 128))
    rounding = Fraction(1025 * n, 2**52)  # refsvm allows 1024, and compares in floats.
    diagonal = [abs(row.get(i, 0)) for i, row in enumerate(table)]
    require(0 <= delta <= rounding * max(diagonal), "delta is negative or too large", Undecided)
    for i, j in combinations(range(n), 2):
        skew = table[i].get(j, 0) - table[j].get(i, 0)
        if skew and skew**2 > rounding**2 * diagonal[i] * diagonal[j]:
            raise Undecided(f"the kernel is not symmetric: see X[{i}][{j}] and X[{j}][{i}]")
    K = [
        [table[max(i, j)].get(min(i, j), 0) + delta * (i == j) for j in range(n)] for i in range(n)
    ]
    kept = sorted({tuple(row): i for i, row in enumerate(K) if any(row)}.values())
    lower = [[K[i][j] for j in kept if j <= i] for i in kept]  # Zero and repeated rows add nothing.
    if is_definite(lower, 0):
        return
    previous, complaint = 1, "K + delta I is not positive semi-definite"
    require(is_definite(lower, max(diagonal) << 192), complaint, Undecided)  # a quick refusal
    while lower:
        *lower, (*column, pivot) = lower
        require(pivot > 0 or (pivot == 0 and not any(column)), complaint, Undecided)
        if pivot:
            afford(steps := steps + 4 * len(lower) ** 2 * product(bits + pivot.bit_length()))
            for row, a in zip(lower, column, strict=True):
                row[:] = [(pivot * x - a * column[j]) // previous for j, x in enumerate(row)]
            previous = pivot


def is_definite(lower: list[list[int]], shift: int) -> bool:
    """Cholesky's method in integers: 2^256 K + shift I = L L' + E, with E diagonally dominant.

    Off its diagonal E has remainders of division by L's diagonal, so each is less than `root`.
    """
    root = isqrt((max((abs(row[-1]) for row in lower), default=0) << 256) + shift) + 1
    factor: list[list[int]] = []
    for row in lower:
        new: list[int] = []
        for entry, old in zip(row, factor, strict=False):
            new.append(((entry << 256) - sum(map(mul, new, old))) // old[-1])
        rest = (row[-1] << 256) + shift - len(lower) * root - sum(map(mul, new, new))
        if rest <= 0:
            return False
        factor.append([*new, isqrt(rest)])
    return True


# 3. Reading. Whatever could be understood in two ways is refused.


def number(value: Json, place: str) -> Fraction:
    if type(value) in (int, Fraction):
        return Fraction(value)
    if not (isinstance(value, str) and re.fullmatch("-?[0-9]+(/0*[1-9][0-9]*)?", value)):
        raise BadInput(f'{place} must be a number or a fraction "p/q", not {shown(value)}')
    return Fraction(*(int(Decimal(digits)) for digits in short(value).split("/")))


def positive(value: Json, place: str, or_zero: bool = False) -> Fraction:
    found = number(value, place)
    require(found > 0 or (or_zero and not found), f"{place} is {'less than ' * bool(found)}zero")
    return found


def label(value: Json, place: str) -> Json:
    is_text = isinstance(value, str) and not re.search("[\ud800-\udfff]", value)
    require(is_text or isinstance(value, int | Fraction), f"{place} must be a number or text")
    return value


def short(text: str) -> str:
    require(len(text) <= MAX_DIGITS, f"a number has over {MAX_DIGITS:,} digits, the limit")
    return text


nonnegative = partial(positive, or_zero=True)
COSTS, WEIGHTS = (
    "C loss intercept intercept_scaling penalty? l1_ratio?",
    "sample_weight? class_weight?",
)
KERNELS = {  # For each type: its keys, of which those with "?" may be left out, and its formula.
    "linear": ("", "x.z"),
    "poly": ("degree gamma coef0", "(gamma x.z + coef0)^degree"),
    "rbf": ("gamma", "exp(-gamma |x - z|^2)"),
    "precomputed": ("", "the lower triangle of X, mirrored"),
}
PENALTIES = {"l2": "|w|^2 / 2", "l1": "|w|_1"}
PENALTIES["elasticnet"] = "l1_ratio |w|_1 + (1 - l1_ratio) |w|^2 / 2"
SOFT = "|w|^2 / 2 + C * sum of weight * loss"
NU = "|w|^2 / 2 - nu n rho + sum of weight * max(rho - y f(x), 0)"
NU_FORMS = {  # n is the sum of the weights.
    "nu_soft_margin": (f"nu {WEIGHTS}", NU),
    "nu_one_vs_one": (f"nu {WEIGHTS}", f"{NU}, summed over pairs of classes"),
    "nu_regression": (
        "nu C sample_weight?",
        "|w|^2 / 2 + C (nu n epsilon + sum of weight * max(|y - f(x)| - epsilon, 0))",
    ),
    "one_class": ("nu sample_weight?", "|w|^2 / 2 + nu n b + sum of weight * max(-f(x), 0)"),
}
PROBLEMS = NU_FORMS | {
    "hard_margin": ("", "|w|^2 / 2 subject to y f(x) >= 1, with a free intercept"),
    "hinge": ("lam", "sum of hinge + lam |w|^2, with a free intercept"),
    "soft_margin": (f"{COSTS} {WEIGHTS}", SOFT),
    "one_vs_rest": (f"{COSTS} {WEIGHTS}", f"{SOFT}, summed over classes against the rest"),
    "one_vs_one": (f"{COSTS} {WEIGHTS}", f"{SOFT}, summed over pairs of classes"),
    "crammer_singer": (
        f"C intercept intercept_scaling {WEIGHTS}",
        "sum over classes of |w|^2 / 2 + C * sum of weight * hinge(own score - best other score)",
    ),
    "regression": (f"{COSTS} epsilon sample_weight?", SOFT),
}
LOSSES = {"hinge": HINGE, "squared_hinge": SQUARED, "logistic": LOGISTIC}
REGRESSION_LOSSES = {"epsilon_insensitive": HINGE, "squared_epsilon_insensitive": SQUARED}

KERNEL = {"type": set(KERNELS), "degree?": range(101), "gamma?": positive, "coef0?": number}
SPARSE = {"columns": range(1, 2**31 + 1), "data": [number]}
SPARSE |= {"indptr": [range(2**62)], "indices": [range(2**31)]}
PROBLEM = {
    "type": set(PROBLEMS),
    "kernel": KERNEL,
    **dict.fromkeys(["C?", "lam?", "nu?", "intercept_scaling?"], positive),
    "epsilon?": nonnegative,
    "penalty?": set(PENALTIES),
    "l1_ratio?": nonnegative,
    "loss?": {*LOSSES, *REGRESSION_LOSSES},
    "intercept?": {"free", "none", "penalized"},
    "class_weight?": [(label, nonnegative)],
    "sample_weight?": [nonnegative],
    "y?": [label],
    "X": lambda X, place: read(X, place, SPARSE if isinstance(X, dict) else [[number]]),
}
WITNESS = {"alpha": [number], "w?": [number], "b?": number, "bits?": range(16_385)}
OBJECTIVE = {
    "lower": number,
    "upper": lambda end, place: None if end is None else number(end, place),
    "exact_lower?": number,
    "exact_upper?": number,
}
CERTIFICATE = {
    "format_version": range(1, 3),
    "kind": {"optimum", "not_separable"},
    "objective?": OBJECTIVE,
    "delta?": number,
    "problem": PROBLEM,
    "witness": lambda v, place: read(v if isinstance(v, list) else [v], place, [WITNESS]),
}


def read(value: Json, place: str, shape: Any) -> Json:
    """A shape is a function, a set or range of options, or a list, pair or dict of shapes."""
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
    require(isinstance(value, dict), f"{place or 'it'} must be a JSON object")
    found = {}
    for key, inner in shape.items():
        name = key.removesuffix("?")
        may_be_null = name != key and name not in ("delta", "b", "bits")
        if name in value and not (value[name] is None and may_be_null):
            found[name] = read(value[name], f"{place}.{name}".lstrip("."), inner)
    require_keys(value, place or "a certificate", shape)
    return found


def require_keys(given: Collection[str], place: str, keys: Collection[str]) -> None:
    for key in keys:
        require(key.endswith("?") or key in given, f'{place} needs the key "{key}"')
    if unknown := set(given) - {key.removesuffix("?") for key in keys}:
        raise BadInput(f"{place} does not take the key {shown(min(unknown))}")


def nearest_float(text: str) -> Fraction:
    """The float64 that is nearest to a decimal number."""
    digits, _, power = short(text).lower().partition("e")
    far = len(digits) + 400  # Any power beyond this overflows or underflows as this one does.
    exact = Fraction(Decimal(f"{digits}e{max(-far, min(Decimal(power or 0), far))}"))
    mantissa, shift = rounded(exact)
    require(shift + mantissa.bit_length() <= 2098, f"{text[:40]} is beyond the range of float64")
    return Fraction(mantissa << shift, 2**1074)


def rounded(value: Fraction) -> tuple[int, int]:
    """The nearest mantissa * 2^(shift - 1074) that has float64's precision, with ties to even."""
    shift = max(int(value * 2**1074).bit_length() - 53, 0)
    return round(value * 2**1074 / 2**shift), shift


def unrepeated(pairs: list[tuple[Json, Json]], what: str = "the key") -> Json:
    for key, count in Counter(key for key, _ in pairs).most_common(1):
        require(count == 1, f"{what} {shown(key)} is repeated")
    return dict(pairs)


def load(path: str) -> Json:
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
    certificate = read(document, "", CERTIFICATE)
    problem, kernel = certificate["problem"], certificate["problem"]["kernel"]
    for given, types in (problem, PROBLEMS), (kernel, KERNELS):
        own = given.keys() - {"type", "kernel", "X", "y"}
        require_keys(own, f"the type {given['type']}", types[given["type"]][0].split())
    require(("y" in problem) != (problem["type"] == "one_class"), 'all but one_class take a "y"')
    if problem["type"].endswith("regression"):
        problem["y"] = read(problem["y"], "problem.y", [number])
    is_shifted = certificate.get("delta") and kernel["type"] != "precomputed"
    require(not is_shifted, "only a precomputed kernel takes a delta")
    if certificate["kind"] == "not_separable":
        is_apt = problem["type"] == "hard_margin" and "objective" not in certificate
        require(is_apt, '"not_separable" goes with a hard margin, and with no objective')
    return certificate


def claim_of(certificate: Json) -> tuple[Fraction, Fraction]:
    """Every end that is stated is a claim, so the narrowest pair is the one to prove."""
    ends = certificate.get("objective", {})
    lowers, uppers = (
        [ends[key] for key in (side, f"exact_{side}") if ends.get(key) is not None]
        for side in ("lower", "upper")
    )
    require(lowers and uppers, '"optimum" needs an objective with a lower and an upper end')
    return max(lowers), min(uppers)


def rows_of(X: Json) -> tuple[list[Vector], int]:
    """The rows without their zeros, and the number of columns."""
    if isinstance(X, list):
        require(X and X[0], "X has no rows or no columns")
        require(len(set(map(len, X))) == 1, "the rows of X do not all have the same length")
        return [{k: value for k, value in enumerate(row) if value} for row in X], len(X[0])
    ends, indices, data = X["indptr"], X["indices"], X["data"]
    is_whole = ends[1:] and ends == sorted(ends) and ends[0] == 0 and ends[-1] == len(indices)
    require(is_whole and len(data) == len(indices), "X: indptr, indices and data do not fit")
    spans = [range(start, end) for start, end in pairwise(ends)]
    steps = (pairwise([*(indices[k] for k in span), X["columns"]]) for span in spans)
    do_rise = all(low < high for row in steps for low, high in row)
    require(do_rise, "X: the indices of each row must rise strictly, and stay below its columns")
    return [{indices[k]: data[k] for k in span if data[k]} for span in spans], X["columns"]


def terms_of(problem: Json, n: int) -> list[list[Term]]:
    """For each part, its terms."""
    kind, y = problem["type"], problem.get("y", [1] * n)
    weights = problem.get("sample_weight", [ONE] * n)
    target = ZERO if kind in NU_FORMS or problem.get("loss") == "logistic" else ONE
    require(len(y) == len(weights) == n, f"y and sample_weight need {n} entries, one for each row")
    C = 1 / (2 * problem["lam"]) if kind == "hinge" else problem.get("C", ONE)
    by_class = unrepeated(problem.get("class_weight", []), "in class_weight, the label")
    epsilon = problem.get("epsilon", ZERO)
    measure([C, epsilon, *weights, *by_class.values()])  # within the limit?
    require(any(weights), "every sample_weight is zero")
    if kind == "one_class":
        return [[Term(i, 1, target, weights[i]) for i in range(n) if weights[i]]]
    if kind.endswith("regression"):
        live = [(s, i) for s in (1, -1) for i in range(n) if weights[i]]
        return [[Term(i, s, s * y[i] - epsilon, C * weights[i]) for s, i in live]]
    require(len({isinstance(name, str) for name in y}) == 1, "y mixes text and numbers")
    require(by_class.keys() <= set(y), "class_weight names a label that is not in y")
    members = defaultdict(list)
    for i, name in enumerate(y):
        if cost := C * weights[i] * by_class.get(name, 1):
            members[name].append((i, cost))
    classes, is_joint = sorted(members), kind == "crammer_singer"
    is_enough = len(classes) == 2 or (len(classes) > 2 and ("one_vs" in kind or is_joint))
    require(is_enough, f"{kind} cannot take {len(classes)} class(es) of positive weight")
    if is_joint:  # A class_weight of 0 takes away a class's costs, and not its score.
        classes = sorted({name for name, weight in zip(y, weights, strict=True) if weight})
    afford(1000 * len(classes) * n)
    if kind == "one_vs_rest" or is_joint:
        parts = [dict.fromkeys(classes, -1) | {name: 1} for name in classes]
    else:
        parts = [{low: -1, high: 1} for low, high in combinations(classes, 2)]
    return [
        sorted(Term(i, s, target, cost) for name, s in signs.items() for i, cost in members[name])
        for signs in parts
    ]


def priced(terms: list[Term], nu: Fraction) -> list[Offset]:
    """An offset for each sign. Their prices share nu times the total cost of the rows."""
    signs, total = {term.sign for term in terms}, sum({t.row: t.cost for t in terms}.values())
    groups = {s: [k for k, term in enumerate(terms) if term.sign == s] for s in signs}
    return [Offset(group, s * nu * total / len(signs)) for s, group in groups.items()]


def feasible(nu: Fraction, family: list[list[Term]]) -> Fraction:
    """No price may exceed its terms' costs. A nu that is over by a rounding is the largest."""
    largest = ONE
    for terms in family:
        for group, price in priced(terms, ONE):
            largest = min(largest, sum(terms[k].cost for k in group) / abs(price))
    require(nu <= largest * (1 + ONE / 2**50), f"nu is infeasible: the largest is {shown(largest)}")
    return min(nu, largest)


def parts_of(certificate: Json, n: int, columns: int) -> list[Part]:
    problem, witnesses = certificate["problem"], certificate["witness"]
    kind, kernel = problem["type"], problem["kernel"]["type"]
    require(kernel != "precomputed" or n == columns, "a precomputed kernel needs a square X")
    losses = REGRESSION_LOSSES if kind == "regression" else LOSSES
    name = read(problem.get("loss", "hinge"), "problem.loss", set(losses))
    loss = HARD if kind == "hard_margin" else losses[name]
    intercept, scale = problem.get("intercept", "free"), 2 * problem.get("lam", ONE / 2)
    scaling = problem["intercept_scaling"] if intercept == "penalized" else ZERO
    penalty = problem.get("penalty", "l2")
    ratio = problem.get("l1_ratio", Fraction(penalty == "l1"))
    is_apt = ("l1_ratio" in problem) == (penalty == "elasticnet") and ratio <= 1
    require(is_apt, "elasticnet needs an l1_ratio of at most 1, and no other penalty takes one")
    require(penalty == "l2" or kernel == "linear", f"the penalty {penalty} needs the linear kernel")
    is_apt = kind != "crammer_singer" or (kernel == "linear" and intercept != "free")
    require(is_apt, "crammer_singer needs the linear kernel, and takes no free intercept")
    parts, family = [], terms_of(problem, n)
    require(len(witnesses) == len(family), f"the number of witnesses must be {len(family)}")
    nu = feasible(problem["nu"], family) if kind in NU_FORMS else ZERO
    for terms, witness in zip(family, witnesses, strict=True):
        require(len(witness["alpha"]) == len(terms), f"alpha needs {len(terms)} entries")
        if "w" in witness:
            require(kernel == "linear", "only the linear kernel takes a w in its witness")
            require(len(witness["w"]) == columns, f"w needs {columns} entries, one for each column")
        offsets = priced(terms, nu) if nu else [Offset(range(len(terms)))] * (intercept == "free")
        parts.append(Part(terms, loss, offsets, scaling, ratio, scale, witness))
    return parts


# 4. Printing


def shown(value: Json, rounding: str = ROUND_HALF_UP) -> str:
    """A value from the file: short, and in printable ASCII, so that a terminal cannot obey it."""
    if isinstance(value, list | dict):
        return "a list or an object"
    if type(value) not in (int, Fraction):
        return json.dumps(value[:200] if isinstance(value, str) else value)
    context = Context(40 if value.denominator == 1 else 17, rounding, MIN_EMIN, MAX_EMAX)
    return f"{context.divide(value.numerator, value.denominator):g}"


def between(lower: Fraction, upper: Fraction) -> str:
    return f"the optimum is in [{shown(lower, ROUND_FLOOR)}, {shown(upper, ROUND_CEILING)}]"


def digest(X: list[Vector], columns: int, y: list[Json]) -> str:
    """SHA-256 of the rows and labels, as `refsvm verify` reports it."""

    def spelled(value: Fraction) -> str:
        return f"{Decimal(value.numerator)}/{Decimal(value.denominator)}".removesuffix("/1")

    entries = {i * columns + j: value for i, row in enumerate(X) for j, value in row.items()}
    lines = [f"{len(X)} {columns}"]
    lines += [json.dumps(name) if isinstance(name, str) else spelled(name) for name in y]
    words = list(entries)
    for place, value in entries.items():
        mantissa, shift = rounded(min(abs(value), Fraction(2**1024 - 2**971)))
        words.append(((value < 0) << 63) + (shift << 52) + mantissa)
        if mantissa << shift != abs(value) * 2**1074:
            lines.append(f"{place} {spelled(value)}")
    text = "".join(f"{line}\n" for line in lines).encode()
    return hashlib.sha256(text + b"".join(word.to_bytes(8, "little") for word in words)).hexdigest()


def describe(certificate: Json, X: list[Vector], columns: int) -> None:
    problem, kernel = certificate["problem"], certificate["problem"]["kernel"]
    penalty = PENALTIES[problem.get("penalty", "l2")]
    if problem.get("intercept") == "penalized":
        penalty = penalty.replace("|w|", "|(w, b / intercept_scaling)|")
    formula = PROBLEMS[problem["type"]][1].replace(PENALTIES["l2"], penalty)
    lines = {"problem": f"{problem['type']}: min {formula}"}
    lines["kernel"] = f"{kernel['type']}: K = {KERNELS[kernel['type']][1]}"
    for key, value in (kernel | problem).items():
        if key not in ("type", "kernel", "X"):
            lines[key] = first(value)
    lines["X"] = f"{len(X)} x {columns}"
    lines["sha256 of X, y"] = digest(X, columns, problem.get("y", [1] * len(X)))
    for i, row in enumerate(X[:3]):
        lines[f"X[{i}]"] = first([row.get(column, 0) for column in range(min(columns, 6))])
    if delta := certificate.get("delta"):
        about = "K" if certificate["format_version"] == 2 else "K + delta I, and not about K"
        lines["delta"] = f"{shown(delta)}; the claim is about {about}"
    claim = between(*claim_of(certificate)) if certificate["kind"] == "optimum" else "not separable"
    for name, text in (lines | {"claim": claim}).items():
        print(f"{name:<18}{text}")


def first(value: Json) -> str:
    if not isinstance(value, list):
        return shown(value)
    return f"[{', '.join(map(first, value[:5]))}{', ...' * (len(value) > 5)}]"


def main(arguments: list[str]) -> int:
    if len(arguments) != 1 or arguments[0] in ("-h", "--help"):
        print(__doc__)
        return 0 if len(arguments) == 1 else 2
    try:
        certificate = load(arguments[0])
        X, columns = rows_of(certificate["problem"]["X"])
        parts = parts_of(certificate, len(X), columns)
        describe(certificate, X, columns)
        print(f"PASS  {prove(certificate, X, parts)}")
    except Unsupported as reason:
        print(f"FAIL  {reason}")
        return 1
    except BadInput as reason:
        print(f"error: {shown(arguments[0])}: {reason}.", file=sys.stderr)
        return 2
    except (Undecided, MemoryError) as reason:
        print(f"UNDECIDED  {str(reason) or 'memory ran out'}")
        return 3
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
