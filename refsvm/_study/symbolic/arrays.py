"""An array whose size is a symbol. NumPy-style code runs on it, and so on all sizes at once."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial, reduce
from types import MappingProxyType
from typing import NamedTuple, TypeAlias

from refsvm._study.symbolic import tree
from refsvm._study.symbolic.tree import Axis, Index, Kind, Node
from refsvm.equations import _arithmetic

Shape: TypeAlias = tuple[Axis | None, ...]  # None is an axis of length 1, as in x[:, None].
Operand: TypeAlias = "Array | Fraction | int"
Place: TypeAlias = "Index | InPart | None"


class InPart(NamedTuple):
    """A place on an axis that `stack` made: the number of a part, and a place within that."""

    part: int
    inner: Place


def _operator(op: str, *, reflected: bool = False) -> Callable[[Array, Operand], Array]:
    if reflected:
        return lambda self, other: elementwise(op, other, self)
    return lambda self, other: elementwise(op, self, other)


class Array:
    """A shape, and a formula for the entry at any indices. A comparison is an array too.

    It is an immutable value. The function that gives the formula runs at once and is not kept, so
    a fact says at every later step what it said when it was checked.
    """

    __array_ufunc__ = None  # NumPy must not treat this as one opaque number.

    shape: Shape
    _formulas: Mapping[tuple[int, ...], tuple[tuple[Index | None, ...], Node]]
    """For each choice of a part on each stacked axis: general indices, and the entry there."""

    def __init__(self, shape: Shape, entry: Callable[..., Node]) -> None:
        formulas = {}
        for at in itertools.product(*map(_general_places, shape)):
            parts, general = _located(shape, at)
            formulas[parts] = general, entry(*at)
        vars(self).update(shape=tuple(shape), _formulas=MappingProxyType(formulas))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a symbolic array cannot be changed")

    def entry(self, *at: Place) -> Node:
        parts, indices = _located(self.shape, at)
        general, formula = self._formulas[parts]
        pairs = zip(general, indices, strict=True)
        return tree.reindexed(formula, {old: new for old, new in pairs if old and new})

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __pow__ = _operator("**")
    __le__, __lt__, __ge__, __gt__ = map(_operator, ("<=", "<", ">=", ">"))
    __eq__, __ne__ = map(_operator, ("==", "!="))  # type: ignore[assignment]
    __and__, __or__, implies, iff = map(_operator, ("and", "or", "implies", "iff"))

    def __neg__(self) -> Array:
        return elementwise("neg", self)

    def __abs__(self) -> Array:
        return elementwise("abs", self)

    def __bool__(self) -> bool:
        raise TypeError("a symbolic value is neither true nor false; equations must not branch")

    def arbitrary_place(self) -> list[Index]:
        """An index for each axis, all different, of which nothing is known."""
        indices: list[Index] = []
        for axis in self.shape:
            if axis is None or axis.parts:
                raise ValueError("shape mismatch: a fact needs plain axes")
            earlier = sum(index.axis.identity == axis.identity for index in indices)
            indices.append(Index(axis, f"?{earlier}"))
        return indices

    def arbitrary_entry(self) -> Node:
        return self.entry(*self.arbitrary_place())

    @property
    def T(self) -> Array:
        return Array(self.shape[::-1], lambda *at: self.entry(*at[::-1]))

    def __getitem__(self, key: Index | slice | tuple[Index | slice | None, ...] | None) -> Array:
        """Each item of the key is an index, a colon or None."""
        keys = list(key) if isinstance(key, tuple) else [key]
        keys += [slice(None)] * (len(self.shape) - sum(item is not None for item in keys))
        axes = iter(self.shape)
        shape = []
        for item in keys:
            axis = None if item is None else next(axes)
            if item is None or item == slice(None):
                shape.append(axis)
            elif not isinstance(item, Index) or item.axis != axis:
                raise ValueError(f"shape mismatch: {item} is no place on {axis}")

        def entry(*at: Index) -> Node:
            given = iter(at)
            places = [item if isinstance(item, Index) else next(given) for item in keys]
            return self.entry(*itertools.compress(places, (item is not None for item in keys)))

        return Array(tuple(shape), entry)

    def __matmul__(self, other: Array) -> Array:
        if not (0 < len(self.shape) <= 2 and 0 < len(other.shape) <= 2):
            raise ValueError("shape mismatch: @ needs vectors or matrices")
        if self.shape[-1] != other.shape[0]:
            raise ValueError(f"shape mismatch: {self.shape[-1]} @ {other.shape[0]}")
        left = self[(slice(None),) * len(self.shape) + (None,) * (len(other.shape) - 1)]
        return (left * other).sum(axis=len(self.shape) - 1)

    def sum(self, axis: int | None = None) -> Array:
        if axis is None:
            return self.sum(axis=len(self.shape) - 1).sum() if self.shape else self
        if not 0 <= axis < len(self.shape):
            raise ValueError(f"shape mismatch: there is no axis {axis}")
        return Array(
            self.shape[:axis] + self.shape[axis + 1 :],
            lambda *at: _total(self.shape[axis], lambda k: self.entry(*at[:axis], k, *at[axis:])),
        )


def symbol(name: str, *shape: Axis, kind: Kind = "real") -> Array:
    """An array of unknowns. Two symbols with one name and shape are the same unknowns."""
    if any(axis.parts for axis in shape):
        raise ValueError(f"shape mismatch: {name} is on a stack. Stack an unknown for each part")
    if "#" in name:
        raise ValueError(f"{name} cannot name an unknown: # marks a size")
    return Array(shape, lambda *at: tree.Symbol(name, at, kind))


def named(name: str, value: Array) -> Array:
    """The same values, printed under a name such as L(w, b, 0) that needs no introduction."""
    return Array(value.shape, lambda *at: tree.Named(name, at, value.entry(*at)))


def as_array(value: object) -> Array:
    """An exact number as an array with no axes. A float is refused: it would hide a rounding."""
    if isinstance(value, Array):
        return value
    if not isinstance(value, int | Fraction):
        raise TypeError(f"a proof takes only exact numbers, not {value!r}")
    return Array((), lambda: tree.Number(Fraction(value)))


def elementwise(op: str, *operands: Operand) -> Array:
    """Apply an operation entry by entry, broadcasting as NumPy does."""
    arrays = [as_array(operand) for operand in operands]
    rank = max(len(array.shape) for array in arrays)
    shape = []
    for axes in zip(*((None,) * (rank - len(a.shape)) + a.shape for a in arrays), strict=True):
        distinct = set(axes) - {None}
        if len(distinct) > 1:
            raise ValueError(f"shape mismatch: {op} on {axes}")
        shape.append(distinct.pop() if distinct else None)
    return Array(
        tuple(shape),
        lambda *at: tree.apply(op, *(a.entry(*at[rank - len(a.shape) :]) for a in arrays)),
    )


def stack(*pieces: Operand) -> Array:
    """Numbers and vectors, laid end to end in one vector."""
    arrays = [as_array(piece) for piece in pieces]
    if any(len(array.shape) > 1 for array in arrays):
        raise ValueError("shape mismatch: only numbers and vectors can be stacked")
    axis = Axis("", parts=tuple(array.shape[0] if array.shape else None for array in arrays))
    return Array((axis,), lambda at: arrays[at.part].entry(*filter(None, [at.inner])))


def tabulate(axis: Axis, row: Callable[[Index], Array]) -> Array:
    """The array that has `row(k)` at each place k of a new first axis."""
    return Array((axis, *row(tree.fresh(axis)).shape), lambda k, *at: row(k).entry(*at))


def factorial(number: Array) -> Array:
    """1 · 2 · ... · number."""
    return elementwise("factorial", number)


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
            case tree.Symbol(indices=indices) if tree.identity_of(node) == replaced:
                return value.entry(*front, *indices)
            case tree.Named(value=inner) if replaced in tree.unknowns(inner):
                return put_in(inner, front)  # The name stood for the old value.
            case tree.Reduce(op, index, body):
                return tree.Reduce(op, index, put_in(body, front))
            case tree.Apply(op, args):
                return tree.apply(op, *(put_in(arg, front) for arg in args))
        return node

    shape = value.shape[:count] + fact.shape
    return Array(shape, lambda *at: put_in(fact.entry(*at[count:]), at[:count]))


def symbol_of(unknown: Array) -> tree.Symbol:
    """The general entry of an array that `symbol` made."""
    at = tuple(unknown.arbitrary_place())
    entry = unknown.entry(*at)
    if not (isinstance(entry, tree.Symbol) and entry.indices == at):
        raise TypeError("only a plain unknown can be replaced")
    return entry


def _general_places(axis: Axis | None) -> list[Place]:
    """A new index that stands for every place on the axis, or one for each part of a stack."""
    if axis is None or not axis.parts:
        return [tree.fresh(axis) if axis else None]
    parts = enumerate(axis.parts)
    return [InPart(number, inner) for number, part in parts for inner in _general_places(part)]


def _located(shape: Shape, at: Sequence[Place]) -> tuple[tuple[int, ...], tuple[Index | None, ...]]:
    """The part that a place is in on each stack, at any depth, and the indices within those."""
    parts: list[int] = []
    indices: list[Index | None] = []
    for axis, place in zip(shape, at, strict=True):
        while axis and axis.parts and isinstance(place, InPart):
            parts.append(place.part)
            axis, place = axis.parts[place.part], place.inner
        if axis is None:
            indices.append(None)
        elif isinstance(place, Index) and not axis.parts:
            indices.append(place)
        else:
            raise ValueError(f"shape mismatch: {place} is no place on {axis}")
    return tuple(parts), tuple(indices)


def _total(axis: Axis | None, term: Callable[[Place], Node]) -> Node:
    """The sum of the terms along an axis. On a stack, the sums over its parts are added."""
    totals = []
    for place in _general_places(axis):
        body, (_, (index,)) = term(place), _located((axis,), [place])
        totals.append(tree.Reduce("sum", index, body) if index and body != tree.ZERO else body)
    return reduce(partial(tree.apply, "+"), totals)


class Extreme(Array):
    """The "min" of a vector, or its "argmax"."""

    op: str
    axis: Axis
    values: Array

    def __init__(self, op: str, values: Array) -> None:
        (axis,) = values.shape
        if axis is None or axis.parts:
            raise ValueError(f"shape mismatch: {op} needs a plain axis")
        super().__init__((), lambda: tree.Reduce(op, (k := tree.fresh(axis)), values.entry(k)))
        vars(self).update(op=op, axis=axis, values=values)


for _name in ("positive_part", "exp", "log", "sqrt", "sign"):
    getattr(_arithmetic, _name).register(Array, partial(elementwise, _name))
_arithmetic.smallest.register(Array, partial(Extreme, "min"))
_arithmetic.place_of_largest.register(Array, partial(Extreme, "argmax"))
