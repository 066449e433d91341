"""nu-SVC, nu-SVR and the one-class SVM: their duality, and what nu bounds."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given, settings

import refsvm
from refsvm import equations as eq
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.optimum import enclose_optimum
from refsvm._trusted.bounds.witness import Witness
from tests.properties.marks import covers
from tests.strategies import cases, dot


def weights_and_nu(case):
    """Weights that hold the case's alpha, and the nu at which it is feasible."""
    weight = case.alpha + case.mu + Fraction(1, 2)
    nu = sum(case.alpha) / sum(weight)
    assert eq.share_residual(case.alpha, weight, nu) == 0
    assert eq.share_residual(case.alpha, weight, nu - 1) == sum(weight)
    return weight, nu


def assert_is_gap(gap, step, alpha, weight, surplus):
    terms = [a * r + m * max(-r, 0) for a, m, r in zip(alpha, weight, surplus, strict=True)]
    assert min(terms) >= 0
    assert gap == dot(step, step) / 2 + sum(terms)


@covers("nu", "one-class", "nu-weak-duality", "one-class-weak-duality")
@given(cases())
def test_the_gap_of_a_nu_form_is_a_square_plus_terms_that_are_not_negative(case):
    (weight, nu), w, X, alpha, rho = weights_and_nu(case), case.w, case.X, case.alpha, case.t
    gap = eq.nu_objective(w, case.b, rho, X, case.y, weight, nu)
    gap -= eq.nu_dual_objective(alpha * case.y, case.gram)
    assert_is_gap(gap, w - (alpha * case.y) @ X, alpha, weight, case.margins - rho)
    gap = eq.one_class_objective(w, rho, X, weight, nu) - eq.nu_dual_objective(alpha, case.gram)
    assert_is_gap(gap, w - alpha @ X, alpha, weight, X @ w - rho)


@covers("nu", "nu-regression-weak-duality")
@given(cases())
def test_so_is_the_gap_of_nu_regression(case):
    (cost, nu), w, X, coef = weights_and_nu(case), case.w, case.X, case.alpha * case.y
    gap = eq.nu_regression_objective(w, case.b, case.epsilon, X, case.values, cost, nu)
    gap -= eq.nu_regression_dual_objective(coef, case.values, case.gram)
    errors = case.values - X @ w - case.b
    alpha = np.r_[np.maximum(coef, 0), np.maximum(-coef, 0)]
    surplus = case.epsilon + np.r_[-errors, errors]
    assert_is_gap(gap, w - coef @ X, alpha, np.r_[cost, cost], surplus)


@covers("nu", "one-class", "nu-bounds-the-shares")
@settings(max_examples=15)
@given(cases())
def test_nu_is_between_the_shares_of_margin_errors_and_of_support_vectors(case):
    (weight, nu), X = weights_and_nu(case), case.X
    assume(nu > 0)
    options = {"nu": nu, "sample_weight": weight}
    for problem in (
        refsvm.OneClass(X, **options),
        refsvm.NuSoftMargin(X, case.y, **options),
        refsvm.NuRegression(X, case.values, C=case.C, **options),
    ):
        solution = refsvm.solve(problem, method="exact")
        f, margin = X @ solution.w + Fraction(solution.model.b), solution.margin
        middle = (margin.exact_lower + margin.exact_upper) / 2
        if isinstance(problem, refsvm.NuRegression):
            is_error = abs(case.values - f) > middle
        else:
            is_error = f < 0 if isinstance(problem, refsvm.OneClass) else case.y * f < (middle > 0)
        assert sum(weight[is_error]) <= nu * sum(weight)
        if middle > 0:
            assert nu * sum(weight) <= sum(weight[solution.alpha != 0])


@covers("nu", "nu-is-at-most-twice-the-smaller-class")
@given(cases())
def test_the_largest_feasible_nu_is_twice_the_share_of_the_smaller_class(case):
    weight, nu = weights_and_nu(case)
    largest = 2 * min(sum(weight[case.y == label]) for label in (-1, 1)) / sum(weight)
    assert nu <= largest
    assert refsvm.NuSoftMargin(case.X, case.y, nu=largest, sample_weight=weight).nu == largest
    with pytest.raises(refsvm.InputError, match=f"largest feasible nu is {float(largest)}"):
        refsvm.NuSoftMargin(case.X, case.y, nu=largest * 1.000001, sample_weight=weight)


@covers("nu", "nu-at-its-margin-is-a-soft-margin")
@given(cases())
def test_at_a_fixed_margin_the_nu_objective_is_a_soft_margins(case):
    (weight, nu), rho = weights_and_nu(case), case.t
    soft = eq.soft_objective(case.w, weight * np.maximum(1 - case.margins, 0), 1 / rho)
    ours = eq.nu_objective(rho * case.w, rho * case.b, rho, case.X, case.y, weight, nu)
    assert ours == rho**2 * soft - nu * sum(weight) * rho


@covers("general-form", "nu-forms-are-priced-offsets", "moving-to-the-caps-meets-the-price")
@settings(max_examples=15)
@given(cases())
def test_the_checker_repairs_any_alpha_and_takes_the_best_margin(case):
    (weight, nu), X = weights_and_nu(case), case.X
    assume(nu > 0)
    problem = refsvm.OneClass(X, nu=nu, sample_weight=weight)
    enclosed = EnclosedProblem(problem._terms, ExactTier(), problem.kernel._admit(X))
    proven = enclose_optimum(enclosed, Witness(case.values / 4, case.w))
    best = min(eq.one_class_objective(case.w, rho, X, weight, nu) for rho in X @ case.w)
    assert str(proven.primal_value.hi) == str(best)
    ones = refsvm.OneClass(X * 0 + 1, nu=nu, sample_weight=weight)
    enclosed = EnclosedProblem(ones._terms, ExactTier(), problem.kernel._admit(X))
    repaired = enclose_optimum(enclosed, Witness(case.values / 4)).dual.w
    assert str(repaired.coef.lo[0]) == str(nu * sum(weight))
