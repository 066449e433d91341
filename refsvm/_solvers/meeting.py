"""Quick guesses at a point where the two classes' convex hulls meet."""

from fractions import Fraction

import numpy as np

from refsvm._core.kernels import Linear, Precomputed
from refsvm._core.terms import Terms
from refsvm._core.witness import Overlap
from refsvm._numeric import rationals as exact
from refsvm._numeric.rationals import Array
from refsvm._solvers.floats import feature_program, gram_program
from refsvm._solvers.pivoting import pivot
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
    kept = np.arange(len(terms))
    if len(terms) > MOST_ROWS and not (terms.kernel == Linear() and terms.X.size <= 1e7):
        rank = np.zeros(len(terms)) if alpha is None else -alpha
        sides = (kept[terms.sign == sign] for sign in (-1, 1))
        kept = np.sort(np.concatenate([k[np.argsort(rank[k])[: MOST_ROWS // 2]] for k in sides]))
    design = _design(_on_rows(terms, kept), table, delta)
    is_picked = _picked(design)
    if not is_picked.any():
        return None
    weights = _null_vector(_on_rows(terms, kept[is_picked]), table, delta)
    if weights is None and 8 * is_picked.sum() <= len(terms):
        # A column that depends on others, up to rounding, takes more rows to cancel exactly.
        for _ in range(3):
            is_picked[~is_picked] = _picked(design[~is_picked])
        found = pivot(_on_rows(terms, kept[is_picked]), table, delta, None)
        weights = exact.rationals(found.weights) if isinstance(found, Overlap) else None
    if weights is None:
        return None
    padded = np.full(len(terms), Fraction(0))
    padded[kept[is_picked]] = exact.fractions(weights / weights.sum())
    return Overlap(padded)


def _design(terms: Terms, table: Array, delta: float) -> Array:
    """A line for each row, such that weights that prove an overlap sum the lines to 0."""
    program = feature_program(terms)
    if program is not None and program.width <= len(terms):
        return np.c_[program.signed, terms.sign]
    values, vectors = np.linalg.eigh(gram_program(terms, table, delta).Q)
    return np.c_[vectors[:, values > 1e-13 * values[-1]], terms.sign]


def _picked(design: Array) -> Array:
    """For each line, whether it has a share in a mean that is about 0. None has, if none is."""
    from scipy.optimize import nnls

    system = np.r_[(design / (abs(design).max(axis=0) + 1e-300)).T, np.ones((1, len(design)))]
    try:
        weights, distance = nnls(system, np.eye(1, len(system), len(system) - 1)[0])
    except (RuntimeError, ValueError):
        return np.zeros(len(design), dtype=bool)
    return (weights > 0) & (distance < 1e-9)


def _null_vector(terms: Terms, table: Array, delta: float) -> Array | None:
    matrix = RationalMatrix(terms, table, delta, 0)
    block = matrix.columns(list(range(len(terms)))) + np.outer(matrix.sign, matrix.sign)
    null, nullity = exact.matrix(block).numer_denom()[0].nullspace()
    if nullity != 1:
        return None
    return exact.rationals(exact.objects([abs(int(null[k, 0])) for k in range(len(terms))]))


def _on_rows(terms: Terms, rows: Array) -> Terms:
    sign = terms.sign[rows]
    return Terms(terms.X, terms.kernel, rows, np.arange(len(rows)), sign, sign)


def _identity(X: Array, row: int) -> object:
    if isinstance(X, np.ndarray):
        return tuple(X[row]) if X.dtype == object else (X[row] + 0.0).tobytes()
    entries = slice(X.indptr[row], X.indptr[row + 1])
    kept = X.data[entries] != 0
    return X.indices[entries][kept].tobytes(), X.data[entries][kept].tobytes()
