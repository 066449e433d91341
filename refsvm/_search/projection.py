"""A quick guess at the multipliers of a linear model that has only weights.

Where many multipliers have room, as under a smooth loss, the least change that makes them sum to w
is one linear system, and it usually stays in their ranges.
"""

import numpy as np

from refsvm._solvers.linear_systems import System, downhill
from refsvm._solvers.points import column_excess, column_sizes
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.rounding import centred
from refsvm._trusted.rules.kkt import KktRule

STEPS, FEW = 5, 1000


def projected(rule: KktRule, alpha: Floats) -> Floats:
    """A few of the multipliers that have room are tried first, then more, and then all."""
    terms, origin = rule.problem.terms, rule.problem.space.origin
    X, w, alpha = terms.points, approximate(rule.candidate.w.coef.middle), alpha.copy()
    least, most = approximate(rule.least.hi), approximate(rule.most.lo)
    lines, prices = _equalities(rule)
    coef = terms.row_coefficients(alpha)
    reached = coef @ X - (0 if origin is None else coef.sum() * origin)
    wanting = np.append(w - reached, prices - lines @ (terms.sign * alpha))
    enough = nearest(rule.allowance.lo.item()) / 8
    for count in (FEW + 4 * len(w), 10 * FEW + 4 * len(w), len(alpha)):
        chosen = np.flatnonzero((least < alpha) & (alpha < most))
        if len(chosen) < 2 * len(wanting) or np.linalg.norm(wanting) < enough:
            break
        chosen = chosen[:: -(-len(chosen) // count)]
        rows, sign, own = (
            centred(X[terms.point[chosen]], origin),
            terms.sign[chosen],
            lines[:, chosen],
        )
        excess = column_excess(column_sizes(rows))
        for _ in range(STEPS):
            before, low, high = alpha[chosen], least[chosen], most[chosen]
            room = np.minimum(before - low, high - before).clip(0)
            if np.count_nonzero(room) < 2 * len(wanting) or np.linalg.norm(wanting) < enough:
                break
            # So heavy that the system's own penalty on the step counts for nothing.
            weight = room * (1e6 / room.max())
            step = downhill(System(rows, 1 / weight, own, excess), wanting)
            rise = sign * (rows @ step[: len(w)] + np.dot(step[len(w) :], own))
            alpha[chosen] = (before + weight * rise).clip(low, high)
            change = sign * (alpha[chosen] - before)
            wanting = wanting - np.append(change @ rows, own @ change)
    return alpha


def _equalities(rule: KktRule) -> tuple[Floats, Floats]:
    """Lines, and what sign * alpha must sum to along each: for the offsets, or a penalised b."""
    terms = rule.problem.terms
    if terms.intercept.scaling:
        b = nearest(rule.candidate.b.middle.item()) / nearest(terms.intercept.constant)
        return np.ones((1, len(terms))), np.array([b])
    lines = np.array([offset.covers(terms.sign) for offset in terms.offsets], np.float64)
    return lines.reshape(-1, len(terms)), np.array([nearest(each.price) for each in terms.offsets])
