"""Every enclosure holds the true answer, whatever the witness."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import refsvm
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.optimum import enclose_optimum
from refsvm._trusted.bounds.witness import Witness
from tests.problems import awkward_problem, awkward_problems, solved


def truth_of(problem):
    """Exact, or for RBF good to 400 bits."""
    is_rbf = isinstance(problem.kernel, refsvm.RBF)
    return solved(problem, **{"rtol": 2.0**-400} if is_rbf else {"method": "exact"})


def spoiled(truth, how, random):
    alpha = approximate(truth._witness.alpha)
    noise = random.normal(size=len(alpha))
    alpha = {
        "rounded": alpha,
        "near": alpha * (1 + 1e-9 * noise),
        "rough": alpha * (1 + 0.1 * noise) + 1e-3 * alpha.max() * noise,
        "garbage": noise * 10.0 ** random.integers(-300, 300),
        "unbalanced": alpha * (1 + truth.problem._terms.sign / 2),
    }[how]
    if truth.w is None or random.random() < 0.5:
        return Witness(alpha)
    error = {"rounded": 0, "near": 1e-9}.get(how, 0.1)
    w = approximate(truth.w) * (1 + error * random.normal(size=len(truth.w)))
    return Witness(alpha, w, float(truth.model.b) * (1 + error))


def meet(a, b):
    return a.exact_lower <= b.exact_upper and b.exact_lower <= a.exact_upper


@pytest.mark.parametrize("how", ["rounded", "near", "rough", "garbage", "unbalanced"])
@settings(max_examples=60)
@given(awkward_problems(), st.integers(0, 2**32), st.sampled_from([FloatTier] * 3 + [ExactTier]))
def test_any_witness_gives_bounds_that_hold_the_truth(how, problem, seed, tier):
    truth = truth_of(problem)
    assume(truth is not None)
    random = np.random.default_rng(seed)
    witness = spoiled(truth, how, random)
    setting = EnclosedProblem(problem._terms, tier(), problem.kernel._admit(problem.X))
    try:
        with np.errstate(all="ignore"):
            claimed = refsvm.Solution(problem, witness, enclose_optimum(setting, witness))
    except OutOfReachError:
        assume(False)
    points = np.r_[problem.X, (problem.X[:2] + problem.X[-2:]) / 2]
    (lower, upper), (least, most) = claimed.decision_bounds(points), truth.decision_bounds(points)
    if isinstance(problem.kernel, refsvm.RBF | refsvm.Precomputed):
        assert np.all(lower <= most) and np.all(least <= upper)
    else:
        assert np.all(lower <= least) and np.all(most <= upper)
    inside = meet if isinstance(problem.kernel, refsvm.RBF) else lambda a, b: a in b
    assert inside(truth.objective, claimed.objective)
    assert inside(truth.intercept, claimed.intercept)


@settings(max_examples=80)
@given(awkward_problems())
def test_a_solution_is_within_rtol_verifies_and_its_model_passes(problem):
    solution = solved(problem)
    assume(solution is not None)
    bounds = solution.objective
    assert bounds.exact_upper - bounds.exact_lower <= bounds.exact_lower / 10**8
    assert refsvm.verify(solution.certificate.to_json())
    assert refsvm.check(problem, solution.model)


def test_the_generator_reaches_the_awkward_cases():
    seen = Counter()
    for problem in map(awkward_problem, range(150)):
        truth = solved(problem, rtol=1e-30)
        distinct = len(np.unique(problem.X, axis=0))
        seen["duplicates"] += distinct < len(problem.X)
        seen["twins"] += len(np.unique(np.c_[problem.X, problem.y], axis=0)) > distinct
        seen["offset"] += problem.X.min() > 1e8
        seen["not separable"] += truth is None
        seen["b is an interval"] += truth is not None and truth.intercept.width > 0.01
        seen["w is zero"] += truth is not None and truth.w is not None and not truth.w.any()
    assert min(seen.values()) >= 2, seen


@pytest.mark.parametrize("kernel", [None, refsvm.Polynomial(2, coef0=1), refsvm.RBF(gamma=1)])
@pytest.mark.parametrize("scale", [1e-320, 1e-170, 1e160, 1e307])
def test_overflow_and_underflow_never_pass_a_wrong_model(kernel, scale):
    problem = refsvm.SoftMargin(np.array([[-1.0], [1], [2]]) * scale, [-1, 1, 1], kernel=kernel)
    for coef, b in [([-0.3, 0.3, 0], 5), ([-1e308, 1e308, 0], 0), ([-1e-320, 1e-320, 0], 7)]:
        model = refsvm.Model.from_dual(problem, coef, b)
        assert refsvm.check(problem, model, compare=False).verdict == "fail"
    assert refsvm.check(problem, refsvm.solve(problem).model)
