"""Known failures: a file that lets a project adopt the suite before it has fixed everything."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

import msgspec

from refsvm._conformance.judging import Outcome
from refsvm._io.files import place_of, read_bytes, write_atomically
from refsvm._trusted.certificates import documents
from refsvm._trusted.certificates.schema import Strict

FORMAT_VERSION = 1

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


class BaselineJson(Strict):
    format_version: int
    kind: Literal["baseline"]
    failures: dict[str, Code]


def read_baseline(path: str | Path) -> dict[str, str]:
    """The code with which each listed case is known to fail."""
    return parse_baseline(read_bytes(path), place_of(path))


def parse_baseline(data: bytes, place: str) -> dict[str, str]:
    stored = documents.decode(data, place, BaselineJson, "a refsvm baseline", FORMAT_VERSION)
    return dict(stored.failures)


def updated(known: Mapping[str, str], outcomes: Iterable[Outcome]) -> dict[str, str]:
    """The failures of a run. Entries for cases that were not asked are kept."""
    asked = {each.case.id: each.code for each in outcomes if each.was_asked}
    return {name: code for name, code in {**known, **asked}.items() if code is not None}


def write_baseline(path: str | Path, known: Mapping[str, str]) -> None:
    """Sorted, with a line for each case, so that a change is easy to review."""
    failures = dict(sorted(known.items()))
    stored = {"format_version": FORMAT_VERSION, "kind": "baseline", "failures": failures}
    write_atomically(path, msgspec.json.format(msgspec.json.encode(stored)) + b"\n")
