"""Solutions, their certificates, and the soundness of their bounds under any witness."""

import json
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, ctx
from pytest import approx
from scipy.sparse import csr_array

import refsvm
from refsvm._trusted.arithmetic.bounds import ExactBounds, FloatBounds
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.arithmetic.rationals import approximate, rational
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.optimum import enclose_optimum
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.kernels import Gram
from refsvm.equations._arithmetic import entropy, softplus
from tests.sparse_and_logistic.problems import (
    FORMS,
    INTERCEPTS,
    awkward,
    by_cvxpy,
    data,
    ordinary,
    problem_of,
)
from tests.verifier.judges import BAD_INPUT, FAIL, PASS, ours, theirs

X, y, TARGETS = data()


def precisely(problem):
    return refsvm.solve(
        problem, **{"rtol": 1e-25} if problem.loss == "logistic" else {"method": "exact"}
    )


@pytest.mark.parametrize("place", range(len(FORMS)), ids=map("-".join, FORMS))
def test_the_optimum_is_that_of_cvxpys_own_statement_and_both_verifiers_agree(place, tmp_path):
    weight = np.resize([1, 0, 2.5, 1], len(y))
    problem = ordinary(*FORMS[place], INTERCEPTS[place % 3], sample_weight=weight)
    solution, (value, w, b) = refsvm.solve(problem), by_cvxpy(problem)
    lower, upper = solution.decision_bounds(X)
    assert solution.objective.lower == approx(value, rel=1e-6)
    assert lower == approx(X @ w + b, abs=2e-3) and upper == approx(lower, abs=1e-3)
    document = solution.certificate.to_dict()
    assert document["format_version"] == 2
    assert ours(document, tmp_path) == theirs(document) == PASS
    document["objective"] = {"lower": value * 1.0001, "upper": value * 2}
    assert ours(document, tmp_path) == theirs(document) == FAIL


@pytest.mark.parametrize("seed", range(33))
def test_any_witness_gives_bounds_that_hold_an_optimum(seed, tmp_path):
    problem, random = awkward(seed), np.random.default_rng(seed)
    truth = precisely(problem)
    points = np.r_[problem.X, random.normal(size=(2, problem.X.shape[1]))]
    f, alpha = truth.model.decision_function(points), approximate(truth._witness.alpha)
    for error in (0, 1e-9, 1e-4, 0.1, 1e9):

        def spoiled(values, error=error):
            return values + error * random.normal(size=np.shape(values)) * random.integers(2)

        w = None if error == 0.1 else spoiled(approximate(truth.w))
        witness = Witness(spoiled(alpha), w, float(spoiled(float(truth.model.b))))
        tier = ExactTier() if error == 1e-4 else FloatTier()
        with np.errstate(all="ignore"):
            enclosure = enclose_optimum(EnclosedProblem(problem._terms, tier, Gram()), witness)
        claimed = refsvm.Solution(problem, witness, enclosure)
        lower, upper = claimed.decision_bounds(points)
        assert claimed.objective.exact_lower <= truth.objective.exact_upper
        assert claimed.objective.exact_upper >= truth.objective.exact_lower
        assert np.all((lower <= f + 1e-11) & (f - 1e-11 <= upper))
        if seed % 4 == 0:
            assert ours(claimed.certificate.to_dict(), tmp_path) == PASS


def test_under_l1_only_what_all_optima_share_gets_narrow_bounds():
    twice = X[:, [2, 2, 0]]
    solution = refsvm.solve(problem_of(twice, y, None, "logistic", "l1"))
    lower, upper = solution.decision_bounds(twice)
    assert (upper - lower).max() < 1e-3
    # All the weight may be on either copy, which a point with other values in the two can tell.
    total, b = solution.w[:2].sum(), float(solution.model.b)
    (lower,), (upper,) = solution.decision_bounds([[1, 0, 0]])
    assert total > 1 and lower <= b and b + total <= upper


def test_a_tie_between_zero_and_a_margin_is_held_whole():
    """|w| + 2 C max(1 - w, 0) is 1 for each w from 0 to 1, at C = 1/2."""
    problem = refsvm.SoftMargin([[-1], [1]], [0, 1], C=0.5, penalty="l1", intercept="none")
    solution = refsvm.solve(problem, method="exact")
    (lower,), (upper,) = solution.decision_bounds([[1]])
    assert solution.objective.exact_lower == solution.objective.exact_upper == 1
    assert lower <= 0 and upper >= 1
    for w in (0, 0.3, 1):
        assert refsvm.check(problem, refsvm.Model.linear([w]))
        assert refsvm.check(problem, refsvm.Model.linear([w]), rule="gap").verdict != "fail"
    assert refsvm.check(problem, refsvm.Model.linear([1.1])).verdict == "fail"


def test_wide_sparse_rows_get_exact_zeros_and_the_optimum_of_their_used_columns():
    rng = np.random.default_rng(0)
    used = rng.normal(size=(40, 300)) * (rng.random((40, 300)) < 0.2)
    wide = csr_array(np.c_[np.zeros((40, 5000)), used])
    solution = refsvm.solve(problem_of(wide, y, None, "hinge", "l1"))
    assert solution.objective.lower == approx(by_cvxpy(problem_of(used, y, None, "hinge", "l1"))[0])
    assert np.count_nonzero(solution.w) <= 40
    assert refsvm.check(solution.problem, solution.model, rule="kkt")


