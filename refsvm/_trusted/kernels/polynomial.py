"""The polynomial kernel, of which (32) is one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from refsvm._errors import InputError, UndecidedError
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Matrix, Number
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.ladder import Tier
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.arithmetic.sparse import narrowed
from refsvm._trusted.kernels.kernel import Gram, Kernel
from refsvm.equations.kernels import polynomial_of_dot


@dataclass(frozen=True, init=False)
class Polynomial(Kernel):
    """K(x, z) = (gamma x . z + coef0) ** degree

    `coef0` has no default, because the lecture uses 1 and LIBSVM uses 0.
    """

    degree: int
    coef0: Number
    gamma: Number

    _tag = "poly"

    def __init__(self, degree: int, *, coef0: Any, gamma: Any = 1) -> None:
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

    def _value(self, t: Any, read: Callable[[Number], Any]) -> Any:
        return polynomial_of_dot(t, self.degree, read(self.coef0), read(self.gamma))

    def _times(
        self, tier: Tier, gram: Gram, points: Matrix, centres: Matrix, coef: Bounds
    ) -> Bounds:
        points, centres = narrowed(points, centres)
        return tier.polynomial_times(points, centres, coef, self.degree, self.coef0, self.gamma)

    def _diagonal(self, tier: Tier, gram: Gram, points: Matrix) -> Bounds:
        return self._value(tier.squared_lengths(narrowed(points)[0], None), tier.enclose)
