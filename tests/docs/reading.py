"""The project's Markdown files, read as GitHub reads them."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
# Not every folder below examples: running an adapter installs other projects' pages there.
PATTERNS = (
    "*.md",
    "docs/*.md",
    "derivations/*.md",
    "proofs/*.md",
    "examples/*.md",
    "examples/*/*.md",
)
PAGES = [path.relative_to(ROOT).as_posix() for each in PATTERNS for path in sorted(ROOT.glob(each))]


@dataclass
class Block:
    """A fenced block, with the markers in the comments just before it."""

    line: int
    language: str
    text: str
    markers: dict


def tokens_of(path):
    return MarkdownIt("commonmark").enable("table").parse(path.read_text(encoding="utf-8"))


def inline_tokens(path):
    return [child for token in tokens_of(path) for child in token.children or ()]


def blocks_of(path):
    markers = {}
    for token in tokens_of(path):
        if token.type == "html_block":
            markers |= dict(
                re.findall(r"<!-- (file|from|needs|not run): (\S.*?) -->", token.content)
            )
            continue
        if token.type in ("fence", "code_block"):
            yield Block(token.map[0] + 1, token.info.strip(), token.content, markers)
        markers = {}
