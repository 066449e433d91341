"""The rules by which a proof is written. Each either checks its step or marks it as unchecked."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import cast

import numpy as np

from refsvm._study.symbolic import arrays, printing, tree
from refsvm._study.symbolic.arrays import Array, Extreme, Operand, as_array, substituted, symbol_of
from refsvm._study.symbolic.logic import Logic, has_example, is_algebraic, side_conditions
from refsvm._study.symbolic.normal_form import same_value
from refsvm._study.symbolic.tree import Axis, Index, Node


class StepFailed(Exception):
    """A step does not follow from the steps before it."""


class Reason(Enum):
    """Why a step holds."""

    ASSUMED = auto()  # It is a hypothesis.
    DEFINED = auto()  # It gives a name to an expression or to a point.
    ALGEBRA = auto()  # Both sides have the same normal form in SymPy.
    Z3 = auto()  # Z3 derives it from earlier steps.
    SUMMED = auto()  # Z3 derives it for each term, and the terms are added up.
    INDUCTION = auto()  # It holds for 0, and passes from each whole number to the next.
    SPECIAL_CASE = auto()  # A value is put into a fact that holds for all values.
    COMPUTED = auto()  # Exact arithmetic shows it on one data set.
    CITED = auto()  # It is a theorem that is taken on trust.


@dataclass(frozen=True)
class Step:
    """One move of a proof, in plain words, with the facts that it yields, if any."""

    description: str
    reason: Reason
    facts: tuple[Node, ...]
    given: tuple[Node, ...]
    """The hypotheses in force."""
    depth: int
    """It is 1 inside a case. The step before those states the hypothesis that ends with them."""
    continues: bool = False
    """Whether it is a link in a chain: its left side is the right side of the step before."""


class Proof:
    """The steps so far. A fact is a comparison of symbolic arrays, and holds at every index."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._facts: list[Array] = []
        # The facts that do not follow from the others are hypotheses, and what defines a place.
        self._given: list[Node] = []
        # A law is a fact that is known for all values of the unknowns that are listed beside it.
        self._laws: list[tuple[Array, Sequence[Array]]] = []
        self._settled: list[Node] = []  # These side conditions need not be derived again.
        self._chosen: list[Index] = []
        self._depth = 0
        self._logic = Logic()
        self._failure: StepFailed | None = None

    def assume(self, description: str, *facts: Array) -> None:
        """Take hypotheses. They must have an example, or anything would follow."""
        for fact in facts:
            if not is_algebraic(self._take(description, fact)):
                raise self._refusal(f'"{description}" is not algebraic, so has no example')
        self._require_example(description)
        self._note(description, Reason.ASSUMED, *facts)

    def cite(self, description: str, *facts: Array) -> None:
        """Take a theorem on trust. The claim is then `cited`, not `proved`."""
        for fact in facts:
            self._take(description, fact)
        self._require_example(description)
        self._note(description, Reason.CITED, *facts)

    def computed(self, description: str, holds: object) -> None:
        """A fact about one data set, found in exact arithmetic."""
        if not (isinstance(holds, bool | np.bool_) and holds):
            raise self._refusal(f'"{description}" is false')
        self._note(description, Reason.COMPUTED)

    def let(self, description: str, name: str, value: Array) -> Array:
        """Give an expression a short name to print under."""
        self._defined(description, value)
        named = arrays.named(name, value)
        self._note(description, Reason.DEFINED, named == value)
        return named

    def any_place(self, letter: str, axis: Axis | None) -> Index:
        """An index that stays the same from step to step, so that hypotheses can be about it."""
        if axis is None or axis.parts:
            raise self._refusal(
                f"{letter} needs a plain axis: take each part of a stack on its own"
            )
        if not (len(letter) == 1 and letter.isalpha()):
            raise self._refusal(f"an index is one letter, not {letter!r}")
        if letter in axis.letters or any(index.name == letter for index in self._chosen):
            raise self._refusal(f"the index {letter} is already in use")
        self._chosen.append(Index(axis, letter))
        return self._chosen[-1]

    def attained(self, description: str, letter: str, extreme: Extreme) -> Index:
        """Name a place at which a minimum, or an argmax, is attained."""
        self._defined(description, extreme.values)
        place = self.any_place(letter, extreme.axis)
        value = extreme.values[place]
        least = extreme == value, value <= extreme.values
        facts = least if extreme.op == "min" else (value >= extreme.values,)
        for fact in facts:
            self._take(description, fact)
        self._note(description, Reason.DEFINED, *facts)
        return place

    def show(self, description: str, *facts: Array) -> None:
        """Derive facts, by algebra alone or from the earlier steps."""
        reasons = {self._derive(description, fact) for fact in facts}
        self._conclude(description, Reason.Z3 if Reason.Z3 in reasons else Reason.ALGEBRA, *facts)

    def chain(self, start: Array, *links: tuple[str, Operand]) -> None:
        """Rewrite an expression, one equality after another."""
        for number, (description, value) in enumerate(links):
            self.show(description, start == value)
            self.steps[-1] = replace(self.steps[-1], continues=number > 0)
            start = as_array(value)

    def add_up(self, description: str, fact: Array) -> None:
        """Derive an =, <= or >= at each index, and sum both of its sides."""
        self._derive(description, fact)
        op = cast(tree.Apply, fact.arbitrary_entry()).op
        if op not in ("==", "<=", ">="):
            raise self._refusal(f"a statement with {op} cannot be summed")
        left = Array(fact.shape, lambda *at: cast(tree.Apply, fact.entry(*at)).args[0])
        right = Array(fact.shape, lambda *at: cast(tree.Apply, fact.entry(*at)).args[1])
        self._conclude(description, Reason.SUMMED, arrays.elementwise(op, left.sum(), right.sum()))
        self._facts.append(fact)

    def squares(self, description: str, *values: Array) -> None:
        """The sum of the squares of an array's entries is not negative."""
        for each in values:
            self._defined(description, each.sum())
        self._conclude(description, Reason.SUMMED, *((each * each).sum() >= 0 for each in values))

    def below_total(self, description: str, terms: Array, *, by_column: bool = False) -> None:
        """Derive that no term is negative, and so that none exceeds the total, or its column's."""
        total = terms.sum(axis=0) if by_column else terms.sum()
        self._derive(description, terms >= 0)
        self._conclude(description, Reason.SUMMED, terms >= 0, terms <= total)
        self._facts.append(total >= 0)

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

    @contextmanager
    def recall(self, description: str) -> Iterator[None]:
        """Check again an argument that another claim spells out, and show only its conclusion."""
        start, unchecked = len(self.steps), (Reason.ASSUMED, Reason.CITED, Reason.COMPUTED)
        yield
        if any(step.reason in unchecked for step in self.steps[start:]):
            raise self._refusal(f'"{description}" would hide an unchecked step')
        if len(self.steps) == start:
            raise self._refusal(f'"{description}" states nothing')
        self.steps[start:] = [replace(self.steps[-1], description=description, continues=False)]

    @contextmanager
    def case(self, description: str, *facts: Array) -> Iterator[None]:
        """Take hypotheses for one block. All that is derived in it is forgotten at its end."""
        with self._scope(description):
            self.assume(description, *facts)
            self.steps[-1] = replace(self.steps[-1], depth=self._depth - 1)
            yield

    @contextmanager
    def induction(
        self, description: str, fact: Array, number: Array, *free: Array
    ) -> Iterator[None]:
        """Prove a fact for every whole `number`, and for all values of the unknowns `free`.

        It must already follow for 0. The block has it for `number`, with any values of `free`, and
        must lead to it for the next number. It may assume nothing more.
        """
        unknowns = [symbol_of(each) for each in (number, *free)]
        if number.shape or [each.kind for each in unknowns] != ["whole"] + ["real"] * len(free):
            raise self._refusal(f'"{description}" needs one whole number, and then real unknowns')
        bound = {each for hypothesis in self._given for each in tree.unknowns(hypothesis)}
        if bound & set(map(tree.identity_of, unknowns)):
            raise self._refusal(f'"{description}" is about an unknown that a hypothesis restricts')
        self.show("The induction starts at 0.", substituted(fact, number, as_array(0)))
        with self._scope(description):
            self._take(description, fact)
            self._laws.append((fact, free))
            self._note(description, Reason.ASSUMED, fact)
            self.steps[-1] = replace(self.steps[-1], depth=self._depth - 1)
            hypotheses = len(self._given)
            yield
            if len(self._given) != hypotheses:
                raise self._refusal(f'the step of "{description}" takes more than its hypothesis')
            self.show("So it holds for the next number.", substituted(fact, number, number + 1))
        self._laws.append((fact, (number, *free)))
        self._conclude("By induction it holds for every number.", Reason.INDUCTION, fact)

    def special_case(self, description: str, fact: Array, unknown: Array, value: Array) -> None:
        """Put a value into a fact that an induction has for all values of this unknown."""
        if not any(law is fact and each is unknown for law, free in self._laws for each in free):
            raise self._refusal(f'"{description}" needs the fact for all values')
        if symbol_of(unknown).kind == "whole" and symbol_of(value).kind != "whole":
            raise self._refusal(f'"{description}" needs a whole number')
        special = substituted(fact, unknown, value)
        self._defined(description, special)
        self._conclude(description, Reason.SPECIAL_CASE, special)

    def finish(self) -> None:
        """Refuse a proof that went on after a refusal, or that ends inside a case."""
        if self._depth:
            self._refusal("the proof ends inside a case")
        if self._failure:
            raise self._failure

    def _refusal(self, reason: str) -> StepFailed:
        """The error to raise. The first is kept, so that catching it cannot save the proof."""
        error = StepFailed(reason)
        self._failure = self._failure or error
        return error

    @contextmanager
    def _scope(self, description: str) -> Iterator[None]:
        """Forget at the end of a block all that came to be known in it, however it ends."""
        known: tuple[list, ...] = self._facts, self._given, self._laws, self._settled
        lengths, depth = list(map(len, known)), self._depth
        self._depth += 1
        finished = False
        try:
            yield
            finished = self._depth == depth + 1
        finally:
            for each, length in zip(known, lengths, strict=True):
                del each[length:]
            self._depth = depth
            self._logic = Logic()  # The old one has noted facts about the functions that it met.
            if not finished:
                self._refusal(f'"{description}" is left before its end')

    def _defined(self, description: str, array: Array) -> Node:
        """The array's entry at an arbitrary place, once it is sure to have a value there."""
        entry = array.arbitrary_entry()
        if set(tree.free_indices(array.sum().entry())) - set(self._chosen):
            raise self._refusal(f'"{description}" has an index that no step chose')
        if not tree.is_well_sorted(entry):
            raise self._refusal(f'"{description}" takes a statement for a number, or the reverse')
        for condition in map(tree.renumbered, side_conditions(entry)):
            if condition in self._settled:
                continue
            if not self._logic.follows(condition, self._facts, self._chosen):
                raise self._refusal(
                    f'"{description}" may divide by 0 or leave a function\'s domain'
                )
            self._settled.append(condition)
        return entry

    def _take(self, description: str, fact: Array) -> Node:
        """Add a fact that does not follow from the others, and return its entry."""
        self._given.append(self._defined(description, fact))
        self._facts.append(fact)
        return self._given[-1]

    def _require_example(self, description: str) -> None:
        if not has_example(self._logic, self._given):
            raise self._refusal(
                f'at "{description}" the hypotheses may contradict each other: Z3 found no example'
            )

    def _derive(self, description: str, fact: Array) -> Reason:
        """Why the fact holds. If it cannot be shown to, the step is refused."""
        goal = self._defined(description, fact)
        if isinstance(goal, tree.Apply) and goal.op == "==" and same_value(*goal.args):
            return Reason.ALGEBRA
        if self._logic.follows(goal, self._facts, self._chosen):
            return Reason.Z3
        raise self._refusal(f'"{description}" does not give {printing.statement(goal).text}')

    def _conclude(self, description: str, reason: Reason, *facts: Array) -> None:
        """Record a step whose facts later steps may use."""
        if not facts:
            raise self._refusal(f'"{description}" states nothing')
        self._note(description, reason, *facts)
        self._facts += facts

    def _note(self, description: str, reason: Reason, *facts: Array) -> None:
        entries = tuple(fact.arbitrary_entry() for fact in facts)
        if not all(isinstance(each, tree.Apply) and tree.is_statement(each) for each in entries):
            raise self._refusal("a step must state a relation, not a value")
        self.steps.append(Step(description, reason, entries, tuple(self._given), self._depth))
