from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import refsvm
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.optimum import enclose_optimum
from refsvm._trusted.kernels import Gram
from refsvm._trusted.kernels.mercer import _is_psd_by_factor
from refsvm._trusted.rules.candidate import Candidate
from refsvm._trusted.rules.kkt import Direction, KktRule
from tests.problems import overlapping

TABLE = refsvm.Precomputed()


@pytest.mark.parametrize("rows", [20, 300])
def test_a_rounded_gram_matrix_is_certified_with_a_stated_shift(rows):
    X, y = overlapping(rows=rows)
    problem = refsvm.SoftMargin(X @ X.T, y, kernel=TABLE)
    solution, plain = refsvm.solve(problem), refsvm.solve(refsvm.SoftMargin(X, y))
    assert 0 < solution.certificate.to_dict()["delta"] < 1e-10
    assert "delta" in repr(refsvm.check(problem, solution.model))
    assert solution.objective.midpoint == pytest.approx(plain.objective.midpoint, rel=1e-9)
    new = overlapping(seed=1, rows=5)[0]
    lower, upper = solution.decision_bounds(new @ X.T)
    f = plain.model.decision_function(new)
    assert np.all((lower <= f) & (f <= upper) & (upper - lower < 0.01))
    assert solution.model.decision_function(new @ X.T) == pytest.approx(f, abs=1e-6)


@pytest.mark.parametrize("rows", [60, 400])
def test_a_singular_table_of_whole_numbers_is_solved_exactly(rows):
    random, y = np.random.default_rng(0), np.resize([-1, 1], rows)
    X = random.integers(-20, 21, (rows, 2)) + 5.0 * y[:, None]
    truth = refsvm.solve(refsvm.SoftMargin(X, y, C=100), method="exact")
    found = refsvm.solve(refsvm.SoftMargin(X @ X.T, y, C=100, kernel=TABLE), method="exact")
    assert (found.objective, found.intercept) == (truth.objective, truth.intercept)


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge", "epsilon_insensitive", "hard"])
@pytest.mark.parametrize("delta", [2.0**-40, 2.0**-12])
def test_bounds_hold_for_the_given_table_whatever_was_added_to_prove_it(loss, delta):
    X = np.random.default_rng(1).integers(-4, 5, (14, 2)) * 1.0
    y = np.where(X[:, 0] + X[:, 1] / 3 > 0.1, 1, -1)
    kind = {"hard": refsvm.HardMargin, "epsilon_insensitive": refsvm.Regression}
    options = {} if loss == "hard" else {"loss": loss, "C": 3}
    problem = kind.get(loss, refsvm.SoftMargin)(X @ X.T, y, kernel=TABLE, **options)
    truth, gram = refsvm.solve(problem, method="exact"), Gram(problem.X, delta)
    shifted = refsvm.solve(problem._with(X=problem.X + delta * np.eye(14)), method="exact")
    assert truth.objective not in shifted.objective
    for witness in (truth._witness, shifted._witness):
        enclosure = enclose_optimum(EnclosedProblem(problem._terms, ExactTier(), gram), witness)
        found = refsvm.Solution(problem, witness, enclosure)
        assert truth.objective in found.objective and truth.intercept in found.intercept
        f, (lower, upper) = (
            truth.model.decision_function(problem.X),
            found.decision_bounds(problem.X),
        )
        assert np.all((lower <= f) & (f <= upper))


def test_a_definite_or_exactly_singular_matrix_needs_no_shift():
    X = np.arange(20.0).reshape(10, 2)
    assert TABLE._admit(X @ X.T).delta == TABLE._admit(np.eye(100) + 0.3).delta == 0


@given(st.integers(0, 2**32), st.integers(-56, -40), st.integers(-56, -40))
def test_what_the_float_proof_calls_semi_definite_is(seed, delta, margin):
    X = np.random.default_rng(seed).normal(size=(8, 2))
    table = X @ X.T - np.eye(8) * 2.0**-46
    if _is_psd_by_factor(table, 2.0**delta, 2.0**margin):
        shifted = exact.rationals(table) + exact.rationals(np.eye(8) * 2.0**delta)
        assert all(exact.matrix(shifted[:k, :k]).det() >= 0 for k in range(1, 9))
    assert _is_psd_by_factor(table, 2.0**-38, 2.0**-39)


