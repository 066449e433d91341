"""Make a failing case as small and as simple as it can be while it fails in the same way."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import msgspec
from msgspec.structs import replace as changed

from refsvm._conformance.case import problem_of
from refsvm._conformance.judging import Outcome, Trainer, attempt
from refsvm._conformance.protocol import Request
from refsvm._conformance.shapes import LINEAR, Draws
from refsvm._errors import InputError

BUDGET = Counter({"attempt": 2000, "row": 30_000, "crash": 60, "timeout": 12})
"""The limits are counts and not seconds, so that the result does not depend on the machine."""

FEW_ROWS, SAMPLES = 4, 12


def shrink(trainer: Trainer, failure: Outcome, tol: float) -> Outcome:
    """Greedy: each kind of step is repeated while it helps, and then all are tried again."""
    shrinker = _Shrinker(trainer, failure, tol)
    steps = (_fewer_rows, _fewer_columns, _plainer_settings, _rounder_data, _simpler_entries)
    while True:
        before = shrinker.best
        for step in steps:
            while any(map(shrinker.accepts, step(shrinker.best.case._request))):
                pass
        if shrinker.best is before:
            return before


class _Shrinker:
    def __init__(self, trainer: Trainer, failure: Outcome, tol: float) -> None:
        self.trainer, self.best, self.tol = trainer, failure, tol
        self.left = BUDGET.copy()
        self.tried: set[bytes] = set()

    def accepts(self, request: Request) -> bool:
        if min(self.left.values()) <= 0 or _size(request) >= _size(self.best.case._request):
            return False
        key = msgspec.json.encode(request)
        if key in self.tried or not self._is_valid(request):
            return False
        self.tried.add(key)
        # An id stands for one problem, so the smaller one cannot keep it.
        name = f"shrunk/{self.best.case.id.removeprefix('shrunk/')}"
        case = replace(self.best.case, id=name, catches="shrunk", _request=request)
        outcome = attempt(self.trainer, case, self.tol)
        self.left.subtract({"attempt", outcome.code} & BUDGET.keys())  # type: ignore[arg-type]
        self.left["row"] -= len(request.X)
        if outcome.code != self.best.code:
            return False
        self.best = outcome
        return True

    def _is_valid(self, request: Request) -> bool:
        try:
            problem_of(request, self.trainer.greeting)
        except InputError:
            return False
        # Rows that have collapsed into one would fail for a reason of their own.
        return len(request.X) >= 2 and _repeats(request) <= _repeats(self.best.case._request)


def _repeats(request: Request) -> int:
    return len(request.X) - len(set(map(tuple, request.X)))


def _size(request: Request) -> tuple[float, ...]:
    kernel = request.kernel
    settings = [request.C, request.epsilon, request.nu, kernel.degree, kernel.gamma, kernel.coef0]
    entries = [*request.y, *(request.sample_weight or [])]
    entries += [value for row in request.X + request.probe for value in row]
    return (
        *(len(request.X), len(request.X[0]), kernel.type != "linear"),
        *(request.sample_weight is not None, len(request.probe)),
        sum(_length(value) for value in settings if value is not None and value != 1),
        sum(map(_length, entries)),
    )


def _length(value: float) -> float:
    """Short numbers rank before long ones, and then small ones before large."""
    return len(repr(float(value))) + abs(value) / (abs(value) + 1)


def _without_runs(count: int) -> Iterator[list[int]]:
    """The places that are left without each half, then without each quarter, and so on."""
    size = count // 2
    while size:
        for start in range(0, count, size):
            yield [*range(start), *range(start + size, count)]
        size //= 2


def _fewer_rows(request: Request) -> Iterator[Request]:
    n = len(request.X)
    yield from (_with_rows(request, rows) for rows in _without_runs(n))
    if n > FEW_ROWS:
        draws = Draws("shrink")
        for size in range(2, min(n, 7)):
            for _ in range(SAMPLES):
                yield _with_rows(request, sorted(draws.shuffled(range(n))[:size]))
    for rows in combinations(range(n), n - 2) if n <= 8 else ():
        yield _with_rows(request, rows)


def _with_rows(request: Request, rows: Sequence[int]) -> Request:
    weight = request.sample_weight
    return changed(
        request,
        X=[request.X[row] for row in rows] or request.X,
        y=[request.y[row] for row in rows],
        sample_weight=weight and [weight[row] for row in rows],
    )


def _fewer_columns(request: Request) -> Iterator[Request]:
    for kept in _without_runs(len(request.X[0])):
        X, probe = ([[row[k] for k in kept] for row in rows] for rows in (request.X, request.probe))
        yield changed(request, X=X, probe=probe)


def _plainer_settings(request: Request) -> Iterator[Request]:
    yield changed(request, kernel=LINEAR)
    yield changed(request, sample_weight=None)
    for row in request.probe:
        yield changed(request, probe=[row])
    for name in ("C", "epsilon", "nu"):
        for value in _simpler(getattr(request, name)):
            yield changed(request, **{name: value})
    for name in ("gamma", "coef0"):
        for value in _simpler(getattr(request.kernel, name)):
            yield changed(request, kernel=changed(request.kernel, **{name: value}))
    for degree in range(1, request.kernel.degree or 0):
        yield changed(request, kernel=changed(request.kernel, degree=degree))


def _rounder_data(request: Request) -> Iterator[Request]:
    def mapped(change: Callable[[float], float]) -> Request:
        X, probe = ([list(map(change, row)) for row in rows] for rows in (request.X, request.probe))
        return changed(request, X=X, probe=probe)

    least = min(map(min, request.X))
    yield mapped(lambda value: value - least)
    for times, over in ((1, 1), (2, 2), (4, 4), (2, 1), (4, 1), (0.5, 1)):
        yield mapped(lambda value: round(value * times) / over)  # noqa: B023


def _simpler_entries(request: Request) -> Iterator[Request]:
    for name in ("X", "probe"):
        rows = getattr(request, name)
        for place, row in enumerate(rows):
            for simpler in _simpler_lists(row):
                yield changed(request, **{name: [*rows[:place], simpler, *rows[place + 1 :]]})
    for y in _simpler_lists(request.y) if request.has_targets else ():
        yield changed(request, y=y)
    for weight in _simpler_lists(request.sample_weight or [], zero=False):
        yield changed(request, sample_weight=weight)


def _simpler_lists(values: list[float], zero: bool = True) -> Iterator[list[float]]:
    for place, value in enumerate(values):
        for simpler in _simpler(value):
            if zero or simpler:
                yield [*values[:place], simpler, *values[place + 1 :]]


def _simpler(value: float | None) -> list[float]:
    if value is None:
        return []
    rounded = [round(value * grid) / grid for grid in (1, 2, 4, 8)]
    if not 1 / 16 <= abs(value) <= 16:
        rounded += [float(f"{value:.{digits}g}") for digits in (1, 2)]
    return [0.0, 1.0, -1.0, 2.0, 0.5, abs(value), float(round(value / 2)), *rounded]
