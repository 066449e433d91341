"""refsvm's bounds on awkward problems, held against the reference's."""

from contextlib import nullcontext
from fractions import Fraction

import numpy as np
import pytest

import refsvm
from tests.scale.forcing import as_if_large
from tests.sceptic.problems import awkward
from tests.sceptic.reference import Reference, fractions

pytestmark = pytest.mark.slow

SLIVER = Fraction(1, 10**20)
"""The share by which the reference's own f may be off: it starts from a gap of 1e-80."""


def reference_for(problem):
    close = refsvm.solve(problem, rtol=1e-80)
    reference = Reference(problem).settle(close.model)
    lower, upper = reference.optimum
    assert 0 <= upper - lower <= upper * SLIVER**3
    return reference


def assert_holds(lower, upper, least, most):
    slack = SLIVER * max(abs(least), abs(most), 1)
    assert lower <= least + slack
    assert upper >= most - slack


def assert_agrees(solution, reference, Z):
    lower, upper = reference.optimum
    assert solution.objective.exact_lower <= upper
    assert solution.objective.exact_upper >= lower
    (least,), (most,) = reference.decision(None)
    assert_holds(solution.intercept.exact_lower, solution.intercept.exact_upper, least, most)
    for ends in zip(*solution.decision_bounds(Z), *reference.decision(Z), strict=True):
        assert_holds(*ends)


def assert_hulls_meet(problem, certificate):
    reference = Reference(problem)
    weights = fractions(np.array(certificate["witness"]["alpha"], dtype=object))
    coef = weights * reference.y
    assert weights.min() >= 0
    assert weights.any()
    assert coef.sum() == coef @ reference.K @ coef == 0


@pytest.mark.parametrize("seed", range(60))
def test_bounds_hold_the_second_opinion_on_the_paths_for_any_size(seed):
    problem, Z = awkward(seed)
    try:
        reference = reference_for(problem)
    except refsvm.NotSeparableError as error:
        assert_hulls_meet(problem, error.certificate.to_dict())
        return
    except refsvm.UndecidedError as error:
        assert "added to the precomputed kernel's diagonal" in str(error)
        return
    for paths in (nullcontext, as_if_large):
        with paths():
            solution = refsvm.solve(problem)
            assert_agrees(solution, reference, Z)
            assert refsvm.verify(solution.certificate.to_json()).verdict == "pass"
            assert refsvm.check(problem, solution.model).verdict == "pass"


@pytest.mark.parametrize(("seed", "steps"), [(45, range(30)), (923, [0])])
def test_a_solution_whose_f_is_tiny_passes_however_its_floats_round(seed, steps):
    """The tolerance follows the size of f, so an error of 0.001 in a margin is too much here."""
    given, _ = awkward(seed)
    for step in steps:
        problem = given._restated(C=given.C * (1 + step * 2.0**-52))
        with as_if_large():
            assert refsvm.check(problem, refsvm.solve(problem).model).verdict == "pass"
