"""`--trainer MODULE:NAME`: a Python trainer in a process of its own, which may hang or crash.

The process speaks the protocol, with one more message: `trouble`, for what it cannot load or fit.
"""

import importlib
import json
import os
import sys
import traceback
from dataclasses import asdict
from functools import reduce
from pathlib import Path
from typing import Any

import msgspec

from refsvm._conformance.child import Child
from refsvm._conformance.protocol import PROTOCOL, Request, TrainerError
from refsvm._conformance.trainers import Function, function_of
from refsvm._errors import InputError
from refsvm._text import printable, quoted


class Served(Child):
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
