"""The L1 and elastic-net penalties, and the logistic loss. A kernel is factored into features."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import count

import numpy as np

from refsvm._runtime import memory
from refsvm._solvers.points import float_points
from refsvm._solvers.program import GramProgram
from refsvm._solvers.proximal_newton import SMOOTH, Answer, Form
from refsvm._solvers.route import Route
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.sparse import is_wide, with_columns
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.losses import HINGE
from refsvm._trusted.formulations.terms import Terms

FEW_COLUMNS = 200
"""Of more, an L1 part leaves most at 0. Then the work starts with so many, and takes in others."""


class PrimalRoute(Route):
    _latest: Answer | None = None
    _columns: Indices | slice = slice(None)

    @staticmethod
    def accepts(terms: Terms) -> bool:
        return terms.loss in (HINGE, *SMOOTH) and not terms.intercept.has_price

    def witnesses(self) -> Iterator[Witness]:
        for answer in _by_columns(self._form()):
            self._latest = answer
            if not answer.doubt:
                yield self._witness(answer)
        if self._latest is not None and self._latest.doubt:
            yield self._witness(self._latest)

    def latest(self) -> Witness | None:
        return None if self._latest is None else self._witness(self._latest)

    def _form(self) -> Form:
        terms, ratio = self.terms, nearest(self.terms.penalty.l1_ratio)
        if terms.kernel._has_weights:
            features, self._columns = float_points(terms)
            rows = term_rows(terms, features, terms.intercept.scaling)
        else:
            rows = term_rows(terms, self._factor(), 0)
        is_paid = np.arange(rows.shape[1]) < rows.shape[1] - len(terms.offsets)
        target, cost = terms.target(approximate), terms.cost(approximate)
        return Form(rows, target, cost, terms.loss, ratio * is_paid, (1 - ratio) * is_paid)

    def _factor(self) -> Floats:
        """Features whose dot products are the kernel, with a penalised b's share."""
        from scipy.linalg.lapack import dpstrf

        size = len(self.terms)
        purpose = f"The logistic loss with a kernel, on {size:,} rows,"
        memory.require(32 * size**2, purpose, "Use fewer rows.")
        gram = GramProgram(self.terms, self.gram).K
        factor, order, rank, _ = dpstrf(gram, tol=1e-16 * gram.diagonal().max(), lower=True)
        return np.tril(factor)[np.argsort(order), : max(rank, 1)] * bool(rank)

    def _witness(self, answer: Answer) -> Witness:
        terms, alpha = self.terms, np.nan_to_num(answer.alpha)
        if not terms.kernel._has_weights or (is_wide(terms.X) and not terms.penalty.is_sparse):
            return Witness(alpha)
        v, w = np.nan_to_num(answer.v), np.zeros(terms.X.shape[1])
        w[self._columns] = v if terms.intercept.is_absent else v[:-1]
        return Witness(alpha, w, float(v[-1] * nearest(terms.intercept.scaling)))


def term_rows(terms: Terms, features: FloatMatrix, scaling: Fraction | int) -> FloatMatrix:
    """For each term, its sign times its features. A b is the last of them."""
    if scaling or terms.offsets:
        features = with_columns(features, nearest(scaling or 1))
    rows = features[terms.point] if terms.two_sided else features
    signed = rows * terms.sign[:, None]
    return signed if isinstance(signed, np.ndarray) else signed.tocsr()


def _by_columns(form: Form) -> Iterator[Answer]:
    """A column is taken in where its sum exceeds its L1 penalty, so that 0 is not best for it."""
    v = np.zeros(len(form.l1))
    if len(v) <= FEW_COLUMNS or not form.l1.any():
        yield from form.answers(v)
        return
    columns = np.union1d(np.flatnonzero(form.l1 == 0), np.argsort(-abs(form.cost @ form.rows))[:20])
    for round_ in count():
        for answer in form.on(columns).answers(v[columns]):
            v = np.zeros_like(v)
            v[columns] = answer.v
            excess = abs(answer.alpha @ form.rows) - form.l1
            is_spare, excess[columns] = excess[columns] < -0.2 * form.l1[columns], 0
            if answer.doubt < 1e-2 and excess.max() > 1e-11 + answer.doubt**0.5:
                break
            yield answer._replace(v=v)
        else:
            return
        wanted = np.argsort(-excess)[: np.count_nonzero(excess > 0)]
        # Columns leave only in the early rounds, so that the later ones cannot go in a circle.
        kept = columns[~is_spare] if round_ < 20 else columns
        columns = np.union1d(kept, wanted[: max(FEW_COLUMNS, len(kept)) // 2])
