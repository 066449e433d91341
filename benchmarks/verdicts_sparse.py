"""How often refsvm accepts right and wrong fits with an L1 part or the logistic loss.

Run it as `make verdicts`. docs/penalties-and-losses.md has the method and the figures.
"""

import argparse
import warnings
from collections import Counter
from functools import partial

import numpy as np
from liblinear.liblinearutil import train
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from verdicts import MATERIAL, distance, judged, print_row, solved

import refsvm
from refsvm._api.audit import Auditor
from refsvm._api.check import DEFAULT_TOL
from refsvm._importers.imported import Imported
from refsvm._importers.stopping import LIBLINEAR_DEFAULT, SCIKIT_LEARN_DEFAULT

TABLES = (datasets.load_iris, datasets.load_wine, datasets.load_breast_cancer, datasets.load_digits)


def draw(rng):
    """Standardised rows of two classes: up to 400 of a real table, or noise about a plane."""
    if rng.random() < 0.5:
        X, y = rng.choice(TABLES)(return_X_y=True)
        rows = rng.permutation(len(y))[: rng.integers(60, 400)]
        X, is_positive = X[rows], y[rows] == rng.choice(y)
    else:
        X = rng.normal(size=(rng.integers(40, 400), rng.integers(2, 30)))
        w = rng.normal(size=X.shape[1]) * (rng.random(X.shape[1]) < 0.6)
        scores = X @ w + rng.normal(size=len(X))
        is_positive = scores > np.quantile(scores, rng.uniform(0.2, 0.8))
    return StandardScaler().fit_transform(X), np.where(is_positive, 1, -1)


def by_liblinear(solver, loss, penalty, X, y, tight):
    model = train(y, X, f"-q -s {solver} -B 1" + " -e 1e-7" * tight)
    w, b = model.get_decfun()
    sign = model.get_labels()[0]
    form = {"loss": loss, "penalty": penalty, "intercept": "penalized"}
    return form, refsvm.Model.linear(sign * np.array(w), sign * b)


def by_estimator(make, form, X, y, tight):
    """None where the estimator itself warns that it did not converge."""
    fit = make(random_state=0, **{"tol": 1e-8, "max_iter": 10_000} if tight else {})
    with warnings.catch_warnings(action="error", category=ConvergenceWarning):
        try:
            fit.fit(X, y)
        except ConvergenceWarning:
            return form, None
    return form, refsvm.Model.linear(fit.coef_[0], fit.intercept_)


def regression(solver, ratio):
    form = {"loss": "logistic", "intercept": "penalized" if solver == "liblinear" else "free"}
    if ratio:
        form |= {"penalty": "elasticnet", "l1_ratio": ratio}
    return partial(by_estimator, partial(LogisticRegression, solver=solver, l1_ratio=ratio), form)


TRAINERS = {
    "LIBLINEAR `-s 0`": partial(by_liblinear, 0, "logistic", "l2"),
    "LIBLINEAR `-s 5`": partial(by_liblinear, 5, "squared_hinge", "l1"),
    "LIBLINEAR `-s 6`": partial(by_liblinear, 6, "logistic", "l1"),
    "LIBLINEAR `-s 7`": partial(by_liblinear, 7, "logistic", "l2"),
    "`LinearSVC`, L1": partial(
        by_estimator,
        partial(LinearSVC, penalty="l1"),
        {"loss": "squared_hinge", "penalty": "l1", "intercept": "penalized"},
    ),
    **{
        f"`LogisticRegression`, {solver}{', ' * bool(name)}{name}": regression(solver, ratio)
        for name, ratio, solvers in (
            ("", 0, ("lbfgs", "newton-cg", "newton-cholesky", "sag", "saga", "liblinear")),
            ("L1", 1, ("liblinear", "saga")),
            ("elastic net", 0.5, ("saga",)),
        )
        for solver in solvers
    },
}


def audited(trainer, problem, model, tight):
    """As `refsvm check` and `check_fitted` would. Where a tight fit passes, it does so strictly."""
    is_file = trainer.startswith("LIBLINEAR")
    stopping = LIBLINEAR_DEFAULT if is_file else SCIKIT_LEARN_DEFAULT
    auditor = Auditor(
        DEFAULT_TOL, "auto", False, 0.25 if is_file and not tight else None, not tight
    )
    return str(auditor.report(Imported(problem=problem, model=model, stopping=stopping)).verdict)


def right_fits(options):
    print(
        "| Trainer | Defaults: fits | Pass | Fail: f off by 0.05 | by less | Tight: fits | Pass |"
    )
    print("|---|" + "---:|" * 6)
    for place, (name, trainer) in enumerate(TRAINERS.items()):
        if options.only not in name:
            continue
        tally = Counter()
        for number in range(options.right):
            X, y = draw(np.random.default_rng([options.seed, place, number]))
            for tight in (False, True):
                form, model = trainer(X, y, tight)
                if model is None:
                    continue
                problem = refsvm.SoftMargin(X, y, **form)
                outcome = audited(name, problem, model, tight)
                if outcome == "fail":
                    off = distance(model, solved(problem))
                    outcome = "material" if off >= MATERIAL else "less"
                tally.update([("fits", tight), (outcome, tight)])
        defaults = [(key, False) for key in ("fits", "pass", "material", "less")]
        print_row(name, tally, [*defaults, ("fits", True), ("pass", True)])


FAULTS = {
    "C off by up to a factor of 2": lambda rng: {"C": 2 ** rng.uniform(-1, 1)},
    "Another penalty": lambda rng: {"penalty": "elasticnet", "l1_ratio": rng.choice([0, 0.5, 1])},
    "Another loss": lambda rng: {"loss": rng.choice(["hinge", "squared_hinge", "logistic"])},
    "A penalised intercept": lambda rng: {"intercept": "penalized"},
    "Weights ignored": lambda rng: {"sample_weight": None},
}
FORMS = [
    ("logistic", 0),
    *((loss, r) for loss in ("hinge", "squared_hinge", "logistic") for r in (0.5, 1)),
]


def wrong_fits(options):
    """Each is the optimum of another problem, and its f is proven to be off by 0.05 or more."""
    print("\n| Fault | Fits | Pass | Undecided | Fail |\n|---|" + "---:|" * 4)
    for place, (name, fault) in enumerate(FAULTS.items()):
        tally = Counter()
        for number in range(options.wrong):
            rng = np.random.default_rng([options.seed, 100 + place, number])
            (X, y), (loss, ratio) = draw(rng), FORMS[number % len(FORMS)]
            form = {"loss": loss, "penalty": "elasticnet", "l1_ratio": ratio}
            form["sample_weight"] = rng.uniform(0.5, 2, len(y))
            truth = solved(refsvm.SoftMargin(X, y, **form))
            other = solved(refsvm.SoftMargin(X, y, **form | fault(rng)))
            model = refsvm.Model.linear(other.w, other.model.b)
            if distance(model, truth) >= MATERIAL:
                tally.update(["fits", str(judged(truth.problem, model).verdict)])
        print_row(name, tally, ("fits", "pass", "undecided", "fail"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--right", type=int, default=20, help="data sets for each trainer")
    parser.add_argument("--wrong", type=int, default=35, help="data sets for each fault")
    parser.add_argument("--only", default="", help="the trainers with this in their name")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    right_fits(options)
    wrong_fits(options)


if __name__ == "__main__":
    main()
