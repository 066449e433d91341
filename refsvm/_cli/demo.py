"""`refsvm demo`: audit scikit-learn on real data, live."""

import textwrap
from dataclasses import dataclass
from typing import Any

import click

from refsvm._api.check_fitted import check_fitted
from refsvm._cli.output import PASSED, finish, json_option, say
from refsvm._extras import require
from refsvm._io.report import Report
from refsvm._trusted.arithmetic.arrays import Floats, Labels
from refsvm._trusted.verdict import Verdict

ESTIMATOR = 'SVC(kernel="linear")'
NEXT = """\
Try it on a model of your own:
  refsvm.check_fitted(svc, X, y)            in Python
  refsvm check train.svm train.model -C 1   for a LIBSVM or LIBLINEAR file"""


@dataclass(frozen=True)
class Audit:
    features: str
    accuracy: float
    report: Report

    def to_dict(self) -> dict[str, Any]:
        facts = {"features": self.features, "training_accuracy": self.accuracy}
        return facts | self.report.to_dict()

    def __str__(self) -> str:
        heading = f"{self.features.capitalize()} features: {self.accuracy:.1%} training accuracy"
        return f"{heading}\n{textwrap.indent(str(self.report), '  ')}"


@click.command()
@json_option
def demo(as_json: bool) -> None:
    """Watch refsvm audit scikit-learn on real data.

    This fits a linear SVC to the breast cancer data that comes with scikit-learn, once with
    standardised features and once with raw ones, and judges both fits. It needs the [sklearn]
    extra, and no network. The exit code is 0 whatever the verdicts are.

    \b
    Example:
      refsvm demo
    """
    version = require("sklearn", "sklearn", "refsvm demo").__version__
    from sklearn.datasets import load_breast_cancer
    from sklearn.preprocessing import StandardScaler

    X, y = load_breast_cancer(return_X_y=True)
    show = (lambda text: None) if as_json else (lambda text: say(f"{text}\n"))
    show(_introduction(version, *X.shape))
    audits = []
    for features, rows in {"standardised": StandardScaler().fit_transform(X), "raw": X}.items():
        audits.append(_audit(features, rows, y))
        show(str(audits[-1]))
    document = {
        "scikit_learn": version,
        "estimator": ESTIMATOR,
        "data": {"name": "breast cancer", "rows": X.shape[0], "features": X.shape[1]},
        "fits": [audit.to_dict() for audit in audits],
    }
    conclusion = textwrap.fill(" ".join(map(_conclusion, audits)), 79)
    finish(PASSED, f"{conclusion}\n\n{NEXT}", document, as_json)


def _audit(features: str, X: Floats, y: Labels) -> Audit:
    from sklearn.svm import SVC

    svc = SVC(kernel="linear").fit(X, y)
    return Audit(features, float(svc.score(X, y)), check_fitted(svc, X, y, compare=True))


def _introduction(version: str, rows: int, columns: int) -> str:
    text = (
        "Training an SVM means minimising one objective, so a fitted model either reaches that "
        f"minimum or does not. Here scikit-learn {version} fits {ESTIMATOR} to its breast cancer "
        f"data ({rows} rows, {columns} features) twice, and refsvm judges each fit. PASS and FAIL "
        "are both proven, with rounding errors counted. A number such as (19) is an equation: "
        "`refsvm explain 19` derives it."
    )
    return textwrap.fill(text, 79)


def _conclusion(audit: Audit) -> str:
    report, subject = audit.report, f"The {audit.features} fit"
    if report.verdict == Verdict.PASS:
        return f"{subject} is the optimum, to the tolerance."
    if report.verdict == Verdict.UNDECIDED:
        return f"{subject} could not be judged."
    text = f"{subject} is proven wrong"
    if report.objective and report.optimum and report.objective.lower > report.optimum.upper:
        objective, optimum = report.objective.midpoint, report.optimum.midpoint
        text += f": its objective is {objective:.5g}, where {optimum:.11g} can be had"
    if all(finding.code != "not_converged" for finding in report.findings):
        text += f". scikit-learn reported success, and the accuracy is {audit.accuracy:.1%}"
    return f"{text}."
