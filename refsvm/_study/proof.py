"""The rules by which a proof is written. Each either checks its step or marks it as unchecked."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from refsvm._study.claims import Reason, Step
from refsvm._study.symbolic import printing, tree
from refsvm._study.symbolic.arrays import (
    Array,
    Extreme,
    as_array,
    elementwise,
    named,
    substituted,
    symbol_of,
)
from refsvm._study.symbolic.examples import has_example, is_algebraic
from refsvm._study.symbolic.logic import Logic, side_conditions
from refsvm._study.symbolic.normal_form import same_value
from refsvm._study.symbolic.tree import Axis, Index, Node

_UNCHECKED = Reason.ASSUMED, Reason.CITED, Reason.COMPUTED


class StepFailed(Exception):
    """A step does not follow from the steps before it."""


class Law(NamedTuple):
    """A fact that is known for every value of some of its unknowns."""

    fact: Array
    unknowns: Sequence[Array]


class Knowledge:
    """What a proof knows so far: comparisons of arrays that have a value, and hold, at every index.

    `given` has those that do not follow from the others: hypotheses, and what defines a place.
    `failure` is the first refusal, kept so that catching it cannot save the proof.
    """

    def __init__(self) -> None:
        self.facts: list[Array] = []
        self.given: list[Node] = []
        self.laws: list[Law] = []
        self.depth = 0
        self.failure: StepFailed | None = None
        self._chosen: list[Index] = []
        self._settled: list[Node] = []  # side conditions that need not be derived again
        self._logic = Logic()

    def refusal(self, reason: str) -> StepFailed:
        error = StepFailed(reason)
        self.failure = self.failure or error
        return error

    @contextmanager
    def scope(self, description: str) -> Iterator[None]:
        """Forget at the end of a block all that came to be known in it, however it ends."""
        lists: tuple[list[Any], ...] = self.facts, self.given, self.laws, self._settled
        lengths, depth = list(map(len, lists)), self.depth
        self.depth += 1
        finished = False
        try:
            yield
            finished = self.depth == depth + 1
        finally:
            for each, length in zip(lists, lengths, strict=True):
                del each[length:]
            self.depth = depth
            self._logic = Logic()  # It notes facts about each function that it meets.
            if not finished:
                self.refusal(f'"{description}" is left before its end')

    def choose(self, letter: str, axis: Axis | None) -> Index:
        if axis is None or axis.parts:
            raise self.refusal(f"{letter} needs a plain axis: take each part of a stack on its own")
        if not (len(letter) == 1 and letter.isalpha()):
            raise self.refusal(f"an index is one letter, not {letter!r}")
        if letter in axis.letters or any(index.name == letter for index in self._chosen):
            raise self.refusal(f"the index {letter} is already in use")
        self._chosen.append(Index(axis, letter))
        return self._chosen[-1]

    def defined(self, description: str, array: Array) -> Node:
        """The array's entry at an arbitrary place, once it is sure to have a value there."""
        entry = array.entry(*array.arbitrary_place())
        if set(tree.free_indices(array.sum().entry())) - set(self._chosen):
            raise self.refusal(f'"{description}" has an index that no step chose')
        if not tree.is_well_sorted(entry):
            raise self.refusal(f'"{description}" takes a statement for a number, or the reverse')
        for condition in map(tree.renumbered, side_conditions(entry)):
            if condition in self._settled:
                continue
            if not self._follows(condition):
                raise self.refusal(f'"{description}" may divide by 0 or leave a function\'s domain')
            self._settled.append(condition)
        return entry

    def take(self, description: str, fact: Array) -> None:
        """Add a fact that does not follow from the others."""
        self.given.append(self.defined(description, fact))
        self.facts.append(fact)

    def require_example(self, description: str) -> None:
        if not has_example(self._logic, self.given):
            raise self.refusal(
                f'at "{description}" the hypotheses may contradict each other: Z3 found no example'
            )

    def derive(self, description: str, fact: Array) -> Reason:
        goal = self.defined(description, fact)
        if isinstance(goal, tree.Apply) and goal.op == "==" and same_value(*goal.args):
            return Reason.ALGEBRA
        if self._follows(goal):
            return Reason.Z3
        raise self.refusal(f'"{description}" does not give {printing.statement(goal).text}')

    def _follows(self, goal: Node) -> bool:
        match goal:
            case tree.Apply("!=", (tree.Number(left), tree.Number(right))):
                return left != right
        return self._logic.follows(goal, self.facts, self._chosen)