@pytest.mark.parametrize(
    ("X", "kernel", "cause"),
    [
        ([[1, 2], [2, 1]], TABLE, "not proven positive"),
        ([[1, 0.5], [0, 1]], TABLE, r"K\[0, 1\] is 0.5"),
        ([[0], [1]], refsvm.Polynomial(2, coef0=-1), "coef0 < 0"),
    ],
)
def test_a_kernel_that_is_not_mercer_is_undecided(X, kernel, cause):
    problem = refsvm.SoftMargin(X, [-1, 1], kernel=kernel)
    report = refsvm.check(problem, refsvm.Model.from_dual(problem, [-1, 1], 0))
    assert (report.verdict, report.findings[0].code) == ("undecided", "not_mercer")
    with pytest.raises(refsvm.UndecidedError, match=cause):
        refsvm.solve(problem)


def fitted(K, y, **options):
    from sklearn.svm import SVC

    svc = SVC(kernel="precomputed", **options).fit(K, y)
    coef = np.zeros(len(y))
    coef[svc.support_] = svc.dual_coef_[0]
    return coef, svc.intercept_


def verdicts(K, y, coef, b, **options):
    problem = refsvm.SoftMargin(K, y, kernel=TABLE, **options)
    model = refsvm.Model.from_dual(problem, coef, b)
    return [refsvm.check(problem, model, rule=rule).verdict for rule in ("kkt", "gap")]


POINTS, LABELS = overlapping(rows=80)
DISTANCES = np.linalg.norm(POINTS[:, None] - POINTS, axis=2)
SINGLES = POINTS.astype(np.float32)
NEARLY = {
    "float32 products": SINGLES @ SINGLES.T,
    "float32, a little asymmetric": (SINGLES / 3) @ SINGLES.T,
    "7 digits": np.vectorize(lambda k: float(f"{k:e}"))(np.exp(-0.05 * DISTANCES**2)),
    "negated distance": -DISTANCES,
    "negated squares in float32": -(DISTANCES**2).astype(np.float32),
}


@pytest.mark.parametrize("name", NEARLY)
def test_a_rounded_or_conditionally_definite_kernel_is_judged(name):
    K = NEARLY[name].astype(float)
    coef, b = fitted(K, LABELS, tol=1e-6)
    assert verdicts(K, LABELS, coef, b) == ["pass", "pass"]
    assert verdicts(K, LABELS, coef, b + 0.2) == ["fail", "fail"]


def test_the_optimum_under_a_conditionally_definite_kernel_is_that_of_its_features():
    X = np.random.default_rng(0).integers(-9, 10, (80, 2)) + 3.0 * LABELS[:, None]
    K = -((X[:, None] - X) ** 2).sum(axis=2) / 2
    problem = refsvm.SoftMargin(K, LABELS, kernel=TABLE)
    report = refsvm.check(
        problem, refsvm.Model.from_dual(problem, *fitted(K, LABELS)), compare=True
    )
    assert refsvm.solve(refsvm.SoftMargin(X, LABELS), method="exact").objective in report.optimum
    assert report.optimum.width < 1e-5 and "conditionally" in repr(report)


def test_an_indefinite_kernel_stays_undecided_and_so_does_a_conditional_one_without_a_free_b():
    K = np.tanh(POINTS @ POINTS.T / 10)
    assert verdicts(K, LABELS, *fitted(K, LABELS)) == ["undecided"] * 2
    coef, _ = fitted(-DISTANCES, LABELS)
    assert verdicts(-DISTANCES, LABELS, coef, 0, intercept="none") == ["undecided"] * 2


def test_the_shift_cannot_make_overlapping_classes_separable():
    X, y = overlapping()
    with pytest.raises(refsvm.UndecidedError, match="rests on"):
        refsvm.solve(refsvm.HardMargin(X @ X.T, y, kernel=TABLE))


def test_a_length_of_zero_proves_no_overlap_under_an_indefinite_table():
    tiny = 2.0**-50
    problem = {"type": "hard_margin", "kernel": {"type": "precomputed"}, "y": [1, -1, 1]}
    problem["X"] = [[1, 1, tiny], [1, 1, 0], [tiny, 0, 1]]
    stored = {"format_version": 2, "kind": "not_separable", "delta": 2.0**-44, "problem": problem}
    assert refsvm.verify(stored | {"witness": {"alpha": [1, 1, 0]}}).verdict == "fail"


