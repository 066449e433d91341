"""Writing files so that none is lost: whole, all or none, and only over a file of the same kind."""

import os
import re
import secrets
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

import msgspec

from refsvm._errors import InputError
from refsvm._io import limits
from refsvm._io.files import failing_as
from refsvm._text import printable

_DESCRIPTOR = re.compile(r"(?:/dev|/proc/self)/fd/([0-9]+)")
_STREAM_NAMES = {"-": 1, "/dev/stdout": 1, "/dev/stderr": 2}
_held_back: ContextVar[dict[str, bytes] | None] = ContextVar("held_back", default=None)


class Kind(NamedTuple):
    """A kind of output, and how to tell that an existing file is one."""

    name: str
    matches: Callable[[bytes], object]


class _Document(msgspec.Struct):
    format_version: int
    kind: str


def _json_kind(name: str, *kinds: str) -> Kind:
    """One of refsvm's own JSON formats, which is known by its key "kind"."""

    def matches(contents: bytes) -> bool:
        try:
            return msgspec.json.decode(contents, type=_Document).kind in kinds
        except (msgspec.DecodeError, RecursionError):
            return False

    return Kind(name, matches)


MODEL = _json_kind("a refsvm model", "model")
CERTIFICATE = _json_kind("a refsvm certificate", "optimum", "not_separable", "verdict")
BASELINE = _json_kind("a refsvm baseline", "baseline")
REPLAY = _json_kind("a refsvm replay file", "replay")
CASES = _json_kind("an export of refsvm's cases", "cases")
JUNIT = Kind("a JUnit report", re.compile(rb"\s*(?:<\?xml[^>]*>\s*)?<testsuites?[\s>/]").match)
# Matplotlib names itself at the top of a PNG or SVG, and starts a PDF with these four high bytes.
_MATPLOTLIB = rb"(?s)(?:\x89PNG|<\?xml).{,1000}Matplotlib v|%PDF-1.4\n%\xac\xdc \xab\xba"
PLOT = Kind("a plot", re.compile(_MATPLOTLIB).match)


def holds(path: str | Path, kind: Kind) -> bool:
    """Whether the path is a regular file of this kind."""
    if not os.path.isfile(path) or os.path.getsize(path) > limits.MAX_FILE_BYTES:
        return False
    with failing_as(path, "cannot be read"):
        return bool(kind.matches(Path(path).read_bytes()))


def require_replaceable(path: str | Path, kind: Kind, override: str = "--force") -> None:
    """Refuse a file that holds something of another kind. `override` is how a user insists."""
    is_filled = _descriptor(str(path)) is None and os.path.isfile(path) and os.path.getsize(path)
    if is_filled and not holds(path, kind):
        raise InputError(
            f"{printable(str(path))}: exists and is not {kind.name}, so it was left as it is. "
            f"Choose another name, or pass {override} to replace it."
        )


def write_atomically(path: str | Path, data: bytes) -> None:
    """Write the file whole or not at all. Within `all_or_none`, that waits for the block's end."""
    if (held := _held_back.get()) is None:
        _write_all({str(path): data})
    else:
        held[str(path)] = data


@contextmanager
def all_or_none() -> Iterator[None]:
    """The block's files are written as it ends. If it raises, or one cannot be written, none is."""
    held: dict[str, bytes] = {}
    token = _held_back.set(held)
    try:
        yield
    finally:
        _held_back.reset(token)
    _write_all(held)


def _write_all(files: Mapping[str, bytes]) -> None:
    """Drafts are written first, then streams, which cannot be undone; renaming comes last."""
    drafts: dict[str, Path] = {}
    with ExitStack() as cleanup:
        for path in sorted(files, key=_is_stream):
            with failing_as(path, "cannot be written"):
                if _is_stream(path):
                    _write_stream(path, files[path])
                else:
                    drafts[path] = _draft(Path(os.path.realpath(path)), files[path], cleanup)
        for path, draft in drafts.items():
            with failing_as(path, "cannot be written"):
                draft.replace(os.path.realpath(path))


def _draft(target: Path, data: bytes, cleanup: ExitStack) -> Path:
    """A new file beside the target, where it inherits the folder's permissions on every system."""
    draft = target.with_name(f".refsvm-{secrets.token_hex(8)}")
    with open(draft, "xb") as stream:
        cleanup.callback(draft.unlink, missing_ok=True)
        if target.exists():
            # A file that is read-only, or that another program has locked, fails here.
            open(target, "r+b").close()
            shutil.copymode(target, draft)
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())
    return draft


def _descriptor(path: str) -> int | None:
    """The open file that a name like /dev/stdout stands for. It is written to, never replaced."""
    numbered = _DESCRIPTOR.fullmatch(path)
    return int(numbered[1]) if numbered else _STREAM_NAMES.get(path)


def _is_stream(path: str) -> bool:
    return _descriptor(path) is not None or (os.path.exists(path) and not os.path.isfile(path))


def _write_stream(path: str, data: bytes) -> None:
    sys.stdout.flush()
    descriptor = _descriptor(path)
    with open(path if descriptor is None else descriptor, "wb", closefd=descriptor is None) as out:
        out.write(data)
