"""Reading and writing whole files. Every failure is an InputError that names the file."""

from __future__ import annotations

import contextlib
import gzip
import io
import os
import stat
import sys
import zlib
from pathlib import Path
from typing import IO

from refsvm._errors import InputError
from refsvm._io import limits
from refsvm._text import printable
from refsvm._trusted.arithmetic.mode import require_parsable

_CHUNK = 2**22
_OTHER_COMPRESSION = {b"BZh91AY&SY": "bzip2", b"\xfd7zXZ\x00": "xz", b"\x28\xb5\x2f\xfd": "zstd"}
_STREAM_DIRECTORIES = ("/dev/fd/", "/proc/self/fd/")
_STREAM_NAMES = {"-": 1, "/dev/stdout": 1, "/dev/stderr": 2}


def place_of(source: str | Path) -> str:
    """What messages call the source."""
    return "standard input" if str(source) == "-" else printable(str(source))


def read_bytes(source: str | Path) -> bytes:
    """The contents of a file, or of standard input for "-", unpacked if they are gzip."""
    return unpacked(read_stored(source), place_of(source))


def read_stored(source: str | Path) -> bytes:
    """The contents of a file, or of standard input for "-", as they are stored."""
    place = place_of(source)
    try:
        data = _read_source(source)
    except (OSError, ValueError) as error:
        raise InputError(f"{place}: cannot be read: {_cause(error)}.") from None
    if data is None:
        raise InputError(f"{place}: is over refsvm's limit of {limits.MAX_FILE_BYTES:,} bytes.")
    return data


def is_gzip(data: bytes) -> bool:
    """Whether the bytes start as gzip does."""
    return data.startswith(b"\x1f\x8b")


def unpacked(data: bytes, place: str) -> bytes:
    """The bytes, unpacked if they are gzip."""
    for magic, name in _OTHER_COMPRESSION.items():
        if data.startswith(magic):
            raise InputError(f"{place}: is compressed with {name}. Unpack it, or use gzip.")
    contents = _gunzipped(data, place) if is_gzip(data) else data
    require_parsable(contents)
    return contents


def _gunzipped(data: bytes, place: str) -> bytes:
    limit = limits.expansion_limit(len(data))
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            contents = _read_at_most(stream, limit)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"{place}: the gzip data is damaged or cut short: {_cause(error)}."
        ) from None
    if contents is None:
        raise InputError(
            f"{place}: unpacks to more than {limit:,} bytes, which is refsvm's limit for "
            "a gzip file of its size. Unpack it first."
        )
    return contents


def write_atomically(path: str | Path, data: bytes) -> None:
    """Write the file whole or not at all. Devices, pipes and "-" are written to directly."""
    try:
        descriptor = _open_descriptor(str(path))
        if descriptor is not None:
            sys.stdout.flush()
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(data)
        elif os.path.exists(path) and not os.path.isfile(path):
            Path(path).write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except (OSError, ValueError) as error:
        raise InputError(f"{printable(str(path))}: cannot be written: {_cause(error)}.") from None


def _read_source(source: str | Path) -> bytes | None:
    if str(source) == "-":
        if sys.stdin is None:
            raise OSError("it is closed")
        return _read_at_most(sys.stdin.buffer, limits.MAX_FILE_BYTES)
    with open(source, "rb") as stream:
        if os.fstat(stream.fileno()).st_size > limits.MAX_FILE_BYTES:
            return None
        return _read_at_most(stream, limits.MAX_FILE_BYTES)


def _read_at_most(stream: IO[bytes] | gzip.GzipFile, limit: int) -> bytes | None:
    chunks, size = [], 0
    while chunk := stream.read(_CHUNK):
        size += len(chunk)
        if size > limit:
            return None
        chunks.append(chunk)
    return b"".join(chunks)


def _open_descriptor(name: str) -> int | None:
    """The descriptor that a name like /dev/stdout stands for: its file must not be replaced."""
    for directory in _STREAM_DIRECTORIES:
        if name.startswith(directory) and name[len(directory) :].isdecimal():
            return int(name[len(directory) :])
    return _STREAM_NAMES.get(name)


def _replace(target: Path, data: bytes) -> None:
    mode = None
    with contextlib.suppress(FileNotFoundError):
        mode = stat.S_IMODE(target.stat().st_mode)
    if mode is not None and not os.access(target, os.W_OK):
        raise PermissionError("it is read-only")
    draft = target.with_name(f".refsvm-{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as stream:
            if mode is not None:
                draft.chmod(mode)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _cause(error: Exception) -> str:
    text = printable(getattr(error, "strerror", None) or str(error))
    return text[:1].lower() + text[1:]
