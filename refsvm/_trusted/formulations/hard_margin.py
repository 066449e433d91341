"""The hard margin, (8)-(9)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Labels
from refsvm._trusted.formulations.classes import require_two, signs
from refsvm._trusted.formulations.losses import HARD
from refsvm._trusted.formulations.problem import Single
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Kernel


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Unweighted(Single):
    """Two classes, as the lecture has them."""

    classes: Labels

    def __init__(self, X: Any, y: Any, *, kernel: Kernel | None = None) -> None:
        y, classes, _ = validation.labels(y, self._read_rows(X, kernel))
        require_two(classes, len(classes))
        self._set(y=y, classes=classes)

    def _margins(self, **parts: Any) -> Terms:
        sign = signs(self.y, self.classes)
        return Terms(self.X, self.kernel, np.arange(len(sign)), sign, y=sign, **parts)


class HardMargin(Unweighted):
    """Equations (8)-(9): min |w|^2 / 2 subject to y f(x) >= 1. The larger label is positive."""

    _tag = "hard_margin"

    @cached_property
    def _terms(self) -> Terms:
        return self._margins(loss=HARD)

    def __str__(self) -> str:
        return f"min 1/2 |w|^2 subject to y f(x) >= 1  ({self.kernel}, free intercept)"
