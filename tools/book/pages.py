"""Every page of derivations/, made from the prose, the proofs, the errata and the tests."""

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from refsvm._errors import RefsvmError
from refsvm._study.claims import Claim, Status
from refsvm._study.errata import ERRATA, Erratum
from refsvm._study.explain.contents import Page, pages
from refsvm._study.index import Property, read_properties
from refsvm.equations import FUNCTIONS
from tools.book.samples import source_block, with_output
from tools.book.steps import REASONS, STATUSES, derivation, escaped, heading_of

PROSE = Path(__file__).parent / "prose"
NOTICE = "<!-- Made by tools/make_pages.py from proofs/ and tools/book/. Edit those. -->"
EXAMPLE = "## Worked example"


def write_up(claims: Sequence[Claim], tests_folder: Path) -> dict[str, str]:
    """The text of each file, by its name."""
    by_id = _placed(claims)
    properties = read_properties(tests_folder)
    files = {"README": _index(by_id), "errata": _errata()}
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
    explanation, example = _prose(page.name).split(EXAMPLE)
    yield f"# {page.heading}"
    yield explanation.strip()
    yield from _code(page)
    yield "## Derivation"
    for name in page.claims:
        yield from derivation(claims[name])
    yield EXAMPLE + with_output(example)
    yield from _tests([p for p in properties if {*page.keys, *page.claims} & set(p.covers)])
    if errata := [each for each in ERRATA if page in _pages_of(each)]:
        yield "## Errata"
        yield _list(
            f"{_erratum_link(e)}. {escaped(f'{e.statement} {e.corrected}')}" for e in errata
        )
    yield "## Links"
    yield _list(_links(page))


def _code(page: Page) -> Iterator[str]:
    functions = list(dict.fromkeys(each for key in page.keys for each in FUNCTIONS.get(key, ())))
    if functions:
        files = dict.fromkeys(Path(inspect.getfile(each)).name for each in functions)
        links = " and ".join(f"[{name}](../refsvm/equations/{name})" for name in files)
        yield from ("## In code", f"From `refsvm.equations`, in {links}:", source_block(functions))


def _tests(properties: Sequence[Property]) -> Iterator[str]:
    yield "## Tested by"
    yield "These properties are tried on generated data whenever the tests run."
    yield _list(
        f"{heading_of(each.name.removeprefix('test_'))} ([{Path(each.path).name}](../{each.path}))."
        for each in properties
    )


def _links(page: Page) -> Iterator[str]:
    place = pages().index(page)
    for label, others in (
        ("Uses", [other for other in pages() if other.name in page.uses]),
        ("Used by", [other for other in pages() if page.name in other.uses]),
        ("Read next", pages()[place + 1 : place + 2]),
    ):
        if others:
            yield f"{label}: {'; '.join(other.link for other in others)}"
    yield "[Index and notation](README.md)"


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
    yield "# Errata"
    yield (
        "The lecture is short, and in these places it is wrong, or leaves out something that a "
        "program has to get right. Each has a counterexample small enough to check by hand. "
        "`refsvm prove` works out every finding below in exact arithmetic."
    )
    for each in ERRATA:
        yield f"## Erratum {each.number}"
        yield escaped(each.statement)
        yield f"**Counterexample.** {escaped(each.counterexample)}"
        yield _list(escaped(finding.text) for finding in each.run())
        yield f"**Corrected.** {escaped(each.corrected)}"
        yield f"See {'; '.join(page.link for page in _pages_of(each))}."


def _pages_of(erratum: Erratum) -> list[Page]:
    return [page for page in pages() if {*erratum.equations, erratum.topic} & set(page.keys)]


def _erratum_link(erratum: Erratum) -> str:
    return f"[Erratum {erratum.number}](errata.md#erratum-{erratum.number})"


def _prose(name: str) -> str:
    return (PROSE / f"{name}.md").read_text(encoding="utf-8").strip()


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))
