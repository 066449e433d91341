"""The few operations that the equations do not define, such as exp and the minimum.

Each has one version for symbols, which the proofs run, and others for numbers, which users run.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial

import flint
import numpy as np

from refsvm import equations as eq
from refsvm._study.proof import Proof
from refsvm._study.prove import claim
from refsvm._study.symbolic.arrays import as_array, symbol
from refsvm._study.symbolic.logic import Logic
from refsvm._study.symbolic.normal_form import normal_form
from refsvm._study.symbolic.notation import POINTS
from refsvm.equations import _arithmetic as primitives
from refsvm.equations._arithmetic import Result

Kind = Callable[[Fraction], Result]
Primitive = Callable[[Result], Result]

SHARES = Fraction(1, 4), Fraction(4, 9)
POSITIVE = (*SHARES, Fraction(1), Fraction(9, 4))
ANY = (*POSITIVE, Fraction(0), Fraction(-3, 2))
RATIONAL: dict[str, tuple[Primitive, tuple[Fraction, ...]]] = {
    "the positive part": (primitives.positive_part, ANY),
    "the sign": (primitives.sign, ANY),
    "the square root": (primitives.sqrt, POSITIVE),
    "the cube": (partial(primitives.whole_power, exponent=3), ANY),
}
IRRATIONAL: dict[str, tuple[Primitive, tuple[Fraction, ...]]] = {
    "exp": (primitives.exp, ANY),
    "log": (primitives.log, POSITIVE),
    "the root of a number that is no square": (primitives.sqrt, (Fraction(2),)),
    "softplus": (primitives.softplus, ANY),
    "-p log p": (primitives.information, SHARES),
    "the entropy": (primitives.entropy, SHARES),
}


def ball(t: Fraction) -> flint.arb:
    return flint.arb(t.numerator) / t.denominator


ROUNDED: list[Kind] = [float, ball]
EVERY_KIND: list[Kind] = [*ROUNDED, Fraction]


def meaning(primitive: Primitive, t: Fraction) -> float:
    """The value that the proofs give it: SymPy's, or Z3's where SymPy is told nothing of it."""
    node = primitive(as_array(t)).entry()
    if (value := normal_form(node)).is_number:
        return float(value)
    model = Logic().example([])
    assert model is not None
    return float(model(node).as_fraction())


def agreements(
    primitive: Primitive, points: tuple[Fraction, ...], kinds: list[Kind]
) -> Iterator[bool]:
    """One for each point, as each kind of number, alone and in an array."""
    meanings = [meaning(primitive, t) for t in points]
    for kind in kinds:
        numbers = [kind(t) for t in points]
        for values in (map(primitive, numbers), primitive(np.array(numbers))):
            for value, meant in zip(values, meanings, strict=True):
                yield math.isclose(value, meant, rel_tol=1e-14)


@claim(3, 4, topic="general-form")
def primitives_mean_the_same_on_numbers(p: Proof) -> None:
    """Floats, fractions and Arb balls get the same min, argmax, sign, root, exp and log as symbols.

    So what is proved of an equation on symbols is also true of it on numbers.
    """
    for table, kinds in ((RATIONAL, EVERY_KIND), (IRRATIONAL, ROUNDED)):
        for name, (primitive, points) in table.items():
            holds = all(agreements(primitive, points, kinds))
            p.computed(f"On sample numbers, {name} has the value that the proofs give it.", holds)
    z = symbol("z")
    p.show("On symbols, a power is a product.", primitives.whole_power(z, 3) == z * z * z)
    cube, ends = primitives.whole_power(flint.arb(0, 2), 3), primitives.entropy(np.array([0.0, 1]))
    p.computed("The cube of the ball from -2 to 2 holds 8.", cube.is_finite() and cube.contains(8))
    p.computed("In floats, the entropy of 0 and of 1 is its limit, 0.", not ends.any())

    v = symbol("v", POINTS)
    least = p.let("On symbols, take the minimum of any vector.", "m", primitives.smallest(v))
    s = p.attained("Let it be at s.", "s", primitives.smallest(v))
    t = p.attained("Let the argmax be t.", "t", primitives.place_of_largest(v))
    p.show("They are a least entry, and the place of a largest.", least == v[s], least <= v)
    p.show("So every entry is between those two.", (v[s] <= v) & (v <= v[t]))
    for kind in ROUNDED:
        (found,) = primitives.log_sum_exp(np.array([[kind(t)] for t in ANY]))
        holds = math.isclose(found, math.log(sum(map(math.exp, ANY))), rel_tol=1e-14)
        p.computed(f"For {kind.__name__}s, log-sum-exp is what its name says.", holds)
    for kind in EVERY_KIND:
        values = np.array([kind(Fraction(k)) for k in (2, 5, -1, 3)])
        found = primitives.smallest(values), primitives.place_of_largest(values)
        closest = eq.smallest_distance(values[:1], 0, values[:, None], np.ones(4, int))
        p.computed(
            f"As {kind.__name__.lower()}s, 2, 5, -1 and 3 have the minimum -1, in (3) too, and "
            "the largest is the second.",
            found == (-1, 1) and isinstance(found[1], int) and bool(closest == -1),
        )
