"""What all problems share: validated arguments that nobody can change."""

import copy
import inspect
from collections.abc import Mapping
from dataclasses import FrozenInstanceError
from fractions import Fraction
from functools import cached_property
from types import MappingProxyType
from typing import Any, ClassVar, NoReturn, Self

import numpy as np

from refsvm._errors import InputError
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import (
    Indices,
    Label,
    Labels,
    Matrix,
    Number,
    Numbers,
)
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.arithmetic.sparse import has_repeated_indices
from refsvm._trusted.formulations import arguments
from refsvm._trusted.formulations.intercepts import Intercept, intercept_named
from refsvm._trusted.formulations.losses import Loss
from refsvm._trusted.formulations.penalties import HALF_SQUARED_NORM, ElasticNet, Penalty
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Kernel, checked_kernel
from refsvm._trusted.validation import Names, names_of


class BaseProblem:
    """`str` gives its formula.

    A formulation's constructor declares it. Each argument there is validated by `_read`, and is an
    attribute of the problem, a key in its JSON and a flag of the command.
    """

    y: Labels
    kernel: Kernel
    classes: Labels
    """The labels that have weight, in rising order. It is absent where y holds targets."""

    # Of these, a problem has the ones that its constructor takes.
    C: Number
    lam: Number
    nu: Number
    epsilon: Number
    loss: str
    penalty: str
    l1_ratio: Number | None
    intercept: str
    intercept_scaling: Number

    # One that takes no weights has none.
    sample_weight: Numbers | None = None
    class_weight: Mapping[Label, Number] | None = None

    _tag: ClassVar[str]
    """Its `type` in JSON."""
    _arguments: ClassVar[tuple[str, ...]]
    """The names of its constructor's arguments, from X on."""
    _losses: ClassVar[Mapping[str, Loss]] = {}
    """What its argument `loss` may name."""
    _has_targets: ClassVar[bool] = False
    """Whether y holds numbers for f to come near, and not labels."""
    _has_y: ClassVar[bool] = True
    """Whether the user gives a y. Otherwise every label is 1."""
    _has_repeats: ClassVar[bool] = False
    """Whether X came with repeated indices, which are summed. Only a diagnosis reads it."""
    _names: ClassVar[Names] = None
    """Those of X's columns, set on a problem that was given a data frame."""
    _first_version: ClassVar[int] = 1
    """The first version of the certificate that has this formulation."""

    def __init_subclass__(cls) -> None:
        cls._arguments = tuple(inspect.signature(cls.__init__).parameters)[1:]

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
        return self.kernel._is_rational and self._given("loss") != "logistic"

    @property
    def _format_version(self) -> int:
        """The first version of the certificate that can state this problem."""
        is_new = self._given("loss") == "logistic" or self._given("penalty") not in (None, "l2")
        return max(self._first_version, 2 if is_new else 1)

    def __repr__(self) -> str:
        rows, columns = self.X.shape
        return f"<{type(self).__name__} on {rows} x {columns}: {self}>"

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise FrozenInstanceError(f"A problem's {name} cannot be changed. State a new problem.")

    __delattr__ = __setattr__

    def __getstate__(self) -> dict[str, Any]:
        """What was derived from the arguments is left out."""
        names = (*self._arguments, "y", "classes", "_names")
        state = {name: getattr(self, name) for name in names if name in vars(self)}
        return state | {"class_weight": dict(self.class_weight)} if self.class_weight else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._set(**state)

    def _given(self, argument: str) -> Any:
        """The argument's value, or None if this formulation does not take it."""
        return vars(self).get(argument)

    def _set(self, **values: object) -> None:
        for name, value in values.items():
            locked = MappingProxyType(value) if isinstance(value, dict) else value
            vars(self)[name] = validation.frozen(locked)

    def _with(self, **changes: object) -> Self:
        """A copy that shares the other arguments. The changes are not validated."""
        changed = object.__new__(type(self))
        changed._set(**self.__getstate__() | changes)
        return changed

    def _restated(self, **changes: object) -> Self:
        """The same problem with some of its arguments changed, and validated again."""
        changed = type(self)(**{name: getattr(self, name) for name in self._arguments} | changes)
        changed._set(_names=self._names)
        return changed

    def _read(self, given: Mapping[str, Any]) -> None:
        """Validates and keeps the arguments, which a constructor hands over as its `locals()`."""
        X, kernel = given["X"], checked_kernel(given["kernel"])
        self._set(_names=None if kernel._is_table else names_of(X))
        self._set(_has_repeats=has_repeated_indices(X), X=arguments.rows(X, kernel), kernel=kernel)
        count = self.X.shape[0]
        if "sample_weight" in given:
            self._set(sample_weight=validation.weights(given["sample_weight"], count))
        if self._has_targets:
            self._set(y=validation.vector(given["y"], "y", count))
        elif self._has_y:
            self._read_classes(given["y"], given.get("class_weight"))
        self._set(**arguments.numbers(given), **arguments.words(given, self._losses))
        if "penalty" in given:
            self._set(l1_ratio=arguments.l1_ratio(given["l1_ratio"], self.penalty, kernel))

    def _read_classes(self, y: Any, class_weight: Any) -> None:
        y, labels, place = validation.labels(y, self.X.shape[0])
        if "class_weight" in self._arguments:
            by_class = arguments.class_weights(
                class_weight, labels.tolist(), place, self.sample_weight
            )
            self._set(class_weight=by_class)
        classes = labels[np.unique(place[self._live()])]
        classes = classes[[self._weight_of(label) > 0 for label in classes.tolist()]]
        arguments.require_two(classes, had=len(labels), or_more=not isinstance(self, Single))
        self._set(y=y, classes=classes)

    def _live(self) -> Indices:
        """The rows whose `sample_weight` is not 0."""
        weight = self.sample_weight
        return np.arange(self.X.shape[0]) if weight is None else np.flatnonzero(weight > 0)

    def _weights(self, rows: Indices) -> Numbers | None:
        return None if self.sample_weight is None else self.sample_weight[rows]

    def _weight_of(self, label: Label) -> Fraction:
        return Fraction(self.class_weight[label] if self.class_weight else 1)

    @property
    def _is_weighted(self) -> bool:
        return self.sample_weight is not None or bool(self.class_weight)

    @property
    def _penalty(self) -> Penalty:
        ratio = Fraction(self._given("penalty") == "l1" or self._given("l1_ratio") or 0)
        return ElasticNet(ratio, self._intercept) if ratio else HALF_SQUARED_NORM

    @property
    def _intercept(self) -> Intercept:
        return intercept_named(self.intercept, self.intercept_scaling)

    def _formula(self, loss: str) -> str:
        """The formula of a problem that pays C for a loss, which is given in words."""
        return (
            f"min {self._penalty.formula(self._intercept.formula)} + {nearest(self.C):g} * sum "
            f"{'weight * ' * self._is_weighted}{loss}  ({self.kernel}, {self._intercept})"
        )


class Single(BaseProblem):
    """A problem with one decision function."""

    @cached_property
    def _terms(self) -> Terms:
        """The problem in the one form that checker and solvers read."""
        raise NotImplementedError

    @property
    def _singles(self) -> Mapping[Any, "Single"]:
        return {None: self}

    def _margins(self, C: Number, loss: Loss, **parts: Any) -> Terms:
        """The terms of a problem with two classes: one for each of their rows."""
        live = self._live()
        live = live[(self.y[live] == self.classes[0]) | (self.y[live] == self.classes[1])]
        sign = np.where(self.y[live] == self.classes[1], 1.0, -1.0)
        low, high = (Fraction(C) * self._weight_of(label) for label in self.classes.tolist())
        parts |= {"rates": (low, high), "weight": self._weights(live)}
        return Terms(self.X, self.kernel, live, sign, sign * loss.margin, loss, **parts)


def require_problem(problem: Any) -> None:
    if not isinstance(problem, BaseProblem):
        raise InputError(
            f"Expected a problem such as refsvm.SoftMargin(X, y), not a {type(problem).__name__}."
        )
