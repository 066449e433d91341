"""Crammer-Singer and softmax regression in rationals. Arrays have a line for each class."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from refsvm._runtime import job
from refsvm._solvers.curvature import Curvature
from refsvm._solvers.proximal_newton import Form
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Flags, Floats, Indices, Numbers, Rationals
from refsvm._trusted.arithmetic.bounds import ExactBounds, OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import read_rows
from refsvm._trusted.arithmetic.sparse import on_used_columns
from refsvm._trusted.formulations.groups import GroupLoss, softmax
from refsvm._trusted.formulations.terms import Terms

MOST_TIES = 300
MOST_WORK = 3e10
"""A step counts as the cube of its ties times the bits of its numbers, and a pass over X."""

MOST_PRODUCTS = 2e6
"""Softmax is refined if one pass over X takes no more multiplications than this."""

TOO_LARGE = "the problem is too large to be solved in fractions"


@dataclass(frozen=True)
class GroupProgram:
    """min |start - alpha X|^2 / 2 - sum(alpha * target), from `least` to `most`.

    The multipliers of each row sum to 0.
    """

    X: Rationals
    """A penalised intercept's feature is the last column."""
    columns: Indices
    """Those of the problem that X has."""
    target: Rationals
    least: Rationals
    most: Rationals
    start: Rationals

    @classmethod
    def of(cls, terms: Terms) -> Self:
        """Crammer-Singer's dual."""
        assert isinstance(terms.loss, GroupLoss)
        (X, columns), cost = _exact_rows(terms), terms.exact_cost
        least, most = -cost * terms.loss.is_own.astype(int), cost * (~terms.loss.is_own).astype(int)
        start = exact.rationals(np.zeros((len(least), X.shape[1])))
        return cls(X, columns, terms.target(exact.rationals), least, most, start)

    def solved(self, guess: Numbers | None) -> tuple[Rationals, Rationals]:
        """The optimal alpha, and start - alpha X, by an active-set method.

        Each step makes the shortfalls of each row's free classes tie, or stops at a bound. When all
        of them tie, the class that is most out of place becomes free.
        """
        job.report("solving in fractions")
        alpha, work, classes = self._feasible(guess), 0.0, np.arange(len(self.start))[:, None]
        while True:
            job.checkpoint()
            W = self.start - exact.matmul(alpha, self.X)
            z = exact.matmul(W, self.X.T) + self.target
            is_free = (self.least < alpha) & (alpha < self.most)
            every = np.arange(z.shape[1])
            z = z - z[is_free.argmax(axis=0), every]
            if np.all(z[is_free] == 0) and not self._freed(is_free, alpha, z):
                return alpha, W
            base = is_free.argmax(axis=0)
            rivals, rows = np.nonzero(is_free & (classes != base))
            bits = max(each.height_bits() for each in W.ravel())
            work += (len(rows) ** 3 + 10 * z.size * self.X.shape[1]) * (bits + 1000)
            if len(rows) > MOST_TIES or work > MOST_WORK:
                raise OutOfReachError(TOO_LARGE)
            gains = z[rivals, rows] - z[base[rows], rows]
            moves, is_endless = _moves(self.X[rows], rivals, base[rows], gains)
            change = 0 * alpha
            change[rivals, rows] = moves
            change[base, every] = -change.sum(axis=0)
            room, is_moving = np.where(change < 0, self.least, self.most) - alpha, change != 0
            lengths = [*(room[is_moving] / change[is_moving]), *([] if is_endless else [1])]
            alpha = alpha + change * min(lengths)

    def _freed(self, is_free: Flags, alpha: Rationals, z: Rationals) -> bool:
        """Mark the worst offender, or the worst pair in a row with no free class, if there is one.

        z is 0 at the free classes.
        """
        rising = np.where(alpha < self.most, z, z.min(axis=0))
        falling = np.where(alpha > self.least, z, z.max(axis=0))
        gains = rising.max(axis=0) - falling.min(axis=0)
        row = int(gains.argmax())
        if not gains[row] > 0:
            return False
        pair = [rising[:, row].argmax(), falling[:, row].argmin()]
        is_free[max(pair, key=lambda k: abs(z[k, row])) if is_free[:, row].any() else pair, row] = 1
        return True

    def _feasible(self, guess: Numbers | None) -> Rationals:
        """Near a guess. What a row's sum lacks is made up by its classes, the free ones first."""
        alpha = 0 * self.least if guess is None else exact.rationals(guess)
        near = min(abs(alpha).max(), (self.most - self.least).max()) / 2**40
        alpha = np.where(alpha - self.least <= near, self.least, alpha)
        alpha = np.where(self.most - alpha <= near, self.most, alpha)
        is_bound, every = (alpha == self.least) | (alpha == self.most), np.arange(alpha.shape[1])
        for places in np.argsort(is_bound, axis=0, kind="stable"):
            wanted = np.maximum(alpha[places, every] - alpha.sum(axis=0), self.least[places, every])
            alpha[places, every] = np.minimum(wanted, self.most[places, every])
        return alpha


