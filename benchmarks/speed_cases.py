"""The cases of benchmarks/speed.py: every formulation, with the peers that train it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.util import find_spec

import speed_data as tables

import refsvm
from refsvm import estimators

SMALL = 100

FORMS = {
    "SoftMargin": (estimators.SVMClassifier, {}, ""),
    "HardMargin": (None, {}, "--hard"),
    "OneVsOne": (estimators.SVMClassifier, {"multiclass": "ovo"}, "--multiclass ovo"),
    "OneVsRest": (estimators.SVMClassifier, {"multiclass": "ovr"}, "--multiclass ovr"),
    "CrammerSinger": (estimators.CrammerSingerClassifier, {}, "--multiclass cs"),
    "Multinomial": (None, {}, "--multiclass multinomial"),
    "Regression": (estimators.SVMRegressor, {}, "--regression"),
    "NuSoftMargin": (estimators.NuSVMClassifier, {}, "--nu 0.5"),
    "NuOneVsOne": (estimators.NuSVMClassifier, {}, "--nu 0.5 --multiclass ovo"),
    "NuRegression": (estimators.NuSVMRegressor, {}, "--regression --nu 0.5"),
    "OneClass": (estimators.SVMOutlierDetector, {}, "--one-class"),
}
"""For each problem: its estimator, if it has one, that estimator's parameters, and its flags."""


@dataclass(frozen=True)
class Peer:
    path: str
    """Its module and its class."""
    options: dict = field(default_factory=dict)

    def __str__(self):
        library, *_, kind = self.path.split(".")
        return kind if library == "sklearn" else library

    def estimator(self, case):
        """It gets the case's C and kernel if it has such parameters, and otherwise its defaults."""
        module, _, kind = self.path.rpartition(".")
        estimator = getattr(import_module(module), kind)(**self.options)
        wanted = case.kernel_options | {"C": case.options.get("C", 1), "cache_size": 2000}
        if str(self) == "skglm":
            wanted = {"alpha": 1 / case.rows}
        taken = {name: wanted[name] for name in wanted.keys() & estimator.get_params().keys()}
        estimator.set_params(**taken)
        if case.form == "OneVsRest" and kind == "SVC":
            return import_module("sklearn.multiclass").OneVsRestClassifier(estimator)
        return estimator


@dataclass(frozen=True)
class Case:
    form: str
    kernel: str
    peers: tuple[Peer, ...]
    """The first is the one whose model is audited."""
    table: Callable = tables.standard
    rows: int = 5000
    features: int = 20
    options: dict = field(default_factory=dict)
    gamma: float | None = None
    """By default 1 / features."""

    def __str__(self):
        words = [self.form, self.kernel, *(f"{key}={value}" for key, value in self.options.items())]
        return " ".join([*words, self.table.__name__, f"{self.rows}x{self.features}"])

    @property
    def installed_peers(self):
        return [peer for peer in self.peers if find_spec(peer.path.partition(".")[0])]

    @property
    def kernel_options(self):
        """In scikit-learn's words, which are those of refsvm's estimators and flags too."""
        gamma = {"gamma": self.gamma or 1 / self.features}
        more = {"linear": {}, "rbf": gamma, "poly": gamma | {"degree": 3, "coef0": 1}}[self.kernel]
        return {"kernel": self.kernel} | more

    def problem(self, X, y):
        options = self.kernel_options
        kinds = {"linear": refsvm.Linear, "rbf": refsvm.RBF, "poly": refsvm.Polynomial}
        kernel = kinds[options.pop("kernel")](**options)
        data = (X,) if self.form == "OneClass" else (X, y)
        return getattr(refsvm, self.form)(*data, kernel=kernel, **self.options)

    def estimator(self):
        kind, options, _ = FORMS[self.form]
        kernel = {} if self.form == "CrammerSinger" else self.kernel_options
        return kind and kind(**options, **kernel, **self.options)

    def flags(self):
        words = FORMS[self.form][2].split()
        for name, value in (self.kernel_options | self.options).items():
            words += ["-C" if name == "C" else f"--{name.replace('_', '-')}", str(value)]
        return words


def svm(kind, **options):
    return Peer(f"sklearn.svm.{kind}", options), Peer(f"sklearnex.svm.{kind}", options)


def linear_svc(**options):
    return (Peer("sklearn.svm.LinearSVC", {"random_state": 0} | options),)


def logistic(**options):
    return (Peer("sklearn.linear_model.LogisticRegression", {"random_state": 0} | options),)


