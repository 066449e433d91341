"""How often a diagnosis is right: on real fits that only stopped early, and on planted faults.

Run it from the top of the checkout: python benchmarks/causes.py [--fits N] [--seed S] [--list]
Each model goes to `check` bare, with nothing that its library recorded, which is the hardest case.
"""

import argparse
import tempfile
import time
import warnings
from collections import Counter
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.svm import SVC, SVR, LinearSVC

import refsvm
from refsvm import RBF, Linear, Model, Regression, SoftMargin


def table(rng):
    """Two overlapping classes, often off the origin and with uneven columns; targets; and a C."""
    n, d = rng.integers(30, 200), rng.choice([2, 3, 5, 10, 20])
    y = np.where(rng.random(n) < rng.uniform(0.3, 0.7), 1, -1)
    X = rng.normal(size=(n, d)) + y[:, None] * rng.normal(size=d) / np.sqrt(d)
    targets = X @ rng.normal(size=d) + rng.normal(size=n)
    X = X * 2 ** rng.uniform(-1, 1, d) + rng.choice([0, 1, 3])
    return X.astype(np.float32).astype(float), y, targets, float(rng.choice([0.1, 1, 10, 100]))


def by_libsvm(problem, **options):
    gamma = getattr(problem.kernel, "gamma", None)
    kernel = {"kernel": "rbf", "gamma": gamma} if gamma else {"kernel": "linear"}
    kind = SVR if isinstance(problem, Regression) else SVC
    return kind(C=problem.C, **kernel, **options).fit(problem.X, problem.y)


def dual_model(problem, fit):
    coef = np.zeros(len(problem.y))
    coef[fit.support_] = fit.dual_coef_[0]
    return Model.from_dual(problem, coef, fit.intercept_)


def libsvm(rng):
    X, y, targets, C = table(rng)
    options = {"C": min(C, 10), "kernel": rng.choice([Linear(), RBF(gamma=1 / X.shape[1])])}
    is_regression = rng.random() < 0.3
    problem = (
        Regression(X, targets, epsilon=0.1, **options)
        if is_regression
        else SoftMargin(X, y, **options)
    )
    steps = 1 + int(np.max(by_libsvm(problem).n_iter_) * rng.uniform(0.05, 0.95))
    return problem, dual_model(problem, by_libsvm(problem, max_iter=steps))


def liblinear(rng):
    X, y, _, C = table(rng)
    loss, dual = [("hinge", True), ("squared_hinge", True), ("squared_hinge", False)][
        rng.integers(3)
    ]
    steps = int(10 ** rng.uniform(0, 3 if dual else 0.7))
    fit = LinearSVC(C=C, loss=loss, dual=dual, max_iter=steps, random_state=0).fit(X, y)
    problem = SoftMargin(X, y, C=C, loss=loss, intercept="penalized")
    return problem, Model.linear(fit.coef_[0], fit.intercept_)


def opencv(rng):
    import cv2

    X, y, _, C = table(rng)
    svm, is_linear = cv2.ml.SVM_create(), rng.random() < 0.6
    svm.setKernel(cv2.ml.SVM_LINEAR if is_linear else cv2.ml.SVM_RBF)
    svm.setC(C)
    svm.setGamma(0.25)
    svm.setTermCriteria((cv2.TERM_CRITERIA_MAX_ITER, int(rng.choice([100, 1000])), 1e-7))
    svm.train(X.astype(np.float32), cv2.ml.ROW_SAMPLE, y.astype(np.int32))
    with tempfile.TemporaryDirectory() as folder:
        svm.save(f"{folder}/model.yml")
        model = refsvm.load_model(f"{folder}/model.yml")
    return SoftMargin(X, y, C=C, kernel=model.kernel), model


def lbfgs(rng):
    X, y, _, C = table(rng)
    steps = int(rng.integers(1, 12))
    if rng.random() < 0.5:
        fit = LogisticRegression(C=C, max_iter=steps).fit(X, y)
        return SoftMargin(X, y, C=C, loss="logistic"), Model.linear(fit.coef_[0], fit.intercept_)
    A = np.c_[X, np.ones(len(y))] * y[:, None]

    def hinge(v):
        slack = 1 - A @ v
        value = v[:-1] @ v[:-1] / 2 + C * slack[slack > 0].sum()
        return value, np.r_[v[:-1], 0] - C * (slack > 0) @ A

    v = minimize(hinge, 0 * A[0], jac=True, method="L-BFGS-B", options={"maxiter": steps}).x
    return SoftMargin(X, y, C=C), Model.linear(v[:-1], v[-1])


