"""A hook of MkDocs that puts the right page first for an equation's number, and for a few words."""

import json
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig

from refsvm._study.course import pages

KEYWORDS = {
    "docs/command-line.html": ["exit code"],
    "docs/verdicts.html": ["undecided"],
    "examples/index.html": ["C++"],
    "derivations/34-hinge.html": ["regularization", "regularisation"],
}
"""Words that many pages use, under the page that explains them."""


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
    path.write_text(json.dumps(index), encoding="utf-8")
