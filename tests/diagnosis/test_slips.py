"""The slips of ports and exports, alone and in pairs, and what is not guessed or printed."""

import re
from functools import cache

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn.svm import SVC, SVR

import refsvm
from refsvm import Model, Regression, SoftMargin
from tests.diagnosis.test_causes import TARGET, N, X, Y, diagnosis

pytestmark = pytest.mark.slow

SHUFFLED = np.random.default_rng(0).permutation(N)
TRAINED_ON = {
    "as given": (X, Y),
    "halved features": (X / 2, Y),
    "shifted features": (np.c_[np.zeros(N), X[:, :-1]], Y),
    "two features": (X * [1, 0, 1], Y),
    "scaled targets": (X, TARGET / 10 + 2),
    "standard targets": (X, (TARGET - TARGET.mean()) / TARGET.std()),
}


@cache
def fitted(data):
    rows, y = TRAINED_ON[data]
    fit = (SVC if y is Y else SVR)(kernel="linear", tol=1e-9).fit(rows, y)
    coef = np.zeros(N)
    coef[fit.support_] = fit.dual_coef_[0]
    return {"w": fit.coef_[0], "dual": coef}, fit.intercept_[0]


def same(values, b):
    return values, b


@pytest.mark.parametrize(
    ("codes", "form", "data", "export"),
    [
        ("off_by_one", "w", "as given", lambda w, b: (np.r_[0, w[:-1]], b)),
        ("off_by_one", "w", "as given", lambda w, b: (np.r_[w[1:], b], w[0])),
        ("off_by_one", "w", "as given", lambda w, b: (np.r_[w[0], w[2], 0], b)),
        ("off_by_one", "w", "shifted features", same),
        ("lost_feature", "w", "as given", lambda w, b: (w * [0, 1, 1], b)),
        ("lost_feature", "dual", "two features", same),
        ("scaled_features", "w", "halved features", same),
        ("scaled_features", "dual", "halved features", same),
        ("scaled_targets", "w", "scaled targets", same),
        ("scaled_targets", "dual", "standard targets", same),
        ("negated_w", "w", "as given", lambda w, b: (-w, b)),
        ("negated_w", "w", "as given", lambda w, b: (abs(w), b)),
        ("scaled_w", "w", "as given", lambda w, b: (3 * w, b)),
        ("row_order", "dual", "as given", lambda coef, b: (coef[SHUFFLED], b)),
        ("negated_b off_by_one", "w", "as given", lambda w, b: (np.r_[0, w[:-1]], -b)),
        ("negated_b row_order", "dual", "as given", lambda coef, b: (coef[SHUFFLED], -b)),
        ("negated_w scaled_features", "dual", "halved features", lambda coef, b: (-coef, b)),
    ],
)
def test_a_slip_is_named_and_nothing_else(codes, form, data, export):
    problem = SoftMargin(X, Y) if TRAINED_ON[data][1] is Y else Regression(X, TARGET)
    forms, b = fitted(data)
    values, b = export(forms[form], b)
    model = Model.linear(values, b) if form == "w" else Model.from_dual(problem, values, b)
    found = [(cause.code, cause.tested) for cause in diagnosis(problem, model)]
    assert found == [(code, True) for code in codes.split()]


def test_with_no_free_vector_a_wrong_b_is_not_put_down_to_scaling():
    problem = SoftMargin([[-1, -0.5], [1.25, 1], [-0.75, 1], [1, -1]], [1, 1, -1, -1], C=2)
    coef = refsvm.solve(problem).alpha * problem.y
    report = refsvm.check(problem, Model.from_dual(problem, coef, -1))
    assert [cause.code for cause in report.diagnosis] == ["wrong_b"]
    assert "expected w = (0, 1), b = 0; got w = (0, 1), b = -1" in report.notes
    assert not re.search(r"e-\d\d", str(report))


def test_a_mismatch_is_shown_with_the_digits_that_differ():
    problem = SoftMargin([[0], [2]], [-1, 1], C=10)
    report = refsvm.check(problem, Model.linear([1 + 1e-7], -1), tol=1e-9)
    assert "expected w = 1, b = -1; got w = 1.0000001, b = -1" in report.notes


def test_repeated_indices_are_named():
    tokens = np.random.default_rng(0).integers(0, 3, (N, 6)) + 2 * (Y[:, None] > 0)
    counts = csr_matrix((np.ones(6 * N), tokens.ravel(), 6 * np.arange(N + 1)))
    report = refsvm.check_fitted(SVC(kernel="linear").fit(counts, Y), counts, Y)
    assert [cause.code for cause in report.diagnosis] == ["repeated_indices"]
    assert SoftMargin(counts, Y)._has_repeats
    assert not SoftMargin(csr_matrix(counts.toarray()), Y)._has_repeats


def test_the_optimum_of_an_unknown_problem_is_no_early_stop():
    problem = SoftMargin(X, Y, kernel=refsvm.RBF(gamma=0.2))
    other = refsvm.solve(SoftMargin(np.sin(X), Y, kernel=problem.kernel))
    assert diagnosis(problem, Model.from_dual(problem, other.alpha * Y, other.model.b)) == ()
