"""Compare a reply that gives only w with the certified optimum.

The objective is flat near its optimum, so the `gap` rule cannot see a C that is 1% off. Its slope
can. At an optimum of a problem whose costs and targets are within `tol` of those asked for, no
direction leads downhill. So a reply is refuted if the straight line to the optimum leads downhill
for every such problem. The optimum only supplies the direction; the slope is exact.
"""

from fractions import Fraction

import numpy as np

from refsvm._io.report import Finding
from refsvm._search.solution import Solution
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.rationals import Array
from refsvm._trusted.formulations.terms import Terms


def descent_finding(solution: Solution, w: list[float], b: float, tol: float) -> Finding | None:
    """A finding if (w, b) is the optimum of no problem within `tol`. Not for the hard margin."""
    terms, best = solution.problem._terms, solution.objective
    if best.lower <= 0:
        return None
    assert solution.w is not None
    own, own_b = exact.fractions(np.array(w)), Fraction(b)
    nearest_b = min(max(own_b, solution.intercept.exact_lower), solution.intercept.exact_upper)
    step, step_b = exact.fractions(solution.w) - own, nearest_b - own_b
    if terms.intercept == "none":
        step_b = Fraction(0)
    slope = own @ step + (own_b * step_b / terms.constant if terms.constant else 0)
    X, sign = exact.fractions(terms.X[terms.rows]), exact.fractions(terms.sign)
    shortfall = terms.target(exact.fractions) - sign * (X @ own + own_b)
    slope += _steepest_loss(terms, shortfall, sign * (X @ step + step_b), Fraction(tol))
    if -slope <= Fraction(tol) ** 2 * best.exact_upper:
        return None
    distance = np.sqrt(exact.nearest(step @ step))
    message = (
        f"w is {distance:.3g} from the optimum's, whose length is "
        f"{np.linalg.norm(solution.w):.3g}, and b is {exact.nearest(abs(step_b)):.3g} from an "
        f"optimal one. No problem with costs and margins within {tol:g} of these has that answer"
    )
    return Finding("not_the_optimum", message, value=float(distance))


def _steepest_loss(terms: Terms, shortfall: Array, gain: Array, tol: Fraction) -> Fraction:
    """The greatest slope of the summed losses along the step, over all the nearby problems."""
    total, ease = Fraction(0), tol * Fraction(terms.unit)
    for cost, short, gained in zip(terms.cost(exact.fractions), shortfall, gain, strict=True):
        favour = 1 if gained < 0 else -1
        short += favour * ease
        if short >= 0:
            total -= cost * (1 + favour * tol) * gained * (2 * short if terms.power == 2 else 1)
    return total
