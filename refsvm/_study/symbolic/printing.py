"""Expressions in the lecture's notation: i, j and k for points, and vectors without coordinates.

The pages show each step in it, and so does the message of a step that fails. No proof rests on it.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

from refsvm._study.plain_maths import LETTERS, plain_maths
from refsvm._study.symbolic import tree
from refsvm._study.symbolic.tree import Apply, Index, Named, Node, Number, Reduce, Symbol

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


class Statement(NamedTuple):
    """Two sides and the relation that joins them, each as LaTeX without delimiters.

    An index that no sum binds stands for every point, unless an earlier step chose it.
    """

    left: str
    relation: str
    right: str

    @property
    def latex(self) -> str:
        return " ".join(self)

    @property
    def text(self) -> str:
        """The statement in Unicode, or in LaTeX if it has a subscript that Unicode lacks."""
        try:
            return plain_maths(self.latex)
        except (ValueError, IndexError):
            return self.latex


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
    """Part of a formula, which knows whether it needs brackets inside another."""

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


def _subscripted(template: str, letters: Sequence[str]) -> Piece:
    """A symbol. Its indices go to the {} of its name in turn, or else together to its end."""
    shown = [letter for letter in letters if letter]
    *before, end = template.split("{}") if "{}" in template else (template, "")
    groups = [*shown[: len(before) - 1], "".join(shown[len(before) - 1 :])]
    marks = [f"_{{{group}}}" if group else "" for group in groups]
    pairs = zip([*before, end], [*marks, ""], strict=True)
    spelt = "".join(part.translate(_TO_LATEX) + mark for part, mark in pairs)
    return Piece(re.sub(r" (?=[_^'(),]|$)", "", spelt))


def _relation(op: str, left: Piece, right: Piece) -> Piece:
    loose = {"implies": Binding.IMPLICATION, "iff": Binding.IMPLICATION}
    loose |= {"and": Binding.JUNCTION, "or": Binding.JUNCTION}
    return Piece(f"{left} {RELATIONS[op]} {right}", loose.get(op, Binding.COMPARISON))


def _dot(left: Piece, right: Piece) -> Piece:
    """A dot product of two vectors, or the squared norm of one."""
    if left == right:
        return _power(left.between(r"\Vert", r"\Vert"), 2)
    left, right = left.at_least(Binding.ATOM), right.at_least(Binding.ATOM)
    return Piece(rf"{_base(left)}^\top {right}", Binding.PRODUCT)


def _reduction(op: str, letters: Sequence[str], body: Piece) -> Piece:
    body = body.at_least(Binding.REDUCTION)
    return Piece(f"{_REDUCTIONS[op]}_{{{','.join(letters)}}} {body}", Binding.REDUCTION)


def _product(coefficient: Fraction, factors: Sequence[Piece]) -> Piece:
    """The sign, the coefficient unless it is 1, and the factors, with repeated ones as powers."""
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


def _binary(op: str, left: Piece, right: Piece) -> Piece:
    if op == "**":
        return _power(left.at_least(Binding.ATOM), right)
    if op == "/" and left.binding == Binding.NEGATIVE:
        return _product(Fraction(-1), [_binary(op, _unsigned(left), right)])
    if op == "/":
        return Piece(rf"\frac{{{left}}}{{{right}}}", Binding.QUOTIENT)
    if op == "+" and right.binding == Binding.NEGATIVE:
        op, right = "-", _unsigned(right)
    return Piece(f"{left} {op} {right.at_least(Binding.REDUCTION)}", Binding.ADDITION)


def _function(op: str, arg: Piece) -> Piece:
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
    """A negative piece without its leading minus sign."""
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


Letters = dict[Index, str]  # An empty letter hides the coordinate of a vector.


def statement(node: Node) -> Statement:
    """A comparison or a logical connective, ready for a page or a terminal."""
    if not (isinstance(node, Apply) and node.op in RELATIONS):
        raise TypeError("a step must state a relation, not a value")
    free = tree.free_indices(node)
    letters = {k: "" if k.axis.spatial and _about_vectors(node, k) else k.letter for k in free}
    left, right = (_side(node.op, _tidied(arg), letters) for arg in node.args)
    return Statement(left.latex, RELATIONS[node.op], right.latex)


def _tidied(node: Node) -> Node:
    """The expression as a person would write it: no product with 0, and b - a for -(a - b)."""
    if isinstance(node, Reduce):
        return Reduce(node.op, node.index, _tidied(node.body))
    if not isinstance(node, Apply):
        return node
    args = tuple(map(_tidied, node.args))
    match node.op, *args:
        case "*", *_ if tree.ZERO in args:
            return tree.ZERO
        case "factorial", Number(0):
            return tree.ONE
        case "neg", Apply("-", (left, right)):
            return Apply("-", (right, left))
    return tree.apply(node.op, *args)


def _side(op: str, node: Node, letters: Letters) -> Piece:
    """One side of a relation. An "and" inside an "or", or the reverse, gets brackets."""
    piece = _print(node, letters)
    mixed = op in ("and", "or") and isinstance(node, Apply) and node.op != op
    return piece.at_least(Binding.COMPARISON if mixed else Binding.JUNCTION)


def _print(node: Node, letters: Letters) -> Piece:
    match node:
        case Symbol(name, indices) | Named(name, indices):
            return _subscripted(name, [letters[index] for index in indices])
        case Apply("*", (top, Apply("/", (Number(1), bottom)))):
            return _print(Apply("/", (top, bottom)), letters)
        case Number() | Apply("*" | "neg") | Apply("/", (_, Number())):
            return _ordered_product([node], letters)
        case Reduce("sum", index, Apply("*", (left, right))) if _is_whole(
            left, index
        ) and _is_whole(right, index):
            inner = letters | {index: ""}
            return _dot(_print(left, inner), _print(right, inner))
        case Reduce("sum", index, Apply("**", (base, Number(2)))) if _is_whole(base, index):
            return _print(Reduce("sum", index, Apply("*", (base, base))), letters)
        case Reduce():
            return _lettered_reduction(node, letters)
        case Apply("+", (first, Apply("+" | "-" as op, (second, third)))):
            return _print(Apply(op, (Apply("+", (first, second)), third)), letters)
        case Apply(op, (left, right)) if op in RELATIONS:
            return _relation(op, _side(op, left, letters), _side(op, right, letters))
        case Apply(op, (left, right)):
            return _binary(op, _print(left, letters), _print(right, letters))
        case Apply(op, (arg,)):
            return _function(op, _print(arg, letters))
    raise TypeError(f"cannot print {node}")


def _lettered_reduction(node: Reduce, letters: Letters) -> Piece:
    """A sum whose body begins with another sum, as c @ K @ c does, is printed as a double sum."""
    indices, factors = [node.index], [node.body]
    match node:
        case Reduce("sum", outer, Apply("*", (Reduce("sum", inner, body), rest))) if (
            inner.axis == outer.axis and not inner.axis.spatial
        ):
            indices, factors = [inner, outer], [body, rest]
    letters = dict(letters)
    for index in indices:
        letters[index] = next(c for c in index.axis.letters if c not in letters.values())
    return _reduction(node.op, [letters[k] for k in indices], _ordered_product(factors, letters))


def _ordered_product(nodes: Sequence[Node], letters: Letters) -> Piece:
    """Numbers first, then symbols with those of one name together, then everything else."""
    coefficient, factors, pending = Fraction(1), [], list(nodes)
    while pending:
        match pending.pop(0):
            case Number(value):
                coefficient *= value
            case Apply("neg", (arg,)):
                coefficient, pending = -coefficient, [arg, *pending]
            case Apply("/", (arg, Number(value))):
                coefficient, pending = coefficient / value, [arg, *pending]
            case Apply("*", args):
                pending = [*args, *pending]
            case factor:
                factors.append(factor)
    names = [factor.name for factor in factors if isinstance(factor, Symbol | Named)]

    def order(factor: Node) -> tuple[int, int]:
        if any(letters.get(k) == "" for k in tree.free_indices(factor)):
            return 3, 0
        if isinstance(factor, Symbol | Named) and "(" not in factor.name:
            return (1 if factor.indices else 0), names.index(factor.name)
        if isinstance(factor, Apply) and factor.op == "sqrt" and isinstance(factor.args[0], Number):
            return -1, 0
        return 2, 0

    return _product(coefficient, [_print(f, letters) for f in sorted(factors, key=order)])


def _about_vectors(node: Node, index: Index) -> bool:
    """Whether a statement at each coordinate can be read as one about whole vectors."""
    if isinstance(node, Apply) and node.op == "==":
        return all(arg == tree.ZERO or _is_vector(arg, index) for arg in node.args)
    return False


def _is_whole(node: Node, index: Index) -> bool:
    """Whether this can be printed as a vector, with no coordinate left to show."""
    spatial = [k for k in tree.free_indices(node) if k.axis.spatial]
    return spatial == [index] and _is_vector(node, index)


def _is_vector(node: Node, index: Index) -> bool:
    """Whether this is coordinate `index` of a linear combination of vectors."""
    match node:
        case Symbol(indices=indices) | Named(indices=indices):
            return indices.count(index) == 1
        case Apply("+" | "-" | "neg", args):
            return all(_is_vector(arg, index) for arg in args)
        case Apply("*", (left, right)) if index not in tree.free_indices(left):
            return _is_vector(right, index)
        case Apply("*" | "/", (left, right)) if index not in tree.free_indices(right):
            return _is_vector(left, index)
        case Reduce("sum", _, body):
            return _is_vector(body, index)
    return False
