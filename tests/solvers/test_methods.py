"""The methods for sparse penalties, for many parts and for groups reach the same optimum."""

from functools import partial

import numpy as np
import pytest
from scipy.sparse import csr_array, random_array

import refsvm
from refsvm._solvers.batch import first_witnesses
from refsvm._solvers.curvature import Curvature
from refsvm._solvers.rows import ClassRows
from refsvm._trusted.kernels import Gram
from tests.scale.forcing import noisy, spread_out
from tests.solvers.test_routes import RBF, assert_solved


@pytest.mark.parametrize("loss", ["squared_hinge", "logistic"])
@pytest.mark.parametrize("ratio", [0.5, 1])
def test_sparse_text_is_solved_on_a_working_set(loss, ratio):
    X = random_array((400, 2000), density=0.01, format="csr", random_state=np.random.default_rng(0))
    options = {"C": 3, "loss": loss, "penalty": "elasticnet", "l1_ratio": ratio}
    solution = assert_solved(refsvm.SoftMargin(X, noisy(400, 2)[1], **options))
    assert 100 < np.count_nonzero(solution.w) < 1500


def test_the_squared_hinge_under_l1_is_solved_at_a_large_cost():
    X, y, _ = noisy(60, 300)
    assert_solved(refsvm.SoftMargin(X, y, C=100, loss="squared_hinge", penalty="l1"))


@pytest.mark.parametrize("kind", [refsvm.SoftMargin, refsvm.Multinomial])
def test_empty_columns_change_nothing_but_the_length_of_w(kind):
    X, y, _ = noisy(20, 4)
    wide = spread_out(X, 8000)
    solution, plain = (refsvm.solve(kind(rows, y, penalty="l1")) for rows in (wide, csr_array(X)))
    assert solution.w[..., ::2000] == pytest.approx(plain.w) and solution.w.shape[-1] == 8000
    assert solution.objective.midpoint == pytest.approx(plain.objective.midpoint)
    assert list(solution.model.predict(wide)) == list(plain.model.predict(X))
    assert refsvm.verify(solution.certificate) and refsvm.check(solution.problem, solution.model)


@pytest.mark.parametrize("kind", [refsvm.OneVsOne, refsvm.OneVsRest, refsvm.NuOneVsOne])
@pytest.mark.parametrize("features", [8, 300])
def test_parts_that_share_a_matrix_get_the_multipliers_that_they_get_alone(kind, features):
    X, _, target = noisy(48, features)
    labels = np.argsort(np.argsort(target)) // 12
    parts = kind(X * (8 / features) ** 0.5, labels, kernel=RBF).parts.values()
    together = first_witnesses([part._terms for part in parts], Gram())
    for part, witness in zip(parts, together, strict=True):
        alone = refsvm.solve(part, rtol=1e-20)._witness.alpha
        assert witness.alpha == pytest.approx(np.array(alone.tolist(), float), abs=1e-9)


@pytest.mark.parametrize("width", [2, 60])
def test_newtons_step_for_groups_meets_its_equations_on_either_side(width):
    random = np.random.default_rng(0)
    rows = ClassRows(random.normal(size=(12, width)), -np.ones(12), np.ones(width), classes=4)
    bend = random.random((4, 12)) * (random.random((4, 12)) < 0.6)
    rise, pull = random.normal(size=(4, 12)), random.normal(size=4 * width)
    move, change = Curvature(rows, bend, np.ones(4 * width)).newton()(rise, pull)
    assert move == pytest.approx(pull + rows.sums(change))
    assert change == pytest.approx(rows.bent(bend, rise - rows.times(move)))


@pytest.mark.parametrize("offset, C", [(100, 0.1), (100, 1000), (0, 1)])
def test_crammer_singers_own_model_passes_with_many_columns(offset, C):
    X, _, target = noisy(120, 40)
    labels = np.digitize(target, [-0.5, 0.5])
    assert_solved(refsvm.CrammerSinger(X + offset, labels, C=C, intercept="penalized"))


@pytest.mark.parametrize("seed", range(3))
def test_crammer_singers_weights_sum_to_zero_on_a_huge_column(seed):
    """The objective hardly sees a part that all classes share there, yet it moves the scores."""
    X, _, target = noisy(120, 2, seed)
    problem = refsvm.CrammerSinger(X * [1e7, 0.1], np.digitize(target, [-0.5, 0.5]), C=300)
    assert abs(problem.X @ assert_solved(problem).w.sum(axis=0)).max() < 1e-9


@pytest.mark.parametrize("loss", [refsvm.Multinomial, partial(refsvm.SoftMargin, loss="logistic")])
def test_l1_is_solved_on_columns_that_nearly_repeat_each_other(loss):
    X, y, _ = noisy(120, 30)
    assert_solved(loss(X + 1e4, y, C=100, penalty="l1", intercept="penalized"))
