"""Beyond the lecture: penalties that set weights to exactly 0. They take the place of |w|^2 / 2."""

from refsvm.equations._arithmetic import Scalar, Vector, positive_part, whole_power
from refsvm.equations._table import equation


@equation("sparse-penalties")
def elastic_net(w: Vector, l1_ratio: Scalar) -> Scalar:
    """A mixture of |w|_1 and |w|^2 / 2. At a ratio of 1 it is the L1 penalty."""
    return l1_ratio * abs(w).sum() + (1 - l1_ratio) * whole_power(w, 2).sum() / 2


@equation("sparse-penalties")
def elastic_net_conjugate(sums: Vector, l1_ratio: Scalar) -> Scalar:
    """What the dual pays for sums = sum of alpha * y * x, at a ratio below 1.

    At a ratio of 1 it pays nothing, but no sum may exceed 1 in size.
    """
    return whole_power(positive_part(abs(sums) - l1_ratio), 2).sum() / (2 * (1 - l1_ratio))
