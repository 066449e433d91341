"""Makes a trainer of a function, an estimator or a command, and gives it a time limit."""

import atexit
import json
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from multiprocessing.connection import Connection
from typing import Any, TypeAlias

import msgspec
import numpy as np

from refsvm._conformance import estimator
from refsvm._conformance.child import DEFAULT_TIMEOUT, Child
from refsvm._conformance.judging import Trainer
from refsvm._conformance.protocol import (
    FAMILY_TASKS,
    KERNELS,
    TASKS,
    Greeting,
    Reply,
    Request,
    TrainerError,
    decode_line,
    read_reply,
)
from refsvm._errors import InputError
from refsvm._text import printable
from refsvm._trusted.validation import choice, shown

Train: TypeAlias = Callable[[dict[str, Any]], Mapping[str, Any]]

PLAIN = Greeting(kernels=KERNELS)
"""What a function is taken to solve: hinge classification with a free intercept."""

FIRST = Greeting(kernels=("linear",))
"""The same under the starter suite, where other kernels have to be asked for."""


class _Overdue(BaseException):
    """Not an Exception, so that the function's own handlers let it through."""


@dataclass
class Function:
    """The function gets the request with numpy arrays for its lists, and returns the reply.

    A timer stops Python code. Only `forked` stops compiled code, and survives its crashes.
    """

    function: Train
    greeting: Greeting
    timeout: float = DEFAULT_TIMEOUT
    forked: bool = False
    raised: Exception | None = None
    """What the function raised on the last request, for its traceback."""

    def train(self, request: Request) -> Reply:
        if self.forked and "fork" in multiprocessing.get_all_start_methods():
            return self._in_a_fork(request)
        try:
            with _timer(self.timeout):
                return self.call(request)
        except _Overdue:
            raise self._overdue() from None

    def call(self, request: Request) -> Reply:
        """Here and now, with no time limit."""
        fields = msgspec.to_builtins(request).items()
        given = {
            key: np.array(value) if isinstance(value, list) else value for key, value in fields
        }
        self.raised = None
        try:
            answer = self.function(given)
        except TrainerError:
            raise
        except Exception as error:
            self.raised = error
            text = printable(f"{type(error).__name__}: {error}")[:500]
            raise TrainerError("crash", f"the trainer raised {text}") from error
        return read_reply(_as_message(answer), request)

    def _in_a_fork(self, request: Request) -> Reply:
        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe(duplex=False)
        worker = context.Process(target=self._answer, args=(request, theirs))
        worker.start()
        theirs.close()
        try:
            answer = ours.recv() if ours.poll(self.timeout) else self._overdue()
        except EOFError:
            answer = TrainerError("crash", "the trainer's process ended before it replied")
        finally:
            worker.kill()
            worker.join()
            ours.close()
        if isinstance(answer, TrainerError):
            raise answer
        return answer

    def _answer(self, request: Request, pipe: Connection) -> None:
        try:
            pipe.send(self.call(request))
        except TrainerError as error:
            pipe.send(error)

    def _overdue(self) -> TrainerError:
        return TrainerError("timeout", f"no reply within {self.timeout:g} s")


def _as_message(answer: Any) -> dict[str, Any]:
    """The answer as it would come from a child process. Here, `status` may be left out."""
    if not isinstance(answer, Mapping):
        kind = type(answer).__name__
        text = f'the trainer returned a {kind}, not a dict such as {{"coef": ..., "b": ...}}'
        raise TrainerError("bad_reply", text)
    try:
        line = json.dumps({"status": "converged", **answer}, default=_plain)
    except (TypeError, ValueError, OverflowError) as error:
        text = printable(f"the reply is not made of numbers: {error}")
        raise TrainerError("bad_reply", text) from None
    return decode_line(line.encode())


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else float(value)


@contextmanager
def _timer(seconds: float) -> Iterator[None]:
    """Raise _Overdue in time, where signals allow it. Another timer is paused meanwhile."""
    if not hasattr(signal, "setitimer") or threading.current_thread() != threading.main_thread():
        yield
        return

    def ring(*_: object) -> None:
        raise _Overdue

    handler, start = signal.signal(signal.SIGALRM, ring), time.monotonic()
    left, period = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)
        if left:
            left = max(left - (time.monotonic() - start), 1e-3)
            signal.setitimer(signal.ITIMER_REAL, left, period)


def trainer_of(
    given: Any, declared: Mapping[str, Any], timeout: float, forked: bool, suite: str = "core"
) -> Trainer:
    if not (isinstance(given, list | tuple) and given):
        return replace(function_of(given, declared, suite), timeout=timeout, forked=forked)
    if declared:
        raise InputError("A command declares what it solves in its greeting, not by keyword.")
    child = _started(tuple(map(os.fspath, given)), timeout, os.getcwd())
    if isinstance(child, str):
        raise InputError(child)
    return child


def function_of(given: Any, declared: Mapping[str, Any], suite: str) -> Function:
    """What is declared overrides the trainer's attribute `greeting`, and that the defaults."""
    own = getattr(given, "greeting", None)
    declared = {**own, **declared} if isinstance(own, Mapping) else declared
    if isinstance(given, type | str | list | tuple | Mapping | os.PathLike | None):
        raise InputError(
            "A trainer is a function, an estimator such as SVC(), or a command as a list of "
            f"words, not {shown(given)}."
        )
    if callable(given) and not (hasattr(given, "fit") and hasattr(given, "get_params")):
        return Function(given, greeting_with(FIRST if suite == "starter" else PLAIN, declared))
    greeting = greeting_with(estimator.greeting_of(given), declared)
    return Function(partial(estimator.fit, given), greeting)


def greeting_with(base: Greeting, declared: Mapping[str, Any]) -> Greeting:
    """Unlike on the wire, a name that is not known here is a mistake."""
    for name in declared:
        choice(name, "A declaration", Greeting.__struct_fields__)
    try:
        greeting = msgspec.convert({**msgspec.structs.asdict(base), **declared}, Greeting)
    except msgspec.ValidationError as error:
        raise InputError(f"The declaration cannot be used: {error}.") from None
    for name, known in (("kernels", KERNELS), ("tasks", TASKS + FAMILY_TASKS)):
        for entry in getattr(greeting, name) or [None]:
            choice(entry, f"Each of {name}", known)
    return greeting


@cache
def _started(command: Sequence[str], timeout: float, folder: str) -> Child | str:
    """One process serves every test. One that does not greet is not waited for again."""
    try:
        child = Child(command, timeout)
    except InputError as error:
        return str(error)
    atexit.register(child.close)
    return child
