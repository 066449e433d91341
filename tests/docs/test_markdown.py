"""The pages as GitHub shows them: links lead somewhere, and formulas are not taken for Markdown."""

import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.reading import PAGES, ROOT, inline_tokens, tokens_of


def anchors_of(path):
    headings = (text for tag, text in pairwise(tokens_of(path)) if tag.type == "heading_open")
    titles = ("".join(part.content for part in heading.children) for heading in headings)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def broken_links(path):
    targets = (token.attrs.get("href") or token.attrs.get("src") for token in inline_tokens(path))
    for target in filter(None, targets):
        link = urlsplit(target)
        if link.scheme:
            continue
        file = (path.parent / unquote(link.path)).resolve() if link.path else path
        has_anchor = link.fragment and file.suffix == ".md"
        if not file.exists() or (has_anchor and unquote(link.fragment) not in anchors_of(file)):
            yield target


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    assert list(broken_links(ROOT / page)) == []


def test_the_readme_leads_to_every_page_of_the_manual():
    linked = {token.attrs.get("href") for token in inline_tokens(ROOT / "README.md")}
    assert {page for page in PAGES if page.startswith("docs/")} <= linked


def test_a_broken_link_is_caught(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `b`, c\n[1](#a-b-c) [2](page.md#d) ![3](e.png) [4](https://example.org)")
    assert list(broken_links(page)) == ["page.md#d", "e.png"]


@pytest.mark.parametrize("page", [page for page in PAGES if page.startswith("derivations")])
def test_inline_formulas_survive_markdown(page):
    """GitHub reads the Markdown first, and then wants a formula to stand apart, on one line."""
    written = [token.content for token in tokens_of(ROOT / page) if token.type == "inline"]
    read = [token.content for token in inline_tokens(ROOT / page) if token.type == "text"]
    written = [text for text in written if not text.startswith("$`")]  # Safe, as a code span.
    formulas = [each for text in written for each in re.findall(r"\$[^$]*\$", text)]
    seen = r"(?<![^\s(])\$[^$\s](?:[^$]*[^$\s])?\$(?!\w)"
    assert [each for text in read for each in re.findall(seen, text)] == formulas
