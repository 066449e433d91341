"""Recognise estimators, and read from each its documented problem and its fitted functions.

docs/libraries.md has the table of problems.
"""

from __future__ import annotations

import inspect
import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.conventions import (
    JOINT,
    LINEAR_CLASSIFIER,
    SVM_TYPES,
    Formulation,
    OutOfScopeError,
    named_kernel,
    scale_gamma,
)
from refsvm._importers.functions import ONE_CLASS, Functions, by_class, by_pair, expansions_of
from refsvm._importers.labels import Label
from refsvm._importers.loaded import Export
from refsvm._importers.sklearn.support import FlawError, Support, support_of
from refsvm._importers.sklearn.training import (
    SAME_DATA,
    Estimator,
    Fit,
    Training,
    classes_of,
    require_fitted,
    weights_of,
)
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Labels
from refsvm._trusted.arithmetic.rationals import fraction, rationals
from refsvm._trusted.arithmetic.sparse import dense
from refsvm._trusted.formulations import Problem
from refsvm._trusted.kernels import Kernel, Linear, Precomputed
from refsvm._trusted.kernels.formulas import NOT_MERCER
from refsvm._trusted.model import Model
from refsvm._trusted.rules.outputs import Platt

LOGISTIC = "LogisticRegression"

SAME_GAMMA = 1e-5
"""The estimator's gamma="scale" is taken where only rounding, even float32's, can explain it."""


