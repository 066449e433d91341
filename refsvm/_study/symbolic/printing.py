"""Expressions in the lecture's notation: i, j and k for points, and vectors without coordinates."""

from collections.abc import Sequence
from fractions import Fraction

from refsvm._study.claims import Formula, Statement
from refsvm._study.symbolic import tree, typeset
from refsvm._study.symbolic.tree import Apply, Index, Named, Node, Number, Reduce, Symbol
from refsvm._study.symbolic.typeset import Binding, Piece

Letters = dict[Index, str]  # an empty letter hides the coordinate of a vector


def statement(node: Node) -> Statement:
    """A comparison or a logical connective, ready for a page or a terminal."""
    if not (isinstance(node, Apply) and node.op in typeset.RELATIONS):
        raise TypeError("a step must state a relation, not a value")
    free = tree.free_indices(node)
    letters = {k: "" if k.axis.spatial and _about_vectors(node, k) else k.letter for k in free}
    left, right = (_side(node.op, _tidied(arg), letters) for arg in node.args)
    return Statement(*map(Formula, (left.latex, typeset.RELATIONS[node.op], right.latex)))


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
    piece = _print(node, letters)
    mixed = op in ("and", "or") and isinstance(node, Apply) and node.op != op
    return piece.at_least(Binding.COMPARISON if mixed else Binding.JUNCTION)


def _print(node: Node, letters: Letters) -> Piece:
    match node:
        case Symbol(name, indices) | Named(name, indices):
            return typeset.name(name, [letters[index] for index in indices])
        case Apply("*", (top, Apply("/", (Number(1), bottom)))):
            return _print(Apply("/", (top, bottom)), letters)
        case Number() | Apply("*" | "neg") | Apply("/", (_, Number())):
            return _product([node], letters)
        case Reduce("sum", index, Apply("*", (left, right))) if _is_whole(
            left, index
        ) and _is_whole(right, index):
            inner = letters | {index: ""}
            return typeset.dot(_print(left, inner), _print(right, inner))
        case Reduce("sum", index, Apply("**", (base, Number(2)))) if _is_whole(base, index):
            return _print(Reduce("sum", index, Apply("*", (base, base))), letters)
        case Reduce():
            return _reduction(node, letters)
        case Apply("+", (first, Apply("+" | "-" as op, (second, third)))):
            return _print(Apply(op, (Apply("+", (first, second)), third)), letters)
        case Apply(op, (left, right)) if op in typeset.RELATIONS:
            return typeset.relation(op, _side(op, left, letters), _side(op, right, letters))
        case Apply(op, (left, right)):
            return typeset.binary(op, _print(left, letters), _print(right, letters))
        case Apply(op, (arg,)):
            return typeset.function(op, _print(arg, letters))
    raise TypeError(f"cannot print {node}")


def _reduction(node: Reduce, letters: Letters) -> Piece:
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
    return typeset.reduction(node.op, [letters[k] for k in indices], _product(factors, letters))


def _product(nodes: Sequence[Node], letters: Letters) -> Piece:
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

    return typeset.product(coefficient, [_print(f, letters) for f in sorted(factors, key=order)])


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
