"""The paths for size, forced onto small problems, prove nothing that the exact answer denies."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import refsvm
from refsvm._solvers.rounding import balanced
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.extended_tier import ExtendedTier
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.optimum import enclose_optimum
from refsvm._trusted.bounds.witness import Witness
from tests.checker.test_soundness import meet, spoiled, truth_of
from tests.problems import awkward_problems, solved
from tests.scale.forcing import as_if_large, spread_out, tiny_tiles

pytestmark = pytest.mark.slow


def widened(problem):
    is_table = isinstance(problem.kernel, refsvm.Precomputed)
    return problem if is_table else problem._with(X=spread_out(problem.X))


def assert_holds(claimed, truth):
    X = truth.problem.X
    points = np.r_[X, (X[:2] + X[-2:]) / 2]
    is_wide = claimed.problem.X.shape != X.shape
    lower, upper = claimed.decision_bounds(spread_out(points) if is_wide else points)
    least, most = truth.decision_bounds(points)
    assert np.all(lower <= most) and np.all(least <= upper)
    inside = meet if isinstance(truth.problem.kernel, refsvm.RBF) else lambda a, b: a in b
    assert inside(truth.objective, claimed.objective)
    assert inside(truth.intercept, claimed.intercept)


@pytest.mark.parametrize("how", ["rounded", "near", "garbage"])
@settings(max_examples=40)
@given(
    awkward_problems(),
    st.integers(0, 2**32),
    st.sampled_from([FloatTier, FloatTier, ExtendedTier, ExtendedTier, ExactTier]),
    st.booleans(),
    st.booleans(),
)
def test_any_witness_gives_bounds_that_hold_the_truth(how, problem, seed, tier, wide, balance):
    truth = truth_of(problem)
    assume(truth is not None)
    witness = spoiled(truth, how, np.random.default_rng(seed))
    if wide:
        problem, witness = widened(problem), Witness(witness.alpha)
    with np.errstate(all="ignore"), tiny_tiles():
        witness = balanced(problem._terms, witness) if balance else witness
        try:
            setting = EnclosedProblem(problem._terms, tier(), problem.kernel._admit(problem.X))
            claimed = refsvm.Solution(problem, witness, enclose_optimum(setting, witness))
        except OutOfReachError:
            assume(False)
        assert_holds(claimed, truth)


@settings(max_examples=60)
@given(awkward_problems(), st.booleans())
def test_the_routes_for_size_reach_the_same_answer(problem, wide):
    truth, problem = truth_of(problem), widened(problem) if wide else problem
    with as_if_large():
        solution = solved(problem)
        assert (solution is None) == (truth is None)
        if solution is not None:
            assert_holds(solution, truth)
            assert refsvm.verify(solution.certificate)
            assert refsvm.check(problem, solution.model)


@given(awkward_problems(mild=True), st.sampled_from([0, 1e-3, 0.3]), st.integers(0, 2**32))
def test_a_verdict_does_not_depend_on_tiles_or_on_empty_columns(problem, noise, seed):
    solution = solved(problem)
    assume(solution is not None)
    random = np.random.default_rng(seed)
    coef = np.asarray(solution._coef, float) * (1 + noise * random.normal(size=len(problem.y)))
    b = solution.model.b
    plain = refsvm.check(problem, refsvm.Model.from_dual(problem, coef, b), compare=False)
    with tiny_tiles():
        wide = widened(problem)
        report = refsvm.check(wide, refsvm.Model.from_dual(wide, coef, b), compare=False)
    assert report.verdict == plain.verdict
    assert report.achieved == pytest.approx(plain.achieved, rel=1e-3, abs=1e-6)
