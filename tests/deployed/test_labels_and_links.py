"""Labels under other names, the probabilities of f, and estimators as the model."""

import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression, SGDClassifier, SGDOneClassSVM
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC, OneClassSVM

import refsvm
from refsvm import check_predictions
from refsvm._io.data import read_data
from refsvm.estimators import SVMClassifier
from tests.deployed.conftest import FILES, X

pytestmark = pytest.mark.usefixtures("no_causes")
TWO, THREE, LINE = (read_data(FILES / f"{name}.svm").y for name in ("two", "three", "line"))
ZERO_ONE = "svm_type c_svc\nkernel_type linear\nnr_class 2\ntotal_sv 2\nrho 2\nlabel 1 0\nnr_sv 1 1"


@pytest.fixture
def files(tmp_path):
    """A table with these two labels, and the model of 0 and 1 that separates its rows."""

    def run(low, high):
        (tmp_path / "m").write_text(f"{ZERO_ONE}\nSV\n.5 1:3 \n-.5 1:1 \n")
        (tmp_path / "d").write_text(f"x,label\n-1,{low}\n1,{low}\n3,{high}\n4.5,{high}\n")
        return tmp_path / "d", tmp_path / "m"

    return run


@pytest.mark.parametrize("labels", [("False", "True"), ("FALSE", "TRUE"), ("apple", "pear")])
def test_labels_are_mapped_where_one_mapping_fits(cli, files, labels):
    ran = cli("check", *files(*labels), "-C", 1)
    assert ran.code == 0 and ("are read as" in ran.out) == ("apple" in labels)
    assert cli("check", *files(*labels), "-C", 1, "--class-weight", f"{labels[1]}=0.1").code == 1
    assert "4 of 4 agree" in cli("predict", *files(*labels)).err


@pytest.mark.parametrize("labels", [("pear", "apple"), (5, 7)])
def test_other_labels_are_said_to_differ(cli, files, labels):
    assert "Its classes are 0, 1, and the data's" in cli("check", *files(*labels), "-C", 1).err
    said = cli("predict", *files(*labels)).err
    assert "are not the model's classes, 0, 1" in said and "agree" not in said


@pytest.mark.parametrize("labels", [["False", "True"], ["0.0", "1.0"], [False, True]])
def test_a_runtimes_labels_are_matched_by_value(files, labels):
    model = files(0, 1)[1]
    assert check_predictions(model, [[0], [4]], labels=labels)
    assert check_predictions(model, [[0], [4]], labels=labels[::-1]).verdict == "fail"


