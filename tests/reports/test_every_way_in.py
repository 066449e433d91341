"""Every formulation, through every way in, with a right and a wrong model, under default options.

A wrong model is a right one that is held to another C or nu. A new formulation is one more row.
"""

import re
import shutil
import subprocess
from dataclasses import dataclass, field
from xml.etree import ElementTree

import pytest
from sklearn.base import clone
from sklearn.datasets import dump_svmlight_file
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM

import refsvm
from refsvm._io.data import read_data
from refsvm._trusted.formulations import FORMULATIONS
from tests.deployed.conftest import FILES, RECORDED, each
from tests.saved.conftest import sample
from tests.scikit_learn.data import quiet

pytestmark = quiet
TIGHT = {"tol": 1e-9, "max_iter": 10**6}
LIBSVM = {"kernel": "linear", **TIGHT}
RIGHT_AND_WRONG = {"C": (0.5, 0.05), "nu": (0.7, 0.45), "lam": (0.02, 0.3)}


@dataclass(frozen=True)
class Row:
    kind: type
    task: str
    flags: str = ""
    """Those of `refsvm solve`, but for the knob."""
    estimator: object = None
    trainer: str = ""
    arguments: dict = field(default_factory=dict)
    knob: str = "C"

    @property
    def data(self):
        X, y = sample(1, self.task, n=24, d=2)
        return (X + 2 if self.kind is refsvm.OneClass else X), y

    def problem(self, value):
        data = self.data[:1] if self.kind is refsvm.OneClass else self.data
        return self.kind(*data, **self.arguments, **{self.knob: value})


ROWS = {
    "hinge": Row(refsvm.SoftMargin, "binary", "", SVC(**LIBSVM), "svm-train -t 0"),
    "rbf": Row(
        refsvm.SoftMargin,
        "binary",
        "--kernel rbf --gamma 1",
        SVC(gamma=1, **TIGHT),
        "svm-train -g 1",
        {"kernel": refsvm.RBF(gamma=1)},
    ),
    "lambda": Row(refsvm.Hinge, "binary", knob="lam"),
    "logistic": Row(
        refsvm.SoftMargin,
        "binary",
        "--loss logistic",
        LogisticRegression(**TIGHT),
        "liblinear-train -s 0",
        {"loss": "logistic"},
    ),
    "l1": Row(
        refsvm.SoftMargin,
        "binary",
        "--loss squared_hinge --penalty l1",
        LinearSVC(penalty="l1", **TIGHT),
        "liblinear-train -s 5",
        {"loss": "squared_hinge", "penalty": "l1"},
    ),
    "one-vs-one": Row(
        refsvm.OneVsOne, "multiclass", "--multiclass ovo", SVC(**LIBSVM), "svm-train -t 0"
    ),
    "one-vs-rest": Row(
        refsvm.OneVsRest, "multiclass", "--multiclass ovr", LinearSVC(**TIGHT), "liblinear-train"
    ),
    "crammer-singer": Row(
        refsvm.CrammerSinger,
        "multiclass",
        "--multiclass cs",
        LinearSVC(multi_class="crammer_singer", **TIGHT),
        "liblinear-train -s 4",
    ),
    "multinomial": Row(
        refsvm.Multinomial, "multiclass", "--multiclass multinomial", LogisticRegression(**TIGHT)
    ),
    "regression": Row(
        refsvm.Regression, "regression", "--regression", SVR(**LIBSVM), "svm-train -s 3 -t 0"
    ),
    "squared regression": Row(
        refsvm.Regression,
        "regression",
        "--regression --loss squared_epsilon_insensitive",
        LinearSVR(loss="squared_epsilon_insensitive", **TIGHT),
        "liblinear-train -s 11 -p 0.1",
        {"loss": "squared_epsilon_insensitive"},
    ),
    "nu": Row(refsvm.NuSoftMargin, "binary", "", NuSVC(**LIBSVM), "svm-train -s 1 -t 0", knob="nu"),
    "nu one-vs-one": Row(
        refsvm.NuOneVsOne,
        "multiclass",
        "--multiclass ovo",
        NuSVC(**LIBSVM),
        "svm-train -s 1 -t 0",
        knob="nu",
    ),
    "nu regression": Row(
        refsvm.NuRegression,
        "regression",
        "--regression",
        NuSVR(**LIBSVM),
        "svm-train -s 4 -t 0",
        knob="nu",
    ),
    "one class": Row(
        refsvm.OneClass,
        "binary",
        "--one-class",
        OneClassSVM(**LIBSVM),
        "svm-train -s 2 -t 0",
        knob="nu",
    ),
}


