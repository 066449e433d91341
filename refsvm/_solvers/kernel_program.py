"""The program of a kernel whose matrix is too large to hold. Its rows are computed on demand."""

from collections.abc import Iterator

import numpy as np

from refsvm._runtime import memory
from refsvm._runtime.blocks import on_threads, slices
from refsvm._solvers import tuning
from refsvm._solvers.kernel_matrix import KernelMatrix
from refsvm._solvers.program import GramProgram, Iterate, Program, offsets_program, without
from refsvm._trusted.arithmetic.arrays import Floats, Indices
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram

ROUGH = 3e-4
"""How far float32 rows may move a slope, relative to the targets, before float64 takes over."""


class RowCache:
    """A bounded cache of kernel rows. When it is full, the oldest rows make room."""

    def __init__(self, matrix: KernelMatrix, dtype: type[np.floating]) -> None:
        """Memory is taken only as rows arrive."""
        count, strip, self.batch = len(matrix), tuning.current.strip, tuning.current.batch
        size = memory.affordable(min(tuning.current.cache_bytes, 8 * count**2), 0.25)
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


class KernelProgram(Program):
    """Margins are updated from one alpha to the next, with float32 rows while those will do."""

    def __init__(self, terms: Terms, gram: Gram) -> None:
        self.matrix, self._place = KernelMatrix(terms, gram), terms.point
        super().__init__(**vars(offsets_program(terms, self.matrix.diagonal[terms.point])))
        self.softness = self.softness + gram.delta
        self._coef = self._sharp_coef = self._values = np.zeros(len(self.matrix))
        """The rows' coefficients when last asked and when last sharpened, and K @ `_coef`."""
        is_mild = self.matrix.reach < 1e3 and not terms.kernel._is_table
        is_mild &= all(1e-10 < scale < 1e10 for scale in (self.matrix.roughness, self.unit))
        self._cache = RowCache(self.matrix, np.float32 if is_mild else np.float64)

    def margins(self, point: Iterate) -> Floats:
        coef = self._coefficients(point.alpha)
        if len(changed := np.flatnonzero(coef != self._coef)):
            change = self._cache.combination(changed, (coef - self._coef)[changed])
            self._coef, self._values = coef, self._values + change
        moved, rounding = np.linalg.norm(coef - self._sharp_coef), np.finfo(self._cache.dtype).eps
        self.margin_error = float(rounding) / 16 * self.matrix.roughness * float(moved)
        if self._cache.dtype == np.float32 and self.margin_error > ROUGH * self.unit:
            self._cache = RowCache(self.matrix, np.float64)
            self.sharpen(point)
        return self.rows.sign * (self._values[self._place] + np.dot(point.v, self.rows.X.T))

    @property
    def proof_seconds(self) -> float:
        """A low guess at how long the checker would take over the present alpha."""
        return len(self.matrix) * np.count_nonzero(self._coef) * self.matrix.entry_cost / 4e9

    def sharpen(self, point: Iterate) -> None:
        """Compute the margins afresh, in float64."""
        self._coef = self._sharp_coef = coef = self._coefficients(point.alpha)
        self._values, self.margin_error = self.matrix.times(np.arange(len(coef)), coef), 0.0

    def part(self, chosen: Indices, point: Iterate) -> GramProgram:
        part, places = super().part(chosen, point), self._place[chosen]
        held = self.matrix.times(places, self._coefficients(without(chosen, point.alpha)))
        part.target = part.target - part.rows.sign * held
        return GramProgram(**vars(part), K=self.matrix.on(places).square())

    def block(self, chosen: Indices) -> Floats:
        """The matrix of the chosen terms, as precise as the cache is."""
        places = self._place[chosen]
        block = np.empty((len(places), len(places)), self._cache.dtype)
        pieces = slices(len(places), 128 if self.matrix.entry_cost > 12 else len(places))
        on_threads(
            lambda rows: self.matrix.block(places[rows], places, block.dtype, block[rows]), pieces
        )
        return block

    def _coefficients(self, alpha: Floats) -> Floats:
        return (alpha * self.rows.sign).reshape(-1, len(self.matrix)).sum(axis=0)
