"""Prove that a program's values, labels or probabilities are a model's, or that they are not.

Outputs are the model's if some f within `allowed` of the model's own would give them. So near a
tie either label serves.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar, TypeAlias

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._trusted.arithmetic.arrays import Floats, Indices, Matrix
from refsvm._trusted.arithmetic.bounds import Bounds, FloatBounds, OutOfReachError
from refsvm._trusted.arithmetic.ladder import climb, ladder
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.model import Model, MulticlassModel, tally

Range: TypeAlias = tuple[Floats, Floats]
"""The least and the greatest values, with a row for each point."""

Scoring: TypeAlias = Callable[[Floats, Floats], Range]
"""It maps the range of f, with a column for each part, to that of what a program returns."""

_EPS = float(np.finfo(float).eps)
_ROUNDING = 2.0**-44
"""This is far more than float64 loses in one probability, or in one term of size 1."""


@dataclass(frozen=True)
class Mismatch:
    """The entry that is furthest from the model's."""

    row: int
    column: int = 0
    """For a label, this is the class that should have won."""
    due: float = np.nan
    """About what the model gives there."""


def plain(low: Floats, high: Floats) -> Range:
    return low, high


def negated(low: Floats, high: Floats) -> Range:
    return -high, -low


def two_classes(low: Floats, high: Floats) -> Range:
    """The smaller class scores 0, and the larger f."""
    return np.pad(low, ((0, 0), (1, 0))), np.pad(high, ((0, 0), (1, 0)))


def votes(low: Floats, high: Floats) -> Range:
    """The pairs that each class wins. An f of 0 may count for either."""
    return tally(low > 0, high < 0), tally(high >= 0, low <= 0)


def ranked_votes(low: Floats, high: Floats) -> Range:
    """scikit-learn adds t / (3 |t| + 3) to a class's votes, for the sum t of f in its favour."""
    shares = []
    for larger, smaller, outwards in ((low, -high, -1), (high, -low, 1)):
        total = tally(larger, smaller)
        rounding = outwards * 4 * total.shape[1] * _EPS
        total += rounding * tally(abs(larger), abs(smaller))
        shares.append(total / (3 * abs(total) + 3) + rounding)
    least, most = votes(low, high)
    return least + shares[0], most + shares[1]


def wrong_value(
    model: Model | MulticlassModel,
    X: Matrix,
    values: Floats,
    allowed: float,
    *,
    scoring: Scoring = plain,
    share: float = 0.0,
) -> Mismatch | None:
    """None if each value is within `allowed` of its due, or else within that `share` of |f|.

    `values` has a row for each of X. Each may also be off by its own type's last place. Raises
    UndecidedError where neither can be proven, as `wrong_label` does.
    """

    def worst(low: Floats, high: Floats) -> Mismatch | None:
        low, high = scoring(low, high)
        given = values.reshape(low.shape)
        above, below = np.nextafter(given, np.inf), np.nextafter(given, -np.inf)
        excess = np.where(np.isfinite(given), np.maximum(low - above, below - high), np.inf)
        row, column = map(int, np.unravel_index(excess.argmax(), excess.shape))
        due = float(low[row, column] / 2 + high[row, column] / 2)
        return None if excess[row, column] <= 0 else Mismatch(row, column, due)

    return _proven(worst, model, X, allowed, share)


def wrong_label(
    model: Model | MulticlassModel,
    X: Matrix,
    chosen: Indices,
    allowed: float,
    *,
    scoring: Scoring | None = None,
) -> Mismatch | None:
    """None if each row's chosen class can have the top score. -1 is a label that the model lacks.

    The scoring is the model's own, unless another is given.
    """
    own = two_classes if isinstance(model, Model) else votes if model._by_pairs else plain

    def worst(low: Floats, high: Floats) -> Mismatch | None:
        least, most = (scoring or own)(low, high)
        reach = np.where(chosen < 0, -np.inf, most[np.arange(len(chosen)), chosen])
        excess = least.max(axis=1) - reach
        if excess[row := int(excess.argmax())] > 0:
            return Mismatch(row, int(least[row].argmax()), float(least[row].max()))
        if (scoring or own) in (votes, ranked_votes):
            for row in np.flatnonzero(most.max(axis=1) > reach).tolist():
                if not _can_lead(low[row], high[row], chosen[row], most.shape[1]):
                    won = tally(high[[row]] > 0, high[[row]] <= 0)[0]
                    return Mismatch(row, int(won.argmax()), float(won.max()))
        return None

    return _proven(worst, model, X, allowed)


