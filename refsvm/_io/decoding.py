"""From the bytes of a text file to its lines."""

import math
import re

from charset_normalizer import from_bytes

from refsvm._errors import InputError
from refsvm._io import limits
from refsvm._text import quoted

_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "utf_32": "UTF-32", "cp1252": "Windows-1252"}
_PLAIN_ASCII = re.compile(rb"[\t\n\r -~]*")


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