def sgd(rng):
    X, y, _, C = table(rng)
    C, epochs = min(C, 1), int(10 ** rng.uniform(0.7, 3))
    fit = SGDClassifier(alpha=1 / (C * len(y)), max_iter=epochs, tol=None, random_state=0).fit(X, y)
    return SoftMargin(X, y, C=C), Model.linear(fit.coef_[0], fit.intercept_)


EARLY_STOPS = {
    "LIBSVM": libsvm,
    "LIBLINEAR": liblinear,
    "OpenCV": opencv,
    "L-BFGS": lbfgs,
    "SGD": sgd,
}


def planted(rng, has_alphas):
    """LIBSVM at its defaults, or refsvm where LIBSVM cannot, with one fault and its code."""
    X, y, _, C = table(rng)
    C, n = min(C, 10), len(y)
    kernel = RBF(gamma=0.3) if has_alphas and rng.random() < 0.6 else Linear()
    faults = [
        ("c_scaled", {"C": C / n}),
        ("c_scaled", {"C": C / 2}),
        ("c_scaled", {"C": C * 10 ** rng.uniform(-1.5, -0.3)}),
        ("squared_loss", {"loss": "squared_hinge"}),
        ("penalized_intercept", {"intercept": "penalized"}),
        ("no_intercept", {"intercept": "none"}),
        ("standardized", {"X": (X - X.mean(axis=0)) / X.std(axis=0)}),
        ("scaled_features", {"X": X / 3} if kernel == Linear() else None),
        ("wrong_gamma", {"kernel": RBF(gamma=0.07)} if kernel != Linear() else None),
        *((code, {}) for code in ("negated_b", "swapped_labels", "wrong_b", "ignored_weights")),
    ]
    faults = [fault for fault in faults if fault[1] is not None]
    code, changes = faults[rng.integers(len(faults))]
    weight = rng.choice([0.2, 1, 3], n) if code == "ignored_weights" else None
    problem = SoftMargin(X, y, C=C, kernel=kernel, sample_weight=weight)
    trained = SoftMargin(**{"X": X, "y": y, "C": C, "kernel": kernel} | changes)
    if changes.keys() & {"loss", "intercept"}:
        solution = refsvm.solve(trained)
        model = Model.from_dual(trained, solution.alpha * y, solution.model.b)
    else:
        model = dual_model(trained, by_libsvm(trained))
    sign, b = -1 if code == "swapped_labels" else 1, float(model.b)
    b = {"negated_b": -b, "wrong_b": b + 0.4}.get(code, sign * b)
    if not has_alphas:
        return code, problem, Model.linear(sign * model.coef.astype(float) @ model.centres, b)
    return (
        code,
        problem,
        replace(model, kernel=kernel, centres=X[model.rows], coef=sign * model.coef, b=b),
    )


def tally(name, cases, options):
    """Counts over the first so many of the cases that fail."""
    counts, number = Counter(), 0
    while counts["fits"] < options.fits:
        number += 1
        code, problem, model = cases(np.random.default_rng([options.seed, number, *name.encode()]))
        if refsvm.check(problem, model, compare=False).verdict != "fail":
            continue
        start = time.process_time()
        causes = refsvm.check(problem, model).diagnosis
        counts["seconds"] += time.process_time() - start
        is_first = [cause.code for cause in causes[:1]] == [code]
        is_false = any(each.tested and each.code not in (code, "early_stop") for each in causes)
        counts.update(fits=1, first=int(is_first), false=int(is_false))
        if options.list and (is_false or not is_first):
            print(f"  {number} {code} {problem!r}: {[(c.tested, c.message) for c in causes]}")
    figures = [counts[key] for key in ("fits", "first", "false")]
    figures.append(round(1000 * counts["seconds"] / counts["fits"]))
    print(f"| {name} | {' | '.join(map(str, figures))} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fits", type=int, default=200, help="how many failing fits of each kind")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--list", action="store_true", help="print each diagnosis that is wrong")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Failing fits | Fits | Right cause first | A false tested cause | ms of CPU a check |")
    print("|---|---:|---:|---:|---:|")
    for name, trainer in EARLY_STOPS.items():
        tally(f"{name}, stopped early", lambda rng, fit=trainer: ("early_stop", *fit(rng)), options)
    tally("Planted, with dual coefficients", lambda rng: planted(rng, True), options)
    tally("Planted, only w", lambda rng: planted(rng, False), options)


if __name__ == "__main__":
    main()
