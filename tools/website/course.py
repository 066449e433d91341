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
_PICTURE = re.compile(r'<p>(<img [^>]*src="([^"]*)"[^>]*>)</p>')


def on_files(files: Files, config: MkDocsConfig) -> None:
    for name in SCRIPTS:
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

    content = _NUMBER.sub(equation_link, content)
    content = _PICTURE.sub(
        r'<p class="picture"><a href="\2">\1<span>Full size</span></a></p>', content
    )
    content, figures = re.subn(r"<!-- moving: (\w+) -->", _moving_figure, content)
    scripts = (f'<script defer src="{get_relative_url(s, page.url)}"></script>' for s in SCRIPTS)
    return content + ("".join(scripts) if figures else "")


def _moving_figure(marker: re.Match[str]) -> str:
    data = html.escape(json.dumps(running_data(MOVING[marker[1]])))
    return f'<div class="moving" data-figure="{marker[1]}" data-points="{data}"></div>'
