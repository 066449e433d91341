"""Reading and writing whole files. Every failure is an InputError that names the file."""

import gzip
import io
import os
import re
import shutil
import sys
import tempfile
import zlib
from pathlib import Path
from typing import IO

from refsvm._errors import InputError
from refsvm._io import limits
from refsvm._text import printable
from refsvm._trusted.arithmetic.mode import require_parsable

_CHUNK = 2**22
_OTHER_COMPRESSION = {b"BZh91AY&SY": "bzip2", b"\xfd7zXZ\x00": "xz", b"\x28\xb5\x2f\xfd": "zstd"}
_DESCRIPTOR = re.compile(r"(?:/dev|/proc/self)/fd/([0-9]+)")
_STREAM_NAMES = {"-": 1, "/dev/stdout": 1, "/dev/stderr": 2}


def place_of(source: str | Path) -> str:
    """What messages call the source."""
    return "standard input" if str(source) == "-" else printable(str(source))


def read_bytes(source: str | Path) -> bytes:
    """The contents of a file, or of standard input for "-", unpacked if they are gzip."""
    return unpacked(read_stored(source), place_of(source))


def read_stored(source: str | Path) -> bytes:
    """The contents of a file, or of standard input for "-", as they are stored."""
    place, limit = place_of(source), limits.MAX_FILE_BYTES
    try:
        if str(source) != "-":
            with open(source, "rb") as stream:
                data = _read_at_most(stream, limit) if os.path.getsize(source) <= limit else None
        elif sys.stdin is None:
            raise OSError("it is closed")
        else:
            data = _read_at_most(sys.stdin.buffer, limit)
    except (OSError, ValueError) as error:
        raise InputError(f"{place}: cannot be read: {_cause(error)}.") from None
    if data is None:
        raise InputError(f"{place}: is over refsvm's limit of {limit:,} bytes.")
    return data


def is_gzip(data: bytes) -> bool:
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
    # A name like /dev/stdout may stand for a file, which must not be replaced.
    numbered = _DESCRIPTOR.fullmatch(str(path))
    descriptor = int(numbered[1]) if numbered else _STREAM_NAMES.get(str(path))
    try:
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


def _read_at_most(stream: IO[bytes] | gzip.GzipFile, limit: int) -> bytes | None:
    chunks, size = [], 0
    while chunk := stream.read(_CHUNK):
        size += len(chunk)
        if size > limit:
            return None
        chunks.append(chunk)
    return b"".join(chunks)


def _replace(target: Path, data: bytes) -> None:
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError("it is read-only")
    with tempfile.TemporaryDirectory(prefix=".refsvm-", dir=target.parent) as folder:
        with open(draft := Path(folder, "draft"), "xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def _cause(error: Exception) -> str:
    text = printable(getattr(error, "strerror", None) or str(error))
    return text[:1].lower() + text[1:]
