"""The hinge form, (34)."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Number
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.formulations.hard_margin import Unweighted
from refsvm._trusted.formulations.losses import HINGE
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Kernel
from refsvm.equations.losses import cost_of_lambda


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Hinge(Unweighted):
    """Equation (34): min sum of hinge + lam |w|^2. Its w and b are those of C = 1 / (2 lam)."""

    lam: Number

    _tag = "hinge"

    def __init__(self, X: Any, y: Any, *, lam: Any, kernel: Kernel | None = None) -> None:
        super().__init__(X, y, kernel=kernel)
        self._set(lam=validation.positive(lam, "lam"))

    @cached_property
    def _terms(self) -> Terms:
        cost = cost_of_lambda(Fraction(self.lam))
        return self._margins(loss=HINGE, rates=(cost, cost), objective_scale=1 / cost)

    def __str__(self) -> str:
        return f"min sum hinge + {nearest(self.lam):g} * |w|^2  ({self.kernel}, free intercept)"
