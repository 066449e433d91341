"""The linear map from a model's weights to its loss's arguments, and the loss's Hessian."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self, TypeAlias

import numpy as np

from refsvm._runtime import job
from refsvm._runtime.blocks import slices
from refsvm._solvers.linear_systems import (
    SPARSE_COST,
    Solver,
    by_scale,
    conjugate_gradients,
    factored,
    weighted_squares,
)
from refsvm._solvers.points import column_excess, column_sizes, submatrix
from refsvm._trusted.arithmetic.arrays import Flags, FloatMatrix, Floats, Indices
from refsvm._trusted.arithmetic.sparse import dense, is_dense

Newton: TypeAlias = Callable[[Floats, Floats], tuple[Floats, Floats]]

WIDEST = 5000
"""No larger matrix is factored."""

FEW_PRODUCTS = 6
"""A factorisation that costs no more than so many products with the Hessian is made at once."""


@dataclass(frozen=True)
class Rows:
    """One value for each row of X, from one weight for each column.

    Each value has a multiplier alpha, and the loss's second derivative there is its `bend`.
    """

    X: FloatMatrix

    @property
    def classes(self) -> int:
        """How many weights there are for each column."""
        return 1

    def on_columns(self, columns: Indices) -> Self:
        return replace(self, X=self.X[:, columns])

    def on_rows(self, rows: Indices) -> Self:
        return replace(self, X=self.X[rows])

    def times(self, v: Floats) -> Floats:
        return self.X @ v

    def sums(self, alpha: Floats) -> Floats:
        """The transpose of `times`."""
        return self._transposed @ alpha

    def box(self, cost: Floats) -> tuple[Floats, Floats]:
        """The least and the greatest multipliers under the hinge."""
        return np.zeros(len(cost)), cost

    def middle(self, least: Floats, most: Floats) -> Floats:
        """Multipliers that are well inside a box."""
        return least / 2 + most / 2

    def farthest(self, rise: Floats, least: Floats, most: Floats) -> float:
        """The greatest alpha . rise in a box."""
        return float(np.maximum(least * rise, most * rise).sum())

    def repair(self, bend: Floats, alpha: Floats) -> Floats:
        """The change that makes each row's multipliers meet their equality, if they have one."""
        return np.zeros(len(alpha))

    def centred(self, step: Floats) -> Floats:
        """A step in the weights, less any part that the loss cannot see."""
        return step

    def bending(self, bend: Floats) -> Indices:
        """The rows that count in the Hessian."""
        return np.flatnonzero(bend)

    def bent(self, bend: Floats, rise: Floats) -> Floats:
        """How much the multipliers fall when the values rise."""
        return bend * rise

    def diagonal(self, bend: Floats) -> Floats:
        if isinstance(self.X, np.ndarray):
            return np.einsum("i,ij,ij->j", bend, self.X, self.X)
        return self.X.power(2).T @ bend

    def squares(self, bend: Floats) -> Floats:
        """The Hessian of the loss."""
        return weighted_squares(self.X, np.sqrt(bend))

    def squares_cost(self, bend: Floats) -> float:
        """Roughly the operations of `squares`."""
        (count, width), entries = self.X.shape, float(self.X.size)
        if is_dense(self.X):
            return entries * width
        return SPARSE_COST * 4 * (entries**2 / max(count, 1) + width**2)

    def ties(self, bend: Floats) -> int:
        """At least the rank of the Hessian."""
        return int(np.count_nonzero(bend))

    def by_ties(self, bend: Floats) -> Solver:
        """From a rise, the change of alpha that is `bent` by what is left of that rise.

        What is left is the rise less the values of the sums of that change.
        """
        raise NotImplementedError

    @cached_property
    def _transposed(self) -> FloatMatrix:
        return self.X.T


