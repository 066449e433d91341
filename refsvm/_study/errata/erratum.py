"""An erratum as data: what the lecture says, a counterexample that runs, and the correction."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

Findings: TypeAlias = Iterator[tuple[str, Any]]


class Finding(NamedTuple):
    """A sentence about the counterexample, and whether exact arithmetic bears it out."""

    text: str
    holds: bool


@dataclass(frozen=True)
class Erratum:
    """`counterexample` gives the data in words; `check` works it out and yields the findings."""

    number: int
    equations: tuple[int, ...]
    topic: str | None
    statement: str
    counterexample: str
    corrected: str
    check: Callable[[], Findings]

    def run(self) -> tuple[Finding, ...]:
        return tuple(Finding(text, bool(holds)) for text, holds in self.check())


def erratum(
    number: int, *equations: int, statement: str, corrected: str, topic: str | None = None
) -> Callable[[Callable[[], Findings]], Erratum]:
    """Make an erratum of a check, whose docstring describes the counterexample."""

    def make(check: Callable[[], Findings]) -> Erratum:
        counterexample = " ".join((check.__doc__ or "").split())
        return Erratum(number, equations, topic, statement, counterexample, corrected, check)

    return make
