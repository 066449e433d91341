"""A fail stands only if the rows and targets that the SVM saw are known."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.datasets import make_classification
from sklearn.decomposition import NMF, PCA
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    BaggingRegressor,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.feature_selection import SelectFromModel
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import RANSACRegressor
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    PredefinedSplit,
    TunedThresholdClassifierCV,
)
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier, OutputCodeClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputRegressor
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer, StandardScaler, TargetEncoder
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR

from refsvm import check_fitted
from refsvm._importers.sklearn.kinds import is_svm
from tests.scikit_learn.data import blobs, codes, quiet

pytestmark = quiet
X, y, WEIGHT = blobs(rows=30)
NAMES, BITS = np.array(["no", "yes"])[y], np.c_[y, X[:, 1] > 0.5]
LINEAR, LINE = LinearSVC(tol=1e-8), LinearSVR(tol=1e-8, max_iter=10**6, random_state=0)


def spoil(value):
    """Give every fitted SVM inside another C than it was fitted with."""
    if is_svm(value):
        value.C = 0.01
    elif isinstance(value, list | tuple):
        for each in value:
            spoil(each)
    elif hasattr(value, "fit") or hasattr(value, "predict_proba"):
        spoil(list(vars(value).values()))


@pytest.mark.parametrize(
    ("wrapper", "targets"),
    [
        (CalibratedClassifierCV(LINEAR, cv=2), NAMES),
        (CalibratedClassifierCV(SVC(), cv=KFold(2, shuffle=True, random_state=0)), y),
        (CalibratedClassifierCV(LINEAR, cv=PredefinedSplit([-1] * 22 + [0] * 8)), y),
        (TunedThresholdClassifierCV(LINEAR, cv=0.3, refit=False, random_state=0), y),
        (VotingClassifier([("svm", SVC()), ("bayes", GaussianNB()), ("no", "drop")]), NAMES),
        (StackingClassifier([("svm", LINEAR)], cv=2), NAMES),
        (BaggingClassifier(SVC(), n_estimators=2, max_features=2, random_state=0), NAMES),
        (BaggingRegressor(make_pipeline(StandardScaler(), LINE), 2, random_state=0), X[:, 0]),
        (MultiOutputRegressor(SVR()), X[:, :2]),
        (ClassifierChain(LINEAR, order=[1, 0]), BITS),
        (OneVsRestClassifier(SVC()), np.c_[BITS, 0 * y]),
        (OutputCodeClassifier(SVC(), random_state=1), NAMES),
        (RANSACRegressor(LINE, min_samples=9, max_trials=2, random_state=0), X[:, 0] + y),
        (SelectFromModel(LINEAR), y),
        (SelfTrainingClassifier(CalibratedClassifierCV(LINEAR, cv=2)), np.r_[y[:-5], [-1] * 5]),
    ],
    ids=lambda value: type(value).__name__,
)
@pytest.mark.filterwarnings("ignore:Label")
def test_a_wrapper_whose_rows_can_be_known_is_judged(wrapper, targets):
    fitted = clone(wrapper).fit(X, targets)
    report = check_fitted(fitted, X, targets)
    assert report, report
    spoil(fitted)
    assert check_fitted(fitted, X, targets, compare=False).verdict == "fail"


@pytest.mark.parametrize(
    ("wrapper", "name"),
    [
        (AdaBoostClassifier(LINEAR, n_estimators=2), "AdaBoostClassifier"),
        (GridSearchCV(SVC(), {}, cv=2, refit=False), "refit is False"),
        (CalibratedClassifierCV(LINEAR, cv=KFold(2, shuffle=True)), "random_state"),
        (CalibratedClassifierCV(LINEAR, cv=KFold(2).split(X)), "folds"),
        (CalibratedClassifierCV(FrozenEstimator(SVC().fit(X[:20], y[:20])), cv=2), "frozen"),
        (StackingClassifier([("bayes", GaussianNB())], LINEAR, cv=2), "StackingClassifier"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_any_other_wrapper_is_undecided_by_name(wrapper, name):
    report = check_fitted(wrapper.fit(X, y), X, y)
    assert (report.verdict, codes(report)) == ("undecided", ["training_rows"])
    assert name in report.findings[0].message


def test_an_svm_that_was_fitted_beforehand_can_pass_and_cannot_fail():
    tuned = TunedThresholdClassifierCV(clone(LINEAR).fit(X, y), cv="prefit", refit=False)
    assert check_fitted(tuned.fit(X, y), X, y)
    assert check_fitted(tuned.fit(X[:20], y[:20]), X[:20], y[:20]).verdict == "undecided"


def test_a_report_names_its_members_and_what_it_did_not_judge():
    report = check_fitted(CalibratedClassifierCV(SVC(), cv=2).fit(X, y), X, y)
    assert list(report.parts) == ["fold 0", "fold 1"]
    assert report.notes[0] == "not judged, of CalibratedClassifierCV: its probabilities"
    voting = VotingClassifier([("svm", SVC()), ("bayes", GaussianNB())]).fit(X, y)
    assert check_fitted(voting, X, y).notes[-1].endswith("no SVM was fitted there: bayes")


def test_weights_reach_the_svms_that_ask_for_them():
    with sklearn.config_context(enable_metadata_routing=True):
        for asks in (True, False):
            inner = clone(LINEAR).set_fit_request(sample_weight=asks)
            for wrapper in (
                CalibratedClassifierCV(inner, cv=2),
                BaggingClassifier(inner, 2, random_state=0),
            ):
                wrapper.fit(X, y, sample_weight=WEIGHT)
                assert check_fitted(wrapper, X, y, sample_weight=WEIGHT)


def test_weights_follow_their_rows_or_are_not_held_against_the_svm():
    for inner, verdict in ((LINEAR, "pass"), (make_pipeline(LINEAR), "undecided")):
        with pytest.warns() if verdict == "undecided" else sklearn.config_context():
            fitted = CalibratedClassifierCV(inner, cv=2).fit(X, y, sample_weight=WEIGHT)
        assert check_fitted(fitted, X, y, sample_weight=WEIGHT).verdict == verdict


class Noise(TransformerMixin, BaseEstimator):
    def fit_transform(self, X, y=None, size=0):
        return X + size * np.sin(X)

    def transform(self, X):
        return X


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("step", "parameters"),
    [
        (NMF(2, init="custom", max_iter=2), {"nmf__W": abs(X[:, :2]), "nmf__H": abs(X[:2])}),
        (Noise(), {"noise__size": 1}),
        (make_pipeline(StandardScaler(copy=False)), {}),
        (make_pipeline(Binarizer(threshold=3, copy=False)), {}),
    ],
    ids=["NMF", "Noise", "StandardScaler", "Binarizer"],
)
def test_a_step_that_cannot_be_replayed_does_not_blame_the_svm(step, parameters):
    given = abs(3 * X).round()
    pipeline = clone(make_pipeline(step, SVC())).fit(given, y, **parameters)
    assert codes(check_fitted(pipeline, given, y)) == ["training_rows"]


def test_a_generator_inside_a_splitter_has_moved_on():
    if tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 9):
        pytest.skip("TargetEncoder takes no splitter yet")
    encoder = TargetEncoder(cv=KFold(3, shuffle=True, random_state=np.random.RandomState(0)))
    pipeline = make_pipeline(encoder, clone(LINEAR)).fit(X.round(), y)
    assert codes(check_fitted(pipeline, X.round(), y)) == ["training_rows"]


def test_data_is_converted_as_the_wrapper_converted_it():
    targets = (1e6 + X[:, 0]).astype(np.float32)
    regressor = TransformedTargetRegressor(
        SVR(), func=lambda y: y * 1.1 - 1.1e6, inverse_func=abs, check_inverse=False
    )
    assert check_fitted(regressor.fit(X, targets), X, targets)
    frame = pd.DataFrame({"a": targets, "b": X[:, 1]})
    family = OneVsOneClassifier(make_pipeline(StandardScaler(), SVC())).fit(frame, y)
    assert check_fitted(family, frame, y)


@pytest.mark.parametrize(
    "step",
    [StandardScaler(), PCA(2), make_column_transformer((StandardScaler(), [0, 1]))],
    ids=["scaler", "pca", "nested"],
)
def test_a_step_that_counted_other_rows_prevents_a_fail(step):
    rows, labels = make_classification(60, 4, random_state=0)
    fit = make_pipeline(step, LinearSVC(tol=1e-8)).fit(rows[:45], labels[:45])
    report = check_fitted(fit, rows, labels)
    assert report.verdict == "undecided" and "fitted on 45 rows, and X has 60" in str(report)
    fit[-1].C = 0.1
    assert check_fitted(fit, rows[:45], labels[:45], compare=False).verdict == "fail"
