"""Adapters for the scoreboard's Python libraries: python scoreboard_trainers.py NAME."""

import json
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec
import numpy as np

from refsvm._conformance import estimator
from refsvm._conformance.protocol import KERNELS, TASKS

Message = dict[str, Any]
Adapter = tuple[Message, Callable[[Message], Message]]


def of_estimators(*by_task: Any) -> Adapter:
    """A classifier, and perhaps a regressor that solves the matching problem."""
    greeting = msgspec.to_builtins(estimator.greeting_of(by_task[0]))
    fits = {task: partial(estimator.fit, each) for task, each in zip(TASKS, by_task, strict=False)}
    return greeting | {"tasks": list(fits)}, lambda request: fits[request["task"]](request)


def linear_svc(loss: str) -> Adapter:
    from sklearn.svm import LinearSVC

    return of_estimators(LinearSVC(loss=loss))


def onedal() -> Adapter:
    from sklearnex.svm import SVC, SVR

    greeting, train = of_estimators(SVC(), SVR())
    return greeting | {"hard_margin": False}, train


def libsvm() -> Adapter:
    import os
    from tempfile import TemporaryFile

    from libsvm.svmutil import svm_predict, svm_train

    flags = {"C": "-c", "epsilon": "-p", "degree": "-d", "gamma": "-g", "coef0": "-r"}
    flags["nu"] = "-n"
    types = ["classification", "nu_classification", "one_class", "regression", "nu_regression"]

    def train(request: Message) -> Message:
        words = ["-q", "-s", types.index(request["task"])]
        words += ["-t", KERNELS.index(request["kernel"]["type"])]
        for name, value in (request | request["kernel"]).items():
            words += [flags[name], value] if name in flags and value is not None else []
        # LIBSVM warns from C, on standard error.
        with TemporaryFile() as errors:
            kept = os.dup(2)
            os.dup2(errors.fileno(), 2)
            model = svm_train(request["y"], request["X"], list(map(str, words)))
            os.dup2(kept, 2)
            os.close(kept)
            errors.seek(0)
            has_warned = b"max number of iterations" in errors.read()
        coef = np.zeros(len(request["y"]))
        coef[np.array(model.get_sv_indices(), int) - 1] = np.ravel(model.get_sv_coef())
        decision = svm_predict([], request["probe"], model, "-q")[2]
        status = "not_converged" if has_warned else "converged"
        return {"status": status, "coef": coef, "b": -model.rho[0], "decision": np.ravel(decision)}

    return {"kernels": KERNELS, "tasks": TASKS}, train


def liblinear() -> Adapter:
    from liblinear.liblinearutil import predict
    from liblinear.liblinearutil import train as fit

    def train(request: Message) -> Message:
        model = fit(request["y"], request["X"], f"-q -s 2 -e 1e-6 -B 1 -c {request['C']}")
        w, b = model.get_decfun()
        w += [0.0] * (len(request["X"][0]) - len(w))
        decision = predict([], request["probe"], model, "-q")[2]
        return {"status": "converged", "w": w, "b": b, "decision": np.ravel(decision)}

    return {"kernels": ["linear"], "loss": "squared_hinge", "intercept": "penalized"}, train


def opencv() -> Adapter:
    from cv2 import ml

    kinds = {"linear": ml.SVM_LINEAR, "poly": ml.SVM_POLY, "rbf": ml.SVM_RBF}

    def train(request: Message) -> Message:
        X, y = np.float32(request["X"]), np.int32(request["y"])
        svm, kernel = ml.SVM_create(), dict(request["kernel"])
        svm.setC(request["C"])
        svm.setKernel(kinds[kernel.pop("type")])
        for name, value in kernel.items():
            getattr(svm, f"set{name.title()}")(value)
        svm.train(X, ml.ROW_SAMPLE, y)
        # OpenCV's decision value is positive for the smaller label.
        raw = svm.predict(np.float32(request["probe"]), flags=ml.STAT_MODEL_RAW_OUTPUT)[1]
        rho, alpha, places = svm.getDecisionFunction(0)
        values, vectors = -alpha.ravel(), svm.getSupportVectors()[places.ravel()]
        reply = {"status": "converged", "b": rho, "decision": -raw.ravel()}
        if request["kernel"]["type"] == "linear":
            return reply | {"w": values @ vectors}
        coef = np.zeros(len(y))
        for value, vector in zip(values, vectors, strict=True):
            is_match = (vector == X).all(axis=1) & (y * value > 0) & (coef == 0)
            coef[np.flatnonzero(is_match)[0]] = value
        return reply | {"coef": coef}

    return {"kernels": KERNELS}, train


ADAPTERS: dict[str, Callable[[], Adapter]] = {
    "squared_hinge": partial(linear_svc, "squared_hinge"),
    "hinge": partial(linear_svc, "hinge"),
    **{each.__name__: each for each in (onedal, libsvm, liblinear, opencv)},
}

if __name__ == "__main__":
    greeting, train = ADAPTERS[sys.argv[1]]()
    print(json.dumps({"protocol": 1} | greeting), flush=True)
    for request in map(json.loads, sys.stdin):
        reply = {"id": request["id"]} | train(request)
        print(json.dumps(reply, default=lambda value: value.tolist()), flush=True)
