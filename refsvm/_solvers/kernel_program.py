"""Any kernel's program at any size, through rows of K that are computed on demand."""

from collections.abc import Iterator

import numpy as np

from refsvm._runtime import memory
from refsvm._runtime.blocks import on_threads, slices
from refsvm._solvers import tuning
from refsvm._solvers.kernel_matrix import KernelMatrix
from refsvm._solvers.program import GramProgram, Iterate, Program, without
from refsvm._trusted.arithmetic.arrays import Floats, Indices
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram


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
