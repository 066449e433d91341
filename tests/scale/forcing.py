"""Shrink every size threshold, so that problems with exact answers take the paths for size."""

from contextlib import contextmanager

import numpy as np
from scipy.sparse import csr_array

from refsvm._solvers import tuning
from refsvm._solvers.tuning import Tuning
from refsvm._trusted.arithmetic.extended_tier import ExtendedTier
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.arithmetic.tiles import Tiling

TINY_TILES = Tiling(rows=3, columns=2, block=1, strip=1, full=2, sparse=1)

AS_IF_LARGE = Tuning(
    small=0,
    tiny=0,
    few_terms=0,
    few_linear_terms=0,
    working_set=6,
    strip=4,
    batch=3,
    cache_bytes=1,
    few_entries=0,
    dense_enough=2,
)


@contextmanager
def tuned(sizes):
    usual, tuning.current = tuning.current, sizes
    try:
        yield
    finally:
        tuning.current = usual


@contextmanager
def tiny_tiles():
    usual = FloatTier.tiling, ExtendedTier.tiling
    FloatTier.tiling = ExtendedTier.tiling = TINY_TILES
    try:
        yield
    finally:
        FloatTier.tiling, ExtendedTier.tiling = usual


@contextmanager
def as_if_large():
    with tiny_tiles(), tuned(AS_IF_LARGE):
        yield


def spread_out(X, width=10**8):
    """The same rows, with their columns scattered over a huge sparse width."""
    rows = csr_array(X)
    columns = rows.indices.astype(np.int64) * (width // X.shape[1])
    return csr_array((rows.data, columns, rows.indptr), shape=(X.shape[0], width))


def noisy(rows, features, seed=0):
    """Two classes with a curved boundary and some flipped labels, and a regression target."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, features))
    target = X[:, 0] + np.sin(2 * X[:, 1]) + 0.3 * random.normal(size=rows)
    return X, np.where(target > 0, 1, -1), target