SVC, SKGLM = svm("SVC"), (Peer("skglm.SparseLogisticRegression"),)
PENALISED = {"intercept": "penalized"}
SQUARED, LOGISTIC = {"loss": "squared_hinge"} | PENALISED, {"loss": "logistic"}
L1, ELASTIC = {"penalty": "l1"}, {"penalty": "elasticnet", "l1_ratio": 0.5}
L1_LOGISTIC = logistic(solver="liblinear", l1_ratio=1) + SKGLM
CRAMMER_SINGER = linear_svc(multi_class="crammer_singer")
TEXT = {"table": tables.text, "rows": 10_000, "features": 50_000}
DIGITS = {"table": tables.digits, "rows": 1797, "features": 64, "gamma": 0.001}
LETTERS = {"table": tables.letters, "rows": 3000, "features": 16}
CLOUDS = {"table": tables.clouds, "rows": 10_000, "features": 50}

USUAL = [
    Case("SoftMargin", "rbf", SVC),
    Case("SoftMargin", "poly", SVC),
    Case("SoftMargin", "linear", SVC),
    Case("SoftMargin", "linear", linear_svc(), rows=20_000, options=SQUARED),
    Case("SoftMargin", "linear", logistic(), rows=20_000, options=LOGISTIC),
    Case("SoftMargin", "linear", linear_svc(penalty="l1"), options=SQUARED | L1, **TEXT),
    Case("SoftMargin", "linear", L1_LOGISTIC, options=LOGISTIC | L1 | PENALISED, **TEXT),
    Case(
        "SoftMargin",
        "linear",
        logistic(solver="saga", l1_ratio=0.5),
        options=LOGISTIC | ELASTIC,
        **TEXT,
    ),
    Case("HardMargin", "rbf", (), rows=2000),
    Case("OneVsOne", "rbf", SVC, **DIGITS),
    Case("OneVsOne", "rbf", SVC, **LETTERS),
    Case("OneVsRest", "rbf", SVC, **DIGITS),
    Case("NuOneVsOne", "rbf", svm("NuSVC"), **DIGITS),
    Case("CrammerSinger", "linear", CRAMMER_SINGER, options=PENALISED, **DIGITS),
    Case("Multinomial", "linear", logistic(), **CLOUDS),
    Case("Regression", "rbf", svm("SVR"), tables.targets),
    Case("NuSoftMargin", "rbf", svm("NuSVC")),
    Case("NuRegression", "rbf", svm("NuSVR"), tables.targets),
    Case("OneClass", "rbf", svm("OneClassSVM")[:1]),
]
EVERY_DOOR = [replace(case, rows=SMALL) for case in USUAL if case.table != tables.letters] + USUAL

HINGE = linear_svc(loss="hinge", fit_intercept=False)
NO_B = {"intercept": "none"}
LARGE = [
    Case("SoftMargin", "rbf", SVC, rows=2000, options={"C": 100}),
    Case("SoftMargin", "rbf", SVC, features=300),
    Case("SoftMargin", "rbf", SVC, rows=20_000),
    Case("SoftMargin", "rbf", SVC, tables.noisy_plane, 10_000, 2, {"C": 100}, gamma=10),
    Case("SoftMargin", "rbf", SVC, tables.moons, 10_000, 2, {"C": 100}, gamma=10),
    Case("SoftMargin", "rbf", SVC, tables.repeated, 20_000),
    Case("SoftMargin", "rbf", (), options=LOGISTIC),
    Case("SoftMargin", "poly", (), tables.svmguide1, 7089, 4),
    Case("SoftMargin", "linear", SVC, tables.breast_cancer, 569, 30),
    Case("SoftMargin", "linear", SVC, **TEXT),
    Case("SoftMargin", "linear", HINGE, rows=100_000, features=50, options=NO_B),
    Case("SoftMargin", "linear", HINGE, rows=20_000, features=500, options=NO_B | {"C": 0.1}),
    Case("SoftMargin", "linear", (), rows=1_000_000, features=50),
    Case("SoftMargin", "linear", (), tables.times, 100_000, 100),
    Case("SoftMargin", "linear", (), tables.census, 30_000, 106),
    Case(
        "SoftMargin",
        "linear",
        L1_LOGISTIC,
        rows=2000,
        features=600,
        options=LOGISTIC | L1 | PENALISED,
    ),
    Case("CrammerSinger", "linear", CRAMMER_SINGER, tables.clouds, 1000, 500, PENALISED),
    Case("CrammerSinger", "linear", CRAMMER_SINGER, tables.clouds, 100_000, 50, PENALISED),
    Case("OneVsOne", "linear", SVC, tables.many_classes, 1000),
]
"""Sizes and shapes that have a route of their own. Only `solve` is timed on them."""
