"""What Z3 decides, over the real numbers: that a goal follows, or that facts have an example.

A fact that is an array holds at every index, and is used at the indices in play. A sum is a
polynomial in the atoms of its normal form, of which Z3 knows nothing. So whatever is derived here
holds at every size.

Anything follows from hypotheses that contradict each other. Failing to derive a contradiction does
not show that there is none, but an example does. Z3 looks for one at a few small sizes.
"""

import itertools
import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import NamedTuple

import sympy
import z3

from refsvm._study.symbolic import tree
from refsvm._study.symbolic.arrays import Array
from refsvm._study.symbolic.normal_form import SignEntry, WholeEntry, normal_form
from refsvm._study.symbolic.tree import Apply, Axis, Index, Named, Node, Number, Reduce, Symbol

_EFFORT = 400_000  # Z3 counts its own work. Unlike time, that is the same on any machine.
_MILLISECONDS = 30_000  # Z3 leaves some work uncounted, and on a false step may not stop.

_OPERATIONS: dict[str, Callable[..., z3.ExprRef]] = {
    **tree.ARITHMETIC,
    "neg": operator.neg,
    "abs": lambda t: z3.If(t >= 0, t, -t),
    "positive_part": lambda t: z3.If(t >= 0, t, 0),
    "sign": lambda t: z3.If(t > 0, 1, z3.If(t < 0, -1, t)),
    "==": operator.eq,
    "!=": operator.ne,
    "<=": operator.le,
    "<": operator.lt,
    ">=": operator.ge,
    ">": operator.gt,
    "and": z3.And,
    "or": z3.Or,
    "implies": z3.Implies,
    "iff": operator.eq,
}


