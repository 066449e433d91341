"""Find the training row of each support vector, which a LIBSVM file does not record.

Rows that are equal at the file's digits cannot be told apart, so their coefficients are dealt out
in the way that suits the model best. Nothing here is trusted: the checker confirms every match.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from refsvm._trusted.arithmetic.rationals import Array, approximate, nearest
from refsvm._trusted.formulations import Single
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.model import Model


class RowIndex:
    """The rows of X, by their values at so many significant digits."""

    def __init__(self, X: Array, digits: int) -> None:
        self.digits, self.is_dense = digits, isinstance(X, np.ndarray)
        self.rows: dict[bytes, list[int]] = defaultdict(list)
        for row, key in enumerate(self.keys(X)):
            self.rows[key].append(row)

    def keys(self, X: Array) -> Iterator[bytes]:
        if self.is_dense:
            values = rounded(
                approximate(X) if isinstance(X, np.ndarray) else X.toarray(), self.digits
            )
            return (row.tobytes() for row in values)
        from scipy.sparse import csr_array

        X = csr_array(approximate(X), copy=True)
        X.eliminate_zeros()
        X.sort_indices()
        pairs = np.c_[X.indices, rounded(X.data, self.digits)]
        return (row.tobytes() for row in np.split(pairs, X.indptr[1:-1])[: X.shape[0]])


def rounded(values: Array, digits: int) -> Array:
    """What printing with so many significant digits, and reading that back, gives."""
    if digits >= 17:
        return values + 0.0
    with np.errstate(all="ignore"):
        power = digits - 1 - np.floor(np.log10(np.where(values == 0, 1, abs(values))))
        up, down = 10.0 ** np.maximum(power, 0), 10.0 ** np.maximum(-power, 0)
        scaled = values * up / down
        result = np.rint(scaled) / up * down + 0.0
        is_clear = (abs(scaled - np.rint(scaled)) < 0.499) & (abs(power) <= 22) & (digits <= 12)
    result[~is_clear] = [float(f"{x:.{digits}g}") + 0.0 for x in values[~is_clear].tolist()]
    return result


def match(problem: Single, model: Model, index: RowIndex, tol: float) -> Array:
    """The row of each centre; -1 for one that has no row left."""
    members = defaultdict(list)
    for place, key in enumerate(index.keys(model.centres)):
        members[key].append(place)
    wishes = _Wishes(problem, model, tol)
    rows = np.full(len(model.coef), -1)
    for key, places in members.items():
        equals = [row for row in index.rows.get(key, ()) if wishes.side[row] is not None]
        if len(equals) < len(places) or len(equals) == 1:
            rows[places[: len(equals)]] = equals
        else:
            coef = np.pad(approximate(model.coef[places]), (0, len(equals) - len(places)))
            rows[places] = wishes.dealt(coef, np.array(equals))[: len(places)]
    return rows


@dataclass(frozen=True, eq=False)
class _Wishes:
    """The coefficient that each row calls for, given f."""

    problem: Single
    model: Model
    tol: float

    @property
    def terms(self) -> Terms:
        return self.problem._terms

    @cached_property
    def side(self) -> Array:
        """The sign of each row's class; 0 in regression, and None for a class of another part."""
        y = self.problem.y
        side = np.full(len(y), 0 if self.terms.is_regression else None, dtype=object)
        for sign, label in zip((-1, 1), getattr(self.problem, "classes", ()), strict=False):
            side[y == label] = sign
        return side

    @cached_property
    def cost(self) -> Array:
        terms, cost = self.terms, np.zeros(len(self.side))
        cost[terms.rows] = np.inf if terms.is_hard else terms.cost(approximate)
        return cost

    @cached_property
    def error(self) -> Array:
        """y - f(x) at each live row."""
        terms, error = self.terms, np.zeros(len(self.side))
        f = self.model.decision_function(self.problem.X[terms.live])
        error[terms.rows] = approximate(terms.y) - f[terms.point]
        return error

    def dealt(self, coef: Array, rows: Array) -> Array:
        """A row for each coefficient. With equal costs, the larger error takes the larger one."""
        side, cost, error = self.side[rows].astype(float), self.cost[rows], self.error[rows]
        if any(len(np.unique(cost[side == each])) > 1 for each in np.unique(side)):
            for slack in (1, 4, 16, np.inf):
                places = _into_ranges(coef, *self._ranges(side, cost, error, slack * self.tol))
                if places is not None:
                    return rows[places]
        order = np.lexsort((np.where(side, side, np.sign(error)) * cost, error, side))
        return rows[order][np.argsort(np.argsort(coef))]

    def _ranges(self, side: Array, cost: Array, error: Array, tol: float) -> tuple[Array, Array]:
        """The least and the largest coefficient that equations (18)-(20) allow each row."""
        epsilon, tol = nearest(self.terms.epsilon), tol * self.terms.unit

        def wanted(error: Array) -> Array:
            slack = np.sign(error) * np.maximum(abs(error) - epsilon, 0)
            slack = np.where(side * slack < 0, 0, slack)
            coef = cost * (2 * slack if self.terms.power == 2 else np.sign(slack))
            return np.where((slack == 0) | (cost == 0), 0, coef)

        with np.errstate(invalid="ignore"):
            low, high = wanted(error - tol), wanted(error + tol)
        leeway = self.tol / 100 * cost
        return low - leeway, high + leeway


def _into_ranges(values: Array, low: Array, high: Array) -> Array | None:
    """A range of its own for each value, if that can be done.

    Going up through the values, each takes the open range that ends first.
    """
    waiting = np.argsort(-low).tolist()
    started: list[tuple[float, int]] = []
    places = np.empty(len(values), dtype=np.intp)
    for k in np.argsort(values):
        while waiting and low[waiting[-1]] <= values[k]:
            place = waiting.pop()
            heapq.heappush(started, (high[place], place))
        if not started or started[0][0] < values[k]:
            return None
        places[k] = heapq.heappop(started)[1]
    return places
