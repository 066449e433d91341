"""Reading whole files, as bytes or as lines. Every failure is an InputError that names the file."""

import gzip
import io
import math
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from charset_normalizer import from_bytes

from refsvm._errors import InputError
from refsvm._io import limits
from refsvm._text import printable, quoted
from refsvm._trusted.arithmetic.mode import require_parsable

GZIP = b"\x1f\x8b"
_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "utf_32": "UTF-32", "cp1252": "Windows-1252"}
_PLAIN_ASCII = re.compile(rb"[\t\n\r -~]*")
_CHUNK = 2**22
_OTHER_COMPRESSION = {b"BZh91AY&SY": "bzip2", b"\xfd7zXZ\x00": "xz", b"\x28\xb5\x2f\xfd": "zstd"}


def place_of(source: str | Path) -> str:
    """What messages call the source."""
    return "standard input" if str(source) == "-" else printable(str(source))


def read_bytes(source: str | Path) -> bytes:
    """The contents of a file, or of standard input for "-", unpacked if they are gzip."""
    return unpacked(read_stored(source), place_of(source))


def read_stored(source: str | Path) -> bytes:
    """The contents of a file, or of standard input for "-", as they are stored."""
    place, limit = place_of(source), limits.MAX_FILE_BYTES
    with failing_as(place, "cannot be read"):
        if str(source) != "-":
            with open(source, "rb") as stream:
                data = _read_at_most(stream, limit) if os.path.getsize(source) <= limit else None
        elif sys.stdin is None:
            raise OSError("it is closed")
        else:
            data = _read_at_most(sys.stdin.buffer, limit)
    if data is None:
        raise InputError(f"{place}: is over refsvm's limit of {limit:,} bytes.")
    return data


def unpacked(data: bytes, place: str) -> bytes:
    """The bytes, unpacked if they are gzip."""
    for magic, name in _OTHER_COMPRESSION.items():
        if data.startswith(magic):
            raise InputError(f"{place}: is compressed with {name}. Unpack it, or use gzip.")
    contents: bytes | None = data
    limit = limits.expansion_limit(len(data))
    if data.startswith(GZIP):
        with failing_as(place, "the gzip data is damaged or cut short"):
            contents = _read_at_most(gzip.GzipFile(fileobj=io.BytesIO(data)), limit)
    if contents is None:
        raise InputError(
            f"{place}: unpacks to more than {limit:,} bytes, which is refsvm's limit for "
            "a gzip file of its size. Unpack it first."
        )
    require_parsable(contents)
    return contents


def decode_lines(data: bytes, place: str, encoding: str | None = None) -> tuple[list[str], str]:
    """The lines, without their endings or byte-order marks, and the name of the encoding.

    One `encoding` is stated for all of a command's files, so it does not apply to plain ASCII.
    """
    tried = [encoding] if encoding and not _PLAIN_ASCII.fullmatch(data) else [*_ENCODINGS]
    # A sample of one character turns off the ranking by language, which misreads "°C" in a table.
    found = from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        cp_isolation=tried,
        preemptive_behaviour=False,
    ).best()
    if found is None or "\0" in (text := str(found)):
        expected = quoted(encoding) if encoding else "UTF-8, Windows-1252 or marked UTF-16"
        raise InputError(
            f"{place}: is not text in {expected}. The file is binary, damaged or cut short, or "
            "has another encoding for --encoding to name, such as cp1251 or utf-16-le."
        )
    text = text.replace("\ufeff", "").rstrip("\x1a")  # DOS ends a file with that character.
    lines = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if len(longest := max(lines, key=len)) > limits.MAX_LINE_LENGTH:
        raise InputError(
            f"{place}, line {lines.index(longest) + 1}: is over refsvm's limit of "
            f"{limits.MAX_LINE_LENGTH:,} characters in a line."
        )
    return lines, _ENCODINGS.get(found.encoding, found.encoding)


@contextmanager
def failing_as(path: str | Path, failure: str) -> Iterator[None]:
    """Turn the system's error into an InputError that names the file, the failure and its cause."""
    try:
        yield
    except (OSError, ValueError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(printable(f"{path}: {failure}: {cause[:1].lower()}{cause[1:]}.")) from None


def _read_at_most(stream: IO[bytes] | gzip.GzipFile, limit: int) -> bytes | None:
    """Reads in chunks, since one read would allocate the whole limit."""
    chunks, size = [], 0
    while chunk := stream.read(_CHUNK):
        size += len(chunk)
        if size > limit:
            return None
        chunks.append(chunk)
    return b"".join(chunks)
