"""Multiply by a kernel matrix one tile at a time, so that memory stays linear in the rows.

Strips of rows are independent, and go to threads or to the user's executor. Every row is summed
in the same order wherever it runs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from refsvm._runtime.blocks import on_executor, slices
from refsvm._trusted.arithmetic.arrays import (
    FloatMatrix,
    Floats,
    Matrix,
)
from refsvm._trusted.arithmetic.rounding import Format
from refsvm._trusted.arithmetic.sparse import row_squares, with_columns

TILE_ROWS, TILE_COLUMNS = 256, 128
MOST_STRIPS = 64

Tile = Callable[[FloatMatrix], Floats]
"""From the factor of some centres to their kernel values with the rows, one line for a centre."""


@dataclass(frozen=True)
class Exponential:
    """exp(2 scale z.c - scale |z|^2 - scale |c|^2), with the exponent as one dot product."""

    scale: Any

    def of_centres(self, C: FloatMatrix) -> FloatMatrix:
        return with_columns(C, 1, row_squares(C) * -self.scale)

    def for_rows(self, Z: FloatMatrix) -> Tile:
        dots = _dots_with(with_columns(Z * (2 * self.scale), row_squares(Z) * -self.scale, 1))
        return lambda factor: np.exp(exponent := dots(factor), out=exponent)


@dataclass(frozen=True)
class Differences:
    """exp(-scale |z - c|^2), from the differences themselves."""

    scale: Any

    def of_centres(self, C: FloatMatrix) -> FloatMatrix:
        return C

    def for_rows(self, Z: FloatMatrix) -> Tile:
        from scipy.spatial.distance import cdist

        return lambda C: np.exp(cdist(C, Z, "sqeuclidean") * -self.scale)


@dataclass(frozen=True)
class Power:
    """(scale z.c + shift) ** degree, with the base as one dot product."""

    scale: Any
    shift: Any
    degree: int

    def of_centres(self, C: FloatMatrix) -> FloatMatrix:
        return with_columns(C, 1)

    def for_rows(self, Z: FloatMatrix) -> Tile:
        dots = _dots_with(with_columns(Z * self.scale, self.shift))

        def tile(factor: FloatMatrix) -> Floats:
            base = dots(factor)
            entries = np.ones_like(base)
            for _ in range(self.degree):
                entries *= base
            return entries

        return tile


def tiled(
    kernel: Exponential | Differences | Power,
    form: Format,
    Z: Matrix,
    centres: Matrix,
    origin: Floats | None,
    vectors: Floats,
) -> Floats:
    """K(Z, centres) times each of `vectors`, summed with at most `sum_roundings` roundings."""
    parts = slices(centres.shape[0], TILE_COLUMNS)
    pieces = [(kernel.of_centres(form.rows(centres[p], origin)), vectors[:, p]) for p in parts]
    tiles_in_strip = 1 + max(Z.shape[0] // (TILE_ROWS * MOST_STRIPS), 2 // len(parts))
    strips = [Z[rows] for rows in slices(max(Z.shape[0], 1), TILE_ROWS * tiles_in_strip)]
    task = _Strip(kernel, form, origin, pieces)
    return np.hstack(on_executor(task, strips, "bounding f on every row"))


def sum_roundings(length: int) -> int:
    """A product, the sum within a tile, and the sum over the tiles."""
    return min(length, TILE_COLUMNS) + length // TILE_COLUMNS + 1


@dataclass(frozen=True, eq=False)
class _Strip:
    kernel: Exponential | Differences | Power
    form: Format
    origin: Floats | None
    pieces: list[tuple[FloatMatrix, Floats]]

    def __call__(self, Z: Matrix) -> Floats:
        self.form.require_standard()
        result = np.zeros((len(self.pieces[0][1]), Z.shape[0]), self.form.dtype)
        for rows in slices(Z.shape[0], TILE_ROWS):
            tile = self.kernel.for_rows(self.form.rows(Z[rows], self.origin))
            for factor, vectors in self.pieces:
                result[:, rows] += vectors @ tile(factor)
        return result


def _dots_with(rows: FloatMatrix) -> Tile:
    columns = rows.T if isinstance(rows, np.ndarray) else rows.T.tocsr()

    def dots(factor: FloatMatrix) -> Floats:
        product = factor @ columns
        return product if isinstance(product, np.ndarray) else product.toarray()

    return dots
