"""The cases of benchmarks/speed.py, and what each contender does with one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import speed_data as tables

import refsvm

CACHE_MB = 2000
PEERS = ("SVC", "oneDAL")


@dataclass(frozen=True)
class Case:
    kernel: str
    rows: int
    features: int
    peers: tuple[str, ...] = PEERS
    table: Callable = tables.standard
    C: float = 1
    gamma: float | None = None
    """By default 1 / features."""
    form: str = "SoftMargin"
    intercept: str = "free"
    ours: str = "solve"
    warm_rows: int = 1600
    """So many are solved first, untimed, which loads what the solver needs."""

    def __str__(self):
        words = [self.kernel, f"{self.rows:,} x {self.features:,}"]
        words += [f"C={self.C:g}"] * (self.C != 1) + ["no b"] * (self.intercept == "none")
        words += [self.table.__name__] * (self.table != tables.standard)
        words += [self.form] * (self.form != "SoftMargin") + [self.ours] * (self.ours != "solve")
        return ", ".join(words)

    def problem(self, X, y, **options):
        gamma = self.gamma or 1 / self.features
        options["kernel"] = {
            "linear": refsvm.Linear(),
            "rbf": refsvm.RBF(gamma=gamma),
            "cubic": refsvm.Polynomial(3, coef0=0, gamma=gamma),
        }[self.kernel]
        if self.form == "OneClass":
            return refsvm.OneClass(X, nu=0.5, **options)
        if self.form.startswith("Nu"):
            return getattr(refsvm, self.form)(X, y, nu=0.5, **options)
        options = {"C": self.C, "intercept": self.intercept} | options
        return getattr(refsvm, self.form)(X, y, **options)

    def task(self, contender, X, y, fitted=None):
        """What is timed. refsvm's time includes stating the problem."""
        if contender in ("solve", "scaled"):
            X = tables.scaled(X) if contender == "scaled" else X
            return lambda: refsvm.solve(self.problem(X, y))
        if contender == "weighted":
            _, first, counts = np.unique(X, axis=0, return_index=True, return_counts=True)
            return lambda: refsvm.solve(self.problem(X[first], y[first], sample_weight=counts))
        if contender == "check":
            model = refsvm.solve(self.problem(X, y)).model
            return lambda: refsvm.check(self.problem(X, y), model)
        if contender == "check_fitted":
            return partial(refsvm.check_fitted, fitted, X, y)
        return partial(
            self._estimator(contender).fit, X, 2.0 * y - 1 if contender == "ReHLine" else y
        )

    def _estimator(self, peer):
        from sklearn import svm

        if peer == "ReHLine":
            from rehline import plqERM_Ridge

            return plqERM_Ridge(loss={"name": "svm"}, C=self.C)
        if peer == "LinearSVC":
            # An audit is of the default fit. With the hinge loss, large fits do not converge.
            loss = "hinge" if self.ours == "solve" else "squared_hinge"
            has_b = self.intercept != "none"
            return svm.LinearSVC(C=self.C, loss=loss, fit_intercept=has_b, random_state=0)
        options = {"kernel": self.kernel, "gamma": self.gamma or 1 / self.features}
        if peer == "oneDAL":
            from sklearnex.svm import SVC

            return SVC(C=self.C, cache_size=CACHE_MB, **options)
        options |= {"C": self.C} if peer == "SVC" else {}
        return getattr(svm, peer)(cache_size=CACHE_MB, **options)


RBF = [
    Case("rbf", 2000, 20),
    Case("rbf", 2000, 20, C=100),
    Case("rbf", 8000, 20),
    Case("rbf", 5000, 300),
    Case("rbf", 20_000, 20),
]
SMALL_LINEAR = [
    Case("linear", 5000, 20),
    Case("linear", 2000, 20, C=100),
    Case("linear", 569, 30, table=tables.breast_cancer),
]
TALL = Case("linear", 100_000, 50, ("LinearSVC",))
TALLEST = Case("linear", 1_000_000, 50, ())
TEXT = Case("linear", 10_000, 50_000, ("SVC",), tables.text)
AUDIT = Case("rbf", 20_000, 20, ("SVC",), ours="check_fitted")
LARGEST = Case("rbf", 50_000, 20, ())
PLANE = Case("rbf", 10_000, 2, PEERS, tables.noisy_plane, C=100, gamma=10)
HINGE = [
    Case("linear", rows, features, ("ReHLine", "LinearSVC"), C=C, intercept="none")
    for rows, features, C in [
        (5000, 20, 1),
        (100_000, 50, 1),
        (100_000, 50, 0.01),
        (20_000, 500, 0.1),
    ]
]
LINEAR_AUDITS = [
    replace(case, peers=("LinearSVC",), intercept="penalized", ours="check_fitted")
    for case in HINGE[1:]
]
RAW = [
    Case("linear", 10_000, 21, ("scaled",), tables.times),
    Case("linear", 100_000, 100, ("scaled",), tables.times),
    Case("linear", 100_000, 100, ("scaled",), tables.prices),
    Case("linear", 30_000, 106, ("scaled",), tables.census),
    Case("linear", 7089, 4, ("scaled",), tables.svmguide1),
]
DIGITS = Case("rbf", 1797, 64, PEERS, tables.digits, gamma=0.001)
CUBIC, WHOLE_CUBIC = (
    Case("cubic", rows, 4, (), tables.svmguide1, warm_rows=50) for rows in (3000, 7089)
)
REPEATED = Case("rbf", 20_000, 20, ("weighted",), tables.repeated)
PAIRS = Case("linear", 1000, 20, (), tables.many_classes, form="OneVsOne", warm_rows=10)
PAIRS_CHECK = replace(PAIRS, ours="check")
NU = [
    Case("rbf", 8000, 20, ("NuSVC",), form="NuSoftMargin"),
    Case("rbf", 8000, 20, ("NuSVR",), tables.targets, form="NuRegression"),
    Case("rbf", 8000, 20, ("OneClassSVM",), form="OneClass"),
]

STANDARD = [*RBF, *SMALL_LINEAR, TALL, TALLEST, TEXT, AUDIT, LARGEST]
AGAINST_RELEASE = [*STANDARD, CUBIC, PAIRS, PAIRS_CHECK]
CASES = [*STANDARD, PLANE, DIGITS, *HINGE, *LINEAR_AUDITS, *RAW, CUBIC, WHOLE_CUBIC, REPEATED]
CASES += [PAIRS, PAIRS_CHECK, *NU]
