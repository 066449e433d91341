"""`refsvm prove`: run the proofs, and say how far each claim is checked."""

import shutil
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from refsvm._cli.output import FAILED, PASSED, finish, json_option
from refsvm._text import counted

if TYPE_CHECKING:
    from refsvm._study.prove import Claim

Record = dict[str, Any]
"""A claim, or what Coq built, as `--json` gives it."""

MEANINGS = {
    "proved": "checked for every number of points and features",
    "fixed_size": "checked exactly on a stated data set",
    "cited": "rests on a named theorem that is not checked here",
    "definition": "pinned by exact values",
    "broken": "a step does not hold",
}


@click.command()
@click.argument("numbers", metavar="[N]...", nargs=-1, type=click.IntRange(1, 34))
@click.option(
    "--coq", is_flag=True, help="Also have Coq prove its theorems, and coqchk check them."
)
@json_option
def prove(numbers: tuple[int, ...], coq: bool, as_json: bool) -> None:
    """Run the proofs of the lecture's equations, on the functions that refsvm itself uses.

    With numbers N from 1 to 34, run only the claims about those equations, and state each in
    words. The exit code is 1 if a claim is broken. `refsvm explain N` shows the steps.

    \b
    Examples:
      refsvm prove
      refsvm prove 13 27 --json
      refsvm prove --coq
    """
    from refsvm._study.prove import prove_all

    built = _coq_build() if coq else None
    records = [_record(claim, built) for claim in prove_all(numbers)]
    broken = "failure" in (built or {}) or any(each["status"] == "broken" for each in records)
    lines = (
        *_table(records, in_words=bool(numbers)),
        "",
        *_summary(records),
        *_coq_summary(built, records),
    )
    finish(
        FAILED if broken else PASSED, "\n".join(lines), {"claims": records, "coq": built}, as_json
    )


def _coq_build() -> Record:
    from refsvm._study.coq.running import Coq, CoqError, check_theorems

    with Coq() as coq:
        try:
            return check_theorems(coq)._asdict()
        except CoqError as error:
            return {"failure": str(error)}


def _record(claim: "Claim", built: Record | None) -> Record:
    """Coq counts only if it ran just now. It then proves what the steps only cite."""
    by_coq = bool(claim.theorems) and set(claim.theorems) <= set((built or {}).get("theorems", ()))
    record = {
        "id": claim.id,
        "equations": list(claim.equations),
        "topic": claim.topic,
        "status": "proved" if by_coq and claim.status == "cited" else claim.status.value,
        "statement": claim.statement,
        "checked_by": [*claim.tools, *["Coq"] * by_coq],
        "cited": [] if by_coq else claim.citations,
        "coq_theorems": list(claim.theorems),
    }
    return record | ({"failure": claim.failure} if claim.failure else {})


def _table(records: Sequence[Record], in_words: bool) -> Iterator[str]:
    width = max(len(record["id"]) for record in records)
    yield f"{'status':12}{'claim':{width}}  {'checked by':18}equations"
    for record in records:
        about = " ".join(map(str, record["equations"])) or record["topic"]
        is_waiting = record["coq_theorems"] and "Coq" not in record["checked_by"]
        tools = ", ".join(record["checked_by"]) + " *" * bool(is_waiting)
        yield f"{record['status']:12}{record['id']:{width}}  {tools:18}{about}"
        notes = [record["statement"]] * in_words + [f"Cited: {each}" for each in record["cited"]]
        if record["coq_theorems"] and (in_words or record["cited"]):
            notes.append(f"In Coq, which cites nothing: {', '.join(record['coq_theorems'])}.")
        yield from (_paragraph(note, 14) for note in (*notes, record.get("failure")) if note)


def _summary(records: Sequence[Record]) -> Iterator[str]:
    counts = Counter(record["status"] for record in records)
    yield f"{counted(len(records), 'claim')}:"
    for status, meaning in MEANINGS.items():
        if counts[status]:
            yield f"{counts[status]:4} {status:12}{meaning}"


def _coq_summary(built: Record | None, records: Sequence[Record]) -> Iterator[str]:
    if built is None:
        if any(record["coq_theorems"] for record in records):
            yield "* Coq has a proof of its own. It did not run: `refsvm prove --coq` runs it."
    elif "failure" in built:
        yield _paragraph(f"Coq's proofs are broken. {built['failure']}")
    else:
        theorems = counted(len(built["theorems"]), "theorem")
        yield f"\nCoq {built['version']} proved {theorems}, and coqchk checked them again:"
        yield from (f"  {name}" for name in built["theorems"])
        logical = [name for name in built["axioms"] if "." not in name]
        yield _paragraph(
            f"Nothing is admitted. The axioms are the standard library's: {', '.join(logical)}, "
            f"and {len(built['axioms']) - len(logical)} that specify its machine integers, which "
            "--json lists."
        )


def _paragraph(text: str, indent: int = 0) -> str:
    columns = max(60, min(100, shutil.get_terminal_size().columns))
    return textwrap.fill(text, columns, initial_indent=" " * indent, subsequent_indent=" " * indent)
