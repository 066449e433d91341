"""Tables with a column of prices or Unix times are solved, and their models pass, in floats."""

import numpy as np
import pytest
from scipy.sparse import csr_array, hstack, random_array

import refsvm
from refsvm._solvers.tuning import Tuning
from refsvm._trusted.arithmetic.bounds import FloatBounds
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.extended_tier import ExtendedTier
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.arithmetic.rationals import rationals
from tests.scale.forcing import noisy, tuned

FORMS = {
    "plain": lambda X, y, t: refsvm.SoftMargin(X, y),
    "no b": lambda X, y, t: refsvm.SoftMargin(X, y, C=0.1, intercept="none"),
    "weights": lambda X, y, t: refsvm.SoftMargin(X, y, sample_weight=np.arange(len(y)) % 3),
    "squared": lambda X, y, t: refsvm.SoftMargin(X, y, loss="squared_hinge", intercept="penalized"),
    "regression": lambda X, y, t: refsvm.Regression(X, t),
}


def times_and_prices(rows):
    random = np.random.default_rng(1)
    return np.c_[1.7e9 + random.integers(3e7, size=rows), random.lognormal(12, 0.5, rows).round(2)]


def assert_solved_in_floats(problem):
    with tuned(Tuning(exact_work=0)):
        solution = refsvm.solve(problem)
    assert isinstance(solution._enclosure.objective, FloatBounds)
    assert refsvm.check(problem, solution.model) and refsvm.verify(solution.certificate)


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_a_tall_table(name, form):
    X, y, target = noisy(3300, 12)
    assert_solved_in_floats(FORMS[name](form(np.c_[X, times_and_prices(3300)]), y, target))


@pytest.mark.parametrize(
    "options",
    [
        {"class_weight": "balanced"},
        {"C": 0.3, "sample_weight": np.linspace(1e-6, 1, 20_000), "intercept": "none"},
    ],
)
def test_costs_that_no_float_equals_are_solved_in_floats_too(options):
    X, y, _ = noisy(20_000, 12)
    problem = refsvm.SoftMargin(np.c_[X, times_and_prices(20_000)], y, **options)
    with tuned(Tuning(exact_work=0)):
        solution = refsvm.solve(problem)
    assert isinstance(solution._enclosure.objective, FloatBounds)
    f = solution.model.decision_function(problem.X)
    assert abs(f - f.mean() - (problem.X - problem.X.mean(axis=0)) @ solution.w).max() < 1e-5


@pytest.mark.parametrize("density", [0.01, 1])
def test_a_table_with_more_columns_than_rows(density):
    X = random_array((310, 600), density=density, random_state=np.random.default_rng(0))
    X = hstack([X, times_and_prices(310)], format="csr")
    assert_solved_in_floats(refsvm.SoftMargin(X, noisy(310, 2)[1]))


@pytest.mark.parametrize("tier", [FloatTier, ExtendedTier])
@pytest.mark.parametrize("scale", [1, 1e100])
@pytest.mark.parametrize("origin", [None, np.array([1.7e9, 0.1])])
def test_a_large_column_that_cancels_is_summed_soundly_and_to_its_last_places(tier, scale, origin):
    X, coef = times_and_prices(50) * scale, np.random.default_rng(0).random(50) * 1e6
    X = np.r_[X, X[::-1], [[0.1, 1e-320 if tier is FloatTier else 0]]]
    coef = np.r_[coef, -coef[::-1], 1e-9]
    found = tier().times_rows(FloatBounds.of(coef), X, origin)
    true = ExactTier().times_rows(ExactTier.enclose(coef), X, origin).lo
    assert np.all(rationals(found.lo) <= true) and np.all(true <= rationals(found.hi))
    assert found.hi[0] - found.lo[0] < 1e-13 * scale
