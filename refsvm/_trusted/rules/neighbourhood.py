"""Bounds on f* at new points from a model and three numbers, with no training data.

Let w be the model's weights in feature space, and a the features of some point, or 0. Then

    f*(x) - f(x) = <w* - w, phi(x) - a> + (f* - f at a),

and by Cauchy-Schwarz the first part is at most |w* - w| |phi(x) - a|.
"""

from dataclasses import dataclass, replace

import numpy as np

from refsvm._trusted.arithmetic.arrays import Floats, Matrix
from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.arithmetic.ladder import Tier
from refsvm._trusted.arithmetic.rationals import round_down, round_up
from refsvm._trusted.bounds.enclosure import Enclosure
from refsvm._trusted.kernels.space import Space, Vector
from refsvm._trusted.model import Model


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """Where every optimum lies, seen from one model."""

    radius: float
    """At least |w* - w|."""
    shift: tuple[float, float]
    """Holds f* - f at the anchor. Without an anchor, that is b* - b."""
    anchor: Floats | None = None
    """A point amid the data, for the linear kernel alone. Any would be sound."""

    def decision(self, model: Model, points: Matrix, tier: Tier) -> Bounds:
        """Holds f* at each point, for every optimum."""
        origin = self.anchor if isinstance(points, np.ndarray) else None
        distance = Space(model.kernel, tier, origin).squared_lengths(points).sqrt()
        if origin is None and self.anchor is not None:
            # Sparse points are not moved, and |x - a| <= |x| + |a|.
            distance += (tier.enclose(self.anchor) ** 2).sum().sqrt()
        f = model._enclose(points, tier).widened(distance * self.radius)
        return type(f)((f + self.shift[0]).lo, (f + self.shift[1]).hi)


def neighbourhoods(
    enclosure: Enclosure, model: Model, anchor: Floats | None
) -> list[Neighbourhood]:
    """One for each line of any model with the problem's kernel. May raise OutOfReachError.

    What the loss cannot see of f* is taken to be as the model has it, which changes no label.
    """
    tier, visible = enclosure.problem.space.tier, enclosure.problem.terms.loss.visible
    if model.kernel._is_table:
        raise OutOfReachError("a precomputed kernel does not give K(x, x) at a new point")
    own: Bounds
    if anchor is None:
        optimal, own = enclosure.intercept(), tier.enclose(model.b)
    else:
        optimal, own = enclosure.decision(anchor[None]), model._enclose(anchor[None], tier)
    shift = (enclosure.reported(optimal) - visible(own)).reshape(-1)
    radius = round_up(_radius(enclosure, model).hi.item())
    ends = zip(map(round_down, shift.lo), map(round_up, shift.hi), strict=True)
    return [Neighbourhood(radius, each, anchor) for each in ends]


def _radius(enclosure: Enclosure, model: Model) -> Bounds:
    """At least |w* - w|, by the triangle inequality through the witness's weights v."""
    space, w = enclosure.problem.space, model._vector(enclosure.problem.space)

    def length(vector: Vector) -> Bounds:
        return space.dot(vector, vector).sqrt()

    if not enclosure.problem.terms.is_scale_free:
        apart = space.difference(enclosure.primal.w, w)
        seen = replace(apart, coef=enclosure.problem.terms.loss.visible(apart.coef))
        return enclosure.radius + length(seen)
    # A nu-SVC is reported as w* / rho, and for any number r,
    # |w* - rho w| <= |w* - v| + |v - r w| + |r - rho| |w|.
    rho = enclosure.margin()
    r = enclosure.problem.enclose(rho.middle)
    apart = space.difference(enclosure.primal.w, w.scaled(r))
    return (enclosure.radius + length(apart) + abs(r - rho) * length(w)) / abs(rho)
