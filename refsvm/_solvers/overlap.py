"""Quick guesses at a point where the two classes' convex hulls meet."""

from fractions import Fraction

import numpy as np
from flint import arb_mat, nmod_mat

from refsvm._runtime import job
from refsvm._runtime.blocks import slices
from refsvm._solvers.exact_matrix import RationalMatrix
from refsvm._solvers.features import Features, suits_features
from refsvm._solvers.kernel_matrix import float_gram
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Floats, Indices, Matrix, Numbers, Rationals
from refsvm._trusted.arithmetic.sparse import dense
from refsvm._trusted.bounds.witness import Overlap
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram

MOST_ROWS, MOST_WEIGHTS = 2000, 400
"""So many rows are searched in floats, and so many get exact weights."""

MORE_PICKS = 5

PRIME = 2**61 - 1
"""Ranks are found modulo this, which is far quicker, and is wrong about once in 10^16 times."""


def twins(terms: Terms) -> Overlap | None:
    """Find one point with both labels. Under RBF, the classes can meet in no other way."""
    if terms.kernel._is_table:
        return None
    seen: dict[object, int] = {}
    for row in range(len(terms)):
        first = seen.setdefault(_identity(terms.X, row), row)
        if terms.sign[first] != terms.sign[row]:
            return Overlap(np.isin(np.arange(len(terms)), [first, row]).astype(np.float64))
    return None


def meeting_point(terms: Terms, gram: Gram, alpha: Numbers | None) -> Overlap | None:
    """Non-negative least squares picks a few rows, and their weights are then found exactly.

    A large problem is first cut down to the rows on which a solver's `alpha` grew most.
    """
    job.report("looking for a point where the classes meet")
    kept = np.arange(len(terms))
    if len(terms) > MOST_ROWS and not (terms.kernel._has_weights and terms.X.size <= 1e7):
        rank = np.zeros(len(terms)) if alpha is None else -alpha
        sides = (kept[terms.sign == sign] for sign in (-1, 1))
        kept = np.sort(np.concatenate([k[np.argsort(rank[k])[: MOST_ROWS // 2]] for k in sides]))
    design = _design(_on_rows(terms, kept), gram)
    picked = _picked(design)
    weights = _null_vector(_on_rows(terms, kept[picked]), gram)
    if weights is None and len(picked):
        # A column that depends on others, up to rounding, takes more rows to cancel exactly.
        first = len(picked)
        for _ in range(MORE_PICKS):
            rest = np.setdiff1d(np.arange(len(kept)), picked)
            picked = np.r_[picked, rest[_picked(design[rest])]]
        picked = np.r_[picked, np.setdiff1d(np.arange(len(kept)), picked)][: 8 * first + 100]
        picked = picked[_picked(_coordinates(_on_rows(terms, kept[picked]), gram, first))]
        weights = _null_vector(_on_rows(terms, kept[picked]), gram)
    if weights is None:
        return None
    padded = np.full(len(terms), Fraction(0))
    padded[kept[picked]] = exact.fractions(weights / weights.sum())
    return Overlap(padded)


def _design(terms: Terms, gram: Gram) -> Floats:
    """A line for each row, such that weights that prove an overlap sum the lines to 0."""
    if not suits_features(terms) or (X := Features(terms).points).shape[1] > len(terms):
        values, vectors = np.linalg.eigh(float_gram(terms, gram))
        X = vectors[:, values > 1e-13 * values[-1]]
    return np.c_[dense(X), np.ones(len(terms))] * terms.sign[:, None]


def _coordinates(terms: Terms, gram: Gram, rank: int) -> Floats:
    """The same in a basis of the rows themselves, where directions that floats lose are seen.

    `rank` is a low guess at the size of that basis.
    """
    matrix, size = RationalMatrix(terms, gram), rank
    while True:
        size = min(2 * size, len(terms))
        block = matrix.columns(np.arange(size)) + 1
        reduced, rank = nmod_mat(exact.matrix(block[:size]).numer_denom()[0], PRIME).rref()
        if rank < size or size == len(terms):
            break
    basis = [next(k for k, x in enumerate(row) if x) for row in reduced.tolist()[:rank]]
    lines: list[float] = []
    # A lost direction is as short as 2^-53 for each degree, and Q squares that.
    with exact.precision(128 + 110 * (terms.kernel._polynomial or (1,))[0]):
        square, identity = block[basis][:, basis], exact.rationals(np.eye(len(basis)))
        inverse = _balls(square).solve(_balls(identity), algorithm="approx")
        for rows in slices(len(terms), 256):
            job.checkpoint()
            lines += map(float, (_balls(block[rows][:, basis]) * inverse).entries())
    return np.nan_to_num(lines).reshape(len(terms), -1) * terms.sign[:, None]


def _balls(matrix: Rationals) -> arb_mat:
    return arb_mat(exact.matrix(matrix)).mid()


def _picked(design: Floats) -> Indices:
    """Some lines that have a weighted mean of about 0. It is empty if none are found."""
    from scipy.optimize import nnls

    job.checkpoint()
    if not design.size:
        return np.arange(0)
    system = np.r_[(design / (abs(design).max(axis=0) + 1e-300)).T, np.ones((1, len(design)))]
    try:
        weights, distance = nnls(system, np.eye(1, len(system), len(system) - 1)[0])
    except (RuntimeError, ValueError):
        return np.arange(0)
    return np.flatnonzero((weights > 0) & (distance < 1e-9))


def _null_vector(terms: Terms, gram: Gram) -> Rationals | None:
    """The exact weights with which these rows prove an overlap, if they are unique."""
    if not 0 < len(terms) <= MOST_WEIGHTS:
        return None
    # A null vector of K + 1 also sums to 0, so that it gives both classes the same weight.
    block = RationalMatrix(terms, gram).block(np.arange(len(terms))) + 1
    if nmod_mat(exact.matrix(block).numer_denom()[0], PRIME).rank() != len(terms) - 1:
        return None
    job.checkpoint()
    try:
        rest = exact.matrix(block[1:, 1:]).solve(exact.matrix(block[1:, 0]))
    except ZeroDivisionError:
        return None
    return abs(exact.objects([exact.rational(1), *rest.entries()]))


def _on_rows(terms: Terms, rows: Indices) -> Terms:
    sign = terms.sign[rows]
    return Terms(terms.X, terms.kernel, rows, sign, sign, terms.loss)


def _identity(X: Matrix, row: int) -> object:
    if isinstance(X, np.ndarray):
        return tuple(X[row]) if X.dtype == object else (X[row] + 0.0).tobytes()
    entries = slice(X.indptr[row], X.indptr[row + 1])
    kept = X.data[entries] != 0
    return X.indices[entries][kept].tobytes(), X.data[entries][kept].tobytes()