def _moves(X: Rationals, to: Indices, away: Indices, gains: Rationals) -> tuple[Rationals, bool]:
    """How much alpha goes from one class to another in each tie, and whether that only gains.

    It is Newton's step if there is one, and otherwise a direction that leaves W as it is.
    """
    classes = np.arange(max(to.max(), away.max()) + 1)[:, None]
    ways = (classes == to) * 1 - (classes == away)
    hessian = exact.matmul(X, X.T) * exact.rationals(ways.T @ ways)
    reduced, rank = exact.matrix(np.column_stack([hessian, gains])).rref()
    table = exact.objects(reduced.entries()).reshape(len(gains), -1)[:rank]
    leading, moves = (table != 0).argmax(axis=1), 0 * gains
    if not rank or leading[-1] < len(gains):
        moves[leading] = table[:, -1]
        return moves, False
    table, leading = table[:-1, :-1], leading[:-1]
    slopes = gains - (gains[leading, None] * table).sum(axis=0, initial=exact.ZERO)
    free = abs(slopes).argmax()
    moves[leading], moves[free] = -table[:, free], exact.ZERO + 1
    return moves if slopes[free] > 0 else -moves, True


def refined_softmax(
    terms: Terms, form: Form, rough: Floats, origin: Floats | None
) -> Iterator[tuple[Rationals, Rationals]]:
    """Ever better alpha and v, from a `rough` v whose zeros are right.

    The slope is found in fractions and Newton's step in floats, so each step gains some ten digits.
    """
    assert isinstance(terms.loss, GroupLoss)
    is_own, ratio = terms.loss.is_own, exact.rational(terms.penalty.l1_ratio)
    if is_own.size * (form.rows.X.shape[1] + 100) > MOST_PRODUCTS:
        raise OutOfReachError(TOO_LARGE)
    X, v = _exact_rows(terms)[0], exact.rationals(rough)
    if origin is not None:
        X[:, :-1] -= exact.rationals(origin)
    is_paid = (form.l1 + form.ridge > 0).astype(int)
    l1 = is_paid * np.sign(rough).astype(int) * ratio
    face = np.flatnonzero((rough != 0) | (form.l1 == 0))
    for _ in range(8):
        job.checkpoint()
        scores = exact.matmul(v.reshape(len(is_own), -1), X.T)
        due = softmax(ExactBounds(scores)).lo * terms.exact_cost
        alpha = np.where(is_own, -(due * (~is_own).astype(int)).sum(axis=0), due)
        yield alpha, v
        pull = -exact.matmul(alpha, X).ravel() - is_paid * (1 - ratio) * v - l1
        curvature = Curvature(form.rows, exact.approximate(due), form.ridge)
        step = curvature.solved_on(face, exact.approximate(pull), 1e-12)
        v = v + exact.rationals(np.nan_to_num(step))


def _exact_rows(terms: Terms) -> tuple[Rationals, Indices]:
    """The live rows on the columns that they use, with the feature of a b, and those columns."""
    X, columns = terms.points, np.arange(terms.X.shape[1])
    if not isinstance(X, np.ndarray):
        columns, (X,) = on_used_columns(X)
        columns = columns if len(columns) else np.arange(1)
    rows = exact.rationals(read_rows(X))
    if not terms.intercept.is_absent:
        rows = np.c_[rows, np.full(len(rows), exact.rational(terms.intercept.scaling or 1))]
    return rows, columns
