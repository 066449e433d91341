"""How often refsvm accepts right and wrong Crammer-Singer fits.

`make verdicts` runs it. docs/crammer-singer.md has the method and the figures.
"""

import argparse
import warnings
from collections import Counter

import numpy as np
from liblinear import liblinearutil
from sklearn import datasets
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC

import refsvm
from refsvm._api.audit import Auditor
from refsvm._api.check import DEFAULT_TOL
from refsvm._importers.imported import Imported
from refsvm._importers.liblinear import LiblinearFile
from refsvm._importers.sklearn.fitted import import_fitted
from refsvm._importers.sklearn.training import Fit

MATERIAL = 0.05
TABLES = (datasets.load_breast_cancer, datasets.load_wine, datasets.load_iris)
COLUMNS = ("Pass", f"Pass, off by {MATERIAL}", "Undecided", f"Fail, off by {MATERIAL}", "Fail")


def drawn(rng):
    """Up to 200 standardised rows, of a real table or of two to five clouds."""
    count = int(rng.integers(30, 200))
    if rng.random() < 0.5:
        classes, columns = rng.integers(2, 6), rng.integers(2, 12)
        y, centres = np.arange(count) % classes, rng.normal(size=(classes, columns))
        return scale(centres[y] + rng.normal(size=(count, columns))), y
    X, y = TABLES[rng.integers(len(TABLES))](return_X_y=True)
    rows = rng.permutation(len(X))[:count]
    return scale(X[rows]), y[rows]


def stock(rng, X, y):
    fitted = LinearSVC(multi_class="crammer_singer", random_state=0).fit(X, y)
    found = import_fitted(Fit(fitted, X, y, None), DEFAULT_TOL, replay=False)
    return found.problem, found.model


def liblinear(rng, X, y):
    fitted, problem = liblinearutil.train(y, X, "-q -s 4"), refsvm.CrammerSinger(X, y)
    W = np.reshape(fitted.w[: X.shape[1] * fitted.nr_class], (X.shape[1], -1)).T
    parts = dict(zip(fitted.get_labels(), map(refsvm.Model.linear, W), strict=True))
    return problem, refsvm.MulticlassModel.from_parts(problem, parts)


def planted(rng, X, y):
    """The optimum for another C, without the weights or a row, or of one-vs-rest."""
    weight = rng.choice([0.5, 1, 3], len(y))
    asked = {"C": 1.0, "sample_weight": weight, "intercept": "penalized"}
    faults = [
        {"C": rng.choice([0.5, 0.9, 2])},
        {"sample_weight": None},
        {"sample_weight": weight * (np.arange(len(y)) > 0)},
        {"intercept_scaling": 10},
        {},
    ]
    fault = faults[rng.integers(len(faults))]
    kind = refsvm.CrammerSinger if fault else refsvm.OneVsRest
    return refsvm.CrammerSinger(X, y, **asked), refsvm.solve(kind(X, y, **asked | fault)).model


def outcome(problem, model, file):
    """A LIBLINEAR fit is judged as its file is, when the user states no tolerance."""
    imported = Imported(problem=problem, model=model, stopping=file and file.stopping)
    report = Auditor(DEFAULT_TOL, "auto", False, file and file.reach[0], True).report(imported)
    f = model.decision_function(problem.X)
    lower, upper = refsvm.solve(problem).decision_bounds(problem.X)
    is_off = report.verdict != "undecided" and np.maximum(lower - f, f - upper).max() >= MATERIAL
    return report.verdict.title() + f", off by {MATERIAL}" * bool(is_off)


ROWS = {
    "`LinearSVC`, at its defaults": (stock, None),
    "LIBLINEAR `-s 4`, at its defaults": (liblinear, LiblinearFile),
    "With a planted fault": (planted, None),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fits", type=int, default=20, help="for each row")
    fits = parser.parse_args().fits
    warnings.simplefilter("ignore")
    print(f"| Fits | {' | '.join(COLUMNS)} |\n|---|{'---:|' * len(COLUMNS)}")
    for place, (name, (maker, file)) in enumerate(ROWS.items()):
        streams = (np.random.default_rng([place, number]) for number in range(fits))
        tally = Counter(outcome(*maker(rng, *drawn(rng)), file) for rng in streams)
        print(f"| {name} | {' | '.join(str(tally[key]) for key in COLUMNS)} |", flush=True)


if __name__ == "__main__":
    main()
