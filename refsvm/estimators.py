"""scikit-learn estimators whose every fit comes with a certificate."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from refsvm._api.solve import DEFAULT_RTOL, solve
from refsvm._errors import InputError, UndecidedError
from refsvm._extras import require
from refsvm._importers.conventions import Formulation, named_kernel, scale_gamma
from refsvm._io.certificate import Certificate
from refsvm._search.solution import Witnessed
from refsvm._trusted import formulations as kinds
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices, Labels, Number, Numbers
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.sparse import dense
from refsvm._trusted.formulations import Multiclass, Problem
from refsvm._trusted.kernels import Kernel, Precomputed
from refsvm._trusted.kernels.mercer import SINGLE
from refsvm._trusted.model import Model, MulticlassModel

try:
    require("sklearn", "sklearn", "refsvm.estimators")
except InputError as error:
    raise ModuleNotFoundError(str(error), name="sklearn") from None

from sklearn.base import BaseEstimator, ClassifierMixin, OutlierMixin, RegressorMixin
from sklearn.utils import Tags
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
_ClassWeight = Mapping[Any, Number] | str | None
_FAMILIES: dict[str, type[Multiclass]] = {"ovr": kinds.OneVsRest, "ovo": kinds.OneVsOne}


class _SVM(BaseEstimator):
    """Each field of a subclass is a parameter, and goes to the problem if that takes it."""

    _kind: ClassVar[type[Problem]]
    diagonal_shift_: float

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Solve the problem, with a proof. Raises UndecidedError where `rtol` is out of reach."""
        problem = self._read(X, y, sample_weight, reset=True)
        self.solution_ = solve(problem, rtol=self.rtol)
        if isinstance(self, ClassifierMixin):
            self.classes_ = np.array(problem.classes)
        for sentence in filter(None, {part._triviality for part in self._solutions}):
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
        weights = [approximate(part.w) for part in self._solutions if part.w is not None]
        if not weights:
            raise AttributeError("coef_ is only there for the linear kernel.")
        return weights[0] if isinstance(self, RegressorMixin) else np.vstack(weights)

    @property
    def intercept_(self) -> Floats:
        """b, for each decision function."""
        return np.array([nearest(f.b) for f in self._model._functions])

    @property
    def support_(self) -> Indices:
        """The training rows that are support vectors, in rising order."""
        return np.unique(np.concatenate([part._support for part in self._solutions]))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "solution_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.kernel in ("precomputed", Precomputed())
        return tags

    @property
    def _model(self) -> Model | MulticlassModel:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self.solution_.model

    @property
    def _solutions(self) -> list[Witnessed]:
        """The solution of each part, or the one solution where nothing is solved apart."""
        check_is_fitted(self)
        return list(getattr(self.solution_, "parts", {}).values()) or [self.solution_]

    def _problem_and_model(
        self, X: Any, y: Any, weight: Any
    ) -> tuple[Problem, Model | MulticlassModel]:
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
        takes = self._kind._arguments
        options = {name: value for name, value in self.get_params().items() if name in takes}
        if options.get("penalty") != "elasticnet":
            # The ratio is then ignored, so that one grid can search over penalties and ratios.
            options.pop("l1_ratio", None)
        options.update(kernel=self._kernel(X, weight), sample_weight=weight)
        # `check_fitted` judges by the kernel as it is given, as it does for any other estimator.
        if reset and options["kernel"] == Precomputed() and X.shape[0] == X.shape[1]:
            is_balanced = self._kind._has_y and options.get("intercept", "free") == "free"
            X, self.diagonal_shift_ = _positive_semidefinite(dense(X), is_balanced)
        return self._problem(X, y, options)

    def _problem(self, X: FloatMatrix, y: Labels, options: dict[str, object]) -> Problem:
        return Formulation(self._kind).problem(X, y, 0, **options)

    def _kernel(self, X: FloatMatrix, weight: Numbers | None) -> Kernel:
        if isinstance(self.kernel, Kernel):
            return self.kernel
        name = validation.choice(self.kernel, "kernel", _KERNELS)
        if name in ("linear", "precomputed"):
            return named_kernel(name)
        gamma = self.gamma
        if isinstance(gamma, str):
            is_scaled = validation.choice(gamma, "gamma", ("scale", "auto")) == "scale"
            # Bad weights are left for the problem to refuse.
            weight = abs(weight.astype(np.float64)) if weight is not None and weight.any() else None
            gamma = scale_gamma(X, weight) if is_scaled else 1 / X.shape[1]
        return named_kernel(name, validation.positive(gamma, "gamma"), self.degree, self.coef0)


