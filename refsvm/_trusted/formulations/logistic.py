"""The logistic loss. Its target is 0, so that a term's surplus is y f(x)."""

from dataclasses import dataclass

import numpy as np

from refsvm._trusted.arithmetic.arrays import Flags, Floats
from refsvm._trusted.arithmetic.bounds import Bounds, End, OutOfReachError
from refsvm._trusted.arithmetic.logarithms import decay
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.formulations.losses import NO_W, Loss
from refsvm.equations._arithmetic import Result, softplus
from refsvm.equations.general import logistic_dual, logistic_primal


@dataclass(frozen=True)
class LogisticLoss(Loss):
    """cost * log(1 + exp(-surplus))"""

    formula = "log(1 + exp(-y f(x)))"
    margin = 0
    is_smooth = True
    is_strictly_convex = True

    def total(self, surplus: Result, cost: Result) -> Result:
        return logistic_primal(NO_W, surplus, cost)

    def dual(self, alpha: Result, target: Result, cost: Result) -> Result:
        return logistic_dual(NO_W, alpha, target, cost)

    def cap(self, cost: Result) -> Result:
        return cost

    def surplus_for(self, alpha: Floats, cost: Floats) -> Floats:
        return np.log((cost - alpha).clip(0) / alpha)

    def slopes(self, surplus: Bounds, cost: Bounds) -> tuple[Bounds, Bounds]:
        """cost / (1 + exp(surplus))"""
        slope = (cost * decay(softplus(surplus))).maximum(0)
        return slope, slope

    def least_offset(self, level: Bounds, up: Flags, cost: Bounds, price: Bounds) -> End:
        """The sum's slope rises with b. Go down from about its root until it is proven negative."""
        sign = np.where(up, 1.0, -1.0)
        root = _rough_root(approximate(level.lo), sign, approximate(cost.lo), price)
        for power in range(-48, 64, 4):
            b = (level.of(root) - max(1, abs(root)) * 2.0**power).lower
            pull = self.slopes((b - level).signed(sign), cost)[0].signed(sign).sum()
            if (price - pull).hi < 0:
                return b.lo[()]
        raise OutOfReachError("the optimal intercepts are not proven to have an end")

    def most_alpha(
        self, cost: Bounds, optimum: Bounds, delta: float, total: Bounds | None
    ) -> Bounds:
        """`total` is for targets of 1. And `shifted` must keep the cost, which shapes the loss."""
        return cost


LOGISTIC = LogisticLoss()


def _rough_root(level: Floats, sign: Floats, cost: Floats, price: Bounds) -> float:
    """By bisection in floats. Nothing rests on it."""
    low, high, paid = level.min() - 750, level.max() + 750, nearest(price.lo.item())
    signed_cost = sign * cost
    with np.errstate(all="ignore"):
        while high - low > 2.0**-52 and low < (b := low / 2 + high / 2) < high:
            is_falling = paid < (signed_cost / (1 + np.exp(sign * (b - level)))).sum()
            low, high = (b, high) if is_falling else (low, b)
    return float(low)
