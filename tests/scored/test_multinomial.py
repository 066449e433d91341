"""Multinomial regression, against Newton's method in 60 digits and against cvxpy."""

from fractions import Fraction
from itertools import product

import cvxpy as cp
import mpmath
import numpy as np
import pytest
from scipy.sparse import csr_array

import refsvm
from refsvm._search.scored_solution import ScoredSolution
from refsvm._trusted.arithmetic.ladder import ladder
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.optimum import enclose_optimum
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.kernels import Gram
from refsvm._trusted.rules.candidate import Candidate
from refsvm._trusted.rules.kkt import KktRule
from tests.scored.problems import blobs, intercepts, model_of

X, y = blobs(12, 2)
WEIGHT = np.resize([1, 0.25, 3], 12)
NEW = np.array([[0.0, 0], [3, -1]])
INTERCEPTS = ["free", "none", "penalized"]
PENALTIES = [{}, {"penalty": "l1"}, {"penalty": "elasticnet", "l1_ratio": 0.5}]


def by_newton(intercept):
    """The optimum, and its centred scores at NEW. A free b has its first entry held at 0."""
    rows = np.c_[X, np.full(12, intercept != "none")].astype(object) * mpmath.mpf(1)
    is_paid = np.tile([1, 1, int(intercept != "free")], 3)
    moving = [k for k in range(9) if is_paid[k] or k != 2]
    v = np.full(9, mpmath.mpf(0))
    for _ in range(14):
        odds = np.frompyfunc(mpmath.exp, 1, 1)(rows @ v.reshape(3, 3).T)
        p = odds / odds.sum(axis=1, keepdims=True)
        slope = is_paid * v + (((p - np.eye(3)[y]).T * WEIGHT) @ rows).ravel()
        bend = np.diag(is_paid) + sum(
            cost * np.kron(np.diag(q) - np.outer(q, q), np.outer(x, x))
            for cost, q, x in zip(WEIGHT, p, rows, strict=True)
        )
        step = mpmath.lu_solve(bend[np.ix_(moving, moving)].tolist(), slope[moving].tolist())
        v[moving] -= list(step)
    assert mpmath.norm(step) < 1e-50
    value = is_paid @ v**2 / 2 - WEIGHT @ [mpmath.log(each) for each in p[range(12), y]]
    scores = np.c_[NEW, np.ones(2)] @ v.reshape(3, 3).T
    return Fraction(str(value)), scores - scores.mean(axis=1, keepdims=True)


@pytest.mark.parametrize("intercept", INTERCEPTS)
def test_every_witness_encloses_the_optimum_and_its_scores(intercept):
    problem = refsvm.Multinomial(X, y, sample_weight=WEIGHT, intercept=intercept)
    with mpmath.workdps(60):
        optimum, scores = by_newton(intercept)
    best, rng, widths = refsvm.solve(problem), np.random.default_rng(0), []
    for rung, noise in product(ladder(), [0, 1e-9, 1e-4, 1e-2, 10]):
        given = best._witness.alpha, best._witness.w, best._witness.b
        witness = Witness(*(each + noise * rng.normal(size=np.shape(each)) for each in given))
        enclosure = enclose_optimum(EnclosedProblem(problem._terms, rung(), Gram()), witness)
        found = ScoredSolution(problem, witness, enclosure)
        assert optimum in found.objective
        if noise < 1e-3:
            lower, upper = found.decision_bounds(NEW)
            assert np.all((lower <= scores) & (scores <= upper))
            widths.append((upper - lower).max())
    assert min(widths) < 1e-4


@pytest.mark.parametrize("intercept", INTERCEPTS)
@pytest.mark.parametrize("penalty", PENALTIES[1:], ids=["l1", "elastic net"])
def test_a_sparse_penalty_has_the_optimum_of_cvxpys_own_statement(intercept, penalty):
    W, b, ratio = cp.Variable((3, 2)), cp.Variable((1, 3)), penalty.get("l1_ratio", 1)
    scores = X @ W.T + np.full((12, 1), 1.0 * (intercept != "none")) @ b
    paid = cp.hstack([cp.vec(W, "C"), cp.vec(b, "C") * (intercept != "free")])
    loss = cp.log_sum_exp(scores, axis=1) - cp.sum(cp.multiply(np.eye(3)[y], scores), axis=1)
    size = ratio * cp.norm1(paid) + (1 - ratio) * cp.sum_squares(paid) / 2
    value = cp.Problem(cp.Minimize(size + 2 * cp.sum(loss))).solve(cp.CLARABEL)
    solution = refsvm.solve(refsvm.Multinomial(X, y, C=2, intercept=intercept, **penalty))
    assert solution.objective.midpoint == pytest.approx(value, rel=1e-7)
    centred = scores.value - scores.value.mean(axis=1, keepdims=True)
    for end in solution.decision_bounds(X):
        assert end == pytest.approx(centred, abs=0.02)


