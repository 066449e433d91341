"""Faults are put in on purpose, so that none of these tests needs a library to stay wrong."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import SGDClassifier
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR

from refsvm import check_fitted
from tests.scikit_learn.data import blobs, causes, codes, curve, name_of, quiet

pytestmark = [pytest.mark.slow, quiet]


def altered(estimator, name, change):
    """A copy of the estimator's class in which one method or property returns something else."""
    base = type(estimator)
    original = getattr(base, name)
    if isinstance(original, property):
        new = property(lambda self: change(original.fget(self)))
    else:
        new = lambda self, X: change(original(clone_of, X))  # noqa: E731
    clone_of = object.__new__(base)
    vars(clone_of).update(vars(estimator))
    estimator.__class__ = type("Altered", (base,), {name: new})
    return estimator


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "estimator", [SVC(), SVR(), LinearSVC(C=0.02), LinearSVC(C=0.02, class_weight={0: 2})], ids=str
)
def test_another_c_fails_and_is_named(estimator, classes):
    X, y, _ = blobs(classes)
    fitted = clone(estimator).fit(X, y).set_params(C=estimator.C * 4)
    report = check_fitted(fitted, X, y)
    assert report.verdict == "fail"
    assert "c_scaled" in causes(report)
    assert check_fitted(fitted, X, y, compare=False).optimum is None


def test_ignored_weights_fail():
    X, y, weight = blobs()
    assert "ignored_weights" in causes(check_fitted(SVC().fit(X, y), X, y, sample_weight=weight))


def test_gamma_scale_is_computed_afresh():
    X, y, _ = blobs()
    report = check_fitted(SVC(gamma=3).fit(X, y).set_params(gamma="scale"), X, y)
    assert "decision_function" in codes(report)


@pytest.mark.parametrize(
    "estimator",
    [SVC(max_iter=3), LinearSVC(loss="hinge", max_iter=1), SGDClassifier(max_iter=1)],
    ids=str,
)
def test_a_failure_that_the_library_reported_has_its_own_code(estimator):
    X, y, _ = blobs()
    report = check_fitted(clone(estimator).set_params(random_state=0).fit(X, y), X, y)
    assert (report.verdict, codes(report)[0]) == ("fail", "not_converged")


def test_a_silent_failure_does_not_have_that_code():
    X, y, _ = blobs()
    report = check_fitted(SVC(tol=0.5).fit(X, y), X, y)
    assert report.verdict == "fail"
    assert "not_converged" not in codes(report)


def test_a_solver_without_a_kernel_cache_is_not_suspected_of_rounding_one():
    X, y, _ = blobs()
    report = check_fitted(SGDClassifier(random_state=0).fit(1000 * X, y), 1000 * X, y)
    assert [(cause.code, cause.tested) for cause in report.diagnosis] == [("early_stop", False)]


def test_a_hard_margin_on_overlapping_classes_fails_in_the_users_row_numbers():
    X, y, _ = blobs(3)
    report = check_fitted(SVC(C=np.inf, kernel="linear", max_iter=50).fit(X, y), X, y)
    rows = [(key, f) for key, part in report.parts.items() for f in part.findings if f.row]
    assert report.verdict == "fail"
    assert rows
    assert all(y[f.row] in key and f"row {f.row} " in f.message for key, f in rows)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "estimator", [SVC(), SVC(decision_function_shape="ovo"), LinearSVC(tol=1e-8)], ids=str
)
@pytest.mark.parametrize(
    ("method", "change"),
    [
        ("decision_function", lambda f: f + 0.01),
        ("decision_function", lambda f: -f),
        ("decision_function", lambda f: f * np.nan),
        ("decision_function", lambda f: f[:-1]),
        ("decision_function", lambda f: 1 / 0),
        ("predict", lambda y: np.r_[y[:-1], y[-1] == 0]),
        ("predict", lambda y: y + 10),
    ],
)
def test_an_output_that_contradicts_the_coefficients_fails(estimator, classes, method, change):
    X, y, _ = blobs(classes)
    report = check_fitted(altered(clone(estimator).fit(X, y), method, change), X, y)
    assert report.verdict == "fail"
    assert method in codes(report)
    assert "the coefficients pass" in report.notes[-1]


@pytest.mark.parametrize("estimator", [SVR(), LinearSVR(tol=1e-8, max_iter=10**6)], ids=str)
def test_a_regressors_predictions_are_held_in_the_unit_of_y(estimator):
    X, y, _ = curve()
    for shift, expected in ((1e-4, []), (0.02, ["predict"])):
        fitted = altered(clone(estimator).fit(X, y), "predict", lambda f, by=shift: f + by)
        assert codes(check_fitted(fitted, X, y)) == expected


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("change", [np.negative, lambda w: w * 1.01, lambda w: w[:, 1:]])
def test_a_wrong_coef_fails(classes, change):
    X, y, _ = blobs(classes)
    svc = altered(SVC(kernel="linear").fit(X, y), "coef_", change)
    assert codes(check_fitted(svc, X, y)) == ["coef"]


