"""Time limits, Ctrl-C, progress and refusals. The clock is counted in checkpoints, not timed."""

import io
import itertools

import numpy as np
import pytest
from scipy.sparse import csr_array, hstack

import refsvm
from refsvm._runtime import job, memory
from refsvm._search import together
from refsvm._search.search import Search
from tests.scale.forcing import noisy

X, y, target = noisy(1400, 6)
KERNEL = refsvm.RBF(gamma=0.3)
PROBLEMS = {
    "smo": refsvm.SoftMargin(X, y, kernel=KERNEL),
    "interior": refsvm.SoftMargin(X, y),
    "multipliers": refsvm.Regression(np.tile(X, (2, 1)), np.tile(target, 2)),
    "parts": refsvm.OneVsRest(X, np.digitize(target, [-0.5, 0.5])),
}


@pytest.fixture
def stop_at(monkeypatch):
    def arrange(count, how):
        calls = itertools.count(1)

        def seconds_left():
            call = next(calls)
            if how is KeyboardInterrupt and call == count:
                raise KeyboardInterrupt
            return 0 if how is not KeyboardInterrupt and call >= count else np.inf

        monkeypatch.setattr(job, "seconds_left", seconds_left)

    return arrange


@pytest.mark.parametrize("how", [refsvm.UndecidedError, KeyboardInterrupt])
@pytest.mark.parametrize("name", PROBLEMS)
def test_a_stopped_solve_keeps_proven_bounds_that_narrow_with_time(name, how, stop_at):
    optimum, widths = refsvm.solve(PROBLEMS[name]).objective, []
    for count in (1, 8):
        stop_at(count, how)
        with pytest.raises(how) as raised:
            refsvm.solve(PROBLEMS[name], time_limit=60)
        assert how is KeyboardInterrupt or "time limit of 60 s" in str(raised.value)
        assert optimum in raised.value.objective
        assert refsvm.verify(raised.value.solution.certificate)
        widths.append(raised.value.objective.width)
    assert widths[1] < widths[0]


@pytest.mark.parametrize("how", [refsvm.UndecidedError, KeyboardInterrupt])
def test_a_stop_keeps_the_passes_over_many_parts_that_were_finished(how, stop_at, monkeypatch):
    monkeypatch.setattr(together, "MOST_PARTS", 3)
    problem = refsvm.OneVsOne(X[:120], np.arange(120) % 4, kernel=KERNEL)
    optimum, widths = refsvm.solve(problem).objective, []
    for count in (1, 7):
        stop_at(count, how)
        with pytest.raises(how) as raised:
            refsvm.solve(problem, time_limit=60)
        assert optimum in raised.value.objective
        widths.append(raised.value.objective.width)
    assert widths[1] < 0.6 * widths[0]


def test_ctrl_c_at_the_last_step_of_a_wide_problem_keeps_its_solution(stop_at, monkeypatch):
    rows = hstack([csr_array(X[:30]), csr_array((30, 10**5))], format="csr")
    problem, calls = refsvm.SoftMargin(rows, y[:30], penalty="l1"), []
    monkeypatch.setattr(job, "seconds_left", lambda: calls.append(None) or np.inf)
    optimum = refsvm.solve(problem).objective
    stop_at(len(calls), KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt) as raised:
        refsvm.solve(problem)
    assert raised.value.objective == optimum and raised.value.solution.problem is problem


@pytest.mark.parametrize("method", ["auto", "exact", "primal", "dual"])
def test_every_method_heeds_the_real_clock(method):
    with pytest.raises(refsvm.UndecidedError, match="time limit"):
        refsvm.solve(refsvm.SoftMargin(X[:50], y[:50]), method=method, time_limit=1e-9)


@pytest.mark.parametrize("limit", [0, -1, float("nan"), "soon"])
def test_a_time_limit_is_a_positive_number(limit):
    with pytest.raises(refsvm.InputError, match="time_limit"):
        refsvm.solve(PROBLEMS["interior"], time_limit=limit)


@pytest.mark.parametrize("how", [refsvm.UndecidedError, KeyboardInterrupt])
def test_the_command_exits_3_with_the_best_bounds(how, stop_at, cli, tmp_path):
    np.savez(tmp_path / "data.npz", X=X, y=y)
    optimum = refsvm.solve(PROBLEMS["interior"]).objective
    for flags in ([], ["--json"]):
        stop_at(8, how)
        ran = cli("solve", tmp_path / "data.npz", "--time-limit", 60, *flags)
        assert (ran.code, ran.err) == (3, "") and "The optimum is in [" in ran.out
    assert 0 < ran.json["objective"]["lower"] < optimum.midpoint < ran.json["objective"]["upper"]


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_on_a_terminal_only(is_terminal, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setattr(job, "DELAY", 0)
    monkeypatch.setenv("TERM", "xterm")
    labels = np.array(["[red]a", "b", "c\x1b[2J"])[np.digitize(target, [-0.5, 0.5])]
    refsvm.solve(refsvm.OneVsRest(X, labels))
    shown = stream.getvalue()
    assert "(3 of 3)" in shown if is_terminal else shown == ""
    assert "\x1b[2J" not in shown


@pytest.mark.parametrize(
    ("method", "kernel", "shape", "limit"),
    [
        ("dual", None, (3001, 2), "3,000 rows"),
        ("primal", KERNEL, (3001, 2), "3,000 rows"),
        ("exact", refsvm.Polynomial(2, coef0=1), (3001, 2), "3,000 rows"),
        ("exact", None, (3001, 1000), "3,000,000 entries"),
    ],
)
def test_a_problem_too_large_for_its_method_is_refused_before_any_work(
    method, kernel, shape, limit, monkeypatch
):
    monkeypatch.setattr(Search, "run", None)
    problem = refsvm.SoftMargin(np.ones(shape), np.arange(shape[0]) % 2, kernel=kernel)
    with pytest.raises(refsvm.UndecidedError, match=f"limited to {limit}"):
        refsvm.solve(problem, method=method)


def test_a_problem_too_large_for_memory_is_refused_with_both_sizes(monkeypatch):
    assert memory.available() > 0
    monkeypatch.setattr(memory, "available", lambda: 10**7)
    with pytest.raises(
        refsvm.UndecidedError, match=r"needs about 0\.0?9.* GB .* 0\.01 GB is avail"
    ):
        refsvm.solve(refsvm.SoftMargin(*noisy(200_000, 4)[:2]))
    table = refsvm.SoftMargin(np.eye(1400), y, kernel=refsvm.Precomputed())
    assert "GB of memory" in str(refsvm.check(table, refsvm.Model.from_dual(table, y, 0)))


def test_an_rtol_beyond_floats_at_size_names_the_limit_and_keeps_the_float_bounds():
    problem = refsvm.SoftMargin(*noisy(2500, 30)[:2], kernel=refsvm.RBF(gamma=0.02))
    with pytest.raises(refsvm.UndecidedError, match="3,000,000 entries") as raised:
        refsvm.solve(problem, rtol=1e-30)
    assert raised.value.objective.width < 1e-8 * raised.value.objective.lower
