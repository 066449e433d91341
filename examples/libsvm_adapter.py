"""LIBSVM, through its files: refsvm conform -- python examples/libsvm_adapter.py

It needs svm-train on the PATH (on Debian, the package libsvm-tools).
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

KERNELS = {"linear": 0, "poly": 1, "rbf": 2}
FLAGS = {"C": "-c", "epsilon": "-p", "degree": "-d", "gamma": "-g", "coef0": "-r"}


def train(request, data, model):
    # A model file does not say which row a support vector was. So each row gets an explicit zero
    # in a column of its own, which changes no kernel value and is copied to the model file.
    first_mark = len(request["X"][0]) + 1
    with data.open("w") as file:
        for mark, (label, row) in enumerate(zip(request["y"], request["X"], strict=True)):
            pairs = [f"{index}:{value!r}" for index, value in enumerate(row, 1)]
            print(label, *pairs, f"{first_mark + mark}:0", file=file)
    command = ["svm-train", "-s", 3 if request["task"] == "regression" else 0]
    command += ["-t", KERNELS[request["kernel"]["type"]]]
    for name, value in (request | request["kernel"]).items():
        command += [FLAGS[name], value] if name in FLAGS else []
    ran = subprocess.run([*map(str, command), data, model], capture_output=True, check=True)

    # With labels -1 and 1, LIBSVM makes 1 the positive class whichever comes first.
    head, _, vectors = model.read_text().partition("\nSV\n")
    header = dict(line.split(maxsplit=1) for line in head.splitlines())
    coef = [0.0] * len(request["y"])
    for value, *_, mark in map(str.split, vectors.splitlines()):
        coef[int(mark.partition(":")[0]) - first_mark] = float(value)
    status = "not_converged" if b"max number of iterations" in ran.stderr else "converged"
    return {"id": request["id"], "status": status, "coef": coef, "b": -float(header["rho"])}


greeting = {"protocol": 1, "kernels": list(KERNELS), "tasks": ["classification", "regression"]}
print(json.dumps(greeting | {"loss": "hinge", "intercept": "free"}), flush=True)
for line in sys.stdin:
    with TemporaryDirectory() as folder:
        reply = train(json.loads(line), Path(folder, "data"), Path(folder, "model"))
    print(json.dumps(reply), flush=True)
