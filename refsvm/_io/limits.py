"""The stated limits on input. docs/data-files.md lists them; a test keeps the two in step."""

MAX_FILE_BYTES = 2**31
"""A file or standard input, as stored."""

MAX_EXPANSION = 200
"""Beyond `FREE_EXPANSION_BYTES`, compressed input may grow to this many times its size."""

FREE_EXPANSION_BYTES = 2**28

MAX_LINE_LENGTH = 2**26
"""Characters in one line of a data or model file."""

MAX_FEATURE_INDEX = 10**8

MAX_LABEL_LENGTH = 256

MAX_MODEL_CLASSES = 1000
"""In a file that needs only a few bytes for each pair of them."""

MAX_REPLY_BYTES = 2**26
"""One line from a trainer's process."""


def expansion_limit(compressed_size: int) -> int:
    """The most bytes that compressed input of this size may unpack to."""
    return min(MAX_FILE_BYTES, max(FREE_EXPANSION_BYTES, MAX_EXPANSION * compressed_size))
