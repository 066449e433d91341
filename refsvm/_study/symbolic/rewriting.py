"""Putting values in for unknowns, and writing an expression out at a fixed size."""

from collections.abc import Callable, Mapping
from functools import partial, reduce

from refsvm._study.symbolic import tree
from refsvm._study.symbolic.arrays import Array
from refsvm._study.symbolic.tree import Apply, Axis, Index, Named, Node, Reduce, Symbol


def substituted(fact: Array, unknown: Array, value: Array) -> Array:
    """The fact with a value in place of an unknown.

    The value may have more axes in front. The result then has them too: one fact for each value.
    """
    count = len(value.shape) - len(unknown.shape)
    if count < 0 or value.shape[count:] != unknown.shape:
        raise ValueError(f"shape mismatch: {value.shape} in place of {unknown.shape}")
    replaced = tree.identity_of(symbol_of(unknown))

    def put_in(node: Node, front: tuple[Index, ...]) -> Node:
        match node:
            case Symbol(indices=indices) if tree.identity_of(node) == replaced:
                return value.entry(*front, *indices)
            case Named(value=inner) if replaced in tree.unknowns(inner):
                return put_in(inner, front)  # the name stood for the old value
            case Reduce(op, index, body):
                return Reduce(op, index, put_in(body, front))
            case Apply(op, args):
                return tree.apply(op, *(put_in(arg, front) for arg in args))
        return node

    shape = value.shape[:count] + fact.shape
    return Array(shape, lambda *at: put_in(fact.entry(*at[count:]), at[:count]))


def symbol_of(unknown: Array) -> Symbol:
    """The general entry of an array that `symbol` made."""
    at = tuple(unknown.arbitrary_place())
    entry = unknown.entry(*at)
    if not (isinstance(entry, Symbol) and entry.indices == at):
        raise TypeError("only a plain unknown can be replaced")
    return entry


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
