import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import RFE
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import RBFSampler
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC

from refsvm import check_fitted
from tests.scikit_learn.data import blobs, causes, codes, curve

X, y, WEIGHT = blobs(3)


class Jitter(TransformerMixin, BaseEstimator):
    """Like TargetEncoder, it passes on other rows in training than afterwards."""

    def __init__(self, seed):
        self.seed = seed

    def fit_transform(self, X, y=None):
        return X + np.random.default_rng(self.seed).normal(size=X.shape)

    def transform(self, X):
        return X


@pytest.mark.parametrize(
    "wrapper",
    [
        make_pipeline(StandardScaler(), "passthrough", SVC()),
        make_pipeline(PCA(2, whiten=True, svd_solver="full"), SVC(kernel="linear")),
        make_pipeline(RBFSampler(n_components=5, random_state=np.random.RandomState(0)), SVC()),
        make_pipeline(StandardScaler(), make_pipeline(PCA(2), LinearSVC(tol=1e-8))),
        make_pipeline(StandardScaler().set_output(transform="pandas"), SVC()),
        GridSearchCV(make_pipeline(StandardScaler(), SVC()), {"svc__C": [0.01, 3]}, cv=2),
        make_pipeline(StandardScaler(), GridSearchCV(SVC(), {"C": [0.01, 3]}, cv=2)),
        OneVsRestClassifier(SVC(class_weight="balanced")),
        OneVsRestClassifier(make_pipeline(StandardScaler(), SVC())),
        OneVsOneClassifier(make_pipeline(StandardScaler(), SVC())),
        OneVsOneClassifier(LinearSVC(tol=1e-8)),
    ],
)
@pytest.mark.parametrize("labels", [y, y > 0])
def test_the_svm_inside_passes_and_is_left_as_it_was(wrapper, labels):
    fitted = FrozenEstimator(clone(wrapper).fit(X, labels))
    before = pickle.dumps(fitted)
    assert check_fitted(fitted, X, labels)
    assert pickle.dumps(fitted) == before


def test_weights_reach_the_last_step():
    pipeline = make_pipeline(StandardScaler(), SVC()).fit(X, y, svc__sample_weight=WEIGHT)
    assert check_fitted(pipeline, X, y, sample_weight=WEIGHT)
    assert check_fitted(pipeline, X, y).verdict == "fail"


def test_text_and_mixed_columns_go_through_their_transformers():
    frame = pd.DataFrame(
        {"size": np.where(X[:, 0] > 2, np.nan, X[:, 0]), "kind": list("abcab") * 9}
    )
    frame["text"] = [f"word{label} other{row % 5}" for row, label in enumerate(y)]
    columns = make_column_transformer(
        (SimpleImputer(), ["size"]), (OneHotEncoder(), ["kind"]), (TfidfVectorizer(), "text")
    )
    assert check_fitted(make_pipeline(columns, SVC()).fit(frame, y), frame, y)


@pytest.mark.parametrize("last", [SVC(), LinearSVC()], ids=str)
def test_rows_that_only_fitting_gives_are_made_again_where_a_seed_allows(last):
    pipeline = make_pipeline(Jitter(seed=0), StandardScaler(), clone(last)).fit(X, y)
    report = check_fitted(pipeline, X, y)
    assert report and "fresh copy of Jitter" in repr(report)
    pipeline[-1].C = 0.01
    assert check_fitted(pipeline, X, y).verdict == "fail"
    used_up = Jitter(seed=np.random.default_rng(0))
    report = check_fitted(make_pipeline(used_up, clone(last)).fit(X, y), X, y)
    assert (report.verdict, codes(report)) == ("undecided", ["training_rows"])
    assert "Jitter" in repr(report)


def test_a_step_that_works_in_place_neither_changes_x_nor_causes_a_fail():
    given, overwritten = X.copy(), X.copy()
    pipeline = make_pipeline(StandardScaler(copy=False), SVC()).fit(overwritten, y)
    assert check_fitted(pipeline, given, y)
    assert np.array_equal(given, X)
    assert codes(check_fitted(pipeline, overwritten, y)) == ["training_rows"]


@pytest.mark.parametrize(
    "wrapper",
    [
        CalibratedClassifierCV(SVC(class_weight="balanced"), ensemble=False),
        RFE(SVC(kernel="linear"), n_features_to_select=2),
        FixedThresholdClassifier(SVC(), threshold=0.3),
    ],
    ids=lambda wrapper: type(wrapper).__name__,
)
def test_other_wrappers_of_one_svm(wrapper):
    labels = np.where(y == 1, "yes", "no")
    assert check_fitted(wrapper.fit(X, labels), X, labels)
    assert check_fitted(wrapper, X, np.roll(labels, 1)).verdict == "fail"


def test_a_random_transformer_does_not_excuse_a_wrong_fit():
    pipeline = make_pipeline(RBFSampler(n_components=5), SVC()).fit(X, y)
    assert check_fitted(pipeline.set_params(svc__C=0.01), X, y).verdict == "fail"


def test_transformed_targets_are_followed():
    X, y, _ = curve()
    regressor = TransformedTargetRegressor(SVR(), transformer=StandardScaler()).fit(X, 100 * y)
    assert check_fitted(regressor, X, 100 * y)


@pytest.mark.parametrize("family", [OneVsRestClassifier, OneVsOneClassifier])
def test_a_family_takes_a_precomputed_kernel(family):
    gram = laplacian_kernel(X)
    assert check_fitted(family(SVC(kernel="precomputed")).fit(gram, y), gram, y)


def test_several_labels_to_a_row_give_one_part_each():
    targets = (X.mean(axis=0) < X).astype(int)
    report = check_fitted(OneVsRestClassifier(SVC()).fit(X, targets), X, targets)
    assert report
    assert list(report.parts) == [0, 1, 2]


def test_a_wrong_member_is_named_with_the_users_row_numbers():
    family = OneVsOneClassifier(SVC()).fit(X, y)
    family.estimators_[2].C = 4
    report = check_fitted(family, X, y)
    assert [part.verdict for part in report.parts.values()] == ["pass", "pass", "fail"]
    assert causes(report) == ["c_scaled"]
    finding = report.findings[0]
    assert finding.message.startswith(f"class 1 against 2: row {finding.row} ")
    margin = family.estimators_[2].decision_function(X)[finding.row] * (2 * y[finding.row] - 3)
    assert finding.value == pytest.approx(margin)
