"""The linear kernel."""

from dataclasses import dataclass

from refsvm._trusted.arithmetic.arrays import Matrix
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.ladder import Tier
from refsvm._trusted.arithmetic.sparse import narrowed
from refsvm._trusted.kernels.kernel import Gram, Kernel


@dataclass(frozen=True)
class Linear(Kernel):
    """K(x, z) = x . z"""

    _tag = "linear"
    _has_weights = True
    _polynomial = (1, 0.0, 1.0)

    def __str__(self) -> str:
        return "linear kernel"

    def _times(
        self, tier: Tier, gram: Gram, points: Matrix, centres: Matrix, coef: Bounds
    ) -> Bounds:
        points, centres = narrowed(points, centres)
        return tier.rows_times(points, None, tier.times_rows(coef, centres, None))

    def _diagonal(self, tier: Tier, gram: Gram, points: Matrix) -> Bounds:
        return tier.squared_lengths(narrowed(points)[0], None)
