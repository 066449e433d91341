"""Prove that probabilities follow from a model's f, or that they do not.

A *link* is the way in which a library makes probabilities of f. Each has a column for each class,
in rising order.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._trusted.arithmetic.arrays import Floats, Matrix
from refsvm._trusted.arithmetic.bounds import FloatBounds, OutOfReachError
from refsvm._trusted.arithmetic.ladder import Tier, climb, ladder
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.outputs import Range

_ROUNDING = 2.0**-44
"""This is far more than float64 loses in one probability, or in one term of size 1."""


class Link(ABC):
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
    """LIBSVM's for one class: the probability of an inlier rises by a step at each of ten marks."""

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


def wrong_probability(
    model: Model | MulticlassModel, X: Matrix, p: Floats, link: Link, tol: float
) -> int | None:
    """The worst row, or None if every row meets the link's `guarantee`."""
    if not (is_finite := np.isfinite(p).all(axis=1)).all():
        return int(is_finite.argmin())

    def attempt(tier: Tier) -> list[int] | None:
        low, high = (end.T for end in model._enclose_each(X, tier).float_ends())
        least, most = link.excess(p, FloatBounds(low, high), tol)
        if (least > 0).any():
            return [int(np.nanargmax(least))]
        return [] if (most <= 0).all() else None

    try:
        return next(iter(climb(attempt, ladder())), None)
    except OutOfReachError:
        raise UndecidedError(
            "f cannot be enclosed closely enough to test the probabilities that were given."
        ) from None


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
