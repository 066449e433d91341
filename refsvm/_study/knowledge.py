"""What a proof knows so far. Nothing gets in unless it is defined at every index."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from refsvm._study.claims import Reason
from refsvm._study.symbolic import printing, tree
from refsvm._study.symbolic.arrays import Array
from refsvm._study.symbolic.examples import has_example
from refsvm._study.symbolic.logic import Logic, side_conditions
from refsvm._study.symbolic.normal_form import same_value
from refsvm._study.symbolic.tree import Axis, Index, Node


class StepFailed(Exception):
    """A step does not follow from the steps before it."""


class Law(NamedTuple):
    """A fact that is known for every value of some of its unknowns."""

    fact: Array
    unknowns: Sequence[Array]


class Knowledge:
    """Facts, each a comparison of symbolic arrays that holds at every index.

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
