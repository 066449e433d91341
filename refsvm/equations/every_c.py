"""From the solutions at two values of C to every C between them, under the penalty |w|^2 / 2."""

from refsvm.equations._arithmetic import Scalar, positive_part
from refsvm.equations._table import equation


@equation("every-c")
def objective_at_cost(norm_squared: Scalar, cost: Scalar, loss: Scalar) -> Scalar:
    """The objective of a w whose total loss at C = 1 is known."""
    return norm_squared / 2 + cost * loss


@equation("every-c")
def blend_bend(cost_rise: Scalar, loss_drop: Scalar, squared_step: Scalar) -> Scalar:
    """How far the gap of a blend of two solutions can bulge, for any convex loss.

    `squared_step` is the mean of the squared distances between their primal and their dual points.
    """
    return cost_rise * loss_drop - squared_step


@equation("every-c")
def blend_radius_squared(larger_gap: Scalar, bend: Scalar) -> Scalar:
    """At least the squared distance from each such blend to the optimum at its own C."""
    return larger_gap + positive_part(bend) / 4
