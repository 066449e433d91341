"""Prove that probabilities follow from a model's f and Platt's coefficients, or that they do not.

A pair of classes (i, j) gives its larger label the chance r = 1 / (1 + exp(A f + B)). LIBSVM and
its ports then seek the p, summing to 1, that minimises the sum of (r_ji p_i - r_ij p_j)^2 (Wu, Lin
and Weng, 2004, second method). With Q the matrix of that sum, they stop when every entry of
Q p - p'Q p is below 0.005 / k, for k classes. So that test, and not one p, is what they promise.
"""

from itertools import combinations

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._trusted.arithmetic.arrays import Floats, Matrix
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.ladder import Tier, climb, ladder
from refsvm._trusted.arithmetic.rationals import round_down, round_up
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.outputs import floats_of, parts_of

STOPPING, LEAST_CHANCE = 0.005, 1e-7
_ROUNDING = 2.0**-44
"""Of a chance, or of a sum of terms below 1 for each class: far more than float64 loses."""


def chances(f: Floats, platt: Floats) -> Floats:
    """r for each row and pair. `platt` has a row (A, B) for each pair."""
    with np.errstate(over="ignore"):
        chance = 1 / (1 + np.exp(platt[:, 0] * f + platt[:, 1]))
    return np.clip(chance, LEAST_CHANCE, 1 - LEAST_CHANCE)


def residual(p: Floats, r: Floats) -> Floats:
    """For each row, how far p is from being the coupling of r, or from being probabilities."""
    inside, slope = np.clip(np.nan_to_num(p), 0, 1), np.zeros(p.shape)
    for column, (smaller, larger) in enumerate(combinations(range(p.shape[1]), 2)):
        chance = r[:, column]
        excess = chance * inside[:, smaller] - (1 - chance) * inside[:, larger]
        slope[:, smaller] += chance * excess
        slope[:, larger] -= (1 - chance) * excess
    off = abs(slope - (inside * slope).sum(axis=1, keepdims=True)).max(axis=1)
    off = np.maximum.reduce([off, abs(p - inside).max(axis=1), abs(inside.sum(axis=1) - 1)])
    return np.where(np.isnan(off), np.inf, off)


def wrong_probability(
    model: Model | MulticlassModel, X: Matrix, p: Floats, platt: Floats, tol: float
) -> int | None:
    """The worst row; None if each is within `tol` of passing the stopping test.

    Entries of p are clipped to [0, 1]. So if every r moves by d, an entry of Q p moves by at most
    3 k d, and the residual by at most 3 k (k + 1) d.
    """
    count = p.shape[1]
    allowed = STOPPING / count + tol

    def attempt(tier: Tier) -> list[int] | None:
        exponents = [
            part._enclose(X, tier) * slope + offset
            for part, (slope, offset) in zip(parts_of(model), platt.tolist(), strict=True)
        ]
        low = np.transpose([floats_of(round_down, each.lo) for each in exponents])
        high = np.transpose([floats_of(round_up, each.hi) for each in exponents])
        most, least = (chances(end, np.array([[1.0, 0.0]])) for end in (low, high))
        doubt = 3 * count * (count + 1) * ((most - least).max(axis=1) + _ROUNDING)
        off = residual(p, least)
        if (off - doubt > allowed).any():
            return [int((off - doubt).argmax())]
        return [] if (off + doubt <= allowed).all() else None

    try:
        return next(iter(climb(attempt, ladder())), None)
    except OutOfReachError:
        raise UndecidedError(
            "f cannot be enclosed closely enough to test the probabilities that were given."
        ) from None
