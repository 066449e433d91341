"""The rules by which a proof is written. Each either checks its step or marks it as unchecked."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from refsvm._study.claims import Reason, Step
from refsvm._study.knowledge import Knowledge, Law, StepFailed
from refsvm._study.symbolic import printing, tree
from refsvm._study.symbolic.arrays import Array, Extreme, as_array, elementwise, named
from refsvm._study.symbolic.examples import is_algebraic
from refsvm._study.symbolic.rewriting import substituted, symbol_of
from refsvm._study.symbolic.tree import Axis, Index

__all__ = ["Proof", "StepFailed"]

_UNCHECKED = Reason.ASSUMED, Reason.CITED, Reason.COMPUTED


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
