"""A normal form for expressions with sums, so that equal ones become the same SymPy expression.

SymPy does the algebra, but never sees a `Sum`: its `simplify` can capture a free index. Here a sum
is expanded, freed of the factors that do not depend on its index, merged with the sums inside it,
and given standard index names. What is left is an atom, `Total`. Equal normal forms mean equal
values wherever both expressions are defined; the converse is not promised.
"""

import itertools
from functools import lru_cache

import sympy
from sympy import Expr

from refsvm._study.symbolic import tree
from refsvm._study.symbolic.tree import Index, Node

_serial = itertools.count()
_FUNCTIONS = {"neg": lambda t: -t, "exp": sympy.exp, "log": sympy.log, "sqrt": sympy.sqrt}


class Entry(sympy.Function):
    """Entry(name, *indices) is an unknown real number."""


class SignEntry(Entry):
    """An unknown that is -1 or 1."""

    def _eval_power(self, exponent: Expr) -> Expr | None:
        return self ** (exponent % 2) if exponent.is_Integer else None


class WholeEntry(Entry):
    """An unknown that is one of 0, 1, 2, ..."""

    is_integer = is_nonnegative = True


class Total(sympy.Function):
    """Total(height, body, *indices) is a sum. Its height exceeds that of every sum inside it.

    The height is part of each index's name, so no inner sum can capture an outer one's index.
    """


class Opaque(sympy.Function):
    """Opaque(name, *args) is a function of which nothing is assumed, such as abs."""


_ENTRIES = {"real": Entry, "sign": SignEntry, "whole": WholeEntry}


def normal_form(node: Node) -> Expr:
    """The expression as an expanded polynomial in its atoms."""
    return _expanded(tree.renumbered(node))


def same_value(left: Node, right: Node) -> bool:
    """True only if the two are equal at every size, wherever both are defined."""
    difference = _expand(normal_form(left) - normal_form(right))
    return bool(difference == 0 or _expand(difference.as_numer_denom()[0]) == 0)


def _expand(expression: Expr) -> Expr:
    return sympy.expand(expression, log=False, power_base=False)


@lru_cache(maxsize=4096)
def _expanded(node: Node) -> Expr:
    return _expand(_translate(node))


@lru_cache(maxsize=4096)
def _translate(node: Node) -> Expr:
    """An expression that `tree.renumbered` has freed of names, in SymPy."""
    match node:
        case tree.Number(value):
            return sympy.Rational(value.numerator, value.denominator)
        case tree.Symbol(name, indices, kind):
            return _ENTRIES[kind](sympy.Symbol(name), *map(_index_symbol, indices))
        case tree.Reduce("sum", index, body):
            terms = sympy.Add.make_args(_expanded(body))
            return sympy.Add(*(_sum_of_product(term, _index_symbol(index)) for term in terms))
        case tree.Reduce(op, index, body):  # This Total only binds the index, and is never opened.
            inner = Opaque(sympy.Symbol("each"), _expanded(body))
            return Opaque(sympy.Symbol(op), _close(inner, [_index_symbol(index)]))
        case tree.Apply("**", (base, exponent)):
            return _translate(base) ** _whole(_translate(exponent))
        case tree.Apply(op, args) if op in tree.ARITHMETIC:
            return tree.ARITHMETIC[op](*map(_translate, args))
        case tree.Apply(op, (arg,)) if op in _FUNCTIONS:
            return _FUNCTIONS[op](_expanded(arg))
        case tree.Apply("factorial", (arg,)):
            count, rest = _whole(_expanded(arg)).as_coeff_Add()
            if not (count.is_Integer and count > 0):
                return sympy.factorial(count + rest)
            start = sympy.factorial(_whole(rest))
            return sympy.Mul(start, *(rest + k for k in range(1, count + 1)))
        case tree.Apply("abs", (arg,)):
            inside = _expanded(arg)
            return Opaque(sympy.Symbol("abs"), min(inside, -inside, key=sympy.default_sort_key))
        case tree.Apply(op, (arg,)):
            return Opaque(sympy.Symbol(op), _expanded(arg))
    raise TypeError(f"{node} is not a number")


def _whole(exponent: Expr) -> Expr:
    if not (exponent.is_integer and exponent.is_nonnegative):
        raise TypeError(f"{exponent} is not known to be one of 0, 1, 2, ...")
    return exponent


def _index_symbol(index: Index) -> Expr:
    return sympy.Symbol(f"{index.axis.identity}#{index.name}")


def _size_name(index: sympy.Symbol) -> str:
    return str(index.name.partition("#")[0])


def _sum_of_product(term: Expr, index: sympy.Symbol) -> Expr:
    """The sum of a product, with constant factors taken out and inner sums merged into it."""
    outside, inside, indices = [], [], [index]
    for factor in sympy.Mul.make_args(term):
        base, exponent = factor.as_base_exp()
        if not factor.has(index):
            outside.append(factor)
        elif isinstance(base, Total) and exponent.is_Integer and exponent > 0:
            for _ in range(exponent):
                _, body, *bound = base.args
                fresh = [sympy.Symbol(f"{_size_name(k)}#open{next(_serial)}") for k in bound]
                inside.append(body.xreplace(dict(zip(bound, fresh, strict=True))))
                indices += fresh
        else:
            inside.append(factor)
    body = sympy.Mul(*inside)
    unused = [k for k in indices if not body.has(k)]  # y * y = 1 can remove an index.
    sizes = [Entry(sympy.Symbol(f"#{_size_name(k)}")) for k in unused]
    return sympy.Mul(*outside, *sizes, _close(body, [k for k in indices if k not in unused]))


def _close(body: Expr, indices: list[sympy.Symbol]) -> Expr:
    """The sum over the indices, under whichever assignment of standard names sorts first."""
    if not indices:
        return body
    height = 1 + max((inner.args[0] for inner in body.atoms(Total)), default=0)
    indices = sorted(indices, key=_size_name)
    names = [sympy.Symbol(f"{_size_name(k)}#{height}.{place}") for place, k in enumerate(indices)]
    groups = [list(group) for _, group in itertools.groupby(indices, key=_size_name)]
    renamed = (
        body.xreplace(dict(zip(itertools.chain(*order), names, strict=True)))
        for order in itertools.product(*map(itertools.permutations, groups))
    )
    return Total(height, min(renamed, key=sympy.default_sort_key), *names)
