"""A hook of MkDocs that turns GitHub's formulas into MathML, which needs no script to render."""

import re
from typing import Any

from latex2mathml.converter import convert
from markdown import Extension, Markdown
from markdown.inlinepatterns import InlineProcessor
from mkdocs.config.defaults import MkDocsConfig

_INLINE = r"(?<![\\\w])\$([^$\s](?:[^$\n]*[^$\s])?)\$(?!\w)"
_AFTER_CODE_SPANS = 185
_RESPELT = {  # latex2mathml does not know the first three, and sets the rest badly.
    r"\\begin\{aligned\}": r"\\begin{array}{rlrl}",
    r"\\end\{aligned\}": r"\\end{array}",
    r"\\arg ?\\max_(\w|\{[^{}]*\})": r"\\underset{\1}{\\text{arg max}}\\,",
    r"\\(min|max)_(\w|\{[^{}]*\})": r"\\underset{\2}{\\text{\1}}\\,",
    r"\\(max|exp|log)(?= ?(\(|\\left))": r"\\,\\text{\1}",
    r"&&": r"&&\\qquad",
    r"/": r"\\text{/}",
    r"([(=,] ?|\\[lg]e |quad )-": r"\1\\text{−}",
}


def on_config(config: MkDocsConfig) -> None:
    fence = {"name": "math", "class": "formula", "format": _displayed}
    config.mdx_configs["pymdownx.superfences"] = {"custom_fences": [fence]}
    config.markdown_extensions.append(_InlineMaths())


def _mathml(latex: str, display: str) -> str:
    for pattern, spelling in _RESPELT.items():
        latex = re.sub(pattern, spelling, latex)
    return convert(latex, display=display)


def _displayed(latex: str, *_: Any, **__: Any) -> str:
    return f'<div class="formula">{_mathml(latex, "block")}</div>'


class _Formula(InlineProcessor):
    def handleMatch(self, found: re.Match[str], data: str) -> tuple[str, int, int]:
        return self.md.htmlStash.store(_mathml(found[1], "inline")), *found.span()


class _InlineMaths(Extension):
    def extendMarkdown(self, md: Markdown) -> None:
        md.inlinePatterns.register(_Formula(_INLINE, md), "formula", _AFTER_CODE_SPANS)
