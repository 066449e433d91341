"""Each step of each proof is evaluated on random exact numbers, with its sums written out.

Random numbers seldom meet an equation among the hypotheses, so Z3 mends a few of them. It is not
believed: the hypotheses are evaluated too, and no step may be left without numbers that meet them.
"""

import itertools
import math
import operator
import random
from dataclasses import replace
from fractions import Fraction

import flint
import pytest
import z3

from refsvm._study.symbolic import tree
from refsvm._study.symbolic.logic import (
    SIZES,
    Logic,
    Size,
    chosen_indices,
    conditions,
    is_algebraic,
)

pytestmark = pytest.mark.slow

CLOSE = Fraction(1, 2**100)  # irrational values are fractions that are good to 2^-200
POOLS = {
    "real": [Fraction(k, 2) for k in (-5, -3, -2, -1, 0, 1, 2, 3, 4, 7)],
    "sign": [Fraction(-1), Fraction(1)],
    "whole": [Fraction(k) for k in range(4)],
}


def irrational(name):
    def function(t):
        with flint.ctx.workprec(300):
            ball = getattr(flint.arb(flint.fmpq(t.numerator, t.denominator)), name)()
        mantissa, exponent = ball.mid().man_exp()
        return int(mantissa) * Fraction(2) ** int(exponent)

    return function


OPERATIONS = {
    **tree.ARITHMETIC,
    **{name: irrational(name) for name in ("exp", "log", "sqrt")},
    "**": lambda t, k: t ** int(k),
    "factorial": lambda k: Fraction(math.factorial(int(k))),
    "neg": operator.neg,
    "abs": abs,
    "positive_part": lambda t: max(t, Fraction(0)),
    "sign": lambda t: Fraction((t > CLOSE) - (t < -CLOSE)),
    "==": lambda s, t: abs(s - t) <= CLOSE,
    "!=": lambda s, t: abs(s - t) > CLOSE,
    "<=": lambda s, t: s - t <= CLOSE,
    "<": lambda s, t: t - s > CLOSE,
    ">=": lambda s, t: t - s <= CLOSE,
    ">": lambda s, t: s - t > CLOSE,
    "and": operator.and_,
    "or": operator.or_,
    "implies": operator.le,
    "iff": operator.eq,
}


class World:
    """A size, and a number for each entry of each unknown: drawn when it is first needed."""

    def __init__(self, size, draw):
        self.size, self.draw, self.numbers = size, draw, {}

    def number(self, symbol, at):
        key = tree.identity_of(symbol), tuple(at)
        if key not in self.numbers:
            self.numbers[key] = self.draw.choice(POOLS[symbol.kind])
        return self.numbers[key]

    def value(self, node, at):
        match node:
            case tree.Number(value):
                return value
            case tree.Symbol(indices=indices):
                return self.number(node, (at[index] for index in indices))
            case tree.Named(value=inner):
                return self.value(inner, at)
            case tree.Apply(op, args):
                return OPERATIONS[op](*(self.value(arg, at) for arg in args))
        terms = (self.value(node.body, at | place) for place in self.places([node.index]))
        return {"sum": sum, "min": min}[node.op](terms)

    def places(self, indices):
        ranges = (range(self.size.of(index.axis)) for index in indices)
        return [dict(zip(indices, at, strict=True)) for at in itertools.product(*ranges)]

    def holds(self, fact, chosen):
        everywhere = self.places([k for k in tree.free_indices(fact) if k not in chosen])
        return all(self.value(fact, chosen | at) for at in everywhere)

    def mend(self, hypotheses, chosen):
        """Keep as many of the random numbers as the hypotheses allow. False if they allow none."""
        logic = Logic()
        at = {index: tree.Index(index.axis, str(place)) for index, place in chosen.items()}
        stated = conditions([each for each in hypotheses if is_algebraic(each)], self.size, at)
        parts = (part for each in stated for part in tree.walk(each))
        entries = dict.fromkeys(part for part in parts if isinstance(part, tree.Symbol))
        where = {entry: tuple(int(k.name) for k in entry.indices) for entry in entries}
        pins = [tree.Apply("==", (e, tree.Number(self.number(e, where[e])))) for e in entries]
        self.draw.shuffle(pins)
        while (model := logic.example([*stated, *pins])) is None:
            if not pins:
                return False
            del pins[len(pins) * 2 // 3 :]
        for entry in entries:
            found = model(entry)
            found = found.approx(70) if z3.is_algebraic_value(found) else found
            self.numbers[tree.identity_of(entry), where[entry]] = Fraction(found.as_string())
        return True


def example(hypotheses, draw):
    for size in (Size(2, 2), *SIZES):
        world = World(size, draw)
        placements = world.places(chosen_indices(hypotheses))
        for chosen in draw.sample(placements, len(placements)):
            if world.mend(hypotheses, chosen):
                return world, chosen
    raise AssertionError("the hypotheses have no example")


def false_steps(claim, seed):
    """Later steps have more hypotheses, so their numbers are tried on the earlier ones too."""
    draw, world, met = random.Random(f"{claim.id} {seed}"), None, ()
    for step in reversed([step for step in claim.steps if step.facts]):
        if world is None or step.given != met[: len(step.given)]:
            (world, chosen), met = example(step.given, draw), step.given
            assert all(world.holds(each, chosen) for each in met), step.description
        if not all(world.holds(fact, chosen) for fact in step.facts):
            yield step.description


def test_every_step_holds_on_random_numbers(claims):
    found = {id: list(false_steps(claim, seed=0)) for id, claim in claims.items()}
    assert {id: steps for id, steps in found.items() if steps} == {}


def test_a_false_step_under_an_equation_would_be_found(claims):
    claim = claims["weak-duality"]
    last = claim.steps[-1]
    (fact,) = last.facts
    forged = replace(last, facts=(tree.Apply(">=", fact.args),))
    assert list(false_steps(replace(claim, steps=(forged,)), seed=0)) == [last.description]
