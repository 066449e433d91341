"""Exact numbers as Coq definitions, in the notation of Reading.v. No text of a user's gets in."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from flint import fmpq

from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Indices, Number, Numbers
from refsvm._trusted.arithmetic.bounds import OutOfReachError

DIGIT_BITS = 62

MAX_BITS = 20_000
"""The most bits in one number, once it is over the common denominator of its array."""

MAX_STEPS = 5 * 10**9
"""A step is a product of two bits. Coq takes about 10^8 of them in a second."""

STEPS_TO_READ_A_DIGIT = 20_000

STEPS_IN_AN_OPERATION = 1_000
"""An operation on two intervals takes so many steps for each digit of their precision."""

OPERATIONS_IN_EXP = 30
"""exp takes so many operations for each digit, since a longer result needs more of its series."""


class Question(NamedTuple):
    text: str
    """A Coq module that prints a `verdict`."""
    soundness: str
    """The module that proves what an acceptance means."""


class Written(NamedTuple):
    """A Coq term, and the length of its numbers."""

    text: str
    bits: int = 0

    def __str__(self) -> str:
        return self.text


class Script:
    """The definitions so far, and an estimate of the work that Coq will have with them."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.steps = 0

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise OutOfReachError(f"it would take over {MAX_STEPS:,} steps, the limit")

    def multiply(self, count: int, bits: int, other_bits: int) -> None:
        """Allow for so many products of numbers of these lengths, each added to a sum."""
        self.spend(count * (bits + 16) * (other_bits + 16))

    def enclose(self, operations: int, bits: int) -> None:
        """Allow for so many operations on intervals of this precision."""
        digits = 1 + bits // DIGIT_BITS
        self.spend(operations * digits**2 * STEPS_IN_AN_OPERATION // 2)

    def enclose_products(self, rows: int, used: int, each: int, vectors: int, bits: int) -> None:
        """Allow for half of a kernel's table, in the rows that are used, and for its products."""
        self.enclose(int(used * ((2 * rows - used) * each // 2 + 2 * rows * vectors)), bits)

    def asking(self, term: str, checker: str, soundness: str) -> Question:
        head = f"Require Import {checker} Reading.", "Open Scope uint63_scope."
        return Question("\n".join([*head, *self.lines, f"Eval vm_compute in {term}.\n"]), soundness)

    def define(self, term: str, kind: str) -> str:
        name = f"given{len(self.lines)}"
        self.lines.append(f"Definition {name} : {kind} := {term}.")
        return name

    def number(self, value: Number | fmpq) -> Written:
        below, (above,), bits = self._over_one_denominator([value])
        return Written(f"(fraction ({above}) ({below}))", bits)

    def optional(self, value: Number | fmpq | None) -> str:
        return "None" if value is None else f"(Some {self.number(value)})"

    def vector(self, values: Numbers) -> Written:
        below, above, bits = self._over_one_denominator(values.tolist())
        return Written(self.define(f"vector_of ({below}) {listed(above)}", "qvector"), bits)

    def matrix(self, values: Numbers) -> Written:
        below, above, bits = self._over_one_denominator(values.ravel().tolist())
        below, width = self.define(below, "integer"), values.shape[1]
        rows = (listed(above[k * width : (k + 1) * width]) for k in range(len(values)))
        names = [self.define(f"vector_of {below} {row}", "qvector") for row in rows]
        return Written(self.define(f"matrix_of {listed(names)}", "qmatrix"), bits)

    def indices(self, places: Indices) -> str:
        return self.define(f"indices_of {listed(map(str, places.tolist()))}", "nat -> nat")

    def _over_one_denominator(self, values: Iterable[Number | fmpq]) -> tuple[str, list[str], int]:
        """Coq adds such fractions without their denominators growing."""
        fractions, common = [exact.rational(value) for value in values], 1
        for denominator in {int(each.q) for each in fractions}:
            common = math.lcm(common, denominator)
            _require_short(common.bit_length())
        above = [int(each.p) * (common // int(each.q)) for each in fractions]
        bits = max(each.bit_length() for each in (common, *above))
        _require_short(bits)
        self.spend(len(above) * (1 + bits // DIGIT_BITS) * STEPS_TO_READ_A_DIGIT)
        return _integer(common), list(map(_integer, above)), bits


def listed(items: Iterable[str]) -> str:
    return f"[{'; '.join(items)}]"


def record(**fields: object) -> str:
    """An integer stands for a count."""
    shown = {name: f"{v}%nat" if isinstance(v, int) else v for name, v in fields.items()}
    return "{| " + "; ".join(f"{name} := {value}" for name, value in shown.items()) + " |}"


def _integer(value: int) -> str:
    places = range(0, value.bit_length(), DIGIT_BITS)
    digits = (str((abs(value) >> place) % 2**DIGIT_BITS) for place in places)
    return f"{'Minus' if value < 0 else 'Plus'} {listed(digits)}"


def _require_short(bits: int) -> None:
    if bits > MAX_BITS:
        raise OutOfReachError(f"a number needs over {MAX_BITS:,} bits, the limit")
