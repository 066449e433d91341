"""The page that shows a source file or a folder, for the links that lead to one."""

import ast
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_UNSEARCHED = "---\nsearch:\n  exclude: true\n---"


def source_page(path: Path, name: str) -> str:
    if path.is_dir():
        entries = (entry for entry in sorted(path.glob("[!._]*")) if entry.is_file())
        parts = ["\n".join(f"- [`{entry.name}`]({entry.name})" for entry in entries)]
    elif path.suffix == ".py":
        parts = list(_definitions(path))
    elif path.suffix == ".ipynb":
        parts = list(_cells(path))
    else:
        parts = [_block(path.read_text(encoding="utf-8"), path.suffix.removeprefix(".").lower())]
    return "\n\n".join([_UNSEARCHED, f"# `{name}`", *parts])


@cache
def definitions_in(path: Path) -> dict[str, int]:
    """The line, counted from 0, at which each function and class of a Python file starts."""
    nodes = ast.parse(path.read_text(encoding="utf-8")).body if path.suffix == ".py" else []
    return {
        node.name: min(part.lineno for part in (node, *node.decorator_list)) - 1
        for node in nodes
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
    }


def _definitions(path: Path) -> Iterator[str]:
    """The file in sections, so that a link can land on a function."""
    lines, start = path.read_text(encoding="utf-8").splitlines(keepends=True), 0
    for name, line in definitions_in(path).items():
        yield from (_block("".join(lines[start:line]), "python"), f"## `{name}`")
        start = line
    yield _block("".join(lines[start:]), "python")


def _cells(path: Path) -> Iterator[str]:
    yield "These are the notebook's cells. To run them, open the file of this name in Jupyter."
    for cell in json.loads(path.read_text(encoding="utf-8"))["cells"]:
        text = "".join(cell["source"])
        yield _block(text, "python") if cell["cell_type"] == "code" else text


def _block(code: str, language: str) -> str:
    return f"````{language}\n{code.strip()}\n````" if code.strip() else ""
