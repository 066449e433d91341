"""The kernels that refsvm can reason about."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

from refsvm._errors import InputError
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.rationals import Number, nearest
from refsvm.equations.kernels import gamma_of_sigma


@dataclass(frozen=True)
class Linear:
    """K(x, z) = x . z"""

    def __str__(self) -> str:
        return "linear kernel"


@dataclass(frozen=True, init=False)
class Polynomial:
    """K(x, z) = (gamma x . z + coef0) ** degree

    `coef0` has no default, because the lecture uses 1 and LIBSVM uses 0.
    """

    degree: int
    coef0: Number
    gamma: Number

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


@dataclass(frozen=True, init=False)
class RBF:
    """K(x, z) = exp(-gamma |x - z|^2). Give the libraries' `gamma` or the lecture's `sigma`.

    gamma = 1 / (2 sigma^2), and it is kept as a Fraction where no float equals that.
    """

    gamma: Number

    def __init__(self, *, sigma: Any = None, gamma: Any = None) -> None:
        if (sigma is None) == (gamma is None):
            raise InputError("RBF takes either sigma or gamma = 1 / (2 sigma^2): give exactly one.")
        if gamma is None:
            gamma = gamma_of_sigma(Fraction(validation.positive(sigma, "sigma")))
        vars(self).update(gamma=validation.positive(gamma, "gamma"))

    def __str__(self) -> str:
        return f"RBF kernel with gamma = {nearest(self.gamma):g}"


@dataclass(frozen=True)
class Precomputed:
    """X is the Gram matrix itself. A new point is its kernel values with the training rows."""

    def __str__(self) -> str:
        return "precomputed kernel"


Kernel: TypeAlias = Linear | Polynomial | RBF | Precomputed


def checked_kernel(kernel: Any) -> Kernel:
    if kernel is None:
        return Linear()
    if not isinstance(kernel, Kernel):
        raise InputError(
            "kernel must be refsvm.Linear(), Polynomial(...), RBF(...) or Precomputed(), not "
            f"{validation.shown(kernel)}. For a function of your own, pass its Gram matrix as X "
            "with Precomputed()."
        )
    return kernel
