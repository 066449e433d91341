"""The dual's matrix in rationals: a kernel's, or that of Crammer-Singer's groups."""

from dataclasses import dataclass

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


def rounded(values: Rationals, bits: int) -> Rationals:
    """To that many significant bits. With 0 bits the values stay exact."""
    if not bits:
        return values
    with exact.precision(bits):
        return exact.objects([exact.midpoint(+arb(value)) for value in values])


def needs_columns(terms: Terms, support: int) -> bool:
    """Whether a product with so many columns of the kernel's matrix has to form them."""
    shape = terms.kernel._polynomial
    has_monomials = shape is not None and has_few_monomials(terms.X[:support], shape[0])
    return not (terms.kernel._has_weights or has_monomials)


class RationalMatrix:
    """K between the terms, with the squared loss's ridge. Its columns are kept once they are known.

    With `bits`, the values of RBF are rounded, and a tiny ridge keeps the matrix regular.
    """

    def __init__(self, terms: Terms, gram: Gram, bits: int = 0) -> None:
        self.terms, self.table, self.bits = terms, gram.table, bits
        self.points = None if terms.kernel._is_table else read_rows(narrowed(terms.points)[0])
        self.delta = exact.rational(gram.delta)
        self.constant = exact.rational(terms.intercept.constant)
        self.tiny = exact.ZERO
        if bits:
            largest = max(abs(self._kernel(np.array([0]))).max() + self.constant, fmpq(1, 2**bits))
            self.tiny = rounded(exact.objects([largest]), 8)[0] / 2 ** (bits * 3 // 4)
        self.ridge = terms.loss.ridge(terms.exact_cost) + self.tiny
        self._known: dict[int, Rationals] = {}

    def columns(self, chosen: Indices) -> Rationals:
        missing = [term for term in dict.fromkeys(chosen.tolist()) if term not in self._known]
        afford(len(self.terms), len(self._known) + len(missing))
        for part in slices(len(missing), 1 + 50_000 // len(self.terms)):
            kernel = self._kernel(self.terms.point[missing[part]])[self.terms.point] + self.constant
            for term, column in zip(missing[part], kernel.T, strict=True):
                column[term] += self.ridge[term]
                self._known[term] = column
        return np.stack([self._known[term] for term in chosen.tolist()], axis=1)

    def block(self, chosen: Indices) -> Rationals:
        return self.columns(chosen)[chosen]

    def times(self, chosen: Indices, coef: Rationals) -> Rationals:
        """The sum of the chosen columns, each times its coefficient."""
        terms, points = self.terms, self.points
        is_known = all(term in self._known for term in chosen.tolist())
        if is_known or points is None or needs_columns(terms, len(chosen)):
            return exact.matmul(self.columns(chosen), coef)
        tier, centres = ExactTier(), points[terms.point[chosen]]
        values = terms.kernel._times(tier, Gram(), points, centres, tier.enclose(coef)).lo
        values = (values + self.constant * coef.sum())[terms.point]
        values[chosen] += self.ridge[chosen] * coef
        return values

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
                # Adding 1 and taking it off makes the entries that are far below the precision 0.
                entries = [exact.midpoint(ball + arb(1)) - 1 for ball in balls.ravel()]
            return exact.objects(entries).reshape(balls.shape)
        if kernel._polynomial is None:
            raise OutOfReachError("this kernel has no solver in high precision")
        return polynomial_gram(self.points, self.points[places], *kernel._polynomial)


@dataclass(frozen=True)
class ClassMatrix:
    """The rows' dot products between the terms of one class, and 0 between those of two."""

    X: Rationals
    classes: int
    tiny = exact.ZERO

    def block(self, chosen: Indices) -> Rationals:
        line, row = np.divmod(chosen, len(self.X))
        return np.where(line[:, None] == line, exact.matmul(self.X[row], self.X[row].T), exact.ZERO)

    def times(self, chosen: Indices, coef: Rationals) -> Rationals:
        line, row = np.divmod(chosen, len(self.X))
        by_class = np.where(np.arange(self.classes)[:, None] == line, coef, exact.ZERO)
        return exact.matmul(exact.matmul(by_class, self.X[row]), self.X.T).ravel()
