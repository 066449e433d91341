"""scikit-learn's SVC and SVR: refsvm conform -- python examples/sklearn_adapter.py"""

import json
import sys

import numpy as np
from sklearn.svm import SVC, SVR

greeting = {"protocol": 1, "kernels": ["linear", "poly", "rbf"], "loss": "hinge"}
greeting |= {"intercept": "free", "tasks": ["classification", "regression"]}
print(json.dumps(greeting | {"sample_weight": True, "hard_margin": True}), flush=True)

for request in map(json.loads, sys.stdin):
    kernel = request["kernel"]
    settings = {"C": request["C"] or np.inf, "kernel": kernel.pop("type"), **kernel}
    is_regression = request["task"] == "regression"
    model = SVR(epsilon=request["epsilon"], **settings) if is_regression else SVC(**settings)
    model.fit(request["X"], request["y"], request.get("sample_weight"))
    coef = np.zeros(len(request["y"]))
    coef[model.support_] = model.dual_coef_[0]
    decision = (model.predict if is_regression else model.decision_function)(request["probe"])
    reply = {"id": request["id"], "status": "converged", "b": model.intercept_[0]}
    print(json.dumps(reply | {"coef": coef.tolist(), "decision": decision.tolist()}), flush=True)
