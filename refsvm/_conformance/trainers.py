"""Makes a trainer of a function, an estimator or a command, and gives it a time limit."""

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
from dataclasses import asdict, dataclass, replace
from functools import cache, partial, reduce
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeAlias

import msgspec
import numpy as np

from refsvm._conformance import estimator
from refsvm._conformance.child import DEFAULT_TIMEOUT, Child
from refsvm._conformance.judging import Trainer
from refsvm._conformance.protocol import (
    FAMILY_TASKS,
    KERNELS,
    PROTOCOL,
    TASKS,
    Greeting,
    Reply,
    Request,
    TrainerError,
    decode_line,
    read_reply,
)
from refsvm._errors import InputError
from refsvm._text import printable, quoted
from refsvm._trusted.validation import choice, shown

Train: TypeAlias = Callable[[dict[str, Any]], Mapping[str, Any]]

PLAIN = Greeting(kernels=KERNELS)
"""What a function is taken to solve: hinge classification with a free intercept."""

FIRST = Greeting(kernels=("linear",))
"""What a function is taken to solve in the starter suite, where kernels have to be declared."""


class _Overdue(BaseException):
    """It is no Exception, so that the function's own handlers let it through."""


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
        """Call the function in this process, with no time limit."""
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


class Served(Child):
    """`--trainer MODULE:NAME`: a Python trainer in a process of its own, which may hang or crash.

    The process speaks the protocol, with one more message: `trouble`, for what it cannot load or
    fit.
    """

    def __init__(self, name: str, suite: str, timeout: float, declared: dict[str, object]) -> None:
        super().__init__([sys.executable, "-m", __name__, name, suite], timeout, declared=declared)

    def _await(self, what: str, *rest: Any) -> dict[str, Any]:  # type: ignore[override]
        message = super()._await(what, *rest)
        if "trouble" not in message:
            return message
        if what == "greeting":
            raise InputError(message["trouble"])
        raise TrainerError(message["status"], message["trouble"])


def serve(name: str, suite: str) -> None:
    """What the trainer prints goes to standard error, so that it cannot break a reply."""
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    def say(**message: Any) -> None:
        print(json.dumps(message), file=replies, flush=True)

    try:
        trainer = _loaded(name, suite)
    except InputError as error:
        return say(protocol=PROTOCOL, trouble=f"--trainer {quoted(name)}: {error}")
    say(protocol=PROTOCOL, **msgspec.to_builtins(trainer.greeting))
    for message in map(json.loads, sys.stdin):
        number = message.pop("id")
        try:
            say(id=number, **asdict(trainer.call(msgspec.convert(message, Request))))
        except TrainerError as error:
            say(id=number, status=error.code, trouble=error.message + _where(trainer.raised))


def _loaded(name: str, suite: str) -> Function:
    module, _, attribute = name.rpartition(":")
    if not (module and attribute):
        raise InputError("it must be MODULE:NAME, as in my_svm:train or sklearn.svm:SVC.")
    if module.endswith(".py") or os.sep in module:
        sys.path.insert(0, str(Path(module).parent))
        module = Path(module).stem
    try:
        found = reduce(getattr, attribute.split("."), importlib.import_module(module))
        found = found() if isinstance(found, type) else found
    except (Exception, SystemExit) as error:
        cause = printable(f"{type(error).__name__}: {error}")[:500]
        raise InputError(f"it cannot be loaded: {cause}{_where(error)}") from None
    return function_of(found, {}, suite)


def _where(error: BaseException | None) -> str:
    """The innermost line of the trainer's own code: the file that was entered first."""
    ours = (str(Path(__file__).parents[1]), str(Path(importlib.__file__).parent), "<frozen")
    frames = traceback.extract_tb(getattr(error, "__traceback__", None))
    theirs = [frame for frame in frames if not frame.filename.startswith(ours)]
    own = [frame for frame in theirs if frame.filename == theirs[0].filename]
    return printable(f" ({Path(own[-1].filename).name}, line {own[-1].lineno})") if own else ""


if __name__ == "__main__":
    serve(*sys.argv[1:])
