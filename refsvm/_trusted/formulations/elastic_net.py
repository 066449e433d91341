"""The penalties that set weights to exactly 0: L1, and its mixtures with the squared norm."""

from dataclasses import dataclass
from fractions import Fraction

from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.formulations.penalties import Penalty, Point
from refsvm.equations.general import elastic_net, elastic_net_conjugate


@dataclass(frozen=True)
class ElasticNet(Penalty):
    """l1_ratio |w|_1 + (1 - l1_ratio) |w|^2 / 2, for a ratio above 0. At 1 it is the L1 penalty."""

    l1_ratio: Fraction
    scaling: Fraction = Fraction(0)
    """A penalised b, divided by this, is the last weight."""

    is_sparse = True

    def formula(self, b: str) -> str:
        l1, l2 = "|w|_1" + f" + |{b}|" * bool(b), "|w|^2" + f" + ({b})^2" * bool(b)
        if self.l1_ratio == 1:
            return l1
        l1, l2 = (f"({each})" if b else each for each in (l1, l2))
        return f"{nearest(self.l1_ratio):g} * {l1} + {nearest(1 - self.l1_ratio):g}/2 * {l2}"

    def weights(self, w: Bounds, b: Bounds) -> Bounds:
        """All that the penalty is on."""
        if not self.scaling:
            return w
        return w.joined((b / self.scaling).reshape(*w.lo.shape[:-1], 1))

    def split(self, weights: Bounds) -> tuple[Bounds, Bounds]:
        """The reverse: w, and a penalised b."""
        if not self.scaling:
            return weights, weights.of(0)
        last = weights[-1] if weights.lo.ndim == 1 else weights[:, -1:]
        return weights[..., :-1], last * self.scaling

    def value(self, point: Point) -> Bounds:
        weights = self.weights(point.w.coef, point.b)
        return elastic_net(weights, weights.of(self.l1_ratio))

    def shrinkage(self, point: Point) -> Bounds | None:
        """Under L1 the conjugate is 0 where no entry exceeds 1 in size, and infinite elsewhere."""
        if self.l1_ratio < 1:
            return None
        return point.b.of(1) / abs(self.weights(point.w.coef, point.b)).max().maximum(1)

    def conjugate(self, point: Point) -> Bounds:
        if self.l1_ratio == 1:
            return point.b.of(0)
        sums = self.weights(point.w.coef, point.b)
        return elastic_net_conjugate(sums, sums.of(self.l1_ratio))

    def radius(self, gap: Bounds) -> Bounds:
        """The squared norm's share makes the objective (1 - l1_ratio)-strongly convex."""
        if not self.has_radius:
            raise OutOfReachError("under the L1 penalty, w need not be unique")
        return (2 * gap / (1 - self.l1_ratio)).sqrt().upper
