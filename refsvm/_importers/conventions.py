"""Choices that several libraries share, and that the textbook problem does not make."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from refsvm._trusted.arithmetic.rationals import Array
from refsvm._trusted.formulations import SoftMargin
from refsvm._trusted.formulations.multiclass import OneVsRest
from refsvm._trusted.kernels import RBF, Kernel, Linear, Polynomial, Precomputed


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


def named_kernel(name: str, gamma: Any, degree: Any, coef0: Any) -> Kernel:
    """A kernel in LIBSVM's terms, under its own name for it or scikit-learn's."""
    if name in ("linear", "precomputed"):
        return Linear() if name == "linear" else Precomputed()
    if gamma == 0:
        # Every kernel value is the same, and a free intercept makes it immaterial which.
        return Polynomial(0, coef0=1)
    return RBF(gamma=gamma) if name == "rbf" else Polynomial(degree, coef0=coef0, gamma=gamma)


def scale_gamma(X: Array, weight: Array | None = None) -> float:
    """gamma="scale": 1 / (columns * variance of all entries), or 1 where there is no variance.

    A weight counts as that many copies of its row.
    """

    def mean(values: Array) -> float:
        return float(np.average(np.asarray(values.mean(axis=1)).ravel(), weights=weight))

    if not isinstance(X, np.ndarray):
        variance = max(mean(X.multiply(X)) - mean(X) ** 2, 0.0)
    elif weight is None:
        variance = float(X.var())
    else:
        variance = mean((X - mean(X)) ** 2) if X.min() < X.max() else 0.0
    return 1 / (X.shape[1] * variance) if variance else 1.0
