"""A kernel's matrix in floats: in blocks, as a whole, or as the dot products of a few features."""

import copy
import math
from collections import Counter
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import DTypeLike, NDArray

from refsvm._runtime import job
from refsvm._runtime.blocks import on_threads, slices
from refsvm._solvers.features import Features
from refsvm._solvers.linear_algebra import submatrix
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.sparse import dense, is_dense, row_squares
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram, Kernel

FREQUENT = 0.06
"""A sparse column that this share of the rows uses is multiplied as a dense one."""

FAR = 1e4
"""Beyond this gamma |x|^2, distances from dot products lose too many digits."""

LEAST_EXPONENT = -60.0
"""exp is slow where it underflows, and so are the products that follow."""


def has_blocks(kernel: Kernel) -> bool:
    """Whether `KernelMatrix` knows how to compute this kernel."""
    return kernel._is_table or kernel._polynomial is not None or kernel._decay is not None


class KernelMatrix:
    """K on the live rows: a function of left @ right' + rare @ rare', or else a given table."""

    def __init__(self, terms: Terms, gram: Gram) -> None:
        self.kernel, self.constant = terms.kernel, nearest(terms.intercept.constant)
        self.table = approximate(gram.table) if terms.kernel._is_table else None
        self.degree, self.coef0, self.gamma = terms.kernel._polynomial or (1, 0.0, 1.0)
        self.live, self.reach = terms.live, 0.0
        self.rare: FloatMatrix | None = None
        if self.table is None:
            self._factor(Features(terms).points)
        else:
            self.left = self.right = np.empty((len(self.live), 0))
            self.diagonal = self.table.diagonal()[self.live]
        self.diagonal = self.diagonal + self.constant

    def __len__(self) -> int:
        return len(self.live)

    @property
    def roughness(self) -> float:
        """About how far off an entry is, in units of the rounding error of its type."""
        return float(self.diagonal.max()) * (self.degree + self.reach)

    @property
    def entry_cost(self) -> float:
        """About how many nanoseconds one float64 entry takes one core."""
        per_row = 0 if self.rare is None else 10 + self.rare.size / len(self) / 5
        return 6 + self.left.shape[1] / 20 + per_row + self.left.shape[1] / 3 * self._is_far

    def on(self, places: Indices) -> "KernelMatrix":
        """The matrix on some of the rows."""
        part = copy.copy(self)
        vars(part).pop("_single", None)
        for name in ("live", "left", "right", "rare", "diagonal"):
            if getattr(self, name) is not None:
                setattr(part, name, getattr(self, name)[places])
        return part

    def block(
        self,
        rows: Indices | slice,
        columns: Indices | slice,
        dtype: DTypeLike = np.float64,
        out: Floats | None = None,
    ) -> Floats:
        """K[rows, columns], which is written to `out` if that is given."""
        if self.table is not None:
            out = submatrix(self.table, self.live[rows], self.live[columns], out)
        elif self._is_far:
            from scipy.spatial.distance import cdist

            distances = cdist(self.left[rows, :-2], self.left[columns, :-2], "sqeuclidean")
            out = self._of_product(np.multiply(distances, -0.5, out=out))
        else:
            left, right = self._single if dtype == np.float32 else (self.left, self.right)
            out = np.matmul(left[rows], right[columns].T, out=out)
            if self.rare is not None:
                out += dense(self.rare[rows] @ self.rare[columns].T)
            out = self._of_product(out)
        if self.constant:
            out += self.constant
        return out

    def square(self) -> Floats:
        """The whole matrix, in float64. One triangle is computed, and mirrored."""
        result = np.empty((len(self), len(self)))

        def fill(rows: slice) -> None:
            for columns in slices(rows.stop, 512):
                result[rows, columns] = tile = self.block(rows, columns)
                result[columns, rows] = tile.T

        on_threads(fill, slices(len(self), 128)[::-1])
        return result

    def times(self, rows: Indices, coef: Floats) -> Floats:
        """K[rows] @ coef, in float64."""
        support = np.flatnonzero(coef)
        both = self.on(np.r_[support, rows])

        def share(part: slice) -> Floats:
            own = slice(len(support) + part.start, len(support) + part.stop)
            pieces = slices(len(support), 512 if self.rare is None else 4096)
            products = (both.block(own, piece) @ coef[support[piece]] for piece in pieces)
            return sum(products, np.zeros(part.stop - part.start))

        job.checkpoint()
        return np.concatenate(on_threads(share, slices(len(rows), 128)))

    def _factor(self, points: FloatMatrix) -> None:
        """For RBF the product is the whole exponent, and for a polynomial the whole base."""
        kernel, ones = self.kernel, np.ones(points.shape[0])
        scale = nearest(self.gamma) if kernel._decay is None else 2 * nearest(kernel._decay)
        points = points * np.sqrt(scale)
        lengths = row_squares(points)
        if not isinstance(points, np.ndarray):
            uses = np.bincount(points.indices, minlength=points.shape[1])
            is_frequent = uses >= FREQUENT * len(ones)
            self.rare, points = points[:, ~is_frequent], points[:, is_frequent].toarray()
        if kernel._is_radial:
            self.left = np.c_[points, -lengths / 2, ones]
            self.right = np.c_[points, ones, -lengths / 2]
            self.diagonal, self.reach = ones, float(lengths.max())
        else:
            shift = nearest(self.coef0)
            self.left = self.right = np.c_[points, ones * np.sqrt(shift)]
            self.diagonal = self._of_product(lengths + shift)

    def _of_product(self, product: Floats) -> Floats:
        if self.kernel._is_radial:
            if -2 * self.reach < LEAST_EXPONENT:
                np.clip(product, LEAST_EXPONENT, 0, out=product)
            return np.exp(product, out=product)
        if self.degree != 1:
            base = product.copy()
            product[...] = 1
            for _ in range(self.degree):
                product *= base
        return product

    @property
    def _is_far(self) -> bool:
        return self.reach > 2 * FAR and self.rare is None

    @cached_property
    def _single(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return self.left.astype(np.float32), self.right.astype(np.float32)


def float_gram(terms: Terms, given: Gram) -> Floats:
    """The whole matrix, with a row for each term, to as many digits as floats can keep.

    Where b is free, any a_i + a_j may be taken off K_ij, so the matrix is centred.
    """
    kernel = terms.kernel
    if kernel._is_table:
        gram = approximate(given.table[np.ix_(terms.live, terms.live)])
        gram = gram + given.delta * np.eye(len(terms.live))
    elif kernel._decay is not None:
        gram = _squared_distances(Features(terms).points)
        gram *= -nearest(kernel._decay)
        np.expm1(gram, out=gram)
        gram += not terms.intercept.is_balanced
    else:
        points = Features(terms).points
        pairs = _squared_distances(points) if kernel._is_radial else dense(points @ points.T)
        gram = kernel._value(pairs, nearest)
    if terms.intercept.is_balanced:
        means = gram.mean(axis=0)
        gram -= means
        gram -= (means - means.mean())[:, None]
    else:
        gram += nearest(terms.intercept.constant)
    if not np.isfinite(gram.sum()):
        np.nan_to_num(gram, copy=False)
    return np.tile(gram, (2, 2)) if terms.two_sided else gram


def _squared_distances(points: FloatMatrix) -> Floats:
    if is_dense(points) and len(points) * points.size <= 2**23:
        # Importing scipy.spatial would take longer than this does.
        blocks = (points[rows, None] - points for rows in slices(len(points), 2**15 // points.size))
        return np.concatenate([np.einsum("ijk,ijk->ij", block, block) for block in blocks])
    if is_dense(points):
        from scipy.spatial.distance import cdist

        return cdist(points, points, "sqeuclidean")
    lengths = row_squares(points)
    return (lengths + lengths[:, None] - 2 * dense(points @ points.T)).clip(0)


PIVOTS = 64
"""So many rows of the kernel are drawn at a time."""

EXACT, USEFUL = 1e-13, 1e-7
"""Features aim to leave out the first share of the trace, and are no use beyond the second."""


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