class _Classifier(ClassifierMixin, _SVM):
    def decision_function(self, X: Any) -> Floats:
        """f at each row. With more classes, a column for each: its f, or by pairs its votes."""
        model = self._model
        f = model.decision_function(self._points(X))
        return model._scores(f) if isinstance(model, MulticlassModel) else f

    def _problem(self, X: FloatMatrix, y: Labels, options: dict[str, object]) -> Problem:
        check_classification_targets(y)
        weights, labels = self.class_weight, np.unique(y).tolist()
        if isinstance(weights, Mapping) and all(label in weights for label in labels):
            # A fold of a cross-validation may lack a class that the whole data has.
            options["class_weight"] = {label: weights[label] for label in labels}
        problem = self._family(X, y, **options)
        return problem if len(problem.classes) > 2 else super()._problem(X, y, options)


@dataclass(kw_only=True, repr=False, eq=False)
class SVMClassifier(_Classifier):
    """`refsvm.SoftMargin`, or for more classes `OneVsRest` ("ovr") or `OneVsOne` ("ovo").

    `kernel` is a refsvm kernel, or one of "linear", "poly", "rbf" and "precomputed", with `gamma`,
    `degree` and `coef0` as in scikit-learn's SVC. A sample weight counts as that many copies of its
    row, also in gamma="scale" and class_weight="balanced".

    After `fit`, `solution_` is what `refsvm.solve` returned, and `certificate_` its proof. A
    precomputed kernel that is not positive semi-definite gets `diagonal_shift_` on its diagonal.
    """

    C: Number = 1.0
    kernel: Kernel | str = "linear"
    gamma: Number | str = "scale"
    degree: int = 3
    coef0: Number = 0.0
    class_weight: _ClassWeight = None
    multiclass: str = "ovr"
    loss: str = "hinge"
    penalty: str = "l2"
    l1_ratio: Number | None = None
    intercept: str = "free"
    intercept_scaling: Number = 1.0
    rtol: Number = DEFAULT_RTOL

    _kind = kinds.SoftMargin

    @property
    def _family(self) -> type[Multiclass]:
        return _FAMILIES[validation.choice(self.multiclass, "multiclass", tuple(_FAMILIES))]


