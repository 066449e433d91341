"""A hook of MkDocs for what the site adds to a page: folds, moving figures and more links."""

import html
import json
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page
from mkdocs.utils import get_relative_url

from refsvm._study.course import pages, with_math_blocks
from tools.book.samples import running_data

MOVING = {
    "margin": "five points",
    "slack": "seven points",
    "smo": "seven points",
    "rbf": "wave",
    "lift": "three points",
    "losses": "seven points",
}
"""The figures that `<!-- moving: NAME -->` can ask for, and the data that each starts from."""

SCRIPTS = [
    f"tools/website/moving/{name}.js"
    for name in ("smo", "controls", "plot", "plane", "margins", "steps", "curves", "start")
]
ROOT = Path(__file__).resolve().parents[2]
_NUMBER = re.compile(
    r"<(a|code|pre|h\d|math|summary)\b.*?</\1>|<[^>]*>|(?<![\w)])\((?P<number>\d\d?)\)", re.S
)
NARROW = "tools/website/narrow"
"""The folder of the pictures that `make pages` draws again for a phone."""

_CELL = re.compile(r"<(t[dh])\b.*?</\1>", re.S)
_CODE = re.compile(r"(?<=<code>)[^<]+")
_TERM = re.compile(r"<em>([\w -]+)</em>")
_PICTURE = re.compile(r'<p>(<img [^>]*src="([^"]*)"[^>]*>)</p>')


def on_files(files: Files, config: MkDocsConfig) -> None:
    for name in (*SCRIPTS, *(f"{NARROW}/{path.name}" for path in (ROOT / NARROW).iterdir())):
        files.append(File.generated(config, name, abs_src_path=str(ROOT / name)))


def on_page_markdown(markdown: str, **_: object) -> str:
    return with_math_blocks(markdown).replace("<details>", '<details markdown="1">')


def on_page_content(content: str, page: Page, **_: object) -> str:
    homes = {str(number): each.name for each in pages() for number in each.equations}

    def equation_link(found: re.Match[str]) -> str:
        if (number := found["number"]) not in homes:
            return found[0]
        address = get_relative_url(f"derivations/{homes[number]}.html", page.url)
        return f'<a href="{address}#equation-{number}">{found[0]}</a>'

    def picture(found: re.Match[str]) -> str:
        image, narrow = found[1], f"{NARROW}/{Path(found[2]).name}"
        if (ROOT / narrow).is_file():
            choice = f'media="(max-width: 45em)" srcset="{get_relative_url(narrow, page.url)}"'
            image = f"<picture><source {choice}>{image}</picture>"
        return f'<p class="picture"><a href="{found[2]}">{image}<span>Full size</span></a></p>'

    content = _PICTURE.sub(picture, _NUMBER.sub(equation_link, content))
    content = _CELL.sub(lambda cell: _CODE.sub(_unbroken_words, cell[0]), content)
    content = _TERM.sub(lambda term: f'<em id="{term_anchor(term[1])}">{term[1]}</em>', content)
    content, figures = re.subn(r"<!-- moving: (\w+) -->", _moving_figure, content)
    scripts = (f'<script defer src="{get_relative_url(s, page.url)}"></script>' for s in SCRIPTS)
    return content + ("".join(scripts) if figures else "")


def term_anchor(term: str) -> str:
    """The anchor of a term, which a page sets in italics where it defines it."""
    return "term-" + term.lower().removesuffix("s").replace(" ", "-")


def _unbroken_words(code: re.Match[str]) -> str:
    return re.sub(r"\S+", r'<span class="unbroken">\g<0></span>', code[0])


def _moving_figure(marker: re.Match[str]) -> str:
    data = html.escape(json.dumps(running_data(MOVING[marker[1]])))
    return f'<div class="moving" data-figure="{marker[1]}" data-points="{data}"></div>'