def _can_lead(low: Floats, high: Floats, leader: int, count: int) -> bool:
    """Whether one row's tied pairs can be decided so that no class has more votes than `leader`.

    Every tie gives somebody a vote, so the others cannot all lose theirs. The leader wins its own.
    Each other tie starts with its larger class, and may pass to the smaller. That is a flow, which
    must carry all votes above the leader's to classes with fewer.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_flow

    smaller, larger = np.triu_indices(count, 1)
    is_tie = (low <= 0) & (high >= 0)
    winners = np.where((high < 0) | (is_tie & (smaller == leader)), smaller, larger)
    won = np.bincount(winners, minlength=count)
    surplus, source, sink = won - won[leader], count, count + 1
    capacity = np.zeros((count + 2, count + 2), np.int32)
    capacity[larger, smaller] = is_tie & (smaller != leader) & (larger != leader)
    capacity[source, :count], capacity[:count, sink] = surplus.clip(0), (-surplus).clip(0)
    return bool(maximum_flow(csr_array(capacity), source, sink).flow_value == surplus.clip(0).sum())


def wrong_weight(model: Model | MulticlassModel, weights: Floats, tol: float) -> Mismatch | None:
    """None if each row is its part's sum of coef * centre, to `tol` of the largest entry.

    That sum is rounded both here and by the program, and twice the bound on either is allowed.
    """
    for row, part in enumerate(model._functions):
        assert part.centres is not None
        coef, centres = approximate(part.coef), approximate(part.centres)
        w, mass = coef @ centres, abs(coef) @ abs(centres)
        eps = np.finfo(np.result_type(weights, np.float32)).eps
        is_close = (
            abs(weights[row] - w) <= tol * abs(w).max() + 2 * (len(part.coef) + 1) * eps * mass
        )
        if not is_close.all():
            column = int(is_close.argmin())
            return Mismatch(row, column, float(w[column]))
    return None


def wrong_probability(
    model: Model | MulticlassModel, X: Matrix, p: Floats, link: Link, tol: float
) -> Mismatch | None:
    """None if every row meets the link's `guarantee`."""
    if not (is_finite := np.isfinite(p).all(axis=1)).all():
        return Mismatch(int(is_finite.argmin()))

    def test(f: Bounds) -> Mismatch | bool:
        least, most = link.excess(p, FloatBounds(*(end.T for end in f.float_ends())), tol)
        return Mismatch(int(np.nanargmax(least))) if (least > 0).any() else bool((most <= 0).all())

    return _settled(test, model, X, "probabilities")


def _proven(
    worst: Callable[[Floats, Floats], Mismatch | None],
    model: Model | MulticlassModel,
    X: Matrix,
    allowed: float,
    share: float = 0.0,
) -> Mismatch | None:
    """A mismatch must hold on a range that is too wide, and a match on one that is too narrow."""

    def test(f: Bounds) -> Mismatch | bool:
        leeway = (abs(f) * share).maximum(allowed)
        lowest, low = (end.T for end in (f - leeway).float_ends())
        high, highest = (end.T for end in (f + leeway).float_ends())
        return worst(lowest, highest) or bool(np.all(low <= high) and worst(low, high) is None)

    return _settled(test, model, X, "values")


def _settled(
    test: Callable[[Bounds], Mismatch | bool], model: Model | MulticlassModel, X: Matrix, noun: str
) -> Mismatch | None:
    """Encloses f ever more closely, until `test` proves a mismatch, or a match by saying True."""
    try:
        answer = climb(lambda tier: test(model._enclose_each(X, tier)) or None, ladder())
    except OutOfReachError:
        raise UndecidedError(
            f"f cannot be enclosed closely enough to test the {noun} that were given."
        ) from None
    return answer if isinstance(answer, Mismatch) else None


class Link(ABC):
    """The way in which a library makes of f a probability for each class, in rising order."""

    source: ClassVar[str]
    """What gives the probabilities, in words."""
    guarantee: ClassVar[str] = "each probability is within {tol:g} of the one that {source} gives"

    @abstractmethod
    def probabilities(self, f: Floats) -> Floats | None:
        """f has a column for each part. The result is None where the link does not fix it."""

    @abstractmethod
    def excess(self, p: Floats, f: FloatBounds, tol: float) -> Range:
        """For each row, bounds on how much further off p is than `tol` allows."""


@dataclass(frozen=True)
class Softmax(Link):
    """The probabilities are in proportion to exp(score). One function gives the scores -f and f."""

    source = "the softmax of f"

    def probabilities(self, f: Floats) -> Floats:
        scores = self._scores(np.c_[-f, f] if f.shape[1] == 1 else f)
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def excess(self, p: Floats, f: FloatBounds, tol: float) -> Range:
        """If every f moves by d, so does each score at most, and a probability by at most d / 2."""
        off = abs(p - self.probabilities(approximate(f.lo))).max(axis=1) - tol
        doubt = (f.hi - f.lo).max(axis=1) + _ROUNDING * (p.shape[1] + abs(f.lo).max(axis=1))
        return off - doubt, off + doubt

    def _scores(self, f: Floats) -> Floats:
        return f


