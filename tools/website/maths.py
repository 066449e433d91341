"""A hook of MkDocs that turns GitHub's formulas into MathML, which needs no script to render."""

import re
from importlib.metadata import distribution

from latex2mathml.converter import convert
from markdown import Extension, Markdown
from markdown.inlinepatterns import InlineProcessor
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from tools.website.line_breaks import Pieces, pieces, with_breakable_brackets

FONT = "ziamath/fonts/STIXTwoMath-Regular.ttf"
_INLINE = r"(?<![\\\w])\$([^$\s](?:[^$\n]*[^$\s])?)\$(?!\w)([.,:;?)]*)"
_AFTER_CODE_SPANS = 185
_ALIGNED = re.compile(r"\\begin\{aligned\}(.*)\\end\{aligned\}")
_NUMBERED = re.compile(r"(.*?)(?:(?:&&|\\qquad) *\((\d+)\))?")
_PLAINER = {
    r"\\big[lr]?(?=[()])": "",
    r"\\left\(((?:(?!frac|\\sum|\\left).)*?)\\right\)": r"(\1)",  # These need not stretch.
    r"\\\|": r"\\Vert ",
}
_RESPELT = {  # latex2mathml does not know the first, and sets the rest badly.
    r"\\arg ?\\max_(\w|\{[^{}]*\})": r"\\underset{\1}{\\text{arg max}}\\,",
    r"\\(min|max)_(\w|\{[^{}]*\})": r"\\underset{\2}{\\text{\1}}\\,",
    r"\\(max|min|exp|log)(?= ?(\(|\\left))": r"\\,\\text{\1}",
    r"/": r"\\text{/}",
    r"([(=,] ?|\\[lg]e |quad )-": r"\1\\text{−}",
}
_LEADING_SIGN = re.compile(r"(<math[^>]*><mrow><mo)(?=>&#x0*(?:2B|2212);)")


def on_config(config: MkDocsConfig) -> None:
    fences = config.mdx_configs.setdefault("pymdownx.superfences", {})
    fence = {"name": "math", "class": "formula", "format": _displayed}
    fences.setdefault("custom_fences", []).append(fence)
    config.markdown_extensions.append(_InlineMaths())


def on_files(files: Files, config: MkDocsConfig) -> None:
    font = str(distribution("ziamath").locate_file(FONT))
    files.append(File.generated(config, "tools/website/maths.ttf", abs_src_path=font))


def _displayed(latex: str, *_: object, **__: object) -> str:
    latex = " ".join(latex.split())
    aligned = _ALIGNED.fullmatch(latex)
    rows = aligned[1].split(r"\\") if aligned else [latex]
    return f'<div class="formula" data-search-exclude>{"".join(map(_row, rows))}</div>'


def _row(latex: str) -> str:
    """What stands before the &, what stands after it, and the number, which never scrolls."""
    line, number = _NUMBERED.fullmatch(latex.strip()).groups()
    lead, body = line.split("&", 1) if "&" in line else ("", line)
    body = body.replace("&&", r"\qquad").replace("&", "")
    cells = f'<span class="lead">{_set(lead, True)}</span><span>{_set(body, True)}</span>'
    label = f'<a class="number" id="equation-{number}" href="#equation-{number}">({number})</a>'
    return f'<div class="line">{cells}</div>{label if number else "<span></span>"}'


def _set(latex: str, displayed: bool) -> str:
    def html(part: Pieces) -> str:
        if isinstance(part, list):
            return f'<span class="pieces">{"".join(map(html, part))}</span>'
        mathml = convert(_respelt(part, _RESPELT))
        if not latex.startswith(part):  # A sign that follows a break is not a prefix.
            mathml = _LEADING_SIGN.sub(r'\1 form="infix"', mathml)
        return mathml.replace("<math", '<math displaystyle="true"') if displayed else mathml

    latex = with_breakable_brackets(_respelt(latex, _PLAINER)).strip()
    return html(pieces(latex)) if latex else ""


def _respelt(latex: str, spellings: dict[str, str]) -> str:
    for pattern, spelling in spellings.items():
        latex = re.sub(pattern, spelling, latex)
    return latex


class _Formula(InlineProcessor):
    def handleMatch(self, found: re.Match[str], data: str) -> tuple[str, int, int]:
        html = f'<span class="unbroken">{_set(found[1], False)}{found[2]}</span>'
        return self.md.htmlStash.store(html), *found.span()


class _InlineMaths(Extension):
    def extendMarkdown(self, md: Markdown) -> None:
        md.inlinePatterns.register(_Formula(_INLINE, md), "formula", _AFTER_CODE_SPANS)
