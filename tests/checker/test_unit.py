"""The tolerance follows the size of f, and one far row does not move it."""

import numpy as np
import pytest
from scipy.sparse import csr_array

import refsvm
from refsvm import Model, Regression, SoftMargin, check
from refsvm._trusted.arithmetic.bounds import FloatBounds
from refsvm._trusted.rules.unit import typical


def clouds(rows=60):
    y = np.arange(rows) % 2 * 2 - 1
    return np.random.default_rng(0).normal(size=(rows, 3)) + y[:, None], y


@pytest.mark.parametrize("loss", ["logistic", "squared_hinge"])
@pytest.mark.parametrize("scale", [1e-2, 1e-4])
@pytest.mark.parametrize("has_far_row", [False, True])
def test_a_b_that_is_off_by_a_tenth_of_a_tiny_f_fails(loss, scale, has_far_row):
    X, y = clouds()
    X[0] *= 1e4 if has_far_row else 1
    problem = SoftMargin(X * scale, y, C=0.01, loss=loss)
    best = refsvm.solve(problem)
    size = np.median(abs(best.model.decision_function(problem.X)))
    assert check(problem, Model.linear(best.w, best.model.b))
    moved = Model.linear(best.w, float(best.model.b) + size / 10)
    assert check(problem, moved, compare=False).verdict == "fail"


@pytest.mark.parametrize("wild", [0.3, 1e6])
@pytest.mark.parametrize("offset", [0, 5])
def test_a_negated_regression_fails_beside_one_large_target(wild, offset):
    X, _ = clouds()
    y = 2e-4 * X @ [1, -1, 0.5] + offset
    y[0] += wild
    problem = Regression(X, y, epsilon=0)
    best = refsvm.solve(problem)
    assert check(problem, Model.linear(best.w, best.model.b))
    assert check(problem, Model.linear(-best.w, best.model.b), compare=False).verdict == "fail"


def test_rows_whose_f_is_0_do_not_shrink_the_unit():
    X, y = clouds()
    X[10:] = 0
    problem = SoftMargin(csr_array(X), y, intercept="none", loss="squared_hinge")
    assert check(problem, Model.linear(refsvm.solve(problem).w * (1 + 2e-4)), rule="kkt")


def test_noise_passes_where_the_optimum_is_0():
    problem = SoftMargin([[0, 0], [1, 1], [0, 1], [1, 0]], [1, 1, -1, -1], loss="squared_hinge")
    assert check(problem, Model.linear([1e-9, -2e-9], 1e-9))
    assert not check(problem, Model.linear([0, 0], 1e-4), compare=False)


def test_the_typical_entry_is_enclosed_where_it_is_open_which_are_0():
    assert typical(FloatBounds([0.0, 0, 0, 1, 2, 1e9])).lo == 2
    found = typical(FloatBounds([0.0, 0, 3, 4, 5], [1.0, 1, 3, 4, 5]))
    assert (found.lo, found.hi) == (3, 4)


@pytest.mark.parametrize("loss", ["logistic", "squared_hinge"])
def test_one_far_row_does_not_let_gap_pass_a_b_that_is_off_by_a_quarter_of_f(loss):
    X, y = clouds()
    X[0] *= 1e6
    problem = SoftMargin(X * 1e-2, y, C=0.01, loss=loss)
    best = refsvm.solve(problem)
    size = np.median(abs(best.model.decision_function(problem.X)))
    assert check(problem, Model.linear(best.w, best.model.b), rule="gap")
    moved = Model.linear(best.w, float(best.model.b) + size / 4)
    assert check(problem, moved, rule="gap", compare=False).verdict == "fail"
