"""A hook of MkDocs for code samples: a file shows its name, and a session copies as its input."""

import doctest
import html
import re

from markdown import Markdown
from mkdocs.config.defaults import MkDocsConfig

_FILE = re.compile(r"<!-- file: (\S+) -->\n((?: *<!--.*-->\n)* *```)(\w*)$", re.M)
_COMMAND = re.compile(
    r"""^\$\ (
        [^\n]*<<-?\ ?['"]?(\w+)['"]?[^\n]*\n.*?^\2$  # with a here-document
        | (?:[^\n]*\\\n)*[^\n]*                      # or with continued lines
    )""",
    re.M | re.S | re.X,
)


def on_config(config: MkDocsConfig) -> None:
    fences = config.mdx_configs.setdefault("pymdownx.superfences", {})
    for language in ("console", "pycon"):
        fence = {"name": language, "class": "session", "format": _session}
        fences.setdefault("custom_fences", []).append(fence)


def on_page_markdown(markdown: str, **_: object) -> str:
    return _FILE.sub(lambda found: f'{found[2]}{found[3] or "text"} title="{found[1]}"', markdown)


def _session(text: str, language: str, _: str, options: dict, md: Markdown, **more: object) -> str:
    if language == "pycon":
        typed = "".join(each.source for each in doctest.DocTestParser().get_examples(text))
    else:
        typed = "\n".join(command for command, _ in _COMMAND.findall(text))
    code = md.preprocessors["fenced_code_block"].highlight(text, language, options, md, **more)
    return f'<div data-copy="{html.escape(typed)}">{code}</div>'
