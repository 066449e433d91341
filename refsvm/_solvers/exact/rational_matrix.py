"""The dual's matrix in rationals, a column at a time."""

import numpy as np
from flint import arb, fmpq

from refsvm._runtime import job
from refsvm._runtime.blocks import slices
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Indices, Rationals
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import (
    ExactTier,
    afford,
    has_few_monomials,
    polynomial_gram,
    rbf_gram,
    read_rows,
)
from refsvm._trusted.arithmetic.sparse import narrowed
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram


class RationalMatrix:
    """Q, with the squared loss's ridge. With `bits`, RBF is rounded and a tiny ridge is added."""

    def __init__(self, terms: Terms, gram: Gram, bits: int) -> None:
        self.terms, self.table, self.bits = terms, gram.table, bits
        self.points = None if terms.kernel._is_table else read_rows(narrowed(terms.points)[0])
        self.delta, self.constant = (
            exact.rational(gram.delta),
            exact.rational(terms.intercept.constant),
        )
        self.sign = exact.rationals(terms.sign)
        self.ridge = terms.loss.ridge(terms.cost(exact.rationals))
        if bits:
            largest = max(abs(self._kernel(np.array([0]))).max() + self.constant, fmpq(1, 2**bits))
            self.ridge = self.ridge + rounded(exact.objects([largest]), 8) / fmpq(2) ** (
                bits * 3 // 4
            )
        self._known: dict[int, Rationals] = {}

    def column(self, term: int) -> Rationals:
        return self.columns([term])[:, 0]

    def columns(self, chosen: list[int]) -> Rationals:
        missing = [term for term in chosen if term not in self._known]
        afford(len(self.terms), len(self._known) + len(missing))
        for part in slices(len(missing), 1 + 50_000 // len(self.terms)):
            places = self.terms.point[missing[part]]
            kernel = self._kernel(places)[self.terms.point] + self.constant
            for term, column in zip(missing[part], kernel.T, strict=True):
                self._known[term] = column * self.sign * self.sign[term]
                self._known[term][term] += self.ridge[term]
        return np.stack([self._known[term] for term in chosen], axis=1)

    def times(self, alpha: Rationals) -> Rationals:
        support = np.flatnonzero(alpha != 0).tolist()
        if not support:
            return alpha.copy()
        kernel, points = self.terms.kernel, self.points
        if points is None or not (kernel._has_weights or by_monomials(self.terms, len(support))):
            return exact.matmul(self.columns(support), alpha[support])
        coef = self.terms.row_coefficients(alpha)
        used, tier = np.unique(self.terms.point[support]), ExactTier()
        g = kernel._times(tier, Gram(), points, points[used], tier.enclose(coef[used])).lo
        return (g + self.constant * coef.sum())[self.terms.point] * self.sign + self.ridge * alpha

    def _kernel(self, places: Indices) -> Rationals:
        """K between all live rows and those at `places`."""
        job.checkpoint()
        kernel, live = self.terms.kernel, self.terms.live
        if self.points is None:
            block = exact.rationals(self.table[np.ix_(live, live[places])])
            block[places, np.arange(len(places))] += self.delta
            return block
        if kernel._decay is not None:
            with exact.precision(self.bits):
                balls = rbf_gram(self.points, self.points[places], kernel._decay)
                # Through 1 and back, so that entries far below the precision become 0.
                entries = [exact.midpoint(ball + arb(1)) - 1 for ball in balls.ravel()]
            return exact.objects(entries).reshape(balls.shape)
        if kernel._polynomial is None:
            raise OutOfReachError("this kernel has no solver in high precision")
        return polynomial_gram(self.points, self.points[places], *kernel._polynomial)


def by_monomials(terms: Terms, support: int) -> bool:
    """Whether the exact tier multiplies by so many columns of the kernel without forming them."""
    shape = terms.kernel._polynomial
    return shape is not None and has_few_monomials(terms.X[:support], shape[0])


def rounded(values: Rationals, bits: int) -> Rationals:
    """To that many significant bits; 0 leaves the values exact."""
    if not bits:
        return values
    with exact.precision(bits):
        return exact.objects([exact.midpoint(+arb(value)) for value in values])
