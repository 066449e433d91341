"""Every page of derivations/, made from the prose, the proofs, the errata and the tests."""

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from proofs.the_errata import ERRATA, Erratum
from refsvm._errors import RefsvmError
from refsvm._study.course import Page, pages
from refsvm._study.prove import Claim, Status
from refsvm.equations import FUNCTIONS
from tools.book.exercises import exercises
from tools.book.index import Property, read_properties
from tools.book.samples import source_block, with_output
from tools.book.steps import REASONS, STATUSES, derivation, escaped, folded, heading_of

PROSE = Path(__file__).parent / "prose"
NOTICE = "<!-- Made by tools/make_pages.py from proofs/ and tools/book/. Edit those. -->"
EXAMPLE = "## Worked example"
EXERCISES = "## Exercises"


def write_up(claims: Sequence[Claim], tests_folder: Path) -> dict[str, str]:
    """The text of each file, by its name."""
    by_id = _placed(claims)
    properties = read_properties(tests_folder)
    files: dict[str, Iterable[str]] = {
        "README": _index(by_id),
        "errata": _errata(),
        "glossary": [_prose("glossary")],
    }
    files |= {page.name: _page(page, by_id, properties) for page in pages()}
    return {f"{name}.md": "\n\n".join([*parts, NOTICE]) + "\n" for name, parts in files.items()}


def _placed(claims: Sequence[Claim]) -> dict[str, Claim]:
    """The claims by id, once it is sure that all hold and that each has a page."""
    for claim in claims:
        if claim.status == Status.BROKEN:
            raise RefsvmError(f"{claim.id} is broken, so it has no derivation: {claim.failure}")
    by_id = {claim.id: claim for claim in claims if not claim.id.startswith("erratum-")}
    if odd := by_id.keys() ^ {name for page in pages() for name in page.claims}:
        raise RefsvmError(f"contents.toml and proofs/ differ in: {', '.join(sorted(odd))}")
    return by_id


def _page(page: Page, claims: Mapping[str, Claim], properties: Sequence[Property]) -> Iterator[str]:
    explanation, rest = _prose(page.name).split(EXAMPLE)
    example, _, questions = rest.partition(EXERCISES)
    yield f"# {page.heading}"
    yield explanation.strip()
    yield EXAMPLE + with_output(example.rstrip())
    if questions:
        yield from (EXERCISES, *exercises(questions))
    if errata := [each for each in ERRATA if page in _pages_of(each)]:
        yield "## Errata and notes"
        yield _list(f"{_erratum_link(each)}. {escaped(each.statement)}" for each in errata)
    yield from _code(page)
    if page.claims:
        yield "## Derivation"
    for name in page.claims:
        yield from derivation(claims[name])
    yield from _tests([p for p in properties if {*page.keys, *page.claims} & set(p.covers)])
    yield "## Links"
    yield _list(_links(page))


def _code(page: Page) -> Iterator[str]:
    functions = list(dict.fromkeys(each for key in page.keys for each in FUNCTIONS.get(key, ())))
    if functions:
        links = ", ".join(
            f"[`{each.__name__}`](../refsvm/equations/{Path(inspect.getfile(each)).name})"
            for each in functions
        )
        yield from ("## In code", f"From `refsvm.equations`: {links}.", source_block(functions))


def _tests(properties: Sequence[Property]) -> Iterator[str]:
    if properties:
        links = (
            f"[{heading_of(each.name.removeprefix('test_'))}](../{each.path}#{each.name})"
            for each in properties
        )
        yield "## Tested by"
        yield from folded("Properties that the tests try on generated data", [_list(links)])


def _links(page: Page) -> Iterator[str]:
    place = pages().index(page)
    for label, others in (
        ("Uses", [other for other in pages() if other.name in page.uses]),
        ("Used by", [other for other in pages() if page.name in other.uses]),
        ("Read next", pages()[place + 1 : place + 2]),
    ):
        if others:
            yield f"{label}: {'; '.join(other.link for other in others)}"
    yield "[Index and notation](README.md); [Glossary](glossary.md)"


def _index(claims: Mapping[str, Claim]) -> Iterator[str]:
    contents = []
    for section, members in groupby(pages(), lambda page: page.section):
        rows = [
            (page.numbers, f"[{page.title}]({page.name}.md)", _tally(page, claims))
            for page in members
        ]
        contents += [f"## {section}", _table(("Equation", "Page", "Derivations"), rows)]
    yield (
        _prose("index")
        .replace("<!-- contents -->", "\n\n".join(contents))
        .replace("<!-- statuses -->", _table(("Status", "Meaning"), STATUSES.values()))
        .replace("<!-- reasons -->", _table(("Reason", "Meaning"), REASONS.values()))
    )


def _tally(page: Page, claims: Mapping[str, Claim]) -> str:
    found = [claims[name].status for name in page.claims]
    counts = ((found.count(status), words) for status, (words, _) in STATUSES.items())
    return ", ".join(f"{count} {words.removeprefix('a ')}" for count, words in counts if count)


def _errata() -> Iterator[str]:
    errors = [each for each in ERRATA if each.is_error]
    yield "# Errata and notes"
    yield (
        f"The lecture has {len(errors)} errors, and none of them is in a numbered equation: "
        f"{', '.join(map(_erratum_link, errors))}. The other {len(ERRATA) - len(errors)} entries "
        "are notes on things that it has right, or had no need to say, but that a program can get "
        "wrong. Each has an example small enough to check by hand, which `refsvm prove` works out "
        "in exact arithmetic under the name `erratum-N`."
    )
    for each in ERRATA:
        yield from _erratum(each)


def _erratum(erratum: Erratum) -> Iterator[str]:
    yield f"## {_erratum_name(erratum)}"
    if erratum.is_error:
        yield from (f"{erratum.kind}. The lecture's words are:", f"> {escaped(erratum.quote)}")
        yield f"**Counterexample.** {escaped(erratum.example)}"
    else:
        yield f"{erratum.kind}. {escaped(erratum.fault)}"
        yield f"**Example.** {escaped(erratum.example)}"
    yield _list(escaped(step.description) for step in erratum.run().steps)
    yield f"**{'Corrected' if erratum.is_error else 'Keep in mind'}.** {escaped(erratum.corrected)}"
    yield f"See {'; '.join(page.link for page in _pages_of(erratum))}."


def _erratum_name(erratum: Erratum) -> str:
    return f"{'Erratum' if erratum.is_error else 'Note'} {erratum.number}"


def _pages_of(erratum: Erratum) -> list[Page]:
    return [page for page in pages() if {*erratum.equations, erratum.topic} & set(page.keys)]


def _erratum_link(erratum: Erratum) -> str:
    name = _erratum_name(erratum)
    return f"[{name}](errata.md#{name.lower().replace(' ', '-')})"


def _prose(name: str) -> str:
    return (PROSE / f"{name}.md").read_text(encoding="utf-8").strip()


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))
