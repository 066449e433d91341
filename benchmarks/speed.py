"""Time and memory of every formulation through every door, beside the fastest peer.

Run it as `make bench`, or `python benchmarks/speed.py`. It ends with the worst ratios, and its exit
code is 1 if an aim is missed. docs/benchmarks.md has the method and the figures.
"""

import argparse
import multiprocessing
import pickle
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil
from sklearn.datasets import dump_svmlight_file
from speed_cases import EVERY_DOOR, LARGE, SMALL
from threadpoolctl import threadpool_limits

import refsvm

AIMS = {"solve": 1, "fit": 1, "check": 0.5, "audit": 0.5, "predict": 2, "command": 1}
"""The most time that each door may take, over the fastest peer's. A check is held to its fit."""

SMALL_AIM = 3.5
"""On a small problem, the time is that of calls."""

MOST_RUNS, ENOUGH_SECONDS = 7, 0.3

PEER_COMMAND = """
import pickle, sys
from sklearn.datasets import load_svmlight_file
X, y = load_svmlight_file(sys.argv[1])
X.indices, X.indptr = X.indices.astype("int32"), X.indptr.astype("int32")  # as LIBLINEAR needs
X = X.toarray() if X.nnz > X.shape[0] * X.shape[1] / 8 else X
pickle.load(open(sys.argv[2], "rb")).fit(X, y)
"""


class Result(NamedTuple):
    seconds: float
    memory: float
    """What the work added to the resident memory, in bytes. A command's own is not counted."""


def processor_time():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measured(task, clock, limit):
    """In a forked process, whose peak memory is its own. None if it fails or is too slow."""

    def work():
        before, times = psutil.Process().memory_info().rss, []
        while len(times) < MOST_RUNS and sum(times) < ENOUGH_SECONDS:
            start = clock()
            task()
            times.append(clock() - start)
        unit = 1 if sys.platform == "darwin" else 1024
        own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit - before
        sender.send(Result(statistics.median(times), max(own, 0)))

    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    process.join(limit)
    process.kill()
    return receiver.recv() if receiver.poll() else None


def doors(case, X, y, folder):
    """For each door, a function that prepares refsvm's task, and one that prepares a peer's."""

    def fit(estimator):
        return partial(estimator.fit, X, y)

    def predict(estimator):
        return partial(estimator.fit(X, y).predict, X[:1])

    def check():
        model = refsvm.solve(case.problem(X, y)).model
        return lambda: refsvm.check(case.problem(X, y), model)

    def audit():
        fitted = case.peers[0].estimator(case).fit(X, y)
        return partial(refsvm.check_fitted, fitted, X, y)

    def command(*words):
        dump_svmlight_file(X, y, str(folder / "data"), zero_based=False)
        return partial(subprocess.run, [sys.executable, *words], check=True, capture_output=True)

    def peer_command(estimator):
        (folder / "peer").write_bytes(pickle.dumps(estimator))
        return command("-c", PEER_COMMAND, folder / "data", folder / "peer")

    yield "solve", lambda: lambda: refsvm.solve(case.problem(X, y)), fit
    yield "check", check, fit
    if case.peers:
        yield "audit", audit, fit
    if case.estimator() is not None:
        yield "fit", lambda: fit(case.estimator()), fit
        yield "predict", lambda: predict(case.estimator()), predict
    ours = partial(command, "-m", "refsvm", "solve", folder / "data", *case.flags())
    yield "command", ours, peer_command


def compared(case, options, folder):
    """For each door: the ratio of the times over its aim, and the line that shows it."""
    X, y = case.table(case.rows, case.features, options.seed)
    measure = partial(
        measured,
        clock=processor_time if options.one_thread else time.perf_counter,
        limit=options.limit,
    )
    peers, by_peers = {str(peer): peer.estimator(case) for peer in case.installed_peers}, {}
    # Imports and compilation are done once, on a small table, and are not timed.
    few = case.table(3 * SMALL, case.features, 0)
    for estimator in peers.values():
        estimator.fit(*few)
    if case not in LARGE:
        refsvm.solve(case.problem(*few))
    for door, prepare, prepare_peer in doors(case, X, y, folder):
        if door not in (["solve"] if case in LARGE else options.doors):
            continue
        if (kind := prepare_peer.__name__) not in by_peers:
            results = ((measure(prepare_peer(peer)), name) for name, peer in peers.items())
            by_peers[kind] = min((each for each in results if each[0]), default=(None, ""))
        ours, (theirs, name) = measure(prepare()), by_peers[kind]
        ratio = ours.seconds / theirs.seconds if ours and theirs else 0.0
        figures = shown(ours) + shown(theirs) * bool(peers) + f"{ratio:7.2f}" * bool(ratio)
        aim = SMALL_AIM if case.rows <= SMALL and door != "predict" else AIMS[door]
        yield ratio / aim if ours else float("inf"), f"{door:8}{figures:47} {name:19}{case}"


def shown(result):
    if result is None:
        return f"{'no answer':>20}"
    return f"{result.seconds * 1e3:9,.1f} ms{result.memory / 1e6:5,.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a pattern for the cases' names")
    parser.add_argument("--doors", nargs="+", choices=AIMS, default=AIMS)
    parser.add_argument("--large", action="store_true", help="add the cases that take minutes")
    parser.add_argument("--one-thread", action="store_true", help="and time by the processor")
    parser.add_argument("--limit", type=float, default=60, help="seconds for one measurement")
    parser.add_argument("--seed", type=int, default=0)
    options, lines = parser.parse_args(), []
    cases = EVERY_DOOR + LARGE * options.large
    warnings.simplefilter("ignore")
    X, y = EVERY_DOOR[0].table(2000, 20, 0)
    refsvm.solve(EVERY_DOOR[0].problem(X, y))  # This loads numba.
    threads = 1 if options.one_thread else None
    print(f"{'':8}{'refsvm':>20}{'the fastest peer':>20}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(threads):
        for case in (c for c in cases if re.search(options.only, str(c))):
            try:
                for line in compared(case, options, Path(folder)):
                    lines.append(line)
                    print(line[1], flush=True)
            except FileNotFoundError as error:
                print(f"{case} is left out: there is no {error.filename}")
    missed = sorted((each for each in lines if each[0] > 1), reverse=True)
    print(f"\nAims that are missed, with the worst first: {len(missed)} of {len(lines)}")
    print(*(line for _, line in missed), sep="\n")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
