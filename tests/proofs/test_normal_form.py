"""The symbolic arrays and their normal form are trusted, so they are tested against NumPy.

A random program runs on symbols and on fractions. The normal form of the first result, with those
fractions put in and its sums written out, must be the second.
"""

import itertools
import math
import operator
import random
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from refsvm._study.symbolic.arrays import stack, symbol, tabulate
from refsvm._study.symbolic.normal_form import Entry, Opaque, Total, normal_form, same_value
from refsvm._study.symbolic.notation import FEATURES, POINTS, X, alpha, b, w, xi, y
from refsvm._study.symbolic.tree import Index
from refsvm.equations._arithmetic import positive_part, smallest

AXES = {"n": POINTS, "D": FEATURES}
LEAVES = {"": "bc", "n": "ay", "D": "wv", "nD": "X", "nn": "K"}
# For each shape, ways to build it: the shapes of the operands, and the operation.
RULES = {
    "": [
        (["n"], lambda a: a.sum()),
        (["nD"], lambda a: a.sum()),
        (["n", "n"], operator.matmul),
        (["D", "D"], operator.matmul),
        (["n"], smallest),
    ],
    "n": [
        (["nD", "D"], operator.matmul),
        (["nn", "n"], operator.matmul),
        (["n", "nn"], operator.matmul),
        (["nn"], lambda a: a.sum(axis=0)),
    ],
    "D": [(["n", "nD"], operator.matmul), (["nD"], lambda a: a.T.sum(axis=1))],
    "nD": [(["n", "D"], lambda a, c: a[:, None] * c), (["nn", "nD"], operator.matmul)],
    "nn": [
        (["nD", "nD"], lambda a, c: a @ c.T),
        (["nn"], lambda a: a.T),
        (["n", "n"], lambda a, c: a[:, None] - c[None, :]),
    ],
}
UNARY = [operator.neg, abs, positive_part, lambda a: a**2, lambda a: 1 - a / 2, lambda a: 1 * a + 0]
BINARY = [operator.add, operator.sub, operator.mul, lambda a, c: a / (1 + abs(c))]


def random_program(choose, shape, depth):
    if depth == 0:
        return operator.itemgetter(choose.choice(LEAVES[shape]))
    elementwise = [([shape], choose.choice(UNARY))]
    elementwise += [([shape, other], choose.choice(BINARY)) for other in (shape, "")]
    shapes, operation = choose.choice(choose.choice([elementwise, RULES[shape]]))
    operands = [
        random_program(choose, each, choose.randint(depth // 2, depth - 1)) for each in shapes
    ]
    return lambda values: operation(*(operand(values) for operand in operands))


def evaluate(expression, values, sizes, at):
    def inner(part, at=at):
        return evaluate(part, values, sizes, at)

    def terms(total):
        _, body, *indices = total.args
        places = itertools.product(*(range(sizes[index.name[0]]) for index in indices))
        return [inner(body, at | dict(zip(indices, place, strict=True))) for place in places]

    if isinstance(expression, Total):
        return sum(terms(expression))
    if isinstance(expression, Entry):
        name, *indices = expression.args
        if name.name.startswith("#"):
            return Fraction(sizes[name.name[1]])
        return np.asarray(values[name.name])[tuple(at[index] for index in indices)]
    if isinstance(expression, Opaque):
        name, arg = expression.args
        if name.name == "min":
            return min(terms(arg))
        return {"abs": abs, "positive_part": positive_part, "each": operator.pos}[name.name](
            inner(arg)
        )
    if expression.is_Rational:
        return Fraction(expression.p, expression.q)
    parts = [inner(arg) for arg in expression.args]
    return (
        parts[0] ** parts[1]
        if expression.is_Pow
        else (sum if expression.is_Add else math.prod)(parts)
    )


@settings(max_examples=5 * settings().max_examples)
@given(st.integers(0, 2**32), st.sampled_from(["", "n", "nn"]))
def test_the_normal_form_has_the_value_that_numpy_computes(seed, shape):
    choose = random.Random(seed)
    sizes = {"n": choose.randint(1, 3), "D": choose.randint(1, 2)}
    symbols, values = {}, {}
    for axes, name in ((axes, name) for axes, names in LEAVES.items() for name in names):
        symbols[name] = symbol(name, *map(AXES.get, axes), kind="sign" if name == "y" else "real")
        size = [sizes[axis] for axis in axes]
        pool = [-1, 1] if name == "y" else range(-9, 10)
        entries = [Fraction(choose.choice(pool)) for _ in range(math.prod(size))]
        values[name] = np.array(entries).reshape(size)[()]
    program = random_program(choose, shape, depth=3)
    letters = "ij"[: len(shape)]
    form = normal_form(program(symbols).entry(*(Index(POINTS, letter) for letter in letters)))
    for place, expected in np.ndenumerate(program(values)):
        at = {sympy.Symbol(f"n#{letter}"): k for letter, k in zip(letters, place, strict=True)}
        assert evaluate(form, values, sizes, at) == expected


def same(left, right):
    at = [Index(axis, letter) for axis, letter in zip(left.shape, "ij", strict=False)]
    return same_value(left.entry(*at), right.entry(*at))


K = symbol("K", POINTS, POINTS)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (alpha * y.sum() + alpha.sum(), (alpha * y).sum() + alpha.sum() + 0 * alpha),
        (alpha.sum() * xi.sum(), alpha @ xi),
        (alpha.sum() ** 2, (alpha**2).sum()),
        (alpha @ K @ xi, xi @ K @ alpha),
        (K, K.T),
        ((alpha + b).sum(), alpha.sum() + b),
        ((y * y).sum(), (w * 0 + 1).sum()),
        (abs(alpha).sum(), abs(alpha.sum())),
        (abs(K @ alpha).sum(), abs(alpha @ K).sum()),
        (smallest(alpha) + smallest(xi), smallest(alpha + xi)),
        (smallest(alpha), alpha.sum()),
        (alpha * alpha, alpha * 0 + 1),
    ],
)
def test_different_sums_are_not_confused(left, right):
    assert not same(left, right)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((alpha @ X) @ w, alpha @ (X @ w)),
        (alpha @ K @ xi, xi @ K.T @ alpha),
        ((alpha * y * y).sum(), alpha.sum()),
        (stack(alpha, b, w) @ stack(xi, 2, w), alpha @ xi + 2 * b + w @ w),
        (stack(stack(alpha, stack(b, w)), 1).sum(), alpha.sum() + b + w.sum() + 1),
        (tabulate(POINTS, lambda i: X[i] @ w), X @ w),
    ],
)
def test_equal_sums_are_recognised(left, right):
    assert same(left, right)


@pytest.mark.parametrize(
    "misuse",
    [lambda: alpha + w, lambda: X @ alpha, lambda: b @ b, lambda: w[Index(POINTS, "s")]],
)
def test_a_wrong_shape_is_refused(misuse):
    with pytest.raises(ValueError, match="shape mismatch"):
        misuse()


@pytest.mark.parametrize(
    "misuse", [lambda: 0.5 * b, lambda: max(b, 0), lambda: normal_form((b**b).entry())]
)
def test_floats_branches_and_real_exponents_are_refused(misuse):
    with pytest.raises(TypeError):
        misuse()
