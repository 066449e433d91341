"""A reply's support vectors and their coefficients, as one coefficient for each row."""

import numpy as np

from refsvm._trusted.arithmetic.arrays import Floats

ROUNDING = 1e-6
"""A vector may miss its row by this share of the data's extent, as it may in float32."""


def coef_by_row(
    vectors: Floats, coef: Floats, X: Floats, labels: Floats | None, weight: Floats
) -> Floats:
    """Equal rows of one class share their total by weight, which is right if any sharing is.

    Raises ValueError, with a message, for a vector that stands for no particular row.
    """
    by_row = np.zeros(len(X))
    for place, (vector, value) in enumerate(zip(vectors, coef, strict=True)):
        distance = abs(X - vector).max(axis=1)
        if distance.min() > ROUNDING * np.ptp(X, axis=0).max():
            raise ValueError(f"[{place}] is no row of X; give it unscaled and with all its digits")
        is_equal = (X[distance.argmin()] == X).all(axis=1)
        if labels is None and is_equal.sum() > 1:
            raise ValueError(f'[{place}] is several rows of X; give a "coef" for each row instead')
        share = is_equal * weight * (True if labels is None else labels * value > 0)
        share = share if share.any() else is_equal * 1.0
        by_row += value * (share / share.sum())
    return by_row
