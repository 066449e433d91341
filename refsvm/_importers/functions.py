"""A library's coefficients as refsvm's functions: one for each class or pair, in refsvm's signs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from refsvm._importers.conventions import OutOfScopeError
from refsvm._importers.labels import Label
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices
from refsvm._trusted.arithmetic.rationals import fractions
from refsvm._trusted.formulations import Multinomial, Problem
from refsvm._trusted.kernels import Kernel
from refsvm._trusted.model import Model
from refsvm._trusted.rules.outputs import Platt

Functions: TypeAlias = Mapping[Any, Model]
"""The keys are classes or pairs, as of a problem's parts. A lone function is under None."""

ONE_CLASS = (1, -1)
"""The labels of an inlier and of an outlier."""


class Expansion(NamedTuple):
    """f(x) = sum(coef * K(vectors[places], x)) + b, for the vectors that all functions share."""

    places: Indices
    coef: Floats
    b: float

    def function(
        self,
        kernel: Kernel,
        vectors: FloatMatrix | Indices,
        width: int,
        rows: Indices | None = None,
    ) -> Model:
        """`rows` has the training row of each of the vectors, where that is known."""
        used = self.coef != 0
        f = Model(kernel=kernel, coef=self.coef[used], b=self.b + 0.0, n_features=width)
        places = self.places[used]
        return replace(f, centres=vectors[places], rows=None if rows is None else rows[places])


def expansions_of(coef: Floats, class_sizes: Sequence[int], b: Floats) -> list[Expansion]:
    """The function of each pair of classes, which is positive for the first of the two.

    `coef` is LIBSVM's table: a row for each vector, class by class, and a column for each rival.
    """
    places = np.arange(len(coef))
    if len(b) == 1:
        return [Expansion(places, coef[:, 0], float(b[0]))]
    members = np.split(places, np.cumsum(class_sizes)[:-1])
    expansions = []
    for (i, j), intercept in zip(combinations(range(len(members)), 2), b.tolist(), strict=True):
        used = np.concatenate([coef[members[i], j - 1], coef[members[j], i]])
        expansions.append(Expansion(np.concatenate([members[i], members[j]]), used, intercept))
    return expansions


def by_class(functions: Sequence[Model], labels: Sequence[Label]) -> Functions:
    """Key the functions, each of which scores its label against the rest."""
    pairs = zip(labels, functions, strict=True)
    return {label: replace(f, classes=np.array([-1, 1])) for label, f in pairs}


def by_pair(functions: Sequence[Model], labels: Sequence[Label], positive: int = 0) -> Functions:
    """Key a function for each pair of labels, and make it positive for the larger label.

    Each comes positive for the first of its pair, or for the second if `positive` is 1. Without
    labels there is one function, of a regression.
    """
    if not labels:
        return {None: replace(functions[0], classes=None)}
    keyed: dict[object, Model] = {}
    for given, f in zip(combinations(labels, 2), functions, strict=True):
        pair = tuple(sorted(given))
        f = f if pair[1] == given[positive] else negative_of(f)
        keyed[pair if len(labels) > 2 else None] = replace(f, classes=np.array(pair))
    return keyed


def platt_of_pairs(coefficients: Iterable[Floats], labels: Sequence[Label]) -> Platt:
    """A library has Platt's A and B for each pair in its own order, and for the first label."""
    keyed = {
        tuple(sorted(pair)): (slope, offset if pair[0] == max(pair) else -offset)
        for pair, (slope, offset) in zip(combinations(labels, 2), coefficients, strict=True)
    }
    return Platt(np.array([keyed[pair] for pair in sorted(keyed)], dtype=np.float64))


def negative_of(f: Model) -> Model:
    return replace(f, coef=-f.coef, b=0 - f.b)


def scaled(f: Model, factor: Fraction) -> Model:
    """The linear function f times the factor, with no rounding."""
    return replace(f, coef=fractions(f.coef) * factor, b=Fraction(f.b) * factor)


def as_parts_of(problem: Problem, functions: Functions) -> Functions:
    """The functions, with a score for each class where a joint problem of two classes needs that.

    Libraries keep only the difference of Crammer-Singer's scores, and only the second of a
    softmax's. At an optimum the two sum to 0.
    """
    is_softmax = isinstance(problem, Multinomial)
    if is_softmax and len(problem.classes) < len(functions):
        raise OutOfScopeError(
            "The model has a score for a class of no weight, which still shares in the softmax. "
            "Drop that class's rows before fitting."
        )
    if None not in functions or None in problem._singles:
        return functions
    scores = [scaled(functions[None], Fraction(sign, 1 if is_softmax else 2)) for sign in (-1, 1)]
    return dict(zip(problem._singles, scores, strict=True))
