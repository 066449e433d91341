"""Matrix and kernel products in rationals, and in Arb balls for the one irrational kernel."""

import math
from collections import Counter
from itertools import combinations_with_replacement

import numpy as np
from flint import arb, arb_mat, ctx, fmpq

from refsvm._runtime import job
from refsvm._trusted.arithmetic import mode
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import (
    Floats,
    Matrix,
    Number,
    Numbers,
    Rationals,
)
from refsvm._trusted.arithmetic.bounds import Bounds, ExactBounds, OutOfReachError
from refsvm.equations import polynomial_of_dot, rbf_of_distance

MAX_ENTRIES = 3_000_000
"""The largest matrix, of data or of kernel values, that this tier takes on.

A long number counts as several entries.
"""

MIN_BITS, MAX_BITS = 256, 16_384


class ExactTier:
    """The slow tier, with the methods of `FloatTier`. Only RBF rounds, at `bits` of precision."""

    enclose = ExactBounds.of

    def __init__(self, bits: int = 0) -> None:
        self.bits = max(bits, MIN_BITS)

    @classmethod
    def enough_for(cls, coef: Numbers, unit: float = 1.0) -> "ExactTier":
        """A tier with more bits for large coefficients, whose sum cancels that many of them."""
        largest = exact.rational(abs(coef).max(initial=0)) / exact.rational(unit)
        return cls(min(MAX_BITS, MIN_BITS + 2 * largest.floor().bit_length()))

    def rows_times(self, X: Matrix, origin: Floats | None, w: Bounds) -> Bounds:
        return _times(read_rows(X, origin), w)

    def times_rows(self, coef: Bounds, X: Matrix, origin: Floats | None) -> Bounds:
        return _times(read_rows(X, origin).T, coef)

    def squared_lengths(self, X: Matrix, origin: Floats | None) -> Bounds:
        return ExactBounds(_squares(read_rows(X, origin)))

    def polynomial_times(
        self, Z: Matrix, centres: Matrix, coef: Bounds, degree: int, coef0: Number, gamma: Number
    ) -> Bounds:
        """Where the monomials are few, the kernel's matrix is never formed."""
        if has_few_monomials(centres, degree) and np.array_equal(coef.lo, coef.hi):
            right, weights = _monomials(centres, degree, coef0, gamma)
            w = exact.matmul(right.T, coef.lo) * weights
            return ExactBounds(exact.matmul(_monomials(Z, degree, coef0, gamma)[0], w))
        return _times(polynomial_gram(Z, centres, degree, coef0, gamma), coef)

    def rbf_times(self, Z: Matrix, centres: Matrix, coef: Bounds, gamma: Number) -> Bounds:
        with exact.precision(self.bits):
            gram = rbf_gram(Z, centres, gamma)
            column = [arb(lo).union(arb(hi)) for lo, hi in zip(coef.lo, coef.hi, strict=True)]
            product = arb_mat(len(gram), len(column), gram.ravel().tolist()) * arb_mat(
                len(column), 1, column
            )
            # Without this margin, the ends of exp(-10^18) would be rationals too long to store.
            margin = arb(abs(coef).sum().hi.item() / fmpq(4) ** self.bits)
            lo = [exact.midpoint((ball - margin).lower()) for ball in product.entries()]
            hi = [exact.midpoint((ball + margin).upper()) for ball in product.entries()]
        return ExactBounds(exact.objects(lo), exact.objects(hi))


def polynomial_gram(
    Z: Matrix, centres: Matrix, degree: int, coef0: Number, gamma: Number
) -> Rationals:
    afford(Z.shape[0], centres.shape[0], 1 + degree // 8)
    dots = exact.matmul(read_rows(Z), read_rows(centres).T)
    longest = max(number.height_bits() for number in (*dots.ravel(), exact.ZERO))
    longest += exact.rational(coef0).height_bits() + exact.rational(gamma).height_bits()
    afford(dots.size, 1 + degree * longest // 2048)
    return polynomial_of_dot(dots, degree, exact.rational(coef0), exact.rational(gamma))


def has_few_monomials(centres: Matrix, degree: int) -> bool:
    return bool(2 * math.comb(centres.shape[1] + degree, degree) <= centres.shape[0])


def _monomials(X: Matrix, degree: int, coef0: Number, gamma: Number) -> tuple[Rationals, Rationals]:
    """Columns m and weights with K(x, z) = sum of weight m(x) m(z), by the multinomial theorem."""
    afford(X.shape[0], math.comb(X.shape[1] + degree, degree), 1 + degree // 8)
    rows, shift, scale = read_rows(X), exact.rational(coef0), exact.rational(gamma)
    longest = max(number.height_bits() for number in (*rows.ravel(), shift, scale))
    afford(X.shape[0], math.comb(X.shape[1] + degree, degree), 1 + degree * longest // 2048)
    products: dict[tuple[int, ...], Rationals] = {(): np.full(len(rows), fmpq(1))}
    columns, weights = [], []
    for power in range(degree + 1):
        for factors in combinations_with_replacement(range(X.shape[1]), power):
            if factors:
                products[factors] = products[factors[:-1]] * rows[:, factors[-1]]
            repeats = math.prod(map(math.factorial, Counter(factors).values()))
            if shift or power == degree:
                ways = math.perm(degree, power) // repeats
                columns.append(products[factors])
                weights.append(ways * scale**power * shift ** (degree - power))
    return np.stack(columns, axis=1), exact.objects(weights)


def rbf_gram(Z: Matrix, centres: Matrix, gamma: Number) -> Rationals:
    """Balls at the working precision, from exact distances."""
    afford(Z.shape[0], centres.shape[0], 1 + (ctx.prec // 1024) ** 2)
    left, right = read_rows(Z), read_rows(centres)
    distances = _squares(left)[:, None] + _squares(right) - 2 * exact.matmul(left, right.T)
    scale = arb(exact.rational(gamma))
    balls = []
    for row in distances:
        job.checkpoint()
        balls += [rbf_of_distance(arb(distance), scale) for distance in row]
    return exact.objects(balls).reshape(distances.shape)


def afford(*sizes: int) -> None:
    job.checkpoint()
    if math.prod(sizes) > MAX_ENTRIES:
        raise OutOfReachError(
            f"exact arithmetic is limited to matrices of {MAX_ENTRIES:,} entries, "
            f"and this needs {math.prod(sizes):,}{mode.aside()}"
        )


def read_rows(X: Matrix, origin: Floats | None = None) -> Rationals:
    afford(*X.shape)
    return exact.rationals(X) if origin is None else exact.rationals(X) - exact.rationals(origin)


def _squares(X: Rationals) -> Rationals:
    return (X * X).sum(axis=1, initial=exact.ZERO)


def _times(A: Rationals, vector: Bounds) -> Bounds:
    value = ExactBounds(exact.matmul(A, vector.middle))
    if vector.lo is vector.hi:
        return value
    return value.widened(ExactBounds(exact.matmul(abs(A), (vector.hi - vector.lo) / 2)))
