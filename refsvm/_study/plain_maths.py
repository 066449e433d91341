"""The LaTeX of the pages as Unicode text. It knows only what they use, and refuses the rest."""

import re
import textwrap
from collections import deque

_GREEK = "alpha beta gamma delta epsilon eta theta kappa lambda mu nu xi pi rho sigma tau phi"
LETTERS = dict(zip([*_GREEK.split(), "ell", "Delta"], "αβγδεηθκλμνξπρστφℓΔ", strict=True))
_SYMBOLS = (
    LETTERS
    | {"le": "≤", "ge": "≥", "lt": "<", "gt": ">", "ne": "≠", "in": "∈", "approx": "≈"}
    | {"Longrightarrow": "⟹", "Longleftrightarrow": "⟺", "to": "→", "mid": "|", "pm": "±"}
    | {"cdot": "·", "times": "×", "dots": "…", "cdots": "…", "infty": "∞", "partial": "∂"}
    | {"nabla": "∇", "top": "T", "ast": "*", "sum": "Σ"}
    | {name: name for name in ("min", "max", "arg", "exp", "log")}
    | {"quad": "\t", "qquad": "\t\t", ",": " ", " ": " ", "\\": "\n", "left": "", "right": ""}
)
_BARS = {"Vert": "‖", "lVert": "‖", "rVert": "‖", "vert": "|"}
_WORDS = ("text", "mathrm")
_LOWERED = dict(zip("0123456789+−hijklmnprstvy,", [*"₀₁₂₃₄₅₆₇₈₉₊₋ₕᵢⱼₖₗₘₙₚᵣₛₜᵥᵧ", ""], strict=True))
_RAISED = dict(zip("0123456789+−dnpT* ", [*"⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ᵈⁿᵖᵀ*", ""], strict=True))
_VULGAR = {("1", "2"): "½", ("1", "4"): "¼"}
_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\}|\\(?:text|mathrm)\{[^{}]*\}|\\[A-Za-z]+|\\.|.", re.S)


def plain_maths(latex: str) -> str:
    """One line for each row of the formula, with the rows aligned at their first &."""
    text = _sequence(deque(_TOKEN.findall(" ".join(latex.split()))))
    rows = [[_tidy(cell) for cell in line.split("&")] for line in text.split("\n")]
    columns = range(max(map(len, rows)))
    widths = [max(len(row[k]) for row in rows if k < len(row)) for k in columns]
    lines = (
        " ".join([row[0].rjust(widths[0]), *map(str.ljust, row[1:], widths[1:])])
        if len(row) > 1
        else row[0]
        for row in rows
    )
    return textwrap.dedent("\n".join(line.rstrip() for line in lines))


def _sequence(tokens: deque[str]) -> str:
    """Take tokens up to the brace that closes this group, and give their text."""
    text, open_bars = "", set[str]()
    while tokens and (token := tokens.popleft()) != "}":
        if token in ("_", "^"):
            text = _scripted(text.rstrip(), token, _argument(tokens))
        elif bar := _BARS.get(token[1:]):
            open_bars ^= {bar}
            text = (text if bar in open_bars else text.rstrip()) + bar
            while bar in open_bars and tokens and tokens[0] == " ":
                tokens.popleft()
        else:
            text += _atom(token, tokens)
    return text


def _argument(tokens: deque[str]) -> str:
    while tokens[0] == " ":
        tokens.popleft()
    return _tidy(_atom(tokens.popleft(), tokens))


def _atom(token: str, tokens: deque[str]) -> str:
    if token == "{":
        return _sequence(tokens)
    if not token.startswith("\\"):
        return {"-": "−", "'": "′"}.get(token, token)
    name, _, word = token[1:].removesuffix("}").partition("{")
    if name in ("frac", "tfrac"):
        return _quotient(_argument(tokens), _argument(tokens), "".join(tokens))
    if name == "sqrt":
        return "√" + _bracketed(_argument(tokens), " ")
    if name in _WORDS:
        return word
    if name in ("begin", "end"):
        return ""
    if name not in _SYMBOLS:
        raise ValueError(f"{token} has no plain form; add it to {__name__}")
    return _SYMBOLS[name]


def _scripted(base: str, mark: str, script: str) -> str:
    """The base with a subscript, if the mark is _, or with a superscript, if it is ^."""
    letters = _LOWERED if mark == "_" else _RAISED
    is_search = mark == "_" and base.endswith(("min", "max", "Σ"))
    if set(script) <= set(letters):
        return base + "".join(letters[each] for each in script)
    if is_search:
        return f"{base} over {script}:"
    if mark == "^" and script[-1] in "ᵢⱼₖ":  # Unicode has no subscript inside a superscript.
        return f"{base}^({script})"
    raise ValueError(f"{mark}{{{script}}} has no plain form; add it to {__name__}")


def _quotient(top: str, bottom: str, following: str) -> str:
    """A fraction on one line. It gets brackets if the LaTeX that follows it is another factor."""
    if (top, bottom) in _VULGAR:
        return _VULGAR[top, bottom]
    is_product = len(bottom) > 1 and bottom[0].isdecimal() and not bottom.isdecimal()
    bottom = f"({bottom})" if is_product and " " not in bottom else _bracketed(bottom, " ")
    slash = "/" if top.isdecimal() and bottom.isdecimal() else " / "
    text = _bracketed(top, " + ", " − ", "Σ") + slash + bottom
    is_factor = re.match(r"\s*(\w|\(|\{|\\(?!right|[lgn]e\b|[lg]t|q?quad|end|\\|cdot))", following)
    return f"({text})" if is_factor else text


def _bracketed(text: str, *loose: str) -> str:
    """The text in brackets, if any of these signs occurs outside the brackets that it has."""
    outside, count = text, 1
    while count:
        outside, count = re.subn(r"\([^()]*\)|‖[^‖]*‖", "•", outside)
    return f"({text})" if any(each in outside for each in loose) else text


def _tidy(text: str) -> str:
    text = re.sub(r"(?<=[(\[ᵀ∂Δ±]) | (?=[)\],])|(?<=exp|log) (?=\()", "", re.sub(" +", " ", text))
    return re.sub(" ?\t ?", "  ", text.strip(" ").rstrip())
