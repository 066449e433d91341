"""What `solve` offers those who write solvers."""

from fractions import Fraction

import numpy as np
import pytest

import refsvm
from refsvm._solvers import kernel_route, smo
from tests.problems import overlapping

X, y = overlapping(rows=30)
THREE, RBF = np.arange(30) % 3, refsvm.RBF(gamma=0.5)
PROBLEMS = {
    "linear": lambda k: refsvm.SoftMargin(X, y, C=k),
    "RBF": lambda k: refsvm.SoftMargin(X, y, kernel=refsvm.RBF(gamma=k)),
    "logistic": lambda k: refsvm.SoftMargin(X, y, C=k, loss="logistic", penalty="l1"),
    "hinge form": lambda k: refsvm.Hinge(X, y, lam=k),
    "regression": lambda k: refsvm.Regression(X, X[:, 0] * y, C=k, kernel=RBF),
    "nu": lambda k: refsvm.NuSoftMargin(X, y, nu=0.3 + k / 10, kernel=RBF),
    "one class": lambda k: refsvm.OneClass(X, nu=k / 10, kernel=RBF),
    "one-vs-one": lambda k: refsvm.OneVsOne(X + THREE[:, None], THREE, C=k, loss="squared_hinge"),
    "Crammer-Singer": lambda k: refsvm.CrammerSinger(X + THREE[:, None], THREE, C=k / 10),
    "multinomial": lambda k: refsvm.Multinomial(X, THREE, C=k),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_start_changes_no_optimum_and_excess_measures_it(name):
    problem, other = PROBLEMS[name](1), refsvm.solve(PROBLEMS[name](3))
    cold, warm = refsvm.solve(problem), refsvm.solve(problem, start=other)
    assert max(cold.objective.lower, warm.objective.lower) <= min(
        cold.objective.upper, warm.objective.upper
    )
    own = cold.excess(warm.model)
    assert own.lower >= 0 and own.upper < 1e-6
    if name != "RBF":
        report, excess = refsvm.check(problem, other.model, compare=True), cold.excess(other.model)
        assert excess.lower > 1e-6
        assert excess.midpoint == pytest.approx(report.objective.midpoint - report.optimum.midpoint)


@pytest.mark.parametrize("size", [0, 1e-300, -5, 1e300])
@pytest.mark.parametrize("name", ["linear", "RBF", "logistic", "nu"])
def test_a_start_may_be_rubbish(name, size):
    problem = PROBLEMS[name](1)
    wanted = refsvm.solve(problem).objective.midpoint
    for start in refsvm.Model.linear([size, 1], size), refsvm.Model.from_dual(problem, y * size, 1):
        assert refsvm.solve(problem, start=start).objective.midpoint == pytest.approx(wanted)


def test_the_solver_begins_at_the_start(monkeypatch):
    problem, starts = PROBLEMS["RBF"](1), []
    solution = refsvm.solve(problem)
    monkeypatch.setattr(kernel_route, "by_smo", lambda *a: (starts.append(a[1]), smo.by_smo(*a))[1])
    refsvm.solve(problem, start=solution)
    assert starts[0] == pytest.approx(solution.alpha)


def test_excess_is_exact_for_an_exact_solution():
    """The optimum is 2, at w = 2. At w = 1 and b = 0 the objective is 1/2 + 10."""
    solution = refsvm.solve(refsvm.SoftMargin([[0], [1], [3]], [-1, 1, 1], C=10), method="exact")
    assert solution.excess(solution.model) == refsvm.Interval(0, 0)
    assert solution.excess(refsvm.Model.linear([1], 0)) == refsvm.Interval(*[Fraction(17, 2)] * 2)


def test_a_model_outside_the_problem_has_no_excess():
    hard = refsvm.solve(refsvm.HardMargin([[0], [1]], [-1, 1]))
    assert 6 in hard.excess(refsvm.Model.linear([4], -2))
    with pytest.raises(refsvm.UndecidedError, match="margin below 1"):
        hard.excess(refsvm.Model.linear([1], -0.5))
    with pytest.raises(refsvm.InputError, match="has an intercept"):
        refsvm.solve(refsvm.SoftMargin(X, y, intercept="none")).excess(
            refsvm.Model.linear([1, 1], 1)
        )
    with pytest.raises(refsvm.InputError, match="2 columns"):
        hard.excess(refsvm.Model.linear([1, 1]))
    with pytest.raises(refsvm.InputError, match="not a list"):
        refsvm.solve(hard.problem, start=[1, 1])
