"""Quick guesses at a point where the two classes' convex hulls meet."""

from fractions import Fraction

import numpy as np

from refsvm._core.kernels import Precomputed
from refsvm._core.terms import Terms
from refsvm._core.witness import Overlap
from refsvm._numeric import rationals as exact
from refsvm._numeric.rationals import Array
from refsvm._solvers.floats import feature_program, gram_program
from refsvm._solvers.rational_matrix import RationalMatrix

MOST_ROWS = 2000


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


def meeting_point(terms: Terms, table: Array, delta: float, alpha: Array | None) -> Overlap | None:
    """Non-negative least squares picks a few rows, and their weights are then found exactly.

    A large problem is first cut down to the rows on which a solver's `alpha` grew most.
    """
    from scipy.optimize import nnls

    kept = np.arange(len(terms))
    if len(terms) > MOST_ROWS:
        kept = np.sort(np.argsort(-alpha)[:MOST_ROWS]) if alpha is not None else kept[:MOST_ROWS]
    some = _on_rows(terms, kept)
    program = feature_program(some)
    if program is not None and program.width <= len(kept):
        design = np.c_[program.signed, some.sign]
    else:
        values, vectors = np.linalg.eigh(gram_program(some, table, delta).Q)
        design = np.c_[vectors[:, values > 1e-13 * values[-1]], some.sign]
    system = np.r_[(design / (abs(design).max(axis=0) + 1e-300)).T, np.ones((1, len(kept)))]
    try:
        weights, distance = nnls(system, np.eye(1, len(system), len(system) - 1)[0])
    except (RuntimeError, ValueError):
        return None
    if not distance < 1e-9:
        return None
    rows = kept[np.flatnonzero(weights)]
    matrix = RationalMatrix(_on_rows(terms, rows), table, delta, 0)
    block = matrix.columns(list(range(len(rows)))) + np.outer(matrix.sign, matrix.sign)
    null, nullity = exact.matrix(block).numer_denom()[0].nullspace()
    if nullity != 1:
        return None
    found = np.full(len(terms), Fraction(0))
    found[rows] = [abs(int(null[k, 0])) for k in range(len(rows))]
    found[rows] = exact.fractions(exact.rationals(found[rows]) / int(found.sum()))
    return Overlap(found)


def _on_rows(terms: Terms, rows: Array) -> Terms:
    sign = terms.sign[rows]
    return Terms(terms.X, terms.kernel, rows, np.arange(len(rows)), sign, sign)


def _identity(X: Array, row: int) -> object:
    if isinstance(X, np.ndarray):
        return tuple(X[row]) if X.dtype == object else (X[row] + 0.0).tobytes()
    entries = slice(X.indptr[row], X.indptr[row + 1])
    kept = X.data[entries] != 0
    return X.indices[entries][kept].tobytes(), X.data[entries][kept].tobytes()
