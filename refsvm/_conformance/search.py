"""Random cases, for the seeded search and for hypothesis. The least draws give the simplest."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import TYPE_CHECKING

from refsvm._conformance.case import Case
from refsvm._conformance.judging import Outcome, Trainer, attempt
from refsvm._conformance.protocol import KERNELS, TASKS, Greeting, KernelSpec, Request
from refsvm._conformance.shapes import LINEAR, Data, Draws, poly, rbf, request_of
from refsvm._errors import InputError

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

MAX_ROWS, MAX_COLUMNS = 24, 4


def search(
    trainer: Trainer, suite: str, seed: int, tries: int, tol: float, rule: str | None = None
) -> Iterator[Outcome]:
    """Outcomes on random cases that the trainer declares, up to the first failure."""
    if not can_draw(trainer.greeting):
        return
    for number in range(1, tries + 1):
        request = random_request(Draws(f"search {seed} {number}"), trainer.greeting, suite)
        case = Case(f"random/{seed}-{number}", "random", request, suite, _rule=rule)
        outcome = attempt(trainer, case, tol)
        yield outcome
        if outcome.verdict == "fail":
            return


def drawn_cases(greeting: Greeting, max_rows: int) -> SearchStrategy[Case]:
    """The same cases with hypothesis as the source of the draws, so that it can shrink them."""
    from hypothesis import strategies as st

    @st.composite
    def cases(draw: st.DrawFn) -> Case:
        class Drawn(Draws):
            def integer(self, least: int, most: int) -> int:
                return draw(st.integers(least, most))

        if not can_draw(greeting):
            raise InputError("Random cases are for classification and regression with a C.")
        return Case("random", "random", random_request(Drawn(""), greeting, max_rows=max_rows))

    return cases()


def can_draw(greeting: Greeting) -> bool:
    return bool(set(greeting.kernels) & set(KERNELS) and set(greeting.tasks) & set(TASKS))


def random_request(
    draws: Draws, greeting: Greeting, suite: str = "core", max_rows: int = MAX_ROWS
) -> Request:
    """A request as mild as those of `core`. For `extreme`, it is shifted or scaled as well."""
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
    """Noisy answers to the first column. Regression has no equal rows, as in the fixed cases."""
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
