"""The L1 and elastic-net penalties, and the logistic loss. A kernel is factored into features."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice

import numpy as np

from refsvm._runtime import memory
from refsvm._runtime.blocks import slices
from refsvm._solvers.curvature import Rows
from refsvm._solvers.exact_newton import refined
from refsvm._solvers.points import float_points
from refsvm._solvers.program import float_gram
from refsvm._solvers.proximal_newton import FORMS, Answer, Form
from refsvm._solvers.route import Route
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.sparse import is_wide, with_columns
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.terms import Terms


class PrimalRoute(Route):
    _latest: Answer | None = None
    _columns: Indices | slice = slice(None)
    _origin: Floats | None = None

    @staticmethod
    def accepts(terms: Terms) -> bool:
        return terms.loss in FORMS and not terms.intercept.has_price

    def witnesses(self) -> Iterator[Witness]:
        form = self.form()
        for answer in form.answers(self._weights(form)):
            self._latest = answer
            if not answer.doubt:
                yield self.witness(answer)
        if self._latest is not None and self._latest.doubt:
            yield self.witness(self._latest)

    def latest(self) -> Witness | None:
        return None if self._latest is None else self.witness(self._latest)

    def precise(self, start: Witness | None, rtol: Fraction) -> Iterator[Witness]:
        """Each witness in floats has its own guess at which weights and multipliers are 0."""
        for rough in islice(self.witnesses(), 0, 6, 2):
            yield from [rough] if rough.w is None else refined(self.terms, rough)

    def form(self) -> Form:
        terms, rows, ratio = self.terms, self._rows(), nearest(self.terms.penalty.l1_ratio)
        width = rows.X.shape[1]
        is_paid = np.tile(np.arange(width) < width - len(terms.offsets), rows.classes)
        target, cost = terms.target(approximate), terms.cost(approximate)
        return self._form_on(rows, target, cost, ratio * is_paid, (1 - ratio) * is_paid)

    def _weights(self, form: Form) -> Floats:
        """The guess as the form's v, or else 0."""
        v, intercept = np.zeros((form.rows.classes, form.rows.X.shape[1])), self.terms.intercept
        if self.start is None or self.start.w is None:
            return v.ravel()
        w = np.atleast_2d(approximate(self.start.w))[:, self._columns]
        v[:, : w.shape[1]] = w
        if not intercept.is_absent:
            b = approximate(np.asarray(self.start.b).ravel())
            v[:, -1] = b if self._origin is None else b + w @ self._origin
            v[:, -1] /= nearest(intercept.scaling or 1)
        return form.better_than_zero(v.ravel())

    def _form_on(self, rows: Rows, *parts: Floats) -> Form:
        return FORMS[self.terms.loss](rows, *parts)

    def _rows(self) -> Rows:
        if not self.terms.kernel._has_weights:
            return Rows(self._factor())
        features, self._columns, self._origin = float_points(self.terms)
        return Rows(term_rows(self.terms, features))

    def _factor(self) -> Floats:
        """Term rows whose dot products are the kernel. All of it is done in the kernel's matrix."""
        from scipy.linalg.lapack import dpstrf

        terms, size = self.terms, len(self.terms)
        purpose = f"The logistic loss with a kernel, on {size:,} rows,"
        memory.require(24 * size**2, purpose, "Use fewer rows.")
        gram = float_gram(terms, self.gram)
        least = 1e-16 * gram.diagonal().max()
        factor, order, rank, _ = dpstrf(gram.T, tol=least, overwrite_a=True)
        rows, places = factor.T, np.argsort(order)
        for columns in slices(rank, 256):
            rows[:, columns] = np.tril(rows[:, columns], -columns.start)[places]
        rows[:, rank:] = 0
        if terms.offsets:
            # Under a free b the kernel is centred, so that its last direction is rounding alone.
            rank = min(max(rank, 1), size - 1) + 1
            rows[:, rank - 1] = 1
        rows *= terms.sign[:, None]
        return rows[:, : max(rank, 1)]

    def witness(self, answer: Answer) -> Witness:
        terms, alpha = self.terms, np.nan_to_num(answer.alpha)
        if not terms.kernel._has_weights or (is_wide(terms.X) and not terms.penalty.is_sparse):
            return Witness(alpha)
        v, w = np.nan_to_num(answer.v), np.zeros(terms.X.shape[1])
        w[self._columns] = v if terms.intercept.is_absent else v[:-1]
        return Witness(alpha, w, float(v[-1] * nearest(terms.intercept.scaling)))


def with_intercept(terms: Terms, features: FloatMatrix) -> FloatMatrix:
    """A b is the weight of one more column, which comes last."""
    if terms.intercept.is_absent:
        return features
    return with_columns(features, nearest(terms.intercept.scaling or 1))


def term_rows(terms: Terms, features: FloatMatrix) -> FloatMatrix:
    """For each term, its sign times its features."""
    features = with_intercept(terms, features)
    rows = features[terms.point] if terms.two_sided else features
    signed = rows * terms.sign[:, None]
    return signed if isinstance(signed, np.ndarray) else signed.tocsr()
