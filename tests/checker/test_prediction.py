"""Prediction from prepared arrays gives what exact arithmetic does."""

import pickle
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.sparse import csr_array

import refsvm
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.model import Model, possible_labels, tally
from tests.scored.problems import blobs

X, y = blobs(24, 2, 4)
KERNELS = refsvm.Linear(), refsvm.RBF(gamma=0.5), refsvm.Polynomial(2, coef0=1)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize(
    ("kernel", "offset"), [*((k, 0) for k in KERNELS), (KERNELS[0], 1e9), (KERNELS[1], 1e9)]
)
def test_shared_centres_give_each_parts_own_f(kernel, offset, form):
    model = refsvm.solve(refsvm.OneVsOne(X + offset, y, kernel=kernel)).model
    points = form(X[:5] + offset + 0.1)
    exact = model._enclose_each(points, ExactTier())
    lower, upper = exact.float_ends()
    assert model.decision_function(points) == pytest.approx(lower.T, rel=0, abs=1e-8)
    shared = model._enclose_each(points, FloatTier())
    assert np.all((shared.lo <= lower) & (upper <= shared.hi))


@pytest.mark.parametrize("kernel", KERNELS)
def test_an_ordinary_row_needs_no_careful_arithmetic(kernel, monkeypatch):
    model = refsvm.solve(refsvm.OneVsOne(X, y, kernel=kernel)).model
    expected = model.predict(X + 0.1)
    monkeypatch.setattr(Model, "_with_care", None)
    assert [model.predict(X[[row]] + 0.1)[0] for row in range(len(X))] == list(expected)


def test_scores_that_tie_exactly_go_to_the_smaller_label():
    problem = refsvm.OneVsRest(np.eye(3), [0, 1, 2])
    weights = [[1, 2.0**-53, 2.0**-53], [2.0**-53, 2.0**-53, 1], [0, 0, 0]]
    parts = dict(enumerate(map(Model.linear, weights)))
    model = refsvm.MulticlassModel.from_parts(problem, parts)
    assert model.predict(np.ones((1, 3))) == [0]
    assert replace(model, parts={0: parts[1], 1: parts[0], 2: parts[2]}).predict(
        np.ones((1, 3))
    ) == [0]


@pytest.mark.parametrize("kind", [refsvm.OneVsOne, refsvm.NuOneVsOne, refsvm.Multinomial])
def test_a_pickled_solution_holds_the_rows_once_and_proves_the_same(kind):
    rows, labels = blobs(60, 40, 4)
    solution = refsvm.solve(kind(rows, labels))
    expected, bounds = solution.model.decision_function(rows), solution.decision_bounds(rows[:2])
    stored = pickle.dumps(solution)
    assert len(stored) < 1.6 * rows.nbytes
    again = pickle.loads(stored)
    assert again.objective == solution.objective and refsvm.verify(again.certificate)
    assert np.array_equal(again.model.decision_function(rows), expected)
    assert np.array_equal(again.decision_bounds(rows[:2]), bounds)


@pytest.mark.parametrize("copies", [1, 400], ids=["few rows", "many rows"])
@pytest.mark.parametrize("spread", [1e7, 1e8, 1e9])
def test_rbf_values_are_right_where_the_rows_are_very_far_apart(spread, copies):
    """A row's distance from itself can round to below 0, and its kernel value to far above 1."""
    problem = refsvm.SoftMargin(X * spread, y == 0, kernel=KERNELS[1])
    coef = np.where(y == 0, 1.0, -1.0)
    f = Model.from_dual(problem, coef, 0.5).decision_function(np.tile(problem.X, (copies, 1)))
    assert f == pytest.approx(np.tile(coef + 0.5, copies))


@pytest.mark.parametrize(("parts", "by_pairs"), [(1, False), (3, False), (3, True)])
def test_every_label_that_an_f_within_the_bounds_gives_is_possible(parts, by_pairs):
    """Of scores, no other label is. Votes are bounded class by class, which may leave more."""
    grid = np.array(list(product([-1.0, 0.0, 1.0], repeat=parts)))
    scores = tally(grid >= 0, grid < 0) if by_pairs or parts == 1 else grid
    labels = scores.argmax(axis=1)
    for lo, hi in product(grid, repeat=2):
        if np.all(lo <= hi):
            given = set(labels[((lo <= grid) & (grid <= hi)).all(axis=1)])
            found = set(np.flatnonzero(possible_labels(lo[None], hi[None], by_pairs)))
            assert found >= given if by_pairs and any(lo < hi) else found == given
