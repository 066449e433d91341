import pickle
import warnings

import numpy as np
import pytest
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.svm import SVC, SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

import refsvm
from refsvm.estimators import (
    CrammerSingerClassifier,
    NuSVMRegressor,
    SVMClassifier,
    SVMOutlierDetector,
    SVMRegressor,
)
from tests.scikit_learn.data import blobs, curve

KERNELS = [
    {"kernel": "linear"},
    {"kernel": "rbf"},
    {"kernel": "poly", "gamma": "auto", "degree": 2, "coef0": 1},
]


@pytest.mark.slow
@parametrize_with_checks(
    [
        SVMClassifier(),
        SVMClassifier(kernel="precomputed"),
        SVMRegressor(kernel="rbf"),
        SVMRegressor(kernel="precomputed"),
        CrammerSingerClassifier(),
        NuSVMRegressor(),
        SVMOutlierDetector(),
    ]
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("options", KERNELS, ids=str)
def test_the_fits_agree_with_libsvms(options):
    X, y, _ = blobs()
    ours, theirs = SVMClassifier(**options).fit(X, y), SVC(tol=1e-9, **options).fit(X, y)
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), abs=1e-3)
    assert ours.intercept_ == pytest.approx(theirs.intercept_, abs=1e-3)
    assert ours.support_.tolist() == sorted(theirs.support_)
    X, y, _ = curve()
    ours, theirs = SVMRegressor(**options).fit(X, y), SVR(tol=1e-9, **options).fit(X, y)
    assert ours.predict(X) == pytest.approx(theirs.predict(X), abs=1e-3)


@pytest.mark.parametrize(
    "estimator",
    [
        SVMClassifier(kernel=refsvm.RBF(sigma=2), class_weight="balanced"),
        SVMClassifier(multiclass="ovo", loss="squared_hinge", intercept="penalized"),
        SVMRegressor(kernel="rbf", intercept="none"),
    ],
    ids=str,
)
def test_the_certificate_survives_pickling_and_the_fit_passes(estimator):
    X, y, weight = blobs(3)
    fitted = estimator.fit(X, y, weight)
    assert refsvm.check_fitted(fitted, X, y, sample_weight=weight)
    assert refsvm.verify(fitted.certificate_)
    copy = pickle.loads(pickle.dumps(fitted))
    assert refsvm.verify(copy.certificate_)
    assert np.array_equal(copy.predict(X), fitted.predict(X))
    assert refsvm.check_fitted(copy.set_params(C=0.1), X, y, sample_weight=weight).verdict == "fail"


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_weight_counts_as_copies_in_gamma_and_in_balanced(form):
    X, y, _ = blobs()
    copies = np.arange(len(y)) % 3 * (1 + y)
    options = {"kernel": "rbf", "class_weight": "balanced"}
    weighted = SVMClassifier(**options).fit(form(X), y, copies)
    repeated = SVMClassifier(**options).fit(X.repeat(copies, axis=0), y.repeat(copies))
    assert weighted.decision_function(X) == pytest.approx(repeated.decision_function(X), abs=1e-5)


def test_coef_is_w_and_only_the_linear_kernel_has_it():
    X, y, _ = blobs(3)
    fitted = SVMClassifier().fit(X, y)
    assert X @ fitted.coef_.T + fitted.intercept_ == pytest.approx(fitted.decision_function(X))
    assert not hasattr(SVMClassifier(kernel="rbf").fit(X, y), "coef_")


def test_cross_validation_chooses_c_as_it_does_for_libsvm():
    X, y, _ = blobs(rows=60)
    grid = {"C": [0.001, 0.3, 1000]}
    ours = GridSearchCV(SVMClassifier(kernel="rbf"), grid, cv=3).fit(X, y)
    theirs = GridSearchCV(SVC(tol=1e-9), grid, cv=3).fit(X, y)
    assert np.array_equal(*(each.cv_results_["mean_test_score"] for each in (ours, theirs)))
    assert refsvm.verify(ours.best_estimator_.certificate_)
    assert refsvm.check_fitted(ours, X, y)


def test_cross_validation_splits_a_precomputed_kernel_both_ways():
    X, y, _ = blobs()
    ours, theirs = (
        cross_val_score(kind(kernel="precomputed"), laplacian_kernel(X), y, cv=3)
        for kind in (SVMClassifier, SVC)
    )
    assert np.array_equal(ours, theirs)


def test_a_gram_matrix_in_float32_gets_the_least_shift_and_an_indefinite_one_a_warning():
    X, y, _ = blobs()
    gram, single = X @ X.T, X.astype("f") @ X.astype("f").T
    exact = SVMClassifier(kernel="precomputed").fit(gram, y)
    with warnings.catch_warnings(action="error"):
        rounded = SVMClassifier(kernel="precomputed").fit(single, y)
    assert exact.diagonal_shift_ == 0 < rounded.diagonal_shift_ < 1e-4
    assert rounded.decision_function(gram) == pytest.approx(exact.decision_function(gram), abs=1e-3)
    assert refsvm.verify(rounded.certificate_) and refsvm.check_fitted(rounded, single, y)
    with pytest.warns(UserWarning, match="with 2 added to its diagonal"):
        rounded.fit(gram - 2 * np.eye(len(y)), y)
    assert refsvm.check_fitted(rounded, gram - 2 * np.eye(len(y)), y).verdict == "undecided"
    with pytest.raises(refsvm.UndecidedError, match="not symmetric"):
        rounded.fit(np.triu(gram), y)


def test_a_conditionally_positive_kernel_gives_the_f_of_svc():
    X, y, _ = blobs()
    gram = -np.linalg.norm(X[:, None] - X, axis=2)
    with warnings.catch_warnings(action="error"):
        ours = SVMClassifier(kernel="precomputed").fit(gram, y)
    theirs = SVC(kernel="precomputed", tol=1e-7).fit(gram, y)
    assert ours.decision_function(gram) == pytest.approx(theirs.decision_function(gram), abs=1e-3)
    assert refsvm.check_fitted(ours, gram, y)


def test_calibration_gives_probabilities_that_rise_with_f():
    X, y, _ = blobs()
    calibrated = CalibratedClassifierCV(SVMClassifier(), cv=3, ensemble=False).fit(X, y)
    order = SVMClassifier().fit(X, y).decision_function(X).argsort()
    assert np.all(np.diff(calibrated.predict_proba(X)[order, 1]) >= -1e-12)


@pytest.mark.parametrize(
    "options",
    [
        {"C": 0},
        {"kernel": "sigmoid"},
        {"gamma": "big", "kernel": "rbf"},
        {"multiclass": "all"},
        {"class_weight": {7: 1}},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named_and_leaves_nothing_fitted(options):
    X, y, _ = blobs()
    estimator = SVMClassifier(**options)
    with pytest.raises(refsvm.InputError, match=next(iter(options))):
        estimator.fit(X, y)
    with pytest.raises(NotFittedError):
        estimator.predict(X)