class Reader:
    """Reads a fitted LinearSVC or LinearSVR. Each subclass says how its own estimators differ."""

    balances_weights = True
    """Whether class_weight="balanced" counts the sample weights, where scikit-learn can."""
    is_hard = False
    """Whether its problem is the hard margin. `problem` then has the same rows, and C = 1."""

    def __init__(self, estimator: Estimator, usual: Formulation) -> None:
        require_fitted(estimator)
        self.estimator, self.name = estimator, type(estimator).__name__
        self.labels = classes_of(estimator)
        self.formulation = self._formulation(usual)
        has_stopped = self._has_stopped()
        self.export = Export(
            labels=self.labels,
            link=self.formulation.link,
            is_linear_solver=True,
            tighter=f"a larger max_iter in {self.name}" if has_stopped else self._tighter(),
            step_limit=estimator.max_iter if estimator.max_iter > 0 else None,
            stopped_at_limit=has_stopped,
        )

    def training(self, fit: Fit) -> Training:
        """What the solver was handed. Raises OutOfScopeError for a problem that refsvm lacks."""
        if obstacle := self._obstacle():
            raise OutOfScopeError(f"{self.name} {obstacle}, which refsvm does not cover.")
        return Training(fit, has_targets=self.formulation.takes("y"))

    def problem(self, data: Training) -> Problem:
        formulation = self.formulation
        stated = {
            name: value
            for name, value in self._arguments(data).items()
            if value is not None and formulation.takes(name) and name not in formulation.arguments
        }
        return formulation.problem(data.X, data.y, len(self.labels), **stated)

    def kernel(self, X: FloatMatrix | None = None) -> Kernel:
        return Linear()

    def scale(self, data: Training) -> Fraction:
        """The problem's f, divided by the estimator's."""
        return Fraction(1)

    def functions(self, kernel: Kernel, data: Training | None = None) -> tuple[Functions, Support]:
        """Raises FlawError where the fitted attributes give no function."""
        count = len(self.labels) if len(self.labels) > 2 else 1
        width = self.estimator.n_features_in_ if data is None else data.X.shape[1]
        coef, b = self._coefficients("coef_", (count, width), count)
        functions = list(map(Model.linear, coef, b.tolist()))
        return by_class(functions, self.labels) if count > 1 else self._keyed(functions), Support()

    def _formulation(self, usual: Formulation) -> Formulation:
        is_joint = getattr(self.estimator, "multi_class", None) == "crammer_singer"
        return JOINT["cs"] if is_joint else usual

    def _obstacle(self) -> str:
        """Where refsvm does not have the estimator's problem, words that say what it does."""
        is_infinite = math.isinf(getattr(self.estimator, "C", 0))
        return "has C = inf here" if is_infinite and not self.is_hard else ""

    def _arguments(self, data: Training) -> dict[str, object]:
        estimator = self.estimator
        arguments = {name: parameter(estimator, name) for name in ("C", "epsilon", "loss", "nu")}
        if not getattr(estimator, "fit_intercept", True):
            arguments["intercept"] = "none"
        elif uses_liblinear(estimator):
            arguments.update(intercept="penalized", intercept_scaling=estimator.intercept_scaling)
        if data.y is not None and self.labels:
            self._require_labels(data.y, data.y[data.live])
            arguments["class_weight"] = self._class_weights(data.y, data.fit)
        arguments.update(kernel=self.kernel(data.X), sample_weight=data.weight)
        return arguments | penalty_of(estimator) | ({"C": 1} if self.is_hard else {})

    def _require_labels(self, y: Labels, weighted: Labels) -> None:
        if foreign := set(weighted.tolist()) - set(self.labels):
            raise InputError(
                f"y has the label {validation.shown(min(foreign))}, which is not among the "
                f"classes_ of the {self.name}. {SAME_DATA}"
            )
        # partial_fit can be told of classes that it never meets.
        absent = set(self.labels) - set(y.tolist())
        if absent and not hasattr(self.estimator, "partial_fit"):
            label = validation.shown(min(absent))
            raise InputError(f"The {self.name} has the class {label}, and y does not. {SAME_DATA}")

    def _class_weights(self, y: Labels, fit: Fit) -> dict[Label, float] | None:
        from sklearn.utils.class_weight import compute_class_weight

        if not (given := self.estimator.class_weight):
            return None
        labels, group = np.unique(y, return_inverse=True)
        if isinstance(given, Mapping):
            by_text = {str(label): weight for label, weight in given.items()}
            return {key: given.get(key, by_text.get(str(key), 1)) for key in labels.tolist()}
        can_weigh = "sample_weight" in inspect.signature(compute_class_weight).parameters
        weight = weights_of(fit.weight, len(y)) if can_weigh and self.balances_weights else None
        totals = np.bincount(group, weight)
        weights = [totals.sum() / (len(totals) * total) if total else 0.0 for total in totals]
        return dict(zip(labels.tolist(), weights, strict=True))

    def _intercepts(self) -> Floats:
        return self.estimator.intercept_

    def _coefficients(self, name: str, shape: tuple[int, int], count: int) -> tuple[Floats, Floats]:
        """The attribute of that name, which must have the shape, and the `count` intercepts."""
        coef = np.array(dense(getattr(self.estimator, name)), float, ndmin=2)
        b = np.array(dense(self._intercepts()), float).ravel()
        if not getattr(self.estimator, "fit_intercept", True) and len(b) == 1:
            b = np.repeat(b, len(coef))
        if self.labels != np.unique(self.labels).tolist():
            message = "classes_ is not in rising order, which the coefficients rely on"
            raise FlawError("classes", message)
        if self.labels and (len(b) != count or len(coef) != shape[0]):
            raise FlawError(
                "classes",
                f"classes_ has {len(self.labels)} classes, which need {count} decision "
                f"function(s), but {name} has {len(coef)} row(s) and intercept_ has {len(b)} "
                "value(s). This happens when all rows of a class have weight 0: drop those rows "
                "before fitting",
            )
        if coef.shape != shape or len(b) != count:
            message = f"{name} has shape {coef.shape} and intercept_ {b.shape}"
            raise FlawError("attributes", f"{message}; they must be {shape} and ({count},)")
        if not (np.isfinite(coef).all() and np.isfinite(b).all()):
            raise FlawError("not_finite", f"{name} or intercept_ holds NaN or infinity")
        return coef, b

    def _keyed(self, functions: Sequence[Model]) -> Functions:
        """A lone f is positive for the larger label. Several pairs keep LIBSVM's sign."""
        labels = self.labels if len(functions) > 1 else self.labels[::-1]
        return by_pair(functions, labels if self.formulation.takes("y") else ONE_CLASS)

    def _has_stopped(self) -> bool:
        """Whether the library itself said that it had not converged."""
        # The solver for Crammer-Singer is never told of max_iter.
        limit = 100_000 if self.formulation == JOINT["cs"] else self.estimator.max_iter
        return bool(np.max(getattr(self.estimator, "n_iter_", 0)) >= limit)

    def _tighter(self) -> str:
        tol = f"{min(1e-6, self.estimator.tol / 100):.0e}".replace("e-0", "e-")
        return f"{self.name}(tol={tol})"


