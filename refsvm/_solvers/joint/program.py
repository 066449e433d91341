"""The program that every Crammer-Singer solver takes. Arrays have a row for each class."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from refsvm._solvers import tuning
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Flags, Floats, Indices, Matrix, Numbers
from refsvm._trusted.arithmetic.exact_tier import read_rows
from refsvm._trusted.arithmetic.sparse import dense, on_used_columns, with_columns
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations import CrammerSinger


@dataclass(frozen=True, eq=False)
class JointProgram:
    """min |start + c X|^2 / 2 + sum(c * margins), over c = cost * own - alpha.

    A point's alphas are at least 0, are 0 where they are not allowed, and sum to its cost. So its
    c sum to 0. Solvers keep c, since cost - alpha would lose the digits of an alpha at a large C.
    """

    X: Matrix
    """A penalised intercept's feature is the last column."""
    cost: Numbers
    is_own: Flags
    is_allowed: Flags
    start: Numbers
    margin: int
    """What a row must lead by."""

    @property
    def caps(self) -> Numbers:
        """c at alpha = 0."""
        return self.cost * self.is_own.astype(int)

    @property
    def margins(self) -> Indices:
        return self.margin * ~self.is_own

    def on_rows(self, rows: Indices, c: Numbers) -> Self:
        """The program for some rows, with the c of all others held where they are."""
        held = c.copy()
        held[:, rows] = 0
        return replace(
            self,
            X=self.X[rows],
            cost=self.cost[rows],
            is_own=self.is_own[:, rows],
            is_allowed=self.is_allowed[:, rows],
            start=self.start + held @ self.X,
        )


class Round(NamedTuple):
    """Where a solver in floats has got to."""

    c: Floats
    W: Floats
    gap: float
    size: float
    """Half the squared length of the W that c sums to."""
    misfit: float
    """About the tolerance at which c proves that W meets the kkt rule."""


class Layout:
    """Between a problem and its program, in floats or in rationals. Unused columns are dropped."""

    def __init__(self, problem: CrammerSinger, is_exact: bool) -> None:
        terms, count = problem._rows, len(problem.classes)
        self.read = exact.rationals if is_exact else exact.approximate
        X, self.width = terms.points, terms.X.shape[1]
        self.used = np.arange(self.width)
        if not isinstance(X, np.ndarray) and X.nnz:
            self.used, (X,) = on_used_columns(X)
        X = read_rows(X) if is_exact else exact.approximate(X)
        X = dense(X) if X.shape[0] * X.shape[1] <= tuning.current.few_entries else X
        self.scaling = self.read(exact.objects([terms.intercept.scaling]))[0]
        X = with_columns(X, self.scaling) if self.scaling else X
        is_own = problem._own == np.arange(count)[:, None]
        start = self.read(np.zeros((count, X.shape[1])))
        self.program = JointProgram(X, terms.cost(self.read), is_own, is_own | True, start, 1)

    def weights(self, w: Numbers, b: Numbers) -> Numbers:
        """A model's w and b, as the program's W."""
        W = self.read(w[:, self.used])
        return np.column_stack([W, self.read(b) / self.scaling]) if self.scaling else W

    def witnesses(self, c: Numbers, W: Numbers, rest: Numbers | None = None) -> list[Witness]:
        """`rest` has the weights of the unused columns, if they are not 0."""
        w = np.array(self.read(np.zeros((len(W), self.width)) if rest is None else rest))
        w[:, self.used] = W[:, : len(self.used)]
        alpha, b = np.where(self.program.is_own, 0 * c, 0 - c), W[:, -1] * self.scaling
        if W.dtype == object:
            alpha, w, b = map(exact.fractions, (alpha, w, b))
        else:  # Floats may have overflowed. Any witness is sound, but it must hold numbers.
            alpha, w, b = (np.nan_to_num(each) for each in (alpha, w, b))
        return [Witness(*each) for each in zip(alpha, w, b.tolist(), strict=True)]
