"""Hypotheses at a small fixed size, where Z3 can look for numbers that meet them.

Anything follows from hypotheses that contradict each other. Failing to derive a contradiction does
not show that there is none, but an example does.
"""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import NamedTuple

from refsvm._study.symbolic import tree
from refsvm._study.symbolic.logic import Logic
from refsvm._study.symbolic.tree import Apply, Axis, Index, Named, Node, Number, Reduce, Symbol

SMALL_WHOLE_NUMBERS = range(4)


class Size(NamedTuple):
    """How many coordinates a vector has, and how long every other axis is."""

    points: int
    coordinates: int

    def of(self, axis: Axis) -> int:
        return self.coordinates if axis.spatial else self.points


SIZES = Size(2, 1), Size(1, 1), Size(3, 2), Size(4, 1)


def has_example(logic: Logic, hypotheses: Sequence[Node]) -> bool:
    """True only if Z3 finds numbers, at one of the sizes, for which all the hypotheses hold."""
    return any(
        logic.example(conditions(hypotheses, size, chosen)) is not None
        for size in SIZES
        for chosen in placements(chosen_indices(hypotheses), size)
    )


def is_algebraic(node: Node) -> bool:
    """Whether Z3 knows all about each function here, so that its examples are real ones."""
    return not any(
        part.op in ("exp", "log", "factorial")
        or (part.op == "**" and not _is_plain_exponent(part.args[1]))
        for part in tree.walk(node)
        if isinstance(part, Apply)
    )


def _is_plain_exponent(node: Node) -> bool:
    return isinstance(node, Number) and node.value > 0 and node.value.denominator == 1


def chosen_indices(facts: Sequence[Node]) -> list[Index]:
    """The indices that stand for one place each, in order of appearance."""
    free = (index for fact in facts for index in tree.free_indices(fact))
    return [index for index in dict.fromkeys(free) if not index.is_arbitrary]


def placements(indices: Sequence[Index], size: Size) -> Iterator[dict[Index, Index]]:
    """Every way to put the indices at places of their axes."""
    for at in itertools.product(*(places(index.axis, size.of(index.axis)) for index in indices)):
        yield dict(zip(indices, at, strict=True))


def places(axis: Axis, size: int) -> list[Index]:
    """Every place of an axis, once its size is fixed. They are named 0, 1, 2, ..."""
    return [Index(axis, str(number)) for number in range(size)]


def written_out(node: Node, size: Callable[[Axis], int], at: Mapping[Index, Index]) -> Node:
    """The expression with each free index put `at` a place, and with no sum or minimum left."""
    match node:
        case Symbol(name, indices, kind):
            return Symbol(name, tuple(at[index] for index in indices), kind)
        case Named(value=value):
            return written_out(value, size, at)
        case Apply(op, args):
            return Apply(op, tuple(written_out(arg, size, at) for arg in args))
        case Reduce("sum" | "min" as op, index, body):
            every = places(index.axis, size(index.axis))
            terms = (written_out(body, size, {**at, index: place}) for place in every)
            return reduce(partial(tree.apply, "+") if op == "sum" else _lesser, terms)
        case Reduce(op):
            raise TypeError(f"{op} gives a place, not a number")
    return node


def _lesser(left: Node, right: Node) -> Node:
    return Apply("-", (left, Apply("positive_part", (Apply("-", (left, right)),))))


def instances(fact: Node, size: Size, chosen: Mapping[Index, Index]) -> Iterator[Node]:
    """What a fact says at each place."""
    arbitrary = [index for index in tree.free_indices(fact) if index.is_arbitrary]
    for at in placements(arbitrary, size):
        yield written_out(fact, size.of, {**chosen, **at})


def conditions(facts: Sequence[Node], size: Size, chosen: Mapping[Index, Index]) -> list[Node]:
    """All that an example has to meet. To Z3, a whole number is otherwise any real."""
    stated = [each for fact in facts for each in instances(fact, size, chosen)]
    parts = dict.fromkeys(part for each in stated for part in tree.walk(each))
    whole = (part for part in parts if isinstance(part, Symbol) and part.kind == "whole")
    return [*stated, *map(_is_small_and_whole, whole)]


def _is_small_and_whole(unknown: Symbol) -> Node:
    options = (Apply("==", (unknown, Number(Fraction(k)))) for k in SMALL_WHOLE_NUMBERS)
    return reduce(lambda left, right: Apply("or", (left, right)), options)
