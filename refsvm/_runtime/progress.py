"""One line of progress on standard error, if that is a terminal and the work is long."""

import sys
import time
from typing import Any

from refsvm._text import printable

DELAY = 1.0
"""Work that takes fewer seconds than this shows nothing."""


class Display:
    def __init__(self) -> None:
        self._started = time.monotonic()
        self._is_wanted = _is_terminal(sys.stderr)
        self._bar: Any = None

    def show(self, stage: str, share: float | None) -> None:
        if not self._is_wanted or time.monotonic() - self._started < DELAY:
            return
        if self._bar is None:
            self._open(printable(stage))
        task = self._bar.tasks[0]
        task.description, task.completed = printable(stage), share or 0.0
        task.total = None if share is None else 1.0

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()

    def _open(self, stage: str) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        self._bar = Progress(
            TimeElapsedColumn(),
            BarColumn(20),
            TextColumn("{task.description}", markup=False),
            console=Console(stderr=True),
            get_time=time.monotonic,
            refresh_per_second=4,
            transient=True,
            redirect_stdout=False,
        )
        self._bar.add_task(stage, total=None)
        self._bar.tasks[0].start_time = self._started
        self._bar.start()


def _is_terminal(stream: Any) -> bool:
    try:
        return bool(stream.isatty())
    except (AttributeError, ValueError):
        return False
