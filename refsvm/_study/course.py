"""The course that ships with refsvm: where its proofs and pages are, and which page is which."""

import difflib
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from refsvm._errors import InputError, RefsvmError
from refsvm._text import quoted

_PACKAGE = Path(__file__).resolve().parents[1]

APPENDICES = {
    "errata": ("errata", "The lecture's errors, and notes for its reader"),
    "glossary": ("glossary", "What each term means"),
    "notation": ("README", "The symbols, the statuses and the running example"),
}
"""The pages outside the reading order: the word for each, its name, and what it holds."""

_ONE_LINE = re.compile(r"^\$`\\displaystyle (.*)`\$$", re.M)
_NUMBERS = re.compile(r"(?:eq(?:uation)?\.?-?)?\(?([0-9]{1,3})\)?(?:[-–]+\(?[0-9]{1,3}\)?)?")


def bundled_folder(name: Literal["proofs", "derivations"]) -> Path:
    """The folder of that name, inside an installed wheel or at the top of a checkout."""
    for folder in (_PACKAGE / "_bundled" / name, _PACKAGE.parent / name):
        if folder.is_dir():
            return folder
    raise RefsvmError(f"the {name} folder is missing from {_PACKAGE}. Reinstall refsvm.")


@dataclass(frozen=True, kw_only=True)
class Page:
    """An entry of contents.toml, which describes the fields."""

    section: str
    name: str
    title: str
    equations: Sequence[int] = ()
    topics: Sequence[str]
    uses: Sequence[str] = ()
    claims: Sequence[str]

    @property
    def numbers(self) -> str:
        """Its equations, such as "(11)" or "(13)-(15)". A topic has none."""
        ends = dict.fromkeys([*self.equations[:1], *self.equations[-1:]])
        return "-".join(f"({number})" for number in ends)

    @property
    def heading(self) -> str:
        return f"{self.numbers} {self.title}".strip()

    @property
    def keys(self) -> tuple[int | str, ...]:
        return (*self.equations, *self.topics)

    @property
    def link(self) -> str:
        return f"[{self.heading}]({self.name}.md)"


@cache
def pages() -> tuple[Page, ...]:
    """Every page of an equation or a topic, in reading order."""
    contents = bundled_folder("derivations") / "contents.toml"
    sections = tomllib.loads(contents.read_text(encoding="utf-8"))["section"]
    return tuple(Page(section=part["title"], **page) for part in sections for page in part["page"])


def page_named(request: str) -> str:
    """The name of the page for an equation's number, a topic, or the id of a claim."""
    word = "-".join(request.lower().replace("_", " ").split()).removesuffix(".md")
    known: dict[int | str, str] = {word: name for word, (name, _) in APPENDICES.items()}
    known |= {"index": "README", "notes": "errata"}
    known |= {claim: page.name for page in reversed(pages()) for claim in page.claims}
    known |= {key: page.name for page in pages() for key in (page.name, *page.keys)}
    numbers = _NUMBERS.fullmatch(word)
    key = (
        int(numbers[1]) if numbers else "errata" if word.startswith(("erratum", "note-")) else word
    )
    if key in known:
        return known[key]
    guesses = difflib.get_close_matches(word, [name for name in known if isinstance(name, str)], 1)
    hint = f" Did you mean {guesses[0]}?" if guesses and not numbers else ""
    raise InputError(
        f"There is no page for {quoted(request)}.{hint} The lecture's equations are 1 to 34, "
        "and `refsvm explain` lists the topics."
    )


def with_math_blocks(markdown: str) -> str:
    """The page with each step's formula, which is inline for GitHub's sake, as a math block."""
    return _ONE_LINE.sub(r"```math\n\1\n```", markdown)
