"""A trainer in another process: greet it, ask it, and start it again when it is lost.

The process cannot block its parent, fill its memory, or leave processes behind.
"""

import os
import queue
import re
import signal
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import IO, Any, Self

import msgspec
import psutil

from refsvm._conformance.protocol import (
    Greeting,
    Reply,
    Request,
    TrainerError,
    decode_line,
    read_greeting,
    read_reply,
)
from refsvm._errors import InputError
from refsvm._io import limits
from refsvm._text import printable
from refsvm._trusted import validation

DEFAULT_TIMEOUT = 10.0
LEAST_START_TIME = 20.0
"""A greeting may take three times a case's limit, and at least this many seconds."""

_LONGEST = 1e6
_REPLY_KEYS = {"status", "coef", "w", "b"}
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_CHUNK = 2**16
_TAIL_BYTES, _TAIL_LINES, _TAIL_WIDTH = 4096, 8, 200
_OUTER_FRAMES = re.compile(r"^([ \t]+at .*\n)(?:[ \t]+at .*\n)+", re.MULTILINE)
"""JavaScript, Java and C# print the cause first, and would bury it under their stack."""
_POLL = 0.05
_GRACE = 1.0
"""Seconds for a child to finish once its input is closed, and for its last output to arrive."""


def checked_timeout(seconds: object) -> float:
    return float(min(validation.positive(seconds, "timeout"), _LONGEST))


class Child:
    """Starts the command and reads its greeting, or raises InputError. Close it when done.

    What is `declared` takes the place of the same keys in the greeting.
    """

    def __init__(
        self,
        command: Sequence[str],
        timeout: float = DEFAULT_TIMEOUT,
        least_start_time: float = LEAST_START_TIME,
        declared: Mapping[str, object] | None = None,
    ) -> None:
        self.command, self.timeout, self._declared = list(command), timeout, dict(declared or {})
        self._start_time = max(3 * timeout, least_start_time)
        self._process: Process | None = None
        self._id = 0
        self.greeting = self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self.close(gently=kind is None)

    def close(self, *, gently: bool = True) -> None:
        process, self._process = self._process, None
        if process is not None:
            process.end(gently=gently)

    def train(self, request: Request) -> Reply:
        """The child's reply, or TrainerError."""
        if self._process is None:
            self._restart()
        assert self._process is not None
        self._id += 1
        message = {"id": self._id} | msgspec.to_builtins(request)
        self._process.send(msgspec.json.encode(message) + b"\n")
        # With the id alone, a broken line may be the request, echoed and cut short.
        sign = re.compile(rb'(?=.*"id"\s*:\s*%d\b).*"status"\s*:' % self._id)
        return read_reply(self._await("reply", self._is_reply, sign, self.timeout), request)

    def _is_reply(self, message: dict[str, Any]) -> bool:
        given = message.get("id")
        return given is not True and given == self._id and bool(_REPLY_KEYS & message.keys())

    def _start(self) -> Greeting:
        self._process = Process(self.command)
        limit, sign = self._start_time, re.compile(rb'.*"protocol"\s*:')
        try:
            message = self._await("greeting", lambda m: "protocol" in m, sign, limit)
            return read_greeting(message | self._declared)
        except TrainerError as error:
            raise InputError(f"The trainer did not greet: {error}") from None
        except BaseException:
            self.close(gently=False)
            raise

    def _restart(self) -> None:
        try:
            greeting = self._start()
        except InputError as error:
            raise TrainerError("crash", f"the restart failed. {error}") from None
        if greeting != self.greeting:
            self.close(gently=False)
            raise TrainerError("crash", "after a restart, the trainer's greeting changed")

    def _await(
        self,
        what: str,
        is_wanted: Callable[[dict[str, Any]], bool],
        sign: re.Pattern[bytes],
        limit: float,
    ) -> dict[str, Any]:
        """The next message that is wanted. A broken line that bears `sign` was meant to be it."""
        assert self._process is not None
        deadline, ignored = time.monotonic() + limit, b""
        try:
            while True:
                line = self._process.next_line(deadline)
                message = _message_on(line, sign, what)
                if message is not None and is_wanted(message):
                    return message
                ignored = line if line.strip() else ignored
        except TimeoutError:
            text = (
                f"no {what} within {limit:g} s. It must be a line of its own, and be flushed. "
                "If the trainer is only slow, raise the timeout"
            )
            raise self._lost("timeout", text, ignored) from None
        except EOFError:
            raise self._lost("crash", f"the process {{}} before its {what}", ignored) from None
        except BaseException:
            self.close(gently=False)
            raise

    def _lost(self, code: str, text: str, ignored: bytes) -> TrainerError:
        process, self._process = self._process, None
        assert process is not None
        lines = [text.format(process.end(gently=code == "crash"))]
        if last := process.unfinished_line or ignored:
            shown = printable(last[:120].decode(errors="replace").strip())
            lines.append(f"last output, which was ignored: {shown}")
        lines += [f"stderr: {line}" for line in process.last_errors()]
        return TrainerError(code, "\n".join(lines))


