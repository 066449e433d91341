"""scikit-learn estimators whose every fit comes with a certificate."""

import warnings
from typing import Any, Self

import numpy as np

from refsvm._api.solve import DEFAULT_RTOL, solve
from refsvm._errors import InputError
from refsvm._extras import require
from refsvm._importers.conventions import scale_gamma
from refsvm._io.certificate import Certificate
from refsvm._io.model_json import functions_of
from refsvm._search.scored_solution import ScoredSolution
from refsvm._search.trivial import triviality
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices, Labels, Numbers
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.formulations import (
    CrammerSinger,
    NuOneVsOne,
    NuRegression,
    NuSoftMargin,
    OneClass,
    OneVsOne,
    OneVsRest,
    Problem,
    Regression,
    SoftMargin,
)
from refsvm._trusted.kernels import RBF, Kernel, Linear, Polynomial, Precomputed
from refsvm._trusted.model import Model, MulticlassModel

try:
    require("sklearn", "sklearn", "refsvm.estimators")
except InputError as error:
    raise ModuleNotFoundError(str(error), name="sklearn") from None

from sklearn.base import BaseEstimator, ClassifierMixin, OutlierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

__all__ = [
    "CrammerSingerClassifier",
    "NuSVMClassifier",
    "NuSVMRegressor",
    "SVMClassifier",
    "SVMOutlierDetector",
    "SVMRegressor",
]

_KERNELS = ("linear", "poly", "rbf", "precomputed")
_SHARED = ("penalty", "C", "nu", "epsilon", "loss", "intercept", "intercept_scaling")
"""The parameters that go to the problem as they are, where an estimator has them."""
_FAMILIES: dict[str, type[OneVsRest | OneVsOne]] = {"ovr": OneVsRest, "ovo": OneVsOne}


