"""From the bytes of a text file to its lines."""

from __future__ import annotations

import codecs

from refsvm._errors import InputError
from refsvm._io import limits

_MARKS = (
    (codecs.BOM_UTF32_LE, "UTF-32"),
    (codecs.BOM_UTF32_BE, "UTF-32"),
    (codecs.BOM_UTF16_LE, "UTF-16"),
    (codecs.BOM_UTF16_BE, "UTF-16"),
    (codecs.BOM_UTF8, "UTF-8"),
)
_DOS_END_OF_FILE = "\x1a"


def decode_lines(data: bytes, place: str) -> tuple[list[str], str]:
    """The lines, without their endings or byte-order marks, and the name of the encoding."""
    text, encoding = _decode(data, place)
    if "\0" in text:
        raise _not_text(place, text.count("\n", 0, text.index("\0")) + 1)
    text = text.replace("\ufeff", "").rstrip(_DOS_END_OF_FILE)
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n")
    longest = max(lines, key=len)
    if len(longest) > limits.MAX_LINE_LENGTH:
        raise InputError(
            f"{place}, line {lines.index(longest) + 1}: is over refsvm's limit of "
            f"{limits.MAX_LINE_LENGTH:,} characters in a line."
        )
    return lines, encoding


def _decode(data: bytes, place: str) -> tuple[str, str]:
    evident = _evident_encoding(data)
    for encoding in [evident] if evident else ["UTF-8", "Windows-1252"]:
        try:
            return data.decode(encoding), encoding
        except UnicodeDecodeError as error:
            offset = error.start
    raise _not_text(place, data.count(b"\n", 0, offset) + 1)


def _evident_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    start = data[:4096]
    for encoding, high_bytes in (("UTF-16LE", start[1::2]), ("UTF-16BE", start[::2])):
        if 2 * high_bytes.count(0) > len(high_bytes):
            return encoding
    return None


def _not_text(place: str, line: int) -> InputError:
    return InputError(
        f"{place}, line {line}: is not text in UTF-8, UTF-16 or Windows-1252. "
        "The file is binary, damaged or cut short."
    )
