"""The time of `tune` beside scikit-learn's grid of 100 values of C, and its leave-one-out.

Run it as `make bench`, or name some numbers of rows. Times are the processor's, on the same folds.
A long run of scikit-learn is timed on an even sample of its fits, and scaled up.
"""

import sys
import time

import numpy as np
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.model_selection import GridSearchCV, LeaveOneOut, StratifiedKFold, cross_val_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC

import refsvm

RANGE, VALUES = (0.01, 1000), 100
TARGETS = {"range": 1 / 2, "leave-one-out": 1 / 5}


def data(rows):
    if rows == 569:
        return load_breast_cancer(return_X_y=True)
    return make_classification(rows, 20, n_informative=10, flip_y=0.05, random_state=0)


def timed(work, *arguments, **options):
    start = time.process_time()
    return work(*arguments, **options), time.process_time() - start


def contests(X, y):
    """For each: its name, refsvm's result and time, and scikit-learn's time."""
    problem = refsvm.SoftMargin(X, y, kernel=refsvm.RBF(gamma=1 / X.shape[1]))
    folds, step = list(StratifiedKFold(5).split(X, y)), 1 if len(y) < 1000 else 5
    grid = {"C": np.geomspace(*RANGE, VALUES)[step // 2 :: step]}
    peer = timed(GridSearchCV(SVC(), grid, cv=folds, refit=False).fit, X, y)[1] * step
    yield "range", *timed(refsvm.tune, problem, C=RANGE, folds=folds), peer
    sample = list(LeaveOneOut().split(X))[:: len(y) // 50]
    peer = timed(cross_val_score, SVC(), X, y, cv=sample)[1] * len(y) / len(sample)
    yield "leave-one-out", *timed(refsvm.tune, problem, C=1, folds="loo"), peer


def main(sizes):
    misses = 0
    for rows in sizes:
        X, y = data(rows)
        # Imports and compilation are not timed.
        refsvm.solve(refsvm.SoftMargin(scale(X), y, kernel=refsvm.RBF(gamma=1 / X.shape[1])))
        for name, tuning, ours, peer in contests(scale(X), y):
            is_missed = ours > TARGETS[name] * peer
            misses += is_missed
            print(
                f"{rows:,} rows, {name}: {tuning.least_errors} to {tuning.errors} errors in "
                f"{ours:.2f} s, which is {ours / peer:.2f} of scikit-learn's {peer:.2f} s"
                + "  MISSED"
                * is_missed,
                flush=True,
            )
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main([int(word) for word in sys.argv[1:]] or [300, 569, 1000, 2000]))
