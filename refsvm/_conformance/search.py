"""Look for a small failing case: draw random cases, and shrink one that fails."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, count
from typing import TypeVar

import msgspec
import numpy as np
from msgspec.structs import replace as changed

from refsvm._conformance.case import Case, problem_of
from refsvm._conformance.judging import Outcome, attempt
from refsvm._conformance.protocol import KERNELS, TASKS, Greeting, KernelSpec, Request, Trainer
from refsvm._conformance.shapes import LINEAR, Data, Draws, poly, rbf, request_of
from refsvm._errors import InputError

MAX_ROWS, MAX_COLUMNS = 24, 4

BUDGET = {"attempt": 2000, "row": 30_000, "crash": 60, "timeout": 12}
"""Shrinking is limited by counts and not by seconds, so that every machine gets the same result."""

_Struct = TypeVar("_Struct", Request, KernelSpec)


def search(
    trainer: Trainer, suite: str, seed: int, tries: int, tol: float, rule: str | None = None
) -> Iterator[Outcome]:
    """Attempt random cases that the trainer declares, up to the first failure."""
    for number in range(1, tries + 1) if can_draw(trainer.greeting) else ():
        request = random_request(Draws(f"search {seed} {number}"), trainer.greeting, suite)
        case = Case(f"random/{seed}-{number}", "random", request, suite, tol, rule)
        yield (outcome := attempt(trainer, case))
        if outcome.verdict == "fail":
            return


def can_draw(greeting: Greeting) -> bool:
    return bool(set(greeting.kernels) & set(KERNELS) and set(greeting.tasks) & set(TASKS))


def random_request(
    draws: Draws, greeting: Greeting, suite: str = "core", max_rows: int = MAX_ROWS
) -> Request:
    """Draw a request as mild as those of `core`. For `extreme`, shift or scale it as well.

    The first of each list of options is the simplest, which is where hypothesis shrinks to.
    """
    task = draws.pick([task for task in TASKS if task in greeting.tasks])
    kernel = _kernel(draws, draws.pick([kind for kind in KERNELS if kind in greeting.kernels]))
    C: float | None = draws.pick([1, 0.5, 2, 0.25, 3, 1 / 16, 8, 1 / 64])
    data, epsilon, weight = _data(draws, task, max_rows), None, None
    if task == "regression":
        epsilon = draws.pick([0.5, 0, 1, 0.125])
    elif greeting.hard_margin and greeting.intercept == "free" and draws.integer(0, 5) == 5:
        data, C = _pulled_apart(data), None
        kernel = poly(2, 0.5, 1) if kernel.type == "poly" else kernel
    if C is not None and greeting.sample_weight and draws.integer(0, 3) == 3:
        weight = [draws.pick([1, 2, 0.5, 0.25, 1.5]) for _ in data.y]
    if suite == "extreme":
        scale, offset = draws.pick([1, 1, 2**8, 2**-8, 2**14]), draws.pick([0, 1e2, 1e4, 1e6])
        data = data.moved(scale, offset)
    return request_of(data, C, kernel, epsilon=epsilon, weight=weight)


def _kernel(draws: Draws, kind: str) -> KernelSpec:
    if kind == "poly":
        return poly(draws.pick([2, 1, 3]), draws.pick([0.25, 0.375]), draws.pick([1, 0, 2]))
    return rbf(draws.pick([1, 0.5, 2, 0.125, 6])) if kind == "rbf" else LINEAR


def _data(draws: Draws, task: str, max_rows: int) -> Data:
    """y is the first column with noise. Regression has no equal rows, as in the fixed cases."""
    columns, grid = draws.integer(1, MAX_COLUMNS), draws.pick([1, 4, 16])
    X: list[list[float]] = []
    y: list[float] = []
    for place in count():
        if place >= 2 and (place == max_rows or draws.integer(0, 9) == 0):
            break
        row = [draws.integer(-2 * grid, 2 * grid) / grid for _ in range(columns)]
        score = row[0] + draws.integer(-2 * grid, 2 * grid) / grid
        while task == "regression" and row in X:
            row[0] += 1 / 16
        X.append(row)
        y.append(score if task == "regression" else 1 if score > 0 else -1)
    if task == "classification" and len(set(y)) == 1:
        y[-1] = -y[-1]
    return Data(X, y)


def _pulled_apart(data: Data) -> Data:
    rows = zip(data.X, data.y, strict=True)
    return Data([[label * (abs(row[0]) + 0.5) + 0.25, *row[1:]] for row, label in rows], data.y)


def shrink(trainer: Trainer, failure: Outcome) -> Outcome:
    """Make a failing case as small and as simple as it can be while it fails with the same code.

    The method is greedy: each kind of step is repeated while it helps, and then all again.
    """
    # An id stands for one problem, so a smaller one cannot keep it.
    name = f"shrunk/{failure.case.id.removeprefix('shrunk/')}"
    best, spent, tried = failure, Counter[str | None](), set[bytes]()

    def improves(request: Request) -> bool:
        nonlocal best
        if any(spent[kind] >= most for kind, most in BUDGET.items()):
            return False
        key = msgspec.json.encode(request)
        if key in tried or not _is_simpler(request, best):
            return False
        tried.add(key)
        outcome = attempt(trainer, replace(best.case, id=name, catches="shrunk", _request=request))
        spent.update({"attempt": 1, "row": len(request.X), outcome.code: 1})
        if outcome.code == best.code:
            best = outcome
        return best is outcome

    before = None
    while best is not before:
        before = best
        for step in (_fewer_rows, _fewer_columns, _plainer_settings, _rounder_data, _simpler_data):
            while any(map(improves, step(best.request))):
                pass
    return best


def _is_simpler(request: Request, failure: Outcome) -> bool:
    """Whether the request is a valid one, and simpler than the failure's."""
    if len(request.X) < 2 or _size(request) >= _size(failure.request):
        return False
    try:
        problem_of(request, failure.greeting)
    except InputError:
        return False
    # Rows that have collapsed into one would fail for a reason of their own.
    return request.repeats <= failure.request.repeats


