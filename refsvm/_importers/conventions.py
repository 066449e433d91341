"""Choices that several libraries share, and that the textbook problem does not make."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._io.report import Finding
from refsvm._trusted import formulations as kinds
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Labels, Matrix, Number
from refsvm._trusted.formulations import Problem
from refsvm._trusted.kernels import RBF, Kernel, Linear, Polynomial, Precomputed
from refsvm._trusted.kernels.formulas import Sigmoid
from refsvm._trusted.rules.outputs import Link, Logistic, Softmax


class OutOfScopeError(UndecidedError):
    """The model is recognised, but refsvm cannot read its function or state its problem."""

    def __init__(self, message: str, code: str = "out_of_scope") -> None:
        super().__init__(message)
        self.finding = Finding(code, message)


@dataclass(frozen=True)
class Formulation:
    """A kind of problem that a library can mean, with the arguments that this choice settles."""

    kind: type[Problem]
    multiclass: type[Problem] | None = None
    """What takes the place of `kind` for more than two classes."""
    arguments: Mapping[str, object] = field(default_factory=dict)

    @property
    def link(self) -> Link | None:
        """How the problem's optimum gives probabilities, if it does."""
        if self.kind is kinds.Multinomial:
            return Softmax()
        is_logistic = self.arguments.get("loss") == "logistic"
        return Logistic() if is_logistic and not issubclass(self.kind, kinds.ByPairs) else None

    def takes(self, argument: str) -> bool:
        return argument in self.kind._arguments

    def stating(self, **arguments: object) -> Self:
        return replace(self, arguments={**self.arguments, **arguments})

    def problem(self, X: Matrix, y: Labels | None, classes: int, **arguments: object) -> Problem:
        kind: type = self.multiclass if classes > 2 and self.multiclass else self.kind
        data = (X, y) if self.takes("y") else (X,)
        # A settled l1_ratio belongs to the settled penalty, and goes if that is overruled.
        unset = {"l1_ratio": None} if "penalty" in arguments else {}
        return kind(*data, **{**self.arguments, **unset, **arguments})


class OwnClassWeighted(kinds.OneVsRest):
    """LIBLINEAR and SGD give a class its weight in its own part, and 1 where it is "the rest"."""

    @cached_property
    def parts(self) -> Mapping[Any, kinds.SoftMargin]:
        plain = super(OwnClassWeighted, self._with(class_weight=None)).parts
        if self.class_weight is None:
            return plain
        return {
            label: part._with(class_weight={-1: 1.0, 1: self.class_weight[label]})
            for label, part in plain.items()
        }


SVM_TYPES = {
    "c_svc": Formulation(kinds.SoftMargin, kinds.OneVsOne),
    "nu_svc": Formulation(kinds.NuSoftMargin, kinds.NuOneVsOne),
    "one_class": Formulation(kinds.OneClass),
    "epsilon_svr": Formulation(kinds.Regression),
    "nu_svr": Formulation(kinds.NuRegression),
}
"""The problem of each kind of model, under LIBSVM's name for it."""

LINEAR_CLASSIFIER = Formulation(kinds.SoftMargin, OwnClassWeighted)
"""LIBLINEAR and SGD train each class against the rest."""

JOINT = {"cs": Formulation(kinds.CrammerSinger), "multinomial": Formulation(kinds.Multinomial)}
"""The problems that train all classes at once, by the word of `--multiclass` for them."""


def usual_svm(has_classes: bool, has_nu: bool) -> Formulation:
    """The problem of a model whose file says no more than whether it has classes."""
    if has_classes:
        return SVM_TYPES["nu_svc" if has_nu else "c_svc"]
    return SVM_TYPES["nu_svr" if has_nu else "epsilon_svr"]


def link_of(problem: Problem) -> Link | None:
    return Formulation(type(problem)).stating(loss=problem._given("loss")).link


def named_kernel(name: str, gamma: Number = 0, degree: Number = 0, coef0: Number = 0) -> Kernel:
    """A kernel in LIBSVM's terms, under its own name for it or scikit-learn's."""
    if name in ("linear", "precomputed"):
        return Linear() if name == "linear" else Precomputed()
    if name == "sigmoid":
        return Sigmoid(float(gamma), float(coef0))
    if gamma == 0:
        # Every kernel value is the same, and a free intercept makes it immaterial which.
        return Polynomial(0, coef0=1)
    return RBF(gamma=gamma) if name == "rbf" else Polynomial(degree, coef0=coef0, gamma=gamma)


def with_gamma(kernel: Kernel, gamma: float) -> Kernel:
    return type(kernel)(**vars(kernel) | {"gamma": gamma})


def scale_gamma(X: FloatMatrix, weight: Floats | None = None) -> float:
    """gamma="scale" is 1 / (columns * variance of all entries), or 1 where there is no variance.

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
