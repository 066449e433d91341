"""The programs that cvxpy is given are the lecture's, at any point."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from pytest import approx

import refsvm
from refsvm import equations as eq
from refsvm._solvers.in_cvxpy import dual_form, hinge_form, primal_form
from tests.strategies import cases, floats

hard_and_soft = pytest.mark.parametrize("hard", [True, False], ids=["hard", "soft"])


def terms_of(case, hard):
    X, y = floats(case.X), floats(case.y)
    problem = refsvm.HardMargin(X, y) if hard else refsvm.SoftMargin(X, y, C=case.C)
    return problem._terms


def assert_same(form, expected, **values):
    for name, variable in form.variables.items():
        variable.value = np.reshape(values[name], variable.shape)
    problem = form.problem
    assert isinstance(problem.objective, cp.Minimize if expected.sense == "min" else cp.Maximize)
    assert problem.objective.value == approx(expected.objective, abs=1e-9)
    equalities = [c for c in problem.constraints if isinstance(c, cp.constraints.Equality)]
    inequalities = [c for c in problem.constraints if isinstance(c, cp.constraints.Inequality)]
    assert len(equalities) + len(inequalities) == len(problem.constraints)
    for constraint, residual in zip(inequalities, expected.at_least_zero, strict=True):
        assert -constraint.expr.value == approx(residual, abs=1e-9)
    for constraint, residual in zip(equalities, expected.zero, strict=True):
        assert constraint.expr.value == approx(residual, abs=1e-9)


@hard_and_soft
@given(case=cases())
def test_the_primal_form_is_8_or_24(hard, case):
    w, b, xi, X, y, C = map(floats, (case.w, case.b, case.values, case.X, case.y, case.C))
    expected = (
        eq.hard_margin_primal(w, b, X, y) if hard else eq.soft_margin_primal(w, b, xi, X, y, C)
    )
    assert_same(primal_form(terms_of(case, hard), X), expected, w=w, b=b, xi=xi)


@hard_and_soft
@given(case=cases())
def test_the_dual_form_is_13_or_27(hard, case):
    alpha, y, gram, C = map(floats, (case.values, case.y, case.gram, case.C))
    expected = (
        eq.hard_margin_dual(alpha, y, gram) if hard else eq.soft_margin_dual(alpha, y, gram, C)
    )
    assert_same(dual_form(terms_of(case, hard), np.outer(y, y) * gram), expected, alpha=alpha)


@given(cases())
def test_the_hinge_form_is_34(case):
    w, b, X, y, lam = map(floats, (case.w, case.b, case.X, case.y, case.t))
    expected = eq.Program("min", eq.hinge_objective(w, b, X, y, lam), ())
    assert_same(hinge_form(y, X, lam), expected, w=w, b=b)
