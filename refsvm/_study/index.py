"""The table from an equation's number, or a topic, to its functions, proofs and properties."""

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from refsvm._study.claims import Claim
from refsvm.equations import FUNCTIONS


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
    functions: tuple[Callable[..., Any], ...]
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
