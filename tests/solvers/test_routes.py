"""Every formulation is solved by the fast routes alone, and agrees with the dense solver."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy.sparse import csr_array, random_array

import refsvm
from refsvm._solvers.routes import MergedRoute
from refsvm._solvers.tuning import Tuning
from refsvm._trusted.arithmetic.exact_tier import ExactTier, has_few_monomials, polynomial_gram
from refsvm._trusted.arithmetic.extended_tier import ExtendedTier
from refsvm._trusted.arithmetic.rationals import rationals
from refsvm._trusted.arithmetic.sparse import distinct_rows
from refsvm._trusted.kernels import Gram
from tests.scale.forcing import noisy, tuned

RBF, CUBIC = refsvm.RBF(gamma=0.3), refsvm.Polynomial(3, coef0=1, gamma=0.05)

FORMULATIONS = {
    "plain": lambda X, y, t, k: refsvm.SoftMargin(X, y, kernel=k),
    "weights": lambda X, y, t, k: refsvm.SoftMargin(
        X, y, kernel=k, sample_weight=np.arange(len(y)) % 11 / 5, class_weight="balanced"
    ),
    "squared": lambda X, y, t, k: refsvm.SoftMargin(X, y, kernel=k, loss="squared_hinge"),
    "no b": lambda X, y, t, k: refsvm.SoftMargin(X, y, kernel=k, intercept="none"),
    "penalised b": lambda X, y, t, k: refsvm.SoftMargin(X, y, kernel=k, intercept="penalized"),
    "regression": lambda X, y, t, k: refsvm.Regression(X, t + 50, kernel=k),
    "hard": lambda X, y, t, k: refsvm.HardMargin(
        X, X @ np.resize([1, -1], X.shape[1]) > 0, kernel=k
    ),
}


NO_FALLBACK = Tuning(dearest_step=0, exact_work=0)


@pytest.fixture
def no_fallback():
    with tuned(NO_FALLBACK):
        yield


def assert_solved(problem):
    solution = refsvm.solve(problem)
    assert solution.objective.width <= 1e-8 * solution.objective.lower
    assert refsvm.check(problem, solution.model)
    return solution


@pytest.mark.parametrize("name", FORMULATIONS)
@pytest.mark.parametrize(("kernel", "rows"), [(None, 3500), (RBF, 700), (CUBIC, 700)], ids=str)
@pytest.mark.usefixtures("no_fallback")
def test_dense_rows(name, kernel, rows):
    assert_solved(FORMULATIONS[name](*noisy(rows, 12), kernel))


@pytest.mark.parametrize("name", FORMULATIONS)
@pytest.mark.parametrize("kernel", [None, RBF], ids=str)
@pytest.mark.usefixtures("no_fallback")
def test_sparse_rows_with_more_columns_than_rows(name, kernel):
    rows = 1200 if kernel is None else 400
    X = random_array(
        (rows, 6000), density=0.002, format="csr", random_state=np.random.default_rng(0)
    )
    assert_solved(FORMULATIONS[name](X, *noisy(rows, 2)[1:], kernel))


@pytest.mark.usefixtures("no_fallback")
def test_a_precomputed_kernel_and_a_multiclass_problem():
    X, y, target = noisy(600, 6)
    gram = refsvm.equations.rbf_kernel(X, X, 2.0)
    table = assert_solved(refsvm.SoftMargin((gram + gram.T) / 2, y, kernel=refsvm.Precomputed()))
    points = assert_solved(refsvm.SoftMargin(X, y, kernel=refsvm.RBF(sigma=2)))
    assert table.objective.midpoint == pytest.approx(points.objective.midpoint, rel=1e-8)
    assert_solved(refsvm.OneVsRest(X, np.digitize(target, [-0.5, 0.5]), kernel=RBF))


@pytest.mark.usefixtures("no_fallback")
def test_repeated_rows_make_the_free_set_singular():
    X, y, _ = noisy(800, 5)
    assert_solved(refsvm.SoftMargin(np.sign(X), y, C=10, kernel=RBF))


@pytest.mark.usefixtures("no_fallback")
def test_smo_goes_all_the_way_where_the_free_set_is_too_large_to_factor():
    X, y, _ = noisy(600, 12)
    with tuned(replace(NO_FALLBACK, largest_part=10)):
        assert_solved(refsvm.SoftMargin(X, y, kernel=RBF))


def test_a_huge_c_on_a_nearly_singular_kernel_is_proven_in_extended_floats(no_fallback):
    X, y, _ = noisy(1100, 2)
    solution = assert_solved(refsvm.SoftMargin(X, y, C=1e5, kernel=RBF))
    assert isinstance(solution._enclosure.problem.space.tier, ExtendedTier)
    assert refsvm.verify(solution.certificate)


@pytest.mark.slow
@pytest.mark.parametrize(("kernel", "rows"), [(None, 3500), (CUBIC, 1200)], ids=str)
def test_overlap_is_proven_at_size_though_a_column_is_a_rounded_sum(kernel, rows):
    X, y, _ = noisy(rows, 4)
    with tuned(Tuning(exact_work=0)), pytest.raises(refsvm.NotSeparableError) as raised:
        refsvm.solve(refsvm.HardMargin(np.c_[X, X @ [0.1, 0.7, 0.3, 0.9]], y, kernel=kernel))
    assert refsvm.verify(raised.value.certificate)


@pytest.mark.parametrize("copies", [1, 4])
def test_an_alpha_that_is_not_unique_comes_as_short_fractions(copies):
    problem = refsvm.Regression(
        [[0], [1], [2], [3], [4]] * copies, [0, 1, 4, 3, 4] * copies, epsilon=0.5
    )
    assert max(each.denominator for each in refsvm.solve(problem, method="exact").alpha) < 100


def test_a_small_problem_has_w_to_three_digits_even_where_the_objective_hides_it():
    X, y, _ = noisy(40, 2)
    enclosure = refsvm.solve(refsvm.SoftMargin(X, y, C=1e-12))._enclosure
    assert enclosure.radius.hi**2 * 10**6 <= enclosure.primal.norm_squared.hi


def test_a_polynomial_kernel_on_unscaled_rows_is_solved_through_its_monomials():
    X, y, _ = noisy(320, 2)
    with tuned(Tuning(dearest_step=0)):
        assert_solved(refsvm.SoftMargin(X * [1, 300] + 50, y, kernel=refsvm.Polynomial(3, coef0=1)))


@pytest.mark.slow
def test_a_weak_signal_leaves_most_rows_on_the_margin_of_a_singular_kernel(no_fallback):
    assert_solved(refsvm.SoftMargin(noisy(2100, 2)[0], np.arange(2100) % 10 == 0, kernel=RBF))


def test_high_precision_gives_up_after_a_counted_amount_of_work():
    problem = refsvm.SoftMargin(*noisy(60, 2)[:2], kernel=RBF)
    with tuned(Tuning(exact_work=100)), pytest.raises(refsvm.UndecidedError):
        refsvm.solve(problem, rtol=1e-30)


@pytest.mark.parametrize("name", FORMULATIONS)
@pytest.mark.usefixtures("no_fallback")
def test_equal_rows_are_solved_as_one_and_share_its_alpha(name):
    X, y, target = noisy(40, 3)
    drawn = np.random.default_rng(0).integers(40, size=900)
    problem = FORMULATIONS[name](
        X[drawn], y[drawn] * (-1) ** (np.arange(900) < 9), target[drawn], RBF
    )
    assert len(MergedRoute(problem._terms, Gram()).inner.terms.live) < 50
    assert refsvm.verify(assert_solved(problem).certificate)


def test_rows_that_only_a_weighted_sum_takes_for_equal_are_kept_apart():
    X = np.array([[1e30, 1], [1e30, 2], [1e30, 1], [0, 0]])
    for rows in (X, csr_array(X)):
        assert [each.tolist() for each in distinct_rows(rows)] == [[0, 1, 3], [0, 1, 0, 2]]


@pytest.mark.parametrize(("degree", "coef0"), [(0, 2), (1, 0), (3, 0), (4, Fraction(2, 3))])
def test_monomials_give_the_very_product_that_the_kernels_matrix_gives(degree, coef0):
    X, _, coef = noisy(40, 2)
    assert has_few_monomials(X, degree)
    found = ExactTier().polynomial_times(X[:5], X, ExactTier.enclose(coef), degree, coef0, 0.3)
    wanted = polynomial_gram(X[:5], X, degree, coef0, 0.3) @ rationals(coef)
    assert found.lo.tolist() == found.hi.tolist() == wanted.tolist()


def test_high_precision_does_not_visit_every_copy_of_a_row():
    X, y, _ = noisy(120, 2)
    problem = refsvm.SoftMargin(X[:, :1].round(), y, C=900, kernel=RBF, intercept="none")
    with tuned(Tuning(exact_work=3e5)):
        objective = refsvm.solve(problem, rtol=1e-25).objective
    assert objective.exact_upper - objective.exact_lower <= objective.exact_lower / 10**25
