"""Decision functions: refsvm's own, and other people's that are to be judged."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from math import isqrt, prod
from typing import Any, cast

import numpy as np

from refsvm._errors import InputError, UndecidedError
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import (
    Flags,
    FloatMatrix,
    Floats,
    Indices,
    Labels,
    Matrix,
    Number,
    Numbers,
)
from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.arithmetic.ladder import Tier, climb, ladder
from refsvm._trusted.arithmetic.mode import require_readable
from refsvm._trusted.arithmetic.rationals import approximate, objects
from refsvm._trusted.arithmetic.sparse import (
    dense,
    has_repeated_indices,
)
from refsvm._trusted.formulations import ByPairs, Multiclass, Single
from refsvm._trusted.formulations.problem import require_problem
from refsvm._trusted.kernels import Kernel, Linear
from refsvm._trusted.kernels.space import Space
from refsvm._trusted.prepared import Expansion, Function, Weights, prepared, shared_centres
from refsvm._trusted.validation import Names, by_name

ACCURACY, ACCURACY_AT_SCALE = 1e-9, 1e-4
"""A value goes to the next tier where this share of the largest cannot be promised."""

SMALL = 100_000
"""Up to so many products, the finer accuracy is kept, and a tie is evaluated exactly."""


class Predictor:
    """One decision function or several, which are evaluated together."""

    @property
    def _singles(self) -> Mapping[Any, Model]:
        """The functions, keyed as a problem's `_singles` are. A lone one is under None."""
        raise NotImplementedError

    @property
    def _functions(self) -> list[Model]:
        return list(self._singles.values())

    @property
    def _by_pairs(self) -> bool:
        return isinstance(next(iter(self._singles)), tuple)

    def __getstate__(self) -> dict[str, object]:
        """What was prepared is left out, and is made again when it is needed."""
        return {each.name: getattr(self, each.name) for each in fields(cast(Model, self))}

    def _values(self, X: Any) -> Floats:
        """A column for each function. Only what plain floats leave in doubt is evaluated again."""
        require_readable(self)
        first, *_ = functions = self._functions
        X = read_points(by_name(X, first._names), first.n_features, first.kernel)
        if self._prepared is None or X.dtype == object or not X.shape[0]:
            return np.stack([function._with_care(X) for function in functions], axis=1)
        with np.errstate(all="ignore"):
            f, error = self._prepared.values(approximate(X))
            is_small, size = first._work(X) <= SMALL, abs(f)
            largest = (size - error).max()  # A value that is all error must not excuse others.
            is_fine = error <= (ACCURACY if is_small else ACCURACY_AT_SCALE) * largest
            is_fine &= largest < np.inf
            if is_small:
                is_fine &= (size > error) & ~self._may_tie(f, error)
        for column in np.flatnonzero(~is_fine.all(axis=0)):
            rows = np.flatnonzero(~is_fine[:, column])
            f[rows, column] = functions[column]._with_care(X[rows])
        return f

    def _enclose_each(self, X: Matrix, tier: Tier) -> Bounds:
        """Holds f, in a line for each function. In float64 they share their kernel values."""
        functions = self._functions
        if type(tier) is FloatTier and len(functions) > 1 and self._is_uniform:
            with suppress(OutOfReachError):
                return _on_shared_centres(functions)._enclose(X, tier)
        lines = [function._enclose(X, tier) for function in functions]
        return lines[0].stacked(lines)

    @cached_property
    def _is_uniform(self) -> bool:
        return len({(each.kernel, each.n_features, each._names) for each in self._functions}) == 1

    def _may_tie(self, f: Floats, error: Floats) -> Flags | np.bool_:
        return np.False_

    @cached_property
    def _prepared(self) -> Weights | Expansion | None:
        return prepared(self._functions)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model(Function, Predictor):
    """f(x) = sum of coef * K(centre, x) + b, or f(x) = w . x + b.

    Build one with `from_dual` or `linear`. All numbers are kept exactly as they were given.
    """

    n_features: int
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
        """Builds it from coef[i] = alpha_i y_i for every row of the problem, zeros included."""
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
        """Builds it from w alone. It predicts -1 and 1, and can be checked against any labels."""
        w = validation.vector(w, "w")
        classes = validation.frozen(np.array([-1, 1]))
        return cls(kernel=Linear(), coef=w, b=_intercept(b), n_features=len(w), classes=classes)

    def decision_function(self, X: Any) -> Floats:
        """f at each row. After training on a data frame, another's columns are matched by name."""
        return self._values(X)[:, 0]

    @property
    def _singles(self) -> Mapping[Any, Model]:
        return {None: self}

    def _with_functions(self, functions: Iterable[Model]) -> Model:
        return next(iter(functions))

    def _work(self, X: Matrix) -> int:
        return int(X.shape[0] * max(len(self.coef), X.shape[1]))

    def _with_care(self, X: Matrix) -> Floats:
        """f in the first tier that is accurate enough for each row."""
        work = self._work(X)
        is_small = work <= SMALL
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


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MulticlassModel(Predictor):
    """One Model for each class, or for each pair of classes."""

    classes: Labels
    parts: Mapping[Any, Model]
    """Keyed as the problem's `parts` are, and in the same order."""

    @classmethod
    def from_parts(cls, problem: Multiclass, parts: Mapping[Any, Model]) -> MulticlassModel:
        """Builds it from one model for each key of `problem.parts`."""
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
        if self._is_uniform and getattr(X, "shape", ())[1:] == (self._functions[0].n_features,):
            return self._values(X)
        return np.stack([part.decision_function(X) for part in self.parts.values()], axis=1)

    def predict(self, X: Any) -> Labels:
        """The class with the largest f, or with the most pairs won; in a tie, the smallest."""
        return self.classes[self._scores(self.decision_function(X)).argmax(axis=1)]

    def __repr__(self) -> str:
        return f"<MulticlassModel: {len(self.classes)} classes, {len(self.parts)} parts>"

    @property
    def _singles(self) -> Mapping[Any, Model]:
        return self.parts

    def _with_functions(self, functions: Iterable[Model]) -> MulticlassModel:
        """The same model, with these functions in the place of its own."""
        return replace(self, parts=dict(zip(self.parts, functions, strict=True)))

    def _may_tie(self, f: Floats, error: Floats) -> Flags | np.bool_:
        """Scores tie with each other, where a pair's f ties with 0."""
        if self._by_pairs:
            return np.False_
        is_top = f + error >= (f - error).max(axis=1, keepdims=True)
        return is_top & (is_top.sum(axis=1, keepdims=True) > 1)

    @cached_property
    def _stacked(self) -> Model:
        """Linear scores as the checker reads them: one model, with a line of w for each class."""
        lines = [part._weights for part in self.parts.values()]
        b = objects([part.b for part in self.parts.values()])[:, None]
        w = cast(Numbers, np.stack(lines))
        return Model(kernel=Linear(), coef=w, b=cast(Number, b), n_features=w.shape[1])

    def _scores(self, f: Floats) -> Floats:
        """A column for each class: its f, or its votes."""
        return tally(f >= 0, f < 0) if self._by_pairs else f


