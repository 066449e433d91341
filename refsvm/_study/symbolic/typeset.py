"""How each construct is spelt in LaTeX."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from fractions import Fraction
from itertools import groupby

from refsvm._study.plain_maths import LETTERS

RELATIONS = {
    "==": "=",
    "!=": r"\ne",
    "<=": r"\le",
    "<": r"\lt",
    ">=": r"\ge",
    ">": r"\gt",
    "and": r"\quad\text{and}\quad",
    "or": r"\quad\text{or}\quad",
    "implies": r"\quad\Longrightarrow\quad",
    "iff": r"\quad\Longleftrightarrow\quad",
}
_REDUCTIONS = {"sum": r"\sum", "min": r"\min", "argmax": r"\arg\max"}
_TO_LATEX = str.maketrans(
    {letter: f"\\{word} " for word, letter in LETTERS.items()}
    | {"*": r"^{\ast}", "′": "'", "⁺": "^{+}", "⁻": "^{-}"}
    | {"₀": "_0", "₁": "_1", "₂": "_2", "₃": "_3"}
)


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
    binding: Binding = Binding.ATOM

    def __str__(self) -> str:
        return self.latex

    def at_least(self, binding: Binding) -> Piece:
        return self if self.binding >= binding else self.between("(", ")")

    def between(self, left: str, right: str) -> Piece:
        if re.search(r"\\(sum|frac|min|sqrt)", self.latex):
            left, right = rf"\left{left}", rf"\right{right}"
        return Piece(f"{left} {self} {right}")


def name(template: str, letters: Sequence[str]) -> Piece:
    """A symbol. Its indices go to the {} of its name in turn, or else together to its end."""
    shown = [letter for letter in letters if letter]
    *before, end = template.split("{}") if "{}" in template else (template, "")
    groups = [*shown[: len(before) - 1], "".join(shown[len(before) - 1 :])]
    marks = [f"_{{{group}}}" if group else "" for group in groups]
    pairs = zip([*before, end], [*marks, ""], strict=True)
    spelt = "".join(part.translate(_TO_LATEX) + mark for part, mark in pairs)
    return Piece(re.sub(r" (?=[_^'(),]|$)", "", spelt))


def relation(op: str, left: Piece, right: Piece) -> Piece:
    loose = {"implies": Binding.IMPLICATION, "iff": Binding.IMPLICATION}
    loose |= {"and": Binding.JUNCTION, "or": Binding.JUNCTION}
    return Piece(f"{left} {RELATIONS[op]} {right}", loose.get(op, Binding.COMPARISON))


def dot(left: Piece, right: Piece) -> Piece:
    if left == right:
        return _power(left.between(r"\Vert", r"\Vert"), 2)
    left, right = left.at_least(Binding.ATOM), right.at_least(Binding.ATOM)
    return Piece(rf"{_base(left)}^\top {right}", Binding.PRODUCT)


def reduction(op: str, letters: Sequence[str], body: Piece) -> Piece:
    body = body.at_least(Binding.REDUCTION)
    return Piece(f"{_REDUCTIONS[op]}_{{{','.join(letters)}}} {body}", Binding.REDUCTION)


def product(coefficient: Fraction, factors: Sequence[Piece]) -> Piece:
    pieces = [_repeated(factor, len(list(run))) for factor, run in groupby(factors)]
    if sum(r"\top" in piece.latex for piece in pieces) > 1:
        pieces = [p.at_least(Binding.POWER) if r"\top" in p.latex else p for p in pieces]
    if abs(coefficient) != 1 or not pieces:
        pieces.insert(0, _number(abs(coefficient)))
    *first, result = pieces
    if first:
        # A sum needs no brackets where it is the last factor.
        binding = Binding.REDUCTION if result.binding == Binding.REDUCTION else Binding.PRODUCT
        pieces = [*(piece.at_least(Binding.PRODUCT) for piece in first), result.at_least(binding)]
        result = Piece(" ".join(map(str, pieces)), binding)
    if coefficient >= 0:
        return result
    return Piece(f"-{result.at_least(Binding.REDUCTION)}", Binding.NEGATIVE)


def binary(op: str, left: Piece, right: Piece) -> Piece:
    if op == "**":
        return _power(left.at_least(Binding.ATOM), right)
    if op == "/" and left.binding == Binding.NEGATIVE:
        return product(Fraction(-1), [binary(op, _unsigned(left), right)])
    if op == "/":
        return Piece(rf"\frac{{{left}}}{{{right}}}", Binding.QUOTIENT)
    if op == "+" and right.binding == Binding.NEGATIVE:
        op, right = "-", _unsigned(right)
    return Piece(f"{left} {op} {right.at_least(Binding.REDUCTION)}", Binding.ADDITION)


def function(op: str, arg: Piece) -> Piece:
    if op == "abs":
        return arg.between(r"\vert", r"\vert")
    if op == "sqrt":
        is_norm = arg.binding == Binding.POWER and arg.latex.endswith(r"\Vert^{2}")
        return Piece(arg.latex.removesuffix("^{2}") if is_norm else rf"\sqrt{{{arg}}}")
    if op == "factorial":
        return Piece(f"{arg.at_least(Binding.ATOM)}!", Binding.POWER)
    if op == "positive_part":
        op, arg = "max", Piece(f"{arg}, 0")
    word = r"\mathrm{sign}" if op == "sign" else f"\\{op}"
    return Piece(f"{word}{arg.between('(', ')')}")


def _unsigned(negative: Piece) -> Piece:
    is_open = re.search(r"\\(sum|min|frac)", negative.latex)
    return Piece(negative.latex[1:], Binding.REDUCTION if is_open else Binding.PRODUCT)


def _power(base: Piece, exponent: Piece | int) -> Piece:
    return Piece(f"{_base(base)}^{{{exponent}}}", Binding.POWER)


def _repeated(factor: Piece, times: int) -> Piece:
    if times == 1:
        return factor
    has_root = r"\sqrt" in factor.latex
    return _power(factor.between("(", ")") if has_root else factor.at_least(Binding.ATOM), times)


def _base(piece: Piece) -> str:
    """LaTeX allows one superscript, so a symbol that has its own is grouped before another."""
    is_bracketed = piece.latex.endswith((")", r"\Vert", r"\vert"))
    return f"{{{piece}}}" if not is_bracketed and re.search(r"[\^']", piece.latex) else piece.latex


def _number(value: Fraction) -> Piece:
    if value.denominator == 1:
        return Piece(str(value))
    return Piece(rf"\tfrac{{{value.numerator}}}{{{value.denominator}}}", Binding.PRODUCT)
