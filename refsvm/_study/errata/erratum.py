"""An error of the lecture, or a note on it, as data, with an example that runs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, TypeAlias

import numpy as np

Findings: TypeAlias = Iterator[tuple[str, bool | np.bool_]]


class Kind(StrEnum):
    ERROR = "An error"
    SMALL_ERROR = "A small error"
    OMISSION = "Left to the reader"
    EDGE_CASE = "An edge case"
    PITFALL = "A pitfall, and no fault of the lecture"


class Finding(NamedTuple):
    """A sentence about the example, and whether exact arithmetic bears it out."""

    text: str
    holds: bool


@dataclass(frozen=True)
class Erratum:
    """`counterexample` gives the data in words; `check` works it out and yields the findings.

    An error has the lecture's own words as its `quote`. A note for the reader has none.
    """

    number: int
    kind: Kind
    equations: tuple[int, ...]
    topic: str | None
    quote: str
    statement: str
    counterexample: str
    corrected: str
    check: Callable[[], Findings]

    @property
    def is_error(self) -> bool:
        return self.kind in (Kind.ERROR, Kind.SMALL_ERROR)

    @property
    def summary(self) -> str:
        return f"{self.kind}. {self.statement} {self.corrected}"

    def run(self) -> tuple[Finding, ...]:
        return tuple(Finding(text, bool(holds)) for text, holds in self.check())


def erratum(
    number: int,
    *equations: int,
    kind: Kind,
    statement: str,
    corrected: str,
    quote: str = "",
    topic: str | None = None,
) -> Callable[[Callable[[], Findings]], Erratum]:
    """Make an erratum of a check, whose docstring describes the example."""

    def make(check: Callable[[], Findings]) -> Erratum:
        example = " ".join((check.__doc__ or "").split())
        return Erratum(number, kind, equations, topic, quote, statement, example, corrected, check)

    return make
