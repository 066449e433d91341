"""The time to a proven gap of 1e-8 under L1 and the logistic loss, beside LIBLINEAR at -e 1e-6.

Run it as `make bench`. Both are timed by the processor, since LIBLINEAR uses one thread. The
columns are independent, which suits LIBLINEAR: on correlated ones its -s 5 is far slower.
"""

import sys
import time
import tracemalloc

from liblinear.liblinearutil import problem as liblinear_rows
from liblinear.liblinearutil import train
from scipy.sparse import csr_matrix
from speed_data import noisy_plane

import refsvm

MOST = 3
FORMS = {0: ("logistic", "l2"), 5: ("squared_hinge", "l1"), 6: ("logistic", "l1")}


def seconds(work, *arguments):
    """The least of three runs, or of as many as start within ten seconds."""
    times = []
    while len(times) < 3 and sum(times) < 10:
        start = time.process_time()
        work(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def main():
    X, y = noisy_plane(100_000, 50, 0)
    rows, misses = liblinear_rows(y, csr_matrix(X)), 0
    for solver, (loss, penalty) in FORMS.items():
        problem = refsvm.SoftMargin(X, y, loss=loss, penalty=penalty, intercept="none")
        ours, theirs = (
            seconds(refsvm.solve, problem),
            seconds(train, rows, f"-q -s {solver} -e 1e-6"),
        )
        tracemalloc.start()
        refsvm.solve(problem)
        memory = tracemalloc.get_traced_memory()[1] / X.nbytes
        tracemalloc.stop()
        misses += ours > MOST * theirs
        print(
            f"100,000 x 50, {loss}, {penalty}: {ours:.2f} s, {memory:.1f} times X's memory; "
            f"LIBLINEAR -s {solver}: {theirs:.2f} s. Ratio {ours / theirs:.2f}, at most {MOST}: "
            f"{'MISSED' if ours > MOST * theirs else 'met'}"
        )
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
