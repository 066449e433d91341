"""Newton's system, which every method solves: on the side of the weights, or on that of the ties.

From a `rise` that the margins lack and a `residual` of the weights, it finds the `move` of the
weights and the `change` of the multipliers for which

    change = bent(rise - times(move))   and   ridge * move = residual + sums(change).
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np

from refsvm._solvers.linear_algebra import Operator, conjugate_gradients, factored, submatrix
from refsvm._solvers.rows import SPARSE_COST, Rows, square_cost
from refsvm._trusted.arithmetic.arrays import Floats, Indices
from refsvm._trusted.arithmetic.sparse import dense, row_squares

Newton: TypeAlias = Callable[[Floats, Floats], tuple[Floats, Floats]]
"""From the rise and the residual, it gives the move and the change."""

WIDEST = 5000
"""No larger matrix is factored."""

FEW_WEIGHTS = 200
"""Up to so many, the side of the weights is taken in any case, since it copes with their scales."""

FEW_PRODUCTS, MANY_PRODUCTS = 6, 200
"""About the least number of steps that conjugate gradients take: for a rough and an exact step."""

MOST_APART = 32
"""At most so many outsized columns are kept out of the Gram matrix."""


def factoring_costs(rows: Rows, count: int, ties: int) -> tuple[float, float]:
    """Roughly the operations for so many rows and ties, on the weights' side and on the ties'."""
    width, entries = rows.X.shape[1], rows.X.size * count / max(len(rows.sign), 1)
    size = rows.classes * width
    by_weights = rows.squares_cost(ties) + size**3 / 3
    by_ties = square_cost(width, count, entries) + ties**3 / 3 + 300 * ties**2
    return by_weights if size <= WIDEST else np.inf, by_ties if ties <= WIDEST else np.inf


def _suits_ties(rows: Rows, ridge: Floats, ties: int, cost_by_weights: float) -> bool:
    """Whether the ties are the smaller side, and few weights would have to be solved for apart."""
    if len(ridge) <= max(ties, FEW_WEIGHTS) or np.count_nonzero(ridge != 1) > MOST_APART:
        return False
    outsized = rows.classes * min(int(np.count_nonzero(rows.excess > 1)), MOST_APART)
    return bool(outsized <= MOST_APART or cost_by_weights > 1e9)


def bordered(solve: Operator, rows: Rows, ridge: Floats, terms: int) -> Newton:
    """The system for a few weights, where `solve` gives the change if only all the others move."""
    along, border = np.empty((len(ridge), terms)), np.diag(ridge)
    for place, unit in enumerate(np.eye(len(ridge))):
        change = solve(rows.times(unit))
        along[place] = change.ravel()
        border[place] += rows.sums(change)
        border[place, place] = border[place, place] or 1.0
    solve_border = factored(border)

    def step(rise: Floats, residual: Floats) -> tuple[Floats, Floats]:
        change = solve(rise)
        move = solve_border(residual + rows.sums(change))
        return move, change - np.dot(move, along).reshape(change.shape)

    return step


class Curvature:
    """The Hessian of the loss, plus diag(ridge). It keeps only the rows that have a tie."""

    def __init__(
        self, rows: Rows, bend: Floats, ridge: Floats, earlier: "Curvature | None" = None
    ) -> None:
        """If an `earlier` and similar Hessian was factored, that helps conjugate gradients here."""
        self._used = rows.bending(bend)
        if len(self._used) < len(rows.sign):
            rows, bend = rows.on_rows(self._used), bend[..., self._used]
        self.rows, self.bend, self.ridge = rows, bend, ridge
        ties = rows.ties(bend)
        by_weights, by_ties = factoring_costs(rows, len(self._used), ties)
        self._is_by_ties = _suits_ties(rows, ridge, ties, by_weights)
        self.cost = by_ties if self._is_by_ties else by_weights
        """Roughly the operations of a factorisation."""
        self._product = SPARSE_COST * rows.X.size * (1.8 + rows.classes / 5) + 2e6
        self.is_formed = by_weights <= FEW_PRODUCTS * self._product
        """Whether it is worth forming the Hessian as a matrix."""
        self._last_inverse: Operator | None = earlier._last_inverse if earlier else None
        self.work = 0.0
        """Roughly the operations that have gone into products and into `solved_on`."""

    def newton(self, accuracy: float = 0.0) -> Newton:
        """The solver of the system. An `accuracy` of 0 asks for about all that floats allow."""
        side = self._by_ties if self._is_by_ties else self._by_weights
        solve = side(accuracy or 1e-7, FEW_PRODUCTS if accuracy else MANY_PRODUCTS)

        def on_all_rows(rise: Floats, residual: Floats) -> tuple[Floats, Floats]:
            if rise.shape == self.bend.shape:
                return solve(rise, residual)
            change = np.zeros(rise.shape)
            move, change[..., self._used] = solve(rise[..., self._used], residual)
            return move, change

        return on_all_rows

    def downhill(self, residual: Floats, accuracy: float) -> Floats:
        """The move for a rise of 0. It leads downhill, however rough it is."""
        solve = self._patient(self.times, self._rough, self._invert, accuracy, FEW_PRODUCTS)
        return self.rows.centred(solve(residual))

    def times(self, step: Floats) -> Floats:
        if self.is_formed and (cost := SPARSE_COST * len(step) ** 2 / 2) < self._product:
            self.work += cost + 1e6
            return self._squares @ step + self.ridge * step
        self.work += self._product
        return self.rows.sums(self.rows.bent(self.bend, self.rows.times(step))) + self.ridge * step

    @cached_property
    def diagonal(self) -> Floats:
        own = self._squares.diagonal() if self.is_formed else self.rows.diagonal(self.bend)
        return own + self.ridge

    def solved_on(self, face: Indices, right: Floats, accuracy: float) -> Floats:
        """The move when only the weights of `face` may move."""
        step, diagonal = np.zeros(len(right)), _regular(self.diagonal[face])
        self.is_formed |= self.work > self.cost and len(right) <= WIDEST
        if self.is_formed:
            self.work += len(face) ** 3 / 2
            matrix = submatrix(self._squares, face, face)
            np.fill_diagonal(matrix, diagonal * (1 + 1e-13))
            step[face] = factored(matrix)(right[face])
            return step

        def times(move: Floats) -> Floats:
            step[face] = move
            return self.times(step)[face]

        found, _ = conjugate_gradients(times, right[face], lambda r: r / diagonal, accuracy, 200)
        step[face] = found
        return step

    def _by_weights(self, accuracy: float, fewest: float) -> Newton:
        rows, bend = self.rows, self.bend
        solve = self._patient(self.times, self._rough, self._invert, accuracy, fewest)

        def step(rise: Floats, residual: Floats) -> tuple[Floats, Floats]:
            move = solve(residual + rows.sums(rows.bent(bend, rise)))
            return move, rows.bent(bend, rise - rows.times(move))

        return step

    def _by_ties(self, accuracy: float, fewest: float) -> Newton:
        """The weights with a ridge of 1 are eliminated, which leaves their Gram matrix.

        The others are solved for apart. So are those of outsized columns, which would swamp it.
        """
        rows, width = self.rows, self.rows.X.shape[1]
        is_apart = np.any(self.ridge.reshape(rows.classes, width) != 1, axis=0)
        outsized = np.flatnonzero(rows.excess > 1)
        is_apart[outsized[np.argsort(-rows.excess[outsized])[:MOST_APART]]] = True
        inner = rows.on_columns(np.flatnonzero(~is_apart)) if is_apart.any() else rows
        outer, apart = rows.on_columns(np.flatnonzero(is_apart)), np.tile(is_apart, rows.classes)
        solve = self._gram_inverse(inner, accuracy, fewest)
        newton = bordered(solve, outer, self.ridge[apart], self.bend.size)

        def step(rise: Floats, residual: Floats) -> tuple[Floats, Floats]:
            move = residual.copy()
            move[apart], change = newton(rise - inner.times(residual[~apart]), residual[apart])
            move[~apart] += inner.sums(change)
            return move, change

        return step

    def _gram_inverse(self, rows: Rows, accuracy: float, fewest: float) -> Operator:
        """From a rise, the change that is bent by what is left of it once the change is summed."""
        bend = self.bend
        is_used, softness = np.where(bend > 0, 1.0, 0.0), 1 / _regular(bend)

        def times(change: Floats) -> Floats:
            return rows.bent(is_used, rows.times(rows.sums(change)) + softness * change)

        def invert() -> Operator:
            return rows.by_ties(dense(rows.X @ rows.X.T), bend)

        scaled = partial(rows.bent, is_used / (row_squares(rows.X) + softness))
        solve = self._patient(times, scaled, invert, accuracy, fewest)
        return lambda rise: solve(rows.bent(is_used, rise))

    def _patient(
        self,
        times: Operator,
        preconditioner: Operator,
        invert: Callable[[], Operator],
        accuracy: float,
        fewest: float,
    ) -> Operator:
        """Conjugate gradients get as long as a factorisation would take, and then that is made.

        If that would leave them no more than the `fewest` steps that they need, it is made at once.
        """
        allowed = self.cost / self._product
        inverse = None if allowed > fewest else invert()

        def solve(right: Floats) -> Floats:
            nonlocal inverse
            if inverse is None:
                most = min(allowed, 2000)
                step, is_done = conjugate_gradients(times, right, preconditioner, accuracy, most)
                if is_done or allowed == np.inf:
                    return step
                inverse = invert()
            return inverse(right)

        return solve

    def _invert(self) -> Operator:
        """The inverse of the Hessian, by a factorisation on the smaller side."""
        if self._is_by_ties:
            solve, no_rise = self._by_ties(0, np.inf), 0 * self.bend
            self._last_inverse = lambda right: solve(no_rise, right)[0]
        else:
            matrix = self._squares.copy()
            matrix.flat[:: len(matrix) + 1] = _regular(matrix.diagonal() + self.ridge)
            self._last_inverse = factored(matrix)
        return self._last_inverse

    def _rough(self, right: Floats) -> Floats:
        """The preconditioner. With few ties most eigenvalues are 1, and scaling scatters them."""
        rows = self.rows
        if self._last_inverse is not None:
            return rows.centred(self._last_inverse(rows.centred(right)))
        if not self._is_by_ties:
            return right / _regular(self.diagonal)
        is_outsized = np.tile(rows.excess > 1, rows.classes)
        return np.where(is_outsized, right / self.diagonal, right) if is_outsized.any() else right

    @cached_property
    def _squares(self) -> Floats:
        return self.rows.squares(self.bend)


def _regular(diagonal: Floats) -> Floats:
    """Where nothing bends, a curvature of 1 keeps the system regular."""
    return np.where(diagonal > 0, diagonal, 1.0)
