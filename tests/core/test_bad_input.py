import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis.vendor.pretty import pretty
from scipy.sparse import csr_matrix

import refsvm
from refsvm import RBF, Model, Polynomial, SoftMargin, check, solve

X, y = [[0.0], [1.0]], [-1, 1]
GOOD = SoftMargin(X, y)

BAD = {
    r"X\[1, 0\] is nan": lambda: SoftMargin([[0], [np.nan]], y),
    r"X\[0, 1\] is -inf": lambda: SoftMargin(csr_matrix([[0, -np.inf], [1, 1]]), y),
    r"X\[1, 0\] must be a number": lambda: SoftMargin([[0], [None]], y),
    r"X\[0, 0\] must be a number": lambda: SoftMargin([["1"], ["2"]], y),
    "must be a number, not .*1j": lambda: SoftMargin([[1j], [2]], y),
    "masked": lambda: SoftMargin(np.ma.masked_equal(X, 0), y),
    "X has no rows": lambda: SoftMargin([], []),
    "has no rows": lambda: SoftMargin(np.zeros((0, 2)), []),
    "no columns": lambda: SoftMargin([[], []], y),
    "same length": lambda: SoftMargin([[0], [1, 2]], y),
    "reshape": lambda: SoftMargin([0, 1], y),
    "y has 3 entries": lambda: SoftMargin(X, [0, 1, 1]),
    "y must be one-dimensional": lambda: SoftMargin(X, [[0], [1]]),
    r"y\[1\] is nan": lambda: SoftMargin(X, [0, np.nan]),
    r"y\[1\] must be a number": lambda: SoftMargin(X, ["a", None]),
    "other labels are text": lambda: SoftMargin(X, ["a", np.nan]),
    "only one class": lambda: refsvm.HardMargin(X, [1, 1]),
    "positive weight": lambda: SoftMargin(X, y, sample_weight=[0, 1]),
    "OneVsRest": lambda: SoftMargin([[0], [1], [2]], [0, 1, 2]),
    "C must be greater than zero": lambda: SoftMargin(X, y, C=0),
    "C is nan": lambda: SoftMargin(X, y, C=np.nan),
    "HardMargin": lambda: SoftMargin(X, y, C=np.inf),
    r"sample_weight\[0\] must be zero or more": lambda: SoftMargin(X, y, sample_weight=[-1, 1]),
    "which is not in y": lambda: SoftMargin(X, y, class_weight={7: 1}),
    "loss must be one of": lambda: SoftMargin(X, y, loss="log"),
    "intercept must be one of": lambda: SoftMargin(X, y, intercept=True),
    "kernel must be": lambda: SoftMargin(X, y, kernel="rbf"),
    "square": lambda: SoftMargin(X, y, kernel=refsvm.Precomputed()),
    "epsilon must be zero or more": lambda: refsvm.Regression(X, y, epsilon=-1),
    "lam must be greater": lambda: refsvm.Hinge(X, y, lam=0),
    "sigma must be greater": lambda: RBF(sigma=0),
    "exactly one": lambda: RBF(sigma=1, gamma=1),
    "whole number": lambda: Polynomial(1.5, coef0=1),
    "from 0 to 100": lambda: Polynomial(10**9, coef0=1),
    "method must be": lambda: solve(GOOD, method="smo"),
    "rtol must be": lambda: solve(GOOD, rtol=0),
    "irrational": lambda: solve(SoftMargin(X, y, kernel=RBF(gamma=1)), method="exact"),
    "Expected a problem": lambda: solve(X),
    "coef has 1 entries": lambda: Model.from_dual(GOOD, [1], 0),
    r"coef\[0\] is nan": lambda: Model.from_dual(GOOD, [np.nan, 1], 0),
    "b is inf": lambda: Model.linear([1], np.inf),
    "for 2 columns": lambda: check(GOOD, Model.linear([1, 2])),
    "tol must be between": lambda: check(GOOD, Model.linear([1]), tol=1),
    "Expected a refsvm.Model": lambda: check(GOOD, [1]),
    "the problem the RBF": lambda: check(SoftMargin(X, y, kernel=RBF(gamma=1)), Model.linear([1])),
    "X has 2 columns": lambda: solve(GOOD).decision_bounds([[0, 1]]),
    "Expected a certificate": lambda: refsvm.verify(3),
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_input_names_its_cause(cause):
    with pytest.raises(refsvm.InputError, match=cause):
        BAD[cause]()


def test_a_problem_keeps_its_own_copy_and_cannot_be_changed():
    rows = np.array(X)
    problem = SoftMargin(rows, y)
    rows[0] = 5
    assert problem.X.tolist() == X and not problem.X.flags.writeable
    with pytest.raises(AttributeError):
        problem.C = 2


@pytest.mark.parametrize("labels", [["no", "yes"], [False, True], [0.5, 7], pd.Series(["a", "b"])])
def test_the_larger_label_is_positive(labels):
    model = solve(SoftMargin(pd.DataFrame({"x": [0, 4]}), labels)).model
    assert model.predict([[-1], [5]]).tolist() == list(labels)
    assert model.decision_function([[5]]) > 0


def test_solutions_reports_and_errors_survive_pickling():
    problem = refsvm.OneVsOne([[0], [1], [2]], [0, 1, 2])
    solution = solve(problem)
    assert pickle.loads(pickle.dumps(solution)).objective == solution.objective
    assert pickle.loads(pickle.dumps(check(problem, solution.model)))
    with pytest.raises(refsvm.NotSeparableError) as raised:
        solve(refsvm.HardMargin([[0], [0]], y))
    assert refsvm.verify(pickle.loads(pickle.dumps(raised.value)).certificate)


def test_a_problem_cannot_be_changed_and_hypothesis_can_print_it():
    problem = refsvm.HardMargin([[0], [1]], [0, 1])
    for name in ("X", "y", "kernel", "C", "sample_weight"):
        with pytest.raises(AttributeError, match="cannot be changed"):
            setattr(problem, name, 1)
        with pytest.raises(AttributeError, match="cannot be changed"):
            delattr(problem, name)
    assert pretty(problem) == repr(problem)
