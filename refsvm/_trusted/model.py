"""Decision functions: refsvm's own, and other people's that are to be judged."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import isqrt
from typing import Any, cast

import numpy as np

from refsvm._errors import InputError, UndecidedError
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import (
    Flags,
    Floats,
    Indices,
    Labels,
    Matrix,
    Number,
    Numbers,
)
from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.ladder import Tier, climb, ladder
from refsvm._trusted.arithmetic.mode import require_readable
from refsvm._trusted.arithmetic.rationals import approximate, objects
from refsvm._trusted.formulations import ByPairs, Multiclass, Single
from refsvm._trusted.formulations.problem import require_problem
from refsvm._trusted.frames import Names, by_name
from refsvm._trusted.kernels import Kernel, Linear
from refsvm._trusted.kernels.space import Space, Vector, centre_of

ACCURACY, ACCURACY_AT_SCALE = 1e-9, 1e-4
"""A value goes to the next tier where this share of the largest cannot be promised."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model:
    """f(x) = sum of coef * K(centre, x) + b, or f(x) = w . x + b.

    Build one with `from_dual` or `linear`. All numbers are kept exactly as they were given.
    """

    kernel: Kernel
    coef: Numbers
    """One coefficient for each centre; w itself where there are no centres."""
    b: Number
    n_features: int
    centres: Matrix | None = None
    """The support vectors. Under a precomputed kernel, their row numbers."""
    rows: Indices | None = None
    """The training row of each centre, where that is known."""
    classes: Labels | None = None
    """The labels for f < 0 and f >= 0. None for regression."""
    _digits: int | None = None
    """The significant digits to which a file rounded the centres."""
    _leeway: float = 0.0
    """How much further a rounded scaler may have put them from their rows, in any column."""
    _names: Names = None

    @classmethod
    def from_dual(cls, problem: Single, coef: Any, b: Any) -> Model:
        """From coef[i] = alpha_i y_i for every row of the problem, with zeros for the rest."""
        require_problem(problem)
        if isinstance(problem, Multiclass):
            raise InputError(
                "A multiclass model is built from one model for each of problem.parts, "
                "with MulticlassModel.from_parts."
            )
        coef = validation.vector(coef, "coef", problem.X.shape[0])
        rows = np.flatnonzero(coef)
        return cls(
            kernel=problem.kernel,
            coef=validation.frozen(coef[rows]),
            b=_intercept(b),
            n_features=problem.X.shape[1],
            centres=validation.frozen(problem.kernel._points(problem.X, rows)),
            rows=validation.frozen(rows),
            classes=getattr(problem, "classes", None),
            _names=problem._names,
        )

    @classmethod
    def linear(cls, w: Any, b: Any = 0) -> Model:
        """From the weights alone. It predicts -1 and 1, and can be checked against any labels."""
        w = validation.vector(w, "w")
        classes = validation.frozen(np.array([-1, 1]))
        return cls(kernel=Linear(), coef=w, b=_intercept(b), n_features=len(w), classes=classes)

    def decision_function(self, X: Any) -> Floats:
        """f at each row. After training on a data frame, another's columns are matched by name."""
        require_readable(self)
        X = read_points(by_name(X, self._names), self.n_features, self.kernel)
        work = X.shape[0] * max(len(self.coef), X.shape[1])
        is_small = work <= 100_000
        values, rough = np.full(X.shape[0], np.nan), np.ones(X.shape[0], dtype=bool)

        def refine(tier: Tier) -> bool | None:
            f = self._enclose(X if rough.all() else X[rough], tier)
            values[rough] = approximate(f.middle)
            accuracy = ACCURACY if is_small else ACCURACY_AT_SCALE
            is_rough = f.hi - f.lo > tier.enclose(accuracy * np.abs(values).max(initial=0)).hi
            if is_small:
                # A tie must come out as a tie, or the rule for ties would not apply.
                is_rough |= (f.lo <= 0) & (f.hi >= 0) | (work <= 200)
            rough[rough] = is_rough & (f.lo != f.hi)
            return None if rough.any() else True

        try:
            climb(refine, ladder(ExactTier.enough_for(self.coef).bits))
        except OutOfReachError as error:
            if np.isnan(values).any():
                raise UndecidedError(f"f is beyond float64 here, and {error}.") from None
        return values

    def predict(self, X: Any) -> Labels:
        """The label of each row, where f = 0 goes to the positive class; for regression, f."""
        f = self.decision_function(X)
        return f if self.classes is None else self.classes[(f >= 0).astype(np.intp)]

    def __repr__(self) -> str:
        size = "weights only" if self.centres is None else f"{len(self.coef)} support vectors"
        return f"<Model: {self.kernel}, {size}>"

    def _vector(self, space: Space) -> Vector:
        coef = space.tier.enclose(self.coef)
        return Vector(coef) if self.centres is None else space.expand(coef, self.centres)

    @property
    def _weights(self) -> Numbers:
        """Exactly w, under the linear kernel."""
        if self.centres is None:
            return self.coef
        return ExactTier().times_rows(ExactTier.enclose(self.coef), self.centres, None).lo

    def _enclose(self, X: Matrix, tier: Tier) -> Bounds:
        if self.kernel._is_table:
            return (
                tier.rows_times(
                    X[:, np.asarray(self.centres, np.intp)], None, tier.enclose(self.coef)
                )
                + self.b
            )
        space = Space(self.kernel, tier, self._origin if isinstance(X, np.ndarray) else None)
        vector = self._vector(space)
        return space.values(vector, X) + (space.value_at_origin(vector) + self.b)

    @cached_property
    def _origin(self) -> Floats | None:
        return centre_of(self.centres) if self.kernel._has_weights else None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MulticlassModel:
    """One Model for each class, or for each pair of classes."""

    classes: Labels
    parts: Mapping[Any, Model]
    """Keyed as the problem's `parts` are, and in the same order."""

    @classmethod
    def from_parts(cls, problem: Multiclass, parts: Mapping[Any, Model]) -> MulticlassModel:
        """From one model for each key of `problem.parts`."""
        if not isinstance(problem, Multiclass):
            raise InputError("MulticlassModel.from_parts takes a OneVsRest or OneVsOne problem.")
        for key in problem.parts:
            if not isinstance(parts, Mapping) or not isinstance(parts.get(key), Model):
                raise InputError(f"parts has no Model under the key {validation.shown(key)}.")
        for key in parts.keys() - problem.parts.keys():
            kind = "pair" if isinstance(problem, ByPairs) else "class"
            raise InputError(
                f"parts has {validation.shown(key)}, which is no {kind} of the problem."
            )
        return cls(classes=problem.classes, parts={key: parts[key] for key in problem.parts})

    def decision_function(self, X: Any) -> Floats:
        """One column for each part. A pair's column is positive for its larger label."""
        return np.stack([part.decision_function(X) for part in self.parts.values()], axis=1)

    def predict(self, X: Any) -> Labels:
        """The class with the largest f, or with the most pairs won; in a tie, the smallest."""
        return self.classes[self._scores(self.decision_function(X)).argmax(axis=1)]

    def __repr__(self) -> str:
        return f"<MulticlassModel: {len(self.classes)} classes, {len(self.parts)} parts>"

    @cached_property
    def _stacked(self) -> Model:
        """Linear scores as the checker reads them: one model, with a line of w for each class."""
        lines = [part._weights for part in self.parts.values()]
        b = objects([part.b for part in self.parts.values()])[:, None]
        w = np.stack(lines)
        return Model(kernel=Linear(), coef=w, b=cast(Number, b), n_features=w.shape[1])

    @property
    def _by_pairs(self) -> bool:
        return isinstance(next(iter(self.parts)), tuple)

    def _scores(self, f: Floats) -> Floats:
        """A column for each class: its f, or its votes."""
        return tally(f >= 0, f < 0) if self._by_pairs else f


def tally(for_larger: Floats | Flags, for_smaller: Floats | Flags) -> Floats:
    """For each row and class, the sum of what its pairs give it, such as their votes.

    Both arguments have a column for each pair of classes, in the order of a model's parts.
    """
    count = (1 + isqrt(1 + 8 * for_larger.shape[1])) // 2
    totals = np.zeros((len(for_larger), count))
    for column, (smaller, larger) in enumerate(combinations(range(count), 2)):
        totals[:, larger] += for_larger[:, column]
        totals[:, smaller] += for_smaller[:, column]
    return totals


def read_points(X: Any, n_features: int, kernel: Kernel) -> Matrix:
    """New points, validated against the width of the training data."""
    is_table = kernel._is_table
    X = validation.matrix(X)
    if X.shape[1] != n_features:
        each = "training row" if is_table else "feature of the training data"
        raise InputError(f"X has {X.shape[1]} columns; it needs {n_features}, one for each {each}.")
    return validation.table(X) if is_table else X


def _intercept(b: Any) -> Number:
    """Libraries hand over b as a number, or as an array of one."""
    return validation.scalar(b.item() if isinstance(b, np.ndarray) and b.size == 1 else b, "b")
