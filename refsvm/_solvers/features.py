"""The training rows as explicit features, and the way between a program's weights and a witness."""

from functools import cached_property
from typing import cast

import numpy as np

from refsvm._solvers import tuning
from refsvm._solvers.program import Iterate, LogisticProgram, Program, SoftmaxProgram
from refsvm._solvers.rows import ClassRows, Rows, column_excess, column_sizes
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices, Numbers, Rationals
from refsvm._trusted.arithmetic.exact_tier import read_rows
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.sparse import (
    is_dense,
    is_wide,
    narrowed,
    on_used_columns,
    with_columns,
)
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.groups import Softmax
from refsvm._trusted.formulations.losses import LogisticLoss
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels.space import centre_of

PROGRAMS: dict[type, type[Program]] = {LogisticLoss: LogisticProgram, Softmax: SoftmaxProgram}
"""The losses that a plain `Program` cannot state."""


def suits_features(terms: Terms) -> bool:
    """Whether the kernel is linear, and the Gram matrix is not the better way to hold the rows."""
    if not terms.kernel._has_weights:
        return False
    points, count = terms.points, len(terms.live)
    if isinstance(points, np.ndarray):
        is_tall = points.shape[1] <= count
    else:
        is_tall = count > 1000 or len(np.unique(points.indices)) <= count
    if is_tall or points.dtype == object:
        return is_tall
    # In a Gram matrix, an outsized column would take away the digits of the others.
    return bool(column_excess(column_sizes(narrowed(points)[0])).max() > 1)


def term_rows(terms: Terms, points: FloatMatrix, origin: Floats | None = None) -> Rows:
    """A row for each term, less the origin. A penalised b is one more column, as is each offset."""
    more: list[Floats | float] = [
        np.where(each.covers(terms.sign), 1.0, 0) for each in terms.offsets
    ]
    more += [nearest(terms.intercept.scaling)] * bool(terms.intercept.scaling)
    count, width = points.shape
    if not more and origin is None and len(terms) == count:
        X = points
    elif is_dense(points):
        # The rows are written once, straight into their places, since they may fill the memory.
        X = np.empty((len(terms), width + len(more)))
        X.reshape(-1, count, X.shape[1])[..., :width] = points
        X[:, width:] = with_columns(X[:, :0], *more)
        if origin is not None:
            X[:, :width] -= origin
    else:
        X = with_columns(points[terms.point], *more)
    sizes = column_sizes(X)
    sizes[len(sizes) - len(terms.offsets) :] = 0
    if terms.y.ndim > 1:
        return ClassRows(X, terms.sign, column_excess(sizes), len(terms.y))
    return Rows(X, terms.sign, column_excess(sizes))


def program_on(terms: Terms, rows: Rows) -> Program:
    return PROGRAMS.get(type(terms.loss), Program).of(terms, rows, rows.lengths())


class Features:
    """The live rows in floats, without the columns that they do not use."""

    def __init__(self, terms: Terms) -> None:
        self.terms, points = terms, approximate(terms.points)
        if is_dense(points):
            self.columns: Indices = np.arange(points.shape[1])
        else:
            used, (points,) = on_used_columns(points)
            self.columns = used if len(used) else np.arange(1)
            entries, sizes = points.shape[0] * points.shape[1], tuning.current
            if entries <= sizes.few_entries or points.nnz >= sizes.dense_enough * entries:
                points = points.toarray()
        may_move = terms.kernel._is_radial or (
            terms.intercept.is_balanced and terms.kernel._has_weights
        )
        self._points, self.origin = points, centre_of(points) if may_move else None
        """The rows are moved by `origin`, if that leaves the problem as it is."""

    @property
    def points(self) -> FloatMatrix:
        return self._points if self.origin is None else self._points - self.origin

    @cached_property
    def program(self) -> Program:
        """That of the linear kernel."""
        return program_on(self.terms, term_rows(self.terms, self._points, self.origin))

    def exact_rows(self, kept: Indices | None = None) -> Rationals:
        """The program's X, or some of its columns, in fractions and with no rounding."""
        kept = np.arange(self.program.rows.X.shape[1]) if kept is None else kept
        own, terms = kept[kept < len(self.columns)], self.terms
        rows = exact.rationals(read_rows(terms.points[:, self.columns[own]]))
        if self.origin is not None:
            rows = rows - exact.rationals(self.origin[own])
        if len(own) < len(kept):
            rows = np.c_[rows, np.full(len(rows), exact.rational(terms.intercept.scaling or 1))]
        return rows[terms.point]

    def witness(self, alpha: Numbers, v: Numbers) -> Witness:
        """The weights are put back in the problem's own columns. They may be fractions."""
        terms, has_classes, scaling = self.terms, alpha.ndim > 1, self.terms.intercept.scaling
        alpha, lines = _plain(alpha), _plain(v).reshape(len(alpha) if has_classes else 1, -1)
        if is_wide(terms.X) and not (has_classes or terms.penalty.is_sparse):
            return Witness(alpha)
        used = lines[:, : len(self.columns)]
        w = cast(Numbers, np.zeros((len(lines), terms.X.shape[1]), lines.dtype))
        w[:, self.columns] = used
        if has_classes and terms.offsets:
            return Witness(alpha, w, self._free_intercepts(used, lines[:, -1:]))
        b = lines[:, -1:] * np.array(scaling if v.dtype == object else nearest(scaling))
        return Witness(alpha, w, b) if has_classes else Witness(alpha, w[0], b.item())

    def iterate(self, witness: Witness) -> Iterate:
        """The reverse of `witness`. If that has no w, it is the one that alpha sums to."""
        program, intercept = self.program, self.terms.intercept
        alpha = approximate(witness.alpha).clip(program.least, program.most)
        if witness.w is None:
            return Iterate(alpha, program.rows.sums(alpha) * program.ridge)
        w = np.atleast_2d(approximate(witness.w))[:, self.columns]
        b = approximate(np.asarray(witness.b).ravel())
        b = b if self.origin is None else b + w @ self.origin
        v = np.empty((len(w), program.rows.X.shape[1]))
        v[:, : w.shape[1]], v[:, w.shape[1] :] = w, b[:, None] / nearest(intercept.scaling or 1)
        return Iterate(alpha, v.ravel())

    def _free_intercepts(self, w: Numbers, b: Numbers) -> Numbers:
        """From those about the `origin`, the ones about 0. They sum to 0."""
        if self.origin is not None:
            # At a large offset in the data, only fractions keep the digits of f.
            shift = exact.matmul(exact.rationals(w), exact.rationals(self.origin))[:, None]
            b = exact.fractions(exact.rationals(b) - shift)
            b = b if w.dtype == object or abs(shift).max() > 1000 else approximate(b)
        return b - b.sum() / len(b)


def _plain(values: Numbers) -> Numbers:
    """Numbers as a witness holds them: Python's fractions, or finite floats."""
    return exact.fractions(values) if values.dtype == object else np.nan_to_num(approximate(values))
