"""`refsvm demo`: audit scikit-learn on real data, live."""

import textwrap

import click

from refsvm._api.audit import check_fitted
from refsvm._cli.output import PASSED, finish, json_option, say
from refsvm._extras import require
from refsvm._io.report import Report
from refsvm._trusted.verdict import Verdict

ESTIMATOR = 'SVC(kernel="linear")'
INTRODUCTION = (
    "Training an SVM means minimising one objective, so a fitted model either reaches that "
    "minimum or does not. Here scikit-learn {version} fits {estimator} to its breast cancer "
    "data ({rows} rows, {features} features) twice, and refsvm judges each fit. PASS and FAIL "
    "are both proven, with rounding errors counted. A number such as (19) is an equation: "
    "`refsvm explain 19` derives it."
)
NEXT = """\
Try it on a model of your own:
  refsvm.check_fitted(svc, X, y)            in Python
  refsvm check train.svm train.model -C 1   for a LIBSVM or LIBLINEAR file"""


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
    from sklearn.svm import SVC

    X, y = load_breast_cancer(return_X_y=True)
    size = {"rows": X.shape[0], "features": X.shape[1]}
    show = (lambda text: None) if as_json else (lambda text: say(f"{text}\n"))
    show(textwrap.fill(INTRODUCTION.format(version=version, estimator=ESTIMATOR, **size), 79))
    fits, conclusions = [], []
    for features, rows in {"standardised": StandardScaler().fit_transform(X), "raw": X}.items():
        svc = SVC(kernel="linear").fit(rows, y)
        accuracy, report = float(svc.score(rows, y)), check_fitted(svc, rows, y, compare=True)
        heading = f"{features.capitalize()} features: {accuracy:.1%} training accuracy"
        show(f"{heading}\n{textwrap.indent(str(report), '  ')}")
        fits.append({"features": features, "training_accuracy": accuracy} | report.to_dict())
        conclusions.append(_conclusion(f"The {features} fit", report, accuracy))
    data = {"name": "breast cancer", **size}
    document = {"scikit_learn": version, "estimator": ESTIMATOR, "data": data, "fits": fits}
    finish(PASSED, f"{textwrap.fill(' '.join(conclusions), 79)}\n\n{NEXT}", document, as_json)


def _conclusion(subject: str, report: Report, accuracy: float) -> str:
    if report.verdict == Verdict.PASS:
        return f"{subject} is the optimum, to the tolerance."
    if report.verdict == Verdict.UNDECIDED:
        return f"{subject} could not be judged."
    text = f"{subject} is proven wrong"
    if report.objective and report.optimum and report.objective.lower > report.optimum.upper:
        objective, optimum = report.objective.midpoint, report.optimum.midpoint
        text += f": its objective is {objective:.5g}, where {optimum:.11g} can be had"
    if all(finding.code != "not_converged" for finding in report.findings):
        text += f". scikit-learn reported success, and the accuracy is {accuracy:.1%}"
    return f"{text}."
