"""An oracle must not accuse correct code."""

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import SGDClassifier, SGDRegressor
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR

from refsvm import check_fitted
from tests.scikit_learn.data import blobs, curve, name_of, quiet

pytestmark = quiet
TIGHT = {"tol": 1e-8, "max_iter": 200_000, "random_state": 0}
SGD = {"alpha": 0.1, "tol": None, "max_iter": 5000, "random_state": 0}
LONG_SGD = SGD | {"max_iter": 50_000}

CLASSIFIERS = [
    SVC(),
    SVC(kernel="linear", C=3, decision_function_shape="ovo"),
    SVC(kernel="poly", degree=2, coef0=1, gamma="auto", break_ties=True),
    SVC(kernel="poly", degree=0),
    SVC(gamma=0),
    SVC(kernel=laplacian_kernel),
    SVC(class_weight="balanced"),
    SVC(class_weight={1: 0.2}, kernel="linear"),
    SVC(C=np.inf, gamma=2),
    LinearSVC(**TIGHT),
    LinearSVC(loss="hinge", intercept_scaling=3, **TIGHT),
    LinearSVC(fit_intercept=False, **TIGHT),
    LinearSVC(class_weight="balanced", **TIGHT),
    LinearSVC(class_weight={1: 0.2}, loss="hinge", **TIGHT),
    SGDClassifier(**LONG_SGD),
    SGDClassifier(class_weight="balanced", average=50_000, **SGD),
    SGDClassifier(fit_intercept=False, penalty="elasticnet", l1_ratio=0, **SGD),
    SGDClassifier(loss="squared_hinge", learning_rate="invscaling", eta0=0.02, **LONG_SGD),
]
REGRESSORS = [
    SVR(),
    SVR(kernel="linear", epsilon=0),
    SVR(kernel="poly", C=0.1),
    SVR(kernel=laplacian_kernel),
    SVR(kernel="linear", epsilon=100),
    LinearSVR(**TIGHT),
    LinearSVR(loss="squared_epsilon_insensitive", epsilon=0.3, fit_intercept=False, **TIGHT),
    SGDRegressor(loss="epsilon_insensitive", learning_rate="optimal", **SGD),
]
FORMS = {
    "csr": sparse.csr_matrix,
    "coo": sparse.coo_array,
    "float32": np.float32,
    "integers": lambda X: (2 * X).astype(int),
    "lists": np.ndarray.tolist,
    "frame": lambda X: pd.DataFrame(X, columns=list("abc"), index=np.arange(len(X))[::-1]),
}


def audit(estimator, X, y, weight=None):
    fitted = clone(estimator).fit(X, y, sample_weight=weight)
    return check_fitted(fitted, X, y, sample_weight=weight)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=name_of)
def test_a_classifier_solves_the_problem_that_it_documents(estimator, classes):
    report = audit(estimator, *blobs(classes))
    assert report, report
    assert len(report.parts) == (0 if classes == 2 else 6 if isinstance(estimator, SVC) else 4)


@pytest.mark.parametrize("estimator", REGRESSORS, ids=name_of)
def test_a_regressor_solves_the_problem_that_it_documents(estimator):
    assert audit(estimator, *curve())


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "estimator", [SVC(), SVC(kernel="linear"), SVR(), SVR(epsilon=9), LinearSVC(**TIGHT)], ids=str
)
def test_the_form_of_x_does_not_matter(estimator, form):
    X, y, _ = blobs(3)
    assert audit(estimator, FORMS[form](X), y)


@pytest.mark.parametrize(
    ("fitted", "checked"), [(np.array, FORMS["csr"]), (FORMS["csr"], np.array)]
)
def test_x_may_come_in_another_form_than_it_was_fitted_in(fitted, checked):
    X, y, _ = blobs(3)
    assert check_fitted(SVC(kernel="linear").fit(fitted(X), y), checked(X), y)


@pytest.mark.filterwarnings("ignore:A column-vector y")
@pytest.mark.parametrize("estimator", [SVC(), LinearSVC(**TIGHT)], ids=str)
@pytest.mark.parametrize(
    "labels",
    [
        lambda y: np.array(["pear", "fig", "apple"])[y],
        lambda y: pd.Series(np.array(["b", "c", "a"])[y], dtype="category"),
        lambda y: pd.Series(np.array(["b", "a", "a"])[y]),
        lambda y: y == 0,
        lambda y: np.datetime64("2020-01-01") + y,
        lambda y: 7.0 - 5 * y,
        lambda y: y[:, None],
    ],
)
def test_any_labels_serve(estimator, labels):
    X, y, _ = blobs(3)
    assert audit(estimator, X, labels(y))


@pytest.mark.parametrize("estimator", [SVC(), SVC(C=np.inf), SVR()], ids=str)
@pytest.mark.parametrize("classes", [2, 3])
def test_a_precomputed_kernel_passes(estimator, classes):
    X, y, weight = blobs(classes)
    assert audit(clone(estimator).set_params(kernel="precomputed"), laplacian_kernel(X), y, weight)