@dataclass(kw_only=True, repr=False, eq=False)
class CrammerSingerClassifier(_Classifier):
    """`refsvm.CrammerSinger`. Its weights and attributes are those of SVMClassifier.

    As in scikit-learn's LinearSVC, the intercept is penalised by default, and of two classes
    `coef_`, `intercept_` and `decision_function` give the larger one's score less the other's.
    """

    C: Number = 1.0
    class_weight: _ClassWeight = None
    intercept: str = "penalized"
    intercept_scaling: Number = 1.0
    rtol: Number = DEFAULT_RTOL

    kernel, _is_joint = "linear", True
    _kind = _family = kinds.CrammerSinger

    def decision_function(self, X: Any) -> Floats:
        """Each row's score for each class."""
        scores = super().decision_function(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    @property
    def coef_(self) -> Floats:
        """w, in a row for each class."""
        return self._of_two(super().coef_)

    @property
    def intercept_(self) -> Floats:
        """b, for each class."""
        return self._of_two(super().intercept_)

    def _of_two(self, values: Floats) -> Floats:
        return np.diff(values, axis=0) if len(values) == 2 else values


@dataclass(kw_only=True, repr=False, eq=False)
class SVMRegressor(RegressorMixin, _SVM):
    """`refsvm.Regression`. Its kernels, weights and attributes are those of SVMClassifier."""

    C: Number = 1.0
    epsilon: Number = 0.1
    kernel: Kernel | str = "linear"
    gamma: Number | str = "scale"
    degree: int = 3
    coef0: Number = 0.0
    loss: str = "epsilon_insensitive"
    penalty: str = "l2"
    l1_ratio: Number | None = None
    intercept: str = "free"
    intercept_scaling: Number = 1.0
    rtol: Number = DEFAULT_RTOL

    _kind = kinds.Regression


@dataclass(kw_only=True, repr=False, eq=False)
class NuSVMClassifier(_Classifier):
    """`refsvm.NuSoftMargin`, or for more classes `NuOneVsOne`. The rest is as in SVMClassifier."""

    nu: Number = 0.5
    kernel: Kernel | str = "rbf"
    gamma: Number | str = "scale"
    degree: int = 3
    coef0: Number = 0.0
    class_weight: _ClassWeight = None
    rtol: Number = DEFAULT_RTOL

    _kind, _family = kinds.NuSoftMargin, kinds.NuOneVsOne


@dataclass(kw_only=True, repr=False, eq=False)
class NuSVMRegressor(RegressorMixin, _SVM):
    """`refsvm.NuRegression`. Its kernels, weights and attributes are those of SVMClassifier."""

    nu: Number = 0.5
    C: Number = 1.0
    kernel: Kernel | str = "rbf"
    gamma: Number | str = "scale"
    degree: int = 3
    coef0: Number = 0.0
    rtol: Number = DEFAULT_RTOL

    _kind = kinds.NuRegression


@dataclass(kw_only=True, repr=False, eq=False)
class SVMOutlierDetector(OutlierMixin, _SVM):
    """`refsvm.OneClass`. It predicts -1 for an outlier, and 1 for any other row.

    Its kernels, weights and attributes are those of SVMClassifier.
    """

    nu: Number = 0.5
    kernel: Kernel | str = "rbf"
    gamma: Number | str = "scale"
    degree: int = 3
    coef0: Number = 0.0
    rtol: Number = DEFAULT_RTOL

    _kind = kinds.OneClass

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


def _positive_semidefinite(gram: Floats, is_balanced: bool) -> tuple[Floats, float]:
    """The Gram matrix with about the least addition to its diagonal that makes the problem convex.

    Rounding to float32 needs a small one. A larger one changes the problem, and is warned of.
    Where the coefficients sum to 0, a constant added to every entry changes neither them nor f. A
    large one leaves next to no shift for a conditionally positive kernel, such as -|x - z|.
    """
    count, size = len(gram), abs(gram).max()
    with suppress(UndecidedError):
        Precomputed()._admit(gram)
        return gram, 0.0
    if abs(gram - gram.T).max() > SINGLE * size:
        return gram, 0.0  # `solve` refuses it, and names the entries that are not symmetric.
    gram = (gram + gram.T) / 2
    rounding = 4 * count**0.5 * SINGLE * size
    least = np.linalg.eigvalsh(gram)[0]
    if is_balanced and least < -rounding:
        gram = gram + 2.0**14 * size
        least = np.linalg.eigvalsh(gram)[0]
    shift = max(-float(least), 0)
    # The proof needs room for its own rounding.
    shift += count * float(abs(gram).max() + shift) * 2.0**-40
    if shift > rounding:
        warnings.warn(
            "The precomputed kernel is not positive semi-definite, so it has no optimum that can "
            f"be proven. The fit is for that kernel with {shift:.3g} added to its diagonal.",
            stacklevel=4,
        )
    return gram + shift * np.eye(count), shift
