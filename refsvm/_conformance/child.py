"""A trainer in another process: greet it, ask it, and start it again when it is lost.

Only background threads wait on its pipes, so the process cannot block its parent. Nor can it fill
the parent's memory, or leave processes behind.
"""

import json
import os
import re
import signal
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from io import BufferedReader, FileIO
from subprocess import PIPE, Popen, TimeoutExpired
from typing import IO, Self, TypeVar

import msgspec
import psutil

from refsvm._conformance import protocol
from refsvm._conformance.protocol import Greeting, Message, Reply, Request, TrainerError, bad_reply
from refsvm._errors import InputError
from refsvm._io.limits import MAX_REPLY_BYTES
from refsvm._text import printable
from refsvm._trusted import validation

DEFAULT_TIMEOUT = 10.0
LEAST_START_TIME = 20.0
"""A greeting may take three times a case's limit, and at least this many seconds."""

GRACE = 1.0
"""A child has this many seconds to exit once its input is closed, and its last output to arrive."""

_OUTER_FRAMES = re.compile(r"^([ \t]+at .*\n)(?:[ \t]+at .*\n)+", re.MULTILINE)
"""JavaScript, Java and C# print the cause first, and would bury it under their stack."""

_Result = TypeVar("_Result")


def checked_timeout(seconds: object) -> float:
    """Over a million seconds could overflow the system's timers, and is cut to that."""
    return float(min(validation.positive(seconds, "timeout"), 1e6))


class Child:
    """Starts the command and reads its greeting, or raises InputError. Close it when done.

    What is `declared` takes the place of the same keys in the greeting.
    """

    def __init__(
        self, command: Sequence[str], timeout: float, declared: Mapping[str, object] | None = None
    ) -> None:
        self.command, self.timeout, self._declared = command, timeout, declared or {}
        self._id = 0
        self.greeting = self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self.close(0 if error else GRACE)

    def train(self, request: Request) -> Reply:
        if self._input.closed:
            self._restart()
        self._id += 1
        self._last_line = self._last_errors = b""
        line = msgspec.json.encode({"id": self._id} | msgspec.to_builtins(request)) + b"\n"
        _in_background(_write, self._input, line)
        return protocol.read_reply(self._await("reply", self.timeout), request)

    def close(self, patience: float = GRACE) -> int | None:
        """End the process and its children. Return its exit code, if it exits by itself in time."""
        process = self._process
        if self._input.closed:
            return None
        family = _family(process.pid) if process.returncode is None else set()
        self._input.close()
        try:
            with suppress(TimeoutExpired):
                return process.wait(patience)
            return None
        finally:
            if hasattr(os, "killpg"):
                family |= _family(process.pid)
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
            for member in family:
                with suppress(psutil.Error):
                    member.kill()
            process.wait()
            wait(self._readers.values(), GRACE)
            self._output.raw.close()

    def _start(self) -> Greeting:
        try:
            process = Popen(
                self.command, 0, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"{printable(self.command[0])}: cannot be started: {cause}.") from None
        assert process.stdin and isinstance(process.stdout, FileIO)
        self._process, self._input = process, process.stdin
        self._output = BufferedReader(process.stdout)
        self._last_line = self._last_errors = b""
        self._readers = {"stderr": _in_background(self._keep_errors, process.stderr)}
        try:
            message = self._await("greeting", max(3 * self.timeout, LEAST_START_TIME))
            return protocol.read_greeting({**message, **self._declared})
        except TrainerError as error:
            raise InputError(f"The trainer did not greet: {error.message}") from None
        except InputError:
            self.close(0)
            raise

    def _restart(self) -> None:
        try:
            greeting = self._start()
        except InputError as error:
            raise TrainerError("crash", f"the restart failed. {error}") from None
        if greeting != self.greeting:
            self.close(0)
            raise TrainerError("crash", "after a restart, the trainer's greeting changed")

    def _await(self, what: str, limit: float) -> Message:
        """Return the "greeting" or the "reply", or close the process and raise TrainerError."""
        reader = self._readers["stdout"] = _in_background(self._read, self._output, what)
        deadline = time.monotonic() + limit
        try:
            # A child of the child may hold the pipe open, so a crash need not end the reading.
            while not (reader.done() or self._process.poll() or time.monotonic() > deadline):
                wait([reader], 0.05)
            has_crashed = bool(self._process.returncode)
            is_done = bool(wait([reader], GRACE if has_crashed else 0).done)
            if is_done and (message := reader.result()):
                return message
        except BaseException:
            self.close(0)
            raise
        if is_done or has_crashed:
            raise self._lost("crash", f"the process {_ending(self.close())} before its {what}")
        self.close(0)
        raise self._lost(
            "timeout",
            f"no {what} within {limit:g} s. It must be a line of its own, and be flushed. "
            "If the trainer is only slow, raise the timeout",
        )

    def _lost(self, code: str, cause: str) -> TrainerError:
        """Add the last that the process said since the request, fit to be shown."""
        lines = [cause]
        if last := self._last_line[:120].decode(errors="replace").strip():
            lines.append(f"last output, which was ignored: {last}")
        errors = _OUTER_FRAMES.sub(r"\1", self._last_errors.decode(errors="replace"))
        lines += [f"stderr: {line[:200]}" for line in errors.strip().splitlines()[-8:]]
        return TrainerError(code, "\n".join(map(printable, lines)))

    def _read(self, output: IO[bytes], what: str) -> Message | None:
        """Skip lines until the awaited message. Return None if the output ends first."""
        while line := output.readline(MAX_REPLY_BYTES + 1):
            self._last_line = line if line.strip() else self._last_line
            if message := _message_on(line.removesuffix(b"\n"), what, self._id):
                return message
        return None

    def _keep_errors(self, errors: IO[bytes]) -> None:
        with errors:
            while chunk := errors.read(2**16):
                self._last_errors = (self._last_errors + chunk)[-4096:]