ESTIMATORS = [
    (SVC(), THREE),
    (SVC(kernel="sigmoid", gamma=0.05, decision_function_shape="ovo"), THREE),
    (SVC(kernel=laplacian_kernel), TWO),
    (SVC(probability=True, random_state=0), THREE),
    (SVR(kernel="poly"), LINE),
    (OneClassSVM(), None),
    (SGDOneClassSVM(random_state=0), None),
    (LinearSVC(multi_class="crammer_singer"), THREE),
    (LogisticRegression(), TWO > 0),
    (LogisticRegression(), THREE.astype(str)),
    (SGDClassifier("log_loss", alpha=0.1, random_state=0), THREE),
    (OneVsRestClassifier(LogisticRegression()), THREE),
    (OneVsRestClassifier(SVC()), TWO),
    (OneVsOneClassifier(SVC()), THREE),
    (GridSearchCV(make_pipeline(StandardScaler(), "passthrough", SVC()), {"svc__C": [2]}), TWO),
    (SVMClassifier(multiclass="ovo"), THREE),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator, y", ESTIMATORS, ids=lambda x: type(x).__name__)
def test_an_estimators_own_outputs_pass_and_others_fail(estimator, y):
    estimator.fit(X, y)
    methods = {
        "decision": "decision_function",
        "labels": "predict",
        "probabilities": "predict_proba",
    }
    methods = {"decision": "predict"} if y is LINE else methods
    for kind, method in methods.items():
        if hasattr(estimator, method):
            values = getattr(estimator, method)(X + 0.5)
            assert check_predictions(estimator, X + 0.5, **{kind: values}, tol=1e-9), kind
            if len(np.unique(values)) > 1:
                wrong = check_predictions(estimator, X + 0.5, **{kind: values[::-1]})
                assert wrong.verdict == "fail"


def test_an_estimator_takes_sparse_rows_and_named_columns():
    svc = SVC().fit(sparse.csr_matrix(X), TWO)
    assert check_predictions(svc, X, decision=svc.decision_function(X))
    frame = pd.DataFrame(X, columns=list("abc"))
    svc.fit(frame, TWO)
    assert check_predictions(svc, frame[list("cab")], decision=svc.decision_function(frame))


def test_a_wrapper_with_an_answer_of_its_own_is_undecided_by_name():
    calibrated = CalibratedClassifierCV(LinearSVC(), cv=2).fit(X, TWO)
    report = check_predictions(calibrated, X, labels=calibrated.predict(X))
    assert report.verdict == "undecided" and "CalibratedClassifierCV" in str(report)
    with pytest.raises(refsvm.InputError, match="not fitted"):
        check_predictions(make_pipeline(StandardScaler(), SVC()), X, labels=TWO)


@pytest.mark.parametrize("y", [TWO, THREE], ids=["logistic", "softmax"])
def test_tol_is_the_edge_for_a_probability(y):
    fit = LogisticRegression().fit(X, y)
    for change, verdict in ((0.0099, "pass"), (0.0101, "fail")):
        p = fit.predict_proba(X)
        p[7, 0] += change
        report = check_predictions(fit, X, probabilities=p, tol=0.01)
        assert report.verdict == verdict and [x.row for x in report.findings] in ([], [7])
    with pytest.raises(refsvm.InputError, match="not values of f"):
        check_predictions(fit, X, decision=fit.predict_proba(X))


@pytest.mark.parametrize(
    "problem", [refsvm.SoftMargin(X, TWO, loss="logistic"), refsvm.Multinomial(X, THREE)]
)
def test_a_logistic_solution_has_probabilities_and_so_has_its_file(tmp_path, problem):
    solution = refsvm.solve(problem)
    refsvm.save_model(solution, tmp_path / "m")
    p = LogisticRegression(tol=1e-9).fit(X, problem.y).predict_proba(X)
    for model in (solution, tmp_path / "m"):
        assert check_predictions(model, X, probabilities=p, tol=1e-5)
        assert check_predictions(model, X, probabilities=p**2).verdict == "fail"


@pytest.mark.skipif(not shutil.which("liblinear-train"), reason="needs LIBLINEAR's tools")
@pytest.mark.parametrize("name, solver", [("two", 0), ("three", 6), ("three", 7)])
def test_liblinears_probabilities_are_judged(cli, tmp_path, name, solver):
    data, model, other, out = FILES / f"{name}.svm", *(tmp_path / x for x in "mno")
    for path, C in ((model, 1), (other, 2)):
        subprocess.run(
            [*f"liblinear-train -q -B 1 -s {solver} -c {C}".split(), data, path], check=True
        )
    subprocess.run(["liblinear-predict", "-q", "-b", "1", data, model, out], check=True)
    assert [cli("predict", data, each, "--against", out).code for each in (model, other)] == [0, 1]


def test_one_column_of_probabilities_is_not_read_as_f(cli, tmp_path):
    header = "solver_type L2R_LR\nnr_class 2\nlabel 1 -1\nnr_feature 3\nbias -1\n"
    (model := tmp_path / "m").write_text(f"{header}w\n1 \n0 \n0 \n")
    np.savetxt(out := tmp_path / "out", 1 / (1 + np.exp(-X[:, 0])))
    ran = cli("predict", FILES / "two.svm", model, "--against", out)
    assert ran.code == 0 and "read as probabilities" in ran.out


def test_libsvms_one_class_probabilities_step_at_the_marks(cli, tmp_path):
    header = "svm_type one_class\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 5\n"
    marks = "prob_density_marks -4 -3 -2 -1 -0.5 0.5 1 2 3 4\n"
    (model := tmp_path / "m").write_text(f"{header}{marks}SV\n1 1:1 \n")
    rows, due = [[0], [2.5], [5.2], [7.001], [10]], np.array([0.001, 0.2, 0.5, 0.8, 0.999])
    for change, verdict in (([0, 0, 0, -0.1, 0], "pass"), ([0, 0.1, 0, 0, 0], "fail")):
        assert check_predictions(model, rows, probabilities=due + change).verdict == verdict
    (data := tmp_path / "d").write_text("".join(f"1 1:{x}\n" for (x,) in rows))
    lines = (f"{1 if p >= 0.5 else -1} {p} {1 - p:g}\n" for p in due)
    (out := tmp_path / "out").write_text("label normal outlier\n" + "".join(lines))
    assert cli("predict", data, model, "--against", out).code == 0


def test_the_sigmoid_kernel_is_enclosed_and_is_never_solved_or_saved(tmp_path):
    import mpmath

    model = refsvm.load_model(FILES / "sigmoid.svmlight")
    rows = np.r_[X[:3], 1e3 * X[:2], -1e200 * X[:1]]
    with mpmath.workdps(60):
        for row, f in zip(rows, model.decision_function(rows), strict=True):
            dots = (
                sum(Fraction(a) * Fraction(b) for a, b in zip(row, z, strict=True))
                for z in model.centres
            )
            values = (
                mpmath.tanh(
                    mpmath.mpf(model.kernel.gamma) * t.numerator / t.denominator
                    + model.kernel.coef0
                )
                for t in dots
            )
            assert f == pytest.approx(float(mpmath.fdot(model.coef, values) + model.b), abs=1e-13)
    problem = refsvm.SoftMargin(X, TWO, kernel=model.kernel)
    assert refsvm.check(problem, model).findings[0].code == "not_mercer"
    with pytest.raises(refsvm.UndecidedError, match="not a Mercer"):
        refsvm.solve(problem)
    with pytest.raises(refsvm.InputError, match="cannot hold"):
        refsvm.save_model(model, tmp_path / "m")


def test_words_are_mapped_though_a_rare_class_gets_few_of_its_rows(cli, files):
    data, model = files(0, 1)
    rows = "x,label\n" + "0.5,{0}\n" * 6 + "1,{1}\n1.5,{1}\n3,{1}\n"
    data.write_text(rows.format("no", "yes"))
    assert "7 of 9 agree" in cli("predict", data, model).err
    data.write_text(rows.format("yes", "no"))
    assert "are not the model's classes" in cli("predict", data, model).err


@pytest.mark.parametrize("method, factor", [("predict_log_proba", 1), ("predict_proba", 100)])
def test_logarithms_and_percentages_are_not_read_as_f(method, factor):
    fit = LogisticRegression().fit(X, THREE)
    with pytest.raises(refsvm.InputError, match="percentages or logarithms"):
        check_predictions(fit, X, decision=getattr(fit, method)(X) * factor)
