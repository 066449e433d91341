"""The rules by which a proof is written. Each either checks its step or marks it as unchecked."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from refsvm._study.claims import Reason, Step
from refsvm._study.symbolic import printing, tree
from refsvm._study.symbolic.arrays import Array, Extreme, as_array, elementwise, named
from refsvm._study.symbolic.logic import Logic, side_conditions
from refsvm._study.symbolic.normal_form import same_value
from refsvm._study.symbolic.tree import Axis, Index, Node


class StepFailed(Exception):
    """A step does not follow from the steps before it."""


class Proof:
    """The steps so far, and the facts that they have established.

    A fact is a comparison of symbolic arrays, and holds at every index.
    """

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._facts: list[Array] = []
        self._chosen: list[Index] = []
        self._depth = 0
        self._logic = Logic()

    def assume(self, description: str, *facts: Any) -> None:
        """Take hypotheses. They must not contradict what is known, or anything would follow."""
        self._record(description, Reason.ASSUMED, *facts)
        places = [index for fact in self._facts for index in _generic(fact)]
        if self._logic.contradictory(self._facts, [*places, *self._chosen]):
            raise StepFailed(f'the hypotheses contradict each other at "{description}"')

    @contextmanager
    def case(self, description: str, *facts: Any) -> Iterator[None]:
        """Take hypotheses for one block. All that is derived in it is forgotten at its end."""
        known = len(self._facts)
        self.assume(description, *facts)
        self._depth += 1
        yield
        self._depth -= 1
        del self._facts[known:]

    @contextmanager
    def recall(self, description: str) -> Iterator[None]:
        """Check again an argument that another claim spells out, and show only its conclusion."""
        start = len(self.steps)
        yield
        if any(s.reason in (Reason.ASSUMED, Reason.CITED) for s in self.steps[start:]):
            raise StepFailed(f'"{description}" would hide an unchecked step')
        self.steps[start:] = [replace(self.steps[-1], description=description, continues=False)]

    def let(self, description: str, name: str, value: Array) -> Any:
        """Give an expression a short name to print under."""
        self._note(description, Reason.DEFINED, named(name, value) == value)
        return named(name, value)

    def any_place(self, letter: str, axis: Axis) -> Index:
        """An index that stays the same from step to step, so that hypotheses can be about it."""
        if letter in axis.letters or any(index.name == letter for index in self._chosen):
            raise StepFailed(f"the index {letter} is already in use")
        self._chosen.append(Index(axis, letter))
        return self._chosen[-1]

    def attained(self, description: str, letter: str, extreme: Extreme) -> Index:
        """Name a place at which a minimum, or an argmax, is attained."""
        place = self.any_place(letter, extreme.axis)
        value = extreme.values[place]
        if extreme.op == "min":
            self._record(description, Reason.DEFINED, extreme == value, value <= extreme.values)
        else:
            self._record(description, Reason.DEFINED, value >= extreme.values)
        return place

    def show(self, description: str, *facts: Any) -> None:
        """Derive facts, by algebra alone or from the earlier steps."""
        reasons = {self._derive(description, fact) for fact in facts}
        self._record(description, Reason.Z3 if Reason.Z3 in reasons else Reason.ALGEBRA, *facts)

    def chain(self, start: Array, *links: tuple[str, Any]) -> None:
        """Rewrite an expression, one equality after another."""
        for number, (description, value) in enumerate(links):
            self.show(description, start == value)
            self.steps[-1] = replace(self.steps[-1], continues=number > 0)
            start = as_array(value)

    def add_up(self, description: str, fact: Any) -> None:
        """Derive an =, <= or >= at each index, and sum both of its sides."""
        self._derive(description, fact)
        self._record(description, Reason.SUMMED, _summed(fact))
        self._facts.append(fact)

    def squares(self, description: str, *arrays: Array) -> None:
        """The sum of the squares of an array's entries is not negative."""
        self._record(description, Reason.SUMMED, *((a * a).sum() >= 0 for a in arrays))

    def zero_length(self, description: str, vector: Array) -> None:
        """Derive that a vector's squared length is zero, and so that the vector is."""
        with self.recall(description):
            self.below_total(description, vector**2)
            self.show(description, vector == 0)

    def below_total(self, description: str, terms: Array) -> None:
        """Derive that no term is negative, and so that none exceeds the total."""
        self._derive(description, terms >= 0)
        self._record(description, Reason.SUMMED, terms >= 0, terms <= terms.sum())
        self._facts.append(terms.sum() >= 0)

    def computed(self, description: str, holds: object) -> None:
        """A fact about one data set, found in exact arithmetic."""
        if not holds:
            raise StepFailed(f'"{description}" is false')
        self._note(description, Reason.COMPUTED)

    def cite(self, description: str, *facts: Any) -> None:
        """Take a theorem on trust. The claim is then `cited`, not `proved`."""
        self.assume(description, *facts)
        self.steps[-1] = replace(self.steps[-1], reason=Reason.CITED)

    def _derive(self, description: str, fact: Array) -> Reason:
        goal = fact.entry(*_generic(fact))
        for condition in side_conditions(goal):
            if not self._follows(condition):
                raise StepFailed(
                    f'"{description}" divides by 0, or leaves the domain of a function'
                )
        if isinstance(goal, tree.Apply) and goal.op == "==" and same_value(*goal.args):
            return Reason.ALGEBRA
        if self._follows(goal):
            return Reason.Z3
        raise StepFailed(f'"{description}" does not give {printing.statement(goal).text}')

    def _follows(self, goal: Node) -> bool:
        match goal:
            case tree.Apply("!=", (tree.Number(left), tree.Number(right))):
                return left != right
        return self._logic.follows(goal, self._facts, self._chosen)

    def _record(self, description: str, reason: Reason, *facts: Array) -> None:
        self._note(description, reason, *facts)
        self._facts += facts

    def _note(self, description: str, reason: Reason, *facts: Array) -> None:
        statements = tuple(printing.statement(fact.entry(*_generic(fact))) for fact in facts)
        self.steps.append(Step(description, reason, statements, depth=self._depth))


def _generic(fact: Array) -> list[Index]:
    """An arbitrary index for each axis, all different: i, then j."""
    seen: Counter[Axis] = Counter()
    indices = []
    for axis in fact.shape:
        if axis is None or axis.parts:
            raise ValueError("shape mismatch: a fact needs plain axes")
        indices.append(Index(axis, axis.letters[seen[axis]]))
        seen[axis] += 1
    return indices


def _summed(fact: Any) -> Array:
    op = fact.entry(*_generic(fact)).op
    if op not in ("==", "<=", ">="):
        raise StepFailed(f"a statement with {op} cannot be summed")
    left = Array(fact.shape, lambda *at: fact.entry(*at).args[0])
    right = Array(fact.shape, lambda *at: fact.entry(*at).args[1])
    return elementwise(op, left.sum(), right.sum())
