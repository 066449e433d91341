"""The row cache, the kernel's blocks and SMO's inner loop."""

import os
import subprocess
import sys

import numpy as np
import pytest
from scipy.sparse import csr_array

import refsvm
from refsvm._runtime.blocks import slices
from refsvm._solvers.kernel_matrix import KernelMatrix
from refsvm._solvers.kernel_program import RowCache
from refsvm._solvers.linear_algebra import factored
from refsvm._solvers.pair_steps import compiled, in_numpy
from refsvm._trusted.kernels import Gram
from tests.scale.forcing import as_if_large, noisy

SOLVE = """
import sys, numpy as np, refsvm
{}
X = np.random.default_rng(0).normal(size=(1500, 8))
for _ in range(2):
    solution = refsvm.solve(refsvm.SoftMargin(X, X[:, 0] > 0, kernel=refsvm.RBF(gamma=0.1)))
print(solution.objective, bool(sys.modules.get("numba")))
"""


def run(setup="", **variables):
    command = [sys.executable, "-W", "error", "-c", SOLVE.format(setup)]
    return subprocess.run(
        command, capture_output=True, text=True, check=True, env=os.environ | variables
    )


@pytest.mark.slow
def test_without_numba_the_answer_is_the_same_and_there_is_one_hint():
    pytest.importorskip("numba")
    fast, slow = run(), run("sys.modules['numba'] = None")
    assert fast.stdout == slow.stdout.replace("False", "True") != slow.stdout
    assert fast.stderr == "" and slow.stderr.count("pip install numba") == 1


@pytest.mark.slow
def test_numba_works_with_nowhere_to_keep_its_cache():
    pytest.importorskip("numba")
    result = run("import numba.core.caching as c; c.CacheImpl._locator_classes = []")
    assert result.stdout.endswith("True\n") and result.stderr == ""


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("edges", [[0, 101], [0, 40, 101]])
def test_the_compiled_loop_and_the_numpy_loop_agree_to_the_last_bit(dtype, edges):
    pytest.importorskip("numba")
    X, y, _ = noisy(101, 3)
    K = refsvm.equations.rbf_kernel(X.round(), X.round(), 1.0).astype(dtype)
    results = []
    for steps in (in_numpy, compiled()):
        coef, pull, box = np.zeros(101), y * 1.0, (np.minimum(y, 0.0), np.maximum(y, 0.0))
        count = steps(K, np.ones(101), coef, pull, *box, np.array(edges), 1e-6, 1e-12, 10_000)
        results.append((count, coef.tolist(), pull.tolist()))
    assert results[0] == results[1] and 50 < results[0][0] < 10_000


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("scale", [1, 1000])
def test_a_cache_of_three_rows_gives_the_products_of_the_whole_matrix(form, scale):
    random = np.random.default_rng(0)
    X = random.normal(size=(40, 9)) * (random.random((40, 9)) < np.linspace(0.02, 0.9, 9)) * scale
    K = refsvm.equations.rbf_kernel(X, X, 1.0)
    with as_if_large():
        problem = refsvm.SoftMargin(form(X), np.arange(40) % 2, kernel=refsvm.RBF(sigma=1))
        cache = RowCache(KernelMatrix(problem._terms, Gram()), np.float64)
        for count in [2, 3, 11, 1, 40, 2, 2, 5]:
            rows, coef = random.permutation(max(count, 6))[:count], random.normal(size=count)
            assert cache.combination(rows, coef) == pytest.approx(coef @ K[rows], abs=1e-7)
    assert len(cache.owner) == 3


def test_a_singular_matrix_is_factored_after_a_failed_attempt():
    rows = np.array([[1.0, 2], [1, 2], [3, 1], [2, 4]])
    matrix, right = rows @ rows.T, rows @ [1.0, -1]
    assert matrix @ factored(matrix.copy())(right) == pytest.approx(right)


@pytest.mark.parametrize("size", [0, 1, 2, 5, 9])
def test_slices_of_any_size_cover_every_item_once(size):
    assert [item for part in slices(5, size) for item in range(5)[part]] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
@pytest.mark.parametrize("shape", [(100, 500), (20, 2000)])
def test_a_few_rows_of_many_columns_are_solved_under_rbf(shape, loss):
    X, y = np.random.default_rng(0).normal(size=shape), np.arange(shape[0]) % 2
    problem = refsvm.SoftMargin(X, y, kernel=refsvm.RBF(gamma=1 / shape[1]), loss=loss)
    solution = refsvm.solve(problem)
    assert solution.objective.width <= 1e-8 * solution.objective.lower
    assert refsvm.check(problem, solution.model)
