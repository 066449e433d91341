"""Pipelines as skl2onnx exports them and onnxruntime runs them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA, KernelPCA
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier, VotingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, OneClassSVM

import refsvm

skl2onnx = pytest.importorskip("skl2onnx")
onnxruntime = pytest.importorskip("onnxruntime")
pytestmark = [pytest.mark.filterwarnings("ignore"), pytest.mark.usefixtures("no_causes")]

RNG = np.random.default_rng(0)
X = (RNG.normal(size=(36, 3)) * [1, 2, 0.5] + [0, 1, 2]).round(3)
SCORE = X @ [1, 0.5, -1] + RNG.normal(size=36) + 1.5
Y = {
    2: np.where(SCORE > 0, 4, 3),
    3: np.array(["low", "mid", "high"])[np.digitize(SCORE, np.quantile(SCORE, [0.3, 0.7]))],
    0: SCORE,
}
Y["codes"] = np.unique(Y[3], return_inverse=True)[1]
TIGHT = {"tol": 1e-8, "max_iter": 10**6}
STEPS = {
    "bare": [],
    "scaled": [StandardScaler()],
    "pca": [MinMaxScaler(), PCA(2, whiten=True)],
    "normalised": [SelectKBest(k=2), StandardScaler(), Normalizer()],
}
MODELS = {
    "svc": (SVC(), 2, "-C 1"),
    "svc3": (SVC(kernel="linear", **TIGHT), 3, "-C 1"),
    "platt": (SVC(probability=True, random_state=0), 3, "-C 1"),
    "svr": (SVR(**TIGHT), 0, "-C 1 --epsilon 0.1"),
    "linear-svc": (LinearSVC(**TIGHT), 2, "-C 1"),
    "linear-svr": (LinearSVR(epsilon=0.1, random_state=0, **TIGHT), 0, "-C 1 --epsilon 0.1"),
    "logistic": (LogisticRegression(**TIGHT), 2, "-C 1 --loss logistic"),
    "multinomial": (LogisticRegression(**TIGHT), 3, "-C 1 --multiclass multinomial"),
    "ovr-logistic": (OneVsRestClassifier(LogisticRegression(**TIGHT)), 3, "-C 1 --loss logistic"),
    "ovr-linear": (
        OneVsRestClassifier(LinearSVC(**TIGHT)),
        3,
        "-C 1 --loss squared_hinge --intercept penalized",
    ),
    "ovr-svc": (OneVsRestClassifier(SVC()), 3, "-C 1"),
    "ovo-svc": (OneVsOneClassifier(SVC()), "codes", "-C 1"),
    "ovo-linear": (
        OneVsOneClassifier(LinearSVC(**TIGHT)),
        "codes",
        "-C 1 --loss squared_hinge --intercept penalized",
    ),
}
OPTIONS = {"plain": {}, "arrays": {"zipmap": False}, "raw": {"zipmap": False, "raw_scores": True}}


@pytest.fixture
def export(tmp_path):
    """Fit and export an estimator. Gives the paths of its table and of its graph."""

    def run(estimator, rows, y, sample=None, **options):
        sample = rows[:1].astype("f") if sample is None else sample
        last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
        graph = skl2onnx.to_onnx(
            estimator.fit(rows, y), sample, options={id(last): options} if options else None
        )
        (tmp_path / "m.onnx").write_bytes(graph.SerializeToString())
        table = pd.DataFrame(rows).rename(columns=lambda x: x if isinstance(x, str) else f"x{x}")
        (table if y is None else table.assign(label=y)).to_csv(tmp_path / "d.csv", index=False)
        return tmp_path / "d.csv", tmp_path / "m.onnx"

    return run


def outputs_of(path, estimator, rows, is_raw=False):
    session = onnxruntime.InferenceSession(path)
    *labels, scores = session.run(None, {"X": rows})
    kind = "probabilities" if hasattr(estimator, "predict_proba") and not is_raw else "decision"
    return {kind: scores} | ({"labels": labels[0]} if labels else {})


def grid():
    """Every model meets every option and both precisions. The steps take turns among them."""
    cases = [(m, o, kind) for m in MODELS for o in OPTIONS for kind in "fd"]
    for k, (model, option, kind) in enumerate(cases):
        if MODELS[model][1] or option == "plain":
            step = list(STEPS)[(k + k // 4) % len(STEPS)]
            yield pytest.param(step, model, option, kind, marks=[pytest.mark.slow] * (k % 12 > 0))


@pytest.mark.parametrize("step, model, option, kind", list(grid()))
def test_an_export_passes_for_its_own_c_alone(cli, export, step, model, option, kind):
    estimator, classes, flags = MODELS[model]
    estimator = make_pipeline(*STEPS[step], estimator) if STEPS[step] else estimator
    try:
        data, path = export(estimator, X, Y[classes], X[:1].astype(kind), **OPTIONS[option])
    except (NameError, NotImplementedError) as error:
        pytest.skip(f"skl2onnx cannot write it: {str(error)[:50]}")
    right = cli("check", data, path, *flags.split())
    assert right.code == 0 and "not training rows" not in right.out, right.out + right.err
    assert ("rows that onnxruntime makes" in right.out) == bool(STEPS[step])
    wrong = cli("check", data, path, *flags.replace("-C 1", "-C 0.2").split(), "--no-compare")
    assert wrong.code == 1, wrong.out + wrong.err
    try:
        outputs = outputs_of(path, estimator, X.astype(kind), option == "raw" and model != "platt")
    except Exception as error:
        # onnxruntime has no ZipMap and no SVMRegressor of doubles.
        assert kind == "d" and "ONNXRuntimeError" in str(error)
        return
    report = refsvm.check_predictions(path, X, **outputs)
    assert report, report
    for name, values in outputs.items():
        try:
            verdict = refsvm.check_predictions(path, X, **{name: values[::-1]}).verdict
        except refsvm.InputError:
            verdict = "refused"
        # Only what a later operator computes can be wrong without a proof of that.
        is_opaque = "operators after the model" in report.guarantee
        assert verdict == "fail" or (is_opaque and verdict != "pass")


@pytest.mark.parametrize("model", ["svc", "svc3", "platt", "svr", "multinomial", "ovr-logistic"])
def test_an_export_is_held_against_the_pipeline_itself(export, model):
    estimator, classes, _ = MODELS[model]
    pipeline = make_pipeline(StandardScaler(), PCA(2), estimator)
    outputs = outputs_of(export(pipeline, X, Y[classes])[1], pipeline, X.astype("f"))
    assert refsvm.check_predictions(pipeline, X, **outputs)
    other = pipeline.fit(X[:24], Y[classes][:24])
    assert refsvm.check_predictions(other, X, **outputs).verdict == "fail"


def test_an_export_that_takes_the_wrong_score_of_each_class_is_found(cli, export):
    """skl2onnx 1.20 takes -f from each SVC of a OneVsRestClassifier. Here that is done by hand."""
    import onnx

    data, path = export(family := OneVsRestClassifier(LinearSVC(**TIGHT)), X, Y[3])
    graph = onnx.load(path)
    choice = next(node for node in graph.graph.node if node.op_type == "ArgMax")
    graph.graph.node.append(onnx.helper.make_node("Neg", [choice.input[0]], ["negated"]))
    choice.input[0] = "negated"
    onnx.save(graph, path)
    labels = outputs_of(path, family, X.astype("f"))["labels"]
    assert refsvm.check_predictions(family, X, labels=labels).verdict == "fail"
    assert "where f gives" in cli("check", data, path, "-C", 1).out
    assert "where f gives" in refsvm.check_predictions(path, X, labels=family.predict(X)).notes[0]
    assert cli("predict", data, path).code == 3 and cli("predict", data, path, "--values").code == 0
    with pytest.raises(refsvm.UndecidedError, match="does not predict as its model"):
        refsvm.load_model(path).predict(X)


@pytest.mark.parametrize(
    "estimator, classes, flags",
    [
        (LinearSVC(loss="hinge", random_state=0, **TIGHT), 2, "--loss hinge"),
        (LinearSVC(penalty="l1", random_state=0, **TIGHT), 3, "--penalty l1"),
        (LinearSVC(multi_class="crammer_singer", random_state=0, **TIGHT), 2, "--multiclass cs"),
        (LogisticRegression(solver="liblinear", **TIGHT), 2, "--intercept penalized"),
    ],
)
def test_another_problem_than_the_usual_one_is_asked_for(cli, export, estimator, classes, flags):
    files = export(estimator, X, Y[classes])
    ran = cli("check", *files, "-C", 1, "--no-compare")
    assert ran.code == 2 and flags in ran.err
    assert cli("check", *files, "-C", 1, *flags.split()).code == 0


def test_multi_class_tells_crammer_singer_from_one_vs_rest_and_multinomial_is_asked_for(
    cli, export
):
    joint = LinearSVC(multi_class="crammer_singer", random_state=0, **TIGHT)
    ran = cli("check", *export(joint, X, Y[3]), "-C", 1)
    assert ran.code == 0 and "Crammer-Singer" in ran.out
    assert cli("check", *export(LogisticRegression(**TIGHT), X, Y[3]), "-C", 1).code == 0
    raw = export(LogisticRegression(**TIGHT), X, Y[3], raw_scores=True)
    assert "--multiclass multinomial" in cli("check", *raw, "-C", 1, "--no-compare").err
    assert cli("check", *raw, "-C", 1, "--multiclass", "multinomial").code == 0


def test_bare_weights_need_their_loss_stated(cli, export):
    sgd = SGDClassifier(random_state=0)
    files = export(sgd, X, Y[3])
    assert "Missing option --loss" in cli("check", *files, "-C", 1).err
    assert cli("check", *files, "-C", 1, "--loss", "hinge", "--no-compare").code == 1
    assert cli("predict", *files).out.split() == sgd.predict(X).tolist()


@pytest.mark.parametrize(
    "estimator, flags",
    [
        (make_pipeline(StandardScaler(), NuSVC(nu=0.6, **TIGHT)), "--nu 0.6"),
        (make_pipeline(KernelPCA(2, kernel="rbf"), SVC()), "-C 1"),
        (GridSearchCV(make_pipeline(StandardScaler(), SVC()), {"svc__C": [2]}, cv=2), "-C 2"),
        (CalibratedClassifierCV(LinearSVC(**TIGHT), ensemble=False, cv=2), "-C 1"),
    ],
    ids=["nu", "kernel-pca", "search", "calibrated"],
)
def test_other_wrappers_and_steps_are_judged(cli, export, estimator, flags):
    data, path = export(estimator, X, Y[2])
    assert cli("check", data, path, *flags.split()).code == 0
    assert refsvm.check_predictions(path, X, **outputs_of(path, estimator, X.astype("f")))


def test_what_a_later_step_makes_of_f_is_undecided_where_it_differs(export):
    calibrated = CalibratedClassifierCV(LinearSVC(**TIGHT), ensemble=False, cv=2)
    path = export(calibrated, X, Y[2])[1]
    p = calibrated.predict_proba(X)
    assert (
        "operators after the model" in refsvm.check_predictions(path, X, probabilities=p).guarantee
    )
    p[5] = p[5] + [0.01, -0.01]
    report = refsvm.check_predictions(path, X, probabilities=p)
    assert report.verdict == "undecided" and "row 5" in report.findings[0].message


@pytest.mark.parametrize(
    "estimator, words",
    [
        (make_pipeline(PCA(2), RandomForestClassifier(2)), "decision trees"),
        (BaggingClassifier(SVC(probability=True), 2, random_state=0), "bagging"),
        (CalibratedClassifierCV(LinearSVC(), cv=3), "calibration by folds"),
        (
            VotingClassifier(
                [("a", SVC(probability=True)), ("b", RandomForestClassifier(2))],
                voting="soft",
                flatten_transform=False,
            ),
            "decision trees",
        ),
    ],
    ids=["forest", "bagging", "folds", "voting"],
)
def test_a_graph_that_cannot_be_judged_is_undecided_by_name(cli, export, estimator, words):
    ran = cli("check", *export(estimator, X, Y[2]), "-C", 1)
    assert ran.code == 3 and words in ran.out


def test_a_one_class_pipeline_needs_no_labels(cli, export):
    files = export(make_pipeline(StandardScaler(), OneClassSVM(nu=0.3, **TIGHT)), X, None)
    assert [cli("check", *files, "--nu", nu, "--no-compare").code for nu in (0.3, 0.6)] == [0, 1]


def test_a_frame_with_text_and_gaps_is_judged_by_its_columns_names(cli, export):
    frame = pd.DataFrame({"mass (g)": X[:, 0], "2nd": X[:, 1], "count": np.arange(36) % 5})
    frame = frame.assign(kind=np.resize(["007", "a, b", "c"], 36)).astype({"kind": object})
    frame.loc[[3, 8], "2nd"] = np.nan
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    columns = make_column_transformer((numbers, list(frame)[:3]), (OneHotEncoder(), ["kind"]))
    pipeline = make_pipeline(columns, SVC())
    data, path = export(pipeline, frame, Y[2], frame[:1].astype({"mass (g)": "f", "2nd": "f"}))
    pd.read_csv(data, dtype=str).iloc[:, ::-1].to_csv(data, index=False)
    assert [cli("check", data, path, "-C", C, "--no-compare").code for C in (1, 3)] == [0, 1]
    assert cli("predict", data, path).out.split() == list(map(str, pipeline.predict(frame)))
    f = pipeline.decision_function(frame)
    for model in (path, pipeline):
        assert refsvm.check_predictions(model, frame.iloc[:, ::-1], decision=f)
    with pytest.raises(refsvm.InputError, match='no column "kind"'):
        refsvm.load_model(path).predict(frame.drop(columns="kind"))


def test_a_pipeline_of_texts_is_judged(cli, export):
    words = np.array(["Good", "fine", "dull", "bad", "film,", "plot", "cast", "long"])
    texts = np.array([" ".join(RNG.choice(words, 5)) for _ in range(36)], dtype=object)
    y = ["Good" in text for text in texts]
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression(**TIGHT))
    data, path = export(pipeline, texts, y, texts[:1].astype(str))
    assert [cli("check", data, path, "-C", C, "--no-compare").code for C in (1, 3)] == [0, 1]
    assert refsvm.check_predictions(path, texts, probabilities=pipeline.predict_proba(texts))


@pytest.mark.parametrize(
    "options, classes, flags",
    [
        ({"solver": "saga", "l1_ratio": 0.5}, 2, "--penalty elasticnet --l1-ratio 0.5"),
        ({"solver": "saga", "l1_ratio": 0.5}, 3, "--penalty elasticnet --l1-ratio 0.5"),
        ({"solver": "liblinear", "l1_ratio": 1}, 2, ""),
        ({"solver": "liblinear", "intercept_scaling": 3}, 2, "--intercept-scaling 3"),
    ],
)
def test_the_flags_that_a_refusal_names_are_enough(cli, export, options, classes, flags):
    fit = LogisticRegression(**options, random_state=0, tol=1e-6, max_iter=10**5)
    words = ["check", *export(fit, X, Y[classes], raw_scores=True), "--no-compare", *flags.split()]
    ran = cli(*words, "-C", 1)
    named = ran.err.partition("the one with ")[2].partition(". State")[0].split()
    assert cli(*words, "-C", 1, *named).code == 0, ran
    assert cli(*words, "-C", 0.05).code == 1


def test_wrong_probabilities_of_a_calibration_are_undecided(export):
    calibrated = CalibratedClassifierCV(LinearSVC(), ensemble=False, cv=2)
    path, p = export(calibrated, X, Y[2])[1], calibrated.predict_proba(X)
    assert refsvm.check_predictions(path, X, probabilities=p)
    assert refsvm.check_predictions(path, X, probabilities=1 - p).verdict == "undecided"
