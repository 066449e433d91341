"""Small data sets that are the same on every machine, and the requests made from them.

Every number is a whole multiple of a power of two, reached by integer arithmetic, so float32 holds
it and eight digits print it.
"""

import hashlib
from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple, TypeVar

from refsvm._conformance.protocol import KernelSpec, Request

GRID = 16
LINEAR = KernelSpec(type="linear")

_Item = TypeVar("_Item")


class Draws:
    """These random choices depend on nothing but a name."""

    def __init__(self, name: str) -> None:
        self._name, self._counter = name, count()

    def integer(self, least: int, most: int) -> int:
        digest = hashlib.sha256(f"{self._name}#{next(self._counter)}".encode()).digest()
        return least + int.from_bytes(digest[:8]) % (most - least + 1)

    def pick(self, options: Sequence[_Item]) -> _Item:
        return options[self.integer(0, len(options) - 1)]

    def shuffled(self, items: Sequence[_Item]) -> list[_Item]:
        return sorted(items, key=lambda _: self.integer(0, 2**62))

    def bell(self) -> float:
        """Draw a number from -1.5 to 1.5, and mostly near 0."""
        return sum(self.integer(-GRID // 2, GRID // 2) for _ in range(3)) / GRID


class Data(NamedTuple):
    X: list[list[float]]
    y: list[float]

    def moved(self, scale: float = 1, offset: float = 0) -> "Data":
        return Data([[value * scale + offset for value in row] for row in self.X], self.y)

    def with_column(self, value: float, *, first: bool = False) -> "Data":
        return Data([[value, *row] if first else [*row, value] for row in self.X], self.y)

    def with_targets(self, scale: float = 1, offset: float = 0) -> "Data":
        return Data(self.X, [value * scale + offset for value in self.y])

    def joined(self, other: "Data") -> "Data":
        return Data(self.X + other.X, self.y + other.y)

    def rows(self, places: Sequence[int]) -> "Data":
        return Data([self.X[place] for place in places], [self.y[place] for place in places])


def listed(X: Sequence[float | Sequence[float]], y: Sequence[float]) -> Data:
    """Take rows as they are written. A bare number is a row of one column."""
    rows = [row if isinstance(row, Sequence) else [row] for row in X]
    return Data([[float(value) for value in row] for row in rows], list(y))


def blobs(name: str, n: int, columns: int = 2, *, positives: int | None = None) -> Data:
    """Draw two clouds that overlap, off the origin."""
    draws = Draws(name)
    y = _labels(draws, n, positives)
    centre = [draws.integer(-6, 6) / GRID for _ in range(columns)]
    step = [draws.pick([-6, -4, 4, 6]) / GRID for _ in range(columns)]
    X = [[c + label * s + draws.bell() for c, s in zip(centre, step, strict=True)] for label in y]
    return Data(X, y)


def separated(name: str, n: int, columns: int = 2, *, positives: int | None = None) -> Data:
    """Draw two classes with a clear gap about a plane that misses the origin."""
    draws = Draws(f"{name} plane")
    normal = [draws.pick([-1, -0.5, 0.5, 1]) for _ in range(columns)]
    level = draws.pick([-0.25, 0.25])
    return _split(name, n, columns, positives, lambda x: _dot(normal, x) - level)


def ring(name: str, n: int, columns: int = 2, *, positives: int | None = None) -> Data:
    """Draw one class around the other."""
    return _split(name, n, columns, positives, lambda x: _dot(x, x) - (columns + 1) / 4)


def curve(name: str, n: int, columns: int = 2) -> Data:
    """Draw noisy targets on a parabola. No two rows are equal, so a model's rows can be traced."""
    draws = Draws(name)
    X: list[list[float]] = []
    normal = [draws.pick([-1, 0.5, 1.5]) for _ in range(columns)]
    while len(X) < n:
        row = [draws.bell() + 0.25 for _ in range(columns)]
        X += [row] * (row not in X)
    y = [_dot(normal, row) + row[0] * row[0] + draws.bell() + 1 for row in X]
    return Data(X, [(value * GRID) // 1 / GRID for value in y])


def weights(name: str, n: int, options: Sequence[float] = (0.25, 0.5, 1, 1.5, 3)) -> list[float]:
    draws = Draws(f"{name} weights")
    return [draws.pick(options) for _ in range(n)]


def rbf(gamma: float) -> KernelSpec:
    return KernelSpec(type="rbf", gamma=float(gamma))


def poly(degree: int, gamma: float, coef0: float) -> KernelSpec:
    return KernelSpec(type="poly", degree=degree, gamma=float(gamma), coef0=float(coef0))


def request_of(
    data: Data,
    C: float | None,
    kernel: KernelSpec = LINEAR,
    *,
    epsilon: float | None = None,
    weight: Sequence[float] | None = None,
) -> Request:
    """An epsilon makes it regression. The probe is a training row and two new points."""
    first, middle, last = data.X[0], data.X[len(data.X) // 2], data.X[-1]
    mixed = [a + b - c for a, b, c in zip(first, last, middle, strict=True)]
    beyond = [a + (a - b) for a, b in zip(last, first, strict=True)]
    return Request(
        task="classification" if epsilon is None else "regression",
        X=data.X,
        y=data.y if epsilon is None else [float(value) for value in data.y],
        C=None if C is None else float(C),
        kernel=kernel,
        epsilon=None if epsilon is None else float(epsilon),
        sample_weight=None if weight is None else [float(value) for value in weight],
        probe=[first, mixed, beyond],
    )


def _labels(draws: Draws, n: int, positives: int | None) -> list[float]:
    positives = n // 2 if positives is None else positives
    return draws.shuffled([1] * positives + [-1] * (n - positives))


def _split(
    name: str, n: int, columns: int, positives: int | None, side: Callable[[list[float]], float]
) -> Data:
    """Draw rows, and keep those that are clearly on the side of their label."""
    draws = Draws(name)
    X: list[list[float]] = []
    y = _labels(draws, n, positives)
    while len(X) < n:
        row = [draws.bell() for _ in range(columns)]
        X += [row] * (y[len(X)] * side(row) >= 0.25)
    return Data(X, y)


def _dot(a: Sequence[float], b: Sequence[float]) -> float:
    return sum(p * q for p, q in zip(a, b, strict=True))
