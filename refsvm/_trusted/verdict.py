"""The three answers."""

from collections.abc import Iterable
from enum import StrEnum


class Verdict(StrEnum):
    """`pass` and `fail` are proven. Everything else is `undecided`."""

    PASS = "pass"
    FAIL = "fail"
    UNDECIDED = "undecided"

    def __repr__(self) -> str:
        return repr(self.value)


def worst_of(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict on several things that must all hold."""
    return max(verdicts, key=[Verdict.PASS, Verdict.UNDECIDED, Verdict.FAIL].index)
