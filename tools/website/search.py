"""A hook of MkDocs that puts the right page first for an equation, a term, and a few words."""

import html
import json
import re
from collections.abc import Iterator
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig

from refsvm._study.course import pages
from refsvm._study.plain_maths import plain_maths
from tools.website.course import ROOT, term_anchor

KEYWORDS = {
    "docs/command-line.html": ["exit code"],
    "docs/verdicts.html": ["undecided"],
    "examples/index.html": ["C++"],
    "derivations/34-hinge.html": ["regularization"],
}
"""Words that many pages use, under the page that explains them."""

_GLOSSARY_ROW = re.compile(r"^\| \[(.*?)\]\((.*?)\.md\S* \| (.*) \|$", re.M)


def on_post_build(config: MkDocsConfig) -> None:
    path = Path(config.site_dir, "search", "search_index.json")
    index = json.loads(path.read_text(encoding="utf-8"))
    entries = {entry["location"]: entry for entry in index["docs"]}
    for location, words in KEYWORDS.items():
        entries[location]["tags"] = words  # A match in a tag outweighs any other.
    index["docs"] += [
        {
            "location": f"derivations/{page.name}.html#equation-{number}",
            "title": f"Equation ({number})",
            "text": "",
            "tags": [str(number)],
            "boost": 30 if number < 10 else 1,  # A search for 1 finds 10 to 19 as well.
        }
        for page in pages()
        for number in page.equations
    ]
    index["docs"] += _terms()
    path.write_text(json.dumps(index), encoding="utf-8")


def _terms() -> Iterator[dict[str, object]]:
    """Each term of the glossary, as a result that gives its meaning and leads to its page."""
    glossary = (ROOT / "derivations" / "glossary.md").read_text(encoding="utf-8")
    for terms, page, meaning in _GLOSSARY_ROW.findall(glossary):
        text = re.sub(r"\$(.*?)\$", lambda maths: plain_maths(maths[1]), meaning.replace("*", ""))
        address = f"derivations/{page.replace('README', 'index')}.html"
        for term in terms.split(", "):
            yield {
                "location": f"{address}#{term_anchor(term)}",
                "title": term[0].upper() + term[1:],
                "text": html.escape(text),
                "tags": [term.lower(), f"{term.lower()}s"],  # The search does not know plurals.
                "boost": 1 + 1 / len(term.split()),  # "Margin" comes before "Hard margin".
            }