@dataclass(frozen=True)
class ClassRows(Rows):
    """Minus the score of each class at each row. The weights of one class follow another's.

    Values and multipliers have a line for each class, and a row's multipliers sum to 0. Its loss
    is the same if one number is added to all of its values. The second derivative of that loss is
    diag(bend) - bend bend' / sum(bend).
    """

    is_own: Flags

    @property
    def classes(self) -> int:
        return len(self.is_own)

    def on_rows(self, rows: Indices) -> Self:
        return replace(self, X=self.X[rows], is_own=self.is_own[:, rows])

    def times(self, v: Floats) -> Floats:
        return np.ascontiguousarray(-v.reshape(self.classes, -1) @ self._transposed)

    def sums(self, alpha: Floats) -> Floats:
        return -(alpha @ self.X).ravel()

    def box(self, cost: Floats) -> tuple[Floats, Floats]:
        return -cost * self.is_own, cost * ~self.is_own

    def middle(self, least: Floats, most: Floats) -> Floats:
        """Each multiplier of a row goes the same share of the way from its least to its most."""
        return least - _shares(most - least) * least.sum(axis=0)

    def farthest(self, rise: Floats, least: Floats, most: Floats) -> float:
        """Each row fills its steepest classes first, and the last one sets the level of all."""
        order, every = np.argsort(-rise, axis=0), np.arange(rise.shape[1])
        is_short = (most - least)[order, every].cumsum(axis=0) < -least.sum(axis=0)
        level = rise[order[is_short[:-1].sum(axis=0), every], every]
        return super().farthest(rise - level, least, most)

    def repair(self, bend: Floats, alpha: Floats) -> Floats:
        return -_shares(bend) * alpha.sum(axis=0)

    def centred(self, step: Floats) -> Floats:
        by_class = step.reshape(self.classes, -1)
        return (by_class - by_class.mean(axis=0)).ravel()

    def bending(self, bend: Floats) -> Indices:
        return np.flatnonzero(np.count_nonzero(bend, axis=0) > 1)

    def bent(self, bend: Floats, rise: Floats) -> Floats:
        """The mean is taken off twice, since a huge bend would multiply its rounding."""
        total = bend.sum(axis=0).clip(1e-300)
        for _ in range(2):
            rise = rise - np.einsum("ki,ki->i", bend, rise) / total
        return bend * rise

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

    def squares_cost(self, bend: Floats) -> float:
        width = self.X.shape[1]
        return self.ties(bend) * self.classes * width * (width + SPARSE_COST)

    def ties(self, bend: Floats) -> int:
        return int(np.count_nonzero(bend) - np.count_nonzero(bend.any(axis=0)))

    def by_ties(self, bend: Floats) -> Solver:
        """A tie is between the class of a row's greatest bend and another, and is one unknown."""
        top, classes = bend.argmax(axis=0), np.arange(self.classes)[:, None]
        rows, rivals = np.nonzero(((bend > 0) & (classes != top)).T)
        ways = 1.0 * (classes == rivals) - (classes == top[rows])
        matrix = submatrix(dense(self.X @ self._transposed), rows, rows)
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


