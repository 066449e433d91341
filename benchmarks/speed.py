"""Wall time, peak memory and gap of refsvm and its peers, in one run.

Run it as `make bench`, or `python benchmarks/speed.py`. docs/performance.md has the method and
the figures. The exit code is 1 if a target is missed.
"""

import argparse
import importlib.util
import multiprocessing
import pickle
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from speed_cases import AUDIT, CASES, LARGEST, RBF, SMALL_LINEAR, TALL, TALLEST, TEXT

import refsvm

WARM_ROWS = 1600
MOST_RUNS, ENOUGH_SECONDS = 7, 4.0
HEART_SCALE = Path(__file__).resolve().parents[2] / "shared" / "data"


@dataclass
class Result:
    seconds: float
    peak: float
    """The whole process's greatest resident memory, in bytes."""
    answer: object


def measure(case, contender, path, without_numba):
    """Runs in a process of its own, so that its peak memory is its own."""
    warnings.simplefilter("ignore")
    if without_numba:
        sys.modules["numba"] = None
    with open(path, "rb") as file:
        X, y, fitted = pickle.load(file)

    def run(X, y):
        if contender == "check_fitted":
            return refsvm.check_fitted(fitted, X, y)
        if contender == "solve":
            return refsvm.solve(case.problem(X, y)).objective
        return case.estimator(contender).fit(X, y)

    if contender != "check_fitted":
        rows = WARM_ROWS if contender == "solve" else 100
        run(X[:rows], y[:rows])
    times = []
    while len(times) < MOST_RUNS and sum(times) < ENOUGH_SECONDS:
        start = time.perf_counter()
        answer = run(X, y)
        times.append(time.perf_counter() - start)
    if contender == "check_fitted":
        assert answer, answer
    elif contender == "oneDAL":
        answer = answer.support_, answer.dual_coef_, answer.intercept_
    return Result(statistics.median(times), peak_memory(), answer)


def peak_memory():
    """Linux's ru_maxrss starts at the parent's, so its own figure is read where there is one."""
    with suppress(OSError):
        words = Path("/proc/self/status").read_text().split()
        return int(words[words.index("VmHWM:") + 1]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def gap_of(case, contender, answer, X, y, optimum):
    """For refsvm, the proven relative width. For a peer, how far its objective is above that."""
    if contender == "solve":
        return answer.width / answer.lower
    if contender == "LinearSVC":
        optimum = refsvm.solve(case.problem(X, y, intercept="penalized")).objective
        w, b = answer.coef_[0], answer.intercept_[0]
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
    return objective / optimum.lower - 1


def compare(case, options, folder):
    X, y = case.data(options.seed)
    peers = [p for p in case.peers if p != "oneDAL" or importlib.util.find_spec("sklearnex")]
    results, path = {}, folder / "data.pickle"
    for contender in [*peers, case.ours]:
        fitted = results["SVC"].answer if contender == "check_fitted" else None
        with open(path, "wb") as file:
            pickle.dump((X, y, fitted), file, protocol=5)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            task = pool.submit(measure, case, contender, path, options.without_numba)
            results[contender] = task.result()
    for contender, result in results.items():
        gap = ""
        if case.ours == "solve":
            gap = f"{gap_of(case, contender, result.answer, X, y, results['solve'].answer):.0e}"
        figures = f"{result.seconds:9.3f} s {result.peak / 1e6:7,.0f} MB {gap:>8}"
        print(f"{case!s:36}{contender:13}{figures}", flush=True)
    return results


def whole_process():
    """The median wall time of `refsvm check` on LIBSVM's heart_scale, if that is at hand."""
    files = [HEART_SCALE / "heart_scale", HEART_SCALE / "models" / "heart_scale.libsvm.model"]
    if not all(file.exists() for file in files):
        return None
    times = []
    for _ in range(MOST_RUNS):
        start = time.perf_counter()
        command = [sys.executable, "-m", "refsvm", "check", *files, "-C", "1"]
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def targets(results):
    """For each target: its name, a way to get the figure, and the most that it may be."""

    def ratio(case, peer):
        return results[case][case.ours].seconds / results[case][peer].seconds

    def gigabytes(case):
        return results[case][case.ours].peak / 1e9

    def mean(peer):
        return statistics.geometric_mean([ratio(case, peer) for case in RBF])

    def worst(cases, *peers):
        return max(ratio(case, peer) for case in cases for peer in peers)

    def growth():
        return results[TALLEST]["solve"].seconds / results[TALL]["solve"].seconds

    data = 8e-9 * TALLEST.rows * TALLEST.features
    return [
        ("RBF, time over SVC's: geometric mean", lambda: mean("SVC"), 1),
        ("RBF, time over SVC's: worst", lambda: worst(RBF, "SVC"), 2.5),
        ("RBF, time over oneDAL's: geometric mean", lambda: mean("oneDAL"), None),
        ("Small linear, time over SVC's: worst", lambda: worst(SMALL_LINEAR, "SVC"), 0.1),
        ("Small linear, time over oneDAL's: worst", lambda: worst(SMALL_LINEAR, "oneDAL"), 0.1),
        ("100,000 rows, time over LinearSVC's", lambda: ratio(TALL, "LinearSVC"), 1 / 3),
        ("1,000,000 rows, time over 100,000 rows'", growth, 20),
        ("1,000,000 rows, memory over the data's", lambda: gigabytes(TALLEST) / data, 5),
        ("Text, time over SVC's", lambda: ratio(TEXT, "SVC"), 0.2),
        ("Text, GB", lambda: gigabytes(TEXT), 1),
        ("check_fitted, time over the fit's", lambda: ratio(AUDIT, "SVC"), 0.3),
        ("check_fitted, GB", lambda: gigabytes(AUDIT), 1),
        ("RBF 50,000 x 20, GB", lambda: gigabytes(LARGEST), 4),
        ("refsvm check on heart_scale, seconds", whole_process, 1),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="run the cases with this in their name")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--without-numba", action="store_true")
    options = parser.parse_args()
    print(f"{'':49}{'time':>11} {'peak':>10} {'gap':>8}")
    with tempfile.TemporaryDirectory() as folder:
        chosen = [case for case in CASES if options.only in str(case)]
        results = {case: compare(case, options, Path(folder)) for case in chosen}
    print()
    misses = 0
    for name, figure, most in targets(results):
        value = None
        with suppress(KeyError):
            value = figure()
        if value is None:
            print(f"{name:44}not measured")
        elif most is None:
            print(f"{name:44}{value:7.3f}")
        else:
            misses += value > most
            print(
                f"{name:44}{value:7.3f}  at most {most:.3g}: {'MISSED' if value > most else 'met'}"
            )
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
