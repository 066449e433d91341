"""Have the real libraries write the models in files/, and record their own predictions.

    pip install skl2onnx onnxruntime "opencv-python-headless<5" libsvm-official liblinear-official
    python tests/deployed/make_files.py

SVMlight's svm_learn and svm_classify must be on the PATH. The files are from skl2onnx 1.20,
onnxruntime 1.32, OpenCV 4.14, SVMlight 6.02, LIBSVM 3.37 and LIBLINEAR 2.50.
"""

import json
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
from liblinear import liblinearutil
from libsvm import svmutil
from skl2onnx import to_onnx
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, OneClassSVM

FILES = Path(__file__).parent / "files"
RNG = np.random.default_rng(0)
X = RNG.normal(size=(24, 3)) * [1, 1.5, 0.5] + [0, 1, 2]
SCORE = X @ [1, 0.5, -1] + RNG.normal(size=24) / 2 + 1.5
Y = {
    "two": np.where(SCORE > 0, 1, -1),
    "three": np.array([7, -2, 3])[np.digitize(SCORE, np.quantile(SCORE, [0.3, 0.7]))],
    "words": np.where(SCORE > 0, "no", "yes"),
    "line": SCORE,
}
X32 = X.astype(np.float32)
RECORD = {}


def record(name, data, flags, **outputs):
    """`flags` are what `refsvm check` needs, or None where it does not pass."""
    RECORD[name] = {"data": f"{data}.svm", "flags": flags, **outputs}


def onnx(name, estimator, data, flags):
    graph = to_onnx(estimator.fit(X, Y[data]), X32[:1]).SerializeToString()
    (FILES / f"{name}.onnx").write_bytes(graph)
    *labels, scores = onnxruntime.InferenceSession(graph).run(None, {"X": X32})
    scores = [list(row.values()) if isinstance(row, dict) else row.tolist() for row in scores]
    kind = "probabilities" if hasattr(estimator, "predict_proba") else "decision"
    outputs = {kind: scores} | ({"labels": labels[0].ravel().tolist()} if labels else {})
    if isinstance(estimator, LogisticRegression):
        del outputs[kind]
    record(f"{name}.onnx", data, flags, **outputs)


def opencv(name, kind, kernel, data, flags="", weights=None, nu=0.5):
    svm = cv2.ml.SVM_create()
    settings = {"Type": kind, "Kernel": kernel, "C": 2, "Nu": nu, "P": 0.2, "Gamma": 0.5}
    settings |= {"Degree": 2, "Coef0": 1, "ClassWeights": weights, "TermCriteria": (3, 10**6, 1e-6)}
    for setting, value in settings.items():
        getattr(svm, f"set{setting}")(value)
    svm.train(X32, cv2.ml.ROW_SAMPLE, Y[data].astype("f" if data == "line" else "i"))
    svm.save(str(FILES / name))
    outputs = {"decision" if data == "line" else "labels": svm.predict(X32)[1].ravel().tolist()}
    if data == "two":
        raw = svm.predict(X32, flags=cv2.ml.STAT_MODEL_RAW_OUTPUT)[1].ravel()
        outputs["decision"] = (raw if kind == cv2.ml.SVM_ONE_CLASS else -raw).tolist()
    record(name, data, flags, **outputs)


def svmlight(name, options, data, flags):
    files = [FILES / f"{data}.svm", FILES / name]
    subprocess.run(["svm_learn", "-v", "0", "-e", "1e-5", *options.split(), *files], check=True)
    with tempfile.NamedTemporaryFile() as values:
        subprocess.run(["svm_classify", "-v", "0", *files, values.name], check=True)
        record(name, data, flags, decision=np.loadtxt(values.name).tolist())


def libsvm(name, options, data, flags):
    svmutil.svm_save_model(str(FILES / name), svmutil.svm_train(Y[data], X, f"-q {options}"))
    model = svmutil.svm_load_model(str(FILES / name))
    has_chances = "-b 1" in options
    labels, _, values = svmutil.svm_predict([], X, model, "-q" + " -b 1" * has_chances)
    outputs = {} if data == "line" else {"labels": labels}
    if has_chances:
        outputs["probabilities"] = np.array(values)[:, np.argsort(model.get_labels())].tolist()
    else:
        outputs["decision"] = values
    record(name, data, flags, **outputs)


def liblinear(name, options, data, flags):
    model = liblinearutil.train(Y[data], X, f"-q -e 1e-6 {options}")
    liblinearutil.save_model(str(FILES / name), model)
    labels, _, values = liblinearutil.predict([], X, model, "-q")
    record(name, data, flags, decision=values, **({} if data == "line" else {"labels": labels}))


