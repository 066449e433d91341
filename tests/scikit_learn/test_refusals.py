import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import (
    LogisticRegression,
    LogisticRegressionCV,
    RidgeClassifier,
    SGDClassifier,
    SGDOneClassSVM,
    SGDRegressor,
)
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from refsvm import InputError, check_fitted
from tests.scikit_learn.data import blobs, codes, quiet

pytestmark = quiet
X, y, WEIGHT = blobs()


@pytest.mark.parametrize(
    ("estimator", "code", "name"),
    [
        (SGDOneClassSVM(fit_intercept=False), "out_of_scope", "fit_intercept"),
        (SGDClassifier(loss="modified_huber"), "out_of_scope", "modified_huber"),
        (SGDClassifier(loss="epsilon_insensitive"), "out_of_scope", "epsilon_insensitive"),
        (LogisticRegression(C=np.inf), "out_of_scope", "no penalty"),
        (LogisticRegressionCV(Cs=2, cv=2, refit=False), "out_of_scope", "refit=False"),
        (SGDClassifier(penalty=None), "out_of_scope", "no penalty"),
        (SGDClassifier(early_stopping=True), "out_of_scope", "early_stopping"),
        (SGDRegressor(), "out_of_scope", "squared_error"),
        (SVR(C=np.inf, epsilon=9), "out_of_scope", "C = inf"),
        (SVC(kernel="sigmoid"), "not_mercer", "sigmoid"),
        (SVC(kernel="poly", coef0=-1), "not_mercer", "coef0"),
        (SVC(kernel=lambda a, b: -a @ b.T), "not_mercer", "Mercer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_kind_of_svm_is_undecided_by_name(estimator, code, name):
    report = check_fitted(clone(estimator).fit(X, y), X, y)
    assert (report.verdict, codes(report)) == ("undecided", [code])
    assert name in report.findings[0].message


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (SVC(), "SVC is not fitted"),
        (make_pipeline(StandardScaler(), SVC()), "Pipeline is not fitted"),
        (GridSearchCV(SVC(), {}), "GridSearchCV is not fitted"),
        (OneVsRestClassifier(SVC()), "OneVsRestClassifier is not fitted"),
        (RidgeClassifier().fit(X, y), "not a RidgeClassifier"),
        (SVC, "not the class SVC"),
        (None, "not a NoneType"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_fitted_svm_is_an_input_error(estimator, message):
    with pytest.raises(InputError, match=message):
        check_fitted(estimator, X, y)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": X[:9], "y": y[:9]}, "X has 9 rows, but the SVC was fitted on 45"),
        ({"X": X[:, :2]}, "X has 2 columns"),
        ({"X": pd.DataFrame(X, columns=list("acb"))}, "Column 1 of X is"),
        ({"X": X * np.nan}, r"X\[0, 0\] is nan"),
        ({"X": None}, "X must be a number"),
        ({"y": y[1:]}, "y has 44 entries"),
        ({"y": y + 1}, "not among the classes_"),
        ({"y": y * 0}, "and y does not"),
        ({"sample_weight": WEIGHT[1:]}, "sample_weight has 44 entries"),
        ({"sample_weight": -WEIGHT}, r"sample_weight\[0\] must be zero or more"),
        ({"tol": 0}, "tol must be"),
        ({"rule": "strict"}, "rule must be"),
    ],
)
def test_arguments_that_cannot_be_the_fits_are_an_input_error(changes, message):
    svc = SVC().fit(pd.DataFrame(X, columns=list("abc")), y)
    with pytest.raises(InputError, match=message):
        check_fitted(svc, **{"X": X, "y": y} | changes)


def test_a_pipeline_names_the_step_that_refuses_x():
    with pytest.raises(InputError, match="StandardScaler cannot transform X"):
        check_fitted(make_pipeline(StandardScaler(), SVC()).fit(X, y), X[:, 1:], y)


def test_without_scikit_learn_refsvm_imports_and_names_the_extra():
    script = (
        "import sys; sys.modules['sklearn'] = None; from refsvm import check_fitted; "
        "print('imported'); import refsvm.estimators"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ran.stdout == "imported\n"
    assert ran.stderr.splitlines()[-1].startswith("ModuleNotFoundError: refsvm.estimators needs")
    assert "[sklearn]" in ran.stderr
