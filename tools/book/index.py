"""The table from an equation's number, or a topic, to its functions, proofs and properties."""

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from refsvm._study.prove import Claim, Status
from refsvm.equations import FUNCTIONS

_HEADING = """\
# From each equation to its functions, proofs and properties

The numbers are those of Xiaojin Zhu, "Support Vector Machines" (CS769, 2010). The functions are in
`refsvm.equations`, the claims in this folder, and the properties in `tests/properties`. A claim is
proved for all sizes unless another status follows it; [docs/trust.md](../docs/trust.md) says what
that means. [docs/proofs.md](../docs/proofs.md) describes the folder `coq`.
`make pages` writes this page.

| Equation | Functions | Claims | Properties |
|---|---|---|---|
"""


@dataclass(frozen=True)
class Property:
    """A test marked `@covers(...)` with equation numbers, topics and ids of claims.

    `path` starts at the tests folder's own name. `source` leaves the mark out.
    """

    name: str
    path: str
    source: str
    covers: tuple[int | str, ...]


@dataclass(frozen=True)
class Entry:
    functions: tuple[Callable[..., object], ...]
    claims: tuple[Claim, ...]
    properties: tuple[Property, ...]


def lecture_index(claims: Iterable[Claim], tests_folder: Path) -> dict[int | str, Entry]:
    """An entry for each of (1)-(34) and each topic. The tests are in a checkout, not a wheel."""
    claims, properties = tuple(claims), read_properties(tests_folder)
    return {
        key: Entry(
            functions,
            tuple(claim for claim in claims if key in (*claim.equations, claim.topic)),
            tuple(each for each in properties if key in each.covers),
        )
        for key, functions in FUNCTIONS.items()
    }


def as_markdown(index: dict[int | str, Entry]) -> str:
    """The page that the proofs folder opens with."""
    rows = []
    for key, entry in index.items():
        cells = (
            [f"({key})" if isinstance(key, int) else key],
            [f"`{function.__name__}`" for function in entry.functions],
            [c.id if c.status is Status.PROVED else f"{c.id} ({c.status})" for c in entry.claims],
            [f"[`{each.name}`](../{each.path})" for each in entry.properties],
        )
        rows.append(f"| {' | '.join('<br>'.join(cell) for cell in cells)} |\n")
    return _HEADING + "".join(rows)


def read_properties(tests_folder: Path) -> tuple[Property, ...]:
    """The marked tests, found without importing them."""
    paths = sorted((tests_folder / "properties").glob("test_*.py"))
    return tuple(each for path in paths for each in _marked(path, tests_folder.parent))


def _marked(path: Path, root: Path) -> Iterator[Property]:
    text = path.read_text(encoding="utf-8")
    for node in ast.parse(text).body:
        match node:
            case ast.FunctionDef(decorator_list=[ast.Call(ast.Name("covers"), keys) as mark, *_]):
                source = "\n".join(text.splitlines()[mark.end_lineno : node.end_lineno])
                covers = tuple(ast.literal_eval(key) for key in keys)
                yield Property(node.name, path.relative_to(root).as_posix(), source, covers)