class LibsvmReader(Reader):
    """These estimators have a kernel, and a coefficient for each support vector."""

    balances_weights = False

    def __init__(self, estimator: Estimator, usual: Formulation) -> None:
        super().__init__(estimator, usual)
        self.is_hard = is_a(estimator, "SVC") and math.isinf(estimator.C)
        # ONNX returns an SVC's two scores as f and -f, or under raw_scores as -f and f.
        self.export = replace(
            self.export, link=self._platt(), first_signs=(1, -1), is_linear_solver=False
        )

    def training(self, fit: Fit) -> Training:
        if self.estimator.kernel == "sigmoid":
            raise OutOfScopeError(NOT_MERCER, "not_mercer")
        return super().training(fit)

    def kernel(self, X: FloatMatrix | None = None) -> Kernel:
        """Without the training rows, gamma is the one that the estimator kept."""
        estimator, name = self.estimator, self.estimator.kernel
        if callable(name) or name in ("linear", "precomputed"):
            return Linear() if name == "linear" else Precomputed()
        gamma = estimator._gamma if X is None else estimator.gamma
        if isinstance(gamma, str):
            assert X is not None
            documented = scale_gamma(X) if gamma == "scale" else 1 / X.shape[1]
            used = getattr(estimator, "_gamma", documented)
            gamma = used if math.isclose(used, documented, rel_tol=SAME_GAMMA) else documented
        return named_kernel(name, float(gamma), estimator.degree, estimator.coef0)

    def functions(self, kernel: Kernel, data: Training | None = None) -> tuple[Functions, Support]:
        """With training data, each support vector is looked for among its rows."""
        estimator = self.estimator
        classes, total = len(self.labels) or 2, len(estimator.support_)
        coef, b = self._coefficients("dual_coef_", (classes - 1, total), math.comb(classes, 2))
        sizes = np.asarray(estimator.n_support_)
        if self.labels and (sizes.shape != (classes,) or sizes.min() < 0 or sizes.sum() != total):
            message = f"n_support_ does not share {total} support vectors among {classes} classes"
            raise FlawError("attributes", message)
        if not np.array_equal(getattr(estimator, "offset_", -b), -b):
            message = "offset_ is not -intercept_, which score_samples relies on"
            raise FlawError("attributes", message)
        support = support_of(estimator, data)
        width = estimator.shape_fit_[0] if kernel._is_table else estimator.n_features_in_
        functions = [
            each.function(kernel, support.centres, width, support.rows)
            for each in expansions_of(coef.T, sizes.tolist(), b)
        ]
        return self._keyed(functions), support

    def _platt(self) -> Platt | None:
        """scikit-learn's A and B are for the smaller label of each pair."""
        if getattr(self.estimator, "probability", False) is not True:
            return None
        with warnings.catch_warnings(action="ignore"):
            A, B = (np.ravel(getattr(self.estimator, name, ())) for name in ("probA_", "probB_"))
        is_usable = len(A) == len(B) == math.comb(len(self.labels), 2) and np.isfinite([A, B]).all()
        return Platt(np.c_[A, -B].astype(float)) if is_usable else None

    def _has_stopped(self) -> bool:
        return getattr(self.estimator, "fit_status_", 0) == 1


class LogisticReader(Reader):
    def _formulation(self, usual: Formulation) -> Formulation:
        """Before version 1.8, `multi_class` could choose either way, for any number of classes."""
        choice = getattr(self.estimator, "multi_class", None)
        is_default = len(self.labels) > 2 and choice != "ovr" and not uses_liblinear(self.estimator)
        return JOINT["multinomial"] if is_default or choice == "multinomial" else usual

    def _obstacle(self) -> str:
        estimator = self.estimator
        if not getattr(estimator, "refit", True):
            return "averages the fits of its folds under refit=False"
        if len(self.labels) > 2 and self.formulation != JOINT["multinomial"]:
            return "has more than two classes here, outside a OneVsRestClassifier"
        if getattr(estimator, "penalty", "l2") is None or math.isinf(parameter(estimator, "C")):
            return "has no penalty on w here"
        return ""

    def _has_stopped(self) -> bool:
        """LogisticRegressionCV counts the steps of its folds, and not of the fit that it keeps."""
        return not is_a(self.estimator, "LogisticRegressionCV") and super()._has_stopped()


class SgdReader(Reader):
    """SGD minimises the mean of the losses, plus `alpha` times the penalty."""

    balances_weights = False

    def training(self, fit: Fit) -> Training:
        if (data := super().training(fit)).has_negative_weights:
            raise OutOfScopeError("SGD keeps a negative weight, so its problem is not convex.")
        return data

    def _formulation(self, usual: Formulation) -> Formulation:
        is_logistic = getattr(self.estimator, "loss", None) == "log_loss"
        return usual.stating(loss="logistic") if is_logistic else usual

    def _obstacle(self) -> str:
        estimator, losses = self.estimator, self.formulation.kind._losses
        if self.formulation.takes("loss") and estimator.loss not in ("log_loss", *losses):
            return f'has loss="{estimator.loss}" here'
        if estimator.learning_rate in ("pa1", "pa2"):
            return "is a passive-aggressive learner here"
        if estimator.penalty is None or estimator.alpha == 0:
            return "has no penalty on w here"
        if estimator.early_stopping:
            return "trains on an unrecorded part of the rows under early_stopping=True"
        return ""

    def _arguments(self, data: Training) -> dict[str, object]:
        C = 1 / (data.X.shape[0] * Fraction(float(self.estimator.alpha)))
        return super()._arguments(data) | {"C": C}

    def _has_stopped(self) -> bool:
        return self.estimator.tol is not None and super()._has_stopped()

    def _tighter(self) -> str:
        return f'{self.name}(tol=1e-6, learning_rate="adaptive", eta0=0.01) and a larger max_iter'