class Proof:
    """The steps so far. A fact is a comparison of symbolic arrays, and holds at every index."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._known = Knowledge()

    def assume(self, description: str, *facts: Any) -> None:
        """Take hypotheses. They must have an example, or anything would follow."""
        self._take(description, facts)
        self._note(description, Reason.ASSUMED, *facts)

    @contextmanager
    def case(self, description: str, *facts: Any) -> Iterator[None]:
        """Take hypotheses for one block. All that is derived in it is forgotten at its end."""
        with self._known.scope(description):
            self.assume(description, *facts)
            self.steps[-1] = replace(self.steps[-1], depth=self._known.depth - 1)
            yield

    @contextmanager
    def recall(self, description: str) -> Iterator[None]:
        """Check again an argument that another claim spells out, and show only its conclusion."""
        start = len(self.steps)
        yield
        if any(step.reason in _UNCHECKED for step in self.steps[start:]):
            raise self._known.refusal(f'"{description}" would hide an unchecked step')
        if len(self.steps) == start:
            raise self._known.refusal(f'"{description}" states nothing')
        self.steps[start:] = [replace(self.steps[-1], description=description, continues=False)]

    @contextmanager
    def induction(self, description: str, fact: Any, number: Array, *free: Array) -> Iterator[None]:
        """Prove a fact for every whole `number`, and for all values of the unknowns `free`.

        It must already follow for 0. The block has it for `number`, with any values of `free`, and
        must lead to it for the next number. It may assume nothing more.
        """
        known, unknowns = self._known, [symbol_of(each) for each in (number, *free)]
        if number.shape or [each.kind for each in unknowns] != ["whole"] + ["real"] * len(free):
            raise known.refusal(f'"{description}" needs one whole number, and then real unknowns')
        bound = {each for hypothesis in known.given for each in tree.unknowns(hypothesis)}
        if bound & set(map(tree.identity_of, unknowns)):
            raise known.refusal(f'"{description}" is about an unknown that a hypothesis restricts')
        self.show("The induction starts at 0.", substituted(fact, number, as_array(0)))
        with known.scope(description):
            known.take(description, fact)
            known.laws.append(Law(fact, free))
            self._note(description, Reason.ASSUMED, fact)
            self.steps[-1] = replace(self.steps[-1], depth=known.depth - 1)
            hypotheses = len(known.given)
            yield
            if len(known.given) != hypotheses:
                raise known.refusal(f'the step of "{description}" takes more than its hypothesis')
            self.show("So it holds for the next number.", substituted(fact, number, number + 1))
        known.laws.append(Law(fact, (number, *free)))
        self._record("By induction it holds for every number.", Reason.INDUCTION, fact)

    def special_case(self, description: str, fact: Any, unknown: Array, value: Array) -> None:
        """Put a value into a fact that an induction has for all values of this unknown."""
        laws = (law for law in self._known.laws if law.fact is fact)
        if not any(each is unknown for law in laws for each in law.unknowns):
            raise self._known.refusal(f'"{description}" needs the fact for all values')
        if symbol_of(unknown).kind == "whole" and symbol_of(value).kind != "whole":
            raise self._known.refusal(f'"{description}" needs a whole number')
        special = substituted(fact, unknown, value)
        self._known.defined(description, special)
        self._record(description, Reason.SPECIAL_CASE, special)

    def let(self, description: str, name: str, value: Array) -> Any:
        """Give an expression a short name to print under."""
        self._known.defined(description, value)
        self._note(description, Reason.DEFINED, named(name, value) == value)
        return named(name, value)

    def any_place(self, letter: str, axis: Axis) -> Index:
        """An index that stays the same from step to step, so that hypotheses can be about it."""
        return self._known.choose(letter, axis)

    def attained(self, description: str, letter: str, extreme: Extreme) -> Index:
        """Name a place at which a minimum, or an argmax, is attained."""
        self._known.defined(description, extreme.values)
        place = self.any_place(letter, extreme.axis)
        value = extreme.values[place]
        least = extreme == value, value <= extreme.values
        facts = least if extreme.op == "min" else (value >= extreme.values,)
        for fact in facts:
            self._known.take(description, fact)
        self._note(description, Reason.DEFINED, *facts)
        return place

    def show(self, description: str, *facts: Any) -> None:
        """Derive facts, by algebra alone or from the earlier steps."""
        reasons = {self._known.derive(description, fact) for fact in facts}
        self._record(description, Reason.Z3 if Reason.Z3 in reasons else Reason.ALGEBRA, *facts)

    def chain(self, start: Array, *links: tuple[str, Any]) -> None:
        """Rewrite an expression, one equality after another."""
        for number, (description, value) in enumerate(links):
            self.show(description, start == value)
            self.steps[-1] = replace(self.steps[-1], continues=number > 0)
            start = as_array(value)

    def add_up(self, description: str, fact: Any) -> None:
        """Derive an =, <= or >= at each index, and sum both of its sides."""
        self._known.derive(description, fact)
        op = fact.entry(*fact.arbitrary_place()).op
        if op not in ("==", "<=", ">="):
            raise self._known.refusal(f"a statement with {op} cannot be summed")
        left = Array(fact.shape, lambda *at: fact.entry(*at).args[0])
        right = Array(fact.shape, lambda *at: fact.entry(*at).args[1])
        self._record(description, Reason.SUMMED, elementwise(op, left.sum(), right.sum()))
        self._known.facts.append(fact)

    def squares(self, description: str, *arrays: Array) -> None:
        """The sum of the squares of an array's entries is not negative."""
        for array in arrays:
            self._known.defined(description, array.sum())
        self._record(description, Reason.SUMMED, *((a * a).sum() >= 0 for a in arrays))

    def cauchy_schwarz(self, u: Array, v: Array) -> None:
        """Show that (u·v)² ≤ |u|² |v|², for any two vectors."""
        crossed = u[:, None] * v[None, :] - v[:, None] * u[None, :]
        self.squares("Squared lengths are not negative.", u, v)
        self.squares("Nor is this sum of squares, over all pairs of coordinates.", crossed)
        self.show("Multiply it out, and halve it.", (u @ v) ** 2 <= (u @ u) * (v @ v))

    def zero_length(self, description: str, vector: Array) -> None:
        """Derive that a vector's squared length is zero, and so that the vector is."""
        with self.recall(description):
            self.below_total(description, vector**2)
            self.show(description, vector == 0)

    def below_total(self, description: str, terms: Array, *, by_column: bool = False) -> None:
        """Derive that no term is negative, and so that none exceeds the total, or its column's."""
        total = terms.sum(axis=0) if by_column else terms.sum()
        self._known.derive(description, terms >= 0)
        self._record(description, Reason.SUMMED, terms >= 0, terms <= total)
        self._known.facts.append(total >= 0)

    def computed(self, description: str, holds: object) -> None:
        """A fact about one data set, found in exact arithmetic."""
        if not (isinstance(holds, bool | np.bool_) and holds):
            raise self._known.refusal(f'"{description}" is false')
        self._note(description, Reason.COMPUTED)

    def cite(self, description: str, *facts: Any) -> None:
        """Take a theorem on trust. The claim is then `cited`, not `proved`."""
        self._take(description, facts, cited=True)
        self._note(description, Reason.CITED, *facts)

    def finish(self) -> None:
        """Refuse a proof that went on after a refusal, or that ends inside a case."""
        if self._known.depth:
            self._known.refusal("the proof ends inside a case")
        if self._known.failure:
            raise self._known.failure

    def _take(self, description: str, facts: tuple[Array, ...], cited: bool = False) -> None:
        for fact in facts:
            self._known.take(description, fact)
            if not (cited or is_algebraic(self._known.given[-1])):
                raise self._known.refusal(f'"{description}" is not algebraic, so has no example')
        self._known.require_example(description)

    def _record(self, description: str, reason: Reason, *facts: Array) -> None:
        if not facts:
            raise self._known.refusal(f'"{description}" states nothing')
        self._note(description, reason, *facts)
        self._known.facts += facts

    def _note(self, description: str, reason: Reason, *facts: Array) -> None:
        entries = tuple(fact.entry(*fact.arbitrary_place()) for fact in facts)
        statements = tuple(map(printing.statement, entries))
        depth, given = self._known.depth, tuple(self._known.given)
        self.steps.append(Step(description, reason, statements, False, depth, entries, given))
