"""Run independent pieces of work on threads or on the user's executor, and keep their order."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing
from typing import TypeVar

import numpy as np

from refsvm._runtime import job
from refsvm._runtime.threads import one_blas_thread

Key = TypeVar("Key")
Item = TypeVar("Item")
Result = TypeVar("Result")

IN_FLIGHT = 64
"""The most pieces that an executor is given at once."""


def slices(length: int, size: int) -> list[slice]:
    """Pieces that cover the length. Each takes at least one item, however small `size` is."""
    size = max(size, 1)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def on_threads(
    function: Callable[[Item], Result], items: Sequence[Item], stage: str = ""
) -> list[Result]:
    """Apply `function` to each item, on threads. With a `stage`, the progress is shown."""
    if len(items) < 2:
        return [function(item) for item in items]
    with one_blas_thread() as threads:
        if threads == 1:
            return _gathered((function(item) for item in items), len(items), stage)
        with ThreadPoolExecutor(threads, "refsvm") as pool:
            return _gathered(_submitted(pool, function, items), len(items), stage)


def on_executor(
    function: Callable[[Item], Result], items: Sequence[Item], stage: str
) -> list[Result]:
    """The same on the job's executor, if it has one. The function and the items must pickle."""
    executor = job.current().executor
    if executor is None or len(items) < 2:
        return on_threads(function, items, stage)
    return _gathered(_submitted(executor, function, items), len(items), stage)


def on_parts(
    function: Callable[[Item], Result], parts: Mapping[Key, Item], name: Callable[[Key], str]
) -> Generator[tuple[Key, Result], None, None]:
    """Yield each key with `function` of its part, computed on the job's executor or in turn."""
    executor, count = job.current().executor, len(parts)
    if executor is not None and count > 1:
        with closing(_submitted(executor, function, parts.values())) as results:
            for done, key in enumerate(parts):
                job.report(f"waiting for part {done + 1} of {count}", done / count)
                yield key, next(results)
        return
    for done, (key, part) in enumerate(parts.items()):
        with job.headed(f"{name(key)} ({done + 1} of {count}): " if count > 1 else ""):
            result = function(part)
        yield key, result


def _submitted(
    executor: Executor, function: Callable[[Item], Result], items: Iterable[Item]
) -> Generator[Result, None, None]:
    """Yield the results in order. Whatever ends the loop early cancels the pieces still queued."""
    waiting: list[Future[Result]] = []
    try:
        for item in items:
            waiting.append(executor.submit(_as_a_job_of_its_own, function, item))
            if len(waiting) == IN_FLIGHT:
                yield waiting.pop(0).result()
        while waiting:
            yield waiting.pop(0).result()
    finally:
        for future in waiting:
            future.cancel()


def _as_a_job_of_its_own(function: Callable[[Item], Result], item: Item) -> Result:
    """A worker that waited for its own executor could wait for ever, so it is given none."""
    with job.entered(job.Job()), np.errstate(all="ignore"):
        return function(item)


def _gathered(results: Generator[Result, None, None], count: int, stage: str) -> list[Result]:
    done = []
    with closing(results):
        for result in results:
            done.append(result)
            if stage:
                job.report(stage, len(done) / count)
    return done
