"""check_fitted on NuSVC, NuSVR, OneClassSVM and SGDOneClassSVM, and refsvm's own estimators."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.linear_model import SGDOneClassSVM
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import NuSVC, NuSVR, OneClassSVM

import refsvm
from refsvm import check_fitted
from refsvm.estimators import NuSVMClassifier, NuSVMRegressor, SVMOutlierDetector
from tests.nu.problems import ordinary

KIND = {NuSVC: refsvm.NuSoftMargin, NuSVR: refsvm.NuRegression, OneClassSVM: refsvm.OneClass}
WEIGHTS = np.resize([1, 2.5, 0.5], 40)


def causes(report):
    return [each.code for each in report.diagnosis]


@pytest.mark.parametrize("kernel", ["rbf", "linear", "precomputed"])
@pytest.mark.parametrize("estimator", KIND)
def test_a_stock_fit_passes(estimator, kernel):
    X, y = ordinary(KIND[estimator])
    X = X @ X.T if kernel == "precomputed" else X
    assert check_fitted(estimator(kernel=kernel).fit(X, y), X, y)
    weighted = estimator(kernel=kernel, nu=0.4).fit(X, y, sample_weight=WEIGHTS)
    assert check_fitted(weighted, X, y, sample_weight=WEIGHTS)


def test_every_pair_of_classes_is_judged():
    X, y = load_iris(return_X_y=True)
    fit = NuSVC(nu=0.3).fit(csr_array(X), y)
    assert list(check_fitted(fit, csr_array(X), y).parts) == [(0, 1), (0, 2), (1, 2)]
    assert check_fitted(fit, csr_array(X), y)


def test_only_one_class_goes_without_y():
    X, y = ordinary(refsvm.OneClass)
    assert check_fitted(make_pipeline(StandardScaler(), OneClassSVM()).fit(X), X)
    with pytest.raises(refsvm.InputError, match="y is needed"):
        check_fitted(NuSVC().fit(X, y), X)


def test_a_tube_of_no_width_leaves_the_coefficients_short_of_their_sum():
    X, y = ordinary(refsvm.NuRegression)
    fit = NuSVR(C=100, gamma=2, tol=1e-6).fit(X, y)
    assert abs(fit.dual_coef_).sum() < 100 * 0.5 * len(y) / 10
    assert check_fitted(fit, X, y)


@pytest.mark.parametrize("estimator", KIND)
def test_another_nu_and_ignored_weights_fail_and_are_named(estimator):
    X, y = ordinary(KIND[estimator])
    fit = estimator(nu=0.6, tol=1e-7).fit(X, y)
    report = check_fitted(fit, X, y, sample_weight=WEIGHTS)
    assert report.verdict == "fail" and causes(report) == ["ignored_weights"]
    report = check_fitted(fit.set_params(nu=0.55), X, y)
    assert report.verdict == "fail" and causes(report) == ["wrong_nu"]
    assert "nu = 0.6," in report.diagnosis[0].message


def test_nu_svc_ignores_class_weight():
    X, y = ordinary(refsvm.NuSoftMargin)
    report = check_fitted(NuSVC(nu=0.4, class_weight={1: 2}).fit(X, y), X, y)
    assert report.verdict == "fail" and "ignored_weights" in causes(report)
    report = check_fitted(NuSVC(nu=0.4, class_weight={1: 20}).fit(X, y), X, y)
    assert report.verdict == "fail" and report.findings[0].code == "infeasible_nu"


def test_one_class_stops_at_once_at_a_tiny_nu():
    X, _ = ordinary(refsvm.OneClass)
    fit = OneClassSVM(nu=1e-5).fit(X)
    assert np.mean(fit.predict(X) < 0) > 0.9
    assert check_fitted(fit, X).verdict == "fail"
    assert check_fitted(OneClassSVM(nu=1e-5, tol=1e-12).fit(X), X)


def test_a_fit_of_a_trivial_problem_is_undecided_and_says_why():
    X = StandardScaler().fit_transform(ordinary(refsvm.OneClass)[0])
    report = check_fitted(OneClassSVM(kernel="linear").fit(X), X)
    assert report.verdict == "undecided" and report.findings[0].code == "trivial"
    with pytest.warns(UserWarning, match="trivial"):
        SVMOutlierDetector(kernel="linear").fit(X)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_sgd_is_judged_on_its_own_scale(weights):
    X, _ = ordinary(refsvm.OneClass)
    fit = SGDOneClassSVM(nu=0.3, max_iter=20_000, tol=None, random_state=0)
    fit.set_params(learning_rate="invscaling", eta0=0.3)
    assert check_fitted(fit.fit(X, sample_weight=weights), X, sample_weight=weights)
    report = check_fitted(fit.set_params(nu=0.5), X, sample_weight=weights, compare=False)
    assert report.verdict == "fail"


@pytest.mark.parametrize(
    "ours, theirs",
    [(NuSVMClassifier, NuSVC), (NuSVMRegressor, NuSVR), (SVMOutlierDetector, OneClassSVM)],
)
def test_our_estimators_have_libsvms_scale(ours, theirs):
    X, y = ordinary(KIND[theirs])
    own = clone(ours(nu=0.41, gamma=0.3)).fit(X, y, sample_weight=WEIGHTS)
    other = theirs(nu=0.41, gamma=0.3, tol=1e-9).fit(X, y, sample_weight=WEIGHTS)
    method = "predict" if theirs is NuSVR else "decision_function"
    assert getattr(own, method)(X + 0.1) == pytest.approx(getattr(other, method)(X + 0.1), abs=1e-5)
    assert refsvm.verify(own.certificate_) and check_fitted(own, X, y, sample_weight=WEIGHTS)