def _message_on(line: bytes, sign: re.Pattern[bytes], what: str) -> dict[str, Any] | None:
    """The JSON object that is the whole line, or None for a line to ignore."""
    text = line.removeprefix(_BYTE_ORDER_MARK).strip()
    if not text.startswith(b"{"):
        return None
    if len(line) > limits.MAX_REPLY_BYTES:
        limit = f"{limits.MAX_REPLY_BYTES:,} bytes"
        raise TrainerError("bad_reply", f"the {what} is over refsvm's limit of {limit}")
    try:
        return decode_line(text)
    except TrainerError as error:
        if sign.match(text):
            raise TrainerError(error.code, f"the {what} is {error}") from None
        return None


class Process:
    """Threads serve the three pipes, so only `next_line` waits, and only until its deadline."""

    def __init__(self, command: Sequence[str]) -> None:
        pipe = subprocess.PIPE
        try:
            self._child = subprocess.Popen(
                command, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"{printable(command[0])}: cannot be started: {cause}.") from None
        self._input: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._output: queue.Queue[bytes] = queue.Queue(maxsize=16)
        self._lines: deque[bytes] = deque()
        self._partial = bytearray()
        self._errors = b""
        self._is_ended = self._is_drained = False
        self._error_reader = threading.Thread(target=self._keep_errors, daemon=True)
        self._error_reader.start()
        for serve in (self._feed, self._collect):
            threading.Thread(target=serve, daemon=True).start()

    def send(self, data: bytes) -> None:
        self._errors = b""
        self._input.put(data)

    def next_line(self, deadline: float) -> bytes:
        """Raises TimeoutError or EOFError. A line over the limit comes cut, but still over it."""
        gone_by = None
        while not self._lines:
            now = time.monotonic()
            if self._is_drained or (gone_by is not None and now > min(gone_by, deadline)):
                raise EOFError
            if now > deadline:
                raise TimeoutError
            with suppress(queue.Empty):
                self._split(self._output.get(timeout=_POLL))
                continue
            # A child of the child may hold the pipe open, so an exit need not bring its end.
            if gone_by is None and self._child.poll():
                gone_by = now + _GRACE
        return self._lines.popleft()

    @property
    def unfinished_line(self) -> bytes:
        return bytes(self._partial[:_TAIL_BYTES])

    def end(self, *, gently: bool = False) -> str:
        """End the child and its children, and say how it ended."""
        family = _family(self._child.pid) if self._child.returncode is None else set()
        self._is_ended = True
        self._input.put(None)
        try:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(_GRACE if gently else 0)
        finally:
            code = self._child.returncode
            if hasattr(os, "killpg"):
                with suppress(OSError):
                    family |= _family(self._child.pid)
                    os.killpg(self._child.pid, signal.SIGKILL)
            for process in family:
                with suppress(psutil.Error):
                    process.kill()
            self._child.wait()
        self._error_reader.join(_GRACE)
        if code is None:
            return "closed its output"
        if code >= 0:
            return f"exited with code {code}"
        return f"was ended by signal {-code} ({signal.strsignal(-code)})"

    def last_errors(self) -> list[str]:
        """The last lines on its standard error since the last request, fit to be shown."""
        text = _OUTER_FRAMES.sub(r"\1", self._errors.decode(errors="replace"))
        lines = text.strip().splitlines()[-_TAIL_LINES:]
        return [printable(line[:_TAIL_WIDTH]) for line in lines]

    def _split(self, chunk: bytes) -> None:
        self._is_drained = not chunk
        first, *rest = (chunk or b"\n").split(b"\n")
        self._partial += first[: limits.MAX_REPLY_BYTES + 1 - len(self._partial)]
        if rest:
            self._lines.extend([bytes(self._partial), *rest[:-1]])
            self._partial = bytearray(rest[-1])

    def _feed(self) -> None:
        assert self._child.stdin is not None
        with suppress(OSError), self._child.stdin as stream:
            while data := self._input.get():
                while data:
                    data = data[stream.write(data) :]

    def _collect(self) -> None:
        for chunk in _chunks(self._child.stdout):
            while not self._is_ended:
                with suppress(queue.Full):
                    self._output.put(chunk, timeout=_POLL)
                    break

    def _keep_errors(self) -> None:
        for chunk in _chunks(self._child.stderr):
            self._errors = (self._errors + chunk)[-_TAIL_BYTES:]


def _chunks(stream: IO[bytes] | None) -> Iterator[bytes]:
    """Everything that the stream gives, and then one empty chunk."""
    assert stream is not None
    with suppress(OSError), stream:
        while chunk := stream.read(_CHUNK):
            yield chunk
    yield b""


def _family(leader: int) -> set[psutil.Process]:
    """The leader with its offspring, and the orphans that are still in its session."""
    family = set()
    for pid in psutil.pids() if hasattr(os, "getsid") else [leader]:
        with suppress(OSError, psutil.Error):
            if pid == leader or os.getsid(pid) == leader:
                family |= {process := psutil.Process(pid), *process.children(recursive=True)}
    return family
