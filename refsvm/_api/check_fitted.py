"""The public `check_fitted`."""

from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

from refsvm._api.audit import Auditor
from refsvm._api.check import DEFAULT_TOL, RULES, checked_tol, unsettled
from refsvm._api.solve import checked_seconds
from refsvm._importers.sklearn.fitted import import_fitted
from refsvm._importers.sklearn.training import Fit
from refsvm._io.report import Report
from refsvm._runtime import job
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Number
from refsvm._trusted.verdict import Verdict


def check_fitted(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    tol: Number = DEFAULT_TOL,
    rule: str = "auto",
    compare: bool | None = None,
    time_limit: Number | None = None,
    executor: Executor | None = None,
) -> Report:
    """Prove that a fitted scikit-learn SVM solves the problem it documents, or that it does not.

    `X`, `y` and `sample_weight` are what its `fit` was given; a one-class SVM needs no `y`. It may
    be inside a pipeline, a search or another wrapper. Its `decision_function`, `predict`, `coef_`
    and `support_` are also held against its coefficients. What is not settled after `time_limit`
    seconds is `undecided`. The other arguments are those of `check`.

    Examples:
        >>> import refsvm
        >>> from sklearn.svm import SVC
        >>> X, y = [[0], [1], [3]], ["no", "yes", "yes"]
        >>> svc = SVC(kernel="linear", C=10).fit(X, y)
        >>> assert refsvm.check_fitted(svc, X, y)  # only a pass is true
        >>> print(refsvm.check_fitted(svc.set_params(C=0.1), X, y).verdict)  # not fitted again
        fail
    """
    validation.choice(rule, "rule", RULES)
    auditor = Auditor(checked_tol(tol), rule, compare)
    fit = Fit(estimator, X, y, sample_weight)
    with job.running(executor), job.limited(checked_seconds(time_limit)):
        if time_limit is None:
            return _audited(fit, auditor)
        # The verdict comes first. The extras get the time that is left, and cannot lose it.
        bare = _audited(fit, replace(auditor, compare=False, measure=False))
        if not (compare or bare.verdict == Verdict.FAIL):
            return bare
        full = _audited(fit, auditor)
        is_whole = all(finding.code != "time_limit" for finding in full.findings)
        return full if is_whole and full.verdict == bare.verdict else bare


def _audited(fit: Fit, auditor: Auditor) -> Report:
    try:
        report = auditor.noted(import_fitted(fit, auditor.tol, replay=False))
        if any(finding.code == "training_rows" for finding in report.findings):
            # Before the SVM is blamed: did its transformers hand it the rows that were judged?
            report = auditor.noted(import_fitted(fit, auditor.tol, replay=True))
    except job.TimeIsUpError as error:
        return unsettled(fit.subject, error, auditor.tol)
    return report