def possible_labels(lo: Floats, hi: Floats, by_pairs: bool) -> Flags:
    """For each row and class, whether `predict` may give that class for an f between the bounds.

    The bounds have a column for each part, and may be infinite. A row's label is proven where only
    one class is possible, since the class that wins is always among them.
    """
    if lo.shape[1] == 1:
        return np.c_[lo < 0, hi >= 0]
    if by_pairs:
        lo, hi = tally(lo >= 0, hi < 0), tally(hi >= 0, lo < 0)
    # A tie goes to the smaller label, so a class must beat all those before it.
    is_possible = hi >= lo.max(axis=1, keepdims=True)
    is_possible[:, 1:] &= hi[:, 1:] > np.maximum.accumulate(lo, axis=1)[:, :-1]
    return is_possible


def tally(for_larger: Floats | Flags, for_smaller: Floats | Flags) -> Floats:
    """For each row and class, the sum of what its pairs give it, such as their votes.

    Both arguments have a column for each pair of classes, in the order of a model's parts.
    """
    count = (1 + isqrt(1 + 8 * for_larger.shape[1])) // 2
    smaller, larger = _classes_of_pairs(count)
    return np.asarray((larger @ for_larger.T + smaller @ for_smaller.T).T)


@cache
def _classes_of_pairs(count: int) -> list[FloatMatrix]:
    """For the smaller and the larger class of each pair: a column with a 1 in that class's row."""
    from scipy.sparse import eye_array

    return [eye_array(count, format="csr")[:, classes] for classes in np.triu_indices(count, 1)]


def _on_shared_centres(functions: list[Model]) -> Model:
    """Exactly the same functions, as one model with a line for each. May raise OutOfReachError."""
    first = functions[0]
    has_floats = all(each.coef.dtype == float and each.centres is not None for each in functions)
    if not (has_floats and (first.kernel._polynomial or first.kernel._decay)):
        raise OutOfReachError("the functions have no centres to share")
    centres, coef = shared_centres(functions)
    if has_repeated_indices(coef) or prod(coef.shape) > 2**22:
        raise OutOfReachError("their coefficients would be rounded, or too many")
    b = cast(Number, objects([each.b for each in functions])[:, None])
    return Model(
        kernel=first.kernel, coef=dense(coef), b=b, n_features=first.n_features, centres=centres
    )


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
