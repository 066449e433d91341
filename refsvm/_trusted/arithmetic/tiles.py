"""Multiply by a kernel matrix one tile at a time, so that memory stays linear in the rows.

Strips of rows are independent, and go to threads or to the user's executor. Every row is summed
in the same order wherever it runs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol, TypeAlias, TypeVar

import numpy as np

from refsvm._runtime.blocks import on_executor, slices
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Matrix
from refsvm._trusted.arithmetic.mode import require_standard_mode
from refsvm._trusted.arithmetic.rounding import centred, tile_roundings
from refsvm._trusted.arithmetic.sparse import (
    dense,
    is_dense,
    row_length,
    row_squares,
    transposed,
    with_columns,
)

MOST_STRIPS = 64

Centres = TypeVar("Centres")
Pieces: TypeAlias = list[tuple[Centres, Floats]]
"""For each tile of centres, what the kernel made of them, and their part of the vectors."""


class TiledKernel(Protocol[Centres]):
    def of_centres(self, C: Matrix) -> Centres: ...

    def times(self, Z: Matrix, pieces: Pieces[Centres]) -> Floats:
        """K(Z, centres) times each vector, a line each. The last may take two: head and tail."""


@dataclass(frozen=True)
class Tiling:
    """How products are cut up. Any sizes are sound; these fit a processor's cache."""

    rows: int = 256
    columns: int = 128
    block: int = 2**16
    """So many entries of X are handled at once."""
    strip: int = 2**20
    """So many are one piece of parallel work."""
    full: float = 1 / 32
    """Sparse rows with this share of nonzero entries go through BLAS, a tile at a time."""
    sparse: int = 4
    """Other sparse rows are taken so many times more at once, since scipy's calls cost more."""

    def block_rows(self, X: Matrix, origin: Floats | None) -> int:
        entries = self.block * (1 if origin is not None or is_dense(X) else self.sparse)
        return max(16, entries // max(1, row_length(X, origin)))

    def sum_roundings(self, length: int) -> int:
        return tile_roundings(length, self.columns)

    def is_full(self, X: Matrix) -> bool:
        return isinstance(X, np.ndarray) or X.nnz >= self.full * X.shape[0] * X.shape[1]

    def times(self, kernel: TiledKernel[Centres], Z: Matrix, C: Matrix, vectors: Floats) -> Floats:
        """K(Z, C) times each of `vectors`, summed with at most `sum_roundings` roundings."""
        parts, lines = slices(C.shape[0], self.columns), vectors.reshape(-1, C.shape[0])
        pieces = [(kernel.of_centres(C[part]), lines[:, part]) for part in parts]
        rows = self.rows * (1 if self.is_full(Z) else self.sparse)
        tiles_in_strip = 1 + max(Z.shape[0] // (rows * MOST_STRIPS), 2 // len(parts))
        products = in_strips(partial(kernel.times, pieces=pieces), Z, rows, tiles_in_strip)
        return products if vectors.ndim == 2 else products.reshape(*vectors.shape[:-1], -1)


def in_strips(task: Callable[[Matrix], Floats], X: Matrix, rows: int, blocks: int) -> Floats:
    """`task` of each block of so many rows, side by side. A worker gets several blocks at once."""
    strips = row_blocks(X, rows * blocks)
    results = on_executor(partial(_strip, task, rows), strips, "bounding f on every row")
    return np.concatenate(results, axis=-1)


def _strip(task: Callable[[Matrix], Floats], rows: int, X: Matrix) -> Floats:
    require_standard_mode()
    return np.concatenate([task(block) for block in row_blocks(X, rows)], axis=-1)


def row_blocks(X: Matrix, rows: int) -> list[Matrix]:
    """Cuts X into blocks of so many rows. An X of no rows gives one empty block."""
    return [X] if X.shape[0] <= rows else [X[part] for part in slices(X.shape[0], rows)]


@dataclass(frozen=True, eq=False)
class Exponential:
    """exp(2 scale z.c - scale |z|^2 - scale |c|^2), with the exponent as one dot product."""

    origin: Floats | None
    scale: float

    def of_centres(self, C: Matrix) -> FloatMatrix:
        rows = centred(C, self.origin)
        return with_columns(rows, 1, row_squares(rows) * -self.scale)

    def times(self, Z: Matrix, pieces: Pieces[FloatMatrix]) -> Floats:
        rows = centred(Z, self.origin)
        right = transposed(
            with_columns(rows * (2 * self.scale), row_squares(rows) * -self.scale, 1)
        )
        return _summed(lambda C: np.exp(exponent := dense(C @ right), out=exponent), pieces)


@dataclass(frozen=True)
class Differences:
    """exp(-scale |z - c|^2), from the differences themselves."""

    scale: float

    def of_centres(self, C: Matrix) -> FloatMatrix:
        return dense(C)

    def times(self, Z: Matrix, pieces: Pieces[FloatMatrix]) -> Floats:
        from scipy.spatial.distance import cdist

        rows = dense(Z)
        return _summed(lambda C: np.exp(cdist(C, rows, "sqeuclidean") * -self.scale), pieces)


@dataclass(frozen=True, eq=False)
class Power:
    """(scale z.c + shift) ** degree, with the base as one dot product."""

    origin: Floats | None
    scale: float
    shift: float
    degree: int

    def of_centres(self, C: Matrix) -> FloatMatrix:
        return with_columns(centred(C, self.origin), 1)

    def times(self, Z: Matrix, pieces: Pieces[FloatMatrix]) -> Floats:
        right = transposed(with_columns(centred(Z, self.origin) * self.scale, self.shift))

        def tile(C: FloatMatrix) -> Floats:
            base = dense(C @ right)
            entries = np.ones_like(base)
            for _ in range(self.degree):
                entries *= base
            return entries

        return _summed(tile, pieces)


def _summed(tile: Callable[[FloatMatrix], Floats], pieces: Pieces[FloatMatrix]) -> Floats:
    """`tile` gives the kernel values of some centres, one line for a centre."""
    return np.asarray(sum(vectors @ tile(C) for C, vectors in pieces))
