"""`refsvm explain`."""

import sys

import click
from rich.console import Console

from refsvm._study.course import page_named
from refsvm._study.explain import listing, page_text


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
    text = page_text(page_named(" ".join(words)), Console()) if words else listing()
    try:
        text.encode(sys.stdout.encoding or "utf-8")
    except UnicodeEncodeError:  # Formulas are of no use as escapes, so they go out as UTF-8.
        click.echo(text.encode("utf-8", "replace"))
    else:
        click.echo(text)