@pytest.mark.parametrize(("kind", "C"), [(np.float64, 1e6), (np.float32, 100)])
def test_multipliers_that_cancel_are_not_held_against_a_model_for_the_shift(kind, C):
    x = np.array([[-1.1], [1.1], [0.3], [0.3], [1.7], [-2.3], [2.9]])
    problem = refsvm.SoftMargin(kind(x @ x.T), [-1, 1, -1, 1, 1, -1, 1], C=C, kernel=TABLE)
    model = refsvm.Model.from_dual(problem, np.r_[-1, 1, np.zeros(5)] / 2.42, 0)
    assert refsvm.check(problem, model, compare=False).verdict != "fail"


def test_no_direction_fails_a_model_that_some_multipliers_pass_under_the_shifted_kernel():
    delta = 2.0**-20
    table = np.array([[1, 1 + delta], [1 + delta, 1]])  # (1, -1) has the eigenvalue -delta.
    problem = refsvm.SoftMargin(table, [1, -1], kernel=TABLE)
    enclosed = EnclosedProblem(problem._terms, ExactTier(), Gram(table, delta))
    rule = KktRule(Candidate(enclosed, refsvm.Model.from_dual(problem, [0.5, -0.5], 0)), 0.002)
    assert rule.nearness(rule.allowed_near(np.ones(2))).holds
    for coef in ([1, -1], [-1, 1]):
        w = enclosed.space.combine(enclosed.enclose(coef), np.arange(2))
        step = Direction(w, enclosed.enclose(0), [enclosed.enclose(0)])
        assert not rule.separation(step).is_broken


def test_what_the_shift_moves_f_by_is_taken_out_of_a_passing_tolerance():
    x = np.array([-1.0, 1, 3])
    problem = refsvm.SoftMargin(np.outer(x, x) - np.diag([0, 0, 2.0**-20]), [0, 1, 1], kernel=TABLE)
    shift = problem.kernel._admit_nearly(problem.X, True).delta / 2
    tol = 25 * shift
    verdicts = [
        refsvm.check(problem, refsvm.Model.from_dual(problem, [-0.5, 0.5, 0], b), tol=tol).verdict
        for b in (tol - 2 * shift, tol - shift / 2, tol + shift)
    ]
    assert shift > 0 and verdicts == ["pass", "undecided", "fail"]


def shifted_table(*points):
    """Of points on a line, and a little indefinite at the third."""
    table = np.outer(points, points).astype(float)
    table[2, 2] -= 2.0**-20
    return table


def test_a_coefficient_that_is_listed_in_pieces_hides_no_shift():
    C, pieces = 2.0**16, [1, 1, 256, 256]
    problem = refsvm.SoftMargin(shifted_table(-1, 1, 3, 0, 0), [0, 1, 1, 0, 1], C=C, kernel=TABLE)
    whole = refsvm.Model.from_dual(problem, [-0.5, 0.5, 0, -C, C], 0)
    coef, centres = np.repeat(whole.coef / pieces, pieces), np.repeat(whole.centres, pieces)
    for model in (whole, replace(whole, coef=coef, centres=centres, rows=None)):
        assert refsvm.check(problem, model, rule="kkt", compare=False).verdict == "undecided"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [1, 2.0**-1060, Fraction(1, 10**400), 10**400], ids=range(4))
def test_the_shift_is_counted_at_any_scale(size):
    two = refsvm.NuSoftMargin(shifted_table(-1, 1, 3), [0, 1, 1], nu=0.5, kernel=TABLE)
    one = refsvm.OneClass(
        shifted_table(1, 2, 3), nu=Fraction(1, 3), kernel=TABLE, sample_weight=[size] * 3
    )
    for problem, coef, b in ((two, [-size, size, 0], 0), (one, [size, 0, 0], -size)):
        model = refsvm.Model.from_dual(problem, coef, b)
        verdicts = [refsvm.check(problem, model, tol=tol).verdict for tol in (1e-3, 1e-8)]
        assert verdicts == ["pass", "undecided"]


@pytest.mark.parametrize("b", [9.9e-7, 9.995e-5])
def test_a_model_passes_at_the_tolerance_that_its_fail_names_in_spite_of_the_shift(b):
    problem = refsvm.SoftMargin(shifted_table(-1, 1, 3), [0, 1, 1], kernel=TABLE)
    model = refsvm.Model.from_dual(problem, [-0.5, 0.5, 0], b)
    report = refsvm.check(problem, model, tol=b / 2, compare=False)
    assert report.verdict == "fail"
    assert refsvm.check(problem, model, tol=report.achieved).verdict == "pass"
