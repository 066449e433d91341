"""Real solves, in the terms of the equations."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

import refsvm


def optimum(case, hard=False):
    """The case with an exact optimum in place of its w, b, alpha and xi."""
    X, y = case.X, case.y
    problem = refsvm.HardMargin(X, y) if hard else refsvm.SoftMargin(X, y, C=case.C)
    solution = refsvm.solve(problem, method="exact")
    best = replace(case, w=solution.w, b=solution.intercept.exact_lower, alpha=solution.alpha)
    return replace(best, xi=np.maximum(1 - best.margins, Fraction(0)))


def overlap(first, second):
    """Two proven intervals of one number must meet."""
    return first.exact_lower <= second.exact_upper and second.exact_lower <= first.exact_upper
