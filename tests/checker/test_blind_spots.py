"""Wrong answers that hide behind one large number in the problem."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from flint import ctx
from scipy.sparse import csr_array, eye_array

import refsvm
from refsvm import RBF, HardMargin, Model, Precomputed, Regression, SoftMargin, check, verify
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.kernels import Gram


def codes(report):
    return [finding.code for finding in report.findings]


@pytest.mark.parametrize("extra", [{}, {"intercept": "penalized", "intercept_scaling": 1e4}])
def test_a_b_that_flips_every_label_at_a_tiny_c_does_not_pass(extra):
    X = np.random.default_rng(0).normal(size=(1001, 2))
    y = np.where(np.arange(1001) < 501, 1, -1)
    problem = SoftMargin(X + y[:, None] / 4, y, C=1e-5, **extra)
    best = refsvm.solve(problem)
    assert check(problem, Model.linear(best.w, best.model.b))
    report = check(problem, Model.linear(best.w, -best.model.b), compare=False)
    assert report.verdict == "fail" and "far_from_optimum" in codes(report)


def test_a_heavy_pair_of_conflicting_rows_does_not_hide_b():
    X, y = [[-1], [2], [0.5], [0.5]], [-1, 1, -1, 1]
    problem = SoftMargin(X, y, C=100, sample_weight=[1, 1, 1e4, 1e4])
    assert check(problem, Model.linear([2 / 3], -1 / 3))
    report = check(problem, Model.linear([2 / 3], 0.5), compare=False)
    assert report.verdict == "fail" and "far_from_optimum" in codes(report)


def test_every_b_of_a_flat_range_passes_although_the_weights_are_rounded():
    X, y = [[-1]] * 10 + [[1]], [-1] * 10 + [1]
    problem = SoftMargin(X, y, C=0.1, sample_weight=[0.1] * 10 + [1])
    assert all(check(problem, Model.linear([0.2], b)) for b in (-0.79, 0, 0.79))


@pytest.mark.parametrize("rows", [2, 3, 20])
def test_one_wild_target_does_not_loosen_the_rule_for_the_rest(rows):
    x = np.arange(rows + 1.0)
    problem = Regression(x[:, None], [*3 * x[:-1], 99999], sample_weight=[1] * rows + [1e-3])
    best = refsvm.solve(problem)
    assert check(problem, best.model)
    assert check(problem, Model.from_dual(problem, best.alpha, best.model.b + 1)).verdict == "fail"


def test_no_verdict_rests_on_the_shift_of_a_precomputed_kernel():
    X = 3e6 + np.random.default_rng(0).normal(size=(60, 2))
    y = np.where(X[:, 0] > X[:, 1], 1, -1)
    problem = SoftMargin(X @ X.T, y, kernel=Precomputed())
    plain = refsvm.solve(SoftMargin(X, y))
    report = check(problem, Model.from_dual(problem, plain.alpha * y, plain.model.b))
    assert (report.verdict, codes(report)) == ("undecided", ["not_mercer"])
    assert check(problem, Model.from_dual(problem, np.zeros(60), 0)).verdict == "fail"


def test_a_certificate_cannot_choose_a_shift_that_changes_the_problem():
    K, y = np.diag([1, 1, 1e20]), [-1, 1, 1]
    forged = refsvm.solve(HardMargin(K + 999 * np.eye(3), y, kernel=Precomputed())).certificate
    stored = forged.to_dict() | {"delta": 999}
    stored["problem"]["X"] = K.tolist()
    stored["objective"] = {"lower": 0.0, "upper": 0.01}
    assert verify(stored).verdict == "undecided"


def test_a_huge_diagonal_entry_does_not_excuse_asymmetry_elsewhere():
    problem = SoftMargin([[1, 0.9, 0], [0, 1, 0], [0, 0, 1e20]], [-1, 1, 1], kernel=Precomputed())
    with pytest.raises(refsvm.UndecidedError, match=r"not symmetric: K\[0, 1\]"):
        refsvm.solve(problem)


def test_huge_coefficients_get_the_bits_that_they_cancel():
    X, y = [[0], [1], [2]], [1, -1, 1]
    problem = HardMargin(X, y, kernel=RBF(gamma=Fraction(1, 10**40)))
    model = refsvm.solve(problem).model
    assert check(problem, model)
    assert model.decision_function(X) == pytest.approx(y)


def test_a_sparse_kernel_matrix_is_measured_before_it_is_filled_in():
    n = 100_000
    with pytest.raises(refsvm.InputError, match="held densely"):
        SoftMargin(eye_array(n), np.arange(n) % 2, kernel=Precomputed())
    with pytest.raises(refsvm.InputError, match="square"):
        SoftMargin(csr_array((2, 10**9)), [0, 1], kernel=Precomputed())


@pytest.mark.slow
def test_very_heavy_twins_do_not_drown_the_light_rows_that_fix_b():
    weights = [1e10, 1e10, 1, 1, 1, 1, 1]
    problem = SoftMargin([[0]] * 7, [1, -1, 1, 1, 1, 1, 1], sample_weight=weights)
    assert check(problem, Model.linear([0], 1))
    assert not check(problem, Model.linear([0], -0.9))


def test_a_small_witness_that_is_stretched_cannot_hide_the_shift():
    problem = {"type": "hard_margin", "kernel": {"type": "precomputed"}, "y": [1, -1]}
    stored = {
        "format_version": 1,
        "kind": "optimum",
        "delta": 2.0**-44,
        "objective": {"lower": 1.9, "upper": 2.0**45},
        "problem": problem | {"X": [[1, 1], [1, 1]]},
        "witness": {"alpha": [1, 1]},
    }
    assert codes(verify(stored)) == ["not_mercer"]


def test_a_certificate_beyond_the_range_of_floats_verifies():
    problem = Regression([[0], [1]], [0, 1e86], epsilon=5e86, C=1e282)
    assert verify(refsvm.solve(problem).certificate)


def test_a_kernel_row_too_large_to_invert_still_gets_bounds():
    solution = refsvm.solve(SoftMargin(np.eye(2) * 1e-10, [0, 1], kernel=Precomputed()))
    lower, upper = solution.decision_bounds([[1e300, 0]])
    assert lower[0] <= -1e300 <= upper[0]


@pytest.mark.slow
def test_a_table_of_fractions_with_no_short_denominator_is_proven_in_floats():
    K = [
        [Fraction(100 if i == j else 1, 1000003 + 7 * (61 * i * j + i + j)) for j in range(60)]
        for i in range(60)
    ]
    assert Precomputed()._admit(np.array(K)).delta == 0
    K[0][0] *= -1
    with pytest.raises(refsvm.UndecidedError):
        Precomputed()._admit(np.array(K))


def test_threads_do_not_change_each_others_precision():
    X, y = np.arange(12.0)[:, None] / 4, np.arange(12) % 4
    problem, before = refsvm.OneVsOne(X, y, kernel=RBF(gamma=1)), ctx.prec
    alone = refsvm.solve(problem, rtol=1e-40).certificate.to_json()
    with ThreadPoolExecutor(4) as pool:
        for _ in range(5):
            assert refsvm.solve(problem, rtol=1e-40, executor=pool).certificate.to_json() == alone
    assert ctx.prec == before


@pytest.mark.parametrize("scale", [Fraction(1, 10**315), 10**400], ids=["tiny", "huge"])
def test_a_singular_table_beyond_the_range_of_floats_is_proven_exactly(scale):
    K = np.array([[scale * i * j for j in (1, 2, 3)] for i in (1, 2, 3)])
    assert Precomputed()._admit(K).delta == 0


@pytest.mark.parametrize("size", [1e-3, 1e308])
def test_a_row_inside_a_hard_margin_is_told_the_rules_own_limit_at_any_size_of_f(size):
    problem = HardMargin([[0], [1]], [1, -1])
    report = check(problem, Model.from_dual(problem, [size, size], -size), compare=False)
    assert report.verdict == "fail"
    assert report.findings[0].text.count("it must be at least 0.998") == 1


def test_the_logistic_intercept_is_bounded_near_the_largest_float():
    problem = SoftMargin([[0], [1]], [1, -1], loss="logistic")
    terms = EnclosedProblem(problem._terms, ExactTier(), Gram())
    b = terms.best_intercepts(terms.enclose(np.array([1.7e308, 1.7e308])))
    assert b.lo <= terms.enclose(-1.7e308).lo <= b.hi