@pytest.mark.parametrize("rule", ["kkt", "gap"])
@pytest.mark.parametrize("intercept", INTERCEPTS)
@pytest.mark.parametrize("penalty", PENALTIES, ids=["l2", "l1", "elastic net"])
def test_the_optimum_passes_and_that_of_another_c_fails(rule, intercept, penalty):
    right, other = (refsvm.Multinomial(X, y, C=C, intercept=intercept, **penalty) for C in (2, 3))
    report = refsvm.check(right, refsvm.solve(right).model, rule=rule)
    assert "each score, less the mean score, is within" in report.guarantee
    assert (
        refsvm.check(right, refsvm.solve(other).model, rule=rule, compare=False).verdict == "fail"
    )


def test_free_intercepts_may_all_move_together_but_not_alone():
    problem = refsvm.Multinomial(csr_array(X), y)
    best = refsvm.solve(problem)
    assert refsvm.check(problem, model_of(problem, best.w, intercepts(best) + 7), rule="kkt")
    report = refsvm.check(problem, model_of(problem, best.w, intercepts(best) + np.eye(3)[0] / 10))
    assert report.verdict == "fail" and report.severity == "slight"


def test_classes_that_never_meet_settle_through_their_neighbours():
    """The chances of the first and last class are below 1e-20 on each other's rows."""
    labels = np.arange(24) % 6
    rows = 30.0 * labels[:, None] + np.random.default_rng(0).normal(size=(24, 1))
    problem = refsvm.Multinomial(rows, labels)
    assert refsvm.check(problem, refsvm.solve(problem).model, rule="kkt")


@pytest.mark.parametrize("rows", [np.zeros((6, 2)), X[:6] * 1e-170], ids=["zero", "tiny"])
def test_the_optimum_passes_where_it_was_enclosed_in_another_tier(rows):
    problem = refsvm.Multinomial(rows, [0, 1, 2] * 2)
    assert refsvm.check(problem, refsvm.solve(problem).model)


def test_multipliers_alone_bound_the_free_intercepts():
    witness = Witness(np.zeros((3, 12)))
    tiny = refsvm.Multinomial(csr_array(X / 1e4), np.arange(12) % 3)
    enclosure = enclose_optimum(EnclosedProblem(tiny._terms, ladder()[0](), Gram()), witness)
    pairs = zip(
        ScoredSolution(tiny, witness, enclosure).intercepts,
        intercepts(refsvm.solve(tiny)),
        strict=True,
    )
    assert all(b in bounds for bounds, b in pairs)


def test_exact_multipliers_stay_short_as_class_after_class_settles():
    """Each exact quotient would multiply their length, and eight classes would take minutes."""
    problem = refsvm.Multinomial(X, np.arange(12) % 5)
    best = refsvm.solve(problem)
    enclosed = EnclosedProblem(problem._terms, ladder()[-1](), Gram())
    rule = KktRule(Candidate(enclosed, best.model._stacked), 2e-3)
    noise = np.random.default_rng(0).normal(size=(5, 12))
    alpha = rule.allowed_near(best._witness.alpha * (1 + noise / 500))
    assert max(end.height_bits() for end in alpha.lo.ravel()) < 5000
    assert all(sums.lo <= 0 <= sums.hi for sums in (line.sum() for line in alpha.lines()))


def test_two_classes_are_logistic_regression_at_twice_the_cost():
    X, y = blobs(14, classes=2)
    scored = refsvm.solve(refsvm.Multinomial(X, y, C=0.5))
    single = refsvm.solve(refsvm.SoftMargin(X, y, loss="logistic"))
    assert scored.w[1] - scored.w[0] == pytest.approx(single.w, abs=1e-6)
    assert 2 * scored.objective.midpoint == pytest.approx(single.objective.midpoint, rel=1e-8)


def test_what_it_cannot_do_is_refused_by_name():
    with pytest.raises(refsvm.InputError, match="takes the linear kernel"):
        refsvm.Multinomial(X, y, kernel=refsvm.RBF(gamma=1))
    with pytest.raises(refsvm.InputError, match="irrational"):
        refsvm.solve(refsvm.Multinomial(X, y), method="exact")
