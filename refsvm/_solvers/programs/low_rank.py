"""Features whose dot products are nearly the kernel, where a few hundred of them are enough.

SMO crawls when the kernel matrix is close to singular and C is large. That is just when such
features exist, and the linear kernel's methods do not mind C.
"""

import math
from collections import Counter
from itertools import combinations_with_replacement

import numpy as np

from refsvm._runtime import job
from refsvm._solvers.programs.kernel_matrix import KernelMatrix
from refsvm._trusted.arithmetic.arrays import Floats

PIVOTS = 64

EXACT, USEFUL = 1e-13, 1e-7
"""The share of the trace that may be left out: at the best, and at the worst."""


def monomials(matrix: KernelMatrix, most: int) -> Floats | None:
    """A polynomial kernel's own features, which keep the digits that unscaled data costs K."""
    degree = matrix.degree if matrix.kernel._polynomial else 0
    used = np.flatnonzero(matrix.left.any(axis=0))
    if not degree or matrix.rare is not None or math.comb(len(used) + degree - 1, degree) > most:
        return None
    columns = []
    for factors in combinations_with_replacement(used.tolist(), degree):
        repeats = math.prod(map(math.factorial, Counter(factors).values()))
        columns.append(
            matrix.left[:, factors].prod(axis=1) * (math.factorial(degree) / repeats) ** 0.5
        )
    return np.stack(columns, axis=1)


def low_rank_features(matrix: KernelMatrix, most: int) -> Floats | None:
    """Cholesky's method, with blocks of pivots drawn in proportion to what is left of the diagonal.

    The features leave out the constant of a penalised intercept.
    """
    random, count = np.random.default_rng(0), 0
    left = matrix.diagonal - matrix.constant
    trace, features = left.sum(), np.empty((most + PIVOTS, len(matrix)))
    while count < most and left.sum() > EXACT * trace:
        if count > most / 4 and left.sum() > USEFUL ** (count / most) * trace:
            # The eigenvalues fall too slowly to get there.
            return None
        job.checkpoint()
        job.report("factoring the kernel matrix", count / most)
        pivots = np.unique(random.choice(len(left), PIVOTS, p=left / left.sum()))
        rows = matrix.block(pivots, slice(None)) - matrix.constant
        rows -= features[:count, pivots].T @ features[:count]
        values, vectors = np.linalg.eigh(rows[:, pivots])
        kept = values > max(1e-3 * values[-1], EXACT * matrix.diagonal[pivots].max())
        if not kept.any():
            break
        new = (vectors[:, kept] / np.sqrt(values[kept])).T @ rows
        features[count : count + len(new)] = new
        left, count = (left - (new * new).sum(axis=0)).clip(0), count + len(new)
    is_useful = count > 0 and left.sum() <= USEFUL * trace
    return np.ascontiguousarray(features[:count].T) if is_useful else None
