"""nu-SVR, of Schoelkopf and others (2000), on LIBSVM's scale."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Number
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.formulations.losses import HINGE
from refsvm._trusted.formulations.nu import NuProblem
from refsvm._trusted.formulations.problem import Single
from refsvm._trusted.formulations.regression import tube
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Kernel


@dataclass(frozen=True, init=False, repr=False, eq=False)
class NuRegression(NuProblem, Single):
    """min |w|^2 / 2 + C * (nu * n * epsilon + sum of weight * max(|y - f(x)| - epsilon, 0)).

    epsilon is learnt too, and n is the total weight. At most a share `nu` of that lies outside the
    tube.
    """

    C: Number

    _tag = "nu_regression"
    _has_targets = True

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        nu: Any = 0.5,
        C: Any = 1,
        kernel: Kernel | None = None,
        sample_weight: Any = None,
    ) -> None:
        count = self._read_rows(X, kernel)
        self._set(
            y=validation.vector(y, "y", count),
            C=validation.positive(C, "C"),
            sample_weight=validation.weights(sample_weight, count),
        )
        self._read_nu(nu)

    @cached_property
    def _terms(self) -> Terms:
        """The offsets are b + epsilon and b - epsilon.

        They allow epsilon < 0, which gains nothing: every row then pays, and nu is at most 1.
        """
        return self._priced(tube(self, self.C, loss=HINGE), (1, -1))

    def __str__(self) -> str:
        is_weighted = self.sample_weight is not None
        return (
            f"min 1/2 |w|^2 + {nearest(self.C):g} * ({self._total_in_words(is_weighted)} * epsilon "
            f"+ sum {'weight * ' * is_weighted}max(|y - f(x)| - epsilon, 0))  "
            f"({self.kernel}, free intercept)"
        )
