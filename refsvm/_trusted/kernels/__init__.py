"""The kernels that refsvm can reason about."""

from typing import Any

from refsvm._errors import InputError
from refsvm._trusted import validation
from refsvm._trusted.kernels.formulas import RBF, Linear, Polynomial
from refsvm._trusted.kernels.kernel import Gram, Kernel
from refsvm._trusted.kernels.precomputed import Precomputed

__all__ = ["KERNELS", "RBF", "Gram", "Kernel", "Linear", "Polynomial", "Precomputed"]

KERNELS: dict[str, type[Kernel]] = {
    kind._tag: kind for kind in (Linear, Polynomial, RBF, Precomputed)
}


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
