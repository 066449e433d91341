"""The RBF kernel (33)."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from refsvm._errors import InputError
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Matrix, Number, Rationals
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.exact_tier import read_rows
from refsvm._trusted.arithmetic.ladder import Tier
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.arithmetic.sparse import narrowed
from refsvm._trusted.kernels.kernel import Gram, Kernel
from refsvm.equations.kernels import gamma_of_sigma, rbf_of_distance


@dataclass(frozen=True, init=False)
class RBF(Kernel):
    """K(x, z) = exp(-gamma |x - z|^2). Give the libraries' `gamma` or the lecture's `sigma`.

    gamma = 1 / (2 sigma^2), and it is kept as a Fraction where no float equals that.
    """

    gamma: Number

    _tag = "rbf"
    _is_rational = False
    _is_radial = True

    def __init__(self, *, sigma: Any = None, gamma: Any = None) -> None:
        if (sigma is None) == (gamma is None):
            raise InputError("RBF takes either sigma or gamma = 1 / (2 sigma^2): give exactly one.")
        if gamma is None:
            gamma = gamma_of_sigma(Fraction(validation.positive(sigma, "sigma")))
        vars(self).update(gamma=validation.positive(gamma, "gamma"))

    def __str__(self) -> str:
        return f"RBF kernel with gamma = {nearest(self.gamma):g}"

    @property
    def _decay(self) -> Number:
        return self.gamma

    def _value(self, t: Any, read: Callable[[Number], Any]) -> Any:
        return rbf_of_distance(t, read(self.gamma))

    def _times(
        self, tier: Tier, gram: Gram, points: Matrix, centres: Matrix, coef: Bounds
    ) -> Bounds:
        points, centres = narrowed(points, centres)
        return tier.rbf_times(points, centres, coef, self.gamma)

    def _diagonal(self, tier: Tier, gram: Gram, points: Matrix) -> Bounds:
        return tier.enclose(np.ones(points.shape[0]))

    def _cancels(self, gram: Gram, points: Matrix, coef: Rationals) -> bool:
        """The images of distinct points are independent, so the sum must cancel point by point."""
        totals: dict[tuple[object, ...], int] = defaultdict(int)
        for point, value in zip(read_rows(narrowed(points)[0]), coef, strict=True):
            totals[tuple(point)] += value
        return all(total == 0 for total in totals.values())
