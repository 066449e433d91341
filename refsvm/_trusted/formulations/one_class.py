"""The one-class SVM of Schoelkopf and others (2001), on LIBSVM's scale."""

from functools import cached_property
from typing import Any

import numpy as np

from refsvm._trusted import validation
from refsvm._trusted.formulations.losses import HINGE
from refsvm._trusted.formulations.nu import NuProblem
from refsvm._trusted.formulations.problem import Single
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Kernel


class OneClass(NuProblem, Single):
    """min |w|^2 / 2 + nu * n * b + sum of weight * max(-f(x), 0), where n is the total weight.

    An outlier has f(x) < 0 and the label -1. At most a share `nu` of the weight is on outliers.
    The literature writes rho for -b.
    """

    _tag = "one_class"
    _has_y = False

    def __init__(
        self, X: Any, *, nu: Any = 0.5, kernel: Kernel | None = None, sample_weight: Any = None
    ) -> None:
        count = self._read_rows(X, kernel)
        self._set(y=np.ones(count, int), sample_weight=validation.weights(sample_weight, count))
        self._read_nu(nu)

    classes = validation.frozen(np.array([-1, 1]))

    @cached_property
    def _terms(self) -> Terms:
        live = self._live()
        sign, weight = np.ones(len(live)), self._weights(live)
        terms = Terms(self.X, self.kernel, live, sign, y=0 * sign, loss=HINGE, weight=weight)
        return self._priced(terms, (1,))

    def __str__(self) -> str:
        is_weighted = self.sample_weight is not None
        return (
            f"min 1/2 |w|^2 + {self._total_in_words(is_weighted)} * b + sum "
            f"{'weight * ' * is_weighted}max(-f(x), 0)  ({self.kernel}, one class)"
        )