def test_a_callable_kernel_may_take_objects():
    def shared_letters(these, those):
        return np.array([[len(set(a) & set(b)) for b in those] for a in these], dtype=float)

    words = ["margin", "kernel", "vector", "dual", "primal", "slack"]
    assert audit(SVC(kernel=shared_letters), words, [0, 1, 1, 0, 0, 1])


@pytest.mark.parametrize("estimator", [SVC(), SVC(C=np.inf, gamma=2), SVR()], ids=str)
def test_rows_of_no_weight_at_the_end_are_dropped(estimator):
    X, y, weight = blobs()
    weight[-9:] = 0
    assert audit(estimator, X, y, weight)


def test_a_class_of_no_weight_is_dropped_and_named():
    X, y, weight = blobs(3)
    report = audit(SGDClassifier(**LONG_SGD), X, y, weight * (y != 1))
    assert report
    assert list(report.parts) == [0, 2]
    assert "class 1 against the rest" in report.notes[-1]


@pytest.mark.skipif("probability" not in SVC().get_params(), reason="the option is gone")
@pytest.mark.parametrize("classes", [2, 3])
def test_probabilities_are_held_against_platts_coefficients(classes):
    X, y, *_ = blobs(classes)
    svc = SVC(probability=True, random_state=0).fit(X, y)
    assert check_fitted(svc, X, y)
    svc.predict_proba = lambda rows, right=svc.predict_proba: right(rows)[:, ::-1]
    assert [finding.code for finding in check_fitted(svc, X, y).findings] == ["predict_proba"]


@pytest.mark.skipif("probability" not in SVC().get_params(), reason="the option is gone")
def test_probabilities_that_are_not_libsvms_or_not_to_be_had_fail_no_svm(tmp_path):
    class Tempered(SVC):
        def predict_proba(self, X):
            return (super().predict_proba(X) + 0.5) / 2

    X, y, _ = blobs()
    report = check_fitted(Tempered(probability=True, random_state=0).fit(X, y), X, y)
    assert report
    assert "not judged: its probabilities" in report.notes
    joblib.dump(SVC(probability=True, random_state=0).fit(X, y), tmp_path / "svc")
    assert check_fitted(joblib.load(tmp_path / "svc", mmap_mode="r"), X, y)


@pytest.mark.parametrize("estimator", [SVC(kernel="linear"), LinearSVC(**TIGHT)], ids=str)
def test_either_label_serves_where_f_is_zero(estimator):
    assert audit(estimator, [[-1], [0], [0], [1]], [0, 0, 1, 1])


@pytest.mark.parametrize("break_ties", [False, True])
def test_any_winner_of_tied_votes_serves(break_ties):
    X, y = [[1, 0], [0, 3], [-2, 2], [1, -3], [-2, 4]], [0, 1, 2, 2, 0]
    assert audit(SVC(kernel="linear", break_ties=break_ties), X, y, [1, 1, 1, 1, 0])


def test_a_subclass_is_held_to_its_parents_problem():
    class Mine(SVC):
        pass

    assert audit(Mine(), *blobs())


def test_a_sparsified_linear_model_passes():
    X, y, _ = blobs(3)
    assert check_fitted(LinearSVC(**TIGHT).fit(X, y).sparsify(), X, y)


def test_a_warning_does_not_turn_a_pass_into_a_fail():
    X, y, _ = blobs()
    svc = SVC(tol=1e-12, max_iter=int(SVC(tol=1e-4).fit(X, y).n_iter_[0])).fit(X, y)
    assert svc.fit_status_ == 1
    assert check_fitted(svc, X, y)


@pytest.mark.parametrize("form", ["csr", "float32", "frame"])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_scikit_learn_intelex_passes(kernel, form):
    svm = pytest.importorskip("sklearnex.svm")
    for classes in (2, 3):
        X, y, weight = blobs(classes)
        weight[::7] = 0
        report = audit(svm.SVC(kernel=kernel, class_weight="balanced"), FORMS[form](X), y, weight)
        assert report, report
    X, y, weight = curve()
    assert audit(svm.SVR(kernel=kernel), FORMS[form](X), y, weight)


@pytest.mark.parametrize("estimator", [SVC(), SVR(), LinearSVC(**TIGHT)], ids=str)
def test_numbers_may_be_held_as_text(estimator):
    X, y, weight = blobs()
    X, y, weight = (each.astype(str).astype(object) for each in (X, y, weight))
    assert audit(estimator, X.tolist(), y, weight)


@pytest.mark.parametrize("estimator", [SVC(), LinearSVC(**TIGHT)], ids=str)
def test_rows_of_negative_weight_are_dropped_as_fit_drops_them(estimator):
    X, y, weight = blobs()
    weight[-3:] *= -1
    report = audit(estimator, X, y, weight)
    assert report and "negative weight" in report.notes[0]