class SgdOneClassReader(SgdReader):
    def scale(self, data: Training) -> Fraction:
        """Its alphas sum to 1, where LIBSVM's sum to nu times the number of rows."""
        return Fraction(float(self.estimator.nu)) * data.X.shape[0]

    def _obstacle(self) -> str:
        is_held = not self.estimator.fit_intercept
        return "holds rho at 1 under fit_intercept=False" if is_held else super()._obstacle()

    def _arguments(self, data: Training) -> dict[str, object]:
        """Its loss is a mean over the rows, whatever their weights sum to."""
        total = 0 if data.weight is None else fraction(rationals(data.weight).sum())
        return super()._arguments(data) | ({"nu": self.scale(data) / total} if total else {})

    def _intercepts(self) -> Floats:
        return -self.estimator.offset_


KINDS: dict[str, tuple[type[Reader], Formulation]] = {
    "SVC": (LibsvmReader, SVM_TYPES["c_svc"]),
    "SVR": (LibsvmReader, SVM_TYPES["epsilon_svr"]),
    "NuSVC": (LibsvmReader, SVM_TYPES["nu_svc"]),
    "NuSVR": (LibsvmReader, SVM_TYPES["nu_svr"]),
    "OneClassSVM": (LibsvmReader, SVM_TYPES["one_class"]),
    "LinearSVC": (Reader, LINEAR_CLASSIFIER),
    "LinearSVR": (Reader, SVM_TYPES["epsilon_svr"]),
    "SGDClassifier": (SgdReader, LINEAR_CLASSIFIER),
    "SGDRegressor": (SgdReader, SVM_TYPES["epsilon_svr"]),
    "SGDOneClassSVM": (SgdOneClassReader, SVM_TYPES["one_class"]),
    LOGISTIC: (LogisticReader, LINEAR_CLASSIFIER.stating(loss="logistic")),
}
"""The reader of each class of estimator, and the problem that it has at its defaults."""


def reader_of(estimator: Estimator) -> Reader:
    reader, usual = next(row for name, row in KINDS.items() if is_a(estimator, name))
    return reader(estimator, usual)


def is_a(value: object, *names: str) -> bool:
    """Classes are told by name, since scikit-learn-intelex can replace scikit-learn's own."""
    return any(
        base.__name__ in names and base.__module__.startswith("sklearn")
        for base in type(value).__mro__
    )


def is_own(value: object) -> bool:
    """Whether it is one of `refsvm.estimators`."""
    return hasattr(type(value), "_problem_and_model")


def is_svm(value: object) -> bool:
    return is_a(value, *KINDS) or is_own(value)


def holds_svm(value: object, depth: int = 12, *, or_logistic: bool = True) -> bool:
    """Whether it is an SVM, or has one among its attributes."""
    if is_svm(value):
        return or_logistic or not is_a(value, LOGISTIC)
    if isinstance(value, list | tuple):
        inner = list(value)
    else:
        is_estimator = any(hasattr(type(value), method) for method in ("fit", "predict_proba"))
        inner = list(getattr(value, "__dict__", {}).values()) if is_estimator else []
    return depth > 0 and any(holds_svm(each, depth - 1, or_logistic=or_logistic) for each in inner)


def parameter(estimator: Estimator, name: str) -> Any:
    """The parameter if the estimator has it, or what a LogisticRegressionCV chose for it."""
    if is_a(estimator, "LogisticRegressionCV") and hasattr(estimator, f"{name}_"):
        return np.ravel(getattr(estimator, f"{name}_")).tolist()[0]
    return getattr(estimator, name, None)


def uses_liblinear(estimator: Estimator) -> bool:
    """Whether LIBLINEAR trains the estimator, and so penalises its intercept."""
    is_chosen = is_a(estimator, LOGISTIC) and estimator.solver == "liblinear"
    return is_chosen or is_a(estimator, "LinearSVC", "LinearSVR")


def penalty_of(estimator: Estimator) -> dict[str, Any]:
    """The penalty's arguments. From version 1.8, LogisticRegression has only `l1_ratio`."""
    penalty, ratio = getattr(estimator, "penalty", "deprecated"), parameter(estimator, "l1_ratio")
    ratio = {"l2": 0, "l1": 1}.get(penalty, ratio or 0)
    if ratio in (0, 1):
        return {"penalty": "l1" if ratio else "l2"}
    return {"penalty": "elasticnet", "l1_ratio": ratio}