class _SVM(BaseEstimator):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Solve the problem, with a proof. Raises UndecidedError where `rtol` is out of reach."""
        problem = self._read(X, y, sample_weight, reset=True)
        self.solution_ = solve(problem, rtol=self.rtol)
        if isinstance(self, ClassifierMixin):
            self.classes_ = np.array(problem.classes)
        for sentence in filter(None, {triviality(part._enclosure) for part in self._solutions}):
            warnings.warn(sentence, stacklevel=2)
        return self

    def predict(self, X: Any) -> Labels:
        """The label of each row, or for regression its value."""
        return self._model.predict(self._points(X))

    @property
    def certificate_(self) -> Certificate:
        """The proof of `solution_.objective`, for `refsvm.verify`. It holds the training data."""
        check_is_fitted(self)
        return self.solution_.certificate

    @property
    def coef_(self) -> Floats:
        """w, for the linear kernel. A classifier has one row for each decision function."""
        weights = [part.w for part in self._solutions]
        if weights[0] is None:
            raise AttributeError("coef_ is only there for the linear kernel.")
        return weights[0] if isinstance(self, RegressorMixin) else np.array(weights)

    @property
    def intercept_(self) -> Floats:
        """b, for each decision function."""
        return np.array([nearest(part.model.b) for part in self._solutions])

    @property
    def support_(self) -> Indices:
        """The training rows that have a coefficient, in rising order."""
        return np.unique(np.concatenate([np.flatnonzero(part.alpha) for part in self._solutions]))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "solution_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.kernel in ("precomputed", Precomputed())
        return tags

    @property
    def _model(self) -> Model | MulticlassModel:
        check_is_fitted(self)
        return self.solution_.model

    @property
    def _solutions(self) -> list[Any]:
        check_is_fitted(self)
        return list(getattr(self.solution_, "parts", {None: self.solution_}).values())

    def _problem_and_model(self, X: Any, y: Any, weight: Any) -> tuple[Problem, Any]:
        """What `check_fitted` judges."""
        try:
            model = self._model
            return self._read(X, y, weight, reset=False), model
        except ValueError as error:
            raise InputError(str(error)) from None

    def _points(self, X: Any) -> FloatMatrix:
        return validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)

    def _read(self, X: Any, y: Any, weight: Any, *, reset: bool) -> Problem:
        reading = {"accept_sparse": "csr", "dtype": np.float64, "reset": reset}
        if isinstance(self, OutlierMixin):
            X = validate_data(self, X, **reading)
        else:
            X, y = validate_data(self, X, y, y_numeric=isinstance(self, RegressorMixin), **reading)
        if weight is not None:
            weight = validation.vector(weight, "sample_weight", X.shape[0])
        own = self.get_params(deep=False)
        options = {name: own[name] for name in _SHARED if name in own}
        if options.get("penalty") == "elasticnet":
            # Otherwise it is ignored, so that one grid can search over penalties and ratios.
            options["l1_ratio"] = own["l1_ratio"]
        return self._problem(X, y, kernel=self._kernel(X, weight), sample_weight=weight, **options)

    def _kernel(self, X: FloatMatrix, weight: Numbers | None) -> Kernel:
        if isinstance(self.kernel, Kernel):
            return self.kernel
        name = validation.choice(self.kernel, "kernel", _KERNELS)
        if name in ("linear", "precomputed"):
            return Linear() if name == "linear" else Precomputed()
        gamma = self.gamma
        if isinstance(gamma, str):
            is_scaled = validation.choice(gamma, "gamma", ("scale", "auto")) == "scale"
            # Bad weights are left for the problem to refuse.
            weight = abs(weight.astype(np.float64)) if weight is not None and weight.any() else None
            gamma = scale_gamma(X, weight) if is_scaled else 1 / X.shape[1]
        if name == "rbf":
            return RBF(gamma=gamma)
        return Polynomial(self.degree, coef0=self.coef0, gamma=gamma)


class _Classifier(ClassifierMixin, _SVM):
    def decision_function(self, X: Any) -> Floats:
        """f at each row. With more classes, a column for each: its f, or by pairs its votes."""
        model = self._model
        f = model.decision_function(self._points(X))
        return model._scores(f) if isinstance(model, MulticlassModel) else f

    def _either(
        self, binary: type, family: type, X: FloatMatrix, y: Labels, **options: Any
    ) -> Problem:
        options = self._weighted(y, options)
        problem = family(X, y, **options)
        return problem if len(problem.classes) > 2 else binary(X, y, **options)

    def _weighted(self, y: Labels, options: dict[str, Any]) -> dict[str, Any]:
        check_classification_targets(y)
        options = options | {"class_weight": self.class_weight}
        if isinstance(self.class_weight, dict):
            # A fold of a cross-validation may lack a class that the whole data has.
            labels = np.unique(y).tolist()
            if all(label in self.class_weight for label in labels):
                options["class_weight"] = {label: self.class_weight[label] for label in labels}
        return options


class SVMClassifier(_Classifier):
    """`refsvm.SoftMargin`, or for more classes `OneVsRest` ("ovr") or `OneVsOne` ("ovo").

    `kernel` is a refsvm kernel, or one of "linear", "poly", "rbf" and "precomputed", with `gamma`,
    `degree` and `coef0` as in scikit-learn's SVC. A sample weight counts as that many copies of its
    row, also in gamma="scale" and class_weight="balanced".

    After `fit`, `solution_` is what `refsvm.solve` returned, and `certificate_` its proof.
    """

    def __init__(
        self,
        *,
        C: Any = 1.0,
        kernel: Kernel | str = "linear",
        gamma: Any = "scale",
        degree: int = 3,
        coef0: Any = 0.0,
        class_weight: Any = None,
        multiclass: str = "ovr",
        loss: str = "hinge",
        penalty: str = "l2",
        l1_ratio: Any = None,
        intercept: str = "free",
        intercept_scaling: Any = 1.0,
        rtol: Any = DEFAULT_RTOL,
    ) -> None:
        self.C, self.kernel, self.gamma, self.degree, self.coef0 = C, kernel, gamma, degree, coef0
        self.class_weight, self.multiclass, self.loss = class_weight, multiclass, loss
        self.penalty, self.l1_ratio = penalty, l1_ratio
        self.intercept, self.intercept_scaling, self.rtol = intercept, intercept_scaling, rtol

    def _problem(self, X: FloatMatrix, y: Labels, **options: Any) -> Problem:
        family = _FAMILIES[validation.choice(self.multiclass, "multiclass", tuple(_FAMILIES))]
        return self._either(SoftMargin, family, X, y, **options)


class CrammerSingerClassifier(_Classifier):
    """`refsvm.CrammerSinger`. Its weights and attributes are those of SVMClassifier.

    As in scikit-learn's LinearSVC, the intercept is penalised by default, and of two classes
    `coef_`, `intercept_` and `decision_function` give the larger one's score less the other's.
    """

    kernel, _is_joint = "linear", True

    def __init__(
        self,
        *,
        C: Any = 1.0,
        class_weight: Any = None,
        intercept: str = "penalized",
        intercept_scaling: Any = 1.0,
        rtol: Any = DEFAULT_RTOL,
    ) -> None:
        self.C, self.class_weight = C, class_weight
        self.intercept, self.intercept_scaling, self.rtol = intercept, intercept_scaling, rtol

    def decision_function(self, X: Any) -> Floats:
        """Each row's score for each class."""
        scores = super().decision_function(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    @property
    def coef_(self) -> Floats:
        """w, in a row for each class."""
        return self._of_two(np.array([approximate(f.coef) for f in functions_of(self._model)]))

    @property
    def intercept_(self) -> Floats:
        """b, for each class."""
        return self._of_two(np.array([nearest(f.b) for f in functions_of(self._model)]))

    @property
    def support_(self) -> Indices:
        """The training rows that have a multiplier against another class, in rising order."""
        check_is_fitted(self)
        assert isinstance(self.solution_, ScoredSolution)
        return self.solution_._support

    def _of_two(self, values: Floats) -> Floats:
        return np.diff(values, axis=0) if len(values) == 2 else values

    def _problem(self, X: FloatMatrix, y: Labels, **options: Any) -> Problem:
        return CrammerSinger(X, y, **self._weighted(y, options))


class SVMRegressor(RegressorMixin, _SVM):
    """`refsvm.Regression`. Its kernels, weights and attributes are those of SVMClassifier."""

    def __init__(
        self,
        *,
        C: Any = 1.0,
        epsilon: Any = 0.1,
        kernel: Kernel | str = "linear",
        gamma: Any = "scale",
        degree: int = 3,
        coef0: Any = 0.0,
        loss: str = "epsilon_insensitive",
        penalty: str = "l2",
        l1_ratio: Any = None,
        intercept: str = "free",
        intercept_scaling: Any = 1.0,
        rtol: Any = DEFAULT_RTOL,
    ) -> None:
        self.C, self.kernel, self.gamma, self.degree, self.coef0 = C, kernel, gamma, degree, coef0
        self.epsilon, self.loss, self.penalty, self.l1_ratio = epsilon, loss, penalty, l1_ratio
        self.intercept, self.intercept_scaling, self.rtol = intercept, intercept_scaling, rtol

    def _problem(self, X: FloatMatrix, y: Labels, **options: Any) -> Problem:
        return Regression(X, y, **options)


class NuSVMClassifier(_Classifier):
    """`refsvm.NuSoftMargin`, or for more classes `NuOneVsOne`. The rest is as in SVMClassifier."""

    def __init__(
        self,
        *,
        nu: Any = 0.5,
        kernel: Kernel | str = "rbf",
        gamma: Any = "scale",
        degree: int = 3,
        coef0: Any = 0.0,
        class_weight: Any = None,
        rtol: Any = DEFAULT_RTOL,
    ) -> None:
        self.nu, self.kernel, self.gamma, self.degree, self.coef0 = nu, kernel, gamma, degree, coef0
        self.class_weight, self.rtol = class_weight, rtol

    def _problem(self, X: FloatMatrix, y: Labels, **options: Any) -> Problem:
        return self._either(NuSoftMargin, NuOneVsOne, X, y, **options)


class NuSVMRegressor(RegressorMixin, _SVM):
    """`refsvm.NuRegression`. Its kernels, weights and attributes are those of SVMClassifier."""

    def __init__(
        self,
        *,
        nu: Any = 0.5,
        C: Any = 1.0,
        kernel: Kernel | str = "rbf",
        gamma: Any = "scale",
        degree: int = 3,
        coef0: Any = 0.0,
        rtol: Any = DEFAULT_RTOL,
    ) -> None:
        self.nu, self.kernel, self.gamma, self.degree, self.coef0 = nu, kernel, gamma, degree, coef0
        self.C, self.rtol = C, rtol

    def _problem(self, X: FloatMatrix, y: Labels, **options: Any) -> Problem:
        return NuRegression(X, y, **options)


class SVMOutlierDetector(OutlierMixin, _SVM):
    """`refsvm.OneClass`. It predicts -1 for an outlier, and 1 for any other row.

    Its kernels, weights and attributes are those of SVMClassifier.
    """

    def __init__(
        self,
        *,
        nu: Any = 0.5,
        kernel: Kernel | str = "rbf",
        gamma: Any = "scale",
        degree: int = 3,
        coef0: Any = 0.0,
        rtol: Any = DEFAULT_RTOL,
    ) -> None:
        self.nu, self.kernel, self.gamma, self.degree, self.coef0 = nu, kernel, gamma, degree, coef0
        self.rtol = rtol

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Solve the problem, with a proof. `y` is not used."""
        return super().fit(X, None, sample_weight)

    def decision_function(self, X: Any) -> Floats:
        """f at each row, which is below 0 for an outlier."""
        return self.score_samples(X) - self.offset_

    def score_samples(self, X: Any) -> Floats:
        """f without its intercept."""
        return self._model.decision_function(self._points(X)) + self.offset_

    @property
    def offset_(self) -> float:
        """rho, which is -b."""
        return -float(self.intercept_[0])

    def _problem(self, X: FloatMatrix, y: None, **options: Any) -> Problem:
        return OneClass(X, **options)
