"""The call of `solve` or `check` that is running: its deadline, executor and progress display."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TextIO

from refsvm._errors import InputError
from refsvm._text import printable

if TYPE_CHECKING:
    from rich.progress import Progress

DELAY = 1.0
"""Work that takes fewer seconds than this shows nothing."""


class Display:
    """One line of progress on standard error, if that is a terminal and the work is long."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._is_wanted = _is_terminal(sys.stderr)
        self._bar: Progress | None = None

    def show(self, stage: str, share: float | None) -> None:
        if not self._is_wanted or time.monotonic() - self._started < DELAY:
            return
        if self._bar is None:
            self._bar = self._opened(printable(stage))
        task = self._bar.tasks[0]
        task.description, task.completed = printable(stage), share or 0.0
        task.total = None if share is None else 1.0

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()

    def _opened(self, stage: str) -> Progress:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        bar = Progress(
            TimeElapsedColumn(),
            BarColumn(20),
            TextColumn("{task.description}", markup=False),
            console=Console(stderr=True),
            get_time=time.monotonic,
            refresh_per_second=4,
            transient=True,
            redirect_stdout=False,
        )
        bar.add_task(stage, total=None)
        bar.tasks[0].start_time = self._started
        bar.start()
        return bar


def _is_terminal(stream: TextIO) -> bool:
    try:
        return bool(stream.isatty())
    except (AttributeError, ValueError):
        return False


class TimeIsUpError(Exception):
    """Raised at a checkpoint. Whoever set the deadline catches it."""


@dataclass(frozen=True)
class Job:
    deadline: float = math.inf
    """When the work must end, on the clock of `time.monotonic`."""
    executor: Executor | None = None
    display: Display | None = None
    heading: str = ""
    """What the stages belong to, such as one part of a multiclass problem."""


_IDLE = Job()
_job: ContextVar[Job] = ContextVar("refsvm_job", default=_IDLE)


def current() -> Job:
    return _job.get()


@contextmanager
def running(executor: object = None) -> Iterator[None]:
    """Start a job. One inside another keeps the outer display, executor and deadline."""
    if executor is not None and not isinstance(executor, Executor):
        advice = " For Dask, pass client.get_executor()." * hasattr(executor, "get_executor")
        raise InputError(
            "executor must be a concurrent.futures.Executor, "
            f"not a {type(executor).__name__}.{advice}"
        )
    outer = current()
    display = Display() if outer is _IDLE else outer.display
    try:
        with entered(replace(outer, executor=executor or outer.executor, display=display)):
            yield
    finally:
        if display is not None and outer is _IDLE:
            display.close()


@contextmanager
def entered(job: Job) -> Iterator[None]:
    token = _job.set(job)
    try:
        yield
    finally:
        _job.reset(token)


@contextmanager
def limited(seconds: float) -> Iterator[None]:
    with entered(replace(current(), deadline=time.monotonic() + seconds)):
        yield


@contextmanager
def headed(heading: str) -> Iterator[None]:
    with entered(replace(current(), heading=current().heading + heading)):
        yield


def seconds_left() -> float:
    return current().deadline - time.monotonic()


def report(stage: str, share: float | None = None) -> None:
    """Say what is being done, and what share of it is done, if that is known."""
    display = current().display
    if display is not None:
        display.show(current().heading + stage, share)


def checkpoint(reserve: float = 0.0) -> None:
    """Stop here, if no more than `reserve` seconds are left."""
    if seconds_left() <= reserve:
        raise TimeIsUpError
