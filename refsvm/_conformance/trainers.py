"""Trainers written in Python: in this process, in a fork of it, or served by one of their own."""

import atexit
import importlib
import json
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial, reduce
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from refsvm._conformance import estimator, protocol
from refsvm._conformance.child import DEFAULT_TIMEOUT, Child
from refsvm._conformance.protocol import Greeting, Message, Reply, Request, TrainerError, bad_reply
from refsvm._errors import InputError
from refsvm._text import printable, quoted
from refsvm._trusted.validation import shown


def trainer_of(
    given: Any,
    declared: Mapping[str, object],
    timeout: float = DEFAULT_TIMEOUT,
    forked: bool = False,
    suite: str = "core",
) -> protocol.Trainer:
    """Make a trainer of a function, an estimator, or a command as a list of words."""
    if not (isinstance(given, list | tuple) and given):
        return Function(*_as_function(given, declared, suite), timeout, forked)
    if declared:
        raise InputError("A command declares what it solves in its greeting, not by keyword.")
    child = _started(tuple(map(os.fspath, given)), timeout, os.getcwd())
    if isinstance(child, str):
        raise InputError(child)
    return child


@cache
def _started(command: Sequence[str], timeout: float, folder: str) -> Child | str:
    """One process serves every test. One that does not greet is not waited for again."""
    try:
        child = Child(command, timeout)
    except InputError as error:
        return str(error)
    atexit.register(child.close)
    return child


def _as_function(
    given: Any, declared: Mapping[str, object], suite: str
) -> tuple[Callable, Greeting]:
    """What is declared overrides the trainer's attribute `greeting`, and that the defaults."""
    if isinstance(given, type | str | list | tuple | Mapping | os.PathLike | None):
        raise InputError(
            "A trainer is a function, an estimator such as SVC(), or a command as a list of "
            f"words, not {shown(given)}."
        )
    if isinstance(own := getattr(given, "greeting", None), Mapping):
        declared = {**own, **declared}
    if callable(given) and not (hasattr(given, "fit") and hasattr(given, "get_params")):
        default = Greeting(kernels=("linear",)) if suite == "starter" else protocol.PLAIN
    else:
        given, default = partial(estimator.fit, given), estimator.greeting_of(given)
    return given, protocol.greeting_with(default, declared)


@dataclass
class Function:
    """A timer stops Python code. Only `forked` stops compiled code, and survives its crashes."""

    function: Callable
    greeting: Greeting
    timeout: float
    forked: bool

    def train(self, request: Request) -> Reply:
        try:
            if self.forked and "fork" in multiprocessing.get_all_start_methods():
                message = self._in_a_fork(request)
            else:
                with _timer(self.timeout):
                    message = _call(self.function, request)
        except _Overdue:
            raise TrainerError("timeout", f"no reply within {self.timeout:g} s") from None
        return protocol.read_reply(message, request)

    def _in_a_fork(self, request: Request) -> Message:
        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe(duplex=False)
        worker = context.Process(target=lambda: theirs.send(_call_apart(self.function, request)))
        worker.start()
        theirs.close()
        try:
            if not ours.poll(self.timeout):
                raise _Overdue
            return _unless_failed(ours.recv())
        except EOFError:
            raise TrainerError("crash", "the trainer's process ended before it replied") from None
        finally:
            worker.kill()
            worker.join()
            ours.close()


def _call(function: Callable, request: Request) -> Message:
    """Give the function the request with arrays for lists, and read its answer as a child's."""
    fields = msgspec.to_builtins(request).items()
    given = {key: np.array(value) if isinstance(value, list) else value for key, value in fields}
    try:
        answer = function(given)
    except TrainerError:
        raise
    except Exception as error:
        raise TrainerError("crash", f"the trainer raised {_named(error)}") from error
    if not isinstance(answer, Mapping):
        wanted = 'a dict such as {"coef": ..., "b": ...}'
        raise bad_reply(f"the trainer returned a {type(answer).__name__}, not {wanted}")
    try:
        line = json.dumps({"status": "converged", **answer}, default=_as_numbers)
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise bad_reply(printable(f"the reply is not made of numbers: {error}")) from None
    return json.loads(line, parse_int=float)


def _as_numbers(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else float(value)


def _call_apart(function: Callable, request: Request) -> Message:
    """In another process, an error travels as a message, which `_unless_failed` raises again."""
    try:
        return _call(function, request)
    except TrainerError as error:
        return {"status": error.code, "refsvm_error": error.message + _where(error.__cause__)}


def _unless_failed(message: Message) -> Message:
    if "refsvm_error" in message:
        raise TrainerError(message["status"], message["refsvm_error"])
    return message


class _Overdue(BaseException):
    """It is no Exception, so that the function's own handlers let it through."""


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


class Served(Child):
    """`--trainer MODULE:NAME` runs in a process of its own, where it may hang or crash."""

    def __init__(self, name: str, suite: str, timeout: float, declared: dict[str, object]) -> None:
        super().__init__([sys.executable, "-m", __name__, name, suite], timeout, declared)

    def _await(self, what: str, limit: float) -> Message:
        message = super()._await(what, limit)
        if what == "greeting" and "refsvm_error" in message:
            raise InputError(message["refsvm_error"])
        return _unless_failed(message)


def _serve(name: str, suite: str) -> None:
    """What the trainer prints goes to standard error, so that it cannot break a reply."""
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    def say(message: Message, **more: object) -> None:
        print(json.dumps({**message, **more}), file=replies, flush=True)

    try:
        function, greeting = _as_function(_imported(name), {}, suite)
    except InputError as error:
        return say({"refsvm_error": f"--trainer {quoted(name)}: {error}"}, protocol=None)
    say(msgspec.to_builtins(greeting), protocol=protocol.VERSION)
    for message in map(json.loads, sys.stdin):
        number = message.pop("id")
        say(_call_apart(function, msgspec.convert(message, Request)), id=number)


def _imported(name: str) -> object:
    module, _, attribute = name.rpartition(":")
    if not (module and attribute):
        raise InputError("it must be MODULE:NAME, as in my_svm:train or sklearn.svm:SVC.")
    if module.endswith(".py") or os.sep in module:
        sys.path.insert(0, str(Path(module).parent))
        module = Path(module).stem
    try:
        found = reduce(getattr, attribute.split("."), importlib.import_module(module))
        return found() if isinstance(found, type) else found
    except (Exception, SystemExit) as error:
        raise InputError(f"it cannot be loaded: {_named(error)}{_where(error)}") from None


def _named(error: BaseException) -> str:
    return printable(f"{type(error).__name__}: {error}")[:500]


def _where(error: BaseException | None) -> str:
    """Name the innermost line of the trainer's own code, which is the file entered first."""
    ours = (str(Path(__file__).parents[1]), str(Path(importlib.__file__).parent), "<frozen")
    frames = traceback.extract_tb(getattr(error, "__traceback__", None))
    theirs = [frame for frame in frames if not frame.filename.startswith(ours)]
    own = [frame for frame in theirs if frame.filename == theirs[0].filename]
    return printable(f" ({Path(own[-1].filename).name}, line {own[-1].lineno})") if own else ""


if __name__ == "__main__":
    _serve(*sys.argv[1:])
