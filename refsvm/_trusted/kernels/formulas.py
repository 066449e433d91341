"""The kernels that have a formula: linear, polynomial, of which (32) is one, RBF (33) and tanh."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from refsvm._errors import InputError, UndecidedError
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Matrix, Number, Rationals
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.exact_tier import read_rows
from refsvm._trusted.arithmetic.ladder import Tier
from refsvm._trusted.arithmetic.logarithms import decay
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.arithmetic.sparse import dense, narrowed
from refsvm._trusted.kernels.kernel import Gram, Kernel
from refsvm.equations import gamma_of_sigma, polynomial_of_dot, rbf_of_distance
from refsvm.equations._arithmetic import Entries, Result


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


@dataclass(frozen=True, init=False)
class Polynomial(Kernel):
    """K(x, z) = (gamma x . z + coef0) ** degree

    `coef0` has no default, because the lecture uses 1 and LIBSVM uses 0.
    """

    degree: int
    coef0: Number
    gamma: Number

    _tag = "poly"

    def __init__(self, degree: Number, *, coef0: Any, gamma: Any = 1) -> None:
        power = validation.scalar(degree, "degree")
        if not (0 <= power <= validation.MAX_DEGREE and power == int(power)):
            raise InputError(
                f"degree must be a whole number from 0 to {validation.MAX_DEGREE}, "
                f"not {nearest(power):g}."
            )
        vars(self).update(
            degree=int(power),
            coef0=validation.scalar(coef0, "coef0"),
            gamma=validation.positive(gamma, "gamma"),
        )

    def __str__(self) -> str:
        return f"kernel ({nearest(self.gamma):g} x.z + {nearest(self.coef0):g})^{self.degree}"

    @property
    def _polynomial(self) -> tuple[int, Number, Number]:
        return self.degree, self.coef0, self.gamma

    def _admit(self, X: Matrix, delta: float | None = None) -> Gram:
        if self.coef0 < 0 and self.degree > 0:
            raise UndecidedError("A polynomial kernel with coef0 < 0 is not a Mercer kernel.")
        return Gram()

    def _value(self, t: Result, read: Callable[[Number], Entries]) -> Result:
        coef0, gamma = read(self.coef0), read(self.gamma)
        if isinstance(t, np.ndarray) and t.dtype != object and self.degree > 2:
            # NumPy raises a negative float to a power many times slower than a positive one.
            base = polynomial_of_dot(t, 1, coef0, gamma)
            return abs(base) ** self.degree * np.sign(base) ** (self.degree % 2)
        return polynomial_of_dot(t, self.degree, coef0, gamma)

    def _times(
        self, tier: Tier, gram: Gram, points: Matrix, centres: Matrix, coef: Bounds
    ) -> Bounds:
        points, centres = narrowed(points, centres)
        return tier.polynomial_times(points, centres, coef, self.degree, self.coef0, self.gamma)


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

    def _value(self, t: Result, read: Callable[[Number], Entries]) -> Result:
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
