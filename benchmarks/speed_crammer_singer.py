"""The time to a proven gap of 1e-8 for Crammer-Singer, beside LIBLINEAR's -s 4 at -e 1e-6.

Run it as `make bench`. Both are timed by the processor, since LIBLINEAR uses one thread. It can
take very long, so it is stopped once it has had twice refsvm's time.
"""

import multiprocessing
import signal
import sys
import time
import tracemalloc

import numpy as np
from liblinear.liblinearutil import problem as liblinear_rows
from liblinear.liblinearutil import train
from scipy.sparse import csr_matrix

import refsvm

ROWS, COLUMNS, MOST = 100_000, 50, 3
CLOUDS = {"5 classes that overlap": (5, 0.25), "3 classes that hardly overlap": (3, 0.7)}


def clouds(classes, spread):
    rng = np.random.default_rng(0)
    y, centres = rng.integers(classes, size=ROWS), spread * rng.normal(size=(classes, COLUMNS))
    return centres[y] + rng.normal(size=(ROWS, COLUMNS)), y


def time_liblinear(X, y, limit, seconds):
    rows, start = liblinear_rows(y, csr_matrix(X)), time.process_time()
    signal.setitimer(signal.ITIMER_PROF, limit)
    train(rows, "-q -s 4 -e 1e-6")
    seconds.value = time.process_time() - start


def main():
    misses, context = 0, multiprocessing.get_context("fork")
    refsvm.solve(refsvm.CrammerSinger([[0], [1]], [0, 1]))  # Imports are not timed.
    for name, shape in CLOUDS.items():
        X, y = clouds(*shape)
        tracemalloc.start()
        start = time.process_time()
        refsvm.solve(refsvm.CrammerSinger(X, y))
        ours, memory = time.process_time() - start, tracemalloc.get_traced_memory()[1] / X.nbytes
        tracemalloc.stop()
        theirs = context.Value("d", 2 * ours)
        child = context.Process(target=time_liblinear, args=(X, y, 2 * ours, theirs))
        child.start()
        child.join()
        assert child.exitcode in (0, -signal.SIGPROF)
        is_cut, ratio = child.exitcode != 0, ours / theirs.value
        misses += ratio > MOST
        print(
            f"Crammer-Singer, {ROWS:,} x {COLUMNS}, {name}: {ours:.2f} s, in {memory:.1f} times "
            f"the data's memory; LIBLINEAR -s 4: {'over ' * is_cut}{theirs.value:.2f} s. Ratio "
            f"{'under ' * is_cut}{ratio:.2f}, at most {MOST}: "
            f"{'MISSED' if ratio > MOST else 'met'}",
            flush=True,
        )
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
