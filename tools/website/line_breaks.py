"""Where a formula may be broken. Browsers do not break MathML, so it is set in pieces."""

import re
from typing import TypeAlias

Pieces: TypeAlias = "str | list[Pieces]"
"""LaTeX, or a run of pieces that is broken only if it is wider than a line."""

_RELATION = r"[=<>]|\\(?:le|ge|lt|gt|ne|approx|Longrightarrow|Longleftrightarrow)\b"
_SIGN = r"(?<=[^=(,] )[-+] "
# From the best place to the worst: the pattern to break before, and whether inside brackets too.
_BREAKS = (
    (r"(?<=quad )(?!\{\})", False),
    (_RELATION, False),
    (_SIGN, False),
    (rf"{_SIGN}|(?<=, )", True),
)
_OPENS, _CLOSES = r"\{|\\left\b|\\begin\b", r"\}|\\right\b|\\end\b"
TOO_SHORT, SHORT = 9, 30
"""The characters of LaTeX that should not be left alone on a line, and that fit on any."""
LONGEST_WHOLE = 64
"""The characters of LaTeX that brackets may hold and still stretch, and so stay unbroken."""


def with_breakable_brackets(latex: str) -> str:
    opened, dropped = [], set()
    for mark in re.finditer(r"\\(left|right)\b", latex):
        if mark[1] == "left":
            opened.append(mark.start())
        elif mark.start() - (start := opened.pop()) > LONGEST_WHOLE:
            dropped |= {start, mark.start()}
    return re.sub(
        r"\\(left|right)\b", lambda mark: "" if mark.start() in dropped else mark[0], latex
    )


def pieces(latex: str, level: int = 0) -> Pieces:
    if level == len(_BREAKS) or len(latex) <= SHORT:
        return latex
    pattern, in_brackets = _BREAKS[level]
    places = (found.start() for found in re.finditer(pattern, latex))
    cuts = [k for k in places if k > TOO_SHORT and _is_outside(latex[:k], in_brackets)]
    parts = [latex[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
    run = [pieces(part, level + 1) for part in parts if part.strip()]
    return run if len(run) > 1 else run[0]


def _is_outside(before: str, in_brackets: bool) -> bool:
    """Whether this much of a formula leaves nothing open that must be set whole."""
    if len(re.findall(_OPENS, before)) != len(re.findall(_CLOSES, before)):
        return False
    bars = before.count(r"\Vert") % 2 + before.count(r"\vert") % 2
    return in_brackets or (before.count("(") == before.count(")") and not bars)