def _size(request: Request) -> tuple[float, ...]:
    """Requests are ranked by their shape, then by their settings, and last by their data."""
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
    """Yield the places that are left without each half, then without each quarter, and so on."""
    size = count // 2
    while size:
        for start in range(0, count, size):
            yield [*range(start), *range(start + size, count)]
        size //= 2


def _fewer_rows(request: Request) -> Iterator[Request]:
    n = len(request.X)
    yield from (_with_rows(request, rows) for rows in _without_runs(n))
    if n > 4:
        # A fault often shows on a few rows, even where no run of rows can be left out.
        draws = Draws("shrink")
        for size in range(2, min(n, 7)):
            for _ in range(12):
                yield _with_rows(request, sorted(draws.shuffled(range(n))[:size]))
    for rows in combinations(range(n), n - 2) if n <= 8 else ():
        yield _with_rows(request, rows)


def _with_rows(request: Request, rows: Sequence[int]) -> Request:
    weight = request.sample_weight
    return changed(
        request,
        X=[request.X[row] for row in rows],
        y=[request.y[row] for row in rows],
        sample_weight=weight and [weight[row] for row in rows],
    )


def _plainer_settings(request: Request) -> Iterator[Request]:
    yield changed(request, kernel=LINEAR)
    yield changed(request, sample_weight=None)
    for row in request.probe:
        yield changed(request, probe=[row])
    yield from _simpler_fields(request, "C", "epsilon", "nu")
    for kernel in _simpler_fields(request.kernel, "gamma", "coef0"):
        yield changed(request, kernel=kernel)
    for degree in range(1, request.kernel.degree or 0):
        yield changed(request, kernel=changed(request.kernel, degree=degree))


def _fewer_columns(request: Request) -> Iterator[Request]:
    X, probe = np.array(request.X), np.array(request.probe)
    for kept in _without_runs(X.shape[1]):
        yield changed(request, X=X[:, kept].tolist(), probe=probe[:, kept].tolist())


def _rounder_data(request: Request) -> Iterator[Request]:
    X, probe = np.array(request.X), np.array(request.probe)
    if max(abs(X).max(), abs(probe).max()) > 1e300:
        return  # These steps could overflow, and `_simpler_data` will shorten such numbers.
    yield changed(request, X=(X - X.min()).tolist(), probe=(probe - X.min()).tolist())
    for times, over in ((1, 1), (2, 2), (4, 4), (2, 1), (4, 1), (0.5, 1)):
        # Adding 0 turns -0.0 into 0.0.
        rows, points = (np.round(each * times) / over + 0 for each in (X, probe))
        yield changed(request, X=rows.tolist(), probe=points.tolist())


def _simpler_data(request: Request) -> Iterator[Request]:
    yield from _simpler_fields(request, "X", "probe", *["y"] * request.has_targets)
    for simpler in _simpler_fields(request, "sample_weight"):
        # A new weight of 0 would hide its row, and is a fault of its own in some libraries.
        if simpler.weights.count(0) <= request.weights.count(0):
            yield simpler


def _simpler_fields(struct: _Struct, *names: str) -> Iterator[_Struct]:
    for name in names:
        for value in _simpler(getattr(struct, name)):
            yield changed(struct, **{name: value})


def _simpler(value: float | list | None) -> Iterator[float | list]:
    """Yield simpler numbers, or for a list its copies with one number made simpler."""
    if isinstance(value, list):
        for place, entry in enumerate(value):
            yield from ([*value[:place], new, *value[place + 1 :]] for new in _simpler(entry))
    elif value is not None:
        yield from (0.0, 1.0, -1.0, 2.0, 0.5, abs(value), float(round(value / 2)))
        yield from (round(value * grid) / grid for grid in (1, 2, 4, 8) if abs(value) < 2**53)
        if not 1 / 16 <= abs(value) <= 16:
            yield from (float(f"{value:.{digits}g}") for digits in (1, 2))
