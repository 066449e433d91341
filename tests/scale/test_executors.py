"""An executor changes where the work is done, and nothing else."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import refsvm
from tests.scale.forcing import noisy

pytestmark = pytest.mark.slow

X, y, target = noisy(900, 4)
KERNEL = refsvm.RBF(gamma=0.3)
BINARY = refsvm.SoftMargin(X, y, kernel=KERNEL)
CLASSES = np.digitize(target, [-0.5, 0.5])
THREE = refsvm.NuOneVsOne(X, CLASSES, kernel=KERNEL)


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    settings = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **settings) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture(params=["one thread", "dask"])
def executor(request, monkeypatch):
    """One thread would deadlock if a part waited for its own blocks."""
    is_dask = request.param == "dask"
    with (
        request.getfixturevalue("client").get_executor()
        if is_dask
        else ThreadPoolExecutor(1) as pool
    ):
        submit, pool.tasks = pool.submit, []
        monkeypatch.setattr(pool, "submit", lambda *task: pool.tasks.append(1) or submit(*task))
        yield pool


@pytest.mark.parametrize("problem", [BINARY, THREE], ids=["blocks", "parts"])
def test_a_solution_and_its_verdict_are_the_same(problem, executor):
    here, there = refsvm.solve(problem), refsvm.solve(problem, executor=executor)
    assert there.objective == here.objective and len(executor.tasks) >= 3
    assert refsvm.verify(there.certificate)
    executor.tasks.clear()
    report = refsvm.check(problem, there.model, executor=executor)
    assert report and report.to_dict() == refsvm.check(problem, here.model).to_dict()
    assert len(executor.tasks) >= 3


def test_parts_that_share_a_pass_are_the_same_too(executor):
    problem = refsvm.OneVsOne(X, CLASSES, kernel=KERNEL)
    here, there = refsvm.solve(problem), refsvm.solve(problem, executor=executor)
    assert there.objective == here.objective
    assert refsvm.verify(there.certificate).verdict == "pass"
    report = refsvm.check(problem, there.model, executor=executor)
    assert report and report.to_dict() == refsvm.check(problem, here.model).to_dict()


def test_a_wrong_fit_fails_with_the_same_findings(executor):
    from sklearn.svm import SVC

    fit = SVC(gamma=0.3, tol=0.5).fit(X, y)
    report = refsvm.check_fitted(fit, X, y, compare=False, executor=executor)
    assert report.verdict == "fail" and executor.tasks
    assert report.findings == refsvm.check_fitted(fit, X, y, compare=False).findings


def test_a_client_is_not_an_executor_and_the_message_says_what_is(client):
    with pytest.raises(refsvm.InputError, match=r"client\.get_executor"):
        refsvm.solve(BINARY, executor=client)


def test_blas_gets_its_threads_back_after_solves_that_overlap():
    """The tests run with one thread, which would hide a limit of one that was never lifted."""
    refsvm.solve(BINARY)
    with threadpool_limits(2), ThreadPoolExecutor(3) as pool:
        before = threadpool_info()
        assert len({each.objective for each in pool.map(refsvm.solve, [BINARY] * 3)}) == 1
        assert threadpool_info() == before