def rows_with(name):
    return [pytest.param(row, id=key) for key, row in ROWS.items() if getattr(row, name)]


def assert_complete(right, wrong):
    """Both are reports as JSON has them."""
    assert (right["verdict"], right["severity"], right["advice"]) == ("pass", None, None)
    assert right["guarantee"] and 0 < right["achieved"] <= right["tol"] == 0.002
    assert wrong["verdict"] == "fail" and wrong["severity"] in ("slight", "serious")
    assert wrong["objective"]["lower"] > wrong["optimum"]["upper"] and wrong["distance"] > 0.002
    assert wrong["findings"] and wrong["advice"] and wrong["guarantee"] is None


def assert_complete_by_command(cli, tmp_path, words, right, wrong):
    runs = []
    for code, flags in enumerate((right, wrong)):
        path = tmp_path / f"{code}.xml"
        text = cli("check", *words, *flags, "--junit", path)
        failure = ElementTree.parse(path).find(".//failure")
        assert text.code == code and (failure is None) == (code == 0), text.out + text.err
        runs.append(cli("check", *words, *flags, "--json").json)
    assert_complete(*runs)
    assert failure.text in text.out
    assert failure.get("message").startswith(f"FAIL ({runs[1]['severity']})")


def stated(row, value):
    """What `refsvm check` must be told, since a file may not record it."""
    more = {refsvm.Regression: ["--epsilon", 0.1], refsvm.NuRegression: ["-C", 1]}
    return ["-C" if row.knob == "C" else f"--{row.knob}", value, *more.get(row.kind, [])]


def saved(row, tmp_path):
    dump_svmlight_file(*row.data, str(tmp_path / "data"), zero_based=False)
    return tmp_path / "data", tmp_path / "model"


def test_the_table_has_every_formulation():
    """The hard margin has no C to change, and so has a test of its own."""
    assert {row.kind for row in ROWS.values()} == set(FORMULATIONS.values()) - {refsvm.HardMargin}


@pytest.mark.parametrize("row", rows_with("kind"))
def test_check(row):
    problems = [row.problem(value) for value in RIGHT_AND_WRONG[row.knob]]
    model = refsvm.solve(problems[0]).model
    reports = [refsvm.check(problem, model) for problem in problems]
    assert_complete(*(report.to_dict() for report in reports))
    for problem, report in zip(problems, reports, strict=True):
        if report.achieved < 1:
            assert refsvm.check(problem, model, tol=report.achieved)


@pytest.mark.parametrize("row", rows_with("estimator"))
def test_check_fitted(row):
    right, wrong = ({row.knob: value} for value in RIGHT_AND_WRONG[row.knob])
    fit = clone(row.estimator).set_params(**right).fit(*row.data)
    passed = refsvm.check_fitted(fit, *row.data)
    assert refsvm.check_fitted(fit, *row.data, tol=passed.achieved)
    failed = refsvm.check_fitted(fit.set_params(**wrong), *row.data)
    assert_complete(passed.to_dict(), failed.to_dict())


