"""The stated limits on input. docs/data-files.md lists them; a test keeps the two in step."""

from __future__ import annotations

import re

import numpy as np

from refsvm._errors import InputError

MAX_FILE_BYTES = 2**31
"""A file or standard input, as stored."""

MAX_EXPANSION = 200
"""Beyond `FREE_EXPANSION_BYTES`, compressed input may grow to this many times its size."""

FREE_EXPANSION_BYTES = 2**28

MAX_LINE_LENGTH = 2**26
"""Characters in one line of a data or model file."""

MAX_FEATURE_INDEX = 10**8

MAX_LABEL_LENGTH = 256

MAX_JSON_NESTING = 64

MAX_REPLY_BYTES = 2**26
"""One line from a trainer's process."""

_ESCAPE = re.compile(rb"\\.", re.DOTALL)
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_STEP = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], dtype=np.int8)
_CHUNK = 2**20


def expansion_limit(compressed_size: int) -> int:
    """The most bytes that compressed input of this size may unpack to."""
    return min(MAX_FILE_BYTES, max(FREE_EXPANSION_BYTES, MAX_EXPANSION * compressed_size))


def check_nesting(data: bytes, place: str) -> None:
    """Refuse JSON whose brackets, outside strings, nest deeper than `MAX_JSON_NESTING`."""
    structure = _ESCAPE.sub(b"", data) if b"\\" in data else data
    marks = np.frombuffer(structure.translate(None, _NOT_STRUCTURE), dtype=np.uint8)
    depth = quotes = 0
    for start in range(0, len(marks), _CHUNK):
        chunk = marks[start : start + _CHUNK]
        quotes_so_far = quotes + np.cumsum(chunk == ord('"'))
        depths = depth + np.cumsum(_STEP[chunk] * (quotes_so_far % 2 == 0))
        if depths.max() > MAX_JSON_NESTING:
            raise InputError(
                f"{place}: the JSON is nested more than {MAX_JSON_NESTING} levels deep, "
                "which is refsvm's limit."
            )
        depth, quotes = int(depths[-1]), int(quotes_so_far[-1])
