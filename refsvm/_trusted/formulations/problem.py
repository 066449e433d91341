"""What all problems share: validated rows that nobody can change, and the costs of slack."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from fractions import Fraction
from functools import cached_property
from types import MappingProxyType
from typing import Any, ClassVar, Self

import numpy as np

from refsvm._errors import InputError
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Indices, Labels, Matrix, Number, Numbers
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.arithmetic.sparse import has_repeated_indices
from refsvm._trusted.formulations.intercepts import INTERCEPTS, Intercept, intercept_named
from refsvm._trusted.formulations.penalties import HALF_SQUARED_NORM, ElasticNet, Penalty
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.frames import Names, names_of
from refsvm._trusted.kernels import Kernel, checked_kernel

PENALTIES = ("l2", "l1", "elasticnet")


@dataclass(frozen=True, init=False, repr=False, eq=False)
class BaseProblem:
    """`str` gives its formula. Each further field of a formulation is a key in its JSON."""

    y: Labels
    kernel: Kernel

    _tag: ClassVar[str]
    """Its `type` in JSON."""
    _has_targets: ClassVar[bool] = False
    """Whether y holds numbers for f to come near, and not labels."""
    _has_repeats: ClassVar[bool] = False
    """Whether X came with repeated indices, which are summed. Only a diagnosis reads it."""
    _names: ClassVar[Names] = None
    """Those of X's columns, set on a problem that was given a data frame."""
    _has_y: ClassVar[bool] = True
    """Whether the user gives a y. Otherwise every label is 1."""
    _format_version: ClassVar[int] = 1
    """The first version of the certificate that has it."""

    @property
    def X(self) -> Matrix:
        """The rows, read-only."""
        X = vars(self)["X"]
        # A sparse matrix has no lock against new arrays, so each caller gets a shell of its own.
        return X if isinstance(X, np.ndarray) else copy.copy(X)

    @property
    def _singles(self) -> Mapping[Any, "Single"]:
        """The parts of a multiclass problem; otherwise the problem itself, under the key None."""
        raise NotImplementedError

    @property
    def _solvables(self) -> Mapping[Any, "Single"]:
        """The problems that are solved apart."""
        return self._singles

    @property
    def _is_rational(self) -> bool:
        """Whether the exact tier rounds nothing in it."""
        return self.kernel._is_rational

    def __repr__(self) -> str:
        rows, columns = self.X.shape
        return f"<{type(self).__name__} on {rows} x {columns}: {self}>"

    def __getstate__(self) -> dict[str, Any]:
        state: dict[str, Any] = {"X": self.X, "_names": self._names}
        state |= {each.name: getattr(self, each.name) for each in fields(self)}
        return state | {name: dict(v) for name, v in state.items() if isinstance(v, Mapping)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._set(**state)

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            is_mapping = isinstance(value, Mapping)
            vars(self)[name] = MappingProxyType(value) if is_mapping else validation.frozen(value)

    def _with(self, **changes: Any) -> Self:
        """A copy that shares the other fields. The changes are not validated."""
        changed = object.__new__(type(self))
        changed._set(**self.__getstate__() | changes)
        return changed

    def _read_rows(self, X: Any, kernel: Any) -> int:
        kernel = checked_kernel(kernel)
        if np.shape(X) == (0,) if isinstance(X, np.ndarray) else isinstance(X, list) and not X:
            raise InputError("X has no rows.")
        self._set(_names=None if kernel._is_table else names_of(X))
        self._set(_has_repeats=has_repeated_indices(X))
        X = validation.matrix(X)
        if 0 in X.shape:
            raise InputError(f"X has no {'columns' if X.shape[0] else 'rows'}.")
        if kernel._is_table and X.shape[0] != X.shape[1]:
            raise InputError(f"A precomputed kernel needs a square X, but its shape is {X.shape}.")
        self._set(X=validation.table(X) if kernel._is_table else X, kernel=kernel)
        return int(X.shape[0])


class Single(BaseProblem):
    """A problem with one decision function."""

    classes: Labels
    """Absent where y holds targets."""

    @cached_property
    def _terms(self) -> Terms:
        """The problem in the one form that checker and solvers read."""
        raise NotImplementedError

    @property
    def _singles(self) -> Mapping[Any, "Single"]:
        return {None: self}


@dataclass(frozen=True, init=False, repr=False, eq=False)
class WeightedRows(BaseProblem):
    sample_weight: Numbers | None

    def _live(self) -> Indices:
        if self.sample_weight is None:
            return np.arange(self.X.shape[0])
        return np.flatnonzero(self.sample_weight > 0)

    def _weights(self, rows: Indices) -> Numbers | None:
        return None if self.sample_weight is None else self.sample_weight[rows]


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Penalised(WeightedRows):
    """A problem that pays C for its losses."""

    C: Number
    intercept: str
    intercept_scaling: Number
    penalty: str = field(default="l2", kw_only=True)
    l1_ratio: Number | None = field(default=None, kw_only=True)

    def _read_costs(self, C: Any, intercept: Any, scaling: Any) -> None:
        if isinstance(C, float) and np.isposinf(C):
            raise InputError("C is inf; it must be a finite number. For no slack, use HardMargin.")
        self._set(
            C=validation.positive(C, "C"),
            intercept=validation.choice(intercept, "intercept", INTERCEPTS),
            intercept_scaling=validation.positive(scaling, "intercept_scaling"),
        )

    def _read_penalty(self, penalty: Any, l1_ratio: Any) -> None:
        self._set(penalty=validation.choice(penalty, "penalty", PENALTIES))
        if (l1_ratio is None) == (penalty == "elasticnet"):
            raise InputError('penalty="elasticnet" needs an l1_ratio, and no other takes one.')
        if l1_ratio is not None:
            self._set(l1_ratio=validation.positive(l1_ratio, "l1_ratio", or_zero=True))
        if self.l1_ratio is not None and self.l1_ratio > 1:
            raise InputError(f"l1_ratio must be from 0 to 1, not {nearest(self.l1_ratio):.17g}.")
        if penalty != "l2" and not self.kernel._has_weights:
            raise InputError(
                f'penalty="{penalty}" is on the entries of w, so it needs the linear kernel, '
                f"and not the {self.kernel}."
            )

    @property
    def _penalty(self) -> Penalty:
        ratio = Fraction(self.penalty == "l1" if self.l1_ratio is None else self.l1_ratio)
        return ElasticNet(ratio, self._intercept.scaling) if ratio else HALF_SQUARED_NORM

    @property
    def _intercept(self) -> Intercept:
        return intercept_named(self.intercept, self.intercept_scaling)

    def _formula(self, loss: str, is_weighted: bool) -> str:
        return (
            f"min {self._penalty.formula(self._intercept.formula)} + {nearest(self.C):g} * sum "
            f"{'weight * ' * is_weighted}{loss}  ({self.kernel}, {self._intercept})"
        )


@dataclass(frozen=True, init=False, repr=False, eq=False)
class WithLoss(Penalised):
    """One whose loss the user names."""

    loss: str

    @property
    def _is_rational(self) -> bool:
        return self.kernel._is_rational and self.loss != "logistic"

    @property
    def _format_version(self) -> int:  # type: ignore[override]
        return 1 if self.penalty == "l2" and self.loss != "logistic" else 2


def require_problem(problem: Any) -> None:
    if not isinstance(problem, BaseProblem):
        raise InputError(
            f"Expected a problem such as refsvm.SoftMargin(X, y), not a {type(problem).__name__}."
        )