@pytest.mark.slow
@pytest.mark.parametrize("row", [each for each in rows_with("kind") if each.id != "lambda"])
def test_refsvms_own_file(row, cli, tmp_path):
    (data, model), values = saved(row, tmp_path), RIGHT_AND_WRONG[row.knob]
    right, wrong = (stated(row, value) for value in values)
    assert cli("solve", data, *row.flags.split(), *right, "--model", model).code == 0
    assert_complete_by_command(cli, tmp_path, (data, model), right, wrong)


@pytest.mark.slow
@pytest.mark.parametrize("row", rows_with("trainer"))
def test_files_of_libsvm_and_liblinear(row, cli, tmp_path):
    (data, model), values = saved(row, tmp_path), RIGHT_AND_WRONG[row.knob]
    program, *flags = row.trainer.split()
    if shutil.which(program) is None:
        pytest.skip(f"{program} is not installed")
    knob = "-c" if row.knob == "C" else "-n", str(values[0])
    subprocess.run([program, "-q", "-e", "1e-7", *knob, *flags, data, model], check=True)
    assert_complete_by_command(cli, tmp_path, (data, model), *(stated(row, v) for v in values))


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    each(
        [
            *("svc.onnx", "svc-ovo.onnx", "svr-scaled.onnx", "nu-svc.onnx", "one-class.onnx"),
            *("linear-svc-three.onnx", "linear-svr.onnx", "logistic.onnx"),
            *("svc.xml", "linear.yml", "svr.yml", "nu-svc.xml", "one-class.yml"),
            *("rbf.svmlight", "svr.svmlight"),
        ]
    ),
)
def test_files_of_onnx_opencv_and_svmlight(name, cli, tmp_path):
    right = RECORDED[name]["flags"].split()
    wrong = ["--nu", 0.7] if re.match("nu|one", name) else ["-C", 0.05]
    words = FILES / RECORDED[name]["data"], FILES / name
    assert_complete_by_command(cli, tmp_path, words, right, [*right[2:], *wrong])


def test_the_hard_margin(cli, tmp_path):
    y, (narrow, wide) = [0, 0, 1, 1], ([[0], [1], [2], [4]], [[0], [1], [3], [4]])
    model = refsvm.solve(refsvm.HardMargin(narrow, y)).model
    fit = SVC(kernel="linear", C=float("inf")).fit(narrow, y)
    refsvm.save_model(model, tmp_path / "model")
    by_check, by_fitted, by_command = [], [], []
    for X in (narrow, wide):
        dump_svmlight_file(X, y, str(tmp_path / "data"), zero_based=False)
        by_check.append(refsvm.check(refsvm.HardMargin(X, y), model).to_dict())
        by_fitted.append(refsvm.check_fitted(fit, X, y).verdict)
        by_command.append(
            cli("check", tmp_path / "data", tmp_path / "model", "--hard", "--json").json
        )
    assert_complete(*by_check)
    assert_complete(*by_command)
    assert by_fitted[0] == "pass" != by_fitted[1]


@pytest.mark.parametrize("name", each(["svc.onnx", "svc.xml", "rbf.svmlight", "three.libsvm"]))
def test_a_file_gets_one_report_from_the_command_and_through_load_model(name, cli):
    """Its coefficients are judged in both. At this C, its function alone would pass under gap."""
    path, data = FILES / name, read_data(FILES / RECORDED[name]["data"])
    model = refsvm.load_model(path)
    is_multiclass = isinstance(model, refsvm.MulticlassModel)
    kind, C = (refsvm.OneVsOne, 0.999) if is_multiclass else (refsvm.SoftMargin, 1.998)
    kernel = next(iter(model.parts.values())).kernel if is_multiclass else model.kernel
    problem = kind(data.X, data.y, C=C, kernel=kernel)
    report = refsvm.check(problem, model)
    by_command = cli("check", data.source, path, "-C", C, "--json").json
    assert report.verdict == by_command["verdict"] == "fail"
    assert [each.code for each in report.findings] == [f["code"] for f in by_command["findings"]]
    assert refsvm.check(problem, model, rule="gap")
