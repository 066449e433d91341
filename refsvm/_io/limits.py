"""The stated limits on input. docs/data-files.md lists them; a test keeps the two in step."""

MAX_FILE_BYTES = 2**31
"""The most bytes in a file or on standard input, before any unpacking."""

MAX_EXPANSION = 200
"""Beyond `FREE_EXPANSION_BYTES`, compressed input may grow to this many times its size."""

FREE_EXPANSION_BYTES = 2**28

MAX_LINE_LENGTH = 2**26
"""The most characters in one line of a data or model file."""

MAX_FEATURE_INDEX = 10**8

MAX_LABEL_LENGTH = 256

MAX_MODEL_CLASSES = 1000
"""The most classes in a model file, where a few bytes can stand for each pair of them."""

MAX_REPLY_BYTES = 2**26
"""The most bytes in one line from a trainer's process."""


def expansion_limit(compressed_size: int) -> int:
    """The most bytes that compressed input of this size may unpack to."""
    return min(MAX_FILE_BYTES, max(FREE_EXPANSION_BYTES, MAX_EXPANSION * compressed_size))
