"""Formulas in a folded section, where GitHub typesets only those that are written inline."""

import re

_ONE_LINE = re.compile(r"^\$`\\displaystyle (.*)`\$$", re.M)


def on_one_line(latex: str) -> str:
    return rf"$`\displaystyle {' '.join(latex.split())}`$"


def with_math_blocks(markdown: str) -> str:
    """The page with each such formula as a math block, like all that stand alone."""
    return _ONE_LINE.sub(r"```math\n\1\n```", markdown)
