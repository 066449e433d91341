"""Wall time, peak memory and gap of refsvm and its peers, in one run.

Run it as `make bench`, or `python benchmarks/speed.py`. docs/performance.md has the method and
the figures. The exit code is 1 if a target is missed.
"""

import argparse
import importlib.util
import multiprocessing
import pickle
import re
import resource
import statistics
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from speed_cases import AGAINST_RELEASE, CASES
from speed_targets import targets

import refsvm

SOLVERS = ("solve", "scaled", "weighted")
MOST_RUNS, ENOUGH_SECONDS = 7, 1.5


@dataclass
class Result:
    seconds: float
    peak: float
    """The whole process's greatest resident memory, in bytes."""
    answer: object
    one_pass: float | None = None
    """The time of f on every row, which any proof needs."""


def measure(case, contender, path, without_numba):
    """Runs in a process of its own, so that its peak memory is its own."""
    warnings.simplefilter("ignore")
    if without_numba:
        sys.modules["numba"] = None
    with open(path, "rb") as file:
        X, y, fitted = pickle.load(file)
    if not contender.startswith("check"):
        rows = case.warm_rows if contender in SOLVERS else 100
        case.task(contender, X[:rows], y[:rows])()
    elif contender == "check_fitted":
        case.task(contender, X, y, fitted)()
    seconds, answer = timed(case.task(contender, X, y, fitted))
    result = Result(seconds, peak_memory(), answer)
    if contender.startswith("check"):
        assert answer, answer
        result.answer = None
    elif contender in SOLVERS:
        result.answer = answer.objective.lower, answer.objective.width
        if case.rows >= 5000 and contender == case.ours:
            f = answer.model.decision_function if answer.w is None else lambda X: X @ answer.w
            result.one_pass = timed(lambda: f(X), 0.3)[0]
    elif contender == "oneDAL":
        result.answer = answer.support_, answer.dual_coef_, answer.intercept_
    return result


def timed(task, enough=ENOUGH_SECONDS):
    times = []
    while len(times) < MOST_RUNS and sum(times) < enough:
        answer, start = None, time.perf_counter()
        answer = task()
        times.append(time.perf_counter() - start)
    return statistics.median(times), answer


def peak_memory():
    """Linux's ru_maxrss starts at the parent's, so its own figure is read where there is one."""
    with suppress(OSError):
        words = Path("/proc/self/status").read_text().split()
        return int(words[words.index("VmHWM:") + 1]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def gap_of(case, contender, answer, X, y, optimum):
    """For refsvm, the proven relative width. For a peer, how far its objective is above that."""
    if isinstance(answer, tuple) and contender != "oneDAL":
        return answer[1] / abs(answer[0])
    if case.form != "SoftMargin":
        return None
    if contender in ("LinearSVC", "ReHLine"):
        w, b = answer.coef_.ravel(), 0.0
        if case.intercept != "none":
            optimum = refsvm.solve(case.problem(X, y, intercept="penalized")).objective.lower
            b = answer.intercept_[0]
        f, norm_squared = X @ w + b, w @ w + b * b
    else:
        if contender == "SVC":
            answer = answer.support_, answer.dual_coef_, answer.intercept_
        support, values, (b,) = answer
        coef = np.zeros(len(y))
        coef[support] = (values.toarray() if hasattr(values, "toarray") else values)[0]
        f = refsvm.Model.from_dual(case.problem(X, y), coef, b).decision_function(X)
        norm_squared = coef @ (f - b)
    objective = norm_squared / 2 + case.C * (1 - (2 * y - 1) * f).clip(0).sum()
    return objective / optimum - 1


def in_own_process(source, *arguments):
    """With refsvm from the folder `source`, if there is one."""
    usual = sys.path
    sys.path = usual if source is None else [source, *usual]
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(measure, *arguments).result()
    finally:
        sys.path = usual


def compare(case, options, path):
    X, y = case.table(case.rows, case.features, options.seed)
    peers = [p for p in case.peers if p != "oneDAL" or importlib.util.find_spec("sklearnex")]
    release = ["release"] * bool(options.release and case in AGAINST_RELEASE)
    results = {}
    for contender in [*peers, case.ours, *release]:
        source, task = (options.release, case.ours) if contender in release else (None, contender)
        fitted = results[peers[0]].answer if task == "check_fitted" else None
        with open(path, "wb") as file:
            pickle.dump((X, y, fitted), file, protocol=5)
        results[contender] = in_own_process(source, case, task, path, options.without_numba)
    for contender, result in results.items():
        figures = f"{result.seconds:9.3f} s {result.peak / 1e6:7,.0f} MB"
        if case.ours == "solve":
            gap = gap_of(case, contender, result.answer, X, y, results["solve"].answer[0])
            figures += "" if gap is None else f"{gap:9.0e}"
            figures += "" if result.one_pass is None else f"{result.one_pass:9.4f} s"
        print(f"{case!s:48}{contender:13}{figures}", flush=True)
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a pattern for the cases' names")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--without-numba", action="store_true")
    parser.add_argument("--release", metavar="FOLDER", help="also time this checkout of refsvm")
    options, results = parser.parse_args(), {}
    print(f"{'':61}{'time':>11} {'peak':>10} {'gap':>8} {'one pass':>10}")
    with tempfile.TemporaryDirectory() as folder:
        for case in (case for case in CASES if re.search(options.only, str(case))):
            try:
                results[case] = compare(case, options, Path(folder) / "data.pickle")
            except FileNotFoundError as error:
                print(f"{case!s:48}left out: there is no {error.filename}")
    print()
    misses = 0
    for name, figure, most in targets(results):
        try:
            value = figure()
        except (KeyError, ValueError):
            print(f"{name:52}not measured")
            continue
        misses += value > most
        print(f"{name:52}{value:7.3f}  at most {most:.3g}: {'MISSED' if value > most else 'met'}")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