@pytest.mark.parametrize("kernel", ["rbf", "precomputed"])
@pytest.mark.parametrize("change", [lambda s: np.roll(s, 1), lambda s: s * 0, lambda s: s + 45])
def test_a_wrong_support_fails(kernel, change):
    X, y, _ = blobs()
    X = laplacian_kernel(X) if kernel == "precomputed" else X
    svc = SVC(kernel=kernel).fit(X, y)
    svc.support_ = change(svc.support_)
    report = check_fitted(svc, X, y, rule="kkt")
    assert report.verdict == "fail"
    assert kernel == "precomputed" or codes(report) == ["support_index"]


@pytest.mark.parametrize("kernel", ["rbf", "precomputed"])
@pytest.mark.parametrize("C", [1, np.inf])
def test_a_support_that_skips_rows_of_no_weight_fails(kernel, C):
    X, y, _ = blobs(3)
    X, live = laplacian_kernel(X) if kernel == "precomputed" else X, np.arange(45) > 1
    svc = SVC(kernel=kernel, C=C, gamma=2).fit(X, y, live)
    rest = X[live][:, live] if kernel == "precomputed" else X[live]
    svc.support_ = clone(svc).fit(rest, y[live]).support_
    report = check_fitted(svc, X, y, sample_weight=live)
    assert "support_index" in codes(report)
    assert "skips the rows of weight 0" in repr(report)


@pytest.mark.parametrize("estimator", [SVC(), LinearSVC()], ids=str)
def test_a_model_with_fewer_functions_than_its_classes_need_fails(estimator):
    X, y, _ = blobs(3)
    fitted = clone(estimator).fit(X, np.maximum(y, 1))
    fitted.classes_ = np.arange(3)
    assert codes(check_fitted(fitted, X, y, sample_weight=y > 0)) == ["classes"]


@pytest.mark.parametrize(
    ("name", "change", "code"),
    [
        ("classes_", lambda classes: classes[::-1], "classes"),
        ("intercept_", lambda b: b * np.nan, "not_finite"),
        ("dual_coef_", lambda coef: coef[:, 1:], "attributes"),
        ("support_vectors_", lambda vectors: vectors[1:], "attributes"),
        ("_n_support", lambda sizes: sizes + 1, "attributes"),
    ],
)
def test_impossible_attributes_fail(name, change, code):
    X, y, _ = blobs(3)
    svc = SVC().fit(X, y)
    setattr(svc, name, change(getattr(svc, name)))
    report = check_fitted(svc, X, y)
    assert (report.verdict, codes(report)) == ("fail", [code])


def test_other_rows_of_the_same_shape_are_named():
    X, y, _ = blobs()
    report = check_fitted(SVC().fit(X, y), 2 * X, y)
    assert report.verdict == "fail"
    assert "X is not the data that was fitted" in report.findings[0].message


@pytest.mark.parametrize(
    "estimator",
    [
        SVC(),
        SVC(C=np.inf, gamma=2),
        SVR(),
        SVC(kernel=laplacian_kernel),
        make_pipeline(PCA(), SVC()),
    ],
    ids=name_of,
)
def test_the_same_rows_in_another_order_pass_with_a_note_unless_the_labels_stay(estimator):
    X, y, _ = blobs(3)
    X[5], y[5] = X[4], y[4]
    order, fitted = np.random.default_rng(0).permutation(len(y)), clone(estimator).fit(X, y)
    report = check_fitted(fitted, X[order], y[order], rule="kkt")
    assert report and "another order" in repr(report)
    assert "another order" not in repr(check_fitted(fitted, X, y))
    assert check_fitted(fitted, X[order], y, compare=False).verdict == "fail"


def test_a_precomputed_kernel_in_another_order_is_named_as_a_possible_cause():
    X, y, _ = blobs()
    svc = SVC(kernel="precomputed").fit(laplacian_kernel(X), y)
    report = check_fitted(svc, laplacian_kernel(np.roll(X, 1, axis=0)), np.roll(y, 1))
    assert report.verdict == "undecided" and "another order" in repr(report)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_standardising_inside_fit_is_named(kernel, classes):
    X, y, _ = blobs(classes)
    svc = SVC(kernel=kernel).fit((X - X.mean(axis=0)) / X.std(axis=0), y)
    assert causes(check_fitted(svc, 10 * X, y)) == ["standardized"]


def test_the_headline_tells_a_contradiction_from_a_wrong_function():
    X, y, _ = blobs()
    svc = altered(SVC().fit(X, y), "predict", lambda labels: 1 - labels)
    assert "contradicts itself" in repr(check_fitted(svc, X, y))
    assert "does not solve" in repr(check_fitted(svc, X, 1 - y, compare=False))


def test_what_the_time_limit_cuts_short_is_undecided():
    X, y, _ = blobs(3)
    svc = SVC().fit(X, y)
    report = check_fitted(svc, X, y, time_limit=1e-9)
    assert (report.verdict, codes(report)) == ("undecided", ["time_limit"])
    assert check_fitted(svc, X, y, time_limit=1000)