@pytest.mark.parametrize("kernel", [refsvm.RBF(gamma=0.5), refsvm.Precomputed()], ids=str)
def test_the_logistic_loss_takes_a_kernel(kernel, tmp_path):
    rows = X @ X.T if kernel == refsvm.Precomputed() else X
    problem = refsvm.SoftMargin(rows, y, C=3, loss="logistic", kernel=kernel)
    solution = refsvm.solve(problem)
    f = solution.model.decision_function(rows)
    assert solution.alpha == approx(3 / (1 + np.exp(y * f)), abs=1e-6)
    assert ours(solution.certificate.to_dict(), tmp_path) == PASS
    assert refsvm.check(problem, solution.model)
    assert not refsvm.check(problem._with(C=3.1), solution.model, compare=False)


def test_cvxpy_takes_these_forms_under_method_primal():
    problem = ordinary("logistic", "elasticnet")
    given = refsvm.solve(problem, method="primal", rtol=1e-6).objective
    assert given.lower <= refsvm.solve(problem).objective.upper <= given.upper * (1 + 1e-8)


@pytest.mark.parametrize("kind", [FloatBounds, ExactBounds])
def test_the_logistic_functions_are_enclosed_at_every_size(kind):
    sizes = np.r_[0, 5e-324, 10.0 ** np.linspace(-300, 3, 60), np.linspace(0.01, 40, 60), 1e18]
    shares = sizes[sizes < 1][1:]
    cases = [
        (softplus, np.r_[sizes, -sizes], lambda t: t.exp().log1p()),
        (entropy, np.r_[shares, 1 - 2.0**-53], lambda p: -p * p.log() - (1 - p) * (-p).log1p()),
    ]
    for function, values, truth in cases:
        bounds = function(kind.of(values))
        with ctx.workprec(2000):
            for value, lo, hi in zip(values, bounds.lo, bounds.hi, strict=True):
                true, lo, hi = truth(arb(value)), arb(rational(lo)), arb(rational(hi))
                assert not (true < lo or true > hi) and hi - lo < true * 1e-13 + 1e-260
    ends = entropy(kind.of(np.array([0.0, 1.0])))
    assert np.all((ends.lo <= 0) & (ends.hi >= 0))


def test_numpys_logarithms_are_well_within_what_is_assumed():
    values = np.random.default_rng(0).random(500) ** np.resize([1, 20], 500)
    for name, inputs in (("log", values), ("log1p", values), ("log1p", -values / 2)):
        with ctx.workprec(120):
            for value, got in zip(inputs, getattr(np, name)(inputs), strict=True):
                assert abs(got / getattr(arb(value), name)() - 1) < 2.0**-51


def test_the_l1_radius_reaches_every_optimum():
    """Twin columns may share a weight of 2 in any way."""
    problem = refsvm.SoftMargin([[0, 0], [1, 1]], [-1, 1], C=10, penalty="l1")
    solution = refsvm.solve(problem)
    for optimum in ([2, 0], [0, 2]):
        assert float(solution._enclosure.radius.hi) >= np.linalg.norm(solution.w - optimum)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"penalty": "lasso"}, "penalty"),
        ({"penalty": "elasticnet"}, "needs an l1_ratio"),
        ({"l1_ratio": 0.5}, "no other takes one"),
        ({"penalty": "elasticnet", "l1_ratio": 1.5}, "from 0 to 1"),
        ({"penalty": "l1", "kernel": refsvm.RBF(gamma=1)}, "linear kernel"),
    ],
)
def test_a_penalty_that_makes_no_sense_is_refused_by_constructor_and_verifiers(
    options, message, tmp_path
):
    with pytest.raises(refsvm.InputError, match=message):
        refsvm.SoftMargin(X, y, **options)
    document = refsvm.solve(refsvm.SoftMargin([[0], [1]], [0, 1])).certificate.to_dict()
    assert document["format_version"] == 1 and "penalty" not in json.dumps(document)
    document["problem"] |= options | {"kernel": {"type": "linear"}}
    if "kernel" in options:
        document["problem"]["kernel"] = {"type": "rbf", "gamma": 1}
        document["witness"].pop("w", None)
    assert ours(document, tmp_path) == theirs(document) == BAD_INPUT


def test_exact_fractions_are_for_the_hinge_and_not_the_logistic_loss():
    """|w| + 2 C (1 - w)^2 is least at w = 1 - 1 / (4 C), and the second column is no use."""
    rows, C = [[-1, 1], [1, 1]], Fraction(3, 4)
    problem = refsvm.SoftMargin(rows, [0, 1], C=C, loss="squared_hinge", penalty="l1")
    assert refsvm.solve(problem, method="exact").w.tolist() == [Fraction(2, 3), 0]
    with pytest.raises(refsvm.InputError, match="logistic loss is irrational"):
        refsvm.solve(ordinary("logistic", "l2"), method="exact")
