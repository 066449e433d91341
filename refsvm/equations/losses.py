"""Section 4: the hinge form, other losses, and more than two classes."""

from refsvm.equations._arithmetic import Scalar


def cost_of_lambda(lam: Scalar) -> Scalar:
    """The C at which (24) is C times (34)."""
    return 1 / (2 * lam)
