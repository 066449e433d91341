"""How each construct is spelt, in LaTeX and in Unicode side by side."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from fractions import Fraction
from itertools import groupby

RELATIONS = {
    "==": ("=", "="),
    "!=": (r"\ne", "≠"),
    "<=": (r"\le", "≤"),
    "<": (r"\lt", "<"),
    ">=": (r"\ge", "≥"),
    ">": (r"\gt", ">"),
    "and": (r"\quad\text{and}\quad", "and"),
    "or": (r"\quad\text{or}\quad", "or"),
    "implies": (r"\quad\Longrightarrow\quad", " ⟹ "),
    "iff": (r"\quad\Longleftrightarrow\quad", " ⟺ "),
}
_NAMES = "alpha beta gamma delta epsilon eta theta kappa lambda mu nu xi pi rho sigma tau phi ell"
_GREEK = dict(zip("αβγδεηθκλμνξπρστφℓ", _NAMES.split(), strict=True))
_TO_LATEX = str.maketrans(
    {letter: f"\\{word} " for letter, word in _GREEK.items()}
    | {"*": r"^{\ast}", "′": "'", "⁺": "^{+}", "⁻": "^{-}", "₀": "_0", "₁": "_1", "₂": "_2"}
    | {"₃": "_3", "Δ": r"\Delta "}
)
_SUBSCRIPT = str.maketrans("hijklmprst", "ₕᵢⱼₖₗₘₚᵣₛₜ")
_SUPERSCRIPT = str.maketrans("0123456789p+", "⁰¹²³⁴⁵⁶⁷⁸⁹ᵖ⁺", " ")
_VULGAR = {Fraction(1, 2): "½", Fraction(1, 4): "¼"}


class Binding(IntEnum):
    """How tightly a piece holds together; a looser one needs brackets inside a tighter one."""

    IMPLICATION = auto()
    JUNCTION = auto()
    COMPARISON = auto()
    ADDITION = auto()
    NEGATIVE = auto()
    REDUCTION = auto()
    QUOTIENT = auto()
    PRODUCT = auto()
    POWER = auto()
    ATOM = auto()


@dataclass(frozen=True)
class Piece:
    latex: str
    text: str
    binding: Binding = Binding.ATOM

    def at_least(self, binding: Binding) -> Piece:
        return self if self.binding >= binding else self.between("(", ")")

    def between(self, left: str, right: str) -> Piece:
        tall = re.search(r"\\(sum|frac|min|sqrt)", self.latex)
        pair = (rf"\left{left}", rf"\right{right}") if tall else (left, right)
        opening, closing = (p.replace("‖", r"\Vert").replace("|", r"\vert") for p in pair)
        return Piece(f"{opening} {self.latex} {closing}", f"{left}{self.text}{right}")


def name(template: str, letters: Sequence[str]) -> Piece:
    """A symbol. Its indices go to the {} of its name in turn, or else together to its end."""
    shown = [letter for letter in letters if letter]
    slots = template.count("{}")
    if not slots:
        template, slots = template + "{}", 1
    groups = [*shown[: slots - 1], "".join(shown[slots - 1 :])]
    latex = template.split("{}")
    text = template.format(*(group.translate(_SUBSCRIPT) for group in groups))
    marks = [f"_{{{group}}}" if group else "" for group in groups]
    spelt = "".join(p.translate(_TO_LATEX) + m for p, m in zip(latex, [*marks, ""], strict=True))
    return Piece(re.sub(r" (?=[_^'(),]|$)", "", spelt), text)


def relation(op: str, left: Piece, right: Piece) -> Piece:
    loose = {"implies": Binding.IMPLICATION, "iff": Binding.IMPLICATION}
    loose |= {"and": Binding.JUNCTION, "or": Binding.JUNCTION}
    return _joined(left, RELATIONS[op], right, loose.get(op, Binding.COMPARISON))


def dot(left: Piece, right: Piece) -> Piece:
    if left == right:
        return _power(left.between("‖", "‖"), Piece("2", "2"))
    left, right = left.at_least(Binding.ATOM), right.at_least(Binding.ATOM)
    return Piece(rf"{_base(left)}^\top {right.latex}", f"{left.text}ᵀ{right.text}", Binding.PRODUCT)


def reduction(op: str, letters: Sequence[str], body: Piece) -> Piece:
    latex, text = {
        "sum": (r"\sum", "Σ"),
        "min": (r"\min", "min"),
        "argmax": (r"\arg\max", "argmax"),
    }[op]
    body = body.at_least(Binding.REDUCTION)
    return Piece(
        f"{latex}_{{{','.join(letters)}}} {body.latex}",
        f"{text}{''.join(letters).translate(_SUBSCRIPT)} {body.text}",
        Binding.REDUCTION,
    )


def product(coefficient: Fraction, factors: Sequence[Piece]) -> Piece:
    pieces = [_repeated(factor, len(list(run))) for factor, run in groupby(factors)]
    if sum("ᵀ" in piece.text for piece in pieces) > 1:
        pieces = [p.at_least(Binding.POWER) if "ᵀ" in p.text else p for p in pieces]
    if abs(coefficient) != 1 or not pieces:
        pieces.insert(0, _number(abs(coefficient)))
    result = pieces[0]
    if len(pieces) > 1:
        *first, last = pieces
        open_ended = last.binding == Binding.REDUCTION  # a sum needs no brackets where it is last
        pieces = [piece.at_least(Binding.PRODUCT) for piece in first]
        pieces.append(last if open_ended else last.at_least(Binding.PRODUCT))
        result = Piece(
            " ".join(piece.latex for piece in pieces),
            " ".join(piece.text for piece in pieces),
            Binding.REDUCTION if open_ended else Binding.PRODUCT,
        )
    if coefficient >= 0:
        return result
    result = result.at_least(Binding.REDUCTION)
    return Piece(f"-{result.latex}", f"−{result.text}", Binding.NEGATIVE)


def binary(op: str, left: Piece, right: Piece) -> Piece:
    if op == "**":
        return _power(left.at_least(Binding.ATOM), right)
    if op == "/":
        return _quotient(left, right)
    if op == "+" and right.binding == Binding.NEGATIVE:
        op, right = "-", _unsigned(right)
    sign = (op, op.replace("-", "−"))
    return _joined(left, sign, right.at_least(Binding.REDUCTION), Binding.ADDITION)


def function(op: str, arg: Piece) -> Piece:
    if op == "abs":
        return arg.between("|", "|")
    if op == "sqrt" and arg.binding == Binding.POWER and arg.text.endswith("‖²"):
        return Piece(arg.latex.removesuffix("^{2}"), arg.text.removesuffix("²"))
    if op == "sqrt":
        return Piece(rf"\sqrt{{{arg.latex}}}", f"√{arg.at_least(Binding.ATOM).text}")
    if op == "factorial":
        arg = arg.at_least(Binding.ATOM)
        return Piece(f"{arg.latex}!", f"{arg.text}!", Binding.POWER)
    if op == "positive_part":
        return _call("max", Piece(f"{arg.latex}, 0", f"{arg.text}, 0"))
    return _call(op, arg)


def _quotient(top: Piece, bottom: Piece) -> Piece:
    if top.binding == Binding.NEGATIVE:
        return product(Fraction(-1), [_quotient(_unsigned(top), bottom)])
    text = f"{top.at_least(Binding.PRODUCT).text} / {bottom.at_least(Binding.POWER).text}"
    return Piece(rf"\frac{{{top.latex}}}{{{bottom.latex}}}", text, Binding.QUOTIENT)


def _unsigned(negative: Piece) -> Piece:
    binding = Binding.REDUCTION if re.search("Σ|min| / ", negative.text) else Binding.PRODUCT
    return Piece(negative.latex[1:], negative.text[1:], binding)


def _call(word: str, arg: Piece) -> Piece:
    latex = r"\mathrm{sign}" if word == "sign" else f"\\{word}"
    arg = arg.between("(", ")")
    return Piece(latex + arg.latex, word + arg.text)


def _joined(left: Piece, sign: tuple[str, str], right: Piece, binding: Binding) -> Piece:
    return Piece(
        f"{left.latex} {sign[0]} {right.latex}", f"{left.text} {sign[1]} {right.text}", binding
    )


def _power(base: Piece, exponent: Piece) -> Piece:
    raised = set(exponent.text) <= set("0123456789p+ ")
    text = base.text + (exponent.text.translate(_SUPERSCRIPT) if raised else f"^({exponent.text})")
    return Piece(f"{_base(base)}^{{{exponent.latex}}}", text, Binding.POWER)


def _repeated(factor: Piece, times: int) -> Piece:
    if times == 1:
        return factor
    base = factor.between("(", ")") if "√" in factor.text else factor.at_least(Binding.ATOM)
    return _power(base, _number(Fraction(times)))


def _base(piece: Piece) -> str:
    """LaTeX allows one superscript, so a symbol that has its own is grouped before another."""
    bracketed = piece.text.endswith((")", "‖", "|"))
    return (
        f"{{{piece.latex}}}" if not bracketed and re.search(r"[\^']", piece.latex) else piece.latex
    )


def _number(value: Fraction) -> Piece:
    if value.denominator == 1:
        return Piece(str(value), str(value))
    latex = rf"\tfrac{{{value.numerator}}}{{{value.denominator}}}"
    return Piece(latex, _VULGAR.get(value, f"({value})"), Binding.PRODUCT)
