"""Quick guesses at a point where the two classes' convex hulls meet."""

import numpy as np

from refsvm._core.kernels import Precomputed
from refsvm._core.terms import Terms
from refsvm._core.witness import Overlap
from refsvm._numeric import rationals as exact
from refsvm._numeric.rationals import Array
from refsvm._solvers.feature_program import FeatureProgram
from refsvm._solvers.floats import program_for
from refsvm._solvers.gram_program import GramProgram
from refsvm._solvers.rational_matrix import RationalMatrix


def twins(terms: Terms) -> Overlap | None:
    """One point with both labels. Under RBF there is no other way to be non-separable."""
    if isinstance(terms.kernel, Precomputed):
        return None
    seen: dict[object, int] = {}
    for row in range(len(terms)):
        first = seen.setdefault(_identity(terms.X, row), row)
        if terms.sign[first] != terms.sign[row]:
            return Overlap(np.isin(np.arange(len(terms)), [first, row]).astype(np.float64))
    return None


def meeting_point(terms: Terms, table: Array, delta: float) -> Overlap | None:
    """Non-negative least squares picks a few rows, and their weights are then found exactly."""
    from scipy.optimize import nnls

    program = program_for(terms, table, delta)
    if isinstance(program, FeatureProgram):
        design = np.c_[program.signed, terms.sign]
    elif isinstance(program, GramProgram):
        values, vectors = np.linalg.eigh(program.Q)
        design = np.c_[vectors[:, values > 1e-13 * values[-1]], terms.sign]
    else:
        return None
    system = np.r_[(design / (abs(design).max(axis=0) + 1e-300)).T, np.ones((1, len(terms)))]
    try:
        weights, distance = nnls(system, np.eye(1, len(system), len(system) - 1)[0])
    except (RuntimeError, ValueError):
        return None
    if not distance < 1e-9:
        return None
    rows = np.flatnonzero(weights)
    sign = terms.sign[rows]
    few = Terms(terms.X, terms.kernel, rows, np.arange(len(rows)), sign, sign)
    matrix = RationalMatrix(few, table, delta, 0)
    block = matrix.columns(list(range(len(rows)))) + np.outer(matrix.sign, matrix.sign)
    null, nullity = exact.matrix(block).numer_denom()[0].nullspace()
    if nullity != 1:
        return None
    found = np.zeros(len(terms), dtype=object)
    found[rows] = [abs(int(null[k, 0])) for k in range(len(rows))]
    return Overlap(exact.fractions(exact.rationals(found) / int(found.sum())))


def _identity(X: Array, row: int) -> object:
    if isinstance(X, np.ndarray):
        return tuple(X[row]) if X.dtype == object else (X[row] + 0.0).tobytes()
    entries = slice(X.indptr[row], X.indptr[row + 1])
    kept = X.data[entries] != 0
    return X.indices[entries][kept].tobytes(), X.data[entries][kept].tobytes()
