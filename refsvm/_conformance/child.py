"""A trainer in another process: greet it, ask it, and start it again when it is lost."""

import re
import time
from collections.abc import Callable, Sequence
from typing import Any, Self

import msgspec

from refsvm._conformance.child_process import Process
from refsvm._conformance.child_protocol import (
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


def checked_timeout(seconds: Any) -> float:
    return float(min(validation.positive(seconds, "timeout"), _LONGEST))


class Child:
    """Starts the command and reads its greeting, or raises InputError. Close it when done."""

    def __init__(
        self,
        command: Sequence[str],
        timeout: float = DEFAULT_TIMEOUT,
        least_start_time: float = LEAST_START_TIME,
    ) -> None:
        self.command, self.timeout = list(command), timeout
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
            return read_greeting(self._await("greeting", lambda m: "protocol" in m, sign, limit))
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
