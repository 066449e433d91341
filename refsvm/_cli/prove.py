"""`refsvm prove`: run the proofs, and say how far each claim is checked."""

import shutil
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import click

from refsvm._cli.output import FAILED, PASSED, finish, json_option
from refsvm._study.claims import Claim, Status
from refsvm._text import counted

MEANINGS = {
    Status.PROVED: "checked for every number of points and features",
    Status.FIXED_SIZE: "checked exactly on a stated data set",
    Status.CITED: "rests on a named theorem that is not checked here",
    Status.DEFINITION: "pinned by exact values",
    Status.BROKEN: "a step does not hold",
}


@click.command()
@click.argument("numbers", metavar="[N]...", nargs=-1, type=click.IntRange(1, 34))
@json_option
def prove(numbers: tuple[int, ...], as_json: bool) -> None:
    """Run the proofs of the lecture's equations, on the functions that refsvm itself uses.

    With numbers N from 1 to 34, run only the claims about those equations, and state each in
    words. The exit code is 1 if a claim is broken. `refsvm explain N` shows the steps.

    \b
    Examples:
      refsvm prove
      refsvm prove 13 27 --json
    """
    from refsvm._study.prove import prove_all

    claims = prove_all(numbers)
    broken = any(claim.status is Status.BROKEN for claim in claims)
    text = "\n".join((*_table(claims, in_words=bool(numbers)), "", *_summary(claims)))
    finish(FAILED if broken else PASSED, text, {"claims": list(map(_record, claims))}, as_json)


def _record(claim: Claim) -> dict[str, Any]:
    record = {
        "id": claim.id,
        "equations": list(claim.equations),
        "status": claim.status.value,
        "statement": claim.statement,
    }
    return record | ({"failure": claim.failure} if claim.failure else {})


def _table(claims: Sequence[Claim], in_words: bool) -> Iterator[str]:
    width = max(len(claim.id) for claim in claims)
    indent = " " * 14
    columns = max(60, min(100, shutil.get_terminal_size().columns))
    yield f"{'status':12}{'claim':{width}}  equations"
    for claim in claims:
        about = " ".join(map(str, claim.equations)) or claim.topic
        yield f"{claim.status.value:12}{claim.id:{width}}  {about}"
        for note in filter(None, (claim.statement if in_words else None, claim.failure)):
            yield textwrap.fill(note, columns, initial_indent=indent, subsequent_indent=indent)


def _summary(claims: Sequence[Claim]) -> Iterator[str]:
    counts = Counter(claim.status for claim in claims)
    yield f"{counted(len(claims), 'claim')}:"
    for status, meaning in MEANINGS.items():
        if counts[status]:
            yield f"{counts[status]:4} {status.value:12}{meaning}"
