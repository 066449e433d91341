"""What a trainer did before: a file that lets a project adopt the suite before all is fixed."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from refsvm._errors import InputError
from refsvm._io.files import place_of, read_bytes
from refsvm._io.writing import write_atomically
from refsvm._text import printable
from refsvm._trusted.certificates import documents
from refsvm._trusted.certificates.schema import Strict

FORMAT_VERSION = 2
PATIENCE = 30.0
"""Seconds to wait for a lock, which its holder needs for milliseconds."""

Code = Literal[
    "wrong",
    "not_converged",
    "false_infeasible",
    "unsupported",
    "bad_reply",
    "crash",
    "timeout",
    "undecided",
]


class Baseline(Strict):
    """Version 1 has only `failures`."""

    format_version: int
    kind: Literal["baseline"]
    failures: dict[str, Code]
    errors: dict[str, Annotated[float, msgspec.Meta(ge=0)]] = {}  # noqa: RUF012
    """For each failure with a model, how far that was from the optimum."""
    solves: str = ""
    """The loss and the intercept for which the cases passed."""
    passed: list[str] = []  # noqa: RUF012


EMPTY = Baseline(format_version=FORMAT_VERSION, kind="baseline", failures={})


def read_baseline(path: str | Path) -> Baseline:
    data, place = read_bytes(path), place_of(path)
    return documents.decode(data, place, Baseline, "a refsvm baseline", FORMAT_VERSION)


def write_baseline(path: str | Path, baseline: Baseline) -> None:
    """Each entry gets a line, so that a change is easy to review."""
    write_atomically(path, msgspec.json.format(msgspec.json.encode(baseline)) + b"\n")


@contextmanager
def locked(path: str) -> Iterator[None]:
    """One process at a time. Making a folder is atomic on every system, and on shared disks."""
    lock, deadline = f"{os.path.realpath(path)}.lock", time.monotonic() + PATIENCE
    while True:
        try:
            os.mkdir(lock)
            break
        except OSError as error:
            if not isinstance(error, FileExistsError) or time.monotonic() > deadline:
                raise InputError(
                    f"{printable(lock)}: cannot be made: {error.strerror}. "
                    "If a run that was killed left it behind, remove it."
                ) from None
            time.sleep(0.02)
    try:
        yield
    finally:
        os.rmdir(lock)