def _message_on(line: bytes, what: str, number: int) -> Message | None:
    """Return the greeting, or the reply with this id, if that is the whole line."""
    text = line.decode("utf-8-sig", errors="replace").strip()
    if not text.startswith("{"):
        return None
    if len(line) > MAX_REPLY_BYTES:
        raise bad_reply(f"the {what} is over refsvm's limit of {MAX_REPLY_BYTES:,} bytes")
    try:
        # Python's own parser reads NaN and Infinity, so that a later message can name them.
        message = json.loads(text, parse_int=float)
    except (ValueError, RecursionError) as error:
        # A broken line with the id and no status may be the request, echoed and cut short.
        sign = '.*"protocol"' if what == "greeting" else rf'(?=.*"id"\s*:\s*{number}\b).*"status"'
        if not re.match(rf"{sign}\s*:", text):
            return None
        cause = error if isinstance(error, ValueError) else "it is nested too deeply"
        raise bad_reply(f"the {what} is not valid JSON: {cause}") from None
    if what == "greeting":
        return message if "protocol" in message else None
    has_id = isinstance(message.get("id"), float) and message["id"] == number
    return message if has_id and message.keys() & {"status", "coef", "w", "b"} else None


def _in_background(work: Callable[..., _Result], *arguments: object) -> Future:
    """Unlike an executor's thread, this one cannot keep Python from exiting."""
    future = Future[_Result]()

    def run() -> None:
        try:
            future.set_result(work(*arguments))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def _write(pipe: IO[bytes], data: bytes) -> None:
    while data:
        data = data[pipe.write(data) :]


def _ending(code: int | None) -> str:
    if code is None:
        return "closed its output"
    if code >= 0:
        return f"exited with code {code}"
    return f"was ended by signal {-code} ({signal.strsignal(-code)})"


def _family(leader: int) -> set[psutil.Process]:
    """Find the leader with its offspring, and the orphans that are still in its session."""
    family = set()
    for pid in psutil.pids() if hasattr(os, "getsid") else [leader]:
        with suppress(OSError, psutil.Error):
            if pid == leader or os.getsid(pid) == leader:
                family |= {process := psutil.Process(pid), *process.children(recursive=True)}
    return family
