"""One entry of a symbolic array: an expression that remembers how it was written."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, TypeAlias

ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
COMPARISONS = "==", "!=", "<=", "<", ">=", ">"
CONNECTIVES = "and", "or", "implies", "iff"

Kind: TypeAlias = Literal["real", "sign", "whole"]
"""An unknown is any real number, or is -1 or 1, or is one of 0, 1, 2, ..."""
Identity: TypeAlias = tuple[str, tuple[str, ...], Kind]


@dataclass(frozen=True)
class Axis:
    """What an index runs over. Its size is any number from 1 up, and is known only by name.

    Entries along a `spatial` axis are the coordinates of a vector, and print as one. An axis with
    `parts` is several axes laid end to end, where None is a single entry.
    """

    size: str
    letters: str = ""
    spatial: bool = False
    parts: tuple[Axis | None, ...] = ()

    def __post_init__(self) -> None:
        if not (self.parts or self.size.isalnum()):
            raise ValueError(f"the size of an axis needs a plain name, not {self.size!r}")

    @property
    def identity(self) -> str:
        """Axes that share it are one range of places, whatever letters they print with."""
        return self.size + "'" * self.spatial


@dataclass(frozen=True)
class Index:
    """A place on an axis that has no parts.

    Its name says what it is: a letter for a place that a step chose, _0, _1, ... where a sum binds
    it, and ?0, ?1, ... for the arbitrary places at which a fact is stated.
    """

    axis: Axis
    name: str

    @property
    def is_arbitrary(self) -> bool:
        return self.name.startswith("?")

    @property
    def letter(self) -> str:
        """How a free index is printed."""
        return self.axis.letters[int(self.name[1:])] if self.is_arbitrary else self.name


@dataclass(frozen=True)
class Number:
    value: Fraction


@dataclass(frozen=True)
class Symbol:
    """An unknown. Each {} in the name is where an index is printed."""

    name: str
    indices: tuple[Index, ...]
    kind: Kind


@dataclass(frozen=True)
class Named:
    """An expression that means `value`, and prints as a symbol."""

    name: str
    indices: tuple[Index, ...]
    value: Node


@dataclass(frozen=True)
class Apply:
    """An arithmetic operation, a function, a comparison or a logical connective."""

    op: str
    args: tuple[Node, ...]


@dataclass(frozen=True)
class Reduce:
    """The "sum", "min" or "argmax" of `body` over `index`, which occurs nowhere else."""

    op: str
    index: Index
    body: Node


Node: TypeAlias = Number | Symbol | Named | Apply | Reduce

ZERO, ONE = Number(Fraction(0)), Number(Fraction(1))

_serial = itertools.count()


def fresh(axis: Axis) -> Index:
    """An index that no expression has yet."""
    return Index(axis, f"_{next(_serial)}")


def reindexed(node: Node, new: Mapping[Index, Index]) -> Node:
    """The expression at other indices. Each sum gets a fresh one, so that it captures none."""
    match node:
        case Symbol(name, indices, kind):
            return Symbol(name, tuple(new.get(k, k) for k in indices), kind)
        case Named(name, indices, value):
            return Named(name, tuple(new.get(k, k) for k in indices), reindexed(value, new))
        case Apply(op, args):
            return Apply(op, tuple(reindexed(arg, new) for arg in args))
        case Reduce(op, index, body):
            bound = fresh(index.axis)
            return Reduce(op, bound, reindexed(body, {**new, index: bound}))
    return node


def apply(op: str, *args: Node) -> Node:
    """The operation, with the arithmetic that nobody would write down already done."""
    match op, *args:
        case _, Number(left), Number(right) if op in ARITHMETIC:
            return Number(ARITHMETIC[op](left, right))
        case "**", Number(base), Number(exponent) if exponent.denominator == 1 and exponent >= 0:
            return Number(base**exponent.numerator)
        case "neg", Number(value):
            return Number(-value)
        case ("+" | "-", _, Number(0)) | ("*" | "/" | "**", _, Number(1)):
            return args[0]
        case ("+", Number(0), _) | ("*", Number(1), _):
            return args[1]
        case "**", _, Number(0):
            return ONE
    return Apply(op, args)


def walk(node: Node) -> Iterator[Node]:
    """Every part of an expression, each after its own parts."""
    match node:
        case Named(value=inner) | Reduce(body=inner):
            yield from walk(inner)
        case Apply(args=args):
            for arg in args:
                yield from walk(arg)
    yield node


def is_statement(node: Node) -> bool:
    """Whether it is true or false, and so not a number."""
    if isinstance(node, Named):
        return is_statement(node.value)
    return isinstance(node, Apply) and node.op in (*COMPARISONS, *CONNECTIVES)


def is_well_sorted(node: Node) -> bool:
    """Whether connectives join only statements, and everything else takes only numbers."""
    match node:
        case Apply(op, args):
            wanted = op in CONNECTIVES
            return all(is_statement(arg) == wanted and is_well_sorted(arg) for arg in args)
        case Reduce(body=body):
            return not is_statement(body) and is_well_sorted(body)
        case Named(value=value):
            return is_well_sorted(value)
    return True


def renumbered(node: Node, bound: tuple[Index, ...] = ()) -> Node:
    """The expression without names, and with each bound index called after its depth: @0, @1, ...

    Two evaluations of one entry differ only in their bound indices, so they come out equal.
    """

    def renamed(index: Index, bound: tuple[Index, ...]) -> Index:
        return Index(index.axis, f"@{bound.index(index)}") if index in bound else index

    match node:
        case Symbol(name, indices, kind):
            return Symbol(name, tuple(renamed(index, bound) for index in indices), kind)
        case Named(value=value):
            return renumbered(value, bound)
        case Apply(op, args):
            return Apply(op, tuple(renumbered(arg, bound) for arg in args))
        case Reduce(op, index, body):
            inner = (*bound, index)
            return Reduce(op, renamed(index, inner), renumbered(body, inner))
    return node


def identity_of(symbol: Symbol) -> Identity:
    """What all the entries of one unknown array share."""
    return symbol.name, tuple(index.axis.identity for index in symbol.indices), symbol.kind


def unknowns(node: Node) -> set[Identity]:
    """The unknown arrays that an expression depends on."""
    return {identity_of(part) for part in walk(node) if isinstance(part, Symbol)}


def free_indices(node: Node) -> list[Index]:
    """The indices that no sum binds, in order of appearance."""
    parts = list(walk(node))
    bound = {part.index for part in parts if isinstance(part, Reduce)}
    used = (index for part in parts if isinstance(part, Symbol | Named) for index in part.indices)
    return [index for index in dict.fromkeys(used) if index not in bound]