def main():
    for data, y in Y.items():
        rows = (" ".join(f"{k}:{x!r}" for k, x in enumerate(row, 1)) for row in X.tolist())
        lines = (f"{label} {row}\n" for label, row in zip(y.tolist(), rows, strict=True))
        (FILES / f"{data}.svm").write_text("".join(lines))
    tight = {"tol": 1e-7, "max_iter": 10**6}
    chances = {"probability": True, "random_state": 0}
    onnx("svc", SVC(C=2), "two", "-C 2")
    onnx("svc-words", SVC(kernel="poly", degree=2, coef0=1, **tight), "words", "-C 1")
    onnx("svc-ovr", SVC(kernel="linear"), "three", "-C 1")
    onnx("svc-ovo", SVC(decision_function_shape="ovo"), "three", "-C 1")
    onnx("svc-platt", SVC(**chances), "two", "-C 1")
    onnx("svc-platt-three", SVC(**chances), "three", "-C 1")
    onnx("svc-scaled", make_pipeline(StandardScaler(), SVC()), "two", "-C 1")
    onnx("svr-scaled", make_pipeline(MinMaxScaler(), SVR()), "line", "-C 1 --epsilon 0.1")
    onnx("nu-svc", NuSVC(nu=0.4, **tight), "two", "--nu 0.4")
    onnx("one-class", OneClassSVM(nu=0.4, **tight), "two", "--nu 0.4")
    onnx("linear-svc", LinearSVC(**tight), "two", "-C 1")
    onnx("linear-svc-three", LinearSVC(**tight), "three", "-C 1")
    onnx(
        "linear-svr",
        make_pipeline(StandardScaler(), LinearSVR(random_state=0, **tight)),
        "line",
        "-C 1 --epsilon 0",
    )
    onnx("logistic", LogisticRegression(**tight), "two", "-C 1")
    onnx("pca", make_pipeline(PCA(2), SVC()), "two", "-C 1")
    onnx("sgd", SGDClassifier(random_state=0), "two", None)
    ml = cv2.ml
    opencv("svc.xml", ml.SVM_C_SVC, ml.SVM_RBF, "two")
    opencv("svc.json", ml.SVM_C_SVC, ml.SVM_RBF, "two")
    opencv("linear.yml", ml.SVM_C_SVC, ml.SVM_LINEAR, "three")
    opencv("weighted.yml", ml.SVM_C_SVC, ml.SVM_POLY, "three", weights=np.array([1.0, 0.5, 0.1]))
    opencv("nu-svc.xml", ml.SVM_NU_SVC, ml.SVM_RBF, "two")
    opencv("one-class.yml", ml.SVM_ONE_CLASS, ml.SVM_RBF, "two")
    opencv("one-class-rounded-up.yml", ml.SVM_ONE_CLASS, ml.SVM_RBF, "two", nu=0.4)
    opencv("svr.yml", ml.SVM_EPS_SVR, ml.SVM_RBF, "line")
    opencv("nu-svr.xml", ml.SVM_NU_SVR, ml.SVM_LINEAR, "line")
    opencv("intersection.xml", ml.SVM_C_SVC, ml.SVM_INTER, "two", None)
    svmlight("rbf.svmlight", "-c 2 -t 2 -g 0.3", "two", "-C 2")
    svmlight("poly.svmlight", "-c 1 -t 1 -d 2 -s 0.5 -r 2 -j 3", "two", "-C 1 --class-weight 1=3")
    svmlight("unbiased.svmlight", "-c 1 -b 0", "two", "-C 1")
    svmlight("svr.svmlight", "-z r -c 1 -w 0.2", "line", "-C 1 --epsilon 0.2")
    svmlight("sigmoid.svmlight", "-c 1 -t 3 -s 0.01", "two", None)
    libsvm("three.libsvm", "", "three", "-C 1")
    libsvm("platt.libsvm", "-b 1", "three", "-C 1")
    libsvm("svr.libsvm", "-s 3", "line", "-C 1 --epsilon 0.1")
    libsvm("one-class.libsvm", "-s 2 -n 0.4 -e 1e-6", "two", "--nu 0.4")
    liblinear("three.liblinear", "-s 2 -B 1", "three", "-C 1")
    liblinear("svr.liblinear", "-s 11", "line", "-C 1 --epsilon 0.1")
    lines = (f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in RECORD.items())
    (FILES / "recorded.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