class Logic:
    """The translation to Z3 that the steps of one proof share."""

    def __init__(self) -> None:
        self._context = z3.Context()
        self._atoms: dict[sympy.Expr | tuple[str, sympy.Expr], z3.ExprRef] = {}
        self._axioms: list[z3.ExprRef] = []
        self._instances: dict[tuple[int, tuple[Index, ...]], tuple[Array, z3.ExprRef]] = {}

    def follows(self, goal: Node, facts: Sequence[Array], chosen: Sequence[Index]) -> bool:
        """True only if Z3 proves the goal. Giving up counts as no."""
        match goal:
            case Apply("!=", (Number(left), Number(right))):
                return left != right
        denial = z3.Not(self._term(goal))
        if self._refuted([denial]):
            return True
        known = self._instantiate(facts, [*tree.free_indices(goal), *chosen])
        return self._refuted([*known, denial])

    def example(self, conditions: Sequence[Node]) -> Callable[[Node], z3.ExprRef] | None:
        """Values that meet the conditions, which must have no sums. None if Z3 finds none."""
        answer, solver = self._decide([self._literal(each) for each in conditions])
        if answer != z3.sat:
            return None
        return lambda node: solver.model().eval(self._term(node), model_completion=True)

    def _refuted(self, formulas: list[z3.ExprRef]) -> bool:
        return self._decide(formulas)[0] == z3.unsat

    def _decide(self, formulas: list[z3.ExprRef]) -> tuple[z3.CheckSatResult, z3.Solver]:
        for solver in (z3.SimpleSolver(self._context), z3.SolverFor("QF_NRA", self._context)):
            solver.set(rlimit=_EFFORT, timeout=_MILLISECONDS)
            solver.add(*self._axioms, *formulas)
            if (answer := solver.check()) != z3.unknown:
                break
        return answer, solver

    def _instantiate(
        self, facts: Sequence[Array], indices: Sequence[Index]
    ) -> Iterator[z3.ExprRef]:
        """Each fact at every choice of these indices that fits its shape."""
        for fact in facts:
            pools = [
                [index for index in dict.fromkeys(indices) if index.axis == axis]
                for axis in fact.shape
            ]
            for at in itertools.product(*pools):
                if (id(fact), at) not in self._instances:  # It is kept, so its id is not reused.
                    self._instances[id(fact), at] = fact, self._term(fact.entry(*at))
                yield self._instances[id(fact), at][1]

    def _literal(self, node: Node) -> z3.ExprRef:
        """Translate operation by operation. The normal form would hide some in its atoms."""
        match node:
            case Apply(op, args) if op in _OPERATIONS:
                return _OPERATIONS[op](*map(self._literal, args))
            case Apply("**", (base, Number(k))) if k > 0 and k.denominator == 1:
                return z3.Product([self._literal(base)] * k.numerator)
            case Apply("sqrt", (square,)):
                return self._new_root(self._literal(square))
        return self._term(node)

    def _term(self, node: Node) -> z3.ExprRef:
        """Translate the operations that Z3 knows, and the normal form of whatever is left."""
        match node:
            case Named(value=value):
                return self._term(value)
            case Apply(op, args) if op in _OPERATIONS:
                return _OPERATIONS[op](*map(self._term, args))
            case Apply("**", (base, Number(2))):
                return self._term(base) * self._term(base)
            case Apply("exp", (t,)):
                # The normal form may cancel it against a log, so its tangent is noted here.
                self._axioms.append(self._polynomial(normal_form(node)) >= 1 + self._term(t))
        return self._polynomial(normal_form(node))

    def _polynomial(self, expression: sympy.Expr) -> z3.ExprRef:
        if expression.is_Rational:
            return z3.RealVal(str(expression), self._context)
        if expression.is_Add or expression.is_Mul:
            parts = [self._polynomial(arg) for arg in expression.args]
            return z3.Sum(parts) if expression.is_Add else z3.Product(parts)
        if expression.is_Pow and expression.exp.is_Rational and expression.exp.q <= 2:
            base, exponent = expression.args
            root = self._polynomial(base) if exponent.is_Integer else self._root(base)
            product = math.prod([root] * (abs(exponent.p) - 1), start=root)
            return product if exponent > 0 else 1 / product
        return self._atom(expression)

    def _root(self, square: sympy.Expr) -> z3.ExprRef:
        key = ("sqrt", square)
        if key not in self._atoms:
            self._atoms[key] = self._new_root(self._polynomial(square))
        return self._atoms[key]

    def _new_root(self, value: z3.ExprRef) -> z3.ExprRef:
        root = z3.FreshReal(ctx=self._context)
        self._axioms.append(z3.Implies(value >= 0, z3.And(root >= 0, root * root == value)))
        return root

    def _atom(self, atom: sympy.Expr) -> z3.ExprRef:
        """A real unknown for the atom. What is true of its kind is noted as an axiom."""
        if atom not in self._atoms:
            value = self._atoms[atom] = z3.FreshReal(ctx=self._context)
            if isinstance(atom, SignEntry):
                self._axioms.append(z3.Or(value == 1, value == -1))
            elif isinstance(atom, WholeEntry):
                self._axioms.append(value >= 0)
            elif isinstance(atom, sympy.factorial):
                self._axioms.append(value >= 1)
            elif isinstance(atom, sympy.exp):
                t = self._polynomial(atom.args[0])
                self._axioms += [value > 0, (value > 1) == (t > 0), (value < 1) == (t < 0)]
            elif isinstance(atom, sympy.log):
                self._axioms.append(z3.Implies(self._polynomial(atom.args[0]) > 1, value > 0))
        return self._atoms[atom]


def side_conditions(node: Node) -> Iterator[Node]:
    """What must hold for an expression to be defined, innermost first."""
    for part in tree.walk(node):
        match part:
            case Apply("/", (_, divisor)):
                yield Apply("!=", (divisor, tree.ZERO))
            case Apply("sqrt", (square,)):
                yield Apply(">=", (square, tree.ZERO))
            case Apply("log", (arg,)):
                yield Apply(">", (arg, tree.ZERO))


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
    for part in tree.walk(node):
        match part:
            case Apply("**", (_, Number(k))) if k > 0 and k.denominator == 1:
                continue
            case Apply("**" | "exp" | "log" | "factorial"):
                return False
    return True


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
    options = (Apply("==", (unknown, Number(Fraction(k)))) for k in range(4))
    return reduce(lambda left, right: Apply("or", (left, right)), options)
