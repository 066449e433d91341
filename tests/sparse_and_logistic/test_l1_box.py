"""Under L1 the bounds on f hold every optimum, as a search of all corners in fractions finds them.

A bound that is too narrow shows only where an optimum lies at its edge. That takes tied optima,
a witness at one of them, and an alpha that is a little off, so that the gap just pays for the rest.
"""

from fractions import Fraction
from itertools import combinations, islice

import numpy as np
import pytest
from flint import fmpq_mat

import refsvm
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.optimum import enclose_optimum
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.kernels import Gram


def with_ones(X, intercept):
    return X if intercept == "none" else np.c_[X, np.ones(len(X), dtype=int)]


def optimal_corners(X, y, C, intercept):
    """Each optimal (w, b) at which as many weights are 0, or margins 1, as there are unknowns."""
    signed = y[:, None] * with_ones(X, intercept)
    count = signed.shape[1]
    paid = count - (intercept == "free")
    planes = np.r_[np.c_[signed, np.ones_like(y)], np.eye(paid, count + 1, dtype=int)]
    objectives = {}
    for chosen in map(np.array, combinations(planes, count)):
        if (left := fmpq_mat(chosen[:, :-1].tolist())).det() != 0:
            solved = left.solve(fmpq_mat(chosen[:, -1:].tolist())).entries()
            corner = np.array([Fraction(int(each.p), int(each.q)) for each in solved])
            slack = np.maximum(1 - signed @ corner, 0)
            objectives[tuple(corner)] = abs(corner[:paid]).sum() + C * slack.sum()
    least = min(objectives.values())
    return np.array([corner for corner, value in objectives.items() if value == least])


def tied_problems(intercept, random):
    """Small problems that have more than one optimal w."""
    while True:
        X, y = random.integers(-2, 3, (4, 2)), np.r_[-1, 1, random.choice([-1, 1], 2)]
        C = Fraction(1, int(random.choice([1, 2, 4])))
        corners = optimal_corners(X, y, C, intercept)
        if len({tuple(corner[:2]) for corner in corners}) > 1:
            yield refsvm.SoftMargin(X, y, C=C, penalty="l1", intercept=intercept), corners


@pytest.mark.parametrize("intercept", ["none", "penalized", "free"])
def test_the_bounds_hold_every_optimum_and_some_optimum_is_at_their_edge(intercept):
    random, closest = np.random.default_rng(0), 0
    points = np.array([[1, 0], [0, 1], [1, 1], [1, -1], [-2, 1], [1, 2]])
    for problem, corners in islice(tied_problems(intercept, random), 12):
        f = corners @ with_ones(points, intercept).T
        alpha = refsvm.solve(problem, method="exact").alpha.astype(float)
        for corner in corners.astype(float):
            for error in (2.0**-20, 2.0**-12, 2.0**-6):
                moved = alpha + error * random.integers(-1, 2, len(alpha))
                witness = Witness(moved, corner[:2], corner[2:].sum())
                enclosed = EnclosedProblem(problem._terms, FloatTier(), Gram())
                solution = refsvm.Solution(problem, witness, enclose_optimum(enclosed, witness))
                lower, upper = solution.decision_bounds(points)
                assert (lower <= f).all() and (f <= upper).all()
                off_centre = abs(2 * f.astype(float) - lower - upper)
                closest = max(closest, (off_centre / (upper - lower + 1e-6)).max())
    assert closest > 0.99