class Curvature:
    """The Hessian of the loss, plus diag(ridge)."""

    _used: Indices | slice = slice(None)

    def __init__(self, rows: Rows, bend: Floats, ridge: Floats) -> None:
        self._given = rows, bend
        if len(used := rows.bending(bend)) < 0.7 * bend.shape[-1] and rows.X.size > 5000:
            self._used, rows, bend = used, rows.on_rows(used), bend[..., used]
        self.rows, self.bend, self.ridge = rows, bend, ridge
        size = len(ridge)
        self._product = SPARSE_COST * rows.X.size * (1.8 + rows.classes / 5) + 3e6
        self._cost = rows.squares_cost(bend) + size**3 / 2 if size <= WIDEST else np.inf
        self._is_formed = self._cost <= FEW_PRODUCTS * self._product
        self.factor: Solver | None = None
        """The inverse, once `solver` has had to find it."""
        self.work = 0.0
        """Roughly the operations that have gone into products and into `solved_on`."""

    def times(self, step: Floats) -> Floats:
        if self._is_formed and (cost := SPARSE_COST * len(step) ** 2 / 2) < self._product:
            self.work += cost + 1e6
            return self._squares @ step + self.ridge * step
        self.work += self._product
        return self.rows.sums(self.rows.bent(self.bend, self.rows.times(step))) + self.ridge * step

    @cached_property
    def diagonal(self) -> Floats:
        own = self._squares.diagonal() if self._is_formed else self.rows.diagonal(self.bend)
        return own + self.ridge

    def solver(
        self, more: Floats | float = 0.0, accuracy: float = 0.0, earlier: Solver | None = None
    ) -> Solver:
        """With `more` on the diagonal. A weight on which nothing bends is left where it is.

        Conjugate gradients get as long as a factorisation would take, and then that is made. They
        are helped by the `earlier` factor of a similar matrix. An `accuracy` of 0 is for interior
        points, whose matrices suit them badly.
        """
        is_plain = bool(np.all(self.ridge + more == 1))
        by_ties = self._cost_by_ties() if is_plain and len(self.ridge) > 200 else np.inf
        allowed = min(self._cost, by_ties) / self._product

        @cache
        def factor() -> Solver:
            if by_ties < self._cost:
                change = self.rows.by_ties(self.bend)
                return lambda right: right - self.rows.sums(change(self.rows.times(right)))
            matrix, diagonal = self._squares.copy(), self._squares.diagonal() + self.ridge + more
            np.fill_diagonal(matrix, np.where(diagonal > 0, diagonal, 1.0))
            return factored(matrix)

        def helped(right: Floats) -> Floats:
            assert earlier is not None
            return self.rows.centred(earlier(self.rows.centred(right)))

        def solve(right: Floats) -> Floats:
            if not factor.cache_info().currsize and allowed > (FEW_PRODUCTS if accuracy else 250):
                rough = by_scale(self._scale(more, is_plain)) if earlier is None else helped
                step, is_done = conjugate_gradients(
                    lambda step: self.times(step) + more * step,
                    right,
                    rough,
                    accuracy or 1e-9,
                    int(min(allowed, 2000)),
                )
                if is_done or allowed == np.inf:
                    return step
            self.factor = factor()
            return self.factor(right)

        return solve

    def newton(self, more: Floats | float = 0.0, accuracy: float = 0.0) -> Newton:
        """From a rise in the values and a pull on the weights: the steps in weights and in alpha.

        The step in alpha is `bent` by the rise, less what the step in the weights adds to the
        values. Worked out that way, it has that step's rounding multiplied by the bend, which
        leaves no digit if there are fewer ties than weights. Then it is solved for by itself.
        """
        rows, bend = self._given
        is_few = self.rows.ties(self.bend) < len(self.ridge) and np.all(self.ridge + more == 1)
        if is_few and self._cost_by_ties() <= max(2 * self._cost, 1e8) and self.cost < np.inf:
            by_ties = self.rows.by_ties(self.bend)

            def from_ties(rise: Floats, pull: Floats) -> tuple[Floats, Floats]:
                change = np.zeros(rise.shape)
                change[:, self._used] = by_ties((rise - rows.times(pull))[:, self._used])
                return pull + rows.sums(change), change

            return from_ties
        solve = self.solver(more, accuracy)

        def from_weights(rise: Floats, pull: Floats) -> tuple[Floats, Floats]:
            move = solve(pull + rows.sums(rows.bent(bend, rise)))
            return move, rows.bent(bend, rise - rows.times(move))

        return from_weights

    @property
    def cost(self) -> float:
        """Roughly the operations of a factorisation."""
        return min(self._cost, self._cost_by_ties())

    def _scale(self, more: Floats | float, is_plain: bool) -> Floats:
        """The diagonal. But at a low rank most eigenvalues are 1, and that would scatter them."""
        diagonal = np.where(self.diagonal + more > 0, self.diagonal + more, 1.0)
        if not is_plain or self.rows.ties(self.bend) > len(self.ridge):
            return diagonal
        usual = np.quantile(diagonal, 0.9)
        return np.where(diagonal > 100 * usual, diagonal / usual, 1.0)

    def solved_on(self, face: Indices, right: Floats, accuracy: float) -> Floats:
        """Newton's step when only the weights of `face` move."""
        step, diagonal = np.zeros(len(right)), self.diagonal[face]
        diagonal = np.where(diagonal > 0, diagonal, 1.0)
        self._is_formed |= self.work > self._cost
        if self._is_formed:
            self.work += len(face) ** 3 / 2
            matrix = submatrix(self._squares, face, face)
            np.fill_diagonal(matrix, diagonal * (1 + 1e-13))
            step[face] = factored(matrix)(right[face])
            return step

        def times(move: Floats) -> Floats:
            step[face] = move
            return self.times(step)[face]

        step[face] = conjugate_gradients(times, right[face], by_scale(diagonal), accuracy, 200)[0]
        return step

    def _cost_by_ties(self) -> float:
        """The rows' dot products lose the digits of all other columns to an outsized one."""
        ties, X = self.rows.ties(self.bend), self.rows.X
        if self.rows.classes == 1 or not ties or max(ties, X.shape[0]) > WIDEST:
            return np.inf
        if self._cost < np.inf and column_excess(column_sizes(X)).max() > 50:
            return np.inf
        return ties**3 / 2 + 300 * ties**2 + X.shape[0] * X.size

    @cached_property
    def _squares(self) -> Floats:
        return self.rows.squares(self.bend)
