"""A bounded cache of kernel rows. When it is full, the oldest rows make room."""

from collections.abc import Iterator

import numpy as np

from refsvm._runtime.blocks import on_threads, slices
from refsvm._solvers import tuning
from refsvm._solvers.programs.kernel_matrix import KernelMatrix
from refsvm._trusted.arithmetic.arrays import Floats, Indices


class RowCache:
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
