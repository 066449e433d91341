"""The linear map from a model's weights to the margins of its terms.

Each term has a multiplier alpha. Its *bend* is how fast alpha falls as its margin rises, which is
the second derivative of its loss. A *tie* is one way in which the multipliers that bend can move.
`Rows` has one term for each row, and `ClassRows` has a group of terms, one for each class.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from refsvm._runtime import job
from refsvm._runtime.blocks import on_threads, slices
from refsvm._solvers.linear_algebra import Operator, factored, submatrix, weighted_squares
from refsvm._trusted.arithmetic.arrays import Flags, FloatMatrix, Floats, Indices
from refsvm._trusted.arithmetic.sparse import dense, is_dense, row_squares

OUTSIZED = 20
"""A column is outsized if it is this many times as large as a third of all columns."""

SPARSE_COST = 30
"""One step of a sparse product, or of a pass over memory, takes as long as so many of BLAS's."""


def column_sizes(X: FloatMatrix) -> Floats:
    """About the root mean square of each column's nonzero entries."""
    if isinstance(X, np.ndarray):
        sample = X[:: 1 + len(X) // 256]
        squares, counts = (sample * sample).sum(axis=0), (sample != 0).sum(axis=0)
    else:
        squares = np.bincount(X.indices, X.data**2, X.shape[1])
        counts = np.bincount(X.indices, minlength=X.shape[1])
    return np.sqrt(squares / np.maximum(counts, 1))


def column_excess(sizes: Floats) -> Floats:
    """For an outsized column, how many times larger it is than a usual one; for the others, 1."""
    used = np.sort(sizes[sizes > 0])
    excess = sizes / used[len(used) // 3] if len(used) else sizes
    return np.where((excess > OUTSIZED) & (sizes > 1), np.minimum(excess, sizes), 1.0)


def square_cost(count: float, width: float, entries: float) -> float:
    """Roughly the operations of X' X, for an X of that shape with so many entries."""
    if entries >= count * width:
        return entries * width
    return SPARSE_COST * 4 * (entries**2 / count + width**2)


@dataclass(frozen=True)
class Rows:
    """The margins are sign * (X v), where v has a weight for each column."""

    X: FloatMatrix
    sign: Floats
    excess: Floats
    """For each column, how far it is outsized."""
    classes: int = 1
    """How many weights there are for each column, and how many terms for each row."""

    def on_columns(self, columns: Indices) -> Self:
        return type(self)(self.X[:, columns], self.sign, self.excess[columns], self.classes)

    def on_rows(self, rows: Indices) -> Self:
        return type(self)(self.X[rows], self.sign[rows], self.excess, self.classes)

    def times(self, v: Floats) -> Floats:
        X = self.X
        if not isinstance(X, np.ndarray) or X.size < 2**22:
            return self.sign * (X @ v)
        parts = on_threads(lambda rows: X[rows] @ v, slices(len(X), len(X) // 8 + 1))
        return self.sign * np.concatenate(parts)

    def sums(self, alpha: Floats) -> Floats:
        """The transpose of `times`, which gives the weights that the multipliers stand for."""
        return self._transposed @ (self.sign * alpha)

    def running_sums(self, alpha: Floats) -> Floats:
        """The same, from the sums of the last call if only a few multipliers have changed since."""
        if self.X.size < 2**18:
            return self.sums(alpha)
        before, total = self._last or (0 * alpha, 0.0)
        changed = np.flatnonzero(np.atleast_2d(alpha != before).any(axis=0))
        if len(changed) > len(self.sign) / 6 or abs(before).max() > 4 * abs(alpha).max():
            total = self.sums(alpha)
        else:
            total = total + self.on_rows(changed).sums(alpha[..., changed] - before[..., changed])
        self._last[:] = alpha, total
        return total

    def lengths(self) -> Floats:
        """Each row's squared length, with the outsized columns brought to the usual size."""
        if self.excess.max() == 1:
            return row_squares(self.X)
        if isinstance(self.X, np.ndarray):
            return np.einsum("ij,ij,j->i", self.X, self.X, self.excess**-2)
        return self.X.power(2) @ self.excess**-2

    def middle(self, least: Floats, most: Floats) -> Floats:
        """Multipliers that are well inside a box."""
        return least / 2 + most / 2

    def farthest(self, rise: Floats, least: Floats, most: Floats) -> float:
        """The greatest alpha . rise in a box."""
        return float(np.maximum(least * rise, most * rise).sum())

    def levelled(self, wanted: Floats, least: Floats) -> Floats:
        """Values that need only be clipped to the box to be the nearest feasible multipliers."""
        return wanted

    def repaired(self, bend: Floats, alpha: Floats) -> Floats:
        """Multipliers that meet their row's equality, if it has one. Those that bend are moved."""
        return alpha

    def relative(self, weight: Floats, rise: Floats) -> Floats:
        """A rise in the margins, less any part that the loss cannot see."""
        return rise

    def centred(self, step: Floats) -> Floats:
        """A step in the weights, less any part that the loss cannot see."""
        return step

    def clearance(self, distance: Floats) -> Floats:
        """How far each row is from having a tie, given how far each term is from bending."""
        return distance

    def bending(self, bend: Floats) -> Indices:
        """The rows that have a tie."""
        return bend.nonzero()[0]

    def ties(self, bend: Floats | Flags) -> int:
        return int(np.count_nonzero(bend))

    def bent(self, bend: Floats, rise: Floats) -> Floats:
        """How much the multipliers fall when the margins rise."""
        return bend * self.relative(bend, rise)

    def diagonal(self, bend: Floats) -> Floats:
        """That of `squares`."""
        if isinstance(self.X, np.ndarray):
            return np.einsum("i,ij,ij->j", bend, self.X, self.X)
        return self.X.power(2).T @ bend

    def squares(self, bend: Floats) -> Floats:
        """The Hessian of the loss, in the weights."""
        return weighted_squares(self.X, np.sqrt(bend))

    def squares_cost(self, ties: int) -> float:
        """Roughly the operations of `squares`, with so many ties."""
        count, width = self.X.shape
        return square_cost(ties, width, self.X.size * ties / max(count, 1))

    def by_ties(self, gram: Floats, bend: Floats) -> Operator:
        """The inverse of Q + diag(1 / bend), where Q is the Gram matrix with the terms' signs.

        Every row must have a tie. `gram` is overwritten.
        """
        gram.flat[:: len(gram) + 1] += 1 / bend
        solve = factored(gram)
        return lambda rise: self.sign * solve(self.sign * rise)

    @cached_property
    def is_full(self) -> bool:
        """Whether hardly an entry is 0, so that no column rests on a few rows."""
        sample = self.X[:: 1 + len(self.sign) // 32]
        return is_dense(sample) and bool((sample != 0).mean(axis=0).min() > 0.5)

    @cached_property
    def _transposed(self) -> FloatMatrix:
        return self.X.T

    @cached_property
    def _last(self) -> list[Floats]:
        return []


class ClassRows(Rows):
    """The margins are minus the scores of the classes. The weights of one class follow another's.

    Margins and multipliers have a line for each class, and a row's multipliers sum to 0. So its
    loss is the same if one number is added to all of its margins. The second derivative of that
    loss is diag(bend) - bend bend' / sum(bend).
    """

    def times(self, v: Floats) -> Floats:
        return np.ascontiguousarray(-v.reshape(self.classes, -1) @ self._transposed)

    def sums(self, alpha: Floats) -> Floats:
        return -(alpha @ self.X).ravel()

    def middle(self, least: Floats, most: Floats) -> Floats:
        """Each multiplier of a row goes the same share of the way from its least to its most."""
        return self.repaired(most - least, least)

    def farthest(self, rise: Floats, least: Floats, most: Floats) -> float:
        """Each row fills its steepest classes first, and the last one sets the level of all."""
        order, every = np.argsort(-rise, axis=0), np.arange(rise.shape[1])
        is_short = (most - least)[order, every].cumsum(axis=0) < -least.sum(axis=0)
        level = rise[order[is_short[:-1].sum(axis=0), every], every]
        return super().farthest(rise - level, least, most)

    def levelled(self, wanted: Floats, least: Floats) -> Floats:
        """One level is taken off each row, such that what is left above the least sums to 0."""
        wanted, counts = wanted - wanted.max(axis=0), np.arange(1, self.classes + 1)[:, None]
        ranked = np.sort(wanted - least, axis=0)[::-1]
        rough = ((ranked.cumsum(axis=0) + least.sum(axis=0)) / counts).max(axis=0)
        # The level is found again from the classes that are used, which keeps its digits.
        is_used = wanted - least >= np.minimum(rough, ranked[0])
        return wanted - np.where(is_used, wanted, least).sum(axis=0) / is_used.sum(axis=0)

    def repaired(self, bend: Floats, alpha: Floats) -> Floats:
        return alpha - _shares(bend) * alpha.sum(axis=0)

    def relative(self, weight: Floats, rise: Floats) -> Floats:
        """Each row's weighted mean is taken off twice, since a huge bend magnifies its rounding."""
        total = weight.sum(axis=0).clip(1e-300)
        for _ in range(2):
            rise = rise - np.einsum("ki,ki->i", weight, rise) / total
        return rise

    def centred(self, step: Floats) -> Floats:
        by_class = step.reshape(self.classes, -1)
        return (by_class - by_class.mean(axis=0)).ravel()

    def clearance(self, distance: Floats) -> Floats:
        """A tie takes two classes, so the second nearest one counts."""
        return np.partition(distance, 1, axis=0)[1]

    def bending(self, bend: Floats) -> Indices:
        return np.flatnonzero(np.count_nonzero(bend, axis=0) > 1)

    def ties(self, bend: Floats | Flags) -> int:
        return int(np.count_nonzero(bend) - np.count_nonzero(bend.any(axis=0)))

    def diagonal(self, bend: Floats) -> Floats:
        shares = _shares(bend)
        # The others' share is summed where taking it from 1 would cancel.
        others = np.where(shares > 0.5, (shares * (shares <= 0.5)).sum(axis=0), 1 - shares)
        return (bend * others @ (self.X * self.X)).ravel()

    def squares(self, bend: Floats) -> Floats:
        """Each pair of classes adds bend_a bend_b / sum(bend) times a squared difference."""
        count, width, shares = self.classes, self.X.shape[1], _shares(bend)
        blocks = np.zeros((count, width, count, width))
        for a in range(count - 1):
            rows = np.flatnonzero((bend[a] > 0) & bend[a + 1 :].any(axis=0))
            for part in slices(len(rows), max(256, 2**17 // (count * width))):
                X = dense(self.X[rows[part]])
                weight = (bend[a + 1 :, rows[part]] * shares[a, rows[part]]).T
                pairs = X.T @ (weight[:, :, None] * X[:, None]).reshape(len(X), -1)
                blocks[a, :, a + 1 :] -= pairs.reshape(width, -1, width)
            blocks[a + 1 :, :, a] = blocks[a, :, a + 1 :].transpose(1, 0, 2)
            job.checkpoint()
        for a in range(count):
            blocks[a, :, a] = -blocks[a].sum(axis=1)
        return blocks.reshape(count * width, -1)

    def squares_cost(self, ties: int) -> float:
        width = self.X.shape[1]
        return ties * self.classes * width * (width + SPARSE_COST)

    def by_ties(self, gram: Floats, bend: Floats) -> Operator:
        """A tie is between the class of a row's greatest bend and another, and is one unknown."""
        top, classes = bend.argmax(axis=0), np.arange(self.classes)[:, None]
        rows, rivals = np.nonzero(((bend > 0) & (classes != top)).T)
        ways = 1.0 * (classes == rivals) - (classes == top[rows])
        matrix = submatrix(gram, rows, rows)
        matrix *= ways.T @ ways
        first, second = np.nonzero(rows[:, None] == rows)
        matrix[first, second] += 1 / bend[top[rows[first]], rows[first]]
        matrix[np.diag_indices(len(rows))] += 1 / bend[rivals, rows]
        solve = factored(matrix)

        def change(rise: Floats) -> Floats:
            moves = np.zeros(bend.shape)
            moves[rivals, rows] = solve(rise[rivals, rows] - rise[top[rows], rows])
            return moves - (classes == top) * moves.sum(axis=0)

        return change


def _shares(values: Floats) -> Floats:
    return values / values.sum(axis=0).clip(1e-300)
