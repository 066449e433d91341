"""How good a proven solution is, which tells the search whether to go on, and how."""

from fractions import Fraction

import numpy as np

from refsvm._search.solution import Solution
from refsvm._trusted.arithmetic.bounds import FloatBounds, OutOfReachError
from refsvm._trusted.rules.candidate import Candidate
from refsvm._trusted.rules.kkt import kkt_conditions

BLURRED = 1e-3
"""Where precision is cheap, float64 must also place w within this share of its length."""


def width_of(solution: Solution) -> Fraction:
    return solution.objective.exact_upper - solution.objective.exact_lower


def is_blurred(solution: Solution) -> bool:
    enclosure = solution._enclosure
    if not isinstance(enclosure.objective, FloatBounds) or not width_of(solution):
        return False
    return bool(enclosure.radius.hi > BLURRED * np.sqrt(enclosure.primal.norm_squared.hi))


def is_limited_by_rounding(solution: Solution) -> bool:
    """Whether the checker's own rounding, and not the witness, makes most of the width."""
    lower, upper = solution._enclosure.dual_value, solution._enclosure.primal_value
    rounding = (lower.hi - lower.lo) + (upper.hi - upper.lo)
    # Under the hard margin most of it is hidden in the stretching of w.
    return bool(upper.hi - lower.lo < rounding * (100 if solution.problem._terms.is_hard else 2))


def has_good_model(solution: Solution, tol: float) -> bool:
    """Whether its model passes the kkt rule, from the values that the proof has already."""
    setting, dual = solution._enclosure.setting, solution._enclosure.dual
    try:
        f = dual.values + solution._offset
        candidate = Candidate(
            setting, solution.model, dual.w, dual.values - dual.b, f, dual.norm_squared
        )
        limit = setting.enclose(tol).lo
        return all(np.all(each.residual.hi <= limit) for each in kkt_conditions(candidate, tol))
    except OutOfReachError:
        return False
