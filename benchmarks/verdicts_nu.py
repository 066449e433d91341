"""How often refsvm accepts right and wrong fits of nu-SVC, nu-SVR and the one-class SVM.

`make verdicts` runs it. docs/nu.md has the method and the figures.
"""

import argparse
import warnings
from collections import Counter, defaultdict
from contextlib import suppress

import numpy as np
from liblinear import liblinearutil
from sklearn import datasets
from sklearn.base import clone
from sklearn.linear_model import SGDOneClassSVM
from sklearn.preprocessing import StandardScaler
from sklearn.svm import NuSVC, NuSVR, OneClassSVM

import refsvm
from refsvm._api.check import DEFAULT_TOL, Checker
from refsvm._importers.sklearn.fitted import import_fitted
from refsvm._importers.sklearn.training import Fit

MATERIAL, SLIGHT = 0.05, 0.01
TABLES = (datasets.load_breast_cancer, datasets.load_wine, datasets.load_iris, datasets.load_digits)
STOCK = (NuSVC, NuSVR, OneClassSVM)


def drawn(rng, kind):
    """Up to 300 rows, of a real table or of two clouds. Half of the tables are standardised."""
    count = int(rng.integers(20, 300))
    if rng.random() < 0.5:
        y = np.resize([-1, 1], count)
        X = rng.normal(size=(count, rng.integers(2, 12))) + rng.uniform(0.2, 1) * y[:, None] + 1
    else:
        X, labels = TABLES[rng.integers(len(TABLES))](return_X_y=True)
        rows = rng.permutation(len(X))[:count]
        X, y = X[rows], np.where(labels[rows] % 2, 1, -1)
        X = StandardScaler().fit_transform(X) if rng.random() < 0.5 else X
    if kind is NuSVR:
        y = np.sin(X[:, 0] / (X[:, 0].std() or 1)) + y / 2 + rng.normal(size=len(y)) / 4
    return X, y


def imported(estimator, X, y, weight=None):
    found = import_fitted(Fit(estimator, X, y, weight), DEFAULT_TOL, replay=False)
    return found.problem, found.model


def at_defaults(rng, kind):
    X, y = drawn(rng, kind)
    return imported(kind().fit(X, y), X, y)


def varied(rng, kind):
    """Another nu, kernel and weights, at the default stopping rule."""
    X, y = drawn(rng, kind)
    weight = rng.choice([0.5, 1, 3], len(y)) if rng.random() < 0.3 else None
    kernel = str(rng.choice(["rbf", "rbf", "linear", "poly"]))
    estimator = kind(nu=rng.choice([0.05, 0.1, 0.2, 0.35, 0.6]), kernel=kernel, max_iter=10**6)
    if estimator.fit(X, y, weight).fit_status_:
        raise ValueError("it says that it has not converged")
    return imported(estimator, X, y, weight)


def liblinear(rng, kind):
    X, nu = drawn(rng, kind)[0], float(rng.choice([0.1, 0.5]))
    w, rho = (fit := liblinearutil.train([1] * len(X), X, f"-s 21 -q -n {nu}")).w, fit.rho
    weights = np.pad(w[: fit.nr_feature], (0, X.shape[1] - fit.nr_feature))
    return refsvm.OneClass(X, nu=nu), refsvm.Model.linear(weights, -rho)


def sgd(rng, kind):
    X = drawn(rng, kind)[0]
    return imported(SGDOneClassSVM(random_state=0).fit(X), X, None)


def planted(rng, kind):
    """A converged fit of another problem, or one that was stopped, or whose b was moved."""
    X, y = drawn(rng, kind)
    asked = kind(nu=rng.choice([0.2, 0.35, 0.5]), kernel=str(rng.choice(["rbf", "linear"])))
    asked.set_params(tol=1e-7, max_iter=10**6)
    fault = rng.choice(["nu", "weights", "row", "stop", "b"])
    weight = rng.choice([0.5, 1, 3], len(y)) if fault == "weights" else None
    changes = {"nu": {"nu": asked.nu * rng.choice([0.5, 0.9, 1.02])}, "stop": {"max_iter": 10}}
    kept = np.r_[np.ones(len(y) - 1), fault != "row"]
    fit = clone(asked).set_params(**changes.get(fault, {})).fit(X, y, kept)
    problem, model = imported(fit.set_params(nu=asked.nu), X, y, weight)
    if model is None:
        raise ValueError("nu is infeasible")
    coef = np.zeros(len(y))
    coef[model.rows] = model.coef
    moved = (fault == "b") * 0.06 * max(abs(model.b), 1)
    return problem, refsvm.Model.from_dual(problem, coef, model.b + moved)


def distance(problem, model):
    """How far f is proven to be from every optimum's, as a share of the size of that f."""
    solution = refsvm.solve(problem, time_limit=20)
    f, (lower, upper) = model.decision_function(problem.X), solution.decision_bounds(problem.X)
    size = abs(upper).max() if isinstance(problem, refsvm.OneClass) else 1
    return float(np.maximum(lower - f, f - upper).max() / size)


def outcome(problem, model, maker):
    reach = 0.25 if maker is liblinear else None
    report = Checker(DEFAULT_TOL, "auto", False, reach, measure=False).report(problem, model)
    if any(finding.code == "trivial" for finding in report.findings):
        return "trivial"
    if report.verdict == "undecided" or (report and maker is not planted):
        return str(report.verdict)
    off = distance(problem, model)
    size = MATERIAL if off >= MATERIAL else SLIGHT if off >= SLIGHT else 0
    return f"{report.verdict} {size}" if size or not report else "pass"


ROWS = {
    **{f"`{kind.__name__}()`": (at_defaults, kind) for kind in STOCK},
    **{f"`{kind.__name__}`, varied": (varied, kind) for kind in STOCK},
    "LIBLINEAR `-s 21`": (liblinear, OneClassSVM),
    "`SGDOneClassSVM()`": (sgd, OneClassSVM),
    **{f"`{kind.__name__}`, with a planted fault": (planted, kind) for kind in STOCK},
}
COLUMNS = {
    "pass": "Pass",
    f"pass {SLIGHT}": f"Pass, off by {SLIGHT}",
    f"pass {MATERIAL}": f"Pass, off by {MATERIAL}",
    "trivial": "Trivial",
    "undecided": "Otherwise undecided",
    f"fail {MATERIAL}": f"Fail, off by {MATERIAL}",
    f"fail {SLIGHT}": f"Fail, off by {SLIGHT}",
    "fail 0": "Fail, off by less",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--fits", type=int, default=50, help="for each row")
    options, listed = parser.parse_args(), defaultdict(list)
    warnings.simplefilter("ignore")
    print(f"| Fits | {' | '.join(COLUMNS.values())} |\n|---|{'---:|' * len(COLUMNS)}")
    for place, (name, (maker, kind)) in enumerate(ROWS.items()):
        tally, number = Counter(), 0
        while tally.total() < options.fits:
            number += 1
            # A library refuses an infeasible nu, and f has no bounds at the largest.
            with suppress(ValueError, refsvm.UndecidedError):
                fit = maker(np.random.default_rng([options.seed, place, number]), kind)
                tally[found := outcome(*fit, maker)] += 1
                if found in ("undecided", f"pass {MATERIAL}") or (
                    found == "fail 0" and maker is not planted
                ):
                    listed[name, found].append(number)
        print(f"| {name} | {' | '.join(str(tally[key]) for key in COLUMNS)} |", flush=True)
    for (name, found), numbers in listed.items():
        print(f"{name}, {found}: draws {numbers}")


if __name__ == "__main__":
    main()
