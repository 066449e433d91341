"""A kernel matrix that is too large to hold: its blocks, a cache of its rows, and its program.

SMO crawls when the matrix is close to singular and C is large. Just then a few hundred features
have nearly the same dot products, and the linear kernel's methods, which do not mind C, take over.
"""

import copy
import math
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import DTypeLike, NDArray

from refsvm._runtime import job, memory
from refsvm._runtime.blocks import on_threads, slices
from refsvm._solvers import tuning
from refsvm._solvers.points import float_points, submatrix
from refsvm._solvers.program import GramProgram, Iterate, Program, without
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.sparse import dense, row_squares
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram, Kernel

FREQUENT = 0.06
"""A sparse column that this share of the rows uses is multiplied as a dense one."""

FAR = 1e4
"""Beyond this gamma |x|^2, distances from dot products lose too many digits."""

LEAST_EXPONENT = -60.0
"""exp is slow where it underflows, and so are the products that follow."""


def has_blocks(kernel: Kernel) -> bool:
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
            self._factor(float_points(terms)[0])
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


class RowCache:
    """A bounded cache of kernel rows. When it is full, the oldest rows make room."""

    def __init__(self, matrix: KernelMatrix, dtype: type[np.floating], size: int) -> None:
        """`size` is in bytes. Memory is taken only as rows arrive."""
        count, strip, self.batch = len(matrix), tuning.current.strip, tuning.current.batch
        capacity = min(count, max(self.batch, size // (count * np.dtype(dtype).itemsize)))
        self.matrix, self.dtype = matrix, dtype
        width = -(-count // (2 * -(-count // (2 * strip)))) if matrix.rare is None else 8 * strip
        self.strips = [
            (part, np.empty((capacity, part.stop - part.start), dtype))
            for part in slices(count, width)
        ]
        self.slot = np.full(count, -1)
        self.owner = np.full(capacity, -1)
        self.following = 0

    def combination(self, rows: Indices, coef: Floats) -> Floats:
        """coef @ K[rows], for distinct rows."""
        is_kept = self.slot[rows] >= 0
        slots, kept = self.slot[rows[is_kept]], coef[is_kept].astype(self.dtype)
        missing, new = rows[~is_kept], coef[~is_kept].astype(self.dtype)
        arrivals = list(self._admitted(missing))

        def share(strip: tuple[slice, Floats]) -> Floats:
            columns, store = strip
            total = np.zeros(store.shape[1])
            for part in slices(len(slots), self.batch):
                total += kept[part] @ store[slots[part]]
            for part, room in arrivals:
                total += new[part] @ self.matrix.block(
                    missing[part], columns, self.dtype, store[room]
                )
            return total

        if (len(slots) + 5 * len(missing)) * len(self.slot) < 2e6:
            return np.concatenate([share(strip) for strip in self.strips])
        return np.concatenate(on_threads(share, self.strips))

    def _admitted(self, missing: Indices) -> Iterator[tuple[slice, slice]]:
        """Batches of the missing rows, each with the run of slots that it is given."""
        done, capacity = 0, len(self.owner)
        while done < len(missing):
            count = min(self.batch, len(missing) - done, capacity - self.following)
            part, room = slice(done, done + count), slice(self.following, self.following + count)
            leaving = self.owner[room]
            self.slot[leaving[leaving >= 0]] = -1
            self.owner[room], self.slot[missing[part]] = missing[part], range(room.start, room.stop)
            done, self.following = part.stop, room.stop % capacity
            yield part, room


ROUGH = 3e-4
"""How far float32 rows may move a slope, relative to the targets, before float64 takes over."""


class KernelProgram(Program):
    """Margins are updated from one alpha to the next, with float32 rows while those will do.

    Term k has row k of the matrix, modulo their number.
    """

    _coef: Floats
    _values: Floats
    """K @ `_coef`, for the alpha that was last asked about."""

    _counted: Floats | float = 0.0
    """The coefficients whose margins a shrunk program has in its targets."""

    def __init__(self, terms: Terms, gram: Gram) -> None:
        super().__init__(terms)
        self.matrix = KernelMatrix(terms, gram)
        self.ridge = self.ridge + gram.delta
        self.diagonal = self.for_terms(self.matrix.diagonal)
        self.cache_bytes = memory.affordable(
            min(tuning.current.cache_bytes, 8 * len(self.matrix) ** 2), 0.25
        )
        is_mild = (
            self.matrix.reach < 1e3
            and 1e-10 < self.matrix.roughness < 1e10
            and 1e-10 < self.unit < 1e10
        )
        self._start(np.zeros(len(self.matrix)), np.zeros(len(self.matrix)))
        self._use(np.float32 if is_mild and not terms.kernel._is_table else np.float64)

    def margins(self, point: Iterate) -> Floats:
        coef = self.row_coefficients(point.alpha)
        changed = np.flatnonzero(coef != self._coef)
        self._values += self.cache.combination(changed, (coef - self._coef)[changed])
        self._coef = coef
        moved = float(np.linalg.norm(coef - self._sharp_coef))
        self.margin_error = (
            float(np.finfo(self.cache.dtype).eps) / 16 * self.matrix.roughness * moved
        )
        if self.cache.dtype == np.float32 and self.margin_error > ROUGH * self.unit:
            self._use(np.float64)
            self.sharpen(point)
        return self.sign * self.for_terms(self._values)

    @property
    def proof_seconds(self) -> float:
        """A low guess at how long the checker would take over the present alpha."""
        return len(self.terms.live) * np.count_nonzero(self._coef) * self.matrix.entry_cost / 4e9

    def sharpen(self, point: Iterate) -> None:
        """Compute the margins afresh, in float64."""
        coef = self.row_coefficients(point.alpha)
        self._start(coef, self.matrix.times(np.arange(len(coef)), coef - self._counted))

    def part(self, chosen: Indices, point: Iterate) -> GramProgram:
        places = chosen % len(self.matrix)
        part = self._blank_part(GramProgram, chosen, point)
        part.K = self.matrix.on(places).square()
        held = self.matrix.times(places, self.row_coefficients(without(chosen, point.alpha)))
        part.target = part.target - part.sign * held
        return part

    def shrunk(self, chosen: Indices, point: Iterate) -> "KernelProgram":
        """A part that is itself too large to hold. It starts from the margins that are known."""
        part = self._blank_part(KernelProgram, chosen, point)
        part.matrix, part.cache_bytes = (
            self.matrix.on(chosen % len(self.matrix)),
            self.cache_bytes // 3,
        )
        part.target = part.target - self.margins(point)[chosen]
        part._counted = part.sign * point.alpha[chosen]
        part._start(part._counted, np.zeros(len(chosen)))
        part._use(self.cache.dtype)
        return part

    def block(self, chosen: Indices) -> Floats:
        places = chosen % len(self.matrix)
        block = np.empty((len(places), len(places)), self.cache.dtype)
        pieces = slices(len(places), 128 if self.matrix.entry_cost > 12 else len(places))
        on_threads(
            lambda rows: self.matrix.block(places[rows], places, block.dtype, block[rows]), pieces
        )
        return block

    def row_coefficients(self, alpha: Floats) -> Floats:
        return (alpha * self.sign).reshape(-1, len(self.matrix)).sum(axis=0)

    def _start(self, coef: Floats, values: Floats) -> None:
        self._coef, self._sharp_coef, self._values, self.margin_error = coef, coef, values, 0.0

    def _use(self, dtype: type[np.floating]) -> None:
        self.cache = RowCache(self.matrix, dtype, self.cache_bytes)
