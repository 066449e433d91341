"""`refsvm explain`: a page as a terminal shows it, in Unicode and with commands for its links."""

import re
import sys
from itertools import groupby
from typing import ClassVar

import click
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown
from rich.padding import Padding
from rich.segment import Segment
from rich.syntax import Syntax
from rich.text import Text

from refsvm._errors import RefsvmError
from refsvm._study.course import APPENDICES, bundled_folder, page_named, pages, with_math_blocks
from refsvm._study.plain_maths import plain_maths

WIDEST = 100
"""Longer lines of prose are hard to read."""

_GLUE = "\u2423"  # It stands for a space while lines are broken, so that no formula is split.
_FENCE = re.compile(r"^(```.*?^```)$", re.M | re.S)
_INLINE_MATHS = re.compile(r"(?<!\\)\$([^$]+)\$")
_ANSWER = re.compile(r"<details>\n<summary>(Answer \d+)</summary>\s*(.*?)</details>", re.S)
_HTML_LINE = re.compile(r"^(</?details>|<summary>.*|<!--.*-->)$", re.M)
_LINK = re.compile(r"(!?)\[([^\]]*)\]\(([^)#]*)[^)]*\)")


@click.command()
@click.argument("words", metavar="[EQUATION | TOPIC]", nargs=-1)
def explain(words: tuple[str, ...]) -> None:
    """Show the derivation of one of the lecture's equations, or of a topic.

    With no argument, list them all.

    \b
    Examples:
      refsvm explain 13
      refsvm explain kkt | less
    """
    text = _page_text(page_named(" ".join(words))) if words else _listing()
    try:
        text.encode(sys.stdout.encoding or "utf-8")
    except UnicodeEncodeError:  # Formulas are of no use as escapes, so they go out as UTF-8.
        click.echo(text.encode("utf-8", "replace"))
    else:
        click.echo(text)


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        title = self.text.plain
        yield Text(title, style="bold")
        yield Text({"h1": "═", "h2": "─"}.get(self.tag, "·") * min(len(title), options.max_width))


class _Block(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        text = self.text.plain.rstrip()
        if self.lexer_name == "math":
            yield Padding(Text(plain_maths(text), style="cyan"), (0, 0, 0, 4))
        else:
            code = Syntax(text, self.lexer_name, theme="ansi_light").highlight(text)
            for line in code.split():  # A line of code that was wrapped could not be pasted.
                yield from (Segment("    "), *line.render(console), Segment.line())


class _Page(Markdown):
    elements: ClassVar = Markdown.elements | {"heading_open": _Heading, "fence": _Block}


def _page_text(name: str) -> str:
    """The page of that name, laid out for this terminal."""
    path = bundled_folder("derivations") / f"{name}.md"
    try:
        markdown = path.read_text(encoding="utf-8")
    except OSError:
        raise RefsvmError(f"{path} cannot be read. Reinstall refsvm.") from None
    parts = _FENCE.split(_unfolded(markdown))
    parts[::2] = [_plain_prose(part) for part in parts[::2]]
    console = Console()
    with console.capture() as captured:
        console.print(_Page("".join(parts)), width=min(console.width, WIDEST), crop=False)
    text = "\n".join(line.rstrip() for line in captured.get().replace(_GLUE, " ").splitlines())
    figures = dict.fromkeys(re.findall(r"\]\((figures/[^)]*)\)", markdown))
    return "\n".join([text.rstrip(), "", *(f"Figure: {path.parent / f}" for f in figures)]).rstrip()


def _listing() -> str:
    """Every page, beside the number and the word that ask for it."""
    lines = ['Xiaojin Zhu, "Support Vector Machines" (CS769, 2010), equation by equation.']
    for section, members in groupby(pages(), lambda page: page.section):
        lines += ["", section]
        for page in members:
            numbers = " ".join(map(str, page.equations))
            lines.append(f"  {numbers:<10}{page.topics[0]:<20}{page.title}")
    lines += ["", "Also"]
    lines += [f"  {'':<10}{word:<20}{title}" for word, (_, title) in APPENDICES.items()]
    return "\n".join([*lines, "", "Show one with: refsvm explain 13, or refsvm explain kkt"])


def _unfolded(markdown: str) -> str:
    """A terminal cannot fold, so the steps are shown, and the answers go to the end of the page."""
    answers = [f"**{name}.** {text}" for name, text in _ANSWER.findall(markdown)]
    parts = [_ANSWER.sub("", markdown), *(["## Answers", *answers] if answers else [])]
    return with_math_blocks(_HTML_LINE.sub("", "\n\n".join(parts)))


def _plain_prose(markdown: str) -> str:
    def maths(found: re.Match[str]) -> str:
        unbroken = plain_maths(found[1]).replace(" ", _GLUE)
        return re.sub(r"[*|<>]", r"\\\g<0>", unbroken)

    return _LINK.sub(_plain_link, _INLINE_MATHS.sub(maths, markdown))


def _plain_link(found: re.Match[str]) -> str:
    is_image, text, target = found.groups()
    if is_image:
        return f"*Figure: {text}.*"
    words = {f"{page.name}.md": page.topics[0] for page in pages()}
    words |= {f"{name}.md": word for word, (name, _) in APPENDICES.items()}
    if target in words and not re.search(r"\([0-9]+\)|Erratum|Note", text):
        return f"{text} (`refsvm explain {words[target]}`)"
    return text
