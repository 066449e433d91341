"""From the bytes of a text file to its lines."""

import math
import re

from charset_normalizer import from_bytes

from refsvm._errors import InputError
from refsvm._io import limits
from refsvm._text import quoted

ENCODINGS = {
    "utf_8": "UTF-8",
    "cp1252": "Windows-1252",
    "utf_16": "UTF-16",
    "utf_16_le": "UTF-16LE",
    "utf_16_be": "UTF-16BE",
    "utf_32": "UTF-32",
}
"""The first that fits is taken. Ranking by language would misread a table with one "°C" in it."""

_SEPARATOR = re.compile(r"[\n\r\t ,;|]|\A[ -~]*\Z")
_PLAIN_ASCII = re.compile(rb"[\t\n\r -~]*")


def decode_lines(data: bytes, place: str, encoding: str | None = None) -> tuple[list[str], str]:
    """The lines, without their endings or byte-order marks, and the name of the encoding.

    One `encoding` is stated for all of a command's files, so it does not apply to plain ASCII.
    """
    text, name = _stated(data, place, encoding) if encoding else _found(data)
    if not name or "\0" in text:
        line = f", line {text.count(chr(10), 0, text.index(chr(0))) + 1}" if name else ""
        raise InputError(
            f"{place}{line}: is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. The "
            "file is binary, damaged or cut short, or has another encoding for --encoding to name."
        )
    text = text.replace("\ufeff", "").rstrip("\x1a")  # DOS ends a file with that
    lines = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if len(longest := max(lines, key=len)) > limits.MAX_LINE_LENGTH:
        raise InputError(
            f"{place}, line {lines.index(longest) + 1}: is over refsvm's limit of "
            f"{limits.MAX_LINE_LENGTH:,} characters in a line."
        )
    return lines, name


def _found(data: bytes) -> tuple[str, str]:
    found = from_bytes(
        data, cp_isolation=[*ENCODINGS], threshold=math.inf, preemptive_behaviour=False
    )
    texts = {each.encoding: str(each) for match in found for each in (match, *match.submatch)}
    fits = [
        (texts[key], name)
        for key, name in ENCODINGS.items()
        if _SEPARATOR.search(texts.get(key, "\0"))
    ]
    return min(fits, key=lambda fit: "\0" in fit[0], default=("", ""))


def _stated(data: bytes, place: str, encoding: str) -> tuple[str, str]:
    try:
        "0".encode(encoding)
        return (
            (data.decode(), "ASCII")
            if _PLAIN_ASCII.fullmatch(data)
            else (data.decode(encoding), encoding)
        )
    except LookupError:
        raise InputError(
            f"--encoding {quoted(encoding)} is not known. Try one like cp1251."
        ) from None
    except ValueError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{place}, line {line}: is not text in {quoted(encoding)}.") from None
