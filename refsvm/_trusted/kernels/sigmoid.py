"""The sigmoid kernel, with which a model can predict, though no optimum can be proven."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._trusted.arithmetic.arrays import Matrix, Number
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.ladder import Tier
from refsvm._trusted.arithmetic.logarithms import decay
from refsvm._trusted.arithmetic.sparse import dense, narrowed
from refsvm._trusted.kernels.kernel import Gram, Kernel
from refsvm.equations._arithmetic import Entries, Result

NOT_MERCER = "The sigmoid kernel is not a Mercer kernel, so no bound on an optimum holds."
_BLOCK_ENTRIES = 2**18


@dataclass(frozen=True)
class Sigmoid(Kernel):
    """K(x, z) = tanh(gamma x . z + coef0). Only other libraries' models have it."""

    gamma: float
    coef0: float

    _is_rational = False

    def __str__(self) -> str:
        return f"kernel tanh({self.gamma:g} x.z + {self.coef0:g})"

    def _admit(self, X: Matrix, delta: float | None = None) -> Gram:
        raise UndecidedError(NOT_MERCER)

    def _times(
        self, tier: Tier, gram: Gram, points: Matrix, centres: Matrix, coef: Bounds
    ) -> Bounds:
        points, centres = narrowed(points, centres)
        total = tier.enclose(np.zeros(points.shape[0]))
        step = 1 + _BLOCK_ENTRIES // max(points.shape[0], points.shape[1])
        for start in range(0, centres.shape[0], step):
            block = dense(centres[start : start + step])
            dots = [tier.rows_times(points, None, tier.enclose(centre)) for centre in block]
            values = self._value(total.stacked(dots), tier.enclose)
            for k in range(len(block)):
                total += values[k] * coef[start + k]
        return total

    def _value(self, dot: Result, read: Callable[[Number], Entries]) -> Result:
        """For bounds only. tanh(t) is (e^t - e^-t) / (e^t + e^-t), each term divided by e^|t|."""
        t = dot * self.gamma + self.coef0
        rising, falling = decay((t * -2).maximum(0)), decay((t * 2).maximum(0))
        return (rising - falling) / (rising + falling)
