"""What follows from a list of facts, decided by Z3 over the real numbers.

A fact that is an array holds at every index, and is used at the indices in play. A sum is a
polynomial in the atoms of its normal form, of which Z3 knows nothing. So whatever is derived here
holds at every size.
"""

import itertools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import sympy
import z3

from refsvm._study.symbolic import tree
from refsvm._study.symbolic.arrays import Array
from refsvm._study.symbolic.normal_form import SignEntry, WholeEntry, normal_form
from refsvm._study.symbolic.tree import Index, Node

_EFFORT = 400_000  # Z3's count of its own work: unlike a time limit, it is the same on any machine
_MILLISECONDS = 30_000  # Z3 leaves some work uncounted, and on a false step may not stop

_OPERATIONS: dict[str, Any] = {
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
        self._atoms: dict[Any, Any] = {}
        self._axioms: list[Any] = []
        self._instances: dict[tuple[int, tuple[Index, ...]], tuple[Array, Any]] = {}

    def follows(self, goal: Node, facts: Sequence[Array], chosen: Sequence[Index]) -> bool:
        """True only if Z3 proves the goal. Giving up counts as no."""
        denial = z3.Not(self._term(goal))
        if self._refuted([denial]):
            return True
        known = self._instantiate(facts, [*tree.free_indices(goal), *chosen])
        return self._refuted([*known, denial])

    def example(self, conditions: Sequence[Node]) -> Callable[[Node], Any] | None:
        """Values that meet the conditions, which must have no sums. None if Z3 finds none."""
        answer, solver = self._decide([self._literal(each) for each in conditions])
        if answer != z3.sat:
            return None
        return lambda node: solver.model().eval(self._term(node), model_completion=True)

    def _refuted(self, formulas: list[Any]) -> bool:
        return bool(self._decide(formulas)[0] == z3.unsat)

    def _decide(self, formulas: list[Any]) -> tuple[Any, Any]:
        for solver in (z3.SimpleSolver(self._context), z3.SolverFor("QF_NRA", self._context)):
            solver.set(rlimit=_EFFORT, timeout=_MILLISECONDS)
            solver.add(*self._axioms, *formulas)
            if (answer := solver.check()) != z3.unknown:
                break
        return answer, solver

    def _instantiate(self, facts: Sequence[Array], indices: Sequence[Index]) -> Iterator[Any]:
        for fact in facts:
            pools = [
                [index for index in dict.fromkeys(indices) if index.axis == axis]
                for axis in fact.shape
            ]
            for at in itertools.product(*pools):
                if (id(fact), at) not in self._instances:  # kept alive, so its id is not reused
                    self._instances[id(fact), at] = fact, self._term(fact.entry(*at))
                yield self._instances[id(fact), at][1]

    def _literal(self, node: Node) -> Any:
        """Operation by operation. The normal form would hide some of them in its atoms."""
        match node:
            case tree.Apply(op, args) if op in _OPERATIONS:
                return _OPERATIONS[op](*map(self._literal, args))
            case tree.Apply("**", (base, tree.Number(k))) if k > 0 and k.denominator == 1:
                return z3.Product([self._literal(base)] * k.numerator)
            case tree.Apply("sqrt", (square,)):
                return self._new_root(self._literal(square))
        return self._term(node)

    def _term(self, node: Node) -> Any:
        match node:
            case tree.Named(value=value):
                return self._term(value)
            case tree.Apply(op, args) if op in _OPERATIONS:
                return _OPERATIONS[op](*map(self._term, args))
            case tree.Apply("**", (base, tree.Number(2))):
                return self._term(base) * self._term(base)
            case tree.Apply("exp", (t,)):
                # The normal form may cancel it against a log, so its tangent is noted here.
                self._axioms.append(self._polynomial(normal_form(node)) >= 1 + self._term(t))
        return self._polynomial(normal_form(node))

    def _polynomial(self, expression: Any) -> Any:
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

    def _root(self, square: Any) -> Any:
        key = ("sqrt", square)
        if key not in self._atoms:
            self._atoms[key] = self._new_root(self._polynomial(square))
        return self._atoms[key]

    def _new_root(self, value: Any) -> Any:
        root = z3.FreshReal(ctx=self._context)
        self._axioms.append(z3.Implies(value >= 0, z3.And(root >= 0, root * root == value)))
        return root

    def _atom(self, atom: Any) -> Any:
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
            case tree.Apply("/", (_, divisor)):
                yield tree.Apply("!=", (divisor, tree.ZERO))
            case tree.Apply("sqrt", (square,)):
                yield tree.Apply(">=", (square, tree.ZERO))
            case tree.Apply("log", (arg,)):
                yield tree.Apply(">", (arg, tree.ZERO))