@dataclass(frozen=True)
class Logistic(Softmax):
    """Each class gets 1 / (1 + exp(-f)), and these are divided by their sum."""

    source = "the logistic function of f"

    def _scores(self, f: Floats) -> Floats:
        return -np.logaddexp(0, -f)


@dataclass(frozen=True, eq=False)
class DensityMarks(Link):
    """In LIBSVM's one-class model, an inlier's probability steps up at each of ten marks."""

    marks: Floats

    source = "LIBSVM's table of density marks"
    guarantee = Link.guarantee + " an f within {tol:g} of the model's"
    _STEPS = np.r_[0.001, np.arange(1, 10) / 10, 0.999]

    def probabilities(self, f: Floats) -> Floats:
        inlier = self._STEPS[np.searchsorted(self.marks, f, side="right")]
        return np.c_[1 - inlier, inlier]

    def excess(self, p: Floats, f: FloatBounds, tol: float) -> Range:
        """Step k is given from mark k - 1 up to mark k, so some f within `tol` must be there."""
        starts, ends = np.r_[-np.inf, self.marks], np.r_[self.marks, np.inf]
        off = np.maximum(abs(p[:, :1] - (1 - self._STEPS)), abs(p[:, 1:] - self._STEPS)) - tol
        above, below = f + tol, f - tol
        is_possible = (above.hi >= starts) & (below.lo < ends) & (starts < ends)
        is_certain = (above.lo >= starts) & (below.hi < ends) & (starts < ends)
        least, most = (np.where(x, off, np.inf).min(axis=1) for x in (is_possible, is_certain))
        return least - _ROUNDING, most + _ROUNDING


@dataclass(frozen=True, eq=False)
class Platt(Link):
    """A pair of classes (i, j) gives its larger label the chance r = 1 / (1 + exp(A f + B)).

    LIBSVM and its ports then seek the p, summing to 1, that minimises the sum of
    (r_ji p_i - r_ij p_j)^2 (Wu, Lin and Weng, 2004, second method). With Q the matrix of that sum,
    they stop when every entry of Q p - p'Q p is below 0.005 / k, for k classes. So that test, and
    not one p, is what they promise.
    """

    coefficients: Floats
    """A and B, in a row for each pair."""

    source = "Platt's sigmoid"
    guarantee = (
        "the probabilities follow from Platt's coefficients, to within {tol:g} more than LIBSVM's "
        "own iteration leaves"
    )
    _STOPPING, _LEAST_CHANCE = 0.005, 1e-7

    def probabilities(self, f: Floats) -> Floats | None:
        r = self._chances(self.coefficients[:, 0] * f + self.coefficients[:, 1])
        return np.c_[1 - r, r] if f.shape[1] == 1 else None

    def excess(self, p: Floats, f: FloatBounds, tol: float) -> Range:
        """Entries of p are clipped to [0, 1].

        So if every r moves by d, an entry of Q p moves by at most 3 k d, and the residual by at
        most 3 k (k + 1) d.
        """
        count, exponent = p.shape[1], f * self.coefficients[:, 0] + self.coefficients[:, 1]
        most, least = (self._chances(approximate(end)) for end in (exponent.lo, exponent.hi))
        doubt = 3 * count * (count + 1) * ((most - least).max(axis=1) + _ROUNDING)
        off = _residual(p, least) - (self._STOPPING / count + tol)
        return off - doubt, off + doubt

    def _chances(self, exponent: Floats) -> Floats:
        with np.errstate(over="ignore"):
            chance = 1 / (1 + np.exp(exponent))
        return np.clip(chance, self._LEAST_CHANCE, 1 - self._LEAST_CHANCE)


def _residual(p: Floats, r: Floats) -> Floats:
    """For each row, how far p is from being the coupling of r, or from being probabilities."""
    inside, slope = np.clip(p, 0, 1), np.zeros(p.shape)
    for column, (smaller, larger) in enumerate(combinations(range(p.shape[1]), 2)):
        chance = r[:, column]
        excess = chance * inside[:, smaller] - (1 - chance) * inside[:, larger]
        slope[:, smaller] += chance * excess
        slope[:, larger] -= (1 - chance) * excess
    off = abs(slope - (inside * slope).sum(axis=1, keepdims=True)).max(axis=1)
    return np.maximum.reduce([off, abs(p - inside).max(axis=1), abs(inside.sum(axis=1) - 1)])
