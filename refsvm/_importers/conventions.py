"""Choices that several libraries share, and that the textbook problem does not make."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache, cached_property
from typing import Any

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._importers.loaded import Functions
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Labels, Matrix
from refsvm._trusted.arithmetic.rationals import fractions
from refsvm._trusted.formulations import (
    ByPairs,
    CrammerSinger,
    Multinomial,
    NuOneVsOne,
    NuRegression,
    NuSoftMargin,
    OneClass,
    OneVsOne,
    OneVsRest,
    Problem,
    Regression,
    SoftMargin,
)
from refsvm._trusted.kernels import RBF, Kernel, Linear, Polynomial, Precomputed
from refsvm._trusted.kernels.sigmoid import Sigmoid
from refsvm._trusted.model import Model
from refsvm._trusted.rules.probabilities import Link, Logistic, Softmax


class OutOfScopeError(UndecidedError):
    """The model is recognised, but its problem is none that refsvm can state."""

    def __init__(self, message: str, code: str = "out_of_scope") -> None:
        super().__init__(message)
        self.code = code


@cache
def _parameters(kind: type) -> frozenset[str]:
    return frozenset(inspect.signature(kind).parameters)


@dataclass(frozen=True)
class Formulation:
    """A row in a table of the problems that a library, or the command line, can mean.

    Which arguments it takes is read from its constructor, so no table repeats that.
    """

    kind: type
    multiclass: type | None = None
    """What takes the place of `kind` for more than two classes."""
    arguments: Mapping[str, object] = field(default_factory=dict)
    """The arguments that this row of the table settles, such as the loss."""

    def takes(self, argument: str) -> bool:
        return argument in _parameters(self.kind)

    def stating(self, **arguments: object) -> "Formulation":
        return replace(self, arguments={**self.arguments, **arguments})

    def problem(self, X: Matrix, y: Labels | None, classes: int, **arguments: object) -> Problem:
        kind = self.multiclass if classes > 2 and self.multiclass else self.kind
        data = (X, y) if self.takes("y") else (X,)
        # The row's l1_ratio belongs to the row's penalty.
        unset = {"l1_ratio": None} if "penalty" in arguments else {}
        return kind(*data, **{**self.arguments, **unset, **arguments})


class OwnClassWeighted(OneVsRest):
    """LIBLINEAR and SGD give a class its weight in its own part, and 1 where it is "the rest"."""

    @cached_property
    def parts(self) -> Mapping[Any, SoftMargin]:
        plain = super(OwnClassWeighted, self._with(class_weight=None)).parts
        if self.class_weight is None:
            return plain
        return {
            label: part._with(class_weight={-1: 1.0, 1: self.class_weight[label]})
            for label, part in plain.items()
        }


SVM_TYPES = {
    "c_svc": Formulation(SoftMargin, OneVsOne),
    "nu_svc": Formulation(NuSoftMargin, NuOneVsOne),
    "one_class": Formulation(OneClass),
    "epsilon_svr": Formulation(Regression),
    "nu_svr": Formulation(NuRegression),
}
"""The problem of each kind of model, under LIBSVM's name for it."""

LINEAR_CLASSIFIER = Formulation(SoftMargin, OwnClassWeighted)
"""LIBLINEAR and SGD train each class against the rest."""

JOINT = {"cs": Formulation(CrammerSinger), "multinomial": Formulation(Multinomial)}
"""The problems that train all classes at once, by the word of `--multiclass` for them."""


def svm_type_of(has_classes: bool, has_nu: bool) -> str:
    """The key in `SVM_TYPES`, for a model whose file does not say whether nu or C trained it."""
    return (("c_svc", "nu_svc") if has_classes else ("epsilon_svr", "nu_svr"))[has_nu]


def link_of(problem: Problem | Formulation) -> Link | None:
    """How the optimum of a problem gives probabilities, if it does."""
    if isinstance(problem, Formulation):
        kind, loss = problem.kind, problem.arguments.get("loss")
    else:
        kind, loss = type(problem), getattr(problem, "loss", None)
    if kind is Multinomial:
        return Softmax()
    return Logistic() if loss == "logistic" and not issubclass(kind, ByPairs) else None


def named_kernel(name: str, gamma: Any, degree: Any, coef0: Any) -> Kernel:
    """A kernel in LIBSVM's terms, under its own name for it or scikit-learn's."""
    if name in ("linear", "precomputed"):
        return Linear() if name == "linear" else Precomputed()
    if name == "sigmoid":
        return Sigmoid(float(gamma), float(coef0))
    if gamma == 0:
        # Every kernel value is the same, and a free intercept makes it immaterial which.
        return Polynomial(0, coef0=1)
    return RBF(gamma=gamma) if name == "rbf" else Polynomial(degree, coef0=coef0, gamma=gamma)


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


def with_gamma(kernel: Kernel, gamma: float) -> Kernel:
    return type(kernel)(**vars(kernel) | {"gamma": gamma})


def scale_gamma(X: FloatMatrix, weight: Floats | None = None) -> float:
    """gamma="scale": 1 / (columns * variance of all entries), or 1 where there is no variance.

    A weight counts as that many copies of its row.
    """

    def mean(values: FloatMatrix) -> float:
        return float(np.average(np.asarray(values.mean(axis=1)).ravel(), weights=weight))

    if not isinstance(X, np.ndarray):
        variance = max(mean(X.multiply(X)) - mean(X) ** 2, 0.0)
    elif weight is None:
        variance = float(X.var())
    else:
        variance = mean((X - mean(X)) ** 2) if X.min() < X.max() else 0.0
    return 1 / (X.shape[1] * variance) if variance else 1.0
