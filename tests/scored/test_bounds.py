"""Crammer-Singer's bounds, against exact optima, cvxpy and both verifiers."""

import json
from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest
from scipy.sparse import csr_array

import refsvm
from refsvm import verifier
from refsvm._io.certificate import Certificate
from refsvm._search.scored_solution import ScoredSolution
from refsvm._solvers.tuning import Tuning
from refsvm._trusted.arithmetic.ladder import ladder
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.optimum import enclose_optimum
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.certificates.claims import OptimumClaim
from refsvm._trusted.kernels import Gram
from tests.scale.forcing import tuned
from tests.scored.problems import awkward, blobs, fractions, intercepts, objective


def garbage(problem, best, rng):
    """Witnesses anywhere from near the optimum to nonsense, some without a w."""
    noise = 10.0 ** rng.integers(-12, 3)

    def spoilt(values):
        values = np.array(values, float)
        return values + noise * rng.normal(size=values.shape) * (abs(values).max() or 1)

    given = best._witness
    return Witness(
        spoilt(given.alpha), spoilt(given.w) if rng.random() < 0.7 else None, spoilt(given.b)
    )


@pytest.mark.parametrize("seed", range(8))
def test_every_witness_encloses_the_exact_optimum(seed, tmp_path, capsys):
    problem, rng = awkward(seed), np.random.default_rng(seed)
    best = refsvm.solve(problem, method="exact")
    optimum, b = objective(problem, best.w, intercepts(best)), intercepts(best)
    assert best.objective == refsvm.Interval(optimum, optimum)
    points = rng.normal(size=(3, problem.X.shape[1]))
    scores = fractions(points) @ best.w.T + b
    for rung in ladder():
        witness = garbage(problem, best, rng)
        enclosure = enclose_optimum(EnclosedProblem(problem._terms, rung(), Gram()), witness)
        found = ScoredSolution(problem, witness, enclosure)
        lower, upper = found.decision_bounds(points)
        assert optimum in found.objective and np.all((lower <= scores) & (scores <= upper))
        assert all(value in bounds for value, bounds in zip(b, found.intercepts, strict=True))

    # The last tier is exact, so both verifiers must prove its ends, and nothing narrower.
    low, high = found.objective.exact_lower, found.objective.exact_upper
    hair = (high - low) / 10**30
    for ends, code in (((low, high), 0), ((low + hair, high), 1), ((low, high - hair), 1)):
        Certificate(OptimumClaim(problem, 0.0, (witness,), *ends)).save(tmp_path / "proof.json")
        assert verifier.main([str(tmp_path / "proof.json")]) == code
        assert refsvm.verify(tmp_path / "proof.json").verdict == ("pass", "fail")[code]


@pytest.mark.parametrize("method", ["auto", "primal", "dual"])
def test_the_optimum_is_that_of_cvxpys_own_statement(method):
    (X, y), weight = blobs(24, classes=4), np.linspace(0.5, 2, 24)
    W, b, cost = cp.Variable((4, 3)), cp.Variable(4), 0.7 * weight * np.where(y == 2, 3, 1)
    scores = X @ W.T + np.ones((24, 1)) @ b[None, :]
    own = np.eye(4)[y]
    loss = cp.max(scores + 1 - own, axis=1) - cp.sum(cp.multiply(own, scores), axis=1)
    value = cp.Problem(
        cp.Minimize((cp.sum_squares(W) + cp.sum_squares(b / 2)) / 2 + cost @ loss)
    ).solve(cp.CLARABEL)
    weights = {"sample_weight": weight, "class_weight": {2: 3}}
    problem = refsvm.CrammerSinger(
        X, y, C=0.7, intercept="penalized", intercept_scaling=2, **weights
    )
    solution = refsvm.solve(problem, method=method)
    assert solution.objective.midpoint == pytest.approx(value, rel=1e-7)
    assert solution.w == pytest.approx(W.value, abs=1e-3)
    assert solution.alpha.sum(axis=1) == pytest.approx(cost)


def test_two_classes_are_the_soft_margin_at_twice_the_cost():
    X, y = blobs(14, classes=2)
    joint = refsvm.solve(refsvm.CrammerSinger(X, y, C=Fraction(1, 3)), method="exact")
    soft = refsvm.solve(refsvm.SoftMargin(X, y, C=Fraction(2, 3), intercept="none"), method="exact")
    assert list(joint.w[1] - joint.w[0]) == list(soft.w)
    assert 2 * joint.objective.exact_lower == soft.objective.exact_lower


@pytest.mark.parametrize("shape", [(15, 120), (150, 4)], ids=["wide", "tall"])
@pytest.mark.parametrize("only", [{"cheap_step": np.inf}, {"dearest_step": 0}], ids=str)
def test_interior_points_and_the_method_of_multipliers_each_suffice(shape, only):
    X, y = blobs(*shape)
    problem = refsvm.CrammerSinger(csr_array(X * (X > 0.5)), y)
    with tuned(Tuning(**{"cheap_step": 0} | only)):
        solution = refsvm.solve(problem)
    assert solution._witness.alpha.dtype == float and refsvm.check(problem, solution.model)


def test_a_certificate_is_not_for_another_problem_on_the_same_rows():
    X, y = blobs(12)
    problem = refsvm.CrammerSinger(X, y)
    proof = refsvm.solve(problem).certificate
    assert refsvm.verify(
        proof.to_json(), problem=refsvm.CrammerSinger(X, y, sample_weight=[1] * 12)
    )
    for other in (refsvm.OneVsRest(X, y, intercept="none"), refsvm.CrammerSinger(X, y, C=2)):
        assert refsvm.verify(proof, problem=other).findings[0].code == "other_problem"
    relabelled = proof.to_dict()
    relabelled["problem"] |= {"type": "one_vs_rest", "loss": "hinge"}
    assert refsvm.verify(relabelled).verdict == "fail"


@pytest.mark.parametrize("change", [{"intercept": "free"}, {"kernel": {"type": "rbf", "gamma": 1}}])
def test_both_verifiers_refuse_a_free_intercept_and_a_kernel(change, tmp_path, capsys):
    stored = refsvm.solve(refsvm.CrammerSinger(*blobs(6))).certificate.to_dict()
    stored["problem"] |= change
    (tmp_path / "proof.json").write_text(json.dumps(stored))
    assert verifier.main([str(tmp_path / "proof.json")]) == 2
    with pytest.raises(refsvm.InputError, match="Crammer-Singer"):
        refsvm.verify(stored)


def test_a_time_limit_leaves_an_enclosure():
    problem = refsvm.CrammerSinger(*blobs())
    with pytest.raises(refsvm.UndecidedError, match="time limit") as caught:
        refsvm.solve(problem, time_limit=1e-9)
    assert refsvm.solve(problem).objective in caught.value.objective
